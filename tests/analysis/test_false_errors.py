"""Correct code of the kinds that real libraries hold, which a careless reading takes for wrong."""

from tests.analysis.programs import agrees, analyze, reports


def test_a_loop_whose_body_seems_to_raise_may_still_fill_a_list():
    reports(
        """
        from kernels import resize
        def batch(images):
            resized = []
            for image in images:
                resized.append(resize(image))
            return torch.stack(resized)
        """,
        {"kernels.py": "table = {}\ndef resize(image): return table['resize'](image)"},
    )


def test_a_registry_may_be_keyed_by_functions():
    tensors = reports(
        """
        from ops.api import halve
        y = halve(torch.ones(8))
        """,
        {
            "ops/__init__.py": "from . import api, kernels",
            "ops/api.py": """
                KERNELS = {}
                def register_kernel(op, name):
                    kernels = KERNELS.setdefault(op, {})
                    return lambda kernel: kernels.setdefault(name, kernel)
                def halve(x):
                    return KERNELS[halve]["tensor"](x)
            """,
            "ops/kernels.py": """
                from .api import halve, register_kernel
                @register_kernel(halve, "tensor")
                def halve_tensor(x): return x[::2]
            """,
        },
    )
    assert tensors["y"] == "float32[4]"


def test_a_list_of_unknown_length_is_data_to_a_legacy_constructor():
    reports("""
        def mask(count):
            return torch.LongTensor([0, -1] + [1] * count)
    """)


def test_an_unknown_may_be_a_list_or_an_array_where_a_tensor_would_fail():
    reports("""
        import numpy as np
        def flip(image):
            return image[..., ::-1] if image.ndim == 3 else image[::-1]
        def swap(image):
            return np.asarray(image)[::-1].transpose(2, 0, 1)
    """)


def test_settings_that_belong_together_are_not_mixed():
    reports("""
        class Block(nn.Module):
            def __init__(self, dim, gated):
                super().__init__()
                self.gated = gated
                self.up = nn.Linear(dim, 128 if gated else 64)
                self.down = nn.Linear(64, dim)
            def forward(self, x):
                x = self.up(x)
                if self.gated:
                    x, gate = x.chunk(2, -1)
                    x = x * gate
                return self.down(x)
    """)


def test_the_first_turn_of_a_loop_may_differ_from_the_rest():
    reports("""
        def decode(steps, cell):
            state = torch.zeros(4, 1)
            for step in range(steps):
                if step > 0:
                    state = state @ torch.ones(8, 8)
                else:
                    state = state.expand(4, 8)
            return state
    """)


def test_a_loop_that_is_left_early_never_meets_the_short_last_batch():
    agrees("""
        from torch.utils.data import DataLoader, TensorDataset
        loader = DataLoader(TensorDataset(torch.ones(10_001, 3)), batch_size=8)
        for step, (x,) in enumerate(loader):
            if step == 500:
                break
            x.view(8, 3)
        done = torch.ones(1)
    """)


def test_a_layer_that_changes_between_turns_is_not_taken_for_the_same():
    agrees("""
        net = nn.Sequential(*(nn.Linear(4, 4) for _ in range(20)))
        outputs = []
        for width in (4, 4, 6, 6):
            outputs.append(net(torch.ones(2, 4)))
            net[-1] = nn.Linear(4, width + 1)
        first, second, third, fourth = outputs
    """)


def test_a_0_d_array_is_not_taken_for_a_python_number():
    agrees("""
        import numpy as np
        by_scalar = torch.ones(2) * np.float64(2)
        by_array = torch.ones(2) * np.array(2.0)  # ?
    """)


def test_the_length_of_one_of_two_tensors():
    reports("""
        def is_pair(data):
            bounds = torch.full((), data) if isinstance(data, float) else torch.as_tensor(data)
            return bounds.dim() == 0 or len(bounds) == 2
    """)


def test_a_facet_that_only_picks_the_message_of_a_raise():
    reports("""
        def check(area):
            if area.isnan().any():
                if area.dtype is torch.float16:
                    raise ValueError("use float32")
                else:
                    raise ValueError("the area is NaN")
        check(torch.rand(3))
    """)


def test_a_list_that_a_child_layer_fills():
    reports("""
        class Stage(nn.Module):
            def __init__(self, outputs):
                super().__init__()
                self.outputs = outputs
            def forward(self, x):
                self.outputs[0] = x
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.outputs = [torch.rand(1)]
                self.stage = Stage(self.outputs)
            def last(self):
                return F.interpolate(self.outputs[0], 8)
    """)


