"""Values for the arguments that neither a convention nor the file gives, from how the code uses them.

Such a value is kept only if a call passes with it. So it serves as a control, and its failure is no finding.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from shapecheck import limits
from shapecheck.checker.trials import parameters, subjects
from shapecheck.checker.trials.argument_usage import Usage
from shapecheck.checker.trials.experiment import Experiment, with_batch
from shapecheck.checker.trials.parameters import WIDTH, Parameter
from shapecheck.checker.trials.running import Runner
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import ANY, Code, Parts
from shapecheck.interpreter.values import MISSING, Class

_CONFIG = r"[\w.]*(?:Config|Cfg|Args|Arguments|Params|Options|Settings)\b"
_MOVES = r"\.(to|cuda)\("
_SEQUENCE = r"(?i)(\w+\.)?(Optional\[|Union\[)?(\w+\.)?(list|tuple|sequence|iterable|size)\b"
_ACTIVATION = r"(\w+_)?(act|activ\w*|nonlin\w*)(_(fn|func\w*|layer|cls|class|name|type))?"
_SHAPE = r"\w*(shape|(?<!kernel)_size|resolution|grid)|size"
_FRACTION = r"\w*(weight|lambda|rate|ratio|smoothing|decay|thresh\w*|radius|sigma|value|coef\w*|min|max)"
_NO_NUMBER = r"\w*(path|dir|file|name|device|type|mode|method|fn|func|cls|layer|model|module|net|args|norm)"
# The height and the width of the grid that a sequence of our length makes up, and the last dim.
_ARGUMENTS = {"h": 2, "height": 2, "w": 3, "width": 3, "dim": -1, "axis": -1}


def improved(plain: Experiment) -> Experiment:
    """The first experiment with hunches that passes, or else the one that leaves those arguments unknown."""
    runner, base, errors = plain.runner, plain.base, plain.search.probe.python_errors
    if base.status == "unknown" or (base.passed and base.trial.is_complete and not errors):
        return plain
    tried, steps = [plain.subject.first], runner.steps
    try:
        for subject in _with_hunches(runner, plain):
            is_affordable = len(tried) <= limits.HUNCHES_TRIED and runner.steps > 2 * plain.cost
            if is_affordable and subject.first not in tried:
                tried.append(subject.first)
                # A batch of which the code moves a part may come on the CPU.
                is_moved = subject.inputs != plain.subject.inputs and re.search(_MOVES, subject.body)
                bold = Experiment(runner, subject, may_be_on_gpu=plain.may_be_on_gpu and not is_moved)
                is_sound = bold.base.ops and bold.base.python_errors <= errors
                if is_sound and (bold.base.passed or bold.base.views_what_it_transposed or _takes_one(bold)):
                    return bold
        return plain
    finally:
        # Only one search counts against the budget of the variations.
        runner.steps = steps


def _takes_one(experiment: Experiment) -> bool:
    """A batch of one that passes is a control too."""
    return experiment.base.failed and experiment.run(with_batch(experiment.base.trial, 1)).passed


def _with_hunches(runner: Runner, plain: Experiment) -> Iterator[Subject]:
    subject, probe = _with_configs(runner, plain.subject), plain.search.probe
    unknown = [each for each in subject.options if subject.first.options.get(each.name) is ANY]
    values = (subject.value_of(each, subject.first) for each in subject.options)
    lengths = [len(each) for each in values if isinstance(each, (list, tuple)) and len(each) > 1]
    for length in dict.fromkeys((*lengths[:1], 2, 3, 4)):
        bold = subjects.with_guesses(
            subject, {each.name: _option(each, subject.text, length) for each in unknown}
        )
        yield (bold := _with_inputs(bold, plain, length))
        if probe.status == "refused" or probe.python_errors:
            yield subjects.with_guesses(bold, _unset_sizes(subject))


def _unset_sizes(subject: Subject) -> dict[str, object]:
    """The code may insist on a size whose default is None."""
    unset = (each for each in subject.options if subject.value_of(each, subject.first) is None)
    sizes = {each.name: parameters.guess(each, subject.text) for each in unset}
    return {name: size for name, size in sizes.items() if type(size) is int and size > 1}


def _with_configs(runner: Runner, subject: Subject) -> Subject:
    """An option whose annotation names a class of settings gets an instance of it."""
    for option in subject.options:
        names = re.findall(_CONFIG, option.annotation)
        if names and subject.first.options.get(option.name) is ANY and "." not in option.name:
            cls = runner.evaluate(names[-1])
            if type(cls) is Class and not cls.hooks and not cls.module.source.internal:
                subject = subjects.with_record(subject, option, names[-1], cls)
    return subject


def _option(option: Parameter, text: str, length: int) -> object:
    name, usage = option.name.rpartition(".")[2], Usage.of(option.name, text)
    if name == "norm_layer":
        return Code("torch.nn.BatchNorm2d" if "Conv2d" in text else "torch.nn.LayerNorm")
    if not re.fullmatch(_ACTIVATION, name):
        value = _literal(option._replace(name=name), usage, length)
        return None if value is ANY and re.search(r"^Optional\[|\| None$", option.annotation) else value
    if re.search(r"\bstr\b", option.annotation):
        return "relu"
    if re.search(r"(?i)\btype\b", option.annotation) or usage.matches(r"@\((\)|inplace|\*\*)"):
        return Code("torch.nn.ReLU")
    return Code("torch.nn.ReLU()") if usage.is_called or "Module" in option.annotation else ANY


def _literal(parameter: Parameter, usage: Usage, length: int) -> object:
    """A number, a flag, or a list of numbers."""
    name, annotation = parameter.name, parameter.annotation.removeprefix("Any")
    is_plain = re.search(r"\b(int|float|bool|Size)\b|^(?i:list|tuple|sequence|)$", annotation)
    if (
        usage.is_called
        or usage.has_members
        or not is_plain
        or re.search("Tensor|Callable|[dD]ict", annotation)
    ):
        return ANY
    if listed := re.search(r"(?i)tuple\[(\w+(?:, \w+)+)\]", annotation):
        return _numbers(parameter, usage, listed[1].count(",") + 1)
    is_plural = (
        re.fullmatch(r"\w*(_list|sizes|scales|dims|rates|strides)", name) and not usage.is_computed_with
    )
    is_list = usage.is_object or usage.matches(r"@\[|\b(list|tuple|sum|prod)\(@\)") or is_plural
    if re.match(_SEQUENCE, annotation) or (is_list and not annotation):
        return _numbers(parameter, usage, len(usage.unpacked_into) or max(length, usage.least_length))
    if "bool" in annotation or (not annotation and usage.is_tested and not usage.is_computed_with):
        return False
    return ANY if not annotation and re.fullmatch(_NO_NUMBER, name) else _number(parameter, usage)


def _number(parameter: Parameter, usage: Usage) -> object:
    name, annotation = parameter.name, parameter.annotation
    for word in (name, name.removesuffix("_list").removesuffix("s")):
        if (usual := parameters.usual_value(word)) is not ANY:
            return usual
    if usage.sizes_a_layer:
        return WIDTH
    is_fraction = re.fullmatch(_FRACTION, name) and "sample" not in name and "int" not in annotation
    return 0.1 if is_fraction or "float" in annotation else 2


def _numbers(parameter: Parameter, usage: Usage, length: int) -> Sequence[object]:
    if re.fullmatch(_SHAPE, parameter.name):
        side = 4 if re.search("patch|window|grid", parameter.name) else 32
        has_channels = length > 2 and parameter.name.endswith("shape") and "3d" not in usage.code
        return (3, *[side] * (length - 1)) if has_channels else (side,) * length
    item = _number(parameter, usage)
    are_widths = item == WIDTH or re.search("mlp|hidden|units", parameter.name)
    items = [WIDTH // 2 * 2**place for place in range(length)] if are_widths else [item] * length
    return tuple(items) if re.search("(?i)tuple", parameter.annotation) else items


def _with_inputs(subject: Subject, plain: Experiment, length: int) -> Subject:
    """For the arguments of the call that are no tensors."""
    filled = plain.search.filled(plain.search.probe).inputs
    for each in subject.inputs:
        usage, is_unknown = Usage.of(each.name, subject.body), filled.get(each.name) is ANY
        if not each.is_required or (plain.base.passed and not is_unknown):
            continue
        if names := _part_names(each, usage, length):
            taken = {other.name for other in subject.inputs}
            names = [
                f"{each.name}[{place}]" if name in taken or name[0] == "_" or "." in name else name
                for place, name in enumerate(names)
            ]
            annotation = (
                "Tensor" if "Tensor" in each.annotation or not usage.keys + usage.unpacked_into else ""
            )
            parts = [Parameter(name, annotation, MISSING) for name in names]
            subject = subjects.with_parts(subject, each.name, Parts(tuple(names), tuple(usage.keys)), parts)
        elif is_unknown and not parameters.is_tensor(each, subject.body):
            value = (
                [1] if each.name == "dims" else _ARGUMENTS.get(each.name.lower()) or _literal(each, usage, 2)
            )
            subject = subject._replace(first=subject.first.with_inputs({each.name: value}))
    return subject


def _part_names(parameter: Parameter, usage: Usage, length: int) -> list[str]:
    """If an argument holds tensors, what the code calls each of them, or else "_"."""
    holds_tensors = re.match(rf"{_SEQUENCE}\[.*Tensor", parameter.annotation)
    is_size = re.fullmatch(f"{_SHAPE}|dims|padding", parameter.name) or usage.matches(r"if @\[\d\] [=!<>]")
    if parameters.is_tensor(parameter, re.sub(rf"{usage.word}\[", "_[", usage.code)):
        return []
    if usage.keys or not (holds_tensors or (not parameter.annotation and not is_size)):
        return usage.keys
    is_list = (
        holds_tensors or usage.is_iterated or usage.least_length or usage.matches(r"\b(cat|stack)\(@[,)]")
    )
    return usage.unpacked_into or ["_"] * max(length, usage.least_length) * bool(is_list)
