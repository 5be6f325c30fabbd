"""The rules of reporting, as `docs/architecture.md` numbers them."""

from tests.analysis.programs import agrees, analyze, reports


def test_undecided_is_silent_and_unknown_flows_on():
    tensors = reports("""
        import somewhere
        x = somewhere.load()
        y = nn.Linear(4, 8)(x) + torch.ones(somewhere.size)
        nn.Linear(9, 2)(y)  # E: tensor-shape takes 9 input features, but its input has 8
    """)
    assert tensors["y"].endswith("[..., 8]")


def test_an_undecided_branch_and_a_loop_body_count_as_reached():
    reports("""
        import somewhere
        for step, batch in enumerate(somewhere.loader):
            if step % 100 == 99:
                torch.ones(2, 3) @ torch.ones(2, 3)  # E: tensor-shape
        for step in range(100_000):
            if step % 1000 == 999:
                torch.ones(2) + torch.ones(3)  # E: tensor-shape
    """)


def test_a_condition_that_could_guard_the_conflict_is_silent():
    reports("""
        import somewhere
        def project(x, w, transposed):
            return x @ w.T if transposed else x @ w
        project(torch.ones(2, 3), torch.ones(3, 4), somewhere.flag())
        class Block(nn.Module):
            def __init__(self, a, b, residual):
                super().__init__()
                self.fc, self.residual = nn.Linear(a, b), residual
            def forward(self, x):
                return x + self.fc(x) if self.residual else self.fc(x)
        Block(3, 4, somewhere.flag())(torch.ones(3))
        a, b = torch.ones(2), torch.ones(3)
        if somewhere.compatible(a, b):
            a + b
    """)


def test_a_helpers_branch_for_another_rank_or_size_is_not_blamed_on_its_caller():
    reports("""
        import somewhere
        def as_rows(points, width):
            points = points if points.is_floating_point() else points.float()
            return points.reshape(-1, width) if points.ndim == 0 else points
        def padded(x, extra):
            return x + torch.ones(extra) if x.size(0) == 3 else x
        as_rows(torch.as_tensor(somewhere.load()), 2)
        padded(torch.ones(somewhere.size), 4)
    """)


def test_a_failure_on_only_one_of_two_values_is_silent():
    reports("""
        import somewhere
        (nn.Linear(3, 1) if somewhere.a() else nn.Linear(4, 1))(torch.ones(3))
        (nn.Linear(3, 1) if somewhere.b() else nn.Linear(4, 1))(torch.ones(5))  # E: tensor-shape
    """)


def test_the_codes_own_checks_fire_in_its_words():
    agrees("""
        def attend(x, limit):
            _, length = x.shape
            assert length <= limit, f"{length} tokens do not fit in {limit}"  # E: tensor-shape 9 tokens do not fit in 8
        attend(torch.ones(2, 9), 8)
    """)
    agrees("""
        def need_float(x):
            if x.dtype != torch.float32:
                raise TypeError("floats only")  # E: tensor-dtype floats only
        need_float(torch.arange(3))
    """)
    agrees("""
        class Attention(nn.Module):
            def __init__(self, dim, heads):
                assert dim % heads == 0  # E: tensor-shape
        Attention(10, 4)
    """)


def test_a_raise_that_is_not_about_a_tensor_is_no_finding():
    reports("""
        def build(name):
            raise NotImplementedError(name)
        x = build("a")
        torch.ones(2) + torch.ones(3)  # E: tensor-shape
    """)


def test_pythons_own_refusals():
    agrees("batch, width = torch.ones(2, 3, 4).shape  # E: tensor-shape into 2 names")
    agrees("a, b = torch.ones(3, 2)  # E: tensor-shape")
    agrees("flag = 1 if torch.ones(2) > 0 else 0  # E: tensor-shape")
    agrees("size = torch.ones(2).shape[1]  # E: tensor-shape")


def test_a_handled_failure_is_no_finding():
    reports("""
        import contextlib, pytest, sys, unittest
        a, b = torch.ones(2), torch.ones(3)
        with contextlib.suppress(RuntimeError):
            a + b
        with pytest.raises(RuntimeError):
            a + b
        class Case(unittest.TestCase):
            def test(self):
                with self.assertRaises(RuntimeError):
                    torch.ones(2) + torch.ones(3)
            def test_by_name(self):
                self.assertRaises(RuntimeError, clash)
        def clash():
            torch.ones(2) + torch.ones(3)
        try:
            a + b
        except Exception:
            pass
        try:
            a + b  # E: tensor-shape
        except KeyError:
            pass
        try:
            a + b  # E: tensor-shape
        except RuntimeError:
            print("failed")
            raise
        try:
            a + b  # E: tensor-shape
        except RuntimeError:
            sys.exit(1)
    """)


def test_one_mistake_gives_one_error():
    reports("""
        def add(a, b):
            return a + b  # E: tensor-shape
        for size in (3, 4):
            total = add(torch.ones(2), torch.ones(size))
            total @ torch.ones(7, 7)
    """)


def test_the_error_stands_in_the_checked_file():
    modules = {
        "pkg/__init__.py": "from .net import Net, broken",
        "pkg/net.py": """
            import torch
            class Net(torch.nn.Linear):
                def forward(self, x):
                    return super().forward(x.flatten(1))
            def broken():
                return torch.ones(2) + torch.ones(3)
        """,
    }
    reports(
        """
        import pkg
        pkg.Net(8, 2)(torch.ones(1, 3, 3))  # E: tensor-shape pkg/net.py:5
        pkg.broken()  # E: tensor-shape pkg/net.py:7
        """,
        modules,
    )


