"""Expressions."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

from shapecheck import limits
from shapecheck.algebra.sizes import Poly
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import concatenate
from shapecheck.interpreter.path_condition import Truth, either, from_truth, negate
from shapecheck.interpreter.protocols import PROTOCOLS
from shapecheck.interpreter.semantics import (
    arithmetic,
    attributes,
    calls,
    comparisons,
    flow,
    functions,
    generators,
    iteration,
    loops,
    mappings,
    names,
    subscripts,
    text,
)
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    Collector,
    Dict,
    Generator,
    Items,
    List,
    Scope,
    Unknown,
    Value,
    make_tuple,
)


class ComprehensionScope(Scope):
    __slots__ = ()


def evaluate(f: Frame, node: Any) -> Value:
    return _EVALUATORS[type(node)](f, node)


def condition(f: Frame, node: ast.expr) -> Truth:
    if type(node) is ast.UnaryOp and type(node.op) is ast.Not:
        return negate(condition(f, node.operand))
    if type(node) is ast.BoolOp:
        return _all_or_any(f, node.values, type(node.op) is ast.And)
    value = evaluate(f, node)
    f.node = node
    truth = value if type(value) is bool else comparisons.truth(f, value)
    f.ctx.haste.experience.decisions.add((node, truth if type(truth) is bool else None))
    return truth


def _all_or_any(f: Frame, operands: Sequence[ast.expr], wanted: bool) -> Truth:
    for place, operand in enumerate(operands[:-1]):
        first = condition(f, operand)
        if isinstance(first, bool):
            if first is not wanted:
                return first
            continue
        goes_on = first if wanted else ~first
        rest: list[Truth] = []
        flow.branch(
            f, goes_on, lambda: rest.append(_all_or_any(f, operands[place + 1 :], wanted)), lambda: None
        )
        return either(goes_on, rest[0], not wanted) if rest else not wanted
    return condition(f, operands[-1])


def evaluate_all(f: Frame, nodes: Sequence[ast.expr]) -> Items:
    """The items of a display or of a call's arguments, with `*` expanded."""
    values: list[Value] = []
    for place, node in enumerate(nodes):
        if type(node) is ast.Starred:
            starred = iteration.items_of(f, evaluate(f, node.value))
            return concatenate(tuple(values), starred, evaluate_all(f, nodes[place + 1 :]))
        values.append(_EVALUATORS[type(node)](f, node))
    return tuple(values)


def member_name(f: Frame, node: ast.Attribute) -> str:
    """With a private name mangled, since each class has its own."""
    name = node.attr
    if (
        name[0] == "_"
        and name.startswith("__")
        and not name.endswith("__")
        and f.function
        and f.function.owner
    ):
        return f"_{f.function.owner.name.lstrip('_')}{name}"
    return name


def _name(f: Frame, node: ast.Name) -> Value:
    value = f.scope.cells.get(node.id, MISSING)
    # Most names are locals that hold a plain value.
    if value is MISSING or type(value) in names.INDIRECT or f.scope.parent is None:
        value = names.load(f, node.id)
    if f.observer and f.observer.reads:
        f.observer.read(f, node, value)
        return f.observer.in_place_of(f, node, value)
    return value


def _attribute(f: Frame, node: ast.Attribute) -> Value:
    owner = _EVALUATORS[type(node.value)](f, node.value)
    f.node = node
    value = attributes.get(f, owner, node.attr if node.attr[0] != "_" else member_name(f, node))
    if f.observer and f.observer.reads:
        f.observer.read(f, node, value)
        return f.observer.in_place_of(f, node, value)
    return value


def _call(f: Frame, node: ast.Call) -> Value:
    callee = _EVALUATORS[type(node.func)](f, node.func)
    args = evaluate_all(f, node.args) if node.args else ()
    kwargs: dict[Any, Value] = {}
    for keyword in node.keywords:
        value = _EVALUATORS[type(keyword.value)](f, keyword.value)
        if keyword.arg:
            kwargs[keyword.arg] = value
        else:
            kwargs = (
                {**mappings.entries_of(f, value), **kwargs} if kwargs else dict(mappings.entries_of(f, value))
            )
    f.node = node
    call = calls.call_from_start if f.caller is None and f.position is None else calls.call
    result = call(f, callee, args, kwargs)
    if f.observer:
        f.observer.operated(f, node, result, (callee, *args, *kwargs.values()))
    return result


