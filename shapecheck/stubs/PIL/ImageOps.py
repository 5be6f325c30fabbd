"""`PIL.ImageOps`."""

from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.stubs.PIL.Image import Image


def _recolored(image: Any, *args: Any, **options: Any) -> Any:
    return image.copy()


autocontrast = _recolored
flip = _recolored
invert = _recolored
mirror = _recolored
posterize = _recolored
solarize = _recolored


def equalize(image: Any, mask: Any = None) -> Any:
    return image.convert("RGB") if image.mode == "P" else image.copy()


def grayscale(image: Any) -> Any:
    return image.convert("L")


def fit(image: Any, size: Any, *args: Any, **options: Any) -> Image:
    return Image(image.mode, size)


pad = fit


def expand(image: Any, border: Any = 0, fill: Any = 0) -> Image:
    sides = border if isinstance(border, tuple) else (border, border)
    if not intrinsics.is_known(sides):
        return Image(image.mode)
    left, top, right, bottom = sides if len(sides) == 4 else (*sides, *sides)
    return Image(image.mode, (image.width + left + right, image.height + top + bottom))


def exif_transpose(image: Any, *, in_place: bool = False) -> Image | None:
    if in_place:
        intrinsics.forget(image)
        return None
    return Image(image.mode)
