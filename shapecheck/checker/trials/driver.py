"""Tries each module and function of the checked file."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from shapecheck import limits
from shapecheck.algebra.facets import CPU, Device
from shapecheck.checker.trials import (
    failing,
    hunches,
    intent,
    options,
    parameters,
    squeezing,
    subjects,
    variations,
)
from shapecheck.checker.trials.devices import DeviceTrials
from shapecheck.checker.trials.experiment import Experiment, Verdict
from shapecheck.checker.trials.intent import Entries, Entry
from shapecheck.checker.trials.running import Runner
from shapecheck.checker.trials.search import ranks_of
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import Arguments, Input
from shapecheck.checker.trials.wording import in_scenario, script_on, worded
from shapecheck.findings import Finding, Place, Span
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import Class, Value
from shapecheck.source import syntax
from shapecheck.tensors.reporting import Failure

Variation = Callable[[Experiment], Iterator[Verdict]]
Key = tuple[Span, tuple[Place, ...], str | None]

# These depend on how the code itself treats its dims, and not on what the input's dims mean.
_OF_ITS_OWN_DIMS = ("tensor-reshape", "tensor-batch")
# A method that makes its own inputs, and gives them to the module.
_SAMPLES = re.compile(r"(?s)torch\.(randn?|zeros|ones|full)\(.*\bself(\.\w+)?\(")
# The cheapest come first, in case the budget runs out.
_VARIATIONS = (
    variations.on_a_gpu,
    squeezing.batch_of_one,
    squeezing.size_of_one,
    variations.other_batch,
    variations.in_eval_mode,
    variations.longer_context,
    variations.masks,
    variations.cache,
    variations.not_square,
    variations.oblong_option,
    variations.autocast,
    variations.backward,
    variations.half_precision,
    options.options,
)


def findings(top: Frame, called: set[ast.AST], visit: Callable[[], None]) -> list[Finding]:
    """`called` is what the file's top level ran. `visit` analyses its definitions without a caller."""
    entries = Entries(top, called)
    on_devices = list(DeviceTrials(entries, visit).findings())
    top.ctx.without_caller = False
    if "def test" in top.source.text:
        from shapecheck.checker.trials.unit_tests import run_tests

        run_tests(entries)
    found = {_key(each): each for each in reversed(list(_by_made_up_calls(entries)))}
    # A finding with real shapes says more, and its script is sure to get to the failing line.
    for entry, device, finding in on_devices:
        if _key(finding) not in found:
            found[_key(finding)] = finding._replace(repro=_script_on(top, entry, device))
    _add_scripts_to_errors(entries, found)
    return list(found.values())


def _add_scripts_to_errors(entries: Entries, found: dict[Key, Finding]) -> None:
    """For the errors that the pass with unknown arguments found."""
    pending, script_for = entries.top.ctx.findings, cache(lambda entry: _script_on(entries.top, entry, CPU))
    for index, (finding, _, failure) in enumerate(pending):
        *_, outermost = failure.frame.stack() if isinstance(failure, Failure) else [entries.top]
        entry = next(
            (each for each in entries.all if outermost.function and each.node is outermost.function.node),
            None,
        )
        if entry and finding.severity == "error":
            script = found.get(_key(finding), finding).repro or script_for(entry)
            pending[index] = pending[index]._replace(finding=finding._replace(repro=script))


def _key(finding: Finding) -> Key:
    return finding.span, finding.callees[:1], finding.code


def _by_made_up_calls(entries: Entries) -> Iterator[Finding]:
    """They share a budget. What one leaves goes to those after it."""
    top, observer = entries.top, entries.top.ctx.observer
    classes = [
        cls for cls in top.ctx.classes.values() if cls.hooks and {"forward", "__init__"} & cls.cells.keys()
    ]
    targets: list[Class | Entry] = [cls for cls in classes if top.scope.cells.get(cls.name) is cls]
    targets += [
        entry
        for entry in entries.all
        if not (entry.cls or entries.is_test(entry))
        and (_takes_tensors(entry) or subjects.is_factory(entry.text))
    ]
    targets = [target for target in targets if target.node and (not observer or observer.visits(target.node))]
    steps = limits.FILE_TRIAL_STEPS + limits.TRIAL_STEPS_PER_LINE * len(top.source.lines)
    for index, target in enumerate(sorted(targets, key=_length)):
        assert target.node
        share = 2 * steps // (len(targets) - index + 1)
        subject, callee = _subject(top, target)
        if subject and callee:
            runner = Runner(top, target.node, callee, share)
            yield from _tried(entries, target, runner, subject)
            steps -= max(share - runner.steps, 0) if runner.is_on_budget else share


def _subject(top: Frame, target: Class | Entry) -> tuple[Subject | None, Value]:
    """Also gives the class or the function that a trial calls."""
    if isinstance(target, Class):
        return subjects.of_class(top, target), target
    if target.cls:
        return subjects.of_class(top, target.cls, target.node.name), target.cls
    made = subjects.of_factory if subjects.is_factory(target.text) else subjects.of_function
    return made(top.source, target.node), top.scope.cells.get(target.node.name)


def _length(target: Class | Entry) -> int:
    assert target.node
    return (target.node.end_lineno or 0) - target.node.lineno


def _is_plain(entry: Entry) -> bool:
    return not entry.node.args.posonlyargs and not any(
        syntax.dotted_name(each).endswith(("method", "setter", "property"))
        for each in entry.node.decorator_list
    )


