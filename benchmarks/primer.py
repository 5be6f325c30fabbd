"""Checks public projects with two versions of shapecheck, and prints what differs.

    python -m benchmarks.primer --clones DIR --work DIR [--old main] [--new .] [--only TEXT] [--shapes]

A version is a commit of this repository, or `.` for the working tree. The projects are those of `primer.tsv`.
`--work` keeps their trees, and the results of each commit, so that a commit is run only once. Put the
libraries that the projects import on `PYTHONPATH`. The exit status is 1 if the new version crashes.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.running import run
from benchmarks.trees import git_directory, read_table, unpack

ROOT = Path(__file__).parents[1]
SHAPES_SHOWN = 8


class Version:
    def __init__(self, name, work):
        self.source, self.results = ROOT, None
        if name != ".":
            commit = _git("rev-parse", "--short=12", name)
            self.source, self.results = work / "versions" / commit, work / "results" / commit
            if not self.source.exists():
                unpack(_git("rev-parse", "--absolute-git-dir"), commit, self.source)
            self.results.mkdir(parents=True, exist_ok=True)

    def result(self, tree, command):
        """The rows that a command prints, its wall time, and its fault if it had one."""
        kept = self.results and self.results / f"{tree.name}.{command}.json"
        if kept and kept.exists():
            return json.loads(kept.read_text())
        result = run(tree, command, ["."], self.source)
        if kept:
            kept.write_text(json.dumps(result))
        return result


def _git(*arguments):
    return subprocess.run(
        ["git", *arguments], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout.strip()


def findings(result):
    rows = (row for row in result["rows"] if row.get("severity") != "note")
    return {
        f"{row['file']}:{row['line']}: {row['severity']}: {row['message']} [{row['code']}]" for row in rows
    }


def shapes(result):
    rows = (row for row in result["rows"] if "shape" in row)
    return {f"{row['file']}:{row['line']} {row['name']}": f"{row['dtype']} {row['shape']}" for row in rows}


def compare(tree, old, new, with_shapes):
    """Prints the differences in one project. Returns both wall times, and whether the new version crashed."""
    before, after = old.result(tree, "check"), new.result(tree, "check")
    print(
        f"{tree.name}: {before['seconds']:.1f} s -> {after['seconds']:.1f} s, {len(findings(after))} findings"
    )
    for sign, lines in (("-", findings(before) - findings(after)), ("+", findings(after) - findings(before))):
        for line in sorted(lines):
            print(f"  {sign} {line}")
    faults = [after["fault"]]
    if with_shapes:
        results = old.result(tree, "shapes"), new.result(tree, "shapes")
        faults.append(results[1]["fault"])
        was, now = map(shapes, results)
        changed = [place for place in sorted(was.keys() | now.keys()) if was.get(place) != now.get(place)]
        for place in changed[:SHAPES_SHOWN]:
            print(f"  ~ {place}: {was.get(place)} -> {now.get(place)}")
        if len(changed) > SHAPES_SHOWN:
            print(f"  ~ and {len(changed) - SHAPES_SHOWN} more shapes")
    for fault in filter(None, faults):
        print(f"  CRASH {fault}")
    return before["seconds"], after["seconds"], any(faults)


def tree_of(project, clones, work):
    tree = work / "projects" / project["repo"].replace("/", "+")
    if not tree.exists():
        unpack(git_directory(clones, project["repo"]), project["commit"], tree)
        # Marks the root of the project, as in a checkout.
        subprocess.run(["git", "init", "--quiet"], cwd=tree, check=True)
    return tree


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clones", type=Path, required=True, help="holds each project as owner+name/repo")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--old", default="main")
    parser.add_argument("--new", default=".")
    parser.add_argument("--only", nargs="+", default=[""], help="projects whose name holds one of these")
    parser.add_argument("--shapes", action="store_true", help="compare the inferred shapes too")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    work = options.work.resolve()
    old, new = Version(options.old, work), Version(options.new, work)
    rows = []
    for project in read_table(Path(__file__).with_suffix(".tsv")):
        if any(text in project["repo"] for text in options.only):
            tree = tree_of(project, options.clones, work)
            rows.append(compare(tree, old, new, options.shapes))
    before, after, crashes = map(sum, zip(*rows))
    print(f"{len(rows)} projects: {before:.0f} s -> {after:.0f} s, {crashes} crashed")
    return bool(crashes)


if __name__ == "__main__":
    sys.exit(main())
