"""The forms in which the results are computed: shifted, merged, and one point at a time."""

import sympy as sp

from derive.kernel import Theorem, define
from derive.kernel.terms import Term, plus, power
from derive.models import elimination
from derive.proofs.calc import calc, linearity
from derive.proofs.symbols import N, column, i, total, x, y
from derive.proofs.tactics import unfold
from derive.theorems.line import LINE, L, fitted
from derive.theorems.moments import deviations_sum_to_zero, mu_X, mu_Y, sigma_X, sigma_XY, sigma_Y
from derive.theorems.polynomial import QUADRATIC
from derive.theorems.registry import theorem

# A second sample: M points (u, v).
M = sp.Symbol("M", integer=True, positive=True)
u, v = sp.IndexedBase("u"), sp.IndexedBase("v")


def _second_total(e: Term) -> Term:
    return sp.Sum(e, (i, 1, M))


mu_U, mu_V = define("mu_U", _second_total(u[i]) / M), define("mu_V", _second_total(v[i]) / M)
m_X = define("m_X", (total(x[i]) + _second_total(u[i])) / (N + M))
m_Y = define("m_Y", (total(y[i]) + _second_total(v[i])) / (N + M))


@theorem
def merged_mean() -> Theorem:
    """Joining two samples moves the first mean towards the second, by the second's share."""
    return (
        calc(m_X)
        .eq(unfold(m_X), by="its definition")
        .eq((N * mu_X + M * mu_U) / (N + M), by="the definition of a mean")
        .eq(plus(mu_X, M * (mu_U - mu_X) / (N + M)))
        .qed()
    )


@theorem
def merged_co_moment() -> Theorem:
    """Co-moments add, plus a term for the distance between the means. Take y = x for a spread."""
    first = define("C_XY", total((x[i] - mu_X) * (y[i] - mu_Y)))
    second = define("C_UV", _second_total((u[i] - mu_U) * (v[i] - mu_V)))
    offsets = N * (mu_X - m_X) * (mu_Y - m_Y), M * (mu_U - m_X) * (mu_V - m_Y)
    return (
        calc(plus(total((x[i] - m_X) * (y[i] - m_Y)), _second_total((u[i] - m_X) * (v[i] - m_Y))))
        .eq(
            plus(first, second, *offsets),
            by=("centre each sample on its own means", deviations_sum_to_zero()),
        )
        .eq(plus(first, second, N * M * (mu_U - mu_X) * (mu_V - mu_Y) / (N + M)), by=merged_mean())
        .qed()
    )


@theorem
def moments_from_the_first_point() -> Theorem:
    """Every moment can be had from distances to the first point, which have no large offset."""
    means, deviations = [], []
    for data, name in ((x, "X"), (y, "Y")):
        shifted = define(f"t_{name}", data[i] - data[1], i)(i)
        mean = define(f"m_{name}", total(shifted) / N)
        means.append(data[1] + mean)
        deviations.append(define(f"d_{name}", shifted - mean, i)(i))
    (dx, dy), (a_hat, b_hat) = deviations, fitted()
    spreads = (power(total(d**2) / N, sp.S.Half) for d in deviations)
    shifted_forms = column(*means, *spreads, total(dx * dy) / N, total((a_hat * dx - dy) ** 2))
    moments = column(mu_X, mu_Y, sigma_X, sigma_Y, sigma_XY, L(a_hat, b_hat))
    return calc(moments).eq(shifted_forms, by=linearity).qed()


@theorem
def line_stable_solution() -> Theorem:
    """Centre, then project: the best line, in the form that the generated code computes."""
    return LINE.stable_solution


@theorem
def quadratic_stable_solution() -> Theorem:
    """Centre, then project twice: the best quadratic, as the generated code computes it."""
    return QUADRATIC.stable_solution


@theorem
def absorb_a_point() -> Theorem:
    """A new point joins a completed square, and leaves a lighter point for the later columns."""
    return elimination.absorb_a_point()
