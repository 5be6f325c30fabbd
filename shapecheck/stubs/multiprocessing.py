"""Processes that a script starts by itself, as for each GPU."""

from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.stubs._shared import hub

# The first process of each function stands for all.
_started: list[Any] = []


class Process(hub.Unseen):
    def __init__(
        self,
        group: Any = None,
        target: Any = None,
        name: Any = None,
        args: Any = (),
        kwargs: Any = None,
        daemon: Any = None,
    ) -> None:
        self._target, self._args, self._kwargs = target, args, kwargs or {}

    def run(self) -> None:
        self._target(*self._args, **self._kwargs)

    def start(self) -> None:
        """It works on copies, and the program goes on even if it never ends."""
        kind = type(self), getattr(self, "_target", None)
        if not intrinsics.surely(kind in _started):
            _started.append(kind)
            if intrinsics.unknown_flag():
                intrinsics.in_subprocess(self.run)

    join = terminate = hub.nothing
