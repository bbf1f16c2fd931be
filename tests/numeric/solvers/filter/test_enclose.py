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
    DEEP,
    PILOT,
    SHIFT,
    SIGMA,
    SIZES,
    UNWEIGHTED,
    WEIGHTS,
)
from numeric.solvers.filter.bounds import pilot_error, relative_error
from tests.numeric import oracle
from tests.numeric.solvers.filter.samples import SHAPES, summed


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("degree", "weighted", "pilot"),
    [
        (1, UNWEIGHTED, None),
        (1, UNWEIGHTED, "shallow"),
        (1, WEIGHTS, "deep"),
        (4, WEIGHTS, "shallow"),
        (2, SIGMA, "deep"),
    ],
)
def test_the_sums_lie_within_the_proved_bound(kernel, shape, degree, weighted, pilot):
    rng, n, size = np.random.default_rng(degree), BLOCK + 77, degree + 2
    x, weights = SHAPES[shape](rng, n), rng.lognormal(size=n) if weighted else np.ones(n)
    if weighted == SIGMA:  # few different ones keep the exact sums short
        weights = rng.choice(weights[:5], n)
    plan, totals = np.zeros((3, size)), np.zeros((2, size + 2, size))
    if pilot:
        plan[SHIFT, 1], plan[PILOT, :2], plan[PILOT, DEEP] = x[n // 3], (0.1, 0.7), pilot == "deep"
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
    sizes = d[-1] + plan[PILOT, 1] * d[1], plan[PILOT, 0] * d[0]
    slips[-1] = pilot_error(degree, size, pilot != "shallow", *sizes)
    for a in range(size):
        for b in {a, min(a + 1, size - 1), size - 1}:
            error = sum(oracle.exact(totals[:, a, b])) - np.dot(w * terms[a], terms[b])
            assert abs(error) <= epsilon * d[a] * d[b] + slips[a] * d[b] + slips[b] * d[a]


@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize(("slope", "offset"), [(0, 0), (1e6, 0), (1e6, 100)])
def test_a_value_beyond_an_earlier_blocks_bound_is_noticed(column, slope, offset):
    data = np.random.default_rng(8).normal(size=(2, 9000))
    data[0] += offset
    data[0, 7001] = 1 / 3  # which a shift does not leave exact
    data[1] += slope * data[0]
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
    rng, size, unused = np.random.default_rng(0), columns + 2, np.zeros((1, 1))
    block = tuple(SHAPES[shape](rng, 2 * BLOCK) for _ in range(columns + 1))
    plan, totals = np.zeros((3, size)), np.zeros((2, size + 2, size))
    kernel(ADD_ROWS, (np.array([columns, 1.0, 0, 0]), unused, block, unused, totals, plan))
    terms, d = [np.ones(2 * BLOCK), *block], np.sqrt(totals[0, SIZES])
    epsilon = relative_error(1, size, *totals[0, COUNTS, :2])
    for a, b in ((0, 0), (0, 1), (1, 1), (2, 3), (3, 24), (24, 25), (5, size - 1)):
        exact = oracle.dot(oracle.exact(terms[a]), oracle.exact(terms[b]))
        assert abs(sum(oracle.exact(totals[:, a, b])) - exact) <= epsilon * d[a] * d[b]
