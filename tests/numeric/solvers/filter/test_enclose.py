"""The filter's enclosure of the sums holds."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numeric
from numeric.solvers.filter import (
    ADD_ROWS,
    BLOCK,
    COUNTS,
    PILOT,
    SHIFT,
    SIGMA,
    SIZES,
    UNWEIGHTED,
    WEIGHTS,
)
from tests.numeric import oracle
from tests.numeric.solvers.filter.samples import SHAPES, summed


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("degree", "weighted"), [(1, UNWEIGHTED), (1, WEIGHTS), (4, WEIGHTS), (2, SIGMA)]
)
def test_the_sums_lie_within_the_proved_bound(kernel, shape, degree, weighted):
    from numeric.solvers.filter.enclose import pilot_error, relative_error

    rng, n, size = np.random.default_rng(degree), BLOCK + 77, degree + 2
    x, weights = SHAPES[shape](rng, n), rng.lognormal(size=n) if weighted else np.ones(n)
    if weighted == SIGMA:  # few different ones keep the exact sums short
        weights = rng.choice(weights[:5], n)
    plan, totals = np.zeros((3, size)), np.zeros((2, size + 2, size))
    if weighted:
        plan[SHIFT, 1], plan[PILOT, :2] = x[n // 3], (0.1, 0.7)
    y = 0.7 * x + 0.1 - 0.7 * plan[SHIFT, 1]
    y = y.astype(float)
    unused = np.zeros((1, 1))
    kernel(
        ADD_ROWS,
        (np.array([1.0, degree, 0, weighted]), unused, (x, y, weights), unused, totals, plan),
    )

    t = np.array(oracle.exact(x)) - Fraction(plan[SHIFT, 1])
    residual = np.array(oracle.exact(y)) - Fraction(plan[PILOT, 0]) - Fraction(plan[PILOT, 1]) * t
    terms, w = [*(t**k for k in range(degree + 1)), residual], np.array(oracle.exact(weights))
    if weighted == SIGMA:
        w = 1 / w**2
    d = np.sqrt(totals[0, SIZES])
    epsilon = relative_error(degree, size, *totals[0, COUNTS, :2])
    slips = np.zeros(size)
    slips[-1] = pilot_error(degree, size) * (d[-1] + plan[PILOT, 1] * d[1])
    for a in range(size):
        for b in {a, min(a + 1, size - 1), size - 1}:
            error = sum(oracle.exact(totals[:, a, b])) - np.dot(w * terms[a], terms[b])
            assert abs(error) <= epsilon * d[a] * d[b] + slips[a] * d[b] + slips[b] * d[a]


@pytest.mark.parametrize("column", [0, 1])
def test_a_value_beyond_an_earlier_blocks_bound_is_noticed(column):
    data = np.random.default_rng(8).normal(size=(2, 9000))
    data[column, 5001] = -300
    fit = numeric.fit(*data)
    assert fit._certified is not None
    assert_array_equal(oracle.reported(fit), oracle.reported(summed(*data)))
    data[column, 5001] = np.nan
    with pytest.raises(numeric.FitError, match=r"contains NaN .* at index 5001"):
        numeric.fit(*data)


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "nanoseconds"])
@pytest.mark.parametrize("columns", [24, 25])
def test_the_sums_of_many_columns_lie_within_the_proved_bound(kernel, shape, columns):
    from numeric.solvers.filter.enclose import relative_error

    rng, size, unused = np.random.default_rng(0), columns + 2, np.zeros((1, 1))
    block = tuple(SHAPES[shape](rng, 2 * BLOCK) for _ in range(columns + 1))
    plan, totals = np.zeros((3, size)), np.zeros((2, size + 2, size))
    kernel(ADD_ROWS, (np.array([columns, 1.0, 0, 0]), unused, block, unused, totals, plan))
    terms, d = [np.ones(2 * BLOCK), *block], np.sqrt(totals[0, SIZES])
    epsilon = relative_error(1, size, *totals[0, COUNTS, :2])
    for a, b in ((0, 0), (0, 1), (1, 1), (2, 3), (3, 24), (24, 25), (5, size - 1)):
        exact = oracle.dot(oracle.exact(terms[a]), oracle.exact(terms[b]))
        assert abs(sum(oracle.exact(totals[:, a, b])) - exact) <= epsilon * d[a] * d[b]
