"""What a function that is visited without a caller may assume: only what nothing could have changed."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Collection, Iterator

from shapecheck import limits
from shapecheck.algebra.dtypes import ANY_DTYPE
from shapecheck.algebra.sizes import fresh
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import elements
from shapecheck.interpreter.protocols import Havoc
from shapecheck.interpreter.semantics import functions, havoc
from shapecheck.interpreter.values import (
    MISSING,
    OPEN,
    Choice,
    Class,
    Descriptor,
    Dict,
    Function,
    Instance,
    Lazy,
    List,
    Number,
    Test,
    Unknown,
    Value,
    alternatives,
    any_items,
)
from shapecheck.source import syntax
from shapecheck.source.effects import CONTENTS, Changes, all_functions, assigned_from_outside
from shapecheck.tensors import layers, placement
from shapecheck.tensors.annotations import fields
from shapecheck.tensors.values import INFO, Tensor, tensor_view


def is_worth_visiting(f: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether there is more to it than a docstring and one plain statement."""
    body = [inner for inner in node.body if not isinstance(getattr(inner, "value", None), ast.Constant)]
    if len(body) != 1 or node.returns or any(arg.annotation for arg in node.args.args):
        return True
    return not isinstance(body[0], (ast.Pass, ast.Raise))


def arguments(f: Frame, function: Function, receiver: Value) -> dict[str, Value]:
    parameters = functions.parameters_of(function)
    annotations = {
        arg.arg: None if _may_be_a_list(function.node, arg) else arg.annotation
        for arg in syntax.parameters(function.node)
    }
    values = {
        name: _argument(f, name, annotations[name], parameters.defaults.get(name)) for name in parameters.all
    }
    if receiver is not MISSING and parameters.positional:
        values[parameters.positional[0]] = receiver
    if parameters.rest:
        values[parameters.rest] = List(any_items(), tuple)
    if parameters.keywords:
        values[parameters.keywords] = Dict({OPEN: True})
    return values


def _may_be_a_list(function: ast.AST, arg: ast.arg) -> bool:
    """People write `Tensor` for a list of them too. Such an argument is only ever asked for one item."""
    if not (arg.annotation and syntax.dotted_name(arg.annotation).endswith("Tensor")):
        return False
    nodes = list(ast.walk(function))
    uses = {node for node in nodes if type(node) is ast.Name and node.id == arg.arg}
    picked = (node for node in nodes if type(node) is ast.Subscript)
    return uses <= {node.value for node in picked if type(node.slice) in (ast.Constant, ast.Name)}


def _argument(f: Frame, name: str, annotation: ast.expr | None, default: ast.expr | None) -> Value:
    """Its value is unknown. Its annotation, or else its default, may tell its type."""
    if (record := fields.from_annotation(f, name, annotation, _argument)) is not MISSING:
        return record
    why = (f"{name} is an argument", (f.source, f.node))
    kind = (syntax.dotted_name(annotation) or "other") if annotation else ""
    constant = default.value if isinstance(default, ast.Constant) else MISSING
    if constant is None:
        kind = ""
    elif (type(constant) is float and kind in ("", "int")) or (not kind and type(constant) in (int, bool)):
        kind = "bool" if type(constant) is bool else "float"
    if kind == "int":
        return fresh(name, minimum=None)
    unknown = Unknown({"bool": bool, "float": Number, "str": str}.get(kind), name=name, why=why)
    if kind.rpartition(".")[2] in ("Tensor", "FloatTensor", "LongTensor", "BoolTensor"):
        return tensor_view(unknown)
    return unknown


def forget_changing_globals(top: Frame) -> None:
    """A function may run at any time, so it can rely only on the globals that never change."""
    module, source = top.scope, top.source
    top.node = top.node or source.tree.body[0]
    changes = [source.derive(Changes, node) for node in (source.tree, *source.derive(all_functions, None))]
    bindings = Counter(syntax.bound_names(source.tree.body))
    rebound = {name for change in changes for name in change.globals}
    changed = {name for change in changes for name in change.objects}
    assigned = {name for change in changes for _, name in change.other_attributes}
    for name, value in list(module.cells.items()):
        kind = type(value)
        if kind is Lazy or not isinstance(name, str):
            continue
        if kind is Class:
            for attribute in assigned & value.cells.keys():
                top.write(value, attribute, Unknown(name=attribute))
        # The top level changes its tensors and layers in ways that its text does not show.
        holds_state = kind is Tensor or (kind is Instance and (layers.is_layer(value) or name in changed))
        if name in rebound or holds_state or (kind in (List, Dict) and name in changed):
            top.write(module, name, Unknown(name=name, why=(f"the global {name} may change", top.site)))
        elif bindings[name] > 1 and kind not in (Function, Class, Choice):
            top.write(
                module,
                name,
                Unknown(name=name, why=(f"the global {name} is assigned more than once", top.site)),
            )
        elif kind is Instance:
            forget_mutable_fields(top, value)
    for name in rebound - module.cells.keys():
        top.write(module, name, Unknown(name=name))


