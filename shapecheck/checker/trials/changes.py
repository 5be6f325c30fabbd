"""The other values that are tried for a module's options and for the optional arguments of a call."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import cycle, zip_longest
from typing import Literal, NamedTuple

from shapecheck import limits
from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.argument_usage import Usage
from shapecheck.checker.trials.parameters import Parameter
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import Input, Trial

RGB = 3
# Sizes that change in one run get different factors, so that equal ones come apart.
_FACTORS = (3, 5, 7, 11, 13, 17, 19, 23)
_HEADS = r"(\w+_|n)?heads?"
_KV_HEADS = r"\w*(kv|key_value)_heads?"
_RATIOS = (
    r"(\w+_)?(expansion|expand|mult|multiplier|reduction)(_(ratio|rate|factor))?"
    r"|(\w+_)?(mlp|ffn?|inner|hidden|widen)_(ratio|factor)"
)
_WINDOWS = r"(\w+_)?kernel(_size)?|ksize|dilation"
_OPTIONAL_FLAG = r"(\w+\.)?Optional\[bool\]|bool( \| None)?"
_COUNTS = r"(n|num)_\w+"


class Change(NamedTuple):
    """Another value for an option of the constructor, or with `of_call`, for an argument of the call.

    A "size" may change the sizes that the inputs need. A "window" changes the sizes of an image or a signal.
    """

    name: str
    old: object
    new: object
    of_call: bool
    kind: Literal["setting", "size", "window", "input"] = "setting"

    @property
    def is_size(self) -> bool:
        return self.kind == "size"

    def __str__(self) -> str:
        return f"{self.name} given" if self.kind == "input" else f"{self.name}={self.new!r}"


def applied(changes: Sequence[Change], trial: Trial) -> Trial:
    trial = trial.with_options({each.name: each.new for each in changes if not each.of_call})
    return trial.with_inputs({each.name: each.new for each in changes if each.of_call})


def changes_of(subject: Subject, base: Trial) -> tuple[list[list[Change]], list[Change], list[Change]]:
    """Groups of flags and choices that can change together; numbers; and optional tensors."""
    factors = cycle(_FACTORS)
    flags: dict[bool, list[Change]] = {False: [], True: []}
    choices: list[list[Change]] = []
    numbers, given = [], []
    listed = [(each, subject.value_of(each, base), False) for each in subject.options]
    listed += [(each, base.inputs.get(each.name, each.default), True) for each in subject.inputs]
    for each, value, of_call in listed:
        name = each.name
        if type(value) is bool or (value is None and re.fullmatch(_OPTIONAL_FLAG, each.annotation)):
            # What is tested with `is not False` may be a number otherwise.
            is_flag = not Usage.of(name, subject.text).matches("@ is not False")
            if is_flag and "pretrained" not in name and not _only_tunes_layers(name, subject.text):
                flags[bool(value)].append(Change(name, value, not value, of_call))
        elif _is_off(name, value, subject.text):
            flags[False].append(Change(name, value, 0.5 if type(value) is float else 2, of_call))
        elif not of_call and (size := _other_size(each, value, next(factors), subject)):
            numbers.append(Change(name, value, size, of_call, "size"))
        elif not of_call and value in (1, 3) and re.fullmatch(_WINDOWS, name):
            numbers.append(Change(name, value, value + 2, of_call, "window"))
        elif not of_call and value == 1 and _is_tested_stride(each, subject.text):
            numbers.append(Change(name, value, 2, of_call, "window"))
        elif not of_call and value in (None, 0, 1) and _is_count(each):
            flags[False].append(Change(name, value, 2, of_call))
        elif type(value) is int:
            choices.append(_choices(each, value, _compared_numbers(each, subject.text), of_call))
        elif of_call and isinstance(value, (tuple, list)) and [*map(type, value)] == [int]:
            choices.append([Change(name, value, type(value)((*value, value[0] + 1)), of_call)])
        elif value is None and (number := _optional_number(each, subject.text)):
            flags[False].append(Change(name, value, number, of_call))
        elif value is None and of_call and _is_optional_tensor(each, subject.body):
            given.append(Change(name, value, Input(), of_call, "input"))
        elif (value is None or type(value) is str) and not re.search(r"(\b|_)init", name):
            choices.append(_choices(each, value, _strings(each, value, subject.text), of_call))
    rounds = zip_longest(flags.values(), zip_longest(*choices), fillvalue=())
    return [[*flipped, *filter(None, chosen)] for flipped, chosen in rounds], numbers, given


def _choices(option: Parameter, value: object, listed: Sequence[object], of_call: bool) -> list[Change]:
    others = [other for other in listed if other != value][: limits.CHOICES_TRIED]
    return [Change(option.name, value, other, of_call) for other in others]


def _strings(option: Parameter, value: object, text: str) -> list[str]:
    listed = parameters.compared_values(option, text) or parameters.documented_values(option, text)
    return listed or ["none"] * (option.name == "reduction" and value == "mean")


def _compared_numbers(option: Parameter, text: str) -> list[int]:
    """Those that take the code down another branch, as 2 does for `if ratio > 1`."""
    usage = Usage.of(option.name, text)
    found = re.findall(rf"\b(?:if|elif|and|or) {usage.word} (==|!=|>) ([1-9]\d?)\b(?!\.)", usage.code)
    return list(
        dict.fromkeys(int(text) + (test == ">" or (test, text) == ("!=", "1")) for test, text in found)
    )


def _optional_number(option: Parameter, text: str) -> object:
    """For one that turns a part of the code on."""
    if not re.fullmatch(r"(\w+\.)?Optional\[(int|float)\]|(int|float)( \| None)?", option.annotation):
        return None
    is_tested = Usage.of(option.name, text).matches(r"\bif (exists\()?@(\)?:| is not None)")
    kind = "float" if "float" in option.annotation else "int"
    number = parameters.guess(option._replace(annotation=kind), "") if is_tested else None
    # A factor of 1 would turn nothing on.
    return 2 if number == 1 else number


def _other_size(option: Parameter, value: object, factor: int, subject: Subject) -> object:
    name = option.name.rpartition(".")[2]
    is_width = parameters.is_width(name) or Usage.of(option.name, subject.text).sizes_a_layer
    if value is None or (type(value) is int and value == 0 and re.search(rf"\b{name} or ", subject.text)):
        # It stands for another size or for no layer, unless it is given.
        is_number = re.search(rf"\b{name}( or |, \w+\)| is (not )?None| if )|exists\({name}\)", subject.text)
        if not is_number or re.search(r"(?i)list|tuple|sequence", option.annotation):
            return None
        is_width = is_width and name != "size"
        return 2 if re.fullmatch(_KV_HEADS, name) else parameters.WIDTH * factor if is_width else None
    if type(value) is list or type(value) is tuple:
        are_widths = parameters.is_widths(name) and all(type(each) is int and each > RGB for each in value)
        return type(value)(each * factor for each in value) if are_widths else None
    if isinstance(value, (int, float)) and value >= 1 and re.fullmatch(_RATIOS, name):
        return value * 2
    if type(value) is not int or value < 1 or "batch" in name:
        return None
    if parameters.is_depth(name):
        return {1: 2, 2: 1}.get(value)
    if re.fullmatch(_HEADS, name):
        return value // 2 if value % 4 == 0 else 2 if value == 1 else None
    if re.fullmatch(r"(n|num)_?(class|classes|labels)", name):
        return value + factor
    if is_width and (value > 1 or parameters.is_input_width(name)):
        return value + 1 if value in (1, RGB) else value * factor
    return None


def _is_tested_stride(option: Parameter, text: str) -> bool:
    """Other code may be meant for a stride of 1 alone."""
    is_named = re.fullmatch(r"\w+_strides?", option.name)
    return bool(is_named or (option.name == "stride" and _compared_numbers(option, text)))


def _is_count(option: Parameter) -> bool:
    is_number = not option.annotation or re.search(r"\bint\b(?!\]\])", option.annotation)
    return bool(is_number and re.fullmatch(_COUNTS, option.name))


def _is_off(name: str, value: object, text: str) -> bool:
    """Whether it is a zero that turns a part of the code off, other than a dropout."""
    is_zero = type(value) in (int, float) and value == 0 and "drop" not in name
    return is_zero and bool(re.search(rf"\b{name.rpartition('.')[2]} > 0", text))


def _only_tunes_layers(flag: str, text: str) -> bool:
    """As in `Linear(n, n, bias=flag)`. That changes nothing that a layer takes or gives."""
    rest = re.sub(rf"\b(\w*bias|\w*affine|inplace) ?= ?(self\.)?{flag}\b", "", text)
    uses = rf"(\b(if|not|and|or|else)|[=(,*+]) ?(self\.)?{flag}\b(?! ?[:=][^=])"
    return rest != text and not re.search(uses, rest)


def _is_optional_tensor(parameter: Parameter, body: str) -> bool:
    is_indexed = not parameter.annotation and re.search(rf"\b{parameter.name}\[\w+\]", body)
    return (parameters.is_tensor(parameter, body) and not is_indexed) or (
        not parameter.annotation and parameter.name.endswith("mask")
    )
