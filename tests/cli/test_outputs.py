"""The terminal, GitHub's annotations and SARIF."""

import json
import os
import re
from contextlib import suppress
from urllib.parse import unquote

import pytest

from shapecheck.cli import terminal
from shapecheck.findings import CODES

WRONG = "import torch\nx = torch.ones(2, 3)\nif x.ndim:\n\tprint('形😀', x @ x)  # \x1b[2J\n"
AWKWARD_NAME = "a,b:%0A\n::error::c.py"


def on_a_terminal(folder, *args, **variables):
    ours, theirs = pytest.importorskip("pty").openpty()
    folder.run(*args, stdout=theirs, stderr=theirs, **variables)
    os.close(theirs)
    shown = b""
    # One read may give only a part. Linux ends the output with an error.
    with suppress(OSError):
        while part := os.read(ours, 1 << 16):
            shown += part
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def test_a_terminal_gets_colour_and_the_span_underlined(folder):
    folder.write("a.py", WRONG)
    shown = on_a_terminal(folder, "check")
    assert "\x1b[1;31merror:" in shown
    assert re.sub(r"\x1b\[[\d;]*m", "", shown).split("\n")[1:3] == [
        "    print('形😀', x @ x)  # \\x1b[2J",
        "                  ^^^^^",
    ]


def test_no_color_gives_a_terminal_what_a_pipe_gets(folder):
    folder.write("a.py", WRONG)
    assert on_a_terminal(folder, "check", NO_COLOR="1") == folder.run("check").stdout


def test_progress_appears_once_a_run_is_long_and_is_wiped(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(terminal, "monotonic", lambda: now[0])
    monkeypatch.setattr(terminal, "is_fancy", lambda stream: True)
    progress = terminal.Progress(3)
    progress.show(1)
    now[0] = 1
    progress.show(2)
    progress.clear()
    assert capsys.readouterr().err == "\rChecked 2 of 3 files\r\x1b[K"


def test_control_characters_in_names_and_code_stay_text(folder):
    folder.write(AWKWARD_NAME, WRONG)
    assert "\n::error" not in folder.run("check").stdout
    assert "\x1b" not in folder.run("shapes").stdout


def annotations(output):
    """As the runner reads them."""
    for level, properties, message in re.findall(r"^::(\w+) (.*?)::(.*)$", output, re.MULTILINE):
        pairs = (pair.split("=") for pair in properties.split(","))
        yield level, {name: unquote(value) for name, value in pairs}, unquote(message)


def test_github_annotations_survive_any_name_and_count_from_the_checkout(folder):
    folder.write(f"src/{AWKWARD_NAME}", WRONG)
    folder.write("src/broken.py", "\ndef (")
    folder.write("src/long.py", "import torch\ntorch.ones(2).view(\n    3)\n")
    result = folder.run("check", "--output", "github", inside="src", GITHUB_WORKSPACE=str(folder.root))
    wrong, broken, long = annotations(result.stdout)
    title = "shapecheck (tensor-shape)"
    region = {"line": "4", "endLine": "4", "col": "14", "endColumn": "18"}
    assert wrong[:2] == ("error", {"title": title, "file": f"src/{AWKWARD_NAME}", **region})
    assert wrong[2].startswith(f"{AWKWARD_NAME}:4: `@`")
    assert "\nx is float32[2, 3]" in wrong[2]
    assert broken[1] == {"title": "shapecheck", "file": "src/broken.py", "line": "1"}
    assert long[1] == {"title": title, "file": "src/long.py", "line": "2", "endLine": "3"}
    assert result.returncode == 2


def test_sarif(folder):
    folder.write("my models/a#.py", WRONG)
    folder.write("b.py", "import torch\nsteps = [lambda d: d[0] @ d[0]]\nsteps[0]({0: torch.ones(2, 3)})\n")
    folder.write("broken.py", "def (")
    log = json.loads(folder.run("check", "--output", "sarif").stdout)
    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == set(CODES)
    called, wrong = run["results"]
    assert "steps[0] ({{0: torch.ones(2, 3)}})" in called["message"]["text"]
    assert (wrong["ruleId"], wrong["level"]) == ("tensor-shape", "error")
    assert wrong["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20models/a%23.py"},
        "region": {"startLine": 4, "endLine": 4, "startColumn": 15, "endColumn": 20},
    }
    assert wrong["relatedLocations"][0]["physicalLocation"]["region"] == {"startLine": 2}
    (invocation,) = run["invocations"]
    assert invocation["executionSuccessful"] is False
    assert "syntax error" in invocation["toolExecutionNotifications"][0]["message"]["text"]
