"""The infrastructure of transformers: loading, weight initialization, docstrings and optional kernels."""

from __future__ import annotations

import copy
import functools
import importlib
from typing import Any

import numpy
import torch

from shapecheck import intrinsics
from shapecheck.intrinsics import environment
from shapecheck.stubs._shared import hub, training
from shapecheck.stubs.torch.nn.module import Module

from . import _outlines
from ._arguments import HfArgumentParser
from ._tokenizers import (
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    DataCollatorForSeq2Seq,
    DataCollatorForTokenClassification,
    DataCollatorWithPadding,
    PreTrainedTokenizerBase,
    default_data_collator,
)
from ._trainer import Seq2SeqTrainer, Seq2SeqTrainingArguments, Trainer, TrainingArguments

auto_docstring = compile_compatible_method_lru_cache = use_experts_implementation = hub.unchanged
_make_compile_constant = copy_func = dynamic_rope_update = hub.unchanged
add_start_docstrings = add_end_docstrings = add_start_docstrings_to_model_forward = hub.with_options
add_code_sample_docstrings = replace_return_docstrings = requires = force_accelerate_hooks = hub.with_options
use_kernel_forward_from_hub = use_kernel_func_from_hub = use_kernelized_func = hub.with_options
use_kernel_func_from_hub_with_fallback = hub.with_options
requires_backends = _register_model_output_pytree_node = hub.nothing

_REWORKING_OPTIONS = (
    *("quantization_config", "load_in_8bit", "load_in_4bit", "gguf_file"),
    *("distributed_config", "device_mesh", "tp_plan", "tp_size", "fusion_config", "kernel_config"),
)


def pipeline(*args: Any, **options: Any) -> Any:
    return intrinsics.unknown("pipelines are not followed")


def get_logger(name: Any = None) -> Any:
    return intrinsics.unknown()


def is_torch_available() -> bool:
    return True


def is_tensor(x: Any) -> bool:
    return isinstance(x, (torch.Tensor, numpy.ndarray))


def get_device_type(*args: Any) -> str:
    return "cuda"


def is_tracing(tensor: Any = None) -> bool:
    return False


is_torchdynamo_compiling = is_torchdynamo_exporting = is_deepspeed_zero3_enabled = is_tracing
is_fsdp_managed_module = is_torch_fx_proxy = is_jit_tracing = is_tracing


def auto_class_update(cls: Any, *args: Any, **options: Any) -> Any:
    return cls


def deprecate_kwarg(old_name: str, version: str, new_name: Any = None, **options: Any) -> Any:
    def decorate(function: Any) -> Any:
        @functools.wraps(function)
        def renaming(*args: Any, **kwargs: Any) -> Any:
            if new_name is not None and intrinsics.surely(old_name in kwargs):
                kwargs.setdefault(new_name, kwargs.pop(old_name))
            return function(*args, **kwargs)

        return renaming

    return decorate


def getattribute_from_module(module: Any, attr: Any) -> Any:
    if isinstance(attr, tuple):
        return tuple(getattribute_from_module(module, name) for name in attr)
    return getattr(module, attr)


class PreTrainedConfig:
    @classmethod
    def from_pretrained(cls: Any, name: Any, return_unused_kwargs: bool = False, **options: Any) -> Any:
        stored = hub.stored_config(name, options)
        if stored is None:
            is_theirs = cls.__module__.startswith("transformers.") and not return_unused_kwargs
            return _outlines.ConfigOutline(options) if is_theirs else hub.no_config()
        stored = stored.get(getattr(cls, "base_config_key", None), stored)
        if stored.get("model_type") != cls.model_type:
            parts = [part for part in stored.values() if isinstance(part, dict)]
            stored = next((part for part in parts if part.get("model_type") == cls.model_type), stored)
        if "num_labels" in options and "id2label" not in options:
            stored.pop("id2label", None)
            stored.pop("label2id", None)
        for key in ("num_labels", "attn_implementation", "experts_implementation", "output_attentions"):
            if key in options:
                stored[key] = options.pop(key)
        config, unused = cls(**stored), {}
        for key, value in options.items():
            if not hasattr(config, key):
                unused[key] = value
            elif isinstance(value, dict) and hasattr(getattr(config, key), "model_type"):
                setattr(config, key, intrinsics.unknown("a part of the config is made anew"))
            else:
                setattr(config, key, value)
        return (config, unused) if return_unused_kwargs else config


