"""Loops. A short one is unrolled; the rest of a long or unknown one is summarized by a fixed point."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import cast

from shapecheck import limits
from shapecheck.algebra.sizes import Poly, Size
from shapecheck.interpreter import files
from shapecheck.interpreter.frames import BREAK, CONTINUE, Exit, Frame, OutOfSteps, Raised
from shapecheck.interpreter.heap import Cell, Version
from shapecheck.interpreter.joining import elements, summary
from shapecheck.interpreter.path_condition import LIKELY_INFEASIBLE, next_serial
from shapecheck.interpreter.protocols import array_protocol
from shapecheck.interpreter.semantics import expressions, flow, generators, iteration, names, statements
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    OPEN,
    Choice,
    Collector,
    Dict,
    Generator,
    Instance,
    Items,
    IteratorType,
    List,
    Scope,
    Spread,
    Unknown,
    Value,
    as_items,
    is_cache,
)
from shapecheck.interpreter.widening import Likeness, give_up_cell, widen_cell
from shapecheck.source import syntax
from shapecheck.source.source import Source

Body = Callable[[Value], Exit | None]
_SHORT, _MANY = 8, 2_000
_BREAK_OF_OUTER = "break of the outer loop"


class Endless(Raised):
    """The loop never ends, so nothing after it runs on this path."""


def execute_for(f: Frame, node: ast.For | ast.AsyncFor) -> Exit | None:
    iterable = expressions.evaluate(f, node.iter)

    def body(item: Value) -> Exit | None:
        f.statement = node
        names.assign(f, node.target, item)
        exit = _body(f, node)
        # A generator goes on from here, and its errors belong to the head of the loop.
        f.statement, f.node = node, node.iter
        return exit

    def loop() -> Exit | None:
        f.node = node.iter
        exit = for_each(f, iterable if isinstance(node, ast.For) else Unknown(), body)
        return exit or _otherwise(f, node)

    return _looping(f, node, loop)


def execute_while(f: Frame, node: ast.While) -> Exit | None:
    ctx = f.ctx

    def body() -> Exit | None:
        test = expressions.condition(f, node.test)
        return flow.branch(f, test, lambda: _body(f, node), lambda: _otherwise(f, node) or Exit(BREAK))

    def loop() -> Exit | None:
        since, steps = len(f.deferred), ctx.budget.steps
        for done in range(limits.WHILE_ITERATIONS):
            exit = body()
            if exit:
                return exit
            if len(f.deferred) > since or (done >= _SHORT and steps - ctx.budget.steps > limits.UNROLL_STEPS):
                break
        fixed_point(f, body)
        if len(f.deferred) > since or ctx.control.handlers or f.emit:
            raise Endless
        # With no way out at all, what follows is still worth checking.
        return None

    return _looping(f, node, loop)


def _looping(f: Frame, node: ast.For | ast.AsyncFor | ast.While, loop: flow.Block) -> Exit | None:
    outer = f.ctx.control.loops
    f.ctx.control.loops = {**outer, f.scope: node}
    try:
        return _renaming(f, _BREAK_OF_OUTER, BREAK, lambda: _joining_exits(f, BREAK, loop))
    finally:
        f.ctx.control.loops = outer


def _otherwise(f: Frame, node: ast.For | ast.AsyncFor | ast.While) -> Exit | None:
    """A `break` in a loop's `else` leaves the loop around it."""
    return _renaming(f, BREAK, _BREAK_OF_OUTER, lambda: statements.execute(f, node.orelse))


def _renaming(f: Frame, kind: str, new_kind: str, action: flow.Block) -> Exit | None:
    since, outcome = len(f.deferred), None
    try:
        outcome = action()
        return outcome
    finally:
        for exit in (outcome, *f.deferred[since:]):
            if exit and exit.kind is kind:
                exit.kind = new_kind


def _body(f: Frame, node: ast.For | ast.AsyncFor | ast.While) -> Exit | None:
    return _joining_exits(f, CONTINUE, lambda: statements.execute(f, node.body))


