"""`numpy.random`. A `Generator`'s methods are called without the generator."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from shapecheck.algebra.broadcasting import broadcast
from shapecheck.algebra.dtypes import FLOAT64, INT64, INTEGER, DType
from shapecheck.algebra.errors import Undecided
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, Size, fresh, in_role
from shapecheck.rules.core.arguments import Array, Flag, Opaque, Sizes
from shapecheck.rules.core.binding import read
from shapecheck.rules.lib.constants import Drawn, fitted
from shapecheck.rules.numpy.arrays import as_array, new_array, numpy_op, operand, read_dtype


def _drawn(size: object, dtype: DType, *parameters: object) -> Array | Opaque:
    """Without a size there is one draw for each parameter, and a single one is a Python number."""
    if size is not None:
        return new_array(read("Sizes", size), dtype) if not _may_be_none(size) else Opaque()
    shape = reduce(broadcast, (operand(parameter).shape for parameter in parameters), Shape())
    if shape.known_dims:
        return new_array(shape, dtype)
    return Opaque(None if shape.run else {FLOAT64: float, INT64: int}.get(dtype))


def _may_be_none(size: object) -> bool:
    return isinstance(size, Opaque) and size.kind is None


def _distribution(count: int, dtype: DType = FLOAT64) -> Callable[..., Array | Opaque]:
    """One with `count` parameters before the size."""

    def rule(*args: object, size: object = None, **named: object) -> Array | Opaque:
        asked = read_dtype(named.pop("dtype", args[count + 1] if args[count + 1 :] else None))
        return _drawn(args[count] if args[count:] else size, asked or dtype, *args[:count], *named.values())

    return rule


numpy_op(
    *("numpy.random.random", "numpy.random.random_sample", "numpy.random.Generator.random"),
    *("numpy.random.standard_normal", "numpy.random.Generator.standard_normal"),
    *("numpy.random.standard_exponential", "numpy.random.Generator.standard_exponential"),
)(_distribution(0))
numpy_op(
    *("numpy.random.exponential", "numpy.random.Generator.exponential"),
    *("numpy.random.chisquare", "numpy.random.Generator.chisquare"),
    *("numpy.random.rayleigh", "numpy.random.Generator.rayleigh"),
    *("numpy.random.standard_t", "numpy.random.Generator.standard_t"),
    *("numpy.random.weibull", "numpy.random.Generator.weibull"),
)(_distribution(1))
numpy_op(
    *("numpy.random.normal", "numpy.random.Generator.normal"),
    *("numpy.random.uniform", "numpy.random.Generator.uniform"),
    *("numpy.random.beta", "numpy.random.Generator.beta"),
    *("numpy.random.gamma", "numpy.random.Generator.gamma"),
    *("numpy.random.gumbel", "numpy.random.Generator.gumbel"),
    *("numpy.random.laplace", "numpy.random.Generator.laplace"),
    *("numpy.random.logistic", "numpy.random.Generator.logistic"),
    *("numpy.random.lognormal", "numpy.random.Generator.lognormal"),
)(_distribution(2))
numpy_op(
    *("numpy.random.poisson", "numpy.random.Generator.poisson"),
    *("numpy.random.geometric", "numpy.random.Generator.geometric"),
    *("numpy.random.zipf", "numpy.random.Generator.zipf"),
)(_distribution(1, INT64))
numpy_op(
    *("numpy.random.binomial", "numpy.random.Generator.binomial"),
    *("numpy.random.negative_binomial", "numpy.random.Generator.negative_binomial"),
)(_distribution(2, INT64))


@numpy_op("numpy.random.rand", "numpy.random.randn")
def rand(*dims: Size) -> Array | Opaque:
    return _drawn(dims or None, FLOAT64)


@numpy_op("numpy.random.randint", "numpy.random.Generator.integers")
def randint(
    low: object, high: object = None, size: object = None, dtype: object = int, endpoint: Flag = False
) -> Array | Opaque | Size:
    low, high = (0, low) if high is None else (low, high)
    result = _drawn(size, read_dtype(dtype) or INT64, low, high)
    if size is None and isinstance(result, Opaque) and result.kind is int:
        return in_role(fresh(minimum=int(low) if isinstance(low, int) else None), "place")
    if isinstance(result, Array) and isinstance(low, int) and isinstance(high, int) and endpoint is not None:
        result.bounds = fitted(Drawn((low, high - (not endpoint))), result.dtype)
    return result


def _population(a: object) -> Array:
    """A number stands for the integers below it."""
    if isinstance(a, (int, Poly)) or (isinstance(a, Opaque) and a.kind is int):
        count = read("Size", a)
        bounds = Drawn((0, count - 1)) if isinstance(count, int) else None
        return new_array(Shape([count]), INT64).but(bounds=bounds)
    items = operand(a)
    if not items.shape.known_dims:
        raise Undecided
    return new_array(items.shape, items.dtype)


@numpy_op("numpy.random.choice", "numpy.random.Generator.choice")
def choice(a: object, size: object = None, replace: Flag = True, p: object = None) -> Array | Opaque:
    items = _population(a)
    if size is None and items.shape.rank == 1 and items.dtype.within(INTEGER):
        return Opaque(int)
    if size is None or _may_be_none(size):
        return Opaque()
    return items.but(shape=read("Sizes", size) + items.shape[1:], bounds=items.bounds if p is None else None)


@numpy_op("numpy.random.permutation", "numpy.random.Generator.permutation")
def permutation(x: object) -> Array:
    return _population(x)


@numpy_op("numpy.random.dirichlet", "numpy.random.Generator.dirichlet")
def dirichlet(alpha: object, size: Sizes | Opaque | None = None) -> Array:
    draws = Shape() if size is None else Shape.unknown() if isinstance(size, Opaque) else size
    return new_array(draws + as_array(alpha).shape[-1:], FLOAT64)


@numpy_op("numpy.random.multivariate_normal", "numpy.random.Generator.multivariate_normal")
def multivariate_normal(mean: object, cov: object, size: Sizes | Opaque | None = None) -> Array:
    return dirichlet(mean, size)
