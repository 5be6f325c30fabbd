"""Checking a script as it is launched."""

import pytest

TRAIN = """
import argparse
import torch
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, default=8)
args = parser.parse_args()
x = torch.ones(2, args.width)
torch.nn.Linear(8, 1)(x)
"""


@pytest.fixture
def project(folder):
    folder.write("train.py", TRAIN)
    return folder


def test_the_words_after_two_dashes_go_to_the_script(project):
    assert project.run("check", "train.py").returncode == 0
    assert "train.py:7: error" in project.run("check", "train.py", "--", "--width", "9").stdout
    assert project.run("check", "train.py", "--", "--width=8").returncode == 0
    assert "[2, 9]" in project.run("shapes", "train.py", "--", "--width", "9").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train.py", "--", "--wdith", "9"], "unrecognized arguments: --wdith 9"),
        (["train.py", "--", "--width", "wide"], "invalid int value: 'wide'"),
        ([".", "--", "--width", "9"], "go to one script"),
    ],
)
def test_a_bad_command_is_refused_with_its_cause(project, words, cause):
    result = project.run("check", *words)
    assert result.returncode == 2
    assert cause in result.stdout + result.stderr


def notes(project, *args):
    return [
        (record["line"], record["severity"], record["hint"]) for record in project.records("check", *args)
    ]


def test_runs_take_the_place_of_the_defaults_and_of_the_readme(project):
    project.write("train.py", TRAIN.replace("default=8", "default=7"))
    project.write("README.md", "`python train.py --width 6`")
    project.write("pyproject.toml", '[tool.shapecheck]\nruns = ["train.py --width 8"]')
    assert project.errors() == []
    project.write(
        "pyproject.toml", '[tool.shapecheck]\nruns = ["train.py --width 8", "python -m train --width 9"]'
    )
    [(line, severity, hint)] = notes(project)
    assert (line, severity) == (7, "error")
    assert "when run as `python -m train --width 9`" in hint


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("trian.py --width 8", "whose script is not found"),
        ("make train", "not one command that runs a Python script"),
        ("train.py --depth 2", "unrecognized arguments: --depth 2"),
    ],
)
def test_a_bad_run_is_refused_with_its_cause(project, command, cause):
    project.write("pyproject.toml", f"[tool.shapecheck]\nruns = [{command!r}]")
    result = project.run("check")
    assert result.returncode == 2
    assert cause in result.stdout + result.stderr


def test_the_cache_notices_a_new_or_edited_command(project):
    assert project.errors() == []
    project.write("scripts/big.sh", "WIDTH=9\npython train.py --width $WIDTH\n")
    [(_, _, hint)] = notes(project)
    assert "when run as `python train.py --width 9`, as in scripts/big.sh:2" in hint
    project.write("scripts/big.sh", "WIDTH=8\npython train.py --width $WIDTH\n")
    assert project.errors() == []


def test_coverage_tells_what_became_of_each_command(project):
    script = TRAIN.replace("default=8", "required=True")
    project.write("train.py", script.replace("args =", 'parser.add_argument("--lr", default=1.0)\nargs ='))
    commands = ["--width 8", "--lr 2 --width=8", "--width 7 -x"]
    project.write("README.md", "".join(f"    python train.py {words}\n" for words in commands))
    lines = project.run("check", "--coverage").stdout.splitlines()
    assert sorted(line for line in lines if line.startswith("README")) == [
        "README.md:1: note: checked `python train.py --width 8`, which reaches 3 tensor operations",
        "README.md:2: note: skipped `python train.py --lr 2 --width=8`, because it is as good as README.md:1",
        "README.md:3: note: skipped `python train.py --width 7 -x`, because unrecognized arguments: -x",
    ]


CONFIGURED = """
import argparse, json
import torch
parser = argparse.ArgumentParser()
parser.add_argument("--config", {})
config = json.loads(open(parser.parse_args().config).read())
torch.nn.Linear(8, 1)(torch.ones(2, config["width"]))
"""


@pytest.mark.parametrize("option", ["default='configs/small.json'", "required=True"])
def test_each_shipped_config_is_a_launch(folder, option):
    folder.write("train.py", CONFIGURED.format(option))
    folder.write("configs/small.json", '{"width": 8}')
    folder.write("configs/large.json", '{"width": 16}')
    folder.write("configs/labels.json", '{"cat": 0}')
    [(line, severity, hint)] = notes(folder)
    assert (line, severity) == (6, "error")
    assert "`train.py --config=configs/large.json`" in hint


