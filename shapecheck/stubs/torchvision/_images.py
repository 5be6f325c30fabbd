"""What torchvision's two sets of transforms have in common. An image is PIL's, or a tensor."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy
import torch

from shapecheck import intrinsics
from shapecheck.stubs.PIL.Image import Image

_WIDE_MODES = {"I": torch.int32, "I;16": torch.int16, "F": torch.float32}
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def is_pil(image: Any) -> bool:
    return intrinsics.surely(isinstance(image, Image))


def is_tensor(image: Any) -> bool:
    return intrinsics.surely(isinstance(image, torch.Tensor))


def size_of(image: Any) -> Any:
    """The height and the width."""
    if is_pil(image):
        return image.height, image.width
    return (image.shape[-2], image.shape[-1]) if is_tensor(image) else any_size()


def any_size() -> Any:
    return intrinsics.unknown_size(1), intrinsics.unknown_size(1)


def with_size(image: Any, size: Any) -> Any:
    if intrinsics.surely(isinstance(size, (tuple, list)) and len(size) == 1):
        size = size[0]
    # An image's constructor takes what is not surely an int for unknown.
    height, width = Image(None, intrinsics.per_dim(size, 2)).size
    if isinstance(image, torch.Tensor):
        return intrinsics.with_facets(torch.clone(image), shape=(*image.shape[:-2], height, width))
    return Image(image.mode, (width, height))


def recolored(image: Any) -> Any:
    """Other values in the same shape."""
    if is_pil(image):
        return image
    return intrinsics.with_facets(image.clone()) if is_tensor(image) else intrinsics.with_facets(image)


def augmented(image: Any) -> Any:
    """The same, but it may convert a PIL image of an unusual mode."""
    if is_pil(image) and not intrinsics.surely(image.mode in ("L", "RGB")):
        return Image(None, image.size)
    return recolored(image)


def rotated(image: Any, expand: Any) -> Any:
    return recolored(image) if intrinsics.surely(not expand) else with_size(image, any_size())


def resized(image: Any, size: Any, max_size: Any = None) -> Any:
    """One number is the length of the shorter side."""
    if intrinsics.surely(isinstance(size, (tuple, list)) and len(size) == 1):
        size = size[0]
    if intrinsics.surely(isinstance(size, (tuple, list))):
        return with_size(image, size)
    height, width = size_of(image)
    if not intrinsics.surely(isinstance(size, int)):
        return with_size(image, any_size())
    if intrinsics.surely(height == width):
        return with_size(image, size)
    if not all(intrinsics.is_known(value) for value in (height, width, size, max_size)):
        return with_size(image, any_size())
    short, long = size, int(size * max(height, width) / min(height, width))
    if max_size is not None and long > max_size:
        short, long = int(max_size * short / long), max_size
    return with_size(image, (short, long) if height < width else (long, short))


def padded(image: Any, padding: Any) -> Any:
    """For all sides; for left and right, then top and bottom; or for left, top, right and bottom."""
    if intrinsics.surely(isinstance(padding, int)):
        padding = [padding]
    if not intrinsics.surely(isinstance(padding, (tuple, list)) and len(padding) in (1, 2, 4)):
        return with_size(image, any_size())
    left, top, right, bottom = list(padding) * (4 // len(padding))
    height, width = size_of(image)
    return with_size(image, (height + top + bottom, width + left + right))


def as_tensor(image: Any, dtype: Any) -> Any:
    """A PIL image, with its channels first."""
    blank = torch.empty(image._band_count(), image.height, image.width, device="cpu")
    return intrinsics.with_facets(blank, dtype=dtype)


def scaled_tensor(pic: Any) -> Any:
    """Bytes become floats, and any other dtype stays."""
    floating = torch.get_default_dtype()
    if intrinsics.surely(isinstance(pic, numpy.ndarray)):
        tensor = channels_first(pic)
        return tensor.to(floating) if tensor.dtype == torch.uint8 else tensor
    if isinstance(pic, torch.Tensor):
        raise TypeError
    if not is_pil(pic):
        return as_tensor(Image(), intrinsics.unknown())
    if pic._has_known_mode():
        return as_tensor(pic, _WIDE_MODES.get(pic.mode, floating))
    return as_tensor(pic, [floating, *_WIDE_MODES.values()][intrinsics.unknown_size()])


def raw_tensor(pic: Any) -> Any:
    if isinstance(pic, torch.Tensor):
        raise TypeError
    pic = pic if is_pil(pic) else Image()
    return as_tensor(pic, numpy.array(pic).dtype)


def channels_first(array: Any) -> Any:
    if intrinsics.surely(array.ndim == 2):
        array = array[:, :, None]
    if not intrinsics.surely(array.ndim == 3):
        return as_tensor(Image(), array.dtype)
    return intrinsics.with_facets(torch.from_numpy(array).permute(2, 0, 1))


def as_pil(pic: Any, mode: Any) -> Image:
    is_array = intrinsics.surely(isinstance(pic, numpy.ndarray))
    if not (is_array or is_tensor(pic)) or not intrinsics.surely(pic.ndim in (2, 3)):
        return Image(mode)
    if pic.ndim == 2:
        channels, height, width = 1, pic.shape[0], pic.shape[1]
    elif is_array:
        height, width, channels = pic.shape
    else:
        channels, height, width = pic.shape
    if intrinsics.surely(channels > 4):
        message = f"takes at most 4 channels, but got {channels} in {intrinsics.describe(pic)}"
        hint = "an array has its channels last" if is_array else "a tensor has its channels first"
        intrinsics.refuse(
            "tensor-shape",
            message,
            pic,
            subject="to_pil_image",
            actual=channels,
            hint=hint,
            raises=ValueError,
        )
        return Image(mode)
    # What one channel of floats becomes depends on torchvision's version, but it has one band.
    narrow = intrinsics.surely(channels > 1 or pic.dtype in (torch.uint8, torch.float32))
    if intrinsics.surely(mode is None) and intrinsics.is_known(channels) and narrow:
        mode = _MODES[channels]
    return Image(mode, (width, height))


def normalized(image: Any, mean: Any, std: Any, *, in_place: Any, may_grow: bool) -> Any:
    """If it `may_grow`, one channel is broadcast against several means."""
    refuse = partial(intrinsics.refuse, subject="normalize")
    if is_pil(image):
        message = "needs a tensor, but got a PIL image"
        return refuse("tensor-dtype", message, hint="convert it to a tensor first", raises=TypeError)
    if not isinstance(image, torch.Tensor):
        raise TypeError
    if intrinsics.surely(not image.is_floating_point()):
        message = f"needs a floating tensor, but got {image.dtype}"
        return refuse("tensor-dtype", message, image, actual=image.dtype, raises=TypeError)
    if intrinsics.surely(image.ndim < 3):
        message = f"needs channels, a height and a width, but got {intrinsics.describe(image)}"
        return refuse("tensor-shape", message, image, raises=ValueError)
    result = image if intrinsics.surely(in_place) else image.clone()
    for name, values in (("means", mean), ("deviations", std)):
        values = torch.as_tensor(values, dtype=image.dtype, device=image.device)
        grows = may_grow and name == "means" and not intrinsics.surely(in_place)
        if not intrinsics.surely(values.ndim == 1):
            result = result - values if grows else result
            continue
        count, channels = len(values), result.shape[-3]
        if intrinsics.surely(count != 1 and count != channels and not (grows and channels == 1)):
            message = f"has {count} {name}, one for each channel, but got {intrinsics.describe(image)}"
            return refuse("tensor-shape", message, image, expected=count, actual=channels)
        result = result - values.view(-1, 1, 1) if grows else result.sub_(values.view(-1, 1, 1))
    return result
