"""Facts from textbooks, each with a near miss, and claims that once got a wrong verdict."""

from runpy import run_path

import pytest
import sympy as sp
from sympy import (
    Abs,
    BlockMatrix,
    Determinant,
    Eq,
    Identity,
    Inverse,
    MatMul,
    Ne,
    Product,
    Sum,
    Trace,
    exp,
    log,
    pi,
    sqrt,
)

from derive import DeriveError, ForAll, calc, define, prove
from derive.kernel import MatrixSum

x, y, w, z = map(sp.IndexedBase, "xywz")
i, j, k = sp.symbols("i j k", integer=True)
N, p, q = sp.symbols("N p q", integer=True, positive=True)
a, b, c, m = sp.symbols("a b c m")
s = sp.Symbol("s", positive=True)
X, Z = sp.MatrixSymbol("X", N, p), sp.MatrixSymbol("Z", N, q)
A, B, D = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("B", N, N), sp.MatrixSymbol("D", q, q)
u, v = sp.MatrixSymbol("u", N, 1), sp.MatrixSymbol("v", N, 1)
r, t = sp.MatrixSymbol("r", p, 1), sp.MatrixSymbol("t", q, 1)
I, ones = Identity(N), sp.OneMatrix(N, 1)  # noqa: E741


def S(body, index=i, low=1, high=N):
    return Sum(body, (index, low, high))


def P(body):
    return Product(body, (i, 1, N))


G = (X.T * X).I
H, h = X * G * X.T, Trace(r.T * G * r)
mx, my = S(x[i]) / N, S(y[i]) / N
sxx, syy, sxy = S((x[i] - mx) ** 2), S((y[i] - my) ** 2), S((x[i] - mx) * (y[i] - my))
density = exp(-((y[i] - m) ** 2) / (2 * s**2)) / sqrt(2 * pi * s**2)
both, design = BlockMatrix([[X, Z]]), BlockMatrix([[ones, X]])
corner = BlockMatrix([[A, Z], [sp.ZeroMatrix(q, N), D]])
row = sp.FunctionMatrix(p, 1, sp.Lambda((k, j), X[i - 1, k]))
outer_products = MatrixSum(MatMul(row, sp.Transpose(row)), (i, 1, N))


def column(body):
    return sp.FunctionMatrix(N, 1, sp.Lambda((k, j), body))


EQUAL = {
    "blocks times blocks": (MatMul(both, BlockMatrix([[r], [t]])), X * r + Z * t),
    "outer blocks": (MatMul(both, sp.Transpose(both)), X * X.T + Z * Z.T),
    "a column of ones": (
        MatMul(sp.Transpose(design), design),
        BlockMatrix([[N * Identity(1), ones.T * X], [X.T * ones, X.T * X]]),
    ),
    "an inverse by rows": (Inverse(MatMul(1 / N, outer_products)), N * G),
    "entries beside the ones": (
        S(MatMul(design, sp.Transpose(design))[i - 1, i - 1]),
        N + Trace(X.T * X),
    ),
    "slope of a column": (
        sp.Derivative(Trace(MatMul(u.T, column(a**2 * x[k + 1]))), a),
        2 * a * S(u[i - 1, 0] * x[i]),
    ),
    "slope of a root": (sp.Derivative(sqrt(s**2 + a**2), a), a / sqrt(s**2 + a**2)),
    "slope of a power": (sp.Derivative(s ** (a * a), a), 2 * a * log(s) * s ** (a * a)),
    "trace of blocks": (Trace(corner), Trace(A) + Trace(D)),
    "determinant of blocks": (Determinant(corner), Determinant(A) * Determinant(D)),
    "Schur complement": (
        Determinant(BlockMatrix([[A, Z], [Z.T, D]])),
        Determinant(A) * Determinant(D - Z.T * A.I * Z),
    ),
    "inverse of blocks": (
        Inverse(corner),
        BlockMatrix([[A.I, -A.I * Z * D.I], [sp.ZeroMatrix(q, N), D.I]]),
    ),
    "trace of a wider hat": (
        Trace(MatMul(both, Inverse(MatMul(sp.Transpose(both), both)), sp.Transpose(both))),
        p + q,
    ),
    "determinant of an inverse": (Determinant(Inverse(A)), 1 / Determinant(A)),
    "determinant of a Gram matrix": (Determinant(A.T * A), Determinant(A) ** 2),
    "similar matrices": (Determinant(MatMul(B, A, B.I)), Determinant(A)),
    "determinant of a multiple": (Determinant(c * A), c**N * Determinant(A)),
    "log determinant": (log(Determinant(s**2 * I)), 2 * N * log(s)),
    "determinant lemma": (Determinant(A + u * v.T), Determinant(A) * (1 + Trace(v.T * A.I * u))),
    "trace of a size": (Trace(Identity(2 * p + q)), 2 * p + q),
    "leverages": (S(H[i - 1, i - 1]), p),
    "symmetric entries": (H[i, j], H[j, i]),
    "a row of the hat": (S(H[i, j] ** 2, j, 0, N - 1), H[i, i]),
    "fitted values": (S((H * u)[i, 0], i, 0, N - 1), ones.T * H * u),
    "update inside a product": (r.T * (X.T * X - r * r.T).I * r, h / (1 - h)),
    "update of the identity": ((I + c * u * u.T).I, I - c * u * u.T / (1 + c * Trace(u.T * u))),
    "push through": ((X.T * X + s * Identity(p)).I * X.T, X.T * (X * X.T + s * I).I),
    "two triangles": (S(S(x[i] * y[j], j, 1, i)) + S(S(x[i] * y[j], j, i + 1)), N**2 * mx * my),
    "order in a triangle": (S(S(z[i, j], j, 1, i)), S(S(z[i, j], i, j), j)),
    "pairs": (S(S((x[i] - x[j]) ** 2, j, i + 1), i, 1, N - 1), N * sxx),
    "pairs from two": (S(S((x[i] - x[j]) * (y[i] - y[j]), j, 1, i - 1), i, 2), N * sxy),
    "running totals": (S(S(x[j], j, 1, i)), S((N + 1 - i) * x[i])),
    "count of pairs": (S(S(1, j, 1, i - 1)), N * (N - 1) / 2),
    "split at k": (S(log(x[i]), i, 1, k) + S(log(x[i]), i, k + 1), S(log(x[i]))),
    "second sample": (S(x[N + i], i, 1, p), S(x[i], i, 1, N + p) - S(x[i])),
    "long halves": (S(x[i], i, 1, 50) + S(x[i], i, 51, 100), S(x[i], i, 1, 100)),
    "log of a product": (log(P(x[i])), S(log(x[i]))),
    "product of products": (P(c * x[i] * y[i] ** 2), c**N * P(x[i]) * P(y[i]) ** 2),
    "likelihood": (P(density), (2 * pi * s**2) ** (-N / 2) * exp(-S((y[i] - m) ** 2) / (2 * s**2))),
    "log-likelihood": (
        log(P(density)),
        -N * log(2 * pi) / 2 - N * log(s) - S((y[i] - m) ** 2) / (2 * s**2),
    ),
    "score": (sp.Derivative(log(P(density)), m), S(y[i] - m) / s**2),
}

