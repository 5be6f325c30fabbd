"""The items of an iterable, and its length."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from shapecheck import limits
from shapecheck.algebra.compare import differ
from shapecheck.algebra.dims import AnyDim, axis_of, size_of
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, Size, fresh, symbol_of
from shapecheck.interpreter import unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import concatenate, elements, join_cell, summary
from shapecheck.interpreter.protocols import PROTOCOLS, array_protocol, common_array_protocol
from shapecheck.interpreter.semantics import (
    attributes,
    calls,
    exceptions,
    fixed_points,
    flow,
    generators,
    loops,
    mappings,
    subscripts,
)
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    Choice,
    Class,
    Dict,
    Emit,
    Generator,
    Instance,
    Items,
    IteratorType,
    List,
    ShapeInt,
    Spread,
    Unknown,
    Vague,
    Value,
    alternatives,
    any_items,
    as_items,
)
from shapecheck.interpreter.widening import Likeness

_RANGE_START = 3


def source_of(f: Frame, value: Value) -> Value:
    """What is really iterated: for an object, what its `__iter__` gives."""
    if type(value) is Choice:
        value = flow.without(f, value, None)
    if type(value) is Choice and common_array_protocol(value):
        return unknowns.collapsed(f.ctx.knowledge, value)
    if type(value) is Choice and {type(value.then), type(value.otherwise)} <= {Instance, Generator}:
        return _from_either(value)
    if type(value) is not Instance:
        return value
    method = attributes.special(f, value, "__iter__")
    if method is MISSING:
        return _by_index(f, value) if value.payload is MISSING else value.payload
    iterator = calls.call(f, method, (), {})
    if type(iterator) is not Instance:
        return iterator
    step = attributes.special(f, iterator, "__next__")
    if step is MISSING:
        return Unknown()
    # It stops by raising, at an iteration that we do not work out.
    return _repeatedly(lambda frame: calls.call(frame, step, (), {}))


def _from_either(choice: Choice) -> Generator:
    """As for `tqdm(loader) if is_main else loader`."""

    def produce(f: Frame, emit: Emit) -> None:
        def body(item: Value) -> None:
            emit(item)

        flow.distribute(f, choice, lambda option: loops.for_each(f, option, body))

    return Generator(produce)


def _repeatedly(make_item: Callable[[Frame], Value]) -> Generator:
    def produce(f: Frame, emit: Emit) -> None:
        def body() -> None:
            emit(make_item(f))

        fixed_points.fixed_point(f, body)

    return Generator(produce)


def _by_index(f: Frame, value: Instance) -> Value:
    if attributes.special(f, value, "__getitem__") is MISSING:
        return Unknown(parents=(value,))
    count = length(f, value)
    if not isinstance(count, int):
        return _repeatedly(lambda frame: subscripts.get(frame, value, fresh()))

    def produce(frame: Frame, emit: Emit) -> None:
        def body(index: Value) -> None:
            emit(subscripts.get(frame, value, index))

        loops.for_each(frame, range(count), body)

    return Generator(produce)


def items_of(f: Frame, value: Value) -> Items:
    if type(value) is tuple:
        return value
    value = source_of(f, value)
    if type(value) is List:
        items: Items = value.cells[ITEMS]
        if value.type is IteratorType:
            f.write(value, ITEMS, ())
        return settled(f, items)
    if type(value) is tuple:
        return value
    if (type(value) is str or type(value) is bytes or type(value) is range) and not value[limits.MAX_ITEMS :]:
        return tuple(value)
    if type(value) is range:
        later = fresh(minimum=min(value[_RANGE_START], value[-1]))
        count = (value[-1] - value[0]) // value.step + 1 - _RANGE_START
        return Vague((*value[:_RANGE_START], Spread(later, count=count)))
    if type(value) is Shape:
        return shape_items(f, value)
    if type(value) is Dict:
        return mappings.project(f, value, lambda key, item: key)
    if type(value) is Generator:
        return generators.collect(f, value)
    if array := array_protocol(value):
        return array.rows(f, value)
    if type(value) is Choice and all(
        type(arm) in (tuple, List, Shape, Choice) for arm in (value.then, value.otherwise)
    ):
        joined: Items = join_cell(value.test, ITEMS, items_of(f, value.then), items_of(f, value.otherwise))
        return joined
    if type(value) is Choice and all(type(arm) is Dict for arm in alternatives(value)):
        return items_of(f, Dict(mappings.entries_of(f, value)))
    if type(value) is Class and "_members_" in value.cells:
        return items_of(f, value.cells["_members_"])
    exceptions.note_misuse(f, value)
    f.ctx.control.may_raise += 1
    if type(value) is Unknown:
        item = Unknown(str if value.kind is str else None, (value,), why=value.why)
        return Vague((Spread(item, count=unknowns.length(value)),))
    return any_items(value)


def settled(f: Frame, items: Items) -> Items:
    """With the optional items settled that can be."""
    if type(items) is tuple:
        return items
    kept = []
    for entry in items:
        if type(entry) is not Spread or not entry.test:
            kept.append(entry)
        elif (present := f.ctx.knowledge.decide(entry.test)) is not False:
            kept.append(entry.item if present else entry)
    return as_items(kept)


def shape_items(f: Frame, shape: Shape) -> Items:
    shape = f.ctx.knowledge.shape(shape)
    head = tuple(map(extent, shape.head_dims))
    if shape.run is None:
        return head
    count = f.ctx.knowledge.rank(Shape((), shape.run))
    return Vague((*head, Spread(fresh(), count=count, run=shape.run), *map(extent, shape.tail_dims)))


def extent(dim: AnyDim) -> Size:
    """A dim's size, as the program reads it."""
    size = size_of(dim)
    return ShapeInt.of(size, (dim,) if axis_of(dim) else ()) if isinstance(size, int) else size


