"""Runs the code behind each finding in a library, to show that it is true.

python benchmarks/library_findings.py

It needs the libraries of `FINDINGS` importable. Each run must raise, with the reported line in its traceback.
"""

import sys
import traceback
from importlib import import_module
from types import SimpleNamespace
from unittest import mock

import torch
from architectures import declare_torchvision_ops


def cross_attention():
    from timm.models.mobilevit import LinearSelfAttention

    LinearSelfAttention(8)(torch.ones(1, 8, 4, 4), torch.ones(1, 8, 4, 4))


def tiled_encoding():
    from diffusers import AutoencoderKLHunyuanImage

    model = AutoencoderKLHunyuanImage(3, 3, 4, (32, 32), 1, 2, 8)
    model.enable_tiling()
    model.encode(torch.ones(1, 3, 32, 32))


def focal_loss():
    from transformers import RTDetrConfig
    from transformers.loss.loss_rt_detr import RTDetrLoss

    first = torch.tensor([0])
    outputs, targets = {"logits": torch.ones(1, 4, 2)}, [{"class_labels": first}]
    RTDetrLoss(RTDetrConfig()).loss_labels_focal(outputs, targets, [(first, first)], 1)


def bypassed_language_model():
    from transformers.models.esm.modeling_esmfold import EsmForProteinFolding

    # The same line also subscripts the method `size`, which is given here as the sizes that were meant.
    model = SimpleNamespace(
        parameters=lambda: iter([torch.ones(1)]),
        config=SimpleNamespace(esmfold_config=SimpleNamespace(bypass_lm=True)),
        esm_s_combine=SimpleNamespace(size=(3,)),
        esm_feats=8,
    )
    EsmForProteinFolding.compute_language_model_representations(model, torch.ones(1, 5))


def template_run_as_python():
    from transformers import Glm4MoeLiteConfig
    from transformers.models.hy_v4.modular_hy_v4 import HYV4Model

    config = Glm4MoeLiteConfig(
        vocab_size=8, hidden_size=8, intermediate_size=8, num_hidden_layers=1, pad_token_id=0
    )
    config.hc_mult, config.hc_eps = 2, 1e-6
    HYV4Model(config)(torch.ones(1, 5, dtype=torch.long), attention_mask={"indexed_attention": None})


def member(module, name):
    return getattr(import_module(module), name)


def spinor_convolution():
    layer = member("speechbrain.nnet.quaternion_networks.q_CNN", "QConv2d")
    layer(4, 3, input_shape=(1, 8, 8, 4), spinor=True)(torch.ones(1, 8, 8, 4))


FINDINGS = {
    "timm/models/mobilevit.py:377": cross_attention,
    "diffusers/models/autoencoders/autoencoder_kl_hunyuanimage.py:593": tiled_encoding,
    "transformers/loss/loss_rt_detr.py:326": focal_loss,
    "transformers/models/esm/modeling_esmfold.py:2190": bypassed_language_model,
    "transformers/models/hy_v4/modular_hy_v4.py:569": template_run_as_python,
    "kornia/augmentation/utils/helpers.py:608": lambda: member(
        "kornia.augmentation.utils.helpers", "preprocess_keypoints"
    )(torch.ones(1, 5, 2)),
    "kornia/geometry/boxes.py:1804": lambda: member("kornia.geometry.boxes", "Boxes3D")(torch.ones(())),
    "kornia/geometry/keypoints.py:117": lambda: member("kornia.geometry.keypoints", "Keypoints")(
        torch.ones(())
    ),
    "kornia/geometry/keypoints.py:490": lambda: member("kornia.geometry.keypoints", "Keypoints3D")(
        torch.ones(())
    ),
    "speechbrain/nnet/quaternion_networks/q_CNN.py:564": spinor_convolution,
}


def main():
    declare_torchvision_ops()
    # speechbrain imports it, and its compiled part must match the installed torch.
    sys.modules["torchaudio"] = mock.MagicMock(__spec__=mock.Mock())
    for place, run in FINDINGS.items():
        try:
            run()
            print(f"NOT REPRODUCED {place}")
        except Exception as error:
            lines = (
                f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)
            )
            verdict = "true" if any(line.endswith(place) for line in lines) else "FAILS ELSEWHERE"
            print(f"{verdict} {place}\n    {type(error).__name__}: {str(error)[:100]}")


if __name__ == "__main__":
    main()
