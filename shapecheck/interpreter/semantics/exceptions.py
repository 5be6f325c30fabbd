"""`raise`, `assert` and `try`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn, TypeGuard

from shapecheck.interpreter.frames import RAISE, Exit, Frame, Handler, Raised
from shapecheck.interpreter.path_condition import Truth
from shapecheck.interpreter.semantics import calls, expressions, flow, names, statements, subtyping, text
from shapecheck.interpreter.trace import Ending
from shapecheck.interpreter.values import (
    Class,
    External,
    Instance,
    Items,
    Test,
    Unknown,
    Value,
    external,
    make_tuple,
)
from shapecheck.paths import shown
from shapecheck.source import syntax

# In the `SystemExit` of a program that does not accept its command line: why.
REFUSAL = "_refusal_"
_EXITS = frozenset(
    map(external, ("sys.exit", "os._exit", "os.abort", "builtins.exit", "builtins.quit", "pytest.fail"))
)


def new(cls: type, args: Items = ()) -> Instance:
    error = Instance(cls)
    error.cells["args"] = make_tuple(args)
    return error


def throw(cls: type, *args: Value) -> NoReturn:
    raise Raised(new(cls, args))


def raise_again(raised: Raised) -> NoReturn:
    raise raised


def refuse(f: Frame, cls: type) -> Value:
    """Python would raise here. Unless the code expects that, we more likely missed something, so go on."""
    if is_caught(f, cls):
        throw(cls)
    f.ctx.control.python_errors += 1
    return Unknown(why=(f"this would raise {cls.__name__}", f.site))


def note_misuse(f: Frame, value: Value) -> None:
    """The value is called, indexed or iterated. A trial whose made-up number or None gets there is void."""
    f.ctx.control.python_errors += value is None or type(value) in (int, float, bool)


def is_caught(f: Frame, cls: type) -> bool:
    return any(
        subtyping.is_subclass(cls, caught) is True
        for handler in f.ctx.control.handlers
        for caught in handler.catches
    )


def is_handled(f: Frame, cls: Value) -> bool:
    """Whether a failure may be caught, and not raised again."""
    replaced = False
    for handler in reversed(f.ctx.control.handlers):
        for handled in handler.handles:
            # A library may raise this subclass of RuntimeError where we only know of a RuntimeError.
            if replaced or subtyping.is_subclass(cls, handled) is not False or handled is NotImplementedError:
                return True
        # A clause that catches it may raise another in its place.
        replaced |= any(subtyping.is_subclass(cls, caught) is True for caught in handler.catches)
    return False


def is_exit(error: Value) -> TypeGuard[Instance]:
    return type(error) is Instance and error.cls is SystemExit


def message_of(error: Value) -> str:
    args = error.cells.get("args") if type(error) is Instance else None
    return text.outline(args[0]) if type(args) is tuple and args else ""


def describe(raised: Raised) -> str:
    name = subtyping.name_of(raised.error.cls) if type(raised.error) is Instance else "an error"
    place = f" at {shown(raised.site[0].path)}:{raised.site[1].lineno}" if raised.site else ""
    return f"{name}({message_of(raised.error)[:100]!r}){place}"


def note_ending(f: Frame, raised: Raised) -> None:
    """The program would end with this error."""
    if is_exit(raised.error) and not f.ctx.control.forks:
        f.ctx.trace.refusal = f.ctx.trace.refusal or raised.error.cells.get(REFUSAL)
    source, node = raised.site or f.site
    own_words = describe(raised) if raised.site and not f.ctx.is_library(source) else None
    f.ctx.trace.raises.setdefault((source.path, node.lineno), Ending(len(f.ctx.findings), own_words))


def execute_raise(f: Frame, node: ast.Raise) -> None:
    facet = f.decided_by
    error = f.error if node.exc is None else expressions.evaluate(f, node.exc)
    f.node = node
    if type(error) in (type, Class):
        error = calls.call(f, error, (), {})
    if type(error) is not Instance:
        raise Raised(Unknown())
    if facet and node.exc is not None and subtyping.is_subclass(error.cls, StopIteration) is not True:
        _fire(f, error, facet, f"raises {subtyping.name_of(error.cls)}")
    raised = Raised(error)
    raised.site = f.source, node
    raise raised


def execute_assert(f: Frame, node: ast.Assert) -> None:
    f.ctx.control.facet_read = None
    test = expressions.condition(f, node.test)
    f.node = node
    if test is False and f.source.mentions("__version__", node):
        # The program runs where its libraries are those that it asks for.
        return
    require(
        f,
        test,
        f.source.segment(node.test) if test is False else "",
        lambda: expressions.evaluate(f, node.msg) if node.msg else None,
    )


def require(f: Frame, test: Truth, condition: str, message: flow.Action) -> None:
    """`assert`, for a test that has just been evaluated."""
    ctx, facet = f.ctx, f.ctx.control.facet_read
    if isinstance(test, Test):
        ctx.control.may_raise += 1
        ctx.knowledge.assume(test)
    elif not test:
        node, words = f.node, message()
        error = new(AssertionError, () if words is None else (text.to_text(f, words),))
        f.node = node
        if facet:
            _fire(f, error, facet, f"fails `assert {condition}`")
        raised = Raised(error)
        raised.site = f.source, node
        raise raised


def _fire(f: Frame, error: Instance, code: str, what: str) -> None:
    """A check on what the domain knows is sure to fail."""
    if not is_handled(f, error.cls) and f.ctx.domain.failed_check(f, error, code, what):
        raise Raised(error, reported=True)


def execute_try(f: Frame, node: ast.Try) -> Exit | None:
    if not node.finalbody:
        return _try_except(f, node)
    return flow.with_cleanup(f, lambda: _try_except(f, node), lambda: statements.execute(f, node.finalbody))


def _try_except(f: Frame, node: ast.Try) -> Exit | None:
    if not node.handlers:
        return statements.execute(f, node.body)
    caught = [
        _classes(expressions.evaluate(f, clause.type) if clause.type else BaseException)
        for clause in node.handlers
    ]
    handler = Handler(
        tuple(cls for classes in caught for cls in classes),
        tuple(
            cls for clause, classes in zip(node.handlers, caught) if _handles(f, clause) for cls in classes
        ),
    )

    def handle(raised: Raised, place: int = 0) -> Exit | None:
        if place == len(caught):
            raise raised

        def body() -> Exit | None:
            clause, outer = node.handlers[place], f.error
            if clause.name:
                names.store(f, clause.name, raised.error)
            f.error, f.decided_by = raised.error, None
            try:
                return statements.execute(f, clause.body)
            finally:
                f.error = outer

        return flow.branch(
            f, matches(f, raised.error, caught[place]), body, lambda: handle(raised, place + 1)
        )

    steps = [partial(statements.execute, f, [statement]) for statement in node.body]
    return catching(f, handler, steps, handle, lambda: statements.execute(f, node.orelse))


def catching(
    f: Frame,
    handler: Handler,
    steps: Sequence[flow.Block],
    handle: Callable[[Raised], Exit | None],
    otherwise: flow.Block,
    *,
    may_raise_unseen: bool = True,
) -> Exit | None:
    """Runs the steps, then `otherwise`; and `handle(raised)` on each path where they raise, or might."""
    ctx, heap = f.ctx, f.ctx.heap
    outcome: Exit | None = None
    may_raise_at = []
    ctx.control.handlers.append(handler)
    try:
        for step in steps:
            before, count = heap.snapshot(), ctx.control.may_raise
            outcome = flow.attempt(step)
            if may_raise_unseen and ctx.control.may_raise > count:
                may_raise_at += [before, heap.snapshot()]
            if outcome:
                break
    finally:
        ctx.control.handlers.pop()
    if flow.is_raise(outcome) and outcome.value.error is not None and not outcome.value.reported:
        outcome.state = heap.snapshot()
        handler.deferred.append(outcome)
        outcome = Exit(RAISE, Raised())
    elif outcome is None:
        outcome = flow.attempt(otherwise)
    if not handler.deferred and not may_raise_at:
        return flow.resume(outcome)
    end = heap.snapshot()
    if may_raise_at:
        flow.merge_all(f, may_raise_at)
        unforeseen = Exit(RAISE, Raised(Unknown()))
        unforeseen.state = heap.snapshot()
        handler.deferred.append(unforeseen)
    paths = [(outcome, end)]
    for exit in handler.deferred:
        heap.restore(exit.state)
        paths.append((flow.attempt(lambda: handle(exit.value)), heap.snapshot()))
    return flow.resume(flow.gather(f, paths))


def _classes(value: Value) -> tuple[Value, ...]:
    return tuple(cls for item in value for cls in _classes(item)) if type(value) is tuple else (value,)


def matches(f: Frame, error: Value, classes: tuple[Value, ...]) -> Truth:
    if type(error) is Instance:
        return subtyping.is_instance(f, error, classes)
    return True if Exception in classes or BaseException in classes else Test()


def _handles(f: Frame, clause: ast.ExceptHandler) -> bool:
    last = clause.body[-1]
    exits = (
        isinstance(last, ast.Expr)
        and isinstance(last.value, ast.Call)
        and _is_exit_function(f, last.value.func)
    )
    leaves_early = any(
        isinstance(inner, (ast.Return, ast.Continue, ast.Break)) for inner in syntax.statements(clause.body)
    )
    raises = any(isinstance(inner, ast.Raise) for inner in syntax.statements(clause.body))
    # The usual guard against running out of memory raises everything else again.
    if raises and f.source.mentions("out of memory", clause):
        return False
    return leaves_early or not (exits or isinstance(last, ast.Raise))


def _is_exit_function(f: Frame, node: ast.expr) -> bool:
    owner = node.value if isinstance(node, ast.Attribute) else node
    value = names.load(f, owner.id) if isinstance(owner, ast.Name) else None
    if type(value) is External and isinstance(node, ast.Attribute):
        value = external(f"{value.name}.{node.attr}")
    return type(value) is External and value in _EXITS
