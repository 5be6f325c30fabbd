"""Defining Python functions, and following calls into them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from shapecheck import limits
from shapecheck.interpreter import modules
from shapecheck.interpreter.context import Context
from shapecheck.interpreter.frames import RAISE, RETURN, Exit, Frame, Outcome, Raised
from shapecheck.interpreter.protocols import Havoc
from shapecheck.interpreter.semantics import (
    attributes,
    calls,
    exceptions,
    expressions,
    flow,
    havoc,
    names,
    statements,
)
from shapecheck.interpreter.values import (
    MISSING,
    OPEN,
    Choice,
    ClassScope,
    Dict,
    Function,
    FunctionNode,
    Generator,
    Instance,
    Items,
    Lazy,
    List,
    Number,
    Scope,
    Spread,
    Test,
    Unknown,
    Value,
    as_items,
    make_tuple,
)
from shapecheck.source import syntax
from shapecheck.source.source import Source


class Parameters:
    """What binding a call needs of a definition."""

    def __init__(self, source: Source, node: FunctionNode) -> None:
        args = node.args
        self.positional = [arg.arg for arg in (*args.posonlyargs, *args.args)]
        self.all = self.positional + [arg.arg for arg in args.kwonlyargs]
        self.by_keyword = frozenset(self.all[len(args.posonlyargs) :])
        self.rest = args.vararg.arg if args.vararg else None
        self.keywords = args.kwarg.arg if args.kwarg else None
        # How many there are, if all can be given by position.
        self.plain_count = None if self.rest or self.keywords or args.kwonlyargs else len(self.all)
        self.defaults: dict[str, ast.expr] = dict(zip(reversed(self.positional), reversed(args.defaults)))
        self.defaults.update(
            (arg.arg, value) for arg, value in zip(args.kwonlyargs, args.kw_defaults) if value
        )
        self.yields = source.mentions("yield", node) and any(
            isinstance(inner, (ast.Yield, ast.YieldFrom)) for inner in syntax.own_nodes(node)
        )


def parameters_of(function: Function) -> Parameters:
    if function.parameters is None:
        function.parameters = function.scope.module.source.derive(Parameters, function.node)
    return function.parameters  # type: ignore[no-any-return]


def define(f: Frame, node: FunctionNode) -> Function:
    function = Function(node, names.enclosing_scope(f))
    function.owner = f.scope.cls if type(f.scope) is ClassScope else None
    for name, default in (
        parameters_of(function).defaults.items() if node.args.defaults or node.args.kwonlyargs else ()
    ):
        if type(default) is ast.Constant:
            function.defaults[name] = default.value
        elif f.position is None:
            function.defaults[name] = expressions.evaluate(f, default)
        else:
            function.defaults[name] = postponed(f, partial(expressions.evaluate, node=default))
    return function


def postponed(f: Frame, compute: Callable[[Frame], Value]) -> Lazy:
    """Part of an imported module's top level, which may import much that the check never needs."""
    scope, position, statement = f.scope, f.position, f.statement

    def later(caller: Frame) -> Value:
        frame = Frame(caller.ctx, scope)
        frame.position, frame.node, frame.statement = position, statement, statement

        def run() -> Value:
            result = flow.within_budget(
                frame, limits.IMPORT_STEPS, lambda: flow.attempt(lambda: compute(frame))
            )
            return Unknown() if result is MISSING or type(result) is Exit else result

        return modules.at_import_time(caller, run)

    return Lazy(later)


