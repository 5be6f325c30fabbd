"""Code whose sizes fit while its axes do not. Each mistake stands beside correct code that looks like it."""

import pytest

from tests.analysis.programs import analyze, reports

# Each line is checked with symbolic sizes, and with sizes that are all equal.
CALLERS = ["", "f(torch.ones(4, 4, 4, 4))"]


def marked(lines, caller):
    body = "".join(f"    {line}\n" for line in lines)
    return f"def f(x):\n    x = x.contiguous()\n    B, H, T, D = x.shape\n{body}{caller}"


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("x.reshape(B, T, H * D)", "it puts T ahead of H"),
        ("x.reshape(B, T, -1)", "with .transpose(1, 2)"),
        ("x.view(B, H, D, T)", "scrambles [B, H, T, D] into [B, H, D, T]"),
        ("x.view((B, D, H, T))", "with .permute(0, 3, 1, 2)"),
        ("x.view(-1, H)", "H is named at"),
        ("x.flatten(2).view(B, H, D, T)", "merged in the other order"),
        ("x.repeat(3, 1, 1, 1).view(B, 3, H, T, D)", "merged in the other order"),
        ("x.transpose(1, 2).reshape_as(x)", "it puts H ahead of T"),
        ("torch.zeros(B, T, D).view(B, D, T)", "it puts D ahead of T"),
        ("x.flatten(2).view(B, 2, H, -1)", "leave dim 1 in its place"),
    ],
)
def test_a_reshape_that_moves_an_axis(line, words, caller):
    reports(marked([f"{line}  # E: tensor-reshape {words}"], caller))


@pytest.mark.parametrize("caller", CALLERS)
def test_reshapes_that_keep_the_order(caller):
    lines = [
        "x.transpose(1, 2).reshape(B, T, H * D)",
        "x.view(B * H, T, D).view(B, H, T * D).view(B, H, T, D)",
        "x.view(B, H, T // 2, 2, D // 2, 2).transpose(3, 4).reshape(-1, 2, 2).view(B, H, -1)",
        "x.view(B, H // 4, 2, 2, T, D).permute(0, 1, 4, 2, 5, 3).reshape(B, H // 4, T * 2, D * 2)",
        "x.repeat_interleave(3, dim=0).view(B, 3, H, T, D)",
        "x.repeat(3, 1, 1, 1).view(3, B, H, T, D)",
        "x[:1].view(H, 1, T, D)",
        "(x @ x.mT).view(B * H, T, T)",
    ]
    reports(marked(lines, caller))


@pytest.mark.parametrize("caller", ["", "f(torch.ones(2, 5, 32), 4)"])
def test_heads_that_are_split_around_an_inferred_length(caller):
    reports(f"""
        def f(x, heads):
            B, T, C = x.shape
            x.view(B, -1, heads, C // heads).transpose(1, 2)
            x.view(B, heads, -1, C // heads)  # E: tensor-reshape
        {caller}
    """)


def test_the_last_states_of_a_recurrent_layer_are_not_batch_first():
    reports("""
        x = torch.ones(2, 5, 3)
        _, last = nn.GRU(3, 4, batch_first=True, bidirectional=True)(x)
        last.transpose(0, 1).reshape(len(x), 8)
        last.view(x.size(0), 8)  # E: tensor-reshape
    """)


@pytest.mark.parametrize("caller", CALLERS)
def test_a_broadcast_that_lines_up_two_axes(caller):
    lines = [
        "x / x.sum(-1, keepdim=True) + x.mean(0) + x.mean(1)[:, None]",
        "x.masked_fill(torch.ones(B, T).bool(), 0)  # E: tensor-axis lines up B in [B, T]",
    ]
    reports(marked(lines, caller))


def test_features_are_not_positions_but_a_square_matrix_may_be_scaled_either_way():
    reports("""
        graph = torch.ones(8, 8)
        graph / graph.sum(1) @ graph
        q, k = nn.Linear(3, 8)(torch.ones(8, 3)), nn.Linear(3, 8)(torch.ones(8, 3))
        q @ k.T
        q / q.sum(1)  # E: tensor-axis
        q @ q  # E: tensor-axis .mT
    """)


