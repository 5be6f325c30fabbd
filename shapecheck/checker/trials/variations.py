"""Varies the device, the inputs and the precision of a call that passes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product

from shapecheck import limits
from shapecheck.algebra.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOATING
from shapecheck.algebra.facets import CPU
from shapecheck.checker.trials import intent, parameters
from shapecheck.checker.trials.argument_usage import Usage
from shapecheck.checker.trials.changes import applied, changes_of
from shapecheck.checker.trials.experiment import Experiment, Verdict, with_batch
from shapecheck.checker.trials.outcome import Outcome, is_in_shared_layer, mixes_devices, needs_cpu
from shapecheck.checker.trials.search import BATCH, LENGTH
from shapecheck.checker.trials.trial import Carried, Input, Trial
from shapecheck.interpreter.values import Unknown, Value
from shapecheck.tensors.values import INFO, Tensor

_CACHE = r"\w*(cache|past|mems?|state|hidden)\w*"
_READS_BOTH_SIDES = r"\b(h|height)\w*, (w|width)\w*\b[^\n=]*= .*\.(shape|size)"
_CHANGES_IN_PLACE = r"\w\]? [-+*/]= |\.[a-z]\w*[a-z]_\(|inplace=True|\] = "
# Code that converts `weight.data` picks its layers, and leaves the others in float32 on purpose.
_CONVERTS_TO_HALF = r"(?<!\.data)\.(half|bfloat16)\(\)"
_LARGE_NUMBER = r"\de\+?\d|\d{6}|finfo"
_CONTEXT = r"context|memory|(\w+_)?kv|enc(oder)?_(out\w*|hidden_states)"
# Autocast does not cast the arguments of these.
_UNCAST_OPS = frozenset(
    (
        "__setitem__",
        "index_add",
        "index_copy",
        "index_put",
        "masked_scatter",
        "scatter",
        "scatter_add",
        "lerp",
    )
)
# A mask starts with the batch, or it is one for every sample.
_MASKS = (*((BATCH, *[None] * rank) for rank in range(1, 5)), (LENGTH, None), (LENGTH,))


def on_a_gpu(experiment: Experiment, trial: Trial | None = None, scenario: str = "") -> Iterator[Verdict]:
    """`trial` gets further on the CPU. It may fail later, for another reason."""
    trial = trial or experiment.base.trial
    if not experiment.may_be_on_gpu:
        return
    failed = experiment.run(trial._replace(device="cuda"))
    # Whether an input is meant to be turned into an array is decided where no shapes are needed.
    is_misplaced = mixes_devices(failed.failure) or (bool(trial.cls) and needs_cpu(failed.failure))
    if (
        not is_misplaced
        or is_in_shared_layer(failed.failure)
        or intent.sets_default_device(experiment.runner.top)
    ):
        return
    if experiment.run(trial._replace(device="cpu")).fails_like(failed):
        return
    # An input such as a list of lengths may be meant to stay on the CPU.
    on_gpu = failed.inputs_behind(
        [tensor for tensor, info in zip(failed.operands, failed.infos) if info.device is not CPU]
    )
    left = {
        name: trial.tensors[name]._replace(stays_on_cpu=True)
        for name in list(trial.tensors)[1:]
        if name in on_gpu
    }
    groups = [left, *({name: each} for name, each in left.items())] if left else []
    may_stay = any(experiment.run(failed.trial.with_inputs(each)).code != "tensor-device" for each in groups)
    if not may_stay and experiment.fails_regardless(failed):
        place = "is on a GPU" if trial.function == "forward" else "gets tensors on a GPU"
        yield Verdict(failed, f"{experiment.name} {place}{scenario}")


def other_batch(experiment: Experiment) -> Iterator[Verdict]:
    """The search may have passed only with the very batch size that a layer insists on."""
    trial = experiment.base.trial
    firsts = {each.dims[0] for each in trial.tensors.values() if each.dims}
    if not trial.cls or len(firsts) != 1 or (size := firsts.pop()) in (BATCH, 1, None):
        return
    failed = experiment.run(with_batch(trial, BATCH, size))
    if not (failed.failed and failed.finding and experiment.fails_for_all_sizes(failed)):
        return
    options = (each for each in experiment.subject.options if each.name.endswith("batch_size"))
    if any(experiment.subject.value_of(each, trial) == size for each in options):
        if intent.has_short_batches(experiment.runner.top):
            yield Verdict(failed, f"{experiment.name} gets a short last batch")
    elif failed.in_layer and "batch" in failed.finding.message:
        yield Verdict(failed, f"{experiment.name} gets a batch of other than {size}")


def in_eval_mode(experiment: Experiment) -> Iterator[Verdict]:
    if experiment.base.trial.cls and "self.training" in experiment.subject.body:
        failed = experiment.run(experiment.base.trial._replace(training=False))
        is_sound = failed.python_errors <= experiment.base.python_errors
        if is_sound and mixes_devices(failed.failure):
            yield from on_a_gpu(experiment, failed.trial, ", in eval mode")
        elif is_sound and failed.failed and failed.in_layer and experiment.fails_for_all_sizes(failed):
            yield Verdict(failed, f"{experiment.name} is in eval mode")


def longer_context(experiment: Experiment) -> Iterator[Verdict]:
    """What a sequence attends to has a length of its own."""
    trial = experiment.base.trial
    names = [each.name for each in experiment.subject.inputs[1:] if re.fullmatch(_CONTEXT, each.name)]
    tensors = list(trial.tensors.values())
    if len(names) != 1 or not tensors or trial.tensors.keys() - {next(iter(trial.tensors)), *names}:
        return
    context = trial.tensors.get(names[0], tensors[0])
    dims = context.dims or ()
    if len(dims) == 3 and dims[:2] == (BATCH, LENGTH):
        failed = experiment.run(
            trial.with_inputs({names[0]: context._replace(dims=(BATCH, LENGTH + 1, dims[2]))})
        )
        if (
            failed.failed
            and failed.in_reshape
            and experiment.run(trial.with_inputs({names[0]: context})).passed
            and experiment.fails_regardless(failed)
        ):
            yield Verdict(failed, f"{experiment.name} gets a {names[0]} of another length")


def masks(experiment: Experiment) -> Iterator[Verdict]:
    """It is a finding if no mask of a usual shape passes, or none of the shapes that its docstring gives."""
    subject, trial = experiment.subject, experiment.base.trial
    for each in subject.inputs:
        # One that is only tested and passed on is tried where it is used.
        if each.default is None and each.name.endswith("mask") and subject.body.count(each.name) > 3:
            ranks = parameters.documented_ranks(each.name, subject.documentation())
            is_batched = any(tensor.dims and tensor.dims[0] == BATCH for tensor in trial.tensors.values())
            documented = [dims for dims in _MASKS if len(dims) in ranks and is_batched]
            trials = [trial.with_inputs({each.name: Input(dims)}) for dims in documented or _MASKS]
            if any(experiment.run(other).status in ("passed", "unknown") for other in trials):
                continue
            failed = experiment.run(trials[0])
            is_own_fault = failed.failed and failed.code == "tensor-shape"
            is_own_fault = is_own_fault and (bool(documented) or not failed.rejects_input)
            if (
                is_own_fault
                and experiment.fails_for_all_sizes(failed)
                and (outcome := experiment.concrete(failed))
            ):
                yield Verdict(outcome, f"{experiment.name} is called with {each.name} given")


def cache(experiment: Experiment) -> Iterator[Verdict]:
    """The second item of a result is often the state for the next call."""
    base, inputs = experiment.base, experiment.subject.inputs
    names = [each.name for each in inputs if each.default is None and re.fullmatch(_CACHE, each.name)]
    if (
        len(names) == 1
        and type(base.result) is tuple
        and len(base.result) == 2
        and base.result[1] is not None
    ):
        failed = experiment.run(base.trial.with_inputs({names[0]: Carried(1)}))
        # It got past joining the old and the new, so the state was the right one.
        is_joined = failed.failed and failed.ops.count("cat") > 2 * base.ops.count("cat")
        if is_joined and experiment.fails_regardless(failed):
            yield Verdict(failed, f"{experiment.name} is called again with the {names[0]} that it gave")


def not_square(experiment: Experiment) -> Iterator[Verdict]:
    """For code that reads the height and the width apart, and so means to take either."""
    trial = experiment.base.trial
    images = {
        name: each
        for name, each in trial.tensors.items()
        if each.dims and each.dims[2:] == each.dims[-1:] * 2
    }

    def scaled(rows: int, columns: int) -> Outcome:
        factors = (1, 1, rows, columns)
        sizes = {
            name: tuple((dim or 1) * factor for dim, factor in zip(each.dims or (), factors))
            for name, each in images.items()
        }
        return experiment.run(
            trial.with_inputs({name: images[name]._replace(dims=sizes[name]) for name in images})
        )

    if (
        images
        and re.search(_READS_BOTH_SIDES, experiment.subject.body, re.I)
        and "rot90" not in experiment.base.ops
    ):
        failed = scaled(1, 2)
        if (
            failed.failed
            and scaled(2, 1).failed
            and scaled(2, 2).passed
            and experiment.fails_regardless(failed)
        ):
            yield Verdict(failed, f"{experiment.name} gets an image that is not square")


def oblong_option(experiment: Experiment) -> Iterator[Verdict]:
    """For a module that takes the image's size side by side."""
    subject, trial = experiment.subject, experiment.base.trial
    for each in filter(lambda each: parameters.is_image_size(each.name), subject.options):
        side = subject.value_of(each, trial)
        rank = max((len(tensor.dims or ()) for tensor in trial.tensors.values()), default=0)
        side = side[0] if isinstance(side, tuple) and len(set(side)) == 1 else side
        is_paired = Usage.of(each.name, subject.text).matches(r"(pair|2tuple)\(@\)")
        if (
            type(side) is int
            and rank > 3
            and (is_paired or re.search(r"(?i)tuple|sequence", each.annotation))
        ):
            oblong, doubled = (*[side] * (rank - 3), 2 * side), (2 * side,) * (rank - 2)
            failed = experiment.run(_with_sides(trial, oblong).with_options({each.name: oblong}))
            turned = _with_sides(failed.trial, oblong[::-1])
            control = _with_sides(trial, doubled).with_options({each.name: doubled})
            if (
                failed.failed
                and not experiment.run(turned).passed
                and experiment.run(control).passed
                and experiment.fails_regardless(failed)
            ):
                yield Verdict(
                    failed, f"{experiment.name} is built with {each.name}={failed.trial.options[each.name]}"
                )


