"""The parts of `nn.Module` that run too often to be interpreted. The rest is in `stubs/torch/nn/module.py`.

A layer is an ordinary instance. Its parameters are among its attributes, a cell ("buffer", name)
marks a buffer, and `_children` lists its (name, layer) pairs in order.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import Any, TypeGuard

from shapecheck.algebra.dtypes import ANY_DTYPE, FLOATING, INEXACT, DType
from shapecheck.algebra.errors import GradientError
from shapecheck.algebra.facets import ANY_DEVICE, Device
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import concatenate, elements, only_if
from shapecheck.interpreter.semantics import attributes, calls, flow, havoc, mappings
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    OPEN,
    Choice,
    Class,
    Instance,
    Items,
    List,
    Spread,
    Unknown,
    Value,
    alternatives,
    any_items,
    as_items,
)
from shapecheck.tensors import checks, ops, reporting
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import INFO, Tensor

BASE_MODULE = "shapecheck.stubs.torch.nn.module"
# The key of a setting: every layer has a hook that may change its input or its result.
GLOBAL_HOOKS = "global hooks"
# The key of a cell: the layers that share this one's parameters, buffers, children and hooks.
_TWINS = ("twins", None)
_CONVERTERS = ("move_layer", "float", "double", "half", "bfloat16", "type", "_apply")
_REBUILDERS = ("add_", "register_", "set_submodule", "apply", "append", "extend", "insert", "update", "pop")
_MAKE_NEW = frozenset(("add", "sub", "mul", "div", "cat", "clamp", "clone", "detach", "from_numpy", "tensor"))


def is_layer(value: Value) -> TypeGuard[Instance]:
    return type(value) is Instance and type(value.cls) is Class and value.cls.hooks is not None


def overrides(layer: Instance, name: str) -> bool:
    """Whether code other than torch's gives the layer this method."""
    return any(
        type(base) is Class and name in base.cells and not base.module.source.internal
        for base in (layer.cls.mro if type(layer.cls) is Class else ())
    )


def prepare(f: Frame, layer: Instance) -> None:
    ctx = f.ctx
    ctx.control.unroll_signals += 1
    ctx.budget.probe_limit = 0
    layer.cells.update(_children=List(), training=True)
    if type(layer.cls) is Class and layer.cls.module.source is ctx.source and not ctx.without_caller:
        state_of(f).idle_layers[layer] = None


def call(f: Frame, layer: Instance, args: Items, kwargs: dict[Any, Value]) -> Value:
    state_of(f).idle_layers.pop(layer, None)
    if (OPEN in layer.cells and "_children" not in layer.cells) or GLOBAL_HOOKS in f.ctx.settings.cells:
        return calls.opaque(
            f, Unknown(why=("the layer was changed by code that was not followed", f.site)), args, kwargs
        )
    name = "_call_with_hooks_" if "_hooks_" in layer.cells else "forward"
    forward = attributes.get(f, layer, name)
    result = call_or_reuse(f, layer, args, kwargs, lambda: calls.call(f, forward, args, kwargs))
    if not f.source.internal:
        checks.run(f, checks.Call("Module.__call__", (layer,)))
    if f.ctx.observer:
        f.ctx.observer.layer_called(f, layer, args, kwargs, result)
    return result


def call_or_reuse(
    f: Frame, callee: Value, args: Items, kwargs: dict[Any, Value], evaluate: flow.Action
) -> Value:
    """Calls repeat in loops, so there they go through `reuse/`."""
    ctx = f.ctx
    if not ctx.control.loops or ctx.imports.lazy_depth or type(args) is not tuple:
        return evaluate()
    # There an unknown's device is read from what it was computed from, which a summary does not keep.
    if ctx.without_caller and ctx.scenario.device:
        return evaluate()
    if ctx.observer and ctx.observer.sees_every_call:
        return evaluate()
    result: Value = _reuse().call(f, callee, args, kwargs, evaluate)
    return result


@cache
def _reuse() -> Any:
    return import_module("shapecheck.tensors.reuse.calls")


