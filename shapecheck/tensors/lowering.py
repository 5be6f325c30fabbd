"""Converts the interpreter's values to the arguments of rules ("lowering"), and their results back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from shapecheck import limits
from shapecheck.algebra.dtypes import FLOATING, INTEGER, DType
from shapecheck.algebra.facets import ANY_DEVICE, CUDA, Device, Layout
from shapecheck.algebra.naming import without_names
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, Size, fresh
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter import unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import elements, summary
from shapecheck.interpreter.semantics import attributes, calls, iteration
from shapecheck.interpreter.values import (
    CONSTANTS,
    OPEN,
    Choice,
    Class,
    Dict,
    External,
    Instance,
    IteratorType,
    List,
    Number,
    OptionInt,
    ShapeInt,
    Spread,
    Unknown,
    Vague,
    Value,
    alternatives,
)
from shapecheck.rules.core.arguments import Generator, Opaque, Repeated
from shapecheck.rules.core.binding import number_operand
from shapecheck.rules.core.dispatch import Op
from shapecheck.tensors import naming, ops
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import Operand, Tensor, assumed_device, numeric_view, tensor_view

_AS_THEY_ARE = frozenset((*CONSTANTS, DType, Device, Layout, type)) - {ShapeInt, OptionInt}
_MEMORY_FORMATS = ("_format", "channels_last", "channels_last_3d")
_CONVERTING = ("numpy.array", "numpy.asarray", "numpy.expand_dims", "numpy.stack")
_PARSERS = ("json.load", "json.loads", "ast.literal_eval", "yaml.safe_load")


class Lowering:
    """The arguments of one op. It remembers which tensor each `TensorInfo` stands for."""

    __slots__ = (
        "f",
        "hid_names",
        "keeps_scalars",
        "op_name",
        "options",
        "read_sizes",
        "room",
        "taken_as",
        "tensors",
    )

    def __init__(self, f: Frame, keeps_scalars: bool = False, op_name: str = "") -> None:
        self.f = f
        self.op_name = op_name
        self.hid_names = False
        # Whether an argument is a size that was read from a shape.
        self.read_sizes = False
        self.keeps_scalars = keeps_scalars
        self.tensors: dict[TensorInfo, Tensor] = {}
        self.taken_as: list[tuple[Unknown, Value]] = []
        self.options: frozenset[str] = frozenset()
        # Lists that share their rows can stand for far more items than the program took steps to make.
        self.room = limits.MAX_NESTED_ITEMS

    def retake(self, op: Op, args: list[Any], kwargs: dict[str, Any]) -> None:
        """Forgets the sizes that were read by overloads which do not fit, or which are one of several."""
        if any(type(taken) is not Tensor for _, taken in self.taken_as):
            fitting = op.overloads_for(args, kwargs)
            self.taken_as = [pair for pair in self.taken_as if type(pair[1]) is Tensor]
            if len(fitting) == 1:
                fitting[0].signature.bind(args, kwargs)

    def lower(self, value: Value, depth: int = limits.ARGUMENT_DEPTH) -> Any:
        if type(value) in _AS_THEY_ARE:
            return value
        if type(value) is Tensor:
            return self.tensor(value)
        if type(value) is ShapeInt or type(value) is OptionInt:
            self.options |= getattr(value, "options", self.options)
            self.read_sizes |= type(value) is ShapeInt
            return int(value)
        if type(value) is Shape and self.op_name.endswith(("Tensor", "new")) and self._may_be_tuple(value):
            return Opaque()
        if type(value) is Poly or type(value) is Shape:
            return self.f.resolve(value)
        if not depth or (self.room < 0 and type(value) in (tuple, List, Dict)):
            return Opaque()
        if type(value) is tuple:
            self.room -= len(value)
            return tuple([item if type(item) is int else self.lower(item, depth - 1) for item in value])
        if type(value) is Unknown or type(value) is Choice:
            return self._vague(value, depth)
        if type(value) is List and value.type is not IteratorType:
            return self.sequence(iteration.settled(self.f, value.items), value.type, depth - 1)
        if type(value) is slice:
            return slice(*(self._bound(part) for part in (value.start, value.stop, value.step)))
        if type(value) is Instance and type(value.payload) in (tuple, List, str, int):
            return self.lower(value.payload, depth - 1)
        if type(value) is Instance and self.op_name in _CONVERTING and _is_array_like(value):
            return self.lower(calls.call(self.f, attributes.get(self.f, value, "__array__"), (), {}))
        if type(value) is Instance and _is_of_stub(value, "Generator"):
            device = value.cells.get("device")
            return Generator(device) if type(device) is Device else Opaque()
        if type(value) is Dict and OPEN not in value.cells:
            self.room -= len(value.cells)
            return {key: self.lower(item, depth - 1) for key, item in value.cells.items()}
        if type(value) is External and value.name.startswith("torch."):
            if value.name.endswith(_MEMORY_FORMATS):
                return value.name.removeprefix("torch.")
            if value.name.endswith("Tensor"):
                return value.name
        return Opaque()

    def tensor(self, tensor: Tensor) -> Any:
        info = ops.info_of(self.f, tensor)
        if info.kind == "array" and info.shape.rank == 0 and not self.keeps_scalars:
            # To torch, a NumPy scalar is a Python number.
            kind = int if info.dtype.within(INTEGER) else float if info.dtype.within(FLOATING) else None
            return info.values[0] if info.values else Opaque(kind)
        if self.op_name and not naming.is_followed(self.op_name) and any(info.shape.names):
            info, self.hid_names = info.but(shape=without_names(info.shape)), True
        self.tensors[info] = tensor
        return info

    def in_order(self, lowered: Iterable[Any]) -> list[Tensor]:
        """The tensors in the order of the arguments. An unknown is taken for one after the others."""
        items = (item for arg in lowered for item in (arg if type(arg) in (list, tuple) else (arg,)))
        written = [operand.tensor for operand in self.operands(items)]
        return sorted(self.tensors.values(), key=lambda each: [*written, each].index(each))

    def operands(self, lowered: Iterable[Any]) -> list[Operand]:
        """The arguments that the rule took for tensors, in their order."""
        found = []
        for arg in lowered:
            if type(arg) is TensorInfo and arg in self.tensors:
                found.append(Operand(self.tensors[arg], arg))
            elif type(arg) is _Lowered:
                found += [
                    Operand(each, info) for info, each in self.tensors.items() if each is arg.value.array
                ][:1]
        return found

    def restored(self, lowered: Any) -> Any:
        """The tensor that an argument stands for, or else the argument."""
        return self.tensors.get(lowered, lowered) if type(lowered) is TensorInfo else lowered

    def _may_be_tuple(self, shape: Shape) -> bool:
        """An array's shape is a plain tuple, which `torch.Tensor` takes for data, and not for sizes."""
        return bool(shape.known_dims) and state_of(self.f).array_sizes.issuperset(shape.known_dims)

    def _bound(self, part: Value) -> Any:
        part = self.lower(part)
        return part.as_size() if isinstance(part, Opaque) and part.kind is not None else part

    def _vague(self, value: Unknown | Choice, depth: int) -> Any:
        knowledge = self.f.ctx.knowledge
        known = knowledge.resolve(value)
        if type(known) is Choice and known.test.key[0] == "grad":
            known = known.then
        if names_gpu(known):
            return CUDA
        if (
            self.op_name == "to"
            and type(known) in (Unknown, Choice)
            and all(map(_is_text, alternatives(known)))
        ):
            return ANY_DEVICE
        if type(known) is Choice and self.op_name in _CONVERTING and all(map(is_image, alternatives(known))):
            known = calls.call(self.f, attributes.get(self.f, known, "__array__"), (), {})
        known = unknowns.collapsed(knowledge, known)
        # torch refuses an array of objects.
        if not self.op_name.startswith("numpy.") and (array := numeric_view(known)):
            return self.tensor(array)
        return _Lowered(self, known) if type(known) is Unknown else self.lower(known, depth - 1)

    def sequence(
        self, items: tuple[Value, ...], kind: type = tuple, depth: int = limits.ARGUMENT_DEPTH
    ) -> Any:
        self.room -= len(items)
        if type(items) is not Vague:
            return kind(self.lower(item, depth) for item in items)
        # To `LongTensor` and its like, a list is data where a shape would be sizes.
        is_counted = all(
            entry.count is not None and not entry.run for entry in items if type(entry) is Spread
        )
        is_data = self.op_name.endswith(("Tensor", "new")) or (is_counted and self.op_name.endswith("tensor"))
        if not is_data and any(isinstance(item, (int, Poly)) for item in elements(items)):
            shape = self.shape(items)
            if shape is not None:
                return shape
        item = summary(elements(items))
        if type(item) is Unknown and self.f.ctx.scenario.device and assumed_device(item).type:
            item = tensor_view(item)
        item = iteration.sample(self.f, item)
        if is_data and type(item) is Unknown and not item.kind and any(type(entry) is int for entry in items):
            # Beside a number, as in `[BOS] + ids`, only numbers can stand.
            item = Unknown(Number)
        return Repeated(self.lower(item, depth), self.f.ctx.knowledge.size(iteration.count_of(items)))

    def shape(self, items: tuple[Value, ...]) -> Shape | None:
        """Sizes of unknown number as a shape of unknown rank."""
        shape = Shape()
        for entry in items:
            if type(entry) is Spread:
                shape += Shape((), entry.run) if entry.run else Shape.unknown()
                continue
            size = self.lower(entry)
            if not isinstance(size, (int, Poly, Opaque)):
                return None
            shape += (size.as_size() if isinstance(size, Opaque) else size,)
        return self.f.ctx.knowledge.shape(shape)


