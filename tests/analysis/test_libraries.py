"""Real libraries, read from their source. The shapes here are those that running the programs gives."""

import json
import os

import pytest

from shapecheck.checker.project import Project
from tests.analysis.programs import LIBRARIES, reports

pytestmark = pytest.mark.skipif(not os.path.isdir(LIBRARIES), reason=".ci/run fetches the libraries")

BERT = {"model_type": "bert", "hidden_size": 24, "num_attention_heads": 2, "num_hidden_layers": 2}
ENCODE = """
    from transformers import AutoModel
    model = AutoModel.from_pretrained({!r})
    hidden = model(input_ids=torch.ones(2, 7, dtype=torch.long)).last_hidden_state
"""


def test_torchvision_with_a_new_head():
    tensors = reports("""
        from torchvision.models import resnet18
        model = resnet18()
        logits = model(torch.ones(2, 3, 64, 64))
        model.fc = nn.Linear(model.fc.in_features, 5)
        scores = model(torch.ones(2, 3, 64, 64))
        model(torch.ones(2, 1, 64, 64))  # E: tensor-shape self.conv1
    """)
    assert tensors == {"logits": "float32[2, 1000]", "scores": "float32[2, 5]"}


def test_timm_by_name():
    tensors = reports("""
        import timm
        images = torch.ones(2, 3, 224, 224)
        features = timm.create_model("vit_tiny_patch16_224", num_classes=0, depth=2)(images)
        fine, coarse = timm.create_model("resnet10t", features_only=True, out_indices=(1, 3))(images)
        nn.Linear(768, 2)(features)  # E: tensor-shape 192
    """)
    assert (tensors["fine"], tensors["coarse"]) == ("float32[2, 64, 56, 56]", "float32[2, 256, 14, 14]")


def test_a_timm_model_takes_its_image_size_from_its_pretrained_config():
    tensors = reports("""
        import timm
        positions = timm.create_model("vit_small_patch16_384", depth=1).pos_embed
    """)
    assert tensors["positions"] == "float32[1, 577, 384]"


def test_transformers_from_a_config():
    tensors = reports("""
        from transformers import LlamaConfig, LlamaForCausalLM
        config = LlamaConfig(hidden_size=32, num_attention_heads=4, num_hidden_layers=1, vocab_size=50)
        logits = LlamaForCausalLM(config)(torch.ones(2, 7, dtype=torch.long))["logits"]
        F.cross_entropy(logits, torch.ones(2, 7, dtype=torch.long))  # E: tensor-shape
    """)
    assert tensors["logits"] == "float32[2, 7, 50]"


def test_from_pretrained_in_a_local_folder(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({**BERT, "dtype": "float32"}))
    assert reports(ENCODE.format(str(tmp_path)))["hidden"] == "float32[2, 7, 24]"


def test_from_pretrained_in_the_hub_cache_and_without_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    home = tmp_path / "models--someone--tiny"
    for path, text in ("refs/main", "abc123"), ("snapshots/abc123/config.json", json.dumps(BERT)):
        (home / path).parent.mkdir(parents=True)
        (home / path).write_text(text)
    assert reports(ENCODE.format("someone/tiny"))["hidden"].endswith("[2, 7, 24]")
    assert reports(ENCODE.format("someone/absent"))["hidden"] == "floating[2, 7, hidden_size]"


def test_a_file_is_not_blamed_for_a_path_that_another_files_table_rules_out():
    path = os.path.join(LIBRARIES, "transformers/models/gemma4/feature_extraction_gemma4.py")
    assert Project([LIBRARIES]).check(path).findings == []


def test_diffusers():
    tensors = reports("""
        from diffusers import UNet2DModel
        blocks = dict(down_block_types=("DownBlock2D",) * 2, up_block_types=("UpBlock2D",) * 2)
        net = UNet2DModel(block_out_channels=(32, 32), **blocks)
        noise = net(torch.ones(1, 3, 8, 8), 5).sample
        net(torch.ones(1, 4, 8, 8), 5)  # E: tensor-shape
    """)
    assert tensors["noise"] == "float32[1, 3, 8, 8]"


