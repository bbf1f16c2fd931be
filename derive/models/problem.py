"""A least-squares problem that is linear in its parameters, and its derivation from the loss.

Its hypotheses ask only for independent columns, which `independence` has found data for.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import sympy as sp

from derive.kernel import ForAll, Theorem, define
from derive.kernel.terms import Term, plus
from derive.proofs import tactics
from derive.proofs.calc import calc, linearity
from derive.proofs.symbols import N, column, equation, i, penalty, total, w


@dataclass(frozen=True)
class Problem:
    """Choose the parameters so that Σ parameter × column comes closest to the left side."""

    formula: str
    parameters: tuple[Term, ...]
    variables: tuple[Term, ...]
    columns: tuple[Term, ...]
    response: Term
    left: Term  # the response, or a function of it
    offset: Term
    weighted: bool
    ridge: bool

    @property
    def description(self) -> str:
        options = {"weights": self.weighted, "a ridge penalty": self.ridge}
        extras = [name for name, is_on in options.items() if is_on]
        return self.formula + (f", with {' and '.join(extras)}" if extras else "")

    @property
    def weight(self) -> Term:
        return w[i] if self.weighted else sp.S.One

    @property
    def penalised(self) -> tuple[bool, ...]:
        """Ridge shrinks every parameter but the intercept."""
        return tuple(self.ridge and not each.is_number for each in self.columns)

    @property
    def conditions(self) -> list[Term]:
        """What makes the loss a sum of squares."""
        conditions = []
        if self.weighted:
            conditions.append(ForAll(w[i] >= 0, (i, 1, N)))
        if self.ridge:
            conditions.append(penalty >= 0)
        return conditions

    def _terms(self, values: tuple[Term, ...]) -> list[Term]:
        return [value * each for value, each in zip(values, self.columns, strict=True)]

    def _shrinkage(self, values: tuple[Term, ...]) -> Term:
        pairs = zip(values, self.penalised, strict=True)
        return penalty * sp.Add(*(value**2 for value, is_penalised in pairs if is_penalised))

    def residual(self, values: tuple[Term, ...]) -> Term:
        fixed = [] if self.offset == 0 else [self.offset]
        return plus(*self._terms(values), *fixed, -self.left)

    @cached_property
    def loss(self) -> Term:
        """The function L of the parameters."""
        squares = total(self.weight * self.residual(self.parameters) ** 2)
        return define("L", squares + self._shrinkage(self.parameters), *self.parameters)

    @cached_property
    def gradient(self) -> tuple[Theorem, ...]:
        """The derivative of the loss by each parameter, in terms of sums of the data."""
        return tuple(
            calc(sp.Derivative(self.loss(*self.parameters), parameter))
            .eq(tactics.differentiate_inside, by="differentiate term by term")
            .eq(tactics.chain_rule, by="the chain rule")
            .eq(partial(tactics.multiply_out, unknowns=self.parameters), by="multiply out")
            .eq(tactics.split_sums, by=linearity)
            .lemma()
            .titled(f"derivative_by_{parameter}", f"The slope of the loss along {parameter}.")
            for parameter in self.parameters
        )

    @cached_property
    def normal_equations(self) -> Theorem:
        """At a stationary point, the parameters solve a linear system."""
        slopes = [each.statement for each in self.gradient]
        gram = sp.ImmutableMatrix([[s.rhs.coeff(p) / 2 for p in self.parameters] for s in slopes])
        right = [-s.rhs.xreplace(dict.fromkeys(self.parameters, 0)) / 2 for s in slopes]
        return (
            calc(equation(column(*(s.lhs for s in slopes)), column(*[0] * len(slopes))))
            .implies(
                equation(sp.MatMul(gram, column(*self.parameters)), column(*right)),
                by=("halve, and move the sums without a parameter to the right", *self.gradient),
            )
            .lemma()
            .titled("normal_equations", "Where the gradient is zero, a linear system holds.")
        )

    @cached_property
    def solution(self) -> Theorem:
        """The only stationary point, when the matrix of sums has an inverse."""
        (gram, unknowns), right = (
            self.normal_equations.statement.lhs.args,
            self.normal_equations.statement.rhs,
        )
        return (
            calc(self.normal_equations, given=[sp.Ne(sp.Determinant(gram), 0, evaluate=False)])
            .implies(
                equation(unknowns, sp.MatMul(sp.Inverse(gram), right)), by="multiply by the inverse"
            )
            .lemma()
            .titled("solution", "With independent columns, the system has no solution but this.")
        )

    @cached_property
    def minimum(self) -> Theorem:
        """No parameters do better than those that solve the normal equations."""
        best = tuple(sp.Symbol(hatted(p.name)) for p in self.parameters)
        moves = tuple(p - q for p, q in zip(self.parameters, best, strict=True))
        at_best = dict(zip(self.parameters, best, strict=True))
        change = plus(*self._terms(moves))
        squares = total(self.weight * change**2) + self._shrinkage(moves)
        slopes = [each.statement.rhs.xreplace(at_best) for each in self.gradient]
        first_order = [move * slope for move, slope in zip(moves, slopes, strict=True)]
        system = equation(
            *(side.xreplace(at_best) for side in self.normal_equations.statement.args)
        )
        return (
            calc(self.loss(*self.parameters), given=[system, *self.conditions])
            .eq(plus(self.loss(*best), *first_order, squares), by="expand about the solution")
            .eq(plus(self.loss(*best), squares), by="the normal equations make each slope zero")
            .ge(self.loss(*best), by="a sum of squares is not negative")
            .lemma()
            .titled("minimum", "A solution of the normal equations is a global minimum.")
        )


def hatted(name: str) -> str:
    """`a0` and `a_0` become `a_hat_0`."""
    stem, _, subscripts = sp.printing.conventions.split_super_sub(name)
    return "_".join([stem, "hat", *subscripts])
