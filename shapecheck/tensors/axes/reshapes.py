"""A reshape that reorders axes, and so scrambles the data."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from shapecheck.algebra.compare import differ
from shapecheck.algebra.dims import AnyDim, Dim, parts_of, size_of
from shapecheck.algebra.errors import ShapeError, Undecided
from shapecheck.algebra.scrambling import Scramble, find_scramble
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, Quotient, Size, exact_quotient, symbol_of, symbols_of, terms_of
from shapecheck.interpreter.frames import Frame, span_of
from shapecheck.interpreter.values import ShapeInt, Value
from shapecheck.rules.einops.patterns import parse_side
from shapecheck.tensors import reporting
from shapecheck.tensors.axes.identity import (
    argument,
    is_feature,
    is_made_up,
    label,
    labelled,
    maker_of,
    places_of,
    same_axis,
    sizes_given,
    sources,
)
from shapecheck.tensors.checks import Call, lineage
from shapecheck.tensors.ops import Origin
from shapecheck.tensors.values import INFO, Tensor

_DROPS_FIRST_ROWS = re.compile(r"\[[:, .]*\w+:[:, .]*\]")


def check_reshape(f: Frame, call: Call) -> None:
    origin = call.origin
    if type(result := call.result) is not Tensor:
        return
    source, target = origin.operands[0].shape, result.cells[INFO].shape
    given = sizes_given(f, [origin.operands[-1].shape] if origin.name.endswith("_as") else call.written)
    if source.run or target.run or 0 in source.head or len(given) != len(target):
        return
    parts = parts_of(source.dims)
    if len(target) == 2 and -1 in given and any(map(_may_be_pooled_away, parts)):
        return
    # Of data with unknown items, the dims that we cannot see are most likely not there.
    if not source.concrete and any(maker_of(part) == "tensor" for part in parts):
        return
    if _may_split_rows(parts, given, target):
        return
    holders = _holders(parts, given, target.head)
    holders |= (
        _held_by_inferred(parts, given, holders)
        or _held_by_number(parts, given, target, holders)
        or _held_by_channels(parts, given, target, holders)
    )
    found = find_scramble([*map(size_of, parts)], target.head, holders, _is_wide)
    # With an input of the size that the author means, a leading -1 would come to the batch.
    if found and found.passed is None and given[0] == -1 and is_made_up(parts[0]):
        return
    if found and not (len(source) == len(target) and _shifts_rows(origin)):
        moved = parts[found.moved]
        passed = [] if found.passed is None else [parts[found.passed]]
        where = f"ahead of {label(passed[0])}" if passed else "behind part of a later dim"
        shapes = f"{labelled(source)} into {labelled(_as_asked(target, given))}"
        message = f"{origin.name} scrambles {shapes}: it puts {label(moved)} {where}"
        reporting.warn(f, "tensor-reshape", message, sources(moved, *passed), _fix(source, found))


def _shifts_rows(reshape: Origin) -> bool:
    """Relative attention exchanges two sizes to skew its scores, and adds or drops a row."""
    pad = lineage.made_by(reshape.operands[0].tensor, ("pad",))
    widths = pad and argument(pad, 1, "pad")
    if isinstance(widths, (tuple, list)) and [width for width in widths if width != 0] == [1]:
        return True
    source, span = reshape.site[0], span_of(reshape.site[1])
    return any(map(_DROPS_FIRST_ROWS.search, source.lines[max(span.line - 2, 0) : span.end_line + 2]))


def _may_split_rows(parts: list[AnyDim], given: Sequence[Value | Dim], target: Shape) -> bool:
    """In `[n, K]` to `view(K, Q, -1)`, an unknown `n` may be `K * Q`, and the -1 the last dim as it was."""
    if not (len(parts) == 2 < len(given) and given[-1] == -1 and target[0] == parts[1]):
        return False
    rows = size_of(parts[0])
    return isinstance(rows, Poly) and exact_quotient(rows, target[1:-1].numel) is None


def _is_wide(size: Size) -> bool:
    """A size that the code never reads, as in `B, _, T, C = x.shape`, may be 1 by design.

    So may what the -1 of `w.reshape(B * C, -1)` came to.
    """
    atoms = (atom for term in terms_of(size) for atom in term)
    if any(type(atom) is Quotient and len(symbols_of(atom.operands[1])) > 1 for atom in atoms):
        return False
    return isinstance(size, int) or any(str(symbol) != "_" for symbol in size.symbols) or differ(size, 1)


def _may_be_pooled_away(dim: AnyDim) -> bool:
    """`x.view(-1, channels)` is right where the author knows that each side has shrunk to 1."""
    size, maker = size_of(dim), maker_of(dim)
    return isinstance(size, Poly) and ("pool" in maker or (maker.startswith("conv") and not symbol_of(size)))


def _read_from(size: Value | Dim) -> tuple[AnyDim, ...]:
    return size.dims if type(size) is ShapeInt else (size,) if type(size) is Dim else ()


def _as_asked(target: Shape, given: Sequence[Value | Dim]) -> Shape:
    read = [next(iter(_read_from(size)), size) for size in given]
    return Shape(dim if type(dim) is Dim and dim == size else size for dim, size in zip(read, target))


def _holders(parts: list[AnyDim], given: Sequence[Value | Dim], target: Sequence[Size]) -> dict[int, int]:
    """For the axes whose sizes the author passes on, the dim of the target that gets each.

    An axis that stands twice on either side, whole or split in two, is only a number.
    """
    holders = {}
    for place, part in enumerate(parts):
        size, others = size_of(part), parts[:place] + parts[place + 1 :]
        is_split = any(a * b == size and 1 not in (a, b) for a, b in pairwise(target))
        if places_of(part, others) or (is_split and isinstance(size, Poly)):
            continue
        if isinstance(size, Poly):
            found = [at for at, asked in enumerate(target) if exact_quotient(asked, size) is not None]
            # A multiple of it may be so by chance, as may be what a -1 comes to.
            related = any(size.symbols & symbols_of(size_of(other)) for other in others)
            is_unsure = related or not _is_wide(size)
            found = [at for at in found if target[at] == size or not (is_unsure or given[at] == -1)]
        else:
            found = [
                at
                for at, asked in enumerate(given)
                for dim in parts_of(_read_from(asked))
                if same_axis(part, dim)
            ]
        if len(found) == 1:
            holders[place] = found[0]
    return holders


def _held_by_inferred(
    parts: list[AnyDim], given: Sequence[Value | Dim], holders: dict[int, int]
) -> dict[int, int]:
    """In `view(B, heads, -1, d)` two sizes split one axis, which leaves the -1 to stand for the other."""
    left = {place: size_of(part) for place, part in enumerate(parts) if place not in holders}
    free = {at: size for at, size in enumerate(given) if at not in holders.values() and size != 1}
    holes = [at for at, size in free.items() if size == -1]
    factors = [size for size in free.values() if size != -1 and isinstance(size, (int, Poly))]
    if not (len(holes) == 1 and len(left) == len(factors) == len(free) - 1 == 2):
        return {}
    # The numbers that we made up for an input may be a product of the options by chance.
    if any(is_made_up(parts[place]) for place in left):
        return {}
    a, b = factors
    unsplit = [
        place
        for place, size in left.items()
        if size != a * b and not (isinstance(size, Poly) and (size // a == b or size // b == a))
    ]
    # If it equals one of the two sizes, that one may be what stands for it.
    return {unsplit[0]: holes[0]} if len(unsplit) == 1 and left[unsplit[0]] not in factors else {}


def _held_by_number(
    parts: list[AnyDim], given: Sequence[Value | Dim], target: Shape, holders: dict[int, int]
) -> dict[int, int]:
    """In `view(B, -1, 64)` the one size that is written out stands for a layer's 64 features."""
    free = [at for at, size in enumerate(given) if at not in holders.values() and size not in (1, -1)]
    if (
        len(free) != 1
        or -1 not in given
        or len(given) < 3
        or 0 not in holders
        or target.head.count(target[free[0]]) > 1
    ):
        return {}
    equal = [place for place, part in enumerate(parts) if part == given[free[0]]]
    if len(equal) != 1 or equal[0] in holders:
        return {}
    # One caller's sizes may equal the number by chance.
    return {equal[0]: free[0]} if is_feature(parts[equal[0]]) or not target.concrete else {}


