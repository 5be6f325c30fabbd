"""Idioms of training scripts that stand between the data and the model."""

import pytest

from tests.analysis.programs import agrees, reports
from tests.analysis.test_images import needs_torchvision
from tests.frameworks.beside import beside


def test_a_dataset_that_tries_another_item_keeps_its_shapes():
    agrees("""
        import os
        class Forgiving(torch.utils.data.Dataset):
            def __len__(self): return 8
            def __getitem__(self, index):
                try:
                    os.stat(os.sep)
                except OSError:
                    return self[index + 1]
                return torch.ones(3)
        batch = next(iter(torch.utils.data.DataLoader(Forgiving(), 4)))
    """)


def test_a_loader_with_a_progress_bar_on_some_processes():
    reports("""
        from tqdm import tqdm
        loader = torch.utils.data.DataLoader(torch.ones(8, 3), 4)
        for batch in tqdm(loader) if input() else loader:
            nn.Linear(2, 1)(batch)  # E: tensor-shape
        for step, batch in enumerate(tqdm(loader) if input() else loader):
            nn.Linear(2, 1)(batch)  # E: tensor-shape
    """)


def test_a_script_module_is_a_module():
    reports("""
        class Net(torch.jit.ScriptModule):
            @torch.jit.script_method
            def forward(self, x):
                return x.t()
        Net()(torch.ones(4, 3)) @ torch.ones(3, 1)  # E: tensor-shape
    """)


def test_a_scripted_function_keeps_the_functions_that_it_was_compiled_with():
    reports("""
        def scale(x):
            return x * 2
        @torch.jit.script
        def fused(x):
            return scale(x)
        def scale(x):
            return x.unsqueeze(1)
        fused(torch.ones(3, 2)).t()
        scale(torch.ones(3, 2)).t()  # E: tensor-shape
    """)


def test_a_process_is_followed_and_the_program_goes_on():
    reports("""
        import sys, torch.multiprocessing as mp
        def work(rank, x):
            x.view(2)  # E: tensor-shape
            x.unsqueeze_(0)
            sys.exit()
        x = torch.ones(3)
        for rank in range(4):
            mp.Process(target=work, args=(rank, x)).start()
        x[0, 0]  # E: tensor-shape
    """)


def test_an_unset_option_of_a_newer_library_does_not_hide_a_model():
    tensors = reports("""
        class Net(nn.Linear):
            def __init__(self, classes=5):
                super().__init__(3, classes)
        out = Net(classes=7, pretrained_cfg=None)(torch.ones(3))
    """)
    assert tensors["out"] == "float32[7]"


@needs_torchvision
def test_timms_augmentation_keeps_an_image_and_mixes_labels():
    tensors = reports("""
        from PIL import Image
        from timm.data import Mixup, create_transform
        transform = create_transform(224, is_training=True, auto_augment="rand-m9-mstd0.5", re_prob=0.25)
        image = transform(Image.open("a.jpg").convert("RGB"))
        images, soft = Mixup(num_classes=10)(torch.stack([image, image]), torch.ones(2).long())
    """)
    assert (tensors["images"], tensors["soft"]) == ("float32[2, 3, 224, 224]", "float32[2, 10]")


def test_a_border_makes_an_image_larger():
    beside(
        "PIL",
        """
        import numpy
        from PIL import Image, ImageOps
        image = Image.new("L", (5, 3))
        even = torch.from_numpy(numpy.array(ImageOps.expand(image, 2)))
        odd = torch.from_numpy(numpy.array(ImageOps.expand(image, border=(0, 0, 1, 4), fill=0)))
    """,
    )


def test_an_array_from_either_branch_is_no_tensor():
    reports("""
        import numpy
        image = numpy.ones((3, 4))
        if input():
            image = image / 255
        image.unsqueeze(0)  # E: tensor-dtype
    """)


def test_an_option_with_a_float_for_its_default_is_a_number():
    tensors = reports("""
        def scaled(x, eps=1e-5):
            return x + eps
        out = scaled(torch.ones(2, 3), **torch.load(input()))
    """)
    assert tensors["out"] == "float32[2, 3]"


@pytest.mark.parametrize("library", ["pyrallis", "draccus"])
def test_a_dataclass_from_the_command_line(library):
    beside(
        library,
        f"""
        from dataclasses import dataclass, field
        from typing import List
        from {library} import parse
        @dataclass
        class Net:
            width: int = 4
            sizes: List[int] = field(default_factory=list)
        @dataclass
        class Config:
            net: Net = field(default_factory=Net)
            rows: int = 2
        config = parse(Config, args=["--net.width", "5", "--net.sizes=[6,7]"])
        x = torch.ones(config.rows, config.net.width, *config.net.sizes)
    """,
    )


def test_a_wrapped_function_gets_its_dataclass():
    reports("""
        import dataclasses, pyrallis
        from jsonargparse.cli import CLI
        @dataclasses.dataclass
        class Config:
            rows: int = 3
        @pyrallis.wrap()
        def main(config: Config):
            return torch.ones(config.rows)
        main().view(2)  # E: tensor-shape
        CLI(lambda rows=3: torch.ones(rows)).view(2)  # E: tensor-shape
    """)


def test_an_old_stft_of_unknown_dtype_goes_on_with_pairs():
    reports("""
        def power(y: torch.Tensor):
            pairs = torch.stft(y.view(1, 4096), 64, onesided=True)  # E: tensor-dtype return_complex
            return pairs.pow(2).sum(-1).squeeze(0).size(1)
    """)