def _joining_exits(f: Frame, kind: str, action: flow.Block) -> Exit | None:
    """Runs an action, and joins its deferred exits of one kind."""
    since, outcome = len(f.deferred), flow.attempt(action)
    if outcome is not None and outcome.kind is kind:
        outcome = None
    if len(f.deferred) > since:
        landed = flow.join_deferred(f, outcome, flow.take_deferred(f, kind, since))
        outcome = landed if type(landed) is Exit else None
    return flow.resume(outcome)


def for_each(f: Frame, iterable: Value, body: Body) -> Exit | None:
    """Gives each item to `body`, until one gives an exit."""
    iterable = iteration.source_of(f, iterable)
    if type(iterable) is Generator:
        return generators.drive(f, iterable, body)
    if type(iterable) is Choice and {type(iterable.then), type(iterable.otherwise)} <= {Instance, Generator}:
        # As in `tqdm(loader) if is_main else loader`.
        return flow.distribute(f, iterable, lambda option: for_each(f, option, body))
    ctx = f.ctx
    # A list is read afresh at each iteration, since the body may add to it.
    live = iterable if type(iterable) is List and iterable.type in (list, IteratorType) else None
    items = live.items if live else iteration.items_of(f, iterable)
    steps, signals, backward_calls, place = (
        ctx.budget.steps,
        ctx.control.unroll_signals,
        ctx.control.backward_calls,
        0,
    )
    exits = ctx.control.breaks + len(f.deferred)
    while place < len(items):
        ctx.budget.spend()
        entry, rest = items[place], len(items) - place
        if place and rest > 1 and _too_costly(f, entry, steps, signals, backward_calls, place, rest):
            # The last item often differs, as a short batch does. The last epoch does not.
            kept = type(items[-1]) is not int or ctx.control.backward_calls == backward_calls
            skipped = as_items(items[place : len(items) - kept])
            entry, rest = Spread(summary(elements(skipped)), count=iteration.count_of(skipped)), 1 + kept
        place = len(items) - rest + 1
        if live and live.type is IteratorType:
            # Until the last iteration, any item of a summary may be still to come.
            left = items[place:]
            if type(items) is not tuple or type(entry) is Spread:
                left = as_items((entry, *left) if type(entry) is Spread else left)
            f.write(live, ITEMS, left)
        if type(entry) is not Spread:
            exit = body(f.resolve(entry))
        elif entry.test:
            exit = flow.branch(f, entry.test, lambda: body(f.resolve(entry.item)), lambda: None)
        else:
            exit, stayed = None, ctx.control.breaks + len(f.deferred) == exits
            fixed_point(f, lambda: body(iteration.sample(f, entry.item)), entry.count)
            if stayed and ctx.control.breaks + len(f.deferred) > exits and place < len(items):
                # Only the summary made that exit uncertain, so the last item may never be reached.
                f.write(ctx.knowledge, LIKELY_INFEASIBLE, True)
        if exit:
            return exit
        if live and live.type is list and type(items) is tuple:
            items = live.items
        elif live and live.type is IteratorType and live.items is not left and type(entry) is not Spread:
            items, place = live.items, 0
    return None


def _too_costly(
    f: Frame, item: Value, steps: int, signals: int, backward_calls: int, done: int, rest: int
) -> bool:
    """A summary of numbers or tensors keeps most of what matters. One of layers or names keeps nothing."""
    ctx = f.ctx
    # With this many strings, such as the lines of a file, they are data and not the names of layers.
    is_of_parts = done + rest <= _MANY and not _summarizes_well(item)
    varied = ctx.control.unroll_signals > signals or done + rest <= _SHORT or is_of_parts
    allowance = (
        limits.UNROLL_LAYER_STEPS
        if varied and ctx.control.backward_calls == backward_calls
        else limits.UNROLL_STEPS
    )
    return (steps - ctx.budget.steps) // done * rest > allowance


def _summarizes_well(item: Value) -> bool:
    if type(item) is tuple:
        return all(map(_summarizes_well, item))
    return isinstance(item, (int, float, Poly, Unknown)) or array_protocol(item) is not None


