"""Ops that put tensors, or copies of one, side by side."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import chain
from math import comb, prod

from shapecheck.algebra.broadcasting import broadcast_to, trailing_dims
from shapecheck.algebra.compare import differ
from shapecheck.algebra.dims import AnyDim, merged, name_of, size_of
from shapecheck.algebra.dtypes import ANY_DTYPE, INT32, INT64, promote
from shapecheck.algebra.errors import ShapeError
from shapecheck.algebra.shapes import Shape, unify, unify_shapes
from shapecheck.algebra.sizes import Poly, Size, fresh, product
from shapecheck.algebra.tensor import CONTIGUOUS
from shapecheck.rules.core.arguments import Flag, Opaque, Repeated, Sizes, Tensor, Tensors
from shapecheck.rules.core.binding import read
from shapecheck.rules.core.registry import op
from shapecheck.rules.lib import shapes
from shapecheck.rules.lib.checks import (
    require_at_least,
    require_kernel,
    require_sizes,
    result_type,
    same_dtype,
)
from shapecheck.rules.lib.constants import bounds_of, part_bounds, small
from shapecheck.rules.lib.results import copied, new, reshaped, restrided, tracked
from shapecheck.rules.lib.selecting import insert_dim, locate, splice
from shapecheck.rules.lib.strides import is_row_major, regrouped


@op("cat", "concat", "concatenate")
def cat(tensors: Tensors | Repeated, dim: int | Opaque = 0) -> Tensor:
    items = _items(tensors)
    for tensor in items:
        if tensor.shape.rank == 0:
            raise ShapeError("cannot join 0-d tensors", 1, tensor.shape, hint="use torch.stack()")
    # torch skips a tensor of shape [0], whatever the others are.
    wide = any(len(tensor.shape.known_dims) > 1 for tensor in items)
    parts = [
        tensor.shape
        for tensor in items
        if tensor.shape.rank != 1 or (differ(tensor.shape[0], 0) if wide else tensor.shape[0] != 0)
    ]
    if not parts:
        shape = Shape([0])
    elif isinstance(dim, Opaque):
        shape = Shape.unknown(next((part.rank for part in parts if not part.run), None))
    else:
        shape = shapes.cat(dim, parts)
        if isinstance(tensors, Repeated):
            each = shape[dim]
            shape = shapes.resize_dim(dim, shape, each * tensors.length if isinstance(each, int) else fresh())
    return _joined(tensors, shape, dim, plain=shape.rank not in (None, 4, 5))


@op("stack")
def stack(tensors: Tensors | Repeated, dim: int | Opaque = 0) -> Tensor:
    items = _items(tensors, RuntimeError)
    shape = items[0].shape
    for tensor in items[1:]:
        if tensor.shape != shape:
            shape = unify_shapes(shape, tensor.shape, "needs tensors of one shape, but got {0} and {1}")
    if isinstance(dim, Opaque):
        return _joined(tensors, Shape.unknown(None if shape.run else len(shape) + 1), dim, plain=False)
    shape = insert_dim(dim, shape, tensors.length if isinstance(tensors, Repeated) else len(items))
    return _joined(tensors, shape, dim, plain=shape.rank in (1, 2, 3))


def _items(tensors: Tensors | Repeated, raises: type[Exception] = ValueError) -> Tensors:
    if isinstance(tensors, Repeated):
        return (read("Tensor", tensors.item),)
    if not tensors:
        raise ShapeError("needs at least one tensor", 1, 0, raises=raises)
    return tensors


def _joined(tensors: Tensors | Repeated, shape: Shape, dim: int | Opaque, plain: bool) -> Tensor:
    """`plain` says that the rank rules out a channels-last result."""
    items = _items(tensors)
    result = Tensor(shape, reduce(promote, (tensor.dtype for tensor in items), items[0].dtype))
    if plain or any(map(is_row_major, items)):
        result.strides = CONTIGUOUS
    if len({(part_bounds(tensor), tensor.dtype) for tensor in items}) == 1:
        result.bounds = part_bounds(items[0])
    if isinstance(tensors, Repeated) or any(tensor.dtype is not result.dtype for tensor in items):
        return result
    sizes = small(shape) if all(tensor.values is not None for tensor in items) else None
    if sizes and all(sizes) and isinstance(dim, int):
        rows = prod(sizes[:dim])
        blocks = [(tensor.values or (), len(tensor.values or ()) // rows) for tensor in items]
        parts = (values[row * width : (row + 1) * width] for row in range(rows) for values, width in blocks)
        result.values = tuple(chain.from_iterable(parts))
    return result


def padded(tensor: Tensor, rank: int) -> Tensor:
    """As `atleast_1d` and the like see it."""
    dims = tensor.shape.head_dims + tensor.shape.tail_dims
    if len(dims) >= rank:
        return tensor
    if tensor.shape.run:
        shape = Shape.unknown() + Shape.unknown(rank)
    else:
        shape = Shape(
            [1] * rank
            if not dims
            else [1, *dims]
            if rank == 2
            else [*([1] if not dims[1:] else []), *dims, 1]
        )
    view = reshaped(tensor, shape, regrouped(tensor, shape))
    return view.but(device=tensor.device, grad=tracked([tensor], view=True), leaf=None)


def _register_padding(name: str, rank: int) -> None:
    @op(name, view=True, differentiable=False, devices="any")
    def at_least(*tensors: Tensors | Tensor) -> object:
        if len(tensors) == 1:
            given = tensors[0]
            return (
                padded(given, rank)
                if isinstance(given, Tensor)
                else tuple(padded(item, rank) for item in given)
            )
        return tuple(padded(read("Tensor", item), rank) for item in tensors)


_register_padding("atleast_1d", 1)
_register_padding("atleast_2d", 2)
_register_padding("atleast_3d", 3)


def _each(tensors: Tensors | Repeated, change: Callable[[Tensor], Tensor]) -> Tensors | Repeated:
    changed = tuple(map(change, _items(tensors, RuntimeError)))
    return Repeated(changed[0], tensors.length) if isinstance(tensors, Repeated) else changed


@op("vstack", "row_stack")
def vstack(tensors: Tensors | Repeated) -> Tensor:
    return cat(_each(tensors, lambda tensor: padded(tensor, 2)), 0)


@op("dstack")
def dstack(tensors: Tensors | Repeated) -> Tensor:
    return cat(_each(tensors, lambda tensor: padded(tensor, 3)), 2)


@op("hstack")
def hstack(tensors: Tensors | Repeated) -> Tensor:
    rows = _each(tensors, lambda tensor: padded(tensor, 1))
    first = _items(rows)[0].shape
    return cat(rows, 1 if len(first.known_dims) > 1 else Opaque(int) if first.run else 0)


@op("column_stack")
def column_stack(tensors: Tensors | Repeated) -> Tensor:
    def column(tensor: Tensor) -> Tensor:
        if tensor.shape.rank not in (0, 1):
            return padded(tensor, 2)
        return reshaped(tensor, Shape([tensor.shape.numel, 1]), None)

    return cat(_each(tensors, column), 1)


@op("block_diag")
def block_diag(*tensors: Tensor) -> Tensor:
    rows: Size = 0 if tensors else 1
    columns: Size = 0
    for tensor in tensors:
        height, width = shapes.require_rank(padded(tensor, 2).shape, 2)
        rows, columns = rows + height, columns + width
    return new([rows, columns], result_type(*tensors) if tensors else ANY_DTYPE)


@op("cartesian_prod", differentiable=False)
def cartesian_prod(*tensors: Tensor) -> Tensor:
    sizes = [shapes.require_rank(tensor.shape, 1)[0] for tensor in _items(tensors, RuntimeError)]
    if len(tensors) == 1:
        return tensors[0]
    return copied(new([product(sizes), len(sizes)], same_dtype(*tensors)), *tensors)


@op("combinations", keeps_dtype=True)
def combinations(input: Tensor, r: int = 2, with_replacement: Flag = False) -> Tensor:
    (size,) = shapes.require_rank(input.shape, 1)
    require_at_least(r, 0, "r")
    if r == 0:
        return new([0], input.dtype).but(grad=False)
    if not isinstance(size, int) or with_replacement is None:
        return new([fresh(), r], input.dtype)
    return new([comb(size + r - 1 if with_replacement else size, r), r], input.dtype)


@op("Tensor.repeat", keeps_dtype=True)
def repeat(input: Tensor, repeats: Sizes) -> Tensor:
    shape = input.shape
    if repeats.run:
        return new(Shape.unknown(), input.dtype)
    if len(shape.known_dims) > len(repeats):
        message = f"needs a count for each dim of {shape}, but got {require_sizes(repeats)}"
        raise ShapeError(message, shape, len(repeats))
    visible = trailing_dims(shape)
    added = [fresh() if shape.run else 1 for _ in range(len(repeats) - len(visible))]
    pairs = list(zip((*added, *visible), repeats))
    result = new(require_sizes(Shape(_times(size, count) for size, count in pairs)), input.dtype)
    if input.values is not None and small(result.shape) is not None:
        # Each dim is a stretched one around the original.
        tiles = Shape(size for pair in pairs for size in pair[::-1])
        spread = restrided(input, tiles, lambda old: [step for last in (*added, *old) for step in (0, last)])
        result.values = spread.values
    else:
        result.bounds = bounds_of(input)
    return result


def _times(dim: AnyDim, count: Size) -> AnyDim:
    return dim if count == 1 else count if dim == 1 else merged([count, dim], name_of(dim))


@op("tile", keeps_dtype=True)
def tile(input: Tensor, dims: Sizes) -> Tensor:
    if input.shape.run and not dims.run:
        tail = [fresh() for _ in range(len(dims) - len(input.shape.tail))] + list(input.shape.tail_dims)
        counts = [1] * (len(tail) - len(dims)) + list(dims)
        return new(Shape.unknown() + map(_times, tail, counts), input.dtype)
    return repeat(input, dims if dims.run else [1] * (len(input.shape) - len(dims)) + dims)


@op("repeat_interleave", keeps_dtype=True)
def repeat_interleave(
    input: Tensor, repeats: Tensor | Size | Opaque, dim: int | None = None, *, output_size: object = None
) -> Tensor:
    shape = Shape([input.shape.numel]) if dim is None else input.shape
    place = locate(dim or 0, shape)
    counts = _counts(repeats, shape.dim(place))
    total = counts if not isinstance(counts, tuple) else sum(counts)
    if output_size is not None and not isinstance(output_size, Opaque):
        total = unify(read("Size", output_size), total, "was promised {0} elements, but makes {1}")
    dim_before = shape.dim(place)
    if isinstance(repeats, (int, Poly)) and total == counts:
        result = new(splice(shape, place, [merged([dim_before, repeats], name_of(dim_before))]), input.dtype)
    else:
        result = new(shapes.resize_dim(place, shape, total), input.dtype)
    if input.values and shape.rank == 1 and small(result.shape) and not isinstance(repeats, Opaque):
        each = counts if isinstance(counts, tuple) else (counts // len(input.values),) * len(input.values)
        if all(isinstance(count, int) for count in each):
            result.values = tuple(value for value, count in zip(input.values, each) for _ in range(count))  # type: ignore[arg-type]
    return result


@op("repeat_interleave")
def repeated_indices(repeats: Tensor, *, output_size: object = None) -> Tensor:
    (size,) = shapes.require_rank(repeats.shape, 1, "tensor of repeats")
    indices = Tensor(
        [size], repeats.dtype, values=tuple(range(len(repeats.values))) if repeats.values else None
    )
    return repeat_interleave(indices, repeats, output_size=output_size)


def _counts(repeats: Tensor | Size | Opaque, dim: AnyDim) -> Size | tuple[Size, ...]:
    """How often each element of the dim comes, or failing that, how many there are in all."""
    size = size_of(dim)
    if isinstance(repeats, Opaque):
        return fresh()
    if not isinstance(repeats, Tensor):
        require_at_least(repeats, 0, "its number of repeats")
        return size * repeats
    if len(repeats.shape.known_dims) > 1:
        raise ShapeError(f"needs 0-d or 1-d repeats, but got {repeats.shape}", 1, repeats.shape)
    broadcast_to(repeats.shape, Shape([dim]), "got repeats of shape {0} for a dim of shape {1}")
    require_kernel(repeats, INT32 | INT64)
    for count in repeats.values or ():
        require_at_least(count, 0, "its number of repeats")
    if not repeats.values:
        return 0 if size == 0 else fresh()
    return size * repeats.values[0] if len(repeats.values) == 1 else repeats.values
