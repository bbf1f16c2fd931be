"""Claims whose verdict is known, written as a user of sympy would write them."""

from fractions import Fraction

import pytest
import sympy as sp
from sympy import Abs, Derivative, Eq, Identity, Ne, Sum, Trace, cos, exp, log, sin, sqrt

from derive import DeriveError, ForAll, define, prove
from derive.display import text
from derive.kernel import Gradient, MatrixSum

x, y, w, e, theta, group = map(sp.IndexedBase, ["x", "y", "w", "e", "theta", "n"])
i, j, k = sp.symbols("i j k", integer=True)
N, M, n, p = sp.symbols("N M n p", integer=True, positive=True)
a, b, c, s, m = sp.symbols("a b c s m")
C = sp.MatrixSymbol("C", 2, 2)
f = sp.Function("f")
one = sp.MatrixSymbol("one", 1, 1)
penalty = sp.Symbol("lambda", positive=True)
X, W, V = sp.MatrixSymbol("X", n, p), sp.MatrixSymbol("W", n, n), sp.MatrixSymbol("V", n, n)
v, beta = sp.MatrixSymbol("v", n, 1), sp.MatrixSymbol("beta", p, 1)


def S(body, index=i):
    return Sum(body, (index, 1, N))


def over(top, bottom):
    return sp.Mul(top, sp.Pow(bottom, -1, evaluate=False), evaluate=False)


mx, my = S(x[i]) / N, S(y[i]) / N
sxx, syy, sxy = S((x[i] - mx) ** 2), S((y[i] - my) ** 2), S((x[i] - mx) * (y[i] - my))
slope, rho = sxy / sxx, sxy / sqrt(sxx * syy)
loss = S((a * x[i] + b - y[i]) ** 2)
gram_inverse = (X.T * X).I
hat, residual = X * gram_inverse * X.T, v - X * beta
ridge = (X.T * X + penalty * Identity(p)).I * X.T * v
row = sp.FunctionMatrix(p, 1, sp.Lambda((k, j), x[i, k + 1]))
design = sp.BlockMatrix([[sp.OneMatrix(n, 1), v]])
scores = Sum(theta[k] * x[i, k], (k, 1, p))

