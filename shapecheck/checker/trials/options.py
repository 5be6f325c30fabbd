"""Varies the options of a constructor and the optional arguments of a call."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from shapecheck import limits
from shapecheck.algebra.shapes import Shape
from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.changes import RGB, Change, changes_of
from shapecheck.checker.trials.experiment import Experiment, Verdict
from shapecheck.checker.trials.outcome import Outcome
from shapecheck.checker.trials.search import LENGTH, Search
from shapecheck.checker.trials.trial import ANY, Trial
from shapecheck.checker.trials.variations import on_a_gpu


def options(experiment: Experiment) -> Iterator[Verdict]:
    """Most runs pass, so costly modules get many changes in one run, and only a run that fails is split."""
    settings, sizes, given = changes_of(experiment.subject, experiment.base.trial)
    # What an option does to a mask shows only when there is one.
    is_sound = given and _run(experiment, given).passed
    background = given if is_sound else []
    rounds = [(each, background) for each in settings]
    groups = [*rounds[:2], (sizes, []), (given, []), *rounds[2:]]
    flags = next(filter(None, settings), [])
    if flags and sizes and experiment.cost > limits.SINGLY_TRIED_STEPS / 2:
        # One run can clear two groups.
        is_clear = _run(experiment, [*flags, *sizes, *background]).passed
        groups = [each for each in groups if not (is_clear and each[0] in (flags, sizes))]
    for group, background in groups:
        singly = group is not sizes and experiment.cost * len(group) <= limits.SINGLY_TRIED_STEPS
        for part in [[change] for change in group] if singly else [group]:
            for change in _culprits(experiment, part, background):
                alone = _run(experiment, [change]).failed
                needed = (
                    next(
                        ([each] for each in background if _run(experiment, [change, each]).failed), background
                    )
                    if not alone
                    else []
                )
                yield from _judged(experiment, [change, *needed])


def _culprits(
    experiment: Experiment, changes: Sequence[Change], background: list[Change]
) -> Iterator[Change]:
    outcome = _run(experiment, [*changes, *background]) if changes else experiment.base
    if len(changes) == 1 and outcome.failed:
        yield changes[0]
    elif len(changes) > 1 and outcome.status in ("failed", "refused"):
        yield from _culprits(experiment, changes[: len(changes) // 2], background)
        yield from _culprits(experiment, changes[len(changes) // 2 :], background)


def _run(experiment: Experiment, changes: Sequence[Change]) -> Outcome:
    trial = (
        _with_free_sizes(experiment, changes)
        if any(each.is_size for each in changes)
        else experiment.base.trial
    )
    trial = trial.with_options({each.name: each.new for each in changes if not each.of_call})
    trial = trial.with_inputs({each.name: each.new for each in changes if each.of_call})
    outcome = experiment.run(
        trial, needs=0 if all(each.of_call for each in changes) else experiment.cost * 3 // 4
    )
    return (
        outcome._replace(status="refused")
        if outcome.python_errors > experiment.base.python_errors
        else outcome
    )


def _with_free_sizes(experiment: Experiment, changes: Sequence[Change]) -> Trial:
    """The sizes of the inputs may have to change with those of the module."""
    trial, inputs = experiment.base.trial, {}
    stated = {each.old: each.new for each in changes if _sets_input_width(experiment, each)}
    for name, tensor in trial.tensors.items():
        needed = experiment.search.probe.shapes.get(name, Shape()).known_dims
        free = {*(each.old for each in changes if each.is_size), *needed}
        dims = tuple(stated.get(dim) if dim in free else dim for dim in tensor.dims or ())
        inputs[name] = tensor._replace(dims=dims)  # type: ignore[arg-type]
    return trial.with_inputs(inputs)


def _sets_input_width(experiment: Experiment, change: Change) -> bool:
    """As `in_channels=3` does. With another value, the module has to take inputs with that many."""
    subject, trial = experiment.subject, experiment.base.trial
    if not (change.is_size and parameters.is_input_width(change.name) and len(trial.tensors) == 1):
        return False
    (tensor,) = trial.tensors.values()
    dims = tensor.dims or ()
    takes_rgb = len(dims) > 3 and dims[1] == change.old == RGB
    rivals = [
        each
        for each in subject.options
        if subject.value_of(each, trial) == change.old
        and parameters.is_width(each.name)
        and (takes_rgb or not re.fullmatch(r"out\w+|\w+_out", each.name))
    ]
    is_named_input = re.search(r"(^|_)in", change.name) and dims.count(change.old) == 1
    return bool(takes_rgb or is_named_input) and len(rivals) == 1


def _judged(experiment: Experiment, changes: list[Change]) -> Iterator[Verdict]:
    failed, change = _run(experiment, changes), changes[0]
    setting = " and ".join(map(str, changes))
    if failed.code == "tensor-device":
        control = experiment.run(failed.trial._replace(device="cpu"))
        if control.passed and (control := experiment.run(experiment.search.filled(control))).passed:
            yield from on_a_gpu(experiment, control.trial, f", and has {setting}")
        return
    # Two sizes that meet in a sum, as in a residual block, are often meant to be equal.
    if not failed.failed or (
        change.is_size and not (failed.built and (failed.in_layer or failed.in_reshape))
    ):
        return
    if not failed.built and experiment.needs_placeholder_set(failed):
        return
    # The option may be the first to use an input, whose dtype we have only guessed.
    if (
        (failed.in_layer or not failed.operands[1:])
        and failed.rejects_input
        and failed.code == "tensor-dtype"
    ):
        return
    if _sets_input_width(experiment, change):
        # The change may bring in the first layer that cares about the input's rank.
        is_our_rank = failed.wants_other_rank and not experiment.search.is_sure_of_ranks(
            experiment.base.trial
        )
        fails_always = not is_our_rank and experiment.fails_regardless(failed)
    elif change.kind == "window":
        # The caller may be the one to choose a padding that fits.
        is_padded = any(re.search("pad", each.name) for each in experiment.subject.options)
        # Or the input has to be as long as the window, as for a transform of blocks.
        is_block = failed.rejects_input and failed.failure and failed.failure.error.expected == change.new
        fails_always = (
            failed.built
            and not (is_padded or is_block)
            and experiment.fails_for_all_sizes(failed, least=LENGTH)
        )
    else:
        fails_always = experiment.fails_for_all_sizes(failed) and not _takes_other_ranks(experiment, failed)
    if fails_always and not (failed.in_layer or change.is_size):
        # Other values of the sizes that we guessed may be what this option goes with.
        sizes = (name for name in experiment.subject.guessed if parameters.is_width(name))
        fails_always = experiment.fails_regardless(
            failed, failed.trial.with_options(dict.fromkeys(sizes, ANY))
        )
    if fails_always and (outcome := experiment.concrete(failed)):
        yield Verdict(
            outcome, f"{experiment.name} is {'called' if change.of_call else 'built'} with {setting}"
        )


def _takes_other_ranks(experiment: Experiment, failed: Outcome) -> bool:
    """An option may change which kind of input the module is for."""
    if failed.code == "tensor-dtype" or (
        experiment.search.is_sure_of_ranks(experiment.base.trial)
        and not failed.rejects_input
        and not failed.in_layer
    ):
        return False
    unknown = failed.trial.with_inputs(dict.fromkeys(experiment.base.trial.tensors, ANY))
    search = Search(experiment.runner, experiment.subject, unknown)
    # Several inputs can have too many ranks between them to try.
    unsure = [name for name in failed.inputs_behind(failed.operands) if search.ranks(name, search.probe)[1:]]
    if len({failed.trial.tensors[name].dims for name in unsure}) > 1 and not search.probe.fails_like(failed):
        return True
    other = search.best()
    return not (other.fails_like(failed) or _has_lost_its_width(experiment, other))


def _has_lost_its_width(experiment: Experiment, outcome: Outcome) -> bool:
    """Whether an input passes only by broadcasting a last dim of 1, where the module was built for more."""
    needed = {name: shape.tail[-1:] for name, shape in experiment.search.probe.shapes.items()}
    return any(
        (tensor.dims or ())[-1:] == (1,) and needed.get(name) == (parameters.WIDTH,)
        for name, tensor in outcome.trial.tensors.items()
    )
