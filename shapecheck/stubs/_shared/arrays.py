"""Arrays that come from outside the program."""

from __future__ import annotations

from typing import Any

import numpy

from shapecheck import intrinsics


def size() -> int:
    return intrinsics.unknown_size(1)


def any_array(dtype: Any = None, shape: Any = None) -> Any:
    """What is left out is not known."""
    array = numpy.asarray(intrinsics.with_facets(intrinsics.unknown_tensor(), device="cpu", grad=False))
    if not intrinsics.surely(dtype is None):
        array = intrinsics.with_facets(array, dtype=dtype)
    return array if intrinsics.surely(shape is None) else intrinsics.with_facets(array, shape=shape)


def is_array(value: Any) -> bool:
    return intrinsics.surely(isinstance(value, numpy.ndarray))


def as_array(value: Any) -> Any:
    """For an argument that must be an array."""
    return value if is_array(value) else any_array()


def as_size(value: Any) -> int:
    return value if intrinsics.surely(isinstance(value, int)) else size()


def like(array: Any, *args: Any, **options: Any) -> Any:
    array = as_array(array)
    return any_array(array.dtype, array.shape)
