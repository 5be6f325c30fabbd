"""Sizes: integers, and integer polynomials over symbols in a normal form.

Floor division and `max(x, 0)` are opaque atoms of a polynomial. `==` is structural: equal forms are equal
sizes, but `h * (d // h)` and `d` are merely different forms. Ask `compare.py` about the sizes themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from math import gcd
from operator import index
from typing import Any, Literal, TypeAlias, final

from shapecheck import limits
from shapecheck.algebra.errors import Undecided

Role: TypeAlias = Literal["counter", "place", "width"]
_serials = count(1)


class Atom:
    """A factor that cannot be multiplied out. Atoms are equal, and are ordered, by `key`."""

    __slots__ = ("_hash", "key", "operands", "weight")

    def __init__(self, key: tuple[Any, ...], *operands: Size) -> None:
        self.key = key
        self.operands = operands
        self.weight: int = 1 + sum(size.weight for size in operands if isinstance(size, Poly))
        self._hash = hash(key)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Atom) and self.key == other.key)

    def __hash__(self) -> int:
        return self._hash

    def __lt__(self, other: Atom) -> bool:
        return self.key < other.key

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.operands


class Symbol(Atom):
    """An unknown integer, no less than `minimum`.

    Serial 0 marks a variable of a spec, which is identified by its name. `declared` says which annotation
    declared the size, and is None for a size that is merely unknown. `joined` is set if it stands for the
    different sizes that a dim has on several paths. `label` is the author's word for one with no name, and
    `named_at` where it was given. `role` is what it is known to be: a loop's "counter", a "place" that was
    drawn at random, or the "width" of a layer.
    """

    __slots__ = ("declared", "joined", "label", "minimum", "name", "named_at", "role", "serial")

    def __init__(self, name: str, serial: int, minimum: int | None, declared: object = None) -> None:
        self.key = key = (0, serial, name)
        self._hash = hash(key)
        self.operands = ()
        self.weight = 1
        self.name = name
        self.serial = serial
        self.minimum = minimum
        self.declared = declared
        self.joined = False
        self.label = ""
        self.named_at: Any = None
        self.role: Role | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Symbol, (self.name, self.serial, self.minimum)

    def __str__(self) -> str:
        return self.label or self.name


class Quotient(Atom):
    __slots__ = ()

    def __init__(self, numerator: Size, denominator: Size) -> None:
        super().__init__((1, _key(numerator), _key(denominator)), numerator, denominator)

    def __str__(self) -> str:
        top, bottom = self.operands
        top_text = f"({top})" if len(terms_of(top)) > 1 else str(top)
        return f"{top_text}//{bottom if isinstance(bottom, int) or symbol_of(bottom) else f'({bottom})'}"


class Clamp(Atom):
    """`max(operand, 0)`, which is how slices end."""

    __slots__ = ()

    def __init__(self, operand: Size) -> None:
        super().__init__((2, _key(operand)), operand)

    def __str__(self) -> str:
        return f"max({self.operands[0]},0)"


Monomial: TypeAlias = "tuple[Atom, ...]"
Terms: TypeAlias = "dict[Monomial, int]"


@final
class Poly:
    """A polynomial that is not a constant: sorted monomials, each with a non-zero coefficient."""

    __slots__ = ("_hash", "_symbols", "terms")

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._hash = 0
        self._symbols: frozenset[Symbol] | None = None

    @property
    def weight(self) -> int:
        return sum(atom.weight for monomial in self.terms for atom in monomial)

    @property
    def symbols(self) -> frozenset[Symbol]:
        if self._symbols is None:
            self._symbols = frozenset(_symbols_in(self))
        return self._symbols

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Poly):
            return self is other or self.terms == other.terms
        # `Dim` implements the reflected operator.
        return False if type(other) is int else NotImplemented

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Poly, (self.terms,)

    def __bool__(self) -> bool:
        raise Undecided

    def __lt__(self, other: Size) -> bool:
        raise Undecided

    __le__ = __gt__ = __ge__ = __lt__

    def __add__(self, other: Size) -> Size:
        return self._plus(other, 1)

    def _plus(self, other: Size, times: int) -> Size:
        terms = self.terms.copy()
        for monomial, coefficient in terms_of(other).items():
            terms[monomial] = terms.get(monomial, 0) + coefficient * times
        return from_terms(terms)

    __radd__ = __add__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self._plus(other, -1)

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __mul__(self, other: Size) -> Size:
        if isinstance(other, int):
            return from_terms({monomial: factor * other for monomial, factor in self.terms.items()})
        terms: Terms = {}
        for left, left_factor in self.terms.items():
            for right, right_factor in terms_of(other).items():
                monomial = tuple(sorted(left + right))
                terms[monomial] = terms.get(monomial, 0) + left_factor * right_factor
        result = from_terms(terms)
        return (
            fresh(minimum=None) if isinstance(result, Poly) and result.weight > limits.SIZE_WEIGHT else result
        )

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> Size:
        return product([self] * exponent) if 0 <= exponent <= 8 else fresh(minimum=None)

    def __floordiv__(self, other: Size) -> Size:
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return _floor_divide(other, self)

    def __mod__(self, other: Size) -> Size:
        return self - other * (self // other)

    def __rmod__(self, other: Size) -> Size:
        return other - self * (other // self)

    def __str__(self) -> str:
        return "_" if any(str(symbol) == "_" for symbol in self.symbols) else self.formula

    @property
    def formula(self) -> str:
        """In full, with `_` for each symbol that has no name."""
        ordered = sorted(self.terms.items(), key=lambda term: (term[1] < 0, -len(term[0]), term[0]))
        return "".join(_term_text(*term) for term in ordered).removeprefix("+")

    def __repr__(self) -> str:
        return str(self)


Size: TypeAlias = "int | Poly"


def fresh(name: str = "_", minimum: int | None = 0, declared: object = None) -> Poly:
    """A size that is unknown, and unrelated to every other."""
    symbol = Symbol(name, next(_serials), minimum, declared)
    size = Poly({(symbol,): 1})
    size._symbols = frozenset((symbol,))
    return size


def in_role(size: Size, role: Role) -> Size:
    """Gives the size. If it is a single symbol, that now has the role."""
    if symbol := symbol_of(size):
        symbol.role = role
    return size


def has_role(size: Size, role: Role) -> bool:
    return any(symbol.role == role for symbol in symbols_of(size))


def variable(name: str) -> Poly:
    """The variable of this name in a spec."""
    return Poly({(Symbol(name, 0, 0),): 1})


def symbol_of(size: Size) -> Symbol | None:
    """The symbol, if the size is nothing but one."""
    if isinstance(size, Poly) and len(size.terms) == 1:
        ((monomial, coefficient),) = size.terms.items()
        if coefficient == 1 and len(monomial) == 1 and isinstance(monomial[0], Symbol):
            return monomial[0]
    return None


def symbols_of(size: Size) -> frozenset[Symbol]:
    return size.symbols if isinstance(size, Poly) else frozenset()


def terms_of(size: Size) -> Terms:
    if isinstance(size, Poly):
        return size.terms
    return {(): index(size)} if size else {}


def from_terms(terms: Terms) -> Size:
    if 0 in terms.values():
        terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
    if len(terms) > limits.SIZE_TERMS:
        return fresh(minimum=None)
    if not terms or (len(terms) == 1 and () in terms):
        return terms.get((), 0)
    return Poly(terms)


def from_atom(atom: Atom) -> Poly:
    return Poly({(atom,): 1}) if atom.weight <= limits.SIZE_WEIGHT else fresh(minimum=None)


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def ceil_divide(numerator: Size, denominator: Size) -> Size:
    """For a positive denominator."""
    return (numerator + denominator - 1) // denominator


def exact_quotient(numerator: Size, denominator: Size) -> Size | None:
    """The quotient, if the division leaves nothing over whatever the symbols are."""
    if denominator == 0:
        return None
    divisor = terms_of(denominator)
    lead = max(divisor, key=_degree_order)
    quotient: Size = 0
    for _ in range(limits.SIZE_TERMS):
        rest = terms_of(numerator)
        if not rest:
            return quotient
        top = max(rest, key=_degree_order)
        factors = list(top)
        for atom in lead:
            if atom not in factors:
                return None
            factors.remove(atom)
        if rest[top] % divisor[lead]:
            return None
        step = from_terms({tuple(factors): rest[top] // divisor[lead]})
        quotient, numerator = quotient + step, numerator - step * denominator
    return None


def rewrite(size: Size, replace: Callable[[Atom], Size]) -> Size:
    """The polynomial with each of its atoms replaced."""
    total: Size = 0
    for monomial, coefficient in terms_of(size).items():
        total = total + coefficient * product(map(replace, monomial))
    return total


def _floor_divide(numerator: Size, denominator: Size) -> Size:
    if isinstance(denominator, Poly):
        exact = exact_quotient(numerator, denominator)
        return from_atom(Quotient(numerator, denominator)) if exact is None else exact
    if index(denominator) < 0:
        return -numerator // -denominator
    terms = terms_of(numerator)
    # Whole multiples of the denominator come out, so that each quotient has one form.
    whole = from_terms({monomial: factor // denominator for monomial, factor in terms.items()})
    rest = from_terms({monomial: factor % denominator for monomial, factor in terms.items()})
    if isinstance(rest, int):
        return whole
    common = gcd(denominator, *(factor for monomial, factor in rest.terms.items() if monomial))
    rest = from_terms({monomial: factor // common for monomial, factor in rest.terms.items()})
    denominator //= common
    for monomial, factor in terms_of(rest).items():
        if factor == 1 and len(monomial) == 1 and isinstance(monomial[0], Quotient):
            top, bottom = monomial[0].operands
            if isinstance(bottom, int):
                others = rest - from_atom(monomial[0])
                return whole + (top + others * bottom) // (bottom * denominator)
    return whole + from_atom(Quotient(rest, denominator))


def _symbols_in(size: Poly) -> Iterator[Symbol]:
    for monomial in size.terms:
        for atom in monomial:
            if isinstance(atom, Symbol):
                yield atom
            for operand in atom.operands:
                yield from symbols_of(operand)


def _key(size: Size) -> tuple[Any, ...]:
    terms = terms_of(size).items()
    return tuple(sorted((tuple(atom.key for atom in monomial), factor) for monomial, factor in terms))


def _degree_order(monomial: Monomial) -> tuple[int, Monomial]:
    return len(monomial), monomial


def _term_text(monomial: Monomial, coefficient: int) -> str:
    crowded = len(monomial) > 1 or coefficient != 1
    factors = [f"({atom})" if crowded and isinstance(atom, Quotient) else str(atom) for atom in monomial]
    if abs(coefficient) != 1 or not factors:
        factors.insert(0, str(abs(coefficient)))
    return ("+" if coefficient > 0 else "-") + "*".join(factors)
