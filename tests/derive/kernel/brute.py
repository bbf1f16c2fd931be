"""An evaluator for the tests alone: plain loops over concrete sizes and numbers.

It shares nothing with the kernel or with the counterexample search.
"""

import sympy as sp


class NoValue(Exception):
    pass


def value(e, cells, bound=None):
    """Evaluate a scalar or matrix term; `cells(variable, indices)` supplies the data."""
    bound = bound or {}

    def of(part):
        return value(sp.S(part), cells, bound)

    if e in bound:
        return bound[e]
    if e.is_Rational:
        return e
    if e.is_Symbol and not e.is_Matrix:
        return cells(e, ())
    if isinstance(e, sp.Indexed):
        return cells(e.base, tuple(map(of, e.indices)))
    if isinstance(e, sp.MatrixSymbol):
        return sp.ImmutableMatrix(*map(of, e.shape), lambda r, c: cells(e, (r + 1, c + 1)))
    if isinstance(e, sp.Identity):
        return sp.ImmutableMatrix.eye(of(e.rows))
    if isinstance(e, sp.ZeroMatrix):
        return sp.ImmutableMatrix.zeros(*map(of, e.shape))
    if isinstance(e, sp.Sum):
        *inner, (index, low, high) = e.limits
        body = sp.Sum(e.function, *inner) if inner else e.function
        if of(low) > of(high) + 1:
            raise NoValue
        indices = range(of(low), of(high) + 1)
        return sp.Add(*(value(body, cells, bound | {index: sp.S(k)}) for k in indices))
    parts = [*map(of, e.args)]
    if isinstance(e, sp.Pow | sp.MatPow):
        base, exponent = parts
        size = base.det() if base.is_Matrix else base
        if (exponent < 0 and is_zero(size)) or (not exponent.is_Integer and size < 0):
            raise NoValue
        return base**exponent
    return e.func(*parts).doit()


def is_zero(number):
    """Roots of small numbers that agree to 60 digits are equal."""
    return number == 0 if number.is_Rational else bool(abs(number.evalf(80)) < 1e-60)


def differ(lhs, rhs, cells):
    left, right = value(lhs, cells), value(rhs, cells)
    if left.is_Matrix and left.shape != right.shape:
        return True
    gap = left - right
    return not all(map(is_zero, gap if gap.is_Matrix else [gap]))
