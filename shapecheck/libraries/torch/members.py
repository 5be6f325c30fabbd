"""The names of torch that are neither ops nor layers."""

from __future__ import annotations

import ast
import re
from copy import copy
from typing import Any

from shapecheck.algebra.dtypes import ANY_DTYPE, INEXACT, DType, promote
from shapecheck.algebra.errors import SpecError
from shapecheck.algebra.facets import ANY_DEVICE, CUDA, Device, device, parse_device
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, fresh, in_role
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter import unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.natives import define, native
from shapecheck.interpreter.path_condition import from_truth
from shapecheck.interpreter.protocols import Havoc
from shapecheck.interpreter.semantics import (
    attributes,
    calls,
    comparisons,
    exceptions,
    havoc,
    iteration,
    names,
    subtyping,
)
from shapecheck.interpreter.values import (
    MISSING,
    Choice,
    Class,
    Descriptor,
    Function,
    Instance,
    Items,
    Method,
    Native,
    Number,
    Scope,
    Unknown,
    Value,
    external,
)
from shapecheck.rules.lib.checks import LARGEST
from shapecheck.source.source import Source
from shapecheck.tensors import objects, ops, refinement
from shapecheck.tensors.lowering import Lowering, names_gpu
from shapecheck.tensors.values import INFO, TENSOR, Tensor, tensor_view

for _name, _value in {
    "pi": 3.141592653589793,
    "e": 2.718281828459045,
    "inf": float("inf"),
    "nan": float("nan"),
}.items():
    define(f"torch.{_name}", _value)
define("torch.newaxis", None)
define("torch.has_cuda", True)
define("torch.backends.cudnn.enabled", True)
define("torch.types._Number", (int, float, bool))

_PLACING = re.compile(
    r"(?<!torch\.)cuda|gpu|cpu|device|Tensor|dtype|\.to\(|Parallel|return|= (True|False)", re.IGNORECASE
)


def _answering(answer: Value, *members: str) -> None:
    native(*(f"torch.{name}" for name in members), raw=True)(lambda f, args, kwargs: answer)


@native(*(f"torch.{name}.is_available" for name in ("cuda", "backends.cudnn", "accelerator")))
def _has_gpu(f: Frame) -> bool:
    if not f.ctx.is_library(f.source) and f.source.derive(_may_place_tensors, f.statement):
        f.ctx.trace.consulted.add("cuda")
    return f.ctx.scenario.cuda


def _may_place_tensors(source: Source, statement: ast.AST) -> bool:
    """Many tests for a GPU only guard a message, a seed or a timer. Those are not worth a run without one."""
    if type(statement) is not ast.If:
        return type(statement) is not ast.Assert
    guarded = "\n".join(source.lines[statement.body[0].lineno - 1 : statement.end_lineno])
    return bool(_PLACING.search(guarded))


@native("torch.cuda.device_count")
def _count_gpus(f: Frame) -> Value:
    f.ctx.trace.consulted.add("several gpus" if f.source.internal else "gpus")
    return f.ctx.scenario.cuda * (f.ctx.scenario.gpus or fresh(minimum=1))


# The program is evaluated as if it ran eagerly.
_answering(
    False,
    "backends.mps.is_available",
    "mps.is_available",
    "xpu.is_available",
    "jit.is_scripting",
    "jit.is_tracing",
    "compiler.is_compiling",
    "compiler.is_dynamo_compiling",
    "compiler.is_exporting",
    "_dynamo.is_compiling",
    "onnx.is_in_onnx_export",
    "overrides.has_torch_function",
    "overrides.has_torch_function_unary",
    "overrides.has_torch_function_variadic",
    "cuda.is_current_stream_capturing",
    "fx._symbolic_trace.is_fx_tracing",
)
_answering(None, "_C._get_tracing_state", "_C._log_api_usage_once", "cuda.synchronize")
native("torch.accelerator.current_accelerator")(
    lambda f, check_available=False: calls.call(f, external("torch.device"), ("cuda",), {})
)
native("torch.cuda.current_device")(lambda f: fresh())
native("torch.jit.annotate")(lambda f, kind, value: value)
native("torch.is_tensor")(lambda f, value: from_truth(subtyping.is_instance(f, value, TENSOR)))
native("torch.jit.isinstance")(lambda f, value, cls: from_truth(subtyping.is_instance(f, value, cls)))
native("torch.Tensor.dim", "torch.Tensor.ndimension")(
    lambda f, tensor: objects.rank(f, tensor) if type(tensor) is Tensor else Unknown()
)
native("torch.utils.swap_tensors")(lambda f, t1, t2: havoc.forget(f, [t1, t2], Havoc.EVERYTHING))


