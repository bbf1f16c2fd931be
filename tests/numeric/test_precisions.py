"""Fits with known errors σ."""

from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import numeric
from numeric import precisions
from numeric.columns import Column
from tests.numeric import oracle, samples

pytestmark = pytest.mark.usefixtures("path")


@pytest.mark.parametrize("n", [60, 40_000])
def test_errors_are_absolute_as_in_scipy_and_statsmodels(n):
    x, y, sigma, _ = samples.ordinary(n)
    fit, design = numeric.fit(x, y, sigma=sigma), sm.add_constant(x)
    theirs = sm.WLS(y, design, sigma**-2).fit(cov_type="fixed scale")
    assert_allclose(fit.cov, theirs.cov_params(), rtol=1e-9)
    assert_allclose(fit.p_values, theirs.pvalues, rtol=1e-9, atol=1e-300)
    assert_allclose(fit.coef_interval(), theirs.conf_int().T, rtol=1e-9)
    assert_allclose([fit.chi_squared, fit.aic], [theirs.ssr, theirs.aic], rtol=1e-12)
    _, cov = optimize.curve_fit(
        lambda x, *b: x @ b, design, y, [1] * 4, sigma, True, jac=lambda x, *b: x
    )
    assert_allclose(fit.stderr, np.sqrt(np.diag(cov)), rtol=1e-9)
    low, high = fit.interval(x[0], sigma=0.5)
    spread = np.sqrt(design[0] @ fit.cov @ design[0] + 0.25)
    assert (high - low) / 2 == pytest.approx(stats.norm.ppf(0.975) * spread, rel=1e-9)
    assert f"{stats.chi2.sf(fit.chi_squared, n - 4):.3g}" in fit.summary()


@pytest.mark.parametrize("name", samples.HARD)
def test_the_fit_is_that_of_the_true_weights_rounded(name):
    (x, y, degree), sigma = samples.HARD[name], samples.WEIGHTS["weighted"]
    truth = oracle.solve(x, y, degree, [1 / s**2 for s in oracle.exact(sigma)])
    for fit in (
        numeric.fit(x, y, degree, sigma=sigma),
        numeric.Sums.of(x, y, degree, sigma=sigma).fit(),
    ):
        assert fit.coef.tolist() == [*map(float, truth.coef)]
        assert fit.stderr.tolist() == [
            oracle.nearest_root(r[i]) for i, r in enumerate(truth.inverse)
        ]
        assert fit.chi_squared == float(truth.rss)


def test_a_zero_that_only_the_true_weights_give():
    assert numeric.fit([1, 2], [-1, 9], 0, sigma=[1, 3]).coef.tolist() == [0]


@given(st.floats(1e-100, 1e100) | st.fractions(Fraction(1, 1000), 1000))
def test_a_weight_is_as_close_as_stated(sigma):
    (weight,) = precisions.exact_weights(Column("", np.array([sigma])))
    assert abs(weight * Fraction(sigma) ** 2 - 1) <= Fraction(1, 2**100)


def test_two_points_of_known_error_have_standard_errors():
    assert numeric.fit([0, 1], [0, 1], sigma=3).stderr.tolist() == [3, oracle.nearest_root(18)]


def test_a_weighted_prediction_needs_the_new_weight():
    x, y, weights, _ = samples.ordinary()
    fit, scaled = (numeric.fit(x, y, weights=weights * k) for k in (1, 1024))
    with pytest.raises(numeric.FitError, match="pass its weight"):
        fit.interval(x[0])
    assert_allclose(fit.interval(x[0], weights=2), scaled.interval(x[0], weights=2048), 1e-9)
    assert_allclose(fit.interval(x[0], weights=4), fit.interval(x[0], sigma=0.5), 1e-9)
    assert np.isnan(fit.chi_squared)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sigma": [1, 0, 1]}, "sigma is not positive at index 1"),
        ({"sigma": -1}, "sigma is not positive"),
        ({"sigma": [1, 1, np.nan]}, "sigma contains NaN"),
        ({"sigma": [1, 1, np.inf]}, "sigma contains infinity"),
        ({"sigma": [1, 1, 1e-200]}, "sigma is outside"),
        ({"sigma": [1, 1]}, "differ in length"),
        ({"sigma": 1, "weights": [1, 1, 1]}, "not both"),
    ],
)
def test_a_bad_sigma_is_refused(options, cause):
    with pytest.raises(numeric.FitError, match=cause):
        numeric.fit([1.0, 2, 3], [1.0, 3, 4], **options)