def make_twins(f: Frame, layer: Instance, copy: Instance) -> None:
    """After `copy.copy`, two layers share the dicts in which torch keeps what is registered."""
    twins = (*_twins_of(layer), copy) if _TWINS in layer.cells else (layer, copy)
    for twin in twins:
        f.write(twin, _TWINS, twins)


def _twins_of(layer: Instance) -> list[Instance]:
    groups = alternatives(layer.cells.get(_TWINS, ()))
    return list(
        dict.fromkeys(twin for group in groups if type(group) is tuple for twin in group if is_layer(twin))
    )


def store(f: Frame, layer: Instance, key: Any, value: Value) -> None:
    """Writes something that is registered."""
    for twin in _twins_of(layer) or (layer,):
        f.write(twin, key, value)


def _is_registered(layer: Instance, name: str, value: Value) -> bool:
    held = (*alternatives(value), *alternatives(layer.cells.get(name)))
    is_member = any(is_layer(each) or (type(each) is Tensor and each.parameter) for each in held)
    return is_member or is_buffer(layer, name) or name == "_hooks_"


def register(f: Frame, layer: Instance, name: str, value: Value) -> None:
    """Keeps the lists of buffers and children in step with an assignment to an attribute."""
    if type(value) is Tensor and value.parameter == "buffer":
        value.parameter = False
        add_buffer(f, layer, name, value.cells.get("persistent", True))
    elif type(value) is Tensor and not value.parameter and name in layer.cells:
        _refuse_as_parameter(f, name, layer.cells[name], value)
    if type(value) is Tensor and not value.parameter:
        checks.run(f, checks.Call("Module.__setattr__", (layer, name, value)))
    if _TWINS in layer.cells and _is_registered(layer, name, value):
        for twin in _twins_of(layer):
            if twin is not layer:
                f.write(twin, name, value)
    if type(value) not in (Instance, Choice) and type(layer.cells.get(name)) not in (
        Instance,
        Choice,
        Unknown,
    ):
        return
    children = layer.cells.get("_children")
    if type(children) is not List:
        return
    entries = _child_entries(name, value)
    places = (
        [
            place
            for place, pair in enumerate(elements(children.items))
            if type(pair) is tuple and pair[0] == name
        ]
        if name in layer.cells
        else []
    )
    if places:
        entries = entries or (((name, value),) if type(value) is Unknown else ())
        items = children.items
        f.write(children, ITEMS, as_items((*items[: places[0]], *entries, *items[places[-1] + 1 :])))
    elif entries:
        f.write(children, ITEMS, concatenate(children.items, entries))


def _refuse_as_parameter(f: Frame, name: str, old: Value, new: Tensor) -> None:
    by_statement = type(f.node) is ast.Attribute and not f.source.internal and not f.ctx.without_caller
    # A conversion may give back the parameter itself.
    is_new = isinstance(new.origin, ops.Origin) and (
        new.origin.name in _MAKE_NEW or (not new.origin.inputs and new.origin.name != ops.FROM_ANNOTATION)
    )
    if by_statement and is_new and type(old) is Tensor and old.parameter is True and not new.cls:
        hint = "wrap it in nn.Parameter, or use copy_ under torch.no_grad()"
        error = GradientError(
            "is a parameter, and cannot be assigned a plain tensor", hint=hint, raises=TypeError
        )
        reporting.fail(f, error, f".{name}", [new], about_layer=False)


def _child_entries(name: str, value: Value) -> Items:
    if type(value) is Choice and not all(map(is_layer, alternatives(value))):
        sides = ((value.test, value.then), (~value.test, value.otherwise))
        return as_items([only_if(test, entry) for test, arm in sides for entry in _child_entries(name, arm)])
    return ((name, value),) if type(value) is Choice or is_layer(value) else ()


def add_buffer(f: Frame, layer: Instance, name: str, persistent: Value = True) -> None:
    store(f, layer, ("buffer", name), persistent)


def is_buffer(layer: Instance, name: str) -> bool:
    return ("buffer", name) in layer.cells


