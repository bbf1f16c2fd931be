"""Weighted least squares, where W is diagonal, and generalised least squares, where it is not."""

import sympy as sp

from derive.kernel import E, Gradient, Random, Theorem, Var, define
from derive.kernel.terms import plus, times
from derive.proofs.calc import calc
from derive.proofs.symbols import N, dot, equation, minus, product
from derive.theorems.estimators import (
    NO_BIAS,
    TRUE_MODEL,
    UNEVEN,
    C,
    V,
    epsilon,
    error_of,
    mean_by,
    variance_by,
    x_0,
)
from derive.theorems.matrix import A, a, p, y
from derive.theorems.registry import theorem
from derive.theorems.sampling import sigma

T = sp.Transpose
W = sp.MatrixSymbol("W", N, N)
SYMMETRIC = equation(T(W), W)
MATCHED = TRUE_MODEL, Random(epsilon, mean=0, variance=product(sigma**2, sp.Inverse(W))), SYMMETRIC

miss = minus(y, product(A, a))
L = define("L", dot(miss, product(W, miss)), a)
GRAM_INVERSE = sp.Inverse(product(T(A), W, A))
SOLUTION = define("a_hat_W", product(GRAM_INVERSE, T(A), W, y))


@theorem
def generalised_solution() -> Theorem:
    """The only coefficients at which the gradient of the weighted loss can vanish."""
    return (
        calc(equation(Gradient(L(a), a), 0), [SYMMETRIC])
        .implies(equation(product(-2, T(A), W, miss), 0), by="the product rule")
        .implies(equation(product(T(A), W, A, a), product(T(A), W, y)), by="halve, and rearrange")
        .implies(equation(a, SOLUTION), by="multiply by the inverse")
        .qed()
    )


@theorem
def generalised_error() -> Theorem:
    """The weighted coefficients are the true ones, plus the weighted fit of the noise."""
    return error_of(SOLUTION)


@theorem
def generalised_is_unbiased() -> Theorem:
    """Wrong weights cause no bias."""
    return mean_by(generalised_error(), UNEVEN)


@theorem
def generalised_covariance() -> Theorem:
    """If the weights are inverse to the variances, this gives the weighted standard errors."""
    return (
        variance_by(generalised_error(), MATCHED)
        .eq(product(sigma**2, GRAM_INVERSE, T(A), W, A, GRAM_INVERSE), by="W cancels its inverse")
        .eq(product(sigma**2, GRAM_INVERSE), by="AᵀWA cancels its inverse")
        .qed()
    )


@theorem
def generalised_expected_rss() -> Theorem:
    """With such weights, the weighted RSS over N − p is an unbiased estimate of σ²."""
    hat = product(A, GRAM_INVERSE, T(A), W)
    left = minus(sp.Identity(N), hat)
    return (
        calc(E(L(SOLUTION)), MATCHED)
        .eq(E(dot(epsilon, product(W, left, epsilon))), by=("multiply out", generalised_error()))
        .eq(sigma**2 * sp.Trace(left), by="E(εᵀ B ε) is the trace of B Var(ε)")
        .eq(times(N - p, sigma**2), by="a trace allows A to move to the end")
        .qed()
    )


@theorem
def aitken() -> Theorem:
    """For noise with covariance V, the weights V⁻¹ give the best linear estimate with C A = I."""
    inverse = sp.Inverse(product(T(A), sp.Inverse(V), A))
    estimate = define("a_hat_V", product(inverse, T(A), sp.Inverse(V), y))
    weights, least = product(T(C), x_0), dot(x_0, product(inverse, x_0))
    extra = define("d", minus(weights, product(sp.Inverse(V), A, inverse, x_0)))
    return (
        calc(Var(dot(x_0, product(C, y))), [*UNEVEN, NO_BIAS])
        .eq(dot(x_0, product(C, V, weights)), by="a fixed row comes out on both sides")
        .eq(plus(least, dot(extra, product(V, extra))), by="Aᵀd is zero, as C A = I")
        .ge(least, by="dᵀV d is a variance, and so not negative")
        .eq(Var(dot(x_0, estimate)), by="V cancels its inverse")
        .qed()
    )
