"""Where a domain, such as that of tensors, plugs into the interpreter.

A `Protocol` gives Python's operations for one type of value. `ClassHooks` run beside the instances of one
class hierarchy. A `Domain` answers the questions that belong to no single value. Each default is the answer
of plain Python.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from shapecheck.algebra.shapes import Shape
from shapecheck.interpreter.values import (
    MISSING,
    NOT_IMPLEMENTED,
    Class,
    External,
    Function,
    Instance,
    Items,
    Mutable,
    Unknown,
    Value,
    alternatives,
)

if TYPE_CHECKING:
    from shapecheck.interpreter.context import Context
    from shapecheck.interpreter.frames import Exit, Frame
    from shapecheck.interpreter.path_condition import Truth
    from shapecheck.interpreter.semantics.arithmetic import Operator

_Result = TypeVar("_Result")


class Havoc(IntEnum):
    """How much unseen code may have changed. Each level includes those before it."""

    CONTAINERS = 0  # lists, dicts and plain objects
    ORDINARY = 1  # also what an ordinary call may do to a domain's objects, such as moving a model
    STRUCTURE = 2  # also the attributes of instances whose class has hooks
    EVERYTHING = 3


class Protocol:
    # The error code of a failed `assert` that compares such a value.
    code: str | None = None
    # Whether it is like an array: it has the special methods of a number and of a container, and a choice of
    # several can be joined into one.
    is_array = False

    def type_of(self, value: Any) -> Value:
        return MISSING

    def user_class(self, value: Any) -> Class | None:
        """The subclass in source code that the value belongs to."""
        return None

    def is_instance(self, value: Any, cls: Value, by_type: bool | None) -> bool | None:
        """`isinstance(value, cls)` for one class, given the verdict that `type_of` leads to."""
        return by_type

    def attribute(self, f: Frame, value: Any, name: str, *, own_class: bool = True) -> Value:
        return Unknown(parents=(value,), name=name)

    def missing_attribute(self, f: Frame, value: Any, name: str) -> Value:
        return Unknown()

    def may_change(self, attribute: str) -> bool:
        """Whether code can change the value through this attribute."""
        return False

    def assign(self, f: Frame, value: Any, name: str, new: Value) -> None:
        pass

    def call(self, f: Frame, value: Any, args: Items, kwargs: dict[Any, Value]) -> Value:
        return NOT_IMPLEMENTED

    def method(self, f: Frame, value: Any, name: str, *args: Value) -> Value:
        """Calls a special method of an array, such as `__getitem__` or `__len__`."""
        return Unknown()

    def operate(self, f: Frame, operator: Operator, operands: Items, *, in_place: bool = False) -> Value:
        """At least one operand is an array of this type."""
        return Unknown()

    def rows(self, f: Frame, value: Any) -> Items:
        """What iterating over an array gives."""
        raise NotImplementedError

    def cannot_unpack(self, f: Frame, value: Any, count: int, targets: str) -> None:
        """Unpacking the value is sure to fail."""

    def identical(self, a: Any, b: Any) -> Truth:
        return self.equals(a, b)

    def equals(self, a: Any, b: Any) -> Truth:
        return a is b

    def may_equal_other_types(self) -> bool:
        return self.is_array

    def is_key(self, value: Any) -> bool:
        """Whether it can be told from every other key of a dict."""
        return True

    def text(self, value: Any, *, quoted: bool) -> tuple[str, bool]:
        """`str(value)` or `repr(value)`, and whether that is exact."""
        return "?", False

    def format(self, f: Frame, value: Any, spec: str) -> None:
        """The value is formatted with a spec such as `.2f`."""

    def cover(self, values: Sequence[Any]) -> Value:
        """One value that stands for any of these."""
        return Unknown(parents=tuple(values))

    def alike(self, a: Any, b: Any, alike: Callable[[Any, Any], bool]) -> bool:
        """Whether a loop has reached its fixed point in this value. `alike` compares the parts."""
        return False

    def sample(self, f: Frame, value: Any) -> Value:
        """One of the many items that the value stands for."""
        itself: Value = value
        return itself

    def copy(self, f: Frame, value: Any, *, deep: bool, certain: bool) -> Mutable:
        """Of an array, without the attributes. `certain` is False if the copy is made only on some paths."""
        raise NotImplementedError

    def havoc(self, f: Frame, value: Any, level: Havoc) -> None:
        pass


class NativeClass(NamedTuple):
    """A class with no source, of which we know all the bases."""

    base: Value = None
    abstract_bases: tuple[str, ...] = ()


# A domain fills these once, as it is imported.
PROTOCOLS: dict[type, Protocol] = {}
NATIVE_CLASSES: dict[External, NativeClass] = {}


def array_protocol(value: Value) -> Protocol | None:
    protocol = PROTOCOLS.get(type(value))
    return protocol if protocol and protocol.is_array else None


def common_array_protocol(value: Value) -> Protocol | None:
    """If each value that a choice may be is an array of one type."""
    first, *others = alternatives(value)
    return array_protocol(first) if all(type(other) is type(first) for other in others) else None


class ClassHooks:
    """An instance with hooks can be called, and an ordinary unseen call leaves its attributes alone."""

    # The attributes that hold the hooks' own records.
    reserved: tuple[str, ...] = ()

    def allocated(self, f: Frame, instance: Instance) -> None:
        pass

    def initialize(
        self, f: Frame, instance: Instance, args: Items, kwargs: dict[Any, Value], run: Callable[[], Value]
    ) -> Value:
        """`run` calls its `__init__`."""
        return run()

    def assigning(self, f: Frame, instance: Instance, name: str, value: Value) -> None:
        pass

    def assigning_unnamed(self, f: Frame, instance: Instance, value: Value) -> None:
        """The value is stored under a name that is not known."""

    def call(self, f: Frame, instance: Instance, args: Items, kwargs: dict[Any, Value]) -> Value:
        raise NotImplementedError

    def copied(self, f: Frame, instance: Instance, copy: Instance) -> None:
        """By `copy.copy`."""

    def may_supply(self, getter: Function, name: str) -> bool:
        """Whether it is worth asking this `__getattr__` for the name."""
        return True

    def after_method(self, f: Frame, instance: Instance, name: str, *, given: bool) -> None:
        """Unseen code may have called the stub or the native of this name on it.

        Either it was `given` that very method, or one of the program's own that may call it.
        """

    def havoc(self, f: Frame, instance: Instance) -> None:
        """What an ordinary unseen call may do to it."""


class Contract:
    """What a function's annotations declare, during one call."""

    def returned(self, f: Frame, value: Value) -> Value:
        return value

    def yielded(self, f: Frame, item: Value) -> Value:
        return item

    def finished(self, frame: Frame) -> None:
        pass


