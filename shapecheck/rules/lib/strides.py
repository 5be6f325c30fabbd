"""Strides, far enough to tell when `view` must fail. Nothing is claimed of the stride of a dim of size 1."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from shapecheck.algebra.compare import differ, never_one
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Size, exact_quotient, terms_of
from shapecheck.algebra.tensor import CONTIGUOUS, Strides, TensorInfo

# For each memory format and rank, the dims from the outermost to the innermost.
_ORDERS = {("channels_last", 4): (0, 2, 3, 1), ("channels_last_3d", 5): (0, 2, 3, 4, 1)}


def packed(dims: Sequence[Size], order: Sequence[int] | None = None) -> tuple[Size, ...]:
    """The strides of a tensor without gaps, whose dims lie in memory in that order."""
    strides: list[Size] = [1] * len(dims)
    order = order or range(len(dims))
    for place in range(len(dims) - 1, 0, -1):
        inner = order[place]
        strides[order[place - 1]] = strides[inner] * dims[inner]
    return tuple(strides)


def strides_of(tensor: TensorInfo) -> tuple[Size, ...] | None:
    if isinstance(tensor.strides, tuple):
        return tensor.strides
    return packed(tensor.shape.head) if tensor.strides and not tensor.shape.run else None


def simplified(strides: Sequence[Size], shape: Shape) -> Strides:
    strides = tuple(strides)
    return CONTIGUOUS if not strides or (strides[-1] == 1 and strides == packed(shape.head)) else strides


def in_format(shape: Shape, memory_format: object) -> Strides:
    """The strides of a new tensor in a memory format, which is given by name."""
    if memory_format is None or memory_format == "contiguous_format":
        return CONTIGUOUS
    order = _ORDERS.get((str(memory_format), shape.rank or 0))
    return order and packed(shape.head, order)


def is_contiguous(tensor: TensorInfo, memory_format: object = None) -> bool | None:
    wanted = in_format(tensor.shape, memory_format)
    if wanted == CONTIGUOUS and (tensor.strides == CONTIGUOUS or 0 in tensor.shape.head):
        return True
    dims, strides = tensor.shape.head, strides_of(tensor)
    if wanted is None or strides is None or 0 in dims:
        return None
    verdict: bool | None = True
    for size, stride, want in zip(dims, strides, wanted if isinstance(wanted, tuple) else packed(dims)):
        if size != 1 and stride != want:
            if never_one(size) and _apart(stride, want):
                return False
            verdict = None
    return verdict


def is_row_major(tensor: TensorInfo) -> bool:
    """Whether each dim lies outside the next in memory, with gaps or without."""
    if not isinstance(tensor.strides, tuple):
        return tensor.strides == CONTIGUOUS
    strides = [stride for stride in tensor.strides if isinstance(stride, int)]
    is_known = len(strides) == len(tensor.strides) and all(map(never_one, tensor.shape.head))
    return is_known and all(outer > inner > 0 for outer, inner in pairwise(strides))


def overlaps(tensor: TensorInfo) -> bool:
    """Whether it is surely expanded, so that several elements are one in memory."""
    strides, dims = tensor.strides, tensor.shape.head
    if not isinstance(strides, tuple) or 0 not in strides or 0 in dims:
        return False
    return any(stride == 0 and never_one(size) for size, stride in zip(dims, strides))


def following(operands: Sequence[TensorInfo], shape: Shape) -> Strides:
    """The strides of a pointwise result, whose dims lie in memory in the order that its operands' do."""
    guides = [operand for operand in operands if operand.shape.run or len(operand.shape.head) > 1]
    for guide in guides:
        if guide.strides != CONTIGUOUS:
            break
    else:
        return CONTIGUOUS
    first = guides[0]
    if shape.run or first.shape.head != shape.head:
        return None
    strides = first.strides
    if not isinstance(strides, tuple):
        return strides
    if 0 in strides:
        return None
    order = sorted(
        range(len(strides)), key=lambda place: (_magnitude(strides[place]), shape.head[place] != 1)
    )
    dense = packed(shape.head, order[::-1])
    if dense == strides:
        return strides
    spread = [stride for size, stride in zip(shape.head, strides) if size != 1]
    ordered = all(isinstance(stride, int) for stride in spread) and len(set(spread)) == len(spread)
    return simplified(dense, shape) if ordered else None


def regrouped(tensor: TensorInfo, shape: Shape) -> Strides:
    """The strides of a view of `tensor` in another shape, if there is one whatever the symbols are."""
    if not isinstance(tensor.strides, tuple):
        return tensor.strides
    if shape.run or 0 in tensor.shape.head:
        return None
    blocks = _blocks(tensor.shape.head, tensor.strides)
    strides: list[Size] = []
    taken: Size = 1
    for size in reversed(shape.head):
        if taken == blocks[0][0] and len(blocks) > 1 and size != 1:
            del blocks[0]
            taken = 1
        strides.append(blocks[0][1] * taken)
        taken = taken * size
    return simplified(strides[::-1], shape) if len(blocks) == 1 and taken == blocks[0][0] else None


def must_copy(tensor: TensorInfo, shape: Shape) -> bool:
    """Whether one of the new dims surely spans two old ones that are not adjacent in memory."""
    if not isinstance(tensor.strides, tuple) or shape.run or 0 in tensor.shape.head:
        return False
    cuts = packed(shape.head)
    spread = [(size, stride) for size, stride in zip(tensor.shape.head, tensor.strides) if size != 1]
    inside: Size = 1
    for (size, stride), (outer, outer_stride) in zip(spread[:0:-1], spread[-2::-1]):
        inside = inside * size
        if never_one(size) and never_one(outer) and _apart(outer_stride, stride * size):  # noqa: SIM102
            if all(_apart(cut, inside) for cut in cuts):
                return True
    return False


def _blocks(dims: Sequence[Size], strides: Sequence[Size]) -> list[tuple[Size, Size]]:
    """The count and stride of each stretch of evenly spaced elements, from the innermost."""
    blocks: list[tuple[Size, Size]] = []
    for size, stride in zip(reversed(dims), reversed(strides)):
        if size == 1:
            continue
        if blocks and stride == blocks[-1][0] * blocks[-1][1]:
            blocks[-1] = blocks[-1][0] * size, blocks[-1][1]
        else:
            blocks.append((size, stride))
    return blocks or [(1, 1)]


def _apart(a: Size, b: Size) -> bool:
    if a == b or differ(a, b):
        return a != b
    ratios = exact_quotient(a, b), exact_quotient(b, a)
    return any(ratio is not None and never_one(ratio) for ratio in ratios)


def _magnitude(stride: Size) -> tuple[int, int]:
    return max(((len(monomial), factor) for monomial, factor in terms_of(stride).items()), default=(0, 0))
