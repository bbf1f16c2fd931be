"""A fit's standard errors, covariance and intervals, against the theorems' own formulas.

The right side of each theorem is evaluated exactly on the data, with σ² estimated as the theorem
about E(RSS) says. Each tolerance is what the guide to `numeric.fit` promises of that number.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from math import ulp
from typing import Any

import mpmath
import sympy as sp

import numeric
from derive.crosschecking.identities import PROMISED
from derive.crosschecking.strategies import Points
from derive.kernel.terms import Term
from derive.refute.exact import Evaluator, Reach
from derive.theorems import THEOREMS

LEVEL = 0.95
PROMISED_WIDTH = 1e-9


@cache
def critical(freedom: int) -> Term:
    """Student's t, from mpmath. No theorem here says that it is the right multiple."""

    def excess(t: Any) -> Any:
        tails = mpmath.betainc(freedom / 2, 0.5, 0, freedom / (freedom + t**2), regularized=True)
        return tails - (1 - mpmath.mpf(LEVEL))

    return sp.Rational(float(mpmath.findroot(excess, (1.9, 13), solver="anderson")))


def evaluator(data: Mapping[str, Any]) -> Evaluator:
    """On one data set, whose columns and matrices are lists that are found by name."""

    def cell(variable: Term, indices: tuple[Term, ...]) -> Term:
        value = data[str(variable)]
        for k in indices:
            value = value[k - 1] if isinstance(value, list) else value
        return sp.Rational(value)

    return Evaluator(cell, Reach(entries=data["N"] ** 2))


class _Formulas:
    """The theorems on one data set."""

    def __init__(self, data: Mapping[str, Any], expected_rss: str) -> None:
        self._evaluate = evaluator(data)
        statement = THEOREMS[expected_rss]().statement
        self.freedom = self._evaluate(statement.rhs)  # The data have σ = 1.
        self.variance = self._evaluate(*statement.lhs.args) / self.freedom

    def __call__(self, name: str) -> Term:
        value = self._evaluate(THEOREMS[name]().statement.rhs)
        if isinstance(value, sp.Expr):
            return self.variance * value
        return [[self.variance * entry for entry in row] for row in value.rows]

    def is_margin(self, name: str, interval: Sequence[Any]) -> bool:
        return _is_margin(interval, self(name), self.freedom)


def is_root(value: float, square: Term, share: float = PROMISED, slack: float = 0.0) -> bool:
    exact, error = sp.Rational(value), sp.Rational(value * share + slack + ulp(0.0))
    return bool(max(exact - error, 0) ** 2 <= square <= (exact + error) ** 2)


def _is_margin(interval: Sequence[Any], variance: Term, freedom: Term) -> bool:
    low, high = map(float, interval)
    rounding = ulp(low) + ulp(high)  # Of the two ends themselves.
    square = critical(int(freedom)) ** 2 * variance
    return is_root(high / 2 - low / 2, square, PROMISED_WIDTH, rounding)


def _is_covariance(fit: numeric.Fit, j: int, k: int, exact: Term) -> bool:
    error = sp.Rational(fit.stderr[j]) * sp.Rational(fit.stderr[k]) * sp.Rational(PROMISED)
    return bool(abs(sp.Rational(fit.cov[j, k]) - exact) <= error + sp.Rational(ulp(0.0)))


def _has_variance(fit: numeric.Fit, k: int, exact: Term) -> bool:
    margin = [end[k] for end in fit.coef_interval(LEVEL)]
    is_error = is_root(fit.stderr[k], exact) and _is_covariance(fit, k, k, exact)
    return is_error and _is_margin(margin, exact, fit.n - len(fit.coef))


def _has_covariance(fit: numeric.Fit, exact: list[list[Term]]) -> bool:
    return all(
        _has_variance(fit, k, entry) if j == k else _is_covariance(fit, j, k, entry)
        for j, row in enumerate(exact)
        for k, entry in enumerate(row)
    )


def _of_line(x: list[float], y: list[float]) -> Iterator[tuple[str, bool]]:
    fit, at = numeric.fit(x, y), x[-1]
    formulas = _Formulas({"N": len(x), "x": x, "y": y, "x_0": at, "sigma": 1}, "expected_rss")
    yield "expected_rss", is_root(fit.residual_sd, formulas.variance)
    for k, name in enumerate(["intercept_variance", "slope_variance"]):
        yield name, _has_variance(fit, k, formulas(name))
    name = "slope_intercept_covariance"
    yield name, _is_covariance(fit, 0, 1, formulas(name))
    kinds = {"fitted_value_variance": "confidence", "new_observation_variance": "prediction"}
    for name, kind in kinds.items():
        yield name, formulas.is_margin(name, fit.interval(at, kind=kind, level=LEVEL))


def _of_polynomial(x: list[float], y: list[float], degree: int) -> Iterator[tuple[str, bool]]:
    rows = [[sp.Rational(value) ** k for k in range(degree + 1)] for value in x]
    weights = [1 + k % 3 for k in range(len(x))]
    diagonal = [[w if j == k else 0 for j in range(len(x))] for k, w in enumerate(weights)]
    data = {"N": len(x), "p": degree + 1, "A": rows, "y": y, "x_0": rows[-1], "sigma": 1}
    fit, formulas = numeric.fit(x, y, degree), _Formulas(data, "matrix_expected_rss")
    yield "matrix_expected_rss", is_root(fit.residual_sd, formulas.variance)
    yield "coefficient_covariance", _has_covariance(fit, formulas("coefficient_covariance"))
    kinds = {
        "matrix_fitted_value_variance": "confidence",
        "matrix_new_observation_variance": "prediction",
    }
    for name, kind in kinds.items():
        yield name, formulas.is_margin(name, fit.interval(x[-1], kind=kind, level=LEVEL))
    fit = numeric.fit(x, y, degree, weights=weights)
    formulas = _Formulas(data | {"W": diagonal}, "generalised_expected_rss")
    yield "generalised_expected_rss", is_root(fit.residual_sd, formulas.variance)
    yield "generalised_covariance", _has_covariance(fit, formulas("generalised_covariance"))


def uncertainties(points: Points, degree: int) -> dict[str, bool]:
    """Whether the fit agrees with each theorem. Raises FitError if the data have no fit."""
    if len(points[0]) <= degree + 1:
        return {}  # Nothing is left from which to estimate σ.
    return dict(_of_line(*points) if degree == 1 else _of_polynomial(*points, degree))
