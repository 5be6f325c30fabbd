"""Checking many files: from the cache where it can, and on several cores where that pays."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from shapecheck.checker.cache import Cache
from shapecheck.checker.garbage import Collector
from shapecheck.checker.project import Project
from shapecheck.findings import CannotCheck, Finding

if TYPE_CHECKING:
    from shapecheck.checker.coverage import FileCoverage

# Below this many bytes of source, starting workers takes longer than they save.
_PARALLEL_BYTES = 12_000


class Result(NamedTuple):
    """`findings` are those before ignore comments. `missing` is as in `Report`."""

    findings: list[Finding]
    missing: Sequence[str]
    coverage: FileCoverage | None = None


class Checker:
    """The cache holds no coverage, so it is not read when that is measured."""

    def __init__(self, project: Project, cache_dir: str | None, measures_coverage: bool = False) -> None:
        self.project = project
        self.cache_dir = cache_dir
        self.measures_coverage = measures_coverage
        self.cache = Cache(project, cache_dir) if cache_dir and not measures_coverage else None
        self.garbage = Collector()

    def check(self, path: str) -> Result | CannotCheck:
        # Collect before the check, so that a run of one file never pays for it.
        self.garbage.collect()
        observer = None
        if self.measures_coverage:
            from shapecheck.checker.coverage import Coverage

            observer = Coverage()
        try:
            report = self.project.check(path, observer)
        except CannotCheck as refusal:
            return refusal
        if self.cache:
            self.cache.store(path, report)
        return Result(
            report.findings, report.missing, observer.measured(report.launches) if observer else None
        )

    def check_all(self, paths: Sequence[str]) -> Iterator[tuple[str, Result | CannotCheck]]:
        """The paths are absolute. Results come in no particular order."""
        stale = []
        for path in paths:
            if found := self.cache and self.cache.lookup(path):
                yield path, Result(found.findings, found.missing)
            else:
                stale.append(path)
        # Scripts take longest, so the workers end together if those come first.
        stale.sort(key=lambda path: not self._is_script(path))
        for place, result in enumerate(self._check_afresh(stale)):
            yield stale[place], result

    def _is_script(self, path: str) -> bool:
        source = self.project.source(path)
        return source is not None and ("__main__" in source.text or "parse_args(" in source.text)

    def _check_afresh(self, paths: list[str]) -> Iterator[Result | CannotCheck]:
        size = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
        if len(paths) < 2 or size < _PARALLEL_BYTES:
            return map(self.check, paths)
        from shapecheck.cli.workers import check_in_parallel

        return check_in_parallel(self, paths)