AT_MOST = {
    "Cauchy–Schwarz": (S(x[i] * y[i]) ** 2, S(x[i] ** 2) * S(y[i] ** 2)),
    "with roots": (Abs(S(x[i] * y[i])), sqrt(S(x[i] ** 2)) * sqrt(S(y[i] ** 2))),
    "correlation": (sxy**2 / (sxx * syy), 1),
    "by raw sums": (
        (S(x[i] * y[i]) - N * mx * my) ** 2,
        (S(x[i] ** 2) - N * mx**2) * (S(y[i] ** 2) - N * my**2),
    ),
    "weighted": (S(w[i] * x[i]) ** 2, S(w[i]) * S(w[i] * x[i] ** 2), [w[i] > 0]),
    "harmonic mean": (N**2, S(x[i]) * S(1 / x[i]), [x[i] > 0]),
    "for columns": (Trace(u.T * v) ** 2, Trace(u.T * u) * Trace(v.T * v)),
    "a projection shortens": (Trace(u.T * H * u), Trace(u.T * u)),
    "leverage": (H[i, i], 1),
    "a chain of bounds": (a, c, [a <= b, b <= c]),
    "two squares": (2 * a * b, a**2 + b**2),
}


@pytest.mark.parametrize("name", EQUAL)
def test_an_identity_is_proved_and_its_double_is_refuted(name):
    lhs, rhs = EQUAL[name]
    assert (verdict := prove(lhs, rhs)), verdict
    assert prove(lhs, 2 * rhs).status == "refuted"


@pytest.mark.parametrize("name", AT_MOST)
def test_an_inequality_is_proved_and_its_reverse_is_refuted(name):
    low, high, *given = AT_MOST[name]
    assert (verdict := prove(sp.Le(low, high, evaluate=False), None, *given)), verdict
    assert prove(sp.Ge(low, high, evaluate=False), None, *given).status == "refuted"


def test_a_fact_about_matrices_holds_for_each_entry():
    centred = [Eq(X.T * u, sp.ZeroMatrix(p, 1))]
    assert prove(MatrixSum(MatMul(u[i - 1, 0], row), (i, 1, N)), sp.ZeroMatrix(p, 1), centred)
    assert not prove(MatrixSum(MatMul(v[i - 1, 0], row), (i, 1, N)), sp.ZeroMatrix(p, 1), centred)


@pytest.mark.parametrize("other", [outer_products + Identity(p), X.T * A * X, X.T * X * X.T * X])
def test_different_matrices_do_not_share_an_inverse(other):
    assert not prove(Inverse(other)[k, k], Inverse(outer_products)[k, k])


