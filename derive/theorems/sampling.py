"""How sure the line is: its means and variances, when y is a true line plus noise."""

from functools import cache

import sympy as sp

from derive.kernel import Cov, E, ForAll, Random, Theorem, Var, define
from derive.kernel.terms import Term, plus, times
from derive.proofs.calc import Chain, calc, linearity
from derive.proofs.symbols import N, equation, i, total, x, y
from derive.proofs.tactics import rewrite, unfold
from derive.theorems.error import fitted_terms
from derive.theorems.line import a, b, fitted
from derive.theorems.moments import deviations_sum_to_zero, mu_X, mu_Y, sigma_X
from derive.theorems.registry import theorem

sigma, x_0, epsilon_0 = sp.symbols("sigma x_0 epsilon_0")
epsilon = sp.IndexedBase("epsilon")
TRUE_LINE = ForAll(equation(y[i], plus(a * x[i], b, epsilon[i])), i)
MODEL = TRUE_LINE, Random(epsilon[i], mean=0, variance=sigma**2)

SPREAD = N * sigma_X**2
k = define("k", (x[i] - mu_X) / SPREAD, i)(i)
m = define("m", plus(1 / N, -mu_X * k), i)(i)


@theorem
def slope_is_linear_in_y() -> Theorem:
    """The slope is a weighted sum of the y, with weights that depend on x alone."""
    a_hat, _ = fitted()
    return (
        calc(a_hat)
        .eq(total((x[i] - mu_X) * (y[i] - mu_Y)) / SPREAD, by="the definitions of â and σ_XY")
        .eq(total((x[i] - mu_X) * y[i]) / SPREAD, by=deviations_sum_to_zero())
        .eq(total(k * y[i]), by="the definition of k")
        .qed()
    )


def _on_the_true_line(chain: Chain, weight: Term) -> Chain:
    sums = a * total(weight * x[i]), b * total(weight), total(weight * epsilon[i])
    return chain.eq(plus(*sums), by="put in the true line, and split the sum")


@theorem
def slope_error() -> Theorem:
    """The fitted slope is the true slope, plus a weighted sum of the noise."""
    chain = calc(fitted()[0], [TRUE_LINE])
    chain = chain.eq(rewrite(slope_is_linear_in_y()), by=slope_is_linear_in_y())
    result = plus(a, total(k * epsilon[i]))
    return _on_the_true_line(chain, k).eq(result, by="Σ k x is 1, and Σ k is 0").qed()


@theorem
def intercept_error() -> Theorem:
    """The fitted intercept is the true one, plus another weighted sum of the noise."""
    b_hat = fitted()[1]
    chain = (
        calc(b_hat, [TRUE_LINE])
        .eq(unfold(b_hat), by="the definition of b̂")
        .eq(rewrite(slope_is_linear_in_y()), by=slope_is_linear_in_y())
        .eq(total(m * y[i]), by="the definitions of a mean and of m")
    )
    result = plus(b, total(m * epsilon[i]))
    return _on_the_true_line(chain, m).eq(result, by="Σ m x is 0, and Σ m is 1").qed()


def _unbiased(error: Theorem, weight: Term) -> Theorem:
    estimate, (truth, _) = error.statement.lhs, error.statement.rhs.args
    return (
        calc(E(estimate), MODEL)
        .eq(rewrite(error), by=error)
        .eq(plus(truth, total(weight * E(epsilon[i]))), by="E is linear, and the weights are fixed")
        .eq(truth, by="the noise has mean zero")
        .qed()
    )


@theorem
def slope_is_unbiased() -> Theorem:
    """On average, the fitted slope is the true one."""
    return _unbiased(slope_error(), k)


@theorem
def intercept_is_unbiased() -> Theorem:
    """On average, the fitted intercept is the true one."""
    return _unbiased(intercept_error(), m)


def _covariance(start: Term, weights: Term, *errors: Theorem) -> Chain:
    return (
        calc(start, MODEL)
        .eq(rewrite(*errors), by=errors)
        .eq(total(weights * Var(epsilon[i])), by="different entries of the noise are uncorrelated")
        .eq(sigma**2 * total(weights), by="each has variance σ²")
    )


