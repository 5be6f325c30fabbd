"""Binary, unary and augmented operators."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from shapecheck import limits
from shapecheck.algebra.compare import larger
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, fresh
from shapecheck.interpreter import unknowns
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.joining import concatenate, elements, summary
from shapecheck.interpreter.protocols import array_protocol
from shapecheck.interpreter.semantics import (
    attributes,
    calls,
    exceptions,
    flow,
    havoc,
    iteration,
    mappings,
    text,
)
from shapecheck.interpreter.values import (
    CONSTANTS,
    ITEMS,
    MISSING,
    NOT_IMPLEMENTED,
    OPEN,
    Choice,
    Class,
    Dict,
    External,
    Generic,
    Instance,
    List,
    Number,
    OptionInt,
    ShapeInt,
    Spread,
    Unknown,
    Vague,
    Value,
    alternatives,
    external,
    make_tuple,
)


class Operator(NamedTuple):
    symbol: str
    method: str

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(operator, f"__{self.method}__")  # type: ignore[no-any-return]


OPERATORS: dict[type, Operator] = {
    ast.Add: Operator("+", "add"),
    ast.Sub: Operator("-", "sub"),
    ast.Mult: Operator("*", "mul"),
    ast.Div: Operator("/", "truediv"),
    ast.FloorDiv: Operator("//", "floordiv"),
    ast.Mod: Operator("%", "mod"),
    ast.Pow: Operator("**", "pow"),
    ast.MatMult: Operator("@", "matmul"),
    ast.BitAnd: Operator("&", "and"),
    ast.BitOr: Operator("|", "or"),
    ast.BitXor: Operator("^", "xor"),
    ast.LShift: Operator("<<", "lshift"),
    ast.RShift: Operator(">>", "rshift"),
    ast.USub: Operator("-", "neg"),
    ast.UAdd: Operator("+", "pos"),
    ast.Invert: Operator("~", "invert"),
    ast.Eq: Operator("==", "eq"),
    ast.NotEq: Operator("!=", "ne"),
    ast.Lt: Operator("<", "lt"),
    ast.LtE: Operator("<=", "le"),
    ast.Gt: Operator(">", "gt"),
    ast.GtE: Operator(">=", "ge"),
}
_FUNCTIONS: dict[type, Callable[..., Value]] = {op: entry.function for op, entry in OPERATORS.items()}
_POLYNOMIAL = (ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod)
_WIDE_FIELD = re.compile(r"[%:][^\w%{}]{0,3}\d{4}|%[-+ #0.]*\*|\{[^{}]*:[^{}]*\{|\.\d{4,}[a-z}]")
_SEQUENCES = (tuple, List, Shape)
_TYPES = (type, Class, External, Generic)


def binary(f: Frame, op: type, left: Value, right: Value) -> Value:
    a, b = type(left), type(right)
    if a in CONSTANTS and b in CONSTANTS:
        return _on_constants(f, op, left, right)
    if a is Choice or b is Choice:
        return _on_choices(f, op, left, right)
    if op in (ast.Sub, ast.Div) and Unknown in (a, b):
        # Only numbers take these.
        left, right = (f.ctx.domain.numeric_array(value) or value for value in (left, right))
    array = array_protocol(left) or array_protocol(right)
    if (
        a is Instance
        or b is Instance
        or (array and (attributes.user_class(left) or attributes.user_class(right)))
    ):
        result = overloaded(f, OPERATORS[op].method, left, right, f"r{OPERATORS[op].method}")
        if result is not NotImplemented:
            return result
        if Instance in (a, b):
            left, right = (unwrapped(value) for value in (left, right))
            return binary(f, op, left, right)
    if array:
        return array.operate(f, OPERATORS[op], (left, right))
    if a is str or b is str:
        return _on_text(f, op, left, right)
    if a in _SEQUENCES or b in _SEQUENCES:
        return _on_sequences(f, op, left, right)
    if type(left) is Dict and type(right) is Dict:
        return _on_mappings(f, op, left, right)
    if op is ast.BitOr and (a in _TYPES or b in _TYPES):
        return Generic(external("typing.Union"), (left, right))
    return _on_numbers(f, op, left, right)


def unwrapped(value: Value) -> Value:
    """The builtin value inside an object, or an unknown."""
    if type(value) is not Instance:
        return value
    return Unknown(parents=(value,)) if value.payload is MISSING else value.payload


def overloaded(f: Frame, name: str, left: Value, right: Value, reflected: str) -> Value:
    for owner, other, method_name in ((left, right, name), (right, left, reflected)):
        method = attributes.special(f, owner, f"__{method_name}__")
        if method is not MISSING:
            result = calls.call(f, method, (other,), {})
            if result is not NotImplemented:
                return result
    return NOT_IMPLEMENTED


def _on_constants(f: Frame, op: type, left: Value, right: Value) -> Value:
    if op is not ast.Sub and _too_large(op, left, right):
        return Unknown(str) if str in (type(left), type(right)) else Unknown()
    try:
        result = _FUNCTIONS[op](left, right)
    except (ArithmeticError, TypeError, ValueError) as error:
        return exceptions.refuse(f, type(error))
    if op is ast.Mod and type(result) is int:
        result = f.ctx.domain.remainder(f, result)
    if type(result) is not int or (type(left) is int and type(right) is int):
        return result
    options = [value.options for value in (left, right) if type(value) is OptionInt]
    if options:
        return OptionInt.of(result, options[0] | options[-1])
    read = [value for value in (left, right) if type(value) is ShapeInt]
    dims = tuple(dim for value in read for dim in value.dims) if op is ast.Mult else ()
    return ShapeInt.of(result, dims[: limits.MAX_CHOICES]) if read else result


def _too_large(op: type, left: Value, right: Value) -> bool:
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length()
        if op is ast.Pow:
            return abs(left) > 1 and bits * right > limits.MAX_INT_BITS
        return bits + (right if op is ast.LShift else right.bit_length()) > limits.MAX_INT_BITS
    for sequence, other in ((left, right), (right, left)):
        if isinstance(sequence, (str, bytes)):
            if op is ast.Mult:
                return isinstance(other, int) and len(sequence) * other > limits.MAX_TEXT
            return len(sequence) > limits.MAX_TEXT or (op is ast.Mod and has_wide_field(repr(sequence)))
    return False


def has_wide_field(template: str) -> bool:
    return _WIDE_FIELD.search(template) is not None


def _on_choices(f: Frame, op: type, left: Value, right: Value) -> Value:
    left, right = flow.without(f, left, None, MISSING), flow.without(f, right, None, MISSING)
    if left is MISSING or right is MISSING:
        return Unknown()
    options = [*alternatives(left), *alternatives(right)]
    if len(options) <= 5 and all(type(value) in CONSTANTS or type(value) in _SEQUENCES for value in options):
        return flow.map_choice(f, left, lambda a: flow.map_choice(f, right, lambda b: binary(f, op, a, b)))
    knowledge = f.ctx.knowledge
    return binary(f, op, unknowns.collapsed(knowledge, left), unknowns.collapsed(knowledge, right))


def _on_text(f: Frame, op: type, left: Value, right: Value) -> Value:
    if op is ast.Add:
        return text.concatenate([left, right])
    if op is ast.Mod and type(right) is tuple and all(type(part) in CONSTANTS for part in right):
        return _on_constants(f, op, left, right)
    return (
        Unknown()
        if op is ast.Div
        else text.partly_known(left if op is ast.Mod and type(left) is str else "?")
    )


def _on_sequences(f: Frame, op: type, left: Value, right: Value) -> Value:
    sequence, other = (left, right) if type(left) in _SEQUENCES else (right, left)
    if op is ast.Add and (type(other) in _SEQUENCES or type(other) is Unknown):
        # An unknown may be an array, which would add itself to each item.
        if type(other) is Unknown and type(sequence) is List and sequence.type is list:
            return Unknown(parents=(other,))
        items = concatenate(iteration.items_of(f, left), iteration.items_of(f, right))
    elif op is ast.Mult and isinstance(other, int):
        items = iteration.items_of(f, sequence)
        if len(items) * other <= limits.MAX_ITEMS:
            items = concatenate(*[items] * other) if items else ()
        else:
            items = Vague((Spread(summary(elements(items)), count=iteration.count_of(items) * other),))
    elif op is ast.Mult and type(other) in (Poly, Unknown):
        items = iteration.items_of(f, sequence)
        count = iteration.count_of(items) * larger(other, 0) if type(other) is Poly else None
        items = Vague((Spread(summary(elements(items)), count=count),))
    else:
        return Unknown()
    # It stays a shape, which some ops tell from a tuple.
    if Shape in (type(left), type(right)) and (shape := f.ctx.domain.as_shape(f, items)) is not None:
        return shape
    return List(items) if type(sequence) is List and sequence.type is list else make_tuple(items)


def _on_mappings(f: Frame, op: type, left: Dict, right: Dict) -> Value:
    result = Dict(dict(left.cells), left.type)
    if op is ast.BitOr:
        mappings.update(f, result, right.cells)
        return result
    exact = all(
        value is True and key is not OPEN for side in (left, right) for key, value in side.cells.items()
    )
    if not exact or op not in (ast.BitAnd, ast.Sub, ast.BitXor):
        return Dict({OPEN: True}, left.type)
    kept = OPERATORS[op].function(left.cells.keys(), right.cells.keys())
    return Dict({key: True for key in (*left.cells, *right.cells) if key in kept}, left.type)


def _on_numbers(f: Frame, op: type, left: Value, right: Value) -> Value:
    knowledge = f.ctx.knowledge
    if isinstance(left, (int, Poly)) and isinstance(right, (int, Poly)):
        if op in _POLYNOMIAL and not (right == 0 and op in (ast.FloorDiv, ast.Mod)):
            return _FUNCTIONS[op](left, right)
        if op is ast.Pow and isinstance(right, int) and right >= 0:
            return left**right
        if op in (ast.BitAnd, ast.BitOr, ast.BitXor, ast.LShift, ast.RShift):
            return fresh(minimum=None)
    if any(type(value) is Unknown and value.kind is str for value in (left, right)):
        return text.concatenate([left, right]) if op is ast.Add else Unknown(str if op is ast.Mod else None)
    result = Unknown(None, (left, right))
    result.why = next((value.why for value in (left, right) if type(value) is Unknown and value.why), None)
    f.ctx.control.may_raise += 1
    if op in _POLYNOMIAL or op in (ast.Div, ast.Pow):
        result.arithmetic = float if op is ast.Div else Number
        result.kind = unknowns.numeric_kind(knowledge, result)
    for array, other in ((left, right), (right, left)):
        if type(array) is Unknown and array.array and unknowns.numeric_kind(knowledge, other):
            f.ctx.domain.scaled_unknown(result, array)
    if op in _POLYNOMIAL and all(isinstance(value, (int, Poly, Unknown)) for value in (left, right)):
        result.formula = _FUNCTIONS[op]
    return result


def unary(f: Frame, op: type, operand: Value) -> Value:
    if isinstance(operand, (int, float, complex)) and (op is not ast.Invert or isinstance(operand, int)):
        return _FUNCTIONS[op](+operand)
    if type(operand) is Choice:
        return unary(f, op, unknowns.collapsed(f.ctx.knowledge, operand))
    method = attributes.special(f, operand, f"__{OPERATORS[op].method}__")
    if method is not MISSING:
        return calls.call(f, method, (), {})
    if array := array_protocol(operand):
        return array.operate(f, OPERATORS[op], (operand,))
    if op is ast.Invert or type(operand) not in (Poly, Unknown):
        return Unknown(parents=(operand,))
    return operand if op is ast.UAdd else _on_numbers(f, ast.Sub, 0, operand)


def in_place(f: Frame, op: type, target: Value, other: Value) -> Value:
    method = attributes.special(f, target, f"__i{OPERATORS[op].method}__")
    if method is not MISSING:
        return calls.call(f, method, (other,), {})
    if type(target) is Choice and any(
        type(option) in (List, Dict) or array_protocol(option) for option in alternatives(target)
    ):
        return flow.distribute(f, target, lambda option: in_place(f, op, option, f.resolve(other)))
    if (array := array_protocol(target)) and op is not ast.MatMult:
        return array.operate(f, OPERATORS[op], (target, other), in_place=True)
    havoc.before_change(f, target)
    if type(target) is List and target.type is list and op is ast.Add:
        iteration.extend(f, target, iteration.items_of(f, other))
        return target
    if type(target) is Dict and op is ast.BitOr and target.type is not frozenset:
        mappings.update(f, target, mappings.entries_of(f, other))
        return target
    if type(target) is Instance and type(target.payload) in (List, Dict):
        in_place(f, op, target.payload, other)
        return target
    result = binary(f, op, target, other)
    if type(target) is List and target.type is list and type(result) is List:
        f.write(target, ITEMS, result.items)
        return target
    return result
