"""A script under options and surroundings that its project does not state."""

import subprocess
import sys
import textwrap

import pytest

from shapecheck.checker.project import Project
from shapecheck.checker.settings import Settings

HEAD = """\
import argparse
import torch
from torch import nn
parser = argparse.ArgumentParser()
"""
LOADER = """
class Rows(torch.utils.data.Dataset):
    def __len__(self): return len(open(__import__("os").devnull).read()) + 8
    def __getitem__(self, index): return torch.ones(3)
"""


@pytest.fixture
def check(folder):
    def findings(options, body):
        added = "".join(f"parser.add_argument({option})\n" for option in options)
        folder.write("train.py", f"{HEAD}{added}args = parser.parse_args()\n{textwrap.dedent(body)}")
        project = Project(Settings(str(folder.root)).import_path())
        project.debug = True
        return project.check(str(folder.root / "train.py")).findings

    return findings


def scenario_of(findings):
    [finding] = findings
    assert finding.severity == "warning"
    return finding.notes[0].text.partition(";")[0]


def test_a_flag_is_flipped_and_its_script_raises(check):
    findings = check(
        ['"--both-ways", action="store_true"', '"--bias", action="store_true"', '"--tag", default="\'"'],
        """
        class Net(nn.Module):
            def __init__(self, two, bias):
                super().__init__()
                self.rnn, self.head = nn.GRU(3, 4, bidirectional=two), nn.Linear(4, 1, bias=bias)
            def forward(self, x):
                return self.head(self.rnn(x)[0])
        Net(two=args.both_ways, bias=args.bias)(torch.ones(5, 2, 3))
        """,
    )
    assert scenario_of(findings) == "with --both-ways"
    ran = subprocess.run([sys.executable, "-c", findings[0].repro], capture_output=True, text=True)
    assert "shapes cannot be multiplied" in ran.stderr


@pytest.mark.parametrize(
    "option", ['"--pool", default="mean"', '"--pool", default="mean", choices=["mean", "max", "all"]']
)
def test_each_choice_or_compared_value(check, option):
    body = """
        x = torch.ones(2, 5, 3)
        if args.pool == "mean":
            x = x.mean(1)
        elif args.pool == "max":
            x = x.amax(1)
        elif args.pool == "all":
            x = x.flatten(1)
        nn.Linear(3, 1)(x)
    """
    assert scenario_of(check([option], body)) == "with --pool=all"


def test_a_flag_that_ends_the_script_hides_no_other(check):
    body = """
        if args.dry:
            torch.ones(1)
            exit()
        nn.Linear(3, 1)(torch.ones(4) if args.wide else torch.ones(3))
    """
    assert (
        scenario_of(check(['"--dry", action="store_true"', '"--wide", action="store_true"'], body))
        == "with --wide"
    )


@pytest.mark.parametrize(
    "guard", ["assert not args.wide", "if args.wide: parser.error('no')", "assert x.shape[0] == 3"]
)
def test_no_warning_where_the_script_refuses(check, guard):
    body = f"""
        x = torch.ones(4) if args.wide else torch.ones(3)
        def validate():
            {guard}
        validate()
        nn.Linear(3, 1)(x)
    """
    assert check(['"--wide", action="store_true"'], body) == []


def test_no_warning_where_another_option_is_meant_to_go_with_it(check):
    options = ['"--data", default="grey", choices=["grey", "colour"]', '"--channels", type=int, default=1']
    body = "nn.Conv1d(args.channels, 4, 1)(torch.ones(3, 5) if args.data == 'colour' else torch.ones(1, 5))"
    assert check(options, body) == []


def test_equal_sizes_are_made_different(check):
    options = ['"--embed", type=int, default=8', '"--hidden", type=int, default=8']
    tied = "nn.Linear(args.hidden, 1)(nn.Linear(3, args.embed)(torch.ones(3)))"
    assert scenario_of(check(options, tied)) == "with --hidden=16"
    assert check(options, "nn.Linear(args.hidden, args.embed)(torch.ones(8))") == []


def test_no_gpu(check):
    body = """
        device = "cuda" if torch.cuda.is_available() else "cpu"
        torch.ones(2, device=device) + torch.ones(2).cuda()
    """
    assert scenario_of(check([], body)) == "with no GPU"


def test_one_gpu_and_two(check):
    body = """
        model = nn.Linear(3, 1).cuda()
        if torch.cuda.device_count() > 1:
            model = nn.DataParallel(model)
        model(torch.ones(2, 3))
    """
    assert scenario_of(check([], body)) == "with one GPU"
    body = """
        class Loss(nn.Linear):
            def forward(self, x): return super().forward(x).mean()
        nn.DataParallel(Loss(3, 1).cuda())(torch.ones(2, 3).cuda()).backward()
    """
    assert scenario_of(check([], body)) == "with two GPUs"


@pytest.mark.parametrize(
    ("statement", "scenario"),
    [
        ("x.squeeze().sum(1)", "when the last batch has one item"),
        ("x + torch.ones(4, 3)", "when the last batch is short"),
    ],
)
def test_the_last_batch(check, statement, scenario):
    loop = "for x in torch.utils.data.DataLoader(Rows(), 4, drop_last={}):\n    " + statement
    findings = check([], LOADER + loop.format(False))
    assert scenario_of(findings) == scenario
    assert (
        "Error"
        in subprocess.run([sys.executable, "-c", findings[0].repro], capture_output=True, text=True).stderr
    )
    assert check([], LOADER + loop.format(True)) == []


def test_a_batch_size_that_divides_the_data(check):
    body = "for x in torch.utils.data.DataLoader(torch.ones(8, 3), args.batch): x.view(4, 3)"
    assert scenario_of(check(['"--batch", type=int, default=4'], body)) == "with --batch=5"


def test_a_size_of_one_is_no_switch(check):
    body = """
        channels = args.channels
        layer = nn.Conv2d(channels, 4, 3)
        if channels:
            layer = nn.Sequential(layer, nn.ReLU())
        layer(torch.ones(2, 1, 8, 8))
    """
    assert check(['"--channels", type=int, default=1'], body) == []


def test_a_script_that_chooses_the_gpu_outright_is_not_tried_without_one(check, folder):
    folder.write(
        "blur.py",
        "import torch\nkernel = torch.ones(2, device='cuda' if torch.cuda.is_available() else 'cpu')",
    )
    body = """
        from blur import kernel
        device = torch.device("cuda")
        torch.ones(2).to(device) * kernel
    """
    assert check([], body) == []


def test_a_count_of_one_is_no_switch(check):
    body = """
        x = torch.ones(5, 3)
        num_layers = args.depth
        for rnn in [nn.GRU(3, 4, num_layers=1) for _ in range(num_layers)]:
            x, _ = rnn(x)
        nn.Linear(4, 1)(x)
    """
    assert check(['"--depth", type=int, default=1'], body) == []


def test_no_warning_where_a_size_option_makes_room_for_an_index(check):
    options = ['"--body", default="short", choices=["short", "full"]', '"--joints", type=int, default=4']
    body = "torch.ones(args.joints, 3)[[0, 6] if args.body == 'full' else [0, 3]]"
    assert check(options, body) == []
