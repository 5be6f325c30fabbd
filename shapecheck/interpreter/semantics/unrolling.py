"""When a loop stops running its iterations one by one."""

from __future__ import annotations

from shapecheck import limits
from shapecheck.algebra.sizes import Poly
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.haste import Passes
from shapecheck.interpreter.protocols import array_protocol
from shapecheck.interpreter.values import Unknown, Value

SHORT, _MANY = 8, 2_000


class Unrolling:
    """One run of a loop. `start` is the heap before it, if the loop may be long."""

    def __init__(self, f: Frame, *, may_be_long: bool) -> None:
        self.budget, self.control = f.ctx.budget, f.ctx.control
        self.start = f.ctx.heap.snapshot() if may_be_long else None
        self.statement, self.passes = f.statement, Passes(f)
        self.steps = self.budget.steps
        self.signals, self.backward_calls = self.control.unroll_signals, self.control.backward_calls
        # The digests of the computed keys that each iteration used, and of all so far.
        self.keys: list[int] = []
        self.key_sum = self.control.key_sum

    @property
    def has_trained(self) -> bool:
        return self.control.backward_calls != self.backward_calls

    def is_too_costly(self, item: Value, done: int, rest: int) -> bool:
        """Asked after each iteration, with the next item and the number left."""
        cost = (self.steps - self.budget.steps) // done
        if self._differs() or done + rest <= SHORT or (done + rest <= _MANY and not _summarizes_well(item)):
            return cost * rest > (limits.UNROLL_STEPS if self.has_trained else limits.UNROLL_LAYER_STEPS)
        return self._overspends(cost, cost * rest)

    def is_long(self, done: int) -> bool:
        """The same for a `while`, whose length is not known."""
        spent = self.steps - self.budget.steps
        if self._differs() and not self.has_trained:
            return done > SHORT and spent > limits.UNROLL_STEPS
        return self._overspends(spent // done, spent)

    def _differs(self) -> bool:
        """Whether the iterations build layers, or may each pick other items."""
        self.keys = [*self.keys[-1:], self.control.key_sum - self.key_sum]
        self.key_sum = self.control.key_sum
        picks = self.keys[0] != self.keys[-1] if len(self.keys) > 1 else self.keys[0] != 0
        return picks or self.control.unroll_signals > self.signals

    def _overspends(self, cost: int, total: int) -> bool:
        """A loop that is met again and again, as inside others, has one allowance for all those times."""
        unrolled = self.budget.unrolled
        so_far = unrolled[self.statement] = unrolled.get(self.statement, 0) + cost
        return total > limits.UNROLL_STEPS or so_far > limits.REPEATED_UNROLL_STEPS


def _summarizes_well(item: Value) -> bool:
    """A summary of numbers or tensors keeps most of what matters. One of layers or names keeps nothing."""
    if type(item) is tuple:
        return all(map(_summarizes_well, item))
    return isinstance(item, (int, float, Poly, Unknown)) or array_protocol(item) is not None
