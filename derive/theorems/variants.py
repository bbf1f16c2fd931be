"""Weights, a line through the origin, and a ridge penalty: the same steps from another loss."""

from dataclasses import replace

import sympy as sp

from derive.kernel import Theorem, define
from derive.models import model
from derive.proofs.calc import calc
from derive.proofs.symbols import N, equation, i, penalty, squared_norm, w
from derive.proofs.tactics import rewrite, solve
from derive.theorems import matrix
from derive.theorems.line import a, eliminate_intercept, fitted, solve_for_intercept
from derive.theorems.moments import (
    PLAIN,
    MomentTerms,
    covariance_shortcut,
    sigma_X,
    variance_shortcut,
)
from derive.theorems.registry import theorem

WEIGHTED, WEIGHTED_MOMENTS = model("a*x + b", weights=True), MomentTerms(w[i])
ORIGIN = model("a*x")
RIDGE = model("a*x + b", ridge=True)
RIDGE_LOSS = define("L", matrix.L.body + penalty * squared_norm(matrix.a), matrix.a)


@theorem
def weighted_derivative_by_a() -> Theorem:
    """How the weighted error changes with the slope."""
    return WEIGHTED.gradient[0]


@theorem
def weighted_derivative_by_b() -> Theorem:
    """How the weighted error changes with the intercept."""
    return WEIGHTED.gradient[1]


@theorem
def weighted_intercept() -> Theorem:
    """The weighted line passes through the point of weighted means."""
    return solve_for_intercept(weighted_derivative_by_b(), WEIGHTED_MOMENTS)


@theorem
def weighted_slope() -> Theorem:
    """The weighted slope is the weighted covariance over the weighted variance."""
    means = WEIGHTED_MOMENTS
    shortcuts = means.shortcut(means.sigma_X**2), means.shortcut(means.sigma_XY)
    chain = eliminate_intercept(weighted_derivative_by_a(), weighted_intercept(), means, *shortcuts)
    return chain.implies(solve(a), by="divide").qed()


@theorem
def weighted_minimum() -> Theorem:
    """With no negative weight, a stationary point is a global minimum."""
    return WEIGHTED.minimum


@theorem
def origin_derivative() -> Theorem:
    """How the error of a line through the origin changes with its slope."""
    return ORIGIN.gradient[0]


@theorem
def origin_slope() -> Theorem:
    """A line through the origin takes its sums about zero, not about the means."""
    return (
        calc(equation(origin_derivative().statement.lhs, 0))
        .implies(rewrite(origin_derivative()), by=origin_derivative())
        .implies(solve(a), by="solve for a")
        .qed()
    )


@theorem
def ridge_derivative_by_a() -> Theorem:
    """A penalty λa² adds 2λa to the derivative by the slope."""
    return RIDGE.gradient[0]


@theorem
def ridge_derivative_by_b() -> Theorem:
    """A penalty on the slope leaves the derivative by the intercept as it is."""
    return RIDGE.gradient[1]


@theorem
def ridge_intercept() -> Theorem:
    """A ridge line still passes through the point of means."""
    return solve_for_intercept(ridge_derivative_by_b(), PLAIN)


@theorem
def ridge_slope() -> Theorem:
    """A ridge penalty adds to the variance of x in the formula for the slope."""
    shortcuts = variance_shortcut(), covariance_shortcut()
    chain = eliminate_intercept(ridge_derivative_by_a(), ridge_intercept(), PLAIN, *shortcuts)
    return replace(chain, given=(penalty >= 0,)).implies(solve(a), by="divide").qed()


@theorem
def ridge_shrinks_the_slope() -> Theorem:
    """A ridge slope is never further from zero than the plain one."""
    a_hat, spread = fitted()[0], N * sigma_X**2
    return (
        calc(sp.Abs(a), [penalty >= 0, sigma_X > 0])
        .eq(rewrite(ridge_slope()), by=ridge_slope())
        .eq(sp.Abs(a_hat) * spread / (spread + penalty), by="the definition of â")
        .le(sp.Abs(a_hat), by="the fraction is at most 1")
        .qed()
    )


@theorem
def ridge_gradient() -> Theorem:
    """For any number of columns, the penalty adds 2λa to the gradient."""
    return matrix.gradient_of(RIDGE_LOSS)


@theorem
def ridge_normal_equations() -> Theorem:
    """A ridge penalty adds λ to the diagonal of AᵀA."""
    return matrix.set_to_zero(ridge_gradient())


@theorem
def ridge_minimum() -> Theorem:
    """Any solution of the ridge equations minimises the penalised loss."""
    return matrix.minimum_of(RIDGE_LOSS, ridge_gradient(), ridge_normal_equations(), penalty >= 0)
