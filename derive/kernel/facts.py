"""What is known about the atoms: equations, signs, and what is not zero.

A fact that mentions a bound index holds for every value in that index's range.
"""

from collections import defaultdict
from collections.abc import Iterable
from math import prod
from typing import NamedTuple

import sympy as sp
from flint import fmpq

from derive.errors import Undecided
from derive.kernel.field import Field, Poly, Ratio, coefficients
from derive.kernel.terms import Term, free

CONTRADICTION = "the hypotheses contradict each other"


class Bound(sp.Dummy):
    """Stands for every value of a sum's index."""

    depth: int
    bounds: tuple[Term, Term]


class Total(NamedTuple):
    """The whole adds up these parts, and so has whatever sign they all share."""

    parts: list[Ratio]
    whole: Ratio
    may_be_empty: bool


def _spelling(constant: fmpq, factors: list[tuple[Poly, int]]) -> str:
    """The same for a product and for its positive multiples."""
    return f"{constant < 0} {factors}"


class Facts:
    def __init__(self, field: Field) -> None:
        self.field = field
        self.radicands: dict[str, Ratio] = {}
        # For each bound index, a polynomial that is non-zero on all of its range.
        self.denominators: dict[Term, Poly] = defaultdict(lambda: field.one.num)
        self.logarithms: dict[Term, Ratio] = {sp.E: field.one}  # Of atoms that are exponentials.
        self._rules: list[tuple[int, int, Ratio]] = []  # atom ** degree = replacement
        self._vanishing: list[Poly] = []  # equations that cannot be solved for an atom
        self._nonzero: list[Ratio] = []
        self.nonnegative: list[Ratio] = []
        self._stated: set[str] = set()
        self.index_gaps: list[Ratio] = []  # From a bound index to the ends of its range.
        self._totals: list[Total] = []
        self._nonzero_factors: set[str] = set()
        self._signs: dict[frozenset[str], int] = {}  # Of products of factors; 0 if both signs.
        self._signed_forms: set[str] = set()  # Of the values that are not negative.
        self._settled = True

    def assume_positive(self, value: Ratio) -> None:
        self.assume_nonnegative(value)
        self.assume_nonzero(value)

    def is_positive(self, value: Ratio) -> bool:
        return self.is_nonnegative(value) and self.is_nonzero(value)

    @property
    def has_rules(self) -> bool:
        return bool(self._rules)

    @property
    def has_exponentials(self) -> bool:
        return len(self.logarithms) > 1

    def reduce(self, value: Ratio) -> Ratio:
        """The same value, rewritten by the known equations."""
        for _ in range(4):  # Rules can undo each other; stopping early is always sound.
            before = value
            for position, degree, replacement in self._rules:
                while value.degrees.get(position, 0) >= degree:
                    rule = position, degree, replacement
                    value = self._rewrite(value.num, *rule) / self._rewrite(value.den, *rule)
                    if position in replacement.degrees:
                        break
            if value is before:
                break
        return value

    def _rewrite(self, p: Poly, position: int, degree: int, replacement: Ratio) -> Ratio:
        atom, result = p.context().gen(position), self.field.zero
        for k, coefficient in enumerate(coefficients(p, position)):
            result += Ratio.of(coefficient * atom ** (k % degree)) * replacement ** (k // degree)
        return result

    def is_zero(self, value: Ratio) -> bool:
        remainder = self.reduce(value).num
        for p in self._vanishing:
            remainder %= self.reduce(Ratio.of(p)).num or p
        return not remainder

    def assume_zero(self, value: Ratio) -> None:
        if self.is_zero(value):
            return
        factors = [p for p, k in self.reduce(value).factored[1] if k > 0]
        is_nonzero = self.is_nonzero if factors[1:] else self._is_nonzero
        if not (factors := [p for p in factors if not is_nonzero(Ratio.of(p))]):
            raise Undecided(CONTRADICTION)
        self._solve(prod(factors))
        known, self._nonzero = self._nonzero, []
        for fact in known:
            self.assume_nonzero(fact)
        self._settled = False

    def _solve(self, equation: Poly) -> None:
        """Make a rule of equation = 0: for a low power of a late atom, varying if possible."""
        choices = []
        for position, degree in Ratio.of(equation).degrees.items():
            lead, atom = coefficients(equation, position)[-1], self.field.atoms[position]
            is_fixed = not any(isinstance(v, Bound) for v in free(atom))
            is_whole_datum = isinstance(atom, sp.Indexed) and bool(atom.is_integer)
            rank = is_fixed, degree, not lead.is_constant(), is_whole_datum, -position
            choices.append((rank, position, lead))
        for (_, degree, *_), position, lead in sorted(choices):
            if lead.is_constant() or self.is_nonzero(Ratio.of(lead)):
                leading = lead * equation.context().gen(position) ** degree
                self._rules.append((position, degree, Ratio(leading - equation, lead)))
                return
        self._vanishing.append(equation)

    def assume_nonzero(self, value: Ratio) -> None:
        if self.is_zero(value):
            raise Undecided(f"{CONTRADICTION}, or it divides by something that is always zero")
        self._nonzero.append(value)
        self._settled = False
        for key in (str(p) for _, factors in self._forms(value) for p, _ in factors):
            if key not in self._nonzero_factors:
                self._nonzero_factors.add(key)
                if key in self.radicands:
                    self.assume_nonzero(self.radicands[key])

    def assume_nonnegative(self, value: Ratio) -> None:
        if (key := f"{value.num} over {value.den}") not in self._stated:
            self._stated.add(key)
            self.nonnegative.append(value)
            self._settled = False

    def note_total(self, parts: Iterable[Ratio], whole: Ratio, may_be_empty: bool = False) -> None:
        self._totals.append(Total(list(parts), whole, may_be_empty))
        self._settled = False

    def is_nonzero(self, value: Ratio) -> bool:
        return self._is_nonzero(value) or (self._settle() and self._is_nonzero(value))

    def is_nonnegative(self, value: Ratio) -> bool:
        return self._is_nonnegative(value) or (self._settle() and self._is_nonnegative(value))

    def _is_nonzero(self, value: Ratio) -> bool:
        constant, factors = self.reduce(value).factored
        return constant != 0 and all(k < 0 or self._cannot_vanish(str(p)) for p, k in factors)

    def _cannot_vanish(self, key: str) -> bool:
        is_root = key in self.radicands
        return key in self._nonzero_factors or (is_root and self._is_nonzero(self.radicands[key]))

    def _forms(self, value: Ratio) -> list[tuple[fmpq, list[tuple[Poly, int]]]]:
        """Its factors before and after rewriting, which can both make a square and hide one."""
        return [form.factored for form in dict.fromkeys([value, self.reduce(value)])]

    def _is_nonnegative(self, value: Ratio) -> bool:
        return any(self._has_plus_sign(*form) for form in self._forms(value))

    def _has_plus_sign(self, constant: fmpq, factors: list[tuple[Poly, int]]) -> bool:
        sign, odd = (-1 if constant < 0 else 1), {str(p) for p, k in factors if k % 2}
        for group in sorted(self._signs, key=len):
            if group <= odd:
                sign, odd = sign * self._signs[group], odd - group
        if not odd and sign >= 0:
            return True
        return bool(self._signed_forms) and _spelling(constant, factors) in self._signed_forms

    def _settle(self) -> bool:
        """Draw the consequences of new facts. Say whether there were any new facts."""
        was_settled = self._settled
        while not self._settled:
            self._settled = True
            for form in (form for value in self.nonnegative for form in self._forms(value)):
                self._learn_sign(*form)
            totals, self._totals = self._totals, []
            for total in totals:
                if not all(map(self._is_nonnegative, total.parts)):
                    self._totals.append(total)
                    continue
                self.assume_nonnegative(total.whole)
                if not total.may_be_empty and any(map(self._is_nonzero, total.parts)):
                    self.assume_nonzero(total.whole)
        return not was_settled

    def _learn_sign(self, constant: fmpq, factors: list[tuple[Poly, int]]) -> None:
        """From a product ≥ 0, divide out the factors that are strictly positive or negative."""
        sign, odd = (-1 if constant < 0 else 1), set()
        for p, k in factors:
            key = str(p)
            is_strict = k < 0 or self._cannot_vanish(key)
            if k % 2 and is_strict and frozenset([key]) in self._signs:
                sign *= self._signs[frozenset([key])]
            elif k % 2:
                odd.add(key)
            elif not is_strict:
                # Where this square vanishes, the rest can have any sign.
                self._signed_forms.add(_spelling(constant, factors))
                return
        if not odd and sign < 0:
            raise Undecided(CONTRADICTION)
        known = self._signs.get(frozenset(odd))
        if odd and known not in (sign, 0):
            self._signs[frozenset(odd)] = sign if known is None else 0
            self._settled = False

    def root(self, radicand: Ratio) -> Ratio:
        """A new atom s ≥ 0 with s² = radicand, for a radicand that is known not to be negative."""
        name = sp.Pow(self.field.term(radicand), sp.S.Half, evaluate=False)
        is_new = name not in self.field
        root = self.field.atom(name)
        if is_new:
            self._rules.insert(0, (len(self.field.atoms) - 1, 2, radicand))
            self.radicands[str(root.num)] = radicand
            self.assume_nonnegative(root)
        return root

    def signed(self, p: Poly) -> Ratio | None:
        """|p|, if p's sign is known."""
        return next((v for v in (Ratio.of(p), Ratio.of(-p)) if self.is_nonnegative(v)), None)

    def magnitude(self, p: Poly) -> Ratio:
        return self.signed(p) or self.root(Ratio.of(p) ** 2)
