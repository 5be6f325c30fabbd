"""Refines unknown sizes once an op has succeeded, unless a signature requires them to stay general."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.algebra.compare import differ, never_one, substitute
from shapecheck.algebra.constraints import Constraint
from shapecheck.algebra.errors import DimNameError, ShapeError
from shapecheck.algebra.patterns import Dialect
from shapecheck.algebra.shapes import Run, Shape
from shapecheck.algebra.sizes import Poly, Size, Symbol, fresh, symbol_of, symbols_of
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.path_condition import PathCondition, without_common_factors
from shapecheck.interpreter.values import Value
from shapecheck.tensors.values import INFO, Tensor

_LARGE = 2**20


class Declaration:
    """Why a size is declared. `neighbours` are the variables that share an annotation with it."""

    __slots__ = ("dialect", "neighbours", "opaque_calls", "origin")

    def __init__(self, dialect: Dialect, origin: str, opaque_calls: int) -> None:
        self.dialect = dialect
        self.origin = origin
        self.opaque_calls = opaque_calls
        self.neighbours: set[str] = set()


def learn(f: Frame, constraints: Sequence[Constraint], *, returning: bool) -> None:
    """Raises where a constraint holds only for some of the sizes that a signature admits."""
    knowledge = f.ctx.knowledge
    for kind, left, right in constraints:
        if kind == "run":
            _learn_run(knowledge, left, right)
            continue
        left, right = knowledge.size(left), knowledge.size(right)
        gap = without_common_factors(left - right)
        if not isinstance(gap, Poly):
            continue
        are_equal = kind == "equal" or (never_one(left) and never_one(right))
        if all(symbol.declared for symbol in gap.symbols):
            _between_declared(
                f, left, right, gap, strict=returning or kind == "broadcast", returning=returning
            )
        elif are_equal and not returning and not knowledge.learn_zero(gap, declared=False):
            # The two are related in a way that we cannot write down, so they no longer count as independent.
            knowledge.heap.write(knowledge, ("zero", gap), True)


def note_compared(f: Frame, values: Sequence[Value]) -> None:
    """The code compares these sizes, shapes or tensors in a way that leaves no equation."""
    knowledge = f.ctx.knowledge
    symbols = frozenset(symbol for value in values for symbol in _symbols_in(knowledge, value))
    if len(symbols) > 1:
        f.write(knowledge, ("compared", symbols), True)


def _symbols_in(knowledge: PathCondition, value: Value) -> list[Symbol]:
    value = knowledge.resolve(value.cells[INFO].shape if type(value) is Tensor else value)
    if type(value) is Shape or type(value) is tuple:
        parts = value.known_dims if type(value) is Shape else value
        return [symbol for part in parts for symbol in _symbols_in(knowledge, part)]
    return [symbol for symbol in value.symbols if symbol.declared] if isinstance(value, Poly) else []


def _learn_run(knowledge: PathCondition, run: Run, shape: Shape) -> None:
    if run not in knowledge.cells and knowledge.shape(shape).run is not run:
        knowledge.learn(run, shape)


def _between_declared(f: Frame, left: Size, right: Size, gap: Poly, *, strict: bool, returning: bool) -> None:
    knowledge, symbols = f.ctx.knowledge, sorted(gap.symbols)
    exact = all(isinstance(atom, Symbol) for monomial in gap.terms for atom in monomial)
    if not _related(knowledge, symbols):
        if len(symbols) == 1:
            # Code that we could not see may have needed this very size.
            seen = declaration_of(symbols[0]).opaque_calls == f.ctx.control.opaque_calls
            # A broadcast may be meant for a size that leaves 1.
            never = not exact and (returning or not strict) and _apart_when_large(gap, symbols[0])
            if never or differ(left, right) or (returning and seen and exact):
                raise ShapeError(
                    f"needs {left} and {right} to be equal, whatever {symbols[0]} is", left, right
                )
        elif _must_stay_apart(left, right, symbols, exact=exact, strict=strict):
            error = DimNameError(
                f"needs {left} and {right} to be equal, but the signature lets them differ",
                left,
                right,
                hint="give them one name, or assert that they are equal",
            )
            error.in_broadcast = strict and not returning
            raise error
    if not returning:
        knowledge.learn_zero(gap, declared=True)


def _apart_when_large(gap: Poly, symbol: Symbol) -> bool:
    """As are `n-1` and the size of `x[2:]`, which stops at 0."""
    rest = substitute(gap, {symbol: fresh(minimum=_LARGE)}.get)
    return isinstance(rest, int) and rest != 0


def declaration_of(symbol: Symbol) -> Declaration:
    assert isinstance(symbol.declared, Declaration)
    return symbol.declared


def _must_stay_apart(left: Size, right: Size, symbols: list[Symbol], *, exact: bool, strict: bool) -> bool:
    declarations = [declaration_of(symbol) for symbol in symbols]
    if all(declaration.dialect == "shapecheck" for declaration in declarations):
        return exact or _is_free(left, right) or _is_free(right, left)
    # jaxtyping's users name sizes loosely.
    bare = bool(symbol_of(left) and symbol_of(right))
    return (
        exact and len(symbols) == 2 and ((strict and bare) or symbols[0].name in declarations[1].neighbours)
    )


def _is_free(size: Size, other: Size) -> bool:
    """Whether it is a variable on which the other size does not depend, however that is rounded."""
    symbol = symbol_of(size)
    return symbol is not None and symbol not in symbols_of(other)


def _related(knowledge: PathCondition, symbols: list[Symbol]) -> bool:
    """Whether a condition on this path mentions all of these."""
    keys = [key for key in knowledge.cells if type(key) is tuple]
    groups = [symbols_of(key[1]) for key in keys if key[0] in ("zero", "nonnegative")]
    groups += [key[1] for key in keys if key[0] == "compared"]
    return any(group.issuperset(symbols) for group in groups)
