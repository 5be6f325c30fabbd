"""The tensor domain, as the interpreter sees it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from shapecheck.algebra.dtypes import dtype_named
from shapecheck.algebra.errors import ShapeError, TensorError
from shapecheck.algebra.facets import LAYOUTS, Device
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter import externals
from shapecheck.interpreter.context import Context
from shapecheck.interpreter.frames import Exit, Frame
from shapecheck.interpreter.protocols import ClassHooks, Domain, Havoc
from shapecheck.interpreter.semantics import attributes, calls, exceptions
from shapecheck.interpreter.values import (
    MISSING,
    Class,
    External,
    Function,
    Instance,
    Items,
    List,
    ShapeInt,
    Unknown,
    Value,
    external,
)
from shapecheck.rules.core.modes import UNKNOWN_MODES, Modes
from shapecheck.tensors import (
    checks,
    construction,
    inlining,
    layers,
    objects,
    ops,
    protocols,
    refinement,
    reporting,
)
from shapecheck.tensors.annotations import fields, parsing, signatures
from shapecheck.tensors.axes import comments, labels
from shapecheck.tensors.lowering import Lowering
from shapecheck.tensors.state import TensorState, modes_of, set_modes, state_of, under_modes
from shapecheck.tensors.values import INFO, MODES, TENSOR, Tensor, numeric_view

_Result = TypeVar("_Result")

_NUMPY_SHUFFLES = ("numpy.random.shuffle", "numpy.random.Generator.shuffle")
_NUMPY_DTYPES = {
    "bool_": "bool",
    "single": "float32",
    **dict.fromkeys(("int", "int_", "intp"), "int64"),
    **dict.fromkeys(("float", "float_"), "float64"),
    **dict.fromkeys(("complex", "cfloat"), "complex128"),
}


class ModuleHooks(ClassHooks):
    """`nn.Module`."""

    reserved = ("_children",)

    def allocated(self, f: Frame, instance: Instance) -> None:
        layers.prepare(f, instance)

    def initialize(
        self, f: Frame, instance: Instance, args: Items, kwargs: dict[Any, Value], run: Callable[[], Value]
    ) -> Value:
        return construction.initialize(f, instance, args, kwargs, run)

    def assigning(self, f: Frame, instance: Instance, name: str, value: Value) -> None:
        layers.register(f, instance, name, value)

    def assigning_unnamed(self, f: Frame, instance: Instance, value: Value) -> None:
        layers.lose_track_of(f, value)

    def call(self, f: Frame, instance: Instance, args: Items, kwargs: dict[Any, Value]) -> Value:
        return layers.call(f, instance, args, kwargs)

    def copied(self, f: Frame, instance: Instance, copy: Instance) -> None:
        layers.make_twins(f, instance, copy)

    def may_supply(self, getter: Function, name: str) -> bool:
        """`nn.Module.__getattr__` is asked very often, and our stub of it knows only private names."""
        return name.startswith("_") or not (getter.owner and getter.owner.module.name == layers.BASE_MODULE)

    def after_method(self, f: Frame, instance: Instance, name: str, *, given: bool) -> None:
        layers.after_unseen_method(f, instance, name, given=given)

    def havoc(self, f: Frame, instance: Instance) -> None:
        layers.forget_devices(f, instance)


class TensorDomain(Domain):
    packages = ("torch", "numpy", "einops", "einx", "jaxtyping", "shapecheck")

    def start(self, ctx: Context) -> TensorState:
        ctx.settings.cells[MODES] = Modes()
        return TensorState()

    def has_function(self, name: str) -> bool:
        return ops.for_name(name) is not None

    def call_external(self, f: Frame, callee: External, args: Items, kwargs: dict[Any, Value]) -> Value:
        if callee.name in _NUMPY_SHUFFLES and args and type(args[0]) is List:
            return calls.call(f, external("random.shuffle"), args[:1], {})
        op = ops.for_name(callee.name)
        return ops.apply(f, op, args, kwargs) if op else NotImplemented

    def constant(self, name: str) -> Value:
        package, _, member = name.rpartition(".")
        if package == "torch":
            return dtype_named(member) or (member != "any" and LAYOUTS.get(member)) or MISSING
        return (package == "numpy" and dtype_named(_NUMPY_DTYPES.get(member, member))) or MISSING

    def unknown_attribute(self, f: Frame, owner: Unknown, name: str) -> Value:
        return objects.attribute_of_unknown(f, owner, name)

    def call_unknown(self, f: Frame, callee: Unknown, args: Items, kwargs: dict[Any, Value]) -> Value:
        return objects.call_unknown(f, callee, args, kwargs)

    def index_unknown(self, f: Frame, owner: Unknown, index: Items) -> Value:
        # Only NumPy takes a negative step.
        if any(type(part) is slice and isinstance(part.step, int) and part.step < 0 for part in index):
            return Unknown(parents=(owner,), why=owner.why)
        return objects.call_array_method(f, owner, "__getitem__", (index,), {})

    def numeric_array(self, value: Value) -> Value:
        return numeric_view(value)

    def scaled_unknown(self, result: Unknown, operand: Unknown) -> None:
        result.array = Tensor(TensorInfo.unknown().but(shape=operand.array.cells[INFO].shape), result)

    def remainder(self, f: Frame, result: int) -> Value:
        """A module that tests `dim % heads` is testing the shapes that it will make."""
        builds_module = f.function and f.function.name == "__init__" and layers.is_layer(f.receiver)
        return ShapeInt(result) if builds_module else result

    def as_shape(self, f: Frame, items: Items) -> Shape | None:
        return Lowering(f).shape(items)

    def constrained(self, f: Frame, action: Callable[[], _Result]) -> _Result:
        return ops.constrained(f, action)

    def compared(self, f: Frame, values: Items) -> None:
        refinement.note_compared(f, values)

    def missing_dim(self, f: Frame, shape: Shape, index: int) -> None:
        reporting.fail(f, ShapeError(f"the shape {shape} has no dim {index}", raises=IndexError))

    def failed_check(self, f: Frame, error: Instance, code: str, what: str) -> bool:
        if isinstance(error.cls, type) and issubclass(error.cls, TensorError):
            code = error.cls.code or code
        words = " ".join(exceptions.message_of(error).split())
        tensors = [value for value in map(f.resolve, f.arguments.values()) if type(value) is Tensor]
        return reporting.refusal(f, code, what, words, tensors)

    def initialized(self, frame: Frame) -> None:
        if not frame.source.internal and layers.is_layer(frame.receiver):
            checks.run(frame, checks.Call("Module.__init__", (frame.receiver,)))

    def class_created(self, f: Frame, cls: Class) -> None:
        if TENSOR in cls.mro and not cls.module.source.internal:
            state_of(f).overridden.update(cls.cells)
        if cls.module.name == layers.BASE_MODULE and cls.name == "Module":
            cls.hooks = ModuleHooks()
        elif not (cls.complete or cls.hooks) and attributes.defines(cls, "forward"):
            # Such as a LightningModule, where Lightning is not installed.
            base = externals.resolve(f, "torch.nn.Module")
            assert type(base) is Class
            cls.mro.append(base)
            cls.hooks = base.hooks

    def follow(
        self, f: Frame, function: Function, args: Items, kwargs: dict[Any, Value], enter: Callable[[], Value]
    ) -> Value:
        return inlining.follow(f, function, args, kwargs, enter)

    def check_call(self, caller: Frame, frame: Frame) -> Value:
        return signatures.enter(caller, frame)

    def check_variable(self, f: Frame, node: ast.AnnAssign, value: Value) -> Value:
        return signatures.check_variable(f, node, value)

    def assigned(self, f: Frame, node: ast.Assign, value: Value) -> None:
        tensor = value.array if type(value) is Unknown else value
        if type(tensor) is not Tensor:
            labels.label_sizes(f, node.targets[0], value)
        elif f.source is f.ctx.source and isinstance(node.targets[0], (ast.Name, ast.Attribute)):
            comments.read_comment(f, node, tensor)

    def field_signature(self, f: Frame, cls: Class, names: Sequence[str]) -> Any:
        return {name: hint for name, hint in parsing.of_fields(f, cls).items() if name in names} or None

    def check_fields(self, f: Frame, cls: Class, record: Instance) -> None:
        fields.check(f, cls, record)

    def managed(
        self, f: Frame, manager: Value, body: Callable[[Value], Exit | None]
    ) -> Exit | Literal[False] | None:
        if type(manager) is not Device:
            return False
        return under_modes(f, modes_of(f)._replace(default_device=manager), lambda: body(manager))

    def under_unseen_manager(self, f: Frame, body: Callable[[], Exit | None]) -> Exit | None:
        outer = modes_of(f)
        modes = UNKNOWN_MODES._replace(default_dtype=outer.default_dtype, intercepted=outer.intercepted)
        return under_modes(f, modes, body)

    def havoc_level(self, name: str) -> Havoc:
        """torch's own functions may change modules. An in-place op with no rule may reshape its tensor."""
        if not name.startswith("torch."):
            return Havoc.ORDINARY
        return Havoc.EVERYTHING if name.endswith("_") else Havoc.STRUCTURE

    def forget_modes(self, f: Frame) -> None:
        set_modes(f, UNKNOWN_MODES)

    def at_import_time(self, f: Frame, action: Callable[[], Value]) -> Value:
        settings, outer = f.ctx.settings.cells, modes_of(f)
        settings[MODES] = Modes()
        try:
            return action()
        finally:
            settings[MODES] = outer


protocols.register()