TRUE = {
    "variance shortcut": (sxx / N, S(x[i] ** 2) / N - mx**2),
    "error identity": (S((slope * (x[i] - mx) + my - y[i]) ** 2), (1 - rho**2) * syy),
    "slope by correlation": (slope, rho * sqrt(syy / (N - 1)) / sqrt(sxx / (N - 1))),
    "derivative": (Derivative(loss, a), 2 * S(x[i] * (a * x[i] + b - y[i]))),
    "second derivative": (Derivative(loss, b, 2), 2 * N),
    "derivative of a log": (Derivative(N * log(s) + loss / s, s), N / s - loss / s**2),
    "derivative by an entry": (Derivative(S(x[i] ** 2), x[j]), 2 * x[j]),
    "derivative by a coefficient": (Derivative(S(scores**2), theta[j]), 2 * S(scores * x[i, j])),
    "a delta": (S(S(sp.KroneckerDelta(i, j) * S(x[i, k], k), j)), S(S(x[i, k], k))),
    "all pairs": (S(S((x[i] - x[j]) ** 2, j)), 2 * N * sxx),
    "renamed index": (S(x[i]), S(x[j], j)),
    "reused index": (S(x[i] * S(x[i])), S(x[i]) ** 2),
    "order of sums": (S(Sum(x[i, j], (j, 1, M))), Sum(S(x[i, j]), (j, 1, M))),
    "groups": (
        S(Sum(x[i, j] - y[i], (j, 1, group[i]))),
        S(Sum(x[i, j], (j, 1, group[i])) - group[i] * y[i]),
    ),
    "one more term": (Sum(x[i], (i, 1, N + 1)), S(x[i]) + x[N + 1]),
    "shifted index": (Sum(x[i + 1], (i, 0, N - 1)), S(x[i])),
    "telescope": (S(x[i + 1] - x[i]), x[N + 1] - x[1]),
    "powers of the index": (S(i**2), N * (N + 1) * (2 * N + 1) / 6),
    "three terms": (Sum(x[i], (i, 1, 3)), x[1] + x[2] + x[3]),
    "opaque column": (S((a + sin(x[i])) / w[i]), a * S(1 / w[i]) + S(sin(x[i]) / w[i])),
    "quotients": (
        S(a + x[i] / (1 + x[i]) + 1 / (b + x[i])),
        N * (a + 1) - S(1 / (1 + x[i])) + S(1 / (b + x[i])),
    ),
    "two inverses": (Trace(sp.MatMul(W.I, W, hat)), p),
    "magnitude": (sqrt(a**2), Abs(a)),
    "roots": (sqrt(a * b), sqrt(a) * sqrt(b)),
    "logarithms": (log(a * b * exp(c)), log(a) + log(b) + c),
    "the logistic function": (1 / (1 + exp(-a)), exp(a) / (1 + exp(a))),
    "circle, sine first": (
        Sum(a * sin(x[i]) ** 2, (i, 1, N)) + S((sin(x[i]) + cos(x[i])) ** 2),
        a * S(sin(x[i]) ** 2) + N + 2 * S(sin(x[i]) * cos(x[i])),
    ),
    "circle": (S(sin(x[i]) ** 2 + cos(x[i]) ** 2), N),
    "plain numbers": (Fraction(4, 2), 2),
    "named mean": (S(x[i] - m), 0, [Eq(m, mx)]),
    "named column": (S(e[i]), S(y[i]) - N * a, [Eq(e[i], y[i] - a)]),
    "derivative of a name": (Derivative(s, b), 2 * S(a * x[i] + b - y[i]), [Eq(s, loss)]),
    "name on the right": (2 * Derivative(s * a, a), 6 * a**2, [Eq(a**2, s)]),
    "a name has a value": (Abs(a), a, [Eq(c, sqrt(a))]),
    "at a point": (Derivative(s * a, a), a, [Eq(a, s)]),
    "a function of a derivative": (f(Derivative(a**2, a)), 4 * a**2, [Eq(f(s), s**2)]),
    "a function for all": (f(a), a**2, [ForAll(Eq(f(s), s**2), s)]),
    "gradient by a 1 by 1": (Derivative(one * one, one), 2 * one),
    "centred": (sxx, S(x[i] ** 2), [Eq(S(x[i]), 0)]),
    "zero or one": (S(x[i] ** 3), S(x[i]), [Eq(x[i] ** 2, x[i])]),
    "positive weights": (S(Abs(w[i])), S(w[i]), [w[i] > 0]),
    "normal equations": (a, slope, [Eq(Derivative(loss, a), 0), Eq(Derivative(loss, b), 0)]),
    "projection": (hat * hat.T, hat),
    "trace of a projection": (Trace(hat), p),
    "expanded square": (
        residual.T * residual,
        v.T * v - 2 * v.T * X * beta + beta.T * X.T * X * beta,
    ),
    "gradient": (Derivative(residual.T * residual, beta), -2 * X.T * residual),
    "entries as sympy writes them": (
        (residual.T * residual)[0, 0],
        (v.T * v - 2 * v.T * X * beta + beta.T * X.T * X * beta)[0, 0],
    ),
    "true of 2 by 2": (C * C, Trace(C) * C - sp.Determinant(C) * Identity(2)),
    "Hessian": (Derivative(residual.T * residual, beta, 2), 2 * X.T * X),
    "cancelling an inverse": (
        X.T * W * X * beta,
        X.T * W * v,
        [Eq(X.T * W * (v - X * beta), sp.ZeroMatrix(p, 1))],
    ),
    "cancelling on the right": (W * X, X, [Eq(W * X * gram_inverse, X * gram_inverse)]),
    "cancelling on the left": (V * v, v, [Eq(W * V * v, W * v), Ne(sp.Determinant(W), 0)]),
    "inverse inside entries": (
        sp.MatMul(1 / c, sp.ImmutableMatrix([Trace(v.T * W.I * v), 1])),
        sp.Matrix([Trace(v.T * W.I * v) / c, 1 / c]),
    ),
    "gradient of a trace": (Derivative(Trace(X.T * X) - 3, X), 2 * X),
    "ridge": (X.T * (v - X * ridge), penalty * ridge),
    "inverse of a product": (sp.Inverse(W * V), V.I * W.I),
    "symmetric": (v.T * W * X * beta, beta.T * X.T * W * v, [Eq(W.T, W)]),
    "orthonormal": (hat, X * X.T, [Eq(X.T * X, Identity(p))]),
    "solved": (beta, gram_inverse * X.T * v, [Eq(X.T * X * beta, X.T * v)]),
    "unsolved": (X.T * X * beta, X.T * v, [Eq(gram_inverse * X.T * v, beta)]),
    "whitening": (W * V * W, Identity(n), [Eq(W * W, V.I), Ne(sp.Determinant(W), 0)]),
    "explicit inverse": (
        sp.Inverse(sp.ImmutableMatrix([[a, b], [b, c]])),
        sp.Matrix([[c, -b], [-b, a]]) / (a * c - b**2),
    ),
    "entries": (Sum(v[i, 0] ** 2, (i, 0, n - 1)), v.T * v),
    "blocks": (
        sp.MatMul(sp.Transpose(design), design),
        sp.Matrix(
            [[n, Sum(v[i - 1, 0], (i, 1, n))], [Trace(sp.OneMatrix(1, n) * v), Trace(v.T * v)]]
        ),
    ),
    "observations as vectors": (
        Gradient(S(Trace(beta.T * row) ** 2), beta),
        2 * MatrixSum(sp.MatMul(row, sp.Transpose(row)), (i, 1, N)) * beta,
    ),
}

