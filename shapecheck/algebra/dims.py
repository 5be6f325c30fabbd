"""Dims: a size, with the name and the axis that it may have.

Rules compute with plain sizes. A `Shape` keeps each dim beside its size, and the shared helpers pass it on.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from shapecheck import limits
from shapecheck.algebra.errors import DimNameError
from shapecheck.algebra.sizes import Size, product


class Name(str):
    """The name of a spec's variable, given to a dim. It selects the dim, but never clashes."""

    __slots__ = ()


class ArgumentName(Name):
    """A `Name` that a real tensor has, inside a function with `names=True`."""

    __slots__ = ()


# Marks a dim of size 1 that the author inserted into a named tensor, as in `a[:, None]`. Users never see it.
NEW_AXIS = Name("")


class Axis:
    """What a dim runs over. Two dims with one `Axis` run over the same things, and equal sizes do not say so.

    origin: the op that made it, if the checker saw one.
    parts: the dims that were merged to make it, outermost first.
    inserted: it has size 1, and the author put it there.
    batch: it runs over the samples of a batch.
    label, named_at: what the author calls it, and where.
    """

    __slots__ = ("batch", "inserted", "label", "named_at", "origin", "parts")

    def __init__(self, origin: Any = None, parts: tuple[AnyDim, ...] = (), *, inserted: bool = False) -> None:
        self.origin = origin
        self.parts = parts
        self.inserted = inserted
        self.batch = False
        self.label = ""
        self.named_at: Any = None


def _on_size(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """An operator of `Dim`, and its reflected form."""
    return (
        lambda dim, other: operation(dim.size, size_of(other)),
        lambda dim, other: operation(other, dim.size),
    )


class Dim:
    """Treat it as frozen. It compares and computes as its size, since users get one from `GetDimF`."""

    __slots__ = ("axis", "name", "size")

    def __init__(self, size: Size, name: str | None = None, axis: Axis | None = None) -> None:
        self.size = size
        self.name = name
        self.axis = axis

    def __eq__(self, other: Any) -> bool:
        return self.size == size_of(other)

    def __hash__(self) -> int:
        return hash(self.size)

    def __index__(self) -> int:
        return operator.index(self.size)  # type: ignore[arg-type]

    def __bool__(self) -> bool:
        return bool(self.size)

    __add__, __radd__ = _on_size(operator.add)
    __sub__, __rsub__ = _on_size(operator.sub)
    __mul__, __rmul__ = _on_size(operator.mul)
    __truediv__, __rtruediv__ = _on_size(operator.truediv)
    __floordiv__, __rfloordiv__ = _on_size(operator.floordiv)
    __mod__, __rmod__ = _on_size(operator.mod)
    __pow__, __rpow__ = _on_size(operator.pow)
    __lt__, __gt__ = _on_size(operator.lt)
    __le__, __ge__ = _on_size(operator.le)

    def __reduce__(self) -> tuple[Any, ...]:
        return named_dim, (self.name, self.size)

    def __repr__(self) -> str:
        name, size = self.name, str(self.size)
        if self.axis and self.axis.label and (size == "_" or "//" in size):
            size = self.axis.label
        return size if name is None or isinstance(name, Name) or size == name else f"{name}={size}"


# A bare size is a dim that has no name and no known axis.
AnyDim: TypeAlias = "Dim | Size"


def size_of(dim: AnyDim) -> Size:
    return dim.size if isinstance(dim, Dim) else dim


def name_of(dim: object) -> str | None:
    return dim.name if type(dim) is Dim else None


def axis_of(dim: object) -> Axis | None:
    return dim.axis if type(dim) is Dim else None


def make_dim(size: Size, name: str | None, axis: Axis | None) -> AnyDim:
    return size if name is None and axis is None else Dim(size, name, axis)


def named_dim(name: str | None, dim: AnyDim) -> AnyDim:
    """The same dim under another name."""
    return make_dim(size_of(dim), name, axis_of(dim))


def resized(dim: AnyDim, size: Size) -> AnyDim:
    """`size` under the name that `dim` has. With another size, it is no longer the same axis."""
    if not isinstance(dim, Dim):
        return size
    return dim if dim.size == size else make_dim(size, dim.name, None)


def parts_of(dims: Iterable[AnyDim]) -> list[AnyDim]:
    """The dims with each merged one taken apart, and without those of size 1."""
    parts: list[AnyDim] = []
    for dim in dims:
        if (axis := axis_of(dim)) and axis.parts:
            parts += axis.parts
        elif dim != 1:
            parts.append(dim)
    return parts


def merged(dims: Iterable[AnyDim], name: str | None = None) -> AnyDim:
    """The one dim that runs over all of these, the last one fastest."""
    parts = parts_of(dims)
    if len(parts) == 1:
        return named_dim(name, parts[0])
    axis = Axis(parts=tuple(parts)) if 0 < len(parts) <= limits.MAX_RANK else None
    return make_dim(product(map(size_of, parts)), name, axis)


def regrouped_dims(source: Iterable[AnyDim], target: Iterable[AnyDim]) -> list[AnyDim]:
    """The dims of a reshape's result. Each that covers whole dims of the source runs over their axes."""
    parts, dims = parts_of(source), list(target)
    # Once a dim has been split, what lies beyond it is found from the other end.
    for end, places in ((0, range(len(dims))), (-1, range(len(dims) - 1, -1, -1))):
        for place in places:
            if dims[place] == 1:
                continue
            taken: list[AnyDim] = []
            covered: Size = 1
            rest = parts if end == 0 else parts[::-1]
            while covered != dims[place] and len(taken) < len(rest):
                taken.append(rest[len(taken)])
                covered = size_of(taken[-1]) if covered == 1 else covered * size_of(taken[-1])
            if covered != dims[place]:
                break
            parts = parts[len(taken) :] if end == 0 else parts[: -len(taken)]
            dims[place] = make_dim(
                covered, name_of(dims[place]), axis_of(merged(taken if end == 0 else taken[::-1]))
            )
    return dims


def common_name(a: AnyDim, b: AnyDim) -> str | None:
    """The name of two dims that meet. An unnamed one takes the other's name; two different names clash."""
    left, right = name_of(a), name_of(b)
    if left is NEW_AXIS or right is NEW_AXIS:
        return left or right or NEW_AXIS
    if left is None or (isinstance(left, Name) and right is not None and not isinstance(right, Name)):
        return right
    if right is None or left == right or isinstance(right, Name):
        return left
    raise DimNameError(f"lines up dim {left!r} with dim {right!r}", size_of(a), size_of(b))
