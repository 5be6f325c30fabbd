"""Applying an op's rule to values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any, TypeVar

from shapecheck import limits
from shapecheck.algebra.constraints import Constraint, listener
from shapecheck.algebra.dims import Dim
from shapecheck.algebra.errors import TensorError
from shapecheck.algebra.naming import without_names
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter.frames import Frame, Site
from shapecheck.interpreter.semantics import iteration
from shapecheck.interpreter.values import (
    MISSING,
    OPEN,
    Class,
    Dict,
    Instance,
    Items,
    List,
    Spread,
    Unknown,
    Vague,
    Value,
    external,
)
from shapecheck.rules.core.arguments import Fields, Opaque, Repeated
from shapecheck.rules.core.dispatch import Op, find_op
from shapecheck.rules.core.modes import current_modes
from shapecheck.tensors import checks, naming, placement, refinement, reporting
from shapecheck.tensors.axes import identity
from shapecheck.tensors.lowering import Lowering, lift_plain
from shapecheck.tensors.state import modes_of, state_of
from shapecheck.tensors.values import INFO, SEEN, WRITTEN, Operand, Tensor, Write, join_info

_Result = TypeVar("_Result")

_serials = count()
_NUMPY = ("numpy.", "ndarray.")
_FROM_DATA = ("tensor", "as_tensor", "asarray", "from_numpy", *_NUMPY)
# The ints that these give say something of a shape, where those of `item` do not.
_MEASURES = frozenset(("size", "ndim", "dim", "ndimension", "numel", "nelement", "__len__"))
_SUBJECTS = {"__getitem__": "indexing", "__setitem__": "assignment", "__bool__": "bool()", "__len__": "len()"}
_SUBJECTS |= {
    "empty": "torch.empty",
    "to": ".to()",
    "tensor": "torch.tensor",
    "_pack_padded_sequence": "pack_padded_sequence",
}
_MAY_GIVE_INPUT = frozenset(
    ("flatten", "contiguous", "to", "type_as", "float", "double", "half", "long", "cuda")
)
_FAIL_BY_VALUE = ("linalg.", "numpy.linalg.", "cholesky", "inverse", "svd", "multinomial")
_COMPARE_SHAPES = ("is_same_size", "equal")
_ASKS_ABOUT = {"is_cuda": "tensor-device", "is_floating_point": "tensor-dtype", "is_sparse": "tensor-layout"}


# The name in the origin of a tensor that a spec stands for: no op that we saw made it.
FROM_ANNOTATION = "the annotation"


class Origin:
    """The op that made a tensor. `layer` is the torch layer that ran it, if any.

    `arguments` are the positional and keyword ones, as its rule got them, and `operands` the tensors
    that stand directly among those.
    """

    __slots__ = (
        "arguments",
        "in_stub",
        "inputs",
        "layer",
        "modes",
        "name",
        "operands",
        "options",
        "pointwise",
        "serial",
        "site",
    )

    def __init__(
        self, f: Frame, name: str, inputs: list[Tensor], options: frozenset[str] = frozenset()
    ) -> None:
        self.name = name
        self.serial = next(_serials)
        self.modes = modes_of(f)
        self.site: Site = f.site
        self.inputs = inputs
        self.options = options
        self.arguments: tuple[Sequence[Any], Mapping[str, Any]] = (), {}
        self.operands: Sequence[Operand] = ()
        self.pointwise = False
        self.in_stub = f.source.internal
        self.layer = f.receiver if f.outer_site else None


@cache
def for_name(name: str) -> Op | None:
    """The op that a dotted name, such as "torch.nn.functional.relu", stands for."""
    package, _, rest = name.partition(".")
    if package == "torch" and rest:
        op = find_op(rest)
        return op if op and not op.attribute else None
    return find_op(name) if package in ("numpy", "einops", "einx") and rest else None


def spoken(name: str) -> str:
    """An op's name, as a message gives it."""
    return _SUBJECTS.get(name, name)


