"""Any number of columns: least squares for a matrix of symbolic shape."""

import sympy as sp

from derive.kernel import Gradient, Theorem, define
from derive.kernel.terms import Term, plus, substitute
from derive.proofs.calc import calc
from derive.proofs.symbols import N, equation, product, squared_norm
from derive.proofs.tactics import matrix_algebra, rewrite, unfold
from derive.theorems.registry import theorem

p = sp.Symbol("p", integer=True, positive=True)
A, y = sp.MatrixSymbol("A", N, p), sp.MatrixSymbol("y", N, 1)
a, a_hat = sp.MatrixSymbol("a", p, 1), sp.MatrixSymbol("a_hat", p, 1)
GRAM_INVERSE = sp.Inverse(product(sp.Transpose(A), A))
SOLUTION = define("a_hat", product(GRAM_INVERSE, sp.Transpose(A), y))
L = define("L", squared_norm(y - A * a), a)


def gradient_of(loss: Term) -> Theorem:
    products = sp.Trace(y.T * y), -2 * sp.Trace(a.T * A.T * y), sp.Trace(a.T * A.T * A * a)
    return (
        calc(Gradient(loss(a), a))
        .eq(Gradient(loss.body, a), by="the definition of L")
        .eq(
            lambda e: e.xreplace({L.body: plus(*products)}),
            by="multiply out; a number is its own transpose",
        )
        .eq(matrix_algebra, by="the product rule")
        .qed()
    )


def set_to_zero(gradient: Theorem) -> Theorem:
    slope = gradient.statement.rhs
    constant = slope.xreplace({a: sp.ZeroMatrix(p, 1)}).doit()
    return (
        calc(equation(gradient.statement.lhs, 0))
        .implies(rewrite(gradient), by=gradient)
        .implies(
            equation(((slope - constant) / 2).expand(), -constant / 2), by="halve, and rearrange"
        )
        .qed()
    )


def minimum_of(loss: Term, gradient: Theorem, system: Theorem, *given: Term) -> Theorem:
    """The loss is quadratic, so it is exactly its value, slope and curvature at the solution."""
    move, at_best = a - a_hat, {a: a_hat}
    slope = sp.Trace(sp.MatMul(sp.Transpose(move), substitute(gradient.statement.rhs, at_best)))
    squares = substitute(loss.body.xreplace({y - A * a: A * a}), {a: move})
    return (
        calc(loss(a), given=[substitute(system.statement, at_best), *given])
        .eq(plus(loss(a_hat), slope, squares), by="expand about the solution")
        .eq(loss(a_hat) + squares, by="the normal equations make the slope zero")
        .ge(loss(a_hat), by="a squared length is not negative")
        .qed()
    )


@theorem
def matrix_gradient() -> Theorem:
    """The derivatives by all the coefficients at once."""
    return gradient_of(L)


@theorem
def matrix_normal_equations() -> Theorem:
    """Where the gradient vanishes, the normal equations hold."""
    return set_to_zero(matrix_gradient())


@theorem
def matrix_solution() -> Theorem:
    """If the columns of A are independent, the normal equations have no solution but this."""
    system = matrix_normal_equations()
    gram = sp.MatMul(*system.statement.lhs.args[:-1])
    solved = equation(a, sp.MatMul(sp.Inverse(gram), system.statement.rhs))
    return calc(system).implies(solved, by="multiply by the inverse").qed()


@theorem
def matrix_solution_exists() -> Theorem:
    """If the columns of A are independent, that formula does solve the normal equations."""
    return (
        calc(product(sp.Transpose(A), A, SOLUTION))
        .eq(unfold(SOLUTION), by="the definition of â")
        .eq(product(sp.Transpose(A), y), by="AᵀA cancels its inverse")
        .qed()
    )


@theorem
def matrix_minimum() -> Theorem:
    """Any solution of the normal equations minimises the length of the residual."""
    return minimum_of(L, matrix_gradient(), matrix_normal_equations())
