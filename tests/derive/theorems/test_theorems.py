import json
import os

import pytest
import sympy as sp

from derive.cli import main
from derive.display import text
from derive.kernel import Named, Undecided, deduce
from derive.kernel.terms import rebuild
from derive.refute import find_counterexample, find_witness
from derive.refute.exact import MAX_OPERATIONS
from derive.theorems import THEOREMS, polynomial, variants

IS_DEEP = os.environ.get("HYPOTHESIS_PROFILE") == "deep"
EFFORTS = [MAX_OPERATIONS // share for share in ((1,) if IS_DEEP else (16, 4, 1))]
LINE = "yᵢ = a xᵢ + b + εᵢ for every i, εᵢ has mean 0 and variance σ² (uncorrelated)"
EVEN = "y = A a + ε, ε has mean 0 and variance σ² I"
# As textbooks give them.
KNOWN = {
    "intercept": "b = μ_Y − a μ_X   if ∂/∂b L(a, b) = 0",
    "slope": "a = σ_XY/σ_X²   if ∂/∂a L(a, b) = 0, ∂/∂b L(a, b) = 0, σ_X > 0",
    "slope_by_correlation": "â = ρ σ_Y/σ_X   if σ_X > 0, σ_Y > 0",
    "error_identity": "L(â, b̂) = N σ_Y² (1 − ρ²)   if σ_X > 0, σ_Y > 0",
    "correlation_is_at_most_one": "|ρ| ≤ 1   if σ_X > 0, σ_Y > 0",
    "unique_minimum": "[a; b] = [â; b̂]   if L(a, b) ≤ L(â, b̂), σ_X > 0",
    "residuals_are_orthogonal_to_x": "Σᵢ eᵢ xᵢ = 0   if σ_X > 0",
    "r_squared_is_rho_squared": "R² = ρ²   if σ_X > 0, σ_Y > 0",
    "matrix_solution": "a = (Aᵀ A)⁻¹ Aᵀ y   if ∇ₐ L(a) = 0, det(Aᵀ A) ≠ 0",
    "origin_slope": "a = (Σᵢ xᵢ yᵢ)/(Σᵢ xᵢ²)   if ∂/∂a L(a) = 0, Σᵢ xᵢ² > 0",
    "ridge_normal_equations": "Aᵀ A a + λ a = Aᵀ y   if ∇ₐ L(a) = 0",
    "hat_trace": "tr(H) = p   if det(Aᵀ A) ≠ 0",
    "slope_variance": f"Var(â) = σ²/(N σ_X²)   if {LINE}, σ_X > 0",
    "expected_rss": f"E(RSS) = σ² (N − 2)   if {LINE}, σ_X > 0",
    "coefficient_covariance": f"Var(â) = σ² (Aᵀ A)⁻¹   if {EVEN}, det(Aᵀ A) ≠ 0",
    "gauss_markov": f"Var(x₀ᵀ C y) ≥ Var(x₀ᵀ â)   if {EVEN}, C A = I, det(Aᵀ A) ≠ 0",
    "merged_mean": "m_X = μ_X + M (μ_U − μ_X)/(M + N)",
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_derivations_end_in_the_known_results(name):
    assert repr(THEOREMS[name]()) == KNOWN[name]


@pytest.mark.parametrize("name", THEOREMS)
def test_exact_evaluation_finds_no_fault_in_the_theorem(name):
    """With the least effort that shows a mutant of the theorem false."""
    theorem = THEOREMS[name]()
    claim, given = theorem.statement, theorem.hypotheses
    wrong = [rebuild(claim, claim.lhs, mutant) for mutant in mutants(claim.rhs)]
    effort = next(e for e in EFFORTS if any(find_counterexample(w, given, False, e) for w in wrong))
    assert find_witness(given)
    assert find_counterexample(claim, given, operations=effort) is None


def mutants(e):
    """The term with a sign, a factor or a power changed: in the whole, and in one part."""
    if isinstance(e, sp.MatrixBase):
        return [sp.ImmutableMatrix(*e.shape, [m, *e[1:]]) for m in mutants(e[0])]
    if e.is_Matrix:
        return [sp.MatMul(-1, e), sp.MatMul(2, e)]
    if e == 0:  # Its sign and its factor say nothing.
        return [sp.S.One, sp.S.NegativeOne]
    found = [-e, e**2, e + 1]
    if isinstance(e, sp.Sum):
        found += [sp.Sum(m, *e.limits) for m in mutants(e.function)[-2:]]
    elif isinstance(e, sp.Add | sp.Mul):
        found += [rebuild(e, *e.args[:-1], m) for m in mutants(e.args[-1])[-2:]]
    elif e.is_Pow and e.exp.is_Integer:
        found.append(e.base ** (e.exp + 1))
    return [*found, 2 * e] if isinstance(e, Named) or e.is_Atom else found


@pytest.mark.parametrize("name", THEOREMS)
def test_a_mutated_step_is_rejected_wherever_evaluation_shows_it_false(name):
    for step in THEOREMS[name]().steps:
        (lhs, rhs), rejected = step.statement.args, 0
        for mutant in (rebuild(step.statement, lhs, m) for m in mutants(rhs)):
            try:
                accepted = deduce(mutant, step.hypotheses, step.uses)
            except Undecided:
                rejected += 1
            else:
                assert find_counterexample(mutant, accepted.hypotheses) is None, text(mutant)
        assert rejected, text(step.statement)


@pytest.mark.parametrize("degree", [0, 1, 3, 5])
def test_any_degree_gives_the_textbook_system(degree):
    system = polynomial.polynomial(degree).normal_equations
    gram, _ = system.statement.lhs.args
    i, N, x = polynomial.i, polynomial.N, polynomial.x
    for (j, k), entry in sp.Matrix(gram).todok().items():
        assert entry == (sp.Sum(x[i] ** (j + k), (i, 1, N)) if j + k else N)
    assert polynomial.matrix_form(system).hypotheses == ()


def test_a_negative_weight_is_ruled_out_where_it_matters():
    assert "wᵢ ≥ 0 for every i" in map(text, variants.weighted_minimum().hypotheses)


def test_the_command_lists_every_theorem(capsys):
    assert main(["prove", "--json"]) == 0
    theorems = json.loads(capsys.readouterr().out)["theorems"]
    assert [(t["name"], t["status"]) for t in theorems] == [(name, "proved") for name in THEOREMS]
    assert all(t["steps"] and t["statement"] for t in theorems)


def test_the_command_suggests_a_name(capsys):
    assert main(["prove", "eror_identity"]) == 2
    assert "did you mean error_identity" in capsys.readouterr().err


def test_the_command_fails_on_a_wrong_proof(monkeypatch, capsys):
    from derive import calc

    a = sp.Symbol("a")
    monkeypatch.setitem(THEOREMS, "wrong", lambda: calc(a).eq(2 * a).qed())
    assert main(["prove", "wrong"]) == 1
    assert "refuted" in capsys.readouterr().out
