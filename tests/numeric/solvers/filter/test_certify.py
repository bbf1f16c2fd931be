"""What the filter certifies is what the exact sums give."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.numeric import oracle
from tests.numeric.solvers.filter.samples import SHAPES, filtered, summed


@given(
    st.sampled_from(list(SHAPES)),
    st.sampled_from([(1, 1), (1, 1), (2, 1), (5, 1), (1, 2), (1, 6)]),
    st.sampled_from([9, 33, 300, 1025, 9000]),
    st.sampled_from([1e3, 1, 1e-6, 1e-12, 0]),
    st.tuples(st.booleans(), st.booleans(), st.integers(0, 2**32)),
)
def test_the_filter_abstains_or_agrees_with_the_exact_sums(shape, form, n, noise, choices):
    (degree, columns), (weighted, intercept, seed) = form, choices
    rng = np.random.default_rng(seed)
    x = np.column_stack([SHAPES[shape](rng, n) for _ in range(columns)])
    y = x @ rng.normal(size=columns) + rng.integers(2)
    y += noise * np.abs(y).mean() * rng.normal(size=n)
    options = {"weights": rng.lognormal(size=n) if weighted else None, "intercept": intercept}
    if fast := filtered(x, y, degree, **options):
        assert_array_equal(oracle.reported(fast), oracle.reported(summed(x, y, degree, **options)))


@pytest.mark.parametrize("shape", ["normal", "sorted", "offset", "nanoseconds"])
@pytest.mark.parametrize("degree", [1, 4])
def test_a_coefficient_steered_ever_closer_to_a_tie_is_never_misrounded(shape, degree):
    rng = np.random.default_rng(degree)
    x, y = SHAPES[shape](rng, 20), np.append(rng.normal(size=18), [0, 0])
    # Two rows of tiny weight steer a coefficient, which is linear in their y, coarsely and finely.
    weights = np.append(np.ones(18), [2.0**-40, 2.0**-90])
    start, *pulls = (oracle.solve(x, v, degree, weights).coef for v in (y, *np.eye(20)[18:]))
    answers = []
    for index, bits, side in product({0, degree}, range(56, 130, 3), (-1, 1)):
        below = float(start[index])
        above = math.nextafter(below, math.inf)
        tie = (Fraction(below) + Fraction(above)) / 2
        gap = tie + side * abs(tie) / 2**bits - start[index]
        for row, pull in zip((18, 19), pulls, strict=True):
            y[row] = gap / pull[index]
            gap -= Fraction(y[row]) * pull[index]
        assert abs(gap) < abs(tie) / 2**bits
        if fast := filtered(x, y, degree, weights):
            assert fast.coef[index] == (above if side > 0 else below)
        answers.append(bool(fast))
    assert any(answers)
    assert not all(answers)
