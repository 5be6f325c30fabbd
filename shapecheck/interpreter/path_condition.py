"""What holds on the current path: the assumed conditions, and what follows from them and from ops."""

from __future__ import annotations

from bisect import bisect_right
from typing import Any

from shapecheck import limits
from shapecheck.algebra.compare import at_least, equal, solve, substitute
from shapecheck.algebra.dims import AnyDim, Dim, make_dim
from shapecheck.algebra.shapes import Run, Shape
from shapecheck.algebra.sizes import (
    Poly,
    Size,
    Symbol,
    exact_quotient,
    fresh,
    from_atom,
    symbol_of,
    symbols_of,
    terms_of,
)
from shapecheck.interpreter.heap import Heap
from shapecheck.interpreter.values import Choice, Mutable, Test, Unknown, Value

Truth = bool | Test
# The key of a mark on a path that the program is unlikely to take. Nothing is reported there.
LIKELY_INFEASIBLE = "likely infeasible"
_REFINABLE = frozenset((Choice, Unknown, Poly, Shape))


class PathCondition(Mutable):
    """Its cells map a test's key to its outcome, and an `Unknown`, a `Symbol` or a `Run` to its value.

    The keys that it understands are ("zero", size), ("nonnegative", size), ("is", unknown, value),
    ("==", unknown, constant) and ("if", test, truth, truth).
    """

    __slots__ = ("consulted", "heap", "lengths", "plural", "runs", "summarized_at", "unknown_since")

    def __init__(self, heap: Heap) -> None:
        super().__init__()
        self.born = 0
        self.heap = heap
        # If set, it collects the keys that decided a test or stood for an unknown.
        self.consulted: set[object] | None = None
        self.lengths: dict[Run, Poly] = {}
        self.runs: dict[Symbol, Run] = {}
        self.plural: list[int] = []
        # The clock at the start of each stretch in `plural`, and at the creation of the unknown behind a
        # symbol.
        self.summarized_at: dict[int, int] = {}
        self.unknown_since: dict[Symbol | None, int] = {}

    def consult(self, key: object) -> Any:
        if self.consulted is not None:
            self.consulted.add(key)
        return self.cells[key]

    def resolve(self, value: Value) -> Value:
        """The most that is known of a value here."""
        while type(value) in _REFINABLE:
            if type(value) is Choice:
                verdict = self.decide(value.test)
                if verdict is None:
                    return value
                value = value.then if verdict else value.otherwise
            elif type(value) is Unknown:
                if value not in self.cells:
                    return value
                value = self.consult(value)
            elif type(value) is Poly:
                return self.size(value)
            elif type(value) is Shape:
                return self.shape(value)
        return value

    def size(self, size: Size) -> Size:
        if isinstance(size, int):
            return size
        cells, plural = self.cells, self.plural
        for symbol in size.symbols:
            if symbol in cells or (plural and self._is_plural(symbol)):
                if symbol_of(size) is symbol:
                    return self._value_of(symbol)  # type: ignore[return-value]
                values = {symbol: self._value_of(symbol) for symbol in sorted(size.symbols)}
                return substitute(size, values.get)
        return size

    def _is_plural(self, symbol: Symbol) -> bool:
        """An unknown from before a loop is one value, even if the loop was the first to use it as a size."""
        place = bisect_right(self.plural, symbol.serial)
        if place % 2 == 0 or symbol not in self.unknown_since:
            return place % 2 == 1
        return self.unknown_since[symbol] >= self.summarized_at[self.plural[place - 1]]

    def _value_of(self, symbol: Symbol) -> Size | None:
        if self._is_plural(symbol):
            return fresh(minimum=symbol.minimum)
        return self.size(self.consult(symbol)) if symbol in self.cells else None

    def shape(self, shape: Shape) -> Shape:
        while shape.run is not None and shape.run in self.cells:
            shape = shape.head_dims + self.consult(shape.run) + shape.tail_dims
        for dim in shape.head + shape.tail:
            if type(dim) is Poly and self.size(dim) is not dim:
                return shape.mapped(self.dim)
        return shape

    def dim(self, dim: AnyDim) -> AnyDim:
        if not isinstance(dim, Dim):
            return self.size(dim)
        return dim if type(dim.size) is int else make_dim(self.size(dim.size), dim.name, dim.axis)

    def rank(self, shape: Shape) -> Size:
        if shape.run is None:
            return len(shape)
        if shape.run not in self.lengths:
            length = self.lengths[shape.run] = fresh()
            self.runs[next(iter(length.symbols))] = shape.run
        return self.size(self.lengths[shape.run] + len(shape.known_dims))

    def stand_for_many(self, since: int, clock: int = 0) -> None:
        """Symbols made since this serial summarize many iterations, so each reading is a new one."""
        del self.plural[bisect_right(self.plural, since) :]
        self.summarized_at[since] = clock
        self.plural += (since, next_serial())

    def decide(self, test: Truth) -> bool | None:
        if isinstance(test, bool):
            return test
        key = test.key
        verdict = self.cells.get(key)
        if verdict is None:
            verdict = self._derive(key)
        elif self.consulted is not None:
            self.consulted.add(key)
        return None if verdict is None else verdict == test.positive

    def _derive(self, key: Any) -> bool | None:
        match key[0]:
            case "zero" | "nonnegative":
                size = self.size(key[1])
                # A test is made only of what could not be decided, so it stays undecided until more is known.
                if size is not key[1]:
                    return equal(size, 0) if key[0] == "zero" else at_least(size, 0)
            case "==" if ("constant", key[1]) in self.cells:
                return bool(self.consult(("constant", key[1]))[0] == key[2])
            case "if":
                verdict = self.decide(key[1])
                if verdict is not None:
                    return self.decide(key[2] if verdict else key[3])
                verdict = self.decide(key[2])
                return verdict if verdict is not None and verdict == self.decide(key[3]) else None
        return None

    def assume(self, test: Truth) -> None:
        if isinstance(test, bool):
            return
        key, holds = test.key, test.positive
        self.heap.write(self, key, holds)
        if key[0] == "if":
            self._assume_choice(key[1], *(truth if holds else negate(truth) for truth in key[2:]))
        elif holds and key[0] == "zero":
            self.learn_zero(self.size(key[1]), declared=True)
        elif holds and (key[0] == "is" or (key[0] == "==" and isinstance(key[2], str))):
            self.learn(key[1], key[2])
        elif holds and key[0] == "==":
            # It need not be of that type, but it equals no other constant.
            self.heap.write(self, ("constant", key[1]), key[2:])

    def _assume_choice(self, test: Test, then: Truth, otherwise: Truth) -> None:
        verdict = self.decide(test)
        if verdict is True or self.decide(otherwise) is False:
            implied = (test, then)
        elif verdict is False or self.decide(then) is False:
            implied = (~test, otherwise)
        else:
            return
        for truth in implied:
            if self.decide(truth) is None:
                self.assume(truth)

    def learn(self, subject: Unknown | Symbol | Run, value: Value) -> None:
        if subject in self.cells or value is subject:
            return
        self.heap.write(self, subject, value)
        run = self.runs.get(subject) if isinstance(subject, Symbol) else None
        if run is not None and isinstance(value, int) and 0 <= value <= limits.MAX_RANK:
            self.learn(run, Shape.unknown(value))

    def learn_zero(self, gap: Size, *, declared: bool) -> bool:
        """Solves `gap == 0` for the least informative symbol that it can. `declared` admits declared ones."""
        for symbol in sorted(symbols_of(gap), key=_precedence):
            value = solve(gap, symbol) if declared or not symbol.declared else None
            if value is not None:
                self.learn(symbol, value)
                return True
        return False


