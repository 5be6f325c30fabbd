"""Hooks by which an adapter learns what the interpreter sees."""

from __future__ import annotations

import ast
from typing import Any

from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import Instance, Items, Value


class Observer:
    """Told of what happens in the checked file. Each adapter overrides the hooks that it needs.

    A hook may raise a `BaseException` to abandon the check.
    """

    reads = False
    # Whether made-up callers are tried. The hooks are not called for those.
    wants_trials = False
    # Whether a call must be followed even if one with equal arguments already was.
    sees_every_call = False
    # Whether it is also told of the file's further launches, and of other scripts that reach it.
    sees_launches = False
    # Whether to run all the scripts that reach the file, and not only the first.
    is_thorough = False
    # Whether it is a first look, which runs no further launch and is previewed ahead of the made-up callers.
    is_partial = False

    def visits(self, definition: ast.stmt) -> bool:
        """Whether a function or a class is to be visited without a caller."""
        return True

    def poll(self) -> None:
        """Called now and then during trials, so that the check can be abandoned."""

    def entered(self, f: Frame) -> None:
        """A function's body is about to run, in any file."""

    def body_to_run(self, f: Frame) -> list[ast.stmt] | None:
        """Statements to run in place of the body that was just entered."""
        return None

    def assigned(self, f: Frame, target: ast.Name | ast.Attribute, value: Value) -> None:
        pass

    def read(self, f: Frame, node: ast.Name | ast.Attribute, value: Value) -> None:
        """Only if `reads` is set."""

    def in_place_of(self, f: Frame, node: ast.Name | ast.Attribute, value: Value) -> Value:
        """What the program goes on with, for a value that it has read. Only if `reads` is set."""
        return value

    def returned(self, f: Frame, node: ast.Return, value: Value) -> None:
        pass

    def revealed(self, f: Frame, value: Value) -> None:
        pass

    def operated(self, f: Frame, node: ast.expr | ast.AugAssign, result: Value, operands: Items) -> None:
        """A call, an operator or a subscript, on any values. A call's first operand is what it calls."""

    def op_applied(self, f: Frame, name: str, args: list[Any], kwargs: dict[str, Any], result: Any) -> None:
        """From any file, in the terms of the op's rule. If the rule gave nothing, there are no arguments."""

    def call_skipped(self, f: Frame, values: Items) -> None:
        """A call that was not followed, from any file, with its callee and arguments."""

    def layer_called(
        self, f: Frame, layer: Instance, args: Items, kwargs: dict[Any, Value], result: Value
    ) -> None:
        """From any file."""
