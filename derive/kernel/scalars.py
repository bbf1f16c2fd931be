"""The normal form of variables, powers and functions, and the conditions that they need.

Wherever a term is defined only under some condition, that condition is added to `hypotheses`
before it is used as a fact.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection

import sympy as sp

from derive.errors import Undecided
from derive.kernel import functions
from derive.kernel.facts import CONTRADICTION, Bound, Facts
from derive.kernel.field import Field, Ratio
from derive.kernel.scope import Scope, quantified, relevant
from derive.kernel.signs import is_at_least_zero
from derive.kernel.terms import ForAll, Named, Term, Whole, free, is_matrix, power

MAX_PARTS = 20_000


class ScalarRules(ABC):
    def __init__(self, capacity: int, folded: Collection[Term]) -> None:
        self.field = Field(capacity)
        self.facts = Facts(self.field)
        self.folded = folded
        self.most_parts = MAX_PARTS
        self.is_first_reading = True
        self.hid_something = False  # The first reading left whole what a second may take apart.
        self.hypotheses: list[Term] = []
        self.wholes: set[Term] = set()  # Atoms that are required to be whole numbers.
        self._sizes: set[Ratio] = set()
        self.scalars: dict[tuple[Term, Scope], Ratio] = {}

    @abstractmethod
    def _scalar(self, e: Term, scope: Scope) -> Ratio: ...

    def met(self, datum: Term) -> None:  # noqa: B027 (only a prover has facts to apply)
        """Called with each entry of a data column, so that "for all" can be applied to it."""

    def required(self, condition: ForAll) -> None:  # noqa: B027
        """Called with each new hypothesis that holds for every index."""

    def scalar(self, e: Term, scope: Scope = ()) -> Ratio:
        key = e, relevant(scope, e)
        if key not in self.scalars:
            if len(self.scalars) > self.most_parts:
                raise Undecided(f"written out, it has more than {self.most_parts:,} parts")
            self.scalars[key] = self._scalar(*key)
        return self.scalars[key]

    def written(self, e: Term, scope: Scope) -> Term:
        return self.field.term(self.facts.reduce(self.scalar(e, scope)))

    def _atom(self, e: Term) -> Ratio:
        """A variable, with the sign and the range that sympy was told it has."""
        is_new, atom = e not in self.field, self.field.atom(e)
        if not is_new:
            return atom
        if not e.is_commutative or e.is_real is False:
            raise Undecided(f"{e} is not a real number")
        if e.is_nonnegative or e.is_nonpositive:
            self.facts.assume_nonnegative(atom if e.is_nonnegative else -atom)
        if e.is_nonzero:
            self.facts.assume_nonzero(atom)
        if e.is_positive and e.is_integer:
            self.facts.assume_nonnegative(atom - self.field.one)
        if isinstance(e, Bound):
            low, high = map(self.scalar, e.bounds)
            self.facts.index_gaps += [atom - low, high - atom]
        if isinstance(e, sp.Idx) and e.lower is not None:
            for gap in (e - e.lower, e.upper - e):
                if not gap.is_infinite:
                    self.facts.assume_nonnegative(self.scalar(gap))
        return atom

    def _require(self, condition: Term, scope: Scope) -> None:
        hypothesis = quantified(condition, scope)
        self.hypotheses.append(hypothesis)
        if isinstance(hypothesis, ForAll):
            self.required(hypothesis)

    def require_nonzero(self, e: Term, scope: Scope) -> Ratio:
        value = self.scalar(e, scope)
        if not is_matrix(e) and (e.is_Mul or (e.is_Pow and e.exp.is_Integer and e.exp > 0)):
            for factor in e.args:
                self.require_nonzero(factor, scope)
        if not self.facts.is_nonzero(value):
            has_sign = not isinstance(e, sp.Determinant) and self.facts.is_nonnegative(value)
            self._require((sp.Gt if has_sign else sp.Ne)(e, 0, evaluate=False), scope)
            self.facts.assume_nonzero(value)
        return value

    def require_positive(self, e: Term, scope: Scope, or_zero: bool = False) -> Ratio:
        value = self.scalar(e, scope)
        if not (self.facts.is_nonnegative(value) and (or_zero or self.facts.is_nonzero(value))):
            self._require((sp.Ge if or_zero else sp.Gt)(e, 0, evaluate=False), scope)
            self.facts.assume_nonnegative(value)
            if not or_zero:
                self.facts.assume_nonzero(value)
            opposite = self.scalar(-e, scope) if e.is_Add else -value  # It may be a sum of squares.
            if self.facts.is_positive(opposite):
                raise Undecided(CONTRADICTION)
        return value

    def require_whole(self, e: Term, scope: Scope) -> None:
        """Its variables are required to be whole numbers, and it must follow that it is one."""
        if not self.scalar(e, scope).has_whole_coefficients:
            raise Undecided("sizes and the limits of a sum must be whole numbers")
        if e.is_Add or e.is_Mul or isinstance(e, Named):
            for part in [e.unfolded] if isinstance(e, Named) else e.args:
                self.require_whole(part, scope)
            return
        value = self.scalar(e, scope)
        if not self.field.is_whole(value) and self.field.term(value) not in self.wholes:
            if not isinstance(e, sp.Symbol | sp.Indexed):
                raise Undecided("sizes and the limits of a sum must be whole numbers")
            self._require(Whole(e), scope)
            self.wholes.add(self.field.term(value))

    def size(self, e: Term, scope: Scope) -> Term:
        """A number of rows or of terms: a whole number, and at least one."""
        self.require_whole(e, scope)
        value = self.scalar(e, scope)
        if value not in self._sizes:
            if not is_at_least_zero(value - self.field.one, self.facts):
                self.require_positive(e, scope)
            self.facts.assume_positive(value)
            self.facts.assume_nonnegative(value - self.field.one)
            self._sizes.add(value)
        return self.field.term(value)

    def is_within(self, position: Term, low: Term, high: Term) -> bool:
        """An index that the claim leaves free is required to lie in the range."""
        if isinstance(position, Bound) and position.bounds == (low, high):
            return True
        gaps = [self.scalar(position - low), self.scalar(high - position)]
        unsure = [gap for gap in gaps if not is_at_least_zero(gap, self.facts)]
        if any(is_at_least_zero(-gap - self.field.one, self.facts) for gap in unsure):
            return False
        for gap in map(self.field.term, unsure):
            if any(isinstance(v, sp.Dummy) for v in free(gap)):
                raise Undecided("cannot tell whether an index lies in the range of a sum")
            self.require_positive(gap, (), or_zero=True)
        return True

    def _power(self, e: Term, scope: Scope) -> Ratio:
        exponent = self.scalar(e.exp, scope)
        halves = (exponent + exponent).integer
        if halves is None:
            if not self.field.is_whole(exponent):
                self.require_positive(e.base, scope)
            elif not is_at_least_zero(exponent, self.facts):
                self.require_nonzero(e.base, scope)
            return self.raised(self.scalar(e.base, scope), exponent)
        if halves % 2 == 0 and halves >= 0:
            return self.scalar(e.base, scope) ** (halves // 2)
        if halves % 2 == 0:
            return self._reciprocal(e.base, scope) ** (-halves // 2)
        radicand = self.require_positive(e.base, scope, or_zero=halves > 0)
        return functions.square_root(radicand, self.facts) ** halves

    def raised(self, base: Ratio, exponent: Ratio) -> Ratio:
        """A power that is known to have a value."""
        field, facts, base = self.field, self.facts, self.facts.reduce(base)
        if exponent.integer is not None:
            return base**exponent.integer
        if base.integer == 1:
            return base
        name = power(field.term(base), field.term(exponent))
        if facts.is_nonzero(base):
            facts.assume_nonzero(field.atom(name))
        if facts.is_positive(base):
            facts.assume_nonnegative(field.atom(name))
            facts.logarithms[name] = exponent * functions.logarithm(base, facts)
        return field.atom(name)

    def _reciprocal(self, e: Term, scope: Scope) -> Ratio:
        value = self.require_nonzero(e, scope)
        if self.is_first_reading and relevant(scope, e) and len(value.num) > 1:
            self.hid_something = True  # As a column of its own: common denominators grow quickly.
            return self.field.atom(power(self.field.term(value), -1))
        return value**-1

    def _function(self, e: Term, scope: Scope) -> Ratio:
        (argument,) = e.args
        if e.func is sp.log:
            self.require_positive(argument, scope)
        if e.func is sp.tan:
            self.require_nonzero(sp.cos(argument, evaluate=False), scope)
        return functions.applied(e.func, self.scalar(argument, scope), self.facts)
