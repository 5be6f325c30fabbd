"""What holds for a pretrained text model whose `config.json` is not at hand, whatever its architecture."""

from __future__ import annotations

from typing import Any

import torch
from torch.nn import functional

from shapecheck import intrinsics
from shapecheck.stubs._shared import arrays, hub, tokens, training
from shapecheck.stubs.torch.nn.module import Module

# By the end of a class's name: what its first output is for.
_HEADS = {
    "vocabulary": ("ForCausalLM", "LMHeadModel", "ForMaskedLM"),
    "decoder": ("ForSeq2SeqLM", "ForConditionalGeneration"),
    "sequence": ("ForSequenceClassification",),
    "token": ("ForTokenClassification",),
    "hidden": ("Model",),
}
# Any other argument, such as an image, may change the length of the outputs.
_PLAIN_ARGUMENTS = """
    decoder_attention_mask head_mask num_items_in_batch output_attentions past_key_values position_ids
    token_type_ids use_cache
""".split()  # noqa: SIM905


class ConfigOutline(hub.Unseen):
    def __init__(self, options: dict[str, Any]) -> None:
        self.hidden_size = self.d_model = self.n_embd = intrinsics.unknown_size(2, "hidden_size")
        self.vocab_size = intrinsics.unknown_size(2, "vocab_size")
        self.num_labels = intrinsics.unknown_size(1, "num_labels")
        self.update(options)

    def update(self, options: dict[str, Any]) -> None:
        self._assign_(options)
        if intrinsics.surely(isinstance(options.get("id2label"), dict)):
            self.num_labels = len(options["id2label"])


def is_outline(config: Any) -> bool:
    return intrinsics.surely(type(config) is ConfigOutline)


def head_of(cls: Any) -> str | None:
    """None for a class of the program's own, and for one whose outputs have no common form."""
    heads = [head for head, endings in _HEADS.items() if cls.__name__.endswith(endings)]
    return heads[0] if heads and cls.__module__.startswith("transformers.") else None


class ModelOutline(Module, hub.Unseen):
    def __init__(self, head: str, config: Any) -> None:
        self.config, self._head = config, head
        self._width = config.num_labels if head in ("sequence", "token") else config.vocab_size
        self._hidden_size = config.hidden_size
        # Some models embed into fewer dims than they go on with.
        self._embeddings = torch.nn.Embedding(arrays.size(), arrays.size())
        self._layers = hub.no_config()

    def __getattr__(self, name: str) -> Any:
        # Through a part or a method that we do not know, the model may get to the GPU.
        if "_embeddings" in self.__dict__ and not intrinsics.surely(self.device.type == "cuda"):
            intrinsics.move_layer(self, device=intrinsics.unknown())
        return intrinsics.unknown_attribute(self, name)

    @property
    def device(self) -> Any:
        return self._embeddings.weight.device

    @property
    def dtype(self) -> Any:
        return self._embeddings.weight.dtype

    def get_input_embeddings(self) -> Any:
        return self._embeddings

    def resize_token_embeddings(self, *args: Any, **options: Any) -> Any:
        self.config.vocab_size = intrinsics.unknown_size(2, "vocab_size")
        self._width = self._width if self._head in ("sequence", "token") else self.config.vocab_size
        return self._embeddings

    gradient_checkpointing_enable = gradient_checkpointing_disable = save_pretrained = hub.nothing

    def generate(self, *args: Any, **options: Any) -> Any:
        return intrinsics.unknown("generation is not followed")

    def forward(
        self,
        input_ids: Any = None,
        attention_mask: Any = None,
        *args: Any,
        inputs_embeds: Any = None,
        decoder_input_ids: Any = None,
        labels: Any = None,
        output_hidden_states: Any = None,
        return_dict: Any = None,
        **options: Any,
    ) -> Any:
        embedded = self._embedded(input_ids, inputs_embeds)
        names = [name for name in options if intrinsics.is_known(name)]
        if embedded is None or not intrinsics.surely(all(name in _PLAIN_ARGUMENTS for name in names)):
            return hub.no_config()
        rows, length = embedded.shape[:2]
        # An encoder-decoder gives a position for each of these.
        targets = {"decoder": (labels, decoder_input_ids), "hidden": (decoder_input_ids,)}.get(self._head, ())
        for target in targets:
            if not intrinsics.surely(target is None):
                length = target.shape[-1]
        states = _like(embedded, (rows, length, self._hidden_size))
        output = _Output()
        if intrinsics.surely(output_hidden_states and all(target is None for target in targets)):
            output.hidden_states = tokens.repeated(lambda: states, arrays.size())
        if self._head == "hidden":
            output.last_hidden_state = states
            # In some models it is None, or the second output is a cache.
            output.pooler_output = intrinsics.perhaps_objects(_like(embedded, (rows, self._hidden_size)))
            output.ordered = [states, output.pooler_output]
        else:
            self._add_logits(output, states, labels)
        return output[:] if intrinsics.surely(return_dict is False) else output

    def _add_logits(self, output: Any, states: Any, labels: Any) -> None:
        rows, length, _ = states.shape
        # A new layer in place of the head may have any width.
        width = self._width if intrinsics.surely(len(self._children) == 1) else arrays.size()
        output.logits = _like(states, (rows, width) if self._head == "sequence" else (rows, length, width))
        output.ordered = [output.logits]
        if not intrinsics.surely(labels is None):
            output.loss = self._loss(output.logits, labels)
            is_given = intrinsics.surely(labels is not None)
            output.ordered = [output.loss, output.logits] if is_given else []

    def _embedded(self, input_ids: Any, inputs_embeds: Any) -> Any:
        """`[rows, length, width]`, or None if the input may be something other than text."""
        if intrinsics.surely(input_ids is None):
            is_batch = intrinsics.surely(isinstance(inputs_embeds, torch.Tensor) and inputs_embeds.ndim == 3)
            return inputs_embeds if is_batch else None
        # The first input of a model without a head may as well be an image or a sound.
        if self._head == "hidden" and not intrinsics.surely(
            isinstance(input_ids, torch.Tensor) and not input_ids.is_floating_point()
        ):
            return None
        if intrinsics.surely(input_ids.ndim != 2):
            return None
        intrinsics.with_rank(input_ids, (2,))
        embedded = self._embeddings(input_ids)
        return embedded if intrinsics.is_known(embedded) else None

    def _loss(self, logits: Any, labels: Any) -> Any:
        # For a whole sequence, the labels decide whether it is a classification or a regression.
        if self._head != "sequence" and intrinsics.surely(isinstance(labels, torch.Tensor)):
            functional.cross_entropy(logits.flatten(0, 1), labels.flatten().to(logits.device))
        return _like(logits, ())


def _like(tensor: Any, shape: Any) -> Any:
    """Parts of the model may be frozen, or be computed in another precision."""
    is_sure = intrinsics.surely(tensor.requires_grad or not torch.is_grad_enabled())
    dtype = intrinsics.one_of(torch.float16, torch.bfloat16, torch.float32, torch.float64)
    grad = tensor.requires_grad if is_sure else None
    return intrinsics.with_facets(tensor.clone(), shape=shape, dtype=dtype, grad=grad)


class _Output(hub.Unseen):
    """A `ModelOutput`, or the tuple of its fields."""

    def __init__(self) -> None:
        self.ordered: list[Any] = []

    def __getitem__(self, key: Any) -> Any:
        if intrinsics.surely(isinstance(key, str)):
            return getattr(self, key)
        return (*self.ordered, *intrinsics.unknown())[key]

    __iter__ = training.no_effect
