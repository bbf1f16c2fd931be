"""The rules of differentiation. sympy's own are wrong on some traces, so they are not used."""

from collections.abc import Callable

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.display import text
from derive.errors import Undecided
from derive.kernel.chance import Cov, Covariance, E, Mean
from derive.kernel.terms import (
    VARIABLES,
    MatrixSum,
    Named,
    Term,
    delta,
    element,
    free,
    is_matrix,
    peel,
    plus,
    power,
    substitute,
    times,
    walk,
)

DERIVATIVES: dict[Term, Callable[[Term], Term]] = {
    sp.Abs: lambda u: times(u, power(sp.Abs(u, evaluate=False), -1)),
    sp.atan: lambda u: power(plus(1, power(u, 2)), -1),
    sp.cos: lambda u: times(-1, sp.sin(u, evaluate=False)),
    sp.cosh: lambda u: sp.sinh(u, evaluate=False),
    sp.exp: lambda u: sp.exp(u, evaluate=False),
    sp.log: lambda u: power(u, -1),
    sp.sin: lambda u: sp.cos(u, evaluate=False),
    sp.sinh: lambda u: sp.cosh(u, evaluate=False),
    sp.tan: lambda u: power(sp.cos(u, evaluate=False), -2),
    sp.tanh: lambda u: power(sp.cosh(u, evaluate=False), -2),
}
MAX_ORDER = 4


def worked_out(e: Term) -> Term:
    """The value of a Subs, or of a Derivative by scalars, as a term without that operator."""
    if isinstance(e, sp.Subs):
        if not all(isinstance(variable, VARIABLES) for variable in e.variables):
            raise Undecided("only a symbol can be substituted for")
        inner = worked_out(e.expr) if isinstance(e.expr, sp.Derivative | sp.Subs) else e.expr
        return substitute(inner, dict(zip(e.variables, e.point, strict=True)))
    if not isinstance(e, sp.Derivative) or any(is_matrix(v) for v, _ in e.variable_count):
        raise Undecided("a gradient is evaluated at another point, or differentiated again")
    result = e.expr
    for variable, order in e.variable_count:
        if not order.is_Integer or order > MAX_ORDER:
            raise Undecided(f"a derivative's order must be a number up to {MAX_ORDER}")
        for _ in range(order):
            result = differential(result, variable)
    if not any(map(can_be_undefined, walk(e.expr))):
        return result
    # The term times zero keeps the conditions under which it is defined.
    return (
        sp.MatAdd(result, sp.MatMul(0, e.expr))
        if is_matrix(result)
        else plus(result, times(0, e.expr))
    )


def can_be_undefined(e: Term) -> bool:
    if isinstance(e, sp.Pow | sp.MatPow):
        return not (e.exp.is_Integer and e.exp >= 0)
    return isinstance(e, sp.log | sp.tan)


def unit(m: Term, row: Term, column: Term) -> Term:
    """The matrix in m's shape that is 1 at this entry and 0 elsewhere."""
    r, c = sp.Dummy(integer=True), sp.Dummy(integer=True)
    return sp.FunctionMatrix(*m.shape, sp.Lambda((r, c), times(delta(r, row), delta(c, column))))


def differential(e: Term, variable: Term, direction: Term = sp.S.One) -> Term:
    """The rate at which `e` changes as `variable` moves along `direction`."""
    if isinstance(variable, MatrixElement):
        return differential(e, variable.parent, unit(*variable.args))
    if not isinstance(variable, sp.Symbol | sp.Indexed | sp.MatrixSymbol):
        raise Undecided(f"cannot differentiate with respect to {text(variable)}")
    source = variable.base if isinstance(variable, sp.Indexed) else variable

    def d(e: Term) -> Term:
        if source not in free(e):
            return sp.ZeroMatrix(*e.shape) if is_matrix(e) else sp.S.Zero
        if e == variable:
            return direction
        match e:
            case Named():
                return d(e.unfolded)
            case sp.Derivative() | sp.Subs():
                return d(worked_out(e))
            case sp.Indexed() if e.base == source and e.rank == variable.rank:
                if source not in free(sp.Tuple(*e.indices)):
                    return times(*map(delta, e.indices, variable.indices))
            case MatrixElement() if source not in free(sp.Tuple(*e.args[1:])):
                return element(d(e.parent), *e.args[1:])
            case sp.Add():
                return e.func(*map(d, e.args), evaluate=False)
            case sp.Mul():
                terms = [
                    e.func(*e.args[:k], d(factor), *e.args[k + 1 :], evaluate=False)
                    for k, factor in enumerate(e.args)
                    if source in free(factor)
                ]
                return sp.MatAdd(*terms) if is_matrix(e) else plus(*terms)
            case sp.Pow() if source not in free(e.exp):
                return times(e.exp, power(e.base, e.exp - 1), d(e.base))
            case sp.Pow():
                return times(e, d(times(e.exp, sp.log(e.base, evaluate=False))))
            case sp.Sum() | MatrixSum() if source not in free(sp.Tuple(*peel(e)[1][1:])):
                body, (index, *bounds) = peel(e)
                fresh = (
                    sp.Dummy(index.name) if index in free(sp.Tuple(variable, direction)) else index
                )
                return e.func(d(substitute(body, {index: fresh})), (fresh, *bounds))
            case sp.Product() if source not in free(sp.Tuple(*peel(e)[1][1:])):
                body, limit = peel(e)
                return times(
                    e, d(sp.Sum(sp.log(sp.Abs(body, evaluate=False), evaluate=False), limit))
                )
            case Mean():
                return E(d(*e.args))
            case Covariance():
                a, b = e.args
                terms = [Cov(d(a), b), Cov(a, d(b))]
                return sp.MatAdd(*terms) if is_matrix(e) else plus(*terms)
            case sp.Transpose() | sp.Trace():
                return e.func(d(e.arg))
            case sp.MatPow() if e.exp == -1:
                return sp.MatMul(-1, e, d(e.base), e)
            case sp.MatPow() if e.exp.is_Integer and 0 < e.exp <= MAX_ORDER:
                return d(sp.MatMul(*[e.base] * e.exp))
            case sp.Determinant():
                return times(e, sp.Trace(sp.MatMul(sp.Inverse(e.arg), d(e.arg))))
            case sp.ImmutableMatrix():
                return e.applyfunc(d)
            case sp.BlockMatrix():
                return sp.BlockMatrix([[*map(d, line)] for line in e.blocks.tolist()])
            case sp.FunctionMatrix() if source not in free(sp.Tuple(*e.shape)):
                renamed = {index: sp.Dummy(integer=True) for index in e.lamda.variables}
                slope = d(substitute(e.lamda.expr, renamed))
                return sp.FunctionMatrix(*e.shape, sp.Lambda(tuple(renamed.values()), slope))
        if e.func in DERIVATIVES and len(e.args) == 1:
            return times(DERIVATIVES[e.func](*e.args), d(*e.args))
        raise Undecided(f"cannot differentiate {text(e)} with respect to {text(variable)}")

    return d(e)
