"""Reading, assigning and deleting `owner[index]`."""

from __future__ import annotations

import ast
from typing import TypeGuard

from shapecheck import limits
from shapecheck.algebra.compare import at_least, larger, smaller
from shapecheck.algebra.errors import Undecided
from shapecheck.algebra.shapes import Run, Shape
from shapecheck.algebra.sizes import Poly, fresh
from shapecheck.interpreter import externals, unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import concatenate, elements, summary
from shapecheck.interpreter.protocols import array_protocol, common_array_protocol
from shapecheck.interpreter.semantics import attributes, calls, exceptions, flow, havoc, iteration, mappings
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    Choice,
    Class,
    Dict,
    External,
    Generic,
    Instance,
    Items,
    List,
    Spread,
    Unknown,
    Vague,
    Value,
    any_items,
    as_items,
    contents,
    make_tuple,
)


def get(f: Frame, owner: Value, index: Value) -> Value:
    if array := array_protocol(owner):
        return array.method(f, owner, "__getitem__", index)
    if type(owner) is Choice:
        owner = flow.without(f, owner, None)
        if type(owner) is not Choice or common_array_protocol(owner):
            return get(f, unknowns.collapsed(f.ctx.knowledge, owner), index)
        return flow.distribute(f, owner, lambda option: get(f, option, index))
    if type(owner) is Dict:
        return _found(f, mappings.lookup(f, owner, index))
    if type(owner) is Instance:
        return _from_instance(f, owner, index)
    if type(owner) is Unknown:
        return _from_unknown(f, owner, index)
    if isinstance(owner, (tuple, List, Shape, str, bytes, range)):
        index = _plain_index(f, index)
        if type(index) is Choice:
            return flow.map_choice(f, index, lambda option: get(f, owner, option))
        return _from_shape(f, owner, index) if isinstance(owner, Shape) else _from_sequence(f, owner, index)
    if type(owner) is Class:
        return (
            attributes.get(f, owner, index)
            if "_members_" in owner.cells and isinstance(index, str)
            else owner
        )
    if type(owner) in (External, Generic) or isinstance(owner, type):
        return _generic(f, owner, index)
    if hasattr(owner, "__getitem__"):
        return calls.call(f, attributes.get(f, owner, "__getitem__"), (index,), {})
    exceptions.note_misuse(f, owner)
    return Unknown()


def _generic(f: Frame, owner: Value, index: Value) -> Value:
    name = owner.name if type(owner) is External else ""
    if name == "os.environ" and (value := externals.variable(f, index)) is not MISSING:
        return value
    if name == "sys.modules":
        return attributes.module_named(f, index)
    if name and not name.startswith(("typing.", "collections.", *f.ctx.domain.packages)):
        f.ctx.control.may_raise += 1
        return Unknown(why=(f"{name} is not known", f.site))
    return Generic(owner, index if type(index) is tuple else (index,))


def _found(f: Frame, value: Value) -> Value:
    if type(value) is Choice and exceptions.is_caught(f, KeyError):
        flow.branch(f, mappings.presence(f, value), lambda: None, lambda: exceptions.throw(KeyError))
    value = flow.without(f, value, MISSING)
    return exceptions.refuse(f, KeyError) if value is MISSING else value


def _from_instance(f: Frame, owner: Instance, index: Value) -> Value:
    method = attributes.special(f, owner, "__getitem__")
    if method is not MISSING:
        return calls.call(f, method, (index,), {})
    if owner.payload is MISSING:
        return Unknown(parents=(owner,))
    payload = owner.payload
    if type(payload) is not Dict or (fallback := attributes.special(f, owner, "__missing__")) is MISSING:
        return get(f, payload, index)
    value = mappings.lookup(f, payload, index)
    return flow.branch(
        f,
        mappings.presence(f, value),
        lambda: flow.without(f, value, MISSING),
        lambda: calls.call(f, fallback, (index,), {}),
    )


