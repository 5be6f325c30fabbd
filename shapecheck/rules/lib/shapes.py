"""The shape functions that ops are built from. `type_functions.py` gives them their public names."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from shapecheck import limits
from shapecheck.algebra.broadcasting import broadcast
from shapecheck.algebra.compare import at_least, equal, larger, less, smaller
from shapecheck.algebra.dims import AnyDim, common_name, name_of, named_dim, resized, size_of
from shapecheck.algebra.errors import DimNameError, ShapeError, Undecided
from shapecheck.algebra.naming import new_axis
from shapecheck.algebra.shapes import Run, Shape, unify, unify_dims, unify_shapes
from shapecheck.algebra.sizes import Poly, Size, ceil_divide, fresh, has_role, symbols_of
from shapecheck.rules.lib.selecting import (
    Selector,
    get_dim,
    insert_dim,
    locate,
    remove_dim,
    replace_dim,
    splice,
)


def require_rank(
    shape: Shape, rank: int, what: str = "input", raises: type[Exception] = RuntimeError
) -> Shape:
    ranked = shape.with_rank(rank)
    if ranked is None:
        raise ShapeError(f"needs a {rank}-d {what}, but got {shape}", rank, shape, raises=raises)
    return ranked


def require_min_rank(
    shape: Shape, rank: int, what: str = "input", raises: type[Exception] = RuntimeError
) -> None:
    if shape.rank is not None and shape.rank < rank:
        message = f"needs at least {rank} dim{'s' * (rank != 1)} in its {what}, but got {shape}"
        raise ShapeError(message, rank, shape, raises=raises)


def resize_dim(selector: Selector, shape: Shape, size: Size) -> Shape:
    """A new size under the same name."""
    return replace_dim(selector, shape, resized(get_dim(selector, shape), size))


def add_dims(a: AnyDim, b: AnyDim) -> AnyDim:
    return named_dim(common_name(a, b), size_of(a) + size_of(b))


def matmul(a: Shape, b: Shape) -> Shape:
    for operand in (a, b):
        require_min_rank(operand, 1, "operands")
    if b.run and len(b.known_dims) < 2:
        raise Undecided
    inner = b.dim(-1 if b.rank == 1 else -2)
    if a[-1] != inner or a.names[-1:] != (None,):
        unify(a.dim(-1), inner, f"cannot multiply {a} by {b}: the inner sizes are {{0}} and {{1}}")
    if b.rank == 1:
        return a[:-1]
    if b.rank == 2:
        return a[:-1] + b[-1:]
    if a.rank == 1:
        return b[:-2] + b[-1:]
    if a.run and len(a.known_dims) < 2:
        return Shape((), Run(), [b.dim(-1)])
    try:
        batch = broadcast(a[:-2], b[:-2])
    except ShapeError as error:
        if isinstance(error, DimNameError):
            raise
        sizes = error.expected, error.actual
        raise ShapeError(
            f"cannot multiply {a} by {b}: batch size {sizes[0]} against {sizes[1]}", *sizes
        ) from None
    return batch + Shape([a.dim(-2), b.dim(-1)])


def reshape(source: Shape, target: Shape) -> Shape:
    have, want = source.numel, target.numel
    if have != want:
        unify(want, have, f"cannot turn {source} ({{1}} elements) into {target} ({{0}} elements)")
    return target


def transpose(first: Selector, second: Selector, shape: Shape) -> Shape:
    i, j = locate(first, shape), locate(second, shape)
    if (
        shape.run
        and (i < 0) != (j < 0)
        and not (len(shape.head) > max(i, j) and len(shape.tail) >= -min(i, j))
    ):
        raise Undecided
    shape = shape.exposing(i).exposing(j)
    return splice(splice(shape, i, [shape.dim(j)]), j, [shape.dim(i)])


def unsqueeze(selector: Selector, shape: Shape) -> Shape:
    return insert_dim(selector, shape, new_axis(shape))


def squeeze_dim(selector: Selector, shape: Shape) -> Shape:
    unify(1, get_dim(selector, shape), f"needs size 1 at dim {selector!r} of {shape}, but it is {{1}}")
    return remove_dim(selector, shape)


def squeeze_all(shape: Shape) -> Shape:
    if any(equal(dim, 1) is None for dim in shape):
        raise Undecided
    return Shape(dim for dim in shape.dims if dim != 1)


def gather_dim(selector: Selector, index: Shape, input: Shape) -> Shape:
    """As in torch, the index may be smaller than the input in the other dims."""
    if index.run and input.run:
        return index
    if input.rank is not None:
        index = require_rank(index, input.rank, "index, like its input")
    input = require_rank(input, len(index), "input, like its index")
    in_index = isinstance(selector, str) and selector in index.names
    place = locate(selector, index if in_index else input)
    if in_index and selector in input.names and input.names.index(selector) != place:
        raise DimNameError(f"finds dim {selector!r} at different places in {index} and {input}", index, input)
    for position, (wanted, size) in enumerate(zip(index, input)):
        if position != place and less(size, wanted):
            message = f"needs an index no larger than its input {input} at dim {position}, but got {index}"
            raise ShapeError(message, size, wanted)
    dims = [named_dim(common_name(wanted, size), wanted) for wanted, size in zip(index.dims, input.dims)]
    # A 1 that was inserted into the index is, in the result, just what was picked.
    return splice(Shape(dims), place, [named_dim(name_of(dims[place]), index[place])])


def slice_size(size: Size, part: slice) -> Size:
    """How many of `size` elements a slice takes. Bounds clamp, as in Python."""
    step = 1 if part.step is None else part.step
    if less(step, 1):
        raise ShapeError(f"needs a positive step, but got {step}", 1, step, raises=ValueError)

    def clamped(bound: Size | None, default: Size) -> Size:
        if bound is None:
            return default
        from_start = at_least(bound, 0)
        if from_start is None:
            raise Undecided
        reach = bound if from_start else -bound
        # Only a declared size is worth a `min` in the result: over others they pile up, and tell nothing.
        if not all(symbol.declared for symbol in symbols_of(size) | symbols_of(bound)):
            inside = at_least(size, reach)
            if inside is None:
                raise Undecided
            return (bound if inside else size) if from_start else size + bound if inside else 0
        return smaller(bound, size) if from_start else larger(size + bound, 0)

    # A crop at a random place is drawn so that it fits.
    if part.start is not None and part.stop is not None and step == 1 and has_role(part.start, "place"):
        span: Size = part.stop - part.start
        if not has_role(span, "place") and at_least(span, 0) and not less(size, span):
            return span
    try:
        start, stop = clamped(part.start, 0), clamped(part.stop, size)
    except Undecided:
        return fresh()
    # Neither bound can pass the far end, so only two given bounds can cross.
    span = stop - start if part.start is None or part.stop is None else larger(stop - start, 0)
    return span if step == 1 else ceil_divide(span, step)


def index_dims(indices: Sequence[object], shape: Shape) -> Shape:
    """Basic indexing: by sizes, slices, None, an ellipsis and one bool."""
    if sum(type(index) is bool for index in indices) > 1:
        raise Undecided
    taken = sum(map(_takes_dim, indices))
    if shape.rank is not None and taken > shape.rank:
        raise ShapeError(f"got {taken} indices for {shape}", taken, shape, raises=IndexError)
    split = next((place for place, index in enumerate(indices) if index is ...), len(indices))
    front, back = indices[:split], [index for index in indices[split + 1 :] if index is not ...]
    before = sum(map(_takes_dim, front))
    after = taken - before
    leading = _index_each(front, 0, shape)
    trailing = _index_each(back, -after, shape)
    return leading + shape[before : -after or None] + trailing


def _takes_dim(index: object) -> bool:
    return index is not None and index is not ... and type(index) is not bool


def _index_each(indices: Sequence[object], position: int, shape: Shape) -> Shape:
    dims: list[AnyDim] = []
    for index in indices:
        if not _takes_dim(index):
            dims.append(0 if index is False else 1)
            continue
        size = shape[position]
        if isinstance(index, slice):
            dims.append(resized(shape.dim(position), slice_size(size, index)))
        elif isinstance(index, (int, Poly)):
            require_index(index, position, shape)
        position += 1
    return Shape(dims)


def require_index(index: Size, position: int, shape: Shape) -> Size:
    """The size of the dim, which must have that index."""
    size = shape[position]
    if at_least(index, size) or less(size, -index):
        message = f"cannot take index {index} at dim {position} of {shape}"
        raise ShapeError(message, index, size, raises=IndexError)
    return size


def cat(selector: Selector, shapes: Sequence[Shape]) -> Shape:
    if not shapes:
        raise ShapeError("needs at least one tensor", raises=ValueError)
    guide = max(shapes, key=lambda shape: (not shape.run, selector in shape.names, len(shape.known_dims)))
    place = locate(selector, guide)
    others, sizes = remove_dim(place, guide), []
    for shape in shapes:
        conflict = f"cannot join {guide} and {shape} along dim {selector!r}"
        ranked = shape if guide.run else shape.with_rank(len(guide))
        if ranked is None:
            raise ShapeError(f"{conflict}: their ranks differ", guide, shape)
        sizes.append(ranked.dim(place))
        try:
            others = unify_shapes(others, remove_dim(place, ranked))
        except ShapeError as error:
            if isinstance(error, DimNameError):
                raise
            clash = error.expected, error.actual
            pairs = enumerate(zip(guide.head, ranked.head))
            where = next(
                (f"dim {dim}" for dim, pair in pairs if dim != place and pair == clash), "another dim"
            )
            raise ShapeError(f"{conflict}: {clash[0]} against {clash[1]} in {where}", *clash) from None
    return insert_dim(place, others, reduce(add_dims, sizes))


def chunk(count: int, selector: Selector, shape: Shape) -> tuple[Shape, ...]:
    """A size that is not known is taken to be large enough for `count` pieces."""
    if count < 1:
        raise ShapeError(f"needs at least 1 chunk, but got {count}", 1, count)
    size = size_of(get_dim(selector, shape))
    piece = ceil_divide(size, count)
    if isinstance(size, int) and isinstance(piece, int) and piece:
        count = -(-size // piece)
    if count > limits.SPLIT_PIECES:
        raise Undecided
    sizes = [piece] * (count - 1) + [size - piece * (count - 1)]
    return tuple(resize_dim(selector, shape, size) for size in sizes)


def keep_reduced(selectors: Sequence[Selector], shape: Shape) -> Shape:
    """Each selected dim kept, with its name, at size 1."""
    for selector in selectors:
        shape = resize_dim(selector, shape, 1)
    return shape


def require_elements(shape: Shape) -> None:
    if any(dim == 0 for dim in shape.known_dims):
        raise ShapeError(f"needs at least one element, but got {shape}", 1, 0)


def linear(weight: Shape, bias: Shape | None, input: Shape) -> Shape:
    outputs, inputs = require_rank(weight, 2, "weight").dims
    require_min_rank(input, 1)
    unify(inputs, input.dim(-1), "takes {0} input features, but its input has {1}")
    if bias is not None:
        (biases,) = require_rank(bias, 1, "bias").dims
        outputs = unify_dims(outputs, biases, "gives {0} output features, but its bias has {1}")
    return input[:-1] + Shape([outputs])


def embedding(weight: Shape, input: Shape) -> Shape:
    return input + require_rank(weight, 2, "weight")[1:]


def layer_norm(weight: Shape, bias: Shape | None, input: Shape) -> Shape:
    if bias is not None:
        weight = unify_shapes(weight, bias, "has a weight {0}, but a bias {1}")
    if weight.run:
        return input
    count = len(weight)
    if not count:
        return input
    input = input.exposing(-count)
    trailing = unify_shapes(weight, input[-count:], f"normalizes over {{0}}, but its input is {input}")
    return input[:-count] + trailing
