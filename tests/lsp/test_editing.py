"""Errors as you type: buffers, other files, the disk and the settings."""

import os
import venv

from lsprotocol import types

from tests.lsp.editor import Editor
from tests.seams import DTYPE_WARNINGS, FAULT_IN_A_STATEMENT, WARNED, before_main

MODEL = """\
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(400, 10)

    def forward(self, x):
        x = x.flatten(1)
        return self.fc(x)
"""
RUN = "scores = Net()(torch.randn(64, 16, 6, 6))\n"
CALLER = f"import torch\nfrom model import Net\n{RUN}"
SLOW = """\
import torch
def work(n, depth):
    return work(2 * n, depth - 1) + work(2 * n + 1, depth - 1) if depth else torch.ones(n).sum()
x = torch.ones(2, 3)
wrong = x @ x
"""


def codes(diagnostics):
    return [(diagnostic.range.start.line + 1, diagnostic.code) for diagnostic in diagnostics]


def none(diagnostics):
    return not diagnostics


def test_an_unsaved_buffer_gets_its_error_with_notes_as_related_locations(editor):
    editor.open("model.py", MODEL + RUN)
    (error,) = editor.diagnostics("model.py")
    assert (error.code, error.source, error.severity) == ("tensor-shape", "shapecheck", 1)
    assert error.message == "Linear takes 400 input features, but its input has 576"
    assert editor.covered("model.py", error.range) == "self.fc(x)"
    places = [editor.covered(note.location.uri, note.location.range) for note in error.related_information]
    assert places == ["x = x.flatten(1)", "self.fc = nn.Linear(400, 10)", RUN.strip()]
    editor.replace("model.py", "400", "576")
    assert editor.diagnostics("model.py") == []


def test_an_edit_to_one_buffer_rechecks_those_that_import_it(editor):
    (editor.root / "model.py").write_text(MODEL)
    editor.open("train.py", CALLER)
    (error,) = editor.diagnostics("train.py")
    assert editor.uri("model.py") in {note.location.uri for note in error.related_information}
    editor.open("model.py", MODEL.replace("400", "576"))
    assert editor.diagnostics("train.py", until=none) == []
    editor.close("model.py")
    assert codes(editor.diagnostics("train.py", until=bool)) == [(3, "tensor-shape")]


def test_files_that_come_change_and_go_on_disk_are_noticed_without_a_watcher(editor):
    editor.open("train.py", CALLER)
    assert editor.diagnostics("train.py") == []
    (editor.root / "model.py").write_text(MODEL)
    assert codes(editor.diagnostics("train.py", until=bool)) == [(3, "tensor-shape")]
    (editor.root / "model.py").write_text(MODEL.replace("400", "4000"))
    editor.replace("train.py", "scores", "logits")
    assert "takes 4000" in editor.diagnostics("train.py")[0].message
    (editor.root / "model.py").unlink()
    editor.replace("train.py", "logits", "scores")
    assert editor.diagnostics("train.py") == []


def test_a_module_that_was_never_saved_can_be_imported(editor):
    editor.open("train.py", CALLER)
    assert editor.diagnostics("train.py") == []
    editor.open("model.py", MODEL)
    assert codes(editor.diagnostics("train.py", until=bool)) == [(3, "tensor-shape")]


def test_an_untitled_buffer_is_checked_and_closing_it_clears_its_errors(editor):
    editor.open("untitled:Untitled-1", MODEL + RUN)
    assert codes(editor.diagnostics("untitled:Untitled-1")) == [(11, "tensor-shape")]
    editor.close("untitled:Untitled-1")
    editor.wait_until(lambda: not editor.published["untitled:Untitled-1"].diagnostics)


def test_positions_count_utf16_and_only_newlines_end_a_line(editor):
    text = "import torch\r\n\x0c\r\n# \u2028\r\n形 = torch.ones(2, 3)\r\nprint('😀é', 形 @ 形)\r\n"
    editor.open("a b#.py", text)
    (error,) = editor.diagnostics("a b#.py")
    assert editor.covered("a b#.py", error.range) == "形 @ 形"
    assert editor.hover("a b#.py", "@ |形")[0] == "形: float32[2, 3]"
    editor.replace("a b#.py", "@ 形", "@ 形.T")
    assert editor.diagnostics("a b#.py") == []


def test_half_typed_code_keeps_its_hints_in_place_and_shows_no_old_error(editor):
    editor.open("a.py", "import torch\na = torch.ones(2, 3)\nb = a.t()\nc = a @ a\nd = a[0]\n")
    assert codes(editor.diagnostics("a.py")) == [(4, "tensor-shape")]
    editor.replace("a.py", "a = torch", "new = (\n\na = torch")
    editor.replace("a.py", "a.t()", "a.t().")
    (mark,) = editor.diagnostics("a.py")
    assert mark.severity == types.DiagnosticSeverity.Hint
    assert mark.message.startswith("not checked: syntax error")
    assert editor.hinted("a.py") == ["a = torch.ones(2, 3)«float32[2, 3]»", "d = a[0]«float32[3]»"]
    assert editor.hover("a.py", "|d = ")[0] == "d: float32[3]"
    assert editor.hover("a.py", "|b = ") is None
    assert editor.actions("a.py", "|a @ a") == {}