def test_a_missing_config_is_refused(folder):
    folder.write("train.py", CONFIGURED.format("required=True"))
    result = folder.run("check", "train.py", "--", "--config", "lrage.json")
    assert result.returncode == 2
    assert "it reads lrage.json, which is not found" in result.stdout + result.stderr


def test_a_model_file_shows_the_shapes_that_a_script_gives_it(folder):
    folder.write("model.py", "import torch\ndef double(x):\n    y = torch.cat([x, x])\n    return y\n")
    folder.write("train.py", "import torch\nfrom model import double\ndouble(torch.ones(3, 5))\n")
    assert "y: float32[6, 5]" in folder.run("shapes", "model.py").stdout
    assert "1 of 1 tensor operation" in folder.run("check", "--coverage", "model.py").stdout


def test_a_config_that_is_passed_to_exec(folder):
    folder.write(
        "options.py",
        """
        import sys
        for word in sys.argv[1:]:
            if "=" in word:
                globals()[word[2:].split("=")[0]] = int(word.split("=")[1])
            else:
                exec(open(word).read())
        """,
    )
    folder.write("wide.py", "width = 2 * width")
    folder.write(
        "train.py", "import torch\nwidth = 4\nexec(open('options.py').read())\nx = torch.ones(width)\n"
    )
    for words, width in (([], 4), (["--", "wide.py"], 8), (["--", "--width=3", "wide.py"], 6)):
        assert f"float32[{width}]" in folder.run("shapes", "train.py", *words).stdout


def test_each_subcommand_is_a_launch(project):
    commands = "commands = parser.add_subparsers()\ncommands.add_parser('fit').set_defaults(width=9)\nargs ="
    project.write("train.py", TRAIN.replace("args =", commands))
    [(_, severity, hint)] = notes(project)
    assert severity == "error"
    assert "when run as `train.py fit`" in hint


def test_a_command_that_only_might_be_refused_is_checked(project):
    option = "parser.add_argument('--data', type=lambda word: __import__('unseen').find(word))\nargs ="
    project.write("train.py", TRAIN.replace("args =", option))
    assert project.run("check", "train.py", "--", "--data", "rows", "--width", "9").returncode == 1


def test_a_command_that_fails_the_scripts_own_check_is_refused(project):
    project.write("train.py", TRAIN.replace("x =", "assert args.width % 2 == 0, 'it must be even'\nx ="))
    result = project.run("check", "train.py", "--", "--width", "9")
    assert result.returncode == 2
    assert "it raises AssertionError('it must be even') at train.py:6" in result.stdout + result.stderr


def test_a_finding_under_a_condition_outlives_the_launchs_budget(project):
    busy = "def spin(n):\n    return n and spin(n - 1) + spin(n - 1)\n"
    main = "def main():\n    if input():\n        torch.nn.Linear(8, 1)(x)\n    spin(40 * (args.width - 8))\n"
    project.write("train.py", TRAIN.replace("torch.nn.Linear(8, 1)(x)\n", f"{busy}{main}main()\n"))
    project.write("README.md", "`python train.py --width 9`")
    assert project.errors() == [("train.py", 11)]


def test_the_first_launch_is_a_whole_command_that_trains(project):
    options = 'parser.add_argument("--cfg")\nparser.add_argument("--eval", action="store_true")\nargs = '
    project.write("train.py", TRAIN.replace("args = ", options))
    commands = ["--help", "--cfg <file> --width 8", "--eval", "--width 16"]
    project.write("README.md", "\n\n".join(f"`python train.py {words}`" for words in commands))
    listed = [
        line for line in project.run("check", "--coverage").stdout.splitlines() if "README.md" in line[:9]
    ]
    assert [line.split(":")[1] for line in listed] == ["7", "5", "3"]


def test_a_folder_that_the_script_appends_is_not_hidden_by_a_library(folder, tmp_path_factory):
    site = tmp_path_factory.mktemp("site-packages", numbered=False)
    (site / "datasets").mkdir()
    (site / "datasets" / "__init__.py").touch()
    folder.write("core/datasets.py", "import torch\nitem = torch.ones(3)")
    folder.write(
        "train.py", "import sys, torch\nsys.path.append('core')\nimport datasets\ndatasets.item.view(2)"
    )
    assert folder.errors(PYTHONPATH=str(site)) == [("train.py", 4)]


