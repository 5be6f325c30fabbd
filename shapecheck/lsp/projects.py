"""The projects behind the open documents, kept in step with the disk and the settings.

All of this runs on the worker thread.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from shapecheck import limits
from shapecheck.checker.project import Project, Report
from shapecheck.checker.queries.cancelling import Cancellable, Recheck
from shapecheck.checker.queries.index import Index
from shapecheck.checker.selection import wanted
from shapecheck.checker.settings import BadSettings, Settings, SettingsFinder
from shapecheck.findings import CannotCheck, Finding
from shapecheck.lsp.documents import Document


class Checked(NamedTuple):
    """The outcome for one version of a document. With a `problem`, it could not be checked.

    `settings` is the error message if they could not be read, and None after a fault of ours.
    """

    document: Document
    settings: Settings | str | None
    findings: Sequence[Finding] = ()
    file_index: Index | None = None
    dependencies: frozenset[str] = frozenset()
    problem: CannotCheck | BadSettings | None = None
    is_excluded: bool = False
    missing: Sequence[str] = ()


class _WatchedProject(Project):
    """Looks at the disk itself, since not every editor watches files, and none watches the environment."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.import_path(), runs=settings.runs, stub_path=settings.stub_path)
        self._files: dict[str, object] = {}
        self._folders: dict[str, tuple[object, frozenset[str]]] = {}

    def read_bytes(self, path: str) -> bytes:
        self._files.setdefault(path, _stamp(path))
        return super().read_bytes(path)

    def is_file(self, path: str) -> bool:
        self._files.setdefault(path, _stamp(path))
        return super().is_file(path)

    def listing(self, folder: str) -> frozenset[str]:
        if folder not in self._folders:
            self._folders[folder] = _stamp(folder), super().listing(folder)
        return super().listing(folder)

    def refresh(self) -> set[str]:
        """Drops what has changed on disk, and gives its paths."""
        moved = {path for path, stamp in self._files.items() if _stamp(path) != stamp}
        for path in moved:
            del self._files[path]
            self.changed(path, listed=False)
        for folder, (stamp, names) in list(self._folders.items()):
            if _stamp(folder) != stamp:
                del self._folders[folder]
                self.changed(folder)
                # An editor's swap file changes the folder's stamp too.
                if self.listing(folder) != names:
                    moved.add(folder)
        return moved


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class Projects:
    """One for each set of settings. `overlay` is the text of every open document."""

    def __init__(self) -> None:
        self.root = os.getcwd()
        self.python_executable: str | None = None
        self.overlay: Mapping[str, str] = {}
        self._projects: dict[Settings, _WatchedProject] = {}
        self._found: SettingsFinder | None = None

    def outdated(self, results: Iterable[Checked]) -> list[str]:
        """Looks at the disk again. Gives the documents whose results no longer hold."""
        self._found = None
        moved = {path for project in self._projects.values() for path in project.refresh()}
        return [
            result.document.uri
            for result in results
            if not moved.isdisjoint(result.dependencies)
            or (result.settings and (result.settings, result.is_excluded) != self._settings(result.document))
        ]

    def check(
        self,
        document: Document,
        observer: Cancellable,
        preview: Callable[[Checked], None] = lambda early: None,
    ) -> Checked:
        """`preview` may get the findings before the observer has seen all."""
        settings, is_excluded = self._settings(document)

        def checked(report: Report, index: Index | None = None) -> Checked:
            dependencies = report.files | report.folders
            return Checked(
                document, settings, report.findings, index, dependencies, None, is_excluded, report.missing
            )

        try:
            report = self._report(
                document.path, document.text, settings, observer, lambda early: preview(checked(early))
            )
        except (CannotCheck, BadSettings) as problem:
            return Checked(document, settings, problem=problem.with_traceback(None), is_excluded=is_excluded)
        return checked(report, observer if isinstance(observer, Index) else None)

    def rechecker(self, checked: Checked) -> Recheck:
        return lambda text, observer: self._report(checked.document.path, text, checked.settings, observer)

    def _report(
        self,
        path: str,
        text: str,
        settings: Settings | str | None,
        observer: Cancellable,
        preview: Callable[[Report], None] = lambda early: None,
    ) -> Report:
        if not isinstance(settings, Settings):
            raise BadSettings(settings)
        project = self._projects.pop(settings, None) or _WatchedProject(settings)
        self._projects = {**dict(list(self._projects.items())[1 - limits.PROJECTS_KEPT :]), settings: project}
        project.set_overlay({**self.overlay, path: text})

        def selected(report: Report) -> Report:
            excluded = self._finder().excludes(path)
            return report._replace(
                findings=[] if excluded else wanted(project, settings, path, report.findings)
            )

        return selected(project.check(path, observer, preview=lambda early: preview(selected(early))))

    def _settings(self, document: Document) -> tuple[Settings | str, bool]:
        """Its settings, or the error in them; and whether they exclude it."""
        try:
            finder = self._finder()
            return finder.for_file(document.path), finder.excludes(document.path)
        except BadSettings as error:
            return str(error), False

    def _finder(self) -> SettingsFinder:
        self._found = self._found or SettingsFinder(self.root, self._override)
        return self._found

    def _override(self, settings: Settings) -> Settings:
        return settings._replace(python_executable=self.python_executable)
