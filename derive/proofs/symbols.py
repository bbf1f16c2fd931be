"""The symbols that every derivation shares."""

import sympy as sp

from derive.kernel.terms import Term

N = sp.Symbol("N", integer=True, positive=True)
i = sp.Symbol("i", integer=True)
x, y, w = (sp.IndexedBase(name) for name in "xyw")
penalty = sp.Symbol("lambda")


def total(summand: Term) -> Term:
    """The sum over the N points."""
    return N if summand == 1 else sp.Sum(summand, (i, 1, N))


def equation(lhs: Term, rhs: Term) -> Term:
    return sp.Eq(lhs, rhs, evaluate=False)


def column(*entries: Term) -> Term:
    return sp.ImmutableMatrix(entries)


def product(*factors: Term) -> Term:
    """Of matrices and numbers, as it is written: sympy's * would cancel and reorder."""
    parts = (factor.args if isinstance(factor, sp.MatMul) else [factor] for factor in factors)
    return sp.MatMul(*(part for each in parts for part in each))


def minus(first: Term, second: Term) -> Term:
    return sp.MatAdd(first, product(-1, second))


def dot(first: Term, second: Term) -> Term:
    """The product of two columns, as a number."""
    return sp.Trace(product(sp.Transpose(first), second))


def squared_norm(vector: Term) -> Term:
    return sp.Trace(sp.MatMul(sp.Transpose(vector), vector))
