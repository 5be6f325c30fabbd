"""Broadcasts and products that line up the wrong axes."""

from __future__ import annotations

from itertools import permutations

from shapecheck import limits
from shapecheck.algebra.broadcasting import trailing_dims
from shapecheck.algebra.compare import differ
from shapecheck.algebra.dims import AnyDim, axis_of, parts_of
from shapecheck.algebra.shapes import Shape
from shapecheck.interpreter.frames import Frame
from shapecheck.tensors import layers, ops, provenance, reporting
from shapecheck.tensors.axes.identity import (
    argument,
    dim_asked,
    is_feature,
    is_inserted,
    is_made_up,
    is_shared,
    label,
    labelled,
    made_by,
    same_axis,
    sources,
)
from shapecheck.tensors.checks import Call, lineage
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import Operand, Tensor

# These keep the order of the samples in their first operand.
_PER_SAMPLE = (
    (lineage.REARRANGING - {"repeat"}) | lineage.CONVERTING | {"linear", "embedding", "relu", "mean", "sum"}
)
_COPYING = ("repeat", "tile", "repeat_interleave", "expand", "unsqueeze", "view", "reshape", "flatten")


def check_broadcast(f: Frame, call: Call) -> None:
    """`[B, T, C] * [B, T]`: both start with one axis, but shapes are aligned from the right."""
    origin = call.origin
    for longer, shorter in permutations([operand.shape for operand in origin.operands], 2):
        if longer.run or shorter.run or not 0 < len(shorter) < len(longer):
            continue
        first, facing = shorter.dim(0), longer.dim(-len(shorter))
        if 1 in (first, facing) or not same_axis(first, longer.dim(0)) or same_axis(first, facing):
            continue
        if is_made_up(first):
            continue
        # A matrix that is square on purpose, such as a graph's, may be scaled along either side.
        if len(longer) > 2 or (is_feature(facing) and not is_feature(first)):
            message = (
                f"{origin.name} lines up {label(first)} in {labelled(shorter)} with another axis, "
                f"{label(facing)}, in {labelled(longer)}"
            )
            hint = "shapes are aligned from the right: add the missing dim with .unsqueeze(), or keepdim=True"
            reporting.warn(f, "tensor-axis", message, sources(first, facing), hint)


def check_merged(f: Frame, call: Call) -> None:
    """`x.repeat(k, 1)` runs over `k` and then `B`, but `y.view(B * k, -1)` the other way."""
    origin = call.origin
    left, right = origin.operands[:2]
    for a, b in zip(trailing_dims(left.shape)[::-1], trailing_dims(right.shape)[::-1]):
        first, second = parts_of([a]), parts_of([b])
        if len(first) != 2 or first != second[::-1] or first[0] == first[1]:
            continue
        # Equal numbers prove nothing, unless one of them counts copies.
        copies = [parts for parts in (first, second) if any(axis_of(part) is None for part in parts)]
        repeated = [lineage.made_by(each.tensor, ("repeat", "tile"), _PER_SAMPLE) for each in (left, right)]
        if not (all(map(same_axis, first, second[::-1])) or (len(copies) == 1 and any(repeated))):
            continue
        # Where every sample is the same, the order does not matter.
        if any(step and step.operands and is_shared(step.operands[0]) for step in repeated):
            continue
        # Copies of one tensor in both orders are all of its pairs.
        if _copied_from(left.tensor) is _copied_from(right.tensor) and any(repeated):
            continue
        orders = [" and then ".join(map(label, parts)) for parts in (first, second)]
        message = f"{origin.name} lines up a dim that runs over {orders[0]} with one over {orders[1]}"
        hint = "merge both in one order: .repeat_interleave() keeps the copies of an item together"
        reporting.warn(f, "tensor-axis", message, sources(*first, *second), hint)


def _copied_from(tensor: Tensor) -> Tensor:
    for _ in range(limits.LINEAGE_SEARCH):
        if not (tensor.computed and tensor.origin.name in _COPYING and tensor.origin.inputs):
            break
        tensor = tensor.origin.inputs[0]
    return tensor


def check_squeeze(f: Frame, call: Call) -> None:
    """A layer's bare `squeeze()`, which is to remove a dim that it inserted among many others."""
    origin = call.origin
    shape = origin.operands[0].shape
    if argument(origin, 1, "dim", "axis") is not None or shape.run or not layers.is_layer(f.receiver):
        return
    ones = [place for place, dim in enumerate(shape.dims, -len(shape)) if dim == 1]
    if len(ones) == 1 and len(shape) > 4 and is_inserted(shape.dim(ones[0])):
        message = (
            f"squeeze() drops any other dim of {labelled(shape)} that happens to be 1, and shifts the rest"
        )
        reporting.warn(f, "tensor-axis", message, hint=f"name the dim, with .squeeze({ones[0]})")


