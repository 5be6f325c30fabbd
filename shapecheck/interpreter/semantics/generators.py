"""Generators.

A generator's body runs from its start and hands each item to a callback, so a `for` over one interleaves as
it does in Python. `next` and `send` run it again up to the yield that is due.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from shapecheck import limits
from shapecheck.algebra.sizes import Poly
from shapecheck.interpreter.frames import CONTINUE, Exit, Frame, Raised
from shapecheck.interpreter.heap import Version
from shapecheck.interpreter.joining import concatenate, elements, summary
from shapecheck.interpreter.semantics import flow, iteration, loops
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    Collector,
    Generator,
    Items,
    List,
    Spread,
    Test,
    Unknown,
    Vague,
    Value,
    any_items,
    as_items,
)
from shapecheck.interpreter.widening import give_up_cell


class _Suspended(Exception):
    def __init__(self, owner: object, item: Value, cleanups: list[flow.Block]) -> None:
        self.cleanups = cleanups
        self.owner = owner
        self.item = item


def emit(f: Frame, item: Value) -> Value:
    return f.emit(f.contract.yielded(f, item) if f.contract else item) if f.emit else Unknown()


def delegate(f: Frame, iterable: Value) -> Value:
    """`yield from`."""
    if type(iterable) is Generator and iterable.cells[ITEMS] == ():
        f.write(iterable, ITEMS, any_items())
        return iterable.produce(f, lambda item: emit(f, item))

    def body(item: Value) -> None:
        emit(f, item)

    loops.for_each(f, iterable, body)
    return None


def drive(f: Frame, generator: Generator, body: loops.Body) -> Exit | None:
    """Gives each item to `body`.

    An exit from it is deferred in `f`, and ends the path inside the generator.
    """
    ctx, taken, depth = f.ctx, generator.cells[ITEMS], len(f.ctx.control.cleanups)
    if taken != ():
        return loops.for_each(f, List(_remaining(f, generator)), body)
    f.write(generator, ITEMS, any_items())

    def on_item(item: Value) -> None:
        since, cleanups = len(f.deferred), ctx.control.cleanups[depth:]
        exit = body(item)
        if exit:
            flow.defer(f, exit)
        if cleanups and len(f.deferred) > since:
            current = ctx.heap.snapshot()
            for leaving in f.deferred[since:]:
                if leaving.kind is not CONTINUE:
                    ctx.heap.restore(leaving.state)
                    _abandon(f, cleanups)
                    leaving.state = ctx.heap.snapshot()
            ctx.heap.restore(current)
        if exit:
            raise Raised

    generator.produce(f, on_item)
    return None


def _abandon(f: Frame, cleanups: Sequence[flow.Block]) -> None:
    """A generator that is left half way runs its `finally` blocks once nothing refers to it."""

    def close() -> None:
        for cleanup in reversed(cleanups):
            cleanup()

    if cleanups:
        flow.branch(f, Test(), close, lambda: None)


def collect(f: Frame, generator: Generator) -> Items:
    """All the items, taken at once."""
    if generator.cells[ITEMS] != ():
        return _remaining(f, generator)
    f.write(generator, ITEMS, any_items())
    return _run_to_end(f, generator)


def _run_to_end(f: Frame, generator: Generator) -> Items:
    result = List(type=Collector)
    with suppress(loops.Endless):
        generator.produce(f, lambda item: f.write(result, ITEMS, concatenate(result.items, (item,))))
    return result.items


def _remaining(f: Frame, generator: Generator) -> Items:
    taken = generator.cells[ITEMS]
    start = f.ctx.heap.snapshot()
    items = _run_to_end(f, generator)
    _forget_effects(f, start)
    f.write(generator, ITEMS, any_items())
    if type(taken) is tuple and all(sent is None for sent in taken):
        return iteration.sliced(items, len(taken))
    return Vague((Spread(summary(elements(items))),)) if all(sent is None for sent in taken) else any_items()


def advance(f: Frame, generator: Generator, sent: Value = None) -> Value:
    """`generator.send(sent)`. Gives MISSING if it is exhausted."""
    ctx, taken = f.ctx, generator.cells[ITEMS]
    if type(taken) is tuple and len(taken) < limits.GENERATOR_REPLAYS:
        replies = iter((*taken, sent)[1:])
        start, forks, found = ctx.heap.snapshot(), ctx.control.forks, len(ctx.findings)
        undecided, depth, cleanups = Unknown(), len(ctx.control.cleanups), []

        def on_item(item: Value) -> Value:
            reply = next(replies, MISSING)
            if ctx.control.forks > forks or reply is MISSING:
                raise _Suspended(
                    replies, undecided if ctx.control.forks > forks else item, ctx.control.cleanups[depth:]
                )
            return reply

        try:
            generator.produce(f, on_item)
            item = MISSING
        except _Suspended as suspended:
            if suspended.owner is not replies:
                raise
            item, cleanups = suspended.item, suspended.cleanups
        if item is not undecided:
            if taken and _forget_effects(f, start):
                del ctx.findings[found:]
                item = Unknown()
            f.write(generator, ITEMS, (*taken, sent))
            _abandon(f, cleanups)
            return item
        ctx.heap.restore(start)
    f.write(generator, ITEMS, as_items((*taken[:1], Spread(None))))
    return _any_item(f, generator) if sent is None else Unknown()


def _any_item(f: Frame, generator: Generator) -> Value:
    """A costly generator of plain data that changes nothing else, as a reader of text is, is run once."""
    if generator.is_plain:
        return Unknown()
    start, steps = f.ctx.heap.snapshot(), f.ctx.budget.steps
    item = summary(elements(_run_to_end(f, generator)))
    is_costly = steps - f.ctx.budget.steps > limits.PLAIN_GENERATOR_STEPS
    generator.is_plain = not _forget_effects(f, start) and is_costly and _is_plain(item)
    return iteration.sample(f, item)


def _is_plain(item: Value) -> bool:
    if type(item) is tuple:
        return all(map(_is_plain, item))
    return isinstance(item, (int, str, Poly)) or (type(item) is Unknown and not item.array)


def _forget_effects(f: Frame, start: Version) -> bool:
    """A body that was run again, or run ahead, did what the program has not. Says whether it did."""
    ctx = f.ctx
    changed = False
    for (owner, key), before in ctx.heap.overwritten_since(start).items():
        if owner is ctx.knowledge or owner is ctx.settings:
            f.write(owner, key, before)
        else:
            f.write(owner, key, give_up_cell(key, before))
            changed = True
    return changed
