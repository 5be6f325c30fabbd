"""Paths that split and meet again.

An action gives a value, and a block may give an `Exit`. When a path leaves early while another goes on, its
exit is deferred, with a snapshot, until the loop, call or handler that is its target.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeGuard, TypeVar, overload

from shapecheck import limits
from shapecheck.interpreter.frames import BREAK, RAISE, Exit, Frame, Handler, Outcome, OutOfSteps, Raised
from shapecheck.interpreter.heap import Version, diverge, final_values
from shapecheck.interpreter.joining import join, join_cell, same, shared_start
from shapecheck.interpreter.path_condition import Truth
from shapecheck.interpreter.values import CLOCK, ITEMS, MISSING, Choice, Test, Value

Action: TypeAlias = Callable[[], Value]
Block: TypeAlias = Callable[[], Exit | None]
_Result = TypeVar("_Result")
_JOINED_IN_TURN = 16


def attempt(action: Callable[[], _Result]) -> _Result | Exit:
    """Runs an action, and gives what it raises as an exit."""
    try:
        return action()
    except Raised as raised:
        return Exit(RAISE, raised.with_traceback(None))


def resume(outcome: _Result | Exit) -> _Result:
    """Undoes `attempt`."""
    if is_raise(outcome):
        raise outcome.value
    # Any other exit is the result of a block.
    return outcome  # type: ignore[return-value]


def is_raise(outcome: object) -> TypeGuard[Exit]:
    return type(outcome) is Exit and outcome.kind is RAISE


def defer(f: Frame, exit: Exit, state: Version | None = None) -> None:
    """Defers the exit of the current path, or of the one at `state`."""
    handlers = f.ctx.control.handlers
    if exit.kind is RAISE and not (handlers and exit.value.error is not None):
        return
    if exit.kind is RAISE and len(handlers[-1].deferred) >= limits.RAISES_KEPT:
        # The handler also runs for what we do not foresee, and that covers this.
        f.ctx.control.may_raise += 1
        return
    f.ctx.control.breaks += exit.kind is BREAK
    exit.state = state or f.ctx.heap.snapshot()
    (handlers[-1].deferred if exit.kind is RAISE else f.deferred).append(exit)


def take_deferred(f: Frame, kind: str, since: int) -> list[Exit]:
    taken = [exit for exit in f.deferred[since:] if exit.kind is kind]
    if taken:
        f.deferred[since:] = [exit for exit in f.deferred[since:] if exit.kind is not kind]
    return taken


def join_deferred(f: Frame, outcome: Outcome, arrivals: Sequence[Exit]) -> Outcome:
    """Joins the deferred exits whose target is this point with the current one."""
    for arrival in reversed(arrivals):
        if type(outcome) is Exit:
            defer(f, outcome)
            f.ctx.heap.restore(arrival.state)
            outcome = arrival.value
        else:
            outcome = join(merge(f, arrival.state), arrival.value, outcome)
    return outcome


def gather(f: Frame, paths: Sequence[tuple[Exit | None, Version]]) -> Exit | None:
    """Joins the paths that ran to their end, each given with its state. The others are deferred."""
    heap = f.ctx.heap
    # Last come those that go on, and before them, exits that are more than a dead end.
    *others, (outcome, state) = sorted(paths, key=lambda path: (path[0] is None, not is_raise(path[0])))
    heap.restore(state)
    for exit, other in others:
        if exit:
            defer(f, exit, other)
        else:
            merge(f, other)
    return outcome


def merge(f: Frame, other: Version) -> Test:
    """Joins another state into the current one. Gives the test that holds in the other."""
    heap, knowledge = f.ctx.heap, f.ctx.knowledge
    fork, there, here = diverge(other, heap.head)
    f.ctx.budget.steps -= (len(there) + len(here)) // limits.WRITES_PER_STEP
    sides = [path[-1].new if path and path[-1].owner is None else None for path in (there, here)]
    test: Test = sides[0] if sides[0] and sides[1] and sides[0] == ~sides[1] else Test()
    theirs, ours = final_values(there), final_values(here)
    heap.restore(fork)
    older = []
    # A join of many objects looks inside them, so those that the paths made are brought up to date first.
    for cell, latest in {**theirs, **ours}.items():
        if cell[0].born < fork.key:
            older.append(cell)
        else:
            heap.write(*cell, latest)
    for cell in older:
        owner, key = cell
        before = owner.cells.get(key, MISSING)
        then, otherwise = theirs.get(cell, before), ours.get(cell, before)
        if owner is knowledge:
            latest = then if same(then, otherwise) else MISSING
        else:
            latest = join_cell(test, key, then, otherwise)
            if key is ITEMS:
                f.ctx.budget.steps -= _cost_of_joining(then, otherwise)
        if latest is not before:
            heap.write(owner, key, latest)
    return test


def _cost_of_joining(a: Any, b: Any) -> int:
    """Two lists are joined item by item, from the first that differs."""
    return (max(len(a), len(b)) - shared_start(a, b)) // limits.JOINED_ITEMS_PER_STEP


def merge_all(f: Frame, states: Sequence[Version]) -> None:
    """Moves to a state that covers all of these. Many are halved, as a join costs all that differs."""
    heap = f.ctx.heap
    if len(states) > _JOINED_IN_TURN:
        merge_all(f, states[: len(states) // 2])
        first_half = heap.snapshot()
        merge_all(f, states[len(states) // 2 :])
        merge(f, first_half)
        return
    heap.restore(states[-1])
    for state in reversed(states[:-1]):
        merge(f, state)


# The overloads overlap only where both sides give None, and then so does the whole.
@overload
def branch(f: Frame, test: Truth, then: Block, otherwise: Block) -> Exit | None: ...  # type: ignore[overload-overlap]
@overload
def branch(f: Frame, test: Truth, then: Action, otherwise: Action) -> Value: ...
def branch(f: Frame, test: Truth, then: Callable[[], Outcome], otherwise: Callable[[], Outcome]) -> Outcome:
    """Follows the side that the test decides, or both."""
    ctx = f.ctx
    verdict = ctx.knowledge.decide(test)
    if verdict is not None:
        return then() if verdict else otherwise()
    assert isinstance(test, Test)
    heap = ctx.heap
    start = heap.snapshot()
    ctx.control.forks += 1
    try:
        _enter(f, test)
        first = attempt(then)
        first_end = heap.snapshot()
        heap.restore(start)
        _enter(f, ~test)
        second = attempt(otherwise)
    finally:
        ctx.control.forks -= 1
    if type(first) is Exit:
        defer(f, first, first_end)
        outcome = second
    elif type(second) is Exit:
        defer(f, second)
        heap.restore(first_end)
        outcome = first
    else:
        return join(merge(f, first_end), first, second)
    if is_raise(first) or is_raise(second):
        # A condition whose other side raises guards against nothing: the program fails either way.
        heap.write(ctx.knowledge, ("guard", test if is_raise(second) else ~test), MISSING)
    return resume(outcome)


def _enter(f: Frame, side: Test) -> None:
    knowledge = f.ctx.knowledge
    knowledge.heap.snapshot(side)
    knowledge.assume(side)
    knowledge.heap.write(knowledge, ("guard", side), (CLOCK[0], f.source))


@overload
def distribute(f: Frame, choice: Choice, action: Callable[[Value], Exit | None]) -> Exit | None: ...  # type: ignore[overload-overlap]
@overload
def distribute(f: Frame, choice: Choice, action: Callable[[Value], Value]) -> Value: ...
def distribute(f: Frame, choice: Choice, action: Callable[[Value], Any]) -> Outcome:
    """Does something with each value that a choice may be. It is a finding only if it fails for all."""
    findings = f.ctx.findings
    start = len(findings)
    failures = []

    def side(value: Value) -> Any:
        before = len(findings)
        result = action(f.resolve(value))
        failures.append({pending.finding.span for pending in findings[before:]})
        return result

    try:
        outcome: Outcome = branch(f, choice.test, lambda: side(choice.then), lambda: side(choice.otherwise))
        return outcome
    except OutOfSteps:
        # The side that was not finished may not fail.
        failures.append(set())
        raise
    finally:
        findings[start:] = [
            pending
            for pending in findings[start:]
            if all(pending.finding.span in spans for spans in failures)
        ]


def map_choice(f: Frame, value: Value, function: Callable[[Value], Value]) -> Value:
    """`distribute` for a function with no effects. What fails for only one value is not reported."""
    value = f.resolve(value)
    if type(value) is not Choice:
        return function(value)
    found = len(f.ctx.findings)
    try:
        then, otherwise = map_choice(f, value.then, function), map_choice(f, value.otherwise, function)
    finally:
        del f.ctx.findings[found:]
    return join(value.test, then, otherwise)


def without(f: Frame, value: Value, absent: Value, instead: Value = MISSING) -> Value:
    """A choice without the value `absent`, or with `instead` in its place."""
    value = f.resolve(value)
    if type(value) is not Choice:
        return instead if value is absent else value
    then, otherwise = without(f, value.then, absent, instead), without(f, value.otherwise, absent, instead)
    if instead is MISSING and (then is MISSING or otherwise is MISSING):
        return otherwise if then is MISSING else then
    unchanged = then is value.then and otherwise is value.otherwise
    return value if unchanged else join(value.test, then, otherwise)


@overload
def with_cleanup(f: Frame, body: Block, cleanup: Block) -> Exit | None: ...
@overload
def with_cleanup(f: Frame, body: Callable[[], _Result], cleanup: Callable[[], None]) -> _Result: ...
def with_cleanup(f: Frame, body: Callable[[], object], cleanup: Block) -> object:
    """`try: body finally: cleanup`, on every path that leaves the body."""
    ctx, since, handler = f.ctx, len(f.deferred), Handler()
    watched = bool(ctx.control.handlers)
    if watched:
        ctx.control.handlers.append(handler)
    ctx.control.cleanups.append(cleanup)
    try:
        outcome = attempt(body)
    finally:
        ctx.control.cleanups.pop()
        if watched:
            ctx.control.handlers.pop()
    leaving = f.deferred[since:] + handler.deferred
    if leaving:
        del f.deferred[since:]
        current = ctx.heap.snapshot()
        for exit in leaving:
            ctx.heap.restore(exit.state)
            ended: Exit | None = attempt(cleanup)
            defer(f, ended or exit)
        ctx.heap.restore(current)
    return resume(cleanup() or outcome)


def within_budget(f: Frame, steps: int, action: Callable[[], _Result]) -> _Result | Value:
    """Gives MISSING, with the heap as it was, if the action needs more steps."""
    ctx = f.ctx
    start, deferred, scope = ctx.heap.snapshot(), len(f.deferred), f.scope
    reserve = max(ctx.budget.steps - steps, 0)
    ctx.budget.steps -= reserve
    try:
        return action()
    except OutOfSteps:
        ctx.heap.restore(start)
        del f.deferred[deferred:]
        f.scope = scope
        return MISSING
    finally:
        ctx.budget.steps += reserve
