"""The float methods are as accurate as their docstrings say, and no more."""

import numpy as np
import pytest

import numeric
from tests.numeric import oracle

FLOATING = numeric.METHODS[1:]
RNG = np.random.default_rng(8)
X, Y, WEIGHTS = RNG.uniform(1, 3, (3, 30))


@pytest.mark.parametrize("method", FLOATING)
@pytest.mark.parametrize("scale", [1, 1e-100, 1e100])
@pytest.mark.parametrize("options", [{}, {"degree": 3, "weights": WEIGHTS}, {"intercept": False}])
def test_error_is_within_the_bound_from_the_condition_number(method, scale, options):
    fit = numeric.fit(X * scale, Y, method=method, **options)
    truth = np.array(oracle.solve(X * scale, Y, **options).coef, float)
    design = np.array(oracle.design(X * scale, fit.model.degree, fit.model.intercept), float).T
    sizes = np.abs(design).max(axis=0)
    bound = len(X) * np.linalg.cond(design / sizes) ** 2 * 2.0**-53
    assert np.abs((fit.coef - truth) * sizes).max() <= bound * np.abs(truth * sizes).max()


def test_the_normal_equations_lose_twice_the_digits_that_qr_does():
    x = 1e6 + X
    y = 3 * (x - 1e6)
    errors = {method: abs(numeric.fit(x, y, method=method).coef[1] / 3 - 1) for method in FLOATING}
    condition = x.mean() / x.std()
    assert max(errors["qr"], errors["svd"]) < len(x) * condition * 2.0**-53
    assert min(errors["sums"], errors["normal"]) > len(x) * condition * 2.0**-53


@pytest.mark.parametrize("method", FLOATING)
def test_statistics_describe_the_methods_own_coefficients(method):
    x = 1e6 + X
    fit = numeric.fit(x, Y, method=method)
    residuals = oracle.exact(Y) - oracle.exact(fit.coef) @ np.array(oracle.design(x))
    assert fit.rss == float(residuals @ residuals)
    assert f'method "{method}"' in fit.summary()


@pytest.mark.parametrize("method", FLOATING)
def test_refusals_are_those_of_the_exact_method(method):
    with pytest.raises(numeric.FitError, match="x is constant"):
        numeric.fit([0.1] * 3, [1, 2, 4], method=method)
    with pytest.raises(numeric.FitError, match="breaks down"):
        numeric.fit([10**400, 0, 1], [1, 2, 4], method=method)