def test_an_axis_that_is_crossed_with_itself():
    reports("""
        values, returns = nn.Linear(3, 1)(torch.ones(8, 3)), torch.ones(8)
        (returns[:, None] - returns).abs().mean()
        (values - returns[None]).mean() + (values.squeeze(1) - returns).mean()
        ((values - returns) * (returns[:, None] > returns)).sum()
        (values - returns).min(1)
        errors = values - returns  # E: tensor-broadcast comes from Linear
        (errors**2).mean()
        picked = torch.ones(8, 4).gather(1, returns.long()[:, None])
        (picked * returns).sum()  # E: tensor-broadcast
    """)


def test_a_crossing_where_the_rank_is_not_known():
    reports("""
        def loss(states, log_probs):
            values = nn.Linear(3, 1)(states)
            (log_probs.sum(1, keepdim=True) - values).mean()
            (log_probs.sum(1, keepdim=True) - values.view(-1)).mean()  # E: tensor-broadcast
    """)


def test_a_softmax_over_one_score():
    reports("""
        scores = nn.Linear(3, 1)(torch.ones(2, 5, 3))
        scores.softmax(1), torch.ones(2, 1).softmax(1)
        F.softmax(scores, dim=-1)  # E: tensor-softmax has size 1
    """)


@pytest.mark.parametrize("caller", CALLERS)
def test_a_softmax_over_the_axis_that_is_not_summed(caller):
    lines = [
        "scores = x @ x.mT",
        "scores.softmax(-1) @ x, x.mT @ scores.softmax(-1).transpose(2, 3), x.softmax(-1).mT @ x",
        "torch.einsum('bhij,bhid->bhjd', scores.softmax(2), x)",
        "F.dropout(scores.softmax(2)) @ x  # E: tensor-softmax sums over dim -1",
        "x.mT @ scores.softmax(2).permute(0, 1, 3, 2)  # E: tensor-softmax",
        "torch.einsum('bhij,bhjd->bhid', scores.softmax(2), x)  # E: tensor-softmax",
        "F.normalize(x, dim=-1) @ x.mT, F.normalize(x, dim=-1).mT @ x",
        "F.normalize(x) @ x.mT  # E: tensor-softmax normalize runs over dim -3",
    ]
    reports(marked(lines, caller))


def test_a_weight_that_is_normalized_over_its_classes():
    reports("""
        def cosines(x):
            weight = nn.Parameter(torch.ones(16, 10))
            x @ F.normalize(weight, dim=0)
            x @ F.normalize(weight, dim=1)  # E: tensor-softmax
    """)


def test_the_batch_of_a_loader_is_no_sequence_and_no_set_of_classes():
    reports("""
        from torch.utils.data import DataLoader, TensorDataset
        for (x,) in DataLoader(TensorDataset(torch.ones(8, 5, 4)), batch_size=4):
            nn.LSTM(4, 4, batch_first=True)(x), nn.LSTM(4, 4)(x.transpose(0, 1))
            nn.LSTM(4, 4)(x)  # E: tensor-batch batch_first=True
            nn.MultiheadAttention(4, 2)(x, x, x)  # E: tensor-batch
            logits = nn.Linear(4, 3)(x[:, 0])
            logits.softmax(1), (logits @ logits.T).softmax(0)
            logits.softmax(0)  # E: tensor-batch
    """)


def test_pooling_shows_which_dim_was_meant_to_be_the_sequence():
    reports("""
        out, _ = nn.GRU(4, 4)(torch.ones(5, 2, 4))
        out[-1], out.mean(0)
        out, _ = nn.GRU(4, 4)(torch.ones(2, 5, 4))  # E: tensor-batch batch_first=True
        out[:, -1, :]
    """)


def test_a_mask_for_each_head_goes_sample_by_sample():
    reports("""
        x, masks = torch.ones(2, 5, 4), torch.rand(2, 5, 5) > 0.5
        layer = nn.MultiheadAttention(4, 2, batch_first=True)
        layer(x, x, x, attn_mask=masks.repeat_interleave(2, dim=0))
        layer(x, x, x, attn_mask=masks[0].expand(2, 5, 5).repeat(2, 1, 1))
        layer(x, x, x, attn_mask=masks.repeat(2, 1, 1))  # E: tensor-batch repeat_interleave
    """)


def test_a_layers_outputs_that_are_centered_on_the_whole_batch():
    reports("""
        class Head(nn.Module):
            def __init__(self):
                super().__init__()
                self.gains = nn.Linear(4, 3)

            def forward(self, x):
                gains = self.gains(x)
                gains - gains.mean(-1, keepdim=True), x - x.mean()
                return gains - gains.mean()  # E: tensor-batch
    """)