def info_of(f: Frame, tensor: Tensor) -> TensorInfo:
    """What is known of a tensor here."""
    info: TensorInfo = tensor.cells[INFO]
    for member, then in tensor.members:
        now = member.cells[INFO]
        if now is then:
            continue
        if now.shape != then.shape:
            info = join_info(info, now)
        elif now.dtype is not then.dtype or now.device is not then.device:
            info = info.but(dtype=info.dtype | now.dtype, device=info.device | now.device)
        elif now.grad is not then.grad and now.grad is not info.grad:
            info = info.but(grad=None, leaf=None)
    write = (tensor.base or tensor).cells.get(WRITTEN)
    if write is not None and write is not tensor.cells.get(SEEN):
        grad = None if write.gained_grad and not info.grad else info.grad
        info = info.but(values=None, bounds=None, grad=grad)
    knowledge = f.ctx.knowledge
    shape = knowledge.shape(info.shape)
    if shape is info.shape:
        return info
    strides = tuple(map(knowledge.size, info.strides)) if type(info.strides) is tuple else info.strides
    return info.but(shape=shape, strides=strides)


def update(f: Frame, tensor: Tensor, info: TensorInfo) -> None:
    """An in-place change. The other tensors on its memory no longer hold what they did."""
    root = tensor.base or tensor
    before = root.cells.get(WRITTEN)
    gained = (info.grad is not False and tensor.cells[INFO].grad is False) or bool(
        before and before.gained_grad
    )
    write = Write(gained)
    reshaped = tensor.members and info.shape != info_of(f, tensor).shape
    # We cannot tell which of those that it stands for has changed.
    for member, _ in tensor.members:
        known = member.cells[INFO]
        joined = join_info(known, info).but(values=None, bounds=None)
        f.write(member, INFO, joined if reshaped else known.but(values=None, bounds=None, grad=joined.grad))
    f.write(tensor, INFO, info)
    f.write(tensor, SEEN, write)
    f.write(root, WRITTEN, write)


def forget_values(f: Frame, tensor: Tensor) -> None:
    info = tensor.cells[INFO]
    if info.values or info.bounds:
        update(f, tensor, info_of(f, tensor).but(values=None, bounds=None))


def constrained(f: Frame, action: Callable[[], _Result], *, returning: bool = False) -> _Result:
    """Runs a rule. Its constraints hold from here on, unless they conflict with a declared variable."""
    constraints: list[Constraint] = []
    heard, modes = listener.set(constraints), current_modes.set(modes_of(f))
    try:
        result = action()
    finally:
        listener.reset(heard)
        current_modes.reset(modes)
    if constraints:
        f.ctx.control.may_raise += 1
        refinement.learn(f, constraints, returning=returning)
    return result