class ProcessorMixin:
    @classmethod
    def from_pretrained(cls, *args: Any, **options: Any) -> Any:
        return intrinsics.unknown("processors are not followed")


AutoProcessor = AutoImageProcessor = AutoFeatureExtractor = ProcessorMixin
ImageProcessingMixin = FeatureExtractionMixin = GenerationConfig = ProcessorMixin


class AutoConfig:
    @classmethod
    def from_pretrained(cls, name: Any, **options: Any) -> Any:
        stored = hub.stored_config(name, dict(options))
        if stored is None or "auto_map" in stored:
            is_plain = stored is None and not (
                options.get("trust_remote_code") or options.get("return_unused_kwargs")
            )
            return _outlines.ConfigOutline(options) if intrinsics.surely(is_plain) else hub.no_config()
        configs = importlib.import_module("transformers.models.auto.configuration_auto").CONFIG_MAPPING
        return configs[stored["model_type"]].from_pretrained(name, **options)


class _LazyAutoMapping:
    def __init__(self, config_mapping: Any, model_mapping: Any) -> None:
        self._model_mapping = model_mapping
        self._extra_content: dict[Any, Any] = {}

    def __contains__(self, config_class: Any) -> bool:
        return config_class in self._extra_content or config_class.model_type in self._model_mapping

    def __getitem__(self: Any, config_class: Any) -> Any:
        if config_class in self._extra_content:
            return self._extra_content[config_class]
        package = importlib.import_module(config_class.__module__.rpartition(".")[0])
        return getattribute_from_module(package, self._model_mapping[config_class.model_type])


class _BaseAutoModelClass:
    @classmethod
    def from_pretrained(cls: Any, name: Any, *args: Any, config: Any = None, **options: Any) -> Any:
        found = config
        if config is None or isinstance(config, str):
            found = AutoConfig.from_pretrained(name, **options)
        if _outlines.is_outline(found) and intrinsics.surely(not options.get("trust_remote_code")):
            return _outlined(cls, found, args, options)
        if (
            not intrinsics.is_known(found)
            or _outlines.is_outline(found)
            or intrinsics.surely(hasattr(found, "auto_map"))
        ):
            return hub.no_config()
        model_class = cls._model_mapping[type(found)]
        if isinstance(model_class, tuple):
            return intrinsics.unknown("several classes fit its config")
        return model_class.from_pretrained(name, *args, config=found if found is config else None, **options)