def _takes_tensors(entry: Entry) -> bool:
    listed = parameters.parameters_of(entry.node, is_method=bool(entry.cls))
    return _is_plain(entry) and any(
        each.is_required and parameters.is_tensor(each, entry.text) for each in listed[:1]
    )


def _tried(entries: Entries, target: Class | Entry, runner: Runner, subject: Subject) -> Iterator[Finding]:
    on_gpu = entries.may_be_on_gpu(target) if isinstance(target, Entry) else not intent.moves_itself(target)
    experiment = Experiment(runner, subject, may_be_on_gpu=on_gpu)
    if experiment.base.passed:
        yield from (
            in_scenario(runner, each, experiment.base.trial, "it is called")
            for each in experiment.base.warnings
            if not each.callees and _holds_for_any_input(experiment, each)
        )
    experiment = hunches.improved(experiment)
    verdicts = _verdicts(experiment, _VARIATIONS)
    if isinstance(target, Class) and experiment.base.built:
        known = {verdict.outcome.layer_site for verdict in verdicts} - {None}
        unsound = [each.outcome.trial.options for each in verdicts]
        verdicts += (
            each
            for each in _other_methods(entries, target, experiment)
            if each.outcome.layer_site not in known
            and not _breaks_forward(experiment, each.outcome.trial.options, unsound)
        )
    for verdict in verdicts:
        if isinstance(target, Entry):
            occurs = verdict.outcome.code != "tensor-device" or entries.is_given_gpu_tensors(target)
        else:
            occurs = verdict.has_control or not intent.is_a_base(runner.top, target)
        is_unlikely = verdict.outcome.code == "tensor-device" and entries.stays_on_cpu(target)
        if occurs and not is_unlikely and not entries.has_only_its_own_calls(target):
            yield worded(runner, experiment.subject, verdict)


def _breaks_forward(main: Experiment, options: Arguments, unsound: list[Arguments]) -> bool:
    """Such options are judged there, and not in another method."""
    probe = main.search.probe
    if options == main.base.trial.options:
        return False
    return options in unsound or (probe.passed and main.run(probe.trial.with_options(options)).failed)


def _holds_for_any_input(experiment: Experiment, warning: Finding) -> bool:
    base, search = experiment.base, experiment.search
    if warning.code == "tensor-reshape" and len(base.trial.tensors) > 1:
        # Two inputs may be meant to share a size that we made different.
        free = {name: Input((None,) * rank) for name, rank in ranks_of(base.trial).items()}
        resized = experiment.run(base.trial.with_inputs(free))
    else:
        # A size of ours may equal one that the code writes out.
        resized = experiment.run(search.filled(search.typed_like(base.trial), ranks_of(base.trial), scale=1))
    warns_again = _key(warning) in map(_key, resized.warnings)
    if search.is_sure_of_ranks(base.trial):
        return warns_again or not resized.passed
    passing = (each for each in experiment.with_other_ranks(base.trial.tensors) if each.passed)
    warn_too = (_key(warning) in map(_key, each.warnings) for each in passing)
    return warns_again and warning.code in _OF_ITS_OWN_DIMS and all(warn_too)


def _verdicts(experiment: Experiment, tried: Sequence[Variation]) -> list[Verdict]:
    if experiment.base.passed:
        return [verdict for variation in tried for verdict in variation(experiment)]
    verdicts = [verdict._replace(has_control=False) for verdict in failing.verdicts(experiment)]
    search = experiment.search
    if experiment.base.built and experiment.base.status != "unknown":
        verdicts += variations.on_a_gpu(experiment, search.filled(experiment.base))
    if search.probe.passed and not verdicts and options.options in tried:
        # With no input that passes, the run with unknown ones is the control.
        experiment.base = search.probe
        verdicts += options.options(experiment)
    return verdicts


def _other_methods(entries: Entries, cls: Class, main: Experiment) -> Iterator[Verdict]:
    """The public methods that `forward` does not call, and the `Sequential`s that it may not have reached."""
    is_cheap = main.cost <= limits.OTHER_METHODS_STEPS
    own = (entry for entry in entries.all if entry.cls is cls and entry.node.name not in main.subject.body)
    others: list[tuple[Subject, Entry | None]] = [
        (subjects.of_method(main.subject, entries.top.source, entry.node), entry)
        for entry in own
        if ((is_cheap and entry.node.name[0] != "_") or squeezing.BARE_SQUEEZE.search(entry.text))
        and (_takes_tensors(entry) or (_SAMPLES.search(entry.text) and _is_plain(entry)))
    ]
    if not (main.base.passed and main.base.trial.is_complete):
        others += ((each, None) for each in subjects.of_sequentials(main.subject))
    for subject, entry in others:
        on_gpu = entries.may_be_on_gpu(entry) if entry else main.may_be_on_gpu
        experiment = hunches.improved(Experiment(main.runner, subject, may_be_on_gpu=on_gpu))
        has_options = is_cheap and "self." in subject.body
        yield from _verdicts(experiment, (*_VARIATIONS[:2], *[options.options] * has_options))


def _script_on(top: Frame, entry: Entry, device: Device) -> str | None:
    subject, callee = _subject(top, entry)
    if subject is None or callee is None:
        return None
    runner = Runner(top, (entry.cls and entry.cls.node) or entry.node, callee, limits.SCRIPT_STEPS)
    return script_on(
        runner, subject._replace(first=subject.first._replace(is_module=entry.in_module)), device
    )