def forget_mutable_fields(
    f: Frame, instance: Instance, *, during_init: Collection[ast.AST] = (), keep_facets: bool = False
) -> None:
    """Makes unknown what may have changed in an object, and in those that it holds, since it was built."""
    assigned = set(f.ctx.source.derive(assigned_from_outside, None))
    if _is_empty_container(instance):
        havoc.forget(f, [instance.cells["_children"]], Havoc.ORDINARY)
    pending, seen = [("", instance)], {instance}
    while pending and len(seen) < limits.MUTABLE_OBJECTS:
        held_as, owner = pending.pop()
        if type(owner.cls) is not Class:
            continue
        # A layer of torch's is one of many with its attributes, so it must be the one that was named.
        named = held_as.isidentifier() and owner.cls.module.source.internal
        from_outside = {name for holder, name in assigned if not named or holder in (None, held_as)}
        replaced, changed = _changed_by_methods(f, owner.cls, during_init, assigned)
        replaced.update(name for name, value in owner.cells.items() if _is_placeholder(name, value))
        if CONTENTS in changed and type(owner.payload) in (List, Dict):
            havoc.forget(f, [owner.payload], Havoc.ORDINARY)
        for name in replaced | changed | (from_outside & owner.cells.keys()):
            value = owner.cells.get(name, MISSING)
            if name in changed and type(value) in (List, Dict):
                # Another object may hold it too.
                havoc.forget(f, [value], Havoc.ORDINARY)
            if name in replaced or name in from_outside or type(value) is not Tensor:
                _forget_attribute(f, owner, name, value)
        for value in list(owner.cells.values()):
            # Such a list is there to be filled, perhaps by an object that we no longer track.
            if (
                type(value) is List
                and value.type is list
                and any(map(_is_plain_tensor, elements(value.items)))
            ):
                havoc.forget(f, [value], Havoc.ORDINARY)
        if owner.cls.hooks:
            f.write(owner, "training", Unknown(bool, name="training"))
        for name, value in _held(owner):
            if type(value) is Instance and value not in seen:
                seen.add(value)
                pending.append((name, value))
            elif type(value) is Tensor:
                info = value.cells[INFO]
                f.write(
                    value,
                    INFO,
                    info.but(values=None, bounds=None, grad=None if value.parameter else info.grad),
                )
    if layers.is_layer(instance) and not keep_facets:
        layers.move(f, instance, placement.scenario_device(f), ANY_DTYPE, in_place=True)
    elif layers.is_layer(instance):
        layers.forget_devices(f, instance)


def _is_placeholder(name: str, value: Value) -> bool:
    """An empty tensor, or a `device` of None, is there to be replaced by code that we do not see."""
    return (type(value) is Tensor and value.cells[INFO].shape == (0,)) or (name == "device" and value is None)


def _is_empty_container(instance: Instance) -> bool:
    """A subclass of `ModuleList` or the like that builds no layer gets them from its callers."""
    if not (layers.is_layer(instance) and type(instance.cls) is Class):
        return False
    return (
        _inherits(instance.cls, "__setitem__")
        and getattr(instance.cells.get("_children"), "items", None) == ()
    )


def _is_plain_tensor(value: Value) -> bool:
    return type(value) is Tensor and not value.parameter


def _forget_attribute(f: Frame, owner: Instance, name: str, value: Value) -> None:
    assert type(owner.cls) is Class
    if any(type(getattr(base, "cells", {}).get(name)) in (Descriptor, Lazy) for base in owner.cls.mro):
        return
    unknown = Unknown(name=name, why=(f"self.{name} is assigned outside __init__", f.site))
    f.write(
        owner,
        name,
        Choice(Test(), unknown, MISSING) if value is MISSING and not _inherits(owner.cls, name) else unknown,
    )


def _inherits(cls: Class, name: str) -> bool:
    return any(name in getattr(base, "cells", ()) for base in cls.mro)


def _held(owner: Instance) -> Iterator[tuple[str, Value]]:
    """Each with the name that it is held under, if it has one."""
    for name, value in list(owner.cells.items()):
        for item in elements(value.items) if type(value) is List else [(name, value)]:
            key, held = item if type(item) is tuple and len(item) == 2 else ("", item)
            yield from ((key if isinstance(key, str) else "", option) for option in alternatives(held))


def is_stand_in(default: object) -> bool:
    """A default such as `vocab_size=-1` or `widths=()` is there for each caller or subclass to replace."""
    return default <= 0 if type(default) is int else type(default) in (tuple, list) and not default


def leave_to_subclasses(f: Frame, cls: Class) -> None:
    """A class may be a base that works only as its subclasses complete it."""
    heirs = [other for other in f.ctx.classes.values() if cls in other.mro[1:]]
    for name, value in list(cls.cells.items()):
        is_hook = (
            type(value) is Function and _passes_through(value) and any(name in heir.cells for heir in heirs)
        )
        if is_stand_in(value) or is_hook:
            f.write(cls, name, Unknown(name=name, why=(f"a subclass may set {name}", f.site)))


def _passes_through(function: Function) -> bool:
    match function.node.body:
        case [ast.Return(ast.Name())] | [ast.Expr(ast.Constant()), ast.Return(ast.Name())]:
            return True
    return False


def _changed_by_methods(
    f: Frame, cls: Class, during_init: Collection[ast.AST], nested: set[tuple[str | None, str]]
) -> tuple[set[str], set[str]]:
    """The attributes that a method other than `__init__` assigns, and those whose contents it changes.

    Adds what the methods assign on the objects inside to `nested`.
    """
    replaced: set[str] = set()
    changed: set[str] = set()
    # A base class's methods run on its subclasses' instances too.
    heirs = (other for other in f.ctx.classes.values() if cls in other.mro[1:])
    for base in (*cls.mro, *heirs):
        if type(base) is not Class or not base.node or base.module.source.internal:
            continue
        source = base.module.source
        for method in base.node.body:
            if (
                not isinstance(method, ast.FunctionDef)
                or method.name.endswith("init__")
                or method in during_init
            ):
                continue
            # A library's `reset_classifier` runs only if it is asked for.
            optional = f.ctx.is_library(source) and not method.name.startswith(("_", "forward"))
            changes = source.derive(Changes, method)
            if not optional or f".{method.name}" in f.ctx.source.text:
                nested.update(pair for pair in changes.other_attributes if pair[0])
                replaced |= changes.own_attributes
                changed |= changes.own_contents
    return replaced, changed
