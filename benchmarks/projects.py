"""Wall time on real projects, side by side with Pyrefly, with importing torch, and with mypy alone.

    python -m benchmarks.projects PEERS LIBRARIES PROJECT... [--runs 3] [--only WORD...]

PEERS is a virtual environment with pyrefly, and Pyrefly's stubs in its folder `stubs`. LIBRARIES holds timm.
Put the libraries that the projects import on `PYTHONPATH`: every contender sees them. The projects are copied
before they are edited. The contenders take turns, after a run that does not count, and each keeps its median.

A project's model file is the one with the most `forward` methods, and its training scripts are those that
call `backward`, or are named train*.py. A launch is `shapecheck check SCRIPT --`. In the editor, an error is
put in the first `forward`, and a warning in a small module at the end of the file.
"""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import editor
from benchmarks.peers import BIN, REPOSITORY, Failed, edit, project, pyrefly_command, take_turns

CHECK = [BIN / "shapecheck", "check"]
IMPORT = [sys.executable, "-P", "-c", "import torch"]
SCRIPTS_PER_PROJECT = 3


def percentile_90(values):
    return sorted(values)[math.ceil(0.9 * len(values)) - 1]


# For each row: its title, and how its measurements become one figure.
ROWS = {
    "project": ("A whole project with no cache, against Pyrefly: median", statistics.median),
    "slowest": ("A whole project with no cache, against importing torch: slowest", max),
    "launch": ("One launch of a training script, against importing torch: 90th percentile", percentile_90),
    "edit": ("A project after an edit to its model file, against Pyrefly: median", statistics.median),
    "small": ("One small model file, just edited, against Pyrefly", statistics.median),
    "timm": ("timm/models with no cache, against Pyrefly", statistics.median),
    "mypy cold": ("mypy with the plugin against mypy alone, cold: median", statistics.median),
    "mypy warm": ("The same after an edit: median", statistics.median),
    "mypy daemon": ("The same in the daemon: median", statistics.median),
    "editor errors": ("Edit to errors in a model file, in ms: median", statistics.median),
    "editor warnings": ("Edit to warnings there, in ms: median", statistics.median),
    "editor hints": ("Edit to hints there, in ms: median", statistics.median),
    "memory": ("The largest process of shapecheck, in MB", max),
}


class Figures:
    def __init__(self, options):
        self.options = options
        self.values = defaultdict(list)

    def wants(self, *rows):
        return any(word in row for word in self.options.only for row in rows)

    def compare(self, label, folder, ours, peers, prepare=lambda: None, **options):
        """`peers` has a command for each row that this measurement belongs to."""
        if not self.wants(*peers):
            return
        try:
            medians = take_turns(
                folder, {"": ours, **peers}, prepare, **{"runs": self.options.runs, **options}
            )
        except Failed as failure:
            print(f"  {label}: left out. {str(failure).splitlines()[-1]}", flush=True)
            return
        seconds, megabytes = medians.pop("")
        if ours[:2] == CHECK:
            self.values["memory"].append(megabytes)
        for row, (theirs, _) in medians.items():
            self.values[row].append(seconds / theirs)
            print(f"  {row}, {label}: {seconds:.3f} s / {theirs:.3f} s = {seconds / theirs:.2f}", flush=True)

    def show(self):
        print("\n| Work | Figure | Measurements |\n|---|---|---|")
        for row, (title, summarize) in ROWS.items():
            if values := self.values[row]:
                print(f"| {title} | {summarize(values):.2f} | {len(values)} |")


def project_rows(figures, folder):
    paths = sorted(path for path in folder.rglob("*.py") if path.is_file())
    texts = {str(path.relative_to(folder)): path.read_text(errors="replace") for path in paths}
    model = max(texts, key=lambda name: texts[name].count("def forward("))
    scripts = [name for name in texts if ".backward(" in texts[name] or Path(name).name.startswith("train")]
    scripts = [name for name in scripts if "__main__" in texts[name] or "\nclass " not in texts[name]]
    pyrefly = [*pyrefly_command(figures.options.peers, folder), *texts]

    def edit_model():
        edit(folder / model)

    figures.compare("all", folder, [*CHECK, "--no-cache", "."], {"project": pyrefly, "slowest": IMPORT})
    for script in scripts[:SCRIPTS_PER_PROJECT]:
        figures.compare(script, folder, [*CHECK, "--no-cache", script, "--"], {"launch": IMPORT})
    figures.compare(model, folder, [*CHECK, "."], {"edit": pyrefly}, edit_model)
    if figures.wants("editor errors", "editor warnings", "editor hints"):
        editor_rows(figures, folder, folder / model)
    if folder.name in [path.name for path in figures.options.projects[: figures.options.mypy_projects]]:
        mypy_rows(figures, folder, edit_model)