def _subscript(f: Frame, node: ast.Subscript) -> Value:
    owner = evaluate(f, node.value)
    index = evaluate(f, node.slice)
    f.node = node
    result = subscripts.get(f, owner, index)
    if f.observer:
        f.observer.operated(f, node, result, (owner, index))
    return result


def _binary(f: Frame, node: ast.BinOp) -> Value:
    left, right = evaluate(f, node.left), evaluate(f, node.right)
    f.node = node
    result = arithmetic.binary(f, type(node.op), left, right)
    if f.observer:
        f.observer.operated(f, node, result, (left, right))
    return result


def _unary(f: Frame, node: ast.UnaryOp) -> Value:
    if type(node.op) is ast.Not:
        return from_truth(condition(f, node))
    operand = evaluate(f, node.operand)
    f.node = node
    result = arithmetic.unary(f, type(node.op), operand)
    if f.observer:
        f.observer.operated(f, node, result, (operand,))
    return result


def _boolean(f: Frame, node: ast.BoolOp, start: int = 0) -> Value:
    wanted = type(node.op) is ast.And
    for place in range(start, len(node.values) - 1):
        value = evaluate(f, node.values[place])
        f.node = node.values[place]
        truth = comparisons.truth(f, value)
        goes_on = truth if wanted else negate(truth)
        if goes_on is not True:
            stays = not wanted if type(value) is Unknown and value.kind is bool else value
            return flow.branch(f, goes_on, lambda: _boolean(f, node, place + 1), lambda: f.resolve(stays))
    return evaluate(f, node.values[-1])


def _compare(f: Frame, node: ast.Compare, left: Value = MISSING, place: int = 0) -> Value:
    left = evaluate(f, node.left) if left is MISSING else left
    right = evaluate(f, node.comparators[place])
    f.node = node
    result = comparisons.compare(f, type(node.ops[place]), left, right)
    if f.observer:
        f.observer.operated(f, node, result, (left, right))
    if place + 1 == len(node.ops):
        return result
    return flow.branch(
        f, comparisons.truth(f, result), lambda: _compare(f, node, right, place + 1), lambda: False
    )


def _conditional(f: Frame, node: ast.IfExp) -> Value:
    f.ctx.trace.branches[node] = f
    return flow.branch(
        f, condition(f, node.test), lambda: evaluate(f, node.body), lambda: evaluate(f, node.orelse)
    )


def _walrus(f: Frame, node: ast.NamedExpr) -> Value:
    value = evaluate(f, node.value)
    scope = f.scope
    while type(f.scope) is ComprehensionScope and f.scope.parent:
        f.scope = f.scope.parent
    names.assign(f, node.target, value)
    f.scope = scope
    return value


def _dict(f: Frame, node: ast.Dict) -> Value:
    result = Dict()
    for key, value in zip(node.keys, node.values):
        if key is None:
            mappings.update(f, result, mappings.entries_of(f, evaluate(f, value)))
        else:
            mappings.store(f, result, evaluate(f, key), evaluate(f, value))
    return result


def _slice(f: Frame, node: ast.Slice) -> Value:
    return slice(*(part and evaluate(f, part) for part in (node.lower, node.upper, node.step)))


def _formatted(f: Frame, node: ast.FormattedValue) -> Value:
    value = evaluate(f, node.value)
    spec = evaluate(f, node.format_spec) if node.format_spec else ""
    shown = text.to_text(f, value, quoted=node.conversion in (ord("r"), ord("a")))
    if not spec:
        return shown
    if type(value) in PROTOCOLS and isinstance(spec, str) and node.conversion < 0:
        f.node = node.value
        PROTOCOLS[type(value)].format(f, value, spec)
    if not isinstance(spec, str) or re.search(r"\d{4}", spec) or not isinstance(value, (int, float, str)):
        return text.partly_known("?")
    try:
        return format(value if node.conversion < 0 else shown, spec)
    except (ValueError, TypeError, OverflowError):
        return text.partly_known("?")


