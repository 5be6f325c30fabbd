"""Made-up callers for code whose arguments take more than a name to guess, and options that go together."""

import pytest

from tests.analysis.test_trials import check  # noqa: F401

MISTAKES = {
    "targets that must be one int for each sample": """
        class Net(nn.Module):
            def __init__(self, dim):
                super().__init__()
                self.a = nn.Linear(dim, 10)
            def forward(self, features, targets):
                n, _ = features.shape
                return self.a(features)[torch.arange(n), targets].squeeze()[:1]  # W: batch of one
    """,
    "width whose default of zero stands for another": """
        class Net(nn.Module):
            def __init__(self, n_hidden, n_out=0):
                super().__init__()
                self.a, self.b = nn.Linear(8, n_out or n_hidden), nn.Linear(n_hidden, 2)
            def forward(self, x):
                return self.b(self.a(x))  # W: n_out=
    """,
    "norm that ignores an inner factor": """
        class Net(nn.Module):
            def __init__(self, channels, inner_factor=2):
                super().__init__()
                self.a, self.norm = nn.Linear(8, inner_factor * channels), nn.LayerNorm(channels)
            def forward(self, x):
                return self.norm(F.glu(self.a(x)))  # W: inner_factor=4
    """,
    "mask that an option gives new dims twice": """
        from einops import rearrange
        class Net(nn.Module):
            def __init__(self, dim, fused=True):
                super().__init__()
                self.a, self.fused = nn.Linear(dim, dim), fused
            def forward(self, x, mask=None):
                if mask is not None:
                    mask = rearrange(mask, "b j -> b 1 j")
                    if not self.fused:
                        mask = rearrange(mask, "b j -> b 1 j")  # W: fused=False and mask given
                return self.a(x)
    """,
    "input whose width only a reshape gives": """
        class Net(nn.Module):
            def forward(self, boxes):
                n, count, _ = boxes.shape
                waves = torch.stack([boxes.sin(), boxes.cos()], -1).reshape(n, count, 8)
                return waves.squeeze()[:, :, 0]  # W: batch of one
    """,
    "second result, overwritten when an optional input is given": """
        class Net(nn.Module):  # W: weight given
            def __init__(self, dim):
                super().__init__()
                self.a = nn.Linear(dim, 4)
            def forward(self, x, weight=None):
                gates = self.a(x).softmax(-1)
                if weight is not None:
                    gates *= (weight > 0).float()[..., None]
                return gates.argmax(-1), gates.mean()
    """,
    "a width that is given while the input's is another": """
        class Net(nn.Module):
            def __init__(self, in_features, out_features=None, embed_dim=None):
                super().__init__()
                embed_dim = embed_dim or in_features
                self.a, self.b = nn.Linear(embed_dim, 8), nn.Linear(8, out_features or in_features)
            def forward(self, x):
                return self.b(self.a(x))  # W: in_features=192 and embed_dim=
    """,
    "a width that the code allows to differ": """
        class Net(nn.Module):
            def __init__(self, dim, emb_dim=None):
                super().__init__()
                emb_dim = emb_dim or dim
                self.a, self.at = nn.Embedding(9, emb_dim), nn.Parameter(torch.zeros(dim))
                self.b = nn.Identity() if emb_dim == dim else nn.Linear(emb_dim, dim)
            def forward(self, ids):
                return self.b(self.a(ids) + self.at)  # W: emb_dim=
    """,
    "a mask that misses the tokens which an option adds": """
        class Net(nn.Module):
            def __init__(self, dim, num_memory=0):
                super().__init__()
                self.a, self.memory = nn.Linear(dim, dim), nn.Parameter(torch.zeros(1, num_memory, dim))
            def forward(self, x, mask=None):
                x = self.a(torch.cat([self.memory.expand(len(x), -1, -1), x], 1))
                if mask is not None:
                    x = x * mask.float()[..., None]  # W: num_memory=2 and mask given
                return x
    """,
    "a padding for another kernel": """
        class Net(nn.Module):
            def __init__(self, dim, proj_kernel=3):
                super().__init__()
                self.a = nn.Conv2d(dim, dim, 3, padding=proj_kernel // 2)
            def forward(self, x):
                b, c, h, w = x.shape
                return self.a(x).flatten(2).unflatten(2, (-1, w))  # W: proj_kernel=5
    """,
    "memory for each head, where keys have fewer": """
        class Net(nn.Module):
            def __init__(self, dim, heads=8, kv_heads=None, num_memory=0):
                super().__init__()
                self.kv_heads, self.num_memory = kv_heads or heads, num_memory
                self.a = nn.Linear(dim, self.kv_heads * 4)
                self.memory = nn.Parameter(torch.zeros(1, heads, num_memory, 4))
            def forward(self, x):
                b, n, _ = x.shape
                k = self.a(x).view(b, n, self.kv_heads, 4).transpose(1, 2)
                if self.num_memory > 0:
                    k = torch.cat([self.memory.expand(b, -1, -1, -1), k], 2)  # W: kv_heads=2
                return k
    """,
    "a length that must be a multiple": """
        class Net(nn.Module):
            def __init__(self, vocab_size, max_len, wide=False):
                super().__init__()
                self.a, self.at = nn.Embedding(vocab_size, 8), nn.Embedding(max_len, 16 if wide else 8)
            def forward(self, ids):
                assert ids.shape[1] % 128 == 0
                return self.a(ids) + self.at(torch.arange(ids.shape[1], device=ids.device))  # W: wide=True
    """,
    "a class for an option that is named like a depth": """
        class Norm(nn.LayerNorm): ...
        class Net(nn.Module):
            def __init__(self, norm_layer, gated=False):
                super().__init__()
                self.a, self.norm = nn.Linear(4, 16 if gated else 8), norm_layer(8)
            def forward(self, x):
                return self.norm(self.a(x))  # W: gated=True
        def build():
            return Net(norm_layer=Norm)
    """,
    "sizes with no telling name": """
        class Net(nn.Module):
            def __init__(self, N, M):
                super().__init__()
                self.a, self.b = nn.Linear(N, M), nn.Linear(N, 2)
            def forward(self, x):
                return self.b(self.a(x))  # W: N=192
    """,
    "list of widths": """
        class Net(nn.Module):
            def __init__(self, mlp, norm=False):
                super().__init__()
                self.layers = nn.Sequential(*(nn.Linear(a, b) for a, b in zip(mlp, mlp[1:])))
                self.norm = nn.LayerNorm(mlp[0]) if norm else nn.Identity()
            def forward(self, x):
                return self.norm(self.layers(x))  # W: norm=True
    """,
    "setting that mixes up equal sizes": """
        class Net(nn.Module):
            def __init__(self, in_dim=32, out_dim=32, norm=False):
                super().__init__()
                self.a = nn.Linear(in_dim, out_dim)
                self.norm = nn.LayerNorm(in_dim) if norm else nn.Identity()
            def forward(self, x):
                return self.norm(self.a(x))  # W: norm=True and
    """,
    "flag that matters only under another": """
        class Net(nn.Module):
            def __init__(self, recurrent=False, both_ways=False):
                super().__init__()
                self.rnn = nn.GRU(8, 8, bidirectional=both_ways) if recurrent else None
                self.out = nn.Linear(8, 2)
            def forward(self, x):
                y = x if self.rnn is None else self.rnn(x)[0]
                return self.out(y)  # W: recurrent=True and both_ways=True
    """,
    "input that needs a width": """
        class Net(nn.Module):
            def __init__(self, dim=8, context_dim=None):
                super().__init__()
                self.a = nn.Linear(dim, dim)
                if context_dim is not None:
                    self.b = nn.Linear(context_dim, context_dim)
            def forward(self, x, context: Tensor = None):
                return self.a(x if context is None else self.b(context))  # W: context given and context_dim=
    """,
    "option of a base": """
        class Base(nn.Module):
            def __init__(self, in_dim, out_dim):
                super().__init__()
                self.a, self.in_dim = nn.Linear(in_dim, out_dim), in_dim
        class Net(Base):
            def __init__(self, scale=2.0, **kwargs):
                super().__init__(**kwargs)
                self.b = nn.Linear(self.in_dim, 2)
            def forward(self, x):
                return self.b(self.a(x))  # W: in_dim=320
    """,
    "factory": """
        class Scale(nn.Module):
            def __init__(self, width):
                super().__init__()
                self.weight = nn.Parameter(torch.ones(width, 1, 1))
            def forward(self, x):
                return x * self.weight  # W: block is built with scaled=True
        def block(in_channels, out_channels, scaled=False):
            scales = [Scale(2 * out_channels)] if scaled else []
            return nn.Sequential(nn.Conv2d(in_channels, out_channels, 3), *scales)
    """,
    "pyramid": """
        class Net(nn.Module):
            def __init__(self, concat=False):
                super().__init__()
                self.concat, self.a, self.out = concat, nn.Conv2d(4, 8, 1), nn.Conv2d(8, 2, 1)
            def forward(self, maps: list[Tensor]):
                fine = self.a(maps[0])
                y = fine + F.interpolate(self.a(maps[1]), scale_factor=2)
                return self.out(torch.cat([y, fine], 1) if self.concat else y)  # W: float32[5, 4, 48, 48]
    """,
    "dict of tensors": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.a = nn.Conv1d(4, 8, 1)
            def forward(self, batch):
                y = self.a(batch["signal"])
                return y.transpose(1, 2).view(len(y), -1)  # W: signal is float32[5, 4, 96]
    """,
    "view of windows": """
        def windows(x: Tensor, side: int):
            b, h, w, c = x.shape
            x = x.view(b, h // side, side, w // side, side, c)
            return x.transpose(2, 3).view(-1, side, side, c)  # W: contiguous
    """,
    "view beside a scale that is None": """
        class Net(nn.Module):
            def __init__(self, qk_scale=None):
                super().__init__()
                self.a, self.scale = nn.Linear(8, 8), qk_scale or 0.5
            def forward(self, x):
                b, n, c = x.shape
                y = (self.a(x).view(b, n, 2, 4).transpose(1, 2) * self.scale).contiguous()
                return y.transpose(1, 2).view(b, n, c)  # W: contiguous
    """,
    "width that is written out": """
        class Net(nn.Module):
            def __init__(self, dim=32):
                super().__init__()
                self.a, self.b = nn.Linear(4, dim), nn.Linear(4, 32)
            def forward(self, x):
                return self.a(x) + self.b(x)  # W: dim=96
    """,
    "method that makes its own inputs": """
        class Net(nn.Module):
            def __init__(self, latent_dim=16):
                super().__init__()
                self.decoder = nn.Linear(latent_dim, 4)
            def forward(self, z):
                return self.decoder(z)
            def sample(self, count: int):
                noise = torch.randn(count, 16, device=self.decoder.weight.device)
                return self.decoder(noise)  # W: Net.sample is built with latent_dim=48
    """,
    "number that the code compares": """
        class Net(nn.Module):
            def __init__(self, stride=1):
                super().__init__()
                self.a = nn.Conv2d(4, 4, 1, stride)
                self.skip = nn.Identity()
                if stride != 1:
                    self.skip = nn.Conv2d(4, 4, 1)
            def forward(self, x):
                return self.a(x) + self.skip(x)  # W: stride=2
    """,
    "output of an RNN that only attention copies": """
        class Net(nn.Module):
            def __init__(self, attends=True):
                super().__init__()
                self.attends, self.rnn = attends, nn.GRU(4, 8, batch_first=True)
            def forward(self, x):
                y, _ = self.rnn(x)
                if self.attends:
                    y = torch.bmm(y @ y.transpose(1, 2), y)
                return y.view(-1, 8)  # W: attends=False
    """,
    "mask of the documented shape": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.a = nn.Linear(4, 8)
            def forward(self, x, mask=None):
                '''
                x: (batch, length, 4)
                mask: (batch, length)
                '''
                scores = self.a(x).unflatten(2, (2, 4)).transpose(1, 2).sum(-1)
                if mask is not None:
                    scores = scores * mask.float()  # W: mask given
                return scores
    """,
    "sides of an image that are mixed up": """
        class Net(nn.Module):
            def __init__(self, img_size=32):
                super().__init__()
                height, width = nn.modules.utils._pair(img_size)
                self.a, self.b = nn.Conv2d(3, 1, 1), nn.Linear(height * height, 2)
            def forward(self, x):
                return self.b(self.a(x).flatten(1))  # W: img_size=(32, 64)
    """,
    "one input channel": """
        class Net(nn.Module):
            def __init__(self, in_channels=1):
                super().__init__()
                self.a = nn.Conv1d(1, 8, 3)
            def forward(self, x):
                return self.a(x)  # W: in_channels=2
    """,
}

CORRECT = {
    "flags that exclude each other": """
        class Net(nn.Module):
            def __init__(self, widen=False, skip=False):
                super().__init__()
                self.a, self.skip = nn.Linear(8, 16 if widen else 8), skip
            def forward(self, x):
                return self.a(x) + x if self.skip else self.a(x)
    """,
    "input that must be one matrix": """
        def kernel(matrix):
            _, values, vectors = torch.svd(matrix)
            return vectors.t()[values < 1e-9]
    """,
    "layer that is sized for an optional input": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.a, self.b = nn.Conv2d(4, 8, 1), nn.Conv2d(16, 8, 1)
            def forward(self, x, skip=None):
                x = self.a(x)
                if skip is not None:
                    x = torch.cat([x, skip], 1)
                return self.b(x)
    """,
    "input that must be a scalar": """
        from einops import repeat
        def per_sample(time: Tensor):
            return repeat(time.exp() + 1, " -> b", b=4)
    """,
    "method that a subclass of Tensor overrides": """
        class Ring(Tensor):
            def permute(self, shifts=1):
                return self.roll(shifts, -1)
        def turn(data):
            return torch.as_tensor(data).as_subclass(Ring).permute(1)
        def turn_first(rings):
            return (rings[0] + torch.zeros(3)).permute(1) if isinstance(rings, Ring) else None
    """,
    "width that a list of widths repeats": """
        class Net(nn.Module):
            def __init__(self, in_channels=3, stem=(3, 32)):
                super().__init__()
                self.in_channels, self.a = in_channels, nn.Conv2d(stem[0], stem[1], 3)
            def forward(self, x):
                return self.a(x)
    """,
    "mask of blocks, with five dims": """
        class Net(nn.Module):
            def forward(self, x, mask=None):
                scores = x.new_zeros(x.size(0), 2, 4, 3, 9)
                if mask is not None:
                    mask = torch.where(mask > 0, 0.0, -1e10)
                    scores = scores + mask.transpose(1, 2)
                return scores
    """,
    "attention whose packed weight is never read": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.a = nn.Linear(8, 8)
            def forward(self, x):
                w = self.a.weight
                return F.multi_head_attention_forward(
                    x, x, x, 8, 2, torch.empty([0]), None, None, None, False, 0.0, w, None,
                    use_separate_proj_weight=True, q_proj_weight=w, k_proj_weight=w, v_proj_weight=w,
                )
    """,
    "width that we cannot guess, before an attribute that the caller sets": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.scale = None
            def forward(self, boxes):
                n, count = boxes.shape[:2]
                sides = torch.stack([boxes[..., 2:]] * 2, -1).permute(0, 1, 3, 2).reshape(n, count, 4)
                return sides * self.scale.exp()
    """,
    "flag that first uses an input, whose dtype and rank we guessed": """
        def scores(pred: Tensor, target: Tensor, picked: bool = False):
            logs = pred.log_softmax(1)
            return logs.gather(1, target.unsqueeze(1)) if picked else logs
    """,
    "another method, under a width that a residual sum rules out": """
        class Net(nn.Module):
            def __init__(self, dim=8, dim_out=None):
                super().__init__()
                self.dim, self.a = dim, nn.Linear(dim, dim_out or dim)
            def forward(self, x):
                return self.a(x) + x
            def fuse(self):
                return self.a.weight + torch.zeros(self.dim, self.dim).to(self.a(self.a.weight))
    """,
    "a length that describes the input": """
        class Net(nn.Module):
            def forward(self, t: Tensor, seq_len: int | None = None):
                if seq_len is not None:
                    t = t.unflatten(0, (-1, seq_len))
                return t
    """,
    "a device that the caller names": """
        class Net(nn.Module):
            def forward(self, x: Tensor, device=None):
                return x + torch.ones(x.shape[-1], device=device)
    """,
    "an input whose dtype only an option shows": """
        def scores(pred: Tensor, target: Tensor, reduced=False):
            return pred.gather(1, target) if reduced else pred
    """,
    "a method that only helps to build": """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("table", self.angles(torch.arange(8)))
            def angles(self, index: Tensor):
                return torch.outer(index, torch.arange(4))
            def forward(self, x):
                return x @ self.table.float()
    """,
    "residual setting with two widths": """
        class Net(nn.Module):
            def __init__(self, in_dim=32, out_dim=32, residual=False):
                super().__init__()
                self.a, self.residual = nn.Linear(in_dim, out_dim), residual
            def forward(self, x):
                return self.a(x) + x if self.residual else self.a(x)
    """,
    "tensor that we took for a list": """
        class Net(nn.Module):
            def __init__(self, degrees, shuffle=False):
                super().__init__()
                self.a = nn.Linear(len(degrees), 8)
                self.least = torch.min(degrees) if shuffle else 0
            def forward(self, x):
                return self.a(x)
    """,
    "required size that goes with a default": """
        class Net(nn.Module):
            def __init__(self, rnn_size, gated=False, gate_size=1024):
                super().__init__()
                self.a = nn.Linear(4, rnn_size)
                self.gate = nn.Linear(gate_size, 1) if gated else nn.Identity()
            def forward(self, x):
                return self.gate(self.a(x))
    """,
    "required size that is a product of others": """
        class Net(nn.Module):
            def __init__(self, out_features, joint_dim):
                super().__init__()
                self.a, self.joint_dim = nn.Linear(4, out_features), joint_dim
            def forward(self, x):
                return self.a(x).reshape(x.shape[0], x.shape[1], 1, self.joint_dim)
    """,
    "number of features that the code stacks": """
        class Net(nn.Module):
            def __init__(self, num_features=2):
                super().__init__()
                self.a = nn.Linear(num_features, 8)
            def forward(self, x):
                return self.a(torch.stack([x.sin(), x.cos()], -1))
    """,
    "view for a count that is always one": """
        class Net(nn.Module):
            def __init__(self, n_steps):
                super().__init__()
                self.a, self.n_steps = nn.Conv1d(4, 8, 1), n_steps
            def forward(self, x):
                y = self.a(x).transpose(1, 2)
                return y.view(len(y), y.shape[1] // self.n_steps, -1)
    """,
    "lists whose lengths we cannot guess": """
        class Net(nn.Module):
            def __init__(self, widths):
                super().__init__()
                self.a, self.b = nn.Linear(4, widths[0]), nn.Linear(widths[1], 2)
            def forward(self, x):
                return self.b(self.a(x))
    """,
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_found(check, name):  # noqa: F811
    assert "..." not in check(MISTAKES[name])[0].repro


@pytest.mark.parametrize("name", CORRECT)
def test_correct_code_gets_nothing(check, name):  # noqa: F811
    assert not check(CORRECT[name])


def test_a_config_is_an_instance_of_the_class_that_its_annotation_names(check):  # noqa: F811
    settings = """
        class NetConfig:
            def __init__(self, hidden_size=32, inner_size=32, vocab_size=9):
                self.hidden_size, self.inner_size, self.vocab_size = hidden_size, inner_size, vocab_size
    """
    text = """
        from net_settings import NetConfig
        class Net(nn.Module):
            def __init__(self, config: NetConfig):
                super().__init__()
                self.a = nn.Linear(config.hidden_size, config.inner_size)
                self.b = nn.Linear(config.hidden_size, config.vocab_size)
            def forward(self, x):
                return self.b(self.a(x))  # W: config.hidden_size=96
    """
    assert "config=NetConfig(hidden_size=96)" in check(text, net_settings=settings)[0].repro


def test_a_field_that_its_config_validates_is_not_varied(check):  # noqa: F811
    settings = """
        class NetConfig:
            def __init__(self, hidden_size=32, inner_size=32):
                self.hidden_size, self.inner_size = hidden_size, inner_size
            def validate(self):
                if self.hidden_size != self.inner_size:
                    raise ValueError("they must be equal")
    """
    text = """
        from net_settings import NetConfig
        class Net(nn.Module):
            def __init__(self, config: NetConfig):
                super().__init__()
                self.a, self.b = nn.Linear(4, config.inner_size), nn.Linear(config.hidden_size, 2)
            def forward(self, x):
                return self.b(self.a(x))
    """
    assert not check(text, net_settings=settings)


def test_a_scrambled_state_is_found_for_an_input_of_tokens(check):  # noqa: F811
    text = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.table, self.rnn = nn.Embedding(9, 8), nn.GRU(8, 16, batch_first=True, bidirectional=True)
            def forward(self, words):
                _, last = self.rnn(self.table(words))
                return last.view(len(words), -1)  # W: it is called
    """
    assert check(text)[0].code == "tensor-reshape"