def note_spread_sum(f: Frame, call: Call) -> None:
    """In `a - b.sum(-1, keepdim=True)`, every element of `a` along that dim gets the whole sum."""
    if type(call.result) is not Tensor:
        return
    origin = call.origin
    for wide, term in permutations(origin.operands, 2):
        total = made_by(term.tensor)
        if not (total and total.name == "sum" and total.operands and (place := dim_asked(total))):
            continue
        dims, summed = trailing_dims(wide.shape), total.operands[0].shape
        if -place > len(dims) or term.shape.rank != summed.rank or term.shape.known_dims[place:][:1] != (1,):
            continue
        if same_axis(dims[place], summed.dim(place)) and (dims[place] != 1 or is_feature(dims[place])):
            state_of(f).spread_sums[call.result] = origin, place


def check_recount(f: Frame, call: Call) -> None:
    origin = call.origin
    step, place = state_of(f).spread_sums.get(origin.operands[0].tensor, (None, 0))
    if step and place == dim_asked(origin):
        message = (
            f"{step.name} spreads a sum over dim {place}, which is then summed again and counts it many times"
        )
        notes = [provenance.at("it is summed again at {}", origin.site)]
        reporting.warn(f, "tensor-broadcast", message, notes, "drop the first sum", step.site)


def check_product(f: Frame, call: Call) -> None:
    """`q @ k` with no transpose, where there are as many positions as features."""
    origin = call.origin
    shapes = [operand.shape for operand in origin.operands]
    if len(shapes) != 2 or any(len(trailing_dims(shape)) < 2 for shape in shapes):
        return
    (rows, columns), (other_rows, other_columns) = (trailing_dims(shape)[-2:] for shape in shapes)
    alike = same_axis(rows, other_rows) and (same_axis(columns, other_columns) or is_feature(other_columns))
    if (
        alike
        and is_feature(columns)
        and not (is_feature(rows) or is_made_up(rows))
        and 1 not in (rows, columns)
        and not same_axis(rows, columns)
    ):
        message = (
            f"{origin.name} sums the features of {labelled(shapes[0])} against another axis, "
            f"{label(other_rows)}, of {labelled(shapes[1])}"
        )
        hint = "transpose the last two dims of the second operand, with .mT"
        reporting.warn(f, "tensor-axis", message, sources(columns, other_rows), hint)


def check_total(f: Frame, call: Call) -> None:
    """A sum or mean of everything, or a loss, which hides that `[n, 1] - [n]` gave `[n, n]`."""
    origin = call.origin
    if origin.name in ("mean", "sum") and argument(origin, 1, "dim", "axis") is not None:
        return
    crossings = [
        crossing
        for operand in origin.operands[:2]
        if _may_be_table(shape := operand.shape) and (shape.run or not differ(shape[-1], shape[-2]))
        for crossing in _crossings(operand.tensor)
    ]
    if crossings:
        step, column, row = min(crossings, key=lambda crossing: crossing[0].serial)
        shapes = f"{labelled(column)} with {labelled(row)}"
        message = f"{step.name} crosses {shapes}, which pairs every element with every other"
        notes = [
            *sources(_last_known(column)),
            provenance.at(f"the {origin.name} at {{}} hides it", origin.site),
        ]
        hint = "remove the dim of size 1 with .squeeze(-1); or, for every pair, index the other with [None]"
        reporting.warn(f, "tensor-broadcast", message, notes, hint, step.site)


def _may_be_table(shape: Shape) -> bool:
    return 1 not in shape.known_dims[-2:] and shape.rank not in (0, 1)


def _crossings(table: Tensor) -> list[tuple[ops.Origin, Shape, Shape]]:
    """The ops that made a table of pairs, with their operands. None, if any part was meant to be one."""
    found, pending, seen = [], [table], {table}
    while pending:
        origin = made_by(pending.pop())
        if origin is None or not origin.pointwise or len(seen) > limits.BROADCAST_SEARCH:
            return []
        tables = [operand.tensor for operand in origin.operands if _may_be_table(operand.shape)]
        pending += (source for source in tables if source not in seen)
        seen.update(tables)
        if not tables:
            pairs = permutations(origin.operands, 2)
            crossing = next((pair for pair in pairs if _crosses(*pair)), None)
            if crossing is None:
                return []
            found.append((origin, crossing[0].shape, crossing[1].shape))
    return found


def _crosses(column: Operand, row: Operand) -> bool:
    tall, flat = column.shape, row.shape
    one = axis_of(_last_known(tall))
    if tall.known_dims[-1:] != (1,) or one is None or one.inserted or not flat.rank or flat[-1] == 1:
        return False
    if tall.run:
        return flat.rank == 1 and _was_a_column(row.tensor)
    return len(tall) == len(flat) + 1 and tall[-2] != 1 and not is_feature(flat.dim(-1))


def _last_known(shape: Shape) -> AnyDim:
    return (1, *shape.head_dims, *shape.tail_dims)[-1]


def _was_a_column(row: Tensor) -> bool:
    """Whether it is a layer's one result for each sample, as in `critic(x).view(-1)` or `q(x).sum(1)`."""
    origin = made_by(row)
    if origin and origin.operands and origin.name in ("sum", "mean") and dim_asked(origin) == -1:
        return is_feature(origin.operands[0].shape.dim(-1))
    if origin is None or not origin.operands or origin.name not in ("view", "reshape", "flatten", "squeeze"):
        return False
    last = _last_known(origin.operands[0].shape)
    return last == 1 and is_feature(last)