def test_a_head_on_a_backbone_needs_no_caller():
    reports("""
        import timm
        from transformers import BertConfig, BertModel
        class Tagger(nn.Module):
            def __init__(self, classes):
                super().__init__()
                self.encoder = BertModel(BertConfig(num_hidden_layers=2))
                self.head = nn.Linear(1024, classes)
            def forward(self, ids, mask):
                hidden = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
                return self.head(hidden[:, 0])  # E: tensor-shape 768
        class Classifier(nn.Module):
            def __init__(self, classes):
                super().__init__()
                self.backbone = timm.create_model("resnet34", pretrained=True, num_classes=0)
                self.head = nn.Linear(2048, classes)
            def forward(self, images):
                return self.head(self.backbone(images))  # E: tensor-shape 512
    """)


TINY_BERT = {**BERT, "vocab_size": 50, "intermediate_size": 8, "dtype": "float32"}
LOADING = """
    from transformers import (AutoConfig, AutoModel, AutoModelForTokenClassification, BertConfig,
        BertForMaskedLM, BertModel, BertPreTrainedModel, GPT2Config, GPT2LMHeadModel, RobertaConfig,
        RobertaForMaskedLM)
    ids = torch.ones(2, 7, dtype=torch.long)
    class Tagger(BertPreTrainedModel):
        def __init__(self, config, tags=3):
            super().__init__(config)
            self.bert = BertModel(config)
            self.head = nn.Linear(config.hidden_size, tags)
            self.register_buffer("scale", torch.ones(1, dtype=torch.float32), persistent=False)
            self.post_init()
    class Careful(Tagger):
        _keep_in_fp32_modules = ["word_embeddings"]
    class Frozen(Tagger):
        def _init_weights(self, module):
            if isinstance(module, nn.Linear):
                module.requires_grad_(False)
    def resized(model):
        model.resize_token_embeddings(60)
        return model(ids).logits
"""
# Each expression, and the tensor that running it gives. None is for one that need not be known.
LOADED = [
    ("Tagger.from_pretrained(PATH, tags=5).head.weight", "float32[5, 24]"),
    ("Tagger.from_pretrained(PATH, config=BertConfig.from_pretrained(PATH), tags=5).head.bias", "float32[5]"),
    ("Tagger.from_pretrained(PATH, 5, cache_dir='.', output_loading_info=True)[0].head.bias", "float32[5]"),
    (
        "torch.ones(int(AutoModel.from_pretrained(PATH, add_pooling_layer=False).pooler is None))",
        "float32[1]",
    ),
    ("AutoModelForTokenClassification.from_pretrained(PATH, num_labels=4)(ids).logits", "float32[2, 7, 4]"),
    ("torch.ones(len(BertModel.from_pretrained(PATH, num_hidden_layers=1).encoder.layer))", "float32[1]"),
    ("torch.ones(getattr(BertConfig.from_pretrained(PATH, tags=5), 'tags', 2))", "float32[2]"),
    (
        "torch.ones(AutoConfig.from_pretrained(PATH, tags=5, return_unused_kwargs=True)[1]['tags'])",
        "float32[5]",
    ),
    ("Tagger.from_pretrained(PATH, dtype='bfloat16').head.bias", "bfloat16[3]"),
    ("Tagger.from_pretrained(PATH, dtype=torch.float16).scale", "float32[1]"),
    ("Careful.from_pretrained(PATH, dtype=torch.half).get_input_embeddings().weight @ torch.ones(24)", None),
    ("torch.from_numpy(Frozen(BertConfig.from_pretrained(PATH)).head.weight.numpy())", "float32[3, 24]"),
    ("resized(BertForMaskedLM.from_pretrained(PATH))", "float32[2, 7, 60]"),
    (
        "resized(GPT2LMHeadModel(GPT2Config(vocab_size=50, n_embd=8, n_head=2, n_layer=1)))",
        "float32[2, 7, 60]",
    ),
    ("resized(RobertaForMaskedLM(RobertaConfig.from_pretrained(PATH)))", "float32[2, 7, 60]"),
]


@pytest.mark.parametrize(("expression", "tensor"), LOADED)
def test_the_options_of_from_pretrained_and_what_follows_loading(expression, tensor, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(TINY_BERT))
    tensors = reports(f"{LOADING}\n    x = {expression.replace('PATH', repr(str(tmp_path)))}")
    assert tensor is None or tensors.get("x") == tensor
