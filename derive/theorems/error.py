"""What the best line leaves unexplained."""

from functools import cache
from typing import NamedTuple

import sympy as sp

from derive.kernel import Theorem, define
from derive.kernel.terms import Term, plus, power, times
from derive.proofs.calc import calc, linearity
from derive.proofs.symbols import N, equation, i, total, x, y
from derive.proofs.tactics import (
    collect,
    factor_out,
    in_terms_of,
    multiply_out,
    rewrite,
    split_sums,
    then,
    unfold,
)
from derive.theorems.line import L, fitted, slope_by_correlation
from derive.theorems.moments import (
    PLAIN,
    covariance_shortcut,
    mu_X,
    mu_Y,
    rho,
    sigma_X,
    sigma_XY,
    sigma_Y,
    variance_shortcut,
)
from derive.theorems.registry import theorem


class Fitted(NamedTuple):
    value: Term
    residual: Term
    TSS: Term
    ESS: Term
    RSS: Term


@cache
def fitted_terms() -> Fitted:
    a_hat, b_hat = fitted()
    value = define("y_hat", a_hat * x[i] + b_hat, i)(i)
    residual = define("e", y[i] - value, i)(i)
    squares = {"TSS": y[i] - mu_Y, "ESS": value - mu_Y, "RSS": residual}
    return Fitted(value, residual, *(define(name, total(e**2)) for name, e in squares.items()))


@theorem
def error_identity() -> Theorem:
    """The least squared error is the share 1 − ρ² of the spread of y."""
    (a_hat, b_hat), dx, dy = fitted(), x[i] - mu_X, y[i] - mu_Y
    return (
        calc(L(a_hat, b_hat))
        .eq(unfold(L(a_hat, b_hat)), by="the definition of L")
        .eq(
            total(plus(a_hat * dx, times(-1, dy)) ** 2), by="substitute b̂, and group the deviations"
        )
        .eq(
            total(plus(a_hat**2 * dx**2, -2 * a_hat * dx * dy, dy**2)), by="multiply out the square"
        )
        .eq(split_sums, by=linearity)
        .eq(in_terms_of(sigma_X, sigma_Y, sigma_XY), by="the definitions of the spreads")
        .eq(rewrite(slope_by_correlation()), by=slope_by_correlation())
        .eq(lambda e: e.xreplace({sigma_XY: rho * sigma_X * sigma_Y}), by="the definition of ρ")
        .eq(factor_out(N * sigma_Y**2), by="take out the common factor")
        .qed()
    )


@theorem
def correlation_is_at_most_one() -> Theorem:
    """A correlation lies between −1 and 1, because a squared error cannot be negative."""
    return (
        calc(1 - rho**2)
        .eq(L(*fitted()) / (N * sigma_Y**2), by=error_identity())
        .ge(0, by="a sum of squares is not negative")
        .implies(sp.Le(sp.Abs(rho), 1, evaluate=False), by="take square roots")
        .qed()
    )


@theorem
def error_is_at_most_the_spread() -> Theorem:
    """The best line never does worse than the flat line at the mean of y."""
    return (
        calc(L(*fitted()))
        .eq(then(rewrite(error_identity()), collect), by=error_identity())
        .le(N * sigma_Y**2, by="a square is not negative")
        .qed()
    )


def _error_when(condition: Term) -> Theorem:
    return (
        calc(L(*fitted()), given=[condition])
        .eq(rewrite(error_identity()), by=error_identity())
        .eq(lambda e: e.xreplace({condition.lhs: condition.rhs}), by="the hypothesis")
        .qed()
    )


@theorem
def no_correlation_gives_largest_error() -> Theorem:
    """At ρ = 0 the error is as large as it can be: the whole spread of y."""
    return _error_when(equation(rho, 0))


@theorem
def full_correlation_gives_zero_error() -> Theorem:
    """At ρ = ±1 the squared error is zero."""
    return _error_when(equation(rho**2, 1))