def test_in_a_long_file_the_edited_definition_is_reported_first_and_the_rest_follows(editor):
    users = "".join(f"def user{number}():\n    return make().view(6)\n" for number in range(40))
    old = "def old():\n    return torch.ones(5).view(4)\n"
    editor.open("a.py", f"import torch\ndef make():\n    return torch.ones(6)\n{old}{users}")
    assert codes(editor.diagnostics("a.py")) == [(5, "tensor-shape")]

    def published_after(before, after):
        editor.history.clear()
        editor.replace("a.py", before, after)
        editor.hints("a.py")
        return [len(publication.diagnostics) for publication in editor.history]

    assert published_after(
        "    return torch.ones(6)", "    torch.ones(2).view(3)\n    return torch.ones(7)"
    ) == [2, 42]
    assert published_after("    torch.ones(2).view(3)\n", "") == [41, 41]
    assert published_after("ones(7)", "ones(6)") == [1, 1]
    assert published_after("ones(6)", "ones(8)") == [41], "a first look that brings no news is not shown"


def test_settings_take_effect_when_they_change_and_bad_ones_are_named(editor):
    def after(settings):
        (editor.root / "pyproject.toml").write_text(f"[tool.shapecheck]\n{settings}\n")
        editor.replace("model.py", "import", "import")
        return editor.diagnostics("model.py")

    editor.open("model.py", MODEL + RUN)
    assert after("disable = ['tensor-shape']") == []
    assert after("exclude = ['model.py']") == []
    assert "has no setting 'colour'" in after("colour = true")[0].message
    assert "pyproject.toml" in after("disable = [")[0].message
    assert "not the Python of an environment" in after("python-executable = 'nowhere'")[0].message
    (editor.root / "pyproject.toml").write_text("")
    restored = editor.diagnostics("model.py", until=lambda diagnostics: diagnostics[0].code)
    assert codes(restored) == [(11, "tensor-shape")]


