"""A quick check of a long file after an edit, so that a new error need not wait for the whole check.

It looks only at the definitions that were edited or had a part in an error, and runs no launch. The whole
check that follows adds what the edit did to the others.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from threading import Event

from shapecheck.checker.queries.cancelling import Cancellable
from shapecheck.checker.queries.index import Index
from shapecheck.checker.queries.text import FileText
from shapecheck.findings import Finding

_SLOW_CALLS = 50


def is_worth_a_partial_check(index: Index | None) -> bool:
    """Whether most of the last check went on code with no caller, which a partial check can skip."""
    calls = index.calls if index else None
    return calls is not None and calls[True] > max(calls[False], _SLOW_CALLS)


class PartialCheck(Cancellable):
    is_partial = True

    def __init__(
        self, cancelled: Event, before: FileText, findings: Sequence[Finding], document: FileText
    ) -> None:
        super().__init__(cancelled)
        moved = document.lines_from(before)
        # What other scenarios found stays until the whole check, so that it does not flicker.
        self.carried = [
            finding._replace(span=span._replace(line=moved[span.line], end_line=moved[span.end_line]))
            for finding in findings
            if _needs_scenario(finding) and {*(span := finding.span).lines} <= moved.keys()
        ]
        kept = set(moved.values())
        self.lines = {line for line in range(1, len(document.lines) + 1) if line not in kept}
        # The line above each deletion counts as edited.
        self.lines.update(new for old, new in moved.items() if old + 1 not in moved)
        for finding in (each for each in findings if not _needs_scenario(each)):
            named = (note.line for note in finding.notes if note.line and note.path == document.path)
            self.lines.update(moved[line] for line in (finding.span.line, *named) if line in moved)

    def completed(self, found: Sequence[Finding]) -> list[Finding]:
        """With the earlier findings that it could not look for."""
        fresh = {(finding.span.line, finding.code) for finding in found}
        kept = (each for each in self.carried if (each.span.line, each.code) not in fresh)
        return sorted([*found, *kept], key=lambda finding: finding.span)

    def visits(self, definition: ast.stmt) -> bool:
        members = definition.body if isinstance(definition, ast.ClassDef) else []
        # What a constructor sets affects every method.
        if any(getattr(member, "name", "") == "__init__" and self.visits(member) for member in members):
            self.lines.update(member.lineno for member in members)
        return not self.lines.isdisjoint(range(definition.lineno, (definition.end_lineno or 0) + 1))


def _needs_scenario(finding: Finding) -> bool:
    """An error that a plain visit finds may have a script too, but no note on when it happens."""
    is_conditional = any(note.text.startswith("when ") for note in finding.notes[:1])
    return bool(finding.repro) and (finding.severity == "warning" or is_conditional)
