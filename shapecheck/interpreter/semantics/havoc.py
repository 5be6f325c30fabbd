"""Havoc: making unknown whatever may have been changed by code that we cannot see, or did not follow."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

from shapecheck.interpreter import externals, files
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.protocols import PROTOCOLS, Havoc, array_protocol
from shapecheck.interpreter.semantics import attributes
from shapecheck.interpreter.values import (
    ITEMS,
    MISSING,
    OPEN,
    Choice,
    Class,
    Descriptor,
    Dict,
    External,
    Function,
    Generator,
    Instance,
    Items,
    Lazy,
    List,
    Marker,
    Method,
    Mutable,
    Native,
    Scope,
    Spread,
    Unknown,
    Value,
    any_items,
)
from shapecheck.source import syntax
from shapecheck.source.effects import Effects
from shapecheck.source.stubs import closest

_MAX_ANCESTORS = _MAX_CALLBACKS = 8
_CALLBACKS = Marker("callbacks")
_PATCHERS = frozenset(("patch", "object", "setattr"))


def after_unseen_call(f: Frame, callee: Value, name: str, values: Sequence[Value]) -> None:
    origin = origin_of(callee) if type(callee) is Unknown else name
    after_callbacks(f, _held_callbacks(callee))
    if type(callee) is Unknown and callee.parents and type(receiver := callee.parents[0]) is Unknown:
        receiver.members[_CALLBACKS] = (*_callbacks_of(receiver), *_functions(values))[-_MAX_CALLBACKS:]
    if closest(origin, externals.manifest_of(f, origin).inert):
        after_callbacks(f, values)
        return
    files.may_write(f, values)
    if type(callee) is Unknown and name in syntax.MUTATORS:
        before_change(f, callee)
    if name.rpartition(".")[2] in _PATCHERS:
        _forget_patched(f, values)
    if type(callee) is Unknown and callee.parents and type(callee.parents[0]) is Unknown:
        forget_members(f, callee.parents[0], written=False)
    forget(f, values, f.ctx.domain.havoc_level(name))


def before_change(f: Frame, container: Value) -> None:
    """A change to a summary, or to a part of it, is a change to one of those that it stands for."""
    for value in _ancestry(container):
        if covered := getattr(value, "covered", None):
            forget(f, covered, Havoc.CONTAINERS)


def _ancestry(value: Value) -> Iterator[Value]:
    """`a.b(x).c`, `a.b(x)`, `a.b` and `a`, for an unknown that was made in that way."""
    for _ in range(_MAX_ANCESTORS):
        yield value
        if type(value) is not Unknown or not value.parents:
            return
        value = value.parents[0]


def origin_of(value: Value) -> str:
    """The dotted name that an unknown comes from, as a logger does from `logging.getLogger`."""
    *_, root = _ancestry(value)
    return root.name if isinstance(root, (External, Native)) else ""


def _functions(values: Iterable[Value]) -> Iterator[Value]:
    return (value for value in values if type(value) in (Function, Method))


def _callbacks_of(unknown: Unknown) -> Iterable[Value]:
    """The functions that it was made with, or that its methods were given."""
    return unknown.members.get(_CALLBACKS) or _functions(unknown.parents[1:])


def _held_callbacks(callee: Value) -> Iterator[Value]:
    """What unseen code was given earlier and may call now; and an object whose unseen base it belongs to."""
    for value in _ancestry(callee):
        if type(value) is Unknown and value is not callee:
            yield from _callbacks_of(value)
    owner = callee.parents[0] if type(callee) is Unknown and len(callee.parents) == 1 else None
    if type(owner) is Instance and type(owner.cls) is Class and not owner.cls.complete:
        yield from (Method(method, owner) for method in _own_methods(owner.cls))


def _own_methods(cls: Class) -> Iterator[Function]:
    for base in cls.mro:
        if type(base) is Class and not base.module.lazy:
            methods = (value for value in base.cells.values() if type(value) is Function)
            yield from (method for method in methods if method.name != "__init__")


def after_callbacks(f: Frame, values: Iterable[Value]) -> None:
    """Unseen code may call the functions among these values, any number of times."""
    for value in list(values):
        function, receiver = (value.function, value.receiver) if type(value) is Method else (value, None)
        _after_method(f, function, receiver)
        if type(function) is Function and type(receiver) is Instance:
            _forget_changed_attributes(f, function, receiver)
        elif type(receiver) in (List, Dict):
            forget(f, [receiver], Havoc.ORDINARY)
        if type(function) is Function:
            forget(f, [function], Havoc.CONTAINERS)


def _after_method(f: Frame, function: Value, receiver: Value, *, given: bool = True) -> None:
    """What a stub's method does to an object with hooks is known to the hooks, and not from its text."""
    is_of_stub = type(function) is not Function or function.scope.module.source.internal
    if (
        isinstance(function, (Native, Function))
        and is_of_stub
        and type(receiver) is Instance
        and (hooks := attributes.hooks_of(receiver))
    ):
        hooks.after_method(f, receiver, function.name, given=given)


def after_finalizer(f: Frame, value: Value) -> None:
    """`__del__` runs when the last reference goes, and we do not count references."""
    cls = value.cls if type(value) is Instance else None
    if type(cls) is Class and not cls.module.lazy:
        after_callbacks(f, [attributes.inherited(f, cls, "__del__")])