def test_the_editor_can_name_the_environment(editor, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    venv.create(environment, symlinks=True)
    (next(environment.glob("lib/*/site-packages")) / "model.py").write_text(MODEL)
    editor.open("train.py", CALLER)
    assert editor.diagnostics("train.py") == []
    python = str(environment / "bin" / "python")
    editor.configure({"shapecheck": {"pythonExecutable": python, "replyTimeout": 60, "colour": 1}})
    assert codes(editor.diagnostics("train.py", until=bool)) == [(3, "tensor-shape")]
    assert any("ignores colour = 1" in message for message in editor.messages)
    editor.configure({"shapecheck": {"replyTimeout": 60}})
    assert editor.diagnostics("train.py", until=none) == []


def test_requests_for_places_that_do_not_exist_get_no_answer(editor):
    assert editor.hints("never_opened.py") is None
    editor.open("a.py", "import torch\nx = torch.ones(2)")
    assert editor.hover_at("a.py", types.Position(40, 0)) is None
    assert editor.hover_at("a.py", types.Position(1, 400)) is None
    editor.open("b.py", "import torch\0")
    assert "not checked" in editor.diagnostics("b.py")[0].message


def test_deep_nesting_does_not_overflow_the_stack(editor):
    editor.open(
        "a.py", f"import torch\nx = torch.ones(2)\ny = {' + '.join('x' * 900)}\nz = y @ torch.ones(3)\n"
    )
    assert codes(editor.diagnostics("a.py")) == [(4, "tensor-shape")]


def test_a_slow_check_blocks_no_reply_and_its_stale_result_is_never_shown(tmp_path):
    editor = Editor(tmp_path, options={"replyTimeout": 0.01}, refreshes=True, encodings=["utf-8"])
    editor.open("slow.py", SLOW + "".join(f"work({turn}, 13)\n" for turn in range(20)))
    assert editor.hover("slow.py", "|x = torch") is None
    assert editor.hints("slow.py") is None
    assert editor.history == []
    editor.replace("slow.py", editor.texts[editor.uri("slow.py")], "import torch\né = torch.ones(5)\n")
    assert editor.diagnostics("slow.py") == []
    assert [publication.version for publication in editor.history] == [2]
    editor.wait_until(lambda: editor.refreshes)
    (hint,) = editor.hints("slow.py")
    assert editor.capabilities.position_encoding == "utf-8"
    assert (hint.label, hint.position.character) == ("float32[5]", len("é = torch.ones(5)".encode()))
    assert editor.quit() == (0, "")


def test_an_edit_on_disk_that_keeps_the_size_and_time_is_noticed(editor):
    path = editor.root / "model.py"
    path.write_text(MODEL)
    editor.open("train.py", CALLER)
    assert codes(editor.diagnostics("train.py")) == [(3, "tensor-shape")]
    before = path.stat()
    path.write_text(MODEL.replace("400", "576"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    editor.replace("train.py", "scores", "logits")
    assert editor.diagnostics("train.py") == []


def test_a_mistake_shows_once_among_the_open_files(editor):
    (editor.root / "model.py").write_text(MODEL + RUN)
    editor.open("train.py", CALLER)
    assert codes(editor.diagnostics("train.py")) == [(2, "tensor-shape")], "the import fails"
    editor.open("model.py", MODEL + RUN)
    assert editor.diagnostics("train.py", until=none) == []
    assert codes(editor.diagnostics("model.py")) == [(11, "tensor-shape")]
    editor.close("model.py")
    assert editor.diagnostics("train.py", until=bool)


def test_what_two_open_callers_share_shows_on_the_shared_line(editor):
    for name, text in ("model.py", MODEL), ("train.py", CALLER), ("valid.py", CALLER):
        editor.open(name, text)
    (error,) = editor.diagnostics("model.py", until=bool)
    assert editor.covered("model.py", error.range) == "self.fc(x)"
    assert editor.diagnostics("train.py", until=none) == editor.diagnostics("valid.py", until=none) == []
    editor.apply(editor.actions("model.py", "|self.fc(x)")["Ignore tensor-shape on this line"])
    assert editor.diagnostics("model.py", until=none) == []


def test_warnings_and_faults_are_shown_as_warnings(tmp_path):
    seams = before_main(DTYPE_WARNINGS + FAULT_IN_A_STATEMENT)
    editor = Editor(tmp_path, python=seams, variables={"SHAPECHECK_DEBUG": ""})
    editor.open("a.py", f"import torch\n{WARNED}\npass\n")
    warning, fault = editor.diagnostics("a.py")
    assert (warning.code, warning.severity) == ("tensor-dtype", types.DiagnosticSeverity.Warning)
    assert "a fault in shapecheck" in fault.message and fault.severity == types.DiagnosticSeverity.Warning
    assert editor.quit() == (0, "")


def test_a_stub_that_is_broken_and_then_repaired_is_noticed(editor):
    (editor.root / "pyproject.toml").write_text("[tool.shapecheck]\nstub-path = ['shapes']")
    (editor.root / "shapes").mkdir()
    stub = editor.root / "shapes" / "scanner.py"
    stub.write_text("import torch\ndef read(: return torch.empty(6)")
    editor.open("train.py", "import scanner\nscores = scanner.read().view(7)")
    assert "scanner.py:2 is broken" in editor.diagnostics("train.py")[0].message
    stub.write_text("import torch\ndef read(): return torch.empty(6)")
    editor.replace("train.py", "scores", "logits")
    assert [each.code for each in editor.diagnostics("train.py")] == ["tensor-shape"]


def test_a_config_that_comes_and_changes_on_disk_is_noticed(editor):
    text = "import torch, yaml\nx = torch.ones(yaml.safe_load(open('c.yaml'))['width']) @ torch.ones(3)\n"
    editor.open("train.py", text)
    assert editor.diagnostics("train.py") == []
    (editor.root / "c.yaml").write_text("width: 4")
    (error,) = editor.diagnostics("train.py", until=bool)
    assert any(note.location.uri.endswith("c.yaml") for note in error.related_information)
    (editor.root / "c.yaml").write_text("width: 3")
    assert editor.diagnostics("train.py", until=lambda found: not found) == []


def test_a_documented_command_is_noticed(editor):
    text = "import sys, torch\ntorch.ones(int(sys.argv[1])) @ torch.ones(3)\n"
    editor.open("train.py", text)
    assert editor.diagnostics("train.py") == []
    (editor.root / "README.md").write_text("`python train.py 4`")
    assert [each.code for each in editor.diagnostics("train.py", until=bool)] == ["tensor-shape"]
    (editor.root / "README.md").write_text("`python train.py 3`")
    assert editor.diagnostics("train.py", until=lambda found: not found) == []


def test_a_warning_stays_in_place_while_another_definition_is_edited(editor):
    users = "".join(f"def user{number}():\n    return make().view(6)\n" for number in range(40))
    module = (
        "class Shifted(torch.nn.Linear):\n"
        "    def forward(self, x):\n"
        "        return super().forward(x) + torch.ones(1)\n"
    )
    editor.open("a.py", f"import torch\ndef make():\n    return torch.ones(6)\n{module}{users}")
    assert codes(editor.diagnostics("a.py")) == [(6, "tensor-device")]
    editor.hints("a.py")
    editor.history.clear()
    editor.replace("a.py", "    return torch.ones(6)", "    torch.ones(2).view(3)\n    return torch.ones(6)")
    editor.hints("a.py")
    published = [codes(publication.diagnostics) for publication in editor.history]
    assert published == [[(3, "tensor-shape"), (7, "tensor-device")]] * 2
