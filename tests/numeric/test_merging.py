"""Sums merge to the same bits, in any order."""

import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import numeric
from numeric import Sums
from tests.numeric import oracle

RNG = np.random.default_rng(9)
X, Y = RNG.normal(size=(2, 200)) * 10.0 ** RNG.integers(-8, 8, (2, 200))
WEIGHTS = RNG.random(200)
TRUTH = oracle.solve(X, Y, 2, WEIGHTS).rounded()


@given(st.lists(st.integers(0, 200), max_size=6), st.randoms())
def test_chunks_add_in_any_order_to_the_same_sums(cuts, random):
    rows = [slice(*ends) for ends in pairwise([0, *sorted(cuts), 200])]
    chunks = [Sums.of(X[part], Y[part], 2, weights=WEIGHTS[part]) for part in rows]
    random.shuffle(chunks)
    total = sum(pickle.loads(pickle.dumps(chunks)))
    assert total == Sums.of(X, Y, 2, weights=WEIGHTS)
    assert_array_equal(oracle.reported(total.fit()), TRUTH)


def test_chunks_may_differ_in_scale_and_type():
    first = Sums.of({"t": [Fraction(1, 10), Fraction(5, 2)]}, {"z": [1, 2]})
    second = Sums.of({"t": [0.5, 4]}, {"z": [Decimal("0.007"), Decimal("0.003")]})
    x, y = [Fraction(1, 10), 2.5, 0.5, 4], [1, 2, Fraction(7, 1000), Fraction(3, 1000)]
    assert_array_equal(oracle.reported((first + second).fit()), oracle.solve(x, y).rounded())
    assert repr(first + second) == "<Sums of 4 rows: z on intercept, t>"


@pytest.mark.parametrize("change", [{"degree": 2}, {"intercept": False}, {"time_unit": "D"}])
def test_sums_of_different_models_do_not_add(change):
    with pytest.raises(numeric.FitError, match=f"differ in {next(iter(change))}"):
        Sums.of(X, Y) + Sums.of(X, Y, **change)
