"""Runs an op's rule, and works out the facets that most ops treat alike: device, gradient and layout."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, reduce
from typing import Any, NamedTuple

from shapecheck.algebra.dtypes import INEXACT, can_cast
from shapecheck.algebra.errors import DeviceError, DTypeError, GradientError, Undecided
from shapecheck.algebra.facets import ANY_DEVICE, ANY_LAYOUT, CPU, META, STRIDED, Device
from shapecheck.algebra.shapes import Shape, unify_shapes
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.rules.core.arguments import Fields, Generator, Opaque, Repeated
from shapecheck.rules.core.binding import NO_MATCH, VAGUE
from shapecheck.rules.core.modes import current_modes
from shapecheck.rules.core.registry import Rule, rules_for
from shapecheck.rules.lib.checks import common_device, require_distinct
from shapecheck.rules.lib.results import grad_for, tracked

_UNTOUCHABLE = {True: "a leaf", "view": "a view of a leaf", "piece": "a piece of a split tensor"}
_POINTWISE_FAMILIES = ("arithmetic", "comparisons", "operators", "unary")
_ALSO_POINTWISE = frozenset(
    ("min", "max", "where", "masked_fill", "nn.functional.relu", "nn.functional.softplus", "Tensor.float")
)


class Outcome(NamedTuple):
    """What a call gives. A result that is one of the arguments' own `TensorInfo`s is that very tensor.

    mutated: the call changed its first argument, and `value` is that tensor's new state.
    view: the result may share memory with the first argument.
    """

    value: Any
    mutated: bool = False
    view: bool = False


class Op:
    """The overloads behind one name."""

    def __init__(self, name: str, rules: list[Rule], in_place: bool = False) -> None:
        self.name = name
        self.rules = rules
        self.in_place = in_place
        self.attribute = rules[0].attribute

    def __call__(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Outcome:
        """Raises a `TensorError` if the call must fail. `out=` is for the caller to take off and assign."""
        modes = current_modes.get()
        if modes.intercepted and not self.attribute and not self.name.startswith(("numpy.", "ndarray.")):
            return self._give_up([], args, kwargs)
        if (modes.cpu_autocast or modes.cuda_autocast) and self._autocast:
            return self._autocast(self._resolve, self.name, args, kwargs, modes)
        return self._resolve(args, kwargs)

    @cached_property
    def is_pointwise(self) -> bool:
        """Whether each element of its result comes from the same place in its operands, once broadcast."""
        family = self.rules[-1].function.__module__.removeprefix("shapecheck.rules.torch.")
        return family in _POINTWISE_FAMILIES or self.name in _ALSO_POINTWISE

    @cached_property
    def _autocast(self) -> Callable[..., Outcome] | None:
        from shapecheck.rules.core.autocast import call_cast, is_cast

        return call_cast if is_cast(self.name) and not self.in_place else None

    def _resolve(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Outcome:
        for place, rule in enumerate(self.rules, 1):
            bound = rule.signature.bind(args, kwargs)
            if bound is NO_MATCH:
                continue
            rivals = [rule]
            if place < len(self.rules) and (bound is VAGUE or _any_unknown(args, kwargs)):
                rivals += [
                    other
                    for other in self.rules[place:]
                    if other.signature.bind(args, kwargs) is not NO_MATCH
                ]
            if bound is not VAGUE and len(rivals) == 1:
                try:
                    return self._run(rule, *bound)
                except Undecided:
                    pass
            return self._give_up(rivals, args, kwargs)
        from shapecheck.rules.core import overload_errors

        overload_errors.refuse(self.name, self.rules, args, kwargs)
        return self._give_up([], args, kwargs)

    def overloads_for(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Rule]:
        return [rule for rule in self.rules if rule.signature.bind(args, kwargs) is not NO_MATCH]

    def _run(self, rule: Rule, args: list[Any], kwargs: dict[str, Any]) -> Outcome:
        tensors = tensors_in([*args, *rule.signature.in_order(kwargs)] if kwargs else args)
        shared = _Shared(self.name, rule, tensors, _device_of(rule, tensors, args, kwargs))
        result = rule.function(*args, **kwargs)
        if kwargs and type(generator := kwargs.get("generator")) is Generator and type(result) is TensorInfo:
            _require_drawable(generator, tensors[0].device if rule.mutates else result.device & shared.device)
        in_place = rule.mutates or self.in_place or rule.signature.flag("inplace", args, kwargs)
        if in_place and tensors and type(result) is TensorInfo:
            return Outcome(_stored(rule, tensors[0], result, shared), True)
        if in_place is None and (tensors[0].values or tensors[0].bounds):
            return Outcome(_overwritten(tensors[0]), True)
        if not rule.view and type(result) is TensorInfo and result.kind == "array" and result not in tensors:
            result.backwards = frozenset()
        return Outcome(shared.complete(result), False, rule.view)

    def _give_up(self, rules: list[Rule], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Outcome:
        """What is true of the result whichever overload applies, even if its rule is undecided."""
        first = args[0] if args and type(args[0]) is TensorInfo else None
        view = any(rule.view for rule in rules or self.rules)
        if first and (self.in_place or self.rules[0].mutates or kwargs.get("inplace")):
            reshaped = {"shape": Shape.unknown(), "strides": None} if view else {}
            return Outcome(_overwritten(first).but(**reshaped), True)
        if {rule.function.__annotations__["return"] for rule in rules} != {"Tensor"}:
            return Outcome(Opaque(), False, view)
        result = TensorInfo.unknown()
        if first and first.kind == "tensor":
            if all(rule.keeps_dtype for rule in rules):
                result.dtype = first.dtype
            if all(rule.devices in ("same", "unless_empty") for rule in rules):
                result.device = first.device
            if view and all(rule.keeps_dtype and rule.differentiable for rule in rules):
                result.layout = STRIDED if first.layout is STRIDED else ANY_LAYOUT
                result.grad = tracked([first], view)
        return Outcome(result, False, view)


@cache
def find_op(name: str) -> Op | None:
    """The op called `name`, as `op` spells names. A method falls back on the function of its name."""
    owner, _, member = name.rpartition(".")
    names = (
        [name, member] if owner == "Tensor" else [name, f"numpy.{member}"] if owner == "ndarray" else [name]
    )
    for candidate in names:
        if rules := rules_for(candidate):
            return Op(candidate, rules)
    if name.endswith("_") and not name.endswith("__") and (base := find_op(name[:-1])):
        return Op(base.name, base.rules, in_place=True)
    return None


def result_of(name: str, *args: Any, **kwargs: Any) -> Any:
    """For a rule that is built on an op of another family."""
    found = find_op(name)
    assert found, name
    value = found(args, kwargs).value
    if isinstance(value, Opaque):
        raise Undecided
    return value


def _any_unknown(args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    return any(isinstance(arg, Opaque) for arg in (*args, *kwargs.values()))


def tensors_in(values: Iterable[Any]) -> list[TensorInfo]:
    found = []
    for value in values:
        if type(value) is TensorInfo:
            if value.kind != "number":
                found.append(value)
        elif isinstance(value, (tuple, list)):
            found += tensors_in(value)
        elif isinstance(value, Repeated):
            unseen = isinstance(value.item, Opaque) and value.item.kind is None
            found += [TensorInfo.unknown()] if unseen else tensors_in([value.item])
    return found


def _device_of(rule: Rule, tensors: list[TensorInfo], args: list[Any], kwargs: dict[str, Any]) -> Device:
    if rule.devices == "any":
        return ANY_DEVICE
    if rule.devices == "scalars":
        return common_device(tensors, exempt_scalars=True)
    if rule.devices == "unless_empty" and 0 in tensors[0].shape.known_dims:
        return reduce(Device.__or__, [tensor.device for tensor in tensors])
    # Where a rule takes anything, a 0-d tensor may stand for a number.
    lenient = bool(rule.exempt) or rule.signature.takes_anything
    if lenient and any(tensor.device is CPU and not tensor.shape.known_dims for tensor in tensors):
        given = dict(zip(rule.signature.positional, args), **kwargs)
        common_device(tensors_in(given.get(name) for name in rule.signature.typed if name != rule.exempt))
    return common_device(tensors, lenient)


def _require_drawable(generator: Generator, device: Device) -> None:
    if {generator.device.type, device.type} == {"cpu", "cuda"}:
        message = f"draws on {device}, but got a generator on {generator.device}"
        raise DeviceError(message, device, generator.device, hint="use torch.Generator(device=...)")


class _Shared:
    """The facets that a call's results take from its tensor arguments, unless the rule set them."""

    __slots__ = ("device", "grad", "layout", "name", "rule", "sparse", "tensors")

    def __init__(self, name: str, rule: Rule, tensors: list[TensorInfo], device: Device) -> None:
        self.name = name
        self.rule = rule
        self.tensors = tensors
        self.device = device
        self.grad = tracked(tensors[:1] if rule.view else tensors, rule.view)
        self.layout, self.sparse = STRIDED, False
        for tensor in tensors:
            if tensor.layout is not STRIDED:
                self.layout = STRIDED if rule.sparse else ANY_LAYOUT
                self.sparse = self.sparse or tensor.layout.sparse
        if self.sparse and not rule.sparse:
            from shapecheck.rules.core.layouts import layout_of

            self.layout = layout_of(name, tensors)

    def complete(self, result: Any) -> Any:
        if type(result) is TensorInfo:
            return result if result in self.tensors or result.kind == "array" else self._complete(result)
        if isinstance(result, Fields):
            return Fields(**dict(zip(result.names, map(self.complete, result))))
        if isinstance(result, Repeated):
            return Repeated(self.complete(result.item), result.length)
        return type(result)(map(self.complete, result)) if isinstance(result, (tuple, list)) else result

    def _complete(self, result: TensorInfo) -> TensorInfo:
        if result.device is ANY_DEVICE:
            result.device = self.device
        if result.grad is None and self.rule.differentiable:
            result.grad = grad_for(result.dtype, self.grad)
            result.leaf = (result.leaf or False) if result.grad else None
        if result.grad is not False and result.dtype.outside(INEXACT):
            result.grad = False
        if result.layout is STRIDED and self.layout is not STRIDED:
            result.layout = self.layout
        if self.sparse or (result.layout is not STRIDED and result.layout.sparse):
            result.strides = result.values = result.bounds = None
        if result.device is META:
            result.values = result.bounds = None
        return result


