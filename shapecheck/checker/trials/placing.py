"""Puts on a device the unknown values that a function treats as its tensors."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Any

from shapecheck.algebra.facets import ANY_DEVICE, CPU, Device
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.intent import Entry
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.observer import Observer
from shapecheck.interpreter.values import MISSING, Unknown, Value
from shapecheck.tensors import placement
from shapecheck.tensors.values import ASSUMED, INFO, Tensor, tensor_view

# What these make of unknown sizes or data is no scalar.
_NO_SCALARS = re.compile(r"zeros|ones|empty|full|randn?|randint|normal|from_numpy|([A-Z]\w+)?Tensor")
PARAMETERS = re.compile(r"""\[["']params["']\]""")
_OFTEN_ON_CPU = re.compile(r"\w*(len|lens|lengths?|sizes?|shapes?|idx|index|indices|ids?|cpu|np)")


class Placing(Observer):
    """Visits one entry. `devices` says where its tensor arguments are.

    With `places_parts`, the tensors that it takes out of its other arguments are on the scenario's device.
    """

    def __init__(self, entry: Entry, devices: Mapping[str, Device], *, places_parts: bool) -> None:
        self.entry = entry
        self.devices = devices
        self.places_parts = places_parts
        # The functions that the entry calls with tensors on the CPU alone.
        self.given_cpu: set[ast.AST] = set()
        self._wholes: set[str] = set()

    def visits(self, definition: ast.stmt) -> bool:
        return definition is self.entry.node or bool(self.entry.cls and definition is self.entry.cls.node)

    def entered(self, f: Frame) -> None:
        assert f.function
        if f.caller:
            tensors = [value for value in map(f.resolve, f.arguments.values()) if type(value) is Tensor]
            if tensors and all(tensor.cells[INFO].device is CPU for tensor in tensors):
                self.given_cpu.add(f.function.node)
            return
        if "device" in f.arguments and (named := placement.named_device(f)) is not MISSING:
            f.scope.cells["device"] = f.arguments["device"] = named
        if f.function.node is self.entry.node:
            self._wholes = f.arguments.keys() - {"self"}
            for name, device in self.devices.items():
                _place(f, f.arguments[name], device)

    def assigned(self, f: Frame, target: ast.Name | ast.Attribute, value: Value) -> None:
        is_own = f.function and f.function.node is self.entry.node and not f.caller
        if not (is_own and self.places_parts and isinstance(target, ast.Name) and self._is_part(f.statement)):
            return
        name = target.id
        self._wholes.add(name)
        if not (_is_moved(self.entry, name) or _OFTEN_ON_CPU.fullmatch(name)) and is_tensor(self.entry, name):
            _place(f, value, placement.scenario_device(f))

    def _is_part(self, statement: ast.AST) -> bool:
        """Whether a statement unpacks an argument, or binds what a submodule gives."""
        match statement:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) if value:
                pass
            case ast.For(iter=iterated):
                return bool(PARAMETERS.search(ast.unparse(iterated)))
            case _:
                return False
        while True:
            match value:
                case ast.Subscript(inner) | ast.Attribute(inner) | ast.Tuple([inner, *_]):
                    value = inner
                case ast.Call(ast.Attribute(inner, "get" | "pop")):
                    value = inner
                case ast.Call(ast.Attribute(ast.Attribute(ast.Name("self")))):
                    return self.entry.in_module
                case ast.Call(ast.Attribute(ast.Name("self"), name)):
                    return self.entry.holds_layer(name)
                case ast.Name(name):
                    return name in self._wholes and not _is_moved(self.entry, name)
                case _:
                    return False

    def op_applied(self, f: Frame, name: str, args: Any, kwargs: Any, result: Any) -> None:
        name = name.rpartition(".")[2]
        if type(result) is not TensorInfo:
            return
        if _NO_SCALARS.fullmatch(name):
            result.shape = _not_scalar(result.shape)
        # These copy a tensor too, but are meant for lists and arrays.
        if name in ("tensor", "Tensor") and result.device is ANY_DEVICE and "device" not in kwargs:
            result.device = CPU


def is_tensor(entry: Entry, name: str, annotation: str = "") -> bool:
    """What has a shape is a tensor too, in code that knows no arrays."""
    has_shape = re.search(rf"(?<![\w.]){name}\.(shape|ndim)\b", entry.text) and not re.search(
        rf"\b(np|numpy)\.\w+\({name}\b|from_numpy|ndarray|ensor\({name}\b|\b{name}\.astype", entry.text
    )
    # A dict of tensors is where they are.
    text = entry.text if _is_moved(entry, name) else re.sub(rf"""\b{name}\[["']\w+["']\]""", name, entry.text)
    return parameters.is_tensor(parameters.Parameter(name, annotation, MISSING), text) or bool(
        has_shape and not annotation
    )


def _is_moved(entry: Entry, name: str) -> bool:
    """Code that moves a value, or a part of it, expects it on the CPU."""
    return bool(re.search(rf"\b{name}(\[[^]]*\]|\.\w+)*\.(to|cuda|type_as)\(", entry.text))


def _place(f: Frame, value: Value, device: Device) -> None:
    if type(value) is Unknown:
        value.members[ASSUMED] = device
        value = tensor_view(value) if device is CPU else value.array
    if type(value) is Tensor and not (info := value.cells[INFO]).device.conflicts(device):
        shape = _not_scalar(info.shape) if device is CPU else info.shape
        f.write(value, INFO, info.but(device=device, shape=shape))


def _not_scalar(shape: Shape) -> Shape:
    """A scalar on the CPU may meet tensors on any device."""
    return shape.exposing(-1, certain=False) if shape.run and not shape.known_dims else shape