def apply(f: Frame, op: Op, args: Items, kwargs: dict[Any, Value], subject: str = "") -> Value:
    """The result of an op; unknown if it fails, which is then reported."""
    ctx, name = f.ctx, op.name.rpartition(".")[2]
    ctx.budget.steps -= 1
    ctx.budget.probe_limit = 0
    out = kwargs.get("out")
    lowering = Lowering(f, op.name.startswith(_FROM_DATA), op.name)
    lowered = [lowering.lower(arg) for arg in args] if type(args) is tuple else _lower_vague(lowering, args)
    if lowered is None or OPEN in kwargs:
        return _not_applied(f, op, args, out)
    keywords = {key: lowering.lower(value) for key, value in kwargs.items() if key != "out"} if kwargs else {}
    try:
        outcome = constrained(f, lambda: op(lowered, keywords))
    except TensorError as error:
        operands = lowering.in_order(lowered)
        # NumPy's own errors are not reported, but a tensor that cannot become an array is.
        ours = not op.name.startswith(_NUMPY) or error.code in ("tensor-device", "tensor-grad")
        # With no caller, code that we have not seen may be what fills an empty list.
        unfilled = ctx.without_caller and lowered[:1] in ([[]], [()])
        overridden = any(tensor.cls and _answers_for_ops(tensor.cls) for tensor in operands)
        if ours and not (unfilled or overridden):
            subject = subject or spoken(name) + "_" * op.in_place
            reporting.fail(f, error, subject, operands, options=lowering.options)
        if error.updated:
            return apply(f, op, args, {**kwargs, **error.updated}, subject)
        return _not_applied(f, op, args, out, "an error was reported")
    if any(arg is None for arg in lowered[:2]) and not op.overloads_for(lowered, keywords):
        ctx.control.python_errors += 1
    if ctx.observer:
        ctx.observer.op_applied(f, op.name, lowered, keywords, outcome.value)
    ctx.trace.sizes |= lowering.options
    if type(outcome.value) is TensorInfo and not outcome.value.shape.run:
        source, node = f.site
        ctx.trace.ops[node] = source
        if outcome.value.shape.concrete:
            ctx.trace.exact_ops.add(node)
    if lowering.taken_as and op.rules[1:]:
        lowering.retake(op, lowered, keywords)
    for unknown, taken in lowering.taken_as:
        # An optional argument that we took for a tensor may be None, and an operator's may be a number.
        if type(taken) is not Tensor or (args and args[0] is unknown and not subject.startswith("`")):
            ctx.knowledge.learn(unknown, taken)
    inputs = list(lowering.tensors.values())
    if ctx.without_caller and len(inputs) > 1:
        placement.note_meeting(f, lowering.tensors)
    if state_of(f).used_inference_mode:
        from shapecheck.tensors.gradients import require_savable

        require_savable(f, name, inputs)
    if ctx.control.handlers and (
        op.name.startswith(_FAIL_BY_VALUE)
        or not all(info.shape.concrete and info.dtype.name for info in lowering.tensors)
    ):
        ctx.control.may_raise += 1
    if outcome.mutated and not inputs:
        return _not_applied(f, op, args, out)
    origin = Origin(f, name, inputs, lowering.options)
    origin.arguments, origin.pointwise = (lowered, keywords), op.is_pointwise
    origin.operands = lowering.operands([*lowered, *keywords.values()])
    result: Value
    if outcome.mutated:
        target = lowering.tensors.get(lowered[0]) if lowered and type(lowered[0]) is TensorInfo else None
        result = changed = target or inputs[0]
        if outcome.value is not changed.cells[INFO] or changed.base or changed.members:
            update(f, changed, outcome.value)
        if changed.traced:
            from shapecheck.tensors import autograd_graph

            autograd_graph.note_change(f, changed, origin)
    else:
        base = (inputs[0].base or inputs[0]) if outcome.view and inputs else None
        if (
            lowering.read_sizes
            and type(outcome.value) is TensorInfo
            and outcome.value not in lowering.tensors
        ):
            outcome.value.shape = identity.with_read_axes(outcome.value.shape, identity.sizes_given(f, args))
        result = _Lifting(f, lowering, origin, base).lift(outcome.value)
    if name in checks.WATCHERS or (op.is_pointwise and len(inputs) > 1):
        given = [lowering.restored(arg) for arg in lowered]
        named = {key: lowering.restored(arg) for key, arg in keywords.items()}
        checks.run(f, checks.Call(name, given, named, result, outcome.mutated, origin, args))
    if name in _COMPARE_SHAPES:
        refinement.note_compared(f, inputs)
    if name in _ASKS_ABOUT:
        ctx.control.facet_read = _ASKS_ABOUT[name]
    if out is not None:
        result = _store_out(f, out, result)
    return iteration.extent(result) if name in _MEASURES and isinstance(result, (int, Poly, Dim)) else result


def _lower_vague(lowering: Lowering, args: Items) -> list[Any] | None:
    """`x.view(*batch, n)`: the sizes after the tensor become one shape."""
    start = int(type(args[0]) in (Tensor, Unknown))
    if type(args[0]) is Unknown and not args[0].array:
        return None
    shape = lowering.shape(args[start:])
    return None if shape is None else [*map(lowering.lower, args[:start]), shape]


def _not_applied(
    f: Frame, op: Op, args: Items, out: Value, reason: str = "its arguments are not known"
) -> Value:
    f.ctx.control.may_raise += 1
    if f.ctx.observer:
        f.ctx.observer.op_applied(f, op.name, [], {}, None)
    result = Unknown(why=(reason, f.site))
    _store_out(f, out, result)
    if (op.in_place or op.rules[0].mutates) and args and type(args[0]) is Tensor:
        info = info_of(f, args[0])
        changed = info.but(values=None, bounds=None, grad=info.grad or None)
        update(f, args[0], TensorInfo.unknown().but(kind=info.kind) if op.rules[0].view else changed)
        return args[0]
    return result