def _overwritten(target: TensorInfo) -> TensorInfo:
    grad = False if target.dtype.outside(INEXACT) else target.grad or None
    return target.but(values=None, bounds=None, grad=grad, leaf=target.leaf if target.grad else None)


def _stored(rule: Rule, target: TensorInfo, result: TensorInfo, shared: _Shared) -> TensorInfo:
    """The state of `target` once an in-place op has put `result` in it."""
    if rule.mutates and not rule.differentiable:
        return result
    if result is target and not (rule.mutates or rule.view):
        return _overwritten(target) if target.values or target.bounds else target
    if target.grad and target.leaf and current_modes.get().grad:
        what = _UNTOUCHABLE[target.leaf]
        hint = "do it under torch.no_grad(), or use the op that is not in place"
        raise GradientError(f"changes in place {what} that requires grad", hint=hint)
    if rule.view:
        return target.but(
            shape=result.shape, strides=result.strides, values=result.values, bounds=result.bounds
        )
    if target.shape != result.shape:
        unify_shapes(target.shape, result.shape, "works in place on {0}, but its result is {1}")
    if not can_cast(result.dtype, target.dtype):
        message = f"works in place on {target.dtype}, but its result is {result.dtype}"
        raise DTypeError(message, target.dtype, result.dtype)
    if rule.devices == "scalars":
        # These are the pointwise ops. Of the others, several only warn.
        require_distinct(target)
    if target.device.conflicts(shared.device):
        message = f"works in place on {target.device}, but its result is on {shared.device}"
        raise DeviceError(message, target.device, shared.device)
    gained = grad_for(target.dtype, shared.grad if rule.differentiable else False)
    if shared.name == "fill" and shared.grad is not False and gained is False:
        gained = None  # It lets even an integer tensor require grad.
    grad = target.grad or (gained if gained is not False else target.grad)
    known = (
        result is not target and result.dtype is target.dtype and not (shared.sparse or target.device is META)
    )
    return target.but(
        grad=grad,
        leaf=False if gained else target.leaf if grad == target.grad else None,
        values=result.values if known else None,
        bounds=result.bounds if known else None,
    )
