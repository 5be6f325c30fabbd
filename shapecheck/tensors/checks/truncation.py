"""Fractions stored into a tensor that is of integers by accident."""

from __future__ import annotations

from shapecheck.algebra.dtypes import FLOATING, INTEGER, UINT8
from shapecheck.interpreter.frames import Frame
from shapecheck.source import syntax
from shapecheck.tensors import ops
from shapecheck.tensors.checks import Call, warn
from shapecheck.tensors.checks.lineage import REARRANGING, made_by
from shapecheck.tensors.provenance import at
from shapecheck.tensors.values import INFO, Tensor

# These take their dtype from their argument, unless they are told one.
_INFERRING = (
    "zeros_like",
    "ones_like",
    "empty_like",
    "full_like",
    "new_zeros",
    "new_empty",
    "full",
    "tensor",
    "array",
    "arange",
)
_FRACTIONAL = (
    "add",
    "sub",
    "mul",
    "multiply",
    "subtract",
    "div",
    "divide",
    "mean",
    "std",
    "var",
    "softmax",
    "sigmoid",
    "tanh",
    "rand",
    "randn",
    "linear",
    "sqrt",
    "exp",
    "log",
    "norm",
)
_VALUES = {
    "__setitem__": (2, "value"),
    "copy_": (1, "other"),
    "fill": (1, "value"),
    "full_like": (1, "fill_value"),
    "new_full": (2, "fill_value"),
    "masked_fill": (2, "value"),
}


def check(f: Frame, call: Call) -> None:
    target = call.result
    # Pixels are rounded on purpose.
    if (
        type(target) is not Tensor
        or not target.cells[INFO].dtype.within(INTEGER - UINT8)
        or f.source.internal
    ):
        return
    value, notes = call.argument(*_VALUES[call.name]), []
    if type(value) is float and value % 1 > 0:
        what = f"{value:g}"
    elif (
        type(value) is Tensor
        and value.cells[INFO].dtype.within(FLOATING)
        and (source := made_by(value, _FRACTIONAL))
    ):
        what, notes = "floats", [at(f"the floats come from {source.name} at {{}}", source.site)]
    else:
        return
    made = (target.base or target).origin
    if type(value) is Tensor and (not _infers_dtype(made) or _is_rescaled(value)):
        return
    if isinstance(made, ops.Origin) and made.site != f.site:
        notes.append(at(f"the integers come from {made.name} at {{}}", made.site))
    message = f"storing {what} into {target.cells[INFO].dtype} drops the fraction"
    warn(f, "tensor-truncation", message, notes, "make the tensor with a floating dtype")


def _infers_dtype(origin: object) -> bool:
    return (
        isinstance(origin, ops.Origin)
        and origin.name in _INFERRING
        and not syntax.may_pass(origin.site[1], "dtype")
    )


def _is_rescaled(value: Tensor) -> bool:
    """Whole numbers that are scaled by a ratio, as pixels are in `box * new / old`, lose little.

    So does a mean of them.
    """
    if (mean := made_by(value, ("mean",))) and mean.inputs:
        return bool(mean.inputs[0].cells[INFO].dtype.within(INTEGER))
    quotient = made_by(value, ("div", "divide"), REARRANGING | {"add", "sub", "subtract"})
    if not (quotient and quotient.inputs):
        return False
    dividend = quotient.inputs[0]
    return bool(made_by(dividend, ("mul", "multiply"))) and dividend.cells[INFO].dtype.within(INTEGER)