def _with_sides(trial: Trial, sides: tuple[int, ...]) -> Trial:
    images = {name: each for name, each in trial.tensors.items() if len(each.dims or ()) == len(sides) + 2}
    return trial.with_inputs(
        {name: each._replace(dims=(*(each.dims or ())[:2], *sides)) for name, each in images.items()}
    )


def half_precision(experiment: Experiment) -> Iterator[Verdict]:
    """For a file that converts to half precision, or code that tests for it."""
    text = experiment.runner.top.source.text
    handles_half = "torch.float16" in experiment.subject.body
    if handles_half or (experiment.base.trial.cls and re.search(_CONVERTS_TO_HALF, text)):
        dtype = FLOAT16 if handles_half or ".half()" in text else BFLOAT16
        failed = experiment.run(experiment.base.trial._replace(dtype=dtype))
        if _fails_on_dtype(experiment, failed) and (handles_half or failed.in_layer):
            yield Verdict(failed, f"{experiment.name} runs in {dtype}")


def autocast(experiment: Experiment) -> Iterator[Verdict]:
    base, subject = experiment.base, experiment.subject
    fills = "masked_fill" in subject.body and re.search(_LARGE_NUMBER, subject.body)
    if fills or not _UNCAST_OPS.isdisjoint(base.ops):
        masks = {
            each.name: Input()
            for each in subject.inputs
            if fills and each.default is None and each.name.endswith("mask")
        }
        failed = experiment.run(
            base.trial.with_inputs(masks)._replace(autocast=FLOAT16 if fills else BFLOAT16)
        )
        # Of many tensors, most are state or settings, and no layer's output.
        is_exempt = "autocast(" in subject.text or experiment.name[0] == "_" or len(base.trial.tensors) > 4
        if failed.passed and not (fills or is_exempt):
            # What an earlier layer gives under autocast is in half precision.
            halves = {
                name: each._replace(dtype=FLOAT16)
                for name, each in base.trial.tensors.items()
                if each.dtype is FLOAT32 and not re.search("image|img|pixel", name)
            }
            failed = experiment.run(base.trial.with_inputs(halves)._replace(autocast=FLOAT16))
        mixes = {FLOAT32, failed.trial.autocast} <= {info.dtype for info in failed.infos}
        overflows = failed.finding and "cannot store" in failed.finding.message
        is_finding = (
            (mixes or overflows)
            and _fails_on_dtype(experiment, failed)
            and intent.uses_autocast(experiment.runner.top)
        )
        if is_finding and (outcome := experiment.concrete(failed)):
            yield Verdict(outcome, f"{experiment.name} runs under autocast")


