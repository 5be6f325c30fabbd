"""One evaluation of a script's top level, and the budget that several of them share."""

from __future__ import annotations

import math
import os

from shapecheck import limits
from shapecheck.checker.entry_points import run_script
from shapecheck.checker.merging import failure_of
from shapecheck.interpreter.context import Context, PendingFinding
from shapecheck.interpreter.haste import Haste
from shapecheck.interpreter.trace import Ending
from shapecheck.paths import CONFIG_SUFFIXES
from shapecheck.scenario import Scenario
from shapecheck.source.finder import Finder
from shapecheck.source.source import Source
from shapecheck.tensors.domain import TensorDomain


class Run:
    def __init__(self, ctx: Context) -> None:
        self.ctx, self.scenario, self.trace = ctx, ctx.scenario, ctx.trace

    @property
    def refusal(self) -> str | None:
        """Why the command cannot work."""
        for word in filter(None, self.scenario.argv):
            path = word.rpartition("=")[2]
            place = os.path.normpath(os.path.join(self.scenario.folder or self.ctx.finder.root, path))
            # A data file may well be only on the machine that trains.
            if place in self.trace.missing_files and _is_config(path):
                return f"it reads {path}, which is not found"
        return self.trace.refusal

    def findings_beyond(self, control: Run) -> list[PendingFinding]:
        """Those that the control does not have, up to where only this run raises."""
        ends = (ending.findings for ending in self.endings_beyond(control))
        path = self.ctx.source.path
        known = {failure_of(path, pending.finding) for pending in control.ctx.findings}
        found = [] if self.refusal else self.ctx.findings[: min(ends, default=None)]
        return [pending for pending in found if failure_of(path, pending.finding) not in known]

    def stops_unlike(self, control: Run) -> bool:
        return bool(self.refusal or self.endings_beyond(control))

    def endings_beyond(self, control: Run) -> list[Ending]:
        """Where the control raises too, we have more likely misread the code."""
        return [ending for site, ending in self.trace.raises.items() if site not in control.trace.raises]

    def objection(self, control: Run) -> str | None:
        """An error that the script's own checks raise before there is any finding."""
        told = (each.description for each in self.endings_beyond(control) if not each.findings)
        return next((f"it raises {description}" for description in told if description), None)


def _is_config(path: str) -> bool:
    return path.endswith(CONFIG_SUFFIXES) and not path.endswith(".txt") and not os.path.isabs(path)


class Runner:
    """Runs scripts for the check that `main` belongs to, which then depends on all that they read."""

    def __init__(self, main: Context, steps: int) -> None:
        self.main = main
        self.steps = steps

    def affords(self, steps: int) -> bool:
        """Whether most of a run that long would fit."""
        return 2 * self.steps > max(steps, limits.LEAST_RUN_STEPS)

    def run(
        self,
        scenario: Scenario,
        script: Source | None = None,
        *,
        observed: bool = False,
        most: float = math.inf,
    ) -> Run:
        main, script = self.main, script or self.main.source
        finder = Finder(main.workspace, script.path)
        main.runs += 1

        def new_context() -> Context:
            ctx = Context(script, finder, TensorDomain(), main.observer, scenario, debug=main.debug)
            ctx.observed, ctx.order = main.source if observed else None, main.runs
            return ctx

        haste = Haste(main.haste.experience, math.inf if observed else 0)
        ctx = run_script(new_context, haste, min(self.steps, most)).ctx
        self.steps -= max(ctx.trace.steps, limits.LEAST_RUN_STEPS)
        main.also_read |= ctx.also_read | ctx.parts_used().keys()
        main.finder.listed |= ctx.finder.listed
        main.finder.stub_files.update(ctx.finder.stub_files)
        return Run(ctx)
