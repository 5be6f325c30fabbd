"""`Module`. What runs often is native: see `tensors/layers.py`."""

from __future__ import annotations

from typing import Any

import torch

from shapecheck import intrinsics
from shapecheck.intrinsics import weights


class Module:
    training: bool
    _children: list[tuple[str, Any]]
    _hooks_: list[Any]

    __call__ = intrinsics.call_layer
    to = intrinsics.move_layer
    train = intrinsics.set_training
    requires_grad_ = intrinsics.set_requires_grad
    register_buffer = intrinsics.add_buffer
    children = intrinsics.children
    named_children = intrinsics.named_children
    modules = intrinsics.modules
    named_modules = intrinsics.named_modules
    parameters = intrinsics.parameters
    named_parameters = intrinsics.named_parameters
    buffers = intrinsics.buffers
    named_buffers = intrinsics.named_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return intrinsics.unknown("the layer has no forward of its own")

    def __getattr__(self, name: str) -> Any:
        if name in ("_modules", "_parameters", "_buffers"):
            from shapecheck.stubs.torch.nn.state import Registry

            return Registry(self, name)
        if name in ("_forward_hooks", "_forward_pre_hooks") and "_hooks_" in self.__dict__:
            # Code that reads these can remove any hook.
            self._hooks_ = [hook for hook in self._hooks_ if intrinsics.unknown_flag()]
        if name.endswith("_hooks") or name == "_non_persistent_buffers_set":
            return intrinsics.unknown()
        # A compiled module is taken for the original.
        if name == "_orig_mod" and "_compiled_" in self.__dict__ and intrinsics.unknown_flag():
            return self
        raise AttributeError(name)

    def add_module(self, name: str, module: Any) -> None:
        intrinsics.add_child(self, name, module)

    register_module = add_module

    def register_parameter(self, name: str, param: Any) -> None:
        setattr(self, name, param)

    def get_submodule(self, target: str) -> Any:
        found = self
        for name in target.split(".") if target else ():
            found = getattr(found, name)
        return found

    get_parameter = get_buffer = get_submodule

    def set_submodule(self, target: str, module: Any, strict: bool = False) -> None:
        if intrinsics.is_known(target):
            path, _, name = target.rpartition(".")
            setattr(self.get_submodule(path), name, module)
        else:
            intrinsics.forget(self)

    def apply(self, fn: Any) -> Any:
        if not intrinsics.surely(callable(fn)):
            # It is there to change the layers, and we cannot see how.
            intrinsics.forget(self, fn)
            return self
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def _apply(self, fn: Any, recurse: bool = True) -> Any:
        return intrinsics.move_layer(self, intrinsics.unknown(), intrinsics.unknown())

    def eval(self) -> Any:
        return self.train(False)

    def cuda(self, device: Any = None) -> Any:
        return intrinsics.move_layer(self, device="cuda" if device is None else device)

    def cpu(self) -> Any:
        return intrinsics.move_layer(self, device="cpu")

    def xpu(self, device: Any = None) -> Any:
        return intrinsics.move_layer(self, device=intrinsics.unknown())

    ipu = mtia = xpu

    def to_empty(self, *, device: Any, recurse: bool = True) -> Any:
        return intrinsics.move_layer(self, device=device if recurse else intrinsics.unknown())

    def type(self, dst_type: Any) -> Any:
        is_dtype = intrinsics.surely(isinstance(dst_type, torch.dtype))
        dtype = dst_type if is_dtype else intrinsics.unknown()
        intrinsics.move_layer(self, dtype=dtype, device=None if is_dtype else intrinsics.unknown())
        # Unlike `to`, it converts integers too.
        for tensor in [*self.parameters(), *self.buffers()]:
            tensor.data = intrinsics.with_facets(tensor, dtype=dtype)
        return self

    def float(self) -> Any:
        return intrinsics.move_layer(self, torch.float32, keeps_complex=True)

    def double(self) -> Any:
        return intrinsics.move_layer(self, torch.float64, keeps_complex=True)

    def half(self) -> Any:
        return intrinsics.move_layer(self, torch.float16, keeps_complex=True)

    def bfloat16(self) -> Any:
        return intrinsics.move_layer(self, torch.bfloat16, keeps_complex=True)

    def state_dict(self, *args: Any, prefix: str = "", keep_vars: bool = False, **kwargs: Any) -> Any:
        return weights.state_of(self, intrinsics.unknown() if args or kwargs else prefix, keep_vars)

    def load_state_dict(self, state_dict: Any, strict: bool = True, assign: bool = False) -> Any:
        for layer in weights.own_loaders(self):
            _run_loaders(layer)
        return weights.load_state(self, state_dict, strict, assign)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        pass

    def register_forward_pre_hook(
        self, hook: Any, *, prepend: bool = False, with_kwargs: bool = False
    ) -> Any:
        return _Hook(self, hook, "before", prepend, with_kwargs)

    def register_forward_hook(
        self, hook: Any, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> Any:
        return _Hook(self, hook, "after", prepend, with_kwargs)

    _call_impl = intrinsics.call_forward

    def _call_with_hooks_(self, *args: Any, **kwargs: Any) -> Any:
        for hook in list(self._hooks_):
            if hook.when == "before" and hook.with_kwargs:
                changed = hook.function(self, args, kwargs)
                if changed is not None:
                    args, kwargs = changed
            elif hook.when == "before":
                changed = hook.function(self, args)
                if changed is not None:
                    args = changed if isinstance(changed, tuple) else (changed,)
        result = self.forward(*args, **kwargs)
        for hook in list(self._hooks_):
            if hook.when == "after":
                changed = (
                    hook.function(self, args, kwargs, result)
                    if hook.with_kwargs
                    else hook.function(self, args, result)
                )
                if changed is not None:
                    result = changed
        return result

    def _without_effect_(self, *args: Any, **kwargs: Any) -> Any:
        return intrinsics.unknown()

    zero_grad = compile = extra_repr = _get_name = _without_effect_

    def register_full_backward_hook(self, hook: Any, prepend: bool = False) -> Any:
        return intrinsics.on_backward(hook, self, intrinsics.unknown(), intrinsics.unknown())

    register_backward_hook = register_full_backward_hook

    def register_full_backward_pre_hook(self, hook: Any, prepend: bool = False) -> Any:
        return intrinsics.on_backward(hook, self, intrinsics.unknown())

    def _register_state_dict_hook(self, hook: Any) -> Any:
        intrinsics.may_call(hook)
        self._adapts_saving_ = True
        return intrinsics.unknown()

    register_state_dict_pre_hook = register_state_dict_post_hook = _register_state_dict_hook

    def _register_load_state_dict_pre_hook(self, hook: Any, with_module: bool = False) -> Any:
        return _on_load(
            self, lambda layer, *details: hook(layer, *details) if with_module else hook(*details)
        )

    def register_load_state_dict_pre_hook(self, hook: Any) -> Any:
        return _on_load(self, hook)

    def register_load_state_dict_post_hook(self, hook: Any) -> Any:
        return _on_load(self, lambda layer, *details: hook(layer, intrinsics.unknown()))

    def share_memory(self) -> Any:
        return self


def _on_load(layer: Any, hook: Any) -> Any:
    layer._load_hooks_ = (*layer.__dict__.get("_load_hooks_", ()), hook)
    return intrinsics.unknown()


def _run_loaders(layer: Any) -> None:
    """They may replace or resize its tensors. A hook may have been removed."""
    details = [intrinsics.unknown("it depends on what is loaded") for _ in range(7)]
    for hook in layer.__dict__.get("_load_hooks_", ()):
        if intrinsics.unknown_flag():
            hook(layer, *details)
    layer._load_from_state_dict(*details)
    if intrinsics.overrides(layer, "set_extra_state"):
        layer.set_extra_state(details[0])


class _Hook:
    """Also the handle that removes it."""

    def __init__(self, layer: Module, function: Any, when: str, prepend: bool, with_kwargs: bool) -> None:
        self.layer = layer
        self.function = function
        self.when = when
        self.with_kwargs = with_kwargs
        hooks = layer.__dict__.get("_hooks_", [])
        layer._hooks_ = [self, *hooks] if prepend else [*hooks, self]

    def remove(self) -> None:
        self.layer._hooks_ = [hook for hook in self.layer._hooks_ if hook is not self]

    __getattr__ = intrinsics.unknown_attribute

    def __enter__(self) -> _Hook:
        return self

    def __exit__(self, *details: object) -> None:
        self.remove()
