"""Runs the `repro` script of each warning of a crash, as printed, and counts those that raise as predicted.

    python -m benchmarks.repros FOLDER...

This imports and runs the code in those folders, so it must be trusted and installed. Where there is no GPU,
torch's fake tensors stand in for one.
"""

import argparse
import multiprocessing
import os
import re
import subprocess
import sys
import traceback
from collections import Counter
from contextlib import nullcontext

import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from benchmarks.running import run

SECONDS = 300
SCRIPT = "<script>"


def verdict(script, path, line):
    """Whether it "raises" at that line, "passes", or stops elsewhere."""
    with open(path, encoding="utf-8") as file:
        needs_gpu = "'cuda'" in script or "cuda" in file.readlines()[line - 1]
    is_faked = needs_gpu and not torch.cuda.is_available()
    if is_faked:
        script = re.sub(r"model = (.*)\.to\('cuda'\)", r"model = on_fake_gpu(\1)", script)
    try:
        with FakeTensorMode(allow_non_fake_inputs=True) if is_faked else nullcontext():
            exec(compile(script, SCRIPT, "exec"), {"on_fake_gpu": on_fake_gpu})
    except Exception as error:
        frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        # A script may end by differentiating the result, or by asserting its shape.
        last = script.splitlines()[-1]
        at_end = last.startswith(("assert ", "result.", "result[")) and (SCRIPT, script.count("\n")) in frames
        is_torch_error = not isinstance(error, (AttributeError, NameError)) and "llipsis" not in str(error)
        if is_torch_error and (at_end or (path, line) in frames):
            return f"raises {error!r:.200}"
        return f"stops at {frames[-1][0]}:{frames[-1][1]}, with {error!r:.200}"
    return "passes"


def on_fake_gpu(model):
    """torch cannot swap the parameters of a fake module, so they are made again."""
    for module in model.modules():
        for table in (module._parameters, module._buffers):
            present = {name: old for name, old in table.items() if old is not None}
            table.update({name: torch.empty_like(old, device="cuda") for name, old in present.items()})
    return model


def verdict_apart(script, path, line):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(verdict, (script, path, line)).get(SECONDS)
        except multiprocessing.TimeoutError:
            return "stops nowhere in time"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+")
    tally = Counter()
    for folder in parser.parse_args().folders:
        for row in run(folder, "check", ["."], seconds=None)["rows"]:
            if row.get("severity") == "warning":
                path = os.path.abspath(os.path.join(folder, row["file"]))
                command = [sys.executable, "-m", "shapecheck", "repro", f"{path}:{row['line']}"]
                script = subprocess.run(command, capture_output=True, text=True).stdout
                result = verdict_apart(script, path, row["line"]) if script else "silent"
                print(f"{path}:{row['line']}: {result}", flush=True)
                tally[result.split()[0]] += 1
    print(dict(tally))


if __name__ == "__main__":
    main()