def test_parameters_that_are_picked_by_a_name_which_is_not_known():
    reports("""
        class Stack(nn.Module):
            def __init__(self, depth):
                super().__init__()
                self.cells = nn.ModuleList([nn.RNNCell(4, 4)])
                for _ in range(depth):
                    self.cells.append(nn.RNNCell(4, 4))
                for name, parameter in self.named_parameters():
                    if "weight_hh" in name:
                        nn.init.orthogonal_(parameter)
    """)


def test_an_array_of_which_nothing_is_known_may_be_changed_in_place():
    reports("""
        import numpy as np
        def scores(x):
            np.fill_diagonal(np.where(x > 0, 1.0, np.exp(x)), 0.0)
    """)


def test_a_container_that_its_own_methods_fill():
    reports("""
        class Tracker(nn.ModuleList):
            def track(self, metric):
                self.append(metric)
            def results(self):
                return torch.stack([metric() for metric in self])
        class History(list):
            def note(self, loss):
                self.append(loss)
            def losses(self):
                return torch.stack(list(self))
    """)


def test_a_default_outweighs_an_annotation_that_it_does_not_fit():
    reports("""
        def multiplier(start: int = 0.5):
            return torch.tensor(start, requires_grad=True)
    """)


def test_a_size_that_tells_two_paths_apart():
    reports("""
        import somewhere
        shared = somewhere.flag()
        keys = torch.ones(2, 1, 8) if shared else torch.ones(2, 4, 8)
        heads = keys.shape[1]
        if not shared and heads == 1:
            keys.view(2, 8)
    """)


def test_a_base_class_may_work_only_as_a_subclass_completes_it():
    reports("""
        class Base(nn.Module):
            extra = 0
            def __init__(self):
                super().__init__()
                self.first, self.last = nn.Linear(4, 8), nn.Linear(16, 2)
                self.side = nn.Linear(4, self.extra)
            def mix(self, x):
                return x
            def forward(self, x):
                return self.last(self.mix(self.first(x))), self.last(self.side(x))
        class Doubling(Base):
            extra = 16
            def mix(self, x):
                return torch.cat([x, x], -1)
    """)


def test_a_method_may_give_a_parameter_other_data():
    reports("""
        class Scale(nn.Module):
            def __init__(self):
                super().__init__()
                self.factors = nn.Parameter(torch.empty(0))
            def fit(self):
                self.factors.data = torch.ones(5)
            def forward(self):
                return torch.ones(3, 5) * self.factors
    """)


def test_assigning_one_layers_weight_leaves_the_others_known():
    reports("""
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.first, self.middle, self.last = nn.Linear(4, 8), nn.Linear(8, 8), nn.Linear(9, 2)
            def widen(self):
                self.first.weight = nn.Parameter(torch.ones(9, 4))
            def forward(self, x):
                self.last(self.first(x))
                return self.last(self.middle(x))  # E: tensor-shape
    """)


def test_a_default_is_only_one_of_the_types_that_an_annotation_admits():
    reports("""
        def scaled(x, scale: list[float] | float = 4.0):
            if not isinstance(scale, float):
                assert len(torch.tensor(scale)) == 4
    """)


def test_an_unseen_function_may_resize_its_out():
    reports("""
        def filled(fill):
            out = torch.empty(0)
            fill(out=out)
            return out.view(2, 2)
    """)


def test_the_rows_of_gradients_may_have_gradients():
    reports("""
        def hessian(y, xs):
            flat = torch.cat([dy.reshape(-1) for dy in torch.autograd.grad(y, xs, create_graph=True)])
            return [torch.autograd.grad(dy, xs, retain_graph=True) for dy in flat]
    """)


def test_joined_unknowns_may_have_gradients_on_any_device():
    reports("""
        def step(model, batches):
            losses = torch.stack([model(batch) for batch in batches])
            (losses + torch.ones(1, device="cuda")).sum().backward()
    """)


def test_a_closure_that_is_not_followed_may_fill_its_list():
    reports("""
        def edges_of(depth, branches):
            edges = []
            def grow(node, level):
                for branch in range(branches if level < depth else 0):
                    edges.append((node, branch))
                    grow(branch, level + 1)
            grow(0, 0)
            return torch.tensor(edges).t()[0]
    """)