@theorem
def full_correlation_fits_every_point() -> Theorem:
    """At ρ = ±1 the line passes through every point."""
    (a_hat, b_hat), j = fitted(), sp.Symbol("j", integer=True, positive=True)
    return (
        calc(full_correlation_gives_zero_error(), given=[j <= N])
        .implies(unfold(L(a_hat, b_hat)), by="the definition of L")
        .implies(
            equation(y[j], a_hat * x[j] + b_hat), by="squares add up to zero only if each is zero"
        )
        .qed()
    )


@theorem
def zero_error_needs_full_correlation() -> Theorem:
    """The error is zero only at ρ = ±1."""
    return (
        calc(equation(L(*fitted()), 0))
        .implies(rewrite(error_identity()), by=error_identity())
        .implies(equation(rho**2, 1), by="divide by N σ_Y²")
        .qed()
    )


def _residuals_times(factor: Term, *shortcuts: Theorem) -> Theorem:
    fit, (a_hat, b_hat) = fitted_terms(), fitted()
    return (
        calc(total(factor * fit.residual))
        .eq(then(unfold(fit.residual), unfold(fit.value)), by="the definition of a residual")
        .eq(then(multiply_out, split_sums), by=linearity)
        .eq(
            then(in_terms_of(*shortcuts), PLAIN.by_means),
            by=("write the sums as moments", *shortcuts),
        )
        .eq(then(then(unfold(b_hat), unfold(a_hat)), collect), by="substitute b̂ and â")
        .qed()
    )


@theorem
def residuals_sum_to_zero() -> Theorem:
    """The misses above the line cancel those below it."""
    return _residuals_times(1)


@theorem
def residuals_are_orthogonal_to_x() -> Theorem:
    """No straight trend is left in the residuals."""
    return _residuals_times(x[i], variance_shortcut(), covariance_shortcut())


@theorem
def sums_of_squares_add_up() -> Theorem:
    """The spread of y is what the line explains plus what it leaves."""
    (value, e, TSS, ESS, RSS), (a_hat, b_hat) = fitted_terms(), fitted()
    cross = 2 * a_hat * total(x[i] * e), times(2, b_hat - mu_Y, total(e))
    return (
        calc(TSS)
        .eq(total(plus(value - mu_Y, e) ** 2), by="add and subtract the fitted value")
        .eq(plus(ESS, 2 * total((value - mu_Y) * e), RSS), by="multiply out the square")
        .eq(plus(ESS, *cross, RSS), by=linearity)
        .eq(ESS + RSS, by=(residuals_sum_to_zero(), residuals_are_orthogonal_to_x()))
        .qed()
    )


def _by_error_identity(e: Term) -> Term:
    return e.xreplace(
        {fitted_terms().RSS: error_identity().statement.rhs, fitted_terms().TSS: N * sigma_Y**2}
    )


@theorem
def r_squared_is_rho_squared() -> Theorem:
    """For a line, the share of the spread that is explained is the squared correlation."""
    R2 = define("R^2", 1 - fitted_terms().RSS / fitted_terms().TSS)
    return (
        calc(R2, given=[sigma_X > 0, sigma_Y > 0])
        .eq(unfold(R2), by="its definition")
        .eq(_by_error_identity, by=error_identity())
        .qed()
    )


@theorem
def standard_error_by_correlation() -> Theorem:
    """The typical miss is the spread of y, shrunk by the correlation."""
    S = define("S_y/x", power(fitted_terms().RSS / (N - 2), sp.S.Half))
    return (
        calc(S, given=[N > 2])
        .eq(unfold(S), by="its definition")
        .eq(
            lambda e: times(sigma_Y, power(_by_error_identity(e.base) / sigma_Y**2, e.exp)),
            by=("take σ_Y out of the root", error_identity()),
        )
        .qed()
    )
