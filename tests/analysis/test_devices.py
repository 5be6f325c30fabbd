"""Code that cannot be built or called, tried with its tensors on a GPU. Only a marked line gets a warning."""

import re
import textwrap

import pytest

from shapecheck.checker.project import Project
from shapecheck.checker.settings import Settings

PRELUDE = "import numpy as np, torch; from torch import Tensor, nn\n"


@pytest.fixture
def check(tmp_path):
    def check(text, packaging="pyproject.toml", **others):
        text = PRELUDE + textwrap.dedent(text)
        (tmp_path / "parts").mkdir()
        for name in (packaging, "parts/__init__.py"):
            (tmp_path / name).touch()
        for name, source in {"parts/checked": text, **others}.items():
            (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
        project = Project(Settings(str(tmp_path)).import_path())
        project.debug = True
        findings = project.check(str(tmp_path / "parts/checked.py")).findings
        marked = [n for n, line in enumerate(text.split("\n"), 1) if line.endswith("# W")]
        assert [(each.span.line, each.code, each.severity) for each in findings] == [
            (line, "tensor-device", "warning") for line in marked
        ], findings
        return findings

    return check


def module(forward, init="pass", inputs="x", more=""):
    """Its parts are given to it, so no call can be made up."""
    lines = ["class Net(nn.Module):", "    def __init__(self, parts, options):", "        super().__init__()"]
    lines += ["        self.parts, self.body, self.options = parts, parts.body, options", f"        {init}"]
    lines += [f"    def forward(self, {inputs}):", *(f"        {line}" for line in forward.split("; "))]
    return "\n".join(lines) + "\n" + textwrap.indent(more, "    ")


MISTAKES = {
    "hook on a gradient": module(
        "return x", more="def hook(self, grad):\n    return grad * torch.eye(4)  # W\n"
    ),
    "helper of a loss, in a file with a dataset": """
        class Rows(torch.utils.data.Dataset): ...
        def differences(pmf):
            '''
            pmf (Tensor): one row for each sample
            '''
            return torch.ones(len(pmf), 1) @ pmf.cumsum(1)[:1]  # W
        def ranking_loss(pmf):
            return differences(pmf).mean()
    """,
    "function that runs a model on the GPU, and also uses NumPy": """
        def detect(model, image):
            batch = torch.from_numpy(np.stack([image])).cuda()
            maps = model(batch)
            return [each.data.numpy() for each in maps]  # W
    """,
    "default mask": module(
        "if mask is None:;     mask = torch.ones(x.shape); return x.float() * mask  # W",
        inputs="x, mask=None",
    ),
    "default from a helper": module(
        "h = self.start(x, state); return torch.cat([x, h], 1)  # W",
        inputs="x, state=None",
        more="def start(self, x, state):\n    return torch.zeros(len(x), 3) if state is None else state\n",
    ),
    "sum over parts": module(
        "total = torch.zeros(len(x)); for i in range(len(self.parts)):; "
        "    x, term = self.parts[i].inverse(x);     total += term  # W; return total"
    ),
    "sum under a setting": module(
        "total = torch.zeros(1); for part in self.parts:;     x = self.body(x); "
        "    if self.options.sums:;         total = total + x  # W; return total"
    ),
    "input of a part": module("return self.body(x, torch.full((len(x),), 7))  # W"),
    "running average": module(
        "self.mean = self.mean * self.options.decay + x.sum(dim=0)  # W; return x",
        "self.mean = torch.zeros(4)",
    ),
    "attribute of another method": module(
        "return x.float() - self.mean  # W",
        more="def fit(self, data):\n    self.mean = torch.from_numpy(data)\n",
    ),
    "starred sizes": module("return x.float() * torch.linspace(*self.options.span, 5)  # W"),
    "unknown rank": module("return x.float() * torch.arange(4).view(self.options.layout)  # W"),
    "picked items": module("return x.float() / torch.ones(9)[torch.from_numpy(self.options.kept)]  # W"),
    "op with unknown options": module("return torch.stft(x, **self.options) @ torch.eye(3)  # W"),
    "used twice": module("n = torch.arange(3); y = x.float() * n  # W; return y, x + n"),
    "padding": "def pad(series, n):\n"
    "    return torch.cat((torch.full([n], np.nan), series))  # W\n# On any device.\n",
    "device that is chosen": """
        class Trainer:
            def __init__(self, model, wanted):
                self.device = torch.device(wanted)
                self.model = model.to(self.device)
            def evaluate(self, loader):
                scores = [self.model(batch.to(self.device)) for batch in loader]
                return torch.cat(scores).numpy()  # W
    """,
    "losses that NumPy averages": """
        def evaluate(model, loader, criterion, device):
            losses = [criterion(model(x.to(device)), y.to(device)) for x, y in loader]
            return np.mean(losses)  # W
    """,
    "plot of a result": """
        import matplotlib.pyplot as plt
        def show(model, image, device):
            plt.imshow(model(image.to(device))[0])  # W
    """,
    "observation that is not moved": """
        def act(policy, observation, device):
            policy.to(device)
            return policy(torch.from_numpy(observation))  # W
    """,
    "host code that asks for a device": """
        def preprocess(wave):
            gain = torch.rand(len(wave), device=wave.device) * np.random.rand()
            return gain * torch.linspace(0, 1, len(wave))  # W
    """,
}


@pytest.mark.parametrize("text", MISTAKES.values(), ids=MISTAKES)
def test_a_tensor_that_is_left_on_the_cpu_is_found(check, text):
    assert re.match("when .* on a GPU", check(text)[0].notes[0].text)


CORRECT = {
    "copy of an argument that is indexed as a tensor": module(
        "assert shapes[:, 0].sum() > 0; return x.float() / torch.tensor(shapes).reshape(1, 2)",
        inputs="x, shapes",
    ),
    "state that is kept on the CPU, and to which inputs are moved": """
        class Delays:
            def __init__(self, delays):
                self.left, self.allowed = torch.tensor(delays), torch.arange(2) > 0
            def reset(self, delays):
                self.left = delays
            def __call__(self, ids):
                self.left[ids.to(self.left.device)] -= 1
                return ((self.left > 0)[..., None] & self.allowed).to(ids.device)
    """,
    "weights made where an image is, which may be made on the CPU": """
        from torchvision.transforms.v2 import functional
        class Mix(nn.Module):
            def forward(self, *inputs):
                given = self.first(inputs)
                if isinstance(given, Tensor):
                    image = given
                else:
                    image = functional.pil_to_tensor(given)
                batch = image.reshape([1] * max(4 - image.ndim, 0) + list(image.shape))
                weights = torch.tensor([1.0, 2.0], device=batch.device).expand(batch.size(0), -1)
                return weights[:, 0].reshape(-1, 1, 1, 1) * batch
    """,
    "number that is computed from a width, under a tensor's name": module(
        "return x",
        more="def table(self, embedding_dim):\n    emb = 4.6 / (embedding_dim // 2 - 1)\n"
        "    emb = torch.exp(torch.arange(embedding_dim // 2).float() * -emb)\n    return emb.unsqueeze(0)\n",
    ),
    "list that becomes a tensor under the same name": """
        def schedule(sigmas: list[float], device):
            sigmas = np.array(sigmas)
            sigmas = torch.from_numpy(sigmas).to(device)
            return torch.cat([sigmas, torch.zeros(1, device=sigmas.device)])
    """,
    "moved if asked": module(
        "w = torch.ones(3); if self.options.fast:;     w = w.cuda(); return x.float() * w"
    ),
    "made for either": module(
        "w = torch.ones(3, device=x.device) if self.options.use_gpu else torch.ones(3); return x.float() * w"
    ),
    "placeholder of a loop": module(
        "last = torch.zeros(3); for i in range(self.options.steps):;     if i > 0:; "
        "        x = x + last;     last = self.body(x); return x"
    ),
    "lengths for a part": module("lengths = torch.full((len(x),), 7); return self.body(x, lengths)"),
    "input that is moved to the CPU for a part": module("return self.body(x.cpu())"),
    "attribute that is moved later": module(
        "return x.float() - self.mean",
        "self.mean = torch.zeros(4)",
        more="def prepare(self, x):\n    self.mean = self.mean.to(x.device)\n",
    ),
    "running scalar": module(
        "self.total = self.total + x.sum(dim=0); return x", "self.total = torch.tensor(0)"
    ),
    "field of a result": module("box = self.body(x.float()); return torch.arange(3) + box.width"),
    "part that is brought back": module("return x[:, 0].cpu().data.numpy(), self.body(x.float())"),
    "copy of a tensor": module("return x.float() * torch.tensor(2 - x.softmax(0)).view(-1)"),
    "batch of a loader": module(
        "for batch in loader:;     self.options.log(batch.numpy()); return x.float()", inputs="x, loader"
    ),
    "a list of tensors that stays where it was made": module(
        "return torch.cat([torch.ones(3), self.pairs[0].clamp(min=0)]).to(x.device)",
        "self.pairs = parts.pairs()",
    ),
    "numbers that become a tensor": """
        def schedule(device, sigmas: list[float] | None = None):
            sigmas = np.array(sigmas)
            sigmas = torch.from_numpy(sigmas).to(device)
            return sigmas.unsqueeze(0)
    """,
    "a helper for what its caller has moved": """
        def ranked(audio: Tensor, scores: Tensor):
            return audio.numpy()[0], torch.index_select(audio, 0, scores.argsort().cpu())
        def generate(model, x, device):
            audio = model(x.to(device))
            return ranked(audio.cpu(), audio.sum(1))
    """,
    "an array that is given back as one": """
        def colored(image, device):
            is_array = isinstance(image, np.ndarray)
            if is_array:
                image = torch.tensor(image)
            out = image.float() * 255
            return out.numpy() if is_array else out
    """,
    "timed on the CPU first": """
        def measure(model, device):
            image = torch.rand(1, 3, 8, 8)
            model(image)
            model.to(device)
            return model(image.to(device))
    """,
}


@pytest.mark.parametrize("text", CORRECT.values(), ids=CORRECT)
def test_a_look_alike_gets_nothing(check, text):
    check(text)


HELPER = "def shifted(x: Tensor):\n    return x + torch.ones(3)"
CALLERS = {
    "moves it to the CPU first": "def score(x, device):\n    x = x.cpu().float()\n    return shifted(x)\n",
    "is a dataset": "class Rows(Dataset):\n    def row(self, i):\n"
    "        return shifted(self.rows[i]).to(device)\n",
    "serves a dataset": "def row(x):\n    return shifted(x)\ndef collate(rows):\n    return row(rows[0])\n",
}


@pytest.mark.parametrize("caller", CALLERS.values(), ids=CALLERS)
def test_a_helper_whose_callers_give_it_cpu_tensors_gets_nothing(check, caller):
    check(HELPER, user=caller)


def test_one_caller_on_a_gpu_is_enough(check):
    trainer = "def step(model, x):\n    return shifted(model(x))\n"
    check(HELPER + "  # W\n", "README.md", user=CALLERS["is a dataset"], trainer=trainer)


def test_a_helper_that_nothing_calls_counts_in_a_library(check):
    check(HELPER + "  # W\n")


def test_a_helper_that_nothing_calls_does_not_count_in_an_application(check):
    check(HELPER, "README.md")


@pytest.mark.parametrize(("script", "mark"), [("Net().cuda()", "  # W"), ("Net()", "")])
def test_a_module_of_an_application_counts_if_that_knows_of_a_gpu(check, script, mark):
    text = module(f"return x.float() + torch.ones(3){mark}")
    check(text, "README.md", train=f"from parts.checked import Net\n{script}\n")


def test_a_test_is_not_tried_on_a_gpu(tmp_path):
    path = tmp_path / "test_net.py"
    path.write_text(
        textwrap.dedent("""
            import torch
            class TestNet:
                def setUp(self):
                    self.model = build(device="cpu")
                def test_forward(self):
                    self.model(torch.randn(2, 3))
                def test_sample(self):
                    self.model.cuda()
        """)
    )
    assert not Project(Settings(str(tmp_path)).import_path()).check(str(path)).findings
