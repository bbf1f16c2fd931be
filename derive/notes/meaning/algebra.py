"""Build products, powers and entries of terms that may be numbers or matrices."""

from collections.abc import Sequence

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.kernel import Named
from derive.kernel.terms import (
    Gradient,
    MatrixSum,
    Term,
    delta,
    free,
    is_matrix,
    power,
    substitute,
    times,
)
from derive.notes.causes import Cause
from derive.notes.read.tokens import Unreadable

MAX_EXPONENT = 64
ROW, COLUMN = sp.Dummy("r", integer=True), sp.Dummy("c", integer=True)
_FUNCTIONS = {"log": sp.log, "exp": sp.exp, "sin": sp.sin, "cos": sp.cos, "tan": sp.tan}


def tidy(e: Term) -> Term:
    """A 1×1 matrix is a number."""
    return sp.Trace(e) if is_matrix(e) and e.shape == (1, 1) else e


def as_matrix(e: Term) -> Term:
    if isinstance(e, sp.Trace) and e.arg.shape == (1, 1):
        return e.arg
    return e if is_matrix(e) else sp.ImmutableMatrix([[e]])


def transposed(e: Term) -> Term:
    return sp.Transpose(e) if is_matrix(e) else e


def entry_of(matrix: Term, row: Term, column: Term) -> Term:
    return (
        sp.Expr.__new__(MatrixElement, matrix, sp.S(row), sp.S(column))
        if is_matrix(matrix)
        else matrix
    )


def multiplied(factors: Sequence[Term]) -> Term:
    scalars, runs = [], list[list[Term]]()
    for factor in factors:
        if not is_matrix(factor):
            scalars.append(factor)
        elif runs and factor.rows != 1:
            runs[-1].append(factor)
        else:
            runs.append([factor])
        if runs and (runs[-1][0].rows, runs[-1][-1].cols) == (1, 1):
            scalars.append(sp.Trace(sp.MatMul(*runs.pop())))
    matrices = [matrix for run in runs for matrix in run]
    if not matrices:
        return times(*scalars)
    parts = [times(*scalars), *matrices] if scalars else matrices
    return tidy(sp.MatMul(*parts) if parts[1:] else parts[0])


def by_formula(rows: Term, cols: Term, entry: Term) -> Term:
    """A formula inside another must not use the same letters for its row and column."""
    if entry.has(sp.FunctionMatrix):
        row, column = sp.Dummy("r", integer=True), sp.Dummy("c", integer=True)
        return sp.FunctionMatrix(
            rows, cols, sp.Lambda((row, column), substitute(entry, {ROW: row, COLUMN: column}))
        )
    return sp.FunctionMatrix(rows, cols, sp.Lambda((ROW, COLUMN), entry))


def square_norm(e: Term) -> Term:
    return sp.Trace(sp.MatMul(sp.Transpose(e), e))


def _is_square_norm(e: Term) -> bool:
    return bool(isinstance(e, sp.Trace) and e.arg.is_MatMul and e == square_norm(e.arg.args[-1]))


def special(sign: str, rows: Term, cols: Term) -> Term:
    if (rows, cols) == (1, 1):
        return sp.S.Zero if sign == "0" else sp.S.One
    if sign == "I" and rows == cols:
        return sp.Identity(rows)
    if sign == "I":
        raise Unreadable("this identity is not square", Cause.SHAPES)
    return (sp.OneMatrix if sign == "1" else sp.ZeroMatrix)(rows, cols)


def builtin(function: str, e: Term) -> Term:
    if function == "sqrt":
        return power(e, sp.S.Half)
    if function == "delta":
        return delta(sp.S.Zero, e.doit())
    if function in _FUNCTIONS:
        return _FUNCTIONS[function](e, evaluate=False)
    if not is_matrix(e):
        return sp.Abs(e, evaluate=False) if function in ("abs", "norm") else e
    if function == "trace":
        return sp.Trace(e)
    if function != "norm" and e.rows == e.cols:
        return sp.Determinant(e)
    return power(square_norm(e), sp.S.Half)


def raised(base: Term, exponent: Term) -> Term:
    if exponent.is_Rational and abs(exponent) > MAX_EXPONENT:
        raise Unreadable(f"a power is higher than the limit of {MAX_EXPONENT}", Cause.LIMIT)
    if not is_matrix(base):
        is_squared_norm = base.is_Pow and (base.exp, exponent) == (sp.S.Half, 2)
        is_squared_norm = is_squared_norm and _is_square_norm(base.base)
        return base.base if is_squared_norm else power(base, exponent)
    if exponent == 2 and base.cols == 1:
        return square_norm(base)
    if not exponent.is_Integer:
        raise Unreadable("there is no rule for a fractional power of a matrix")
    return sp.Inverse(base) if exponent == -1 else sp.MatPow(base, exponent)


def slopes(column: Term, by: Term) -> Term:
    """The Jacobian of a sum of terms c(x) A x and c(x) b, in which each c is a number."""
    if by not in free(column):
        return sp.ZeroMatrix(column.rows, by.rows)
    match column:
        case sp.MatrixSymbol():
            return sp.Identity(by.rows)
        case Named():
            return slopes(column.unfolded, by)
        case sp.MatAdd():
            return sp.MatAdd(*(slopes(term, by) for term in column.args))
        case MatrixSum():
            return MatrixSum(slopes(column.args[0], by), column.args[1])
        case sp.MatMul():
            scale = times(*(factor for factor in column.args if not is_matrix(factor)))
            *fixed, last = (factor for factor in column.args if is_matrix(factor))
            if by not in free(sp.Tuple(*fixed)):
                inner = sp.MatMul(scale, *fixed, slopes(last, by))
                if by not in free(scale):
                    return inner
                return sp.MatAdd(inner, sp.MatMul(*fixed, last, sp.Transpose(Gradient(scale, by))))
        case sp.Transpose() if column.arg.is_MatMul:
            factors = column.arg.args
            scalars = (factor for factor in factors if not is_matrix(factor))
            turned = (
                m.arg if isinstance(m, sp.Transpose) else sp.Transpose(m)
                for m in factors[::-1]
                if is_matrix(m)
            )
            return slopes(sp.MatMul(*scalars, *turned), by)
    raise Unreadable("there is no rule for the derivative of this vector")
