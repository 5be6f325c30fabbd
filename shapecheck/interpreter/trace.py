"""What one run of a script has shown about how else it could be launched."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from shapecheck.interpreter.frames import Frame
    from shapecheck.scenario import Outcome
    from shapecheck.source.source import Source


class Option(NamedTuple):
    """The word that gives it a value is `prefix` and that value. A switch has just one other choice, "".

    `value` is None unless it is a known bool, number or string.
    """

    name: str
    prefix: str
    value: object
    choices: tuple[str, ...]


class Ending(NamedTuple):
    """The number of findings before an error, and its description if the project's own code raised it."""

    findings: int
    description: str | None


class Trace:
    def __init__(self) -> None:
        self.steps = 0
        # The fields of the scenario that the program has asked about.
        self.consulted: set[str] = set()
        self.options: dict[str, Option] = {}
        # The options whose values have become sizes.
        self.sizes: set[str] = set()
        # The `if`s and the like that were met, each with its latest frame.
        self.branches: dict[ast.If | ast.IfExp | ast.Match, Frame] = {}
        # The places where an op gave a result of known rank.
        self.ops: dict[ast.AST, Source] = {}
        # Of those, where all its sizes were known too.
        self.exact_ops: set[ast.AST] = set()
        # Why the program does not accept its command line.
        self.refusal: str | None = None
        # By the path and line where it surely raised.
        self.raises: dict[tuple[str, int], Ending] = {}
        # Where Hydra found its configs, and what it chose from each group.
        self.config_folder: str | None = None
        self.config_choices: dict[str, object] = {}
        # The files that it tried to read, and that are not there.
        self.missing_files: list[str] = []
        # The paths of those that are known but for a part, which is "?".
        self.open_paths: dict[str, None] = {}
        # In a check's first run: what became of each launch.
        self.outcomes: list[Outcome] = []