class Domain:
    # The packages that the domain stands for. They are never read, and no name in them is a variable.
    packages: tuple[str, ...] = ()

    def start(self, ctx: Context) -> Any:
        """Gives the domain's own state for one check."""

    def assigned(self, f: Frame, node: ast.Assign, value: Value) -> None:
        """After an assignment in the program's own code, or a library's."""

    def has_function(self, name: str) -> bool:
        return False

    def call_external(self, f: Frame, callee: External, args: Items, kwargs: dict[Any, Value]) -> Value:
        return NOT_IMPLEMENTED

    def constant(self, name: str) -> Value:
        return MISSING

    def unknown_attribute(self, f: Frame, owner: Unknown, name: str) -> Value:
        return MISSING

    def call_unknown(self, f: Frame, callee: Unknown, args: Items, kwargs: dict[Any, Value]) -> Value:
        return NOT_IMPLEMENTED

    def index_unknown(self, f: Frame, owner: Unknown, index: Items) -> Value:
        """For an index with several axes, which only an array takes."""
        return Unknown(parents=(owner,))

    def numeric_array(self, value: Value) -> Value:
        """The array that an unknown is, unless it holds objects; or None."""

    def scaled_unknown(self, result: Unknown, operand: Unknown) -> None:
        """`result` is arithmetic on a number and an unknown that has been used as an array."""

    def remainder(self, f: Frame, result: int) -> Value:
        return result

    def as_shape(self, f: Frame, items: Items) -> Shape | None:
        return None

    def constrained(self, f: Frame, action: Callable[[], _Result]) -> _Result:
        """Runs an action on shapes. Its constraints hold from here on."""
        return action()

    def compared(self, f: Frame, values: Items) -> None:
        """The code compares these values in a way that leaves no equation."""

    def missing_dim(self, f: Frame, shape: Shape, index: int) -> None:
        pass

    def failed_check(self, f: Frame, error: Instance, code: str, what: str) -> bool:
        """An `assert` or a `raise` that looked at a value with a `code` is sure to fire. Is that reported?"""
        return False

    def initialized(self, frame: Frame) -> None:
        """An `__init__` has run to its end."""

    def class_created(self, f: Frame, cls: Class) -> None:
        """May add to its `mro`, and set its `hooks`."""

    def follow(
        self, f: Frame, function: Function, args: Items, kwargs: dict[Any, Value], enter: Callable[[], Value]
    ) -> Value:
        """Decides how far a call is followed. `enter` follows it."""
        return enter()

    def check_call(self, caller: Frame, frame: Frame) -> Value:
        """May set the frame's contract. Gives MISSING if the body is to run, and otherwise the result."""
        return MISSING

    def check_variable(self, f: Frame, node: ast.AnnAssign, value: Value) -> Value:
        return value

    def field_signature(self, f: Frame, cls: Class, names: Sequence[str]) -> Any:
        """The `signature` of a record's constructor, which takes these fields."""
        return None

    def check_fields(self, f: Frame, cls: Class, record: Instance) -> None:
        pass

    def managed(
        self, f: Frame, manager: Value, body: Callable[[Value], Exit | None]
    ) -> Exit | Literal[False] | None:
        """`with manager`, or False if it is an ordinary one."""
        return False

    def under_unseen_manager(self, f: Frame, body: Callable[[], Exit | None]) -> Exit | None:
        return body()

    def havoc_level(self, name: str) -> Havoc:
        """For a call of an unseen function with this dotted name."""
        return Havoc.ORDINARY

    def forget_modes(self, f: Frame) -> None:
        """Unseen code may have changed any global setting."""

    def at_import_time(self, f: Frame, action: Callable[[], Value]) -> Value:
        """Runs an action under the global settings that a program starts with."""
        return action()