class _Lowered(Opaque):
    """An unknown that is the same size, or the same tensor, to every rule that takes it for one."""

    __slots__ = ("lowering", "value")

    def __init__(self, lowering: Lowering, value: Unknown) -> None:
        kind = unknowns.numeric_kind(lowering.f.ctx.knowledge, value)
        super().__init__(float if kind is Number else kind, maybe_int=kind is Number)
        self.lowering = lowering
        self.value = value

    @property
    def may_be_tensor(self) -> bool:
        return self.kind is None and not _is_parsed_text(self.value)

    @property
    def has_facets(self) -> bool:
        return self.value.array is not None

    def as_size(self) -> Size:
        size = unknowns.as_size(self.lowering.f.ctx.knowledge, self.value)
        self.lowering.taken_as.append((self.value, size))
        return size

    def as_tensor(self) -> TensorInfo:
        tensor = tensor_view(self.value)
        self.lowering.taken_as.append((self.value, tensor))
        return self.lowering.tensor(tensor)  # type: ignore[no-any-return]

    def as_operand(self) -> TensorInfo:
        if self.kind is not None:
            return number_operand(self)  # type: ignore[no-any-return]
        return self.lowering.tensor(tensor_view(self.value))  # type: ignore[no-any-return]


def _is_text(value: Value) -> bool:
    return isinstance(value, str) or (type(value) is Unknown and value.kind is str)


