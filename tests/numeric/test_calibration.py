"""`Fit.invert`."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import numeric
from tests.numeric import oracle, samples

X = np.arange(8.0)
Y = 1 + 2 * X + np.random.default_rng(2).normal(0, 0.3, 8)


@pytest.mark.parametrize("readings", [1, 3])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_line_gives_fiellers_interval(sign, readings):
    fit, y = numeric.fit(X, sign * Y), sign * 9.0
    (a, b), cov, t = fit.coef, fit.cov, stats.t.ppf(0.975, 6)
    spread = [cov[1, 1], 2 * cov[0, 1], cov[0, 0] + fit.residual_sd**2 / readings]
    ends = np.roots(np.polymul([b, a - y], [b, a - y]) - t**2 * np.array(spread))
    assert_allclose(fit.invert(y, weights=readings), [(y - a) / b, *sorted(ends)], rtol=1e-9)


def test_a_curve_on_timestamps_is_inverted_to_the_nearest_floats():
    x, y = 1.79e9 + 10 * X, Y + X**2
    fit, truth = numeric.fit(x, y, 2), oracle.solve(x, y, 2)
    found = fit.invert([20, np.nan, 45])
    assert np.isnan(np.array(found)[:, 1]).all()
    for target, at in zip((20, 45), found.x[::2], strict=True):
        around = oracle.exact(np.nextafter(at, [0, np.inf]))
        below, above = (oracle.dot(truth.coef, [1, t, t * t]) for t in around)
        assert below < target < above
    assert_allclose(fit.interval(found.low[0]).high, 20, rtol=1e-6)  # x has steps of 2e-7


def test_a_slope_that_may_be_zero_leaves_the_interval_unbounded():
    _, low, high = numeric.fit(X, [1, -1, 1, -1, 1, -1, 1, 0]).invert(0.1)
    assert (low, high) == (-math.inf, math.inf)


def test_what_has_no_single_x_is_refused():
    bowl = numeric.fit(X, (X - 4) ** 2 + Y / 100, 2)
    for fit, y, cause in (
        (bowl, 4, "more than one x"),
        (bowl, -5, "never gives -5"),
        (numeric.fit(*samples.ordinary()[:2]), 1, "one numeric x"),
        (numeric.fit(X, Y, sigma=1), 3, "pass its sigma"),
    ):
        with pytest.raises(numeric.FitError, match=cause):
            fit.invert(y)


def test_many_readings_give_what_each_does_alone():
    fit, readings = numeric.fit(X, Y + X**2 / 9, 2), np.linspace(-3, 40, 601)
    together = np.array(fit.invert(readings, weights=np.arange(601) % 3 + 1))
    for k in (0, 100, 301, 600):
        assert_allclose(together[:, k], fit.invert(readings[k], weights=k % 3 + 1), rtol=1e-12)
    assert fit.invert([]).x.shape == (0,)


def test_a_perfect_line_has_no_width():
    assert numeric.fit(X, 2 * X).invert(0) == (0, 0, 0)
    assert numeric.fit(X, 2 * X).invert(7) == (3.5, 3.5, 3.5)