@theorem
def slope_variance() -> Theorem:
    """The slope is surer with less noise, more points, and a wider spread of x."""
    chain = _covariance(Var(fitted()[0]), k**2, slope_error())
    return chain.eq(sigma**2 / SPREAD, by="the definitions of k and σ_X").qed()


@theorem
def intercept_variance() -> Theorem:
    """The intercept is less sure the further the data lie from x = 0."""
    squares = plus(1 / N, -2 * mu_X * total(k) / N, mu_X**2 * total(k**2))
    return (
        _covariance(Var(fitted()[1]), m**2, intercept_error())
        .eq(sigma**2 * squares, by="multiply out m²")
        .eq(sigma**2 * plus(1 / N, mu_X**2 / SPREAD), by="Σ k is 0, and Σ k² is 1/(N σ_X²)")
        .qed()
    )


@theorem
def slope_intercept_covariance() -> Theorem:
    """Where the mean of x is positive, too steep a slope goes with too low an intercept."""
    return (
        _covariance(Cov(*fitted()), k * m, slope_error(), intercept_error())
        .eq(sigma**2 * plus(total(k) / N, -mu_X * total(k**2)), by="multiply out k m")
        .eq(-(sigma**2) * mu_X / SPREAD, by="Σ k is 0, and Σ k² is 1/(N σ_X²)")
        .qed()
    )


@cache
def _fitted_at_x_0() -> Term:
    a_hat, b_hat = fitted()
    return define("y_hat_0", a_hat * x_0 + b_hat)


@theorem
def fitted_value_variance() -> Theorem:
    """The line is surest at the mean of x. This is the width of a confidence interval."""
    a_hat, b_hat = fitted()
    parts = x_0**2 * Var(a_hat), 2 * x_0 * Cov(a_hat, b_hat), Var(b_hat)
    known = slope_variance(), slope_intercept_covariance(), intercept_variance()
    return (
        calc(Var(_fitted_at_x_0()), MODEL)
        .eq(plus(*parts), by="the variance of a sum")
        .eq(rewrite(*known), by=known)
        .eq(sigma**2 * plus(1 / N, (x_0 - mu_X) ** 2 / SPREAD), by="complete the square")
        .qed()
    )


@theorem
def new_observation_variance() -> Theorem:
    """A new point adds its own noise to that of the line: the width of a prediction interval."""
    y_0, known = define("y_0", plus(a * x_0, b, epsilon_0)), fitted_value_variance()
    return (
        calc(Var(y_0 - _fitted_at_x_0()), [*MODEL, Random(epsilon_0, mean=0, variance=sigma**2)])
        .eq(plus(Var(epsilon_0), Var(_fitted_at_x_0())), by="the new noise had no part in the fit")
        .eq(sigma**2 * plus(1, 1 / N, (x_0 - mu_X) ** 2 / SPREAD), by=known)
        .qed()
    )


@theorem
def residuals_by_noise() -> Theorem:
    """The fit absorbs two parts of the noise: its mean, and its trend along x."""
    (a_hat, _), mean = fitted(), total(epsilon[i]) / N
    gap = plus(epsilon[i], -mean, times(-1, a_hat - a, x[i] - mu_X))
    parts = total(epsilon[i] ** 2), -N * mean**2, times(-1, SPREAD, (a_hat - a) ** 2)
    return (
        calc(fitted_terms().RSS, [TRUE_LINE])
        .eq(total(gap**2), by="put in the true line and b̂")
        .eq(plus(*parts), by=("multiply out", linearity, slope_error()))
        .qed()
    )


@theorem
def expected_rss() -> Theorem:
    """Each of the two coefficients absorbs σ². So RSS/(N − 2) is an unbiased estimate of σ²."""
    a_hat, mean = fitted()[0], total(epsilon[i]) / N
    variances = total(Var(epsilon[i])), -N * Var(mean), -SPREAD * Var(a_hat)
    return (
        calc(E(fitted_terms().RSS), MODEL)
        .eq(rewrite(residuals_by_noise()), by=residuals_by_noise())
        .eq(plus(*variances), by=("each bracket has mean zero", slope_is_unbiased()))
        .eq(plus(N * sigma**2, -(sigma**2), -(sigma**2)), by=slope_variance())
        .eq(times(N - 2, sigma**2))
        .qed()
    )
