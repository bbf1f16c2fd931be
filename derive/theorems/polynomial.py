"""Polynomials of any given degree, and the quadratic in full."""

import sympy as sp

from derive.kernel import Theorem, define
from derive.kernel.terms import Term
from derive.models import Model, model
from derive.proofs.calc import calc
from derive.proofs.symbols import N, i, x, y
from derive.theorems.registry import theorem


def polynomial(degree: int) -> Model:
    return model(
        " + ".join(["a_0", "a_1*x", *(f"a_{k}*x^{k}" for k in range(2, degree + 1))][: degree + 1])
    )


def matrix_form(normal_equations: Theorem) -> Theorem:
    """A polynomial's system of sums is AᵀA a = Aᵀy, entry for entry."""
    (_, unknowns), j = normal_equations.statement.lhs.args, sp.Symbol("j", integer=True)

    def table(name: str, columns: int, entry: Term) -> Term:
        return define(name, sp.FunctionMatrix(N, columns, sp.Lambda((i, j), entry)))

    A, response = table("A", unknowns.rows, x[i + 1] ** j), table("y", 1, y[i + 1])
    left, right = sp.MatMul(sp.Transpose(A), A, unknowns), sp.MatMul(sp.Transpose(A), response)
    sums = normal_equations.statement
    gap = sp.MatAdd(sums.lhs, sp.MatMul(-1, sums.rhs))
    return calc(sp.MatAdd(left, sp.MatMul(-1, right))).eq(gap, by="write out each product").qed()


QUADRATIC = polynomial(2)


@theorem
def derivative_by_a_0() -> Theorem:
    """How a quadratic's squared error changes with its constant."""
    return QUADRATIC.gradient[0]


@theorem
def derivative_by_a_1() -> Theorem:
    """How a quadratic's squared error changes with the coefficient of x."""
    return QUADRATIC.gradient[1]


@theorem
def derivative_by_a_2() -> Theorem:
    """How a quadratic's squared error changes with the coefficient of x²."""
    return QUADRATIC.gradient[2]


@theorem
def quadratic_normal_equations() -> Theorem:
    """Where its three derivatives vanish, a quadratic's coefficients solve a 3×3 linear system."""
    return QUADRATIC.normal_equations


@theorem
def quadratic_minimum() -> Theorem:
    """No quadratic does better than one that solves the normal equations."""
    return QUADRATIC.minimum


@theorem
def sums_form_is_matrix_form() -> Theorem:
    """With a row (1, x, x²) of A for each point, the system of sums is AᵀA a = Aᵀy."""
    return matrix_form(quadratic_normal_equations())
