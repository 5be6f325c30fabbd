"""The entry point of the analysis: the check of any one file of a project."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from shapecheck import limits
from shapecheck.checker.merging import distinct
from shapecheck.findings import CannotCheck, Finding, broken_stub, file_fault
from shapecheck.scenario import Launch, Outcome, Reach, Scenario
from shapecheck.source.finder import Finder
from shapecheck.source.import_filter import import_digest, may_handle_tensors
from shapecheck.source.workspace import Workspace

if TYPE_CHECKING:
    from shapecheck.interpreter.context import Context
    from shapecheck.interpreter.observer import Observer


def _with_deep_stack(action: Callable[[], Context]) -> Context:
    return action()


# CPython 3.11 and later keep frames in 16 KB chunks, and map and unmap one each time that a recursion crosses
# its edge. A frame this large gets a chunk twice its size, and the interpreter runs in the half left over.
_with_deep_stack.__code__ = _with_deep_stack.__code__.replace(co_stacksize=2**16)


class Report(NamedTuple):
    """`files` and `folders` are all that the findings depend on.

    Of a file in `parts`, only the outline and the top-level statements at those places were used.
    `filtered_out` is set if the file was not evaluated, since no tensor can get to it.
    `missing` are the packages that it imports and whose source would help, but was not found.
    """

    findings: list[Finding]
    files: frozenset[str]
    folders: frozenset[str]
    parts: Mapping[str, Sequence[int]] = {}
    filtered_out: bool = False
    missing: Sequence[str] = ()
    launches: Sequence[Outcome] = ()


class Project(Workspace):
    """A workspace whose files can be checked.

    `runs` are the user's own commands. Without them, those that the project documents are used.
    """

    def __init__(
        self,
        search_path: Sequence[str],
        overlay: Mapping[str, str] | None = None,
        runs: Sequence[Launch] | None = None,
        stub_path: Sequence[str] = (),
    ) -> None:
        super().__init__(search_path, overlay, stub_path)
        self.runs = runs
        self.debug = os.environ.get("SHAPECHECK_DEBUG", "") not in ("", "0")
        # For each script and scenario that was run to show the shapes in another file.
        self.reaches: dict[tuple[str, Scenario], Reach] = {}

    def check(
        self,
        path: str,
        observer: Observer | None = None,
        *,
        parse_always: bool = True,
        preview: Callable[[Report], None] | None = None,
    ) -> Report:
        """The findings of one file, before ignore comments and `merge_findings`. Raises `CannotCheck`.

        Without `parse_always`, a file that the import filter skips is not even parsed.
        `preview` gets the findings so far, if slower work is still to be done for the observer.
        """
        path = os.path.abspath(path)
        try:
            return self._evaluate(path, observer, parse_always, preview)
        except CannotCheck:
            raise
        except Exception as error:
            if self.debug:
                raise
            return Report([file_fault(error)], frozenset([path]), frozenset())

    def _evaluate(
        self,
        path: str,
        observer: Observer | None,
        parse_always: bool,
        preview: Callable[[Report], None] | None,
    ) -> Report:
        self.drop_old_sources()
        source, finder, read = self.read(path), Finder(self, path), {path}
        sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.PYTHON_RECURSION))

        def show(ctx: Context) -> None:
            if preview:
                preview(_report(ctx, read))

        try:
            reaches = may_handle_tensors(source, finder, read)
            statements = source.tree.body if reaches or parse_always else []
            if not (reaches and statements):
                return Report([], frozenset(read), frozenset(finder.listed), filtered_out=not reaches)
            from shapecheck.checker.entry_points import evaluate_file

            return _report(
                _with_deep_stack(lambda: evaluate_file(self, source, finder, observer, show)), read
            )
        finally:
            source.release_tree()

    def import_digest(self, path: str) -> int | None:
        """Changes when an edit of this file may change which files the import filter skips."""
        source = self.source(path)
        return source.derive(import_digest, None) if source else None

    def changed(self, path: str, *, listed: bool = True) -> None:
        super().changed(path, listed=listed)
        self.reaches.clear()


def _report(ctx: Context, read: set[str]) -> Report:
    finder = ctx.finder
    whole, used = read | ctx.also_read | finder.stub_files.keys(), ctx.parts_used()
    parts = {file: places for file, places in used.items() if places is not None and file not in whole}
    findings = distinct([item.finding for item in ctx.findings], by_callee=True)
    findings += [broken_stub(file, problem) for file, problem in finder.stub_files.items() if problem]
    return Report(
        findings,
        frozenset(whole | used.keys()),
        frozenset(finder.listed),
        # Notes name lines, which any edit can move.
        {} if findings else parts,
        missing=finder.missing_packages(ctx.source.tree.body),
        launches=ctx.trace.outcomes,
    )
