"""Judges a module or a function for which we found no input that passes. Usually our inputs are to blame."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product

from shapecheck.checker.trials import intent, parameters
from shapecheck.checker.trials.experiment import Experiment, Verdict, with_batch
from shapecheck.checker.trials.outcome import Outcome
from shapecheck.checker.trials.search import BATCH
from shapecheck.checker.trials.trial import ANY, Input
from shapecheck.tensors.reporting import ancestors


def verdicts(experiment: Experiment) -> Iterator[Verdict]:
    base, name = experiment.base, experiment.name
    if not base.failed or base.python_errors or base.code == "tensor-device":
        return
    if base is experiment.search.probe:
        yield from _fails_for_any_input(experiment)
    elif (
        base.code == "tensor-layout"
        and base.finding
        and base.finding.message.startswith("view ")
        and experiment.fails_regardless(base)
        and not _may_be_a_count_of_one(experiment)
        and not (base.rejects_input and _may_have_other_ranks(experiment))
    ):
        yield Verdict(base, f"{name} gets contiguous inputs with no dim of size 1")
    elif _needs_its_batch_size(experiment):
        yield Verdict(base, f"{name} gets a short last batch")
    elif _needs_batch_of_one(experiment):
        yield Verdict(base, f"{name} gets a batch of more than one")
    elif (
        base.in_layer
        and not experiment.subject.guessed
        and (len(base.trial.tensors) == 1 or experiment.search.is_sure_of_ranks(base.trial))
        and _fails_for_any_batch(experiment)
    ):
        yield Verdict(base, f"{name} gets a batch")
    elif _needs_a_dim_of_one(experiment):
        yield Verdict(base, f"{name} gets an input with no dim of size 1")
    elif _fails_for_any_sizes(experiment):
        yield Verdict(base, f"{name} gets an input of any size")


def _may_be_a_count_of_one(experiment: Experiment) -> bool:
    """Whether the view takes a count that we guessed, and would work if that were 1."""
    base, source = experiment.base, experiment.runner.top.source
    assert base.finding
    text = "".join(source.lines[base.finding.span.line - 1 : base.finding.span.end_line])
    named = (name for name in experiment.subject.guessed if f".{name.rpartition('.')[2]}" in text)
    ones = {name: 1 for name in named if not (parameters.is_width(name) or "head" in name)}
    return not experiment.run(base.trial.with_options(ones)).fails_like(base)


def _may_have_other_ranks(experiment: Experiment) -> bool:
    """Whether the failing op could take its input as it is laid out, if that had another rank."""
    base = experiment.base
    others = experiment.with_other_ranks(base.inputs_behind(base.operands))
    return any(len(other.ops) >= len(base.ops) and not other.fails_like(base) for other in others)


def _needs_batch_of_one(experiment: Experiment) -> bool:
    base = experiment.base
    if not (base.trial.cls or experiment.search.is_sure_of_ranks(base.trial)) or base.rejects_input:
        return False
    if not experiment.run(with_batch(base.trial, 1)._replace(training=False)).passed or _may_take_one(
        experiment
    ):
        return False
    if _involves_batch(base) and _fails_for_any_batch(experiment):
        return True
    # The first dim of another method's input may count something else, as may one that meets a weight.
    any_rank = dict.fromkeys(base.trial.tensors, Input((BATCH,), is_open=True))
    is_batch = base.trial.function == "forward" and not base.in_layer
    return is_batch and experiment.fails_regardless(base, base.trial.with_inputs(any_rank))


def _needs_a_dim_of_one(experiment: Experiment) -> bool:
    """Whether a module's own sum can broadcast only by luck, whatever the rank of its one input."""
    base, search = experiment.base, experiment.search
    is_own_sum = base.failure and base.failure.error.in_broadcast and base.trial.cls
    if not (is_own_sum and len(base.trial.inputs) == 1 and base.trial.is_complete and base.trial.tensors):
        return False
    # An input that is indexed may be a list.
    given = set(base.arguments.values())
    if any(each.base in given and each.origin.name == "__getitem__" for each in ancestors(base.operands)):
        return False
    if not experiment.fails_for_all_sizes(base, least=2) or _is_our_guess(experiment, base):
        return False
    (name,) = base.trial.tensors
    others = (
        experiment.run(search.filled(search.probe, {name: rank})) for rank in search.ranks(name, search.probe)
    )
    return all(
        other.status == "refused"
        or other.python_errors > search.probe.python_errors
        or (other.failed and experiment.fails_for_all_sizes(other, least=2))
        for other in others
    )


def _fails_for_any_sizes(experiment: Experiment) -> bool:
    """Whether it fails at each rank that the code leaves open, whatever the sizes and the other arguments."""
    base, search = experiment.base, experiment.search
    ranks = {name: search.ranks(name, search.probe) for name in base.inputs_behind(base.operands)}
    if base.code != "tensor-shape" or base.rejects_input or sum(len(each) > 1 for each in ranks.values()) > 1:
        return False
    # An input whose rank is open may also have no batch dim.
    for name in [name for name in ranks if ranks[name][1:]]:
        ranks[name].append(min(ranks[name]) - 1)
    trials = (
        search.probe.trial.with_inputs({name: Input((None,) * rank) for name, rank in zip(ranks, chosen)})
        for chosen in product(*ranks.values())
    )
    alike = []
    for outcome in map(experiment.run, trials):
        if (
            outcome.status not in ("failed", "refused")
            and outcome.python_errors <= search.probe.python_errors
        ):
            return False
        alike += [outcome] * outcome.fails_like(base)
    return bool(alike) and experiment.fails_regardless(alike[0]) and not _is_our_guess(experiment, base)


