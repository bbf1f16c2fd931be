"""What each row does to a fit."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from tests.numeric import oracle, samples

pytestmark = pytest.mark.usefixtures("path")


@pytest.mark.parametrize("n", [60, 40_000])
def test_influence_agrees_with_statsmodels(n):
    x, y, *_ = samples.ordinary(n)
    ours = numeric.fit(x, y).influence(x, y)
    theirs = sm.OLS(y, sm.add_constant(x)).fit().get_influence()
    assert_allclose(ours.residuals, theirs.resid, atol=1e-11)
    assert_allclose(ours.leverage, theirs.hat_matrix_diag, rtol=1e-11)
    assert_allclose(ours.cooks_distance, theirs.cooks_distance[0], atol=1e-11)
    assert_allclose(ours.leave_one_out, theirs.resid_press, atol=1e-11)
    if n < 100:  # it fits again for each row
        assert_allclose(ours.studentized, theirs.resid_studentized_external, rtol=1e-10)


@pytest.mark.parametrize("weights", samples.WEIGHTS)
@pytest.mark.parametrize("name", samples.HARD)
def test_influence_has_12_digits_where_floats_fail(name, weights):
    (x, y, degree), weights = samples.HARD[name], samples.WEIGHTS[weights]
    found = numeric.fit(x, y, degree, weights=weights).influence(x, y, weights=weights)
    expected = oracle.influence(
        x, y, np.ones(len(y)) if weights is None else weights, degree=degree
    )
    assert_allclose(found, expected, rtol=samples.DIGITS)


def test_rows_that_were_left_out_keep_their_place():
    table = pd.DataFrame({"x": [1, 2, None, 4, 5, 7], "y": [1, 3, 2, 5, 4, 9]})
    found = numeric.fit(table[["x"]], table.y, missing="drop").influence(table)
    rest = table.dropna()
    assert np.isnan(np.array(found)[:, 2]).all()
    assert_array_equal(np.delete(found, 2, 1), numeric.fit(rest.x, rest.y).influence(rest))


def test_a_row_that_alone_decides_a_coefficient_has_no_studentized_residual():
    x, y = [[1, 0], [2, 0], [3, 0], [5, 0], [4, 1]], [1, 3, 2, 6, 9]
    found = numeric.fit(x, y).influence(x, y)
    assert (found.leverage[4], found.residuals[4]) == (1, 0)
    assert np.isnan([found.studentized[4], found.leave_one_out[4]]).all()


def test_a_perfect_fit_has_leverages_and_no_residuals():
    found = numeric.fit([0, 1, 2], [1, 3, 5]).influence([0, 1, 2], [1, 3, 5])
    assert_allclose(found.leverage, [5 / 6, 1 / 3, 5 / 6], rtol=samples.DIGITS)
    assert not found.residuals.any()


def test_other_rows_are_refused():
    x, y, weights, _ = samples.ordinary()
    for fit, rows, cause in (
        (numeric.fit(x, y), (x[1:], y[1:]), "made on 60 rows"),
        (numeric.fit(x, y), (x, y[::-1]), "not the rows"),
        (numeric.fit(x, y, weights=weights), (x, y), "pass weights= again"),
    ):
        with pytest.raises(numeric.FitError, match=cause):
            fit.influence(*rows)


def test_the_summary_names_a_far_row_and_no_other():
    x = np.arange(30.0)
    y = x + np.random.default_rng(1).normal(size=30)
    assert "far from" not in numeric.fit(x, y).summary()
    assert (
        "index 29 lies far from the rest in x"
        in numeric.fit([*x[:-1], 999], [*y[:-1], 999]).summary()
    )
    y[2], y[17] = np.nan, -99
    fit = numeric.fit(x, y, missing="drop")
    assert "The row at index 17 lies far from the rest" in fit.summary()
    assert pickle.loads(pickle.dumps(fit)).summary() == fit.summary()