def test_shapes_have_the_authors_names():
    shapes = reports("""
        def attend(x, y, z, heads):
            B, T, C = x.shape
            q = x.view(B, T, heads, -1).transpose(1, 2)
            scores = q @ q.mT
            rows = y.size(0)
            *_, width = z.shape
            table = torch.zeros(rows, width)
            image = F.max_pool2d(z.view(1, 3, -1, width), 2)
            _, _, H, W = image.shape
            pooled = image * 2
    """)
    assert shapes["scores"].endswith("[B, heads, T, T]")
    assert shapes["table"].endswith("[rows, width]")
    assert shapes["pooled"].endswith("[1, 3, H, W]")


def test_a_shape_comment_names_axes():
    shapes = reports("""
        def f(x):
            x = x.permute(0, 2, 1)  # (batch, channels, time)
            y = x.sum(1)
    """)
    assert shapes["y"].endswith("[batch, time]")


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("y = x.transpose(1, 2) * 2  # (B, H, T, D)", "write (B, T, H, D)"),
        ("y = x.sum(1)  # [B, T]", "write [B, T, D]"),
        ("y = x.new_ones(B, 64)  # shape: (n, 32)", "write (n, 64)"),
        ("y = x.sum((1, 2, 3))  # (B, H, T, D) -> (B, D)", "write (B,)"),
        ("y = x.transpose(1, 2)  # (B, H, T, D)", None),
        ("y = x.sum(1, keepdim=True)  # (B, T, D)", None),
        ("y = x.flatten(2)  # (B, H, T * D)", None),
        ("y = x.sum(1)  # in (0, 1)", None),
        ("y = x.sum(1).clamp(0, 1)  # [0, 1]", None),
        ("y = x.sum(1)  # (B, ..., D)", None),
    ],
)
def test_a_shape_comment_that_is_surely_wrong(line, fix):
    findings, _ = analyze(marked([line], ""))
    assert [(each.code, each.severity, each.hint) for each in findings] == [
        ("tensor-comment", "warning", fix)
    ] * bool(fix)


def test_a_comment_may_describe_other_sizes_than_this_callers():
    reports("""
        def f(x):
            y = x * 2  # (B, 3, 224, 224)
        f(torch.ones(2, 3, 32, 32))
    """)


def test_a_layers_width_may_be_written_as_a_number():
    reports("""
        def f(x):
            B, _, T = x.shape
            y = nn.Conv1d(3, 16, 3)(x)
            y.view(B, 16, -1), y.view(B, -1, 4), F.avg_pool1d(y, 7).view(-1, y.size(1))
            y.view(B, -1, 16)  # E: tensor-reshape
    """)


def test_a_dim_that_the_code_discards_may_be_1():
    reports("""
        def f(x):
            '''x: (B, 1, T, C)'''
            B, _, T, C = x.shape
            x.view(B, T, -1, 4)
    """)


