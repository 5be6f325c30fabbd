"""Says which of a function's unknown values are tensors on the device of a trial.

A value is *given* if it comes from an argument or from a network. It is on the device if it is a tensor at
all, which the function shows by how it uses it.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from shapecheck.algebra.facets import ANY_DEVICE, CPU, CUDA, Device
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.checker.trials import parameters, strays, usage
from shapecheck.checker.trials.intent import Entry
from shapecheck.checker.trials.unseen_calls import UnseenCalls
from shapecheck.checker.trials.whereabouts import Given, not_scalar, place, place_as_tensor
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.observer import Observer
from shapecheck.interpreter.semantics import arithmetic
from shapecheck.interpreter.values import (
    MISSING,
    Choice,
    Items,
    Unknown,
    Value,
    alternatives,
)
from shapecheck.tensors import placement
from shapecheck.tensors.values import ASSUMED, INFO, Tensor, assumed_device, tensor_view

_PARAMETER_GROUP = re.compile(r"""\[["']params["']\]$""")
_RESHAPING = ("view", "reshape", "repeat", "expand", "expand_as", "view_as", "permute", "transpose", "tile")
_UNDER_DEVICE = re.compile(r"with .*device\b(?!_)[^=]*:")
_DEVICE = re.compile(r"(?i)(?!.*(cpu|offload|stor|orig|host|q_))\w*device")
_DEVICE_AS_TEXT = re.compile(r"""device\)? ?([=!]= ?["']|(not )?in )|["'] in \S*device""")


class Placing(Observer):
    """Visits one entry. `devices` says where its arguments are, and `tensors` which of them are tensors.

    on_cpu: the attributes that hold a tensor which was made with no device.
    steers: whether to follow the paths on which a variable holds such a tensor.
    """

    reads = True

    def __init__(
        self,
        entry: Entry,
        devices: Mapping[str, Device],
        tensors: Collection[str],
        on_cpu: Collection[str],
        *,
        steers: bool,
    ) -> None:
        self.entry = entry
        self.devices = devices
        self.tensors = tensors
        self.on_cpu = on_cpu
        self.steers = steers
        self.could_steer = False
        # The functions that the entry calls with tensors on the CPU alone.
        self.given_cpu: set[ast.AST] = set()
        self._given = Given()
        self._calls = UnseenCalls(entry, self._given)
        self._device_names = set(re.findall(r"\bdevice=(\w+)[,)]", entry.text))
        self._names_device = not _DEVICE_AS_TEXT.search(entry.class_text or entry.text)

    def visits(self, definition: ast.stmt) -> bool:
        return definition is self.entry.node or bool(self.entry.cls and definition is self.entry.cls.node)

    def entered(self, f: Frame) -> None:
        assert f.function
        if f.caller:
            tensors = [value for value in map(f.resolve, f.arguments.values()) if type(value) is Tensor]
            if tensors and all(tensor.cells[INFO].device is CPU for tensor in tensors):
                self.given_cpu.add(f.function.node)
        elif f.function.node is self.entry.node:
            for name, device in self.devices.items():
                if name in self.tensors:
                    place(f, f.arguments[name], device)
                if type(f.arguments[name]) is Unknown:
                    self._given[f.arguments[name]] = device

    def in_place_of(self, f: Frame, node: ast.Name | ast.Attribute, value: Value) -> Value:
        known, name = f.resolve(value), node.id if isinstance(node, ast.Name) else node.attr
        if isinstance(node, ast.Attribute) and name == "device" and _holds_stray(f, node.value):
            return CPU
        if _DEVICE.fullmatch(name) or name in self._device_names:
            return placement.scenario_device(f) if self._names_device and _is_open_device(known) else value
        if name in self.on_cpu and ast.unparse(node) == f"self.{name}" and not _is_building(f):
            for each in alternatives(known):
                if type(each) is Unknown and each.name == name:
                    place_as_tensor(f, each, CPU)
        elif type(known) is Choice:
            self._choose(f, node, known)
        else:
            self._note_use(f, node, known)
        return f.resolve(value)

    def _choose(self, f: Frame, node: ast.expr, choice: Choice) -> None:
        """Where paths join, a tensor's device would be lost."""
        options = alternatives(choice)
        if path := strays.path_to_stray(choice):
            self.could_steer = True
            for test in path if self.steers else ():
                f.ctx.knowledge.assume(test)
        has_tensor = any(type(each) is Tensor and each.cells[INFO].device is CUDA for each in options)
        for each in options:
            self._note_use(f, node, each)
            if has_tensor and type(each) is Unknown and self._given.device_of(each) is CUDA:
                place_as_tensor(f, each, CUDA)

    def _note_use(self, f: Frame, node: ast.expr, value: Value) -> None:
        if not (_is_unplaced(value) and f.function and isinstance(f.function.node, ast.FunctionDef)):
            return
        name, text = ast.unparse(node), parameters.text_of(f.source, f.function.node)
        device = self._given.device_of(value)
        # An object that is no module may keep its state on the CPU, and move its inputs there.
        is_own_state = name.startswith("self.") and not self.entry.in_module and f".to({name}.device)" in text
        if usage.reads_device(text, name) and not (is_own_state or _is_building(f)):
            # Code that asks where a tensor is expects it anywhere.
            device = device or placement.scenario_device(f)
            if type(value) is not Unknown:
                place(f, value, device)
            elif usage.is_tensor(text.replace(f"{name}.device", ""), name):
                place_as_tensor(f, value, device)
        elif device and (usage.OFTEN_ON_CPU.fullmatch(name) or usage.is_moved(text, name)):
            self._given[value] = None
        elif device and usage.is_tensor(text, name):
            place(f, value, device)

    def call_skipped(self, f: Frame, values: Items) -> None:
        if f.source is f.ctx.source:
            self._calls.skipped[f.node] = values[0]

    def operated(self, f: Frame, node: ast.expr | ast.AugAssign, result: Value, operands: Items) -> None:
        if isinstance(node, ast.Subscript):
            if type(result) is Unknown and _PARAMETER_GROUP.search(ast.unparse(node)):
                self._given[result] = placement.scenario_device(f)
            self._note_use(f, node, result)
        elif isinstance(node, ast.BinOp) and {*map(assumed_device, operands)} == {CPU, CUDA}:
            # An operator between two unknowns applies no rule.
            left, right = (tensor_view(each) for each in operands if type(each) is Unknown)
            arithmetic.binary(f, type(node.op), left, right)
        elif isinstance(node, ast.Call) and not _is_building(f):
            self._calls.after(f, node, result, operands[0], [f.resolve(each) for each in operands[1:]])

    def _copies_table(self, f: Frame) -> bool:
        """Whether a module's call is given an argument that it also indexes by column, as no list is."""
        first = ast.unparse(f.node.args[0]) if isinstance(f.node, ast.Call) and f.node.args else ""
        return self.entry.in_module and first in self.devices and f"{first}[:, " in self.entry.text

    def op_applied(self, f: Frame, name: str, args: Any, kwargs: Any, result: Any) -> None:
        if type(result) is not TensorInfo:
            return
        is_factory = re.fullmatch(usage.NO_SCALARS, name) and not (name == "normal" and len(args) < 3)
        if is_factory or (result.device is CPU and _keeps_dims(name, args)):
            result.shape = not_scalar(result.shape)
        # `tensor` copies a tensor too, but is meant for lists and arrays.
        is_new = is_factory or (
            name == "tensor" and args and not (_is_tensor(args[0]) or self._copies_table(f))
        )
        if is_new and result.device is ANY_DEVICE and "device" not in kwargs:
            result.device = ANY_DEVICE if _UNDER_DEVICE.search(f.source.text) else CPU


def _keeps_dims(name: str, args: Sequence[object]) -> bool:
    """Whether an op's result is unlikely to be a scalar, though its rank is not known."""
    if name == "Tensor.__getitem__":
        return type(args[1]) is TensorInfo and bool(args[1].shape.known_dims)
    return name.rpartition(".")[2] in _RESHAPING


def _is_open_device(value: Value) -> bool:
    """Whether it may well name any device."""
    options = [each for each in alternatives(value) if each is not None and each is not MISSING]
    return bool(options) and all(
        (type(each) is Unknown and each.kind in (None, str))
        or each is ANY_DEVICE
        or (type(each) in (Device, str) and len(options) > 1)
        for each in options
    )


def _holds_stray(f: Frame, node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and strays.is_stray(f.resolve(f.scope.cells.get(node.id)))


def _is_tensor(argument: object) -> bool:
    """In the terms of a rule."""
    return type(argument) is TensorInfo or bool(assumed_device(getattr(argument, "value", None)).type)


def _is_unplaced(value: Value) -> bool:
    if type(value) is Tensor:
        return value.cells[INFO].device is ANY_DEVICE
    return type(value) is Unknown and ASSUMED not in value.members


def _is_building(f: Frame) -> bool:
    *_, outermost = f.stack()
    return bool(outermost.function and outermost.function.name == "__init__")
