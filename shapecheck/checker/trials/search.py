"""Finds inputs that a module or a function accepts.

A run with unknown inputs reveals the sizes that the first layers need. The rest are filled with typical
values. Each failure suggests what to change, and the run that got furthest is built on first.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations

from shapecheck import limits
from shapecheck.algebra.compare import substitute
from shapecheck.algebra.dtypes import BOOL, COMPLEX64, FLOAT32, INT64, DType
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, Size, Symbol, symbol_of
from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.argument_usage import Usage
from shapecheck.checker.trials.outcome import Outcome
from shapecheck.checker.trials.running import Runner
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import ANY, Input, Parts, Trial
from shapecheck.interpreter.values import Unknown

# These equal few sizes that a layer has, so a dim that is mistaken for another shows.
BATCH, LENGTH = 5, 6
_SIDES = (96, 224, 32, 28, 256)
_LENGTHS = (LENGTH, 96, 384, 4096)
_LONG, _TOO_SHORT = 16_000, r"reflect|has a window of"
_INDICES = (
    r"\w*(ids?|idx|index|indices|tokens?|labels?|lengths?|lens|positions?)|text|edges?|\w*senders|receivers"
)
_IMAGES = r"(?i)2d|im(g|age)|pixel|interpolate|\b(h, ?w|height)\b"
_NUMBERS = r"\w*(range|temperature|eps|threshold|factor|logit_scale)"
_TARGETS = r"\w*(targets?|labels?)|y(_true)?|gt"
_ONE_EACH = r"t|ts|\w*(time|times|timesteps?|sigmas?|levels?|lengths?|lens|labels?)"


class Search:
    """`probe` is the run with unknown inputs."""

    def __init__(self, runner: Runner, subject: Subject, trial: Trial) -> None:
        self.runner = runner
        self.subject = subject
        self.probe = runner.run(trial)
        required = [each.name for each in subject.inputs if each.name in trial.inputs]
        self._documented = parameters.documented_shapes(required, subject.documentation())

    def best(self) -> Outcome:
        """A run that passed, or else the one that got furthest."""
        if not self.probe.passed:
            return self.probe
        outcomes: list[Outcome] = []
        frontier: list[tuple[float, Iterator[Trial]]] = [(-1, iter([self.filled(self.probe)]))]
        while frontier and len(outcomes) < limits.INPUTS_TRIED:
            progress, trials = frontier[-1]
            trial = next(trials, None)
            if trial is None:
                frontier.pop()
            elif all(trial != tried.trial for tried in outcomes):
                outcome = self.runner.run(trial)
                if outcome.python_errors > self.probe.python_errors:
                    outcome = outcome._replace(status="refused", ops=())
                if outcome.status in ("passed", "unknown") or outcome.code == "tensor-device":
                    return outcome
                if outcome.views_what_it_transposed:
                    # Another input could pass only by having a dim of 1, or by taking another branch.
                    return outcome
                is_new_rank = all(ranks_of(trial) != ranks_of(tried.trial) for tried in outcomes)
                outcomes.append(outcome)
                # An op that has taken the dtypes, and fails on the shapes, is half done.
                reached = len(outcome.ops) + 0.5 * (outcome.code != "tensor-dtype")
                if reached > progress:
                    frontier.append((reached, self._next_trials(outcome)))
                elif is_new_rank and (reached == progress or outcome.rejects_input):
                    frontier.append((progress, islice(self._resized(outcome), 1)))
        return max(outcomes, key=lambda outcome: len(outcome.ops))

    def filled(self, outcome: Outcome, ranks: Mapping[str, int] = {}, scale: int = 0) -> Trial:
        """The outcome's trial, with a concrete tensor for each unknown one. `scale` picks other sizes."""
        inputs, chosen, named = {}, dict[Symbol, int](), dict[str, int]()
        for name, value in outcome.trial.inputs.items():
            if isinstance(value, Input) or (value is ANY and self._is_tensor(name, outcome)):
                known = value if isinstance(value, Input) else Input()
                dtype = known.dtype or _dtype_for(name)
                rank = ranks.get(name, self.ranks(name, outcome)[0])
                typical = self._typical(rank, name in outcome.batched, dtype, scale)
                typical = (1,) if rank == 1 and re.fullmatch(_NUMBERS, name) else typical
                typical = _as_documented(self._documented.get(name, []), typical, named)
                dims = _concrete(outcome.shapes.get(name, Shape.unknown()), typical, chosen)
                inputs[name] = known._replace(dims=dims, dtype=dtype)
        return outcome.trial.with_inputs(inputs)

    def typed_like(self, trial: Trial) -> Outcome:
        """The probe, with the dtypes of a trial's inputs."""
        dtypes = {name: Input(dtype=tensor.dtype) for name, tensor in trial.tensors.items()}
        return self.probe._replace(trial=self.probe.trial.with_inputs(dtypes))

    def ranks(self, name: str, outcome: Outcome) -> list[int]:
        """The ranks that an input may have, the likeliest first."""
        shape = outcome.shapes.get(name, Shape.unknown())
        least = len(shape.known_dims)
        if not shape.run or name in outcome.batched:
            return [outcome.batched.get(name, least)]
        if re.fullmatch(_ONE_EACH, name) or re.fullmatch(_NUMBERS, name):
            usual: tuple[int, ...] = (1, 2, 3)
        elif _dtype_for(name) is not FLOAT32:
            usual = (2, 1, 3, 4)
        else:
            takes_images = not shape.tail and re.search(_IMAGES, self.subject.text)
            # A batch norm would take the positions of a sequence for its channels.
            takes_vectors = shape.tail and "BatchNorm1d" in self.subject.text
            usual = (4, 3, 2, 1) if takes_images else (2, 3, 4, 1) if takes_vectors else (3, 2, 4, 1)
        # One dim is the batch.
        ranks = dict.fromkeys((len(self._documented.get(name, [])), *usual, 5))
        return [rank for rank in ranks if rank and rank >= least + (not shape.head)] or [least]

    def is_sure_of_ranks(self, trial: Trial) -> bool:
        """Whether the code or its documentation gives the rank of each input."""
        ranks = ranks_of(trial)
        return all(
            rank == len(self._documented.get(name, ())) or [rank] == self.ranks(name, self.probe)
            for name, rank in ranks.items()
        )

    def dtype_changes(self, failed: Outcome) -> Iterator[Trial]:
        for name in failed.inputs_behind(failed.operands) if failed.code == "tensor-dtype" else ():
            tensor = failed.trial.tensors[name]
            if tensor.dims == (BATCH, LENGTH, parameters.WIDTH) and 2 in self.ranks(name, self.probe):
                # Tokens have no width.
                yield failed.trial.with_inputs({name: Input((BATCH, LENGTH), INT64)})
            wants_complex = failed.finding and "a complex input" in failed.finding.message
            usual = (COMPLEX64,) if wants_complex else (INT64, FLOAT32, BOOL)
            others = (dtype for dtype in usual if dtype is not tensor.dtype)
            yield from (failed.trial.with_inputs({name: tensor._replace(dtype=dtype)}) for dtype in others)

    def _is_tensor(self, name: str, outcome: Outcome) -> bool:
        parameter = next(each for each in self.subject.inputs if each.name == name)
        if parameters.is_tensor(parameter, self.subject.body):
            return True
        if name.endswith(("device", "dtype")):
            return False
        value = outcome.arguments.get(name)
        if parameter.annotation not in ("", "Any") or type(value) is not Unknown or value.size is not None:
            return False
        is_key = name == "k" and "q" in outcome.trial.inputs
        is_number = value.test is not None or not (is_key or parameters.guess(parameter, "") is ANY)
        return name in outcome.shapes or not (is_number or Usage.of(name, self.subject.body).is_object)

    def _typical(self, rank: int, batched: bool, dtype: DType, scale: int) -> tuple[int, ...]:
        stated = self.subject.image_sizes(self.probe.trial)
        sides = list(dict.fromkeys([*stated, *_SIDES]))
        side, length = sides[min(scale, len(sides) - 1)], _LENGTHS[min(scale + batched, len(_LENGTHS) - 1)]
        width = parameters.WIDTH if dtype is FLOAT32 else length
        channels = 3 if stated or scale % 2 else width
        rest = {3: (width, length) if batched else (length, width), 4: (channels, side, side)}
        return (BATCH, *rest.get(rank, (width, *[side if side in stated else min(side, 32)] * rank)))[:rank]

    def _next_trials(self, failed: Outcome) -> Iterator[Trial]:
        trial, probe = failed.trial, self.probe
        names = failed.inputs_behind(failed.operands) or list(reversed(trial.tensors))
        yield from self.dtype_changes(failed)
        if failed.code == "tensor-dtype":
            return
        ranks = ranks_of(trial)
        changes = [{name: rank} for name in names for rank in self.ranks(name, probe) if rank != ranks[name]]
        # Inputs of one dtype often share a rank.
        for dtype in dict.fromkeys(trial.tensors[name].dtype for name in names):
            alike = [name for name in names if trial.tensors[name].dtype is dtype]
            shared = (
                rank
                for rank in self.ranks(alike[0], probe)
                if all(rank in self.ranks(name, probe) for name in alike)
            )
            changes[:0] = [dict.fromkeys(alike, rank) for rank in shared if rank < 5 and alike[1:]]
        typed = self.typed_like(trial)
        for parts in (each for each in trial.inputs.values() if isinstance(each, Parts) and not each.keys):
            if all(name in ranks and 4 in self.ranks(name, probe) for name in parts.names):
                maps = self.filled(typed, ranks | dict.fromkeys(parts.names, 4))
                yield from (maps, _as_pyramid(maps, parts.names), _as_pyramid(maps, parts.names[::-1]))
        rescaled = (self.filled(typed, ranks, scale) for scale in range(1, len(_SIDES)))
        if failed.status == "refused" and failed.finding and re.search("%|divisible", failed.finding.message):
            yield from islice(rescaled, 2)
        resized = self._resized(failed)
        yield from islice(resized, 2)
        if failed.status == "refused":
            yield from _made_alike(failed)
        yield from _as_labels(failed)
        yield from self._solved(failed)
        yield from (self.filled(typed, ranks | change) for change in changes)
        yield from resized
        yield from rescaled

    def _solved(self, failed: Outcome) -> Iterator[Trial]:
        """Once the ranks are fixed, a run may reveal sizes that the probe could not."""
        if (
            not (failed.finding and (failed.in_layer or failed.status == "refused"))
            or failed.wants_other_rank
        ):
            return
        tensors = failed.trial.tensors
        free = {
            name: each._replace(dims=tuple(dim if dim == BATCH else None for dim in each.dims or ()))
            for name, each in tensors.items()
        }
        general = self.runner.run(failed.trial.with_inputs(free))
        if len(general.ops) > len(failed.ops):
            yield self.filled(general)

    def _resized(self, failed: Outcome) -> Iterator[Trial]:
        """Gives a made-up size the value that ends the clash, if the size that clashed grows with it."""
        error = failed.failure.error if failed.failure else None
        sides = [
            int(side)
            for side in ((error.expected, error.actual) if error else ())
            if isinstance(side, int) and side > 0
        ]
        free = [
            (name, old)
            for name in failed.inputs_behind(failed.operands)
            for old in dict.fromkeys(reversed((failed.trial.tensors[name].dims or ())[1:]))
            if old and old not in self.probe.shapes.get(name, Shape()).known_dims
        ]
        if error and re.search(_TOO_SHORT, str(error)):
            changes = [
                (name, old, _LONG) for name, old in free[:1] if len(failed.trial.tensors[name].dims or ()) < 4
            ]
        elif len(sides) == 2:
            changes = [
                (name, old, sum(sides) - old) for name, old in free if old in sides and BATCH not in sides
            ]
            changes += [(name, old, new) for name, old in free for new in _scaled(failed, name, old, *sides)]
        else:
            return
        tensors = failed.trial.tensors
        for name, old, new in changes:
            batch, *dims = tensors[name].dims or (0,)
            resized = (batch, *(new if dim == old else dim for dim in dims))
            twins = [other for other in tensors if tensors[other].dims == tensors[name].dims]
            for group in [twins, [name]] if twins[1:] and new != _LONG else [twins]:
                yield failed.trial.with_inputs({each: tensors[each]._replace(dims=resized) for each in group})


