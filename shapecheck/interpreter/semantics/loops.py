"""Loops. A short one is unrolled; the rest of a long or unknown one is summarized by a fixed point."""

from __future__ import annotations

import ast
from collections.abc import Callable

from shapecheck import limits
from shapecheck.interpreter.frames import BREAK, CONTINUE, Exit, Frame, Raised
from shapecheck.interpreter.joining import elements, summary
from shapecheck.interpreter.path_condition import LIKELY_INFEASIBLE
from shapecheck.interpreter.semantics import (
    expressions,
    fixed_points,
    flow,
    generators,
    iteration,
    names,
    statements,
)
from shapecheck.interpreter.semantics.unrolling import SHORT, Unrolling
from shapecheck.interpreter.values import (
    ITEMS,
    Generator,
    IteratorType,
    List,
    Spread,
    Unknown,
    Value,
    as_items,
)

Body = Callable[[Value], Exit | None]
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
        since, unrolling = len(f.deferred), Unrolling(f, may_be_long=True)
        for done in range(1, limits.WHILE_ITERATIONS + 1):
            exit = body()
            if exit:
                return exit
            if len(f.deferred) > since or unrolling.is_long(done):
                break
        fixed_points.fixed_point(f, body, unrolling, needs_exit=True)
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
    ctx = f.ctx
    # A list is read afresh at each iteration, since the body may add to it.
    live = iterable if type(iterable) is List and iterable.type in (list, IteratorType) else None
    items = live.items if live else iteration.items_of(f, iterable)
    unrolling, place = Unrolling(f, may_be_long=len(items) > SHORT or type(items) is not tuple), 0
    exits = ctx.control.breaks + len(f.deferred)
    while place < len(items):
        ctx.budget.spend()
        entry, done, rest = items[place], place, len(items) - place
        if done and rest > 1 and unrolling.is_too_costly(entry, done, rest):
            # The last item often differs, as a short batch does. The last epoch does not.
            kept = type(items[-1]) is not int or not unrolling.has_trained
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
            fixed_points.fixed_point(
                f,
                lambda: body(iteration.sample(f, entry.item)),
                unrolling if done else None,
                count=entry.count,
            )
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
