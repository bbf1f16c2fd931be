"""The kernels' values of a curve at many points."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from numeric.points import read_rows
from numeric.solvers.filter import evaluating, feeding
from tests.numeric import oracle, samples


@pytest.fixture(autouse=True)
def always(monkeypatch):
    monkeypatch.setattr(evaluating, "MANY_POINTS", 1)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("name", [name for name in samples.HARD if name != "tiny"])
def test_residuals_and_leverages_have_15_digits_or_none(name, intercept):
    x, y, degree = samples.HARD[name]
    fit = numeric.fit(x, y, degree, intercept=intercept)
    columns, curve = read_rows(fit.model, x, y)[0].columns, fit._curve
    truth = oracle.influence(x, y, np.ones(len(y)), degree=degree, intercept=intercept)
    residuals = curve._residuals.evaluator(columns, False)[0]
    leverages = curve.whitened.evaluator(columns[:-1], True)[0] / len(y)
    for found, expected in zip((residuals, leverages), np.array(truth), strict=False):
        known = ~np.isnan(found)
        assert_allclose(found[known], expected[known], rtol=8 * 2.0**-50)
        assert not intercept or name == "a close fit" or known.sum() >= len(y) - 1


def test_what_the_kernels_doubt_is_done_exactly():
    fit = numeric.fit([0, 3, 6], [-1, 0, 1])
    x = np.ma.array([3, np.nan, 1e300, np.inf, 5, 4.5], mask=[0, 0, 0, 0, 1, 0])
    assert_allclose(fit.predict(x), [0, np.nan, 1e300 / 3, np.nan, np.nan, 0.5], rtol=1e-15)
    assert_array_equal(fit.predict(np.ma.array([6, 9], mask=[0, 1])), [1, np.nan])


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -2)])
def test_a_table_by_rows_has_15_digits_or_none_however_much_cancels(rows):
    rng = np.random.default_rng(1)
    x, y, points = rng.normal(size=(9, 3)), rng.normal(size=9), rng.normal(size=(62, 3))
    fit, truth = numeric.fit(x, y), oracle.solve(x, y).coef
    points[:, 2] = -(fit.coef[0] + points[:, :2] @ fit.coef[1:3]) / fit.coef[3]  # near a root
    points[:, 2] += 2.0 ** -np.arange(62)
    points = points[rows]
    expected = np.array([float(oracle.dot([1, *oracle.exact(row)], truth)) for row in points])
    columns = read_rows(fit.model, points, expected)[0].columns[:-1]
    found = fit._curve._values.evaluator(columns, False)[0]
    known = ~np.isnan(found)
    assert len(found) / 2 < known.sum() < len(found)
    assert_allclose(found[known], expected[known], rtol=2.0**-49)
    points[1, 1], expected[1] = np.inf, np.nan
    assert_allclose(fit.predict(points), expected, rtol=1e-13)


def test_threads_and_times_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    x = (17 * 10**17 + rng.integers(0, 10**15, 3001)).astype("datetime64[ns]")
    fit = numeric.fit(x, rng.normal(size=3001), 3, time_unit="h")
    monkeypatch.setattr(feeding, "threads_for", lambda products: 3)
    found = fit.predict(x)
    monkeypatch.setattr(evaluating, "MANY_POINTS", 10**9)
    assert_allclose(found, fit.predict(x), rtol=1e-13)
