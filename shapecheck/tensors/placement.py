"""Where the tensors are that a function gets from callers whom we do not see.

That is unknown, unless the scenario names a device. Then an argument that the code uses as a tensor is taken
to be there, and so is what comes from it.
"""

from __future__ import annotations

from collections.abc import Iterable

from shapecheck.algebra.facets import ANY_DEVICE, CPU, Device, device
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter.frames import Frame
from shapecheck.tensors.state import state_of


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
