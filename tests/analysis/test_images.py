"""PIL images, and torchvision's transforms and datasets. The shapes are those that the real ones give."""

import os

import pytest

from tests.analysis.programs import LIBRARIES, reports

needs_torchvision = pytest.mark.skipif(not os.path.isdir(LIBRARIES), reason=".ci/run fetches the libraries")

IMPORTS = """
        import numpy as np
        from PIL import Image, ImageOps
        from torch.utils.data import DataLoader, Dataset, Subset, random_split
        from torchvision import datasets, models, transforms as T
        from torchvision.transforms import functional as TF, v2
"""


def checked(text):
    return reports(IMPORTS + text)


def shape_of(expression):
    return checked(f"        out = {expression}").get("out")


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("Image.open('a')", "Tensor[...]"),
        ("Image.open('a').convert('RGB')", "uint8[_, _, 3]"),
        ("Image.open('a').convert('L').resize((5, 6))", "uint8[6, 5]"),
        ("Image.new('RGBA', (50, 37)).crop((1, 2, 10, 22))", "uint8[20, 9, 4]"),
        ("Image.new('F', (50, 37)).transpose(Image.Transpose.ROTATE_90)", "float32[50, 37]"),
        ("Image.new('1', (50, 37)).transpose(Image.FLIP_LEFT_RIGHT)", "bool[37, 50]"),
        ("Image.new('L', (50, 37)).rotate(9, expand=True)", "uint8[_, _]"),
        ("Image.fromarray(np.zeros((4, 5, 3), np.uint8)).split()[0]", "uint8[4, 5]"),
        ("ImageOps.exif_transpose(Image.new('RGB', (4, 5)))", "uint8[_, _, 3]"),
        ("ImageOps.fit(Image.new('RGB', (4, 5)), (8, 9))", "uint8[9, 8, 3]"),
    ],
)
def test_an_image_as_an_array(image, expected):
    assert shape_of(f"torch.from_numpy(np.array({image}))") == expected


def test_an_image_that_is_changed_in_place():
    tensors = checked("""
        image = Image.new("RGB", (50, 37))
        copy = image.copy()
        image.thumbnail((9, 9))
        small = torch.tensor(np.array(image))
        kept = torch.tensor(np.array(copy))
        copy.putalpha(9)
        clear = torch.tensor(np.array(copy))
    """)
    assert (tensors["small"], tensors["kept"]) == ("uint8[_, _, 3]", "uint8[37, 50, 3]")
    assert tensors["clear"] == "Tensor[...]"


@needs_torchvision
@pytest.mark.parametrize("family", ["T", "v2"])
@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ("Resize(20)", "3, 20, 27"),
        ("Resize([20], max_size=22)", "3, 16, 22"),
        ("Resize((20, 24))", "3, 20, 24"),
        ("CenterCrop((9, 60))", "3, 9, 60"),
        ("RandomCrop(40, padding=4)", "3, 40, 40"),
        ("RandomCrop(40, pad_if_needed=True)", "3, 40, 40"),
        ("RandomResizedCrop(16)", "3, 16, 16"),
        ("Pad((1, 2))", "3, 41, 52"),
        ("Pad([1, 2, 3, -4])", "3, 35, 54"),
        ("Grayscale()", "1, 37, 50"),
        ("Grayscale(3)", "3, 37, 50"),
        ("RandomHorizontalFlip()", "3, 37, 50"),
        ("ColorJitter(0.4, 0.4)", "3, 37, 50"),
        ("AutoAugment()", "3, 37, 50"),
        ("RandomRotation(20)", "3, 37, 50"),
        ("RandomRotation(20, expand=True)", "3, _, _"),
        ("Lambda(lambda image: TF.crop(image, 30, 0, 10, 12))", "3, 10, 12"),
    ],
)
def test_a_transform_of_an_image_and_of_a_tensor(family, transform, expected):
    tensors = checked(f"""
        transform = {family}.{transform}
        of_image = T.ToTensor()(transform(Image.new("RGB", (50, 37))))
        of_tensor = transform(torch.rand(3, 37, 50))
    """)
    assert tensors["of_image"] == tensors["of_tensor"] == f"float32[{expected}]"


@needs_torchvision
def test_what_a_file_leaves_unknown():
    tensors = checked("""
        image = Image.open("a.png")
        any_mode = T.Compose([T.Resize((8, 9)), T.ToTensor()])(image)
        any_size = T.Compose([T.Resize(8), T.ToTensor()])(image.convert("RGB"))
        unseen = T.Compose([T.Resize(9), T.CenterCrop(8), T.ToTensor()])(load())
        preset = models.ResNet18_Weights.DEFAULT.transforms()(image.convert("RGB"))
    """)
    assert tensors["any_mode"] == "Tensor[_, 8, 9]"
    assert tensors["any_size"] == "float32[3, _, _]"
    assert tensors["unseen"] == "Tensor[_, 8, 8]"
    assert tensors["preset"] == "float32[3, 224, 224]"


