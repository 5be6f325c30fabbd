"""The other values that are tried for a module's options and for the optional arguments of a call."""

from __future__ import annotations

import re
from itertools import cycle, zip_longest
from typing import Literal, NamedTuple

from shapecheck import limits
from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.parameters import Parameter
from shapecheck.checker.trials.subjects import Subject
from shapecheck.checker.trials.trial import Input, Trial

RGB = 3
# Sizes that change in one run get different factors, so that equal ones come apart.
_FACTORS = (3, 5, 7, 11, 13, 17, 19, 23)
_HEADS = r"(\w+_|n)?heads?"
_KV_HEADS = r"\w*(kv|key_value)_heads?"
_WINDOWS = r"kernel(_size)?|ksize|dilation"


class Change(NamedTuple):
    """Another value for an option of the constructor, or with `of_call`, for an argument of the call.

    A "size" may change the sizes that the inputs need. A "window" changes the sizes of an image or a signal.
    """

    name: str
    old: object
    new: object
    of_call: bool
    kind: Literal["setting", "size", "window"] = "setting"

    @property
    def is_size(self) -> bool:
        return self.kind == "size"

    def __str__(self) -> str:
        return f"{self.name} given" if isinstance(self.new, Input) else f"{self.name}={self.new!r}"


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
        if type(value) is bool:
            if "pretrained" not in name and not _only_tunes_layers(name, subject.text):
                flags[value].append(Change(name, value, not value, of_call))
        elif _is_off(name, value, subject.text):
            flags[False].append(Change(name, value, 0.5 if type(value) is float else 2, of_call))
        elif not of_call and (size := _other_size(each, value, next(factors), subject)):
            numbers.append(Change(name, value, size, of_call, "size"))
        elif not of_call and value in (1, 3) and re.fullmatch(_WINDOWS, name):
            numbers.append(Change(name, value, value + 2, of_call, "window"))
        elif value is None and of_call and _is_optional_tensor(each, subject.body):
            given.append(Change(name, value, Input(), of_call))
        elif (value is None or type(value) is str) and not re.search(r"(\b|_)init", name):
            others = parameters.compared_values(each, subject.text)
            others = others or parameters.documented_values(each, subject.text)
            others = others or ["none"] * (name == "reduction" and value == "mean")
            others = [other for other in others if other != value][: limits.CHOICES_TRIED]
            choices.append([Change(name, value, other, of_call) for other in others])
    rounds = zip_longest(flags.values(), zip_longest(*choices), fillvalue=())
    return [[*flipped, *filter(None, chosen)] for flipped, chosen in rounds], numbers, given


def _other_size(option: Parameter, value: object, factor: int, subject: Subject) -> int | None:
    name = option.name.rpartition(".")[2]
    if value is None:
        # It stands for another size, unless it is given.
        is_number = re.search(rf"\b{name}( or |, \w+\)| is (not )?None else| if )", subject.text)
        if not is_number or re.search(r"(?i)list|tuple|sequence", option.annotation):
            return None
        is_width = parameters.is_width(name) and name != "size"
        return 2 if re.fullmatch(_KV_HEADS, name) else parameters.WIDTH * factor if is_width else None
    if type(value) is not int or value < 1:
        return None
    if parameters.is_depth(name):
        return 2 if value == 1 else None
    if re.fullmatch(_HEADS, name):
        return value // 2 if value % 4 == 0 else None
    if re.fullmatch(r"(n|num)_?(class|classes|labels)", name):
        return value + factor
    if value > 1 and parameters.is_width(name):
        return value + 1 if value == RGB else value * factor
    return None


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
