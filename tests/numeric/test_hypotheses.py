"""Adjusted R², F, AIC and `compare`; and designs that hold their own constant."""

import math

import formulaic
import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from tests.numeric import oracle, samples

pytestmark = pytest.mark.usefixtures("path")


def assert_agrees(fit, theirs):
    ours = [fit.r_squared, fit.adjusted_r_squared, fit.f_value, fit.f_p_value, fit.aic]
    expected = [theirs.rsquared, theirs.rsquared_adj, theirs.fvalue, theirs.f_pvalue, theirs.aic]
    assert_allclose([*ours, *fit.coef], [*expected, *theirs.params], rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize("n", [60, 40_000])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
def test_statistics_agree_with_statsmodels(weighted, intercept, n):
    x, y, weights, _ = samples.ordinary(n)
    given = {"weights": weights if weighted else None, "intercept": intercept}
    design = sm.add_constant if intercept else np.asarray
    small, large = (sm.WLS(y, design(x[:, :k]), weights if weighted else 1).fit() for k in (2, 3))
    fit = numeric.fit(x, y, **given)
    assert_agrees(fit, large)
    test = numeric.compare(numeric.fit(x[:, :2], y, **given), fit)
    assert_allclose([test.f_value, test.p_value], large.compare_f_test(small)[:2], atol=1e-9)


@pytest.mark.parametrize("name", samples.HARD)
def test_statistics_are_the_oracle_rounded(name):
    x, y, degree = samples.HARD[name]
    fit, truth, n = numeric.fit(x, y, degree), oracle.solve(x, y, degree), len(y)
    variance, count = truth.rss / truth.freedom, len(truth.coef)
    assert fit.adjusted_r_squared == float(1 - variance / (truth.tss / (n - 1)))
    assert fit.f_value == float((truth.tss - truth.rss) / (count - 1) / variance)
    assert fit.aic == pytest.approx(
        n * math.log(2 * math.pi * math.e * truth.rss / n) + 2 * count, rel=samples.DIGITS
    )
    fewer = (x[:, 1:], y, 1) if x.ndim == 2 else (x, y, degree - 1)
    gain = oracle.solve(*fewer).rss - truth.rss
    assert numeric.compare(numeric.fit(*fewer), fit).f_value == float(gain / variance)


def test_compare_refuses_fits_that_are_not_nested():
    x, y, weights, _ = samples.ordinary()
    large = numeric.fit(x[:, :2], y)
    for small, cause in (
        (numeric.fit(x[:, 2], y), "not nested"),
        (numeric.fit(x[1:, 0], y[1:]), "different rows"),
        (numeric.fit(x[:, 0], -y), "differ in their y"),
        (numeric.fit(x[:, 0], y, weights=weights), "or their weights"),
        (numeric.fit(x, y), "more coefficients"),
        (3, "two fits"),
    ):
        with pytest.raises(numeric.FitError, match=cause):
            numeric.compare(small, large)
    assert numeric.compare(numeric.fit(x[:, 0] + x[:, 1], y), large).extra_terms == 1


@pytest.mark.parametrize("n", [60, 40_000])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_column_of_ones_is_the_intercept(intercept, n):
    x, y, *_ = samples.ordinary(n)
    table, plain = pd.DataFrame(x, columns=[*"abc"]), numeric.fit(x, y)
    for design in (
        sm.add_constant(table),
        patsy.dmatrix("a + b + c", table),
        formulaic.model_matrix("a + b + c", table),
    ):
        fit = numeric.fit(design, y, intercept=intercept)
        assert fit.names[1:] == ("a", "b", "c")
        assert_array_equal(oracle.reported(fit), oracle.reported(plain))
    last = sm.add_constant(x, prepend=False)
    fit = numeric.fit(last, y, intercept=intercept)
    assert_agrees(fit, sm.OLS(y, last).fit())
    assert_allclose(fit.predict(last[:3]), plain.predict(x[:3]), rtol=1e-13)


@pytest.mark.parametrize("n", [60, 40_000])
@pytest.mark.parametrize("errors", ["classical", "hc1"])
def test_a_full_set_of_indicators_is_the_intercept(errors, n):
    x, y, _, groups = samples.ordinary(n)
    design = np.column_stack([x, pd.get_dummies(groups)])
    fit = numeric.fit(design, y, intercept=False, errors=errors)
    relative = numeric.fit(design[:, :-1], y, errors=errors)
    assert fit.r_squared == relative.r_squared
    assert fit.f_value == pytest.approx(relative.f_value, rel=1e-10)
    if errors == "classical":
        assert_agrees(fit, sm.OLS(y, design).fit())
    with pytest.raises(numeric.FitError, match=r"dependent.*intercept=False"):
        numeric.fit(design, y)


@pytest.mark.parametrize("errors", ["HC3", "cluster"])
def test_a_robust_f_of_many_terms_keeps_its_digits_on_mixed_and_distant_columns(errors):
    rng = np.random.default_rng(5)
    x, y, groups = rng.integers(-9, 9, (150, 25)), rng.normal(size=150), np.arange(150) // 3
    ours = {"errors": "hc3"} if errors == "HC3" else {"clusters": groups}
    theirs = {} if errors == "HC3" else {"groups": groups}
    expected = sm.OLS(y, sm.add_constant(x)).fit(cov_type=errors, cov_kwds=theirs).fvalue
    hard = 10**15 + x + 10**9 * x[:, :1]  # the same span, and so the same F
    assert numeric.fit(hard, y, **ours).f_value == pytest.approx(expected, rel=1e-11)
