"""`x / x.sum(dim=1)`: a reduction that lacks `keepdim`, and then meets the tensor that it came from.

It needs no sizes and no rank, so it is found where nothing is known of `x`.
"""

from __future__ import annotations

import ast
from itertools import permutations

from shapecheck import limits
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.semantics import functions
from shapecheck.tensors import ops, provenance, reporting
from shapecheck.tensors.axes.identity import argument
from shapecheck.tensors.checks import Call
from shapecheck.tensors.values import INFO, WRITTEN, Operand, Tensor

# Each with the place of its argument `dim`.
_REDUCTIONS = dict.fromkeys(("sum", "mean", "amax", "amin", "max", "min", "std", "var", "logsumexp"), 1) | {
    "norm": 2,
    "vector_norm": 2,
}
_PAIRING = ("matmul", "mm", "cdist")


def check(f: Frame, call: Call) -> None:
    for whole, part in permutations(call.origin.operands, 2):
        if not part.tensor.computed or whole.shape.concrete:
            continue
        others = _sources(part.tensor)
        dropped = [(each, place) for each in others if (place := _dropped_place(f, each))]
        if not dropped:
            continue
        sources = _sources(whole.tensor)
        # If they share a source, an earlier op has lined them up already.
        for reduced, place in dropped if sources.keys().isdisjoint(others) else ():
            if _sources(reduced.origin.operands[0].tensor) != sources or _may_be_meant(whole, sources, place):
                continue
            message = (
                f"{call.name.strip('_')} lines up a tensor with its own {reduced.origin.name} "
                f"over dim {place}, which has a dim less"
            )
            note = provenance.at("the dim is dropped at {}", reduced.origin.site)
            reporting.warn(
                f,
                "tensor-axis",
                message,
                [note],
                "shapes are aligned from the right: pass keepdim=True there",
            )
            return


def _may_be_meant(whole: Operand, sources: dict[Tensor, None], place: int) -> bool:
    """A matrix that is square on purpose may be scaled along either side, and one row needs no dim."""
    dims = whole.shape.head[: place + 1]
    if len(dims) > place and (len(set(dims)) == 1 or set(dims[:-1]) == {1}):
        return True
    return any(each.computed and each.origin.name.strip("_") in _PAIRING for each in sources)


def _sources(tensor: Tensor) -> dict[Tensor, None]:
    """The tensors whose broadcast shape it has: those behind the elementwise ops that made it."""
    pending, found = [tensor], dict[Tensor, None]()
    for each in pending:
        origin = each.origin if each.computed and len(pending) < limits.BROADCAST_SEARCH else None
        if (
            type(origin) is ops.Origin
            and origin.pointwise
            and len(origin.operands) > (origin.name in ("max", "min"))
        ):
            pending += (operand.tensor for operand in origin.operands)
        elif each.cells[INFO].shape.rank != 0:
            found[each] = None
    return found


def _dropped_place(f: Frame, tensor: Tensor) -> int | None:
    """The one dim that the op behind it has reduced and dropped, if that is counted from the front."""
    origin = tensor.origin
    if not (tensor.computed and origin.name in _REDUCTIONS and len(origin.operands) == 1):
        return None
    place = _by_default(f, argument(origin, _REDUCTIONS[origin.name], "dim", "axis"))
    args, keywords = origin.arguments
    may_keep = len(args) > _REDUCTIONS[origin.name] + 1 or keywords.get(
        "keepdim", keywords.get("keepdims", False)
    )
    is_changed = WRITTEN in tensor.cells or WRITTEN in origin.operands[0].tensor.cells
    return place if type(place) is int and place > 0 and may_keep is False and not is_changed else None


def _by_default(f: Frame, place: object) -> object:
    """An argument of a function with no caller stands for its default."""
    *_, entry = f.stack()
    if entry.function and type(place) is not int:
        for name, default in functions.parameters_of(entry.function).defaults.items():
            if entry.arguments.get(name) is getattr(place, "value", place) and type(default) is ast.Constant:
                return default.value
    return place