@native(
    "torch.compiler.disable",
    "torch.compiler.allow_in_graph",
    "torch._dynamo.disable",
    "torch._dynamo.allow_in_graph",
    "torch.fx.wrap",
    "torch.amp.custom_bwd",
    "torch.cuda.amp.custom_bwd",
    "torch.autograd.once_differentiable",
    *(
        f"torch.jit.{name}"
        for name in (
            "script_method",
            "ignore",
            "unused",
            "export",
            "interface",
            "script_if_tracing",
            "_script_if_tracing",
            "_overload_method",
            "_overload",
        )
    ),
    raw=True,
)
def _seen_through(f: Frame, args: Items, kwargs: dict[Any, Value]) -> Value:
    """These give back what computes the same, whether used bare or called with options first."""
    is_target = args and type(args[0]) in (Function, Class, Method, Descriptor, Instance, Unknown, Choice)
    return args[0] if is_target else Native("decorator", lambda f, function: function)


@native("torch.jit.script", raw=True)
def _script(f: Frame, args: Items, kwargs: dict[Any, Value]) -> Value:
    """A function is compiled with the functions that it names as they are now, and not as they end up."""
    function = _seen_through(f, args, kwargs)
    if type(function) is not Function or function.scope is not f.scope or f.scope.parent:
        return function
    used = {node.id for node in ast.walk(function.node) if type(node) is ast.Name}
    rebound = sorted(name for name in used if f.source.outline.places.get(name, ())[1:])
    bound = {name: value for name in rebound if type(value := names.load(f, name)) is Function}
    if not bound:
        return function
    compiled = copy(function)
    compiled.scope = Scope(f.scope.module, f.scope, dict(bound))
    return compiled


def as_device(f: Frame, value: Value) -> Device:
    if names_gpu(f.resolve(value)):
        return CUDA
    value = unknowns.collapsed(f.ctx.knowledge, value)
    if type(value) is Poly:
        return CUDA
    try:
        return (
            parse_device(int(value) if isinstance(value, int) else value)
            if isinstance(value, (Device, str, int))
            else ANY_DEVICE
        )
    except SpecError:
        return ANY_DEVICE


def as_dtype(f: Frame, value: Value, family: DType = ANY_DTYPE) -> DType:
    value = unknowns.collapsed(f.ctx.knowledge, value)
    return value if type(value) is DType else family


@native("torch.device")
def _device(f: Frame, type: Value = None, index: Value = None, **named: Value) -> Value:
    found = as_device(f, named.get("device", type))
    return found if index is None else device(found.type, int(index) if isinstance(index, int) else None)


@native("torch.Size")
def as_shape(f: Frame, sizes: Value = ()) -> Shape:
    shape = sizes if type(sizes) is Shape else Lowering(f).shape(iteration.items_of(f, sizes))
    return Shape.unknown() if shape is None else shape


@native("torch.promote_types")
def _promote_types(f: Frame, a: Value, b: Value) -> Value:
    return promote(as_dtype(f, a), as_dtype(f, b))


@native("torch.finfo", "torch.iinfo")
def _number_info(f: Frame, dtype: Value = None) -> Value:
    info, floating = Instance(object), not as_dtype(f, dtype).outside(INEXACT)
    for name in ("min", "max", "eps", "tiny", "smallest_normal", "resolution"):
        info.cells[name] = Unknown(Number) if floating else fresh(minimum=None)
    if largest := LARGEST.get(as_dtype(f, dtype)):
        info.cells.update(min=-largest, max=largest)
    return info