def _from_unknown(f: Frame, owner: Unknown, index: Value) -> Value:
    f.ctx.control.may_raise += 1
    if owner.kind is str:
        return Unknown(str, (owner,))
    if type(index) is tuple and any(type(part) is slice or part is ... or part is None for part in index):
        return f.ctx.domain.index_unknown(f, owner, index)
    if f.ctx.domain.numeric_array(owner):
        return f.ctx.domain.index_unknown(f, owner, index if type(index) is tuple else (index,))
    key = mappings.key_of(index)
    if key is MISSING:
        return Unknown(parents=(owner, index), why=owner.why)
    written = owner.cells.get((key,), MISSING)
    if written is not MISSING:
        return flow.without(f, written, MISSING, Unknown())
    return f.resolve(unknowns.member(owner, (key,), key if isinstance(key, str) else "_"))


def _plain_index(f: Frame, index: Value) -> Value:
    if type(index) is slice:
        return slice(*(_plain_index(f, part) for part in (index.start, index.stop, index.step)))
    if array := array_protocol(index):
        return array.method(f, index, "__index__")
    return index.payload if type(index) is Instance and isinstance(index.payload, int) else index


def _is_known(index: Value) -> TypeGuard[int | slice]:
    if type(index) is slice:
        return index.step != 0 and all(
            part is None or isinstance(part, int) for part in (index.start, index.stop, index.step)
        )
    return isinstance(index, int)


def _from_shape(f: Frame, shape: Shape, index: Value) -> Value:
    shape = f.ctx.knowledge.shape(shape)
    if not _is_known(index):
        return Shape.unknown() if type(index) is slice else fresh() if type(index) is Poly else Unknown()
    known, constrained = index, f.ctx.domain.constrained
    try:
        if isinstance(known, int):
            return iteration.extent(constrained(f, lambda: shape.dim(known)))
        part = constrained(f, lambda: shape[known])
    except Undecided:
        return Shape.unknown()
    except IndexError:
        if isinstance(known, int):
            f.ctx.domain.missing_dim(f, shape, known)
        return Unknown()
    reach = max(known.stop or 0, -(known.start or 0))
    if shape.run and not part.run and reach > len(shape.known_dims):
        # Unlike an index, a slice lets dims be absent.
        run = Run()
        run.at_most = part
        return Shape((), run)
    return part


def _from_sequence(f: Frame, owner: str | bytes | range | Items | List, index: Value) -> Value:
    if isinstance(owner, (str, bytes, range)):
        if not _is_known(index):
            return Unknown(str if type(owner) is str else None)
        return owner[index] if isinstance(index, slice) else _at(f, owner, index)
    items = iteration.settled(f, contents(owner))
    if type(index) is slice:
        if type(owner) is not List and _is_known(index):
            return items[index]
        part = slice_items(items, index)
        return List(part) if type(owner) is List and owner.type is list else make_tuple(part)
    if not isinstance(index, int):
        f.ctx.control.may_raise += 1
        return iteration.sample(f, iteration.any_of(elements(items))) if items else Unknown()
    return _at(f, items, index)


def _at(f: Frame, items: str | bytes | range | Items, index: int) -> Value:
    if _is_computed(f):
        f.ctx.control.note_key(index)
    if type(items) is Vague:
        f.ctx.control.may_raise += 1
        return iteration.item_at(f, items, index)
    try:
        return f.resolve(items[index])
    except IndexError:
        return exceptions.refuse(f, IndexError)