def fixed_point(f: Frame, body: flow.Block, count: Size | None = None) -> None:
    """Leaves a state that covers any number of iterations, none included.

    Given their `count`, a list that each of them extends alike has a known length.
    """
    ctx, heap = f.ctx, f.ctx.heap
    entry = heap.snapshot()
    serial = next_serial()
    alike = Likeness(serial, entry.key)
    originals: dict[Cell, Value] = {}
    given_up: set[Cell] = set()
    last = 3 * limits.FIXPOINT_PASSES
    for passes in range(1, last + 1):
        ctx.budget.spend(1 + ctx.control.forks // 2)
        start, deferred, found = heap.snapshot(), len(f.deferred), len(ctx.findings)
        loads = ctx.files.loads
        ctx.control.forks += 1
        try:
            exit = flow.attempt(body)
        except OutOfSteps:
            _withdraw_conditional(f, found, start)
            raise
        finally:
            ctx.control.forks -= 1
        if exit:
            flow.defer(f, exit)
            heap.restore(start)
            if flow.is_raise(exit) and not ctx.control.handlers:
                # An empty loop here is more likely our mistake than the author's, so treat its length as
                # unknown.
                heap.write(ctx.knowledge, LIKELY_INFEASIBLE, True)
            break
        stable, growth = True, {}
        for cell, before in heap.overwritten_since(start).items():
            owner, key = cell
            if owner is ctx.knowledge or cell in given_up:
                heap.write(owner, key, before)
            elif not is_cache(key):
                if count is not None and type(owner) is List and owner.type is list:
                    growth[owner] = iteration.count_of(owner.items) - iteration.count_of(cast(Items, before))
                value = widen_cell(
                    key, originals.setdefault(cell, before), before, owner.cells.get(key, MISSING)
                )
                unloaded = owner is ctx.settings and files.is_saved_file(key) and ctx.files.loads == loads
                if not (unloaded or _is_unread(f, owner, key, before) or alike(before, value)):
                    stable = False
                    if passes >= limits.FIXPOINT_PASSES:
                        given_up.add(cell)
                        value = give_up_cell(key, value)
                        if type(owner) is Dict:
                            heap.write(owner, OPEN, True)
                heap.write(owner, key, value)
        if stable and count is not None:
            for grown, added in growth.items():
                _count_items(f, grown, cast(Items, originals[grown, ITEMS]), added, count)
        if stable or passes == last:
            break
        _withdraw_conditional(f, found, start)
        del f.deferred[deferred:]
    ctx.knowledge.stand_for_many(serial, entry.key)


def _count_items(f: Frame, grown: List, first: Items, added: Size, count: Size) -> None:
    *kept, last = grown.items or (None,)
    if isinstance(added, int) and added > 0 and type(last) is Spread and last.test is None:
        rest = iteration.count_of(first) + added * count - iteration.count_of(as_items(kept))
        f.write(grown, ITEMS, as_items([*kept, Spread(last.item, count=rest)]))


def _withdraw_conditional(f: Frame, found: int, start: Version) -> None:
    """An early pass sees only the first iterations, in which a condition of its own may never hold."""
    findings = f.ctx.findings
    findings[found:] = [item for item in findings[found:] if item.assumed < start.key]


def _is_unread(f: Frame, owner: Value, name: object, before: Value) -> bool:
    """Whether an iteration cannot depend on what this variable held. An unbound one reads as an unknown."""
    if type(owner) is Unknown or (owner is f.ctx.settings and type(name) is tuple):
        # So does a member of an unknown, and a file that was never saved.
        return before is MISSING
    if not isinstance(owner, Scope):
        return type(owner) is List and owner.type is Collector
    loop = f.ctx.control.loops.get(owner)
    return before is MISSING or (loop is not None and name in owner.module.source.derive(_set_first, loop))


def _set_first(source: Source, loop: ast.For | ast.AsyncFor | ast.While) -> set[str]:
    """The variables that an iteration assigns before it reads them."""
    first_use: dict[str, bool] = {}
    for statement in syntax.statements([loop]):
        parts = [
            part for part in ast.iter_child_nodes(statement) if isinstance(part, (ast.expr, ast.withitem))
        ]
        used = [node for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)]
        for node in sorted(used, key=lambda node: isinstance(node.ctx, ast.Store)):
            first_use.setdefault(
                node.id, isinstance(node.ctx, ast.Store) and not isinstance(statement, ast.AugAssign)
            )
    return {name for name, assigned in first_use.items() if assigned}