def _fails_on_dtype(experiment: Experiment, failed: Outcome) -> bool:
    return failed.failed and failed.code == "tensor-dtype" and experiment.fails_regardless(failed)


def backward(experiment: Experiment) -> Iterator[Verdict]:
    """An in-place op may overwrite what the backward pass needs, also in a branch that is off by default."""
    base, subject = experiment.base, experiment.subject
    if not (re.search(_CHANGES_IN_PLACE, subject.body) and intent.is_differentiated(subject)):
        return
    items = enumerate(base.result) if type(base.result) is tuple else [(None, base.result)]
    outputs = [place for place, each in items if _is_floating(each)][: limits.CHOICES_TRIED]
    if not outputs:
        return
    (flags, *_), _, given = changes_of(subject, base.trial)
    branch = r"(?m)^( +)(el)?if .*\b{}\b.*:\n(\1 .*\n|\n)*?\1 .* [-+*/]= "
    own = [each for each in (*flags, *given) if re.search(branch.format(each.name), subject.body)]
    for changes, output in product([[], *([each] for each in own[: limits.CHOICES_TRIED])], outputs):
        failed = experiment.run(applied(changes, base.trial)._replace(backward=True, output=output))
        is_overwritten = failed.finding and "changed in place" in failed.finding.message
        if (
            is_overwritten
            and experiment.fails_regardless(failed)
            and (outcome := experiment.concrete(failed))
        ):
            setting = "".join(f", with {each}" for each in changes)
            yield Verdict(outcome, f"the result of {experiment.name} is differentiated{setting}")
            return


def _is_floating(value: Value) -> bool:
    tensor = value.array if type(value) is Unknown else value
    return type(tensor) is Tensor and not tensor.cells[INFO].dtype.outside(FLOATING)
