"""Where the tensors are that a function gets from callers whom we do not see.

That is unknown, unless the scenario names a device. Then an argument that the code uses as a tensor is taken
to be there, and so is what comes from it. An unknown `device` is that one too.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from shapecheck.algebra.facets import ANY_DEVICE, CPU, Device, device
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import MISSING, Unknown, Value
from shapecheck.source import syntax
from shapecheck.source.source import Source
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import ASSUMED, INFO, Tensor, assumed_device

_NETWORK = (
    r"(?i)(model|net(work)?\w?|policy\w*|actor|critic|encoder|decoder|generator|discriminator)(\.\w+)?$"
)


def note_meeting(f: Frame, operands: Iterable[TensorInfo]) -> None:
    """Where a known device meets an unknown one, it is worth a run with the unknown one named."""
    devices = {
        info.device
        for info in operands
        if info.kind == "tensor" and (info.device is not CPU or info.shape.rank != 0)
    }
    if ANY_DEVICE in devices and len(devices) > 1:
        for frame in f.stack():
            if frame.function and frame.source is f.ctx.source:
                state_of(f).device_candidates.setdefault(frame.function.node, set()).update(devices)


def scenario_device(f: Frame) -> Device:
    return device(f.ctx.scenario.device)


def named_device(f: Frame) -> Value:
    """The value of an unknown `device`. Code that compares it with text may take it for a string."""
    is_named = (
        f.ctx.scenario.device and f.ctx.without_caller and not f.ctx.source.derive(_reads_as_text, None)
    )
    return scenario_device(f) if is_named else MISSING


def _reads_as_text(source: Source, _: object) -> bool:
    return bool(
        re.search(r"""device\)? ?([=!]= ?["']|(not )?in |is (not )?None)|["'] in \S*device""", source.text)
    )


def calls_network(f: Frame, in_module: bool) -> bool:
    """As `self.backbone(x)` does in a module, and `model(x)` anywhere."""
    match f.node:
        case ast.Call(ast.Attribute(ast.Name("self")) | ast.Subscript(ast.Attribute(ast.Name("self")))) if (
            in_module
        ):
            return True
        case ast.Call(callee):
            return bool(re.search(_NETWORK, syntax.dotted_name(callee)))
    return False


def submodule_result(f: Frame, result: Value, arguments: Iterable[Value]) -> Value:
    """What a part of a module gives, when we do not follow it, is where its arguments are."""
    there = scenario_device(f)
    if f.ctx.without_caller and type(result) is Unknown:
        known = (
            each.cells[INFO].device if type(each) is Tensor else assumed_device(each)
            for each in map(f.resolve, arguments)
        )
        if there in known:
            result.members[ASSUMED] = there
    return result
