import json

import pytest

from shapecheck.limits import MAX_FILE_BYTES

CELLS = (
    "# Title\n\nSome *text*",
    "%matplotlib inline\n!pip install torch\nimport torch\nx = torch.ones(2, 3)",
    "%%bash\necho 'unclosed (",
    "%%time\ny = x @ x",
)


def test_findings_and_their_notes_name_the_cell_and_its_line(folder):
    folder.notebook("nb.ipynb", *CELLS)
    error, note, *_ = folder.run("check").stdout.splitlines()
    assert error.startswith("nb.ipynb:cell 4:2: error: `@`")
    assert note.startswith("nb.ipynb:cell 4:2: note: x is float32[2, 3]")
    assert note.endswith(" at cell 2:4")
    (record,) = folder.records("check")
    assert (record["cell"], record["line"], record["end_line"], record["column"]) == (4, 2, 2, 4)


def test_an_annotation_stands_on_the_line_of_the_json(folder):
    folder.notebook("nb.ipynb", *CELLS)
    line = int(folder.run("check", "--output", "github").stdout.partition("line=")[2].partition(",")[0])
    assert (folder.root / "nb.ipynb").read_text().split("\n")[line - 1].strip() == '"y = x @ x"'


def test_shapes_shows_the_cells_as_they_were_written(folder):
    folder.notebook("nb.ipynb", *CELLS)
    lines = folder.run("shapes").stdout.splitlines()
    assert lines[lines.index("# %% cell 2") + 1] == "%matplotlib inline"
    (record,) = folder.records("shapes")
    assert (record["cell"], record["line"], record["shape"]) == (2, 4, [2, 3])


def test_a_notebook_imports_its_neighbours_and_heeds_what_its_magics_do(folder):
    folder.write("data.py", "import torch\ndef load():\n    return torch.ones(2, 3)\n")
    start = "from data import load\nx = load()"
    folder.notebook("a.ipynb", start, "x @ x  # shapecheck: ignore", "%time x = x[:1]", "x @ x")
    folder.notebook("b.ipynb", start, "%run square.py\nx @ x")
    folder.notebook("c.ipynb", start, "x = %timeit -o 1\nx @ x")
    folder.notebook("r.ipynb", "x <- c(1 2)", kernelspec={"language": "R"})
    assert [(record["file"], record["cell"]) for record in folder.records("check")] == [("a.ipynb", 4)]


def test_outputs_do_not_count_towards_the_size_limit(folder):
    cell = {
        "cell_type": "code",
        "source": "import torch\ntorch.ones(2).view(3)",
        "outputs": ["." * MAX_FILE_BYTES],
    }
    folder.write("nb.ipynb", json.dumps({"cells": [cell]}).encode())
    assert folder.errors() == [("nb.ipynb", 2)]


def test_a_malformed_notebook_is_named_with_the_cause(folder):
    folder.write("a.ipynb", '{"cells": [')
    folder.write("b.ipynb", '{"worksheets": []}')
    folder.write("c.ipynb", '{"cells": [{"cell_type": "raw"}, {"cell_type": "code", "source": [1]}]}')
    folder.write("c2.ipynb", '{"cells": [{"cell_type": "Code", "source": ""}]}')
    folder.notebook("d.ipynb", "x = 1", "%cd ..\ny = (", ")")
    folder.notebook("e.ipynb", *CELLS)
    result = folder.run("check")
    starts = [
        "a.ipynb: error: malformed notebook: Expecting value",
        "b.ipynb: error: malformed notebook: it has no list of cells",
        "c.ipynb: error: malformed notebook: cell 2 needs",
        "c2.ipynb: error: malformed notebook: cell 1 needs a cell_type of code",
        "d.ipynb:cell 2:2: error: syntax error",
        "d.ipynb:cell 3:1: error: syntax error",
    ]
    assert [
        line[: len(start)] for line, start in zip(result.stderr.splitlines(), starts, strict=True)
    ] == starts
    assert (result.returncode, result.stdout.count(": error: ")) == (2, 1)


@pytest.mark.parametrize(
    ("cell", "is_still_wrong"),
    [
        ("%timeit torch.add(x, x).float()", True),
        ("%%timeit -n1\nx = x.T @ x", True),
        ("%%timeit -n1 -r1\nx.resize_(3, 3)", False),
        ("y = x\n%timeit y.resize_(3, 3)", False),
        ("%%time\n%%capture out\n  x = x[:1]\n  !ls", True),
        ("%%capture x\nprint(1)", False),
        ("%%writefile other.py\nx = 1", True),
        ("%%bash --out x\nls", False),
        ("%%unknown\nx = x.T @ x", False),
        ("%prun x = x.T @ x", False),
        ("if x.ndim:\n    %time x = x.T @ x", False),
        ("%time for n in range(1): x = x.T @ x", False),
        ("# a comment\npip install torch\nls -l", True),
        ("!ls\n" * 1_500, True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_a_magic_may_change(folder, cell, is_still_wrong):
    folder.notebook(
        "nb.ipynb", "import torch\nx = torch.ones(2, 3)", f"\n{cell}", "x @ x", "torch.ones(2).view(3)"
    )
    assert [record["cell"] for record in folder.records("check")] == [3] * is_still_wrong + [4]


@pytest.mark.parametrize(
    ("broken", "is_still_wrong"),
    [
        ("y = torch.cat([x, layer(x)", True),
        ("print(x, end=", True),
        ("y, (z, x) = f(", False),
        ("for x in xs\n  pass", False),
        ("with f() as x\n  pass", False),
        ("x @= (", False),
        ("from a import (x,", False),
        ("x.t_(", False),
        ("layer.weight = (", False),
        ("layer.half(); (", False),
    ],
)
def test_a_cell_that_cannot_be_parsed_costs_only_what_it_could_change(folder, broken, is_still_wrong):
    start = "import torch\nx, layer = torch.ones(2, 3).half(), torch.nn.Linear(3, 2)"
    folder.notebook("nb.ipynb", start, f"from torch import zeros\n{broken}", "layer(x)", "zeros(2).view(3)")
    result = folder.run("check", "--output", "json")
    assert [json.loads(line)["cell"] for line in result.stdout.splitlines()] == [3] * is_still_wrong + [4]
    assert result.stderr.startswith("nb.ipynb:cell 2:2: error: syntax error")
    assert result.returncode == 2


def test_a_notebook_that_names_no_gpu_is_not_tried_on_one(folder):
    net = """class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 8)
    def forward(self, x):
        return self.layer(x) + torch.ones(8)"""
    cells = ("import torch", net, "Net()(torch.ones(2, 8))")
    folder.notebook("cpu.ipynb", *cells)
    folder.notebook("gpu.ipynb", *cells, "torch.cuda.is_available()")
    assert [record["file"] for record in folder.records("check")] == ["gpu.ipynb"]
