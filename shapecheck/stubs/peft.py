"""LoRA, whose adapters change no shape."""

from __future__ import annotations

from typing import Any

import torch

from shapecheck import intrinsics
from shapecheck.stubs._shared import hub
from shapecheck.stubs.torch.nn.module import Module


class LoraConfig(hub.Unseen):
    def __init__(self, *args: Any, **options: Any) -> None:
        self._assign_(options)


class _Adapted(Module, hub.Unseen):
    def __init__(self, model: Any) -> None:
        self._model = model
        self._adapters = intrinsics.unknown("the adapters are not followed")
        self.config = getattr(model, "config", self._adapters)

    def forward(self, *args: Any, **options: Any) -> Any:
        return self._model(*args, **options)

    print_trainable_parameters = save_pretrained = hub.nothing


def get_peft_model(model: Any, peft_config: Any, *args: Any, **options: Any) -> Any:
    if not intrinsics.surely(type(peft_config) is LoraConfig and isinstance(model, torch.nn.Module)):
        return intrinsics.unknown("this kind of adapter is not followed")(model)
    return _Adapted(prepare_model_for_kbit_training(model))


def prepare_model_for_kbit_training(model: Any, *args: Any, **options: Any) -> Any:
    """Which weights are trained, and in what precision, is no longer known."""
    intrinsics.set_requires_grad(model, intrinsics.unknown_flag())
    intrinsics.move_layer(model, dtype=intrinsics.unknown())
    return model
