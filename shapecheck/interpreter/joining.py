"""One value for what several paths hold."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import chain, compress, count, repeat, takewhile
from operator import is_not
from typing import Any

from shapecheck import limits
from shapecheck.algebra.compare import at_least
from shapecheck.algebra.dims import AnyDim, axis_of, make_dim, name_of, size_of
from shapecheck.algebra.shapes import Run, Shape
from shapecheck.algebra.sizes import Poly, fresh
from shapecheck.interpreter.path_condition import either
from shapecheck.interpreter.protocols import PROTOCOLS
from shapecheck.interpreter.values import (
    CONSTANTS,
    ITEMS,
    MISSING,
    OPEN,
    Choice,
    Dict,
    DomainKey,
    Items,
    List,
    Mutable,
    Number,
    Spread,
    Test,
    Unknown,
    Vague,
    Value,
    alternatives,
    as_items,
    contents,
)


def same(a: Value, b: Value) -> bool:
    if a is b:
        return True
    kind = type(a)
    if kind is not type(b):
        return isinstance(a, int) and isinstance(b, int) and bool not in (kind, type(b)) and a == b
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(same, a, b))
    return (kind in CONSTANTS or kind is Poly or kind is Shape) and a == b


def join(test: Test, then: Value, otherwise: Value) -> Value:
    """`then` if the test holds, and `otherwise` if not."""
    if type(then) is Choice and then.test.key == test.key:
        then = then.then if then.test.positive == test.positive else then.otherwise
    if type(otherwise) is Choice and otherwise.test.key == test.key:
        otherwise = otherwise.otherwise if otherwise.test.positive == test.positive else otherwise.then
    if same(then, otherwise):
        return then
    if type(then) is tuple and type(otherwise) is tuple and len(then) == len(otherwise):
        return tuple(join(test, a, b) for a, b in zip(then, otherwise))
    choice = Choice(test, then, otherwise)
    return choice if choice.count <= limits.MAX_CHOICES else summary(alternatives(choice))


def join_cell(test: Test, key: object, then: Any, otherwise: Any) -> Any:
    """The key tells what a cell holds: items, a domain's record, or a value."""
    if then is otherwise:
        return then
    if key is ITEMS:
        return _join_items(test, then, otherwise)
    if key is OPEN:
        return int if {then, otherwise} == {int, MISSING} else True
    if type(key) is DomainKey and key.join:
        return key.join(then, otherwise)
    return join(test, then, otherwise)


def _join_items(test: Test, then: Items, otherwise: Items) -> Items:
    shared = shared_start(then, otherwise)
    first, second = as_items(then[shared:]), as_items(otherwise[shared:])
    if type(first) is tuple and type(second) is tuple and len(first) == len(second):
        return as_items((*then[:shared], *map(join, repeat(test), first, second)))
    match first, second:
        case [Spread(test=None) as one], [Spread(test=None) as other] if not (one.run or other.run):
            # `only_if` cannot keep the test for items of unknown number.
            length = one.count if one.count == other.count else None
            return as_items((*then[:shared], Spread(join(test, one.item, other.item), count=length)))
    if len(first) + len(second) > 4 * limits.MAX_CHOICES:
        return as_items((*then[:shared], Spread(summary(elements((*first, *second))))))
    sides = [only_if(side, entry) for side, entries in ((test, first), (~test, second)) for entry in entries]
    return as_items((*then[:shared], *sides))


def shared_start(a: Items, b: Items) -> int:
    """How many of the first items are the very same."""
    return next(compress(count(), map(is_not, a, b)), min(len(a), len(b)))


def only_if(test: Test, entry: Value) -> Spread:
    if type(entry) is not Spread:
        return Spread(entry, test=test)
    if entry.test is None:
        return Spread(entry.item)
    both = either(test, entry.test, False)
    return Spread(entry.item, test=both if type(both) is Test else Test())


def elements(items: Items) -> list[Value]:
    return [entry.item if type(entry) is Spread else entry for entry in items]


def summary(values: Sequence[Value]) -> Value:
    """One value that covers all of these, and depends on no test."""
    if len(values) > 4 * limits.MAX_CHOICES:
        ints = [value for value in values if type(value) is int]
        values = [min(ints), max(ints)] if len(ints) == len(values) else values
    present: list[Value] = []
    absent = {}
    for value in values:
        for option in alternatives(value):
            if option is None or option is MISSING:
                absent[option] = True
            elif len(present) > limits.MAX_CHOICES or not any(map(same, present, repeat(option))):
                present.append(option)
    covering = cover(present) if present[1:] else next(iter(present or absent or [Unknown()]))
    for option in (None, MISSING) if absent else ():
        if covering is not option and option in absent:
            covering = Choice(Test(), covering, option)
    return covering


