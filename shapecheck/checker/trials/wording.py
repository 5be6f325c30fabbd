"""Gives the finding of a trial the note on its scenario, and its script."""

from __future__ import annotations

from shapecheck import limits
from shapecheck.algebra.facets import CUDA, Device
from shapecheck.checker.trials.completing import alike, completed
from shapecheck.checker.trials.experiment import Verdict
from shapecheck.checker.trials.outcome import Outcome
from shapecheck.checker.trials.running import Runner
from shapecheck.checker.trials.search import Search
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import Trial
from shapecheck.findings import Finding, Note, Span
from shapecheck.interpreter.frames import Frame, span_of

_UNCONFIRMED = "# This call may not get to that line. Change its arguments until it does.\n"


def worded(runner: Runner, subject: Subject, verdict: Verdict) -> Finding:
    """The finding of a run, with its scenario and its script."""
    outcome, top = verdict.outcome, runner.top
    again = Runner(top, runner.node, runner.callee, limits.SCRIPT_STEPS)
    outcome = completed(again, subject, outcome)
    # A script for the CPU runs anywhere.
    outcome = alike(again.run(outcome.trial._replace(device="cpu")), outcome) or outcome
    assert outcome.finding
    finding = outcome.finding._replace(severity=verdict.severity, repro=_script(top, outcome.trial))
    if finding.span == span_of(runner.node):
        finding = finding._replace(span=_span_without_call(runner, outcome))
    return in_scenario(runner, finding, outcome.trial, verdict.scenario)


def _span_without_call(runner: Runner, outcome: Outcome) -> Span:
    """No line of the file makes the failing call. So take where its layer is built, or else the heading."""
    source, node = outcome.layer_site or (None, None)
    if source is runner.top.source and node is not runner.node:
        return span_of(node)
    line = runner.node.lineno
    return Span(line, runner.node.col_offset, line, len(runner.top.source.lines[line - 1].encode()))


def in_scenario(runner: Runner, finding: Finding, trial: Trial, scenario: str) -> Finding:
    """The first note names the scenario, in place of the one on the made-up call."""
    inputs = ", ".join(
        f"{name} is {each._replace(dtype=trial.dtype_of(each))}" for name, each in trial.tensors.items()
    )
    made_up_call = runner.top.source.path, runner.node.lineno
    notes = (note for note in finding.notes if not (note.is_call and (note.path, note.line) == made_up_call))
    return finding._replace(notes=(Note(f"when {scenario}" + f"; {inputs}" * bool(inputs)), *notes))


def script_on(runner: Runner, subject: Subject, device: Device) -> str | None:
    """With inputs that pass on the other device, as far as we can find them."""
    search = Search(runner, subject, subject.shallow()._replace(device="cpu" if device is CUDA else "cuda"))
    trial = search.filled(search.best())._replace(device=str(device))
    named = {"device": trial.device}
    trial = trial.with_options(named if any(each.name == "device" for each in subject.options) else {})
    trial = trial.with_inputs(named if any(each.name == "device" for each in subject.inputs) else {})
    outcome = completed(runner, subject, runner.run(trial))
    script = _script(runner.top, outcome.trial)
    return script and _UNCONFIRMED * (not outcome.failure) + script


def _script(top: Frame, trial: Trial) -> str | None:
    """A notebook cannot be imported."""
    finder = top.ctx.finder
    return trial.script(finder.module_name, finder.own_roots[0]) if top.source.path.endswith(".py") else None
