"""A tensor as a Python object: its attributes, methods and operators."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from shapecheck import limits
from shapecheck.algebra.dtypes import ANY_DTYPE, INEXACT, INTEGER, DType
from shapecheck.algebra.errors import DTypeError, ShapeError
from shapecheck.algebra.naming import without_names
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, fresh
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter import natives, unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.semantics import attributes, calls, flow, iteration, subtyping
from shapecheck.interpreter.values import (
    MISSING,
    Choice,
    Items,
    List,
    Method,
    Native,
    Spread,
    Test,
    Unknown,
    Vague,
    Value,
    alternatives,
)
from shapecheck.rules.core.dispatch import Op, find_op
from shapecheck.tensors import ops, placement, reporting
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import ASSUMED, INFO, TENSOR, Tensor, assumed_device, numeric_view, tensor_view

if TYPE_CHECKING:
    from shapecheck.interpreter.semantics.arithmetic import Operator

# An unknown value with one of these methods is a tensor.
_TENSOR_METHODS = frozenset(
    "permute unsqueeze contiguous expand_as view_as reshape_as type_as masked_fill unflatten unbind long "  # noqa: SIM905
    "softmax log_softmax sigmoid repeat_interleave index_select new_zeros new_ones new_full new_empty "
    "byte".split()
)
# And with one of these, if it is given an int.
_SIZED_METHODS = frozenset(("view", "expand", "size", "flatten", "chunk"))
# And with one of these, if it is given an int as `dim`.
_REDUCTIONS = frozenset(("argmax", "argmin", "max", "min", "sum", "mean", "topk", "norm", "std", "var"))
# These mean the same for whatever has a shape, though the value may be an array, a layer or a batch.
_SHARED_METHODS = frozenset(
    "reshape flatten transpose squeeze size dim numel mean sum float half double to cuda cpu detach "  # noqa: SIM905
    "clone".split()
)
# These fail for a value that is taken to be on a device, if it or their argument is on the wrong one.
_ON_ONE_DEVICE = frozenset(
    "numpy gather scatter scatter_add masked_fill masked_select masked_scatter index_add index_copy "  # noqa: SIM905
    "index_fill add sub mul div addcmul lerp mm bmm matmul where eq ne lt gt le ge".split()
)
_ANY_TENSOR = TensorInfo.unknown()
# The members of a tensor that a NumPy array has too.
_OF_ARRAYS_TOO = frozenset(
    "T all any argmax argmin argsort clip conj cumprod cumsum data device diagonal dot dtype fill "  # noqa: SIM905
    "flatten imag item itemsize mT max mean min nbytes ndim nonzero prod put ravel real repeat reshape "
    "resize round searchsorted shape size sort squeeze std sum swapaxes take tolist trace transpose var "
    "view".split()
)
# The members of an array that a tensor lacks, with what to write for them.
_OF_ARRAYS_ONLY = {"astype": "use .to()", "copy": "use .clone()", "tobytes": "call .numpy() first"}
_COMPARED_DTYPE = re.compile(r"\.dtype ?(?:is|is not|==|!=|in|not in) ?[(\[]?(\w+)\.")
_RANKS = ("ndim", "dim", "ndimension")
_NATIVE_METHODS = frozenset(("backward", "as_subclass", "register_hook", "dim", "ndimension", "materialize"))
# The op behind each operator's special method, where the names differ.
_SHARED_NAMES = {"floordiv": "floor_divide", "mod": "remainder", "pos": "positive"}
_SHARED_NAMES |= {name: f"bitwise_{name}" for name in ("and", "or", "xor")}
_TORCH_NAMES = _SHARED_NAMES | {
    "truediv": "div",
    "invert": "bitwise_not",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
_NUMPY_NAMES = _SHARED_NAMES | {
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "pow": "power",
    "neg": "negative",
    "lshift": "left_shift",
    "rshift": "right_shift",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_METHODS: dict[Op, Native] = {}


def _op_of(tensor: Tensor, name: str) -> Op | None:
    return find_op(f"{'ndarray' if tensor.cells[INFO].kind == 'array' else 'Tensor'}.{name}")


def attribute(f: Frame, tensor: Tensor, name: str, *, own_class: bool = True) -> Value:
    if name in tensor.cells:
        return flow.without(f, tensor.cells[name], MISSING, Unknown())
    if tensor.cls and own_class and (value := attributes.inherited(f, tensor.cls, name)) is not MISSING:
        return attributes.bound(f, value, tensor, tensor.cls)
    if tensor.cells[INFO].kind == "array" and _is_for_tensors_only(name) and not _may_be_object(tensor):
        return MISSING
    settings = f.ctx.settings.cells
    if len(settings) > 1 and not f.source.internal and f"torch.Tensor.{name}" in settings:
        return attributes.bound(f, settings[f"torch.Tensor.{name}"], tensor, TENSOR)
    if name in _OF_ARRAYS_ONLY and tensor.cells[INFO].kind == "tensor" and not tensor.cls:
        return MISSING
    if name == "shape":
        shape = without_names(f.ctx.knowledge.shape(tensor.cells[INFO].shape))
        if tensor.cells[INFO].kind == "array" and not f.source.internal:
            state_of(f).array_sizes.update(shape.known_dims)
        return shape
    if name == "dtype" and _is_compared_across_libraries(f, tensor):
        return Unknown(parents=(tensor.cells[INFO].dtype,))
    if name == "ndim":
        return rank(f, tensor)
    if name == "grad":
        from shapecheck.tensors.gradients import grad_of

        return grad_of(f, tensor)
    if name == "retain_grad":
        for each in (tensor, *dict(tensor.members)):
            each.may_hold_grad = True
    if name == "__class__":
        return subtyping.type_of(tensor)
    if name in _NATIVE_METHODS:
        return Method(natives.find(f"torch.Tensor.{name}"), tensor)
    op = _op_of(tensor, name)
    if own_class and tensor.cells[INFO].shape.run and name in state_of(f).overridden:
        # A tensor that we did not see made may be of that subclass.
        return Unknown(None, (tensor,), name)
    if op is None:
        return Choice(
            Test(), Unknown(None, (tensor,), name, (f"nothing is known of .{name}", f.site)), MISSING
        )
    if op.attribute:
        return ops.apply(f, op, (tensor,), {})
    if op not in _METHODS:
        _METHODS[op] = Native(name, lambda f, args, kwargs: ops.apply(f, op, args, kwargs), raw=True)
    return Method(_METHODS[op], tensor)


def _is_compared_across_libraries(f: Frame, tensor: Tensor) -> bool:
    """NumPy's float32 is torch's to us, but a program may tell an array from a tensor by it."""
    others = ("torch",) if tensor.cells[INFO].kind == "array" else ("np", "numpy")
    line = f.source.lines[getattr(f.node, "lineno", 1) - 1]
    return any(library in others for library in _COMPARED_DTYPE.findall(line))


def _may_be_object(array: Tensor) -> bool:
    """An item of an array of unknown dtype may be any object, such as a tensor or a layer."""
    info = array.cells[INFO]
    return info.dtype is ANY_DTYPE and not info.shape.known_dims and not _is_converted(array)


def _is_converted(array: Tensor) -> bool:
    return getattr(array.origin, "name", "") in ("array", "asarray", "numpy")


def _is_for_tensors_only(name: str) -> bool:
    if name in _OF_ARRAYS_TOO or name.startswith("_"):
        return False
    return name in _NATIVE_METHODS or find_op(f"Tensor.{name}") is not None


def refuse_member(f: Frame, value: Tensor, name: str) -> Value:
    if value.cells[INFO].kind == "array":
        message, hint = "belongs to tensors, but got a NumPy array", "convert it with torch.from_numpy()"
    else:
        message, hint = "belongs to NumPy arrays, but got a tensor", _OF_ARRAYS_ONLY[name]
    error = DTypeError(message, hint=hint, raises=AttributeError)
    reporting.fail(f, error, f".{name}", [value], about_layer=False)
    return Unknown(why=("an error was reported", f.site))


def rank(f: Frame, tensor: Tensor) -> Value:
    return iteration.length(f, f.ctx.knowledge.shape(tensor.cells[INFO].shape))


def assign(f: Frame, tensor: Tensor, name: str, value: Value) -> None:
    info = ops.info_of(f, tensor)
    if name == "requires_grad":
        call_method(f, tensor, "requires_grad_", (value,), {})
    elif name == "data":
        value = unknowns.collapsed(f.ctx.knowledge, value)
        new = ops.info_of(f, value) if type(value) is Tensor else TensorInfo.unknown()
        grad = False if new.dtype.outside(INEXACT) else info.grad
        f.write(tensor, INFO, new.but(grad=grad, leaf=info.leaf, values=None, bounds=None))
    elif info.kind == "array":
        reshaped = call_method(f, tensor, "reshape", (value,), {}) if name == "shape" else None
        f.write(
            tensor,
            INFO,
            reshaped.cells[INFO] if type(reshaped) is Tensor else TensorInfo.unknown().but(kind="array"),
        )
    elif name == "grad":
        tensor.may_hold_grad = True
    else:
        f.write(tensor, name, value)


def call_method(f: Frame, tensor: Tensor, name: str, args: Items, kwargs: dict[Any, Value]) -> Value:
    if tensor.cls and (method := attributes.special(f, tensor, name)) is not MISSING:
        return calls.call(f, method, args, kwargs)
    if args and type(args[0]) is List and args[0].type is tuple and name.endswith("item__"):
        # A rule would take a tuple of unknown length for a list, which indexes in another way.
        args = (Unknown(), *args[1:])
    op = _op_of(tensor, name)
    if op is None:
        return calls.opaque(f, Unknown(None, (tensor,), name), (tensor, *args), kwargs)
    return ops.apply(f, op, type(args)((tensor, *args)), kwargs)


def operate(f: Frame, operator: Operator, *operands: Value, in_place: bool = False) -> Value:
    tensors = [value.cells[INFO] for value in operands if type(value) is Tensor]
    if type(operands[0]) in (List, tuple) and tensors[0].kind == "tensor":
        # The sequence answers first, as in `[0] * count`.
        return Unknown(parents=operands)
    if in_place and type(operands[0]) is Tensor and tensors[0].kind == "array" and tensors[0].shape.rank == 0:
        # A NumPy scalar cannot change, so `total += tensor` makes a new tensor.
        in_place = False
    if all(info.kind == "array" for info in tensors):
        knowledge = f.ctx.knowledge
        # An unknown may be a tensor, and then so is the result.
        vague = any(
            value.cells[INFO].kind == "tensor"
            if type(value) is Tensor
            else type(value) is Unknown and not unknowns.numeric_kind(knowledge, value)
            for operand in operands
            for value in alternatives(operand)
        )
        if vague and not in_place:
            return Unknown(parents=operands)
        if in_place and tensors[0].shape.rank != 0:
            if type(target := operands[0]) is Tensor:
                ops.forget_values(f, target)
            return target
        op = find_op(f"numpy.{_NUMPY_NAMES.get(operator.method, operator.method)}")
    elif any(_is_made_as_array(value) for value in operands) and len(tensors) > 1 and not in_place:
        # A 0-d array takes part in promotion, as the NumPy scalar that we take it for does not.
        return Unknown(parents=operands)
    elif any(info.kind == "array" and info.shape.rank != 0 for info in tensors):
        # Beside an array no operator works in place. A comparison is refused, or is the same both ways.
        reflected = tensors[0].kind == "array"
        op = (reflected and find_op(f"Tensor.__r{operator.method}__")) or find_op(
            f"Tensor.__{operator.method}__"
        )
        operands = operands[::-1] if reflected else operands
    else:
        op = find_op(_TORCH_NAMES.get(operator.method, operator.method) + "_" * in_place)
    if op is None:
        return Unknown(parents=operands)
    return ops.apply(f, op, operands, {}, f"`{operator.symbol}{'=' * in_place}`")


def _is_made_as_array(value: Value) -> bool:
    return type(value) is Tensor and _is_converted(value) and value.cells[INFO].shape.rank == 0


def format_as_number(f: Frame, tensor: Tensor, spec: str) -> None:
    info = ops.info_of(f, tensor)
    if info.kind == "tensor" and info.shape.known_dims and not tensor.cls:
        hint = "reduce it first, or take its one element with .item()"
        error = ShapeError(f"needs a 0-d tensor, but got {info.shape}", hint=hint, raises=TypeError)
        reporting.fail(f, error, f"the format :{spec}", [tensor], about_layer=False)


def rows(f: Frame, tensor: Tensor) -> Items:
    """What iterating over a tensor gives."""
    shape = ops.info_of(f, tensor).shape
    if shape.rank == 0:
        call_method(f, tensor, "__len__", (), {})
        return Vague((Spread(Unknown()),))
    count = ops.constrained(f, lambda: shape[0])
    if isinstance(count, int) and count <= limits.ITERATED_ROWS:
        return tuple(call_method(f, tensor, "__getitem__", (index,), {}) for index in range(count))
    return Vague((Spread(call_method(f, tensor, "__getitem__", (fresh(),), {}), count=count),))


def attribute_of_unknown(f: Frame, owner: Unknown, name: str) -> Value:
    if owner.kind is None and name in ("shape", "ndim"):
        return attribute(f, tensor_view(owner), name)
    if name in ("device", "is_cuda") and f.ctx.scenario.device and assumed_device(owner).type:
        return attribute(f, tensor_view(owner), name)
    return MISSING


def call_unknown(f: Frame, callee: Unknown, args: Items, kwargs: dict[Any, Value]) -> Value:
    """A method's name may tell that the unknown value which it was read from is a tensor."""
    owner, name = callee.parents[0] if len(callee.parents) == 1 else None, callee.name
    if type(owner) is Tensor and name.endswith("_") and not name.endswith("__"):
        ops.update(f, owner, TensorInfo.unknown().but(kind=owner.cells[INFO].kind))
    if type(owner) is not Unknown or owner.members.get(name) is not callee or name in state_of(f).overridden:
        return calls.opaque(f, callee, args, kwargs)
    if owner.kind is str:
        return Unknown(parents=(owner, *args))
    first = args[0].item if args and type(args[0]) is Spread else args[0] if args else None
    sized = isinstance(first, (int, Poly, Shape)) or (len(args) > 1 and name != "chunk")
    by_dim = name in _REDUCTIONS and type(kwargs.get("dim")) is int
    # A module refuses such a dtype.
    to_integers = name == "to" and type(first) is DType and first.within(INTEGER)
    if owner.kind is None and (
        name in _TENSOR_METHODS or (name in _SIZED_METHODS and sized) or by_dim or to_integers
    ):
        tensor = tensor_view(owner)
        f.ctx.knowledge.learn(owner, tensor)
        return call_method(f, tensor, name, args, kwargs)
    if f.ctx.without_caller and name.rstrip("_") in _ON_ONE_DEVICE:
        if f.ctx.scenario.device and assumed_device(owner).type:
            return call_method(f, tensor_view(owner), name, args, kwargs)
        placement.note_meeting(f, [_ANY_TENSOR, *(each.cells[INFO] for each in args if type(each) is Tensor)])
    if (owner.array and name == "numpy") or (name in ("astype", "mean", "std") and numeric_view(owner)):
        return call_method(f, owner.array, name, args, kwargs)
    # Only NumPy's `transpose` takes a whole order.
    if owner.kind is None and name in _SHARED_METHODS and (name != "transpose" or len(args) == 2):
        return call_array_method(f, owner, name, args, kwargs)
    return calls.opaque(f, callee, args, kwargs)


def call_array_method(f: Frame, owner: Unknown, name: str, args: Items, kwargs: dict[Any, Value]) -> Value:
    """The result is unknown too, but if it is a tensor, we know which."""
    tensor = tensor_view(owner)
    state = state_of(f)
    state.supposing_tensor = True
    try:
        result = rank(f, tensor) if name in _RANKS else call_method(f, tensor, name, args, kwargs)
    finally:
        state.supposing_tensor = False
    if type(result) is not Tensor:
        return result
    value = Unknown(parents=(owner,), why=owner.why)
    value.array = result
    if f.ctx.scenario.device and result.cells[INFO].device.type:
        value.members[ASSUMED] = result.cells[INFO].device
    return value
