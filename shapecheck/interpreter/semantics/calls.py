"""Calling any value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapecheck.interpreter import natives
from shapecheck.interpreter.frames import Frame, Raised
from shapecheck.interpreter.protocols import PROTOCOLS, Havoc
from shapecheck.interpreter.semantics import attributes, classes, exceptions, flow, functions, havoc
from shapecheck.interpreter.values import (
    MISSING,
    NOT_IMPLEMENTED,
    OPEN,
    Choice,
    Class,
    External,
    Function,
    Generic,
    Instance,
    Items,
    Method,
    Native,
    Unknown,
    Vague,
    Value,
)

Keywords = dict[Any, Value]


def call(f: Frame, callee: Value, args: Items, kwargs: Keywords) -> Value:
    if type(callee) is Method:
        args = (callee.receiver, *args) if type(args) is tuple else Vague((callee.receiver, *args))
        callee = callee.function
    if type(callee) is Function:
        return functions.call(f, callee, args, kwargs)
    return _CALLERS.get(type(callee), _call_other)(f, callee, args, kwargs)


def call_from_start(f: Frame, callee: Value, args: Items, kwargs: Keywords) -> Value:
    """A call where evaluation began. If the callee raises, we may have misread it, so checking goes on."""
    if f.ctx.control.handlers or f.ctx.control.forks > f.forks:
        return call(f, callee, args, kwargs)
    return call_guarded(f, callee, args, kwargs)


def call_guarded(f: Frame, callee: Value, args: Items, kwargs: Keywords) -> Value:
    node = f.node
    try:
        return call(f, callee, args, kwargs)
    except Raised as raised:
        f.node = node
        return go_on_after(f, raised, [callee, *args, *kwargs.values()])


def go_on_after(f: Frame, raised: Raised, given: list[Value], level: Havoc = Havoc.STRUCTURE) -> Value:
    """The result of a call that raised, with these values, unless the program has ended."""
    if raised.error is None or exceptions.is_exit(raised.error):
        raise raised
    exceptions.note_ending(f, raised)
    havoc.forget(f, given, level)
    return Unknown(why=(f"the call raises {exceptions.describe(raised)}", f.site))


def _call_instance(f: Frame, callee: Instance, args: Items, kwargs: Keywords) -> Value:
    method = attributes.special(f, callee, "__call__")
    if method is not MISSING:
        return call(f, method, args, kwargs)
    if hooks := attributes.hooks_of(callee):
        return hooks.call(f, callee, args, kwargs)
    return opaque(f, callee, args, kwargs)


def _call_choice(f: Frame, callee: Choice, args: Items, kwargs: Keywords) -> Value:
    present = flow.without(f, callee, None)
    if type(present) is not Choice:
        return call(f, present, args, kwargs)

    def call_one(option: Value) -> Value:
        resolved = type(args)(map(f.resolve, args))
        return call(f, option, resolved, {name: f.resolve(value) for name, value in kwargs.items()})

    return flow.distribute(f, present, call_one)


def _call_native(f: Frame, callee: Native, args: Items, kwargs: Keywords) -> Value:
    result = NOT_IMPLEMENTED
    if callee.raw:
        result = callee.function(f, args, kwargs)
    elif type(args) is tuple and OPEN not in kwargs:
        try:
            result = callee.function(f, *args, **kwargs)
        except TypeError as error:
            # Only if the call itself did not fit the native's parameters.
            if error.__traceback__ is None or error.__traceback__.tb_next is not None:
                raise
    return opaque(f, callee, args, kwargs) if result is NotImplemented else result


def _call_external(f: Frame, callee: External, args: Items, kwargs: Keywords) -> Value:
    native = natives.find(callee.name)
    if native:
        return _call_native(f, native, args, kwargs)
    result = f.ctx.domain.call_external(f, callee, args, kwargs)
    return opaque(f, callee, args, kwargs) if result is NotImplemented else result


def _call_type(f: Frame, callee: type, args: Items, kwargs: Keywords) -> Value:
    if issubclass(callee, BaseException):
        return exceptions.new(callee, args)
    native = natives.find(f"{callee.__module__}.{callee.__name__}")
    return _call_native(f, native, args, kwargs) if native else opaque(f, callee, args, kwargs)


def _call_other(f: Frame, callee: Value, args: Items, kwargs: Keywords) -> Value:
    if type(callee) is Generic:
        return call(f, callee.origin, args, kwargs)
    exceptions.note_misuse(f, callee)
    if callee is None:
        return Unknown()
    protocol = PROTOCOLS.get(type(callee))
    result = protocol.call(f, callee, args, kwargs) if protocol else NotImplemented
    return opaque(f, callee, args, kwargs) if result is NotImplemented else result


def _call_unknown(f: Frame, callee: Unknown, args: Items, kwargs: Keywords) -> Value:
    result = f.ctx.domain.call_unknown(f, callee, args, kwargs)
    return opaque(f, callee, args, kwargs) if result is NotImplemented else result


def opaque(f: Frame, callee: Value, args: Items, kwargs: Keywords) -> Value:
    """A call into code that we cannot see."""
    f.ctx.control.may_raise += 1
    f.ctx.control.opaque_calls += 1
    values = (*args, *kwargs.values())
    if f.ctx.observer:
        f.ctx.observer.call_skipped(f, (callee, *values))
    name = callee.name if isinstance(callee, (External, Native, Unknown)) else ""
    havoc.after_unseen_call(f, callee, name, values)
    if "out" in kwargs:
        havoc.forget(f, [kwargs["out"]], Havoc.EVERYTHING)
    why = callee.why if type(callee) is Unknown else None
    if why is None and type(callee) is not Unknown:
        why = (f"nothing is known of {name or 'this call'}", f.site)
    return Unknown(None, (callee, *values), why=why or ("the function that is called is not known", f.site))


_CALLERS: dict[type, Callable[[Frame, Any, Items, Keywords], Value]] = {
    Method: call,
    Instance: _call_instance,
    Choice: _call_choice,
    Native: _call_native,
    External: _call_external,
    Class: lambda f, cls, args, kwargs: classes.instantiate(f, cls, args, kwargs),
    type: _call_type,
    Unknown: _call_unknown,
}
