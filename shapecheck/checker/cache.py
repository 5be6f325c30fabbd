"""Findings on disk, each with the digests of all that it depends on.

An entry is one JSON file, replaced whole. One that is missing, torn or foreign is a miss, and a folder that
cannot be written is no cache at all.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.util import source_hash
from typing import Any

from shapecheck import limits
from shapecheck.checker.project import Project, Report
from shapecheck.findings import CannotCheck, Finding, Note, Place, Span
from shapecheck.paths import read_file
from shapecheck.source.finder import Finder
from shapecheck.version import __version__

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
# These have no part in a check.
_UNUSED_FOLDERS = ("__pycache__", "runtime", "nn", "lsp", "cli")
# These say where `from_pretrained` finds its config.
_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "HOME")


class Cache:
    def __init__(self, project: Project, folder: str) -> None:
        self.project = project
        self.folder = folder
        self._listings: dict[str, str] = {}

    def lookup(self, path: str) -> Report | None:
        try:
            seal, _, body = read_file(self._entry_path(path), limits.MAX_FILE_BYTES).partition(b"\n")
            if seal.decode() != _digest(body):
                return None
            entry = json.loads(body)
            if entry["own"] != self.project.digest(path) or entry["context"] != self._context(path):
                return None
            if not all(self._unchanged(file, *known) for file, known in entry["files"].items()):
                return None
            if any(self._listing(folder) != digest for folder, digest in entry["folders"].items()):
                return None
            findings = [_finding(*fields) for fields in entry["findings"]]
            files, folders = frozenset([path, *entry["files"]]), frozenset(entry["folders"])
            return Report(findings, files, folders, missing=entry["missing"])
        except (CannotCheck, OSError, ValueError, TypeError, LookupError, AttributeError):
            return None

    def store(self, path: str, report: Report) -> None:
        # A fault may not recur.
        if any(finding.is_fault for finding in report.findings):
            return
        files = {
            file: self._known(file, report)
            for file in report.files
            if not file.startswith(_PACKAGE + os.sep) and file != path
        }
        entry = {
            "own": self.project.digest(path),
            "context": self._context(path),
            "files": files,
            "folders": {folder: self._listing(folder) for folder in report.folders},
            "findings": report.findings,
            "missing": report.missing,
        }
        body, target = json.dumps(entry).encode(), self._entry_path(path)
        with suppress(OSError):
            self._prepare()
            scratch = f"{target}.{os.getpid()}"
            with open(scratch, "xb") as file:
                file.write(_digest(body).encode() + b"\n" + body)
            os.replace(scratch, target)

    def _prepare(self) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(self.folder, exist_ok=True)
            with open(os.path.join(self.folder, ".gitignore"), "w") as file:
                file.write("*\n")

    def _entry_path(self, path: str) -> str:
        return os.path.join(self.folder, f"{_digest(os.fsencode(path))}.json")

    def _known(self, file: str, report: Report) -> list[object]:
        """The file's digest, and if only parts of it were used, those and theirs."""
        places = report.parts.get(file)
        digest = self.project.digest(file)
        return [digest] if places is None else [digest, places, self._parts_digest(file, places)]

    def _unchanged(
        self, file: str, digest: str, places: Sequence[int] | None = None, parts: str = ""
    ) -> bool:
        return self.project.digest(file) == digest or (
            places is not None and self._parts_digest(file, places) == parts
        )

    def _parts_digest(self, file: str, places: Sequence[int]) -> str | None:
        source = self.project.source(file)
        if source is None:
            return None
        outline = source.outline
        texts = [outline.skeleton, *(outline.entries[place].text.rstrip() for place in places)]
        return _digest("\0".join(texts).encode(errors="surrogatepass"))

    def _listing(self, folder: str) -> str:
        if folder not in self._listings:
            self._listings[folder] = _digest(os.fsencode("/".join(sorted(self.project.listing(folder)))))
        return self._listings[folder]

    def _context(self, path: str) -> str:
        finder = Finder(self.project, path)
        places = finder.roots, finder.own_roots, finder.module_name, self.project.stub_path
        return _digest(ascii((self._setting, places, self.project.runs)).encode())

    @cached_property
    def _setting(self) -> str:
        """What every check depends on. Our own files count: they can change while the version stays."""
        # An installation replaces them all, so those at the top stand for the rest.
        is_installed = os.path.dirname(_PACKAGE).endswith("-packages")
        ours = sorted(_stamps(_PACKAGE, os.listdir(_PACKAGE) if is_installed else _UNUSED_FOLDERS))
        variables = [os.environ.get(name) for name in _VARIABLES]
        return _digest(ascii((__version__, ours, sys.version, os.getcwd(), variables)).encode())


def _finding(*fields: Any) -> Finding:
    """From JSON, which has turned each tuple into a list."""
    flat = Finding(*fields)
    return flat._replace(
        span=Span(*flat.span),
        notes=tuple(Note(*note) for note in flat.notes),
        callees=tuple(Place(path, Span(*span)) for path, span in flat.callees),
    )


def _stamps(folder: str, skipped: Sequence[str] = ("__pycache__",)) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.is_file():
            status = entry.stat()
            yield entry.name, status.st_size, status.st_mtime_ns
        elif entry.name not in skipped and entry.is_dir():
            yield from _stamps(entry.path)


def _digest(data: bytes) -> str:
    return source_hash(data).hex()
