"""The best straight line, from the loss to the closed form."""

from functools import cache

import sympy as sp

from derive.kernel import Theorem, define
from derive.kernel.terms import Term, plus, times
from derive.models import model
from derive.proofs.calc import Chain, calc
from derive.proofs.symbols import N, column, equation, i, total, x, y
from derive.proofs.tactics import gather, in_terms_of, rewrite, solve, then, unfold
from derive.theorems import moments
from derive.theorems.moments import PLAIN, MomentTerms, mu_X, mu_Y, rho, sigma_X, sigma_XY
from derive.theorems.registry import theorem

LINE = model("a*x + b")
a, b = LINE.parameters
L = LINE.loss


def solve_for_intercept(by_b: Theorem, means: MomentTerms) -> Theorem:
    return (
        calc(equation(by_b.statement.lhs, 0), means.conditions)
        .implies(rewrite(by_b), by=by_b)
        .implies(solve(b), by="solve for b")
        .implies(means.by_means, by="the definition of a mean")
        .qed()
    )


def eliminate_intercept(
    by_a: Theorem, best_b: Theorem, means: MomentTerms, *shortcuts: Theorem
) -> Chain:
    return (
        calc(equation(by_a.statement.lhs, 0), means.conditions)
        .implies(rewrite(by_a), by=by_a)
        .implies(rewrite(best_b), by=best_b)
        .implies(
            then(means.by_means, gather(a, 2 * means.size)), by="write sums as means, and gather a"
        )
        .implies(then(in_terms_of(*shortcuts), gather(a)), by=("the shortcuts", *shortcuts))
    )


@theorem
def derivative_by_a() -> Theorem:
    """How the squared error changes with the slope."""
    return LINE.gradient[0]


@theorem
def derivative_by_b() -> Theorem:
    """How the squared error changes with the intercept."""
    return LINE.gradient[1]


@theorem
def line_normal_equations() -> Theorem:
    """Where both derivatives vanish, a and b solve a 2×2 linear system."""
    return LINE.normal_equations


@theorem
def intercept() -> Theorem:
    """The best line passes through the point of means."""
    return solve_for_intercept(derivative_by_b(), PLAIN)


@theorem
def slope_times_variance() -> Theorem:
    """The slope times the variance of x is the covariance, whatever the data."""
    shortcuts = moments.variance_shortcut(), moments.covariance_shortcut()
    return eliminate_intercept(derivative_by_a(), intercept(), PLAIN, *shortcuts).qed()


@theorem
def slope() -> Theorem:
    """If x varies, the slope is the covariance over the variance. y may be constant."""
    return calc(slope_times_variance()).implies(solve(a), by="divide").qed()


@cache
def fitted() -> tuple[Term, Term]:
    """â and b̂: names for what `slope` and `intercept` found."""
    a_hat = define("a_hat", slope().statement.rhs)
    return a_hat, define("b_hat", intercept().statement.rhs.xreplace({a: a_hat}))


@theorem
def slope_by_correlation() -> Theorem:
    """The slope is the correlation, rescaled from the units of x to those of y."""
    a_hat, _ = fitted()
    covariance = solve(sigma_XY)(equation(rho, rho.unfolded)).rhs
    return (
        calc(a_hat)
        .eq(unfold(a_hat), by="the definition of â")
        .eq(lambda e: e.xreplace({sigma_XY: covariance}), by="the definition of ρ")
        .qed()
    )


@theorem
def slope_ignores_the_divisor() -> Theorem:
    """Dividing the sums by N − 1 instead of N gives the same slope."""
    s_X = define("s_X", sp.sqrt(total((x[i] - mu_X) ** 2) / (N - 1)))
    s_XY = define("s_XY", total((x[i] - mu_X) * (y[i] - mu_Y)) / (N - 1))
    return (
        calc(s_XY / s_X**2, given=[N > 1, sigma_X > 0])
        .eq(unfold(s_XY, s_X), by="the divisors cancel")
        .eq(in_terms_of(sigma_X, sigma_XY), by="the definitions with divisor N")
        .eq(fitted()[0], by="the definition of â")
        .qed()
    )


@theorem
def excess_loss() -> Theorem:
    """Any line pays the least error, plus one square for its tilt and one for its height."""
    a_hat, b_hat = fitted()
    dx, dy, height = x[i] - mu_X, y[i] - mu_Y, a * mu_X + b - mu_Y
    at_best, tilt = plus(a_hat * dx, times(-1, dy)), (a - a_hat) * dx
    return (
        calc(L(a, b))
        .eq(total(plus(a * dx, times(-1, dy), height) ** 2), by="measure x and y from their means")
        .eq(
            plus(total(plus(a * dx, times(-1, dy)) ** 2), N * height**2),
            by=moments.deviations_sum_to_zero(),
        )
        .eq(
            plus(
                total(at_best**2),
                times(2, a - a_hat, total(dx * at_best)),
                total(tilt**2),
                N * height**2,
            ),
            by="write a as â + (a − â), and multiply out",
        )
        .eq(
            plus(L(a_hat, b_hat), N * sigma_X**2 * (a - a_hat) ** 2, N * height**2),
            by="the middle sum is N times â σ_X² − σ_XY, which is zero",
        )
        .qed()
    )


@theorem
def global_minimum() -> Theorem:
    """No line has a smaller squared error than the fitted one."""
    chain = calc(L(a, b)).eq(rewrite(excess_loss()), by=excess_loss())
    return chain.ge(L(*fitted()), by="squares are not negative").qed()


@theorem
def unique_minimum() -> Theorem:
    """A line that does as well as the fitted one is the fitted one."""
    least, *squares = excess_loss().statement.rhs.args
    return (
        calc(sp.Le(L(a, b), least, evaluate=False))
        .implies(sp.Le(plus(*squares), 0, evaluate=False), by=excess_loss())
        .implies(equation(column(a, b), column(*fitted())), by="both squares must be zero")
        .qed()
    )
