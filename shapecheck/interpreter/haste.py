"""Leaving out the further passes of a loop that an earlier run of it showed to reach no more code.

What follows such a loop is then run in a state that may be too narrow. So whatever a run finds after it has
hurried must be confirmed by one that does not.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

from shapecheck import limits
from shapecheck.interpreter.protocols import array_protocol
from shapecheck.interpreter.values import MISSING, DomainKey, Mutable, Scope, Spread, alternatives, contents

if TYPE_CHECKING:
    from shapecheck.interpreter.frames import Frame


class Experience:
    """What the runs of one script have in common."""

    def __init__(self) -> None:
        # Each test with its outcome.
        self.decisions: set[tuple[ast.AST, bool | None]] = set()
        # For each loop, with those around it: the ops that only its later passes reached.
        self.late_ops: dict[object, set[ast.AST]] = {}
        # The findings and endings that a run has met without hurrying.
        self.confirmed: set[object] = set()


class Haste:
    """A run may hurry once it has made `careful_passes`."""

    def __init__(self, experience: Experience, careful_passes: float = math.inf) -> None:
        self.experience = experience
        self.careful_passes = careful_passes
        # The numbers of findings and of endings when it first did.
        self.began: tuple[int, int] | None = None


class Passes:
    """One run of a loop."""

    def __init__(self, f: Frame) -> None:
        self.ctx, self.statement = f.ctx, f.statement
        self.decisions = len(f.ctx.haste.experience.decisions)
        self.early_ops: int | None = None

    @property
    def _nest(self) -> object:
        return self.statement, *self.ctx.control.loops.values()

    def may_stop(self, unsettled: Iterable[tuple[Any, Any, Any]]) -> bool:
        """Asked after each pass, with the key and the two values of each cell that it has changed."""
        ctx, haste = self.ctx, self.ctx.haste
        haste.careful_passes -= 1
        if self.early_ops is None:
            self.early_ops = len(ctx.trace.ops)
        before, self.decisions = self.decisions, len(haste.experience.decisions)
        if haste.careful_passes >= 0 or self.decisions > before:
            return False
        late = haste.experience.late_ops.get(self._nest)
        if late is None or not late <= ctx.trace.ops.keys() or any(_matters(*each) for each in unsettled):
            return False
        self.note_late_ops()
        haste.began = haste.began or (len(ctx.findings), len(ctx.trace.raises))
        return True

    def note_late_ops(self) -> None:
        ops = self.ctx.trace.ops
        late = self.ctx.haste.experience.late_ops.setdefault(self._nest, set())
        if self.early_ops is not None:
            late.update(islice(reversed(ops), len(ops) - self.early_ops))


def _matters(key: object, before: object, after: object) -> bool:
    """Whether the next pass may meet other arrays. A domain's first record in a cell is only a mark."""
    return before is not MISSING if type(key) is DomainKey else _holds_array(after, limits.HELD_ARRAY_DEPTH)


def _holds_array(value: Any, depth: int) -> bool:
    for option in alternatives(value.item if type(value) is Spread else value):
        if array_protocol(option):
            return True
        is_container = isinstance(option, (tuple, Mutable)) and not isinstance(option, Scope)
        if depth and is_container and any(_holds_array(each, depth - 1) for each in contents(option)):  # type: ignore[arg-type]
            return True
    return False
