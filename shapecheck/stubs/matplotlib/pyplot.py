"""What is drawn becomes a NumPy array."""

from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.stubs._shared import arrays


def plot(*args: Any, **options: Any) -> Any:
    for data in args:
        arrays.converted(data)
    return intrinsics.unknown()


scatter = hist = plot


def imshow(X: Any, *args: Any, **options: Any) -> Any:
    image = arrays.converted(X)
    if arrays.is_array(image) and intrinsics.surely(
        image.ndim not in (2, 3) or (image.ndim == 3 and image.shape[2] not in (1, 3, 4))
    ):
        message = f"needs [h, w], or [h, w, c] with 1, 3 or 4 channels, but got {intrinsics.describe(image)}"
        intrinsics.refuse("tensor-shape", message, image, subject="imshow", raises=TypeError)
    return intrinsics.unknown()


matshow = imshow


def imsave(fname: Any, arr: Any, *args: Any, **options: Any) -> None:
    arrays.converted(arr)
