"""Fourier transforms, and their windows."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapecheck.algebra.compare import at_least, equal, less
from shapecheck.algebra.dims import resized
from shapecheck.algebra.dtypes import (
    ANY_DTYPE,
    BFLOAT16,
    COMPLEX,
    COMPLEX32,
    FLOAT16,
    FLOATING,
    INEXACT,
    DType,
    complex_of,
    promote,
    real_of,
)
from shapecheck.algebra.errors import DTypeError, ShapeError, Undecided
from shapecheck.algebra.facets import CPU
from shapecheck.algebra.shapes import Shape, unify
from shapecheck.algebra.sizes import Size, fresh, symbols_of
from shapecheck.rules.core.arguments import Flag, Ints, Opaque, Scalar, Sizes, Tensor
from shapecheck.rules.core.registry import op
from shapecheck.rules.lib.checks import floated, require_at_least, require_at_most, require_dtype, wrap_dims
from shapecheck.rules.lib.creation import factory, made
from shapecheck.rules.lib.selecting import locate, splice
from shapecheck.rules.lib.shapes import require_rank
from shapecheck.rules.lib.windows import maybe_batched


def _transformed(
    input: Tensor, sizes: Sequence[Size | None], dims: Sequence[int], half: str | None
) -> Tensor:
    """`half` is the side, "input" or "output", whose last dim holds half of a symmetric spectrum."""
    shape = input.shape
    if shape.run and min(dims, default=0) < 0 <= max(dims, default=0):
        raise Undecided
    places = wrap_dims([locate(dim, shape) for dim in dims], shape)
    for place, size in zip(places, sizes):
        old, halved = shape[place], half if place == places[-1] else None
        points = size if size is not None else 2 * (old - 1) if halved == "input" else old
        require_at_least(points, 1, "its number of points")
        _require_cufft_size(input, points)
        shape = splice(
            shape, place, [resized(shape.dim(place), points // 2 + 1 if halved == "output" else points)]
        )
    return Tensor(shape, _spectral_dtype(input, half))


def _require_cufft_size(input: Tensor, points: Size) -> None:
    halved = input.device.type == "cuda" and input.dtype.within(FLOAT16 | COMPLEX32)
    if halved and isinstance(points, int) and points & (points - 1) and 0 not in input.shape.known_dims:
        message = f"needs a power of two points for {input.dtype} on CUDA, but got {points}"
        raise DTypeError(message, hint="convert it with .float()")


def _spectral_dtype(input: Tensor, half: str | None) -> DType:
    dtype = floated(input.dtype)
    if input.device is CPU:
        hint = "convert it with .float()"
        dtype = require_dtype(
            dtype, ANY_DTYPE - FLOAT16 - BFLOAT16 - COMPLEX32, "input on the CPU", hint=hint
        )
    elif input.device.type == "cuda":
        dtype = require_dtype(dtype, ANY_DTYPE - BFLOAT16, hint="convert it with .float()")
    dtype = require_dtype(dtype, FLOATING) if half == "output" else dtype
    return real_of(dtype) if half == "input" else complex_of(dtype)


def _along_one(half: str | None) -> Callable[..., Tensor]:
    def rule(input: Tensor, n: Size | Opaque | None = None, dim: int = -1, norm: object = None) -> Tensor:
        points = fresh(minimum=1) if isinstance(n, Opaque) else n
        return _transformed(input, [points], [dim], half)

    return rule


def _along_many(half: str | None, default: Ints | None) -> Callable[..., Tensor]:
    def rule(
        input: Tensor, s: Sizes | None = None, dim: Ints | None = default, norm: object = None
    ) -> Tensor:
        if dim is None:
            dim = tuple(range(-len(input.shape if s is None else s), 0))
        if s is not None and len(s) != len(dim):
            raise ShapeError(f"needs a size for each of the dims {list(dim)}, but got {s}", len(dim), len(s))
        if half and not dim:
            raise ShapeError("needs at least one dim to transform", 1, 0)
        sizes = [None] * len(dim) if s is None else [_asked(size) for size in s]
        return _transformed(input, sizes, dim, half)

    return rule


def _asked(size: Size) -> Size | None:
    """-1 asks for the default."""
    is_default = equal(size, -1)
    return None if is_default else fresh(minimum=1) if is_default is None else size


op("fft.fft", "fft.ifft")(_along_one(None))
op("fft.rfft", "fft.ihfft")(_along_one("output"))
op("fft.irfft", "fft.hfft")(_along_one("input"))
op("fft.fft2", "fft.ifft2")(_along_many(None, (-2, -1)))
op("fft.rfft2", "fft.ihfft2")(_along_many("output", (-2, -1)))
op("fft.irfft2", "fft.hfft2")(_along_many("input", (-2, -1)))
op("fft.fftn", "fft.ifftn")(_along_many(None, None))
op("fft.rfftn", "fft.ihfftn")(_along_many("output", None))
op("fft.irfftn", "fft.hfftn")(_along_many("input", None))


@op("fft.fftshift", "fft.ifftshift", keeps_dtype=True)
def fftshift(input: Tensor, dim: Ints | Opaque | None = None) -> Tensor:
    for each in dim if isinstance(dim, tuple) else ():
        locate(each, input.shape)
    return Tensor(input.shape, input.dtype)


def _vector(length: Size, options: dict[str, object], allowed: DType) -> Tensor:
    result = made(Shape([length]), options)
    return result.but(dtype=require_dtype(result.dtype, allowed, "dtype"))


@factory("fft.fftfreq")
def fftfreq(n: Size, d: Scalar = 1, **options: object) -> Tensor:
    return _vector(n, options, INEXACT)


@factory("fft.rfftfreq")
def rfftfreq(n: Size, d: Scalar = 1, **options: object) -> Tensor:
    return _vector(n // 2 + 1, options, INEXACT)


@factory("bartlett_window", "blackman_window", "hamming_window", "hann_window", "kaiser_window")
def window(window_length: Size, *settings: Scalar, **options: object) -> Tensor:
    return _vector(window_length, options, INEXACT)


@factory("signal.windows.bartlett", "signal.windows.blackman", "signal.windows.cosine")
@factory("signal.windows.exponential", "signal.windows.gaussian", "signal.windows.general_cosine")
@factory("signal.windows.general_hamming", "signal.windows.hamming", "signal.windows.hann")
@factory("signal.windows.kaiser", "signal.windows.nuttall")
def signal_window(M: Size, **options: object) -> Tensor:
    require_at_least(M, 0, "its length", ValueError)
    result = made(Shape([M]), options)
    require_dtype(result.dtype, FLOATING - FLOAT16 - BFLOAT16, "dtype", raises=ValueError)
    # Most are computed from a tensor that has the flag, so they are not leaves.
    return result.but(leaf=None)


def _hop(
    n_fft: Size, hop_length: Size | Opaque | None, win_length: Size | Opaque | None, window: Tensor | None
) -> Size:
    """The step between frames, once the window is checked."""
    if not isinstance(win_length, Opaque):
        width = n_fft if win_length is None else win_length
        require_at_most(width, n_fft, "its win_length")
        if window is not None:
            length = require_rank(window.shape, 1, "window")[0]
            unify(
                width,
                length,
                "needs a window of {0}, but got one of {1}",
                hint="pass its length as win_length",
            )
    hop = (
        n_fft // 4
        if hop_length is None
        else fresh(minimum=1)
        if isinstance(hop_length, Opaque)
        else hop_length
    )
    require_at_least(hop, 1, "its hop_length")
    return hop


@op("stft")
def stft(
    input: Tensor,
    n_fft: Size,
    hop_length: Size | Opaque | None = None,
    win_length: Size | Opaque | None = None,
    window: Tensor | None = None,
    center: Flag = True,
    pad_mode: object = "reflect",
    normalized: Flag = False,
    onesided: bool | Opaque | None = None,
    return_complex: bool | None = None,
    align_to_window: Flag = False,
) -> Tensor:
    shape, hop = maybe_batched(input.shape, 1), _hop(n_fft, hop_length, win_length, window)
    dtype = promote(require_dtype(input.dtype, INEXACT), (window or input).dtype)
    samples, is_complex = shape[-1], dtype.is_in(COMPLEX)
    # Only a real input can give one side.
    if return_complex is None and (is_complex is False or (is_complex is None and onesided is True)):
        error = DTypeError("needs return_complex for a real input", hint="pass return_complex=True")
        error.updated = {"return_complex": False}
        raise error
    if center and pad_mode == "reflect" and at_least(n_fft // 2, samples):
        raise ShapeError(
            f"cannot reflect {samples} samples by {n_fft // 2}, half its n_fft", n_fft // 2, samples
        )
    spare = samples - n_fft + (2 * (n_fft // 2) if center else 0)
    if center is not None and less(spare, 0):
        raise ShapeError(f"has an n_fft of {n_fft}, but only {samples} samples", n_fft, samples)
    frames = fresh() if center is None or align_to_window is not False else spare // hop + 1
    if any(symbol.name == "_" for symbol in symbols_of(frames)):
        # A recording is longer than one frame, so `squeeze()` keeps this dim.
        frames = frames if at_least(frames, 2) else fresh(minimum=2)
    if onesided is None and is_complex is not None:
        onesided = not is_complex
    bins = (n_fft // 2 + 1 if onesided else n_fft) if isinstance(onesided, bool) else fresh()
    shape, dtype = shape[:-1] + Shape([bins, frames]), _spectral_dtype(input.but(dtype=dtype), None)
    return Tensor(shape + Shape([2]), real_of(dtype)) if return_complex is False else Tensor(shape, dtype)


@op("istft")
def istft(
    input: Tensor,
    n_fft: Size,
    hop_length: Size | Opaque | None = None,
    win_length: Size | Opaque | None = None,
    window: Tensor | None = None,
    center: Flag = True,
    normalized: Flag = False,
    onesided: bool | Opaque | None = None,
    length: Size | Opaque | None = None,
    return_complex: Flag = False,
) -> Tensor:
    dtype = require_dtype(input.dtype, COMPLEX, hint="use torch.view_as_complex()")
    shape, hop = maybe_batched(input.shape, 2), _hop(n_fft, hop_length, win_length, window)
    bins, frames = shape[-2:]
    if onesided is None and equal(bins, n_fft) is False:
        onesided = True
    if isinstance(onesided, bool):
        unify(n_fft // 2 + 1 if onesided else n_fft, bins, "needs {0} frequencies for its n_fft, but got {1}")
    if length is None and center is not None:
        length = n_fft + hop * (frames - 1) - (2 * (n_fft // 2) if center else 0)
    samples = fresh() if length is None or isinstance(length, Opaque) else length
    dtype = promote(dtype, (window or input).dtype)
    dtype = dtype if return_complex else real_of(dtype) if return_complex is False else dtype | real_of(dtype)
    return Tensor(shape[:-2] + Shape([samples]), dtype)