def test_a_raise_is_no_finding_where_it_answers_something_undecided():
    reports("""
        import somewhere
        def converted(x):
            if x.ndim > 3:
                x = x[0]
            try:
                return somewhere.convert(x)
            except ValueError:
                raise TypeError("cannot convert it")
        def nested(spec, outer):
            if spec.shape_hint != outer.shape:
                if outer.ndim > 0:
                    return spec
                else:
                    raise ValueError("the shapes differ")
        converted(torch.ones(2))
        nested(somewhere.spec(), torch.ones(()))
    """)


def test_an_assert_is_not_about_a_shape_that_its_callee_looked_at():
    reports("""
        class Word:
            text = "?"
        def word_at(scores, place):
            if place < len(scores):
                return Word()
        assert word_at(torch.ones(3), 1).text == "love"
    """)


def test_an_overload_that_does_not_fit_says_nothing_of_an_argument():
    reports("""
        def draw(size):
            torch.randint(10, size)
            return torch.zeros(size)[0, 0]
        def build(indices, values):
            torch.sparse_coo_tensor(indices, values, (3, 3))
            return torch.sparse_coo_tensor(indices, values, (3, 3))
    """)


def test_numpys_old_names_for_pythons_types_are_not_torchs():
    tensors = reports("""
        import numpy as np
        labels = torch.from_numpy(np.zeros(3).astype(np.int))
        scores = torch.from_numpy(np.zeros(3, dtype=np.float))
    """)
    assert tensors == {"labels": "int64[3]", "scores": "float64[3]"}


def test_what_is_registered_under_an_unknown_name_moves_with_its_module():
    reports("""
        import settings
        class Bank(nn.Module):
            def __init__(self):
                super().__init__()
                self.gains = [nn.Parameter(torch.ones(3)) for _ in settings.kernels]
                self.layer = [nn.Linear(3, 3)]
                setattr(self, f"layer_{settings.name}", self.layer[0])
                for place, gain in enumerate(self.gains):
                    self.register_parameter(f"gain_{place}", gain)
            def forward(self, x):
                return [x * gain for gain in self.gains], self.layer[0](x)
        Bank().cuda()(torch.ones(3).cuda())
    """)


def test_boxes_of_whole_pixels_may_be_rescaled():
    reports("""
        import numpy as np
        boxes = torch.tensor([[10, 20, 30, 40]])
        boxes[:, :2] = boxes[:, :2] * 416 / 500 + 3
        smoothed = np.array([[1, 2], [3, 5]])
        smoothed[0] = np.mean(smoothed, axis=0)
        boxes[:, 2:] = boxes[:, 2:] / 500  # E: tensor-truncation
    """)


def test_a_comment_may_list_the_elements():
    reports("""
        def corners(points):
            count, sides = points.shape
            margin = torch.cat([points.amin(0), points.amax(0)])  # [x0, y0, x1, y1]
            boxes = points.new_zeros(count, 4)  # (x0, y0, x1, y1)
    """)


def test_rows_that_are_split_by_as_many_classes_as_there_are_columns():
    reports("""
        def by_class(scores, queries: int):
            rows, classes = scores.shape
            return scores.view(classes, queries, -1)
    """)


def test_a_comment_may_describe_what_a_model_is_given():
    reports("""
        model, digits = nn.Sequential(nn.Flatten(), nn.Linear(784, 10)), torch.ones(64, 28, 28)
        scores = model(digits)  # (samples, steps, inputs)
    """)


def test_a_factory_fills_an_unknown_out_where_it_is():
    reports("""
        def shifted(mask):
            return torch.ones(8, device="cuda") + torch.arange(8, out=mask.new())
    """)


def test_an_option_that_is_read_with_literal_eval():
    tensors = reports("""
        import argparse, ast
        parser = argparse.ArgumentParser()
        parser.add_argument("--wide", type=ast.literal_eval, default="False")
        x = torch.ones(8 if parser.parse_args().wide else 2)
    """)
    assert tensors["x"] == "float32[2]"


def test_buckets_may_be_as_long_as_they_are_wide():
    reports("""
        def buckets(x, count, width):
            return nn.Linear(3, 8)(x).reshape(x.shape[0], count, -1, width)
        buckets(torch.ones(2, 32, 3), 4, 8)
    """)