def _fails_for_any_input(experiment: Experiment) -> Iterator[Verdict]:
    probe, first = experiment.search.probe, experiment.subject.first
    has_defaults = not first.options and first.function == "forward"
    if not (first.cls and (has_defaults or probe.in_layer or not experiment.subject.guessed)):
        return
    stated = experiment.run(first._replace(device=probe.trial.device))
    if not (stated.fails_like(probe) and experiment.fails_for_all_sizes(stated)):
        return
    # The file's own calls may pass other classes or functions for these, so that the defaults never serve.
    # Another activation seldom changes a shape, which is sure enough for a warning.
    unstated = {
        each.name: ANY
        for each in experiment.subject.options
        if each.default is ANY and (has_defaults or not re.match("act(ivation|_)", each.name))
    }
    is_given_some = len(re.findall(rf"\b{first.cls}\(\s*\w", experiment.runner.top.source.text)) > 1
    if is_given_some and not experiment.fails_regardless(stated, stated.trial.with_options(unstated)):
        return
    if experiment.needs_placeholder_set(stated):
        return
    if has_defaults:
        scenario = f"{first.cls} is built with its defaults"
        yield Verdict(experiment.concrete(stated) or stated, scenario, "error")
    else:
        outcome = None if _is_our_guess(experiment, probe) else experiment.concrete(stated)
        if outcome:
            yield Verdict(outcome, f"it is built as {outcome.trial.construction()}")


def _is_our_guess(experiment: Experiment, failed: Outcome) -> bool:
    """Whether another value of a size that we guessed avoids the failure.

    That does not count if the size must be the very one that the code has written out.
    """
    assert failed.failure
    subject, sides = experiment.subject, (failed.failure.error.expected, failed.failure.error.actual)
    guessed = {name: size for name in subject.guessed if type(size := failed.trial.options[name]) is int}
    if sides[0] == sides[1] or not all(type(side) is int and side > 0 for side in sides):
        return bool(guessed)
    experiment.runner.top_up()
    for name, old in guessed.items():
        for wanted, got in (sides, sides[::-1]):
            # The number of an image's channels is often taken for granted.
            is_written_out = (
                old == got == parameters.WIDTH and wanted > 4 and re.search(rf"\b{wanted}\b", subject.text)
            )
            is_default = any(each.default == wanted for each in subject.options)
            others = () if is_written_out and not is_default else {old * wanted // got, old + wanted - got}
            outcomes = (experiment.run(failed.trial.with_options({name: new})) for new in others if new > 1)
            if any(not outcome.fails_like(failed) for outcome in outcomes):
                return True
    return False


def _needs_its_batch_size(experiment: Experiment) -> bool:
    """Whether it works only for batches of the size that an option gives, though the last one is shorter."""
    subject, base = experiment.subject, experiment.base
    sizes = [
        subject.value_of(each, base.trial) for each in subject.options if each.name.endswith("batch_size")
    ]
    passes = any(experiment.run(with_batch(base.trial, size)).passed for size in sizes if type(size) is int)
    return passes and intent.has_short_batches(experiment.runner.top)


def _fails_for_any_batch(experiment: Experiment) -> bool:
    base, search = experiment.base, experiment.search
    ranks = {name: search.ranks(name, search.probe) for name in base.inputs_behind(base.operands)}
    ambiguous = [(name, rank) for name in ranks if len(ranks[name]) > 1 for rank in ranks[name]]
    if base.rejects_input or len(dict(ambiguous)) > 1 or not experiment.fails_for_all_sizes(base):
        return False
    others = (experiment.run(search.filled(search.probe, {name: rank})) for name, rank in ambiguous)
    return all(
        other.status == "refused" or (other.failed and experiment.fails_for_all_sizes(other))
        for other in others
    )


def _involves_batch(failed: Outcome) -> bool:
    sides = (failed.failure.error.expected, failed.failure.error.actual) if failed.failure else ()
    return any(type(side) is int and side % BATCH == 0 for side in sides)


def _may_take_one(experiment: Experiment) -> bool:
    """Whether an input that failed is documented as a batch of one, or may be a plain number."""
    base, subject = experiment.base, experiment.subject
    names = base.inputs_behind(base.operands)
    documented = parameters.documented_shapes(names, subject.documentation())
    if any(dims[0] == 1 for dims in documented.values()):
        return True
    untyped = (each for each in subject.inputs if not parameters.is_tensor(each, subject.body))
    numbers = (base.trial.with_inputs({each.name: 0}) for each in untyped if each.name in names)
    outcomes = map(experiment.run, numbers)
    return any(len(outcome.ops) > len(base.ops) and not outcome.python_errors for outcome in outcomes)