def _forget_changed_attributes(f: Frame, method: Function, owner: Instance) -> None:
    pending, seen = [method], {method}
    while pending:
        method = pending.pop()
        effects = method.scope.module.source.derive(Effects, method.node)
        for name in effects.own_assigned:
            f.write(owner, name, Unknown(name=name, why=(f"{method.name} may have assigned it", f.site)))
        changed = [owner.cells[name] for name in effects.own_changed if name in owner.cells]
        forget(f, changed, Havoc.CONTAINERS)
        for name in effects.own_called:
            called = attributes.inherited(f, owner.cls, name) if type(owner.cls) is Class else None
            _after_method(f, called, owner, given=False)
            if type(called) is Function and called not in seen and not called.scope.module.lazy:
                seen.add(called)
                pending.append(called)


def _forget_patched(f: Frame, values: Sequence[Value]) -> None:
    """`mock.patch`, `mock.patch.object` and `monkeypatch.setattr` replace an attribute, for some time."""
    owner, name = (*values, None, None)[:2]
    if isinstance(owner, str):
        path, _, name = owner.rpartition(".")
        first, *rest = path.split(".")
        owner = attributes.module_named(f, first) if first.isidentifier() else None
        for part in rest:
            owner = attributes.get(f, owner, part)
    if isinstance(name, str):
        attributes.assign(f, owner, name, Unknown(name=name, why=(f"{name} is patched", f.site)))


def after_unfinished(f: Frame, statement: ast.stmt, *, ran_out: bool) -> None:
    """A top-level statement failed, or ran out of steps and may then have changed anything."""
    module, why = f.scope, ("the evaluation of this statement was cut short", (f.source, statement))
    f.node = statement
    lost = list(syntax.bound_names([statement]))
    if ran_out:
        forget(f, list(module.cells.values()), Havoc.EVERYTHING)
        f.ctx.domain.forget_modes(f)
    elif isinstance(statement, ast.Assert):
        names = (node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
        lost = [name for name in names if array_protocol(module.cells.get(name))]
    for name in lost:
        f.write(module, name, Unknown(name=name, why=why))


def forget_data(f: Frame, cls: Class) -> None:
    """The attributes of a class, except its methods."""
    for name, value in list(cls.cells.items()):
        if type(value) not in (Function, Descriptor, Lazy, Native):
            f.write(cls, name, Unknown(why=(f"other code may have set {name}", f.site)))


def forget_members(f: Frame, unknown: Unknown, *, written: bool = True) -> None:
    unknown.members = {key: value for key, value in unknown.members.items() if type(value) is not Unknown}
    for key in list(unknown.cells) if written else ():
        f.write(unknown, key, MISSING)


def forget(f: Frame, values: Iterable[Value], level: Havoc = Havoc.STRUCTURE) -> None:
    """Everything mutable that these values reach may have changed."""
    pending, seen = list(values), set()
    while pending:
        value = pending.pop()
        kind = type(value)
        if isinstance(value, Mutable):
            if value in seen:
                continue
            seen.add(value)
            f.ctx.budget.steps -= 1
            pending += getattr(value, "covered", ())
        if kind in PROTOCOLS:
            PROTOCOLS[kind].havoc(f, value, level)
        elif level < Havoc.STRUCTURE and type(value) is Instance and (hooks := attributes.hooks_of(value)):
            if level is Havoc.ORDINARY:
                hooks.havoc(f, value)
        elif type(value) is Function:
            pending += _forget_captured(f, value)
        else:
            pending += _forget_one(f, value)


def _forget_one(f: Frame, value: Value) -> Iterable[Value]:
    """Gives what the value reaches."""
    if type(value) is tuple:
        return value
    if type(value) is Choice:
        return value.then, value.otherwise
    if type(value) is Spread:
        return (value.item,)
    if type(value) is Method:
        _after_method(f, value.function, value.receiver)
        return value.function, value.receiver
    if type(value) is Generator or type(value) is List:
        items: Items = value.cells[ITEMS]
        if type(value) is Generator or value.type is not tuple:
            f.write(value, ITEMS, any_items())
        return items
    if type(value) is not Dict and type(value) is not Instance:
        return ()
    reached = list(value.cells.values())
    frozen = (
        value.type is frozenset
        if type(value) is Dict
        else type(value.cls) is Class and not value.cls.cells.keys().isdisjoint(("_frozen_", "_members_"))
    )
    if not frozen:
        for key in list(value.cells):
            f.write(value, key, MISSING)
        f.write(value, OPEN, True)
    if type(value) is Dict:
        return reached
    return [*reached, value.payload, *(_own_methods(value.cls) if type(value.cls) is Class else ())]


def _forget_captured(f: Frame, function: Function) -> Iterator[Value]:
    """A callback may run: the variables that it rebinds are lost. Gives what it changes or calls."""
    source = function.scope.module.source
    if source.internal:
        return
    effects = source.derive(Effects, function.node)
    for name in (*effects.rebound, *effects.changed, *effects.called):
        scope: Scope | None = function.scope
        while scope and name not in scope.cells:
            scope = scope.parent
        value = scope.cells[name] if scope else MISSING
        if scope and name in effects.rebound:
            f.write(scope, name, Unknown(name=name, why=(f"{function.name} may have assigned it", f.site)))
        elif name in effects.changed and type(value) is Class:
            forget_data(f, value)
        elif name in effects.changed or (type(value) is Function and not value.scope.module.lazy):
            yield value
        elif type(value) is Instance and type(value.cls) is Class:
            methods = (method for method in _own_methods(value.cls) if method.name in effects.called[name])
            for method in methods:
                _forget_changed_attributes(f, method, value)
                yield method