def _as_pyramid(trial: Trial, names: Sequence[str]) -> Trial:
    """In a list of feature maps, each is often half as large as the one before it."""
    for level, name in enumerate(names):
        batch, channels, *sides = trial.tensors[name].dims or ()
        dims = (batch, channels, *(max((side or 1) >> level, 1) for side in sides))
        trial = trial.with_inputs({name: trial.tensors[name]._replace(dims=dims)})
    return trial


def _scaled(failed: Outcome, name: str, old: int, wanted: int, got: int) -> list[int]:
    """As for a layer that takes a flattened image, or two inputs side by side."""
    times = (failed.trial.tensors[name].dims or ()).count(old)
    scaled = old * (wanted / got) ** (1 / times)
    sizes = [round(scaled)] if abs(scaled - round(scaled)) < 1e-6 else []
    sizes += [old + wanted - got] if times == 1 and len(failed.trial.tensors) > 1 else []
    return [size for size in sizes if size > 1] if failed.in_layer or failed.is_of_reshape else []


def _as_labels(failed: Outcome) -> Iterator[Trial]:
    """A target often lacks the scores' dim of classes, and so does whatever has its shape."""
    (_, scores), *others = failed.trial.tensors.items() or [("", Input())]
    target = next((tensor.dims for name, tensor in others if re.fullmatch(_TARGETS, name)), None)
    if target and scores.dims and scores.dims[1:]:
        alike = {name: each for name, each in others if each.dims == target or "mask" in name}
        for dims in dict.fromkeys([scores.dims[:1] + scores.dims[2:], scores.dims[:-1]]):
            yield failed.trial.with_inputs({name: each._replace(dims=dims) for name, each in alike.items()})