def named_children(f: Frame, layer: Instance, *, unique: bool = False) -> Items:
    children = layer.cells.get("_children")
    if type(children) is not List:
        return any_items()
    # An attribute that we know nothing of may be a layer, and its place among the others is lost.
    unseen = OPEN in layer.cells or any(
        type(value) is Unknown and value.kind is None and value.why and name not in child_names(layer)
        for name, value in layer.cells.items()
    )
    extra = (Spread((Unknown(str), Unknown())),) if unseen else ()
    pairs = [pair for pair in children.items if type(pair) is not tuple or pair[1] is not None]
    if unique:
        firsts = {id(pair[1]) if type(pair) is tuple else id(pair): pair for pair in reversed(pairs)}
        pairs = [pair for pair in pairs if firsts[id(pair[1]) if type(pair) is tuple else id(pair)] is pair]
    return as_items((*extra, *pairs, *extra))


def child_names(layer: Instance) -> list[Value]:
    children = layer.cells.get("_children")
    return (
        [pair[0] for pair in elements(children.items) if type(pair) is tuple]
        if type(children) is List
        else []
    )


def descendants(layer: Instance) -> Iterator[Instance]:
    """The layer, and every layer that may be inside it."""
    pending, seen = [layer], {layer}
    while pending:
        layer = pending.pop()
        yield layer
        children = layer.cells.get("_children")
        for pair in elements(children.items) if type(children) is List else ():
            for child in alternatives(pair[1]) if type(pair) is tuple else ():
                if is_layer(child) and child not in seen:
                    seen.add(child)
                    pending.append(child)


def named_modules(f: Frame, layer: Value, prefix: Value, seen: set[Instance], unique: bool = True) -> Items:
    """(path, layer) pairs, in torch's order. Unless `unique`, a shared layer is there under each path."""
    layer = f.resolve(layer)
    if type(layer) is Choice:
        sides = ((layer.test, layer.then), (~layer.test, layer.otherwise))
        return as_items(
            [
                only_if(test, entry)
                for test, arm in sides
                for entry in named_modules(f, arm, prefix, seen, unique)
            ]
        )
    if not is_layer(layer):
        return () if layer is None else as_items((Spread((Unknown(str), Unknown())),))
    if layer in seen:
        return ()
    seen.add(layer)
    f.ctx.budget.spend()
    entries: list[Value] = [(prefix, layer)]
    for entry in named_children(f, layer):
        name, child = pair_in(entry)
        inner = named_modules(f, child, joined_path(prefix, name), seen if unique else set(seen), unique)
        entries += (_under(entry, item) for item in inner)
    return as_items(entries)


def pair_in(entry: Value) -> tuple[Value, Value]:
    """The name and the layer or tensor in an entry of a listing."""
    pair = entry.item if type(entry) is Spread else entry
    return (pair[0], pair[1]) if type(pair) is tuple else (Unknown(str), Unknown())


def _under(outer: Value, entry: Value) -> Value:
    """An entry that is there only as often as an outer one is."""
    if type(outer) is not Spread:
        return entry
    return (
        only_if(outer.test, entry) if outer.test else Spread(entry.item if type(entry) is Spread else entry)
    )


def joined_path(prefix: Value, name: Value) -> Value:
    if not (isinstance(prefix, str) and isinstance(name, str)):
        return Unknown(str)
    return f"{prefix}.{name}" if prefix else name


def named_tensors(f: Frame, modules: Items, *, buffers: bool, unique: bool = True) -> Items:
    """The (path, tensor) pairs of parameters or buffers in these (path, layer) pairs."""
    entries: list[Value] = []
    seen = set()
    for entry in modules:
        prefix, layer = pair_in(entry)
        if not is_layer(layer) or OPEN in layer.cells:
            entries.append(Spread((Unknown(str), Unknown())))
            continue
        for name, value in layer.cells.items():
            if type(value) not in (Tensor, Choice, Unknown) or not isinstance(name, str):
                continue
            owner = layer
            present = _holds(
                f, value, lambda tensor: is_buffer(owner, name) if buffers else tensor.parameter is True
            )
            if present is not False and not (unique and value in seen):
                seen.add(value)
                path, tensor = (
                    joined_path(prefix, name),
                    flow.without(f, flow.without(f, value, MISSING), None),
                )
                if type(path) is Unknown:
                    # A test of the name is then a test of which tensor this is.
                    path = Unknown(str, alternatives(tensor), why=("its layer's name is not known", f.site))
                pair = path, tensor
                entries.append(_under(entry, pair if present is True else only_if(present, pair)))
    return as_items(entries)


