"""The summary of any number of a loop's iterations."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, cast

from shapecheck import limits
from shapecheck.algebra.sizes import Size
from shapecheck.interpreter import files
from shapecheck.interpreter.frames import Frame, OutOfSteps
from shapecheck.interpreter.haste import Passes
from shapecheck.interpreter.heap import Cell, Version
from shapecheck.interpreter.joining import same
from shapecheck.interpreter.path_condition import LIKELY_INFEASIBLE, next_serial
from shapecheck.interpreter.semantics import flow, iteration
from shapecheck.interpreter.semantics.unrolling import Unrolling
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    OPEN,
    Collector,
    Dict,
    Items,
    List,
    Scope,
    Spread,
    Unknown,
    Value,
    as_items,
    is_cache,
)
from shapecheck.interpreter.widening import Likeness, foresee_cell, give_up_cell, widen_cell
from shapecheck.source import syntax
from shapecheck.source.source import Source

# A cell's key, what it held, and what it holds.
Change = tuple[Any, Any, Any]


def fixed_point(
    f: Frame,
    body: flow.Block,
    unrolled: Unrolling | None = None,
    *,
    count: Size | None = None,
    needs_exit: bool = False,
) -> None:
    """Leaves a state that covers any number of iterations, none included.

    `unrolled` are the iterations that have run already. With `needs_exit`, only an exit ends the loop.
    Given the `count` of the others, a list that each of them extends alike has a known length.
    """
    head = _Head(f, count)
    passes = unrolled.passes if unrolled else Passes(f)
    changes = head.foresee(unrolled.start) if unrolled and unrolled.start else None
    if changes is None or needs_exit or not passes.may_stop(changes):
        _iterate(f, body, head, passes, needs_exit)
    f.ctx.knowledge.stand_for_many(head.serial, head.entry.key)


def _iterate(f: Frame, body: flow.Block, head: _Head, passes: Passes, needs_exit: bool) -> None:
    ctx, heap = f.ctx, f.ctx.heap
    last = 3 * limits.FIXPOINT_PASSES
    for number in range(1, last + 1):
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
        changes = head.widen(
            start, gives_up=number >= limits.FIXPOINT_PASSES, has_loaded=ctx.files.loads > loads
        )
        if not changes or number == last:
            break
        if (len(f.deferred) > deferred or not needs_exit) and passes.may_stop(changes):
            return
        _withdraw_conditional(f, found, start)
        del f.deferred[deferred:]
    passes.note_late_ops()


def _withdraw_conditional(f: Frame, found: int, start: Version) -> None:
    """An early pass sees only the first iterations, in which a condition of its own may never hold."""
    findings = f.ctx.findings
    findings[found:] = [item for item in findings[found:] if item.assumed < start.key]


class _Head:
    """The state at the head of the loop."""

    def __init__(self, f: Frame, count: Size | None) -> None:
        self.f = f
        self.count = count
        self.entry, self.serial = f.ctx.heap.snapshot(), next_serial()
        self.alike = Likeness(self.serial, self.entry.key)
        self.originals: dict[Cell, Value] = {}
        self.given_up: set[Cell] = set()

    def foresee(self, start: Version) -> Iterator[Change]:
        """Widens what the iterations since `start` have counted or collected, which saves a pass.

        Gives the other changes that they made.
        """
        ctx, others = self.f.ctx, []
        for (owner, key), before in ctx.heap.overwritten_since(start).items():
            now = owner.cells.get(key, MISSING)
            if owner is ctx.knowledge or is_cache(key) or same(before, now):
                continue
            value = foresee_cell(key, before, now, is_counter=key in ctx.control.counters)
            if value is now:
                others.append((owner, key, before, now))
            else:
                self.originals[owner, key] = now
                ctx.heap.write(owner, key, value)
        return (each[1:] for each in others if not self._is_settled(*each))

    def widen(self, start: Version, *, gives_up: bool, has_loaded: bool) -> list[Change]:
        """Takes in the pass since `start`, and gives the changes that call for another."""
        ctx, write, changes = self.f.ctx, self.f.write, []
        growth: dict[List, Size] = {}
        for cell, before in ctx.heap.overwritten_since(start).items():
            owner, key = cell
            if owner is ctx.knowledge or cell in self.given_up:
                write(owner, key, before)
            elif not is_cache(key):
                if self.count is not None and type(owner) is List and owner.type is list:
                    growth[owner] = iteration.count_of(owner.items) - iteration.count_of(cast(Items, before))
                original = self.originals.setdefault(cell, before)
                value = widen_cell(key, original, before, owner.cells.get(key, MISSING))
                unloaded = owner is ctx.settings and files.is_saved_file(key) and not has_loaded
                if not (unloaded or self._is_settled(owner, key, before, value)):
                    changes.append((key, before, value))
                    if gives_up:
                        self.given_up.add(cell)
                        value = give_up_cell(key, value)
                        if type(owner) is Dict:
                            write(owner, OPEN, True)
                write(owner, key, value)
        for grown, added in () if changes else growth.items():
            self._count_items(grown, added)
        return changes

    def _count_items(self, grown: List, added: Size) -> None:
        *kept, last = grown.items or (None,)
        is_even = isinstance(added, int) and added > 0 and grown.born < self.entry.key
        if is_even and type(last) is Spread and last.test is None and self.count is not None:
            total = iteration.count_of(cast(Items, self.originals[grown, ITEMS])) + added * self.count
            rest = Spread(last.item, count=total - iteration.count_of(as_items(kept)))
            self.f.write(grown, ITEMS, as_items([*kept, rest]))

    def _is_settled(self, owner: Value, key: object, before: Value, after: Value) -> bool:
        return _is_unread(self.f, owner, key, before) or self.alike.covers(self.f.resolve(before), after)


def _is_unread(f: Frame, owner: Value, name: object, before: Value) -> bool:
    """Whether an iteration cannot depend on what this variable held. An unbound one reads as an unknown."""
    if (
        type(owner) is Unknown
        or (type(owner) is Dict and OPEN in owner.cells)
        or (owner is f.ctx.settings and type(name) is tuple)
    ):
        # So does a member of an unknown or of an open dict, and a file that was never saved.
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
