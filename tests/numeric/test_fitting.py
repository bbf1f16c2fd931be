"""`fit_many` gives each group what `fit` would."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numeric
from tests.numeric import oracle

pytestmark = pytest.mark.usefixtures("path")


def test_fit_many_equals_one_fit_for_each_group():
    rng = np.random.default_rng(1)
    x, y, weights = rng.normal(size=(3, 40, 12))
    x[1] = np.arange(12)
    y[1], y[2], y[3], weights = 2 * x[1], 0.3 * x[2], 1e-200 * y[3], np.abs(weights)
    y[4, 9:], weights[5, 0], y[5, 0] = np.nan, 0, 1e20
    for options in ({}, {"degree": 2}, {"intercept": False}):
        many = numeric.fit_many(x, y, weights=weights, missing="drop", **options)
        for group, found in enumerate(np.column_stack(many)):
            used = ~np.isnan(y[group])
            data = x[group, used], y[group, used]
            truth = oracle.solve(*data, weights=weights[group, used], **options)
            assert_array_equal(found, truth.rounded())


def test_fit_many_shares_one_x_and_keeps_wide_integers():
    x, y = 2**60 + np.array([0, 1, 3, 7]), np.array([[1, 2, 4, 7], [0, 1, 1, 5]])
    expected = [oracle.solve(x, row).rounded() for row in y]
    assert_array_equal(np.column_stack(numeric.fit_many(x, y)), expected)
    assert x[1] - x[0] == 1


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[0, 1, 2], [5, 5, 5]], [[1, 2, 4], [1, 2, 4]], "in group 1: x is constant"),
        ([0, 1, 2], np.ma.array([[1, 2, 4]], mask=[[0, 1, 0]]), "in group 0: y contains NaN"),
        ([0, 1, 2], [1, 2, 4], r"y must have the shape \(groups, n\)"),
        ([[0, 1]], [[1, 2, 4]], "x and y differ in shape"),
        ([[]], [[]], "too few rows"),
    ],
)
def test_fit_many_names_the_cause(x, y, message):
    with pytest.raises(numeric.FitError, match=message):
        numeric.fit_many(x, y)


def test_a_group_with_too_few_rows_gets_nan():
    y = [[1, 3, 5], [np.nan] * 3, [1, np.nan, np.nan], [4, 3, 2]]
    found = numeric.fit_many([0, 1, 2], y, missing="drop")
    assert found.coef[[0, 3]].tolist() == [[1, 2], [4, -1]]
    assert np.isnan(np.column_stack(found)[1:3]).all()
