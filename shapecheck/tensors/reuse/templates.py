"""Describes a call's arguments without their identities, and copies its result for reuse.

The *parts* of a value are what has an identity in it: objects, unknowns, symbols, runs, axes and conditions.
"""

from __future__ import annotations

import copy
from collections.abc import Container, Iterable
from typing import Any

from shapecheck import limits
from shapecheck.algebra.compare import substitute
from shapecheck.algebra.dims import AnyDim, Axis, Dim, axis_of, make_dim
from shapecheck.algebra.dtypes import DType
from shapecheck.algebra.errors import Undecided
from shapecheck.algebra.facets import Device, Layout
from shapecheck.algebra.shapes import Run, Shape
from shapecheck.algebra.sizes import Poly, Size, Symbol, fresh, from_atom, symbol_of, variable
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import (
    CONSTANTS,
    Choice,
    Class,
    Dict,
    External,
    Function,
    Instance,
    List,
    Marker,
    Module,
    Mutable,
    Native,
    ShapeInt,
    Spread,
    Test,
    Unknown,
    Vague,
    Value,
)
from shapecheck.tensors import autograd_graph, layers, ops
from shapecheck.tensors.values import INFO, Tensor

_PLAIN = frozenset((*CONSTANTS, DType, Device, Layout, External, Native, Marker, type))
_CODE = (Class, Function, Module)


class Description:
    """`of` gives all that a call can tell of a value, with each part by its place in `parts`.

    Layers and code stand for themselves, and are listed in `held`. It raises `Undecided` for what it cannot
    describe.
    """

    def __init__(self, f: Frame) -> None:
        self.f = f
        self.parts: dict[object, int] = {}
        self.held: list[Value] = []
        self.count = 0

    def of(self, value: Value) -> object:
        value = self.f.resolve(value)
        kind = type(value)
        self.count += 1
        if self.count > limits.MEMO_VALUES:
            raise Undecided
        if kind in _PLAIN:
            return kind, value
        if type(value) is tuple or type(value) is Vague:
            return tuple(map(self.of, value))
        if type(value) is Poly:
            return self._size(value)
        if type(value) is Shape:
            return self._shape(value)
        if type(value) is Choice:
            return kind, self._test(value.test), self.of(value.then), self.of(value.otherwise)
        if type(value) is Spread and not value.run:
            return kind, value.test and self._test(value.test), self._size(value.count), self.of(value.item)
        if (
            kind in _CODE
            or layers.is_layer(value)
            or (type(value) is Unknown and (value.members or value.cells))
        ):
            self.held.append(value)
            return value
        if not isinstance(value, (Tensor, Unknown, List, Dict, Instance)):
            raise Undecided
        if value in self.parts:
            return self.parts[value]
        self._place(value)
        if type(value) is Tensor:
            return self._tensor(value)
        if type(value) is Unknown:
            return kind, value.kind, self.of(value.array), self.of(value.size), self._truth(value)
        outline = (self.of(value.cls), self.of(value.payload)) if type(value) is Instance else value.type
        return kind, outline, tuple(value.cells), tuple(map(self.of, value.cells.values()))

    def _place(self, part: object) -> int:
        return self.parts.setdefault(part, len(self.parts))

    def _test(self, test: Test) -> object:
        return self._place(test if test.positive else ~test), test.positive

    def _truth(self, value: Unknown) -> object:
        return value.test and (self._test(value.test), self.f.ctx.knowledge.decide(value.test))

    def _size(self, size: Size) -> object:
        if not isinstance(size, Poly):
            return size
        if any(symbol.declared for symbol in size.symbols):
            self.held.append(size)
            return size
        places = {
            symbol: (self._place(symbol), symbol.minimum, symbol.joined) for symbol in sorted(size.symbols)
        }
        if symbol := symbol_of(size):
            return places[symbol]
        return substitute(size, lambda symbol: variable(str(places[symbol]))), *places.values()

    def _dim(self, dim: AnyDim) -> object:
        if not isinstance(dim, Dim):
            return self._size(dim)
        if dim.name:
            raise Undecided
        return self._size(dim.size), dim.axis and self._place(dim.axis)

    def _shape(self, shape: Shape) -> object:
        run = shape.run and self._place(shape.run)
        return Shape, tuple(map(self._dim, shape.head_dims)), run, tuple(map(self._dim, shape.tail_dims))

    def _tensor(self, tensor: Tensor) -> object:
        if tensor.cls or autograd_graph.is_spent(self.f, tensor):
            raise Undecided
        info = ops.info_of(self.f, tensor)
        attributes = [(name, self.of(value)) for name, value in tensor.cells.items() if type(name) is str]
        return (
            self._shape(info.shape),
            (info.dtype, info.device, info.layout, info.grad, info.leaf, info.kind, info.backwards),
            self._numbers(info.strides),
            self._numbers(info.values),
            (info.bounds, info.estimates, tensor.names_known, tensor.parameter, *attributes),
        )

    def _numbers(self, numbers: Any) -> object:
        return tuple(map(self._size, numbers)) if type(numbers) is tuple else numbers


