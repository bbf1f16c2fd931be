"""A fit's influence, robust errors, F tests and calibration, against their theorems.

Each number is worked out exactly from a theorem's own terms, and must have its promised digits.
"""

from collections.abc import Iterator
from functools import partial
from math import isfinite, isnan, ulp
from typing import Any

import sympy as sp

import numeric
from derive.crosschecking.oracle import Oracle
from derive.crosschecking.strategies import Points
from derive.crosschecking.uncertainty import LEVEL, critical, evaluator, is_root
from derive.kernel.terms import Term
from derive.theorems import THEOREMS

MOST_POINTS = 8  # The theorems' N×N matrices are slow to evaluate.
DIGITS = 1e-12
CLUSTERS = 3

Verdicts = Iterator[tuple[str, bool]]


def _statement(name: str) -> Term:
    return THEOREMS[name]().statement


def _is_close(value: float, exact: Term) -> bool:
    return isfinite(value) and abs(sp.Rational(value) - exact) <= abs(exact) * DIGITS


class _Case:
    def __init__(self, points: Points, degree: int) -> None:
        self.points, self.degree, self.n = points, degree, len(points[0])
        self.fit, oracle = numeric.fit(*points, degree), Oracle(*points, degree)
        self.design = sp.Matrix(oracle.columns).T
        self.coef = sp.Matrix(oracle.coef)
        self.residuals = [*map(sp.S, oracle.residuals(oracle.coef))]
        self.freedom = self.n - degree - 1
        self.rss = sum(e**2 for e in self.residuals)
        self.data = {"N": self.n, "p": degree + 1, "A": self.design.tolist(), "y": points[1]}
        unexplained = self.value(_statement("residual_covariance").rhs, sigma=1).rows
        self.rests = [row[j] for j, row in enumerate(unexplained)]  # Each 1 − h.

    def value(self, term: Term, **data: Any) -> Term:
        return evaluator(self.data | data)(term)

    def influence(self) -> Verdicts:
        found = self.fit.influence(*self.points)
        is_whole = _is_close(found.leverage.sum(), self.value(_statement("leverages_sum_to_p").rhs))
        for j, (e, rest) in enumerate(zip(self.residuals, self.rests, strict=True)):
            yield "leverages_sum_to_p", is_whole and _is_close(found.leverage[j], 1 - rest)
            yield "residual_covariance", _is_close(found.residuals[j], e)
            if not rest:
                yield "leave_one_out_residual", isnan(found.leave_one_out[j])
                continue
            # The left sides fit the other rows afresh, which is what the theorems save.
            evaluate = evaluator(self.data | {"j": j + 1})
            missed = evaluate(_statement("leave_one_out_residual").lhs)
            yield "leave_one_out_residual", _is_close(found.leave_one_out[j], missed)
            moved = self.design * (
                sp.Matrix(evaluate(_statement("leave_one_out").lhs).rows) - self.coef
            )
            distance = moved.dot(moved) * self.freedom / (len(self.coef) * self.rss)
            yield "leave_one_out", _is_close(found.cooks_distance[j], distance)
            if self.freedom > 1 and (left := self.rss - e * missed):
                square, size = e**2 * (self.freedom - 1) / (left * rest), abs(found.studentized[j])
                yield "residual_covariance", isfinite(size) and is_root(size, square, DIGITS)

    def robust_errors(self) -> Verdicts:
        n, e, rests = self.n, self.residuals, self.rests
        labels = [k % CLUSTERS for k in range(n)]
        correction = sp.Rational(CLUSTERS * (n - 1), (CLUSTERS - 1) * self.freedom)

        def shared(j: int, k: int) -> Term:
            return e[j] * e[k] if labels[j] == labels[k] else 0

        kinds: list[tuple[dict[str, Any], Term]] = [
            ({"errors": "hc1"}, sp.diag(*(v**2 * n / self.freedom for v in e))),
            (
                {"clusters": labels},
                correction * sp.Matrix(n, n, shared),
            ),
        ]
        if all(rests):
            missed = (value / rest for value, rest in zip(e, rests, strict=True))
            kinds.append(({"errors": "hc3"}, sp.diag(*(value**2 for value in missed))))
        for options, noise in kinds:
            exact = self.value(_statement("sandwich_covariance").rhs, V=noise.tolist()).rows
            errors = numeric.fit(*self.points, self.degree, **options).stderr
            # Scores may cancel within a cluster, so the classical error sets the digits too.
            slacks = self.fit.stderr * DIGITS if "clusters" in options else [0.0] * len(errors)
            for k, (error, slack) in enumerate(zip(errors, slacks, strict=True)):
                yield "sandwich_covariance", is_root(error, exact[k][k], DIGITS, slack)

    def known_errors(self) -> Verdicts:
        sigma = [1 + k % 3 for k in range(self.n)]
        weights = sp.diag(*(sp.Rational(1, s**2) for s in sigma)).tolist()
        value, fit = (
            partial(self.value, W=weights, sigma=1),
            numeric.fit(*self.points, self.degree, sigma=sigma),
        )
        exact = value(_statement("generalised_covariance").rhs).rows
        for k, error in enumerate(fit.stderr):
            yield "generalised_covariance", is_root(error, exact[k][k])
        (loss,) = _statement("generalised_expected_rss").lhs.args
        yield "generalised_expected_rss", _is_close(fit.chi_squared, value(loss))

    def tests(self) -> Verdicts:
        name, fit, variance = "nested_sums_of_squares", self.fit, self.rss / self.freedom
        for kept in range(1, self.degree + 1):
            extra = self.degree + 1 - kept
            data = {"A": self.design[:, :kept].tolist(), "Z": self.design[:, kept:].tolist()}
            data |= {"p": kept, "q": extra, "a": self.coef[:kept], "c": self.coef[kept:]}
            total = self.value(_statement(name).rhs, **data)
            f_value = (total - self.rss) / extra / variance
            smaller = numeric.fit(*self.points, kept - 1)
            yield name, _is_close(numeric.compare(smaller, fit).f_value, f_value)
            if kept == 1:
                yield name, _is_close(fit.f_value, f_value)
                yield name, _is_close(fit.adjusted_r_squared, 1 - variance * (self.n - 1) / total)
        logarithm = sp.log(2 * sp.pi * self.rss / self.n).evalf(30)
        aic = self.n * (logarithm + 1) + 2 * len(self.coef)
        yield (
            "matrix_expected_rss",
            bool(abs(fit.aic - aic) <= DIGITS * self.n * (abs(logarithm) + 3)),
        )

    def calibration(self) -> Verdicts:
        """The line must cross y at the x found, and its band must cross y at each end."""
        name, y = "matrix_new_observation_variance", self.points[1][0]

        def miss(x: Term) -> Term:
            return self.coef[0] + self.coef[1] * x - sp.Rational(y)

        def excess(x: Term) -> Term:
            variance = (
                self.value(_statement(name).rhs, x_0=[1, x], sigma=1) * self.rss / self.freedom
            )
            return miss(x) ** 2 - critical(self.freedom) ** 2 * variance

        found = self.fit.invert(y, level=LEVEL)
        for x, function in ((found.x, miss), (found.low, excess), (found.high, excess)):
            width = abs(x - found.x)
            if isfinite(x) and (function is miss or width > 4 * ulp(x)):
                reach = sp.Rational(2 * ulp(x) + 1e-6 * width)
                yield (
                    name,
                    bool(function(sp.Rational(x) - reach) * function(sp.Rational(x) + reach) <= 0),
                )


def diagnostics(points: Points, degree: int) -> Verdicts:
    """Each check, by its theorem's name. Raises FitError if the data have no fit."""
    points = points[0][:MOST_POINTS], points[1][:MOST_POINTS]
    if len(points[0]) <= degree + 1 or len(set(points[0])) <= degree:
        return
    if (case := _Case(points, degree)).rss:
        yield from case.influence()
        yield from case.robust_errors()
        yield from case.known_errors()
        yield from case.tests()
        if degree == 1 and case.coef[1]:
            yield from case.calibration()