FALSE = {
    "N for N - 1": (sxx / N, sxx / (N - 1)),
    "sum of products": (S(x[i] * y[i]), S(x[i]) * S(y[i])),
    "true up to N = 3": (S((x[i] - mx) ** 4), sxx**2 / 2),
    "true up to N = 5": (sp.prod(N - size for size in range(1, 6)) * mx, 0),
    "other range": (S(x[i]), Sum(x[i], (i, 1, M))),
    "other start": (S(x[i]), Sum(x[i], (i, 0, N))),
    "shifted": (S(x[i + 1]), S(x[i])),
    "free index": (S(x[j]), S(x[i])),
    "free and bound": (S(x[i]), N * x[i]),
    "captured by a delta": (S(S(sp.KroneckerDelta(i, j) * S(x[i, k], k), j)), N * S(x[i, i])),
    "diagonal": (S(S(x[i, j], j)), N * S(x[i, i])),
    "transposed table": (S(S(x[i, j] * y[i], j)), S(S(x[j, i] * y[i], j))),
    "root of a square": (sqrt(a**2), a),
    "root of a sum": (sqrt(S(x[i] ** 2)), S(Abs(x[i]))),
    "sign of the slope": (sqrt(slope**2), slope),
    "logarithm of a sum": (log(a + b), log(a) + log(b)),
    "reciprocals": (S(1 / x[i]), N / S(x[i])),
    "lost factor": (Derivative(loss, b), 2 * (a * S(x[i]) + b - S(y[i]))),
    "derivative at a point": (Derivative(a**2 + a, a), 0, [Eq(a, 0)]),
    "one entry is given": (S(x[i]), 0, [Eq(x[j], 0)]),
    "sign on another range": (
        Sum(Abs(x[i]), (i, 1, N + 1)),
        Sum(x[i], (i, 1, N + 1)),
        [ForAll(x[i] > 0, (i, 1, N))],
    ),
    "a name is not a constant": (Derivative(s, a), 0, [Eq(s, loss)]),
    "nor is a function of something else": (Derivative(f(b), a), 0, [Eq(f(b), a * b)]),
    "either factor": (a, 0, [Eq(a * b, 0)]),
    "only large samples": (S(x[i]), 0, [N > 20]),
    "only large values": (sqrt(a - 100), a),
    "data from index 0": (Sum(x[i] ** 2, (i, 0, N - 1)), 2, [Eq(Sum(x[i], (i, 0, N - 1)), 1)]),
    "a delta between indices": (S(sp.KroneckerDelta(i, (N + 1) / 2) * i), (N + 1) / 2),
    "a function at one point": (f(1), 1, [Eq(f(N), N)]),
    "a function at a pinned point": (f(0), 0, [Eq(f(a), a), a > 0]),
    "an index in two ranges": (Derivative(S(x[i]) + Sum(x[i], (i, N + 2, 2 * N)), x[k]), 2),
    "a long product": (sp.MatrixSymbol("E", 4, 4) ** 12, sp.MatrixSymbol("E", 4, 4)),
    "either sign": (a, b, [Eq(a**2, b**2)]),
    "wrongly solved": (b, my + a * mx, [Eq(Derivative(loss, b), 0)]),
    "commuting": (W * V, V * W),
    "symmetry": (W.T, W),
    "rectangular inverse": (hat, Identity(n)),
    "inverse of a sum": ((W + V).I, W.I + V.I),
    "Hessian of a form": (Derivative(v.T * W * v, v, 2), 2 * W),
    "gradient of a form": (Derivative(v.T * W * v, v), 2 * W * v),
    "orthonormal rows": (X * X.T, Identity(n), [Eq(X.T * X, Identity(p))]),
    "orthonormal columns": (
        beta.T * X.T * X * beta,
        2 * beta.T * beta,
        [Eq(X.T * X, Identity(p)), p > 1, n > p],
    ),
    "equations with roots": (a, b, [Eq(a * sqrt(sxx), b * sqrt(syy)), N > 2]),
    "order in a trace": (Trace(W * V * W.T), Trace(W.T * V * W)),
}

