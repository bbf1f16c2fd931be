"""The statement says no less than the theorem, on unusual input too."""

import pytest
import sympy as sp
from sympy import Eq, Sum

from derive import DeriveError, E, Random, Var, define, prove
from derive.lean import declaration, statement
from tests.derive.lean.checking import accepted

x, e = sp.IndexedBase("x"), sp.IndexedBase("e")
a, b, k, t, z, N = sp.symbols("a b k t z N")
i, A = sp.Symbol("i", integer=True), sp.MatrixSymbol("A", N, N)
by_a = Sum(x[a], (a, 1, N))
CLAIMS = {
    "captured": (Sum(x[k] / define("d", x[k]), (k, 1, k)), k),
    "index": (by_a * (a + 1), by_a * a + by_a),
    "parameter": (define("g", i**2, i)(a), a**2),
    "averaged": (define("m", E(t), t)(z), 0, [Random(z, 0, 1)]),
    "minus": (-define("m", a + b), -a - b),
    "column": (Var(Sum(e[i], (i, 1, N))), N, [Random(e[i], 0, 1)]),
    "sign": (Var(z) >= 0, None, [Random(z)]),
    "counted": (Sum(x[i], (i, 1, N)), Sum(i, (i, 1, N)), [Eq(x[i], i)]),
}


def stated(name):
    return statement(prove(*CLAIMS[name]).theorem)


def test_a_for_all_does_not_capture_its_own_limit():
    assert "∀ k' : Int, 1 ≤ k' ∧ k' ≤ k →" in stated("captured")


@pytest.mark.parametrize("name", ["index", "parameter"])
def test_a_real_number_stays_real_beside_an_index(name):
    assert "(a : 𝔽)" in stated(name).splitlines()[1]


def test_an_argument_that_is_averaged_is_not_one_outcome():
    assert stated("averaged").endswith("E (fun ω : Ω => z ω) = 0")


def test_endlessly_many_uncorrelated_entries_are_not_averaged_over_finitely_many_outcomes():
    assert "KeepsSigns" not in stated("column")
    assert "KeepsSigns" in stated("sign")


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ((sp.Derivative(t * A, t), sp.Derivative((t + 1) * A, t)), "a derivative of a matrix"),
        ((a ** define("k", 2), a**2), "whose base need not be positive"),
        ((Sum(abs(x[i]), (i, 1, N)), Sum(i, (i, 1, N)), [Eq(x[i], i), x[i] > 0]), "at 0 or below"),
        ((Var(e[1] + e[2]) >= 0, None, [Random(e[i], 0, a)]), "the sign of an average"),
    ],
)
def test_what_would_say_something_else_is_not_exported(claim, cause):
    with pytest.raises(DeriveError, match=cause):
        prove(*claim).theorem.lean()


def test_lean_accepts_them(lean):
    found, output = accepted([declaration(prove(*claim).theorem) for claim in CLAIMS.values()])
    assert all(found), output
