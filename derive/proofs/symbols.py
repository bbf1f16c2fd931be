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
