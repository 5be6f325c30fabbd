"""Layers that run a layer on several devices."""

from __future__ import annotations

import contextlib
from typing import Any

import torch

from shapecheck import intrinsics
from shapecheck.stubs.torch.nn.module import Module
from shapecheck.stubs.torch.utils._pytree import map_tensors


class _Parallel(Module):
    module: Any

    def _call_on_(self, device: Any, args: Any, kwargs: Any) -> Any:
        def moved(tensor: Any) -> Any:
            return intrinsics.with_facets(tensor, device=device)

        return self.module(*map_tensors(moved, args), **map_tensors(moved, kwargs))

    def _device_(self) -> Any:
        tensor = next(self.module.parameters(), None)
        return intrinsics.unknown() if tensor is None else tensor.device


class DataParallel(_Parallel):
    """The batch stays whole: the parts that several GPUs give are joined again."""

    def __init__(self, module: Any, device_ids: Any = None, output_device: Any = None, dim: int = 0) -> None:
        self.module = module
        self.device_ids = list(range(torch.cuda.device_count())) if device_ids is None else device_ids
        self.output_device = output_device
        self.dim = dim
        # With one GPU it is moved there, and with none it runs where it is.
        if not intrinsics.surely(self._device_().type == "cuda"):
            intrinsics.move_layer(module, device=intrinsics.unknown())

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if intrinsics.overrides(self, "scatter", "parallel_apply", "gather"):
            return intrinsics.unknown("it splits or joins the batch in a way of its own")(inputs, kwargs)
        return map_tensors(self._gathered_, self._call_on_(self._device_(), inputs, kwargs))

    def _gathered_(self, tensor: Any) -> Any:
        if self.output_device is not None:
            tensor = intrinsics.with_facets(tensor, device=self.output_device)
        if intrinsics.surely(tensor.dim() > 0 or len(self.device_ids) <= 1):
            return tensor
        # Each GPU gives a scalar of its own.
        is_known = intrinsics.surely(tensor.dim() == 0 and len(self.device_ids) > 1)
        return intrinsics.with_facets(
            tensor, shape=(len(self.device_ids),) if is_known else intrinsics.unknown()
        )


class DistributedDataParallel(_Parallel):
    def __init__(self, module: Any, device_ids: Any = None, *args: Any, **kwargs: Any) -> None:
        self.module = module
        self.device_ids = device_ids

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if intrinsics.overrides(self, "_pre_forward", "_run_ddp_forward", "_post_forward"):
            return intrinsics.unknown("it runs its module in a way of its own")(inputs, kwargs)
        if intrinsics.surely(not self.device_ids):
            return self.module(*inputs, **kwargs)
        return self._call_on_(self._device_(), inputs, kwargs)

    def no_sync(self, *args: Any, **kwargs: Any) -> Any:
        return contextlib.nullcontext()

    join = no_sync
    register_comm_hook = _set_static_graph = Module._without_effect_