def test_checking_goes_on_where_a_library_seems_to_raise(folder, tmp_path_factory):
    site = tmp_path_factory.mktemp("site") / "site-packages"
    site.mkdir()
    (site / "recipes.py").write_text("import torch\ndef optimizer(name):\n    raise ValueError(name)\n")
    main = "def main():\n    recipes.optimizer('adam')\n    return torch.ones(3)\n"
    folder.write("train.py", f"import recipes, torch\n{main}main().view(2)")
    assert folder.errors(PYTHONPATH=str(site)) == [("train.py", 5)]


def test_lightnings_cli_is_checked_with_each_shipped_config(folder):
    folder.write("main.py", "from lightning.pytorch.cli import LightningCLI\nLightningCLI()")
    folder.write(
        "models.py",
        """
        import lightning, torch
        class Model(lightning.LightningModule):
            def __init__(self, width: int):
                super().__init__()
                self.fc = torch.nn.Linear(width, 1)
            def train_dataloader(self):
                return [torch.ones(2, 8)]
            def training_step(self, batch):
                return self.fc(batch).sum()
        """,
    )
    for width in (8, 9):
        folder.write(
            f"configs/{width}.yaml", f"model:\n  class_path: models.Model\n  init_args:\n    width: {width}"
        )
    [(_, severity, hint)] = notes(folder, "main.py")
    assert severity == "error"
    assert "set at configs/9.yaml:4" in hint


def test_a_folder_without_an_init_file_is_not_hidden_by_a_library(folder, tmp_path_factory):
    site = tmp_path_factory.mktemp("site") / "site-packages"
    (site / "datasets").mkdir(parents=True)
    (site / "datasets" / "__init__.py").touch()
    folder.write("datasets/toy.py", "import torch\nitem = torch.ones(3)")
    folder.write("train.py", "import torch\nfrom datasets.toy import item\nitem.view(2)")
    assert folder.errors(PYTHONPATH=str(site)) == [("train.py", 3)]


@pytest.mark.parametrize(
    ("default", "path"),
    [
        (None, 'os.path.join("configs", args.config)'),
        (None, 'f"configs/{args.config}.json"'),
        ("a", '"configs/" + args.config + ".json"'),
    ],
)
def test_configs_are_found_where_the_script_completes_their_path(folder, default, path):
    folder.write(
        "train.py",
        f"""
        import argparse, json, os, torch
        parser = argparse.ArgumentParser()
        parser.add_argument("--config", default={default!r}, required=True)
        args = parser.parse_args()
        torch.ones(json.load(open({path}))["width"]).view(8)
        """,
    )
    folder.write("configs/a.json", '{"width": 8}')
    folder.write("configs/b.json", '{"width": 9}')
    [(line, _, hint)] = notes(folder)
    assert line == 5
    assert "--config=b" in hint


def test_absl_reads_repeated_flags_from_a_file(folder):
    folder.write(
        "train.py",
        """
        import torch
        from absl import app, flags
        flags.DEFINE_multi_integer("sizes", [2, 4], "")
        app.run(lambda argv: torch.ones(flags.FLAGS.sizes).view(8))
        """,
    )
    folder.write("big.txt", "# larger\n--sizes=3\n--sizes=4\n")
    assert folder.errors() == []
    assert "[3, 4]" in folder.run("check", "train.py", "--", "--flagfile", "big.txt").stdout


def test_the_config_whose_keys_the_script_uses_comes_first(folder):
    folder.write("train.py", TRAIN.replace('"--width", type=int, default=8', '"--config"'))
    folder.write("aconfig.json", '{"include": []}')
    folder.write("configs/net.json", '{"width": 8}')
    lines = folder.run("check", "--coverage").stdout.splitlines()
    assert next(line for line in lines if "`train.py --config" in line).startswith("configs/net.json")


LATE = """
import argparse, os
import torch
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, default=8)
args = parser.parse_args()
steps, last, previous = 0, 0, 0
for name in os.listdir():
    previous, last = last, steps
    steps += 1
    {inside}
{after}
"""


def test_a_later_run_still_makes_the_passes_that_reach_more_code(project):
    project.write(
        "train.py", LATE.format(inside="if steps > 9: torch.ones(args.width) + torch.ones(8)", after="")
    )
    project.write("README.md", "    python train.py --width 9\n")
    assert [record["line"] for record in project.records("check", "train.py")] == [10]


def test_what_a_later_run_finds_in_haste_is_confirmed(project):
    """One pass leaves `last` at 0, which it is not after several."""
    after = "if args.width == 9: torch.ones(last + 2) + torch.ones(9)"
    project.write("train.py", LATE.format(inside="torch.ones(args.width)", after=after))
    project.write("README.md", "    python train.py --width 9\n")
    assert project.records("check", "train.py") == []
