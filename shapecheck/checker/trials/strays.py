"""Stray tensors: those that are on the CPU for want of a device, and not by choice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeGuard

from shapecheck.algebra.facets import CPU
from shapecheck.interpreter.frames import Site
from shapecheck.interpreter.values import Choice, Test, Value, alternatives
from shapecheck.tensors.ops import Origin
from shapecheck.tensors.reporting import Failure, ancestors, asks_for_device
from shapecheck.tensors.values import INFO, Tensor


def is_stray(value: Value) -> TypeGuard[Tensor]:
    """A scalar is none, since it may meet tensors on any device."""
    if type(value) is not Tensor:
        return False
    info = value.cells[INFO]
    is_on_cpu = info.device is CPU and info.kind == "tensor" and bool(info.shape.known_dims)
    return is_on_cpu and not were_moved([value])


def were_moved(tensors: Sequence[Tensor]) -> bool:
    """Whether they are on the CPU by choice."""
    return any(map(_names_cpu, _origins(tensors)))


def _names_cpu(origin: Origin) -> bool:
    args, kwargs = origin.arguments
    return origin.name == "cpu" or any(
        type(each) is str and each == "cpu" for each in (*args, *kwargs.values())
    )


def path_to_stray(choice: Choice) -> list[Test]:
    """The conditions under which it is one, unless some other path is there to move it."""
    options = [each for each in alternatives(choice) if each is not None]
    stray = next(filter(is_stray, options), None)
    if stray is None or all(map(is_stray, options)):
        return []
    others = [each for each in options if type(each) is Tensor and not is_stray(each)]
    if stray in ancestors(others) or any(origin.name == "cuda" for origin in _origins(others)):
        return []
    path: list[Test] = []
    value: Value = choice
    while type(value) is Choice:
        holds = any(each is stray for each in alternatives(value.then))
        path.append(value.test if holds else ~value.test)
        value = value.then if holds else value.otherwise
    # A nameless condition tells the passes of a loop apart.
    return [] if any(test.key[0] == "anonymous" or asks_for_device(test) for test in path) else path


def operands_on_cpu(failure: Failure) -> list[Tensor]:
    return [tensor for tensor, info in zip(failure.operands, failure.infos) if info.device is CPU]


def sites_of(tensors: Sequence[Tensor]) -> set[Site]:
    """Where the tensors were made that these come from."""
    return {origin.site for origin in _origins(tensors) if not origin.inputs}


def _origins(tensors: Sequence[Tensor]) -> list[Origin]:
    return [tensor.origin for tensor in ancestors(tensors) if type(tensor.origin) is Origin]
