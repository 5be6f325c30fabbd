"""Datasets."""

from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.intrinsics import batches


class Dataset:
    def __getitem__(self, index: Any) -> Any:
        return intrinsics.unknown("the dataset has no __getitem__ of its own")

    def __add__(self, other: Any) -> Any:
        return ConcatDataset([self, other])


class IterableDataset(Dataset):
    def __add__(self, other: Any) -> Any:
        return ChainDataset([self, other])


class TensorDataset(Dataset):
    def __init__(self, *tensors: Any) -> None:
        self.tensors = tensors
        for tensor in tensors[1:]:
            first, rows = tensors[0].size(0), tensor.size(0)
            if intrinsics.surely(first != rows):
                message = f"TensorDataset needs tensors of one length, but got {first} and {rows}"
                self.tensors = intrinsics.refuse(
                    "tensor-shape",
                    message,
                    tensors[0],
                    tensor,
                    expected=first,
                    actual=rows,
                    raises=AssertionError,
                )

    def __getitem__(self, index: Any) -> Any:
        return tuple([tensor[index] for tensor in self.tensors])

    def __len__(self) -> Any:
        return self.tensors[0].size(0)


class StackDataset(Dataset):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.datasets: Any = args or kwargs
        self._length = len(args[0] if args else next(iter(kwargs.values())))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {name: dataset[index] for name, dataset in self.datasets.items()}
        return tuple([dataset[index] for dataset in self.datasets])

    def __getitems__(self, indices: Any) -> Any:
        return intrinsics.unknown("a part of the dataset is read by lists of indices")

    def __len__(self) -> int:
        return self._length


class Subset(Dataset):
    def __init__(self, dataset: Any, indices: Any) -> None:
        self.dataset = dataset
        self.indices = indices

    def __getitem__(self, idx: Any) -> Any:
        if intrinsics.surely(isinstance(idx, list)):
            return self.dataset[[self.indices[place] for place in idx]]
        index = self.indices[idx]
        unknown_int = intrinsics.is_number(idx) and not intrinsics.is_known(index)
        return self.dataset[any_index(self.dataset) if unknown_int else index]

    def __getitems__(self, indices: Any) -> Any:
        keys = [self.indices[place] for place in indices]
        return (
            self.dataset.__getitems__(keys)
            if reads_batches(self.dataset)
            else [self.dataset[key] for key in keys]
        )

    def __len__(self) -> int:
        return len(self.indices)


class ConcatDataset(Dataset):
    def __init__(self, datasets: Any) -> None:
        self.datasets = list(datasets)
        self.cumulative_sizes = intrinsics.unknown("a dataset's cumulative sizes are not followed")

    def __getitem__(self, idx: Any) -> Any:
        idx = idx + len(self) if intrinsics.surely(idx < 0) else idx
        for dataset in self.datasets[:-1]:
            if idx < len(dataset):
                return dataset[idx]
            idx -= len(dataset)
        return self.datasets[-1][idx]

    def __len__(self) -> int:
        return sum(len(dataset) for dataset in self.datasets)


class ChainDataset(IterableDataset):
    def __init__(self, datasets: Any) -> None:
        self.datasets = datasets

    def __iter__(self) -> Any:
        for dataset in self.datasets:
            yield from dataset

    def __len__(self) -> int:
        return sum(len(dataset) for dataset in self.datasets)


def random_split(dataset: Any, lengths: Any, generator: Any = None) -> Any:
    lengths, total = list(lengths), len(dataset)
    if intrinsics.surely(any(isinstance(length, float) for length in lengths)):
        lengths = [int(total * share) for share in lengths]
        left = total - sum(lengths)
        # The remainder after rounding goes to the first parts.
        lengths = [
            length + (left + len(lengths) - 1 - place) // len(lengths) for place, length in enumerate(lengths)
        ]
    elif intrinsics.surely(sum(lengths) > 1) and intrinsics.surely(sum(lengths) != total):
        message = f"random_split has lengths that add up to {sum(lengths)}, but a dataset of {total}"
        return intrinsics.refuse("tensor-shape", message, raises=ValueError)
    elif not intrinsics.surely(all(isinstance(length, int) for length in lengths) and sum(lengths) != 1):
        lengths = [intrinsics.unknown_size() for _ in lengths]
    return [Subset(dataset, any_indices(length)) for length in lengths]


def reads_batches(dataset: Any) -> bool:
    """Whether the program gives it a `__getitems__`, which a loader prefers to `__getitem__`."""
    if intrinsics.overrides(dataset, "__getitems__"):
        return intrinsics.surely(dataset.__getitems__ is not None)
    if intrinsics.surely(isinstance(dataset, StackDataset)):
        parts = dataset.datasets.values() if isinstance(dataset.datasets, dict) else dataset.datasets
        return intrinsics.surely(any(reads_batches(part) for part in parts))
    return intrinsics.surely(isinstance(dataset, Subset)) and reads_batches(dataset.dataset)


def any_index(dataset: Any) -> int:
    """As a remainder it is known to be in range, so a window that starts at it has its whole length."""
    length = len(dataset)
    bounded = intrinsics.is_known(length) and length > 0
    return intrinsics.unknown_size() % length if bounded else batches.any_place()


def any_indices(count: int) -> Any:
    return batches.listed(batches.typical(intrinsics.unknown_size), count)