class Renewal:
    """`of` copies a value; with `f`, as it is known there. It raises `Undecided` for what it cannot copy.

    A part in `renamed` is replaced, one in `kept` stays, and any other gets a new one in its place. So does
    an object, unless it was made before the clock `since`.
    """

    def __init__(
        self, renamed: dict[Any, Any], kept: Container[object], since: int, f: Frame | None = None
    ) -> None:
        self.f = f
        self.renamed = renamed
        self.kept = kept
        self.since = since
        # Each tensor that was copied, with its copy.
        self.copies: dict[Tensor, Tensor] = {}

    def of(self, value: Value) -> Value:
        value = self.f.resolve(value) if self.f else value
        kind = type(value)
        if type(value) is ShapeInt:
            return ShapeInt.of(value, tuple(map(self._dim, value.dims)))
        if kind in _PLAIN:
            return value
        if type(value) is tuple or type(value) is Vague:
            return type(value)(map(self.of, value))
        if type(value) is Poly:
            return self._size(value)
        if type(value) is Shape:
            return self._shape(value)
        if type(value) is Choice:
            return Choice(self._test(value.test), self.of(value.then), self.of(value.otherwise))
        if type(value) is Spread and not value.run:
            test = value.test and self._test(value.test)
            return Spread(self.of(value.item), test=test, count=self._size(value.count))
        if kind not in (Tensor, Unknown, List, Dict, Instance, *_CODE):
            raise Undecided
        if value in self.renamed:
            renamed: Value = self.renamed[value]
            return renamed
        if value in self.kept or (
            isinstance(value, Mutable) and value.born < self.since and kind not in (Tensor, Unknown)
        ):
            return value
        if (
            not isinstance(value, (Tensor, Unknown, List, Dict, Instance))
            or layers.is_layer(value)
            # Only a recording is limited. A replay starts with more renamed, and must not fail.
            or (self.f and len(self.renamed) > limits.MEMO_VALUES)
        ):
            raise Undecided
        return self._object(value)

    def _object(self, value: Tensor | Unknown | List | Dict | Instance) -> Value:
        new: Mutable
        if type(value) is Tensor:
            new = self.renamed[value] = self.copies[value] = self._tensor(value)
            new.cells.update((name, self.of(item)) for name, item in value.cells.items() if type(name) is str)
            return new
        if type(value) is Unknown:
            new = self.renamed[value] = Unknown(value.kind, value.parents, value.name, value.why)
            new.array = self.of(value.array)
        elif type(value) is Instance:
            new = self.renamed[value] = Instance(value.cls)
            new.made, new.payload = value.made, self.of(value.payload)
            if type(value.payload) is Dict and value.payload.cells is value.cells:
                raise Undecided
        else:
            new = self.renamed[value] = type(value)(type=value.type)
        new.cells.update({self.of(key): self.of(item) for key, item in value.cells.items()})
        return new

    def _tensor(self, tensor: Tensor) -> Tensor:
        if tensor.cls or tensor.parameter:
            raise Undecided
        new = Tensor(self.info(ops.info_of(self.f, tensor) if self.f else tensor.cells[INFO]), tensor.origin)
        if tensor.base in self.renamed or tensor.base in self.kept:
            base = self.of(tensor.base)
            assert type(base) is Tensor
            new.base = base.base or base
        shared = (self.of(each) for each, _ in tensor.members if each in self.renamed or each in self.kept)
        new.members = tuple((each, each.cells[INFO]) for each in shared if type(each) is Tensor)
        return new

    def info(self, info: TensorInfo) -> TensorInfo:
        strides, values = (
            tuple(map(self._size, each)) if type(each) is tuple else each
            for each in (info.strides, info.values)
        )
        return info.but(shape=self._shape(info.shape), strides=strides, values=values)

    def _test(self, test: Test) -> Test:
        positive = test if test.positive else ~test
        if positive not in self.renamed:
            parts = parts_in([positive.key])
            is_known = positive in self.kept or (parts and all(part in self.kept for part in parts))
            stays = is_known and all(self.renamed.get(part, part) is part for part in parts)
            self.renamed[positive] = positive if stays else Test(None, test.parents)
        new: Test = self.renamed[positive]
        return new if test.positive else ~new

    def _symbol(self, symbol: Symbol) -> Size | None:
        if symbol not in self.renamed and symbol not in self.kept:
            (new,) = fresh(symbol.name, symbol.minimum).symbols
            new.joined, new.label, new.named_at = symbol.joined, symbol.label, symbol.named_at
            self.renamed[symbol] = new
        return from_atom(self.renamed[symbol]) if symbol in self.renamed else None

    def _size(self, size: Size) -> Size:
        return substitute(size, self._symbol) if isinstance(size, Poly) else size

    def _dim(self, dim: AnyDim) -> AnyDim:
        if not isinstance(dim, Dim):
            return self._size(dim)
        return make_dim(self._size(dim.size), dim.name, dim.axis and self._axis(dim.axis))

    def _axis(self, axis: Axis) -> Axis:
        if axis not in self.renamed and axis not in self.kept:
            self.renamed[axis] = copy.copy(axis)
            self.renamed[axis].parts = tuple(map(self._dim, axis.parts))
        return self.renamed.get(axis, axis)  # type: ignore[no-any-return]

    def _shape(self, shape: Shape) -> Shape:
        run = shape.run and (
            shape.run if shape.run in self.kept else self.renamed.setdefault(shape.run, Run())
        )
        return Shape(map(self._dim, shape.head_dims), run, map(self._dim, shape.tail_dims))


def parts_in(values: Iterable[object]) -> set[object]:
    """The parts of sizes, shapes and conditions, and of the keys and values of the path condition."""
    pending, parts = list(values), set[object]()
    while pending:
        value = pending.pop()
        if type(value) is tuple:
            pending += value
        elif type(value) is Poly:
            parts.update(value.symbols)
        elif type(value) is Shape:
            for dim in value.head_dims + value.tail_dims:
                if axis := axis_of(dim):
                    parts.add(axis)
            if not value.concrete:
                pending += (*value.known_dims, value.run)
        elif type(value) is Dim:
            pending += value.size, value.axis
        elif type(value) is Test:
            parts.add(value if value.positive else ~value)
            pending.append(value.key)
        elif type(value) not in _PLAIN:
            parts.add(value)
    return parts