def _store_out(f: Frame, out: Value, result: Value) -> Value:
    if type(out) is tuple:
        parts = iteration.unpack(f, result, len(out), None)
        return tuple(_store_out(f, target, part) for target, part in zip(out, parts))
    if type(out) is not Tensor:
        # A factory takes its dtype and device from `out`.
        return (
            Unknown() if type(result) is Tensor and result.computed and not result.origin.inputs else result
        )
    known = info_of(f, out)
    shape = info_of(f, result).shape if type(result) is Tensor and known.kind == "tensor" else Shape.unknown()
    shape = shape if any(known.shape.names) else without_names(shape)
    update(f, out, known.but(shape=shape, strides=None, values=None, bounds=None))
    return out


class _Lifting:
    __slots__ = ("base", "f", "lowering", "origin")

    def __init__(self, f: Frame, lowering: Lowering, origin: Origin, base: Tensor | None) -> None:
        self.f = f
        self.lowering = lowering
        self.origin = origin
        self.base = base

    def lift(self, result: Any) -> Value:
        if type(result) is TensorInfo:
            return self.lowering.tensors.get(result) or self.tensor(result)
        if type(result) is Fields:
            parts = tuple(map(self.lift, result))
            record = Instance(tuple, parts)
            record.cells.update(zip(result.names, parts))
            return record
        if type(result) is tuple:
            return tuple(map(self.lift, result))
        if type(result) is list:
            return List(tuple(map(self.lift, result)))
        if type(result) is dict:
            return Dict({key: self.lift(item) for key, item in result.items()})
        if type(result) is Repeated:
            items = Vague((Spread(self.lift(result.item), count=result.length),))
            return List(items, list if self.origin.name == "tolist" else tuple)
        if isinstance(result, Opaque):
            self.f.ctx.control.may_raise += 1
            return lift_plain(result, (f"the result of {self.origin.name} is not known", self.origin.site))
        plain: Value = result
        return plain

    def tensor(self, info: TensorInfo) -> Value:
        if _is_past_limits(info.shape):
            info = info.but(shape=Shape.unknown(), strides=None, values=None)
        tensor = Tensor(info, self.origin, self.base)
        tensor.computed = True
        tensor.traced = info.grad is True and info.leaf is False
        if self.origin.name in _MAY_GIVE_INPUT and self.origin.inputs:
            given = self.origin.inputs[0]
            known = given.cells[INFO]
            if not (info.dtype.outside(known.dtype) or info.device.conflicts(known.device)):
                tensor.members = ((given, known), *given.members[: limits.MAX_CHOICES])
        if not self.lowering.hid_names:
            naming.follow(tensor, self.origin.inputs)
        if self.base and (write := self.base.cells.get(WRITTEN, MISSING)) is not MISSING:
            tensor.cells[SEEN] = write
        for source in self.origin.inputs:
            if source.cls and _answers_for_ops(source.cls):
                # It may be of that class too, and so may what is made from it.
                result = Unknown(why=(f"{source.cls.name} overrides torch's functions", self.origin.site))
                result.array = Tensor(TensorInfo.unknown(), result)
                result.array.cls = source.cls
                return result
            if source.cls and _handler_of(source.cls) is MISSING:
                tensor.cls = source.cls if info.kind == "tensor" and not source.parameter else None
        return tensor


def _is_past_limits(shape: Shape) -> bool:
    """A loop such as `x = x[x]` doubles the rank, or squares a size, in each pass."""
    dims = shape.known_dims
    return len(dims) > limits.MAX_RANK or any(type(dim) is int and dim > limits.MAX_SIZE for dim in dims)


def _handler_of(cls: Class) -> Value:
    """What a subclass of Tensor puts in place of torch's handling of ops, or MISSING."""
    own = [base.cells for base in cls.mro if type(base) is Class]
    names = ("__torch_dispatch__", "__torch_function__")
    return next((cells[name] for name in names for cells in own if name in cells), MISSING)


def _answers_for_ops(cls: Class) -> bool:
    """With handling disabled, ops give plain tensors."""
    return _handler_of(cls) not in (MISSING, external("torch._C._disabled_torch_function_impl"))
