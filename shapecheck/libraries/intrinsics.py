"""What stubs can ask of the interpreter. `intrinsics/__init__.pyi` says what each one means."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from shapecheck.algebra import errors
from shapecheck.algebra.compare import divisible
from shapecheck.algebra.dtypes import INEXACT, DType
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, fresh
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter import unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.natives import define
from shapecheck.interpreter.protocols import Havoc
from shapecheck.interpreter.semantics import (
    attributes,
    calls,
    comparisons,
    functions,
    havoc,
    iteration,
    names,
)
from shapecheck.interpreter.values import (
    MISSING,
    OPEN,
    Choice,
    Dict,
    Generator,
    Instance,
    Items,
    List,
    Native,
    OptionInt,
    Test,
    Unknown,
    Value,
    alternatives,
)
from shapecheck.libraries.torch import members
from shapecheck.rules.core.modes import UNKNOWN_MODES
from shapecheck.tensors import layers, ops, reporting
from shapecheck.tensors.state import modes_of, set_modes, state_of, under_modes
from shapecheck.tensors.values import INFO, WRITTEN, Tensor, tensor_view

INTRINSICS = "shapecheck.intrinsics"


def intrinsic(function: Callable[..., Value], raw: bool = False) -> Callable[..., Value]:
    define(f"{INTRINSICS}.{function.__name__}", Native(function.__name__, function, raw))
    return function


def raw_intrinsic(function: Callable[..., Value]) -> Callable[..., Value]:
    return intrinsic(function, raw=True)


@intrinsic
def unknown(f: Frame, reason: str = "it is not known") -> Value:
    f.ctx.control.may_raise += 1
    return Unknown(why=(reason, f.site))


@intrinsic
def unknown_size(f: Frame, minimum: int = 0, name: str = "_") -> Value:
    return fresh(name, minimum)


@intrinsic
def unknown_flag(f: Frame) -> Value:
    return Unknown(bool)


@intrinsic
def unknown_tensor(f: Frame) -> Value:
    return Tensor(TensorInfo.unknown())


@intrinsic
def unknown_attribute(f: Frame, owner: Value, name: Value) -> Value:
    f.ctx.control.may_raise += 1
    value = Unknown(why=(f"nothing is known of .{name!s}", f.site))
    return Choice(Test(("has", owner, name)), value, MISSING)


@intrinsic
def is_known(f: Frame, value: Value) -> bool:
    return type(value) not in (Unknown, Choice, Poly)


@intrinsic
def is_number(f: Frame, value: Value) -> bool:
    return unknowns.numeric_kind(f.ctx.knowledge, unknowns.collapsed(f.ctx.knowledge, value)) is not None


@intrinsic
def overrides(f: Frame, instance: Value, *wanted: str) -> bool:
    options = (option for option in alternatives(instance) if type(option) is Instance)
    return any(layers.overrides(option, name) for option in options for name in wanted)


@intrinsic
def divides(f: Frame, divisor: Value, *sizes: Value) -> bool:
    if not isinstance(divisor, (int, Poly)) or divisor == 1:
        return True
    return not any(isinstance(size, (int, Poly)) and divisible(size, divisor) is False for size in sizes)


@intrinsic
def per_dim(f: Frame, value: Value, rank: int) -> Value:
    value = unknowns.collapsed(f.ctx.knowledge, value)
    if isinstance(value, str):
        return value
    if is_number(f, value):
        return (value,) * rank
    items = iteration.items_of(f, value) if type(value) not in (Unknown, Tensor) else None
    # An unknown may be one size or several, so the dims need not agree.
    return items if type(items) is tuple else tuple(fresh() for _ in range(rank))


@intrinsic
def with_rank(f: Frame, tensor: Value, ranks: Value) -> bool:
    tensor = unknowns.collapsed(f.ctx.knowledge, tensor)
    tensor = tensor_view(tensor) if type(tensor) is Unknown else tensor
    known = [rank for rank in ranks if isinstance(rank, int)] if type(ranks) is tuple else []
    if type(tensor) is not Tensor or not known or tuple(known) != ranks:
        return True
    shape = ops.info_of(f, tensor).shape
    possible = [rank for rank in known if rank == shape.rank or (shape.run and rank >= len(shape.known_dims))]
    if len(possible) == 1:
        ops.constrained(f, lambda: shape.with_rank(possible[0]))
    elif not possible:
        message = f"needs a {' or '.join(f'{rank}-d' for rank in known)} input, but got {shape}"
        refuse(f, "tensor-shape", message, tensor, raises=ValueError)
    return bool(possible)


@intrinsic
def maybe_batched(f: Frame, tensor: Value, rank: Value) -> None:
    batched = state_of(f).batched
    if batched is not None and isinstance(rank, int):
        with_rank(f, tensor, (rank + batched,))
    elif type(tensor) is Unknown or (type(tensor) is Tensor and tensor.cells[INFO].shape.run):
        state_of(f).maybe_batched.append(
            (tensor if isinstance(tensor, Tensor) else tensor_view(tensor), rank)
        )


@intrinsic
def keeping_modes(f: Frame, result: Value) -> Value:
    if type(result) is not Generator:
        return result
    inside, produce = modes_of(f), result.produce

    def in_modes(caller: Frame, emit: Callable[[Value], Value]) -> Value:
        outside = modes_of(caller)
        return under_modes(
            caller,
            inside,
            lambda: produce(caller, lambda item: under_modes(caller, outside, lambda: emit(item))),
        )

    result.produce = in_modes
    return result


@intrinsic
def enter_context(f: Frame, manager: Value) -> Value:
    leave = attributes.special(f, manager, "__exit__")
    if leave is not MISSING:
        return calls.call(f, attributes.get(f, manager, "__enter__"), (), {}), leave
    modes = modes_of(f)
    set_modes(f, UNKNOWN_MODES)
    return Unknown(), Native("leave", lambda f, *details: set_modes(f, modes))


@intrinsic
def on_backward(f: Frame, hook: Value, *args: Value) -> Value:
    """Gives the hook's handle."""
    iteration.extend(f, state_of(f).backward_hooks, ((hook, args),))
    return Unknown()