@native("torch._assert", "torch._check")
def _assert(f: Frame, condition: Value, message: Value = None) -> None:
    written = f.source.segment(f.node.args[0]) if condition is False and getattr(f.node, "args", None) else ""
    exceptions.require(
        f, comparisons.truth(f, condition), written, lambda: None if type(message) is Function else message
    )


@native("torch.testing.assert_close")
def _assert_close(f: Frame, actual: Value, expected: Value, **options: Value) -> None:
    f.ctx.control.may_raise += 1
    refinement.note_compared(f, (actual, expected))


def _as_tensor(f: Frame, value: Value) -> Value:
    value = unknowns.collapsed(f.ctx.knowledge, value)
    return tensor_view(value) if type(value) is Unknown else value


@native("torch.nn.Parameter")
def _parameter(f: Frame, data: Value = None, requires_grad: Value = True) -> Value:
    data = _as_tensor(f, data)
    if type(data) is not Tensor:
        return Unknown()
    info = ops.info_of(f, data).but(values=None, bounds=None, leaf=True)
    if f.source.internal and info.shape.rank == 2 and not info.shape.concrete:
        for size in info.shape.head:
            # A layer that is built on one side of a branch says nothing of the other side.
            if not f.ctx.control.forks:
                in_role(size, "width")
    origin = data.origin if f.source.internal else ops.Origin(f, "Parameter", [data])
    parameter = Tensor(info.but(grad=requires_grad if isinstance(requires_grad, bool) else None), origin)
    parameter.parameter, parameter.names_known = True, data.names_known
    if requires_grad is True and info.dtype.outside(INEXACT):
        objects.call_method(f, Tensor(info, origin), "requires_grad_", (), {})
    return parameter


@native("torch.nn.Buffer")
def _buffer(f: Frame, data: Value = None, *, persistent: Value = True) -> Value:
    data = _as_tensor(f, data)
    if type(data) is not Tensor:
        return Unknown()
    buffer = Tensor(ops.info_of(f, data), data.origin, data.base or data)
    buffer.parameter, buffer.cells["persistent"] = "buffer", persistent
    return buffer


@native("torch.Tensor.materialize")
def _materialize(f: Frame, tensor: Tensor, shape: Value, device: Value = None, dtype: Value = None) -> None:
    info = ops.info_of(f, tensor).but(shape=as_shape(f, shape), strides=None)
    info.device = info.device if device is None else as_device(f, device)
    info.dtype = info.dtype if dtype is None else as_dtype(f, dtype)
    f.write(tensor, INFO, info)


@native("torch.nn.Parameter.__init_subclass__")
def _parameter_class(f: Frame, cls: Class) -> None:
    cls.maker = lambda f, cls, args, kwargs: Unknown(why=(f"{cls.name} is a subclass of Parameter", f.site))


@native("torch.Tensor.__init_subclass__")
def _tensor_class(f: Frame, cls: Class) -> None:
    cls.maker = cls.maker or _make_of_subclass


def _make_of_subclass(f: Frame, cls: Class, args: Items, kwargs: dict[Any, Value]) -> Value:
    """Even if nothing else is known of it, its class is, which the results of ops inherit."""
    constructor = attributes.inherited(f, cls, "__new__")
    made: Value = Unknown()
    if constructor is not MISSING:
        made = calls.call(f, attributes.bound(f, constructor, None, cls), type(args)((cls, *args)), kwargs)
    tensor: Value = made
    if type(made) is Unknown:
        tensor = Tensor(TensorInfo.unknown(), Unknown(why=(f"{cls.name} is a subclass of Tensor", f.site)))
        tensor.cls = cls
        tensor.cells.update((name, value) for name, value in made.cells.items() if isinstance(name, str))
    if (initializer := attributes.special(f, tensor, "__init__")) is not MISSING:
        calls.call(f, initializer, args, kwargs)
    return tensor


@native("torch.Tensor.as_subclass")
def _as_subclass(f: Frame, tensor: Value, cls: Value) -> Value:
    if type(tensor) is not Tensor or not (type(cls) is Class or cls is TENSOR):
        return Unknown()
    alias = Tensor(ops.info_of(f, tensor).but(leaf=None), tensor.origin, tensor.base or tensor)
    alias.cls = cls if type(cls) is Class else None
    return alias
