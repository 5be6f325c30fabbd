"""Runs the command on a tree, and reads its JSON."""

import json
import os
import subprocess
import sys
import time

SECONDS = 600


def run(tree, command, paths, source=None, seconds=SECONDS):
    """The rows that it prints, its wall time, and its fault if it had one. `source` holds another version."""
    options = ["--no-cache"] if command == "check" else []
    path = os.pathsep.join(str(entry) for entry in (source, os.environ.get("PYTHONPATH")) if entry)
    start = time.perf_counter()
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "shapecheck", command, *options, "--output", "json", *paths],
            cwd=tree,
            env={**os.environ, "SHAPECHECK_DEBUG": "1", "PYTHONPATH": path},
            capture_output=True,
            text=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        return {"rows": [], "seconds": seconds, "fault": "it did not end"}
    return {
        "rows": [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")],
        "seconds": time.perf_counter() - start,
        "fault": done.stderr.strip()[-600:] if "Traceback" in done.stderr else "",
    }
