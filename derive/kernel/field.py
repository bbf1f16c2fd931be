"""Rational functions of atoms. An atom is any term that algebra cannot take apart."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from math import prod
from typing import Any, TypeAlias

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from derive.errors import Undecided
from derive.kernel.terms import Term

Poly: TypeAlias = Any

MAX_TERMS = 20_000
MAX_DEGREE = 200
MAX_DIGITS = 3_000
MAX_FACTORED_TERMS = 1_000


class OutOfAtoms(Exception):
    """The field was made too small for this claim."""


def _product(p: Poly, q: Poly) -> Poly:
    if len(p) * len(q) > 100 * MAX_TERMS or len(result := p * q) > MAX_TERMS:
        raise Undecided(f"multiplied out, it has more than {MAX_TERMS:,} terms")
    if result.total_degree() > MAX_DEGREE:
        raise Undecided(f"its degree is above {MAX_DEGREE}")
    if result and result.leading_coefficient().height_bits() > MAX_DIGITS * 10 // 3:
        raise Undecided(f"it has a number of more than {MAX_DIGITS:,} digits")
    return result


class Ratio:
    """A quotient in lowest terms. Whoever divides must first require the divisor to be non-zero."""

    def __init__(self, num: Poly, den: Poly) -> None:
        if not den.is_one():
            if not den:
                raise Undecided("it divides by something that is always zero")
            common = num.gcd(den) * den.leading_coefficient()
            num, den = num / common, den / common
        self.num, self.den = num, den

    @classmethod
    def of(cls, polynomial: Poly) -> "Ratio":
        return cls(polynomial, polynomial.context().constant(1))

    def __bool__(self) -> bool:
        return bool(self.num)

    def __neg__(self) -> "Ratio":
        return Ratio(-self.num, self.den)

    def __add__(self, other: "Ratio") -> "Ratio":
        if self.den == other.den:
            return Ratio(self.num + other.num, self.den)
        common = self.den.gcd(other.den)
        mine, theirs = self.den / common, other.den / common
        num = _product(self.num, theirs) + _product(other.num, mine)
        return Ratio(num, _product(self.den, theirs))

    def __sub__(self, other: "Ratio") -> "Ratio":
        return self + -other

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio(_product(self.num, other.num), _product(self.den, other.den))

    def __pow__(self, exponent: int) -> "Ratio":
        if abs(exponent) > MAX_DEGREE:
            raise Undecided(f"it has a power above {MAX_DEGREE}")
        base = self if exponent >= 0 else Ratio(self.den, self.num)
        return prod([base] * abs(exponent), start=Ratio.of(self.den**0))

    def __truediv__(self, other: "Ratio") -> "Ratio":
        return self * Ratio(other.den, other.num)

    @cached_property
    def degrees(self) -> dict[int, int]:
        """The highest power of each atom that occurs, by the atom's position."""
        degrees = self.num.degrees() if self.num else ()
        if not self.den.is_one():
            degrees = map(max, degrees, self.den.degrees())
        return {at: int(degree) for at, degree in enumerate(degrees) if degree}

    @cached_property
    def factored(self) -> tuple[fmpq, list[tuple[Poly, int]]]:
        """A constant, and factors with their exponents: negative for the denominator's."""
        (up, above), (down, below) = _factor(self.num), _factor(self.den)
        return up / down, above + [(factor, -exponent) for factor, exponent in below]

    @property
    def has_whole_coefficients(self) -> bool:
        return bool(self.den.is_one()) and all(c.q == 1 for c in self.num.coeffs())

    @property
    def integer(self) -> int | None:
        """The value, if it is a whole number."""
        if not (self.num.is_constant() and self.den.is_one()):
            return None
        value = self.num.leading_coefficient() if self else fmpq(0)
        return int(value.p) if value.q == 1 else None


def _factor(p: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    """The leading coefficient, and monic factors."""
    if p.is_constant():
        return (p.leading_coefficient() if p else fmpq(0)), []
    monomial = p.term_content()
    factors = [(p.context().gen(at), k) for at, k in Ratio.of(monomial).degrees.items()]
    pieces = sorted((f / f.leading_coefficient() for f in _pieces(p / monomial)), key=str)
    return p.leading_coefficient(), factors + [(f, len([*same])) for f, same in groupby(pieces)]


def _pieces(p: Poly) -> list[Poly]:
    """Factors, repeated as needed. flint's method is slow in many variables, so it comes last."""
    if p.is_constant():
        return []
    degree, position = min((k, -at) for at, k in Ratio.of(p).degrees.items())
    if not (common := p.gcd(p.derivative(-position))).is_constant():
        return _pieces(common) + _pieces(p / common)
    if degree == 1 or len(p) > MAX_FACTORED_TERMS:
        return [p]
    return [factor for factor, k in p.factor()[1] for _ in range(k)]


def coefficients(p: Poly, position: int) -> list[Poly]:
    """The coefficients of 1, v, v², ... for the atom v at this position."""
    result = []
    while p:
        p, coefficient = divmod(p, p.context().gen(position))
        result.append(coefficient)
    return result


def summands(p: Poly) -> list[Poly]:
    return [p.context().term(coefficient, powers) for powers, coefficient in p.terms()]


def split(p: Poly, positions: Sequence[int]) -> Iterator[tuple[Poly, Poly]]:
    """Write p as a sum of (monomial in these atoms) × (coefficient free of them)."""
    if not positions:
        yield p**0, p
        return
    for exponent, part in enumerate(coefficients(p, positions[0])):
        for monomial, coefficient in split(part, positions[1:]) if part else ():
            yield monomial * p.context().gen(positions[0]) ** exponent, coefficient


class Field:
    """The atoms met so far, each of which is a term that has the atom's value."""

    def __init__(self, capacity: int) -> None:
        self._ring = fmpq_mpoly_ctx.get(("v", capacity), "lex")
        self._values: dict[Term, Ratio] = {}
        self._terms: dict[Ratio, Term] = {}
        self.atoms: list[Term] = []
        self.zero, self.one = self.number(0), self.number(1)

    def number(self, numerator: int, denominator: int = 1) -> Ratio:
        return Ratio.of(self._ring.constant(fmpq(numerator, denominator)))

    def __contains__(self, e: Term) -> bool:
        return e in self._values

    def atom(self, e: Term) -> Ratio:
        if e not in self._values:
            if len(self.atoms) == self._ring.nvars():
                raise OutOfAtoms
            self._values[e] = Ratio.of(self._ring.gen(len(self.atoms)))
            self.atoms.append(e)
        return self._values[e]

    def atoms_of(self, value: Ratio) -> list[Term]:
        return [self.atoms[at] for at in value.degrees]

    def is_whole(self, value: Ratio) -> bool:
        """Whether it is a whole number by its form alone."""
        return value.has_whole_coefficients and all(e.is_integer for e in self.atoms_of(value))

    def term(self, value: Ratio) -> Term:
        """A term with this value; the same term for the same ratio."""
        if value not in self._terms:
            self._terms[value] = self._term(value)
        return self._terms[value]

    def _term(self, value: Ratio) -> Term:
        atoms = [(at, self.atoms[at]) for at in value.degrees]

        def written(p: Poly) -> Term:
            return sp.Add(
                *(
                    sp.Mul(
                        sp.Rational(int(c.p), int(c.q)),
                        *(atom ** int(powers[at]) for at, atom in atoms if powers[at]),
                    )
                    for powers, c in p.terms()
                )
            )

        return written(value.num) if value.den.is_one() else written(value.num) / written(value.den)