def test_a_gpu_is_taken_to_be_there():
    reports("""
        device = "cuda" if torch.cuda.is_available() else "cpu"
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.mask = torch.ones(3)
                self.heads = [nn.Linear(3, 1)]
            def forward(self, x):
                x * self.mask  # E: tensor-device register it as a buffer
                self.heads[0](x)  # E: tensor-device use nn.ModuleList
        Net().to(device)(torch.ones(3, device="cuda:1"))
        torch.ones(3, device="cuda:0") + torch.ones(3, device="cuda:1")  # E: tensor-device
        torch.ones(3, device="cuda") + torch.ones(3, device="cuda:1") + torch.tensor(1.0)
    """)


def test_the_accelerator_is_that_gpu():
    reports("""
        device = torch.accelerator.current_accelerator().type if torch.accelerator.is_available() else "cpu"
        torch.ones(2).to(device) + torch.ones(2)  # E: tensor-device
    """)


def test_a_finding_says_when_it_rests_on_an_options_default():
    findings, _ = analyze("""
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--hidden-size", type=int, default=8)
        parser.add_argument("--epochs", type=int, default=3)
        args = parser.parse_args()
        nn.Linear(2 * args.hidden_size, 1)(torch.ones(4))
        torch.ones(2) + torch.ones(3)
    """)
    assert findings[0].note_lines[-1] == "this assumes the default --hidden-size=8"
    assert not any("default" in remark for remark in findings[1].note_lines)


def test_the_message_names_both_sides_and_their_origins():
    findings, _ = analyze("""
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.conv = nn.Conv2d(1, 16, 3, stride=5)
                self.fc1 = nn.Linear(400, 10)
            def forward(self, x):
                x = self.conv(x).flatten(1)
                return self.fc1(x)
        net, images = Net(), torch.ones(64, 1, 32, 32)
        net(images)
    """)
    assert [findings[0].message, *(remark.replace("/program/", "") for remark in findings[0].note_lines)] == [
        "Linear takes 400 input features, but its input has 576",
        "the input is float32[64, 576]; 576 = 16 * 6 * 6, flattened at main.py:9",
        "400 is in_features of self.fc1, set at main.py:7",
        "reached from main.py:12, net(images), with images: float32[64, 1, 32, 32]",
    ]


def test_a_model_is_checked_with_no_caller():
    reports("""
        class Net(nn.Module):
            def __init__(self, d, n, deep):
                super().__init__()
                self.a, self.b = nn.Linear(d, 128), nn.Linear(256, n)
                self.up, self.down = nn.Linear(d, 4 * d), nn.Linear(d, d)
                self.features = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Conv2d(16, 8, 3))
                self.blocks = nn.ModuleList(nn.Linear(32, 32) for _ in range(deep))
            def forward(self, x):
                return self.b(F.relu(self.a(x)))  # E: tensor-shape takes 256 input features, but its input has 128
            def mlp(self, x):
                return self.down(self.up(x))  # E: tensor-shape takes d input features, but its input has 4*d
            def image(self, x):
                return self.features(x)  # E: tensor-shape takes 16 input channels
            def stack(self, x):
                x = self.a(x)
                for block in self.blocks:
                    x = block(x)  # E: tensor-shape takes 32
            def heads(self, x):
                batch, length, width = x.shape
                return x.view(batch, length, 4, -1).permute(0, 2, 1)  # E: tensor-shape
    """)


def test_a_model_that_is_built_and_handed_over_runs_with_its_sizes():
    reports("""
        import somewhere
        class Net(nn.Module):
            def __init__(self, a, b):
                super().__init__()
                self.first, self.second = nn.Linear(4, a), nn.Linear(b, 1)
            def forward(self, x):
                return self.second(self.first(x))  # E: tensor-shape
        somewhere.fit(Net(8, 16))
    """)


def test_without_a_caller_no_context_is_assumed():
    reports("""
        WIDTH = 4
        def configure():
            global WIDTH
            WIDTH = 8
        def by_global():
            return torch.ones(WIDTH) + torch.ones(8)
        def by_default(width=4):
            return torch.ones(width) + torch.ones(8)
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.fc, self.head = nn.Linear(4, 4), nn.Linear(9, 1)
                self.cache = torch.zeros(2)
            def reset(self):
                self.head = nn.Linear(4, 1)
            def forward(self, x):
                self.head(self.fc(x.double().cuda())).numpy()
                self.cache = self.cache + torch.ones(3)
    """)


def test_a_mistake_after_a_convolution_needs_no_input_if_a_batch_and_one_image_both_fail():
    reports("""
        class Net(nn.Module):
            def __init__(self, width):
                super().__init__()
                self.conv, self.pool = nn.Conv2d(3, 16, 3), nn.AdaptiveAvgPool2d(2)
                self.narrow, self.rows, self.right = nn.Linear(16, 2), nn.Linear(4, 2), nn.Linear(64, 2)
                self.same, self.merge = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(3 * width, 1, 1)
            def wrong(self, x):
                return self.narrow(self.pool(self.conv(x)).flatten(1))  # E: tensor-shape 64
            def skip(self, x):
                return self.merge(torch.cat([x, self.same(x)], 1))  # E: tensor-shape 2*width
            def for_a_batch(self, x):
                return self.right(self.pool(self.conv(x)).flatten(1))
            def for_one_image(self, x):
                return self.rows(self.pool(self.conv(x)).flatten(1))
    """)