def _made_alike(failed: Outcome) -> Iterator[Trial]:
    """Code often insists that two inputs have one shape."""
    tensors = failed.trial.tensors
    for one, other in permutations(failed.inputs_behind(failed.operands)[:2], 2):
        yield failed.trial.with_inputs({one: tensors[one]._replace(dims=tensors[other].dims)})


def ranks_of(trial: Trial) -> dict[str, int]:
    return {name: len(tensor.dims or ()) for name, tensor in trial.tensors.items()}


def _dtype_for(name: str) -> DType:
    return BOOL if "mask" in name else INT64 if re.fullmatch(_INDICES, name) else FLOAT32


def _as_documented(dims: list[int | str], typical: tuple[int, ...], named: dict[str, int]) -> tuple[int, ...]:
    """Dims with one name get one size."""
    if len(dims) != len(typical):
        return typical
    return tuple(
        dim or 1 if isinstance(dim, int) else named.setdefault(dim, usual)
        for dim, usual in zip(dims, typical)
    )


def _concrete(shape: Shape, typical: tuple[int, ...], chosen: dict[Symbol, int]) -> tuple[int, ...]:
    """Each symbol takes the typical size of the first dim that it is met in."""
    gap: list[Size | None] = [None] * (len(typical) - len(shape.known_dims))
    pairs = list(zip([*shape.head, *gap, *shape.tail], typical))
    for size, usual in pairs:
        if isinstance(size, Poly):
            for symbol in size.symbols:
                chosen.setdefault(symbol, max(usual if symbol_of(size) else 4, symbol.minimum or 1))
    sizes = (usual if size is None else substitute(size, chosen.get) for size, usual in pairs)
    return tuple(
        int(size) if isinstance(size, int) and size > 0 else usual for size, usual in zip(sizes, typical)
    )
