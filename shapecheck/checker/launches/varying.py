"""Tries variations of a run, and warns of what fails under just one of them.

Most variations break nothing, so many share a run. Only a run that fails, or falls short, is split up.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from functools import reduce

from shapecheck import limits
from shapecheck.checker.launches.runs import Run, Runner
from shapecheck.checker.launches.variations import NO_GPU, Variation
from shapecheck.checker.merging import failure_of
from shapecheck.findings import Finding
from shapecheck.interpreter.context import PendingFinding
from shapecheck.tensors.reporting import Failure

# A run that applies less than this share of the control's ops says little of the variations that it holds.
_ENOUGH_REACH = 0.7


class Trials:
    def __init__(self, runner: Runner, control: Run) -> None:
        self.runner = runner
        self.control = control
        self.spare_steps = limits.SPLITTING_STEPS
        self.untried: list[Variation] = []

    def failures(self, variations: Sequence[Variation]) -> Iterator[tuple[Variation, Run, Finding]]:
        pending = deque(_compatible_groups(variations))
        while pending and self.runner.affords(self.control.trace.steps):
            group = pending.popleft()
            run = self._run(group)
            # The program would go no further than its first failure.
            found = next(filter(_is_error, run.findings_beyond(self.control)), None)
            half = len(group) // 2
            if not half:
                if found and self._is_fault_of_the_code(group[0], run, found):
                    yield group[0], run, found.finding
            elif found:
                # A failure is rare, and worth the runs that tell which variation it is due to.
                granted = min(2 * run.trace.steps, self.spare_steps)
                self.runner.steps, self.spare_steps = self.runner.steps + granted, self.spare_steps - granted
                pending.extendleft([group[half:], group[:half]])
            elif hidden := self._hidden(group, run):
                pending.extend([hidden] if len(hidden) < len(group) else [group[:half], group[half:]])
        self.untried = [variation for group in pending for variation in group]

    def _hidden(self, group: list[Variation], run: Run) -> list[Variation]:
        """Those that the others may have kept from having any effect."""
        if run.stops_unlike(self.control) or len(run.trace.ops) < _ENOUGH_REACH * len(self.control.trace.ops):
            return group
        return [each for each in group if each.branches and each.branches.isdisjoint(run.trace.branches)]

    def _run(self, group: Sequence[Variation]) -> Run:
        return self.runner.run(
            reduce(lambda so_far, each: each.applied(so_far), group, self.control.scenario)
        )

    def _is_fault_of_the_code(self, variation: Variation, run: Run, found: PendingFinding) -> bool:
        """Whether the code is at fault, and is not rejecting the scenario or an unintended input."""
        if not isinstance(found.cause, Failure) or found.cause.is_refusal:
            return False
        if variation.codes and found.finding.code not in variation.codes:
            return False
        if variation.ties:
            # The code takes sizes to be equal only if it passes when they change together.
            return self._passes(run, variation.ties, found)
        # Some options go together, as a dataset does with its number of channels.
        words = _adjustments(run, variation, found.cause) if variation.word else []
        return not any(self._passes(run, [word], found) for word in words)

    def _passes(self, run: Run, words: Sequence[str], failing: PendingFinding) -> bool:
        """Whether the failure goes away with these further words. It is run whatever steps are left."""
        scenario = run.scenario._replace(argv=(*run.scenario.argv, *words))
        other = Runner(self.runner.main, 2 * run.trace.steps + 1_000).run(scenario)
        self.runner.steps -= other.trace.steps
        path = run.ctx.source.path
        failures = {failure_of(path, pending.finding) for pending in other.ctx.findings}
        return not other.stops_unlike(run) and failure_of(path, failing.finding) not in failures


def _compatible_groups(variations: Sequence[Variation]) -> list[list[Variation]]:
    groups: list[list[Variation]] = []
    for variation in variations:
        group = next(
            (group for group in groups if all(_go_together(variation, other) for other in group)), None
        )
        if group is None:
            groups.append([variation])
        else:
            group.append(variation)
    return groups


def _go_together(one: Variation, other: Variation) -> bool:
    # With no GPU, another variation could not show a mistake of devices.
    return one.subject != other.subject and NO_GPU not in (one, other)


def _is_error(pending: PendingFinding) -> bool:
    return pending.finding.severity == "error"


def _adjustments(run: Run, variation: Variation, failure: Failure) -> list[str]:
    """Words that set another option from one of the two sizes in conflict to the other."""
    sizes = failure.error.expected, failure.error.actual
    # An index needs a size that is one larger.
    is_index = failure.error.raises is IndexError
    return [
        f"{option.prefix}{new + (is_index and new > old)}"
        for option in run.trace.options.values()
        for old, new in (sizes, sizes[::-1])
        if option.name in run.trace.sizes and option.name != variation.subject
        if isinstance(old, int) and isinstance(new, int) and option.value == old
    ][:2]
