"""The ways to vary a run of a script that may lead to other tensor code."""

from __future__ import annotations

import ast
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from shapecheck import limits
from shapecheck.checker.launches.runs import Run
from shapecheck.checker.launches.stated import is_bookkeeping
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.trace import Option
from shapecheck.interpreter.values import Class, Function, Lazy, alternatives
from shapecheck.scenario import Scenario
from shapecheck.source.source import Source
from shapecheck.tensors import layers
from shapecheck.tensors.values import Tensor

Branch = ast.If | ast.IfExp | ast.Match
_FIXED_GPU = re.compile(r"""^(?!.*is_available).*(\.cuda\(|["']cuda|torch\.cuda\.\w+Tensor)""", re.MULTILINE)
_ONLY_GPU = re.compile(r"""^\s*device ?= ?(torch\.device\()?f?["']cuda(?!.* if )""", re.MULTILINE)
_BINDING = re.compile(r"\b(\w+) ?= ?(?:not )?(?:\w+\.)*(\w+)(?:\[['\"](\w+)['\"]\])?(?=[,)\s]|$)")
# The data sets these, so they are equal for a reason.
_SIZE_OF_DATA = re.compile(r"(^|[_.-])(in|input|out|output)([_.-]|$)")
_LAST_BATCH_HINT = "allow for any size of batch, or give the loader drop_last=True"
# How likely a variation is to change what tensors meet.
_UNLIKELY, _POSSIBLE, _LIKELY = range(3)


class Variation(NamedTuple):
    """Two with the same `subject` cannot be tried in one run. `branches` are where it makes a difference.

    `ties` are the words that change equal sizes along with this one. If `codes` are given, a failure of
    another kind cannot be due to it, and only shows that the control knew less.
    """

    subject: str
    description: str
    word: str = ""
    fields: tuple[tuple[str, object], ...] = ()
    branches: frozenset[Branch] = frozenset()
    ties: tuple[str, ...] = ()
    promise: int = _LIKELY
    codes: tuple[str, ...] = ()
    hint: str | None = None

    def applied(self, scenario: Scenario) -> Scenario:
        argv = (*scenario.argv, self.word) if self.word else scenario.argv
        return scenario._replace(argv=argv, **dict(self.fields))  # type: ignore[arg-type]


NO_GPU = Variation(
    "machine", "with no GPU", fields=(("cuda", False),), codes=("tensor-device", "tensor-dtype")
)


def variations_of(run: Run) -> list[Variation]:
    """The most promising come first."""
    found = [*of_options(run), *_of_sizes(run), *_of_surroundings(run)]
    return sorted(found, key=lambda variation: -variation.promise)


def _of_surroundings(run: Run) -> Iterator[Variation]:
    consulted = run.trace.consulted
    if "last_batch" in consulted:
        for field, words in (("batch_of_one", "has one item"), ("short_batch", "is short")):
            variation = Variation(field, f"when the last batch {words}", fields=((field, True),))
            yield variation._replace(codes=("tensor-shape",), hint=_LAST_BATCH_HINT)
    if "gpus" in consulted and run.scenario.cuda:
        yield Variation("machine", "with one GPU", fields=(("gpus", 1),))
    if consulted & {"gpus", "several gpus"} and run.scenario.cuda:
        yield Variation("machine", "with two GPUs", fields=(("gpus", 2),))
    texts = (source.text for source in _own_sources(run))
    if "cuda" in consulted and run.scenario.cuda and any(map(_FIXED_GPU.search, texts)):
        script = run.ctx.source.text
        if "is_available" in script or not _ONLY_GPU.search(script):
            yield NO_GPU


def _with(option: Option, value: object, **fields: Any) -> Variation:
    word = f"{option.prefix}{value}"
    return Variation(option.name, f"with {shlex.quote(word)}", word, **fields)


def _of_sizes(run: Run) -> Iterator[Variation]:
    """Sizes with equal values are made different. A batch size that divides the data is changed."""
    equal: dict[int, list[Option]] = {}
    for option in run.trace.options.values():
        if type(option.value) is not int or option.value < 2 or option.choices:
            continue
        if f"even batches of {option.name}" in run.trace.consulted:
            yield _with(option, option.value + 1)
        elif option.name in run.trace.sizes and not _SIZE_OF_DATA.search(option.name):
            equal.setdefault(option.value, []).append(option)
    for value, options in equal.items():
        for factor, option in enumerate(options[1:], 2):
            ties = tuple(f"{other.prefix}{value * factor}" for other in options if other is not option)
            yield _with(option, value * factor, ties=ties)


