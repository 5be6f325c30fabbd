"""The attributes of builtin values, and those that a class inherits from a builtin base."""

from __future__ import annotations

from collections.abc import Set

from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly
from shapecheck.interpreter import natives
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.semantics import attributes, calls, havoc, iteration
from shapecheck.interpreter.values import (
    CONSTANTS,
    MISSING,
    Choice,
    Class,
    Descriptor,
    Dict,
    Foreign,
    Generator,
    Instance,
    IteratorType,
    List,
    Method,
    Module,
    Mutable,
    Native,
    Test,
    Unknown,
    Value,
)
from shapecheck.source import syntax


def of_value(f: Frame, owner: Value, name: str) -> Value:
    if type(owner) in (List, Dict, tuple, Shape):
        return _of_container(f, owner, name)
    if type(owner) in CONSTANTS or type(owner) is Foreign:
        if name == "__class__" or not hasattr(owner.value if type(owner) is Foreign else owner, name):
            return type(owner) if name == "__class__" else MISSING
        from shapecheck.interpreter.stdlib.pure import member

        return member(owner, name)
    if type(owner) is slice:
        return getattr(owner, name) if name in ("start", "stop", "step") else Unknown()
    if type(owner) is Descriptor:
        return _of_descriptor(owner, name)
    if type(owner) is Generator and name in ("send", "__next__", "next"):
        # A loader's iterator had `next` until torch 1.13.
        return Method(natives.find("builtins.generator.send"), owner)
    if isinstance(owner, type):
        return _of_type(owner, name)
    if type(owner) is Poly:
        return Unknown() if hasattr(int, name) else MISSING
    if type(owner) is Native and name == "__name__":
        return owner.name.rpartition(".")[2]
    return Choice(Test(), Unknown(name=name), MISSING)


def _family(kind: type) -> str:
    return "dict" if issubclass(kind, dict) else "set" if issubclass(kind, Set) else "list"


def _of_container(f: Frame, owner: Value, name: str) -> Value:
    kind = owner.type if isinstance(owner, (List, Dict)) else tuple
    if type(owner) is Shape and name == "numel":
        return Native(name, lambda f: iteration.extent(owner.numel))
    if name == "__class__":
        return kind
    if kind is IteratorType:
        return Method(natives.find("builtins.next"), owner) if name == "__next__" else MISSING
    if not hasattr(kind, name):
        return MISSING
    if kind is range:
        return Unknown()
    if name in syntax.MUTATORS:
        havoc.before_change(f, owner)
    method = natives.find(f"{_family(kind)}.{name}") or natives.find(f"object.{name}")
    return Method(method or Unknown(name=name), owner)


def _of_type(cls: type, name: str) -> Value:
    if name in ("__name__", "__qualname__", "__module__"):
        return str(getattr(cls, name))
    if not hasattr(cls, name):
        return MISSING
    if cls is str:
        return Native(name, lambda f, text, *args: _call_member(f, text, name, args))
    container = issubclass(cls, (dict, set, list))
    method = natives.find(f"{_family(cls)}.{name}") if container else None
    if method and name != "fromkeys":
        return Native(
            name, lambda f, owner, *args, **kwargs: method.function(f, _payload(owner), *args, **kwargs)
        )
    return method or natives.find(f"object.{name}") or Unknown(name=name)


def _call_member(f: Frame, owner: Value, name: str, args: tuple[Value, ...]) -> Value:
    return calls.call(f, attributes.get(f, _payload(owner), name), args, {})


def _payload(value: Value) -> Value:
    return value.payload if type(value) is Instance and value.payload is not MISSING else value


def _of_descriptor(owner: Descriptor, name: str) -> Value:
    if name == "setter":
        return Native(name, lambda f, function: Descriptor(owner.kind, owner.function, function))
    if name == "deleter":
        return Native(name, lambda f, function: owner)
    return {"fget": owner.function, "__func__": owner.function, "fset": owner.setter}.get(name, MISSING)


def of_instance(f: Frame, owner: Instance, name: str) -> Value:
    """What an instance has from `object`, or from the builtin that it extends."""
    method = natives.find(f"object.{name}") if name.startswith("__") else None
    if owner.payload is not MISSING and name not in ("__setattr__", "__delattr__", "__getattribute__"):
        value = (
            of_value(f, owner.payload, name)
            if type(owner.payload) in (List, Dict) or method is None
            else MISSING
        )
        if value is not MISSING:
            return value
    if name == "__init__" and type(owner.cls) is Class and not owner.cls.complete:
        return Unknown(name=name)
    return MISSING if method is None else Method(method, owner)


def of_class(cls: Class, name: str) -> Value:
    for base in cls.mro:
        if isinstance(base, type) and hasattr(base, name):
            return _of_type(base, name)
    return (natives.find(f"object.{name}") if name.startswith("__") else None) or MISSING


def view_of(owner: Mutable) -> Dict:
    """`__dict__`: the same cells, seen as a dict."""
    if type(owner) is Module and not owner.lazy:
        owner.done.update(owner.cells)
    view = Dict(owner.cells)
    view.born = owner.born
    return view
