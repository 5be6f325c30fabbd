"""Undoes typical fixes in the modules of real projects, and counts the edits that get a new finding.

    python -m benchmarks.undone_fixes [--each N] [--only KIND] FOLDER...

Each folder is a project, and gets up to N edits of each kind, drawn with a fixed seed. Not every edit is a
bug, so the counts are for comparing two versions. Put the libraries that the projects import on `PYTHONPATH`.
"""

import argparse
import ast
import random
import re
from collections import Counter
from pathlib import Path

from shapecheck.checker.project import Project
from shapecheck.checker.settings import Settings
from shapecheck.findings import CannotCheck

LONGEST_FILE = 1_200
SUBSTITUTIONS = {
    "squeeze": (r"\.squeeze\((dim=)?-?[1-9]\)", ".squeeze()"),
    "unsqueeze": (r"\.unsqueeze\((dim=)?-?[1-9]\)", ""),
    "contiguous": (r"\.contiguous\(\)(?=\.view\()", ""),
    "reshape": (r"(\.(permute|transpose)\([^()]*\))\.reshape\(", r"\1.view("),
    "keepdim": (r", keepdim ?= ?True", ""),
    "cast": (r"\.(to|type)\((dtype=)?[\w.]+\.dtype\)|\.type_as\(\w+\)|, dtype ?= ?\w+\.dtype", ""),
    "sides": (r"(\.(view|reshape)\(.*)\b([hH]|height), ([wW]|width)\b", r"\1\4, \3"),
}
LAYER = re.compile(r"nn\.(Linear|Conv\w+|\w*Norm\w*|Parameter|LSTM|GRU)$")
WIDTH = re.compile(r"dim|chan|feat|hidden|planes|width")


def substitutions(text):
    """Each edit is its kind, the line's number, and the line's new text."""
    for number, line in enumerate(text.split("\n"), 1):
        for kind, (pattern, replacement) in SUBSTITUTIONS.items():
            if re.search(pattern, line) and not line.lstrip().startswith(("#", ">>>")):
                yield kind, number, re.sub(pattern, replacement, line, count=1)


def option_edits(text):
    """A layer gets the default of a width in place of the option, or another width with the same default."""
    lines = text.split("\n")
    for node in ast.walk(ast.parse(text)):
        if not (isinstance(node, ast.FunctionDef) and node.name == "__init__"):
            continue
        defaults = [None] * len(node.args.args) + [getattr(each, "value", "") for each in node.args.defaults]
        pairs = zip(reversed(node.args.args), reversed(defaults))
        widths = {arg.arg: default for arg, default in pairs if WIDTH.search(arg.arg)}
        calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
        for call in (each for each in calls if LAYER.search(ast.unparse(each.func))):
            for name in (each for each in call.args if getattr(each, "id", "") in widths):
                line, default = lines[name.lineno - 1], widths[name.id]
                before, after = line[: name.col_offset], line[name.end_col_offset :]
                if type(default) is int:
                    yield "literal", name.lineno, f"{before}{default}{after}"
                twins = [other for other in widths if other != name.id and widths[other] == default]
                yield from (("width", name.lineno, before + other + after) for other in twins[:1])


def drawn(folder, count):
    edits = {}
    for path in sorted(folder.rglob("*.py")):
        text = path.read_text(encoding="utf-8", errors="replace")
        is_test = "test" in str(path.relative_to(folder))
        if "def forward" in text and text.count("\n") < LONGEST_FILE and not is_test:
            try:
                for kind, number, line in [*substitutions(text), *option_edits(text)]:
                    edits.setdefault(kind, []).append((path, number, line))
            except SyntaxError:
                continue
    for kind, found in edits.items():
        random.Random(folder.name).shuffle(found)
        yield from ((kind, *edit) for edit in found[:count])


def findings(project, path, text):
    project.set_overlay({str(path): text})
    try:
        return {(each.span.line, each.code) for each in project.check(str(path)).findings}
    except CannotCheck:
        return set()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--each", type=int, default=2)
    parser.add_argument("--only", default="", help="the kinds that match this pattern")
    options = parser.parse_args()
    caught, tried = Counter(), Counter()
    for folder in map(Path.resolve, options.folders):
        project = Project(Settings(str(folder)).import_path())
        for kind, path, number, line in drawn(folder, options.each):
            if re.match(options.only, kind):
                text = path.read_text(encoding="utf-8", errors="replace")
                lines = text.split("\n")
                lines[number - 1] = line
                edited = findings(project, path, "\n".join(lines))
                is_caught = bool(edited and edited - findings(project, path, text))
                print("caught" if is_caught else "missed", kind, f"{path}:{number}", line.strip(), flush=True)
                caught[kind] += is_caught
                tried[kind] += 1
    for kind, count in sorted(tried.items()):
        print(f"{kind}: {caught[kind]} of {count}")
    print(f"all: {caught.total()} of {tried.total()}")


if __name__ == "__main__":
    main()
