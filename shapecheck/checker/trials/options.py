"""Varies the options of a constructor and the optional arguments of a call."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from shapecheck import limits
from shapecheck.algebra.shapes import Shape
from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.changes import RGB, Change, applied, changes_of
from shapecheck.checker.trials.experiment import Experiment, Verdict
from shapecheck.checker.trials.outcome import Outcome
from shapecheck.checker.trials.search import BATCH, LENGTH, Search, ranks_of
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import ANY, Input, Trial
from shapecheck.checker.trials.variations import on_a_gpu
from shapecheck.tensors.reporting import ancestors

_EXTRA_SIDES = (2, 4, 24, 384)


def options(experiment: Experiment) -> Iterator[Verdict]:
    """Most runs pass, so costly modules get many changes in one run, and only a run that fails is split."""
    settings, sizes, given = changes_of(experiment.subject, experiment.base.trial)
    experiment.runner.steps += limits.TRIAL_STEPS_PER_OPTION * (sum(map(len, settings)) + len(sizes))
    given = [_with_shape(experiment, each) for each in given] if settings[0] else given
    # What an option does to a mask shows only when there is one.
    masks = given if given and _run(experiment, given).passed else []
    rounds = [(each, masks) for each in settings]
    groups = [(sizes, []), *rounds[:2], (given, []), *rounds[2:]]
    flags = next(filter(None, settings), [])
    if flags and sizes and experiment.cost > limits.SINGLY_TRIED_STEPS / 2:
        # One run can clear two groups.
        is_clear = _run(experiment, [*flags, *sizes, *masks]).passed
        groups = [each for each in groups if not (is_clear and each[0] in (flags, sizes))]
    unsound: list[Change] = []
    for group, background in groups:
        singly = group is not sizes and experiment.cost * len(group) <= limits.SINGLY_TRIED_STEPS
        for part in [[change] for change in group] if singly else [group]:
            for culprits in _culprits(experiment, part, background):
                unsound.append(culprits[0])
                yield from _judged(experiment, culprits)
    for group, background in _combinations(experiment, settings, sizes, given, unsound):
        for culprits in _culprits(experiment, group, background):
            yield from _judged(experiment, culprits) if culprits[1:] else ()


def _with_shape(experiment: Experiment, change: Change) -> Change:
    """A mask of unknown shape fits whatever an option makes of the sequence."""
    base = experiment.base
    takes_sequence = any((each.dims or ())[:2] == (BATCH, LENGTH) for each in base.trial.tensors.values())
    if not (takes_sequence and change.name.endswith("mask")):
        return change
    shaped = change._replace(new=Input((BATCH, LENGTH)))
    outcome = _run(experiment, [shaped])
    return shaped if outcome.passed and len(outcome.ops) > len(base.ops) + 1 else change


def _combinations(
    experiment: Experiment,
    settings: list[list[Change]],
    sizes: list[Change],
    given: list[Change],
    unsound: list[Change],
) -> Iterator[tuple[list[Change], list[Change]]]:
    """An option may matter only under another. Above all, equal sizes hide what a setting mixes up."""
    wide = [each for each in sizes if each.is_size and each not in unsound]
    if not _run(experiment, wide).passed:
        wide = []
    if given and wide and not _run(experiment, given).passed:
        # An optional input may need a layer that only a width brings in.
        yield given, wide
    background = [*wide, *given] if given and _run(experiment, [*wide, *given]).passed else wide
    sound = [[each for each in group if each not in unsound] for group in settings]
    yield from ((group, background) for group in sound if background or group[1:])
    if sound[0] and sound[1]:
        yield list({each.name: each for each in (*sound[1], *sound[0])}.values()), background
    if any(each.old is None for each in background):
        # The code may have refused a setting for want of a width or an input.
        wanting = (each for each in unsound if each.kind == "setting" and each not in given)
        yield from (([each], background) for each in wanting if not _run(experiment, [each]).failed)


def _culprits(
    experiment: Experiment, changes: list[Change], background: list[Change]
) -> Iterator[list[Change]]:
    """The smallest groups of changes that fail, and the single ones that the code refuses."""
    outcome = _run(experiment, [*changes, *background]) if changes else experiment.base
    if outcome.status not in ("failed", "refused"):
        return
    if outcome.failed:
        experiment.runner.top_up()
    found: list[list[Change]] = []
    if half := len(changes) // 2:
        first = changes[:half]
        found += _culprits(experiment, first, background)
        # What passes stays on, so that the halves also meet.
        kept = first if _run(experiment, [*first, *background]).passed else []
        later = _culprits(experiment, changes[half:], [*kept, *background])
        found += (sorted(each, key=lambda change: change not in kept) for each in later)
    if found:
        yield from found
    elif outcome.failed:
        yield _fewest(experiment, [*changes, *background], outcome)
    elif not half:
        yield changes


def _fewest(experiment: Experiment, changes: list[Change], failed: Outcome) -> list[Change]:
    if _run(experiment, changes[:1]).failed:
        return changes[:1]
    for change in reversed(changes):
        rest = [each for each in changes if each is not change]
        if _run(experiment, rest).fails_like(failed):
            changes = rest
    return changes


def _run(experiment: Experiment, changes: Sequence[Change]) -> Outcome:
    trial = (
        _with_free_sizes(experiment, changes)
        if any(each.is_size for each in changes)
        else experiment.base.trial
    )
    outcome = experiment.run(
        applied(changes, trial),
        needs=0 if all(each.of_call for each in changes) else experiment.cost * 3 // 4,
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
        free = [*(each.old for each in changes if each.is_size), *needed]
        dims = tuple(stated.get(dim) if dim in free else dim for dim in tensor.dims or ())
        inputs[name] = tensor._replace(dims=dims, least=2)  # type: ignore[arg-type]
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
    if len(changes) > limits.OPTIONS_COMBINED and any(each.kind != "input" for each in changes[1:]):
        return
    if failed.code == "tensor-device":
        control = experiment.run(failed.trial._replace(device="cpu"))
        if control.passed and (control := experiment.run(experiment.search.filled(control))).passed:
            yield from on_a_gpu(experiment, control.trial, f", and has {setting}")
        return
    has_size = any(each.is_size for each in changes)
    if not failed.failed or (has_size and not _is_about_its_sizes(experiment, changes, failed)):
        return
    # Two flags may exclude each other, as one that widens a result and one that adds the input to it do.
    are_flags = changes[1:] and all(type(each.new) is bool for each in changes)
    if are_flags and failed.failure and failed.failure.error.in_broadcast and failed.rejects_input:
        return
    # We may have made up an argument of the wrong type.
    if failed.failure and failed.failure.error.raises is TypeError:
        unknown = failed.trial.with_options(dict.fromkeys(experiment.subject.guessed - {change.name}, ANY))
        if not experiment.run(unknown).fails_like(failed):
            return
    if not failed.built and experiment.needs_placeholder_set(failed):
        return
    # The option may be the first to use an input, whose dtype we have only guessed.
    if failed.code == "tensor-dtype" and failed.rejects_input:
        retyped = map(experiment.run, experiment.search.dtype_changes(failed))
        fits = (each.passed or (each.code != failed.code and each.ops == failed.ops) for each in retyped)
        if failed.in_layer or not failed.operands[1:] or any(fits):
            return
    # A number in a call often describes the input, as a length does.
    ones = {each.name: 1 for each in changes if each.of_call and type(each.new) is int and each.old is None}
    if not experiment.run(failed.trial.with_inputs(ones)).fails_like(failed):
        return
    if failed.code == "tensor-layout" and not failed.rejects_input:
        # Unknown sizes would hide the strides.
        fails_always = experiment.fails_regardless(failed)
    elif any(each.kind == "input" and each.new != Input() for each in changes):
        # With unknown sizes, the mask could be longer than its sequence.
        fails_always = experiment.fails_regardless(failed)
    elif _sets_input_width(experiment, change):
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
            and (
                experiment.fails_for_all_sizes(failed, least=LENGTH)
                or _fails_for_other_sides(experiment, failed)
            )
        )
    else:
        fails_always = experiment.fails_for_all_sizes(failed, least=1 + has_size) and not _takes_other_ranks(
            experiment, failed
        )
    if fails_always and not failed.in_layer:
        # Other values of the sizes that we guessed may be what this option goes with.
        sizes = (name for name in experiment.subject.guessed if parameters.is_width(name))
        kept = {each.name: each.new for each in changes if not each.of_call}
        fails_always = experiment.fails_regardless(
            failed, failed.trial.with_options(dict.fromkeys(sizes, ANY) | kept)
        )
    if fails_always and (
        _goes_with_a_list(experiment, change, failed)
        if has_size
        else _goes_with_another_size(experiment, failed)
    ):
        return
    if fails_always and (outcome := experiment.concrete(failed)):
        yield Verdict(
            outcome, f"{experiment.name} is {'called' if change.of_call else 'built'} with {setting}"
        )


def _fails_for_other_sides(experiment: Experiment, failed: Outcome) -> bool:
    """Symbols seldom show that a padding is off, so a few other sizes are tried, each with its control."""

    def grown(trial: Trial, extra: int) -> Trial:
        sides = {name: each.dims or () for name, each in trial.tensors.items()}
        dims = {name: (*old[:2], *(side and side + extra for side in old[2:])) for name, old in sides.items()}
        return trial.with_inputs(
            {name: each._replace(dims=dims[name]) for name, each in trial.tensors.items()}
        )

    return experiment.fails_regardless(failed) and all(
        experiment.run(grown(experiment.base.trial, extra)).passed
        and experiment.run(grown(failed.trial, extra)).fails_like(failed)
        for extra in _EXTRA_SIDES
    )


def _is_about_its_sizes(experiment: Experiment, changes: list[Change], failed: Outcome) -> bool:
    """Two sizes that meet in a sum, as in a residual block, are often meant to be equal.

    That does not count if one of them is written out, so that no other option could make them so.
    """
    if not (failed.failure and failed.built):
        return False
    subject, error = experiment.subject, failed.failure.error
    if failed.in_layer or failed.in_reshape:
        # The option may only state how many features the code puts together for its first layer.
        data = [each for each in failed.operands if not each.parameter]
        is_first = failed.inputs_behind(data) and not any(each.parameter for each in ancestors(data))
        is_stated = (error.expected, error.actual) == (changes[0].new, changes[0].old)
        return not (is_first and is_stated) or failed.rejects_input
    if changes[1:]:
        return all("head" in each.name for each in changes if each.is_size)
    change, sides = changes[0], [side for side in (error.expected, error.actual) if type(side) is int]
    if _allows_for_unequal(subject, change.name):
        return True
    if change.old is None and not (error.in_broadcast or max(sides, default=0) > LENGTH):
        # No width clashes, so the option has only turned a part of the code on.
        return True
    if change.old not in (error.expected, error.actual):
        return False
    values = {each.name: subject.value_of(each, failed.trial) for each in subject.options}
    others = (name for name, value in values.items() if type(value) not in (bool, str))
    loose = failed.trial.with_options({name: ANY for name in others if name != changes[0].name})
    return experiment.fails_for_all_sizes(failed._replace(trial=loose))


def _allows_for_unequal(subject: Subject, name: str) -> bool:
    """As in `if width != dim`, where both are options."""
    tests = re.findall(r"\bif (?:self\.)?(\w+) [=!]= (?:self\.)?(\w+)(?::\n(?!\s*raise)| else)", subject.text)
    return any(name in pair and {*pair} <= {each.name for each in subject.options} for pair in tests)


def _goes_with_a_list(experiment: Experiment, change: Change, failed: Outcome) -> bool:
    """Whether another option lists the size too, or has an item for each layer, and so changes with it."""
    subject, is_depth = experiment.subject, parameters.is_depth(change.name)
    values = {each.name: subject.value_of(each, failed.trial) for each in subject.options}
    matched = {
        name: ANY
        for name, value in values.items()
        if isinstance(value, (list, tuple)) and change.old in ([len(value)] if is_depth else value)
    }
    return not experiment.run(failed.trial.with_options(matched)).fails_like(failed)


def _goes_with_another_size(experiment: Experiment, failed: Outcome) -> bool:
    """Whether a size that we guessed clashes with another option's default, which a caller would match."""
    subject, error = experiment.subject, failed.failure and failed.failure.error
    sides = [error.expected, error.actual] if error else []
    values = {each.name: subject.value_of(each, failed.trial) for each in subject.options}
    clashing = {name: value for name, value in values.items() if type(value) is int and value in sides}
    matched = (
        failed.trial.with_options({name: clashing[other]})
        for name in clashing
        for other in clashing
        if name in subject.guessed and other not in subject.guessed
    )
    return any(not experiment.run(trial).fails_like(failed) for trial in matched)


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
    if search.probe.passed and other.rejects_input and ranks_of(other.trial) != ranks_of(failed.trial):
        # We may only have missed the sizes that go with those ranks.
        return True
    return not (other.fails_like(failed) or _has_lost_its_width(experiment, other))


def _has_lost_its_width(experiment: Experiment, outcome: Outcome) -> bool:
    """Whether an input passes only by broadcasting a last dim of 1, where the module was built for more."""
    needed = {name: shape.tail[-1:] for name, shape in experiment.search.probe.shapes.items()}
    return any(
        (tensor.dims or ())[-1:] == (1,) and needed.get(name) == (parameters.WIDTH,)
        for name, tensor in outcome.trial.tensors.items()
    )
