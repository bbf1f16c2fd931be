"""What a Fit offers beyond its coefficients."""

import copy
import json
import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import numeric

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


def test_the_pickles_of_earlier_releases_open_whole(shared):
    files = sorted(shared.glob("stored/*/*.pickle"))
    assert len(files) >= 9
    for file in files:
        expected = json.loads(file.with_name("expected.json").read_text())[file.stem]
        stored = pickle.loads(file.read_bytes())
        for held in (stored, pickle.loads(pickle.dumps(stored))):
            fit = held.fit() if isinstance(held, numeric.Sums) else held
            assert fit.coef.tolist() == expected["coef"], file.stem
            assert fit.stderr.tolist() == expected["stderr"], file.stem
            if "at" in expected:
                assert fit.predict(expected["at"]) == expected["predict"], file.stem
            if isinstance(fit, numeric.Fit):
                assert f"n = {fit.n} " in fit.summary()
                assert fit.adjusted_r_squared <= fit.r_squared
                assert np.isnan(fit.aic) == fit.model.weighted
                # Each of the three numbers is rounded once, and the square once more.
                assert_allclose(np.diag(fit.cov), fit.stderr**2, rtol=4 * 2.0**-53)
                assert_allclose(fit.residual_sd**2 * fit.degrees_of_freedom, fit.rss, 5 * 2.0**-53)
        if isinstance(stored, numeric.Sums):
            (x,), y = stored._gram.model.x_names, stored._gram.model.y_name
            assert (stored + numeric.Sums.of({x: [1]}, {y: [2]}, 2)).n == stored.n + 1
