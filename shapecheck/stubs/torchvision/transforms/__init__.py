"""The random classes of `torchvision.transforms`. What they draw affects no shape."""

from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.intrinsics import batches
from shapecheck.stubs.torchvision import _images


class _Recoloring:
    def forward(self, img: Any) -> Any:
        return _images.recolored(img)


class _Augmenting:
    def forward(self, img: Any) -> Any:
        return _images.augmented(img)


AugMix = AutoAugment = RandAugment = TrivialAugmentWide = RandomEqualize = RandomGrayscale = _Augmenting
RandomAdjustSharpness = RandomAutocontrast = RandomInvert = RandomPosterize = RandomSolarize = _Recoloring
RandomHorizontalFlip = RandomVerticalFlip = RandomAffine = RandomPerspective = _Recoloring
ElasticTransform = RandomErasing = ColorJitter = GaussianBlur = _Recoloring


class RandomRotation:
    expand: Any

    def forward(self, img: Any) -> Any:
        return _images.rotated(img, self.expand)


class RandomCrop:
    @staticmethod
    def get_params(img: Any, output_size: Any) -> Any:
        height, width = output_size
        had_height, had_width = _images.size_of(img)
        if intrinsics.surely(height > had_height or width > had_width):
            message = f"cannot cut {height} by {width} out of an image of {had_height} by {had_width}"
            intrinsics.refuse("tensor-shape", message, img, raises=ValueError)
        return batches.any_place(), batches.any_place(), height, width


class RandomResizedCrop:
    @staticmethod
    def get_params(img: Any, scale: Any, ratio: Any) -> Any:
        return intrinsics.unknown_size(), intrinsics.unknown_size(), *_images.any_size()
