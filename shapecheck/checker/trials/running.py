"""Interprets a trial, and leaves no trace of it."""

from __future__ import annotations

import ast
import re
from typing import Any

from shapecheck import limits
from shapecheck.algebra.dtypes import ANY_DTYPE, FLOAT32
from shapecheck.algebra.facets import device
from shapecheck.algebra.shapes import Run, Shape
from shapecheck.algebra.sizes import fresh
from shapecheck.algebra.tensor import CONTIGUOUS, TensorInfo
from shapecheck.checker.top_level import contained
from shapecheck.checker.trials.outcome import Outcome, Status
from shapecheck.checker.trials.trial import ANY, Arguments, Carried, Code, Input, Parts, Trial
from shapecheck.checker.unknown_context import forget_mutable_fields
from shapecheck.interpreter.frames import Exit, Frame, Raised
from shapecheck.interpreter.heap import Version
from shapecheck.interpreter.observer import Observer
from shapecheck.interpreter.semantics import attributes, calls, expressions, flow, subscripts
from shapecheck.interpreter.values import (
    MISSING,
    Class,
    Dict,
    Instance,
    List,
    Scope,
    Unknown,
    Value,
    external,
)
from shapecheck.rules.core.modes import Modes
from shapecheck.source import syntax
from shapecheck.source.source import Source, parse
from shapecheck.tensors import layers, ops
from shapecheck.tensors.reporting import Failure
from shapecheck.tensors.state import modes_of, set_modes, state_of
from shapecheck.tensors.values import Tensor

_INITIALIZER = re.compile(
    r"\s*(for .* in self\.(named_)?(modules|parameters)\(\)|(self\.|named_)apply\(|(torch\.)?(nn\.)?init\."
    r"|[\w.]*(normal_|init_weights?|weights?_init|reset_parameters|post_init)\()"
)


class _Tracer(Observer):
    """Lists the ops that run, and leaves out work that is not needed."""

    sees_every_call = True

    def __init__(self, f: Frame, outer: Observer | None, trial: Trial) -> None:
        self.ops: list[str] = []
        self.outer = outer
        self.stops = trial.is_concrete
        self.is_thorough = trial.any_state
        self.differentiates = trial.backward
        self.findings_seen = len(f.ctx.findings)

    def entered(self, f: Frame) -> None:
        if self.outer:
            self.outer.poll()

    def body_to_run(self, f: Frame) -> list[ast.stmt] | None:
        """Initial values cost much and tell no shape. The run that confirms a finding does set them."""
        if self.is_thorough or f.source.internal or not f.function or f.function.name != "__init__":
            return None
        return f.source.derive(_without_initializers, f.function.node)

    def assigned(self, f: Frame, target: ast.Name | ast.Attribute, value: Value) -> None:
        """What an unseen submodule gives is a tensor that requires grad, if it is scaled in place."""
        call = getattr(f.statement, "value", None)
        if not (self.differentiates and type(value) is Unknown and isinstance(call, ast.Call)):
            return
        is_submodule = layers.is_layer(f.receiver) and syntax.dotted_name(call.func).startswith("self.")
        if is_submodule and re.search(rf" {re.escape(syntax.dotted_name(target))} [*/]= ", f.source.text):
            info = TensorInfo.unknown().but(dtype=FLOAT32, grad=False, leaf=True)
            f.ctx.knowledge.learn(value, _requiring_grad(f, Tensor(info)))

    def op_applied(self, f: Frame, name: str, args: Any, kwargs: Any, result: Any) -> None:
        new = f.ctx.findings[self.findings_seen :]
        if not any(pending.finding.severity == "error" for pending in new):
            self.ops.append(name.rpartition(".")[2])
        elif self.stops and not f.ctx.control.forks:
            raise Raised


