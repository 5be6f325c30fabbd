"""The order of a script's runs: the user's own commands, the documented ones, its configs, and variations."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import shorten

from shapecheck import limits
from shapecheck.checker.launches import repro, stated, variations
from shapecheck.checker.launches.documents import Documents
from shapecheck.checker.launches.runs import Run, Runner
from shapecheck.checker.launches.varying import Trials
from shapecheck.findings import CannotCheck, Finding, Note
from shapecheck.interpreter.context import Context, PendingFinding
from shapecheck.paths import shown
from shapecheck.scenario import Launch, Outcome, Scenario

_COMMAND_WIDTH = 200
_OVER_BUDGET = "the steps for this script's launches are spent"


class Launches:
    """`ctx` has run the script in its first scenario. The findings of all other runs are added to its own."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.main = Run(ctx)
        self.runs = [self.main]
        self.outcomes: list[Outcome] = []
        self.found: list[Finding] = []
        self.is_observed = bool(ctx.observer and ctx.observer.sees_launches)

    def check(self, given: Sequence[Launch], *, may_use_documented: bool) -> list[Outcome]:
        """Raises `CannotCheck` if one of the user's own commands cannot work."""
        ctx = self.ctx
        wants_findings = not ctx.observer or ctx.observer.wants_trials
        if given:
            self._check_given(given)
        elif (
            (wants_findings or self.is_observed)
            and may_use_documented
            and ctx.trace.consulted & {"argv", "environment"}
        ):
            self._check_stated()
        if wants_findings and not any(launch.is_exact for launch in given):
            self._check_variations()
        ctx.findings += map(PendingFinding, self.found)
        return self.outcomes

    def _check_given(self, given: Sequence[Launch]) -> None:
        for place, launch in enumerate({launch.scenario: launch for launch in given}.values()):
            if place:
                runner = Runner(self.ctx, limits.FILE_STEPS)
                self.runs.append(runner.run(launch.scenario, observed=self.is_observed))
            run = self.runs[-1]
            refusal = run.refusal
            if not refusal and any(ending.description for ending in run.trace.raises.values()):
                refusal = run.objection(Runner(self.ctx, limits.FILE_STEPS).run(Scenario()))
            if refusal:
                raise CannotCheck(f"`{launch.command}` cannot run: {refusal}")
            self._record(launch, run, run.ctx.findings)
        self.ctx.findings.clear()

    def _check_stated(self) -> None:
        documents = Documents(self.ctx.finder, self.ctx.also_read)
        # Where the script does nothing without a config, its launches are all that there is to check.
        steps = limits.LAUNCH_STEPS if self.main.trace.ops else limits.SOLE_LAUNCH_STEPS
        runner, commands = Runner(self.ctx, steps), stated.documented(documents)
        # A command that gives no option differs from the first run only in leaving none to the user.
        done: dict[stated.Settings, str] = (
            {} if "typed" in self.main.trace.consulted else {frozenset(): "the defaults"}
        )
        patterns = [launch for launch in commands if stated.lacks_config(documents, launch)]
        self._try_distinct(runner, [launch for launch in commands if launch not in patterns], done)
        for launch in list(stated.subcommands(self.runs)):
            self._try(runner, launch)
        for launch in stated.shipped_configs(documents, self.runs, commands):
            self._try(runner, launch)
        self._try_distinct(runner, patterns, done)

    def _try_distinct(self, runner: Runner, commands: list[Launch], done: dict[stated.Settings, str]) -> None:
        for launch in stated.by_novelty(commands):
            settings = stated.settings_of(launch.scenario, self.main.trace.options.values())
            if settings in done:
                self.outcomes.append(Outcome(launch, f"it is as good as {done[settings]}"))
            elif self._try(runner, launch):
                done[settings] = f"{shown(launch.path or '')}:{launch.line}"

    def _try(self, runner: Runner, launch: Launch) -> bool:
        # With its options left open, the first run may cost far more than any launch.
        if not runner.affords(
            min(self.runs[-1].trace.steps, limits.LATER_LAUNCH_STEPS) if self.runs[1:] else 0
        ):
            self.outcomes.append(Outcome(launch, _OVER_BUDGET))
            return False
        # Most mistakes show in the first batch, so a long run leaves steps for the others.
        most = limits.LATER_LAUNCH_STEPS if self.runs[1:] else limits.LAUNCH_STEPS
        run = runner.run(launch.scenario, observed=self.is_observed, most=most)
        if refusal := run.refusal or run.objection(self.main):
            self.outcomes.append(Outcome(launch, refusal))
            return False
        self.runs.append(run)
        self._record(launch, run, run.findings_beyond(self.main))
        return True

    def _record(self, launch: Launch, run: Run, found: Sequence[PendingFinding]) -> None:
        self.outcomes.append(Outcome(launch, None, len(run.trace.ops)))
        where = f", as in {shown(launch.path)}:{launch.line}" if launch.path and launch.line else ""
        command = shorten(launch.command, _COMMAND_WIDTH, placeholder=" ...")
        note = Note(f"when run as `{command}`{where}", launch.path, launch.line or 1, is_call=True)
        is_stated = not found or not launch.path or launch.line or _needs_no_other_option(run)
        for pending in found:
            finding = self._told(pending.finding, run, note)
            self.found.append(finding if is_stated else finding._replace(severity="warning"))

    def _check_variations(self) -> None:
        # A run that leaves options to the user takes both sides of their branches, and so knows less.
        is_vague = "typed" in self.main.trace.consulted
        runs = [run for run in self.runs[is_vague:] if run.trace.ops] or [self.main]
        # The earliest that gets about as far as any does.
        farthest = max(len(run.trace.ops) for run in runs)
        control = next(run for run in runs if len(run.trace.ops) >= 0.8 * farthest)
        if not farthest and "__main__" not in self.ctx.source.text:
            return
        checked = {setting for run in self.runs for setting in stated.settings_of(run.scenario)}
        wanted = [
            each
            for each in variations.variations_of(control)
            if tuple(each.word.split("=", 1)) not in checked
        ]
        trials = Trials(Runner(self.ctx, limits.VARIATION_STEPS), control)
        command = shorten(control.scenario.command(self.ctx.source.path), _COMMAND_WIDTH, placeholder=" ...")
        for variation, run, finding in trials.failures(wanted):
            note = Note(f"{variation.description}; `{command}` passes otherwise")
            hint = variation.hint or finding.hint
            self.found.append(self._told(finding, run, note)._replace(severity="warning", hint=hint))
        if trials.untried:
            listed = ", ".join(variation.description for variation in trials.untried)
            self.outcomes.append(
                Outcome(Launch(self.ctx.source.path, control.scenario, listed), _OVER_BUDGET)
            )

    def _told(self, finding: Finding, run: Run, note: Note) -> Finding:
        script = repro.script_for(self.ctx.source.path, run.scenario, self.ctx.finder.root)
        return finding._replace(notes=(note, *finding.notes), repro=script)


def _needs_no_other_option(run: Run) -> bool:
    """Whether a config is all that picks the model. If not, it may be meant for other options."""
    choices = (each for each in variations.of_options(run) if each.branches and "=" in each.word)
    return len(stated.settings_of(run.scenario)) == 1 and not any(choices)
