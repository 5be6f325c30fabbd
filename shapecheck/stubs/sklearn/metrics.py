"""Metrics that take a prediction for each target, as NumPy arrays."""

from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.stubs._shared import arrays


def accuracy_score(y_true: Any = None, y_pred: Any = None, *args: Any, **options: Any) -> Any:
    true, predicted = arrays.converted(y_true), arrays.converted(options.get("y_score", y_pred))
    are_arrays = arrays.is_array(true) and arrays.is_array(predicted)
    if are_arrays and intrinsics.surely(true.ndim and predicted.ndim and len(true) != len(predicted)):
        shapes = f"{intrinsics.describe(predicted)} and {intrinsics.describe(true)}"
        message = f"needs as many predictions as targets, but got {shapes}"
        intrinsics.refuse("tensor-shape", message, predicted, true, subject="the metric", raises=ValueError)
    return intrinsics.unknown("a metric's value is not followed")


balanced_accuracy_score = f1_score = precision_score = recall_score = matthews_corrcoef = accuracy_score
precision_recall_fscore_support = classification_report = confusion_matrix = accuracy_score
roc_auc_score = roc_curve = average_precision_score = log_loss = accuracy_score
mean_squared_error = mean_absolute_error = r2_score = accuracy_score
