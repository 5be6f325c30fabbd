"""Says which of a function's unknown values are tensors on the device of a trial.

A value is *given* if it comes from an argument or from a network. It is on the device if it is a tensor at
all, which the function shows by how it uses it.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from shapecheck.algebra.errors import DeviceError
from shapecheck.algebra.facets import ANY_DEVICE, CPU, CUDA, Device
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.checker.trials import parameters, strays, usage
from shapecheck.checker.trials.intent import Entry
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.observer import Observer
from shapecheck.interpreter.semantics import arithmetic
from shapecheck.interpreter.values import (
    MISSING,
    Choice,
    External,
    Function,
    Items,
    Unknown,
    Value,
    alternatives,
)
from shapecheck.tensors import layers, placement, reporting
from shapecheck.tensors.values import ASSUMED, HOST_MEMBERS, INFO, Tensor, assumed_device, tensor_view

PARAMETERS = re.compile(r"""\[["']params["']\]|\.(named_)?parameters\(""")
OFTEN_ON_CPU = re.compile(
    r"(?i).*(len|lens|lengths?|sizes?|shapes?|idx|index|indices|ids?|cpu|np|loader|dataset|iter\w*)\W*"
)
_NETWORK = re.compile(
    r"(?i)(model|net(work)?\w?|policy\w*|actor|critic|encoder|decoder|generator|discriminator)(\.\w+)?$"
)
_RESHAPING = ("view", "reshape", "repeat", "expand", "expand_as", "view_as", "permute", "transpose", "tile")
_UNDER_DEVICE = re.compile(r"with .*device\b(?!_)[^=]*:")
_MAKES_OR_MOVES = re.compile(r"(?i)tensor$|_like$|\.is_|load$")
_COUNTS = re.compile("(?i)len|size|shape")
_MOVES = ("to", "cpu", "type_as")
_LAYER = re.compile(r"(?i)(^|[._])(fn|func|layer|module|block|flow|criterion|loss)$")
_ON_HOST = re.compile(r"(?i)cpu|numpy|\bnp\b|tokeniz|process|decode\b|predict\b")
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
        self._given: dict[Value, Device | None] = {}
        self._skipped: dict[ast.AST, Value] = {}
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
                    _place(f, f.arguments[name], device)
                if type(f.arguments[name]) is Unknown:
                    self._given[f.arguments[name]] = device

    def in_place_of(self, f: Frame, node: ast.Name | ast.Attribute, value: Value) -> Value:
        known, name = f.resolve(value), node.id if isinstance(node, ast.Name) else node.attr
        if _DEVICE.fullmatch(name) or name in self._device_names:
            return placement.scenario_device(f) if self._names_device and _is_open_device(known) else value
        if name in self.on_cpu and ast.unparse(node) == f"self.{name}" and not _is_building(f):
            for each in alternatives(known):
                if type(each) is Unknown and each.name == name:
                    _leave_on_cpu(f, each)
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
            if has_tensor and type(each) is Unknown and self._device_if_tensor(each) is CUDA:
                _place(f, each, CUDA)
                f.ctx.knowledge.learn(each, tensor_view(each))

    def _note_use(self, f: Frame, node: ast.expr, value: Value) -> None:
        if not (_is_unplaced(value) and f.function and isinstance(f.function.node, ast.FunctionDef)):
            return
        name, text = ast.unparse(node), parameters.text_of(f.source, f.function.node)
        device = self._device_if_tensor(value)
        if usage.reads_device(text, name) and not _is_building(f):
            # Code that asks where a tensor is expects it anywhere.
            if type(value) is Tensor or usage.is_tensor(text.replace(f"{name}.device", ""), name):
                _place(f, value, device or placement.scenario_device(f))
        elif device and (OFTEN_ON_CPU.fullmatch(name) or usage.is_moved(text, name)):
            self._given[value] = None
        elif device and usage.is_tensor(text, name):
            _place(f, value, device)

    def _device_if_tensor(self, value: Value, depth: int = 6) -> Device | None:
        if type(value) is not Unknown or value.kind or value.name in HOST_MEMBERS or not depth:
            return None
        if value in self._given or ASSUMED in value.members:
            return self._given.get(value, value.members.get(ASSUMED))
        parents = value.parents if value.arithmetic else value.parents[:1]
        if value.array and getattr(value.array.origin, "name", "") in _MOVES:
            return None
        return next(filter(None, (self._device_if_tensor(each, depth - 1) for each in parents)), None)

    def call_skipped(self, f: Frame, values: Items) -> None:
        if f.source is f.ctx.source:
            self._skipped[f.node] = values[0]

    def operated(self, f: Frame, node: ast.expr | ast.AugAssign, result: Value, operands: Items) -> None:
        if isinstance(node, ast.Subscript):
            if self.devices and PARAMETERS.search(ast.unparse(node)) and type(result) is Unknown:
                self._given[result] = placement.scenario_device(f)
            self._note_use(f, node, result)
        elif isinstance(node, ast.BinOp) and {*map(assumed_device, operands)} == {CPU, CUDA}:
            # An operator between two unknowns applies no rule.
            left, right = (tensor_view(each) for each in operands if type(each) is Unknown)
            arithmetic.binary(f, type(node.op), left, right)
        elif isinstance(node, ast.Call) and not _is_building(f):
            self._called(f, node, result, operands[0], [f.resolve(each) for each in operands[1:]])

    def _called(self, f: Frame, node: ast.Call, result: Value, callee: Value, given: list[Value]) -> None:
        unseen, called = self._skipped.pop(node, None), ast.unparse(node.func)
        if type(callee) is External and re.fullmatch(rf"torch\.({usage.NO_SCALARS})", callee.name):
            if type(result) is Unknown and usage.makes_on_cpu(f.source, f.statement):
                _leave_on_cpu(f, result)
        elif (
            unseen is not None or layers.is_layer(callee) or type(callee) is External
        ) and not _ON_HOST.search(called):
            is_part = layers.is_layer(f.receiver) and called.startswith("self.")
            if is_part or layers.is_layer(callee) or _NETWORK.search(called):
                self._network_called(f, node, result, unseen, given, is_part=is_part)
            else:
                self._function_called(f, called, result, callee, given)

    def _network_called(
        self, f: Frame, node: ast.Call, result: Value, unseen: Value, given: list[Value], *, is_part: bool
    ) -> None:
        """What it gives is where it is, or where its inputs are. `unseen` is what was not followed."""
        there = placement.scenario_device(f)
        has_input = there in map(self._device_if_tensor, given)
        is_there = there in map(_device_of, given) or (
            there is CUDA and ((is_part and has_input) or self._is_moved(f, node))
        )
        if is_there and there is CUDA and unseen is not None and not _may_move_arguments(unseen):
            self._check_inputs(f, node, given)
        if is_there or has_input:
            for each in alternatives(result):
                _place(f, each, there)
        elif is_part and type(result) is Unknown and CPU not in map(_device_of, given):
            self._given[result] = there

    def _function_called(
        self, f: Frame, called: str, result: Value, callee: Value, given: list[Value]
    ) -> None:
        """One of the project's own may be there to bring a tensor to the CPU."""
        there, devices = placement.scenario_device(f), set(map(_device_of, given))
        library = callee.name.partition(".")[0] if type(callee) is External else ""
        is_op = library == "torch" and not _MAKES_OR_MOVES.search(called)
        if there in devices and (is_op or _LAYER.search(called)):
            _place(f, result, there)
        elif type(result) is Unknown and CPU not in devices:
            has_input = there in (*devices, *map(self._device_if_tensor, given))
            is_parameters = self.devices and PARAMETERS.search(f"{called}(")
            if is_parameters or (has_input and library not in ("", "numpy", "builtins")):
                self._given[result] = there

    def _is_moved(self, f: Frame, node: ast.Call) -> bool:
        """Whether the network that is called is a part of the module, or is moved beforehand."""
        called = ast.unparse(node.func)
        member = re.fullmatch(r"self\.(\w+)(\[.*\])?", called)
        if member and layers.is_layer(f.receiver) and self.entry.holds_layer(member[1]):
            return True
        if called.startswith("self.") and not self.entry.in_module and "self.device" in self.entry.class_text:
            return f"{called}.cpu()" not in self.entry.class_text
        start = f.function.node.lineno if f.function else 0
        before = self.entry.class_text if member else "\n".join(f.source.lines[start : node.lineno])
        moves = re.findall(rf"(?<![\w.]){re.escape(called)}(?: = .*)?\.(cuda\(|cpu\(|to\(.*device)", before)
        return bool(moves) and "cpu(" not in moves

    def _check_inputs(self, f: Frame, node: ast.Call, given: Sequence[Value]) -> None:
        for argument, value in zip((*node.args, *node.keywords), given):
            name = ast.unparse(argument).partition("(")[0]
            if strays.is_stray(value) and not _COUNTS.search(name):
                f.node = node
                error = DeviceError("is on cuda, but got a tensor on cpu", CUDA, CPU)
                reporting.fail(f, error, ast.unparse(node.func), [value], about_layer=False)

    def op_applied(self, f: Frame, name: str, args: Any, kwargs: Any, result: Any) -> None:
        if type(result) is not TensorInfo:
            return
        is_factory = re.fullmatch(usage.NO_SCALARS, name) and not (name == "normal" and len(args) < 3)
        is_picked = (
            name == "Tensor.__getitem__" and args and type(args[1]) is TensorInfo and args[1].shape.known_dims
        )
        if is_factory or (result.device is CPU and (is_picked or name.rpartition(".")[2] in _RESHAPING)):
            result.shape = _not_scalar(result.shape)
        # `tensor` copies a tensor too, but is meant for lists and arrays.
        is_default = (
            is_factory or (name == "tensor" and args and not _is_tensor(args[0]))
        ) and "device" not in kwargs
        if is_default and result.device is ANY_DEVICE and not _UNDER_DEVICE.search(f.source.text):
            result.device = CPU


def _is_open_device(value: Value) -> bool:
    """Whether it may well name any device."""
    options = [each for each in alternatives(value) if each is not None and each is not MISSING]
    return bool(options) and all(
        (type(each) is Unknown and each.kind in (None, str))
        or each is ANY_DEVICE
        or (type(each) in (Device, str) and len(options) > 1)
        for each in options
    )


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


def _may_move_arguments(callee: Value) -> bool:
    if type(callee) is not Function or not isinstance(callee.node, ast.FunctionDef):
        return False
    return bool(
        re.search(r"device|cuda|type_as", parameters.text_of(callee.scope.module.source, callee.node))
    )


def _device_of(value: Value) -> Device:
    if type(value) is Tensor:
        info: TensorInfo = value.cells[INFO]
        return info.device if info.kind == "tensor" and info.shape.rank != 0 else ANY_DEVICE
    return assumed_device(value)


def _leave_on_cpu(f: Frame, value: Unknown) -> None:
    _place(f, value, CPU)
    f.ctx.knowledge.learn(value, tensor_view(value))


def _place(f: Frame, value: Value, device: Device) -> None:
    if type(value) is Unknown:
        if value.kind or (value.array and value.array.cells[INFO].device.conflicts(device)):
            return
        value.members[ASSUMED] = device
        value = tensor_view(value) if device is CPU else value.array
    if type(value) is Tensor and not (info := value.cells[INFO]).device.conflicts(device):
        shape = _not_scalar(info.shape) if device is CPU else info.shape
        f.write(value, INFO, info.but(device=info.device & device, shape=shape))


def _not_scalar(shape: Shape) -> Shape:
    """A scalar on the CPU may meet tensors on any device."""
    return shape.exposing(-1, certain=False) if shape.run and not shape.known_dims else shape
