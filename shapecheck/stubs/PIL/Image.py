"""`PIL.Image`. An image is its mode and its size."""

from __future__ import annotations

import enum
from typing import Any

import numpy

from shapecheck import intrinsics

_BANDS = {
    **dict.fromkeys(("1", "L", "P", "I", "I;16", "F"), 1),
    **dict.fromkeys(("LA", "PA"), 2),
    **dict.fromkeys(("RGB", "YCbCr", "HSV", "LAB"), 3),
    **dict.fromkeys(("RGBA", "RGBX", "CMYK"), 4),
}
_DTYPES = {"1": "bool", "I": "int32", "I;16": "uint16", "F": "float32"}
# Code tells an image from an array by these. Any other name may belong to a format's own class.
_LACKING = ("shape", "ndim", "dtype", "dim", "device", "to", "unsqueeze", "permute", "float")


class Transpose(enum.IntEnum):
    FLIP_LEFT_RIGHT = 0
    FLIP_TOP_BOTTOM = 1
    ROTATE_90 = 2
    ROTATE_180 = 3
    ROTATE_270 = 4
    TRANSPOSE = 5
    TRANSVERSE = 6


FLIP_LEFT_RIGHT = 0
FLIP_TOP_BOTTOM = 1
ROTATE_90 = 2
ROTATE_180 = 3
ROTATE_270 = 4
TRANSPOSE = 5
TRANSVERSE = 6


class Image:
    def __init__(self, mode: Any = None, size: Any = (None, None)) -> None:
        """None is unknown."""
        width, height = size
        self.mode = intrinsics.unknown("the image's mode depends on its file") if mode is None else mode
        self.size = _side(width), _side(height)

    @property
    def width(self) -> Any:
        return self.size[0]

    @property
    def height(self) -> Any:
        return self.size[1]

    def __getattr__(self, name: str) -> Any:
        if name in _LACKING or intrinsics.unknown_flag():
            raise AttributeError(name)
        return intrinsics.unknown(f"nothing is known of an image's {name}")

    def __enter__(self) -> Image:
        return self

    def __exit__(self, *details: Any) -> None:
        pass

    def __array__(self) -> Any:
        width, height = self.size
        if not self._has_known_mode():
            return numpy.asarray(
                intrinsics.with_facets(intrinsics.unknown_tensor(), device="cpu", grad=False)
            )
        bands = _BANDS[self.mode]
        shape = (height, width) if bands == 1 else (height, width, bands)
        return numpy.empty(shape, _DTYPES.get(self.mode, "uint8"))

    def _has_known_mode(self) -> bool:
        return intrinsics.is_known(self.mode) and intrinsics.surely(self.mode in _BANDS)

    def _band_count(self) -> int:
        return _BANDS[self.mode] if self._has_known_mode() else intrinsics.unknown_size(1)

    def getbands(self) -> Any:
        return tuple([intrinsics.unknown() for _ in range(self._band_count())])

    def split(self) -> Any:
        return tuple([self.getchannel(band) for band in range(self._band_count())])

    def getchannel(self, channel: Any) -> Image:
        return Image("L" if intrinsics.surely(self._band_count() > 1) else self.mode, self.size)

    def copy(self) -> Image:
        return Image(self.mode, self.size)

    def filter(self, filter: Any) -> Image:
        return self

    def point(self, lut: Any, mode: Any = None) -> Image:
        return Image(mode or self.mode, self.size)

    def convert(self, mode: Any = None, *args: Any, **options: Any) -> Image:
        return Image(mode, self.size)

    def resize(self, size: Any, *args: Any, **options: Any) -> Image:
        return Image(self.mode, size)

    transform = resize

    def crop(self, box: Any = None) -> Image:
        if intrinsics.surely(box is None):
            return self.copy()
        left, top, right, bottom = box
        return Image(self.mode, (right - left, bottom - top))

    def rotate(self, angle: Any, resample: Any = 0, expand: Any = False, *args: Any, **options: Any) -> Image:
        return self.copy() if intrinsics.surely(not expand) else Image(self.mode)

    def transpose(self, method: Any) -> Image:
        if intrinsics.surely(method in (FLIP_LEFT_RIGHT, FLIP_TOP_BOTTOM, ROTATE_180)):
            return self.copy()
        turns = intrinsics.surely(method in (ROTATE_90, ROTATE_270, TRANSPOSE, TRANSVERSE))
        return Image(self.mode, self.size[::-1]) if turns else Image(self.mode)

    # These work in place. They only lose facts, so a result that looks the same may be the image itself.
    def thumbnail(self, *args: Any, **options: Any) -> None:
        self.size = Image().size

    def putalpha(self, *args: Any, **options: Any) -> None:
        self.mode = Image().mode

    putpalette = putalpha

    def seek(self, *args: Any, **options: Any) -> None:
        self.mode, self.size = Image().mode, Image().size

    draft = seek


def _side(length: Any) -> Any:
    return length if intrinsics.surely(isinstance(length, int)) else intrinsics.unknown_size(1)


def open(fp: Any, *args: Any, **options: Any) -> Image:
    return Image()


def new(mode: Any, size: Any, color: Any = 0) -> Image:
    return Image(mode, size)


def frombytes(mode: Any, size: Any, *args: Any, **options: Any) -> Image:
    return Image(mode, size)


def merge(mode: Any, bands: Any) -> Image:
    first = bands[0]
    return Image(mode, first.size) if intrinsics.surely(isinstance(first, Image)) else Image(mode)


def fromarray(obj: Any, mode: Any = None) -> Image:
    if not intrinsics.surely(isinstance(obj, numpy.ndarray)) or not intrinsics.surely(obj.ndim >= 2):
        return Image(mode)
    if intrinsics.surely(mode is None):
        mode = _mode_of(obj)
    return Image(mode, (obj.shape[1], obj.shape[0]))


def _mode_of(array: Any) -> str | None:
    if intrinsics.surely(array.ndim == 3):
        modes = [mode for mode in ("LA", "RGB", "RGBA") if intrinsics.surely(array.shape[2] == _BANDS[mode])]
    elif intrinsics.surely(array.ndim == 2):
        kinds = {"L": numpy.uint8, "I": numpy.int32, "F": numpy.float32}
        modes = [mode for mode, dtype in kinds.items() if intrinsics.surely(array.dtype == dtype)]
    else:
        return None
    return modes[0] if modes else None
