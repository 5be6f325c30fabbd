from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.stubs._shared import arrays


def apply_effects_tensor(tensor: Any, sample_rate: Any, effects: Any, channels_first: bool = True) -> Any:
    """An effect may change the length, the channels and the rate."""
    return intrinsics.with_facets(tensor.clone(), shape=(arrays.size(), arrays.size())), arrays.size()