def sample(f: Frame, item: Value) -> Value:
    """One of the many that an item stands for, with unknowns of its own."""
    item = f.resolve(item)
    if type(item) is Unknown:
        # It is where the item is, which need not be where the item came from.
        parents = (item,) if item.array or hasattr(item, "covered") else item.parents
        return Unknown(item.kind, parents, why=item.why)
    if type(item) is Poly:
        symbol = symbol_of(item)
        return fresh(minimum=symbol.minimum if symbol else None)
    if type(item) is tuple:
        return tuple(sample(f, part) for part in item)
    return PROTOCOLS[type(item)].sample(f, item) if type(item) in PROTOCOLS else item


def count_of(items: Items) -> Size:
    if type(items) is tuple:
        return len(items)
    total: Size = 0
    for entry in items:
        total += entry.count if type(entry) is Spread else 1
    return total


def with_count(items: Items, count: Size) -> Items:
    """The items, given how many they are."""
    spreads = [entry for entry in items if type(entry) is Spread] if type(items) is Vague else []
    if len(spreads) != 1 or spreads[0].test:
        return items
    counted = Spread(spreads[0].item, count=count - len(items) + 1)
    return Vague(counted if entry is spreads[0] else entry for entry in items)


def sliced(items: Items, start: int) -> Items:
    """Without the first `start` items."""
    if type(items) is tuple or not any(type(entry) is Spread for entry in items[:start]):
        return as_items(items[start:]) if type(items) is Vague else items[start:]
    return Vague((Spread(summary(elements(items))),))


