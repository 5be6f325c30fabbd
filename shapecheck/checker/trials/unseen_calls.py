"""In a trial on a device: what a call gives that we cannot follow, and what it must not be given."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from shapecheck.algebra.errors import DeviceError
from shapecheck.algebra.facets import ANY_DEVICE, CPU, CUDA, Device
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.checker.trials import parameters, strays, usage
from shapecheck.checker.trials.intent import Entry
from shapecheck.checker.trials.whereabouts import Given, place, place_as_tensor
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import External, Function, Unknown, Value, alternatives
from shapecheck.rules.core.dispatch import find_op
from shapecheck.tensors import layers, placement, reporting
from shapecheck.tensors.values import INFO, Tensor, assumed_device

_NETWORK = re.compile(
    r"(?i)(model|net(work)?\w?|policy\w*|actor|critic|encoder|decoder|generator|discriminator)(\.\w+)?$"
)
_LAYER = re.compile(r"(?i)(^|[._])(fn|func|layer|module|block|flow|criterion|loss)$")
_ON_HOST = re.compile(r"(?i)cpu|numpy|\bnp\b|tokeniz|process|decode\b|predict\b")
_NO_OP = re.compile(r"(?i)tensor$|_like$|\.is_|load$")
_COUNTS = re.compile("(?i)len|size|shape")


class UnseenCalls:
    """`skipped` holds what each call of the checked file called, if that was not followed."""

    def __init__(self, entry: Entry, given: Given) -> None:
        self.entry = entry
        self.given = given
        self.skipped: dict[ast.AST, Value] = {}

    def after(self, f: Frame, node: ast.Call, result: Value, callee: Value, inputs: Sequence[Value]) -> None:
        unseen, called = self.skipped.pop(node, None), ast.unparse(node.func)
        library = callee.name.partition(".")[0] if type(callee) is External else ""
        if type(callee) is External and re.fullmatch(rf"torch\.({usage.NO_SCALARS})", callee.name):
            if type(result) is Unknown and usage.makes_on_cpu(f.source, f.statement):
                place(f, result, CPU)
                place_as_tensor(f, result, CPU)
        elif (unseen is not None or library or layers.is_layer(callee)) and not _ON_HOST.search(called):
            if _is_part(f, node) or layers.is_layer(callee) or _NETWORK.search(called):
                self._after_network(f, node, result, unseen, inputs)
            else:
                self._after_function(f, called, result, library, inputs)

    def _after_network(
        self, f: Frame, node: ast.Call, result: Value, unseen: Value, inputs: Sequence[Value]
    ) -> None:
        """What it gives is where it is, or where its inputs are."""
        there, devices = placement.scenario_device(f), set(map(_device_of, inputs))
        has_input = there in map(self.given.device_of, inputs)
        is_on_gpu = there is CUDA and (
            CUDA in devices or (has_input and _is_part(f, node)) or self._is_moved(f, node)
        )
        if is_on_gpu and unseen is not None and not _may_move_arguments(unseen):
            _refuse_strays(f, node, inputs)
        if is_on_gpu or has_input or there in devices:
            for each in alternatives(result):
                place(f, each, there)
        elif _is_part(f, node) and type(result) is Unknown and CPU not in devices:
            self.given[result] = there

    def _after_function(
        self, f: Frame, called: str, result: Value, library: str, inputs: Sequence[Value]
    ) -> None:
        """One of the project's own may be there to bring a tensor to the CPU, so it tells nothing."""
        there, devices = placement.scenario_device(f), set(map(_device_of, inputs))
        is_op = library == "torch" and not _NO_OP.search(called)
        if there in devices and (is_op or _LAYER.search(called)):
            place(f, result, there)
        elif type(result) is Unknown and CPU not in devices:
            has_input = there in (*devices, *map(self.given.device_of, inputs))
            gives_parameters = self.given and called.endswith((".parameters", ".named_parameters"))
            if gives_parameters or (has_input and library not in ("", "numpy", "builtins")):
                self.given[result] = there

    def _is_moved(self, f: Frame, node: ast.Call) -> bool:
        """Whether a network moves with the object that holds it, or is moved beforehand."""
        called, around = ast.unparse(node.func), self.entry.class_text
        member = re.fullmatch(r"self\.(\w+)(\[.*\])?", called)
        if member and _is_part(f, node) and self.entry.holds_layer(member[1]):
            return True
        if called.startswith("self.") and not self.entry.in_module and "self.device" in around:
            return f"{called}.cpu()" not in around
        start = f.function.node.lineno if f.function else 0
        before = around if member else "\n".join(f.source.lines[start : node.lineno])
        moves = re.findall(rf"(?<![\w.]){re.escape(called)}(?: = .*)?\.(cuda\(|cpu\(|to\(.*device)", before)
        return bool(moves) and "cpu(" not in moves


def _refuse_strays(f: Frame, node: ast.Call, inputs: Sequence[Value]) -> None:
    for argument, value in zip((*node.args, *node.keywords), inputs):
        if strays.is_stray(value) and not _COUNTS.search(ast.unparse(argument).partition("(")[0]):
            f.node = node
            error = DeviceError("is on cuda, but got a tensor on cpu", CUDA, CPU)
            reporting.fail(f, error, ast.unparse(node.func), [value], about_layer=False)


def _is_part(f: Frame, node: ast.Call) -> bool:
    """Whether it calls a submodule, and not a method of what may be a tensor."""
    holder, _, name = ast.unparse(node.func).rpartition(".")
    is_op = holder != "self" and not node.args and find_op(f"Tensor.{name}")
    return layers.is_layer(f.receiver) and holder.partition(".")[0] == "self" and not is_op


def _may_move_arguments(callee: Value) -> bool:
    if type(callee) is not Function or not isinstance(callee.node, ast.FunctionDef):
        return False
    text = parameters.text_of(callee.scope.module.source, callee.node)
    return bool(re.search(r"device|cuda|type_as", text))


def _device_of(value: Value) -> Device:
    if type(value) is Tensor:
        info: TensorInfo = value.cells[INFO]
        return info.device if info.kind == "tensor" and info.shape.rank != 0 else ANY_DEVICE
    return assumed_device(value)
