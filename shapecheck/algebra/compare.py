"""Questions about sizes. Each has three answers: True, False, and None for undecided."""

from __future__ import annotations

from collections.abc import Callable
from math import gcd

from shapecheck.algebra.sizes import (
    Atom,
    Clamp,
    Poly,
    Quotient,
    Size,
    Symbol,
    exact_quotient,
    from_atom,
    from_terms,
    rewrite,
    symbol_of,
    symbols_of,
    terms_of,
)


def equal(a: Size, b: Size) -> bool | None:
    if a == b:
        return True
    if isinstance(b, int) and (symbol := symbol_of(a)):
        return None if symbol.minimum is None or symbol.minimum <= b else False
    gap = a - b
    if isinstance(gap, int):
        return False
    step = gcd(*(factor for monomial, factor in gap.terms.items() if monomial))
    if gap.terms.get((), 0) % step or never_negative(gap - 1) or never_negative(-gap - 1):
        return False
    return None


def differ(a: Size, b: Size) -> bool:
    """Whether two dims conflict. `n` and `3*n` do: they agree only where both are empty.

    So do `n` and `n + w`, where `w` is the width of a layer.
    """
    if isinstance(a, int) and isinstance(b, int):
        return a != b
    verdict = equal(a, b)
    if verdict is not None:
        return not verdict
    return _proportional(a, b) or _is_width(a - b) or _differ_but_for_a_factor(a, b)


def never_one(dim: Size) -> bool:
    """Code must work for every value of a declared size, so such a size does not count as a possible 1."""
    return differ(dim, 1) or (isinstance(dim, Poly) and all(symbol.declared for symbol in dim.symbols))


def at_least(a: Size, b: Size) -> bool | None:
    if isinstance(a, int) and isinstance(b, int):
        return a >= b
    if isinstance(b, int) and (symbol := symbol_of(a)):
        return None if symbol.minimum is None or symbol.minimum < b else True
    gap = a - b
    return True if never_negative(gap) else False if never_negative(-gap - 1) else None


def less(a: Size, b: Size) -> bool | None:
    verdict = at_least(a, b)
    return None if verdict is None else not verdict


def divisible(size: Size, by: Size) -> bool | None:
    return None if by == 0 else equal(size % by, 0)


def larger(a: Size, b: Size) -> Size:
    gap = a - b
    if never_negative(gap):
        return a
    if never_negative(-gap):
        return b
    # Of the two ways to write it, always the same one.
    terms = terms_of(gap)
    return b + from_atom(Clamp(gap)) if terms[max(terms)] > 0 else a + from_atom(Clamp(-gap))


def smaller(a: Size, b: Size) -> Size:
    return a + b - larger(a, b)


def never_negative(size: Size, trades: int = 3) -> bool:
    """True only when proved."""
    if isinstance(size, int):
        return size >= 0
    least = _lower_bound(size)
    if least is not None and least >= 0:
        return True
    # Replace one atom with a bound on it, which lets `d - d//2` cancel.
    for monomial, factor in size.terms.items():
        if len(monomial) != 1 or not monomial[0].operands or not trades:
            continue
        atom = monomial[0]
        rest = size - factor * from_atom(atom)
        if isinstance(atom, Clamp):
            raised = never_negative(rest + factor * atom.operands[0], trades - 1)
            return raised if raised == (factor > 0) else never_negative(rest, trades - 1)
        top, bottom = atom.operands
        if isinstance(bottom, int):
            slack = bottom - 1
            return never_negative(
                rest * bottom + factor * (top - slack if factor > 0 else top) + slack, trades - 1
            )
    return False


def substitute(size: Size, lookup: Callable[[Symbol], Size | None]) -> Size:
    """The size with the symbols that `lookup` knows replaced."""
    if all(lookup(symbol) is None for symbol in symbols_of(size)):
        return size

    def replace(atom: Atom) -> Size:
        if isinstance(atom, Symbol):
            known = lookup(atom)
            return from_atom(atom) if known is None else known
        operands = [substitute(operand, lookup) for operand in atom.operands]
        if isinstance(atom, Clamp):
            return larger(operands[0], 0)
        return from_atom(atom) if operands[1] == 0 else operands[0] // operands[1]

    return rewrite(size, replace)


def solve(gap: Size, symbol: Symbol) -> Size | None:
    """The value of `symbol` that makes `gap` zero, if it is linear in it and the answer is whole."""
    terms = dict(terms_of(gap))
    factor = terms.pop((symbol,), 0)
    rest = from_terms(terms)
    if not factor or symbol in symbols_of(rest) or any(other % factor for other in terms.values()):
        return None
    return -rest // factor


def _lower_bound(size: Size) -> int | None:
    total = 0
    for monomial, factor in terms_of(size).items():
        if monomial and factor < 0:
            return None
        for atom in monomial:
            least = _atom_bound(atom)
            if least is None or least < 0:
                return None
            factor *= least
        total += factor
    return total


def _atom_bound(atom: Atom) -> int | None:
    if isinstance(atom, Symbol):
        return atom.minimum
    if isinstance(atom, Quotient):
        top, bottom = map(_lower_bound, atom.operands)
        if top is None or bottom is None or top < 0 or bottom < 0:
            return None
        return top // bottom if isinstance(atom.operands[1], int) else 0
    return 0


def _proportional(a: Size, b: Size) -> bool:
    if not (isinstance(a, Poly) and isinstance(b, Poly) and a.terms.keys() == b.terms.keys()):
        return False
    first = next(iter(a.terms))
    return a * b.terms[first] == b * a.terms[first]


def _is_width(gap: Size) -> bool:
    """Whether it is a sum of layers' widths, or the negative of one."""
    terms = terms_of(gap)
    are_widths = all(type(atom) is Symbol and atom.role == "width" for term in terms for atom in term)
    return are_widths and len({factor > 0 for factor in terms.values()}) == 1


def _differ_but_for_a_factor(a: Size, b: Size) -> bool:
    """As `b*t` and `b*t - b` do."""
    for symbol in sorted(symbols_of(a) & symbols_of(b)):
        left, right = exact_quotient(a, from_atom(symbol)), exact_quotient(b, from_atom(symbol))
        if left is not None and right is not None:
            return differ(left, right)
    return False
