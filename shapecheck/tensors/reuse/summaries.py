"""The summary of a call: what it read and assumed, what it wrote and reported, and its result.

It stands for another call while all that it could read is alike, and all that it assumed still holds.
"""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from shapecheck.algebra.dims import Axis, axis_of
from shapecheck.algebra.errors import Undecided
from shapecheck.algebra.sizes import Symbol
from shapecheck.interpreter.context import Context, ReadSet
from shapecheck.interpreter.files import is_saved_file
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import same
from shapecheck.interpreter.semantics import flow
from shapecheck.interpreter.values import MISSING, Dict, DomainKey, Instance, List, Mutable, Test, Value
from shapecheck.tensors import autograd_graph, ops
from shapecheck.tensors.reuse.snapshots import Matching, Snapshot
from shapecheck.tensors.reuse.templates import Description, Renewal, parts_in
from shapecheck.tensors.state import modes_of, state_of
from shapecheck.tensors.values import INFO, MODES, Tensor


class Reading:
    """Collects what is read inside the block, and adds that to any enclosing read set."""

    def __init__(self, ctx: Context) -> None:
        self.ctx, self.outer, self.inner = ctx, ctx.read_set, ReadSet()

    def __enter__(self) -> ReadSet:
        self.ctx.read_set, self.ctx.knowledge.consulted = self.inner, self.inner.assumptions
        return self.inner

    def __exit__(self, *details: object) -> None:
        self.ctx.read_set = self.outer
        self.ctx.knowledge.consulted = self.outer.assumptions if self.outer else None
        if self.outer:
            self.outer.include(self.inner)


class Counts(NamedTuple):
    """The counters of a check that a call advances, and so must its replay."""

    loads: int
    may_raise: int
    opaque_calls: int
    key_sum: int

    @staticmethod
    def of(ctx: Context) -> Counts:
        return Counts(ctx.files.loads, ctx.control.may_raise, ctx.control.opaque_calls, ctx.control.key_sum)

    def add_to(self, ctx: Context) -> None:
        control, totals = ctx.control, map(operator.add, Counts.of(ctx), self)
        ctx.files.loads, control.may_raise, control.opaque_calls, control.key_sum = totals


class Recording:
    """One evaluation of a call, on `layer` if it has one.

    `described` are the facts that the description of its other arguments takes in.
    """

    read_set: ReadSet
    counts: Counts
    steps: int

    def __init__(self, f: Frame, layer: Instance | None, given: Description, described: set[object]) -> None:
        self.f = f
        self.layer = layer
        self.given = given
        self.described = described
        self.start = f.ctx.heap.snapshot()
        self.known = dict(f.ctx.knowledge.cells)
        self.found = len(f.ctx.findings)
        self.unrepeatable = self._unrepeatable()

    def run(self, evaluate: flow.Action) -> Value:
        ctx = self.f.ctx
        steps, before = ctx.budget.steps, Counts.of(ctx)
        with Reading(ctx) as self.read_set:
            result = evaluate()
        self.steps = steps - ctx.budget.steps
        self.counts = Counts(*map(operator.sub, Counts.of(ctx), before))
        return result

    def _unrepeatable(self) -> object:
        """Changes with each effect that a replay would not have."""
        control = self.f.ctx.control
        raises = [len(handler.deferred) for handler in control.handlers[-1:]]
        return modes_of(self.f), control.backward_calls, raises

    def writes(self) -> dict[tuple[Mutable, Any], Value]:
        """Raises `Undecided` if the call has done more than write."""
        ctx = self.f.ctx
        if self.unrepeatable != self._unrepeatable():
            raise Undecided
        return {
            (owner, key): owner.cells.get(key, MISSING)
            for (owner, key), before in ctx.heap.overwritten_since(self.start).items()
            if not (owner is ctx.knowledge or key is MODES or same(owner.cells.get(key, MISSING), before))
        }