def _without_initializers(source: Source, node: ast.FunctionDef) -> list[ast.stmt]:
    def initializes(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            return all(map(initializes, (*statement.body, *statement.orelse)))
        line = source.lines[statement.lineno - 1]
        return isinstance(statement, (ast.Expr, ast.For)) and bool(_INITIALIZER.match(line))

    return [statement for statement in node.body if not initializes(statement)]


def _not_run_first(module: Instance, called: str) -> set[ast.AST]:
    """The method that is called, and those that make a working module anew."""
    bases = module.cls.mro if type(module.cls) is Class else ()
    methods = (member for base in bases if type(base) is Class and base.node for member in base.node.body)
    pattern = rf"_?(reset|update|resize|prune|change|replace|fuse|switch|reparam|extend)|{called}$"
    return {each for each in methods if re.match(pattern, getattr(each, "name", ""))}


class Runner:
    """Runs the trials of one class or function, which `callee` is, within `steps` in all."""

    def __init__(self, top: Frame, node: ast.stmt, callee: Value, steps: int) -> None:
        self.top = top
        self.node = node
        self.callee = callee
        self.steps = steps
        self._top_ups = limits.CONFIRMATIONS
        self._start = top.ctx.heap.snapshot()
        self._built: dict[str, tuple[Outcome, Version]] = {}
        self._outcomes: dict[str, Outcome] = {}

    @property
    def is_on_budget(self) -> bool:
        return self._top_ups == limits.CONFIRMATIONS

    def top_up(self) -> None:
        """Failures are rare, so a run that confirms one need not fit the budget."""
        if self._top_ups and self.steps < limits.TRIAL_STEPS:
            self._top_ups -= 1
            self.steps = limits.TRIAL_STEPS

    def run(self, trial: Trial, needs: int = 0) -> Outcome:
        """It is not begun if fewer steps are left than it `needs`."""
        key = repr(trial)
        if key not in self._outcomes and self.steps < needs:
            return Outcome(trial, "unknown")
        if key not in self._outcomes:
            try:
                self._outcomes[key] = self._run(trial)
            finally:
                self.top.ctx.heap.restore(self._start)
        return self._outcomes[key]

    def evaluate(self, text: str) -> Value:
        """An expression of the checked file."""
        trial = Trial("", "")
        try:
            return self._attempt(trial, lambda: self._value(trial, Code(text))).result
        finally:
            self.top.ctx.heap.restore(self._start)

    def _run(self, trial: Trial) -> Outcome:
        f, callee, errors = self.top, self.callee, 0
        if trial.cls:
            built = self._build(trial)
            if not built.passed:
                return built._replace(trial=trial)
            callee, errors = built.result, built.python_errors
        state = state_of(f)
        state.maybe_batched.clear()
        arguments: dict[str, Value] = {}
        outcome = self._attempt(trial, lambda: self._call(trial, callee, arguments))
        views = {
            name: value if type(value) is Tensor else getattr(value, "array", None)
            for name, value in arguments.items()
        }
        shapes = {name: ops.info_of(f, view).shape for name, view in views.items() if view}
        convolved = ((ops.info_of(f, tensor).shape, rank) for tensor, rank in state.maybe_batched)
        # How many dims each run of unknown length has, if the convolutions get batches.
        lengths = {
            shape.run: rank + 1 - len(shape.known_dims)
            for shape, rank in convolved
            if shape.run and isinstance(rank, int)
        }
        return outcome._replace(
            built=True,
            python_errors=errors + outcome.python_errors,
            shapes=shapes,
            batched={
                name: len(shape.known_dims) + max(lengths[shape.run], 0)
                for name, shape in shapes.items()
                if shape.run in lengths
            },
            arguments=arguments,
        )

    def _build(self, trial: Trial) -> Outcome:
        """Leaves the heap as it is after the module was built and moved."""
        heap = self.top.ctx.heap
        key = repr(
            (trial.options, trial.device, trial.dtype, trial.training, trial.any_state and trial.function)
        )
        if key not in self._built:
            plain = trial._replace(device="", dtype=None, training=True)
            if trial == plain:
                outcome = self._attempt(trial, lambda: self._construct(trial))
            elif (outcome := self._build(plain)).passed:
                moved = self._attempt(trial, lambda: self._move(trial, outcome.result))
                outcome = outcome if moved.passed else moved._replace(status="refused")
            self._built[key] = outcome, heap.snapshot()
        outcome, state = self._built[key]
        heap.restore(state)
        return outcome

    def _construct(self, trial: Trial) -> Value:
        f, options = self.top, self._values(trial, trial.options)
        arguments = {name: value for name, value in options.items() if "." not in name}
        for record, cls in trial.records.items():
            fields = {
                name.partition(".")[2]: value
                for name, value in options.items()
                if name.startswith(f"{record}.")
            }
            maker = (
                self._value(trial, Code(cls))
                if cls
                else attributes.get(f, external("types"), "SimpleNamespace")
            )
            arguments[record] = calls.call(f, maker, (), fields)
        before, f.ctx.called = f.ctx.called, set()
        try:
            module = calls.call(f, self.callee, (), arguments)
            if trial.any_state and type(module) is Instance:
                forget_mutable_fields(
                    f,
                    module,
                    during_init=f.ctx.called | _not_run_first(module, trial.function),
                    keep_facets=True,
                )
                calls.call(f, attributes.get(f, module, "train"), (), {})
        finally:
            f.ctx.called = before
        return module

    def _move(self, trial: Trial, module: Value) -> None:
        f = self.top
        if trial.is_module and (trial.device != "cpu" or trial.dtype or trial.any_state):
            calls.call(
                f, attributes.get(f, module, "to"), (trial.device, trial.dtype)[: 1 + bool(trial.dtype)], {}
            )
        if not trial.training:
            calls.call(f, attributes.get(f, module, "eval"), (), {})

    def _call(self, trial: Trial, callee: Value, arguments: dict[str, Value]) -> Value:
        f = self.top
        if trial.cls and trial.function != "forward":
            callee = attributes.get(f, callee, trial.function)
        if trial.autocast:
            set_modes(f, modes_of(f)._replace(**{f"{trial.device}_autocast": trial.autocast}))  # type: ignore[arg-type]
        carried = {name: value for name, value in trial.inputs.items() if isinstance(value, Carried)}
        fresh_inputs = {name: value for name, value in trial.inputs.items() if name not in carried}
        arguments.update(self._values(trial, fresh_inputs))
        if carried:
            first = calls.call(f, callee, (), _packed(trial, self._values(trial, fresh_inputs)))
            arguments.update(
                (name, subscripts.get(f, first, value.position)) for name, value in carried.items()
            )
        result = calls.call(f, callee, (), _packed(trial, arguments))
        output = result if trial.output is None else subscripts.get(f, result, trial.output)
        if trial.backward and type(output) is Tensor:
            total = calls.call(f, attributes.get(f, output, "sum"), (), {})
            calls.call(f, attributes.get(f, total, "backward"), (), {})
        return result

    def _attempt(self, trial: Trial, action: flow.Action) -> Outcome:
        f, ctx = self.top, self.top.ctx
        steps = min(self.steps, limits.TRIAL_STEPS)
        if steps <= 0:
            return Outcome(trial, "unknown")
        found, errors, outer = len(ctx.findings), ctx.control.python_errors, ctx.observer
        f.node = f.statement = self.node
        set_modes(f, Modes())
        tracer = ctx.observer = _Tracer(f, outer, trial)
        result = contained(f, self.node, steps, action)
        ctx.observer = outer
        self.steps -= steps - ctx.budget.steps
        new = ctx.findings[found:]
        ctx.findings[found:] = [pending for pending in new if pending.finding.is_fault]
        outcome = Outcome(
            trial,
            "unknown" if result is MISSING else "refused" if type(result) is Exit else "passed",
            warnings=[pending.finding for pending in new if pending.finding.severity == "warning"],
            python_errors=ctx.control.python_errors - errors,
            result=None if type(result) is Exit else result,
            ops=tracer.ops,
        )
        for finding, _, failure in new:
            if finding.severity == "error" and isinstance(failure, Failure):
                status: Status = "refused" if failure.is_refusal else "failed"
                return outcome._replace(status=status, finding=finding, failure=failure)
        return outcome

    def _values(self, trial: Trial, arguments: Arguments) -> dict[str, Value]:
        return {name: self._value(trial, value, name) for name, value in arguments.items()}

    def _value(self, trial: Trial, value: Any, name: str = "_") -> Value:
        if isinstance(value, Input):
            return self._tensor(trial, value)
        if isinstance(value, Code):
            node = parse(value.text).body[0]
            for inner in ast.walk(node):
                ast.copy_location(inner, self.node)
            # A script can name torch, even if the file does not.
            scope = Scope(self.top.scope.module, self.top.scope, {"torch": external("torch")})
            frame = Frame(self.top.ctx, scope)
            frame.node = frame.statement = self.node
            return expressions.evaluate(frame, node.value)  # type: ignore[attr-defined]
        if isinstance(value, Parts):
            return None
        if isinstance(value, list):
            return List(tuple(self._value(trial, item) for item in value))
        if isinstance(value, tuple):
            return tuple(self._value(trial, item) for item in value)
        if isinstance(value, dict):
            return Dict({key: self._value(trial, item) for key, item in value.items()})
        return Unknown(name=name) if value is ANY or isinstance(value, set) else value

    def _tensor(self, trial: Trial, tensor: Input) -> Value:
        f, dtype = self.top, trial.dtype_of(tensor) or ANY_DTYPE
        sizes = (fresh(minimum=tensor.least) if dim is None else dim for dim in tensor.dims or ())
        shape = Shape.unknown() if tensor.dims is None else Shape(sizes, Run() if tensor.is_open else None)
        place = device("cpu" if tensor.stays_on_cpu else trial.device)
        value: Value = Tensor(TensorInfo(shape, dtype, place, grad=False, leaf=True, strides=CONTIGUOUS))
        return _requiring_grad(f, value) if trial.backward and dtype is FLOAT32 else value


def _packed(trial: Trial, values: dict[str, Value]) -> dict[str, Value]:
    def whole(parts: Parts) -> Value:
        items = tuple(values[name] for name in parts.names)
        return Dict(dict(zip(parts.keys, items))) if parts.keys else List(items)

    given = ((name, each) for name, each in trial.arguments.items() if name in values)
    return {name: whole(each) if isinstance(each, Parts) else values[name] for name, each in given}


def _requiring_grad(f: Frame, value: Value) -> Value:
    """As what an earlier layer gives."""
    for method in ("requires_grad_", "clone"):
        value = calls.call(f, attributes.get(f, value, method), (), {})
    return value
