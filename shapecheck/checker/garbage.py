"""Collecting between files, for a process that keeps the collector from running within one."""

import gc

# About 200 MB. Most projects end before they have made this many, and so never pay for a collection.
_FIRST_OBJECTS = 1_300_000
_OBJECTS = 30_000
_ROUNDS = 64


class Collector:
    def __init__(self) -> None:
        self.threshold = _FIRST_OBJECTS

    def collect(self) -> None:
        """Nearly all that a check allocates lives until it ends. What lives longer waits for a full round."""
        objects, rounds, _ = gc.get_count()
        if objects > self.threshold:
            self.threshold = _OBJECTS
            gc.collect(0 if rounds < _ROUNDS else 2)
