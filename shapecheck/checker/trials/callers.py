"""Whether a project's calls of a function may give it tensors on a GPU, going by their text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from shapecheck import limits
from shapecheck.interpreter.frames import Frame
from shapecheck.source.source import Source

_HEADING = re.compile(r"(\s*)(?:async )?(def|class) (\w+)")
_DATA_CLASS = re.compile(r"Dataset|Sampler|Collat|DataModule")
_DATA_FUNCTION = re.compile(r"__getitem__|collate")
_NEAR_GPU = re.compile(r"device|cuda|\b(model|net)\w*\(")
_PACKAGING = ("setup.py", "setup.cfg", "pyproject.toml")


class Use(NamedTuple):
    """A line that names a function, the headings that it is under, and the text from the innermost one."""

    source: Source
    function: str
    cls: str
    before: str
    line: str


def may_give_gpu_tensors(top: Frame, name: str, *, is_class: bool = False) -> bool:
    """A library's public functions have callers that we do not see. An application's have none."""
    uses = list(_uses(top, name))
    verdicts = [_is_on_gpu(top, use, limits.CALLER_LEVELS, is_class=is_class) for use in uses]
    if True in verdicts or (verdicts and None not in verdicts):
        return True in verdicts
    stands_alone = "." not in top.ctx.finder.module_name and not uses
    return (stands_alone or is_library(top)) and not name.startswith("_")


def is_library(top: Frame) -> bool:
    finder = top.ctx.finder
    is_packaged = any(os.path.exists(os.path.join(finder.root, each)) for each in _PACKAGING)
    return is_packaged or finder.is_in_large_package(top.source.path)


def _is_on_gpu(top: Frame, use: Use, levels: int, *, is_class: bool = False) -> bool | None:
    if (
        ".cpu()" in use.before + use.line
        or _DATA_CLASS.search(use.cls)
        or _DATA_FUNCTION.search(use.function)
    ):
        return False
    is_in_module = bool(use.cls) and re.search(
        r"def (forward|training_step|_?step)\(|nn\.Module", use.source.text
    )
    if is_in_module and (is_class or use.function != "__init__"):
        return True
    if _NEAR_GPU.search(use.source.text if is_class else use.before + use.line):
        return True
    outer = _uses(top, use.function) if levels and use.function and use.function[:2] != "__" else ()
    verdicts = {_is_on_gpu(top, each, levels - 1) for each in outer}
    return True if True in verdicts else False if verdicts == {False} else None


def _uses(top: Frame, name: str) -> Iterator[Use]:
    """Tests are left out: most run on the CPU, whatever the code is for."""
    pattern = re.compile(rf"^(?!\s*(def|class|from|import|#|>>>))[^\"'`]*\b{name}(\(|[,)].)")
    sources = top.ctx.finder.project_files(name, top.ctx.also_read)
    for source in (each for each in sources if not os.path.basename(each.path).startswith("test_")):
        places = [place for place, line in enumerate(source.lines) if name in line and pattern.match(line)]
        yield from (_use_at(source, place) for place in places[: limits.USES_PER_FILE])


def _use_at(source: Source, place: int) -> Use:
    lines, function, cls, start = source.lines, "", "", 0
    indent = len(lines[place]) - len(lines[place].lstrip())
    for above in reversed(range(place)):
        heading = _HEADING.match(lines[above])
        if heading and len(heading[1]) < indent:
            indent = len(heading[1])
            if heading[2] == "class":
                cls = lines[above]
            else:
                function, start = heading[3], above
        if not indent or re.match(r"(if|for|with) ", lines[above]):
            break
    return Use(source, function, cls, "\n".join(lines[start:place]), lines[place])