def execute_def(f: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    in_library_class = (
        f.position is not None and type(f.scope) is ClassScope and node.name not in f.scope.cells
    )
    costly = in_library_class and (node.decorator_list or node.args.defaults)
    value = postponed(f, partial(decorated, node=node)) if costly else decorated(f, node)
    name = node.name
    if type(f.scope) is ClassScope and name.startswith("__") and not name.endswith("__"):
        name = f"_{f.scope.cls.name.lstrip('_')}{name}"
    names.store(f, name, value)


def decorated(f: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Value:
    decorators = [expressions.evaluate(f, decorator) for decorator in node.decorator_list]
    return decorate(f, node, decorators, define(f, node))


def decorate(f: Frame, node: Any, decorators: Sequence[Value], value: Value) -> Value:
    for syntax_node, decorator in zip(reversed(node.decorator_list), reversed(decorators)):
        f.node = syntax_node
        value = calls.call_guarded(f, decorator, (value,), {})
    return value


def bind(f: Frame, function: Function, args: Items, kwargs: dict[Any, Value]) -> dict[str, Value] | None:
    """The value of each parameter, or None if the call does not fit."""
    parameters = function.parameters or parameters_of(function)
    positional = parameters.positional
    if len(args) == parameters.plain_count and not kwargs and type(args) is tuple:
        return dict(zip(positional, args))
    certain = (
        len(args) if type(args) is tuple else next(i for i, arg in enumerate(args) if type(arg) is Spread)
    )
    bound = dict(zip(positional, args[:certain]))
    if parameters.rest:
        bound[parameters.rest] = make_tuple(as_items(args[min(certain, len(positional)) :]))
    elif certain > len(positional):
        return None
    extra = {}
    for name, value in kwargs.items():
        if name in parameters.by_keyword and name not in bound:
            if type(value) is Choice:
                value = flow.without(f, value, MISSING, _default(f, function, name))
            bound[name] = value
        elif parameters.keywords or name is OPEN or type(value) is Choice:
            extra[name] = value
        else:
            return None
    for name in parameters.all:
        if name not in bound:
            unseen = OPEN in kwargs or (certain < len(args) and name in positional)
            bound[name] = _unseen(function, name) if unseen else _default(f, function, name)
            if bound[name] is MISSING:
                return None
    if parameters.keywords:
        bound[parameters.keywords] = Dict(extra)
    return bound


def _unseen(function: Function, name: str) -> Unknown:
    """What takes the place of a float, such as `eps=1e-5`, is a number too."""
    return Unknown(Number if type(function.defaults.get(name)) is float else None, name=name)


def _default(f: Frame, function: Function, name: str) -> Value:
    value = function.defaults.get(name, MISSING)
    return value.force(f) if type(value) is Lazy else value


def call(f: Frame, function: Function, args: Items, kwargs: dict[Any, Value]) -> Value:
    ctx = f.ctx
    ctx.budget.spend()
    arguments = bind(f, function, args, kwargs)
    if arguments is None:
        refused = exceptions.refuse(f, TypeError)
        # A newer library than the author's may pass options that it has left unset.
        taken = parameters_of(function).by_keyword
        kwargs = {name: value for name, value in kwargs.items() if value is not None or name in taken}
        if (arguments := bind(f, function, args, kwargs)) is None:
            return refused
    if function.scope.module.source.internal:
        return enter(f, function, arguments)
    return ctx.domain.follow(f, function, args, kwargs, lambda: enter(f, function, arguments))


def enter(f: Frame, function: Function, arguments: dict[str, Value]) -> Value:
    if f.depth > limits.CALL_DEPTH or (f.ctx.control.forks and _recurses_undecided(f, function, arguments)):
        f.ctx.budget.spend(limits.TOO_DEEP_STEPS if f.depth > limits.CALL_DEPTH else 0)
        havoc.forget(f, [function, *arguments.values()], Havoc.ORDINARY)
        if function.name == "__getitem__" and f.function is function and _is_returned(f):
            # A dataset that tries another item ends with one of those that its other paths give.
            raise Raised
        return Unknown(why=("the recursion is not followed further", f.site))
    if type(function.node) is ast.AsyncFunctionDef:
        # The body is not followed, but the signature is.
        declared = f.ctx.domain.check_call(f, new_frame(f.ctx, f, function, arguments))
        havoc.forget(f, [function, *arguments.values()], Havoc.ORDINARY)
        coroutine = Unknown(why=("it is a coroutine", f.site))
        coroutine.members[ast.Await] = Unknown() if declared is MISSING else declared
        return coroutine
    if not (function.parameters or parameters_of(function)).yields:
        return run_body(f, function, arguments)

    def produce(caller: Frame, emit: Callable[[Value], Value]) -> Value:
        if caller.depth > limits.CALL_DEPTH or (
            caller.ctx.control.forks and _recurses_undecided(caller, function, arguments)
        ):
            return flow.branch(caller, Test(), lambda: emit(Unknown()), lambda: None)
        return run_body(caller, function, arguments, emit)

    return Generator(produce)


def _is_returned(f: Frame) -> bool:
    """Whether the value of this call is what the function returns, on only some of its paths."""
    return type(f.statement) is ast.Return and f.statement.value is f.node and f.ctx.control.forks > f.forks


def _recurses_undecided(f: Frame, function: Function, arguments: dict[str, Value]) -> bool:
    forks, count = f.ctx.control.forks, 0
    frame: Frame | None = f
    while frame:
        if frame.function is function and frame.forks < forks:
            forks, count = frame.forks, count + 1
        frame = frame.caller
    if not count:
        return False
    leading = [f.resolve(value) for value in arguments.values()][: 2 if function.owner else 1]
    # A function is met again on each level of a tree of objects with hooks, which does end.
    if any(attributes.hooks_of(f.resolve(value)) for value in list(arguments.values())[:2]):
        return count >= limits.NESTED_LAYERS
    return count >= limits.UNDECIDED_RECURSION or any(type(value) in (Unknown, Choice) for value in leading)


def run_body(
    caller: Frame,
    function: Function,
    arguments: dict[str, Value],
    emit: Callable[[Value], Value] | None = None,
) -> Value:
    frame = new_frame(caller.ctx, caller, function, arguments)
    frame.emit = emit
    result = MISSING if function.signature is None else caller.ctx.domain.check_call(caller, frame)
    if result is MISSING:
        facet = caller.ctx.control.facet_read
        result = finish(frame)
        # What a callee looked at decides a condition only through an answer, and not through an object.
        if type(result) in (Instance, Choice, List, Dict):
            caller.ctx.control.facet_read = facet
    return result


def new_frame(ctx: Context, caller: Frame | None, function: Function, arguments: dict[str, Value]) -> Frame:
    frame = Frame(ctx, Scope(function.scope.module, function.scope, dict(arguments)), caller, function)
    frame.arguments = arguments
    if frame.source is ctx.source:
        ctx.called.add(function.node)
    return frame


def finish(frame: Frame) -> Value:
    """Runs a function's body, and joins what its paths return."""
    assert frame.function
    body = frame.function.node.body
    if frame.ctx.observer:
        frame.ctx.observer.entered(frame)
        body = frame.ctx.observer.body_to_run(frame) or body
    result: Outcome
    try:
        if not isinstance(body, list):
            return expressions.evaluate(frame, body)
        outcome = statements.execute(frame, body)
        result = outcome.value if outcome else None
        if not (frame.deferred or frame.contract or frame.function.name == "__init__"):
            return result
    except Raised as raised:
        if not frame.deferred and not raised.reported:
            raise
        result = (
            Unknown(why=("an error was reported", frame.site)) if raised.reported else Exit(RAISE, raised)
        )
    if frame.deferred:
        result = flow.join_deferred(frame, result, flow.take_deferred(frame, RETURN, 0))
    if frame.contract and not flow.is_raise(result):
        frame.contract.finished(frame)
    if frame.function.name == "__init__" and not flow.is_raise(result):
        frame.ctx.domain.initialized(frame)
    return flow.resume(result)
