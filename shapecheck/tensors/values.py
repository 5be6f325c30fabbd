"""A tensor as a value of the interpreter, and how the records in its cells are joined."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal, NamedTuple, final

from shapecheck import limits
from shapecheck.algebra.dims import AnyDim, Axis, Dim, axis_of, name_of, size_of
from shapecheck.algebra.dtypes import FLOATING
from shapecheck.algebra.facets import ANY_DEVICE, Device
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter.joining import join_shapes
from shapecheck.interpreter.values import (
    CLOCK,
    Class,
    DomainKey,
    Marker,
    Mutable,
    Unknown,
    Value,
    external,
)
from shapecheck.rules.core.dispatch import find_op
from shapecheck.rules.core.modes import UNKNOWN_MODES, Modes

TENSOR, PARAMETER, ARRAY, SIZE = map(
    external, ("torch.Tensor", "torch.nn.Parameter", "numpy.ndarray", "torch.Size")
)
_INSERTING = frozenset(
    ("unsqueeze", "__getitem__", "view", "reshape", "unflatten", "rearrange", "expand_dims")
)
# The key, among an unknown's members, of the device that the scenario puts it on.
ASSUMED = Marker("assumed device")
HOST_MEMBERS = frozenset(
    (
        "cpu",
        "numpy",
        "tolist",
        "item",
        "size",
        "shape",
        "dtype",
        "to",
        "numel",
        "dim",
        "ndim",
        "ndimension",
        "nelement",
    )
)


@final
class Tensor(Mutable):
    """A tensor or a NumPy array. `base` owns the memory of a view; `origin` is the op that made it.

    `names_known` is whether its dims surely have no other names at run time than we know of.
    `members` are the tensors that it is one of, each with what was known of it then.
    `may_hold_grad` is set once any code may have given it a `.grad` that autograd would not.
    `computed` is whether its origin made this very tensor, and not one that it is a copy or a join of.
    `traced` is whether its origin is surely its node in autograd's graph.
    `link` is its node there if it is a reused result. Its inputs are the arguments that the graph reaches.
    """

    __slots__ = (
        "base",
        "cls",
        "computed",
        "link",
        "may_hold_grad",
        "members",
        "names_known",
        "origin",
        "parameter",
        "traced",
    )

    def __init__(self, info: TensorInfo, origin: Any = None, base: Tensor | None = None) -> None:
        self.cells = {INFO: info}
        for dim in info.shape.head_dims + info.shape.tail_dims:
            if type(dim) is not Dim or dim.axis is None:
                info.shape = _with_new_axes(info.shape, origin)
                break
        self.born = CLOCK[0]
        self.origin = origin
        self.base = base
        self.cls: Class | None = None
        self.link: Any = None
        self.parameter: bool | Literal["buffer"] = False
        self.computed = self.names_known = self.traced = self.may_hold_grad = False
        self.members: tuple[tuple[Tensor, TensorInfo], ...] = ()

    def __repr__(self) -> str:
        return str(self.cells[INFO])


class Operand(NamedTuple):
    """A tensor, and what was known of it when an op got it."""

    tensor: Tensor
    info: TensorInfo

    @property
    def shape(self) -> Shape:
        return self.info.shape


def _with_new_axes(shape: Shape, origin: Any) -> Shape:
    """A dim that no rule traced to an input gets a new axis here."""
    inserts = getattr(origin, "name", "") in _INSERTING

    def born(dim: AnyDim) -> AnyDim:
        if axis_of(dim):
            return dim
        return Dim(size_of(dim), name_of(dim), Axis(origin, inserted=inserts and dim == 1))

    return shape.mapped(born)


class Write:
    """Stands for the latest in-place change to some memory."""

    def __init__(self, gained_grad: bool) -> None:
        self.gained_grad = gained_grad


def tensor_view(value: Unknown) -> Tensor:
    """An unknown value as a tensor, which is the same each time."""
    if value.array is None:
        whole = value.parents[0] if len(value.parents) == 1 and value.name == "_" else None
        # The parts of a batch are where the batch is.
        placed = whole.array.cells[INFO].device if type(whole) is Unknown and whole.array else ANY_DEVICE
        device = assumed_device(value) if placed is ANY_DEVICE else placed
        value.array = Tensor(TensorInfo.unknown().but(device=device), value)
    return value.array  # type: ignore[no-any-return]


def numeric_view(value: Value) -> Tensor | None:
    """The NumPy array that an unknown is, unless it holds objects."""
    array = value.array if type(value) is Unknown else None
    is_array = array is not None and array.cells[INFO].kind == "array" and array.cells[INFO].shape.known_dims
    return array if is_array else None


def assumed_device(value: Value, depth: int = 6) -> Device:
    """That of the argument which an unknown was computed from, if the scenario puts it on a device."""
    if type(value) is not Unknown or value.kind or value.name in HOST_MEMBERS or not depth:
        return ANY_DEVICE
    # The first parent of a call's result is the callee, and its arguments say nothing.
    parents = value.parents if value.arithmetic else value.parents[:1]
    owner = parents[0] if parents else None
    is_attribute = type(owner) is Unknown and value in (owner.members.get(value.name),)
    # A field of a record may be anything.
    parents = () if is_attribute and not find_op(f"Tensor.{value.name}") else parents
    inherited = {assumed_device(parent, depth - 1) for parent in parents} - {ANY_DEVICE}
    device: Device = value.members.get(ASSUMED) or (inherited.pop() if len(inherited) == 1 else ANY_DEVICE)
    return ANY_DEVICE if value.array and value.array.cells[INFO].device is not device else device


def any_tensor(tensors: Sequence[Tensor]) -> Value:
    infos = [tensor.cells[INFO] for tensor in tensors]
    if len({info.kind for info in infos}) > 1 or len({tensor.cls for tensor in tensors}) > 1:
        return Unknown()
    result = Tensor(reduce(join_info, infos).but(values=None, bounds=None), tensors[-1].origin)
    result.cls, result.parameter = tensors[0].cls, all(tensor.parameter for tensor in tensors)
    members = dict.fromkeys(member for tensor in tensors for member in (tensor, *dict(tensor.members)))
    oldest = sorted(members, key=lambda member: member.born)[: 4 * limits.MAX_CHOICES]
    result.members = tuple((member, member.cells[INFO]) for member in oldest)
    return result


def join_info(a: TensorInfo, b: TensorInfo) -> TensorInfo:
    if a is b:
        return a
    shape = join_shapes(a.shape, b.shape)
    return TensorInfo(
        shape,
        a.dtype | b.dtype,
        a.device | b.device,
        a.layout | b.layout,
        a.grad if a.grad == b.grad else None,
        leaf=a.leaf if a.leaf == b.leaf else None,
        strides=a.strides
        if a.strides == b.strides and (shape is a.shape or isinstance(a.strides, str))
        else None,
        values=a.values if a.values == b.values and shape is a.shape else None,
        bounds=a.bounds if a.bounds == b.bounds and type(a.bounds) is type(b.bounds) else None,
        kind=a.kind,
    )


def join_modes(a: Modes, b: Modes) -> Modes:
    return Modes(
        a.default_dtype | b.default_dtype,
        a.default_device | b.default_device,
        a.grad if a.grad == b.grad else None,
        a.cpu_autocast if a.cpu_autocast is b.cpu_autocast else FLOATING,
        a.cuda_autocast if a.cuda_autocast is b.cuda_autocast else FLOATING,
        a.inference and b.inference,
        (a.autocast_dtypes[0] | b.autocast_dtypes[0], a.autocast_dtypes[1] | b.autocast_dtypes[1]),
        a.intercepted or b.intercepted,
    )


def _join_writes(a: Write | Marker, b: Write | Marker) -> Write:
    return Write(any(isinstance(write, Write) and write.gained_grad for write in (a, b)))


# What is known of a tensor; the latest write to its memory; and the write that INFO already reflects.
INFO = DomainKey("info", join_info, lambda info: TensorInfo.unknown().but(kind=info.kind))
WRITTEN = DomainKey("written", _join_writes, lambda write: Write(True))
SEEN = DomainKey("seen")
# torch's global modes, among the settings of the analysis.
MODES = DomainKey("modes", join_modes, lambda modes: UNKNOWN_MODES)
