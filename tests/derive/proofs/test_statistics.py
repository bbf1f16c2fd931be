"""Claims with E, Var and Cov whose verdict is known."""

import pytest
import sympy as sp
from sympy import Abs, Derivative, Eq, Identity, Ne, Sum, Trace, sqrt

from derive import Cov, DeriveError, E, ForAll, Random, Var, calc, define, prove

x, y, e, w, z, m = map(sp.IndexedBase, "xyewzm")
i, j = sp.symbols("i j", integer=True)
N, p = sp.symbols("N p", integer=True, positive=True)
a, b, c, s, t, mu, sigma = sp.symbols("a b c s t mu sigma")
X, V, A = sp.MatrixSymbol("X", N, p), sp.MatrixSymbol("V", N, N), sp.MatrixSymbol("A", N, N)
u, v, r = (sp.MatrixSymbol(name, N, 1) for name in "uvr")
beta = sp.MatrixSymbol("beta", p, 1)


def S(body, index=i):
    return Sum(body, (index, 1, N))


noise, uneven = Random(e[i], 0, sigma**2), Random(e[i], mean=m[i], variance=sigma**2 / w[i])
white, coloured, centred = Random(u, 0, sigma**2 * Identity(N)), Random(u, r, V), Random(u, 0, V)
unknown = [Random(s), Random(t)]
line = [noise, Eq(y[i], a * x[i] + b + e[i])]
mx, my, me = S(x[i]) / N, S(y[i]) / N, S(e[i]) / N
sxx = S((x[i] - mx) ** 2)
slope = S((x[i] - mx) * (y[i] - my)) / sxx
intercept = my - slope * mx
rss = S((y[i] - slope * x[i] - intercept) ** 2)
G = (X.T * X).I
fitted, M = G * X.T * (X * beta + u), Identity(N) - X * G * X.T

TRUE = {
    "unbiased slope": (E(slope), a, line),
    "slope": (Var(slope), sigma**2 / sxx, line),
    "intercept": (Var(intercept), sigma**2 * (1 / N + mx**2 / sxx), line),
    "both": (Cov(slope, intercept), -(sigma**2) * mx / sxx, line),
    "as a column": (
        Var(sp.Matrix([my, slope])),
        sp.Matrix([[sigma**2 / N, 0], [0, sigma**2 / sxx]]),
        line,
    ),
    "residuals": (E(rss), (N - 2) * sigma**2, line),
    "sample variance": (E(S((e[i] - me) ** 2) / (N - 1)), sigma**2, [Random(e[i], mu, sigma**2)]),
    "a new point": (Var(e[N + 1] - me), sigma**2 * (1 + 1 / N), [noise]),
    "one residual": (Var(e[j] - me), sigma**2 * (1 - 1 / N), [noise]),
    "under a sum": (S(E(e[i] * S(x[j] * e[j], j))), sigma**2 * S(x[i]), [noise]),
    "different entries": (Cov(e[i], e[j]), 0, [noise, Ne(i, j)]),
    "weighted mean": (Var(S(w[i] * e[i]) / S(w[i])), sigma**2 / S(w[i]), [uneven]),
    "means that vary": (E(S(e[i] ** 2)), S(m[i] ** 2 + sigma**2 / w[i]), [uneven]),
    "separate": (E(S(e[i]) * s), 0, [noise, Random(s, 1, 2)]),
    "fixed": (E(a * x[j]), a * x[j], [noise]),
    "nested": (E((e[j] - E(e[j])) ** 2), Var(e[j]), [uneven]),
    "standardised": (Var((s - E(s)) / sqrt(Var(s))), 1, unknown),
    "a root of a variance": (sqrt(Var(me)), Abs(sigma) / sqrt(N), [noise]),
    "shortcut": (Var(s), E(s**2) - E(s) ** 2, unknown),
    "bilinear": (
        Var(a * s + b * t),
        a**2 * Var(s) + 2 * a * b * Cov(t, s) + b**2 * Var(t),
        unknown,
    ),
    "bias and variance": (E((s - c) ** 2), Var(s) + (E(s) - c) ** 2, unknown),
    "stated moments": (E(s * t), a * b, [*unknown, Eq(E(s), a), Eq(E(t), b), Eq(Cov(s, t), 0)]),
    "moments for every index": (E(S(z[i])), N * mu, [Random(z[i]), Eq(E(z[i]), mu)]),
    "variance of a sum": (Var(S(z[i])), S(S(Cov(z[j], z[i]), j)), [Random(z[i])]),
    "derivative": (Derivative(E((s - c) ** 2), c), 2 * c - 2 * E(s), unknown),
    "unbiased coefficients": (E(fitted), beta, [centred]),
    "their covariance": (Var(fitted), sigma**2 * G, [white]),
    "sandwich": (Var(fitted), G * X.T * V * X * G, [centred]),
    "residuals by matrices": (E(u.T * M * u), sigma**2 * (N - p), [white]),
    "fit and residuals": (Cov(fitted, M * u), 0, [white]),
    "quadratic form": (E(u.T * A * u), Trace(A * V) + Trace(r.T * A * r), [coloured]),
    "outer product": (E(u * u.T), V + r * r.T, [coloured]),
    "a number times a column": (E(Trace(v.T * u) * u), V * v, [centred]),
    "two numbers": (Cov(Trace(v.T * u), Trace(u.T * r)), r.T * V * v, [centred]),
    "entries": (Cov(u[0, 0], u[j, 0]), V[0, j], [centred]),
    "symmetric": (V.T, V, [centred]),
    "unknown matrix": (Var(A * u + v), A * Var(u) * A.T, [Random(u)]),
    "unknown cross": (Cov(u, v).T, Cov(v, u), [Random(u), Random(v)]),
    "a named response": (E(v), X * beta, [white, Eq(v, X * beta + u)]),
    "a random factor": (E(s * A), mu * A, [Random(s, mu, 1)]),
    "not negative": (Var(S(x[i] * e[i])) >= 0, None, [uneven]),
    "nor a form": (Trace(v.T * V * v) >= 0, None, [centred]),
    "Jensen": (E(s**2) >= E(s) ** 2, None, unknown),
    "correlation": (Cov(s, t) ** 2 <= Var(s) * Var(t), None, unknown),
}

