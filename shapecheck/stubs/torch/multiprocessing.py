"""Starting one process for each GPU."""

from __future__ import annotations

from typing import Any

from shapecheck import intrinsics

from ..multiprocessing import Process  # noqa: F401


def spawn(fn: Any, args: Any = (), nprocs: Any = 1, *others: Any, **options: Any) -> Any:
    """One process stands for all. It works on copies, so nothing that it does is seen afterwards."""
    intrinsics.in_subprocess(
        lambda: fn(0 if intrinsics.surely(nprocs == 1) else intrinsics.unknown_size(), *args)
    )
    return intrinsics.unknown()


start_processes = spawn