def editor_rows(figures, folder, model):
    text = editor.with_mistake(model.read_text())
    if text is None:
        print(f"  editor, {model.name}: left out. It has no forward that knows torch.")
        return
    client = editor.Editor(folder)
    try:
        errors, hints = map(statistics.median, zip(*editor.edits(client, model, text, 9)))
        warnings = statistics.median(editor.warnings(client, model, model.read_text(), 5))
    except (AssertionError, TimeoutError):
        print(f"  editor, {model.name}: left out. The mistake was not reported.")
        return
    finally:
        client.quit()
    for row, taken in {"errors": errors, "warnings": warnings, "hints": hints}.items():
        figures.values[f"editor {row}"].append(taken)
        print(f"  editor {row}, {model.name}: {taken:.0f} ms", flush=True)


def mypy_rows(figures, folder, edit_model):
    sides = {"with": "plugins = shapecheck_mypy\n", "without": ""}
    for side, plugins in sides.items():
        settings = (
            f"cache_dir = .{side}_cache\nexplicit_package_bases = True\nignore_missing_imports = True\n"
        )
        (folder / f"{side}.ini").write_text(f"[mypy]\n{plugins}{settings}")
    options = [["--config-file", f"{side}.ini", "."] for side in sides]
    daemons = [[BIN / "dmypy", "--status-file", f"{side}.json"] for side in sides]

    def clear():
        for cache in folder.glob(".*_cache"):
            shutil.rmtree(cache)

    ours, alone = ([BIN / "mypy", *each] for each in options)
    figures.compare("all", folder, ours, {"mypy cold": alone}, clear, runs=1, warm_up=False)
    figures.compare("all", folder, ours, {"mypy warm": alone}, edit_model)
    if figures.wants("mypy daemon"):
        ours, alone = ([*daemon, "run", "--", *each] for daemon, each in zip(daemons, options))
        try:
            figures.compare("all", folder, ours, {"mypy daemon": alone}, edit_model)
        finally:
            for daemon in daemons:
                subprocess.run([*daemon, "stop"], cwd=folder, capture_output=True)


def fixed_rows(figures, root):
    name, peers = "classifier.py", figures.options.peers
    folder = project(root, "small", REPOSITORY / "examples" / name)
    pyrefly = [*pyrefly_command(peers, folder), name]
    figures.compare(name, folder, [*CHECK, name], {"small": pyrefly}, lambda: edit(folder / name), runs=15)
    if figures.wants("timm"):
        folder = project(root, "models", figures.options.libraries / "timm")
        files = sorted(str(path.relative_to(folder)) for path in folder.glob("timm/models/*.py"))
        pyrefly = [*pyrefly_command(peers, folder), *files]
        figures.compare("models", folder, [*CHECK, "--no-cache", *files], {"timm": pyrefly})


def main():
    def absolute(text):
        return Path(os.path.abspath(text))

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peers", type=absolute)
    parser.add_argument("libraries", type=absolute)
    parser.add_argument("projects", type=absolute, nargs="+")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--mypy-projects", type=int, default=3, help="mypy runs on this many of the first")
    parser.add_argument("--only", nargs="+", default=[""], help=f"some of: {', '.join(list(ROWS)[:-1])}")
    figures = Figures(parser.parse_args())
    with tempfile.TemporaryDirectory() as root:
        fixed_rows(figures, Path(root))
        for source in figures.options.projects:
            print(source.name, flush=True)
            folder = Path(root, "projects", source.name)
            shutil.copytree(source, folder, symlinks=True, ignore=shutil.ignore_patterns(".git", ".*_cache"))
            # Marks the root of the project, as in a checkout.
            subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
            project_rows(figures, folder)
    figures.show()


if __name__ == "__main__":
    main()
