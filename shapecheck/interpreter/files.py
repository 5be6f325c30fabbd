"""The project's own text files, as the program would read them.

A file is known if its path is, it lies inside the project, and the program may not have written it before.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TypeGuard

from shapecheck import limits
from shapecheck.findings import CannotCheck
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.semantics import attributes, calls, exceptions
from shapecheck.interpreter.semantics.text import outline
from shapecheck.interpreter.values import MISSING, Unknown, Value, alternatives
from shapecheck.paths import is_inside, shown

# A key of the program's settings: where `os.chdir` has taken it.
WORKING_FOLDER = "os.chdir"
# The first part of another: that of a file in which it has saved a value.
SAVED = "file"


class NotKnown(Exception):
    """Says why the text of a file is not known."""


class NotFound(NotKnown):
    def __init__(self, path: str) -> None:
        super().__init__(f"{shown(path)} is not found")
        self.path = path


def path_text(f: Frame, path: Value) -> Value:
    """`os.fspath`."""
    method = attributes.special(f, path, "__fspath__")
    return f.resolve(path if method is MISSING else calls.call(f, method, (), {}))


def working_folders(f: Frame) -> list[str]:
    """The folders that a relative path may start from."""
    moved = f.resolve(f.ctx.settings.cells.get(WORKING_FOLDER, MISSING))
    if moved is not MISSING:
        return [moved] if isinstance(moved, str) else []
    if f.ctx.scenario.folder:
        return [f.ctx.scenario.folder]
    return list(dict.fromkeys([f.ctx.finder.root, os.path.dirname(f.ctx.source.path)]))


def locate(f: Frame, path: Value) -> str:
    """The absolute path of a file of the project. Raises `NotKnown`."""
    path = path_text(f, path)
    if not _is_path(path):
        raise NotKnown("the path of the file is not known")
    root = os.path.realpath(f.ctx.finder.root)
    inside = [
        place
        for place in _readings(f, path)
        if is_inside(os.path.realpath(place), root) and not f.ctx.finder.is_library(place)
    ]
    if not inside:
        raise NotKnown(f"{path} is not inside the project")
    if _may_be_written(f, inside):
        raise NotKnown(f"the program may write {path} before it reads it")
    f.ctx.also_read.update(inside)
    found = [place for place in inside if f.ctx.workspace.is_file(place)]
    if not found:
        raise NotFound(inside[0])
    if len(found) > 1:
        raise NotKnown(f"{path} depends on where the program runs")
    return found[0]


def read(f: Frame, path: Value) -> str:
    """Raises `NotKnown`. `path_of` then knows where the text came from."""
    if type(text := _plain(path)) is Unknown:
        f.ctx.trace.open_paths[_pattern(text)] = None
    try:
        place = locate(f, path)
    except NotFound as missing:
        if not f.ctx.control.forks and not exceptions.is_handled(f, FileNotFoundError):
            f.ctx.trace.missing_files.append(missing.path)
        raise
    try:
        text = f.ctx.workspace.read_text(place)
        if len(text) > limits.MAX_TEXT:
            raise CannotCheck(f"it is longer than the limit of {limits.MAX_TEXT:,} characters")
    except CannotCheck as refusal:
        reason = f"{shown(place)} is not read: {refusal}"
        f.ctx.files.refusals.add(reason)
        raise NotKnown(reason) from None
    f.ctx.files.paths[text] = place
    return text


def path_of(f: Frame, text: str) -> str | None:
    """The file that has been read as this text."""
    return f.ctx.files.paths.get(text)


def may_write(f: Frame, paths: Iterable[Value]) -> None:
    """Any of these values that is a path may name a file that is being written."""
    for path in (option for value in paths for option in alternatives(value)):
        if isinstance(text := _plain(path), str):
            f.ctx.files.written.add(text)
        elif type(text) is Unknown:
            f.ctx.files.written_names.update(map(os.path.basename, endings(text)))


def endings(path: Unknown) -> list[str]:
    """The known end of a path such as `os.path.join(folder, "config.json")`, or the same as an f-string."""
    return [
        end for end in (path.name if path.kind is str else None, *path.parents[-1:]) if isinstance(end, str)
    ]


def _pattern(path: Unknown) -> str:
    """The known parts of a path, which may be an f-string, or come from `os.path.join`."""
    maker, *parts = path.parents or (None,)
    is_joined = parts and getattr(maker, "name", "").endswith("join")
    return os.path.join(*map(outline, parts)) if is_joined else outline(path)


def _plain(path: Value) -> Value:
    """The text of a `pathlib.Path`, without a call."""
    return getattr(path, "cells", {}).get("_text", path)


def _is_path(path: Value) -> TypeGuard[str]:
    return isinstance(path, str) and path.isprintable() and 0 < len(path) < limits.PATH_LENGTH


def _readings(f: Frame, path: str) -> list[str]:
    folders = [""] if os.path.isabs(path) else working_folders(f)
    return list(dict.fromkeys(os.path.normpath(os.path.join(folder, path)) for folder in folders))


def _may_be_written(f: Frame, places: list[str]) -> bool:
    name = os.path.basename(places[0])
    alike = (path for path in f.ctx.files.written if path.endswith(name) and _is_path(path))
    return name in f.ctx.files.written_names or any(set(_readings(f, path)) & set(places) for path in alike)


def is_saved_file(key: object) -> bool:
    """Whether a key of the settings is that of a file in which the program has saved a value."""
    return type(key) is tuple and key[0] == SAVED
