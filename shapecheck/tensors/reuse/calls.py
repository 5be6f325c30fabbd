"""Which calls are recorded, and where their summaries are kept."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from shapecheck import limits
from shapecheck.algebra.errors import Undecided
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.semantics import flow
from shapecheck.interpreter.values import Instance, Items, Value
from shapecheck.tensors import layers
from shapecheck.tensors.reuse.summaries import Reading, Recording, Summary
from shapecheck.tensors.reuse.templates import Description
from shapecheck.tensors.state import modes_of, state_of

# A cheaper call is evaluated faster than its summary is checked.
_WORTH_STEPS = 60


class Memo:
    """The calls of one function, of one layer, or of all the layers that one place builds."""

    def __init__(self) -> None:
        self.summaries: dict[object, list[Summary]] = {}
        self.calls = self.misses = 0

    def add(self, key: object, summary: Summary) -> None:
        self.summaries[key] = [summary, *self.summaries.get(key, ())][: limits.MEMO_ENTRIES]


def call(f: Frame, callee: Value, args: Items, kwargs: dict[Any, Value], evaluate: flow.Action) -> Value:
    layer = callee if type(callee) is Instance else args[0] if args and layers.is_layer(args[0]) else None
    function = None if callee is layer else callee
    memos = _memos(f, function, layer)
    # Most are called only once. A whole model is too costly to wait and see.
    is_model = callee is layer and not _is_in_forward(f)
    recorders = [memo for memo in memos if memo.misses < limits.MEMO_MISSES and (memo.calls > 1 or is_model)]
    if not (recorders or any(memo.summaries for memo in memos)):
        return evaluate()
    given = Description(f)
    with Reading(f.ctx) as described:
        try:
            others = args[1:] if function and layer else args
            key = given.of((function, *others, *kwargs.values())), tuple(kwargs), _surroundings(f)
        except Undecided:
            key = None
    for memo in memos:
        for summary in memo.summaries.get(key, ()):
            if (renamed := summary.renaming(f, layer, given)) is not None:
                memo.misses = 0
                return summary.replay(f, renamed, given)
        memo.misses += 1
    if key is None or not recorders:
        return evaluate()
    recording = Recording(f, layer, given, described.assumptions)
    result = recording.run(evaluate)
    if recording.steps < _WORTH_STEPS:
        for memo in recorders:
            memo.misses = limits.MEMO_MISSES
        return result
    with suppress(Undecided):
        summary = Summary(recording, result)
        for memo in recorders:
            memo.add(key, summary)
    return result


def _memos(f: Frame, function: Value, layer: Instance | None) -> list[Memo]:
    """Counts the call in each."""
    subjects: list[object] = [(function, layer)]
    if layer and layer.made:
        subjects.append((function, layer.cls, layer.made.site[1]))
    known = state_of(f).memo
    memos = [known.get(subject) or known.setdefault(subject, Memo()) for subject in subjects]
    for memo in memos:
        memo.calls += 1
    return memos


def _is_in_forward(f: Frame) -> bool:
    return any(frame.function and frame.function.name == "forward" for frame in f.stack())


def _surroundings(f: Frame) -> object:
    return (
        modes_of(f),
        f.ctx.without_caller,
        state_of(f).batched,
        tuple((each.catches, each.handles) for each in f.ctx.control.handlers if each.catches),
    )