@intrinsic
def recomputed(f: Frame, action: Value) -> Value:
    ctx, modes, start = f.ctx, modes_of(f), f.ctx.heap.snapshot()
    result = calls.call(f, action, (), {})

    def again(caller: Frame) -> None:
        # The first call has reported what there is to report.
        found = len(ctx.findings)
        under_modes(caller, modes, lambda: calls.call_guarded(caller, action, (), {}))
        del ctx.findings[found:]

    changed = {owner for owner, _ in ctx.heap.overwritten_since(start)} - {ctx.knowledge, ctx.settings}
    if changed:
        on_backward(f, Native("recompute", again))
    return result


@intrinsic
def surely(f: Frame, condition: Value) -> bool:
    return comparisons.truth(f, condition) is True


@intrinsic
def forget(f: Frame, *values: Value) -> None:
    havoc.forget(f, values, Havoc.EVERYTHING)


@raw_intrinsic
def may_call(f: Frame, args: Items, kwargs: dict[Any, Value]) -> None:
    havoc.after_callbacks(f, args)


@intrinsic
def steps_left(f: Frame) -> int:
    return f.ctx.budget.steps


@intrinsic
def one_of(f: Frame, *dtypes: Value) -> Value:
    return reduce(DType.__or__, (members.as_dtype(f, dtype) for dtype in dtypes))


@intrinsic
def perhaps_objects(f: Frame, array: Value) -> Value:
    value = Unknown(why=("the array may hold objects", f.site))
    value.array = array if type(array) is Tensor else None
    return value


@intrinsic
def constructor_arguments(f: Frame, instance: Value) -> Value:
    cells: dict[Any, Value] = {}
    frames = [frame for frame in f.stack() if frame.receiver is instance and _is_constructor(frame)]
    for frame in frames:
        assert frame.function
        parameters = functions.parameters_of(frame.function)
        cells.update((name, names.load(frame, name)) for name in parameters.all[1:])
        if parameters.keywords:
            more = names.load(frame, parameters.keywords)
            cells.update(more.cells if type(more) is Dict else {OPEN: True})
    return Dict(cells) if frames else Unknown(why=("no constructor is running", f.site))


