"""The base of `torch.distributions`, without its checks of values.

Each family is read from torch's source.
"""

from __future__ import annotations

import functools
from typing import Any

import torch

from shapecheck import intrinsics

lazy_property = functools.cached_property
# The classes for which the program has its own `kl_divergence`.
_registered: list[type] = []


def dependent_property(fn: Any = None, **options: Any) -> Any:
    return property if fn is None else property(fn)


class Distribution:
    has_rsample = False
    has_enumerate_support = False
    _validate_args = True
    rsample: Any
    variance: Any
    entropy: Any

    def __init__(self, batch_shape: Any = (), event_shape: Any = (), validate_args: Any = None) -> None:
        self._batch_shape = torch.Size(batch_shape)
        self._event_shape = torch.Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> Any:
        return self._batch_shape

    @property
    def event_shape(self) -> Any:
        return self._event_shape

    @property
    def stddev(self) -> Any:
        return self.variance.sqrt()

    def perplexity(self) -> Any:
        return self.entropy().exp()

    def sample(self, sample_shape: Any = ()) -> Any:
        with torch.no_grad():
            return self.rsample(torch.Size(sample_shape))

    def sample_n(self, n: int) -> Any:
        return self.sample((n,))

    def _extended_shape(self, sample_shape: Any = ()) -> Any:
        return torch.Size(sample_shape) + self._batch_shape + self._event_shape

    def _get_checked_instance(self, cls: Any, _instance: Any = None) -> Any:
        return object.__new__(type(self)) if _instance is None else _instance

    def _validate_sample(self, value: Any) -> None:
        if not intrinsics.surely(isinstance(value, torch.Tensor)):
            return
        events, whole = self._event_shape, self._extended_shape()
        for dim in range(-1, -9, -1):
            if not intrinsics.surely(-dim <= len(whole) and -dim <= value.dim()):
                break
            size, own = value.shape[dim], whole[dim]
            if intrinsics.surely(size != own and (-dim <= len(events) or (size != 1 and own != 1))):
                shapes = f"{intrinsics.describe(whole)}, but got a value {intrinsics.describe(value)}"
                message = f"{type(self).__name__} is over {shapes}"
                intrinsics.refuse(
                    "tensor-shape", message, value, expected=own, actual=size, raises=ValueError
                )


def broadcast_all(*values: Any) -> Any:
    tensors = [value for value in values if not _is_number(value)]
    like = tensors[0] if tensors else torch.empty(())
    return torch.broadcast_tensors(  # type: ignore[no-untyped-call]
        *[like.new_full((), value) if _is_number(value) else value for value in values]
    )


def _is_number(value: Any) -> Any:
    """Python's or NumPy's."""
    return intrinsics.is_number(value) or intrinsics.surely(not isinstance(value, torch.Tensor))


def kl_divergence(p: Any, q: Any) -> Any:
    """Within a family it has the facets of a difference of log densities. Between two, it may not."""
    is_torchs = type(p) is type(q) and type(p).__module__.startswith("torch.")
    if not intrinsics.surely(is_torchs and not isinstance(p, tuple(_registered))):
        return intrinsics.unknown("what is registered for these distributions is not known")
    sample = p.sample()
    gap = p.log_prob(sample) - q.log_prob(sample)
    # The parameters of a transform may drop out.
    return intrinsics.with_facets(
        gap, grad=intrinsics.unknown() if hasattr(p, "transforms") else gap.requires_grad
    )


def register_kl(type_p: Any, type_q: Any) -> Any:
    _registered.append(type_p)
    return lambda function: function
