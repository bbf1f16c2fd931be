"""Fits with many coefficients are as exact as small ones."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numeric
from tests.numeric import oracle

pytestmark = pytest.mark.usefixtures("path")


@pytest.mark.parametrize(("degree", "columns", "n"), [(9, 1, 40), (22, 1, 40), (1, 12, 40)])
@pytest.mark.parametrize("noise", [1, 0])
def test_many_coefficients(degree, columns, n, noise):
    rng = np.random.default_rng(degree)
    x = 1000 + rng.permuted(np.tile(np.arange(n), (columns, 1)), axis=1).T / 8
    y, weights = 3 * x[:, 0] + noise * rng.normal(size=n), rng.integers(1, 4, n)
    fit, truth = numeric.fit(x, y, degree, weights=weights), oracle.solve(x, y, degree, weights)
    assert_array_equal(oracle.reported(fit), truth.rounded())
    assert_array_equal(fit.cov, (np.array(truth.inverse) * truth.rss / truth.freedom).astype(float))


def test_many_columns_are_still_refused_by_name():
    x = np.random.default_rng(0).normal(size=(40, 12))
    for last, how in ((2 * x[:, 4], ""), (x[:, 4] / 3, " to within their rounding")):
        with pytest.raises(numeric.FitError, match=f"dependent{how}: x5, x13;"):
            numeric.fit(np.column_stack([x, last]), x[:, 0] ** 2)
