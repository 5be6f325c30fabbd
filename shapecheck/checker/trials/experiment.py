"""A module or a function, a call of it that passes, and the ways to confirm a failure."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from shapecheck import limits
from shapecheck.algebra.dtypes import INT64
from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.argument_usage import Usage
from shapecheck.checker.trials.outcome import Outcome
from shapecheck.checker.trials.parameters import Parameter
from shapecheck.checker.trials.running import Runner
from shapecheck.checker.trials.search import BATCH, Search
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import ANY, Input, Trial
from shapecheck.checker.unknown_context import is_stand_in
from shapecheck.findings import Severity

_PICKS_A_KIND = r"_(type|cls|class|layer)$"
_KEEPS_SHAPES = r"(qk|attn|softmax)_scale|(^|_)(act(?!ion)|drop|eps)"


class Verdict(NamedTuple):
    """A run that is worth reporting. `scenario` completes the sentence "when ..."."""

    outcome: Outcome
    scenario: str
    severity: Severity = "warning"
    has_control: bool = True


class Experiment:
    """`base` is the control of every variation. It is on a GPU, unless only the CPU works."""

    def __init__(self, runner: Runner, subject: Subject, *, may_be_on_gpu: bool) -> None:
        self.runner = runner
        self.subject = subject
        self.may_be_on_gpu = may_be_on_gpu
        self.run = runner.run
        self.name = ".".join(
            name for name in (subject.first.cls, subject.first.function) if name not in ("", "forward")
        )
        device, steps = "cuda" if may_be_on_gpu else "cpu", runner.steps
        self.search = Search(runner, subject, subject.shallow()._replace(device=device))
        self.cost = steps - runner.steps
        if not self.search.probe.built and self.search.probe.status != "unknown":
            self.search = Search(runner, subject, subject.first._replace(device=device))
        if self.search.probe.built and any(_mishaps(self.search.probe)):
            self._give_optional_arguments()
        self.base = self.search.best()
        if self.base.code == "tensor-device" and may_be_on_gpu:
            runner.top_up()
            self.search = Search(runner, subject, self.search.probe.trial._replace(device="cpu"))
            self.base = self.search.best()

    def _give_optional_arguments(self) -> None:
        """The code may insist on an argument whose default is None. Only as many as it takes are given."""
        best, trial = self.search.probe, self.search.probe.trial
        for each in [each for each in self.subject.inputs if each.default is None][: limits.CHOICES_TRIED]:
            outcome = self.run(trial.with_inputs({each.name: ANY}))
            if outcome.status != "unknown" and _mishaps(outcome) < _mishaps(best):
                best = outcome
            if not any(_mishaps(best)):
                break
            # It may insist on several at once.
            trial = outcome.trial if best.status == "refused" else best.trial
        self.search = Search(self.runner, self.subject, best.trial)

    def fails_regardless(self, failed: Outcome, trial: Trial | None = None) -> bool:
        """Whether it fails even if a caller sets optional options, or calls other methods first."""
        subject, trial = self.subject, trial or failed.trial
        # Whoever moves a module also sets any option that it has for its device.
        options = {
            each.name: ANY
            for each in subject.options
            if (subject.value_of(each, trial) is None and self._may_prevent(each, failed))
            or subject.value_of(each, trial) == "cpu"
            or re.search("device|gpu|cuda", each.name)
            or re.search(rf"\bif [\w.]*\b{each.name}:\n.*\.cuda\(", subject.text)
            # A config may keep one size under two names, of which the module's parts read the other.
            or (each.name not in subject.text and "." in each.name and parameters.is_width(each.name))
        }
        devices = {each.name: ANY for each in subject.inputs if each.name == "device"}
        loosened = (
            trial.with_options(options)
            .with_inputs(devices)
            ._replace(any_state=bool(trial.cls) and failed.code != "tensor-dtype")
        )
        self.runner.top_up()
        is_sound = failed.python_errors <= self.search.probe.python_errors
        return is_sound and self.run(loosened).fails_like(failed)

    def _may_prevent(self, option: Parameter, failed: Outcome) -> bool:
        """Whether a caller could be expected to set an option that is None, so as to avoid the failure."""
        if re.search(_PICKS_A_KIND, option.name):
            return False
        if failed.code not in ("tensor-shape", "tensor-layout"):
            return True
        has_fallback = failed.in_layer and Usage.of(option.name, self.subject.text).has_fallback
        return not (has_fallback or failed.views_what_it_transposed or re.search(_KEEPS_SHAPES, option.name))

    def fails_for_all_sizes(self, failed: Outcome, least: int = 1) -> bool:
        """The same, for all inputs of these ranks and this batch size, and with any optional ones.

        With `least`, no dim becomes smaller than that.
        """

        def general(tensor: Input) -> Input:
            dims = tensor.dims and tuple(
                dim if (place == 0 and dim in (1, BATCH)) or (dim and dim < least) else None
                for place, dim in enumerate(tensor.dims)
            )
            # An index of unknown dtype could be a mask, which gives other shapes.
            keeps_dtype = failed.code == "tensor-dtype" or (tensor.dtype is INT64 and self.base.passed)
            return Input(dims, tensor.dtype if keeps_dtype else None, least=least)

        error = failed.failure and failed.failure.error
        if least == 1 and error and error.in_broadcast and BATCH in (error.expected, error.actual):
            # The batch is lined up with another dim, which would work only by the luck of a size of 1.
            return self.fails_regardless(failed)
        inputs = {name: general(tensor) for name, tensor in failed.trial.tensors.items()}
        optional = (
            each for each in self.subject.inputs if failed.trial.inputs.get(each.name, each.default) is None
        )
        # An option may widen a layer for an optional input.
        given = {each.name: ANY for each in optional if failed.code == "tensor-shape" and failed.layer_site}
        return self.fails_regardless(failed, failed.trial.with_inputs(inputs).with_inputs(given))

    def with_other_ranks(self, names: Iterable[str]) -> Iterator[Outcome]:
        """The runs in which one of these inputs has another rank that the code leaves open."""
        search = self.search
        ranks = {name: len(each.dims or ()) for name, each in self.base.trial.tensors.items()}
        for name in names:
            others = (rank for rank in search.ranks(name, search.probe) if rank != ranks[name])
            yield from (self.run(search.filled(search.probe, ranks | {name: rank})) for rank in others)

    def needs_placeholder_set(self, failed: Outcome) -> bool:
        """Whether it fails for a default such as `vocab_size=-1`, which the caller is to replace."""
        options = self.subject.options
        unset = {each.name: ANY for each in options if is_stand_in(each.default)}
        return bool(unset) and not self.run(failed.trial.with_options(unset)).fails_like(failed)

    def concrete(self, failed: Outcome) -> Outcome | None:
        """The same failure with inputs that a script can make."""
        self.runner.top_up()
        outcome = self.run(self.search.filled(failed))
        others = chain(self.search.dtype_changes(outcome), _led_like_the_first(outcome.trial, failed.trial))
        return next(
            (each for each in chain([outcome], map(self.run, others)) if each.fails_like(failed)), None
        )


def _led_like_the_first(filled: Trial, general: Trial) -> Iterator[Trial]:
    """An optional input often has a value for each sample or position of the first."""
    first, *_ = [each.dims or () for each in filled.tensors.values()] or [()]
    unshaped = [name for name, each in general.tensors.items() if each.dims is None]
    for rank in range(len(first), 0, -1) if unshaped else ():
        yield filled.with_inputs(
            {name: filled.tensors[name]._replace(dims=first[:rank]) for name in unshaped}
        )


def _mishaps(outcome: Outcome) -> tuple[bool, int]:
    return outcome.status == "refused", outcome.python_errors


def with_batch(trial: Trial, size: int, old: int | None = BATCH) -> Trial:
    batched = {name: each for name, each in trial.tensors.items() if each.dims and each.dims[0] == old}
    return trial.with_inputs(
        {name: each._replace(dims=(size, *(each.dims or ())[1:])) for name, each in batched.items()}
    )
