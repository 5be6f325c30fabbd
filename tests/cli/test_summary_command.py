# ruff: noqa: E501
import json

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

MODEL = """\
from dataclasses import dataclass

import torch
from torch import nn


@dataclass
class Config:
    width: int = 8


class Net(nn.Module):
    def __init__(self, config, classes=10):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, config.width, 3, stride=2), nn.BatchNorm2d(config.width))
        self.stem[0].requires_grad_(False)
        self.mix = nn.ModuleList([nn.Linear(config.width, config.width)] * 2)
        self.head = nn.Linear(config.width, classes)
        self.unused = nn.Linear(2, 2)

    def pooled(self, images):
        return self.stem(images).mean((2, 3))

    def forward(self, images, scale=None):
        x = self.pooled(images)
        for layer in self.mix:
            x = layer(x if scale is None else x * scale)
        return {"scores": self.head(x), "features": x}


small = Net(Config(4))
"""


@pytest.fixture
def summary(folder):
    folder.write("my-model.py", MODEL)
    return lambda name, *args: folder.run("summary", f"my-model.py:{name}", *args)


def test_each_row_agrees_with_torch(folder, summary):
    variables = {"__name__": __name__}
    exec(MODEL, variables)
    model, expected = eval("Net(Config(width=6), classes=3)", variables).eval(), []
    for name, layer in model.named_modules():

        def note(layer, inputs, output, name=name):
            shapes = [
                list(part.shape) for part in (output.values() if isinstance(output, dict) else [output])
            ]
            expected.append((name, shapes, sum(parameter.numel() for parameter in layer.parameters())))

        layer.register_forward_hook(note)
    model(torch.ones(2, 3, 9, 9))
    rows = folder.records(
        "summary", "my-model.py:Net", "--args", "Config(width=6), classes=3", "--input", "2 3 9 9"
    )
    assert sorted((row["layer"], row["outputs"], row["parameters"]) for row in rows) == sorted(expected)


def test_the_table_has_symbolic_sizes(summary):
    result = summary("small", "--input", "batch 3 9 33", "--input", "scale: batch 1", "--depth", "1")
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        "Layer    Type        Output                                          Bytes  Parameters  Multiply-adds",
        "(model)  Net         scores: [batch, 10], features: [batch, 4]    56*batch         196     6984*batch",
        "  stem   Sequential  [batch, 4, 4, 16]                          1024*batch         120     6912*batch",
        "  mix.0  Linear      [batch, 4]                                   16*batch          20       16*batch",
        "  mix.0  Linear      [batch, 4]                                   16*batch          20       16*batch",
        "  head   Linear      [batch, 10]                                  40*batch          50       40*batch",
        "",
        "Parameters: 196 (84 trainable)",
        "Multiply-adds: 6984*batch",
        "Weights: 784 bytes",
        "Buffers: 40 bytes",
        "Gradients: 336 bytes",
        "Adam's state: 672 bytes",
        "Outputs of the innermost layers: 2120*batch bytes",
    ]
    assert "[batch, 4, (h+1)//2-1, 16]" in summary("small", "--input", "batch 3 h 33").stdout


def test_a_size_of_the_input_can_be_an_argument_and_token_ids_need_no_dtype(folder):
    (row,) = folder.records("summary", "torch.nn:Embedding", "--args", "100, n", "--input", "batch n")
    assert (row["outputs"], row["parameters"]) == ([["batch", "n", "n"]], "100*n")


def test_an_input_that_does_not_fit_is_a_finding(summary):
    result = summary("small", "--input", "batch 1 9 9")
    assert result.returncode == 1
    assert "error: Conv2d takes 3 input channels, but its input has 1" in result.stderr
    assert "my-model.py:22" in result.stderr


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["missing.py:Net"], "missing.py: error: cannot read the file"),
        (["missing.models:Net"], "no such module"),
        (["torch.nn"], "name the model as in model.py:Net"),
        (["my-model.py:Nett"], "it does not define Nett"),
        (["my-model.py:Net"], "cannot build Net(): those are not the arguments that it takes"),
        (["my-model.py:Net", "--args", "Confg()"], "it does not define Confg"),
        (["my-model.py:Net", "--args", "1), print(2"], "--args must read as the arguments of one call"),
        (["my-model.py:small", "--depth", "-1"], "--depth must be 0 or more"),
        (["my-model.py:small", "--input", "x: 2", "--input", "x: 3"], "x is given twice"),
        (["my-model.py:small", "--input", "['2', "], "cannot read ['2',"),
        (["my-model.py", "--args", "1"], "--args has no use"),
        (["my-model.py:Config"], "it gives no nn.Module"),
        (["my-model.py:small", "--input", "2, 3"], "separate dims with spaces"),
        (["my-model.py:small", "--input", "mask: 2"], "give an --input for each argument of forward"),
    ],
)
def test_what_cannot_be_summarized_is_named(folder, summary, args, complaint):
    result = folder.run("summary", *args, "--input", "2 3 9 9")
    assert result.returncode == 2
    assert complaint in result.stderr


