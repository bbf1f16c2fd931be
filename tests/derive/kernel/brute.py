"""An evaluator for the tests alone: plain loops over concrete sizes and numbers.

It shares nothing with the kernel or with the counterexample search, and knows their terms by name.
"""

import sympy as sp


class NoValue(Exception):
    pass


def _moment(e, cells, bound, outcomes):
    def at(outcome, operand):
        def entry(*cell):
            return outcome[cell] if cell in outcome else cells(*cell)

        result = value(operand, entry, bound, outcomes)
        return result if result.is_Matrix else sp.ImmutableMatrix([result])

    def mean(values):
        first, *rest = (chance * each for (chance, _), each in zip(outcomes, values, strict=True))
        return sum(rest, first)

    columns = [[at(outcome, operand) for _, outcome in outcomes] for operand in e.args]
    result = mean(columns[0])
    if len(columns) == 2:
        other = mean(columns[1])
        result = mean((a - result) * (b - other).T for a, b in zip(*columns, strict=True))
    return result if e.is_Matrix else result[0]


def value(e, cells, bound=None, outcomes=(), backwards=False):
    """Evaluate a scalar or matrix term; `cells(variable, indices)` supplies the data.

    `outcomes` pairs each chance with the random cells. With `backwards`, a sum that runs backwards
    is minus the terms that it skips.
    """
    bound, kind = bound or {}, type(e).__name__

    def of(part, inner=bound):
        return value(sp.S(part), cells, inner, outcomes, backwards)

    if e in bound:
        return bound[e]
    if e.is_Rational:
        return e
    if e.is_Symbol and not e.is_Matrix:
        return cells(e, ())
    if "Mean" in kind or "Covariance" in kind:
        return _moment(e, cells, bound, outcomes)
    if isinstance(e, sp.Indexed):
        return cells(e.base, tuple(map(of, e.indices)))
    if isinstance(e, sp.MatrixSymbol):
        return sp.ImmutableMatrix(*map(of, e.shape), lambda r, c: cells(e, (r + 1, c + 1)))
    if isinstance(e, sp.Identity):
        return sp.ImmutableMatrix.eye(of(e.rows))
    if isinstance(e, sp.ZeroMatrix | sp.OneMatrix):
        return sp.ImmutableMatrix(*map(of, e.shape), lambda r, c: 1 if kind == "OneMatrix" else 0)
    if isinstance(e, sp.BlockMatrix):
        rows = (sp.Matrix.hstack(*map(of, row)) for row in e.blocks.tolist())
        return sp.ImmutableMatrix(sp.Matrix.vstack(*rows))
    if kind == "Placement":
        start = of(sum(e.args[3][: e.args[2]]))
        return sp.ImmutableMatrix.eye(of(e.rows))[:, start : start + of(e.cols)]
    if isinstance(e, sp.Sum | sp.Product):
        *inner, (index, low, high) = e.limits
        body, low, high = e.func(e.function, *inner) if inner else e.function, of(low), of(high)
        if low > high + 1:
            if not backwards:
                raise NoValue
            return -of(e.func(body, (index, high + 1, low - 1)))
        parts = (of(body, bound | {index: sp.S(k)}) for k in range(low, high + 1))
        return sp.Add(*parts) if kind == "Sum" else sp.Mul(*parts)
    parts = [*map(of, e.args)]
    if kind == "Unit":
        parts = [sp.ImmutableMatrix.eye(parts[0]), parts[1] - 1]
    if kind in ("Unit", "MatrixElement"):
        matrix, *place = parts
        if not all(0 <= k < size for k, size in zip(place, matrix.shape, strict=False)):
            raise NoValue
        return matrix[:, place[0]] if kind == "Unit" else matrix[tuple(place)]
    if isinstance(e, sp.Pow | sp.MatPow):
        base, exponent = parts
        size = base.det() if base.is_Matrix else base
        if (exponent < 0 and is_zero(size)) or (not exponent.is_Integer and size < 0):
            raise NoValue
        return base**exponent
    if isinstance(e, sp.MatMul | sp.MatAdd):
        return sp.prod(parts) if kind == "MatMul" else sum(parts[1:], parts[0])
    return e.func(*parts).doit()


def is_zero(number):
    """Roots of small numbers that agree to 60 digits are equal."""
    return number == 0 if number.is_Rational else bool(abs(number.evalf(80)) < 1e-60)


def differ(lhs, rhs, cells, **options):
    left, right = value(lhs, cells, **options), value(rhs, cells, **options)
    if left.is_Matrix and left.shape != right.shape:
        return True
    gap = left - right
    return not all(map(is_zero, gap if gap.is_Matrix else [gap]))
