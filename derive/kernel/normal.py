"""The normal form of a term. Only the kinds of term listed here are understood.

Wherever a term is defined only under some condition, that condition is added to `hypotheses`
before it is used as a fact.
"""

from collections.abc import Collection
from functools import reduce
from math import prod

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import Undecided
from derive.kernel import entries, functions
from derive.kernel.calculus import DERIVATIVES, differential, worked_out
from derive.kernel.facts import CONTRADICTION, Bound, Facts
from derive.kernel.field import MAX_DEGREE, Field, Ratio
from derive.kernel.scope import Binding, Scope, bound_index, quantified, relevant
from derive.kernel.sums import picked_term, summed
from derive.kernel.terms import (
    Delta,
    Gradient,
    Named,
    Term,
    free,
    is_matrix,
    new_matrix,
    peel,
    power,
    substitute,
    times,
)
from derive.kernel.words import Matrix, Words

MAX_PARTS = 20_000


class Normaliser:
    def __init__(self, capacity: int, folded: Collection[Term], entrywise: bool) -> None:
        self.field = Field(capacity)
        self.facts = Facts(self.field)
        self.words = Words(self.facts)
        self.folded, self.entrywise = folded, entrywise
        self.is_first_reading, self.hid_a_quotient = True, False
        self._index_gaps = [self.field.zero]  # Each is required to be at least zero.
        self.hypotheses: list[Term] = []
        self.scalars: dict[tuple[Term, Scope], Ratio] = {}
        self.matrices: dict[tuple[Term, Scope], Matrix] = {}

    def met(self, datum: Term) -> None:
        """Called with each entry of a data column, so that "for all" can be applied to it."""

    def scalar(self, e: Term, scope: Scope = ()) -> Ratio:
        key = e, relevant(scope, e)
        if key not in self.scalars:
            if len(self.scalars) > MAX_PARTS:
                raise Undecided(f"written out, it has more than {MAX_PARTS:,} parts")
            self.scalars[key] = self._scalar(*key)
        return self.scalars[key]

    def written(self, e: Term, scope: Scope) -> Term:
        return self.field.term(self.facts.reduce(self.scalar(e, scope)))

    def _scalar(self, e: Term, scope: Scope) -> Ratio:
        field = self.field
        if is_matrix(e):
            entries.require_same((1, 1), e.shape)
            return self._scalar(sp.Trace(e), scope)
        match e:
            case sp.Rational():
                return field.number(e.p, e.q)
            case sp.Symbol() | sp.Idx() if scope:
                return self.scalar(scope[-1].value)
            case sp.Symbol() | sp.Idx() | sp.NumberSymbol():
                return self._atom(e)
            case sp.Indexed():
                datum = e.base[tuple(self.written(i, scope) for i in e.indices)]
                value = self._atom(datum)
                self.met(datum)
                return value
            case AppliedUndef():
                return self._atom(e.func(*(self.written(a, scope) for a in e.args)))
            case Named() if e.definition in self.folded and not relevant(scope, e.definition):
                return field.atom(e.definition(*(self.written(a, scope) for a in e.arguments)))
            case Named():
                return self.scalar(e.unfolded, scope)
            case sp.Add():
                parts = [self.scalar(part, scope) for part in e.args]
                self.facts.note_total(parts, whole := sum(parts, field.zero))
                return whole
            case sp.Mul():
                return prod((self.scalar(part, scope) for part in e.args), start=field.one)
            case sp.Pow():
                return self._power(e, scope)
            case sp.Sum():
                return self._sum(e, scope)
            case sp.Derivative() | sp.Subs():
                return self.scalar(self._differentiated(e, scope), scope)
            case sp.Trace() | sp.Determinant() | MatrixElement():
                return self._of_matrix(e, scope)
            case sp.KroneckerDelta() if isinstance(e, Delta) or all(
                self.written(k, scope).is_integer for k in e.args
            ):
                return functions.delta(self.scalar(e.args[0] - e.args[1], scope), self.facts)
            case sp.Float():
                raise Undecided(f"{float(e)} is a rounded number; write it as a fraction")
        if e.func in DERIVATIVES and len(e.args) == 1:
            if e.func is sp.log:
                self.require_positive(e.args[0], scope)
            if e.func is sp.tan:
                self.require_nonzero(sp.cos(*e.args, evaluate=False), scope)
            return functions.applied(e.func, self.scalar(e.args[0], scope), self.facts)
        raise Undecided(f"the kernel has no rule for {type(e).__name__}")

    def _atom(self, e: Term) -> Ratio:
        """A variable, with the sign that sympy was told it has."""
        is_new, atom = e not in self.field, self.field.atom(e)
        if is_new:
            if not e.is_commutative or e.is_real is False:
                raise Undecided(f"{e} is not a real number")
            if e.is_nonnegative or e.is_nonpositive:
                self.facts.assume_nonnegative(atom if e.is_nonnegative else -atom)
            if e.is_nonzero:
                self.facts.assume_nonzero(atom)
            if e.is_positive and e.is_integer:
                self.facts.assume_nonnegative(atom - self.field.one)
        return atom

    def _require(self, condition: Term, scope: Scope) -> None:
        self.hypotheses.append(quantified(condition, scope))

    def require_nonzero(self, e: Term, scope: Scope) -> Ratio:
        value = self.scalar(e, scope)
        if not is_matrix(e) and (e.is_Mul or (e.is_Pow and e.exp.is_Integer and e.exp > 0)):
            for factor in e.args:
                self.require_nonzero(factor, scope)
        if not self.facts.is_nonzero(value):
            relation = sp.Gt if self.facts.is_nonnegative(value) else sp.Ne
            self._require(relation(e, 0, evaluate=False), scope)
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
            if self.facts.is_nonnegative(opposite) and self.facts.is_nonzero(value):
                raise Undecided(CONTRADICTION)
        return value

    def _power(self, e: Term, scope: Scope) -> Ratio:
        exponent = self.scalar(e.exp, scope)
        halves = (exponent + exponent).integer
        if halves is None:
            written = self.field.term(exponent)
            if not written.is_integer:
                self.require_positive(e.base, scope)
            elif not self.facts.is_nonnegative(exponent):
                self.require_nonzero(e.base, scope)
            return self.field.atom(power(self.written(e.base, scope), written))
        if halves % 2 == 0 and halves >= 0:
            return self.scalar(e.base, scope) ** (halves // 2)
        if halves % 2 == 0:
            return self._reciprocal(e.base, scope) ** (-halves // 2)
        radicand = self.require_positive(e.base, scope, or_zero=halves > 0)
        return functions.square_root(radicand, self.facts) ** halves

    def _reciprocal(self, e: Term, scope: Scope) -> Ratio:
        value = self.require_nonzero(e, scope)
        if self.is_first_reading and relevant(scope, e) and len(value.num) > 1:
            self.hid_a_quotient = True  # As a column of its own: common denominators grow quickly.
            return self.field.atom(power(self.field.term(value), -1))
        return value**-1

    def size(self, e: Term, scope: Scope) -> Term:
        """A number of rows or of terms: at least one."""
        value = self.require_positive(e, scope)
        self.facts.assume_nonnegative(value - self.field.one)
        return self.field.term(value)

    def _sum(self, e: Term, scope: Scope) -> Ratio:
        body, limit = peel(e)
        low, high = (self.written(bound, scope) for bound in limit[1:])
        count = sp.expand(high - low + 1)
        if any(bound.is_Rational and not bound.is_Integer for bound in (low, high, count)):
            raise Undecided("the limits of a sum must be whole numbers")
        if entries.is_small(count) and count >= 0:
            inner = [(*scope, Binding(limit, low + k)) for k in range(count)]
            parts = [self.scalar(body, each) for each in inner]
            self.facts.note_total(parts, whole := sum(parts, self.field.zero))
            return whole
        if any(isinstance(self.field.atoms[at], Bound) for at in self.scalar(count).degrees):
            raise Undecided("the range of an inner sum moves with the outer index")
        self.size(limit[2] - limit[1] + 1, scope)
        index = bound_index(e, scope, low, high)
        summand = self.scalar(body, (*scope, Binding(limit, index)))
        picked = self.field.zero
        while found := picked_term(summand, index, self.facts):
            summand, position, value = found
            if self._is_within(position, low, high):
                picked += self.scalar(substitute(value, {index: position}))
        return picked + summed(summand, (index, low, high), self.facts, self.scalar)

    def _is_within(self, position: Term, low: Term, high: Term) -> bool:
        """An index that the claim leaves free is required to lie in the range of the sum."""
        if isinstance(position, Bound) and position.bounds == (low, high):
            return True
        gaps = [self.scalar(position - low), self.scalar(high - position)]
        sums = (gap + other for gap in gaps for other in self._index_gaps)
        if any(self.facts.is_nonnegative(-each - self.field.one) for each in sums):
            return False
        if any(isinstance(v, sp.Dummy) for v in free(sp.Tuple(position, low, high))):
            raise Undecided("cannot tell whether an index lies in the range of a sum")
        for gap in gaps:
            self._index_gaps.append(self.require_positive(self.field.term(gap), (), or_zero=True))
        return True

    def _differentiated(self, e: Term, scope: Scope) -> Term:
        if isinstance(e, sp.Derivative) and any(b.limit[0] in e.variables for b in scope):
            raise Undecided("cannot differentiate with respect to the index of a sum")
        return worked_out(e)

    def _of_matrix(self, e: Term, scope: Scope) -> Ratio:
        m = e.args[0]
        if isinstance(e, MatrixElement) and entries.is_opaque_inverse(m):
            if relevant(scope, m):
                raise Undecided("an inverse of symbolic size changes with the index of a sum")
            self.require_nonzero(sp.Determinant(m.base), ())
            return self.scalar(entries.table(m)[e.i + 1, e.j + 1], scope)
        if isinstance(e, MatrixElement):
            return self.scalar(entries.entry(*e.args), scope)
        if self.entrywise and (isinstance(e, sp.Trace) or entries.is_expandable(m)):
            take = entries.trace if isinstance(e, sp.Trace) else entries.determinant
            return self.scalar(take(m), scope)
        value = self.matrix(m, scope)
        if isinstance(e, sp.Trace) or value[:2] == (1, 1):
            return self.words.trace(value)
        entries.require_same(value.rows, value.cols)
        if not value.words:
            return self.field.zero
        least = min(value, self.words.transpose(value), key=lambda each: sorted(each.words))
        return self.field.atom(sp.Determinant(self.words.term(least)))

    def matrix(self, e: Term, scope: Scope = ()) -> Matrix:
        key = e, relevant(scope, e)
        if key not in self.matrices:
            self.matrices[key] = self._matrix(*key)
        return self.matrices[key]

    def _matrix(self, e: Term, scope: Scope) -> Matrix:
        words = self.words
        if not is_matrix(e):
            return words.identity(sp.S.One, self.scalar(e, scope))
        rows, cols = (self.size(sp.S(side), scope) for side in e.shape)
        match e:
            case Named() if e.definition not in self.folded or scope:
                return self.matrix(e.unfolded, scope)
            case sp.MatrixSymbol() | Named() if not scope:
                return words.letter(e, rows, cols)
            case sp.ZeroMatrix():
                return Matrix(rows, cols, {})
            case sp.Identity():
                return words.identity(rows, self.field.one)
            case sp.OneMatrix():
                return words.multiply(words.ones(rows), words.transpose(words.ones(cols)))
            case sp.Transpose():
                return words.transpose(self.matrix(e.arg, scope))
            case sp.MatAdd():
                return reduce(words.add, (self.matrix(part, scope) for part in e.args))
            case sp.MatMul():
                factors = [self.matrix(part, scope) for part in e.args if is_matrix(part)]
                scale = self.scalar(times(*(part for part in e.args if not is_matrix(part))), scope)
                return words.scale(words.product(factors), scale)
            case sp.MatPow() if e.exp.is_Integer and abs(e.exp) <= MAX_DEGREE:
                base = self._inverse(e.base, scope) if e.exp < 0 else self.matrix(e.base, scope)
                entries.require_same(rows, cols)
                return reduce(
                    words.multiply, [base] * abs(e.exp), words.identity(rows, self.field.one)
                )
            case Gradient():
                function, variable = e.args
                self.scalar(function, scope)
                direction = new_matrix(*variable.shape)
                change = self.scalar(differential(function, variable, direction), scope)
                return words.gradient(change, self.matrix(direction))
        if not isinstance(e, entries.WRITTEN_OUT) or scope:
            raise Undecided(f"the kernel has no rule for {type(e).__name__} here")
        for part in e if isinstance(e, sp.ImmutableMatrix) else ():
            self.scalar(part)  # Collects the conditions under which the entries are defined.
        return words.letter(e, rows, cols)

    def _inverse(self, e: Term, scope: Scope) -> Matrix:
        value = self.matrix(e, scope)
        entries.require_same(value.rows, value.cols)
        determinant = self.require_nonzero(sp.Determinant(e), scope)
        if value.rows == 1:
            return self.words.identity(value.rows, determinant**-1)
        return self.words.inverse(value)
