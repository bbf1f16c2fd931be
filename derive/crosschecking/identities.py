"""The theorems about a line, as properties of the numbers that `numeric` returns.

Each number is promised to 14 digits, so each side of an identity is evaluated in intervals of that
width. The identity holds if the intervals meet: there is no other tolerance.
"""

from collections.abc import Iterator
from typing import Any

from flint import arb, ctx

import numeric
from derive.crosschecking.strategies import Points

PROMISED = 1e-14


def _promised(value: float) -> Any:
    return arb(value, abs(value) * PROMISED)


def _gaps(x: list[float], y: list[float]) -> Iterator[tuple[str, Any]]:
    """For each theorem that applies, an interval that must hold zero."""
    fit, moments, n = numeric.fit(x, y), numeric.moments(x, y), len(x)
    (b, a), rss = map(_promised, fit.coef), _promised(fit.rss)
    mean_x, mean_y, sigma_x, sigma_y, covariance = map(_promised, moments[:5])
    xs, ys = [*map(arb, x)], [*map(arb, y)]
    fitted = [a * value + b for value in xs]
    residuals = [value - guess for value, guess in zip(ys, fitted, strict=True)]

    def dot(u: list[Any], v: list[Any]) -> Any:
        return sum(p * q for p, q in zip(u, v, strict=True))

    explained = [guess - mean_y for guess in fitted]
    yield "variance_shortcut", sigma_x * sigma_x - dot(xs, xs) / n + mean_x * mean_x
    yield "covariance_shortcut", covariance - dot(xs, ys) / n + mean_x * mean_y
    yield "intercept", b - mean_y + a * mean_x
    yield "slope", a - covariance / (sigma_x * sigma_x)
    yield "residuals_sum_to_zero", sum(residuals)
    yield "residuals_are_orthogonal_to_x", dot(residuals, xs)
    yield "sums_of_squares_add_up", n * sigma_y * sigma_y - dot(explained, explained) - rss
    yield "global_minimum", (dot(residuals, residuals) - rss).min(0)
    if moments.sigma_y > 0:
        rho = _promised(moments.rho)
        yield "slope_by_correlation", a - rho * sigma_y / sigma_x
        yield "error_identity", rss - n * (1 - rho * rho) * sigma_y * sigma_y
        yield "correlation_is_at_most_one", arb(max(abs(moments.rho) - 1, 0))
        yield "r_squared_is_rho_squared", _promised(fit.r_squared) - rho * rho
        if n > 2:
            spread = _promised(fit.residual_sd)
            unexplained = n * (1 - rho * rho) * sigma_y * sigma_y
            yield "standard_error_by_correlation", spread * spread - unexplained / (n - 2)


def identities(points: Points) -> dict[str, bool]:
    """Whether each theorem holds on these data. Raises FitError if they have no fit."""
    with ctx.workprec(128):
        return {name: gap.is_finite() and gap.contains(0) for name, gap in _gaps(*points)}