def _held_by_channels(
    parts: list[AnyDim], given: Sequence[Value | Dim], target: Shape, holders: dict[int, int]
) -> dict[int, int]:
    """`[B, C, H, W]` becomes `[B, H * W, C]`, or the reverse, with a layer's `C` written as a number."""
    if {len(parts), len(target)} != {3, 4} or parts[0] != target[0] or holders.keys() - {0}:
        return {}
    for place, at in ((1, len(target) - 1), (len(parts) - 1, 1)):
        part = parts[place]
        is_unique = parts.count(part) == target.head.count(size_of(part)) == 1
        if is_feature(part) and given[at] == part and is_unique and part * part != target[1:].numel:
            return {place: at}
    return {}


def check_patches(f: Frame, call: Call) -> None:
    """In `(p h) (q w) -> (h w) (p q c)`, a patch's pixels are `h` and `w` apart."""
    origin = call.origin
    pattern, lengths = argument(origin, 1, "pattern"), origin.arguments[1]
    if type(pattern) is not str or pattern.count("->") != 1:
        return
    try:
        left, right = map(parse_side, pattern.split("->"))
    except (ShapeError, Undecided):
        return
    splits = [group for group in left.groups if group and len(group) == 2]
    if len(splits) != 2 or len(right.groups) < 2:
        return
    outer, inner = ({group[at] for group in splits} for at in (0, 1))
    positions, features = (set(group or ()) for group in right.groups[-2:])
    if outer == lengths.keys() - {"pattern"} and inner == positions and outer < features:
        wrong, right_way = (" ".join(map(str, splits[0][::step])) for step in (1, -1))
        message = f"({wrong}) makes each patch a strided sample of the image, and not a block of it"
        reporting.warn(f, "tensor-reshape", message, hint=f"put the patch size last, as in ({right_way})")


def _fix(source: Shape, found: Scramble) -> str:
    owners = [place for place, dim in enumerate(source.dims) for _ in parts_of([dim])]
    moved = owners[found.moved]
    if found.passed is None:
        return f"leave dim {moved} in its place, and move it afterwards with .transpose()"
    passed = owners[found.passed]
    if moved == passed:
        return f"dim {moved} was merged in the other order: split it in that order, and then .transpose() it"
    if found.order and len(owners) == len(source):
        return f"move the dims first, with .permute({', '.join(map(str, found.order))})"
    return f"move the dims first, with .transpose({passed}, {moved})"