def test_a_tensor_is_added_to_an_element_of_an_array():
    agrees("""
        import numpy as np
        errors, wrong = np.zeros(3), (torch.ones(4) > 0).sum()
        errors[0] += wrong
        total = errors.sum()
        total += wrong
    """)


def test_numpy_shuffles_a_list_as_a_list():
    tensors = reports("""
        import numpy as np
        batches, sizes = [np.zeros(3), np.zeros(3)], [1, 2]
        np.random.shuffle(batches)
        np.random.default_rng().shuffle(sizes)
        batch = torch.from_numpy(batches[0])
        torch.ones(sizes[0]) @ torch.ones(2)
    """)
    assert tensors["batch"] == "float64[3]"


def test_one_of_two_tensors_is_added_to_an_element_of_an_array():
    reports("""
        import numpy as np
        def record(sampled):
            costs, losses = np.zeros(3), torch.ones(4, device="cuda")
            costs[0] += losses.sum() if sampled else losses.long().sum()
    """)


def test_the_width_of_an_optional_layer_may_be_zero():
    reports("""
        import settings
        class Voice(nn.Module):
            def __init__(self, hidden, extra=0, speakers=0):
                super().__init__()
                self.first, self.second = nn.Conv1d(3, hidden, 1), nn.Conv1d(hidden + extra, 4, 1)
                if speakers > 1:
                    self.table = nn.Embedding(speakers, extra)
            def forward(self, x):
                return self.second(self.first(x))
        Voice(**settings.model)(torch.ones(1, 3, 5))
    """)


def test_the_unknown_parts_of_a_batch_may_be_moved_one_by_one():
    reports("""
        import frames
        class Clips(torch.utils.data.Dataset):
            def __getitem__(self, index):
                return torch.ones(3), frames.around(index)
            def __len__(self):
                return 8
        for _, others in torch.utils.data.DataLoader(Clips(), 4):
            for image in [other.to("cuda") for other in others]:
                F.grid_sample(image, torch.ones(4, 8, 8, 2).cuda())
    """)


def test_the_left_operand_of_a_tensor_may_be_a_number():
    reports("""
        def spaced(steps, sigmas, cut: torch.Tensor):
            last = (steps - cut).item()
            return (sigmas * steps).copy(), last
    """)


def test_a_cast_to_a_floating_dtype_leaves_complex_parameters():
    agrees("""
        class Spectral(nn.Module):
            def __init__(self):
                super().__init__()
                self.weight = nn.Parameter(torch.ones(4, 3, dtype=torch.cfloat))
                self.gain = nn.Parameter(torch.ones(3))
        model = Spectral().double()
        mixed = torch.ones(2, 4, dtype=torch.cfloat) @ model.weight
        gain = model.gain * 2
    """)


def test_many_dicts_that_are_joined_keep_what_was_stored_in_them():
    reports("""
        from random import random
        def one(): return {"x": torch.ones(3)}
        def two(): return one() if random() < 0.5 else one()
        def four(): return two() if random() < 0.5 else two()
        batch = None
        if random() < 0.5:
            batch = four() if random() < 0.5 else four()
            batch["x"] = torch.ones(4)
        total = batch["x"] + torch.ones(4)
    """)


def test_a_leading_hole_may_only_absorb_a_size_that_we_made_up():
    findings, _ = analyze(
        """
        class Pitch(nn.Module):
            def __init__(self):
                super().__init__()
                self.conv = nn.Conv2d(1, 16, 3, padding=1)
                self.pool = nn.MaxPool2d((1, 8))
            def forward(self, x):
                frames = x.shape[-1]
                x = self.pool(self.conv(x.transpose(-1, -2)))
                return x.permute(0, 2, 1, 3).contiguous().view(-1, frames, 32)
        """,
        trials=True,
    )
    assert findings == []


def test_a_change_to_one_of_many_containers_may_be_to_any():
    reports("""
        def by_class(labels):
            members = [[] for _ in range(10)]
            for index, label in enumerate(labels):
                members[label].append(index)
            return torch.ones(50)[torch.tensor(members[0])]
        def uneven(place):
            rows = [[1.0] * length for length in range(10)]
            rows[place].extend([0.0] * 5)
            return torch.tensor(rows[2]) + torch.ones(7)
        def replaced(place):
            states = [{"x": torch.ones(2)} for _ in range(10)]
            states[place]["x"] = torch.ones(7)
            return states[0]["x"] + torch.ones(7)
        def only_read(place):
            states = [{"x": torch.ones(2)} for _ in range(10)]
            chosen = states[place]["x"]
            return states[0]["x"] + torch.ones(7)  # E: tensor-shape
    """)


