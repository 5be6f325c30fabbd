"""Values as text. Text that is not wholly known keeps an outline in its `name`, for use in a message."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck import limits
from shapecheck.algebra.sizes import Poly
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.protocols import PROTOCOLS
from shapecheck.interpreter.semantics import attributes, calls
from shapecheck.interpreter.values import (
    CONSTANTS,
    Class,
    External,
    Function,
    Instance,
    List,
    Method,
    Unknown,
    Value,
)


def partly_known(outline: str) -> Unknown:
    return Unknown(str, name=outline[:400])


def outline(value: Value) -> str:
    if isinstance(value, str):
        return value
    return value.name if type(value) is Unknown and value.kind is str and value.name != "_" else "?"


def concatenate(parts: Sequence[Value]) -> Value:
    if sum(len(part) for part in parts if isinstance(part, str)) > limits.MAX_TEXT:
        return Unknown(str)
    joined = "".join(map(outline, parts))
    return joined if all(isinstance(part, str) for part in parts) else partly_known(joined)


def to_text(f: Frame, value: Value, *, quoted: bool = False, depth: int = 3) -> Value:
    """`str(value)`, or with `quoted`, `repr(value)`."""
    kind = type(value)
    if kind in CONSTANTS:
        return repr(value) if quoted else str(value)
    if type(value) is Unknown and value.kind is str:
        return partly_known(outline(value)) if quoted else value
    if kind in PROTOCOLS:
        shown, exact = PROTOCOLS[kind].text(value, quoted=quoted)
        return shown if exact else partly_known(shown)
    if type(value) is Class:
        return f"<class '{value.module.name}.{value.name}'>"
    if type(value) is Poly:
        return partly_known(str(value))
    items = value.items if type(value) is List and value.type is list else value
    if type(items) is tuple and depth and len(items) <= 32:
        ends = "[]" if type(value) is List else ("(", ",)" if len(items) == 1 else ")")
        parts = [part for item in items for part in (", ", to_text(f, item, quoted=True, depth=depth - 1))]
        return concatenate([ends[0], *parts[1:], ends[1]])
    if type(value) is Instance and not quoted:
        method = attributes.special(f, value, "__str__")
        if (
            type(method) is Method
            and type(method.function) is Function
            and method.function.scope.module.source.internal
        ):
            return calls.call(f, method, (), {})
    return Unknown(str, (value,) if type(value) is External else (), "?")