class PreTrainedModel(Module):
    def __init_subclass__(cls: Any, **options: Any) -> None:
        declared = environment.annotation_of(cls, "config")
        if declared is not None and "config_class" not in cls.__dict__:
            cls.config_class = declared

    def __new__(cls: Any, config: Any = None, *args: Any, **options: Any) -> Any:
        head = _outlines.head_of(cls) if _outlines.is_outline(config) else None
        return _outlines.ModelOutline(head, config) if head else object.__new__(cls)

    def __init__(self: Any, config: Any, *inputs: Any, **options: Any) -> None:
        self.config = config
        self.loss_type = self.generation_config = self.name_or_path = intrinsics.unknown_flag()
        if intrinsics.is_known(config) and not _outlines.is_outline(config):
            if config._attn_implementation is None:
                config._attn_implementation_internal = "sdpa" if self._supports_sdpa else "eager"
            recording = importlib.import_module("transformers.utils.output_capturing")
            recording._CAN_RECORD_REGISTRY[self] = self._can_record_outputs

    gradient_checkpointing_enable = gradient_checkpointing_disable = hub.nothing
    save_pretrained = warn_if_padding_and_no_attention_mask = hub.nothing

    def tie_weights(self: Any, *args: Any, **options: Any) -> None:
        ties = self._tied_weights_keys
        if not intrinsics.surely(
            isinstance(ties, dict) and getattr(self.config, "tie_word_embeddings", False)
        ):
            return
        if not all(_is_path(path) for tie in ties.items() for path in tie):
            ties = self.get_expanded_tied_weights_keys()
        for target, source in ties.items() if intrinsics.is_known(len(ties)) else ():
            self.set_submodule(target, self.get_parameter(source))
            layer = self.get_submodule(target.rpartition(".")[0])
            if intrinsics.surely(layer.bias.shape[0] != layer.weight.shape[0]):
                layer.bias.data = intrinsics.with_facets(layer.bias, shape=layer.weight.shape[:1])

    def init_weights(self: Any) -> None:
        # The library's own changes only values. Loading skips it for the weights that it finds.
        is_theirs = type(self)._init_weights.__module__.startswith("transformers.")
        if intrinsics.surely(not is_theirs) and intrinsics.unknown_flag():
            with torch.no_grad():
                self.apply(self._init_weights)
        self.tie_weights()

    def post_init(self: Any) -> None:
        self.init_weights()

    def enable_input_require_grads(self: Any) -> None:
        self.get_input_embeddings().requires_grad_(intrinsics.unknown_flag())

    @property
    def loss_function(self) -> Any:
        if not type(self).__name__.endswith(("LM", "LMHeadModel", "Classification", "ConditionalGeneration")):
            return intrinsics.unknown("this loss is not followed")
        return lambda *args, **options: intrinsics.unknown_tensor().sum()

    def generate(self, *args: Any, **options: Any) -> Any:
        return intrinsics.unknown("generation is not followed")

    @classmethod
    def _from_config(cls: Any, config: Any, **options: Any) -> Any:
        dtype = hub.asked_dtype(options) or config.dtype
        return _built(cls, config, dtype or torch.get_default_dtype(), (), options)

    @classmethod
    def from_pretrained(cls: Any, name: Any, *args: Any, config: Any = None, **options: Any) -> Any:
        if _outlines.is_outline(config):
            return _outlined(cls, config, args, options)
        if config is None and hub.stored_config(name, dict(options)) is None:
            return _outlined(cls, _outlines.ConfigOutline(options), args, options)
        dtype, device_map = hub.asked_dtype(options), options.pop("device_map", None)
        with_info = options.pop("output_loading_info", False)
        if any(options.pop(option, None) for option in _REWORKING_OPTIONS):
            return intrinsics.unknown("the model is quantized or sharded")
        if config is None or isinstance(config, str):
            found = cls.config_class.from_pretrained(config or name, return_unused_kwargs=True, **options)
            if not intrinsics.is_known(found):
                return found
            config, options = found
        elif intrinsics.is_known(config):
            config = copy.deepcopy(config)
            hub.drop_loading_options(options)
        if not intrinsics.is_known(config) or intrinsics.surely(getattr(config, "quantization_config", None)):
            return intrinsics.unknown("its config is not known, or is that of a quantized model")
        # With no dtype asked for or stored, the weights decide.
        dtype = dtype or config.dtype or intrinsics.unknown()
        model = hub.loaded(_built(cls, config, dtype, args, options), dtype, device_map)
        return (model, intrinsics.unknown()) if with_info else model


def _outlined(cls: Any, config: Any, args: Any, options: Any) -> Any:
    """A model whose `config.json` is not at hand. A class of the program's own is built around outlines."""
    dtype, device_map = hub.asked_dtype(options) or intrinsics.unknown(), options.pop("device_map", None)
    is_reworked = any(options.pop(option, None) for option in _REWORKING_OPTIONS)
    if not intrinsics.surely(not options.get("output_loading_info")):
        return hub.no_config()
    if head := _outlines.head_of(cls):
        model = _outlines.ModelOutline(head, config)
    elif cls.__module__.startswith("transformers.") or not intrinsics.surely(not is_reworked):
        return hub.no_config()
    else:
        # The config takes those that it has.
        hub.drop_loading_options(options)
        taken = training.parameter_names(cls.__init__)
        takes_any = any(each.kind == each.VAR_KEYWORD for each in taken.values())
        model = cls(config, *args, **{name: options[name] for name in options if takes_any or name in taken})
    intrinsics.move_layer(model, dtype=dtype)
    return hub.loaded(model, None, intrinsics.unknown() if is_reworked else device_map)


def _is_path(name: str) -> bool:
    """Whether a tie names one parameter. Otherwise it is a pattern."""
    return name.endswith(("weight", "bias")) and name.replace(".", "_").isidentifier()


def _built(cls: Any, config: Any, dtype: Any, args: Any, options: Any) -> Any:
    """It is built under that dtype, not converted to it, so what asks for float32 keeps it."""
    for name in ("attn_implementation", "experts_implementation"):
        if name in options:
            setattr(config, "_" + name, options.pop(name))
    config.dtype, before = dtype, torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        return cls(config, *args, **options)
    finally:
        torch.set_default_dtype(before)
