"""Checking files on the cores that mypy leaves idle, so that it finds them in the cache."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from shapecheck import limits
from shapecheck.checker.garbage import Collector

# Below this many bytes of source, a second process saves less than it costs.
_WORTH_BYTES = 12_000


def check_ahead(paths: Sequence[str], check: Callable[[str], object]) -> None:
    """Nothing waits for the workers. What they have not reached, mypy's own process checks."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return
    workers, parent = min(len(os.sched_getaffinity(0)) - 1, limits.MYPY_WORKERS), os.getpid()
    with suppress(OSError):
        for worker in range(workers if sum(map(os.path.getsize, paths)) > _WORTH_BYTES else 0):
            if os.fork() == 0:
                _work(paths[worker::workers], check, parent)


def _work(paths: Sequence[str], check: Callable[[str], object], parent: int) -> None:
    try:
        # Whoever reads mypy's output must not wait for us, and mypy's objects are not ours to collect.
        os.closerange(0, 3)
        gc.freeze()
        gc.disable()
        garbage = Collector()
        for path in paths:
            if os.getppid() == parent:
                check(path)
                garbage.collect()
    finally:
        os._exit(0)