def test_a_model_that_was_not_moved_is_one_mistake():
    reports("""
        class Gate(nn.Module):
            def __init__(self):
                super().__init__()
                self.first, self.second = nn.Linear(3, 3), nn.Linear(3, 3)
            def forward(self, x):
                a = self.first(x)  # E: tensor-device
                b = self.second(x)
                c = self.second(torch.ones(3)) * x
                return x + torch.ones(3)  # E: tensor-device
        Gate()(torch.ones(3).cuda())
    """)


def test_a_value_equals_only_one_constant():
    reports("""
        def sample(dim):
            grid = torch.ones(7) if dim == 1 else torch.ones(7, 7) if dim == 2 else torch.ones(5, 5, 5)
            layer = nn.Conv1d(1, 1, 1) if dim == 1 else nn.Conv2d(1, 1, 1)
            if dim == 2:
                if dim == 1:
                    torch.ones(2) + torch.ones(3)
                layer(grid[None, None]) + torch.ones(3)  # E: tensor-shape 7 against 3
    """)


def test_an_argument_that_is_only_indexed_may_be_a_list_despite_its_annotation():
    reports("""
        class Neck(nn.Module):
            def __init__(self):
                super().__init__()
                self.low, self.high = nn.Conv2d(4, 8, 1), nn.Conv2d(16, 8, 1)
            def forward(self, maps: torch.Tensor):
                return self.low(maps[0]) + self.high(maps[1])
    """)


def test_layers_of_unknown_number_stay_tied_to_the_condition_that_chose_them():
    reports("""
        class Pair(nn.Module):
            def forward(self, both):
                x, extra = both
                return torch.cat((x, extra), 2), extra
        class Mixer(nn.Module):
            def __init__(self, depth, paired):
                super().__init__()
                self.paired = paired
                if paired:
                    layers = [Pair() for _ in range(depth)]
                else:
                    layers = [nn.Linear(4, 4) for _ in range(depth)]
                self.body = nn.Sequential(*layers)
            def forward(self, x, extra):
                x = x.view(-1, 3, 4)
                return self.body((x, extra)) if self.paired else self.body(x)
    """)


def test_a_counter_that_unseen_code_advances_is_no_shape():
    reports("""
        import somewhere
        def test_calls():
            calls, data = [0], somewhere.Rows()
            def counted(self, key):
                calls[0] += 1
            somewhere.Rows.__getitem__ = counted
            somewhere.drain(data)
            assert calls[0] > len(data)
    """)


def test_a_distribution_takes_a_number_of_numpy():
    agrees("""
        import numpy as np
        draw = torch.distributions.Binomial(total_count=9, probs=1 / np.sqrt(9)).sample((4,))
    """)


def test_what_a_hole_came_to_may_be_one():
    reports("""
        def blurred(image, kernel):
            (B, C, H, W), (b, c, h, w) = image.shape, kernel.shape
            kernel = kernel.reshape(B * C, -1, h, w)
            out = F.conv_transpose2d(image.reshape(1, -1, H, W), kernel, groups=B * C)
            return out.view(B, C, out.size(-2), -1)
    """)


def test_an_array_is_told_from_a_tensor_by_its_dtype_or_the_name_of_its_type():
    agrees("""
        import numpy as np
        def blank(x):
            return torch.zeros_like(x) if x.dtype is torch.float32 else np.zeros_like(x)
        def plain(x):
            return x.cpu().numpy() if "torch" in str(type(x)) else x
        array = plain(np.ones(3)), blank(np.ones(3, np.float32))
        tensor = blank(torch.ones(3))
    """)


def test_a_comment_may_be_about_another_construction():
    reports("""
        class Head(nn.Module):
            def __init__(self, width):
                super().__init__()
                self.mix = nn.Conv2d(3, width, 1)
            def forward(self, x):
                x = self.mix(x.view(-1, 3, 4, 4))  # [batch, 512, 4, 4]
                return x
        wide = Head(2048)
    """)


def test_the_size_of_an_unknown_object_may_be_a_number():
    reports("""
        def check(queue, x: Tensor):
            assert x.shape[0] == queue.size()
            assert x.shape[1] == queue.size() * x.shape[2]
    """)
