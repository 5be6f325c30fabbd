"""The state at the head of a loop that runs an unknown number of times."""

from __future__ import annotations

from typing import Any

from shapecheck import limits
from shapecheck.algebra.compare import at_least
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, has_role, in_role, symbol_of
from shapecheck.interpreter.joining import cover, elements, join_cell, same, shared_start, summary
from shapecheck.interpreter.protocols import PROTOCOLS
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    OPEN,
    Choice,
    Dict,
    DomainKey,
    Function,
    Instance,
    Items,
    List,
    Method,
    Spread,
    Test,
    Unknown,
    Value,
    alternatives,
    any_items,
    as_items,
    is_cache,
)


def widen_cell(key: object, entry: Any, start: Any, end: Any) -> Any:
    """Covers what a cell held on entering the loop, and at the end of an iteration from `start`."""
    if key is ITEMS:
        return _widen_items(entry, start, end)
    if key is OPEN or type(key) is DomainKey:
        return join_cell(Test(), key, entry, end)
    covering = summary([entry, end])
    return (
        in_role(covering, "counter")
        if type(entry) is int and type(covering) is Poly and _counts(end)
        else covering
    )


def _counts(end: Value) -> bool:
    return type(end) is int or (type(end) is Poly and has_role(end, "counter"))


def foresee_cell(key: object, before: Any, now: Any, *, is_counter: bool) -> Any:
    """What a cell that an iteration has changed is likely to widen to, if it holds or collects numbers."""
    if key is ITEMS:
        added = elements(now[len(before) :]) if shared_start(before, now) == len(before) else []
        item = _any_number(summary(added), is_counter=True) if added else MISSING
        return now if item is MISSING else as_items((*now, Spread(item)))
    value = _any_number(now, is_counter=is_counter)
    return now if value is MISSING else value


def _any_number(value: Value, *, is_counter: bool) -> Value:
    """MISSING for what is no number. A known int may be a size, and is kept unless it counts."""
    options = alternatives(value)
    is_open = is_counter or any(type(option) in (Poly, Unknown) for option in options)
    for option in options:
        is_bare = type(option) is Unknown and not (option.array or option.cells)
        if not (is_bare or type(option) in (Poly, float) or (is_open and isinstance(option, int))):
            return MISSING
    covering = cover(list(options))
    return in_role(covering, "counter") if type(covering) is Poly and all(map(_counts, options)) else covering


def give_up_cell(key: object, value: object) -> Any:
    """Covers anything that the cell could hold."""
    if key is ITEMS:
        return any_items()
    if type(key) is DomainKey:
        return key.anything(value)
    return key is OPEN or Unknown()


def _widen_items(entry: Items, start: Items, end: Items) -> Items:
    if type(entry) is tuple and type(end) is tuple and len(entry) == len(end):
        return tuple(summary(pair) for pair in zip(entry, end))
    whole = end[0] if len(end) == 1 else None
    if type(whole) is Spread and not whole.test and type(entry) is tuple and whole.count == len(entry):
        # Only the places of its items were lost.
        return as_items((Spread(summary([*entry, whole.item]), count=whole.count),))
    shared = shared_start(entry, end)
    added = list(end[shared:])
    # What earlier passes added is a special case of what this one did.
    if (
        start
        and len(added) > 1
        and type(added[0]) is Spread
        and added[0].test is None
        and added[0] is start[-1]
    ):
        del added[0]
    return as_items((*entry[:shared], Spread(summary(elements((*entry[shared:], *added))))))


class Likeness:
    """Whether two values are the same but for the unknowns made since `serial` and `clock`."""

    def __init__(self, serial: int = 0, clock: int = 0) -> None:
        self.serial = serial
        self.clock = clock

    def covers(self, a: Value, b: Value) -> bool:
        """Whether each value that `b` may be is like one that `a` may be."""
        return all(any(self(ours, theirs) for ours in alternatives(a)) for theirs in alternatives(b))

    def __call__(self, a: Value, b: Value, depth: int = limits.WIDENING_DEPTH) -> bool:
        if same(a, b):
            return True
        if type(a) is Unknown and a.kind is None and a.born >= self.clock:
            return True
        if isinstance(a, Poly):
            return isinstance(b, Poly) and self._is_new(a) and self._is_new(b) and self._no_less(a, b)
        if type(a) is not type(b):
            return False
        if not depth:
            return type(a) is Instance and type(b) is Instance and a.cls is b.cls
        return self._alike(a, b, depth - 1)

    def _alike(self, a: Value, b: Any, depth: int) -> bool:
        """`b` is of the same type as `a`."""
        kind = type(a)
        if type(a) is Shape:
            return bool(a.run) == bool(b.run) and self(a.head, b.head) and self(a.tail, b.tail)
        if isinstance(a, tuple):
            return len(a) == len(b) and all(self(x, y, depth + 1) for x, y in zip(a, b))
        if type(a) is Choice:
            return self(alternatives(a), alternatives(b), depth)
        if type(a) is Spread:
            return (a.test is None) == (b.test is None) and self(a.item, b.item, depth)
        if type(a) is Unknown:
            return bool(a.kind is b.kind and a.born >= self.clock)
        if isinstance(a, (Instance, List, Dict)):
            if type(a) is Instance and not (a.cls is b.cls and self(a.payload, b.payload, depth)):
                return False
            same_keys = a.cells.keys() == b.cells.keys()
            return same_keys and all(
                self(value, b.cells[key], depth) for key, value in a.cells.items() if not is_cache(key)
            )
        if type(a) is Method:
            return a.function is b.function and self(a.receiver, b.receiver, depth)
        if type(a) is Function:
            return a.node is b.node
        return kind in PROTOCOLS and PROTOCOLS[kind].alike(a, b, self)

    def _is_new(self, size: Poly) -> bool:
        return any(symbol.serial >= self.serial for symbol in size.symbols)

    @staticmethod
    def _no_less(a: Poly, b: Poly) -> bool:
        """A counter that was taken to be positive must not turn out to be otherwise."""
        symbol = symbol_of(a)
        if symbol and symbol.minimum is not None:
            return bool(at_least(b, symbol.minimum))
        signed_a, signed_b = (any(part.minimum is None for part in size.symbols) for size in (a, b))
        return signed_a or not signed_b
