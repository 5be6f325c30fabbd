"""The items of a dataset, and their default collation. `intrinsics/batches.pyi` describes each function."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeGuard

from shapecheck import limits
from shapecheck.algebra.compare import differ
from shapecheck.algebra.dtypes import BOOL, FLOAT64, INT64, REAL, DType
from shapecheck.algebra.errors import DTypeError, ShapeError
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import fresh, in_role
from shapecheck.algebra.tensor import CONTIGUOUS, TensorInfo
from shapecheck.interpreter import unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import elements
from shapecheck.interpreter.natives import native
from shapecheck.interpreter.semantics import calls, fixed_points, iteration, mappings, subscripts
from shapecheck.interpreter.stdlib import iterables
from shapecheck.interpreter.values import (
    OPEN,
    Choice,
    Class,
    Dict,
    Instance,
    Items,
    List,
    Spread,
    Unknown,
    Vague,
    Value,
    as_items,
    external,
    make_tuple,
)
from shapecheck.libraries import intrinsics
from shapecheck.rules.lib.constants import stored
from shapecheck.tensors import lowering, ops, reporting
from shapecheck.tensors.axes.identity import mark_batch
from shapecheck.tensors.state import modes_of
from shapecheck.tensors.values import INFO, Tensor, numeric_view

_PAD_HINT = "pad the items to one size in a collate_fn"


def _offered(function: Callable[..., Value]) -> Callable[..., Value]:
    return native(f"shapecheck.intrinsics.batches.{function.__name__}")(function)


@_offered
def typical(f: Frame, make_item: Value) -> List:
    made: list[Value] = [Unknown()]
    fixed_points.fixed_point(f, lambda: made.append(_another(f, calls.call(f, make_item, (), {}))))
    return List(Vague((Spread(made[-1]),)))


@_offered
def repeated(f: Frame, typical: List, count: Value) -> List:
    item = _another(f, elements(typical.items)[0])
    return List(Vague((Spread(item, count=iterables.as_size(f, count)),)))


@_offered
def listed(f: Frame, typical: List, count: Value) -> List:
    if not isinstance(count, int) or count > limits.LISTED_BATCH_ITEMS:
        return List(Vague((Spread(elements(typical.items)[0], count=iterables.as_size(f, count)),)))
    return List(tuple(_another(f, elements(typical.items)[0]) for _ in range(count)))


@_offered
def any_place(f: Frame) -> Value:
    return in_role(fresh(), "place")


@_offered
def last_sizes(f: Frame, batch_size: Value, rest: Value) -> Value:
    consulted, scenario = f.ctx.trace.consulted, f.ctx.scenario
    if isinstance(rest, int):
        consulted.update(f"even batches of {name}" for name in getattr(batch_size, "options", ()) if not rest)
        return (rest,) if rest else ()
    if isinstance(batch_size, int) and batch_size > 1:
        consulted.add("last_batch")
        if sizes := (int(batch_size) - 1,) * scenario.short_batch + (1,) * scenario.batch_of_one:
            return sizes
    return (fresh(minimum=1),)


def _another(f: Frame, item: Value, depth: int = limits.ITEM_DEPTH) -> Value:
    """An item like this one, with tensors, containers and unknowns of its own."""
    item = numeric_view(item) or f.resolve(item)
    inner = partial(_another, f, depth=depth - 1)
    if not depth:
        return Unknown()
    if type(item) is Tensor:
        sample = iteration.sample(f, item)
        assert type(sample) is Tensor
        copy = Tensor(ops.info_of(f, sample), item.origin, item.base or item)
        copy.cls = item.cls
        return copy
    if type(item) is tuple:
        return tuple(map(inner, item))
    if type(item) is List:
        return List(_each(item.items, inner), item.type)
    if type(item) is Dict:
        return Dict({key: inner(part) for key, part in item.cells.items()}, item.type)
    if _is_record(item):
        fields = inner(item.payload)
        return calls.call(f, item.cls, fields, {}) if type(fields) is tuple else Unknown()
    return iteration.sample(f, item)


def _fields(record: Instance) -> Items:
    assert type(record.payload) is tuple
    return record.payload


def _is_record(item: Value) -> TypeGuard[Instance]:
    return (
        type(item) is Instance
        and type(item.payload) is tuple
        and type(item.cls) is Class
        and bool(item.cls.maker)
    )


def _each(items: Items, change: Callable[[Value], Value]) -> Items:
    return as_items(
        [
            Spread(change(entry.item), test=entry.test, count=entry.count)
            if type(entry) is Spread
            else change(entry)
            for entry in items
        ]
    )


def _outline(f: Frame, item: Value, depth: int = limits.ITEM_DEPTH) -> Hashable:
    """What must be alike in the items of a batch, or None if that is not known."""
    item = f.resolve(item)
    if type(item) is Tensor:
        shape = ops.info_of(f, item).shape
        return shape.head if shape.concrete else None
    if (
        type(item) is Choice
        or type(item) is Spread
        or (type(item) is Unknown and item.kind is None)
        or not depth
    ):
        return None
    if type(item) is Dict:
        parts = None if OPEN in item.cells else [item.cells[key] for key in sorted(item.cells, key=str)]
    elif type(item) is List:
        parts = list(item.items)
    elif type(item) is tuple:
        parts = list(item)
    elif _is_record(item):
        parts = list(_fields(item))
    else:
        return ()
    outlines = tuple(_outline(f, part, depth - 1) for part in parts or ())
    return None if parts is None or None in outlines else outlines


@_offered
def is_exact(f: Frame, items: List) -> bool:
    return all(_outline(f, item) is not None for item in elements(items.items))


@_offered
def forced_together(f: Frame, items: List, batch_size: Value) -> Value:
    if type(items.items) is not tuple or not isinstance(batch_size, int) or batch_size < 1:
        return None
    outlines = [_outline(f, item) for item in items.items]
    even_batches = sum(count // batch_size for count in Counter(outlines).values())
    if None in outlines or even_batches >= len(outlines) // batch_size:
        return None
    return List(tuple(dict(zip(outlines, items.items)).values())[:2])


@_offered
def collate(f: Frame, items: Value) -> Value:
    # Picking the columns does not make the iterations of the loop over the batches differ.
    control = f.ctx.control
    signals = control.unroll_signals, control.key_sum
    batch = _collated(
        f, iteration.items_of(f, items), limits.ITEM_DEPTH, tuple if type(items) is tuple else list
    )
    control.unroll_signals, control.key_sum = signals
    return batch


def _collated(f: Frame, items: Items, depth: int, holder: type) -> Value:
    """As in torch, the first item decides what is done with all. Strings stay in their `holder`."""
    items = _each(items, lambda item: numeric_view(item) or unknowns.collapsed(f.ctx.knowledge, item))
    first: Value = elements(items)[0] if items and depth else Unknown()
    number = unknowns.numeric_kind(f.ctx.knowledge, first)
    if type(first) is Tensor:
        return _stacked(f, items)
    if number is not None:
        return _of_numbers(f, items, number)
    if type(first) is str or (type(first) is Unknown and first.kind is str):
        return List(items) if holder is list else make_tuple(items)
    if type(first) is Dict:
        keys = [
            key for key, part in first.cells.items() if key is not OPEN and mappings.presence(f, part) is True
        ]
        columns: dict[Any, Value] = {key: _column(f, items, key, depth, list) for key in keys}
        return Dict(columns if len(keys) == len(first.cells) else {**columns, OPEN: True}, first.type)
    if _is_record(first):
        return calls.call(f, first.cls, _columns(f, items, len(_fields(first)), depth), {})
    if type(first) in (tuple, List) and isinstance(length := iteration.length(f, first), int):
        lengths = [iteration.length(f, item) for item in elements(items)]
        other = next((other for other in lengths if isinstance(other, int) and other != length), None)
        if other is None:
            return List(_columns(f, items, length, depth))
        return _refuse(f, f"sequences of {length} and {other} elements", length, other, ())
    if lowering.is_image(first):
        hint = "give the dataset a transform that ends in a tensor, such as ToTensor()"
        error = DTypeError("cannot put PIL images in a batch", hint=hint, raises=TypeError)
        reporting.fail(f, error, "default_collate")
        return Unknown(why=("an error was reported", f.site))
    unknown = Unknown(why=getattr(first, "why", None) or ("the items of the dataset are not known", f.site))
    info = TensorInfo.unknown().but(shape=Shape([iteration.count_of(items)]) + Shape.unknown())
    # Data that the program has not been seen to move is where it was loaded.
    unknown.array = Tensor(
        info if f.ctx.without_caller else info.but(device=modes_of(f).default_device), unknown
    )
    return unknown


def _column(f: Frame, items: Items, key: Value, depth: int, holder: type) -> Value:
    return _collated(f, _each(items, lambda item: subscripts.get(f, item, key)), depth - 1, holder)


def _columns(f: Frame, items: Items, count: int, depth: int) -> Items:
    return tuple(_column(f, items, place, depth, tuple) for place in range(count))


def _stacked(f: Frame, items: Items) -> Value:
    def as_tensor(item: Value) -> Value:
        is_array = type(item) is Tensor and item.cells[INFO].kind == "array"
        return calls.call(f, external("torch.as_tensor"), (item,), {}) if is_array else item

    items = _each(items, as_tensor)
    tensors = [item for item in items if type(item) is Tensor]
    first, *others = [ops.info_of(f, tensor).shape for tensor in tensors] or [Shape()]
    for tensor, other in zip(tensors[1:], others):
        if not (first.run or other.run) and (first.rank != other.rank or any(map(differ, first, other))):
            ours, theirs = next((pair for pair in zip(first, other) if differ(*pair)), (None, None))
            return _refuse(f, f"tensors of shapes {first} and {other}", ours, theirs, (tensors[0], tensor))
    batch = calls.call(f, external("torch.stack"), (List(items),), {})
    return mark_batch(intrinsics.made_by(f, batch, "default_collate"))


def _of_numbers(f: Frame, items: Items, first: type) -> Tensor:
    kinds = {unknowns.numeric_kind(f.ctx.knowledge, item) for item in elements(items)}
    dtype: DType = (
        FLOAT64 if first is float else INT64 if kinds == {int} else BOOL if kinds == {bool} else REAL
    )
    known = len(items) <= limits.TENSOR_VALUES and all(isinstance(item, (int, float)) for item in items)
    values = stored(items, dtype) if known else None
    shape = Shape([f.ctx.knowledge.size(iteration.count_of(items))])
    info = TensorInfo(shape, dtype, modes_of(f).default_device, grad=False, strides=CONTIGUOUS, values=values)
    return Tensor(info, ops.Origin(f, "default_collate", []))


def _refuse(f: Frame, what: str, expected: object, actual: object, operands: tuple[Tensor, ...]) -> Unknown:
    error = ShapeError(f"cannot put {what} in one batch", expected, actual, hint=_PAD_HINT)
    reporting.fail(f, error, "default_collate", operands)
    return Unknown(why=("an error was reported", f.site))
