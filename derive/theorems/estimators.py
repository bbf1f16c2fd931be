"""Means and variances for any number of columns, and why no other linear estimate does better."""

import sympy as sp

from derive.kernel import E, Random, Theorem, Var, define
from derive.kernel.terms import Term, plus, times
from derive.proofs.calc import Chain, calc
from derive.proofs.symbols import N, dot, equation, minus, penalty, product, squared_norm
from derive.proofs.tactics import rewrite, unfold
from derive.theorems.geometry import M, Z, c, e, hat_is_a_projection, hat_is_symmetric, hat_trace
from derive.theorems.matrix import GRAM_INVERSE, SOLUTION, A, a, p, y
from derive.theorems.registry import theorem
from derive.theorems.sampling import epsilon_0, sigma

T = sp.Transpose
epsilon, x_0 = sp.MatrixSymbol("epsilon", N, 1), sp.MatrixSymbol("x_0", p, 1)
V, C = sp.MatrixSymbol("V", N, N), sp.MatrixSymbol("C", p, N)
TRUE_MODEL = equation(y, sp.MatAdd(product(A, a), epsilon))
EVEN = TRUE_MODEL, Random(epsilon, mean=0, variance=sigma**2)
UNEVEN = TRUE_MODEL, Random(epsilon, mean=0, variance=V)
NO_BIAS = equation(product(C, A), sp.Identity(p))


def error_of(estimate: Term, *given: Term) -> Theorem:
    """For an estimate K y with K A = I."""
    *weights, _ = estimate.unfolded.args
    return (
        calc(estimate, [TRUE_MODEL, *given])
        .eq(product(*weights, TRUE_MODEL.rhs), by="its definition, with the true model put in")
        .eq(sp.MatAdd(a, product(*weights, epsilon)), by="the inverse cancels")
        .qed()
    )


def mean_by(error: Theorem, model: tuple[Term, ...]) -> Theorem:
    *weights, _ = error.statement.rhs.args[1].args
    return (
        calc(E(error.statement.lhs), model)
        .eq(rewrite(error), by=error)
        .eq(sp.MatAdd(a, product(*weights, E(epsilon))), by="E is linear, and A is fixed")
        .eq(a, by="the noise has mean zero")
        .qed()
    )


def variance_by(error: Theorem, model: tuple[Term, ...]) -> Chain:
    *weights, _ = error.statement.rhs.args[1].args
    # Each weight is symmetric, but for Aᵀ.
    back = [A if each == T(A) else each for each in reversed(weights)]
    return (
        calc(Var(error.statement.lhs), model)
        .eq(rewrite(error), by=error)
        .eq(product(*weights, Var(epsilon), *back), by="a fixed matrix comes out on both sides")
    )


@theorem
def coefficient_error() -> Theorem:
    """The fitted coefficients are the true ones, plus the fit of the noise."""
    return error_of(SOLUTION)


@theorem
def coefficients_are_unbiased() -> Theorem:
    """On average the coefficients are the true ones, even if the noise is uneven or correlated."""
    return mean_by(coefficient_error(), UNEVEN)


@theorem
def sandwich_covariance() -> Theorem:
    """The coefficients' covariance for any noise. Robust errors put an estimate in place of V."""
    chain = variance_by(coefficient_error(), UNEVEN)
    return chain.eq(
        lambda term: term.xreplace({Var(epsilon): V}), by="the noise's covariance"
    ).qed()


@theorem
def coefficient_covariance() -> Theorem:
    """With even, uncorrelated noise the sandwich folds up. This gives the standard errors."""
    return (
        variance_by(coefficient_error(), EVEN)
        .eq(product(sigma**2, GRAM_INVERSE, T(A), A, GRAM_INVERSE), by="Var(ε) is σ² I")
        .eq(product(sigma**2, GRAM_INVERSE), by="AᵀA cancels its inverse")
        .qed()
    )


@theorem
def matrix_fitted_value_variance() -> Theorem:
    """The variance of the fitted value at a row x₀: the width of a confidence interval."""
    return (
        calc(Var(dot(x_0, SOLUTION)), EVEN)
        .eq(dot(x_0, product(Var(SOLUTION), x_0)), by="a fixed row comes out on both sides")
        .eq(sigma**2 * dot(x_0, product(GRAM_INVERSE, x_0)), by=coefficient_covariance())
        .qed()
    )


