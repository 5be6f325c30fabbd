"""A message names the real cause, and its advice is the fix."""

import pytest

from tests.analysis.programs import agrees, analyze, reports

SPECS = "from typing import Annotated; from shapecheck import Dim, Spec"


def test_an_stft_in_the_old_style_is_blamed_for_its_complex_result():
    reports("""
        def magnitude(wave):
            pairs = torch.stft(wave, 64)
            return pairs.pow(2).sum(-1).clamp(min=1e-7)  # E: tensor-dtype stft lacks return_complex

        def of_complex(wave):
            return torch.stft(wave, 64, return_complex=True).clamp(min=1e-7)  # E: tensor-dtype clamp needs
    """)


def test_a_weight_of_attention_is_traced_to_the_layers_setting():
    agrees("""
        x = torch.ones(2, 3, 16)
        nn.MultiheadAttention(32, 4)(x, x, x)  # E: tensor-shape 32 is embed_dim of
    """)


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("x * mask", "index mask with [..., None]"),
        ("weight + x", "index weight with [..., None, None]"),
        ("x.masked_fill(mask, 0)", "index mask with [..., None]"),
    ],
)
def test_broadcasting_advises_a_trailing_dim(line, fix):
    agrees(f"""
        x, mask, weight = torch.ones(2, 3, 4), torch.ones(2, 3).bool(), torch.ones(2)
        {line}  # E: tensor-shape {fix}
    """)
    reports(f"""
        {SPECS}
        def f(
            x: Annotated[Tensor, Spec("B T C")],
            mask: Annotated[Tensor, Spec("B T")],
            weight: Annotated[Tensor, Spec("B")],
        ):
            {line}  # E: tensor-name {fix}
    """)


def test_a_product_gets_no_advice_on_broadcasting():
    (finding,), _ = analyze("torch.ones(2, 3) @ torch.ones(2)")
    assert "None" not in " ".join(finding.note_lines)


@pytest.mark.parametrize("call", ["masks * torch.ones(2, 5)", "torch.cat((masks, torch.ones(2, 5)))"])
def test_an_unknown_operand_keeps_its_place(call):
    text = f"""
        def scaled(masks):
            height, width = masks.shape
            assert width == 3
            return {call}
    """
    (finding,), _ = analyze(text)
    assert any(line.startswith("masks is ") and "3]" in line for line in finding.note_lines), finding