def test_a_root_of_a_huge_number_is_no_crash():
    assert (
        prove(sqrt(a**2 + 1) * sp.Pow(3**700 + 1, sp.S.Half, evaluate=False), a).status != "proved"
    )


def test_the_reference_claims(shared):
    for name, lhs, rhs, given, truth in run_path(str(shared / "cases" / "claims.py"))["CASES"]:
        assert bool(prove(lhs, rhs, given)) == (truth == "true"), name


def test_a_relation_is_a_claim():
    assert prove(Eq(sxx, S(x[i] ** 2) - N * mx**2))
    assert prove(a**2 + 1 > 0)
    assert prove(Ne(a, b), given=[a > b])
    assert prove(a < a**2).status == "refuted"
    assert "had become False" in prove(Eq(u.T * u, a)).reason


def test_a_limit_must_be_a_whole_number():
    assert calc(N / 2).eq(S(1, high=N / 2)).ge(1).verdict.status == "undecided"
    assert not prove(Trace(Identity(N / 2)) >= 1)
    assert repr(calc(a).eq(S(1, high=a)).ge(1).qed()) == "a ≥ 1   if a is a whole number, a > 0"


@pytest.mark.parametrize(
    "given",
    [
        [Ne(Determinant(X * X.T), 0), p < N],
        [Eq(X * X.T, I), p < N],
        [a > b, b > c, c > a],
        [Eq(a**2 + a + 1, 0)],
        [Eq(2 * k, 1)],
        [x[i] > 0, Eq(S(x[i]), 0)],
        [Eq(c, log(a - a**2 - 1))],
        [sxx > 0, N < 2],
    ],
)
def test_nothing_is_proved_from_hypotheses_that_no_data_meet(given):
    assert prove(m * (m + 1), m**2 + m, given).status == "undecided"
    assert calc(m * (m + 1), given).eq(m**2 + m).verdict.status == "undecided"


def test_a_chain_needs_data_for_all_its_steps_at_once():
    roots = sqrt(a - 2), sqrt(1 - a)
    chain = calc(0).eq(roots[0] - define("r", roots[0])).eq(0).eq(roots[1] - define("t", roots[1]))
    with pytest.raises(DeriveError, match="no data"):
        chain.qed()


@pytest.mark.parametrize(
    "given",
    [
        [N > 500, sxx > 0],
        [Eq(N, p + q + 7), Ne(Determinant(X.T * X), 0), p > 3],
        [Ne(Determinant((big := sp.MatrixSymbol("F", 100, 3)).T * big), 0)],
        [a > 0, a < sp.Rational(1, 1000), b < -50, c > a, c < 2 * a],
        [Eq(a**2, 2), Eq(exp(b), 3)],
        [Eq(sxy**2, sxx * syy), sxx > 0, N > 2],
        [Eq(X.T * X, Identity(p)), p < N, p > 1],
        [Eq(A * A, A), Eq(A.T, A), N > 2],
        [w[i] > 0, Eq(S(w[i]), 1), Eq(S(w[i] * x[i]), 0), sxx > 0],
        [ForAll(x[i + 1] > x[i], (i, 1, N))],
        [Eq(S(x[i] ** 2), 1), Eq(S(x[i]), 0)],
    ],
)
def test_data_are_found_for_hypotheses_that_can_hold(given):
    assert prove(m * (m + 1), m**2 + m, given)


other_a, other_i = sp.Symbol("a", real=True), sp.Symbol("i")


@pytest.mark.parametrize(
    "claim",
    [
        (a, other_a),
        (sqrt(a**2), a, [other_a > 0]),
        (S(x[other_i]), N * x[other_i]),
        (define("m", mx), m),
        (define("m", mx), define("m", my)),
        (sp.Symbol("x_1"), x[1]),
    ],
)
def test_two_things_that_print_alike_get_no_verdict(claim):
    assert "both written" in prove(*claim).reason
    assert "both written" in calc(claim[0], *claim[2:]).eq(claim[1]).verdict.reason


def test_a_sum_to_n_shows_its_end_beside_an_N():
    both_sums = S(x[i], high=sp.Symbol("n", integer=True, positive=True)) + S(x[i])
    assert "Σ[i=1..n] xᵢ" in repr(prove(both_sums, both_sums).theorem)


def test_a_theorem_shows_the_equations_that_define_its_names():
    theorem = prove(m * s, a, [Eq(m, a / s)]).theorem
    assert repr(theorem) == "m s = a   if m = a/s"
    assert calc(m * s + 1).eq(a + 1, by=theorem).verdict
    moving = prove(sp.Derivative(m, a), 2 * a, [Eq(m, a**2)]).theorem
    assert repr(moving) == "∂/∂a m = 2 a   if m = a²"


def test_deep_nesting_is_refused_by_its_limit():
    deep = a
    for _ in range(150):
        deep = sp.sin(deep, evaluate=False)
    assert "nested more than 100" in prove(deep, a).reason
