"""Statements. Executing a block gives an `Exit`, or None if it ran to its end."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from shapecheck.interpreter import imports
from shapecheck.interpreter.frames import BREAK, CONTINUE, RETURN, Exit, Frame, OutOfSteps
from shapecheck.interpreter.semantics import (
    arithmetic,
    attributes,
    classes,
    contexts,
    exceptions,
    expressions,
    flow,
    functions,
    havoc,
    loops,
    names,
    subscripts,
)
from shapecheck.interpreter.values import ClassScope, Lazy, Test, Unknown, Value

_FILE_TESTS = ("os.path.exists", "os.path.isfile", "os.path.isdir")


def execute(f: Frame, body: Sequence[ast.stmt]) -> Exit | None:
    ctx = f.ctx
    for statement in body:
        # Work under undecided branches counts for more, since that is where it grows exponentially.
        ctx.budget.steps -= 1 + ctx.control.forks // 2
        if ctx.budget.steps < 0:
            raise OutOfSteps
        f.statement = statement
        exit = _EXECUTORS.get(type(statement), _nothing)(f, statement)
        if exit is not None:
            return exit
    return None


def _nothing(f: Frame, node: ast.stmt) -> None:
    pass


def _expression(f: Frame, node: ast.Expr) -> None:
    f.ctx.control.facet_read = None
    expressions.evaluate(f, node.value)


def _assign(f: Frame, node: ast.Assign) -> None:
    value = expressions.evaluate(f, node.value)
    for target in node.targets:
        names.assign(f, target, value)
    if not f.source.internal:
        f.ctx.domain.assigned(f, node, value)


def _annotated_assign(f: Frame, node: ast.AnnAssign) -> None:
    if node.value is not None:
        value = expressions.evaluate(f, node.value)
        if type(f.scope) is not ClassScope:
            value = f.ctx.domain.check_variable(f, node, value)
        names.assign(f, node.target, value)


def _augmented_assign(f: Frame, node: ast.AugAssign) -> None:
    target = node.target

    def updated(current: Value) -> Value:
        other = expressions.evaluate(f, node.value)
        f.node = node
        result = arithmetic.in_place(f, type(node.op), current, other)
        if f.observer:
            f.observer.operated(f, node, result, (current, other))
        return result

    f.ctx.control.counters.add(getattr(target, "id", None) or getattr(target, "attr", ""))
    if isinstance(target, ast.Name):
        names.assign(f, target, updated(names.load(f, target.id)))
        return
    owner = expressions.evaluate(f, target.value)
    if isinstance(target, ast.Attribute):
        name = expressions.member_name(f, target)
        f.node = target
        attributes.assign(f, owner, name, updated(attributes.get(f, owner, name)))
    else:
        index = expressions.evaluate(f, target.slice)
        f.node = target
        subscripts.assign(f, owner, index, updated(subscripts.get(f, owner, index)))


def _delete(f: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        f.node = target
        names.delete(f, target)


def _return(f: Frame, node: ast.Return) -> Exit:
    value = expressions.evaluate(f, node.value) if node.value else None
    if f.contract:
        f.node = node
        value = f.contract.returned(f, value)
    if f.observer:
        f.observer.returned(f, node, value)
    return Exit(RETURN, value)


def _if(f: Frame, node: ast.If) -> Exit | None:
    f.ctx.trace.branches[node] = f
    f.ctx.control.facet_read = None
    test = expressions.condition(f, node.test)
    if test is True or test is False:
        taken, passed = (node.body, node.orelse) if test else (node.orelse, node.body)
        # Where both sides raise, the test only picks the message.
        f.decided_by = facet = None if passed and type(passed[-1]) is ast.Raise else f.ctx.control.facet_read
        exit = execute(f, taken)
        # A `raise` further on is this test's doing only if the other side would have left before it.
        f.decided_by = facet if passed and type(passed[-1]) is ast.Return else None
        return exit
    f.decided_by = None
    loads = f.ctx.files.checkpoint_loads
    exit = flow.branch(f, test, lambda: execute(f, node.body), lambda: execute(f, node.orelse))
    if f.ctx.files.checkpoint_loads > loads:
        _go_on_without_checkpoint(f, test)
    return exit


def _go_on_without_checkpoint(f: Frame, test: Test) -> None:
    """A checkpoint could replace anything. The first run finds none, and is the one that can be checked."""
    is_about_a_file = test.key[0] == "truth" and havoc.origin_of(test.key[1]) in _FILE_TESTS
    if is_about_a_file and f.ctx.knowledge.decide(test) is None:
        f.ctx.knowledge.assume(~test if test.positive else test)


def _match(f: Frame, node: ast.Match) -> Exit | None:
    from shapecheck.interpreter.semantics.matching import execute_match

    f.ctx.trace.branches[node] = f
    return execute_match(f, node)


def _type_alias(f: Frame, node: Any) -> None:
    scope = f.scope

    def compute(caller: Frame) -> Value:
        frame = Frame(f.ctx, scope, caller)
        frame.node = frame.statement = node
        return Unknown() if node.type_params else expressions.evaluate(frame, node.value)

    names.store(f, node.name.id, Lazy(compute))


_EXECUTORS: dict[type, Callable[[Frame, Any], Exit | None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated_assign,
    ast.AugAssign: _augmented_assign,
    ast.Delete: _delete,
    ast.Return: _return,
    ast.If: _if,
    ast.Match: _match,
    ast.Import: lambda f, node: imports.execute_import(f, node),
    ast.ImportFrom: lambda f, node: imports.execute_import_from(f, node),
    ast.Break: lambda f, node: Exit(BREAK),
    ast.Continue: lambda f, node: Exit(CONTINUE),
    ast.For: lambda f, node: loops.execute_for(f, node),
    ast.AsyncFor: lambda f, node: loops.execute_for(f, node),
    ast.While: lambda f, node: loops.execute_while(f, node),
    ast.With: lambda f, node: contexts.execute_with(f, node),
    ast.AsyncWith: lambda f, node: contexts.execute_with(f, node),
    ast.Try: lambda f, node: exceptions.execute_try(f, node),
    ast.Raise: lambda f, node: exceptions.execute_raise(f, node),
    ast.Assert: lambda f, node: exceptions.execute_assert(f, node),
    ast.Global: lambda f, node: names.redirect(f, node),
    ast.Nonlocal: lambda f, node: names.redirect(f, node),
    ast.FunctionDef: lambda f, node: functions.execute_def(f, node),
    ast.AsyncFunctionDef: lambda f, node: functions.execute_def(f, node),
    ast.ClassDef: lambda f, node: classes.execute_class(f, node),
}
for _name, _executor in (("TryStar", _EXECUTORS[ast.Try]), ("TypeAlias", _type_alias)):
    if hasattr(ast, _name):
        _EXECUTORS[getattr(ast, _name)] = _executor
