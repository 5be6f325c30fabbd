"""Made-up callers. A marked line gets a finding, and its script must raise there; no other line gets one."""

import re
import sys
import textwrap

import pytest

from benchmarks.repros import verdict
from shapecheck.checker.project import Project
from shapecheck.checker.settings import Settings
from tests.analysis.programs import analyze

PRELUDE = "import torch; import torch.nn.functional as F; from torch import Tensor, nn\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    """`# W: words` and `# E: words` mark a warning and an error, whose first note must hold the words."""
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "pyproject.toml").touch()
    path = tmp_path / "made_up.py"

    def check(text, **others):
        text = PRELUDE + textwrap.dedent(text)
        for name, source in {"made_up": text, **others}.items():
            (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
        project = Project(Settings(str(tmp_path)).import_path())
        project.debug = True
        findings = project.check(str(path)).findings
        marks = {
            n: mark
            for n, line in enumerate(text.split("\n"), 1)
            if (mark := re.search("# ([WE]): (.*)", line))
        }
        assert [finding.span.line for finding in findings] == list(marks), findings
        for finding, mark in zip(findings, marks.values()):
            assert finding.severity[0].upper() == mark[1] and mark[2] in finding.notes[0].text, finding
            if finding.code != "tensor-reshape" and "..." not in finding.repro:
                sys.modules.pop("made_up", None)
                assert verdict(finding.repro, str(path), finding.span.line).startswith("raises")
        return findings

    return check


def module(init, forward, options="", inputs="x"):
    lines = ["class Net(nn.Module):", f"    def __init__(self, {options}):", "        super().__init__()"]
    lines += [f"        {line}" for line in init.split("; ")]
    lines += [f"    def forward(self, {inputs}):", *(f"        {line}" for line in forward.split("; "))]
    return "\n".join(lines) + "\n"


LINEAR = "self.a = nn.Linear(8, 8)"
MISTAKES = {
    "no size fits": """
        def variation(x: Tensor):
            return torch.cat([x[..., 1:].abs(), x[..., 1:, :].abs()], -2)  # W: an input of any size
    """,
    "second item of a sequence": """
        def accuracy(scores, target, top=(1,)):
            best = scores.topk(max(top), 1)[1].t()
            hits = best.eq(target.view(1, -1).expand_as(best))
            return [hits[:k].view(-1).sum() for k in top]  # W: top=(1, 2)
    """,
    "batch of one that a later op needs": module(
        "self.a = nn.Linear(8, 1)", "return self.a(x).squeeze().transpose(1, 0)  # W: a batch of one"
    ),
    "backward in a branch": module(
        "self.a, self.skip = nn.Linear(8, 8), skip",
        "y = self.a(x).relu(); if self.skip:;     y += x; return y",
        "skip=False",
    ).replace("Module):", "Module):  # W: skip=True"),
    "channels last, joined to other features": module(
        "self.a, self.b = nn.Linear(7, 8), nn.Linear(16 if wide else 8, 2)",
        "b, *axes, _ = x.shape; assert len(axes) == 2; x = torch.cat([x, x.new_ones(b, *axes, 4)], -1); "
        "return self.b(self.a(x.flatten(1, 2)))  # W: wide=True",
        "wide=False",
    ),
    "legacy constructor with a device": """
        def _set_default_tensor_type(dtype):
            '''See torch.set_default_tensor_type().'''
        def last(n, device):
            return torch.LongTensor([n - 1], device=device)  # W: on a GPU
    """,
    "defaults": module(
        "self.a, self.b = nn.Linear(dim, 128), nn.Linear(dim, 10)",
        "return self.b(self.a(x))  # E: with its defaults",
        "dim=64",
    ),
    "required size": module(
        "self.a, self.b = nn.Linear(dim, 128), nn.Linear(dim, 10)",
        "return self.b(self.a(x))  # W: Net(dim=64)",
        "dim",
    ),
    "flag": module(
        "self.rnn, self.a = nn.GRU(4, n, bidirectional=both), nn.Linear(n, 2)",
        "return self.a(self.rnn(x)[0])  # W: both=True",
        "n=8, both=False",
    ),
    "flag of the call": module(
        LINEAR,
        "return self.a(torch.cat([self.a(x), x], -1) if keep else x)  # W: keep=True",
        inputs="x, keep=False",
    ),
    "equal sizes": module(
        "self.a, self.b = nn.Linear(4, dim), nn.Linear(hidden, 2)",
        "return self.b(self.a(x))  # W: dim=48",
        "dim=16, hidden=16",
    ),
    "image channels": module(
        "self.a = nn.Conv2d(3, 4, 1)", "return self.a(x)  # W: in_chans=4", "in_chans=3"
    ),
    "config": module(
        "self.a, self.b = nn.Linear(4, config.width), nn.Linear(config.hidden_size, 2)",
        "return self.b(self.a(x))  # W: config.width=192",
        "config",
    ),
    "mask": module(
        "self.a = nn.Linear(8, 12)",
        "y = self.a(x).unflatten(2, (3, 4)).transpose(1, 2); scores = y @ y.mT; if mask is not None:;     mask = mask.flatten(1);     scores = scores.masked_fill(mask[:, None] & mask[:, :, None], 0)  # W: mask given; return scores",
        inputs="x, mask=None",
    ),
    "batch of one": module(
        "self.a = nn.Conv2d(3, 4, 1)",
        "return self.a(x).mean((2, 3), keepdim=True).squeeze().softmax(1)  # W: batch of one",
    ),
    "view": module(
        LINEAR, "b, t, c = x.shape; return self.a(x).transpose(0, 1).view(b * t, c)  # W: no dim of size 1"
    ),
    "not square": module(
        "self.a = nn.Conv2d(3, 3, 1)",
        "h, w = x.shape[2:]; return self.a(x) + F.interpolate(x, (w, h))  # W: not square",
    ),
    "made on the CPU": module(LINEAR, "return self.a(x) + torch.ones(8)  # W: on a GPU"),
    "positions": module(
        "self.table = nn.Embedding(99, 8)", "return x + self.table(torch.arange(x.size(1)))  # W: on a GPU"
    ),
    "fill value": module(
        LINEAR,
        "y = self.a(x); return y if mask is None else y.masked_fill(mask, -1e9)  # W: under autocast",
        inputs="x, mask=None",
    )
    + "# It is trained under autocast.\n",
    "other method": module(LINEAR + "; self.b = nn.Linear(n, 2)", "return self.a(x)", "n=4")
    + "    def classify(self, x: Tensor):\n        return self.b(self(x))  # W: Net()\n",
    "part": module(
        "self.backbone = backbone; self.head = nn.Sequential(nn.Linear(dim, dim // 2), nn.LayerNorm(dim))",
        "return self.head(self.backbone(x))  # W: dim=64",
        "backbone, dim",
    ),
    "no buffer": module(
        LINEAR + "; self.table = torch.ones(8)", "return self.a(x) * self.table  # W: on a GPU"
    ),
    "unknown backbone": module(
        "self.backbone = backbone",
        "y = self.backbone(x); return y + torch.arange(y.shape[-1])  # W: on a GPU",
        "backbone",
    ),
    "half": module(LINEAR, "return self.a(x.float())  # W: float16")
    + "def small():\n    return Net().half()\n",
    "autocast": module(LINEAR, "return torch.zeros_like(x).lerp(self.a(x), 0.5)  # W: under autocast")
    + "# It is trained under autocast.\n",
    "in place": "def normalized(x: Tensor):  # W: differentiated\n    y = x.clone()\n    y /= y.norm(dim=-1, keepdim=True)\n    return y\n",
    "function": "def pad(x: Tensor):\n    return torch.cat([x, torch.zeros(x.shape)])  # W: tensors on a GPU\n",
    "part of a batch": module(
        "self.body = body",
        "x = batch['image']; return self.body(x + torch.randn(x.shape))  # W: on a GPU",
        "body",
        "batch",
    ),
    "table of arrays": module(
        "self.bank = torch.from_numpy(bank)", "return torch.matmul(self.bank, x)  # W: on a GPU", "bank"
    ),
    "named device": "def ramp(n: int, device):\n    return torch.arange(n, device=device) * torch.ones(n)  # W: runs on a GPU\n",
    "array of a network's result": "def act(model, state, device):\n    return model(state.to(device)).detach().numpy()  # W: runs on a GPU\n",
    "lengths that are counted": module(
        "self.table = nn.Embedding(9, 8)",
        "return nn.utils.rnn.pack_padded_sequence(self.table(ids), (ids >= 0).sum(1), True)  # W: on a GPU",
        inputs="ids",
    ),
    "gathering": module("pass", "return x.gather(1, torch.zeros(x.size(0), 1).long())  # W: on a GPU"),
    "squeezed result": module("self.a = nn.Linear(8, 1)", "return self.a(x).squeeze()  # W: batch of one"),
    "squeezed features": module(
        LINEAR + "; self.backbone = backbone",
        "return self.a(self.backbone(x).squeeze())  # W: batch of one",
        "backbone",
    ),
    "width of one": module(
        "self.w = nn.Parameter(torch.ones(1, in_channels, in_channels))",
        "return x @ self.w.squeeze()  # W: in_channels=1",
        "in_channels",
    ),
    "batch that a layer fixes": module(
        "self.q, self.a = nn.Parameter(torch.ones(16, 8)), nn.MultiheadAttention(8, 2, batch_first=True)",
        "return self.a(self.q[:, None].expand(-1, x.shape[1], -1), x, x)[0]  # W: other than 16",
    ),
    "third sample": module(
        "pass",
        "total = x[0].sum(); for i in range(1, x.shape[0]):;     total = torch.cat([total.view(1), x[i].sum().view(1)])  # W: more than one; return total",
    ),
    "dim of one": module(
        "pass",
        "bias = F.pad(torch.ones(4, 1, device=x.device), (0, 0, 0, x.size(-2) - 1)); return x + bias  # W: no dim of size 1",
    ),
    "oblong image": module(
        "self.a = nn.Conv2d(3, 4, 8, 8)",
        "y = self.a(x).flatten(2); side = int(y.shape[2] ** 0.5); return y.unflatten(2, (side, side))  # W: img_size=(32, 64)",
        "img_size: int | tuple[int, int] = 32",
    ),
    "input width": module(
        "self.a = nn.Linear(16, 2)", "return self.a(x)  # W: in_features=48", "in_features=16"
    ),
    "half inputs under autocast": "def filled(x: Tensor):\n    return torch.zeros_like(x).masked_scatter(x > 0, x.float())  # W: under autocast\n",
    "flattened image": module(
        "self.a, self.b = nn.Conv2d(3, 4, 2, 2), nn.Linear(4 * 24 * 24, 1)",
        "return self.b(self.a(x).flatten(1)).squeeze()  # W: batch of one",
    ),
    "long signal": module(
        "self.a = nn.Conv1d(1, 1, 3)",
        "return self.a(F.pad(x[:, None], (400, 400), 'reflect')).squeeze()  # W: batch of one",
    ),
    "argument that is not optional": module(
        "self.a = nn.Linear(8, 1)",
        "assert x is not None; return self.a(x).squeeze()  # W: batch of one",
        inputs="x=None",
    ),
    "width that is given": module(
        "self.a, self.b = nn.Linear(dim, out_dim or dim), nn.LayerNorm(dim)",
        "return self.b(self.a(x))  # W: out_dim=",
        "dim=8, out_dim=None",
    ),
    "second layer": module(
        "self.rnn = nn.GRU(4, 8, num_layers, batch_first=True)",
        "return self.rnn(x, x.new_zeros(1, len(x), 8))  # W: num_layers=2",
        "num_layers=1",
    ),
    "heads": module(
        "self.a, self.b = nn.Linear(4, heads * 2), nn.Linear(16, 2)",
        "return self.b(self.a(x))  # W: heads=4",
        "heads=8",
    ),
    "width in a reshape": module(
        "self.a = nn.Linear(dim, 16)",
        "b, n, c = x.shape; return self.a(x).view(b, n, c)  # W: dim=48",
        "dim=16",
    ),
    "kernel": module(
        "self.a = nn.Conv2d(4, 4, kernel_size, padding=1)",
        "return x + self.a(x)  # W: kernel_size=5",
        "kernel_size=3",
    ),
    "number that turns a part on": module(
        LINEAR + "; self.extra = extra",
        "return self.a(self.a(x)[..., : 4 if self.extra > 0 else 8])  # W: extra=2",
        "extra=0",
    ),
    "documented choice": module(
        '"""Args:;     join: either "sum" or "cat".; """; '
        + LINEAR
        + "; self.n = {'sum': 1, 'cat': 2}[join]",
        "return self.a(torch.cat([self.a(x)] * self.n, -1))  # W: join='cat'",
        "join='sum'",
    ),
    "eval mode": module(
        "self.a, self.b = nn.Linear(dim, 4), nn.Linear(dim, 2)",
        "return self.a(x) if self.training else self.b(self.a(x))  # W: eval mode",
        "dim=8",
    ),
    "longer context": module(
        LINEAR,
        "b, n, c = x.shape; return self.a(x) @ self.a(context).view(b, n, c).mT  # W: another length",
        inputs="x, context",
    ),
    "labels": module(
        "pass",
        "return F.cross_entropy(scores, target, reduction='none').mean(1, keepdim=True).squeeze()  # W: batch of one",
        inputs="scores, target",
    ),
    "pair": module(
        LINEAR,
        "return self.a(x) + torch.ones(size[0], 1, 1)[:1]  # W: on a GPU",
        "window: tuple[int, int]",
        "x, size: tuple[int, int]",
    ),
}


@pytest.mark.parametrize("text", MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_found_with_no_caller(check, text):
    assert check(text)


CORRECT = {
    "shortcut that only another width needs": module(
        "self.a = nn.Conv3d(in_channels, out_channels, 1) if in_channels != out_channels else nn.Identity()",
        "return self.a(x)",
        "in_channels, out_channels",
    ),
    "step of an optimizer": "def step(p: Tensor, grad: Tensor, mean: Tensor, rate: Tensor, beta: Tensor):\n"
    "    p -= rate * mean.float().lerp_(grad.float(), beta)\n# It is trained under autocast.\n",
    "window that the input must fill": module(
        "self.register_buffer('basis', torch.eye(kernel_size))",
        "return F.linear(x, self.basis)",
        "kernel_size=3",
    ),
    "layer that is left in float32": module(LINEAR, "return self.a(x.float())")
    + "def convert(conv):\n    conv.weight.data = conv.weight.data.half()\n",
    "residual": module("self.a = nn.Linear(dim, out_dim)", "return x + self.a(x)", "dim=8, out_dim=8"),
    "refused option": module(
        "assert not both; self.rnn, self.a = nn.GRU(4, 8, bidirectional=both), nn.Linear(8, 2)",
        "return self.a(self.rnn(x)[0])",
        "both=False",
    ),
    "option that needs an argument": module(
        "self.a, self.b = nn.Linear(dim, 4), nn.Linear(context_dim, 4)",
        "return self.a(x) + self.b(x if context is None else context)",
        "dim=8, context_dim=8",
        "x, context=None",
    ),
    "option that changes the input": module(
        "self.a = nn.Conv2d(3, 4, 1) if image else nn.Linear(8, 4)", "return self.a(x)", "image=False"
    ),
    "option that changes two inputs": module(
        "self.a = nn.Conv2d(3, 4, 1) if image else nn.Conv1d(3, 4, 1)",
        "return self.a(x + skip)",
        "image=True",
        "x, skip",
    ),
    "squeeze that is undone": module(
        "self.a = nn.Linear(8, 1)", "return self.a(x).squeeze().view(len(x), -1)"
    ),
    "device that is tested as text": "def act(x: Tensor, device):\n    x = x.to(device)\n    return x.cpu().numpy() if device == 'cuda' else x.numpy()\n",
    "part of a batch that is moved": module(
        LINEAR,
        "y = batch['label']; return self.a(batch['image'].to(self.a.weight.device)), y.float() + torch.ones(8)",
        inputs="batch",
    ),
    "kernel that goes with a padding": module(
        "self.a = nn.Conv2d(4, 4, kernel_size, padding=padding)",
        "return x + self.a(x)",
        "kernel_size=3, padding=1",
    ),
    "lengths that are packed": module(
        "self.table = nn.Embedding(9, 8)",
        "return nn.utils.rnn.pack_padded_sequence(torch.cat([x, self.table(ids)], 1), lengths.long(), True)",
        inputs="x, ids, lengths",
    ),
    "device that is set from outside": module(
        LINEAR + "; self.device = None", "return self.a(x) + torch.ones(8).to(self.device)"
    ),
    "batch norm": module("self.a = nn.BatchNorm1d(8)", "return self.a(x.flatten(1).squeeze(1))"),
    "scalar on the CPU": module(LINEAR + "; self.scale = torch.tensor(2.0)", "return self.a(x) * self.scale"),
    "lengths on the CPU": module(
        LINEAR,
        "keep = torch.arange(x.size(1)) < lengths.unsqueeze(1); return self.a(x) * keep.to(x.device)[..., None]",
        inputs="x, lengths",
    ),
    "own mover": module(LINEAR + "; self.table = torch.ones(8)", "return self.a(x) * self.table")
    + "    def _apply(self, fn):\n        self.__dict__['table'] = fn(self.table)\n        return super()._apply(fn)\n",
    "set up later": module("self.a, self.b = nn.Linear(4, 8), nn.Linear(1, 1)", "return self.b(self.a(x))")
    + "    def set_head(self, n):\n        self.b = nn.Linear(8, n)\n",
    "base class": module(
        "self.a, self.b = nn.Linear(4, 8), nn.Linear(n, 1)", "return self.b(self.a(x))", "n=1"
    )
    + "class Real(Net):\n    def __init__(self):\n        super().__init__()\n        self.b = nn.Linear(8, 1)\n",
    "number as an argument": "def scaled(x: Tensor, gain):\n    return x * (torch.arange(3) * gain).to(x.device)\n",
    "helper of a dataset": "def noisy(x):\n    return x.float() + torch.randn(x.shape)\nclass Data:\n    def __getitem__(self, i):\n        return noisy(self.rows[i])\n",
    "script that runs itself": module(LINEAR, "return self.a(x) + torch.ones(8)")
    + "Net()(torch.ones(2, 8))\n",
    "sizes that go together": module(
        "self.a, self.b = nn.Linear(4, 2 * dim), nn.Linear(hidden, 2)",
        "return self.b(self.a(x))",
        "dim, hidden",
    ),
    "placeholder": module(
        "self.register_buffer('table', torch.IntTensor())", "assert self.table.dim() == 2; return x"
    ),
    "empty default": module(
        "self.all = nn.ModuleList(nn.Linear(4, width) for width in widths)",
        "return torch.cat([each(x) for each in self.all], -1)",
        "widths=()",
    ),
    "default that never serves": module(
        "self.a, self.b = nn.Linear(4, 8), layer(3)", "return self.b(self.a(x))", "layer=nn.LayerNorm"
    )
    + "def build():\n    return Net(nn.Identity)\n",
    "only for a GPU": module(LINEAR, "return self.a(x) + torch.ones(8).cuda()"),
}


@pytest.mark.parametrize("text", CORRECT.values(), ids=CORRECT)
def test_correct_code_gets_nothing(check, text):
    check(text)


def test_a_default_device_that_the_project_sets_is_respected(check):
    check(
        module(LINEAR, "return self.a(x) + torch.ones(8)"),
        main="import torch\ntorch.set_default_device('cuda')\n",
    )


def test_a_named_gpu_is_found_in_code_that_follows_its_inputs(check):
    text = "def mix(x: Tensor):\n    y = torch.zeros(3, device=x.device)\n    return y + torch.ones(3, device='cuda')  # W: on the CPU\n"
    check(text)


def test_the_state_that_a_call_gives_is_passed_to_the_next(check):
    check("""
        class Stream(nn.Module):
            def forward(self, x, cache=None):
                b, t, c = x.shape
                seen = x if cache is None else torch.cat([cache, x], 1)
                return (x @ seen.mT) * x.new_ones(t, t), seen  # W: with the cache that it gave
    """)


def test_the_projects_tests_are_run_as_they_are_set_up():
    findings, _ = analyze(
        """
        import pytest, unittest
        @pytest.fixture
        def layer():
            yield nn.Linear(4, 2)
        @pytest.mark.parametrize("rows, width", [(2, 4), (2, 5), pytest.param(2, 6, marks=pytest.mark.xfail)])
        def test_widths(layer, rows, width):
            layer(torch.ones(rows, width))
        @pytest.mark.skipif(True, reason="")
        def test_skipped(layer):
            layer(torch.ones(7))
        class Case(unittest.TestCase):
            def setUp(self):
                self.layer = nn.Linear(4, 2)
            def test_width(self):
                self.layer(torch.ones(3))
                with self.assertRaises(RuntimeError):
                    self.layer(torch.ones(8))
    """,
        trials=True,
    )
    assert [(each.severity, each.message.split()[-1]) for each in findings] == [
        ("error", "5"),
        ("error", "3"),
    ]


def test_a_placeholder_default_is_left_to_the_caller(check):
    check("""
        from dataclasses import dataclass
        @dataclass
        class Settings:
            width: int = 8
            vocab_size: int = -1
        class Words(nn.Module):
            def __init__(self, settings: Settings):
                super().__init__()
                self.table = nn.Embedding(settings.vocab_size, settings.width)
            def forward(self, tokens):
                return self.table(tokens)
        class Head(nn.Module):
            def __init__(self, hidden=0, dim=-1):
                super().__init__()
                self.first, self.second = nn.Linear(4, 8), nn.Linear(hidden, 2)
            def forward(self, x):
                return self.second(self.first(x))
    """)


def test_what_a_caller_is_expected_to_supply(check):
    check('''
        class Committee(nn.ModuleList):
            def forward(self, x):
                return torch.cat([member(x) for member in self], 1)
        class Placed(nn.Module):
            def __init__(self, device="cpu", other_device=torch.device("cpu")):
                super().__init__()
                self.layer, self.device, self.other = nn.Linear(4, 4), device, other_device
            def forward(self, x):
                return self.layer(x) + torch.ones(4, device=self.device) + torch.ones(4).to(self.other)
        class Stepped(nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = nn.Linear(4, 4)
            def forward(self, x, t):
                if t == 0:
                    x = x * 2
                return self.layer(x)
        class Single(nn.Module):
            def forward(self, x):
                """x: (1, steps, 4)"""
                folded = x.new_zeros(2, x.shape[1], 4)
                folded[0] = x
                return folded
    ''')


def test_a_constructors_helper_runs_before_the_move(check):
    check("""
        class Player(nn.Module):
            def __init__(self, shape):
                super().__init__()
                self.conv = nn.Sequential(nn.Conv2d(4, 8, 3), nn.ReLU())
                self.head = nn.Linear(self._width(shape), 2)
            def _width(self, shape):
                return self.conv(torch.zeros(1, *shape)).numel()
            def forward(self, x):
                return self.head(self.conv(x).flatten(1).to(x.device))
    """)


def test_a_clash_of_dtypes_is_not_blamed_on_ranks(check):
    check("""
        class Gather(nn.Module):
            def __init__(self, width=64, low=False):
                super().__init__()
                self.low, self.layer = low, nn.Linear(2 * width, width)
            def forward(self, nodes, senders, receivers):
                with torch.autocast(nodes.device.type, torch.bfloat16, enabled=self.low):
                    sent = self.layer(torch.cat([nodes[senders], nodes[receivers]], -1))
                    return torch.zeros_like(nodes).index_add_(0, receivers, sent)  # W: low=True
    """)


def test_a_class_that_needs_a_gpu_gets_one_warning(check):
    check("""
        class Masked(nn.Module):
            def forward(self, x: Tensor):
                y = torch.zeros(3, device=x.device)
                low = y + torch.ones(3).cuda()  # W: on the CPU
                return low, y * torch.ones(3).cuda()
    """)


def test_a_flag_for_the_gpu_is_set_by_whoever_moves_the_module(check):
    check("""
        class Smoothed(nn.Module):
            def __init__(self, use_gpu=True):
                super().__init__()
                self.use_gpu, self.layer = use_gpu, nn.Linear(4, 4)
            def forward(self, x):
                ones = torch.ones(4)
                if self.use_gpu:
                    ones = ones.cuda()
                return self.layer(x) * ones
    """)


def test_a_stride_that_we_guessed_is_not_blamed_on_the_module(check):
    check("""
        class Up(nn.Module):
            def __init__(self, channels, stride):
                super().__init__()
                self.up = nn.ConvTranspose1d(channels, channels, 2 * stride, stride, output_padding=stride % 2)
            def forward(self, x):
                return self.up(x)
    """)


def test_the_sizes_of_the_files_own_call_are_taken_together(check):
    check("""
        class Unit(nn.Module):
            def __init__(self, in_channels, out_channels, groups=3):
                super().__init__()
                self.squeeze = nn.Conv2d(in_channels, out_channels // 4, 1, groups=groups)
            def forward(self, x):
                return self.squeeze(x)
        unit = Unit(32, 32, groups=4)
    """)


def test_an_option_may_need_a_placeholder_to_be_set(check):
    check("""
        class Attend(nn.Module):
            def __init__(self, shape=0, relative=False):
                super().__init__()
                self.layer = nn.Linear(4, 4)
                if relative:
                    self.table = nn.Parameter(torch.randn(2 * shape - 1, 4))
            def forward(self, x):
                return self.layer(x)
    """)


def test_a_function_that_removes_dim_0_may_take_one_image(check):
    check("def picture(gradients):\n    return gradients.detach().squeeze(0).permute(-2, -1, -3)\n")


def test_a_constructors_helper_is_not_called_by_a_copy_of_its_class(check):
    text = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.conv = nn.Conv2d(3, 4, 3)
                self.head = nn.Linear(self.width(), 2)
            def width(self):
                return self.conv(torch.rand(1, 3, 8, 8)).numel()
            def forward(self, x):
                return self.head(self.conv(x).flatten(1))
    """
    check(text, copy_of_it=text)


def test_an_option_may_be_the_first_to_use_an_input(check):
    check("""
        class Words(nn.Module):
            def __init__(self, use_char=False):
                super().__init__()
                self.use_char, self.layer, self.table = use_char, nn.Linear(4, 4), nn.Embedding(9, 4)
            def forward(self, x, letters: Tensor):
                return self.table(letters) if self.use_char else self.layer(x)
    """)


@pytest.mark.parametrize(
    ("option", "use", "argument"),
    [
        ("rates: list[float]", "self.drop = nn.Dropout(rates[2])", "rates=[0.1, 0.1, 0.1]"),
        ("grid", "rows, columns = grid", "grid=(4, 4)"),
        ("norm: type[nn.Module]", "self.norm = norm(8)", "norm=torch.nn.Identity"),
        ("stem: nn.Module", "self.stem = stem.eval()", "stem=torch.nn.Identity()"),
        ("hook: 'Hook | None'", "self.hook = hook", "hook=None"),
        ("config: Sizes", "self.c = nn.Linear(config.hidden_size, 2)", "config=Sizes(hidden_size=64)"),
    ],
)
def test_a_script_has_a_value_for_each_argument(check, option, use, argument):
    sizes = "class Sizes(dict):\n    def __init__(self, hidden_size=4096): self.hidden_size = hidden_size\n"
    init = f"{use}; self.wide, self.a = wide, nn.Linear(8, 8)"
    forward = "x = self.a(x); return self.a(x.repeat(1, 1, 2) if self.wide else x)  # W: wide=True"
    (finding,) = check(sizes + module(init, forward, f"{option}, wide=False"))
    assert argument in finding.repro and "..." not in finding.repro


def test_a_config_has_the_fields_that_the_parts_of_a_module_read(check):
    part = module(
        "self.a = nn.Linear(8, 8); nn.init.normal_(self.a.weight, std=config.std)", "pass", "config"
    )
    init = "self.part, self.wide, self.a = Part(config), wide, nn.Linear(8, config.dim)"
    whole = module(
        init, "x = self.a(x); return self.a(x) if self.wide else x  # W: wide", "config, wide=False"
    )
    (finding,) = check(part.replace("Net", "Part") + whole)
    assert "std=0.1" in finding.repro


def test_an_argument_whose_default_of_none_cannot_work_is_given(check):
    init = "self.wide, self.table, self.a = wide, nn.Embedding(9, 8), nn.Linear(8, 8)"
    forward = "x = self.table(ids[:, :4]); return self.a(x.repeat(1, 1, 2) if self.wide else x)  # W: wide"
    (finding,) = check(module(init, forward, "wide=False", "ids=None, mask=None"))
    assert "model(ids=torch.zeros([5, 6], dtype=torch.int64))" in finding.repro


def test_a_script_says_so_if_it_may_not_get_to_the_failing_line(tmp_path):
    text = module("self.tiles = False", "return x.view(-1, -1) if self.tiles else x")
    (tmp_path / "net.py").write_text(PRELUDE + text + "    def tile(self): self.tiles = True\n")
    (finding,) = Project([str(tmp_path)]).check(str(tmp_path / "net.py")).findings
    assert finding.repro.startswith("# This call may not get to that line.")


def test_a_config_may_hold_one_size_under_two_names(check):
    part = module("self.a = nn.Linear(4, config.hidden_size)", "return self.a(x)", "config")
    init = "self.part, self.a = Part(config), nn.Linear(config.d_model, 2)"
    check(part.replace("Net", "Part") + module(init, "return self.a(self.part(x))", "config"))


def test_an_option_may_turn_an_input_into_indices_of_a_weight(check):
    forward = "return F.embedding(x, self.a.weight.T) if lookup else self.a(x)"
    check(module("self.a = nn.Linear(8, 4)", forward, inputs="x: Tensor, lookup=False"))


def test_no_warning_rests_on_a_rank_that_we_made_up(check):
    check("""
        def chunked(rows: Tensor, count: int):
            return rows.view(count, -1, rows.shape[1])
        def per_head(weight: Tensor, scale: Tensor):
            heads, taps = scale.shape[-2:]
            return weight.T.view(heads, -1, taps) * scale.unsqueeze(-2)
        def paired(x: Tensor):
            return torch.view_as_complex(x.permute(0, 1, 3, 2).unflatten(3, (-1, 2)))
    """)


def test_code_that_is_given_tensors_on_the_cpu(check):
    text = """
        def returns(values: Tensor):
            return values + torch.zeros(values.shape)
        class Learner:
            def learn(self, actions: Tensor):
                padded = torch.cat((actions[1:], torch.zeros(1)))
                if self.args.cuda:
                    padded = padded.cuda()
                return padded
    """
    check(text, user="from made_up import returns\ndef fit(q):\n    return returns(q.cuda().cpu())\n")


def test_a_shared_layer_is_reported_in_its_own_file_alone(check):
    shared = PRELUDE + module(LINEAR, "return self.a(x) + torch.ones(8)")
    user = module("self.a = shared.Net()", "return self.a(x)")
    assert not check("import shared\n" + user, shared=shared)


def test_a_stray_cuda_matters_only_where_the_project_offers_the_cpu(check):
    assert not check(module("pass", "return x.float() + torch.ones(8).cuda()"))
    script = "import torch\ndevice = 'cuda' if torch.cuda.is_available() else 'cpu'\n"
    assert check(module("pass", "return x.float() + torch.ones(8).cuda()  # W: on the CPU"), train=script)


def test_what_an_unseen_submodule_gives_requires_grad(check):
    text = module(
        "self.body = body", "y = self.body.encode(x); y /= y.norm(dim=-1); return y.sum(dim=0)", "body"
    )
    assert check(text.replace("Module):", "Module):  # W: differentiated"))


def test_the_rank_of_a_tensor_on_a_gpu_is_a_plain_number(check):
    check("""
        def powered(grad):
            scale = torch.ones(3).pow_(-1 / grad.ndimension())
            return grad.clone() * scale.to(grad.device)
    """)
