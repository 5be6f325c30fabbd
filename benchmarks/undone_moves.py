"""Undoes one choice of a device at a time in public repositories, and counts those that get a new finding.

    python -m benchmarks.undone_moves --clones DIR [--each N] OWNER/NAME...

Not every such edit is a mistake: a scalar or an index may stay on the CPU, or a later line may move it.
"""

import argparse
import ast
import re
import tempfile
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.running import run
from benchmarks.trees import git_directory, unpack

FACTORY = re.compile(
    r"(torch|th)\.(zeros|ones|empty|full|eye|randn?|randint|arange|linspace|tensor|from_numpy|\w*Tensor)\("
)
NAMES_DEVICE = re.compile(r"(?!.*(cpu|meta)).*device")


class Edit(NamedTuple):
    kind: str
    file: str
    line: int
    old: str
    new: str

    def applied(self, text):
        lines = text.split("\n")
        rest = "\n".join(lines[self.line - 1 :]).replace(self.old, self.new, 1)
        return "\n".join([*lines[: self.line - 1], rest])


def undone(call):
    """The kind of a call that chooses a device, and the code without that choice."""
    text = ast.unparse(call)
    match call:
        case ast.Call(ast.Attribute(ast.Name("self"), "register_buffer"), [ast.Constant(name), value, *_]):
            return "buffer", f"self.{name} = {ast.unparse(value)}"
        case ast.Call(ast.Attribute(ast.Call(ast.Attribute(tensor, "cpu")), "numpy")):
            return "cpu", f"({ast.unparse(tensor)}).numpy()"
        case ast.Call(ast.Attribute(tensor, "to" | "type_as" as method), [target], []):
            moves = method == "type_as" or NAMES_DEVICE.match(ast.unparse(target))
            return ("move", f"({ast.unparse(tensor)})") if moves and FACTORY.search(text) else None
        case ast.Call(ast.Attribute(ast.Name()) as factory, args, keywords) if FACTORY.match(text):
            kept = [each for each in keywords if each.arg != "device"]
            chosen = [ast.unparse(each.value) for each in keywords if each not in kept]
            if chosen and NAMES_DEVICE.match(chosen[0]):
                return "keyword", ast.unparse(ast.Call(factory, args, kept))
    return None


def edits_in(tree):
    for path in sorted(Path(tree).rglob("*.py")):
        file, text = str(path.relative_to(tree)), path.read_text(errors="replace")
        if "test" in file or "torch" not in text:
            continue
        try:
            calls = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)]
        except SyntaxError:
            continue
        for call in calls:
            if isinstance(call.func, ast.Attribute) and (edit := undone(call)):
                yield Edit(edit[0], file, call.lineno, ast.get_source_segment(text, call), edit[1])


def sample(edits, count):
    """The same ones on every run, and no two from one file."""
    shuffled = sorted(edits, key=lambda edit: zlib.crc32(repr(edit).encode()))
    firsts = {}
    for edit in shuffled:
        firsts.setdefault(edit.file, edit)
    return list(firsts.values())[:count]


def device_findings(tree, file):
    rows = run(tree, "check", [file])["rows"]
    return sum(row.get("code") == "tensor-device" for row in rows)


def is_found(tree, edit):
    path = Path(tree, edit.file)
    text = path.read_text(errors="replace")
    path.write_text(edit.applied(text))
    found = device_findings(tree, edit.file)
    path.write_text(text)
    return found > 0 and found > device_findings(tree, edit.file)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repos", nargs="+")
    parser.add_argument("--clones", required=True)
    parser.add_argument("--each", type=int, default=6, help="edits in each repository")
    options = parser.parse_args()
    caught, tried = Counter(), Counter()
    for repo in options.repos:
        with tempfile.TemporaryDirectory() as tree:
            unpack(git_directory(options.clones, repo), "HEAD", tree)
            for edit in sample(edits_in(tree), options.each):
                found = is_found(tree, edit)
                print(
                    "caught" if found else "missed", edit.kind, repo, f"{edit.file}:{edit.line}", flush=True
                )
                caught[edit.kind] += found
                tried[edit.kind] += 1
    for kind, count in tried.items():
        print(f"{kind}: {caught[kind]} of {count}")


if __name__ == "__main__":
    main()