@theorem
def matrix_new_observation_variance() -> Theorem:
    """A new point at x₀ adds its own noise: the width of a prediction interval."""
    y_0, known = define("y_0", dot(x_0, a) + epsilon_0), matrix_fitted_value_variance()
    return (
        calc(Var(y_0 - dot(x_0, SOLUTION)), [*EVEN, Random(epsilon_0, mean=0, variance=sigma**2)])
        .eq(plus(Var(epsilon_0), known.statement.lhs), by="the new noise had no part in the fit")
        .eq(sigma**2 * plus(1, dot(x_0, product(GRAM_INVERSE, x_0))), by=known)
        .qed()
    )


@theorem
def residual_covariance() -> Theorem:
    """A residual has variance σ²(1 − h), so a point of high leverage hides its own error."""
    return (
        calc(Var(e), EVEN)
        .eq(Var(product(M, epsilon)), by="the residuals are M y, and M A is zero")
        .eq(product(sigma**2, M, T(M)), by="Var(ε) is σ² I")
        .eq(product(sigma**2, M), by=(hat_is_symmetric(), hat_is_a_projection()))
        .qed()
    )


@theorem
def matrix_expected_rss() -> Theorem:
    """Each coefficient absorbs σ². So RSS/(N − p) is an unbiased estimate of σ²."""
    return (
        calc(E(squared_norm(e)), EVEN)
        .eq(sp.Trace(Var(e)), by="the residuals have mean zero")
        .eq(sigma**2 * sp.Trace(M), by=residual_covariance())
        .eq(times(N - p, sigma**2), by=hat_trace())
        .qed()
    )


@theorem
def bias_of_a_linear_estimate() -> Theorem:
    """Any estimate C y is off by (C A − I) a on average, so C A = I makes it unbiased."""
    return (
        calc(minus(E(product(C, y)), a), UNEVEN)
        .eq(
            sp.MatAdd(product(C, A, a), product(C, E(epsilon)), product(-1, a)), by="the true model"
        )
        .eq(product(minus(product(C, A), sp.Identity(p)), a), by="the noise has mean zero")
        .qed()
    )


@theorem
def gauss_markov() -> Theorem:
    """No linear estimate with C A = I has a smaller variance than least squares, along any x₀."""
    best, known = product(A, GRAM_INVERSE, x_0), matrix_fitted_value_variance()
    extra = define("d", minus(product(T(C), x_0), best))
    return (
        calc(Var(dot(x_0, product(C, y))), [*EVEN, NO_BIAS])
        .eq(sigma**2 * squared_norm(product(T(C), x_0)), by="Var(ε) is σ² I")
        .eq(sigma**2 * squared_norm(sp.MatAdd(best, extra)), by="the definition of d")
        .eq(plus(known.statement.rhs, sigma**2 * squared_norm(extra)), by="Aᵀd is zero, as C A = I")
        .ge(known.statement.rhs, by="a squared length is not negative")
        .eq(known.statement.lhs, by=known)
        .qed()
    )


@theorem
def ridge_bias() -> Theorem:
    """A ridge penalty buys its stability with a bias, in proportion to λ."""
    gram = product(T(A), A)
    inverse = sp.Inverse(sp.MatAdd(gram, product(penalty, sp.Identity(p))))
    ridge = define("a_hat_lambda", product(inverse, T(A), y))
    return (
        calc(E(ridge), UNEVEN)
        .eq(unfold(ridge), by="its definition")
        .eq(product(inverse, gram, a), by="the true model; the noise has mean zero")
        .eq(minus(a, product(penalty, inverse, a)), by="write AᵀA as (AᵀA + λI) − λI")
        .qed()
    )


@theorem
def omitted_variable_bias() -> Theorem:
    """If columns Z are left out, the others take on as much of their effect as they can mimic."""
    truth = sp.MatAdd(product(A, a), product(Z, c), epsilon)
    return (
        calc(E(SOLUTION), [equation(y, truth), UNEVEN[1]])
        .eq(E(product(GRAM_INVERSE, T(A), truth)), by="its definition, with the true model put in")
        .eq(
            sp.MatAdd(a, product(GRAM_INVERSE, T(A), Z, c)),
            by="the inverse cancels, and the noise has mean zero",
        )
        .qed()
    )
