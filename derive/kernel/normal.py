"""The normal form of a term. Only the kinds of term listed here are understood."""

from math import prod

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import Undecided
from derive.kernel import entries, functions
from derive.kernel.calculus import DERIVATIVES, worked_out
from derive.kernel.chance import Moment
from derive.kernel.expectation import MomentRules
from derive.kernel.field import Ratio
from derive.kernel.scope import Scope, relevant
from derive.kernel.terms import Delta, Named, Term, is_matrix


class Normaliser(MomentRules):
    def _scalar(self, e: Term, scope: Scope) -> Ratio:
        field = self.field
        if is_matrix(e):
            entries.require_same((1, 1), e.shape)
            return self._scalar(sp.Trace(e), scope)
        match e:
            case sp.Rational():
                return field.number(e.p, e.q)
            case sp.Symbol() | sp.Idx() if scope and scope[-1].limit[0] == e:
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
            case sp.Product():
                return self._product(e, scope)
            case Moment():
                return self.words.trace(self._moment(e, scope))
            case sp.Derivative() if any(binding.limit[0] in e.variables for binding in scope):
                raise Undecided("cannot differentiate with respect to the index of a sum")
            case sp.Derivative() | sp.Subs():
                return self.scalar(worked_out(e), scope)
            case sp.Trace() | sp.Determinant() | MatrixElement():
                return self._of_matrix(e, scope)
            case sp.KroneckerDelta() if isinstance(e, Delta) or all(
                self.written(k, scope).is_integer for k in e.args
            ):
                return functions.delta(self.scalar(e.args[0] - e.args[1], scope), self.facts)
            case sp.Float():
                raise Undecided(f"{float(e)} is a rounded number; write it as a fraction")
        if e.func in DERIVATIVES and len(e.args) == 1:
            return self._function(e, scope)
        raise Undecided(f"the kernel has no rule for {type(e).__name__}")
