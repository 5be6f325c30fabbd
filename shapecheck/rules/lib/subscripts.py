"""What a subscript selects: basic, advanced and mask indices, and those that are not known."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from shapecheck.algebra.broadcasting import broadcast
from shapecheck.algebra.compare import at_least, less
from shapecheck.algebra.dims import AnyDim, resized, size_of
from shapecheck.algebra.dtypes import BOOL, INT32, INT64, INTEGRAL, UINT8, DType
from shapecheck.algebra.errors import DimNameError, DTypeError, ShapeError, Undecided
from shapecheck.algebra.facets import CPU
from shapecheck.algebra.naming import new_axis
from shapecheck.algebra.shapes import Shape, unify
from shapecheck.algebra.sizes import Poly, Size, fresh, symbol_of
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.rules.core.arguments import Opaque, Repeated
from shapecheck.rules.lib.checks import require_dtype, require_in_range
from shapecheck.rules.lib.constants import stored
from shapecheck.rules.lib.literals import tensor_of
from shapecheck.rules.lib.results import nonzero_count
from shapecheck.rules.lib.shapes import require_index, slice_size

MASKS = BOOL | UINT8
_TABLE_ROWS = 16
_WHOLE = slice(None)
# An index that may take any number of dims, and give any number.
_WILD = Opaque()


class Selection:
    """The part of a tensor of some shape that a subscript picks.

    tensors: the indices that are tensors, lists or bools. With any of them the result is a copy.
    exact: whether every index was understood.
    axes: for each dim of a basic result, the dim that it comes from and its step. A new dim has step 0.
    start: the index of the first element, or None if all are taken.
    """

    def __init__(self, source: Shape, subscript: object) -> None:
        self.source = source
        self.tensors: list[TensorInfo] = []
        self.axes: list[tuple[int, Size]] = []
        self.start: list[Size] | None = None
        self._picked: list[Shape] = []
        items = _items(subscript)
        self.exact = not any(item is _WILD for item in items)
        self.shape = self._select(items) if self.exact else self._select_roughly(items)

    def _select(self, items: list[Any], middle: Shape | None = None) -> Shape:
        widths = [_width(item) for item in items]
        taken, rank = sum(widths), self.source.rank
        if rank is not None and taken > rank:
            message = f"got {taken} {'index' if taken == 1 else 'indices'} for {self.source}"
            hint = "use .item()" if not rank and list(items) == [0] else None
            raise ShapeError(message, taken, self.source, hint=hint, raises=IndexError)
        ellipses = sum(item is ... for item in items)
        if ellipses > 1:
            raise Undecided
        parts: list[Shape | None] = []
        place = 0
        for item, width in zip(items if ellipses else [*items, ...], (*widths, 0)):
            if item is ...:
                parts.append(self.source[place : -taken or None] if middle is None else middle)
                self.axes += [(kept, 1) for kept in range(place, (rank or 0) - taken)]
                place = -taken if rank is None else rank - taken
            else:
                parts += self._apply(item, place)
                place, taken = place + width, taken - width
        return self._assembled(parts)

    def _select_roughly(self, items: list[Any]) -> Shape:
        """Only the basic indices at the two ends can be placed."""
        vague = [place for place, item in enumerate(items) if item is _WILD or _is_advanced(item)]
        front, back = items[: vague[0]], items[vague[-1] + 1 :]
        front = front[: next((place for place, item in enumerate(front) if item is ...), None)]
        back = back[next((place + 1 for place, item in enumerate(back) if item is ...), len(back)) :]
        # Advanced indices that lie apart put their dims first.
        return self._select([*([] if vague[1:] else front), ..., *back], Shape.unknown())

    def _apply(self, item: Any, place: int) -> list[Shape | None]:
        """The dims that one index leaves. None stands where the dims of an advanced one may go."""
        if item is None:
            self.axes.append((place, 0))
            return [Shape([new_axis(self.source)])]
        if isinstance(item, slice):
            return [Shape([self._slice(item, place)])]
        if isinstance(item, TensorInfo):
            if _is_advanced(item):
                self.tensors.append(item)
                self._picked.append(self._advanced(item, place))
                return [None]
            require_in_range(item, self.source[place], f"dim {place} of {self.source}", from_end=True)
            item = item.values[0] if item.values else fresh(minimum=None)
        size = require_index(item, place, self.source)
        self._begin(place, item + size if less(item, 0) else item)
        return []

    def _slice(self, part: slice, place: int) -> AnyDim:
        dim = self.source.dim(place)
        size = size_of(dim)
        self.axes.append((place, 1 if part.step is None else part.step))
        if part == _WHOLE:
            return dim
        assumed = _assumed_length(size, part) if len(self.source.known_dims) > 1 else None
        length = slice_size(size, part) if assumed is None else assumed
        self._begin(place, 0 if part.start is None else slice_size(size, slice(part.start)))
        return resized(dim, length)

    def _begin(self, place: int, index: Size) -> None:
        self.start = self.start or [0] * len(self.source.head)
        if not self.source.run:
            self.start[place] = index

    def _advanced(self, index: TensorInfo, place: int) -> Shape:
        if index.dtype.within(MASKS):
            message = f"got a mask {index.shape} for {self.source}: {{1}} against {{0}}"
            for offset, size in enumerate(index.shape.dims):
                unify(self.source.dim(place + offset), size, message, raises=IndexError)
            return Shape([nonzero_count(index)])
        size = self.source[place]
        if not index.dtype.outside(BOOL):
            return Shape.unknown(1)
        if 0 not in self.source.known_dims or size == 0:
            require_in_range(index, size, f"dim {place} of {self.source}", from_end=True)
        return index.shape

    def _assembled(self, parts: list[Shape | None]) -> Shape:
        parts = [part for part in parts if part is None or part.run or part.head]
        spots = [place for place, part in enumerate(parts) if part is None]
        if spots:
            between = [part for part in parts[spots[0] : spots[-1]] if part is not None]
            # Whether they lie apart may depend on a run that is empty, or on an index that is 0-d.
            if between and any(shape.run and not shape.known_dims for shape in (*between, *self._picked)):
                raise Undecided
            parts.insert(0 if between else spots[0], _broadcast(self._picked))
        return reduce(Shape.__add__, (part for part in parts if part is not None), Shape())


def _assumed_length(size: Size, part: slice) -> Size | None:
    """For the slices that go with sequences whose length is not known."""
    symbol = symbol_of(size)
    if symbol and not (symbol.joined or symbol.declared) and part in (slice(1, None), slice(-1)):
        # They are not empty, so a shift takes one away.
        return size - 1
    is_table = isinstance(size, int) and size >= _TABLE_ROWS and part.start in (None, 0) and part.step is None
    if is_table and isinstance(part.stop, Poly) and at_least(part.stop, -1):
        # A table of positions, or a causal mask, is long enough for them.
        is_open = at_least(size, part.stop) is None and not any(each.declared for each in part.stop.symbols)
        return part.stop if is_open else None
    return None


def along(place: int, index: object) -> tuple[object, ...]:
    """The subscript with `index` at one dim."""
    return (*[_WHOLE] * place, index) if place >= 0 else (..., index, *[_WHOLE] * (-place - 1))


def _broadcast(shapes: Sequence[Shape]) -> Shape:
    try:
        return reduce(broadcast, shapes)
    except ShapeError as error:
        if isinstance(error, DimNameError):
            raise
        message = f"cannot broadcast the indices {' and '.join(map(str, shapes))}"
        raise ShapeError(message, error.expected, error.actual, raises=IndexError) from None


def _is_advanced(item: object) -> bool:
    return isinstance(item, TensorInfo) and (item.shape.rank != 0 or item.dtype.within(MASKS))


def _width(item: object) -> int:
    """How many dims an index takes."""
    if isinstance(item, TensorInfo) and item.dtype.within(MASKS):
        return len(item.shape)
    return int(item is not None and item is not ...)


def _items(subscript: object) -> list[Any]:
    if isinstance(subscript, (tuple, Shape)):
        return [_item(item) for item in subscript]
    if isinstance(subscript, list) and len(subscript) < 32:
        # torch reads a short list as a tuple, unless it holds only numbers.
        if not all(_is_number(item) for item in subscript):
            may_be_tuple = any(
                isinstance(item, Opaque) or getattr(item, "kind", "") == "array" for item in subscript
            )
            return [_WILD] if may_be_tuple else [_item(item) for item in subscript]
    elif isinstance(subscript, Repeated) and not _is_number(subscript.item):
        return [_WILD]
    return [_item(subscript)]


def _is_number(item: object) -> bool:
    return isinstance(item, (int, float, Poly)) or (isinstance(item, Opaque) and item.kind is not None)


def _item(item: object) -> Any:
    """As None, an ellipsis, a size, a slice of sizes, a tensor or _WILD."""
    if isinstance(item, bool) or (isinstance(item, Opaque) and item.kind is bool):
        return tensor_of(item)
    if item is None or item is ... or isinstance(item, (int, Poly)):
        return item
    if isinstance(item, slice):
        return slice(_bound(item.start), _bound(item.stop), _bound(item.step))
    if isinstance(item, Opaque) and (item.kind in (None, int) or item.maybe_int):
        return item.as_size() if item.kind else _WILD
    if isinstance(item, (float, Opaque)):
        raise DTypeError(
            "cannot take a float for an index", "int", "float", hint="use // or int()", raises=IndexError
        )
    index = item if isinstance(item, TensorInfo) else tensor_of(item)
    if index is None:
        raise Undecided
    if index is not item or index.kind == "array":
        index = index.but(dtype=index.dtype.map(_as_index), device=CPU, kind="tensor")
        index.values = stored(index.values, index.dtype)
    allowed = INT32 | INT64 | MASKS if index.shape.known_dims else INTEGRAL
    dtype = require_dtype(index.dtype, allowed, "index", hint="use .long()", raises=IndexError)
    if dtype.within(MASKS):
        return _WILD if index.shape.run else index.but(dtype=dtype)
    # Of one dim, a mask and a list of indices both give one dim.
    return index.but(dtype=dtype) if dtype.outside(BOOL) or index.shape.rank == 1 else _WILD


def _as_index(dtype: DType) -> DType:
    return dtype if dtype.within(MASKS) else INT64


def _bound(bound: object) -> Size | None:
    if bound is None or isinstance(bound, (int, Poly)):
        return bound
    if isinstance(bound, float) or (
        isinstance(bound, Opaque) and bound.kind is float and not bound.maybe_int
    ):
        message = "cannot take a float for the bound of a slice"
        raise DTypeError(message, "int", "float", hint="use // or int()", raises=TypeError)
    if isinstance(bound, TensorInfo):
        value = bound.values[0] if bound.values else None
        return value if isinstance(value, (int, Poly)) else fresh(minimum=None)
    # An unknown value may be None. A symbol of unknown sign stands for that as well.
    return bound.as_size() if isinstance(bound, Opaque) and bound.kind else fresh(minimum=None)
