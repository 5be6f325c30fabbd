"""A call in a loop is reused where nothing that it rests on has changed, and only there."""

import random
import textwrap
from collections import Counter

import pytest

from shapecheck.checker.project import Project
from shapecheck.interpreter.observer import Observer
from tests.analysis.programs import PRELUDE, agrees, reports

# Long enough to be worth remembering.
HEAD = """
import argparse, collections, os, random
def busy():
    for _ in range(40):
        pass
def size():
    return random.randint(2, 5)
"""


def program(text):
    return HEAD + textwrap.dedent(text)


class Entries(Observer):
    wants_trials = False

    def __init__(self):
        self.counts = Counter()

    def entered(self, f):
        self.counts[f.function.name] += 1


def entries(tmp_path, text):
    (tmp_path / "main.py").write_text(PRELUDE + program(text))
    observer = Entries()
    assert not Project([]).check(str(tmp_path / "main.py"), observer).findings
    return observer.counts


NET = """
def inner():
    busy()
class Block(nn.Linear):
    def forward(self, x):
        inner()
        return super().forward(x)
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.block, self.calls = Block(4, 4), 0
    def forward(self, batch):
        {}
        return dict(out=self.block(batch["x"]), rows=len(batch["x"]))
net = Net()
if random.random() < 0.5:
    net.double().float()
for step in range(8):
    for _ in range(8):
        net.note = step
        net({{"x": torch.ones(size() - 1, 4)}})
"""


@pytest.mark.parametrize("statement", ["pass", "self.calls += 1"])
def test_a_layer_is_followed_a_few_times_only(tmp_path, statement):
    assert entries(tmp_path, NET.format(statement))["inner"] <= 5


def test_a_function_is_followed_a_few_times_only(tmp_path):
    text = """
        def batch():
            busy()
            return torch.ones(size(), 4)
        for step in range(8):
            x = batch()
            torch.save(x, "last.pt")
    """
    assert entries(tmp_path, text)["batch"] <= 4


@pytest.mark.parametrize(
    ("width", "change"),
    [
        ("WIDTH", "WIDTH = 3"),
        ("options.width", "options.width = 3"),
        ("vars(options)['width']", "options.width = 3"),
        ("given.width", "options.width = 3"),
        ("table[0][0]", "table[0][0] = 3"),
        ("Options.fixed", "Options.fixed = 3"),
        ("default[0]", "widths[0] = 3"),
        ("len(torch.load(path))", "torch.save(torch.ones(3), path)"),
        ("2 if torch.is_grad_enabled() else 3", "torch.set_grad_enabled(False)"),
    ],
)
def test_a_change_to_what_a_call_reads_is_seen(tmp_path, width, change):
    agrees(
        program(f"""
        class Options:
            fixed = 2
        WIDTH, options, table, widths, path = 2, Options(), [[2]], [2], {str(tmp_path / "x.pt")!r}
        options.width = 2
        torch.save(torch.ones(2), path)
        def make(given, default=widths):
            busy()
            return torch.ones({width})
        def outer(given):
            return make(given)
        for step in range(7):
            if step == 6:
                {change}
            made = outer(options)
        result = made
        """)
    )


def test_a_result_has_the_sizes_of_the_new_arguments():
    reports(
        program("""
        def pad(x):
            busy()
            return torch.ones(len(x) + 1), len(x)
        for step in range(6):
            x = torch.arange(len(os.listdir()))
            y, count = pad(x)
        y[1:] + torch.ones(count)
        torch.stack([x, y])  # E: tensor-shape
        """)
    )


def test_each_result_is_a_new_object_unless_the_call_gives_an_old_one():
    agrees(
        program("""
        kept = []
        def pair(given):
            busy()
            return [torch.ones(2)], given, kept
        results = []
        for step in range(6):
            mine = [step > 9]
            results.append(pair(mine))
        for part in results[-1]:
            part.append(1)
        results[-1][0][0].unsqueeze_(0)
        a = results[-2][0][0]
        b = torch.ones(len(results[-2][0]), len(mine), len(results[-2][1]), len(kept))
        """)
    )


def test_an_assumption_must_still_hold():
    reports(
        program("""
        wide = random.random() < 0.5
        def make():
            busy()
            return torch.ones(3 if wide else 2)
        for step in range(6):
            if wide:
                make() + torch.ones(3)
            else:
                make() + torch.ones(2)
        """)
    )


def test_a_failure_that_was_handled_is_found_where_it_is_not():
    reports(
        program("""
        def combine():
            busy()
            return torch.ones(2) + torch.ones(3)  # E: tensor-shape
        for step in range(6):
            if step < 5:
                try:
                    combine()
                except RuntimeError:
                    pass
            else:
                combine()
        """)
    )


def test_a_loop_that_loads_what_it_saved_sees_every_turn():
    reports(
        program("""
        torch.save(torch.ones(2), "x.pt")
        x = torch.ones(2)
        for name in os.listdir():
            x = torch.load("x.pt")
            torch.save(torch.ones(3), "x.pt")
        x + torch.ones(3)
        """)
    )


def test_layers_that_are_built_alike_share_nothing():
    agrees("""
        first, second, third = (nn.Sequential(nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4)) for _ in range(3))
        second.double()
        first[0].weight.data = torch.ones(4, 2, 1, 1)
        fourth = nn.Conv2d(3, 4, 1)
        x = fourth(torch.ones(2, 3, 5, 5))
        y = third(torch.ones(2, 3, 5, 5))
        mean = third.double()[1].running_mean
        counts = torch.ones(len(list(third.parameters())), len(list(third.buffers())))
        torch.set_default_dtype(torch.float64)
        weight = nn.Conv2d(3, 4, 1).weight
    """)