UNDECIDED = {
    "only a symbol": (sp.Subs(x[1] ** 2, x[1], 3), x[1] ** 2),
    "from the end": (Derivative(C[-1, 0], C[1, 0]), 0),
    "stands in an 'and'": (
        Abs(x[i, j]) + y[1],
        x[i, j] + y[1],
        [ForAll(sp.And(ForAll(x[i, j] > 0, j), y[i] > 0), (i, 1, 1))],
    ),
    "hypotheses contradict each": (log(-(a**2) - 1), 2 * log(-(a**2) - 1) / 2),
    "parts": (
        Sum(x[i] * x[j] * x[k], (i, 1, 32), (j, 1, 32), (k, 1, 32)),
        Sum(x[i], (i, 1, 32)) ** 3,
    ),
    "always zero": (over(S(x[i] - mx), S(x[i] - mx)), 1),
    "contradict": (1, 2, [Eq(a + b, 1), Eq(a + b, 2)]),
    "contradict each other": (a, 2, [sxx < 0]),
    "rounded number": (0.1 * a, a / 10),
    "no rule for floor": (sp.floor(a) * 2, sp.floor(2 * a)),
    "no rule for ImaginaryUnit": (Abs(sp.I * a + 1) ** 2, (sp.I * a + 1) ** 2),
    "power above": ((a + b + c + s) ** 500, (a + b + c + s) ** 499 * a),
    "shapes do not match": (sp.Transpose(sp.MatMul(X, X)), sp.MatMul(X.T, X.T)),
    "the hypotheses contradict": (sp.MatMul((Identity(n) - hat).I, Identity(n) - hat), Identity(n)),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_is_proved(name):
    verdict = prove(*TRUE[name])
    assert verdict.status == "proved", verdict


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_refuted_with_two_different_values(name):
    verdict = prove(*FALSE[name])
    assert verdict.status == "refuted", verdict
    assert verdict.counterexample.lhs != verdict.counterexample.rhs
    assert verdict.theorem is None


@pytest.mark.parametrize("reason", UNDECIDED)
def test_an_undecided_claim_says_why(reason):
    verdict = prove(*UNDECIDED[reason])
    assert verdict.status == "undecided"
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("claim", "hypotheses"),
    [
        ((over(a * s, s), a), ["s ≠ 0"]),
        ((S(over(x[i], x[i])), N), ["xᵢ ≠ 0 for every i"]),
        ((define("ratio", a / s, a)(s), 1), ["s ≠ 0"]),
        ((m * s, a, [Eq(m, a / s)]), ["m = a/s", "s ≠ 0"]),
        ((S(2 * (-1) ** i), 2 * S((-1) ** i)), []),
        ((Sum(over(i, i), (i, 2, N + 1)), N), ["i ≠ 0 for every i=2..N + 1"]),
        (TRUE["projection"], ["det(Xᵀ X) ≠ 0"]),
        (TRUE["variance shortcut"], []),
    ],
)
def test_a_division_leaves_a_hypothesis(claim, hypotheses):
    assert [text(h) for h in prove(*claim).hypotheses] == hypotheses


@pytest.mark.parametrize(
    "claim",
    [
        (sin(sp.pi * a), 0, [Eq(k, a)]),
        (S(Abs(x[i - 1])), S(x[i - 1]), [x[i - 1] > 0]),
        (S(x[2 * i]), 0, [Eq(x[2 * i], 0)]),
        (Abs(f(a)), f(a), [ForAll(f(s) > 0, s)]),
        (S(Derivative(c * a, a)), N * (N + 1) / 2, [Eq(c, i)]),
        (sp.Subs(x[1] ** 2, x[1], 3), 9),
        (Abs(sp.Idx("m", (5, 9)) - 4), sp.Idx("m", (5, 9)) - 4),
    ],
)
def test_a_true_claim_beyond_the_kernel_is_not_refuted(claim):
    assert prove(*claim).status != "refuted"


def test_only_symbols_are_parameters():
    with pytest.raises(DeriveError, match="different symbols"):
        define("L", w[0] ** 2, w[0])


def test_a_definition_does_not_capture_the_index_of_its_argument():
    distance = define("distance", S((x[i] - c) ** 2), c)
    assert prove(S(distance(x[i])), 2 * N * sxx)


def test_the_counterexample_is_small_and_checks_out_by_hand():
    found = prove(S(x[i] * y[i]), S(x[i]) * S(y[i])).counterexample
    xs, ys = found.values["x"], found.values["y"]
    assert found.values["N"] == len(xs) == len(ys) == 2
    assert (found.lhs, found.rhs) == (xs[0] * ys[0] + xs[1] * ys[1], sum(xs) * sum(ys))


@pytest.mark.parametrize("claim", [("a", "a"), (a, None), (a, a, ["a > 0"]), (a, a, [a])])
def test_what_is_not_mathematics_is_refused(claim):
    with pytest.raises(DeriveError):
        prove(*claim)
