"""Where the unknown values of a trial on a device are."""

from __future__ import annotations

from shapecheck.algebra.facets import CPU, Device
from shapecheck.algebra.shapes import Shape
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import Unknown, Value
from shapecheck.tensors.values import ASSUMED, HOST_MEMBERS, INFO, Tensor, tensor_view

_MOVES = ("to", "cpu", "type_as")


class Given(dict[Value, Device | None]):
    """The unknowns that are on a device if they are tensors at all. None keeps one out of it."""

    def device_of(self, value: Value, depth: int = 6) -> Device | None:
        """What is taken out of such a value, or computed from it, is there too."""
        if type(value) is not Unknown or value.kind or value.name in HOST_MEMBERS or not depth:
            return None
        if value in self or ASSUMED in value.members:
            return self.get(value, value.members.get(ASSUMED))
        if value.array and getattr(value.array.origin, "name", "") in _MOVES:
            return None
        parents = value.parents if value.arithmetic else value.parents[:1]
        return next(filter(None, (self.device_of(each, depth - 1) for each in parents)), None)


def place(f: Frame, value: Value, device: Device) -> None:
    """Takes it for a tensor on that device, unless it is known not to be."""
    if type(value) is Unknown:
        if value.kind or (value.array and value.array.cells[INFO].device.conflicts(device)):
            return
        value.members[ASSUMED] = device
        value = tensor_view(value) if device is CPU else value.array
    if type(value) is Tensor and not (info := value.cells[INFO]).device.conflicts(device):
        shape = not_scalar(info.shape) if device is CPU else info.shape
        f.write(value, INFO, info.but(device=info.device & device, shape=shape))


def place_as_tensor(f: Frame, value: Unknown, device: Device) -> None:
    """From here on the program reads a tensor in its place, which keeps its device where paths join."""
    place(f, tensor_view(value), device)
    f.ctx.knowledge.learn(value, tensor_view(value))


def not_scalar(shape: Shape) -> Shape:
    """A scalar on the CPU may meet tensors on any device."""
    return shape.exposing(-1, certain=False) if shape.run and not shape.known_dims else shape
