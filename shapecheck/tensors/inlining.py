"""How far a call is followed, if it enters a library or leaves the entry point that is being analysed."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial
from typing import Any

from shapecheck import limits
from shapecheck.algebra.sizes import Poly
from shapecheck.interpreter.frames import Frame, OutOfSteps, Raised
from shapecheck.interpreter.protocols import Havoc
from shapecheck.interpreter.semantics import calls, flow, havoc
from shapecheck.interpreter.values import (
    MISSING,
    OPEN,
    Choice,
    Class,
    Function,
    Instance,
    Items,
    Spread,
    Unknown,
    Value,
)
from shapecheck.source.source import Source
from shapecheck.tensors import layers
from shapecheck.tensors.values import INFO, Tensor

_ATTRIBUTE_HOOKS = ("__getattribute__", "__getattr__", "__setattr__")
# The call of a layer is reused as a whole, and these others are there to change an object.
_NEVER_REUSED = frozenset(("forward", "__init__", "__setattr__"))


def follow(f: Frame, function: Function, args: Items, kwargs: dict[Any, Value], enter: flow.Action) -> Value:
    ctx, source = f.ctx, function.scope.module.source
    if ctx.control.loops and function.name not in _NEVER_REUSED:
        enter = partial(layers.call_or_reuse, f, function, args, kwargs, enter)
    if ctx.budget.inlined_from or ctx.imports.lazy_depth:
        return enter()
    if ctx.budget.steps < ctx.budget.probe_limit:
        raise OutOfSteps
    limited = _is_elsewhere(f, source, args) if ctx.without_caller else ctx.is_library(source)
    if not limited:
        return enter()
    try:
        return _on_a_budget(f, function, args, kwargs, enter)
    except Raised as raised:
        # We read a library in part, so its refusal is more likely our mistake than the author's.
        if ctx.without_caller or ctx.control.handlers or not (raised.site and ctx.is_library(raised.site[0])):
            raise
        return calls.go_on_after(f, raised, [function, *args, *kwargs.values()], Havoc.ORDINARY)


def _is_elsewhere(f: Frame, source: Source, args: Items) -> bool:
    """Whether a call leaves the object or function being visited."""
    *_, visited = f.stack()
    return source is not visited.source or not (args and args[0] is visited.receiver is not None)


def _on_a_budget(
    f: Frame, function: Function, args: Items, kwargs: dict[Any, Value], action: flow.Action
) -> Value:
    """A call that becomes opaque if it takes too long: one into a library, or out of the entry point.

    Without a caller, other code is followed only as far as is cheap, since it is also analysed on its own.
    """
    ctx, result = f.ctx, MISSING
    values = [*args, *kwargs.values()]
    backbone = ctx.without_caller and OPEN not in kwargs and _is_backbone(f, function, values)
    steps = (
        min(ctx.budget.backbone_steps, limits.LIBRARY_CALL_STEPS)
        if backbone
        else _budget(f, function, values, kwargs)
    )
    if steps > ctx.budget.too_costly.get(function.node, 0) or function.name in _ATTRIBUTE_HOOKS:
        ctx.budget.steps += steps * backbone
        before, ctx.budget.inlined_from = ctx.budget.steps, f
        try:
            result = flow.within_budget(f, steps, action)
        finally:
            ctx.budget.inlined_from, spent = None, before - ctx.budget.steps
            if backbone:
                ctx.budget.backbone_steps -= spent
                ctx.budget.steps = before - steps
            else:
                ctx.budget.inlining -= spent
                ctx.budget.probe_limit -= spent * (steps == limits.SIZED_CALL_STEPS)
        if result is not MISSING:
            return result
        ctx.budget.too_costly[function.node] = steps
    ctx.control.may_raise += 1
    ctx.control.opaque_calls += 1
    if ctx.observer:
        ctx.observer.call_skipped(f, (function, *values))
    if function.name == "__init__" and args and type(args[0]) is Instance:
        f.write(args[0], OPEN, True)
        del values[0]
    havoc.forget(f, [function, *values], Havoc.CONTAINERS if ctx.without_caller else Havoc.ORDINARY)
    return Unknown(why=(f"{function.name} takes too many steps to follow", f.site))


def _budget(f: Frame, function: Function, values: list[Value], kwargs: dict[Any, Value]) -> int:
    ctx, uses_specs = f.ctx, function.scope.module.source.uses_specs
    if not ctx.without_caller:
        return limits.LIBRARY_CALL_STEPS
    if function.name in _ATTRIBUTE_HOOKS:
        return limits.HOOK_STEPS
    if OPEN in kwargs:
        return 0 if function.owner is None and f.receiver is None else ctx.budget.inlining
    # A function that is called for its effect alone, as one that initializes weights, gives no shape.
    if _is_discarded(f) and function.owner is None and not uses_specs and not _has_sized_tensor(values):
        return 0
    # Specs ask for a proof, which needs the callee's shapes.
    return limits.SIZED_CALL_STEPS if uses_specs or _has_known_sizes(values) else ctx.budget.inlining


def _is_discarded(f: Frame) -> bool:
    return type(f.statement) is ast.Expr and f.statement.value is f.node


def _is_backbone(f: Frame, function: Function, values: list[Value]) -> bool:
    """Whether a call builds a library's model from known arguments, or runs one that was so built."""
    ctx = f.ctx
    if ctx.budget.backbone_steps <= limits.SIZED_CALL_STEPS or not ctx.is_library(
        function.scope.module.source
    ):
        return False
    if values and layers.is_layer(values[0]) and function.name != "__init__":
        made = values[0].made
        cls = values[0].cls
        ours = type(cls) is not Class or not ctx.is_library(cls.module.source)
        return bool(made) and not ours and _starts_known(made.arguments)
    return function.name not in _ATTRIBUTE_HOOKS and not _is_discarded(f) and _starts_known(values)


def _starts_known(values: Sequence[Value]) -> bool:
    """A model's name, config or sizes come first."""
    first = next((value for value in values if type(value) not in (Instance, Class)), None)
    return type(first) not in (Unknown, Choice, Poly, Spread, Tensor)


def _has_sized_tensor(values: list[Value]) -> bool:
    shapes = (value.cells[INFO].shape for value in values if type(value) is Tensor)
    return any(isinstance(size, int) and size > 1 for shape in shapes for size in shape.known_dims)


def _has_known_sizes(values: list[Value]) -> bool:
    """Whether a call is given a tensor with a known size, or its leading arguments are known."""
    if _has_sized_tensor(values):
        return True
    leading = [value for value in values if type(value) is not Instance][:2]
    return not any(type(value) in (Unknown, Choice, Poly, Spread, Tensor, bool) for value in leading)
