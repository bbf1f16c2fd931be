"""The public calls: each reads its input and picks the way to the answer."""

from typing import Any

from numeric.inputs import choose, read_data
from numeric.merging import Moments, Sums, moments_of
from numeric.result import Fit
from numeric.solvers import exact, floating
from numeric.sums import Gram

METHODS = ("exact", *floating.METHODS)


def fit(
    x: Any,
    y: Any,
    degree: int = 1,
    *,
    weights: Any = None,
    intercept: bool = True,
    method: str = "exact",
    missing: str = "raise",
    time_unit: str = "s",
) -> Fit:
    """Fit y to a polynomial in x, or to several columns, by least squares."""
    choose("method", method, METHODS)
    data = read_data(x, y, degree, weights, intercept, missing, time_unit)
    result = Sums(Gram.of(data)).fit()
    if method == "exact":
        return result
    coef = floating.solve(data, method)
    return Fit(coef, result.n, method, data.model, exact.Solution(result._solution.gram, [*coef]))


def moments(x: Any, y: Any, *, weights: Any = None, missing: str = "raise") -> Moments:
    """The means, σ_X, σ_Y, covariance (divisor N) and ρ, each correctly rounded."""
    return moments_of(Sums.of(x, y, weights=weights, missing=missing))