def cover(values: list[Value]) -> Value:
    """A new value that stands for any of these, which are no choices."""
    first = values[0]
    kinds = {value.kind if type(value) is Unknown else type(value) for value in values}
    if len(kinds) == 1 and (protocol := PROTOCOLS.get(type(first))):
        return protocol.cover(values)
    tuples = [value for value in values if isinstance(value, tuple)]
    if kinds == {tuple} and len(set(map(len, tuples))) == 1:
        return tuple(summary(column) for column in zip(*tuples))
    if kinds in ({bool}, {str}, {float}):
        return Unknown(kinds.pop(), tuple(values))
    sizes = [value for value in values if isinstance(value, (int, Poly)) and type(value) is not bool]
    if len(sizes) == len(values):
        least = min((size for size in sizes if isinstance(size, int)), default=0)
        natural = least >= 0 and all(at_least(size, least) for size in sizes)
        return fresh(minimum=least if natural else None)
    if all(kind is not None and issubclass(kind, (int, float, Poly, Number)) for kind in kinds):
        return Unknown(Number, tuple(values))
    if len(values) <= 3 and all(
        isinstance(value, Mutable) and type(value) is not Unknown for value in values
    ):
        return reduce(lambda a, b: Choice(Test(), a, b), values)
    containers = [value for value in values if isinstance(value, (List, Dict))]
    covering: Mutable
    if kinds in ({List}, {Dict}) and (rows := _as_rows(containers)):
        columns, model = [summary(column) for column in zip(*rows)], containers[0]
        if type(model) is List:
            covering = List(tuple(columns), model.type)
        else:
            covering = Dict(dict(zip(model.cells, columns)), model.type)
    else:
        why = first.why if type(first) is Unknown else None
        covering = Unknown(parents=tuple(values[: limits.MAX_CHOICES]), why=why)
    if containers:
        covering.covered = containers
    return covering


def _as_rows(containers: list[List | Dict]) -> list[Items] | None:
    """The contents of lists of one length, or dicts with the same keys, if none holds a container."""
    layouts = {
        (item.type, len(item.items) if type(item) is List else tuple(item.cells)) for item in containers
    }
    rows = [contents(item) for item in containers]
    flat = not any(type(value) in (List, Dict, Spread, Choice) for row in rows for value in row)
    return rows if len(layouts) == 1 and flat else None


def join_shapes(a: Shape, b: Shape) -> Shape:
    if a == b:
        return a
    if a.run is b.run and len(a.head) == len(b.head) and len(a.tail) == len(b.tail):
        return Shape(
            map(_join_dims, a.head_dims, b.head_dims), a.run, map(_join_dims, a.tail_dims, b.tail_dims)
        )
    # The ranks may differ. What the two end with stays, and then what they start with.
    ends = zip(*(reversed(shape.tail_dims if shape.run else shape.head_dims) for shape in (a, b)))
    pairs = list(ends)
    while pairs and pairs[-1][0] != pairs[-1][1]:
        pairs.pop()
    room = min(len(a.known_dims), len(b.known_dims)) - len(pairs)
    head = [x for x, _ in takewhile(lambda pair: pair[0] == pair[1], zip(a.head_dims[:room], b.head))]
    # Both have that many dims, wherever they lie.
    pairs += [(fresh(), fresh()) for _ in range(room - len(head))]
    return Shape(head, Run(), [_join_dims(x, y) for x, y in reversed(pairs)])


def _join_dims(a: AnyDim, b: AnyDim) -> AnyDim:
    size = size_of(a)
    if a != b:
        size = fresh()
        (symbol,) = size.symbols
        symbol.joined = True
    return make_dim(
        size,
        name_of(a) if name_of(a) == name_of(b) else None,
        axis_of(a) if axis_of(a) is axis_of(b) and a == b else None,
    )


def concatenate(*parts: Items) -> Items:
    if sum(map(len, parts)) > limits.MAX_ITEMS:
        total = sum(entry.count if type(entry) is Spread else 1 for part in parts for entry in part)
        kinds = {getattr(item, "kind", type(item)) for part in parts for item in elements(part)}
        are_numbers = kinds <= {int, float, Number}
        return Vague((Spread(Unknown(Number if are_numbers else None), count=total),))
    entries = (*parts[0], *parts[1]) if len(parts) == 2 else tuple(chain.from_iterable(parts))
    return entries if all(type(part) is tuple for part in parts) else as_items(entries)
