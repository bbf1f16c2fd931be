"""What a Fit offers beyond its coefficients."""

import copy
import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from numeric import student
from tests.numeric import oracle

pytestmark = pytest.mark.usefixtures("path")


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
def test_statistics_agree_with_statsmodels(weighted, intercept):
    rng = np.random.default_rng(3)
    x, new, weights = rng.normal(size=(40, 3)), rng.normal(size=(5, 3)), rng.uniform(1, 3, 40)
    y = x @ [1, -0.5, 0] + 2 + rng.normal(size=40)
    fit = numeric.fit(x, y, weights=weights if weighted else None, intercept=intercept)
    design = sm.add_constant if intercept else np.asarray
    theirs = sm.WLS(y, design(x), weights if weighted else 1.0).fit()
    frame = theirs.get_prediction(design(new), weights=weights[:5]).summary_frame(alpha=0.1)
    for ours, expected in (
        (fit.cov, theirs.cov_params()),
        (fit.t_values, theirs.tvalues),
        (fit.p_values, theirs.pvalues),
        ([fit.r_squared, fit.rss], [theirs.rsquared, theirs.ssr]),
        (fit.coef_interval(0.9), theirs.conf_int(0.1).T),
        (fit.predict(new), frame["mean"]),
        (fit.interval(new, "confidence", 0.9), frame[["mean_ci_lower", "mean_ci_upper"]].T),
        (fit.interval(new, level=0.9, weights=weights[:5]), frame.filter(like="obs_ci").T),
    ):
        assert_allclose(ours, expected, rtol=1e-9)  # the digits promised of an interval


@pytest.mark.parametrize("freedom", [1, 2, 7, 100, 10**4, 10**8])
def test_student_against_the_incomplete_beta_function(freedom):
    def tail(t):
        with mpmath.workdps(120):
            share = mpmath.mpf(t) ** 2 / (freedom + mpmath.mpf(t) ** 2)
            return 1 - mpmath.betainc(0.5, freedom / 2, 0, share, regularized=True)

    for t in (0, 1e-9, 0.3, 2, 6.5, 18):
        expected = float(tail(t))
        tolerance = 1e-15 * (1 - math.log(expected))
        assert student.p_value(-t, freedom) == pytest.approx(expected, rel=tolerance, abs=0)
    for level in (0.5, 0.95, 1 - 2**-20):
        assert tail(student.critical(level, freedom)) == pytest.approx(1 - level, rel=1e-13, abs=0)


NOISE = np.random.default_rng(4).normal(size=(3, 30))
MILLISECONDS = 1_790_000_000_000 + 60_000 * np.arange(30)


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (MILLISECONDS, {"degree": 3}),
        (MILLISECONDS.astype(float), {"degree": 3, "intercept": False}),
        (2**63 + np.arange(30, dtype=np.uint64), {"degree": 2}),
        (np.array([Fraction(10**30 + k, 7) for k in range(30)]), {"degree": 2}),
        (NOISE[0], {"degree": 8}),
        (NOISE[0] * 1e-310, {"weights": np.full(30, 1e-300), "degree": 0}),
        (NOISE[0] * 5e307, {}),
        (np.array([NOISE[0], NOISE[0] + 1e-12 * NOISE[1]]).T, {}),
    ],
)
def test_predictions_keep_their_digits_where_the_coefficients_cancel(x, options):
    fit, truth = numeric.fit(x, NOISE[2], **options), oracle.solve(x, NOISE[2], **options)
    terms = np.array(oracle.design(x, fit.model.degree, fit.model.intercept))
    assert_allclose(fit.predict(x), (truth.coef @ terms).astype(float), rtol=1e-13)
    variances = (truth.inverse @ terms * terms).sum(axis=0) * truth.rss / truth.freedom
    low, high = fit.interval(x, "confidence")
    errors = (high - low) / 2 / student.critical(0.95, truth.freedom)
    assert_allclose(errors, [*map(oracle.nearest_root, variances)], rtol=1e-9)


def test_predict_follows_the_shape_of_its_points():
    line = numeric.fit([0, 1, 2], [1, 3, 5])
    assert line.predict(3) == 7
    assert isinstance(line.predict(3), float)
    assert line.predict([[0, 1], [2, 3]]).tolist() == [[1, 3], [5, 7]]
    assert line.predict([[0], [2]]).tolist() == [1, 5]
    assert line.predict([]).shape == (0,)
    plane = numeric.fit([[0, 0], [1, 0], [0, 1]], [1, 3, 4])
    assert plane.predict([1, 1]) == 6
    assert np.isnan([*plane.interval([1, 1]), *plane.stderr, *plane.p_values]).all()
    for call, message in (
        (lambda: plane.predict([1, 2, 3]), "x must have 2 columns"),
        (lambda: line.predict("3"), "not a real number"),
        (lambda: line.interval(1, level=95), "level must be between 0 and 1"),
        (lambda: line.interval(1, kind="band"), "kind must be one of"),
        (lambda: line.interval(1, weights=0), "weights must be one positive number"),
    ):
        with pytest.raises(numeric.FitError, match=message):
            call()


@pytest.mark.parametrize("n", [20, 20_000])
def test_a_fit_is_immutable_and_outlives_the_callers_arrays(n):
    x, y = np.random.default_rng(5).normal(size=(2, n))
    fit, untouched = numeric.fit(x, y), numeric.fit(x.copy(), y.copy())
    x[:] = y[:] = 0
    pickled = pickle.dumps(fit)
    assert len(pickled) < 3000
    for twin in (fit, pickle.loads(pickled), copy.deepcopy(fit)):
        assert_array_equal(twin.cov, untouched.cov)
        assert (twin.summary(), twin.interval(2)) == (untouched.summary(), untouched.interval(2))
        for name in ("coef", "stderr", "cov", "t_values", "p_values"):
            with pytest.raises(AttributeError):
                setattr(twin, name, 0)
            with pytest.raises(ValueError, match="read-only"):
                getattr(twin, name)[0] = 0


def test_the_summary_is_centred_only_where_raw_coefficients_would_mislead():
    assert numeric.fit([0, 1, 2], [-1, -3, -5]).equation() == "y = -1 - 2 x"
    minutes = np.arange(30) - 15
    cubic = numeric.fit({"t": MILLISECONDS}, 5 + 216 * minutes**3, 3)
    assert cubic.equation().endswith("+ 1e-12 (t - 1790000900000)^3")
    assert cubic.equation().startswith("y = 5 + 0 (t - 1790000900000) ")
    assert "Shown centred" in str(cubic)
    assert "R² is uncentred" in str(numeric.fit([1, 2, 3], [2, 4, 7], intercept=False))


def test_names_are_escaped_in_jupyter():
    fit = numeric.fit({"<b>": [0, 1, 2]}, {"a&b": [1, 3, 6]})
    assert fit._repr_html_() == fit.summary()._repr_html_()
    assert "<td>&lt;b&gt;</td>" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()
