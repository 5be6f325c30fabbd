"""Odds and ends of the standard library and of common packages."""

from __future__ import annotations

import ast
import collections
import collections.abc
import numbers
import sys
import types
from typing import Any

from shapecheck.algebra.sizes import fresh, in_role
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import elements, summary
from shapecheck.interpreter.natives import define, native
from shapecheck.interpreter.semantics import (
    arithmetic,
    attributes,
    calls,
    comparisons,
    exceptions,
    iteration,
    subscripts,
)
from shapecheck.interpreter.stdlib import iterables, objects
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    NOT_IMPLEMENTED,
    Class,
    Descriptor,
    Function,
    Instance,
    Items,
    List,
    Method,
    Native,
    Spread,
    Unknown,
    Vague,
    Value,
    external,
)

for _name in (
    "Iterable",
    "Iterator",
    "Sized",
    "Callable",
    "Sequence",
    "Mapping",
    "MutableMapping",
    "Collection",
):
    define(f"collections.abc.{_name}", getattr(collections.abc, _name))
    define(f"typing.{_name}", getattr(collections.abc, _name))
for _name in ("Number", "Real", "Integral"):
    define(f"numbers.{_name}", getattr(numbers, _name))
for _name, _type in {"List": list, "Tuple": tuple, "Dict": dict, "Set": set}.items():
    define(f"typing.{_name}", _type)
for _name in ("FunctionType", "ModuleType", "GeneratorType"):
    define(f"types.{_name}", getattr(types, _name))
define("collections.OrderedDict", collections.OrderedDict)
define("typing.OrderedDict", collections.OrderedDict)
define("typing.TYPE_CHECKING", False)
define("sys.version_info", tuple(sys.version_info))
define("sys.maxsize", sys.maxsize)


def unchanged(f: Frame, args: Items, kwargs: dict[Any, Value]) -> Value:
    """A decorator that leaves its function as it is, used bare or called with options first."""
    is_target = args and type(args[0]) in (Function, Class, Method, Descriptor, Instance, Unknown)
    return args[0] if is_target else Native("decorator", lambda f, function: function)


native(
    "abc.abstractmethod",
    "beartype.beartype",
    "functools.total_ordering",
    "huggingface_hub.dataclasses.strict",
    "huggingface_hub.utils.validate_hf_hub_args",
    "jaxtyping.jaxtyped",
    "typeguard.typechecked",
    "typing.dataclass_transform",
    "typing.deprecated",
    "typing.final",
    "typing.no_type_check",
    "typing.overload",
    "typing.override",
    "typing.runtime_checkable",
    "warnings.deprecated",
    raw=True,
)(unchanged)
native("typing.reveal_type")(objects.reveal_type)
native("typing.cast")(lambda f, kind, value: value)
native("typing.assert_type")(lambda f, value, kind: value)
native("types.MethodType")(lambda f, function, receiver: Method(function, receiver))
native("types.MappingProxyType")(lambda f, mapping: mapping)
native("functools.cached_property")(lambda f, function: Descriptor("cached_property", function))
native("sys.exit")(lambda f, code=None: exceptions.throw(SystemExit))
native("warnings.warn", "warnings.filterwarnings", "warnings.simplefilter", raw=True)(
    lambda f, args, kwargs: None
)


@native("functools.update_wrapper")
def _update_wrapper(
    f: Frame, wrapper: Value, wrapped: Value, assigned: Value = (), updated: Value = ()
) -> Value:
    if isinstance(wrapper, (Function, Instance)):
        for key, value in list(wrapped.cells.items()) if type(wrapped) is Function else ():
            f.write(wrapper, key, value)
        for name in ("__name__", "__qualname__", "__module__"):
            f.write(wrapper, name, attributes.find(f, wrapped, name))
        f.write(wrapper, "__wrapped__", wrapped)
    return wrapper


@native("functools.wraps")
def _wraps(f: Frame, wrapped: Value, assigned: Value = (), updated: Value = ()) -> Value:
    return Native("wraps", lambda f, wrapper: _update_wrapper(f, wrapper, wrapped))


@native("functools.reduce")
def _reduce(f: Frame, function: Value, iterable: Value, initial: Value = MISSING) -> Value:
    return iterables.fold(
        f, iterable, initial, lambda total, item: calls.call(f, function, (total, item), {})
    )


for _op, _operator in arithmetic.OPERATORS.items():
    _apply: Any = arithmetic.binary
    if issubclass(_op, (ast.cmpop, ast.unaryop)):
        _apply = comparisons.compare if issubclass(_op, ast.cmpop) else arithmetic.unary
    native(f"operator.{_operator.method}", f"operator.{_operator.method}_")(
        lambda f, *operands, apply=_apply, op=_op: apply(f, op, *operands)
    )
native("operator.getitem")(lambda f, owner, index: subscripts.get(f, owner, index))
native("operator.index")(lambda f, value: iterables.as_size(f, value))


native("random.random", "time.time", "time.perf_counter", "time.monotonic")(lambda f: Unknown(float))
native("random.uniform", "random.gauss", "random.betavariate")(lambda f, a=0, b=1: Unknown(float))
native("random.seed")(lambda f, seed=None: None)


@native("random.randint", "random.randrange")
def _random_int(f: Frame, first: Value, *rest: Value) -> Value:
    return in_role(fresh(minimum=(int(first) if isinstance(first, int) else None) if rest else 0), "place")


@native("random.choice")
def _random_choice(f: Frame, options: Value) -> Value:
    return subscripts.get(f, options, fresh())


@native("random.sample")
def _random_sample(f: Frame, population: Value, k: Value) -> List:
    item = summary(elements(iteration.items_of(f, population)))
    return List(Vague((Spread(item, count=iterables.as_size(f, k)),)))


@native("random.choices")
def _random_choices(
    f: Frame, population: Value, weights: Value = None, *, cum_weights: Value = None, k: Value = 1
) -> Value:
    return List((_random_choice(f, population),)) if k == 1 else _random_sample(f, population, k)


# A generator's state affects no shape, so the module's functions stand for its methods.
native("random.Random")(lambda f, seed=None: external("random"))


@native("random.shuffle")
def _shuffle(f: Frame, items: Value) -> Value:
    if type(items) is not List:
        return NOT_IMPLEMENTED
    if items.items:
        f.write(items, ITEMS, _random_sample(f, items, iteration.length(f, items)).items)
    return None
