"""Inputs on which an interpreter's work can grow faster than the text, or never end: CPU seconds for each.

    python -m benchmarks.growth [--only WORD]

Each is checked at its full size, and at half of it. The exit status is 1 if one takes more than five seconds,
or hides the mistake on its last line.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = 5
MISTAKE = "torch.ones(2) + torch.ones(3)\n"


def lines(template, count):
    return "".join(template.format(n=n, after=n + 1) + "\n" for n in range(count))


def long_try(size):
    body = lines("    x{n} = unseen.f({n})", size)
    return {"main.py": f"import unseen\ntry:\n{body}except Exception:\n    pass\n"}


def one_dict(size):
    return {"main.py": "table = {}\n" + lines("table['k{n}'] = {n}", size)}


def nested_list(size):
    return {"main.py": f"x = torch.tensor([[[0.] * {size}] * {size}] * {size})\n"}


def compared_lists(size):
    nested = f"[[[0] * {size}] * {size}] * {size}"
    return {"main.py": f"x, y = {nested}, {nested}\nsame = x == y\ntext = '{{}}'.join(x)\n"}


def double_recursion(size):
    return {"main.py": f"def f(n):\n    return n if n < 2 else f(n - 1) + f(n - 2)\nx = f({size})\n"}


def nested_loops(size):
    heads = "".join(f"{' ' * n}for i{n} in unseen.items():\n" for n in range(size))
    return {"main.py": f"import unseen\nx, k = torch.ones(2), 0\n{heads}{' ' * size}x = x + 1; k += 1\n"}


def inheritance(size):
    level = (
        "class C{after}(C{n}):\n    def __init__(self):\n        super().__init__()\n        self.a{n} = {n}"
    )
    level += "\n    def forward(self, x):\n        return super().forward(x) + 1"
    return {"main.py": f"C0 = torch.nn.Identity\n{lines(level, size)}C{size}()(torch.ones(2))\n"}


def imported_functions(size):
    return {
        "library.py": "import torch\n" + lines("def f{n}(x):\n    return x + {n}", size),
        "main.py": lines("from library import f{n}", size) + "x = torch.ones(2)\n" + lines("f{n}(x)", size),
    }


def verbose_pattern(size):
    return {"main.py": f'import re\nx = re.match("(?x)(a+) +b", "a" * {size})\n'}


def squared_shapes(size):
    start = "x, y = torch.ones(2, 2).long(), torch.ones(2)\n"
    return {"main.py": f"{start}for _ in range({size}):\n    x, y = x[x], y.outer(y).flatten()\n"}


SIZES = {
    long_try: 3_000,
    one_dict: 50_000,
    nested_list: 1_000,
    compared_lists: 1_000,
    double_recursion: 30,
    nested_loops: 19,
    inheritance: 600,
    imported_functions: 10_000,
    verbose_pattern: 40,
    squared_shapes: 200,
}


def write(folder, files):
    """Gives the text of `main.py`, whose last line is a mistake."""
    files["main.py"] = f"import torch\n{files['main.py']}{MISTAKE}"
    for name, text in files.items():
        (folder / name).write_text(text)
    return files["main.py"]


def measure(files):
    """CPU seconds, and whether the mistake was found."""
    capped = f"import resource, runpy; resource.setrlimit(resource.RLIMIT_CPU, ({4 * SECONDS},) * 2)\n"
    command = [sys.executable, "-c", capped + "runpy.run_module('shapecheck', run_name='__main__')"]
    with tempfile.TemporaryDirectory() as folder:
        last = write(Path(folder), files).count("\n")
        start = os.times()
        done = subprocess.run([*command, "check", "--no-cache", "main.py"], cwd=folder, capture_output=True)
        seconds = sum(os.times()[2:4]) - sum(start[2:4])
    return seconds, f"main.py:{last}:".encode() in done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[""], help="inputs whose name holds one of these")
    options, failed = parser.parse_args(), False
    for make, size in SIZES.items():
        if any(word in make.__name__ for word in options.only):
            (half, _), (seconds, found) = measure(make(size // 2)), measure(make(size))
            verdict = "" if found else "  the mistake after it was not found"
            print(
                f"{make.__name__:<20}{size:>7}{seconds:7.2f} s; half of it {half:5.2f} s{verdict}", flush=True
            )
            failed |= seconds > SECONDS or not found
    return failed


if __name__ == "__main__":
    sys.exit(main())