FALSE = {
    "N for N - 2": (E(rss), N * sigma**2, line),
    "wrong spread": (Var(slope), sigma**2 / S(x[i] ** 2), line),
    "square of a mean": (E(e[1] ** 2), E(e[1]) ** 2, [noise]),
    "an outcome is not its mean": (S(e[i]), E(S(e[i])), [noise]),
    "any two entries": (Cov(e[i], e[j]), 0, [noise]),
    "uneven": (Var(me), sigma**2 / N, [uneven]),
    "unknown covariance": (Var(s + t), Var(s) + Var(t), unknown),
    "unknown along a column": (Var(S(z[i])), S(Var(z[i])), [Random(z[i], mean=0)]),
    "under stated moments": (E(s**2), mu**2, [Random(s), Eq(E(s), mu), Eq(Var(s), sigma**2)]),
    "no sandwich": (Var(fitted), G * X.T * V * X * G * 2, [centred]),
    "N for N - p": (E(u.T * M * u), sigma**2 * N, [white]),
    "forgotten mean": (E(u * u.T), V, [coloured]),
    "forgotten transpose": (Var(A * u), A * V * A, [centred]),
    "not positive": (Var(a * s) > 0, None, unknown),
}

UNDECIDED = {
    "above the second": (E(e[1] ** 3), 0, [noise]),
    "moment above": (Var(s**2), 2, [Random(s, 0, 1)]),
    "under a root": (E(sqrt(s**2)), 1, [Random(s, 0, 1)]),
    "denominator": (E(1 / s), 1 / E(s), unknown),
    "different normal forms": (Var(S(e[i])), 0, [noise, Eq(S(e[i]), 0), sigma > 0]),
    "ties a": (E(a), a, [noise, Eq(2 * a, S(e[i]))]),
    "ties x": (E(x[1] * e[1]), 0, [noise, Eq(S(x[i] * e[i]), 0)]),
    "twice": (1, 2, [Random(s, 1, 1), Random(s, 2, 1)]),
    "depends on mu": (Derivative(E(s), mu), 0, [Random(s, mu, 1)]),
    "depends on j": (S(E(s), j), N * j, [Random(s, j, 1)]),
    "depends on something random": (E(s), t, [Random(s, t, 1), Random(t)]),
    "contradict": (Var(s), -1, [Random(s, 0, -1)]),
    "no data": (Var(e[1]), -(x[1] ** 2) - 1, [Random(e[i], 0, -(x[i] ** 2) - 1)]),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_is_proved(name):
    verdict = prove(*TRUE[name])
    assert verdict.status == "proved", verdict


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_refuted_by_a_distribution(name):
    verdict = prove(*FALSE[name])
    assert verdict.status == "refuted", verdict
    chances = [chance for chance, _ in verdict.counterexample.distribution]
    assert not chances or (sum(chances) == 1 and min(chances) > 0)


@pytest.mark.parametrize("reason", UNDECIDED)
def test_an_undecided_claim_says_why(reason):
    verdict = prove(*UNDECIDED[reason])
    assert verdict.status == "undecided", verdict
    assert reason in verdict.reason


def test_a_counterexample_shows_its_outcomes():
    found = prove(E(s**2), E(s) ** 2, [Random(s, 0, 4)]).counterexample
    assert found.data == "the outcomes [s = 2 with chance 1/2; s = −2 with chance 1/2]"
    assert (found.lhs, found.rhs) == (4, 0)


def test_a_chain_takes_a_defined_response_as_random():
    assert calc(E(my), line).eq(a * mx + b).verdict.status == "proved"
    assert calc(E(my), line).eq(my).verdict.status == "refuted"


def test_what_one_theorem_takes_as_fixed_another_cannot_make_random():
    fixed = prove(E(s), s).theorem
    assert not calc(s, [Random(s, 0, 1)]).eq(0, by=fixed).verdict
    first, second = (
        prove(E(c), k, [Random(n, k, 1), Eq(c, n)]).theorem for k, n in enumerate((s, t))
    )
    assert not calc(0).eq(1, by=(first, second)).verdict


def test_the_argument_of_a_name_is_random_inside_its_mean():
    spread = define("spread", E(c**2), c)
    assert prove(spread(s), 4, [Random(s, 0, 4)])
    assert prove(spread(s), 5, [Random(s, 0, 4)]).counterexample.lhs == 4


def test_a_variance_that_divides_leaves_one_hypothesis():
    verdict = prove(*TRUE["weighted mean"])
    assert [h for h in verdict.hypotheses if isinstance(h, ForAll)] == [
        ForAll(Ne(w[i], 0), (i, 1, N))
    ]


@pytest.mark.parametrize(
    "arguments", [(e[1], 0, 1), (X, 0, 1), (a + b, 0, 1), (u, 0, X), (s, V, 1), (s, "0", 1), ("s",)]
)
def test_a_bad_declaration_is_refused(arguments):
    with pytest.raises(DeriveError):
        Random(*arguments)


def test_a_counterexample_names_unknown_moments_as_they_are_written():
    first, second = sp.symbols("beta_hat_2 beta_hat_3")
    verdict = prove(Var(first - second), Var(first) + Var(second), [Random(first), Random(second)])
    assert "Cov(β̂₂, β̂₃) = " in verdict.reason