def without_common_factors(gap: Size) -> Size:
    """`b*d - 8*b` is zero, for a tensor that is not empty, where `d - 8` is."""
    for symbol in sorted(symbols_of(gap)):
        if len(terms_of(gap)) > 1:
            rest = exact_quotient(gap, from_atom(symbol))
            gap = gap if rest is None else rest
    return gap


def negate(truth: Truth) -> Truth:
    return not truth if isinstance(truth, bool) else ~truth


def either(test: Truth, then: Truth, otherwise: Truth) -> Truth:
    """The truth of `then if test else otherwise`."""
    if isinstance(test, bool):
        return then if test else otherwise
    if isinstance(then, Test) and then.key == test.key:
        then = then.positive == test.positive
    if isinstance(otherwise, Test) and otherwise.key == test.key:
        otherwise = otherwise.positive != test.positive
    if isinstance(then, bool) and isinstance(otherwise, bool):
        return then if then == otherwise else test if then else ~test
    parts = test, then, otherwise
    size = sum(part.size for part in parts if type(part) is Test)
    return Test(("if", *parts), parts, size=size) if size <= limits.MAX_TEST_PARTS else Test(None, parts)


def from_truth(truth: Truth, kind: type | None = bool) -> Value:
    if isinstance(truth, bool):
        return truth
    value = Unknown(kind, (truth,))
    value.test = truth
    return value


def next_serial() -> int:
    symbol = symbol_of(fresh())
    assert symbol is not None
    return symbol.serial


def _precedence(symbol: Symbol) -> tuple[bool, bool, int]:
    return bool(symbol.declared), str(symbol) != "_", -symbol.serial