def names_gpu(value: Value) -> bool:
    """Whether it is text such as `f"cuda:{rank}"`, or one of several such texts."""
    texts = (
        each if isinstance(each, str) else each.name if type(each) is Unknown and each.kind is str else ""
        for each in alternatives(value)
    )
    return type(value) in (Unknown, Choice) and all(text.startswith("cuda:") for text in texts)


def _is_parsed_text(value: Unknown) -> bool:
    """Whether it is what a parser of plain data gave, or a part of that."""
    while len(value.parents) == 1 and type(value.parents[0]) is Unknown:
        value = value.parents[0]
    # A further argument may be a hook that builds anything.
    return (
        len(value.parents) == 2 and type(value.parents[0]) is External and value.parents[0].name in _PARSERS
    )


def _is_array_like(value: Instance) -> bool:
    """Whether it is of a stub that says what NumPy makes of it."""
    cls = value.cls
    return type(cls) is Class and cls.module.source.internal and attributes.defines(cls, "__array__")


def is_image(value: Value) -> bool:
    return _is_of_stub(value, "Image")


def _is_of_stub(value: Value, name: str) -> bool:
    cls = value.cls if type(value) is Instance else None
    return type(cls) is Class and cls.name == name and cls.module.source.internal


def lift_plain(result: Any, why: Any = None) -> Value:
    """A result that is neither a tensor nor a container."""
    if isinstance(result, Opaque):
        if result.kind is int:
            return fresh(minimum=None)
        return Unknown(
            Number if result.maybe_int else result.kind if result.kind in (bool, float) else None, why=why
        )
    plain: Value = result
    return plain
