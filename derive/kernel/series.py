"""The normal form of Σ and Π: pushed through their bodies until only single products remain."""

from collections.abc import Collection, Iterator
from functools import partial, reduce
from math import prod
from typing import NamedTuple

import sympy as sp

from derive.errors import Undecided
from derive.kernel import entries, functions
from derive.kernel.facts import Bound
from derive.kernel.field import Poly, Ratio, split
from derive.kernel.scalars import ScalarRules
from derive.kernel.scope import Binding, Scope, bound_index, quantified, relevant
from derive.kernel.signs import assume_gram, is_at_least_zero
from derive.kernel.sums import mirrored, picked_term, standard_form, standard_product
from derive.kernel.terms import Term, free, peel, substitute


class Span(NamedTuple):
    """An index, and the ends between which it runs."""

    variable: Term
    low: Term
    high: Term


class WrittenSum(NamedTuple):
    """A sum over a fixed range as the claim has it, with its normal forms."""

    body: Term
    scope: Scope  # Its own index is the last.
    span: Span
    summand: Ratio
    value: Ratio


class SeriesRules(ScalarRules):
    def __init__(self, capacity: int, folded: Collection[Term]) -> None:
        super().__init__(capacity, folded)
        self.sums: list[WrittenSum] = []

    def entered(self, binding: Binding) -> None:
        """Called with each value of an index, so that "for all" can be applied to it."""

    def contracted(self, product: Ratio, span: Span) -> Ratio | None:
        """The sum of a product of entries of matrices, if that is a product of the matrices."""
        return None

    def _inside(self, scope: Scope, limit: Term, value: Term) -> Scope:
        self.entered(Binding(limit, value))
        return (*scope, Binding(limit, value))

    def _ends(self, limit: Term, scope: Scope) -> tuple[Term, Term]:
        for end in limit[1:]:
            self.require_whole(end, scope)
        return self._end(limit[1], scope), self._end(limit[2], scope)

    def _end(self, e: Term, scope: Scope) -> Term:
        """An equation may give N as a fraction, or by sums up to N. Neither will do as a limit."""
        value = self.scalar(e, scope)
        reduced = self.facts.reduce(value)
        kinds = sp.Symbol | sp.Idx | sp.Indexed
        are_letters = all(isinstance(atom, kinds) for atom in self.field.atoms_of(reduced))
        is_plain = reduced.has_whole_coefficients and are_letters
        return self.field.term(reduced if is_plain else value)

    def _few_terms(self, e: Term, scope: Scope) -> list[Ratio] | None:
        body, limit = peel(e)
        low, high = self._ends(limit, scope)
        count = sp.expand(high - low + 1)
        if not (entries.is_small(count) and count >= 0):
            return None
        return [self.scalar(body, self._inside(scope, limit, low + k)) for k in range(count)]

    def _moves(self, end: Term) -> bool:
        return any(isinstance(atom, Bound) for atom in self.field.atoms_of(self.scalar(end)))

    def _sum(self, e: Term, scope: Scope) -> Ratio:
        if (parts := self._few_terms(e, scope)) is not None:
            self.facts.note_total(parts, whole := sum(parts, self.field.zero))
            return whole
        body, limit = peel(e)
        low, high = self._ends(limit, scope)
        is_moving = self._moves(high - low)
        if is_moving:
            limit = sp.Tuple(limit[0], *self._hull(low, high))
            if relevant(scope, sp.Tuple(*limit[1:])):  # No index may capture the new ends.
                raise Undecided("an index has the name of a limit of a sum around it")
        self.size(limit[2] - limit[1] + 1, scope)
        span = Span(bound_index(e, scope, *self._ends(limit, scope)), low, high)
        inside = self._inside(scope, limit, span.variable)
        rest = summand = self._checked(self.scalar(body, inside), span)
        value = self.field.zero
        while found := picked_term(rest, span.variable, self.facts):
            rest, position, addition = found
            if self.is_within(position, low, high):
                value += self.scalar(substitute(addition, {span.variable: position}))
        value += self._summed(rest, span, may_be_empty=is_moving)
        if not is_moving:
            self.sums.append(WrittenSum(body, inside, span, summand, value))
        return value

    def _hull(self, low: Term, high: Term) -> tuple[Term, Term]:
        """A fixed range that holds this moving one. The summand is read on all of it."""
        (start, early), (stop, late) = low.as_coeff_Add(), high.as_coeff_Add()
        if is_at_least_zero(self.scalar(high - low + 1), self.facts):
            if isinstance(late, Bound) and not self._moves(low):
                low, high = low, late.bounds[1] + max(stop, 0)
            elif isinstance(early, Bound) and not self._moves(high):
                low, high = early.bounds[0] + min(start, 0), high
        if self._moves(low) or self._moves(high):
            raise Undecided("the range of an inner sum moves with the outer index, beyond j ≤ i")
        return low, high

    def _varying(self, p: Poly, index: Term) -> list[int]:
        return [at for at in Ratio.of(p).degrees if index in free(self.field.atoms[at])]

    def _checked(self, value: Ratio, span: Span) -> Ratio:
        """An equation can bring in an inner index, of which no one value may suit every term."""
        pending = [v for atom in self.field.atoms_of(value) for v in free(atom)]
        while pending:
            if isinstance(index := pending.pop(), Bound):
                if span.variable in (around := free(sp.Tuple(*index.bounds))):
                    raise Undecided("an equation for an inner range is needed outside that range")
                pending += around
        return value

    def _summed(self, body: Ratio, span: Span, may_be_empty: bool = False) -> Ratio:
        facts, summand = self.facts, self._checked(self.facts.reduce(body), span)

        def total(num: Poly, den: Poly) -> Ratio:
            result = self.field.zero
            for monomial, coefficient in split(num, self._varying(num, span.variable)):
                product = Ratio(monomial, den)
                part = self._sum_of_product(product, span)
                facts.note_total([product], part, may_be_empty)
                result += Ratio.of(coefficient) * part
            return result

        # Sums of quotients are comparable only over one denominator, so the range keeps one.
        parts = split(summand.den, self._varying(summand.den, span.variable))
        fixed = reduce(lambda p, q: p.gcd(q), (coefficient for _, coefficient in parts))
        own, known = summand.den / fixed, facts.denominators[span.variable]
        extra = known / known.gcd(own)
        common = own / own.term_content() * extra
        if common.total_degree() > known.total_degree():
            facts.denominators[span.variable] = common
            facts.assume_zero(total(common, common) - self.scalar(span.high - span.low + 1))
        result = total(summand.num * extra, own * extra) / Ratio.of(fixed)
        facts.note_total([body], result, may_be_empty)
        return result

    def _sum_of_product(self, product: Ratio, span: Span) -> Ratio:
        if (value := self.contracted(product, span)) is not None:
            return value
        pieces, atoms = standard_form(self.field.term(product), tuple(span))
        value = self.scalar(pieces)
        for sign, atom in atoms:
            other = mirrored(atom)
            part = self.field.atom(atom) if other is None else self.scalar(other)
            value += self.field.number(sign) * part
        return value

    def _product(self, e: Term, scope: Scope) -> Ratio:
        """Factor by factor. Positive factors multiply as their logarithms add."""
        field, facts = self.field, self.facts
        if (parts := self._few_terms(e, scope)) is not None:
            return prod(parts, start=field.one)
        body, limit = peel(e)
        low, high = self._ends(limit, scope)
        if self._moves(high - low):
            raise Undecided("the range of a product moves with an outer index")
        count = self.scalar(self.size(limit[2] - limit[1] + 1, scope))
        span = Span(bound_index(e, scope, low, high), low, high)
        value = self.scalar(body, self._inside(scope, limit, span.variable))
        value = self._checked(facts.reduce(value), span)
        varying, logarithm, result = field.one, field.zero, field.one
        for p, k in value.factored[1]:
            if not self._varying(p, span.variable):
                continue
            factor = facts.signed(p) or Ratio.of(p)
            varying *= factor**k
            if facts.is_positive(factor):
                logarithm += functions.logarithm(factor**k, facts)
                continue
            self.hid_something = True  # Its sign may come out later.
            atom = field.atom(standard_product(field.term(factor), tuple(span)))
            if facts.is_nonnegative(factor):
                facts.assume_nonnegative(atom)
            if facts.is_nonzero(factor):
                facts.assume_nonzero(atom)
            result *= atom**k
        positive = functions.applied(sp.exp, self._summed(logarithm, span), facts)
        return result * positive * self.raised(value / varying, count)

    def bound_sums(self) -> None:
        """Sums of w f², with one weight w ≥ 0, are the squared lengths of the columns f."""
        field, facts = self.field, self.facts
        columns: dict[tuple[Span, Term], dict[Term, Ratio]] = {}
        weights: dict[Term, Ratio] = {}
        for each in (s for s in self.sums if facts.is_nonnegative(s.summand)):
            _, factors = facts.reduce(each.summand).factored
            own = [(Ratio.of(p), k) for p, k in factors if self._varying(p, each.span.variable)]
            column = prod((f ** (k // 2) for f, k in own), start=field.one)
            if weight := facts.signed(prod((f for f, k in own if k % 2), start=field.one).num):
                weights[field.term(weight)] = weight
                group = columns.setdefault((each.span, field.term(weight)), {sp.S.One: field.one})
                group[field.term(column)] = column
        for (span, key), group in columns.items():
            assume_gram([*group.values()], partial(self._inner, weights[key], span), facts)

    def _inner(self, weight: Ratio, span: Span, first: Ratio, second: Ratio) -> Ratio:
        return self._summed(weight * first * second, span)

    def vanishing_terms(self) -> Iterator[Term]:
        """Terms that are not negative add up to zero only if each of them is zero."""
        for each in list(self.sums):
            is_zero = self.facts.is_zero(each.value) and not self.facts.is_zero(each.summand)
            if is_zero and len(each.scope) == 1 and self.facts.is_nonnegative(each.summand):
                yield quantified(sp.Eq(each.body, 0, evaluate=False), each.scope)
