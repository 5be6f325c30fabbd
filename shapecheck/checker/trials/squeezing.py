"""A `squeeze()` that names no dim also drops a batch of one, or a width of one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.experiment import Experiment, Verdict, with_batch
from shapecheck.checker.trials.outcome import Outcome
from shapecheck.checker.trials.search import Search
from shapecheck.checker.trials.trial import Trial
from shapecheck.findings import Finding
from shapecheck.interpreter.frames import span_of
from shapecheck.interpreter.values import Dict, List, Unknown, Value
from shapecheck.tensors.axes.identity import argument
from shapecheck.tensors.ops import Origin
from shapecheck.tensors.reporting import ancestors
from shapecheck.tensors.values import INFO, Tensor

BARE_SQUEEZE = re.compile(r"\.squeeze\(\)|torch\.squeeze\([^,]*?\)")
# Sizes that are often 1.
_MAY_BE_ONE = r"(out|output)_?(ch\w*|features|dim|size)|\w*(classes|outputs|targets|action_dim|heads)"
_TESTS_RANK = r"(\.dim\(\)|\.ndim\w*(\(\))?|len\([\w.]+\.(shape|size\(\))\)) ?[=<]"


def batch_of_one(experiment: Experiment) -> Iterator[Verdict]:
    if "squeeze" not in experiment.base.ops:
        return
    # Code that removes dim 0 by name may be meant for a batch of one, and for more dims than we gave it.
    if ".squeeze(0)" in experiment.subject.body and not experiment.search.is_sure_of_ranks(
        experiment.base.trial
    ):
        return
    # In training, a batch norm rightly refuses a batch of one.
    control = experiment.base.trial._replace(training=False)
    single = experiment.run(with_batch(control, 1))
    scenario = f"{experiment.name} gets a batch of one"
    if single.failed and single.comes_from("squeeze"):
        if experiment.run(control).passed and experiment.fails_for_all_sizes(single, least=2):
            yield Verdict(single, scenario)
    elif single.passed and control.cls and single.trial != control:
        yield from (Verdict(each, scenario) for each in _with_lost_batch(experiment, single))


def size_of_one(experiment: Experiment) -> Iterator[Verdict]:
    subject, probe = experiment.subject, experiment.search.probe.trial
    if not ("squeeze" in experiment.base.ops and BARE_SQUEEZE.search(subject.text)):
        return
    for each in subject.options:
        size = subject.value_of(each, probe)
        may_be_one = parameters.is_input_width(each.name) or re.fullmatch(_MAY_BE_ONE, each.name)
        if may_be_one and type(size) is int and size > 1:
            search = Search(experiment.runner, subject, probe.with_options({each.name: 1}))
            trial = search.filled(search.probe)
            failed = experiment.run(_narrowed(trial, size) if parameters.is_input_width(each.name) else trial)
            if failed.failed and _bare_squeezes(failed.operands) and experiment.fails_for_all_sizes(failed):
                yield Verdict(failed, f"{experiment.name} is built with {each.name}=1")


def _narrowed(trial: Trial, width: int) -> Trial:
    """A run that fails early has not learned that the first input has the new width too."""
    first = list(trial.tensors.items())[:1]
    narrow = {name: tuple(1 if dim == width else dim for dim in each.dims or ()) for name, each in first}
    return trial.with_inputs({name: each._replace(dims=narrow[name]) for name, each in first})


def _with_lost_batch(experiment: Experiment, single: Outcome) -> Iterator[Outcome]:
    """The call passes, but gives fewer dims than for any other batch, which its caller will not expect."""
    source, results = experiment.runner.top.source, dict(_tensors_in(single.result))
    if not any(map(_bare_squeezes, ([each] for each in results.values()))):
        return
    usual = dict(_tensors_in(experiment.run(experiment.base.trial._replace(training=False)).result))
    for path in (path for path in results if path in usual):
        shape, full = results[path].cells[INFO].shape, usual[path].cells[INFO].shape
        squeezes = [each for each in _bare_squeezes([results[path]]) if each.site[0] is source]
        if shape.rank is not None and full.rank is not None and shape.rank < full.rank:
            before = {each.site: each.operands[0].shape for each in _bare_squeezes([usual[path]])}
            squeezes = [each for each in squeezes if before.get(each.site) != each.operands[0].shape]
            effect, expectation = (
                f", so the result is {shape} where others give {full}",
                f"ndim == {full.rank}",
            )
        elif shape.run and not re.search(_TESTS_RANK, experiment.subject.body):
            squeezes = [each for each in squeezes if _is_of_unseen_layer(each, single)]
            effect, expectation = "", "shape[:1] == (1,)"
        else:
            continue
        for origin in squeezes[:1]:
            message = f"squeeze() also drops a batch of one{effect}"
            finding = Finding(span_of(origin.site[1]), "tensor-axis", message, hint="name the dims to drop")
            trial = single.trial._replace(expectation=f"result{path}.{expectation}")
            yield single._replace(finding=finding, trial=trial)


def _bare_squeezes(tensors: Sequence[Tensor]) -> list[Origin]:
    origins = (each.origin for each in ancestors(tensors) if type(each.origin) is Origin)
    return [each for each in origins if each.name == "squeeze" and argument(each, 1, "dim", "axis") is None]


def _is_of_unseen_layer(squeeze: Origin, outcome: Outcome) -> bool:
    """As in `self.backbone(x).squeeze()`. What a layer gives for a batch is a batch."""
    result = squeeze.operands[0].tensor.origin
    callee, *given = (result.parents or [None]) if type(result) is Unknown else [None]
    tensors = [each.array if type(each) is Unknown else each for each in given[:1]]
    return type(callee) is Unknown and bool(
        outcome.inputs_behind([each for each in tensors if type(each) is Tensor])
    )


def _tensors_in(value: Value, path: str = "", depth: int = 2) -> Iterator[tuple[str, Tensor]]:
    """Each with the subscripts that lead to it."""
    value = value.array if type(value) is Unknown else value
    if type(value) is Tensor:
        yield path, value
    elif depth:
        items = value.items if type(value) is List else value
        parts = (
            enumerate(items) if type(items) is tuple else items.cells.items() if type(items) is Dict else ()
        )
        for key, part in parts:
            if type(key) in (int, str):
                yield from _tensors_in(part, f"{path}[{key!r}]", depth - 1)