def _generate(f: Frame, node: Any, first: Value, scope: Scope, emit: Callable[[], object]) -> None:
    """Calls `emit` for each iteration of a comprehension. `first` is the outermost iterable."""

    def clause(level: int, start: int = 0) -> None:
        tests = node.generators[level].ifs
        if start < len(tests):
            flow.branch(f, condition(f, tests[start]), lambda: clause(level, start + 1), lambda: None)
        elif level + 1 < len(node.generators):
            loop(level + 1, evaluate(f, node.generators[level + 1].iter))
        else:
            emit()

    def loop(level: int, iterable: Value) -> None:
        def body(item: Value) -> None:
            names.assign(f, node.generators[level].target, item)
            clause(level)

        loops.for_each(f, Unknown() if node.generators[level].is_async else iterable, body)

    outer = f.scope
    f.scope = ComprehensionScope(scope.module, scope)
    try:
        loop(0, first)
    finally:
        f.scope = outer


def _list_comprehension(f: Frame, node: ast.ListComp | ast.SetComp) -> Value:
    result = List(type=Collector)

    def emit() -> None:
        item = evaluate(f, node.elt)
        f.write(result, ITEMS, concatenate(result.items, (item,)))

    first = evaluate(f, node.generators[0].iter)
    one_each = (
        len(node.generators) == 1 and not node.generators[0].ifs and type(first) in (List, tuple, range)
    )
    count = iteration.length(f, first) if one_each else None
    _generate(f, node, first, f.scope, emit)
    items = iteration.with_count(result.items, count) if isinstance(count, (int, Poly)) else result.items
    return List(items) if type(node) is ast.ListComp else mappings.set_of(f, items)


def _dict_comprehension(f: Frame, node: ast.DictComp) -> Value:
    result = Dict()
    first = evaluate(f, node.generators[0].iter)

    def emit() -> None:
        mappings.store(f, result, evaluate(f, node.key), evaluate(f, node.value))
        f.ctx.control.note_key(next(reversed(result.cells), None))

    _generate(f, node, first, f.scope, emit)
    return result


def _generator_expression(f: Frame, node: ast.GeneratorExp) -> Value:
    first, scope, function = evaluate(f, node.generators[0].iter), f.scope, f.function

    def produce(caller: Frame, emit: Callable[[Value], Value]) -> None:
        if caller.depth > limits.CALL_DEPTH:
            emit(Unknown())
            return
        frame = Frame(f.ctx, scope, caller, function)
        frame.node, frame.statement, frame.arguments, frame.position = (
            node,
            f.statement,
            f.arguments,
            f.position,
        )
        _generate(frame, node, first, scope, lambda: emit(evaluate(frame, node.elt)))

    return Generator(produce)


def _await(f: Frame, node: ast.Await) -> Value:
    awaited = getattr(evaluate(f, node.value), "members", {})
    return awaited.get(ast.Await) or Unknown(why=("it is awaited", f.site))


def _unsupported(f: Frame, node: ast.expr) -> Value:
    return Unknown(why=("this syntax is not followed", f.site))


class _Evaluators(dict[type, Callable[[Frame, Any], Value]]):
    def __missing__(self, kind: type) -> Callable[[Frame, Any], Value]:
        return _unsupported


_EVALUATORS = _Evaluators(
    {
        ast.Constant: lambda f, node: node.value,
        ast.Name: _name,
        ast.Attribute: _attribute,
        ast.Call: _call,
        ast.Subscript: _subscript,
        ast.BinOp: _binary,
        ast.UnaryOp: _unary,
        ast.BoolOp: _boolean,
        ast.Compare: _compare,
        ast.IfExp: _conditional,
        ast.NamedExpr: _walrus,
        ast.Tuple: lambda f, node: make_tuple(evaluate_all(f, node.elts)),
        ast.List: lambda f, node: List(evaluate_all(f, node.elts)),
        ast.Set: lambda f, node: mappings.set_of(f, evaluate_all(f, node.elts)),
        ast.Dict: _dict,
        ast.Slice: _slice,
        ast.JoinedStr: lambda f, node: text.concatenate([evaluate(f, part) for part in node.values]),
        ast.FormattedValue: _formatted,
        ast.Lambda: lambda f, node: functions.define(f, node),
        ast.ListComp: _list_comprehension,
        ast.SetComp: _list_comprehension,
        ast.DictComp: _dict_comprehension,
        ast.GeneratorExp: _generator_expression,
        ast.Yield: lambda f, node: generators.emit(f, node.value and evaluate(f, node.value)),
        ast.YieldFrom: lambda f, node: generators.delegate(f, evaluate(f, node.value)),
        ast.Await: _await,
    }
)
