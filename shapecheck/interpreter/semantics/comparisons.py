"""Truth, identity, equality, order and membership."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard

from shapecheck import limits
from shapecheck.algebra.compare import at_least, equal
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, Size
from shapecheck.interpreter import externals, unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.path_condition import Truth, either, from_truth, negate
from shapecheck.interpreter.protocols import PROTOCOLS, array_protocol, common_array_protocol
from shapecheck.interpreter.semantics import arithmetic, attributes, calls, flow, iteration, mappings
from shapecheck.interpreter.values import (
    CONSTANTS,
    MISSING,
    OPEN,
    Choice,
    Class,
    Dict,
    External,
    Generic,
    Instance,
    IteratorType,
    List,
    Method,
    Number,
    ShapeInt,
    Spread,
    Test,
    Unknown,
    Value,
    external,
)

_REFLECTED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


def truth(f: Frame, value: Value) -> Truth:
    if value is True or value is False:
        return value
    value = f.resolve(value)
    if type(value) in CONSTANTS or type(value) is tuple:
        _note_facets(f, value)
        return bool(value)
    if type(value) is Unknown:
        if value.test is None:
            value.test = Test(("truth", value), (value,))
        return decided(f, value.test)
    if type(value) is Poly:
        return negate(sizes_equal(f, value, 0))
    if type(value) is Choice:
        return decided(f, either(value.test, truth(f, value.then), truth(f, value.otherwise)))
    if array := array_protocol(value):
        return truth(f, array.method(f, value, "__bool__"))
    if type(value) in (Dict, Shape) or (type(value) is List and value.type is not IteratorType):
        return _has_items(f, value)
    if type(value) is Instance:
        for name in ("__bool__", "__len__"):
            method = attributes.special(f, value, name)
            if method is not MISSING:
                return truth(f, calls.call(f, method, (), {}))
        return True if value.payload is MISSING else truth(f, value.payload)
    return decided(f, Test(("truth", value))) if type(value) is External else True


def _has_items(f: Frame, container: Value) -> Truth:
    result: Truth = False
    for entry in iteration.items_of(f, container):
        if type(entry) is not Spread:
            return True
        result = either(entry.test or negate(sizes_equal(f, entry.count, 0)), True, result)
    return decided(f, result)


def decided(f: Frame, test: Truth) -> Truth:
    verdict = f.ctx.knowledge.decide(test)
    return test if verdict is None else verdict


def compare(f: Frame, op: type, left: Value, right: Value) -> Value:
    if op is ast.Is or op is ast.IsNot:
        result = identical(f, left, right)
        return from_truth(result if op is ast.Is else negate(result))
    if op is ast.In or op is ast.NotIn:
        result = contains(f, right, left)
        return from_truth(result if op is ast.In else negate(result))
    kinds = type(left), type(right)
    if Choice in kinds:
        if common_array_protocol(left) or common_array_protocol(right):
            return compare(f, op, *(unknowns.collapsed(f.ctx.knowledge, value) for value in (left, right)))
        return flow.map_choice(f, left, lambda a: flow.map_choice(f, right, lambda b: compare(f, op, a, b)))
    entry = arithmetic.OPERATORS[op]
    if (array := array_protocol(left) or array_protocol(right)) and left is not None and right is not None:
        return array.operate(f, entry, (left, right))
    if Instance in kinds:
        overloaded = arithmetic.overloaded(f, entry.method, left, right, _REFLECTED[entry.method])
        if overloaded is not NotImplemented:
            return overloaded
        if (
            op is ast.NotEq
            and (same := arithmetic.overloaded(f, "eq", left, right, "eq")) is not NotImplemented
        ):
            return from_truth(negate(truth(f, same)))
    if op is ast.Eq or op is ast.NotEq:
        result = equals(f, left, right)
        result = result if op is ast.Eq else negate(result)
    else:
        # All four are `a < b`, or its negation.
        a, b = (left, right) if op in (ast.Lt, ast.GtE) else (right, left)
        result = less(f, arithmetic.unwrapped(a), arithmetic.unwrapped(b))
        result = result if op in (ast.Lt, ast.Gt) else negate(result)
    # An unknown may be an array, and then so is the result.
    may_be_array = any(
        type(value) is Unknown and value.kind is None and type(other) not in (str, type(None))
        for value, other in ((left, right), (right, left))
    )
    return from_truth(result, None if may_be_array else bool)


def _note_facets(f: Frame, *values: Value) -> None:
    # An unknown count is compared with 0 only by its sign, which says nothing of any shape.
    sizes = (ShapeInt,) if any(type(value) is int and value == 0 for value in values) else (ShapeInt, Poly)
    for value in values:
        protocol = PROTOCOLS.get(Shape if type(value) in sizes else type(value))
        if protocol and protocol.code:
            f.ctx.control.facet_read = protocol.code


def identical(f: Frame, a: Value, b: Value) -> Truth:
    a, b = f.resolve(a), f.resolve(b)
    if type(b) is Choice or (type(b) is Unknown and type(a) not in (Choice, Unknown)):
        a, b = b, a
    if type(a) is Choice:
        return decided(f, either(a.test, identical(f, a.then, b), identical(f, a.otherwise, b)))
    if type(b) is type(a) and type(a) in PROTOCOLS and type(a) is not Shape:
        _note_facets(f, a)
        return PROTOCOLS[type(a)].identical(a, b)
    if a is b:
        return True
    if type(a) is Unknown:
        computed = a.kind is not None or a.arithmetic or (a.test and f.ctx.knowledge.decide(a.test))
        if b is None and computed:
            return False
        if a.kind is bool and isinstance(b, bool):
            return truth(f, a) if b else negate(truth(f, a))
        singleton = b is None or isinstance(b, bool)
        return decided(f, Test(("is", a, b) if singleton else ("same", id(a), id(b)), (a, b)))
    if a is None or b is None or isinstance(a, bool) or isinstance(b, bool):
        vague = any(type(each) is External and not _is_named_thing(f, each) for each in (a, b))
        return decided(f, Test(("same", a, b))) if vague else False
    if isinstance(a, (int, Poly, str, tuple)) and isinstance(b, (int, Poly, str, tuple)):
        same_value = equals(f, a, b)
        return same_value if same_value is False or (isinstance(a, int) and abs(a) < 256) else Test()
    return Test() if type(a) is type(b) and type(a) in (Generic, float) else False


def _is_named_thing(f: Frame, value: External) -> bool:
    """A module, class or function, where a variable of a package that we cannot read might be None."""
    is_read = value.name.startswith(("typing", "builtins", *f.ctx.domain.packages))
    return "." not in value.name or is_read or externals.is_known(f, value.name)


def equals(f: Frame, a: Value, b: Value, depth: int = 6) -> Truth:
    a, b = f.resolve(a), f.resolve(b)
    _note_facets(f, a, b)
    if type(a) in CONSTANTS and type(b) in CONSTANTS:
        return bool(a == b)
    if type(b) is Choice or (type(b) in (Unknown, Instance) and type(a) not in (Choice, Unknown)):
        a, b = b, a
    kind, other = type(a), type(b)
    if type(a) is Choice:
        return decided(f, either(a.test, equals(f, a.then, b, depth), equals(f, a.otherwise, b, depth)))
    if type(a) is Unknown:
        return _unknown_equals(f, a, b)
    if type(a) is Instance:
        return _instance_equals(f, a, b, depth)
    if Poly in (kind, other):
        if isinstance(a, (int, Poly)) and isinstance(b, (int, Poly)):
            return sizes_equal(f, a, b)
        vague = {float, External} & {kind, other} or _has_own_equality(a, b) or _may_be_no_shape(a, b)
        return Test(parents=(a, b)) if vague else False
    if kind in (tuple, List, Shape) and other in (tuple, List, Shape):
        return _sequences_equal(f, a, b, depth) if depth else Test()
    if type(a) is Dict and type(b) is Dict:
        return _mappings_equal(f, a, b, depth) if depth else Test()
    if kind is other and kind in PROTOCOLS:
        return PROTOCOLS[kind].equals(a, b)
    if type(a) is Method and type(b) is Method:
        return a.function is b.function and a.receiver is b.receiver
    if a is b:
        return True
    if None in (a, b):
        return identical(f, a, b)
    is_vague = (
        _may_be_no_shape(a, b)
        or Generic in (kind, other)
        or _has_own_equality(a, b)
        or any(type(value) is External and not _is_named_thing(f, value) for value in (a, b))
    )
    return Test(parents=(a, b)) if is_vague else False


def _may_be_no_shape(*values: Value) -> bool:
    """What we took for a shape, from its name, may be something else, as `queue.size()` is."""
    return any(type(value) is Shape and value.run and not value.known_dims for value in values)


def _unknown_equals(f: Frame, a: Unknown, b: Value) -> Truth:
    if a is b:
        return True
    if b is None or (a.kind is bool and isinstance(b, bool)):
        return identical(f, a, b)
    if a.kind in (bool, float, Number) and isinstance(b, str):
        return False
    if type(b) is Poly and a.kind is None:
        return sizes_equal(f, unknowns.as_size(f.ctx.knowledge, a), b)
    if type(b) in CONSTANTS:
        return decided(f, Test(("==", a, b), (a, b)))
    pair = sorted((a, b), key=id) if type(b) is Unknown else (a, id(b))
    return decided(f, Test(("equal", *pair), (a, b)))


def _instance_equals(f: Frame, a: Instance, b: Value, depth: int) -> Truth:
    if a is b:
        return True
    if a.payload is not MISSING:
        return equals(
            f, a.payload, b.payload if type(b) is Instance and b.payload is not MISSING else b, depth
        )
    custom = type(a.cls) is Class and (attributes.defines(a.cls, "__eq__") or not a.cls.complete)
    return Test(parents=(a, b)) if custom and b is not None else False


def _has_own_equality(*values: Value) -> bool:
    return any(
        type(value) in PROTOCOLS and PROTOCOLS[type(value)].may_equal_other_types() for value in values
    )


def _sequences_equal(f: Frame, a: Value, b: Value, depth: int) -> Truth:
    if len({type(value) is List and value.type is list for value in (a, b)}) > 1:
        return False
    left, right = iteration.items_of(f, a), iteration.items_of(f, b)
    if type(left) is tuple and type(right) is tuple:
        if len(left) != len(right):
            return False
        f.ctx.budget.spend_on(left)
        return all_of(equals(f, x, y, depth - 1) for x, y in zip(left, right))
    if a is b or (type(a) is Shape and a == b):
        return True
    return all_of([sizes_equal(f, iteration.count_of(left), iteration.count_of(right)), Test(parents=(a, b))])


def _mappings_equal(f: Frame, a: Dict, b: Dict, depth: int) -> Truth:
    if any(
        key is OPEN or mappings.presence(f, value) is not True
        for d in (a, b)
        for key, value in d.cells.items()
    ):
        return Test()
    same_keys = a.cells.keys() == b.cells.keys()
    f.ctx.budget.spend_on(a.cells)
    return same_keys and all_of(equals(f, value, b.cells[key], depth - 1) for key, value in a.cells.items())


def all_of(truths: Iterable[Truth]) -> Truth:
    tests = []
    for test in truths:
        if test is False:
            return False
        if test is not True:
            tests.append(test)
    if len(tests) > limits.MAX_CONJUNCTS:
        return Test(parents=tuple(tests))
    result: Truth = True
    for test in reversed(tests):
        result = either(test, result, False)
    return result


def any_of(truths: Iterable[Truth]) -> Truth:
    return negate(all_of(map(negate, truths)))


def sizes_equal(f: Frame, a: Size, b: Size) -> Truth:
    gap = f.ctx.knowledge.size(a - b)
    verdict = equal(gap, 0)
    if verdict is not None or not isinstance(gap, Poly):
        return bool(verdict)
    return decided(f, Test(("zero", gap if _leads_positive(gap) else -gap), (gap,)))


def less(f: Frame, a: Value, b: Value) -> Truth:
    _note_facets(f, a, b)
    if isinstance(a, (int, Poly)) and isinstance(b, (int, Poly)):
        gap = f.ctx.knowledge.size(a - b)
        verdict = at_least(gap, 0)
        if verdict is not None or not isinstance(gap, Poly):
            return not verdict
        if _leads_positive(gap):
            return decided(f, ~Test(("nonnegative", gap), (gap,)))
        return decided(f, Test(("nonnegative", -gap - 1), (gap,)))
    if _comparable(a) and _comparable(b):
        try:
            return bool(a < b)
        except TypeError:
            return Test()
    keys = [
        value if type(value) in CONSTANTS or type(value) in (Poly, Unknown) else object() for value in (a, b)
    ]
    return decided(f, Test(("<", *keys), (a, b)))


def order_of(keys: Sequence[Value], *, reverse: bool = False) -> list[int] | None:
    """The places of the keys in sorted order, if that is known."""
    # Pairs such as a dict's items are told apart by their first parts.
    firsts: list[Any] = [key[:1] if type(key) is tuple and not _comparable(key) else key for key in keys]
    if not all(map(_comparable, firsts)) or (firsts != list(keys) and len(set(firsts)) < len(firsts)):
        return None
    try:
        return sorted(range(len(keys)), key=firsts.__getitem__, reverse=reverse)
    except TypeError:
        return None


def _comparable(value: Value) -> TypeGuard[Any]:
    return type(value) in CONSTANTS or (type(value) is tuple and all(map(_comparable, value)))


def _leads_positive(gap: Poly) -> bool:
    return gap.terms[max(gap.terms)] > 0


def contains(f: Frame, container: Value, item: Value) -> Truth:
    container = f.resolve(container)
    if type(container) is Choice:
        return decided(
            f,
            either(container.test, contains(f, container.then, item), contains(f, container.otherwise, item)),
        )
    if type(container) is Instance:
        method = attributes.special(f, container, "__contains__")
        if method is not MISSING:
            return truth(f, calls.call(f, method, (item,), {}))
        return contains(f, arithmetic.unwrapped(container), item)
    if type(container) is Dict:
        _note_facets(f, item)
        return decided(f, mappings.presence(f, mappings.lookup(f, container, item)))
    if type(container) is str and type(item) is Choice:
        return decided(
            f, either(item.test, contains(f, container, item.then), contains(f, container, item.otherwise))
        )
    if (type(container) is str and type(item) is str) or (type(container) is range and isinstance(item, int)):
        _note_facets(f, item)
        return (item if type(container) is str else int(item)) in container
    if type(container) in (tuple, List, Shape):
        return decided(f, any_of(_is_entry(f, entry, item) for entry in iteration.items_of(f, container)))
    if container is external("os.environ") and externals.variable(f, item) is not MISSING:
        return True
    if container is external("os.environ") and f.ctx.is_library(f.source):
        return False  # A library's switches are taken to be unset.
    key = mappings.key_of(item)
    return decided(f, Test(("in", id(container), id(item) if key is MISSING else key), (container, item)))


def _is_entry(f: Frame, entry: Value, item: Value) -> Truth:
    if type(entry) is not Spread:
        # One of a domain's values may stand for several, as a dtype that is not known does.
        is_same = entry is item and (type(item) not in PROTOCOLS or array_protocol(item) is not None)
        return is_same or equals(f, entry, item)
    same = equals(f, iteration.sample(f, entry.item) if entry.test is None else entry.item, item)
    return same is not False and all_of([entry.test or Test(), same])
