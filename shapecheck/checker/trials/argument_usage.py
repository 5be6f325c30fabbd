"""What the text of a class or a function does with one of its arguments. This only suggests what to try."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

ARRAY_MEMBERS = (
    r"(shape|ndim|dtype|m?T|reshape|transpose|flatten|squeeze|repeat|mean|sum|max|min|std|var|argmax"
    r"|sin|cos|tanh|relu|square|flip|roll|narrow|cumsum|cumprod|prod)\b"
)


@lru_cache(maxsize=8)
def code_of(text: str) -> str:
    """Without its docstrings and comments."""
    return re.sub(r"""(?s)("{3}|'{3}).*?\1|(?<!\S)#[^\n]*""", "", text)


class Usage(NamedTuple):
    """`word` matches each place where the argument is read."""

    word: str
    code: str

    @staticmethod
    def of(name: str, text: str) -> Usage:
        """It is also read as an attribute that holds it, or as the field of a config."""
        record, _, word = name.rpartition(".")
        word, code = re.escape(word), code_of(text)
        holders = re.findall(rf"(?m)self\.(\w+) = (?:[\w.]*{record}\.)?{word} *$", code)
        places = [word, *(rf"self\.{each}" for each in holders)]
        places += [rf"(?:self\.)?{record}\.{word}"] * bool(record)
        return Usage(rf"(?<![\w.])(?<!def )(?:{'|'.join(dict.fromkeys(places))})\b", code)

    def matches(self, pattern: str) -> bool:
        """`@` in the pattern stands for the argument."""
        return bool(re.search(pattern.replace("@", self.word), self.code))

    @property
    def is_called(self) -> bool:
        return self.matches(r"@\(")

    @property
    def has_members(self) -> bool:
        """Other than those of an array."""
        return self.matches(rf"""@(\.(?!{ARRAY_MEMBERS})\w|\[["'])|[(\s]\*\*@""")

    @property
    def is_iterated(self) -> bool:
        return self.matches(r"(\b(len|enumerate|zip|reversed)\(|[(\s]\*|for .* in )@(?![.\[])")

    @property
    def is_tested(self) -> bool:
        return self.matches(r"\b(if|not|and|or) @(:| and| or| else)")

    @property
    def is_computed_with(self) -> bool:
        return self.matches(r"@ ?([*/%+<>-]|==? \d)|\S ?[*/%+<>-] ?@|range\(@")

    @property
    def has_fallback(self) -> bool:
        """Whether the code puts another value in place of None."""
        return self.matches(r"= @ or |\(@, [\w.]+\)|@ is (not )?None else|if @ else|if @ is None:\s+@ = ")

    @property
    def sizes_a_layer(self) -> bool:
        return self.matches(r"\b(Linear|Conv(Transpose)?\dd|LSTM|GRU)(Cell)?\(\s*([\w.]+,\s*)?@[,)]")

    @property
    def least_length(self) -> int:
        """What its literal indices need."""
        places = map(int, re.findall(rf"{self.word}\[(-?\d)\]", self.code))
        return max((-place if place < 0 else place + 1 for place in places), default=0)

    @property
    def keys(self) -> list[str]:
        return list(
            dict.fromkeys(re.findall(rf"""{self.word}\[["']([A-Za-z_]\w*)["']\](?! = )""", self.code))
        )

    @property
    def unpacked_into(self) -> list[str]:
        found = re.search(rf"(?m)^[ (]*([\w.]+(?:, [\w.]+)+)\)? = {self.word} *$", self.code)
        return found[1].split(", ") if found else []

    @property
    def is_object(self) -> bool:
        """Whether it is called, has members of its own, or is taken apart."""
        is_taken_apart = self.least_length or self.is_iterated or self.unpacked_into
        return bool(self.is_called or self.has_members or is_taken_apart)
