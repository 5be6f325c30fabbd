"""Dicts and sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapecheck import limits
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, fresh
from shapecheck.interpreter import registries
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import join, only_if, summary
from shapecheck.interpreter.path_condition import Truth, either
from shapecheck.interpreter.protocols import PROTOCOLS
from shapecheck.interpreter.semantics import attributes, calls, flow, havoc, iteration, subscripts
from shapecheck.interpreter.values import (
    CONSTANTS,
    ITEMS,
    MISSING,
    OPEN,
    Choice,
    Dict,
    Instance,
    Items,
    List,
    Spread,
    Test,
    Unknown,
    Value,
    any_items,
    as_items,
)

_NOT_A_KEY = (Unknown, Poly, Choice, List, Dict, slice)


def key_of(value: Value) -> Value:
    """The hashable form of a key, or MISSING if we cannot tell it from other keys."""
    kind = type(value)
    if kind in CONSTANTS:
        return value
    if type(value) is tuple:
        return MISSING if any(key_of(part) is MISSING for part in value) else value
    if type(value) is Shape:
        return value.head if value.concrete else MISSING
    if type(value) is Instance and type(value.payload) in (str, int, tuple):
        return key_of(value.payload)
    if (
        type(value) is Instance
        and not isinstance(value.cls, type)
        and attributes.defines(value.cls, "__eq__")
    ):
        return MISSING
    vague = kind in PROTOCOLS and not PROTOCOLS[kind].is_key(value)
    return MISSING if vague or kind in _NOT_A_KEY else value


def lookup(f: Frame, mapping: Dict, key: Value) -> Value:
    """The value, MISSING, or a choice of the two."""
    if type(key) is Choice:
        return flow.map_choice(f, key, lambda option: lookup(f, mapping, option))
    cells, hashable = mapping.cells, key_of(key)
    if hashable is MISSING:
        if not cells:
            return MISSING
        f.ctx.control.may_raise += 1
        # A large table of ints is a vocabulary.
        if cells.get(OPEN) is int and {type(each) for each in cells.values() if each is not int} <= {
            int,
            Poly,
        }:
            value: Value = fresh(minimum=None)
        elif OPEN in cells or (len(cells) > 16 and set(map(type, cells.values())) != {int}):
            value = Unknown(parents=(key,))
        else:
            value = summary([flow.without(f, value, MISSING) for value in cells.values()])
        return Choice(Test(("in", mapping, id(key), len(cells)), (key,)), value, MISSING)
    if mapping in f.ctx.imports.registries and hashable not in cells:
        registries.fill(f, mapping, hashable)
    value = cells.get(hashable, MISSING)
    if value is MISSING and OPEN in cells:
        value = Choice(Test(), Unknown(name=key if isinstance(key, str) else "_"), MISSING)
        f.write(mapping, hashable, value)
    return f.resolve(value)


def presence(f: Frame, value: Value) -> Truth:
    """Whether what `lookup` gave is there."""
    value = f.resolve(value)
    if type(value) is Choice:
        return either(value.test, presence(f, value.then), presence(f, value.otherwise))
    return value is not MISSING


def store(f: Frame, mapping: Dict, key: Value, value: Value) -> None:
    """Storing MISSING deletes."""
    _lose_views(f, mapping)
    hashable = key_of(key)
    if hashable is not MISSING and (len(mapping.cells) < limits.MAX_ITEMS or hashable in mapping.cells):
        f.write(mapping, hashable, value)
        return
    if hashable is MISSING and (mapping.type not in (set, frozenset) or value is MISSING):
        f.ctx.budget.steps -= len(mapping.cells) // 4
        for known, old in list(mapping.cells.items()):
            if known is not OPEN:
                f.write(mapping, known, summary([old, value]))
    if value is not MISSING:
        is_numbered = type(value) in (int, Poly) and mapping.cells.get(OPEN, int) is int
        f.write(mapping, OPEN, int if is_numbered else True)


def _lose_views(f: Frame, mapping: Dict) -> None:
    for view in f.ctx.views.get(mapping, ()):
        if isinstance(view, List):
            f.write(view, ITEMS, any_items())
        else:
            havoc.forget(f, [view])


def update(f: Frame, mapping: Dict, entries: dict[Any, Value]) -> None:
    _lose_views(f, mapping)
    if OPEN in entries:
        store(f, mapping, Unknown(), Unknown())
    for key, value in entries.items():
        if type(value) is Choice:
            value = (
                flow.without(f, value, MISSING, mapping.cells.get(key, MISSING))
                if key in mapping.cells
                else value
            )
        if key is not OPEN:
            f.write(mapping, key, value)


def project(f: Frame, mapping: Dict, part: Callable[[Value, Value], Value]) -> Items:
    """`part(key, value)` for each entry."""
    entries = []
    for key, value in _ordered(mapping):
        present = key is not OPEN and presence(f, value)
        if present is True:
            entries.append(part(key, value))
        elif present is not False:
            entries.append(only_if(present, part(key, flow.without(f, value, MISSING))))
    if OPEN in mapping.cells or mapping in f.ctx.imports.registries:
        entries.append(Spread(part(Unknown(), Unknown())))
    return as_items(entries)


def _ordered(mapping: Dict) -> list[tuple[Any, Value]]:
    """A set of ints has the order that adding them one by one gives."""
    entries = list(mapping.cells.items())
    if mapping.type in (set, frozenset) and all(isinstance(key, int) for key, _ in entries):
        return [(key, mapping.cells[key]) for key in set(list(mapping.cells))]  # noqa: C414
    return entries


def entries_of(f: Frame, value: Value) -> dict[Any, Value]:
    """The cells that `dict(value)` would have. The caller must not change them."""
    if type(value) is Choice:
        value = flow.without(f, value, None)
    if type(value) is Choice:
        then, otherwise = entries_of(f, value.then), entries_of(f, value.otherwise)
        if OPEN in then or OPEN in otherwise:
            return {OPEN: True}
        return {
            key: join(value.test, then.get(key, MISSING), otherwise.get(key, MISSING))
            for key in then | otherwise
        }
    if type(value) is Instance and type(value.payload) is Dict:
        value = value.payload
    if type(value) is Dict:
        return {**value.cells, OPEN: True} if value in f.ctx.imports.registries else value.cells
    if type(value) is Unknown:
        return {OPEN: True}
    keys = attributes.special(f, value, "keys") if type(value) is Instance else MISSING
    result = Dict()
    for entry in iteration.items_of(f, value if keys is MISSING else calls.call(f, keys, (), {})):
        item = entry.item if type(entry) is Spread else entry
        key, item = (
            iteration.unpack(f, item, 2, None) if keys is MISSING else (item, subscripts.get(f, value, item))
        )
        _store_entry(f, result, entry, key, item)
    return result.cells


def set_of(f: Frame, items: Items, kind: type = set) -> Dict:
    result = Dict(type=kind)
    f.ctx.domain.compared(f, items)
    for entry in items:
        _store_entry(f, result, entry, entry.item if type(entry) is Spread else entry, True)
    return result


def _store_entry(f: Frame, mapping: Dict, entry: Value, key: Value, value: Value) -> None:
    if type(entry) is Spread:
        old = MISSING if key_of(key) is MISSING else mapping.cells.get(key_of(key), MISSING)
        value = join(entry.test or Test(), value, old)
    store(f, mapping, key, value)
