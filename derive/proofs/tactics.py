"""Functions that work out the next line of a proof. They are not trusted: the kernel checks it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeAlias

import sympy as sp

from derive.kernel import Theorem
from derive.kernel.chance import Randomness
from derive.kernel.normal import Normaliser
from derive.kernel.terms import Term, free
from derive.proofs.symbols import equation, i, total

Tactic: TypeAlias = Callable[[Term], Term]


def _replaced(e: Term, replacements: dict[Term, Term]) -> Term:
    """Like xreplace, but an equation stays an equation even if its sides become the same."""
    if isinstance(e, sp.Rel):
        return e.func(*(side.xreplace(replacements) for side in e.args), evaluate=False)
    return e.xreplace(replacements)


def unfold(*names: Term) -> Tactic:
    """Write out these named terms."""
    return lambda e: _replaced(e, {name: name.unfolded for name in names})


def differentiate_inside(e: Term) -> Term:
    """Move a derivative past plus signs and into sums."""

    def moved(part: Term) -> Term:
        if isinstance(part, sp.Sum):
            return total(sp.Derivative(part.function, *e.variables))
        return sp.Derivative(part, *e.variables)

    return sp.Add(*map(moved, sp.Add.make_args(e.expr.unfolded)))


def chain_rule(e: Term) -> Term:
    """Work out derivatives of a factor times a square, leaving the bracket whole."""

    def worked(derivative: Term) -> Term:
        (variable,) = derivative.variables
        factor, square = derivative.expr.as_independent(variable, as_Add=False)
        if not (square.is_Pow and square.exp == 2):
            return derivative.doit()
        return sp.Mul(2, factor * square.base.diff(variable), square.base, evaluate=False)

    return e.xreplace({d: worked(d) for d in e.atoms(sp.Derivative)})


@lru_cache(maxsize=4096)
def _expanded(e: Term, unknowns: tuple[Term, ...] = ()) -> Term:
    """Multiply out products and whole powers of brackets: all, or those that hold an unknown."""
    if unknowns and not e.has(*unknowns):
        return e
    if e.is_Add:
        return sp.Add(*(_expanded(part, unknowns) for part in e.args))
    if e.is_Pow and e.exp.is_Integer and e.exp > 0:
        factors = [e.base] * e.exp
    elif e.is_Mul:
        factors = list(e.args)
    else:
        return e
    terms = [sp.S.One]
    for factor in factors:
        is_whole = unknowns and not factor.has(*unknowns)
        parts = [factor] if is_whole else sp.Add.make_args(_expanded(factor, unknowns))
        terms = list(sp.Add.make_args(sp.Add(*(t * part for t in terms for part in parts))))
    return sp.Add(*terms)


def multiply_out(e: Term, unknowns: tuple[Term, ...] = ()) -> Term:
    """Multiply out the brackets inside each sum: all, or those that hold an unknown."""
    return _replaced(e, {s: total(_expanded(s.function, unknowns)) for s in e.atoms(sp.Sum)})


def split_sums(e: Term) -> Term:
    """Give each term inside a sum its own sum, with its constant factors in front."""

    def split(part: Term) -> Term:
        varying = [factor for factor in sp.Mul.make_args(part) if i in free(factor)]
        constant = [factor for factor in sp.Mul.make_args(part) if i not in free(factor)]
        return sp.Mul(*constant, total(sp.Mul(*varying)))

    return _replaced(
        e, {s: sp.Add(*map(split, sp.Add.make_args(s.function))) for s in e.atoms(sp.Sum)}
    )


def collect(e: Term) -> Term:
    """Multiply out, outside the sums, and add up like terms."""
    return equation(*map(_expanded, e.args)) if isinstance(e, sp.Eq) else _expanded(e)


def factor_out(common: Term) -> Tactic:
    return lambda e: sp.Mul(common, _expanded(e / common))


def then(first: Tactic, second: Tactic) -> Tactic:
    return lambda e: second(first(e))


def matrix_algebra(e: Term, given: Sequence[Term] = ()) -> Term:
    """Multiply out a matrix term and work out its gradients, as the kernel would."""
    normaliser = Normaliser(capacity=32, folded=(), entrywise=False, randomness=Randomness(given))
    return normaliser.words.term(normaliser.matrix(e))


def isolate(unknown: Term, relation: Term) -> tuple[Term, Term]:
    """Read a linear equation as coefficient × unknown = rest, with no common factor."""
    dummy = sp.Dummy()
    gap = _expanded((relation.lhs - relation.rhs).xreplace({unknown: dummy}))
    rest, with_unknown = gap.as_independent(dummy, as_Add=True)
    coefficient = with_unknown.xreplace({dummy: 1})
    sign = -1 if all(t.could_extract_minus_sign() for t in sp.Add.make_args(coefficient)) else 1
    return sign * coefficient, -sign * rest


def gather(unknown: Term, divisor: Term = 1) -> Tactic:
    """Bring the unknown to the left and all else to the right, and divide both by the divisor."""

    def gathered(relation: Term) -> Term:
        coefficient, rest = (_expanded(side / divisor) for side in isolate(unknown, relation))
        return equation(unknown * coefficient, rest)

    return gathered


def solve(unknown: Term) -> Tactic:
    """Solve a linear equation."""

    def solved(relation: Term) -> Term:
        coefficient, rest = isolate(unknown, relation)
        common = coefficient.as_content_primitive()[0]
        return equation(unknown, _expanded(rest / common) / _expanded(coefficient / common))

    return solved


def rewrite(*facts: Theorem) -> Tactic:
    """Replace each fact's left side by its right side."""
    return lambda e: _replaced(e, {fact.statement.lhs: fact.statement.rhs for fact in facts})


def in_terms_of(*facts: Term) -> Tactic:
    """Solve each fact, or the definition of each name, for its one sum, and substitute that."""
    replacements = {}
    for fact in facts:
        if isinstance(fact, Theorem):
            relation = fact.statement
        else:
            squared = 2 if fact.unfolded.is_Pow else 1  # A root hides its sum.
            relation = equation(fact**squared, fact.unfolded**squared)
        (the_sum,) = relation.atoms(sp.Sum)
        replacements[the_sum] = _expanded(solve(the_sum)(relation).rhs)
    return lambda e: _replaced(e, replacements)
