"""Functions of other libraries that turn their data into NumPy arrays, which not every tensor allows."""

from __future__ import annotations

from functools import partial
from typing import Any

from shapecheck.algebra.compare import differ
from shapecheck.algebra.errors import ShapeError
from shapecheck.algebra.shapes import Shape
from shapecheck.interpreter import unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import elements
from shapecheck.interpreter.natives import native
from shapecheck.interpreter.values import NOT_IMPLEMENTED, Items, List, Native, Unknown, Value
from shapecheck.rules.core.dispatch import find_op
from shapecheck.tensors import ops, reporting
from shapecheck.tensors.values import Tensor, assumed_device, tensor_view

_IMAGES = ("imshow", "matshow")
_PLOTS = ("plot", "semilogx", "semilogy", "loglog", "hist", *_IMAGES)
# These read a list of one-element tensors as numbers, from any device.
_LENIENT_PLOTS = ("scatter", "bar", "barh")
_METRICS = """
    accuracy_score average_precision_score balanced_accuracy_score classification_report confusion_matrix
    f1_score mean_absolute_error mean_squared_error precision_recall_curve precision_score r2_score
    recall_score roc_auc_score roc_curve
""".split()  # noqa: SIM905


def _read(name: str, in_lists: bool, f: Frame, args: Items, kwargs: dict[Any, Value]) -> Value:
    """Then the call goes on as an opaque call."""
    op = find_op("numpy.asarray")
    assert op
    # scikit-learn can be told to leave tensors as they are.
    if name in _METRICS and "array_api_dispatch" in f.ctx.source.text:
        return NOT_IMPLEMENTED
    arrays = []
    for given in args[: 1 if name in ("hist", *_IMAGES) else 2]:
        value = given = unknowns.collapsed(f.ctx.knowledge, given)
        if in_lists and type(value) is List and value.items:
            value = unknowns.collapsed(f.ctx.knowledge, elements(value.items)[0])
        if type(value) is Unknown and assumed_device(value).type:
            value = tensor_view(value)
        if type(value) is Tensor and type(ops.apply(f, op, (value,), {}, name)) is not Tensor:
            return NOT_IMPLEMENTED
        arrays += [given] if type(given) is Tensor else []
    if message := _misfit(name, [ops.info_of(f, array).shape for array in arrays]):
        error = ShapeError(message, raises=TypeError if name in _IMAGES else ValueError)
        reporting.fail(f, error, name, arrays)
    return NOT_IMPLEMENTED


def _misfit(name: str, shapes: list[Shape]) -> str | None:
    if name in _IMAGES and shapes and (rank := shapes[0].rank) is not None:
        has_channels = rank == 3 and not all(differ(shapes[0][2], count) for count in (1, 3, 4))
        if rank != 2 and not has_channels:
            return f"needs [h, w], or [h, w, c] with 1, 3 or 4 channels, but got {shapes[0]}"
    rows = [shape.head[0] for shape in shapes if shape.head]
    if name in _METRICS and len(rows) == 2 and differ(*rows):
        return f"needs as many predictions as targets, but got {shapes[1]} and {shapes[0]}"
    return None


for _name in (*_PLOTS, *_LENIENT_PLOTS):
    native(f"matplotlib.pyplot.{_name}", raw=True)(partial(_read, _name, _name in _PLOTS))
for _name in _METRICS:
    native(f"sklearn.metrics.{_name}", raw=True)(partial(_read, _name, True))
native("numpy.savetxt", raw=True)(lambda f, args, kwargs: _read("savetxt", False, f, args[1:2], kwargs))


@native("matplotlib.pyplot.subplots")
def _subplots(f: Frame, nrows: Value = 1, ncols: Value = 1, **options: Value) -> Value:
    if (nrows, ncols) != (1, 1) or {"squeeze", "subplot_kw"} & options.keys():
        return NOT_IMPLEMENTED
    axes = Unknown(why=("a plot is not followed", f.site))
    axes.members.update({name: Native(name, partial(_read, name, True), raw=True) for name in _PLOTS})
    return Unknown(why=axes.why), axes