def length(f: Frame, value: Value) -> Value:
    if type(value) is tuple or type(value) is str or type(value) is bytes:
        return len(value)
    if type(value) is range:
        return max(0, -((value.start - value.stop) // value.step))
    if type(value) is List:
        return f.resolve(count_of(settled(f, value.items)))
    if type(value) is Dict:
        return count_of(items_of(f, value))
    if type(value) is Shape:
        return extent(f.ctx.knowledge.rank(value))
    if array := array_protocol(value):
        return array.method(f, value, "__len__")
    if type(value) is Choice:
        return flow.map_choice(f, flow.without(f, value, None), lambda arm: length(f, arm))
    if type(value) is Instance:
        method = attributes.special(f, value, "__len__")
        if method is not MISSING:
            return calls.call(f, method, (), {})
        if value.payload is not MISSING:
            return length(f, value.payload)
    exceptions.note_misuse(f, value)
    return f.resolve(unknowns.length(value)) if type(value) is Unknown else fresh()


def unpack(f: Frame, value: Value, count: int, star: int | None) -> Items:
    """The values for `count` targets, of which the one at `star` takes the rest."""
    if type(value) is tuple and star is None and len(value) == count:
        return value
    if type(value) is Choice:
        value = flow.without(f, value, None)
        if type(value) is Choice:
            parts = flow.distribute(f, value, lambda arm: _unpack_arm(f, arm, count, star))
            return parts if type(parts) is tuple else tuple(Unknown() for _ in range(count))
    after = 0 if star is None else count - star - 1
    if type(value) is Shape and value.run:
        value = f.ctx.domain.constrained(f, partial(_exposed, value, count, star))
    items = items_of(f, value)
    least = sum(type(entry) is not Spread for entry in items)
    too_many = star is None and (least > count or (type(items) is Vague and differ(count_of(items), count)))
    if too_many or (type(items) is tuple and least < count - (star is not None)):
        f.ctx.control.python_errors += 1
        if type(value) in PROTOCOLS:
            targets = f"{count} names" if star is None else f"at least {count - 1} names"
            PROTOCOLS[type(value)].cannot_unpack(f, value, count, targets)
        return tuple(Unknown() for _ in range(count))
    if star is None:
        if type(items) is Vague and all(map(array_protocol, elements(items))):
            f.ctx.knowledge.learn_zero(f.ctx.knowledge.size(count_of(items)) - count, declared=True)
        return tuple(item_at(f, items, place, count) for place in range(count))
    front = [item_at(f, items, place) for place in range(star)]
    back = [item_at(f, items, place) for place in range(-after, 0)]
    return (*front, List(subscripts.slice_items(items, slice(star, -after or None))), *back)


def _unpack_arm(f: Frame, value: Value, count: int, star: int | None) -> Items:
    if type(value) is tuple and star is None and len(value) != count:
        exceptions.throw(ValueError)
    return unpack(f, value, count, star)


def _exposed(shape: Shape, count: int, star: int | None) -> Shape:
    if star is None:
        return shape.with_rank(count) or shape
    shape = shape.exposing(star - 1) if star else shape
    return shape.exposing(star + 1 - count) if star + 1 < count and not star else shape


def item_at(f: Frame, items: Items, index: int, count: int | None = None) -> Value:
    """`items[index]`, which is taken to exist. `count` is the length, if the caller knows it."""
    if type(items) is tuple:
        return f.resolve(items[index])
    passed = items[: index + 1] if index >= 0 else items[index:]
    if len(passed) == abs(index + (index >= 0)) and not any(type(entry) is Spread for entry in passed):
        return f.resolve(items[index])
    if count is not None:
        passed = items[index - count :]
        if len(passed) == count - index and not any(type(entry) is Spread for entry in passed):
            return f.resolve(items[index - count])
    ordered = items if index >= 0 else items[::-1]
    place = index if index >= 0 else -index - 1
    candidates, certain = list[Value](), 0
    for entry in ordered:
        if certain > place:
            break
        if type(entry) is Spread or len(candidates) or certain == place:
            candidates.append(entry)
        certain += type(entry) is not Spread
    return sample(f, any_of(elements(tuple(candidates))))


def any_of(values: list[Value]) -> Value:
    """One of these, and we cannot tell which."""
    alike = Likeness(serial=2**62, clock=2**62)
    if values and type(values[0]) is Instance and all(alike(values[0], value) for value in values[1:]):
        return values[0]
    return summary(values)


def extend(f: Frame, target: List, items: Items) -> None:
    f.write(target, ITEMS, concatenate(target.items, items))
