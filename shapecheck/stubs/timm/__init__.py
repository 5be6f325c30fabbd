"""The infrastructure of timm, which changes no shape: downloading weights, optimizers and augmentation."""

from __future__ import annotations

from typing import Any

import torch

from shapecheck import intrinsics
from shapecheck.stubs._shared import hub, training

load_pretrained = load_custom_pretrained = hub.nothing
create_optimizer = create_optimizer_v2 = create_scheduler = create_scheduler_v2 = training.no_effect


class RandAugment:
    """Each of its operations keeps the mode and the size of an image."""

    def __call__(self, img: Any) -> Any:
        return img


AutoAugment = AugMixAugment = RandAugment


class RandomErasing:
    def __call__(self, input: Any) -> Any:
        return input


def mixup_target(target: Any, num_classes: Any, *args: Any, **options: Any) -> Any:
    rows = target.numel() if intrinsics.surely(target.ndim == 1) else intrinsics.unknown_size(1)
    return torch.empty(rows, num_classes, device=target.device)
