"""Small fits in Python's integers, against the oracle."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numeric
from numeric.inputs import read_data
from numeric.solvers import exact, small
from tests.numeric import oracle, samples


def data_of(x, y, degree=1, weights=None):
    return read_data(x, y, degree, weights, True, "raise", "s")


@pytest.mark.parametrize("weights", samples.WEIGHTS.values())
@pytest.mark.parametrize("name", sorted(samples.HARD.keys() - {"near twins", "ten columns"}))
def test_hard_data_get_the_oracles_answer(name, weights):
    fit = numeric.Fit(small.solve(data_of(*samples.HARD[name], weights)))
    assert oracle.reported(fit) == oracle.solve(*samples.HARD[name], weights).rounded()


values = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([1, 1 + 2**-52, 3])


@given(st.lists(st.tuples(values, values, values), min_size=1, max_size=6), st.integers(0, 3))
def test_it_answers_only_what_the_exact_solver_would(rows, degree):
    table = np.array(rows, float)
    x, y, degree = table[:, 0] if degree else table[:, :2], table[:, 2], max(degree, 1)
    if answer := small.solve(data := data_of(x, y, degree)):
        assert answer.coef.tolist() == [*map(oracle.nearest, oracle.solve(x, y, degree).coef)]
        assert answer.model == exact.solve_data(data).model


def test_times_and_fractions_keep_their_scale():
    ticks, y = [3, 1000, 2501, 7000], [Fraction(1, 3), 2, Fraction(5, 7), 1]
    answer = small.solve(data_of(np.array(ticks, "timedelta64[ms]"), y, 2))
    truth = oracle.solve([Fraction(tick, 1000) for tick in ticks], y, 2)
    assert oracle.reported(numeric.Fit(answer)) == truth.rounded()