COUNTED = """\
import torch
import torch.nn.functional as F
from torch import nn


class Everything(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.up = nn.Conv2d(4, 6, 3, groups=2), nn.ConvTranspose1d(6, 8, 2, stride=2)
        self.lstm = nn.LSTM(8, 5, 2, batch_first=True, bidirectional=True, proj_size=4)
        self.cell, self.norm = nn.GRUCell(8, 8), nn.BatchNorm2d(6)
        self.attention = nn.MultiheadAttention(8, 2, add_bias_kv=True, kdim=3, vdim=3, batch_first=True)
        self.transformer = nn.Transformer(8, 2, 3, 2, 16, batch_first=True)

    def forward(self, batch, *, steps=True):
        x = self.up(self.norm(self.conv(batch["image"])).flatten(2)).mT
        x = self.attention(self.lstm(x)[0], *batch["memory"])[0]
        x = self.transformer(x[:, :7], x)
        state = x[:, 0]
        for step in range(x.size(1) if steps else 0):
            state = self.cell(x[:, step], state)
        scores = torch.einsum("bik,bjk->bij", x, x) + torch.baddbmm(x @ x.mT, x, x.mT)
        mixed = F.scaled_dot_product_attention(x, x[:, :3], scores[:, :3])
        return torch.tensordot(mixed, x, ([0, 1], [0, 1])), state.half()
"""
NESTED = '{"image": "2 4 6 7", "memory": ["2 9 3", "2 9 3"]}'


def test_multiply_adds_and_bytes_agree_with_torch(folder):
    variables = {"__name__": __name__}
    exec(COUNTED, variables)
    model, memory = variables["Everything"]().eval(), torch.ones(2, 9, 3)
    # The counter knows neither the CPU's fused attention nor its fused LSTM.
    unfused = torch.backends.mkldnn.flags(enabled=False, allow_tf32=None, fp32_precision=None)
    with unfused, sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        outputs = model({"image": torch.ones(2, 4, 6, 7), "memory": [memory, memory]})
    folder.write("counted.py", COUNTED)
    whole, *rows = folder.records(
        "summary", "counted.py:Everything", "--input", NESTED, "--input", "steps: True"
    )
    flops = {name: sum(counts.values()) for name, counts in counter.get_flop_counts().items()}
    assert 2 * whole["multiply_adds"] == flops["Global"]
    for name in ("conv", "up", "lstm", "cell", "attention", "transformer"):
        assert (
            2 * sum(row["multiply_adds"] for row in rows if row["layer"] == name)
            == flops[f"Everything.{name}"]
        )
    assert whole["output_bytes"] == sum(output.nbytes for output in outputs)
    assert whole["weights_bytes"] == whole["gradients_bytes"] == sum(p.nbytes for p in model.parameters())
    assert whole["buffers_bytes"] == sum(buffer.nbytes for buffer in model.buffers())


@pytest.mark.parametrize(
    "body",
    [
        "return self.linear(x) if x.sum() > 0 else x",
        "if x.sum() > 0: return x\n        return self.linear(x)",
        "while x.sum() > 0: x = self.linear(x)\n        return x",
        "return self.linear(extension.mix(x).view(2, 4))",
        "return torch.vmap(lambda row: row @ self.linear.weight)(self.linear(x))",
    ],
)
def test_work_that_cannot_be_counted_is_unknown(folder, body):
    init = "def __init__(self):\n        super().__init__()\n        self.linear = torch.nn.Linear(4, 4)"
    forward = f"def forward(self, x):\n        {body}"
    folder.write(
        "net.py", f"import extension, torch\nclass Net(torch.nn.Module):\n    {init}\n    {forward}\n"
    )
    whole, linear, *_ = folder.records("summary", "net.py:Net", "--input", "2 4")
    assert (whole["multiply_adds"], linear["multiply_adds"]) == (None, 32)


TRAIN = """\
import argparse

import torch
from torch import nn


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--width", type=int, default=8)
    parser.add_argument("--dry", action="store_true")
    args = parser.parse_args()
    model = nn.Sequential(nn.Linear(3, args.width), nn.Linear(args.width, 2))
    critic, loss = nn.Linear(2, 1), nn.MSELoss()
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(0 if args.dry else 100):
        loss(critic(model(torch.randn(5, 3))), torch.ones(5, 1)).backward()
        optimizer.step()


if __name__ == "__main__":
    main()
"""


def test_a_model_is_taken_from_a_launch(folder):
    def first_rows(*words):
        result = folder.run("summary", "--output", "json", *words)
        assert result.returncode == 0, result.stderr
        return [
            (row["outputs"], row["multiply_adds"]) for row in map(json.loads, result.stdout.splitlines())
        ][:2]

    folder.write("train.py", TRAIN)
    assert first_rows("train.py") == [([[5, 2]], 200), ([[5, 8]], 120)]
    assert first_rows("train.py", "--", "--width", "10") == [([[5, 2]], 250), ([[5, 10]], 150)]
    assert first_rows("train.py:Linear", "--") == [([[5, 1]], 10)]
    assert first_rows("train.py", "--input", "n 3", "--", "--dry")[0] == ([["n", 2]], "40*n")
    assert "give an --input" in folder.run("summary", "train.py", "--", "--dry").stderr
    assert "refuses its command line" in folder.run("summary", "train.py", "--", "--wdth", "1").stderr
