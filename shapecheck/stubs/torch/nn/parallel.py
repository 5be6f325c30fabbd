"""Layers that run a layer on several devices."""

from __future__ import annotations

import contextlib
from typing import Any

import torch

from shapecheck import intrinsics
from shapecheck.stubs.torch.nn.module import Module
from shapecheck.stubs.torch.utils._pytree import map_tensors, tree_leaves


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
    """One part of the batch stands for all. It stays whole unless it is known to split evenly."""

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
        parts = self._count_parts_((inputs, kwargs))
        if parts > 1:
            inputs, kwargs = map_tensors(lambda tensor: self._resized_(tensor, 1, parts), (inputs, kwargs))
        outputs = self._call_on_(self._device_(), inputs, kwargs)
        return map_tensors(lambda tensor: self._gathered_(tensor, parts), outputs)

    def _count_parts_(self, inputs: Any) -> int:
        count = len(self.device_ids)
        if not (intrinsics.is_known(count) and intrinsics.surely(count > 1)):
            return 1
        # Anything but a tensor or a number may hold further tensors.
        splits = (
            leaf.ndim > self.dim and leaf.shape[self.dim] % count == 0
            if intrinsics.surely(isinstance(leaf, torch.Tensor))
            else isinstance(leaf, (int, float, str, type(None)))
            for leaf in tree_leaves(inputs)
        )
        has_tensor = any(isinstance(leaf, torch.Tensor) for leaf in tree_leaves(inputs))
        return count if intrinsics.surely(has_tensor and all(splits)) else 1

    def _resized_(self, tensor: Any, times: int, parts: int) -> Any:
        sizes = tensor.shape
        size = sizes[self.dim] * times // parts
        return intrinsics.with_facets(tensor, shape=(*sizes[: self.dim], size, *sizes[self.dim + 1 :]))

    def _gathered_(self, tensor: Any, parts: int) -> Any:
        if self.output_device is not None:
            tensor = intrinsics.with_facets(tensor, device=self.output_device)
        if parts > 1 and intrinsics.surely(tensor.dim() > self.dim):
            return self._resized_(tensor, parts, 1)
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


def data_parallel(
    module: Any,
    inputs: Any,
    device_ids: Any = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: Any = None,
) -> Any:
    inputs = inputs if isinstance(inputs, tuple) else (inputs,)
    return DataParallel(module, device_ids, output_device, dim)(*inputs, **(module_kwargs or {}))


# For code that takes these steps by itself, one replica with the whole batch stands for all.
def replicate(network: Any, devices: Any, detach: bool = False) -> Any:
    return [network]


def scatter(inputs: Any, target_gpus: Any, dim: int = 0) -> Any:
    return [map_tensors(lambda tensor: intrinsics.with_facets(tensor, device="cuda"), inputs)]


def parallel_apply(modules: Any, inputs: Any, kwargs_tup: Any = None, devices: Any = None) -> Any:
    given = inputs[0] if isinstance(inputs[0], (tuple, list)) else (inputs[0],)
    return [modules[0](*given, **(kwargs_tup[0] if kwargs_tup else {}))]


def gather(outputs: Any, target_device: Any, dim: int = 0) -> Any:
    def joined(tensor: Any) -> Any:
        """How many parts there were is not known, and scalars become a vector."""
        sizes = tensor.shape
        shape = (*sizes[:dim], intrinsics.unknown_size(1), *sizes[dim + 1 :])
        return intrinsics.with_facets(tensor, shape=shape, device=intrinsics.unknown())

    return map_tensors(joined, outputs[0])