@needs_torchvision
def test_transforms_in_the_wrong_order_or_for_other_images():
    checked("""
        grey, half = Image.new("L", (28, 28)), (0.5, 0.5, 0.5)
        T.Normalize(0.5, 0.5)(T.ToTensor()(grey))
        T.Normalize(half, half)(T.ToTensor()(grey))  # E: tensor-shape has 3 means
        T.Normalize(0.5, 0.5)(grey)  # E: tensor-dtype PIL image
        T.Normalize(0.5, 0.5)(T.PILToTensor()(grey))  # E: tensor-dtype uint8
        T.ToTensor()(torch.rand(3, 8, 8))  # E: tensor-dtype got a tensor
        T.RandomCrop(32)(grey)  # E: tensor-shape 28 by 28
        T.ToPILImage()(torch.rand(28, 28, 3))  # E: tensor-shape channels first
        T.Resize((8, 8))(torch.rand(28, 28))  # E: tensor-shape 3-d or 4-d
    """)


@needs_torchvision
def test_v2_broadcasts_one_channel_and_follows_one_image_only():
    tensors = checked("""
        half = (0.5, 0.5, 0.5)
        steps = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(half, half)])
        grown = steps(Image.new("L", (28, 28)))
        steps(Image.new("RGBA", (28, 28)))  # E: tensor-shape has 3 means
        image, label = v2.Resize((8, 8))(torch.rand(3, 9, 9), torch.ones(1, 9, 9))
        class Other(v2.Resize):
            def transform(self, image, params):
                return image
        other = Other((8, 8))(torch.rand(3, 9, 9))
    """)
    assert tensors == {"grown": "float32[3, 28, 28]"}


@needs_torchvision
@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        ("MNIST('.', download=True,", "1, 28, 28"),
        ("FashionMNIST('.',", "1, 28, 28"),
        ("EMNIST('.', 'letters',", "1, 28, 28"),
        ("QMNIST('.',", "1, 28, 28"),
        ("CIFAR10('.',", "3, 32, 32"),
        ("CIFAR100('.', False,", "3, 32, 32"),
        ("SVHN('.',", "3, 32, 32"),
        ("STL10('.',", "3, 96, 96"),
        ("FakeData(image_size=(1, 8, 9),", "1, 8, 9"),
        ("ImageFolder('.',", "3, _, _"),
        ("ImageNet('.',", "3, _, _"),
    ],
)
def test_the_items_of_a_dataset(dataset, expected):
    assert shape_of(f"datasets.{dataset} transform=T.ToTensor())[0][0]") == f"float32[{expected}]"


@needs_torchvision
def test_from_a_dataset_to_a_model():
    checked("""
        for x, y in DataLoader(datasets.MNIST(".", transform=T.ToTensor()), 64, shuffle=True):
            F.cross_entropy(nn.Linear(784, 10)(x.flatten(1)), y)
            nn.Conv2d(3, 8, 3)(x)  # E: tensor-shape
            x.view(64, 784)  # E: tensor-shape [32, 1, 28, 28]
        folder = datasets.ImageFolder(".", T.Compose([T.CenterCrop(48), T.Grayscale(), T.ToTensor()]))
        for x, y in DataLoader(folder, 8):
            x.view(8, 48 * 48)
            nn.Conv2d(3, 8, 3)(x)  # E: tensor-shape
            F.binary_cross_entropy(torch.rand(len(y)), y)  # E: tensor-dtype
        for x, y in DataLoader(datasets.CIFAR10("."), 8):  # E: tensor-dtype PIL images
            pass
    """)


@needs_torchvision
def test_a_dataset_that_is_changed_or_subclassed():
    tensors = checked("""
        data = datasets.CIFAR10(".")
        data.transform = T.ToTensor()
        data.data, data.targets = data.data[:100], data.targets[:100]
        whole, _ = next(iter(DataLoader(data, 500)))
        class Letters(datasets.MNIST):
            resources = []
        letter, _ = Letters(".", transform=T.ToTensor())[0]
        own, _ = datasets.ImageFolder(".", T.ToTensor(), loader=Image.open)[0]
    """)
    assert tensors["whole"] == "float32[100, 3, 32, 32]"
    assert (tensors["letter"], tensors["own"]) == ("float32[1, _, _]", "Tensor[_, _, _]")


@needs_torchvision
def test_an_image_that_is_changed_only_sometimes_keeps_its_size():
    steps = "T.CenterCrop(8), T.RandomApply([lambda x: x.rotate(9)]), T.RandomHorizontalFlip(), T.ToTensor()"
    assert shape_of(f'T.Compose([{steps}])(Image.open("a").convert("RGB"))') == "float32[3, 8, 8]"
