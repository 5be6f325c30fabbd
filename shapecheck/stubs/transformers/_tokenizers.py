"""Tokenizers and collators. They give `int64[batch, seq]` on the CPU, or lists of ints."""

from __future__ import annotations

from typing import Any

import numpy
import torch

from shapecheck import intrinsics
from shapecheck.stubs._shared import arrays, tokens, training

# Any other option may add a key to the result.
_PLAIN_OPTIONS = """
    add_special_tokens max_length pad_to_max_length pad_to_multiple_of padding padding_side
    return_attention_mask return_token_type_ids text_pair truncation
""".split()  # noqa: SIM905


class _Encoding(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        return self[name] if intrinsics.surely(name in self) else intrinsics.unknown()

    def to(self, device: Any, **options: Any) -> Any:
        for name in ("input_ids", "attention_mask", "token_type_ids", "labels"):
            if name in self:
                self[name] = self[name].to(device)
        return self


def _encoding(**known: Any) -> _Encoding:
    """Which other keys there are depends on the tokenizer."""
    return _Encoding({**intrinsics.unknown(), **known})


def _matrix(rows: Any, length: Any) -> Any:
    return torch.empty(rows, length, dtype=torch.int64, device="cpu")


def _length(options: dict[str, Any]) -> Any:
    is_fixed = options.get("padding") == "max_length" and options.get("truncation")
    is_fixed = (
        is_fixed and isinstance(options.get("max_length"), int) and not options.get("pad_to_multiple_of")
    )
    return options["max_length"] if intrinsics.surely(is_fixed) else arrays.size()


def _count(text: Any, options: dict[str, Any]) -> Any:
    """How many texts there are: None for one that is in no list."""
    if not intrinsics.surely(
        not options.get("return_overflowing_tokens") and not options.get("is_split_into_words")
    ):
        return intrinsics.unknown()
    if intrinsics.surely(isinstance(text, str)):
        return None
    return len(text) if intrinsics.surely(isinstance(text, (list, tuple))) else intrinsics.unknown()


class _Tokenizer:
    def __init__(self) -> None:
        self.vocab_size, self._size = arrays.size(), arrays.size()

    __getattr__ = intrinsics.unknown_attribute

    def __len__(self) -> int:
        return self._size

    def add_tokens(self, *args: Any, **options: Any) -> int:
        self._size = arrays.size()
        return intrinsics.unknown_size()

    add_special_tokens = add_tokens

    def __call__(self, text: Any = None, *args: Any, return_tensors: Any = None, **options: Any) -> Any:
        count, length = _count(text, options), _length(options)
        is_counted = intrinsics.is_number(count)

        def column() -> Any:
            if intrinsics.surely(return_tensors in ("pt", "np")):
                rows = 1 if intrinsics.surely(count is None) else count if is_counted else arrays.size()
                return _matrix(rows, length) if return_tensors == "pt" else numpy.empty((rows, length), int)
            if not intrinsics.surely(return_tensors is None):
                return intrinsics.unknown()
            if intrinsics.surely(count is None):
                return tokens.ids(length)
            if is_counted:
                is_even = intrinsics.surely(options.get("padding")) and intrinsics.surely(
                    options["padding"] != "do_not_pad"
                )
                return tokens.repeated(lambda: tokens.ids(length if is_even else None), count)
            return intrinsics.unknown("it is not known whether one text is tokenized, or several")

        if text is None or len(args) > 1:
            return intrinsics.unknown("the tokenizer is called in a way that is not followed")
        if not intrinsics.surely(all(name in _PLAIN_OPTIONS for name in options)):
            return _encoding(input_ids=column(), attention_mask=column())
        encoding = _Encoding(input_ids=column(), attention_mask=column())
        if intrinsics.unknown_flag():
            encoding["token_type_ids"] = column()
        return encoding

    encode_plus = batch_encode_plus = __call__

    def encode(self, text: Any, *args: Any, return_tensors: Any = None, **options: Any) -> Any:
        if intrinsics.surely(return_tensors is None):
            return tokens.ids(_length(options))
        return (
            _matrix(1, _length(options))
            if intrinsics.surely(return_tensors == "pt")
            else intrinsics.unknown()
        )

    def pad(self, encoded_inputs: Any, *args: Any, return_tensors: Any = None, **options: Any) -> Any:
        is_batch = isinstance(encoded_inputs, list) and not args and return_tensors == "pt"
        if not intrinsics.surely(is_batch):
            return intrinsics.unknown("what is padded is not known")
        ids = _matrix(len(encoded_inputs), arrays.size())
        return _encoding(input_ids=ids, attention_mask=torch.empty_like(ids))

    decode = batch_decode = tokenize = apply_chat_template = save_pretrained = training.no_effect
    convert_tokens_to_ids = convert_ids_to_tokens = training.no_effect


class PreTrainedTokenizerBase:
    @classmethod
    def from_pretrained(cls, *args: Any, **options: Any) -> Any:
        is_theirs = "transformers" in cls.__module__.split(".") and not options.get("trust_remote_code")
        return (
            _Tokenizer()
            if intrinsics.surely(is_theirs)
            else intrinsics.unknown("the tokenizer has code of its own")
        )


AutoTokenizer = PreTrainedTokenizerBase


def default_data_collator(features: Any, return_tensors: str = "pt") -> Any:
    if not intrinsics.surely(return_tensors == "pt" and isinstance(features[0], dict)):
        return intrinsics.unknown("the items of the dataset are not known")
    batch = {}
    for name, first in features[0].items():
        if not intrinsics.is_known(name):
            batch[name] = intrinsics.unknown()
        elif not intrinsics.surely(first is None or isinstance(first, str)):
            column = [feature[name] for feature in features]
            batch["labels" if name in ("label", "label_ids") else name] = _stacked(name, first, column)
    return batch


def _stacked(name: str, first: Any, column: Any) -> Any:
    if name == "label":
        dtype = torch.int64 if isinstance(torch.as_tensor(first).item(), int) else torch.float32
        return intrinsics.with_facets(_matrix(len(column), 1)[:, 0], dtype=dtype)
    return torch.stack([torch.as_tensor(item) for item in column])


class DataCollatorWithPadding:
    def __init__(self, tokenizer: Any, *args: Any, **options: Any) -> None:
        self.tokenizer, self.return_tensors = tokenizer, options.get("return_tensors", "pt")

    __getattr__ = intrinsics.unknown_attribute

    def __call__(self, features: Any, return_tensors: Any = None) -> Any:
        if not intrinsics.surely((return_tensors or self.return_tensors) == "pt"):
            return intrinsics.unknown()
        # Several sequences for each item, as in multiple choice, are not padded by these.
        rows, length = len(features), arrays.size()
        return _encoding(input_ids=_matrix(rows, length), **self._labels(rows, length))

    def _labels(self, rows: Any, length: Any) -> Any:
        return {}


class DataCollatorForLanguageModeling:
    __init__ = DataCollatorWithPadding.__init__
    __call__ = DataCollatorWithPadding.__call__
    __getattr__ = intrinsics.unknown_attribute

    def _labels(self, rows: Any, length: Any) -> Any:
        return {"labels": _matrix(rows, length)}


DataCollatorForSeq2Seq = DataCollatorForTokenClassification = DataCollatorWithPadding
