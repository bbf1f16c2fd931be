"""Lean accepts what is true, and nothing else. `make lean` has it check the built-in theorems."""

import pytest
import sympy as sp
from hypothesis import settings

from derive import Cov, E, Random, Var, calc, define, model, prove
from derive.kernel import Undecided, deduce, field
from derive.lean import declaration
from derive.theorems import THEOREMS
from tests.derive.kernel.test_soundness import KINDS
from tests.derive.lean.checking import accepted, with_wrong_claim
from tests.derive.lean.claims import fuzzed

pytestmark = pytest.mark.usefixtures("lean")

x, y, w = map(sp.IndexedBase, "xyw")
i, j = sp.symbols("i j", integer=True)
N, p = sp.symbols("N p", integer=True, positive=True)
a, b = sp.symbols("a b")
A, B, X = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("B", N, N), sp.MatrixSymbol("X", N, p)
u, v = sp.MatrixSymbol("u", N, 1), sp.MatrixSymbol("v", N, 1)


def total(summand, first=1, last=N, index=i):
    return sp.Sum(summand, (index, first, last))


def users_theorems():
    odd = [*map(sp.Symbol, ["at", "sum", "E", "h'0", "x -/ #eval 1\n", "λ", "x₁", "𝔽"])]
    mean, fitted = define("x bar", total(x[i]) / N), sp.MatMul(X, sp.Inverse(X.T * X), X.T)
    claims = [
        (sp.Add(*odd) * a, sp.expand(sp.Add(*odd) * a)),
        (total(i**2), N * (N + 1) * (2 * N + 1) / 6),
        (total(x[i + 1] - x[i]), x[N + 1] - x[1]),
        (total(x[i], last=N + p), total(x[i]) + total(x[i], N + 1, N + p)),
        (2 * total(total(x[i] * x[j], 1, i - 1, j)), total(x[i]) ** 2 - total(x[i] ** 2)),
        (total(total(x[i, j], index=j)), total(total(x[i, j]), index=j)),
        (total(x[i] * y[i]) ** 2 <= total(x[i] ** 2) * total(y[i] ** 2), None),
        (total(x[i] ** 2) >= N * mean**2, None),
        (x[1], mean, sp.Eq(total((x[i] - mean) ** 2), 0)),
        (total(sp.Abs(x[i])), total(x[i]), x[i] > 0),
        (sp.sqrt(4 * a**2 * b), 2 * sp.Abs(a) * sp.sqrt(b)),
        (sp.log(a * b), sp.log(a) + sp.log(b)),
        (sp.Product(sp.exp(x[i]), (i, 1, N)), sp.exp(total(x[i]))),
        (sp.sin(a) ** 2 + sp.cos(a) ** 2, 1),
        (sp.Derivative(total(x[i] ** 2), x[p]), 2 * x[p]),
        (sp.Derivative(a**3 * b, a, a), 6 * a * b),
        (
            sp.Derivative(-N * sp.log(a) - total(x[i] ** 2) / a**2, a),
            2 * total(x[i] ** 2) / a**3 - N / a,
        ),
        (sp.Derivative(total(sp.exp(a * x[i])), a), total(x[i] * sp.exp(a * x[i]))),
        (sp.Derivative(sp.sqrt(1 + a**2) - sp.cos(a), a), a / sp.sqrt(1 + a**2) + sp.sin(a)),
        (sp.Inverse(A * B), B.I * A.I),
        (sp.Inverse(A + u * v.T), A.I - A.I * u * v.T * A.I / (1 + sp.Trace(v.T * A.I * u))),
        (sp.Trace(u.T * fitted * u) >= 0, None),
        (Var(total(w[i] * y[i])), total(w[i]), Random(y[i], 0, 1 / w[i])),
        (Cov(a, b) ** 2 <= Var(a) * Var(b), None, Random(a), Random(b)),
        (E(sp.Trace(u.T * A * u)), sp.Trace(A * B) + sp.Trace(v.T * A * v), Random(u, v, B)),
    ]
    yield from (prove(lhs, rhs, given).theorem for lhs, rhs, *given in claims)
    yield calc(total((x[i] - a) ** 2 + 1)).eq(total((x[i] - a) ** 2) + N).ge(N).ge(1).qed()
    periodic = model("a + b*sin(x)", weights=True)
    yield from (periodic.solution, periodic.minimum, periodic.stable_solution)


def test_lean_accepts_a_users_claims_chains_and_models():
    theorems = [*users_theorems()]
    verdicts, output = accepted([*map(declaration, theorems)])
    assert [t for t, is_accepted in zip(theorems, verdicts, strict=True) if not is_accepted] == []
    assert ": error" not in output


def test_lean_accepts_random_claims_that_the_kernel_proves():
    count = settings().max_examples // 15
    theorems = [theorem for kind in (*KINDS, "moments") for theorem in fuzzed(kind, count)]
    verdicts, output = accepted([*map(declaration, theorems)])
    assert all(verdicts), output


def test_lean_rejects_a_changed_sign_or_factor():
    """`python -m tests.benchmarks.lean` does this for every theorem."""
    names = ["variance_shortcut", "deviations_sum_to_zero", "hat_is_a_projection", "hat_trace"]
    right = [declaration(THEOREMS[name]()) for name in names]
    wrong = [with_wrong_claim(each, factor) for each in right for factor in (-1, 2)]
    verdicts, output = accepted(right + wrong)
    assert verdicts == [True] * len(right) + [False] * len(wrong)
    assert output.count("error: Type mismatch") == len(wrong)  # So the statements were well formed.


def test_lean_catches_an_unsound_rule_in_the_kernel(monkeypatch):
    claim = sp.Eq(total((x[i] + y[i]) ** 2), total(x[i] ** 2) + total(y[i] ** 2))
    with pytest.raises(Undecided):
        deduce(claim)

    def term_by_term(value, exponent):
        return field.Ratio(sum(t**exponent for t in field.summands(value.num)), value.den**exponent)

    monkeypatch.setattr(field.Ratio, "__pow__", term_by_term)
    verdicts, output = accepted([declaration(deduce(claim))])
    assert verdicts == [False]
    assert "(kernel)" in output
