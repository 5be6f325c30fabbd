"""Fills in the arguments that a trial left unknown, so that its script runs as it is.

A value is kept only if the trial still ends in the same way, and Python itself raises nothing on the way.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.argument_usage import Usage
from shapecheck.checker.trials.outcome import Outcome
from shapecheck.checker.trials.parameters import Parameter
from shapecheck.checker.trials.running import Runner
from shapecheck.checker.trials.search import Search
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import ANY, Code, Input, Trial

_CLASS = r"'?([A-Z]\w*)'?(?: \| None)?"
_LAYER = Code("torch.nn.Identity()")
# The first two are grids that make up a sequence of our length, without or with a class token.
_SEQUENCES: dict[str, list[tuple[float, ...]]] = {
    "int": [(2, 3), (1, 5), (2, 2, 2), (parameters.WIDTH,) * 4],
    "float": [(0.0, 0.0), (0.1,) * 3, (0.0,) * 8],
}


def completed(runner: Runner, subject: Subject, outcome: Outcome) -> Outcome:
    for parameter in (*subject.options, *subject.inputs):
        of_call = any(parameter is each for each in subject.inputs)
        trial = outcome.trial
        if (trial.inputs if of_call else trial.options).get(parameter.name) is ANY:
            given = trial.with_inputs if of_call else trial.with_options
            trials = (given({parameter.name: value}) for value in _values(runner, subject, parameter))
            others = (other for each in trials for other in _runs(runner, subject, each))
            outcome = next(filter(None, (alike(other, outcome) for other in others)), outcome)
    return outcome


def alike(other: Outcome, outcome: Outcome) -> Outcome | None:
    """The other outcome, if it can stand for this one."""
    is_same = other.fails_like(outcome) if outcome.failure else other.status == outcome.status
    if not is_same or other.python_errors > outcome.python_errors:
        return None
    return other if outcome.failure else other._replace(finding=outcome.finding)


def _runs(runner: Runner, subject: Subject, trial: Trial) -> Iterator[Outcome]:
    """With a value for an option, the inputs may need another width than the one that we made up."""
    yield (first := runner.run(trial))
    if first.failed and first.built:
        free = {
            name: each._replace(dims=tuple(None if dim == parameters.WIDTH else dim for dim in each.dims))
            for name, each in trial.tensors.items()
            if each.dims
        }
        search = Search(runner, subject, trial.with_inputs(free))
        yield runner.run(search.filled(search.probe))


def _values(runner: Runner, subject: Subject, parameter: Parameter) -> Iterator[object]:
    """The likeliest come first."""
    name, annotation = parameter.name.rpartition(".")[2], parameter.annotation
    if (guess := parameters.guess(parameter, subject.body)) is not ANY:
        yield guess
    if re.search(r"(^|[ |])[\w.]*Tensor|(Union|Optional)\[[\w.]*Tensor", annotation):
        yield Input((2, 3))
    elif items := re.search(r"\[(int|float)\b", annotation):
        yield from (each if "uple" in annotation else list(each) for each in _SEQUENCES[items[1]])
    elif re.match(r"int\b", annotation):
        yield from (1, 2)
    elif re.search(r"(?i)\btype\b", annotation):
        yield Code("torch.nn.Identity")
    elif re.search("Module|Callable", annotation) or re.search(rf"\b{name}\(", subject.text):
        yield _LAYER
    elif cls := re.fullmatch(_CLASS, annotation):
        yield Code(f"{cls[1]}({_small_sizes(name, runner.top.source.text)})")
        yield Code(f"{cls[1]}()")
    elif not annotation and name[0] != "_":
        yield from ["relu"] * name.startswith(("act", "hidden_act"))
        yield from () if Usage.of(name, subject.text).is_object else (2, 1, 0.5)
        yield from _SEQUENCES["int"]
    if not annotation or re.search(r"Optional|\bNone\b", annotation):
        yield None


def _small_sizes(config: str, text: str) -> str:
    """Keyword arguments for a config class, whose defaults may take gigabytes."""
    fields = dict.fromkeys(re.findall(rf"\b{config}\.(\w+)\b(?![.(\[])", text))
    sizes = {
        name: parameters.guess(Parameter(name, "", ANY), "")
        for name in fields
        if parameters.is_width(name) or parameters.is_depth(name) or "head" in name
    }
    return ", ".join(f"{name}={size}" for name, size in sizes.items() if type(size) is int)