def _holds(f: Frame, value: Value, wanted: Callable[[Tensor], bool]) -> Any:
    kept = flow.map_choice(
        f, value, lambda option: option if type(option) is Tensor and wanted(option) else MISSING
    )
    return mappings.presence(f, kept)


def convert(
    f: Frame, layer: Instance, change: Callable[[TensorInfo], TensorInfo], *, in_place: bool = False
) -> None:
    """`Module._apply`: a parameter changes in place, a buffer is replaced, and other tensors stay behind."""
    for inner in descendants(layer):
        f.ctx.budget.steps -= 1
        for name, value in list(inner.cells.items()):
            if type(value) is not Tensor and type(value) is not Choice:
                continue
            buffer = is_buffer(inner, name)

            def converted(tensor: Value, buffer: bool = buffer) -> Value:
                if type(tensor) is not Tensor or not (buffer or tensor.parameter):
                    return tensor
                info = tensor.cells[INFO]
                new = change(info)
                if new is not info and buffer and not in_place:
                    return Tensor(change(ops.info_of(f, tensor)), tensor.origin)
                if new is not info:
                    f.write(tensor, INFO, new)
                return tensor

            new_value = flow.map_choice(f, value, converted)
            if buffer and new_value is not value:
                store(f, inner, name, new_value)


def move(
    f: Frame,
    layer: Instance,
    device: Device | None,
    dtype: DType | None,
    *,
    in_place: bool = False,
    keeps_complex: bool = False,
) -> None:
    converted = FLOATING if keeps_complex else INEXACT

    def change(info: TensorInfo) -> TensorInfo:
        new = info.dtype
        if dtype and not info.dtype.outside(converted):
            new = (
                (dtype & INEXACT) | (info.dtype - converted)
                if dtype is not ANY_DTYPE
                else info.dtype | FLOATING
            )
        if new is info.dtype and device in (None, info.device):
            return info
        return info.but(
            dtype=new, device=device or info.device, values=info.values if new is info.dtype else None
        )

    convert(f, layer, change, in_place=in_place)


def forget_devices(f: Frame, layer: Instance) -> None:
    """A trainer that is given a model may move it."""
    move(f, layer, ANY_DEVICE, None, in_place=True)


def lose_track_of(f: Frame, member: Value) -> None:
    """A parameter or a layer that is registered under an unknown name moves with its owner, unseen."""
    for each in alternatives(member):
        if is_layer(each):
            move(f, each, ANY_DEVICE, ANY_DTYPE, in_place=True)
        elif type(each) is Tensor and each.parameter:
            for tensor in (each, *(tensor for tensor, _ in each.members)):
                info = tensor.cells[INFO]
                f.write(tensor, INFO, info.but(device=ANY_DEVICE, dtype=info.dtype | FLOATING))


def after_unseen_method(f: Frame, layer: Instance, name: str, *, given: bool) -> None:
    """Opaque code may have called one of torch's methods, given by the name of its stub or its intrinsic."""
    if name in _CONVERTERS:
        move(f, layer, ANY_DEVICE, ANY_DTYPE, in_place=True)
    elif name in ("set_training", "eval"):
        mode = Unknown(bool)
        for inner in descendants(layer):
            f.write(inner, "training", mode)
    elif name == "set_requires_grad":
        convert(f, layer, lambda info: info.but(grad=None), in_place=True)
    elif given and name.startswith(_REBUILDERS):
        havoc.forget(f, [layer])
