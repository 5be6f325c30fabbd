"""Analyses functions and methods again, with unknown arguments that are on a GPU, or on the CPU.

This needs no shapes, so it reaches code that we cannot build or call. The control is the ordinary pass, in
which devices are unknown. That pass also says which functions are worth it.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator

from shapecheck import limits
from shapecheck.algebra.facets import CPU, CUDA, Device
from shapecheck.checker.trials import intent, parameters
from shapecheck.checker.trials.intent import Entries, Entry
from shapecheck.checker.trials.outcome import mixes_devices
from shapecheck.findings import Finding, Note
from shapecheck.interpreter.context import PendingFinding
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.observer import Observer
from shapecheck.interpreter.values import Unknown
from shapecheck.source import syntax
from shapecheck.tensors.reporting import Failure, ancestors
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import ASSUMED, INFO, Tensor


class _Placing(Observer):
    """Visits one entry, and puts its tensor arguments on their devices."""

    def __init__(self, entry: Entry, devices: dict[str, Device]) -> None:
        self.entry = entry
        self.devices = devices
        # The functions that the entry calls with tensors on the CPU alone.
        self.given_cpu: set[ast.AST] = set()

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
                value = f.arguments[name]
                if type(value) is Tensor:
                    f.write(value, INFO, value.cells[INFO].but(device=device))
                elif type(value) is Unknown:
                    value.members[ASSUMED] = device


class DeviceTrials:
    """`visit` analyses the file's definitions without a caller."""

    def __init__(self, entries: Entries, visit: Callable[[], None]) -> None:
        self.top = entries.top
        self.entries = entries
        self.visit = visit
        self.given_cpu: set[ast.AST] = set()

    def findings(self) -> Iterator[tuple[Entry, Device, Finding]]:
        found = [
            (entry, device, finding)
            for device in (CUDA, CPU)
            for entry in self._worth_trying(device)[: limits.DEVICE_TRIALS]
            for finding in self._confirmed(entry, device)
        ]
        # One warning says that a class or a function needs a GPU.
        tied_to_gpu: list[object] = []
        for entry, device, finding in found:
            occurs = device is CPU or (
                entry.node not in self.given_cpu and self.entries.is_given_gpu_tensors(entry)
            )
            owner = entry.cls or entry
            if device is CPU and owner in tied_to_gpu:
                continue
            if occurs and not self.entries.stays_on_cpu(owner) and not intent.sets_default_device(self.top):
                if device is CPU:
                    tied_to_gpu.append(owner)
                place = "a GPU" if device is CUDA else "the CPU"
                subject = (
                    f"{entry.cls.name} is" if entry.cls and entry.in_module else f"{entry.title} gets tensors"
                )
                notes = (Note(f"when {subject} on {place}"), *finding.notes)
                yield entry, device, finding._replace(severity="warning", notes=notes)

    def _worth_trying(self, device: Device) -> list[Entry]:
        """The candidates and their callers in this file, callers first."""
        entries, candidates, observer = (
            self.entries,
            state_of(self.top).device_candidates,
            self.top.ctx.observer,
        )
        chosen = [each for each in entries.all if any(map(device.conflicts, candidates.get(each.node, ())))]
        for entry in chosen:
            chosen += [caller for caller in entries.callers(entry) if caller not in chosen]
        suits = entries.may_be_on_gpu if device is CUDA else entries.follows_its_inputs
        wanted = (
            each for each in reversed(chosen) if suits(each) and (not observer or observer.visits(each.node))
        )
        return sorted(wanted, key=lambda entry: entry.node.name != "forward")

    def _confirmed(self, entry: Entry, device: Device) -> list[Finding]:
        names = self._tensor_arguments(entry)
        if not (names or entry.in_module):
            return []
        failures = self._run(entry, device, dict.fromkeys(names, device))
        mixed = [
            pending.finding
            for pending in failures
            if mixes_devices(pending.cause, device) and not _is_own_layer(entry, pending.cause)
        ]
        if mixed and device is CUDA and names[1:]:
            # An argument such as a list of lengths may be meant to stay on the CPU.
            return mixed if self._run(entry, device, dict.fromkeys(names, CPU) | {names[0]: CUDA}) else []
        return mixed

    def _tensor_arguments(self, entry: Entry, depth: int = 2) -> list[str]:
        is_static = any(syntax.dotted_name(each) == "staticmethod" for each in entry.node.decorator_list)
        return [
            each.name
            for each in parameters.parameters_of(entry.node, is_method=bool(entry.cls) and not is_static)
            if parameters.is_tensor(each, entry.text)
            or (not each.annotation and self._is_passed_as_tensor(entry, each.name, depth))
        ]

    def _is_passed_as_tensor(self, entry: Entry, name: str, depth: int) -> bool:
        """As the first argument of a submodule, or to a function of this file that takes a tensor there."""
        for call in (node for node in ast.walk(entry.node) if isinstance(node, ast.Call)):
            place = next(
                (place for place, arg in enumerate(call.args) if getattr(arg, "id", "") == name), None
            )
            if place is None:
                continue
            called = syntax.dotted_name(call.func)
            callee = next(
                (each for each in self.entries.all if called == "self." * bool(each.cls) + each.node.name),
                None,
            )
            if callee and depth:
                taken = [arg.arg for arg in callee.node.args.args[bool(callee.cls) :]][place : place + 1]
                if taken and taken[0] in self._tensor_arguments(callee, depth - 1):
                    return True
            elif place == 0 and entry.node.name == "forward" and re.fullmatch(r"self\.\w+", called):
                return True
        return False

    def _run(self, entry: Entry, device: Device, arguments: dict[str, Device]) -> list[PendingFinding]:
        ctx, placing = self.top.ctx, _Placing(entry, arguments)
        saved, found = (ctx.scenario, ctx.observer, ctx.budget.inlining_per_visit), len(ctx.findings)
        ctx.scenario, ctx.observer = ctx.scenario._replace(device=device.type), placing
        ctx.budget.inlining_per_visit = max(ctx.budget.inlining_per_visit, limits.DEVICE_TRIAL_STEPS)
        self.visit()
        ctx.scenario, ctx.observer, ctx.budget.inlining_per_visit = saved
        if CPU not in arguments.values():
            self.given_cpu |= placing.given_cpu
        new, ctx.findings[found:] = ctx.findings[found:], []
        return [pending for pending in new if pending.finding.code == "tensor-device"]


def _is_own_layer(entry: Entry, failure: object) -> bool:
    """An object that is not a module may hold layers. Where those are is up to it, and so are its inputs."""
    operands = failure.operands if isinstance(failure, Failure) and entry.cls and not entry.in_module else ()
    return any(tensor.parameter for tensor in ancestors(operands))
