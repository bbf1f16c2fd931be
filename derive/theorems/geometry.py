"""Least squares as a projection: the hat matrix, leverage, and rows or columns left out."""

import sympy as sp

from derive.kernel import Theorem, Unit, define
from derive.kernel.terms import Term, element, plus
from derive.proofs.calc import Chain, calc
from derive.proofs.symbols import N, dot, equation, i, minus, product, squared_norm, total
from derive.proofs.tactics import rewrite, unfold
from derive.theorems.matrix import GRAM_INVERSE, SOLUTION, A, a, matrix_solution_exists, p, y
from derive.theorems.registry import theorem

T = sp.Transpose
q = sp.Symbol("q", integer=True, positive=True)
Z, c = sp.MatrixSymbol("Z", N, q), sp.MatrixSymbol("c", q, 1)
j = sp.Symbol("j", integer=True, positive=True)

H = define("H", product(A, GRAM_INVERSE, T(A)))
M = define("M", minus(sp.Identity(N), H))
e = define("e", minus(y, product(A, SOLUTION)))
PICK = Unit(N, j)
h = define("h", element(H, i - 1, i - 1), i)


@theorem
def hat_is_symmetric() -> Theorem:
    """The hat matrix, which turns y into the fitted values, is its own transpose."""
    return (
        calc(T(H))
        .eq(product(A, T(GRAM_INVERSE), T(A)), by="a transpose reverses a product")
        .eq(H, by="AᵀA is symmetric, and so is its inverse")
        .qed()
    )


@theorem
def hat_is_a_projection() -> Theorem:
    """Fitting the fitted values changes nothing."""
    return (
        calc(product(H, H))
        .eq(product(A, GRAM_INVERSE, T(A), A, GRAM_INVERSE, T(A)), by="the definition of H")
        .eq(H.unfolded, by="AᵀA cancels its inverse")
        .eq(H, by="the definition of H")
        .qed()
    )


@theorem
def hat_trace() -> Theorem:
    """The trace of the hat matrix counts the coefficients."""
    return (
        calc(sp.Trace(H))
        .eq(unfold(H), by="the definition of H")
        .eq(sp.Trace(product(GRAM_INVERSE, T(A), A)), by="a trace allows A to move to the end")
        .eq(p, by="what is left is the p×p identity")
        .qed()
    )


@theorem
def leverages_sum_to_p() -> Theorem:
    """A row's leverage is its entry on the diagonal of H. On average it is p/N."""
    chain = calc(total(h(i))).eq(sp.Trace(H), by="a trace adds up the diagonal")
    return chain.eq(p, by=hat_trace()).qed()


def _as_length(start: Term, projection: Term) -> Chain:
    return (
        calc(start, [j <= N])
        .eq(dot(PICK, product(projection, PICK)), by="a column of I picks out an entry")
        .eq(squared_norm(product(projection, PICK)), by=(hat_is_symmetric(), hat_is_a_projection()))
        .ge(0, by="a squared length is not negative")
    )


@theorem
def leverage_is_not_negative() -> Theorem:
    """Raising a point never lowers its own fitted value."""
    return _as_length(h(j), H).qed()


@theorem
def leverage_is_at_most_one() -> Theorem:
    """A fitted value never moves further than its point does."""
    return _as_length(1 - h(j), M).implies(sp.Le(h(j), 1, evaluate=False), by="rearrange").qed()


row = define("r", product(T(A), PICK))
y_j, e_j = element(y, j - 1, 0), element(e, j - 1, 0)
WITHOUT_ROW = sp.Inverse(minus(product(T(A), A), product(row, T(row))))
RIGHT_WITHOUT_ROW = minus(product(T(A), y), product(y_j, row))
a_without = define("a_tilde", product(WITHOUT_ROW, RIGHT_WITHOUT_ROW))


@theorem
def leave_one_out() -> Theorem:
    """The fit without row j follows from the fit with it, from its residual and its leverage."""
    gain = product(1 / (1 - h(j)), GRAM_INVERSE, row, T(row), GRAM_INVERSE)
    return (
        calc(a_without, [j <= N])
        .eq(unfold(a_without), by="the normal equations, less the share of row j")
        .eq(
            product(sp.MatAdd(GRAM_INVERSE, gain), RIGHT_WITHOUT_ROW),
            by="the Sherman–Morrison formula",
        )
        .eq(minus(SOLUTION, product(e_j / (1 - h(j)), GRAM_INVERSE, row)), by="multiply out")
        .qed()
    )


@theorem
def leave_one_out_residual() -> Theorem:
    """A fit that has not seen a point misses it by its residual, scaled up by its leverage."""
    return (
        calc(y_j - dot(row, a_without), [j <= N])
        .eq(rewrite(leave_one_out()), by=leave_one_out())
        .eq(plus(e_j, e_j * h(j) / (1 - h(j))), by="the definitions of e and h")
        .eq(e_j / (1 - h(j)), by="take a common denominator")
        .qed()
    )


rest = define("u", sp.MatAdd(y, product(-1, A, a), product(-1, Z, c)))
BOTH_NORMAL = equation(product(T(A), rest), 0), equation(product(T(Z), rest), 0)


@theorem
def frisch_waugh_lovell() -> Theorem:
    """For the coefficients of Z in a fit on A and Z, clear Z and y of A and fit the rest."""
    unchanged = calc(product(M, rest), BOTH_NORMAL[:1]).eq(rest).lemma()
    gram, right = product(T(Z), M, Z), product(T(Z), M, y)
    return (
        calc(BOTH_NORMAL[1])
        .implies(
            equation(product(T(Z), M, rest), 0), by=("M keeps what is orthogonal to A", unchanged)
        )
        .implies(equation(product(gram, c), right), by="M A is zero")
        .implies(equation(c, product(sp.Inverse(gram), right)), by="multiply by the inverse")
        .qed()
    )


@theorem
def nested_sums_of_squares() -> Theorem:
    """A fit on A leaves what a fit on A and Z leaves, plus the squared distance between the two."""
    gain = define("d", sp.MatAdd(product(A, a), product(Z, c), product(-1, A, SOLUTION)))
    return (
        calc(squared_norm(e), BOTH_NORMAL)
        .eq(squared_norm(sp.MatAdd(rest, gain)), by="add and subtract the larger fit")
        .eq(plus(squared_norm(rest), 2 * dot(gain, rest), squared_norm(gain)), by="multiply out")
        .eq(plus(squared_norm(rest), squared_norm(gain)), by="u is orthogonal to A and to Z")
        .qed()
    )


@theorem
def qr_gives_the_same_solution() -> Theorem:
    """If A is Q R, with orthonormal columns in Q, the solution needs no AᵀA."""
    Q, R = sp.MatrixSymbol("Q", N, p), sp.MatrixSymbol("R", p, p)
    given = [
        equation(A, product(Q, R)),
        equation(product(T(Q), Q), sp.Identity(p)),
        sp.Ne(sp.Determinant(R), 0, evaluate=False),
    ]
    right = product(T(R), T(Q), y)
    return (
        calc(matrix_solution_exists(), given)
        .implies(equation(product(T(R), T(Q), Q, R, SOLUTION), right), by="put in A = Q R")
        .implies(equation(product(T(R), R, SOLUTION), right), by="QᵀQ is the identity")
        .implies(equation(SOLUTION, product(sp.Inverse(R), T(Q), y)), by="cancel Rᵀ, and then R")
        .qed()
    )
