from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.stubs._shared import arrays


def read(filename: Any, mmap: bool = False) -> Any:
    # A file of one channel gives a vector.
    return arrays.size(), arrays.any_array(shape=(arrays.size(), *intrinsics.unknown_tensor().shape))
