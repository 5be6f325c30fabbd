"""Counts the mistakes of a table that get a finding which the correct code does not get.

    python -m benchmarks.replay --clones DIR TABLE [--only TEXT]

In `fixes-*.tsv` the mistake is the parent of the commit `fix`. In `injected*.tsv` it is that commit with
`text` in place of the columns `start` to `end` of a line. The other columns are model-labelled.
Put the libraries that the projects import on `PYTHONPATH`.
"""

import argparse
import re
import tempfile
from collections import Counter
from functools import cache, partial
from pathlib import Path

from benchmarks.running import run
from benchmarks.trees import git_directory, read_table, unpack


@cache
def findings(git_dir, commit, check, edit=None):
    """Without line numbers, so that they compare across the fix."""
    with tempfile.TemporaryDirectory() as folder:
        unpack(git_dir, commit, folder)
        if edit:
            inject(folder, *edit)
        result = run(folder, "check", [path for path in check.split() if Path(folder, path).exists()])
    if result["fault"]:
        print(f"fault at {commit}: {result['fault']}")
    found = (each for each in result["rows"] if each.get("severity") in ("error", "warning"))
    return Counter((each["file"], re.sub(r":\d+", "", each["message"])) for each in found)


def fixed_findings(clones, row):
    tree = partial(findings, git_directory(clones, row["repo"]))
    if "text" in row:
        before = tree(
            row["fix"],
            row["check"],
            (row["file"], *(int(row[name]) for name in ("line", "start", "end")), row["text"]),
        )
    else:
        before = tree(row["fix"] + "^", row["check"])
    return before and before - tree(row["fix"], row["check"])


def inject(folder, file, line, start, end, text):
    path = Path(folder, file)
    lines = path.read_text(encoding="utf-8").split("\n")
    lines[line - 1] = lines[line - 1][:start] + text + lines[line - 1][end:]
    path.write_text("\n".join(lines), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table")
    parser.add_argument("--clones", required=True)
    parser.add_argument("--only", default="", help="the rows that hold this text")
    options = parser.parse_args()
    caught, rows = Counter(), Counter()
    for row in read_table(options.table):
        if options.only in "\t".join(row.values()):
            gone, effect = fixed_findings(options.clones, row), row.get("effect", "injected")
            print(
                "caught" if gone else "missed",
                row["repo"],
                row["fix"][:10],
                *next(iter(gone), ()),
                flush=True,
            )
            caught[effect] += bool(gone)
            rows[effect] += 1
    for effect, count in rows.items():
        print(f"{effect}: {caught[effect]} of {count}")


if __name__ == "__main__":
    main()