def _is_constructor(frame: Frame) -> bool:
    return frame.function is not None and frame.function.name == "__init__"


@intrinsic
def in_subprocess(f: Frame, action: Value) -> None:
    start = f.ctx.heap.snapshot()
    calls.call_guarded(f, action, (), {})
    f.ctx.heap.restore(start)


@intrinsic
def refuse(
    f: Frame,
    code: str,
    message: str | Unknown,
    *operands: Value,
    subject: str = " ",
    expected: Value = None,
    actual: Value = None,
    hint: str | None = None,
    raises: type[Exception] = RuntimeError,
) -> Value:
    kind = next(
        (cls for cls in vars(errors).values() if getattr(cls, "code", None) == code), errors.ShapeError
    )
    error = kind(
        message if isinstance(message, str) else message.name, expected, actual, hint=hint, raises=raises
    )
    reporting.fail(f, error, subject, [value for value in operands if type(value) is Tensor])
    return Unknown(why=("an error was reported", f.site))


@intrinsic
def describe(f: Frame, tensor: Value) -> str:
    tensor = ops.info_of(f, tensor).shape if type(tensor) is Tensor else tensor
    return str(tensor) if type(tensor) is Shape else "?"


@intrinsic
def with_facets(f: Frame, tensor: Value, **facets: Value) -> Value:
    tensor = unknowns.collapsed(f.ctx.knowledge, tensor)
    if type(tensor) is Unknown and tensor.kind is None:
        # It may not be a tensor, but if it is one, we know which.
        changed = Unknown(parents=(tensor,), why=tensor.why)
        changed.array = with_facets(f, tensor_view(tensor), **facets)
        return changed
    if type(tensor) is not Tensor:
        return tensor
    changes: dict[str, Any] = {"strides": None, "values": None, "bounds": None, "leaf": None}
    changes.update((name, _FACET_READERS[name](f, value)) for name, value in facets.items())
    info = ops.info_of(f, tensor).but(**changes)
    info = info.but(grad=False) if info.dtype.outside(INEXACT) else info
    return Tensor(info, tensor.origin, tensor.base or tensor)


_FACET_READERS: dict[str, Callable[[Frame, Value], object]] = {
    "shape": members.as_shape,
    "dtype": members.as_dtype,
    "device": members.as_device,
    "grad": lambda f, flag: flag if isinstance(flag, bool) else None,
}


@intrinsic
def made_after(f: Frame, tensor: Value, output: Value) -> bool:
    if type(tensor) is not Tensor or type(output) is not Tensor or tensor.members or output.members:
        return False
    unchanged = output.traced and WRITTEN not in (output.base or output).cells
    return unchanged and bool(getattr(tensor.origin, "serial", -1) > output.origin.serial)


@intrinsic
def made_by(f: Frame, tensor: Value, maker: str) -> Value:
    if type(tensor) is Tensor and isinstance(tensor.origin, ops.Origin):
        tensor.origin = ops.Origin(f, maker, tensor.origin.inputs, tensor.origin.options)
    return tensor


@intrinsic
def swap_grad_mode(f: Frame, enabled: Value, inference: Value = False) -> Value:
    modes = modes_of(f)
    verdict = None if enabled is None else comparisons.truth(f, enabled)
    inference = verdict is False and (inference is True or modes.inference)
    state_of(f).used_inference_mode |= inference
    set_modes(f, modes._replace(grad=verdict if isinstance(verdict, bool) else None, inference=inference))
    return modes.grad


@intrinsic
def as_context_manager(f: Frame, generator: Value) -> Value:
    if type(generator) is Generator:
        generator.manager = True
    return generator


@intrinsic
def option_default(f: Frame, name: Value, flag: Value, value: Value) -> Value:
    if not isinstance(name, str):
        return value
    if isinstance(value, (int, str)):
        state_of(f).option_defaults[name] = flag, value
    if type(value) is List and type(value.items) is tuple:
        state_of(f).option_defaults[name] = flag, list(value.items)
        return List(
            tuple(
                OptionInt.of(item, frozenset([name])) if type(item) is int else item for item in value.items
            )
        )
    return OptionInt.of(value, frozenset([name])) if type(value) is int else value
