"""The time from an edit to its diagnostic, through a real client, and the server's memory over many edits.

    python -m benchmarks.editor [--edits 30] [--memory-edits 1000] [FILE...]

By default it needs the source of torchvision and timm on the path, and imports neither. Each edit changes a
mistake in the file's first `forward`, and counts once the diagnostic for that very mistake has arrived.
It reads /proc, so it needs Linux.
"""

import argparse
import ast
import os
import statistics
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from tests.lsp.editor import Editor

MISTAKE = "torch.ones(0).view({})".format
ON_A_GPU = """
import torch
class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 4)
    def forward(self, given):
        return self.linear(given) + torch.ones(1, device=given.device)
"""


def package(name):
    return Path(find_spec(name).origin).parent


def with_mistake(text):
    """None if the file has no `forward` that knows torch."""
    forwards = (node for node in ast.walk(ast.parse(text)) if getattr(node, "name", "") == "forward")
    first = next((node.body[0] for node in forwards if isinstance(node, ast.FunctionDef)), None)
    if first is None or "\nimport torch\n" not in "\n" + text:
        return None
    lines = text.split("\n")
    lines.insert(first.lineno - 1, " " * first.col_offset + MISTAKE(1))
    return "\n".join(lines)


def edits(editor, path, text, count):
    """Gives the milliseconds that each takes to its diagnostic, and to the hints of the whole check."""
    uri = path.as_uri()
    editor.open(uri, text)
    editor.diagnostics(uri)
    for number in range(2, count + 2):
        started = time.perf_counter()
        editor.replace(uri, MISTAKE(number - 1), MISTAKE(number))
        found = editor.diagnostics(uri)
        seconds = time.perf_counter() - started
        assert any(f"[{number}]" in diagnostic.message for diagnostic in found), found
        editor.hints(uri)
        yield 1000 * seconds, 1000 * (time.perf_counter() - started)
    editor.close(uri)


def warnings(editor, path, text, count):
    """Gives the milliseconds from adding a module that fails on a GPU to the warning on it."""
    uri, line = path.as_uri(), (text + ON_A_GPU).count("\n") - 1
    editor.open(uri, text + ON_A_GPU)
    editor.hints(uri)
    for _ in range(count):
        started = time.perf_counter()
        editor.replace(uri, "(1, device=given.device", "(1, device='cpu'")
        editor.diagnostics(uri, lambda found: any(each.range.start.line == line for each in found))
        yield 1000 * (time.perf_counter() - started)
        editor.replace(uri, "(1, device='cpu'", "(1, device=given.device")
        editor.hints(uri)
    editor.close(uri)


def cpu_seconds(editor):
    fields = Path(f"/proc/{editor.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def latency(editor, path, text, count):
    """The server's CPU time, which includes the hints, tells whether the machine was busy with other work."""
    times, hints, cpu = zip(*((*taken, cpu_seconds(editor)) for taken in edits(editor, path, text, count)))
    median, used, lines = statistics.median(times), 1000 * (cpu[-1] - cpu[0]) / (count - 1), text.count("\n")
    figures = f"diagnostic {median:.0f} ms, hints {statistics.median(hints):.0f} ms, CPU {used:.0f} ms"
    print(f"  {path.name}, {lines} lines: {figures}", flush=True)
    return median


def latencies(editor, label, paths, count):
    texts = {path: text for path in paths if (text := with_mistake(path.read_text()))}
    medians = [latency(editor, path.absolute(), text, count) for path, text in texts.items()]
    print(f"{label}: median {statistics.median(medians):.0f} ms")


def memory(editor, path, text, count):
    readings = []
    for number, _ in enumerate(edits(editor, path, text, count), 1):
        if number % max(count // 10, 1) == 0:
            pages = int(Path(f"/proc/{editor.process.pid}/statm").read_text().split()[1])
            readings.append(f"{pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f}")
    print(f"MB resident after each tenth of {count} edits: {' '.join(readings)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--edits", type=int, default=30)
    parser.add_argument("--memory-edits", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        editor = Editor(root)
        latency(editor, Path(root, "empty.py"), f"import torch\n{MISTAKE(1)}\n", options.edits)
        if options.files:
            latencies(editor, "these files", options.files, options.edits)
        else:
            models = sorted((package("torchvision") / "models").glob("[a-z]*.py"))
            models = [path for path in models if 400 <= path.read_text().count("\n") <= 600]
            latencies(editor, "torchvision's models of 400 to 600 lines", models, options.edits)
            memory(editor, models[0], with_mistake(models[0].read_text()), options.memory_edits)
            sample = sorted((package("timm") / "models").glob("[a-z]*.py"))[::10]
            latencies(editor, "every tenth model file of timm", sample, options.edits)
        editor.quit()


if __name__ == "__main__":
    main()