def of_options(run: Run) -> Iterator[Variation]:
    """Names link an option to the branches that test it, which is enough to say what to try."""
    if not run.trace.options:
        return
    tested: dict[str, list[Branch]] = {}
    for branch, frame in run.trace.branches.items():
        if not run.ctx.is_library(frame.source) or layers.is_layer(frame.receiver):
            for name in _names_in(branch.subject if isinstance(branch, ast.Match) else branch.test):
                tested.setdefault(name, []).append(branch)
    copies: dict[str, set[str]] = {}
    for source in _own_sources(run):
        for target, name, key in _BINDING.findall(source.text):
            copies.setdefault(key or name, set()).add(target)
    for option in run.trace.options.values():
        if is_bookkeeping(option.name):
            continue
        names = {option.name.rpartition(".")[2]}
        for _ in range(2):
            names |= {copy for name in names for copy in copies.get(name, ())}
        branches = [branch for name in sorted(names) for branch in tested.get(name, ())]
        promise = max(
            (_promise(run.trace.branches[branch], branch) for branch in branches), default=_UNLIKELY
        )
        # A choice may be a key of a table.
        promise = max(
            promise, _POSSIBLE if any(option.choices) and type(option.value) is not bool else _UNLIKELY
        )
        values = option.choices or _compared_values(run, option, names, branches)
        others = [value for value in dict.fromkeys(values) if value != str(option.value)]
        for value in others[: limits.VALUES_PER_OPTION] if promise else ():
            yield _with(option, value, branches=frozenset(branches), promise=promise)


def _own_sources(run: Run) -> list[Source]:
    sources = [
        run.ctx.source,
        *run.trace.ops.values(),
        *(frame.source for frame in run.trace.branches.values()),
    ]
    return [source for source in dict.fromkeys(sources) if not run.ctx.is_library(source)]


def _names_in(test: ast.expr) -> set[str]:
    return set(filter(None, map(_name_of, ast.walk(test))))


def _name_of(node: ast.AST) -> str | None:
    """`b` in `b`, `a.b`, `a["b"]` and `b.lower()`."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name))):
            return name
        case ast.Call(ast.Attribute(owner, "lower" | "upper" | "strip")):
            return _name_of(owner)
    return None


def _compared_values(run: Run, option: Option, names: set[str], branches: list[Branch]) -> list[str]:
    # What is computed from a size is compared with numbers that the option is not meant to have.
    compared = {option.name} if type(option.value) is int else names
    constants = [
        node.value
        for branch in branches
        for other in _compared_with(branch, compared)
        for node in getattr(other, "elts", [other])
        if isinstance(node, ast.Constant)
    ]
    tests = (node for branch in branches for node in ast.walk(getattr(branch, "test", branch)))
    is_tested = any(_is_condition(getattr(branch, "test", branch), names) for branch in branches)
    is_switch = is_tested and not any(isinstance(node, ast.Compare) for node in tests)
    if (
        type(option.value) is int
        and option.value in (0, 1)
        and is_switch
        and option.name not in run.trace.sizes
    ):
        constants = [0, 1]
    kinds = (str, int) if option.value is None else (type(option.value),)
    return [str(value) for value in constants if type(value) in kinds and value != ""]


def _is_condition(test: ast.AST, names: set[str]) -> bool:
    """Whether one of these is itself taken as true or false."""
    match test:
        case ast.BoolOp(values=parts):
            return any(_is_condition(part, names) for part in parts)
        case ast.UnaryOp(ast.Not(), part):
            return _is_condition(part, names)
    return _name_of(test) in names


def _compared_with(branch: Branch, names: set[str]) -> Iterator[ast.expr]:
    """In this test, and in the `elif`s that it kept the run from."""
    if isinstance(branch, ast.Match):
        patterns = (node for case in branch.cases for node in ast.walk(case.pattern))
        yield from (node.value for node in patterns if isinstance(node, ast.MatchValue))
        return
    for node in ast.walk(branch.test):
        match node:
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]) if _name_of(left) in names:
                yield right
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                yield from (b for a, b in ((left, right), (right, left)) if _name_of(a) in names)
    match branch.orelse:
        case [ast.If() as further] | (ast.IfExp() as further):
            yield from _compared_with(further, names)


def _promise(frame: Frame, branch: Branch) -> int:
    if layers.is_layer(frame.receiver):
        return _LIKELY
    nodes = list(ast.walk(branch))
    promise = (
        _POSSIBLE
        if any(isinstance(node, (ast.Assign, ast.Return, ast.IfExp)) for node in nodes)
        else _UNLIKELY
    )
    for name in {node.id for node in nodes if isinstance(node, ast.Name)}:
        for value in alternatives(frame.scope.cells.get(name, frame.scope.module.cells.get(name))):
            imported = value.imported[0] if type(value) is Lazy and value.imported else ""
            if type(value) is Tensor or layers.is_layer(value) or imported.startswith("torch"):
                return _LIKELY
            if type(value) in (Class, Function):
                promise = _POSSIBLE
    return promise
