"""Evaluate linear forms in the terms in double-double, and mark each point that may lack digits."""

import math

from numeric.columns import Floats
from numeric.solvers.filter.bounds import U
from numeric.solvers.filter.double import fma, inner, two_product, two_sum

ACCURACY = 2.0**-50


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
    growth = (2 * ((forms.shape[2] + 4 * degree + 10) * U) ** 2 / ACCURACY) ** 2
    for i in range(count):
        is_right = max(growth * reach[i], 2.0**-900) < squares[i] < math.inf
        first[i] = (squares[i] if squared else first[i]) if is_right else math.nan