def slice_items(items: Items, part: slice) -> Items:
    if _is_known(part):
        if type(items) is tuple or (part.start is None and part.stop is None and part.step in (None, 1, -1)):
            return as_items(items[part])
        spreads = [place for place, entry in enumerate(items) if type(entry) is Spread]
        before, after = spreads[0], len(items) - 1 - spreads[-1]
        start, stop = part.start or 0, part.stop
        certain = all(bound is None or -after <= bound <= before for bound in (start, stop))
        if certain and part.step in (None, 1) and not (start < 0 and stop is not None and stop >= 0):
            return as_items(items[part])
    if not items:
        return ()
    count = None
    if (
        part.step is None
        and part.start is None
        and isinstance(part.stop, (int, Poly))
        and at_least(part.stop, 0)
    ):
        count = smaller(part.stop, iteration.count_of(items))
    elif part.step is None and part.stop is None and isinstance(part.start, int) and part.start >= 0:
        count = larger(iteration.count_of(items) - part.start, 0)
    return Vague((Spread(iteration.any_of(elements(items)), count=count),))


def assign(f: Frame, owner: Value, index: Value, value: Value) -> None:
    """Assigning MISSING deletes."""
    havoc.before_change(f, owner)
    if array := array_protocol(owner):
        array.method(f, owner, "__setitem__", index, value)
    elif type(owner) is Dict:
        count = len(owner.cells)
        mappings.store(f, owner, index, value)
        # A table from numbers to numbers loses little in a summary.
        numeric = isinstance(value, int) and not isinstance(index, str)
        if len(owner.cells) > count and _is_computed(f) and not numeric:
            f.ctx.control.note_key(next(reversed(owner.cells)))
    elif type(owner) is List:
        f.write(owner, ITEMS, _replaced(f, owner.items, _plain_index(f, index), value))
    elif type(owner) is Choice:
        flow.distribute(f, owner, lambda option: assign(f, option, index, value))
    elif type(owner) is Instance:
        method = attributes.special(f, owner, "__delitem__" if value is MISSING else "__setitem__")
        if method is not MISSING:
            calls.call(f, method, (index,) if value is MISSING else (index, value), {})
        elif owner.payload is not MISSING:
            assign(f, owner.payload, index, value)
    elif type(owner) is Unknown:
        key = mappings.key_of(index)
        if key is MISSING:
            havoc.forget_members(f, owner)
        else:
            # It may be an array, which would copy the value into a part of itself.
            f.write(owner, (key,), value if isinstance(key, str) else Unknown())


def delete(f: Frame, owner: Value, index: Value) -> None:
    assign(f, owner, index, MISSING)


def _replaced(f: Frame, items: Items, index: Value, value: Value) -> Items:
    is_slice = type(index) is slice
    new = () if value is MISSING else iteration.items_of(f, value) if is_slice else (value,)
    if _is_known(index) and (type(items) is tuple or _is_before_spreads(items, index)):
        result = list(items)
        try:
            if value is MISSING:
                del result[index]
            elif isinstance(index, int):
                result[index] = value
            elif type(new) is tuple or index.step is None:
                result[index] = new
            else:
                return any_items()
        except (IndexError, ValueError):
            return items
        return concatenate(as_items(result))
    if is_slice or value is MISSING:
        return Vague((Spread(summary(elements((*items, *new)))),))
    if len(items) > limits.WEAKLY_UPDATED_ITEMS:
        return Vague((Spread(summary([*elements(items), value]), count=iteration.count_of(items)),))
    return as_items(
        [
            Spread(summary([entry.item, value]), test=entry.test, count=entry.count)
            if type(entry) is Spread
            else summary([entry, value])
            for entry in items
        ]
    )


def _is_before_spreads(items: Items, index: int | slice) -> bool:
    """Whether an index, or each bound of a slice, lies among the items whose places are known."""
    known = next(place for place, entry in enumerate(items) if type(entry) is Spread)
    if isinstance(index, int):
        return 0 <= index < known
    return index.step is None and all(0 <= (bound or 0) <= known for bound in (index.start, index.stop))


def _is_computed(f: Frame) -> bool:
    """Whether the index at hand may differ from one iteration of a loop to the next."""
    index = getattr(f.node, "slice", None)
    return type(getattr(index, "operand", index)) is not ast.Constant
