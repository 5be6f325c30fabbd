"""What a training script calls that changes no shape: optimizers and checkpoint files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shapecheck.algebra.errors import GradientError
from shapecheck.interpreter.files import SAVED
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import elements
from shapecheck.interpreter.natives import native
from shapecheck.interpreter.semantics import attributes, calls, fixed_points, flow, iteration, mappings
from shapecheck.interpreter.values import (
    MISSING,
    NOT_IMPLEMENTED,
    OPEN,
    Choice,
    Dict,
    Function,
    Items,
    List,
    Method,
    Native,
    Spread,
    Unknown,
    Vague,
    Value,
    alternatives,
    contents,
)
from shapecheck.libraries.torch.members import as_device
from shapecheck.tensors import checks, ops, reporting
from shapecheck.tensors.state import modes_of, under_modes
from shapecheck.tensors.values import Tensor

_OPTIMIZERS = (
    "ASGD Adadelta Adafactor Adagrad Adam AdamW Adamax LBFGS Muon NAdam RAdam RMSprop Rprop SGD SparseAdam"
)


@native(*(f"torch.optim.{name}" for name in _OPTIMIZERS.split()))
def _optimizer(f: Frame, params: Value, *args: Value, **options: Value) -> Value:
    items = iteration.items_of(f, params) if type(params) in (List, tuple) else (params,)
    # With no caller, `self` may be of a subclass that has more.
    if not items and not f.ctx.without_caller:
        hint = "a plain list or dict hides its layers: use nn.ModuleList or nn.ModuleDict"
        reporting.fail(
            f, GradientError("is given no parameters", hint=hint, raises=ValueError), "the optimizer"
        )
    for tensor in tensors_in(f, items):
        ops.forget_values(f, tensor)
    for item in items:
        group = item.cells.get("params") if type(item) is Dict else item
        for member in group.items if type(group) is List else (group,):
            if type(member) is Tensor and not options.get("differentiable"):
                _require_leaf(f, member)
    optimizer = Unknown(why=("an optimizer's state is not followed", f.site))
    checks.run(f, checks.Call("Optimizer.__init__", (items,)))
    optimizer.members["add_param_group"] = Native("add_param_group", _add_param_group)
    optimizer.members["step"] = Native("step", _step)
    if not any(type(item) in (Dict, Unknown) for item in elements(items)):
        group = Dict({"params": List(items), OPEN: True})
        optimizer.members["param_groups"] = List(Vague((group, Spread(Unknown()))))
    return optimizer


def _require_leaf(f: Frame, tensor: Tensor) -> None:
    info = ops.info_of(f, tensor)
    if info.grad and info.leaf not in (True, None):
        hint = "move or scale the tensor first, and then call .requires_grad_() or wrap it in nn.Parameter"
        error = GradientError("cannot update a tensor that is no leaf", hint=hint, raises=ValueError)
        reporting.fail(f, error, "the optimizer", [tensor])


def _add_param_group(f: Frame, param_group: Value) -> None:
    for tensor in tensors_in(f, (param_group,)):
        ops.forget_values(f, tensor)
    checks.run(f, checks.Call("Optimizer.add_param_group", (param_group,)))


def _step(f: Frame, closure: Value = None) -> Value:
    if type(closure) not in (Function, Method):
        return Unknown()

    # L-BFGS calls it any number of times.
    def evaluate_closure() -> None:
        under_modes(f, modes_of(f)._replace(grad=True), lambda: calls.call(f, closure, (), {}))

    evaluate_closure()
    fixed_points.fixed_point(f, evaluate_closure)
    return Unknown()


def tensors_in(f: Frame, values: Items, depth: int = 4) -> Iterator[Tensor]:
    for value in (option for item in elements(values) for option in alternatives(f.resolve(item))):
        if type(value) is Tensor:
            yield value
        elif depth and (type(value) is tuple or type(value) is List or type(value) is Dict):
            yield from tensors_in(f, contents(value), depth - 1)


def _file_key(f: Frame, file: Value) -> Value:
    """A function without a caller cannot count on what the top level saved."""
    if (as_text := attributes.special(f, file, "__fspath__")) is not MISSING:
        file = calls.call(f, as_text, (), {})
    key = file if type(file) is Unknown else mappings.key_of(file)
    return MISSING if key is MISSING else (SAVED, key, f.ctx.without_caller)


@native("torch.save")
def _save(frame: Frame, obj: Value, f: Value, *args: Value, **options: Value) -> None:
    """What the program itself has saved is what it loads."""
    key = _file_key(frame, f)
    if key is not MISSING:
        # A stream that is written twice holds both.
        again = type(f) is Unknown and f.kind is not str and key in frame.ctx.settings.cells
        frame.write(frame.ctx.settings, key, Unknown() if again else _stored(frame, obj))


@native("torch.load")
def _load(frame: Frame, f: Value, map_location: Value = None, *args: Value, **options: Value) -> Value:
    frame.ctx.files.loads += 1
    saved = frame.resolve(frame.ctx.settings.cells.get(_file_key(frame, f)))
    if type(saved) not in (Tensor, Dict, List, tuple):
        frame.ctx.files.checkpoint_loads += 1
        return NOT_IMPLEMENTED
    return _stored(frame, saved, None if map_location is None else as_device(frame, map_location))


def _stored(f: Frame, value: Value, device: Any = None, depth: int = 4) -> Value:
    """A copy of the tensors in plain containers. Their elements are left out, and all else is unknown."""
    value = f.resolve(value)
    if type(value) is Choice:
        return flow.map_choice(f, value, lambda option: _stored(f, option, device, depth))
    if type(value) is Tensor:
        info = ops.info_of(f, value)
        moved = device if device and info.kind == "tensor" else info.device
        return Tensor(info.but(device=moved, values=None, bounds=None, leaf=True), value.origin)
    if type(value) is Dict and depth:
        cells = {key: _stored(f, part, device, depth - 1) for key, part in value.cells.items()}
        return Dict(cells, value.type)
    if type(value) is tuple and depth:
        return tuple(_stored(f, part, device, depth - 1) for part in value)
    if type(value) is List and value.type is list and type(value.items) is tuple and depth:
        return List(tuple(_stored(f, part, device, depth - 1) for part in value.items))
    plain = value is MISSING or isinstance(value, (int, float, str))
    return value if plain else Unknown(why=("it was loaded from a file", f.site))