def test_a_made_up_caller_gives_the_rank_that_the_code_leaves_open():
    program = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.lstm = nn.LSTM(28, 64{})

            def forward(self, x):
                return self.lstm(x)[0][:, -1, :]
    """
    assert [each.code for each in analyze(program.format(""), trials=True)[0]] == ["tensor-batch"]
    assert analyze(program.format(", batch_first=True"), trials=True)[0] == []


def test_channels_that_are_moved_by_written_numbers():
    reports("""
        maps, tokens = nn.Conv2d(3, 7, 1)(torch.rand(2, 3, 4, 5)), nn.Linear(3, 7)(torch.rand(2, 20, 3))
        maps.view(-1, 4 * 5, 7)  # E: tensor-reshape
        tokens.view(2, 7, 4, 5)  # E: tensor-reshape
        maps.view(-1, 7, 20), maps.permute(0, 2, 3, 1).reshape(-1, 20, 7), tokens.view(2, 4, 5, 7)
        nn.Conv2d(3, 16, 1)(torch.rand(2, 3, 4, 4)).flatten(2).view(2, 2, 8, 16)
    """)


def test_reshapes_of_images_that_move_nothing():
    reports("""
        def pixels(image):
            return image.view(4, -1).permute(1, 0)
        def resample(x):
            _, channels, height, width = x.shape
            x = x.reshape(-1, height, width, 1)
            _, height, width, minor = x.shape
            x = x.view(-1, minor, height, width).permute(0, 2, 3, 1)[:, ::2, ::2]
            return x.reshape(-1, channels, x.size(1), x.size(2))
        pixels(torch.rand(4, 8, 8))
    """)


def test_patches_that_are_strided():
    reports("""
        from einops import rearrange
        def f(x, p):
            rearrange(x, "b c (p h) (q w) -> b (h w) (p q c)", p=p, q=p)  # E: tensor-reshape as in (h p)
            rearrange(x, "b c (h p) (w q) -> b (h w) (p q c)", p=p, q=p)
            rearrange(x, "b c (h p) (w q) -> b (h w) (p q c)", h=2, w=2)
            rearrange(x, "b c (p h) (q w) -> (b h w) (p q) c", p=p, q=p)
            rearrange(x, "b c (h p) (w q) -> b (p q) (h w) c", h=2, w=2)
    """)


@pytest.mark.parametrize("caller", ["", "f(torch.rand(2, 3, 5))"])
def test_dims_that_were_merged_in_two_orders(caller):
    reports(f"""
        def f(options):
            options = options.contiguous()
            B, K, C = options.shape
            flat, query = options.reshape(B * K, C), options[:, 0]
            flat * query.repeat(K, 1)  # E: tensor-axis repeat_interleave
            flat + options.transpose(0, 1).flatten(0, 1)  # E: tensor-axis B and then K
            flat * query.repeat_interleave(K, dim=0)
            flat * query[:1].expand(B, C).repeat(K, 1)
        {caller}
    """)


def test_copies_of_one_tensor_in_both_orders_are_its_pairs():
    reports("""
        def offsets(start, end):
            start, end = int(start), int(end)
            group, count = torch.ones(6, 2)[start:end], end - start
            return group.repeat(count, 1) - group.unsqueeze(1).repeat(1, count, 1).view(-1, 2)
    """)


@pytest.mark.parametrize(
    "padded",
    [
        "F.pad(x, (1, 0))",
        "torch.cat([x.new_zeros(B, T, 1), x], -1)",
        "torch.cat((torch.zeros_like(x[..., :1]), x), -1)",
    ],
)
def test_the_shift_of_relative_attention(padded):
    reports(f"""
        def shifted(x):
            B, T, S = x.shape
            return {padded}.view(B, S + 1, T)[:, 1:].view_as(x)
    """)


def test_the_shift_of_relative_attention_with_no_padding():
    reports("""
        def shifted(x, shift):
            B, T, S = x.shape
            x = x.reshape(B, S, T)
            x = x[:, shift:]
            return x.reshape(B, T, S - shift)
    """)


def test_the_shift_of_relative_attention_whose_row_is_dropped_elsewhere():
    reports("""
        def skewed(x):
            B, T, S = x.shape
            return F.pad(x, (0, 0, 0, 1)).view(B, S, T + 1)
    """)


def test_a_size_that_is_split_in_two_or_may_be_one_holds_no_axis():
    reports("""
        def blocked(mask, block):
            B, _, T, _ = mask.shape
            count = (T + block - 1) // block
            extra = count * block - T
            return F.pad(mask, (0, extra, 0, extra)).reshape(B, 1, count, block, count * block)
        def packed(image, channels):
            _, _, H, W = image.shape
            return image.permute(0, 2, 3, 1).reshape(1, H * W, channels)
    """)


def test_a_bare_squeeze_among_many_dims():
    reports("""
        class Scores(nn.Module):
            def forward(self, q, k):
                (B, H, T, D), (_, _, _, _, S) = q.shape, k.shape
                (q.unsqueeze(-2) @ k).squeeze()  # E: tensor-axis .squeeze(-2)
                (q.unsqueeze(-2) @ k).squeeze(-2)
                q.mean((2, 3), keepdim=True).squeeze()
    """)


def test_a_sum_that_is_counted_many_times():
    reports("""
        x = torch.rand(4, 3)
        density = x.log()
        density -= x.tanh().sum(-1, keepdim=True)  # E: tensor-broadcast summed again
        density.sum(1)
        (x - x.sum(1, keepdim=True) / 3).sum(1)
        (x - x.sum(1, keepdim=True)).sum(0)
        (x.sum(1, keepdim=True) + torch.rand(4, 3)).sum(1)
    """)


def test_a_table_of_pairs_that_a_loss_hides():
    reports("""
        def f(states, rewards):
            B, _ = states.shape
            values = nn.Linear(4, 2)(states).sum(1)
            column = torch.tensor([[reward] for reward in rewards])
            F.mse_loss(values, column + values)  # E: tensor-broadcast the mse_loss at
            F.mse_loss(values, column.view(-1) + values)
    """)


def test_softmaxes_of_attention_scores():
    reports("""
        def f(q, k, ids):
            q, k, ids = q.contiguous(), k.contiguous(), ids.long()
            (B, H, T, D), (_, _, S, _), (_, _) = q.shape, k.shape, ids.shape
            scores, hidden = q @ k.mT / 8, ids == 0
            scores.softmax(1) @ k  # E: tensor-softmax
            scores.masked_fill(hidden[:, None, :, None], -1e9).softmax(-1)  # E: tensor-mask hides nothing
            keys = scores.masked_fill(hidden[:, None, None], -1e9)
            keys.softmax(-1) @ k
            keys.masked_fill(hidden[:, None, :, None], -1e9).softmax(-1)
            scores.masked_fill(hidden[:, None, :, None], 0).softmax(-1)
    """)


def test_weights_of_stacked_options():
    reports("""
        votes = torch.stack([torch.rand(4, 5), torch.rand(4, 5)])
        options = torch.rand(2, 4, 5, 6)
        (votes.softmax(2)[..., None] * options).sum(0)  # E: tensor-softmax the stacked dim
        (votes.softmax(0)[..., None] * options).sum(0)
        (votes.softmax(2)[..., None] * options).sum(2)
    """)


def test_a_batch_that_is_taken_for_positions():
    reports("""
        from torch.nn.utils.rnn import pad_sequence
        def f(sequences, first: bool):
            pad_sequence(sequences, first).flip(1)  # E: tensor-batch unless batch_first
            pad_sequence(sequences, first).flip(int(first))
            either = pad_sequence(sequences, first)
            either.flip(1) if first else either.flip(0)
            pad_sequence(sequences).flip(0).flip(1)  # E: tensor-batch which is the batch
            pad_sequence(sequences, batch_first=True).flip(0).cumsum(1)
        ids, place = pad_sequence([torch.ones(3), torch.ones(5)]), nn.Embedding(64, 8)
        place(torch.arange(ids.size(1)))  # E: tensor-batch place in the batch
        place(torch.arange(ids.size(0)))
    """)


def test_a_softmax_over_one_score_after_a_flatten():
    reports("""
        def f(ids):
            return nn.Linear(8, 1)(nn.Embedding(9, 8)(ids.flatten())).softmax(1)  # E: tensor-softmax
    """)


def test_sizes_that_we_made_up_split_nothing():
    findings, _ = analyze(
        """
        class Groups(nn.Module):
            def __init__(self, rows, columns):
                super().__init__()
                self.rows, self.columns = rows, columns
            def forward(self, x):
                return x.view(x.size(0), self.rows, self.columns, -1)
        """,
        trials=True,
    )
    assert not findings


@pytest.mark.parametrize(
    "body",
    [
        "return x - x.mean(dim=1)",
        "return x / x.norm(dim=dim).clamp(min=1e-6)",
        "y = x.exp(); return y / y.sum(2)",
        "return x / x.pow(2).sum(dim=1).sqrt()",
        "y = x * mask; return y - (y * mask).sum(dim=1) / mask.sum(dim=1)",
    ],
)
def test_a_reduction_without_keepdim_that_meets_its_own_input_of_unknown_rank(body):
    reports(
        f"def f(x: torch.Tensor, mask: torch.Tensor, dim: int = 1):\n    {body}  # E: tensor-axis keepdim"
    )


@pytest.mark.parametrize(
    "body",
    [
        "return x - x.mean(dim=1, keepdim=True)",
        "return x - x.mean(1, True)",
        "return x - x.mean(dim=0)",
        "return x - x.mean(dim=dim)",
        "return x / x.sum(dim=-1)",
        "return x / x.norm(dim=1).unsqueeze(1)",
        "return x / x.norm(dim=1)[:, None]",
        "total = x.sum(dim=1); total.unsqueeze_(1); return x / total",
        "return x - (x * mask).sum(dim=1)",
        "y = x @ x.t(); return y / y.sum(dim=1)",
        "y = x.view(1, -1); return y / y.sum(dim=1)",
    ],
)
def test_reductions_that_line_up_with_their_input(body):
    reports(f"def f(x: torch.Tensor, mask: torch.Tensor, dim: int = 0):\n    {body}")
