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
from shapecheck.checker.trials import intent, parameters, strays, usage
from shapecheck.checker.trials.intent import Entries, Entry
from shapecheck.checker.trials.outcome import is_in_shared_layer, mixes_devices, needs_cpu
from shapecheck.checker.trials.placing import Placing
from shapecheck.findings import Finding, Note
from shapecheck.interpreter.context import PendingFinding
from shapecheck.source import syntax
from shapecheck.tensors.reporting import Failure, ancestors
from shapecheck.tensors.state import state_of


class DeviceTrials:
    """`visit` analyses the file's definitions without a caller."""

    def __init__(self, entries: Entries, visit: Callable[[], None]) -> None:
        self.top = entries.top
        self.entries = entries
        self.visit = visit
        self.given_cpu: set[ast.AST] = set()

    def findings(self) -> Iterator[tuple[Entry, Device, Finding]]:
        found = [
            (entry, device, *confirmed)
            for device in (CUDA, CPU)
            for entry in self._worth_trying(device)[: limits.DEVICE_TRIALS]
            for confirmed in self._confirmed(entry, device)
        ]
        # One warning says that a class or a function needs a GPU.
        tied_to_gpu: list[object] = []
        # And one that a tensor has no device.
        origins: list[object] = []
        for entry, device, (finding, _, failure), by_arguments in found:
            assert isinstance(failure, Failure)
            occurs = (
                device is CPU
                or not by_arguments
                or (
                    entry.node not in self.given_cpu
                    and not self._is_up_to_callers(entry, failure)
                    and self.entries.is_given_gpu_tensors(entry)
                )
            )
            owner = entry.cls or entry
            made = strays.sites_of(strays.operands_on_cpu(failure)) if device is CUDA else set()
            if (device is CPU and owner in tied_to_gpu) or (made and made in origins):
                continue
            if occurs and not self.entries.stays_on_cpu(owner) and not intent.sets_default_device(self.top):
                if device is CPU:
                    tied_to_gpu.append(owner)
                origins.append(made)
                place = "a GPU" if device is CUDA else "the CPU"
                if entry.cls and entry.in_module:
                    scenario = f"{entry.cls.name} is on {place}"
                else:
                    scenario = f"{entry.title} {'gets tensors' if by_arguments else 'runs'} on {place}"
                notes = (Note(f"when {scenario}"), *finding.notes)
                yield entry, device, finding._replace(severity="warning", notes=notes)

    def _is_up_to_callers(self, entry: Entry, failure: Failure) -> bool:
        """Code that asks for the CPU expects its arguments there. The file's own callers are tried too."""
        asks_for_cpu = needs_cpu(failure) or strays.were_moved(strays.operands_on_cpu(failure))
        return asks_for_cpu and bool(self.entries.callers(entry))

    def _worth_trying(self, device: Device) -> list[Entry]:
        """The candidates and their callers in this file, callers first."""
        entries, candidates, observer = (
            self.entries,
            state_of(self.top).device_candidates,
            self.top.ctx.observer,
        )
        chosen = [
            each
            for each in entries.all
            if any(map(device.conflicts, candidates.get(each.node, ())))
            or (device is CUDA and self._may_need_moving(each))
        ]
        for entry in chosen:
            chosen += [caller for caller in entries.callers(entry) if caller not in chosen]
        suits = self._may_meet_gpu if device is CUDA else entries.may_be_on_cpu
        wanted = (
            each
            for each in reversed(chosen)
            if suits(each) and not entries.is_test(each) and (not observer or observer.visits(each.node))
        )
        return sorted(wanted, key=lambda entry: entry.node.name != "forward")

    def _may_need_moving(self, entry: Entry) -> bool:
        """What the ordinary pass cannot point to: an op that needs the CPU, and a device that it loses."""
        return (
            usage.may_read_as_array(entry.text)
            or usage.any_made_on_cpu(self.top.source, entry.node)
            or any(f"self.{name}" in entry.text for name in self._attributes_on_cpu(entry))
        )

    def _attributes_on_cpu(self, entry: Entry) -> list[str]:
        """Those that no other method can have moved when this one is first called."""
        node = entry.cls and entry.cls.node
        attributes = self.top.source.derive(usage.attributes_on_cpu, node) if node else {}
        return [name for name, others in attributes.items() if others <= {entry.node}]

    def _may_meet_gpu(self, entry: Entry) -> bool:
        return self.entries.may_be_on_gpu(entry) or (not entry.in_module and entry.names_device)

    def _confirmed(self, entry: Entry, device: Device) -> list[tuple[PendingFinding, bool]]:
        """Each with whether it takes the arguments to be on that device, or only what `device` names."""
        takes_them = device is CPU or self.entries.may_be_on_gpu(entry)
        listed = [
            each for each in _parameters(entry) if takes_them and not usage.holds_no_tensor(each.annotation)
        ]
        names = [each.name for each in listed if device is CPU or not usage.is_moved(entry.text, each.name)]
        if not (names or entry.in_module or (device is CUDA and entry.names_device)):
            return []
        failures = self._failures(entry, device, dict.fromkeys(names, device))
        others = [name for name in self._tensor_arguments(entry)[1:] if name in names] if failures else []
        if not any(needs_cpu(each.cause) for each in failures):
            others = [name for name in others if usage.OFTEN_ON_CPU.fullmatch(name)]
        if others and device is CUDA:
            # An argument such as a list of lengths may be meant to stay on the CPU.
            apart = self._failures(entry, device, dict.fromkeys(names, CUDA) | dict.fromkeys(others, CPU))
            spans = {each.finding.span for each in apart}
            failures = [
                each
                for each in failures
                if each.finding.span in spans or (apart and not needs_cpu(each.cause))
            ]
        unplaced = (
            self._failures(entry, device, {}) if failures and names and not entry.in_module else failures
        )
        spans = {pending.finding.span for pending in unplaced if not entry.in_module}
        return [(pending, pending.finding.span not in spans) for pending in failures]

    def _tensor_arguments(self, entry: Entry, depth: int = 2) -> list[str]:
        return [
            each.name
            for each in _parameters(entry)
            if usage.is_tensor(entry.text, each.name, each.annotation)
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
            elif place == 0 and re.fullmatch(r"self\.\w+", called):
                member = called.removeprefix("self.")
                if entry.node.name == "forward" or entry.holds_layer(member):
                    return True
        return False

    def _failures(self, entry: Entry, device: Device, arguments: dict[str, Device]) -> list[PendingFinding]:
        tensors, attributes = self._tensor_arguments(entry), self._attributes_on_cpu(entry)
        on_cpu = [
            name for name in attributes if device is CUDA and not intent.may_move_attribute(self.top, name)
        ]
        placing = Placing(entry, arguments, tensors, on_cpu, steers=False)
        found = self._run(entry, device, placing)
        if placing.could_steer and device is CUDA:
            spans = {each.finding.span for each in found}
            steered = self._run(entry, device, Placing(entry, arguments, tensors, on_cpu, steers=True))
            found += (each for each in steered if each.finding.span not in spans)
        return found

    def _run(self, entry: Entry, device: Device, placing: Placing) -> list[PendingFinding]:
        ctx = self.top.ctx
        saved, found = (ctx.scenario, ctx.observer, ctx.budget.inlining_per_visit), len(ctx.findings)
        ctx.scenario, ctx.observer = ctx.scenario._replace(device=device.type), placing
        ctx.budget.inlining_per_visit = max(ctx.budget.inlining_per_visit, limits.DEVICE_TRIAL_STEPS)
        self.visit()
        ctx.scenario, ctx.observer, ctx.budget.inlining_per_visit = saved
        if CPU not in placing.devices.values():
            self.given_cpu |= placing.given_cpu
        new, ctx.findings[found:] = ctx.findings[found:], []
        new += state_of(self.top).device_failures
        new.sort(key=lambda pending: pending.finding.span)
        state_of(self.top).device_failures = []
        return [
            pending
            for pending in new
            if (mixes_devices(pending.cause, device) or needs_cpu(pending.cause))
            and not _is_own_layer(entry, pending.cause)
            and not _may_be_array(pending.cause)
            and not is_in_shared_layer(pending.cause)
        ]


def _is_own_layer(entry: Entry, failure: object) -> bool:
    """An object that is not a module may hold layers. Where those are is up to it, and so are its inputs."""
    if not (isinstance(failure, Failure) and entry.cls and not entry.in_module):
        return False
    return any(tensor.parameter for tensor in ancestors(strays.operands_on_cpu(failure)))


def _may_be_array(failure: object) -> bool:
    """Code that takes either kind calls `numpy` only on what it made of an array."""
    if not (isinstance(failure, Failure) and needs_cpu(failure) and failure.frame.function):
        return False
    node = failure.frame.function.node
    text = parameters.text_of(failure.frame.source, node) if isinstance(node, ast.FunctionDef) else ""
    return bool(re.search(r"= isinstance\(\w+, (np|numpy)\.ndarray\)", text))


def _parameters(entry: Entry) -> list[parameters.Parameter]:
    is_static = any(syntax.dotted_name(each) == "staticmethod" for each in entry.node.decorator_list)
    return parameters.parameters_of(entry.node, is_method=bool(entry.cls) and not is_static)