class Summary:
    """Building one raises `Undecided` if the call cannot be replayed."""

    def __init__(self, recording: Recording, result: Value) -> None:
        f, given = recording.f, recording.given
        writes = recording.writes()
        self.layer, self.read_set, self.counts = recording.layer, recording.read_set, recording.counts
        self.findings = f.ctx.findings[recording.found :]
        self.since, self.parts, self.written = recording.start.key, list(given.parts), set(writes)
        self._note_start(recording, has_written=bool(writes))
        self._note_assumptions(recording)
        if not all(self._may_write(owner, key) for owner, key in writes):
            raise Undecided
        renewal = Renewal(dict(zip(self.parts, self.parts)), self.start.parts, self.since, f)
        self.result = renewal.of(result)
        self.writes = [
            (owner, renewal.of(key), renewal.of(value))
            for (owner, key), value in writes.items()
            if type(key) is not DomainKey
        ]
        changed = dict.fromkeys(owner for owner, key in writes if type(key) is DomainKey)
        self.changes = [
            (each, renewal.info(ops.info_of(f, each))) for each in changed if type(each) is Tensor
        ]
        self.links = autograd_graph.links(f, renewal.copies, given.parts)

    def _note_start(self, recording: Recording, *, has_written: bool) -> None:
        f, heap = recording.f, recording.f.ctx.heap
        end = heap.snapshot()
        if has_written:
            heap.restore(recording.start)
        try:
            variables = self.read_set.variables
            self.variables = [(scope, name, scope.cells.get(name, MISSING)) for scope, name in variables]
            self.settings = _settings(f, bool(self.counts.loads))
            # Such as `os.environ`.
            tables = (value for value in f.ctx.imports.externals.values() if type(value) in (Dict, List))
            roots = [*recording.given.held, *(value for *_, value in self.variables), *self.settings.values()]
            self.start = Snapshot(f, [self.layer, *roots, *tables])
        finally:
            heap.restore(end)

    def _note_assumptions(self, recording: Recording) -> None:
        kept, known, parts = self.start.parts, recording.known, recording.given.parts
        self.verdicts = [(test, known.get(test.key)) for test in kept if type(test) is Test]
        self.assumptions = {
            key: known[key]
            for key in self.read_set.assumptions & known.keys()
            if key not in recording.described or not kept.isdisjoint(parts_in([key]))
        }
        self.assumed = parts_in([*self.assumptions, *self.assumptions.values()])
        self.assumed.update(test for test, verdict in self.verdicts if verdict is not None)
        # The result may depend on these parts of the arguments being the very ones that they were.
        bound = kept | self.assumed
        bound |= _entangled(parts, bound)
        self.pinned = [(part, place) for part, place in parts.items() if part in bound]

    def _may_write(self, owner: Mutable, key: object) -> bool:
        """Whether a later call is compared in what the cell held before."""
        if type(key) is DomainKey and type(owner) is not Tensor:
            return False
        return owner in self.start.cells or owner in self.parts or (owner, key) in self.read_set.variables

    def renaming(self, f: Frame, layer: Instance | None, given: Description) -> dict[Any, Any] | None:
        """What has taken the place of each part, if this stands for the call."""
        known = f.ctx.knowledge.cells
        matching = Matching(f, self.start, self.read_set.attributes, self.written, self.assumed)
        fits = (
            all(given.parts.get(part) == place for part, place in self.pinned)
            and all(known.get(key, MISSING) is value for key, value in self.assumptions.items())
            and self.settings == _settings(f, bool(self.counts.loads))
            and all(any(pending is each for each in f.ctx.findings) for pending in self.findings)
            and matching.pair(self.layer, layer)
            and all(
                matching.pair(then, scope.cells.get(name, MISSING)) for scope, name, then in self.variables
            )
            and matching.rest_is_alike()
            and all(
                known.get(test.key) is verdict or test in matching.renamed for test, verdict in self.verdicts
            )
        )
        return matching.renamed if fits else None

    def replay(self, f: Frame, renamed: dict[Any, Any], given: Description) -> Value:
        ctx = f.ctx
        ctx.budget.spend(given.count // 4 + len(self.start.cells) // 100 + len(renamed) // 6)
        if ctx.read_set:
            ctx.read_set.include(self.read_set)
        self.counts.add_to(ctx)
        ctx.findings += self.findings
        self._pair_further(f, renamed)
        parts: dict[Any, Any] = dict(zip(self.parts, given.parts))
        renamed.update(parts)
        for old, new in parts.items():
            # The call may be where the author names the dims of its arguments.
            if isinstance(old, (Axis, Symbol)) and old.label and not new.label:
                new.label, new.named_at = old.label, old.named_at
        renewal = Renewal(renamed, self.start.parts, self.since)
        result = renewal.of(self.result)
        for owner, key, value in self.writes:
            f.write(renamed.get(owner, owner), renewal.of(key), renewal.of(value))
        for tensor, info in self.changes:
            ops.update(f, renamed.get(tensor, tensor), renewal.info(info))
        for output, inputs in self.links:
            renamed[output].link = ops.Origin(f, "call", [renamed[each] for each in inputs])
        return result

    def _pair_further(self, f: Frame, renamed: dict[Any, Any]) -> None:
        """The axes of a tensor go with it, and a layer has run if the one that it replaces has."""
        idle = state_of(f).idle_layers
        for old, new in list(renamed.items()):
            if type(old) is Tensor:
                for ours, theirs in zip(
                    self.start.infos[old].shape.head_dims, new.cells[INFO].shape.head_dims
                ):
                    if axis_of(ours) and axis_of(theirs):
                        renamed.setdefault(axis_of(ours), axis_of(theirs))
            elif new in idle and old not in idle:
                del idle[new]


def _settings(f: Frame, with_files: bool) -> dict[Any, Value]:
    cells = f.ctx.settings.cells.items()
    return {key: value for key, value in cells if key is not MODES and (with_files or not is_saved_file(key))}


def _entangled(parts: Collection[object], others: set[object]) -> set[object]:
    """The conditions among the parts that constrain any other visible value, with their own parts."""
    subjects = {part: parts_in([part.key]) for part in parts if type(part) is Test}
    counts = Counter(subject for each in subjects.values() for subject in each)
    return {
        part
        for test, each in subjects.items()
        if any(counts[subject] > 1 or subject in parts or subject in others for subject in each)
        for part in (test, *each)
    }
