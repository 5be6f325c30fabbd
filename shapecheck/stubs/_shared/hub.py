"""What the libraries that load from the Hugging Face hub have in common."""

from __future__ import annotations

from typing import Any

import torch

from shapecheck import intrinsics
from shapecheck.intrinsics import environment

_LOADING_OPTIONS = """
    adapter_kwargs adapter_name allow_all_kernels cache_dir code_revision disable_mmap force_download
    from_flax from_tf generation_config ignore_mismatched_sizes kernels_mode key_mapping local_files_only
    low_cpu_mem_usage max_memory mirror offload_buffers offload_folder offload_state_dict proxies revision
    state_dict subfolder token tqdm_class trust_remote_code use_kernels use_safetensors
    variant weights_only _fast_init
""".split()  # noqa: SIM905


def stored_config(name: Any, options: dict[str, Any]) -> Any:
    """Takes the options that only say where to look, and how, out of `options`."""
    config = environment.cached_config(
        name, options.get("subfolder"), options.get("revision"), options.get("cache_dir")
    )
    drop_loading_options(options)
    return config


def drop_loading_options(options: dict[str, Any]) -> None:
    for option in _LOADING_OPTIONS if options else ():
        options.pop(option, None)


def asked_dtype(options: dict[str, Any]) -> Any:
    """Takes it out of `options`. None leaves the choice to the checkpoint."""
    older = options.pop("torch_dtype", None)
    dtype = options.pop("dtype", None) or older
    if isinstance(dtype, str):
        return None if dtype == "auto" else getattr(torch, dtype)
    return intrinsics.unknown() if isinstance(dtype, dict) else dtype


def no_config() -> Any:
    return intrinsics.unknown("its config.json is in no local folder, and not in the Hugging Face cache")


class Unseen(intrinsics.unknown("this part of the library is not followed")):  # type: ignore[misc]
    """A base for what stands for one of many classes. Its other attributes and bases are not known."""

    def _assign_(self, values: dict[str, Any]) -> None:
        self.__dict__.update(values)


def loaded(model: Any, dtype: Any, device_map: Any) -> Any:
    if not intrinsics.surely(dtype is None or dtype == torch.float32):
        _keep_in_float32(model, dtype)
    device = (
        None if device_map is None else device_map if device_map in ("cpu", "cuda") else intrinsics.unknown()
    )
    intrinsics.move_layer(model, device=device)
    return intrinsics.set_training(model, False)


def _keep_in_float32(model: Any, dtype: Any) -> None:
    """A model may list parts that are loaded in float32. When that applies differs among releases."""
    parts = [
        *(getattr(model, "_keep_in_fp32_modules", None) or ()),
        *(getattr(model, "_keep_in_fp32_modules_strict", None) or ()),
    ]
    for name, tensor in (
        [*model.named_parameters(), *model.named_buffers()] if intrinsics.surely(parts) else ()
    ):
        if any(part in name for part in parts) and tensor.is_floating_point():
            tensor.data = intrinsics.with_facets(
                tensor, dtype=torch.float32 if intrinsics.unknown_flag() else dtype
            )
    for child in model.children():
        if intrinsics.surely(hasattr(child, "_keep_in_fp32_modules")):
            _keep_in_float32(child, dtype)


def unchanged(target: Any = None, *args: Any, **options: Any) -> Any:
    """A decorator, used bare or called with options first."""
    return target if intrinsics.surely(callable(target)) else lambda target: target


def with_options(*args: Any, **options: Any) -> Any:
    """A decorator that is always called with options first."""
    return lambda target: target


def nothing(*args: Any, **options: Any) -> None:
    pass
