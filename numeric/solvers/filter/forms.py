"""Evaluate linear forms in the terms in double-double, and mark each point that may lack digits."""

import math

from numeric.columns import Floats
from numeric.solvers.filter import lanes
from numeric.solvers.filter.bounds import U
from numeric.solvers.filter.double import fma, inner, two_product, two_sum
from numeric.solvers.filter.lanes import WIDTH
from numeric.solvers.filter.memory import WORD, Address, prefetch, real

ACCURACY = 2.0**-50
AHEAD = 4096  # bytes


@inner
def _apply(work: Floats, forms: Floats, form: int, count: int, sums: Floats) -> None:
    """Put a form's values in the first two rows of `sums`, and its terms' sizes in the third."""
    high, low, sizes = sums[0], sums[1], sums[2]
    for i in range(count):
        high[i], low[i], sizes[i] = forms[0, form, 0], forms[1, form, 0], abs(forms[0, form, 0])
    for term in range(1, forms.shape[2]):
        b, b_low, t, t_low = (
            forms[0, form, term],
            forms[1, form, term],
            work[0, term],
            work[1, term],
        )
        has_low = t_low[-1] != 0
        if b == 0 and form:  # the first form takes every term, so that any NaN reaches it
            continue
        for i in range(count):
            product, error = two_product(b, t[i])
            error = fma(b, t_low[i], error) if has_low else error
            high[i], lost = two_sum(high[i], product)
            low[i] += fma(b_low, t[i], error) + lost
            sizes[i] += abs(product)


@inner
def evaluate(
    work: Floats,
    degree: int,
    forms: Floats,
    squared: bool,
    sums: Floats,
    out: Floats,
    start: int,
    count: int,
) -> None:
    """Write a row of `out` for each form, or one for the sum of their squares.

    As a vector, a point's values are within ACCURACY of their length, or else its first is NaN.
    """
    squares, reach, first = sums[3], sums[4], out[0, start:]
    for i in range(count):
        squares[i], reach[i] = 0.0, 0.0
    for form in range(forms.shape[1]):
        _apply(work, forms, form, count, sums)
        high, low, sizes, values = sums[0], sums[1], sums[2], out[0 if squared else form, start:]
        for i in range(count):
            values[i] = high[i] + low[i]
        for i in range(count):
            squares[i] = fma(values[i], values[i], squares[i])
            reach[i] = fma(sizes[i], sizes[i], reach[i])
    for i in range(count):
        is_right = _is_right(squares[i], reach[i], forms.shape[2], degree)
        first[i] = (squares[i] if squared else first[i]) if is_right else math.nan


@inner
def _is_right(square: float, reach: float, terms: int, degree: int) -> bool:
    """Given the squares of a value, and of a bound on the sum of its terms' sizes."""
    growth = (2 * ((terms + 4 * degree + 10) * U) ** 2 / ACCURACY) ** 2
    return max(growth * reach, 2.0**-900) < square < math.inf


@inner
def evaluate_rows(address: Address, step: int, form: Floats, out: Floats) -> None:
    """`evaluate` for one form, on a table of floats that lies row by row. Nothing is transposed.

    It takes whole lanes of rows, and bounds each sum of sizes by the Cauchy–Schwarz inequality.
    """
    terms, zero = form.shape[2], lanes.spread(0.0)
    for i in range(0, len(out), WIDTH):
        high, low = lanes.spread(form[0, 0, 0]), lanes.spread(form[1, 0, 0])
        squares = lanes.fma(high, high, zero)
        for term in range(1, terms):
            at = address + i * step + (term - 1) * WORD
            t = lanes.join((real(at, 0), real(at, step), real(at, 2 * step), real(at, 3 * step)))
            prefetch(at + AHEAD + term * (WIDTH - 1) * WORD)  # at the pace of the reading
            b, b_low = lanes.spread(form[0, 0, term]), lanes.spread(form[1, 0, term])
            product = lanes.fma(b, t, zero)
            error = lanes.fma(b_low, t, lanes.fma(b, t, lanes.subtract(zero, product)))
            high, lost = lanes.two_sum(high, product)
            low, squares = (
                lanes.add(low, lanes.add(error, lost)),
                lanes.fma(product, product, squares),
            )
        values = lanes.add(high, low)
        for k in range(WIDTH):
            value, reach = lanes.lane(values, k), terms * lanes.lane(squares, k)
            out[i + k] = value if _is_right(value * value, reach, terms, 1) else math.nan
