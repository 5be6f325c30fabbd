"""The intrinsics that serve as the methods of `nn.Module`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapecheck.algebra.dtypes import FLOATING, DType
from shapecheck.algebra.facets import ANY_DEVICE, Device
from shapecheck.algebra.sizes import Poly
from shapecheck.interpreter import unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import elements
from shapecheck.interpreter.natives import define
from shapecheck.interpreter.semantics import attributes, calls, iteration
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    NOT_IMPLEMENTED,
    Instance,
    Items,
    IteratorType,
    List,
    Native,
    Spread,
    Unknown,
    Value,
    alternatives,
    as_items,
)
from shapecheck.libraries.intrinsics import INTRINSICS, intrinsic, raw_intrinsic
from shapecheck.libraries.torch import members
from shapecheck.tensors import checks, layers
from shapecheck.tensors.values import INFO, Tensor, tensor_view


@raw_intrinsic
def call_layer(f: Frame, args: Items, kwargs: dict[Any, Value]) -> Value:
    if args and layers.is_layer(args[0]) and layers.overrides(args[0], "_call_impl"):
        return calls.call(f, attributes.get(f, args[0], "_call_impl"), as_items(args[1:]), kwargs)
    return call_forward(f, args, kwargs)


@raw_intrinsic
def call_forward(f: Frame, args: Items, kwargs: dict[Any, Value]) -> Value:
    if not (args and layers.is_layer(args[0])):
        return NOT_IMPLEMENTED
    return layers.call(f, args[0], as_items(args[1:]), kwargs)


@intrinsic
def add_buffer(f: Frame, layer: Value, name: Value, tensor: Value, persistent: Value = True) -> None:
    if not layers.is_layer(layer) or not isinstance(name, str):
        return attributes.assign_unknown_name(f, layer, name, tensor)
    layers.add_buffer(f, layer, name, persistent)
    return attributes.assign(f, layer, name, tensor_view(tensor) if type(tensor) is Unknown else tensor)


@intrinsic
def add_child(f: Frame, layer: Value, name: Value, child: Value) -> None:
    if not layers.is_layer(layer):
        return
    children = layer.cells.get("_children")
    if isinstance(name, str):
        attributes.assign(f, layer, name, child)
    listed = isinstance(name, str) and name in layers.child_names(layer)
    if type(children) is List and not listed:
        iteration.extend(f, children, ((name, child),))


@intrinsic
def set_children(f: Frame, layer: Value, items: Value) -> None:
    if not layers.is_layer(layer) or type(children := layer.cells.get("_children")) is not List:
        return
    for name in layers.child_names(layer):
        if isinstance(name, str):
            f.write(layer, name, MISSING)
    entries: list[Value] = []
    numbered = True
    for entry in iteration.items_of(f, items):
        numbered &= type(entry) is not Spread
        name = str(len(entries)) if numbered else Unknown(str)
        if numbered:
            f.write(layer, name, entry)
        entries.append(
            Spread((name, entry.item), test=entry.test, count=entry.count)
            if type(entry) is Spread
            else (name, entry)
        )
    f.write(children, ITEMS, as_items(entries))


def _seconds(pairs: Items) -> Items:
    def second(pair: Value) -> Value:
        return pair[1] if type(pair) is tuple else Unknown()

    return as_items(
        [
            Spread(second(pair.item), test=pair.test, count=pair.count)
            if type(pair) is Spread
            else second(pair)
            for pair in pairs
        ]
    )


def _listing(name: str, pairs_of: Callable[..., Items]) -> None:
    """Defines `named_<name>` and `<name>`."""

    def named(f: Frame, layer: Value, *args: Value, **options: Value) -> Value:
        return (
            List(pairs_of(f, layer, *args, **options), IteratorType) if layers.is_layer(layer) else Unknown()
        )

    def plain(f: Frame, layer: Value, recurse: Value = True, **options: Value) -> Value:
        if not layers.is_layer(layer):
            return Unknown()
        if not layers.overrides(layer, f"named_{name}"):
            return List(_seconds(pairs_of(f, layer, recurse=recurse, **options)), IteratorType)
        options = {"recurse": recurse} if name in ("parameters", "buffers") else options
        pairs = calls.call(f, attributes.get(f, layer, f"named_{name}"), (), options)
        return List(_seconds(iteration.items_of(f, pairs)), IteratorType)

    define(f"{INTRINSICS}.named_{name}", Native(f"named_{name}", named))
    define(f"{INTRINSICS}.{name}", Native(name, plain))


def _modules(
    f: Frame,
    layer: Instance,
    memo: Value = None,
    prefix: Value = "",
    remove_duplicate: Value = True,
    recurse: Value = True,
) -> Items:
    if memo is not None or not isinstance(remove_duplicate, bool) or not isinstance(recurse, bool):
        return as_items((Spread((Unknown(str), Unknown())),))
    return layers.named_modules(f, layer, prefix, set(), remove_duplicate) if recurse else ((prefix, layer),)


def _tensors(buffers: bool) -> Callable[..., Items]:
    def pairs(
        f: Frame, layer: Instance, prefix: Value = "", recurse: Value = True, remove_duplicate: Value = True
    ) -> Items:
        checks.run(f, checks.Call("Module.parameters", (layer,)))
        modules = _modules(f, layer, None, prefix, remove_duplicate, recurse)
        return layers.named_tensors(f, modules, buffers=buffers, unique=remove_duplicate is not False)

    return pairs


_listing("children", lambda f, layer, **_: layers.named_children(f, layer, unique=True))
_listing("modules", _modules)
_listing("parameters", _tensors(buffers=False))
_listing("buffers", _tensors(buffers=True))


@intrinsic
def contents(f: Frame, layer: Value) -> Value:
    children = layer.cells.get("_children") if layers.is_layer(layer) else None
    return List(_seconds(children.items)) if type(children) is List else Unknown()


@intrinsic
def move_layer(
    f: Frame, layer: Value, *args: Value, device: Value = None, dtype: Value = None, **options: Value
) -> Value:
    for given in (arg for arg in args if not isinstance(arg, bool)):
        arg = unknowns.collapsed(f.ctx.knowledge, given)
        if type(arg) is Tensor:
            device, dtype = arg.cells[INFO].device, arg.cells[INFO].dtype
        elif type(arg) is DType:
            dtype = arg
        elif isinstance(arg, (Device, str, int, Poly)) or (type(arg) is Unknown and arg.kind):
            device = given
        elif arg is not None:
            # It may be a device, a dtype or a tensor.
            device, dtype = arg if device is None else device, dtype or arg
    if layers.is_layer(layer):
        target = None if device is None else members.as_device(f, device)
        wanted = None if dtype is None else members.as_dtype(f, dtype)
        layers.move(f, layer, target, wanted, keeps_complex="keeps_complex" in options)
        if "memory_format" in options:
            layers.convert(f, layer, lambda info: info.but(strides=None), in_place=True)
        for inner in layers.descendants(layer):
            if layers.overrides(inner, "_apply"):
                _loosen(f, inner)
    return layer


def _loosen(f: Frame, layer: Instance) -> None:
    """An `_apply` of its own may move the plain tensors that torch would leave behind."""
    for inner in layers.descendants(layer):
        for name, value in inner.cells.items():
            held = elements(value.items) if type(value) is List else [value]
            for tensor in (option for item in held for option in alternatives(item)):
                if type(tensor) is Tensor and not tensor.parameter and not layers.is_buffer(inner, name):
                    info = tensor.cells[INFO]
                    dtype = info.dtype if info.dtype.outside(FLOATING) else info.dtype | FLOATING
                    f.write(tensor, INFO, info.but(device=ANY_DEVICE, dtype=dtype))


@intrinsic
def set_training(f: Frame, layer: Value, mode: Value = True) -> Value:
    inside = list(layers.descendants(layer)) if layers.is_layer(layer) else []
    for inner in inside:
        f.write(inner, "training", mode)
    if inside and mode is not True:
        checks.run(f, checks.Call("Module.eval", (layer,)))
    reached: set[Instance] = set()
    for inner in inside[1:]:
        if inner not in reached and layers.overrides(inner, "train"):
            reached.update(layers.descendants(inner))
            calls.call_guarded(f, attributes.get(f, inner, "train"), (mode,), {})
    return layer


@intrinsic
def set_requires_grad(f: Frame, layer: Value, requires_grad: Value = True) -> Value:
    flag = requires_grad if isinstance(requires_grad, bool) else None
    if layers.is_layer(layer):
        layers.convert(f, layer, lambda info: info.but(grad=flag) if info.leaf else info, in_place=True)
    return layer