def test_a_layer_that_is_built_like_another_has_its_own_place_in_notes():
    reports("""
        layers = [nn.Linear(4, 2) for _ in range(3)]
        last = nn.Linear(4, 2)
        last(torch.ones(4)) + torch.ones(3)  # E: tensor-shape out_features of last, set at /program/main.py:4
    """)


def test_a_layer_is_built_anew_once_its_class_is_patched():
    reports("""
        layers = [nn.Linear(4, 2) for _ in range(3)]
        def widen(self):
            self.weight = nn.Parameter(torch.ones(2, WIDTH))
        nn.Linear.reset_parameters = widen
        for WIDTH in 5, 6, 7:
            nn.Linear(4, 2)(torch.ones(WIDTH))
    """)


def test_a_result_follows_the_condition_of_its_own_argument():
    reports(
        program("""
        def double(x):
            busy()
            return torch.ones(2 * x)
        def use(flag):
            y = double(2 if flag else 3)
            return y + torch.ones(4) if flag else y + torch.ones(6)
        for step in range(6):
            use(os.path.exists(input()))
        """)
    )


STACK = """
class Block(nn.Module):
    def __init__(self, place):
        super().__init__()
        self.place, self.width, self.kept, self.seen = place, {width}, torch.ones(1), []
        self.linear = {layer}
    def forward(self, x, cache):
        busy()
        {statement}
        return {result}
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(Block(place) for place in range(6))
    def forward(self, x, cache):
        for block in self.blocks:
            x = block(x, cache)
        return x
net, cache, total = Net(), {{"rows": torch.ones(1)}}, [0]
for step in range(4):
    if step == 3:
        {change}
    y = net(torch.ones(2, 4), cache)
out = y
kept = net.blocks[4].kept
rows = cache["rows"]
sizes = torch.ones(len(net.blocks[5].seen), total[0], net.blocks[3].width)
"""
STACK_PARTS = {
    "width": ["2", "2 + (place == 4)"],
    "layer": ["nn.Linear(4, 4)", "nn.Linear(4, 4, bias=place < 4)", "nn.utils.weight_norm(nn.Linear(4, 4))"],
    "statement": [
        "pass",
        "self.kept = x.detach()",
        "self.kept = torch.cat([self.kept, torch.ones(self.width)])",
        "self.kept.unsqueeze_(0)",
        "self.seen.append(x)",
        "self.width += 1",
        "self.width = 5",
        "total[0] += self.place",
        "cache['rows'] = torch.ones(len(cache['rows']) + 1)",
        "cache['rows'] = torch.ones(len(x))",
        "x = x.repeat(1 + (self.linear.bias is None), 1)",
    ],
    "result": ["self.linear(x)", "self.linear(x[:1].expand(self.width, 4))", "self.linear.weight[: len(x)]"],
    "change": [
        "pass",
        "net.blocks[5].width = 3",
        "net.blocks[4].kept = torch.ones(3)",
        "cache['rows'] = torch.ones(7)",
    ],
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("seed", range(60))
def test_like_layers_share_a_summary_only_where_torch_agrees(seed):
    rng = random.Random(seed)
    agrees(program(STACK.format(**{name: rng.choice(options) for name, options in STACK_PARTS.items()})))


@pytest.mark.parametrize("statement", ["pass", "self.kept = x.detach()", "self.kept.mul_(2)"])
def test_a_stack_of_like_layers_is_followed_a_few_times_only(tmp_path, statement):
    parts = {name: options[0] for name, options in STACK_PARTS.items()} | {"statement": statement}
    assert entries(tmp_path, STACK.format(**parts))["busy"] <= 10


def test_the_graph_goes_on_through_a_layer_whose_summary_is_reused():
    agrees(
        program("""
        class Block(nn.Linear):
            def forward(self, x):
                busy()
                return super().forward(x)
        net = nn.Sequential(*(Block(4, 4) for _ in range(6)))
        x = torch.ones(4, requires_grad=True).sigmoid()
        x += 1
        net(x).sum().backward()  # E: tensor-grad
        """)
    )


def test_a_loop_whose_iterations_pick_other_layers_is_unrolled():
    agrees(
        program("""
        layers = [nn.Linear(width, width + 1) for width in range(1, 41)]
        x = torch.ones(1)
        for place in range(40):
            busy(), busy()
            x = layers[place](x)
        y = x
        """)
    )


def test_a_counter_that_is_widened_ahead_still_reaches_rare_code():
    reports(
        program("""
        steps = 0
        for _ in range(5000):
            steps += 1
            if steps % 1000 == 0:
                torch.ones(2) + torch.ones(3)  # E: tensor-shape
        """)
    )


def test_a_long_list_keeps_its_length_when_unknown_places_are_assigned():
    agrees(
        program("""
        valid = [0] * 2000
        for _ in range(size()):
            valid[size()] = 1
        mask = torch.tensor(valid)
        """)
    )


def test_a_summary_stands_for_a_like_model_of_very_many_parts():
    agrees(
        program("""
        class Wide(nn.Module):
            def __init__(self):
                super().__init__()
                self.spare = nn.ModuleList(nn.Linear(4, 4) for _ in range(400))
            def forward(self, x):
                busy()
                return self.spare[0](x)
        x = torch.ones(4)
        for net in [Wide() for _ in range(3)]:
            x = net(x)
        y = x
        """)
    )
