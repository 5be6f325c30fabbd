"""When each document is checked. Checks run on one worker thread, and the event loop never waits for it."""

from __future__ import annotations

import asyncio
import gc
import logging
import os
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from threading import Event, stack_size
from typing import Any, NamedTuple, TypeVar

from shapecheck.checker.queries.cancelling import Cancelled
from shapecheck.checker.queries.index import Index
from shapecheck.checker.queries.partial_check import PartialCheck, is_worth_a_partial_check
from shapecheck.findings import CannotCheck
from shapecheck.lsp.documents import Document
from shapecheck.lsp.projects import Checked, Projects

_Answer = TypeVar("_Answer")
Work = Callable[[Projects, Event], _Answer]

_POLL_SECONDS, _PREVIEW_SECONDS = 1.0, 0.1
_STACK_BYTES = 250 * 1024 * 1024
_GARBAGE_WHEN_IDLE, _GARBAGE_WHEN_BUSY = 10_000, 1_000_000
_YOUNG_COLLECTIONS = 20


class _Question(NamedTuple):
    checked: Checked
    key: Hashable
    answer: asyncio.Future[Any]
    cancelled: Event


class Scheduler:
    """`results` are the latest, and `last_good` the latest of a version that could be checked."""

    def __init__(self, publish: Callable[[Checked], None]) -> None:
        self.publish = publish
        self.projects = Projects()
        self.documents: dict[str, Document] = {}
        self.results: dict[str, Checked] = {}
        self.last_good: dict[str, Checked] = {}
        # The documents to check, the most urgent last. Each event is set once there is a fresh result.
        self._pending: dict[str, asyncio.Event] = {}
        self._shown: dict[str, object] = {}
        self._woken = asyncio.Event()
        self._cancelled = Event()
        self._question: _Question | None = None
        self._worker = ThreadPoolExecutor(1)
        usual = stack_size(_STACK_BYTES)
        self._worker.submit(_warm_up)
        stack_size(usual)

    def changed(self, document: Document) -> None:
        is_new = document.uri not in self.documents
        self.documents[document.uri] = document
        self._text_changed(document, listed=is_new)
        self._mark(document.uri)

    def closed(self, uri: str) -> None:
        self.results.pop(uri, None)
        self.last_good.pop(uri, None)
        self._shown.pop(uri, None)
        self._pending.pop(uri, asyncio.Event()).set()
        self._text_changed(self.documents.pop(uri), listed=True)

    def reconsider(self) -> None:
        """Something has changed, so the work under way may be stale."""
        self._cancelled.set()
        self._drop_question()
        self._woken.set()

    def _text_changed(self, document: Document, *, listed: bool) -> None:
        """`listed` means that it was opened or closed.

        If it is not on disk, that adds or removes a module.
        """
        self.reconsider()
        self.projects.overlay = {opened.path: opened.text for opened in self.documents.values()}
        came_or_went = listed and not os.path.exists(document.path)
        for uri, result in self.results.items():
            if came_or_went or document.path in result.dependencies:
                self._mark(uri)

    def _mark(self, uri: str) -> None:
        self._pending[uri] = self._pending.pop(uri, asyncio.Event())

    async def fresh(self, uri: str) -> Checked | None:
        """The result for the document as it is now."""
        while uri in self._pending:
            await self._pending[uri].wait()
        return self.results.get(uri)

    async def ask(
        self, checked: Checked, key: Hashable, work: Work[_Answer], timeout: float
    ) -> _Answer | None:
        """Runs work that needs a check of its own. After a timeout it goes on, for the next request."""
        if self._question is None or self._question.checked is not checked or self._question.key != key:
            self._drop_question()
            cancelled = Event()
            self._question = _Question(checked, key, self._run(work, cancelled), cancelled)
        answer: asyncio.Future[_Answer | None] = self._question.answer
        await asyncio.wait([answer], timeout=timeout)
        return answer.result() if answer.done() else None

    def _drop_question(self) -> None:
        if self._question:
            self._question.cancelled.set()
        self._question = None

    def _run(self, work: Work[_Answer], cancelled: Event) -> asyncio.Future[_Answer | None]:
        def attempt() -> _Answer | None:
            try:
                return None if cancelled.is_set() else work(self.projects, cancelled)
            except Cancelled:
                return None
            except Exception:
                logging.exception("A fault in shapecheck")
                return None

        return asyncio.get_running_loop().run_in_executor(self._worker, attempt)

    async def serve(self) -> None:
        while True:
            if not self._pending:
                timer = asyncio.get_running_loop().call_later(_POLL_SECONDS, self._woken.set)
                await self._woken.wait()
                timer.cancel()
            self._woken.clear()
            results = list(self.results.values())
            for uri in await self._run(lambda projects, _: projects.outdated(results), Event()) or ():
                if uri in self.documents and uri not in self._pending:
                    self._pending = {uri: asyncio.Event(), **self._pending}
            idle = not self._pending
            if not idle:
                await self._check(self.documents[next(reversed(self._pending))])
            self._worker.submit(_collect, idle)

    async def _check(self, document: Document) -> None:
        cancelled = self._cancelled = Event()
        before, loop = self.last_good.get(document.uri), asyncio.get_running_loop()

        def show_if_new(early: Checked | None) -> None:
            if early and not cancelled.is_set() and _messages(early) != self._shown.get(document.uri):
                self._show(early)

        def preview(early: Checked) -> None:
            # The two threads share one interpreter, so the message would otherwise wait for the check.
            shown = Event()
            loop.call_soon_threadsafe(show_if_new, early)
            loop.call_soon_threadsafe(shown.set)
            shown.wait(_PREVIEW_SECONDS)

        if before and before.document is not document and is_worth_a_partial_check(before.file_index):
            partial = PartialCheck(cancelled, before.document, before.findings, document)

            def completed(first: Checked) -> Checked:
                return first if first.problem else first._replace(findings=partial.completed(first.findings))

            def look(projects: Projects, _: Event) -> Checked:
                return completed(projects.check(document, partial, lambda first: preview(completed(first))))

            show_if_new(await self._run(look, cancelled))
        result = await self._run(
            lambda projects, _: projects.check(document, Index(cancelled), preview), cancelled
        )
        if not cancelled.is_set():
            problem = CannotCheck("there is a fault in shapecheck, and the server's log tells of it")
            self.results[document.uri] = result = result or Checked(document, None, problem=problem)
            if result.file_index:
                self.last_good[document.uri] = result
            self._pending.pop(document.uri).set()
            self._show(result)

    def _show(self, result: Checked) -> None:
        self._shown[result.document.uri] = _messages(result)
        self.publish(result)


def _messages(result: Checked) -> object:
    """Editors move what they show along with the text, so positions do not matter."""
    return [finding.message for finding in result.findings], str(result.problem)


def _collect(idle: bool) -> None:
    """Collects the cycles that checks leave: in a pause in the typing, or when there are very many."""
    young, collections, _ = gc.get_count()
    if young > (_GARBAGE_WHEN_IDLE if idle else _GARBAGE_WHEN_BUSY):
        gc.collect(0 if collections < _YOUNG_COLLECTIONS else 2)


def _warm_up() -> None:
    """Loads the interpreter while the editor is still starting."""
    import_module("shapecheck.checker.entry_points")
    gc.freeze()
