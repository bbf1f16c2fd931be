"""What is written for Lean. None of this needs Lean itself."""

import os
import re
import subprocess
import sys
from hashlib import sha256

import pytest
import sympy as sp

from derive import DeriveError, Random, Var, define, prove
from derive.cli import main
from derive.lean import statement
from derive.theorems import THEOREMS

x, i = sp.IndexedBase("x"), sp.Symbol("i", integer=True)
N = sp.Symbol("N", integer=True, positive=True)
a, b = sp.symbols("a b")


def test_a_statement_reads_like_its_theorem():
    assert statement(THEOREMS["origin_slope"]()).splitlines() == [
        "theorem origin_slope {𝔽 : Type} [OrderedField 𝔽]",
        "    (N : Int) (a : 𝔽) (x y : Int → 𝔽) :",
        "    let L := fun a : 𝔽 => ∑ i in 1..N, (a * x i - y i) ^ 2",
        "    N > 0 →",
        "    deriv (fun a : 𝔽 => L a) a = 0 →",
        "    ∑ i in 1..N, x i ^ 2 > 0 →",
        "    a = (∑ i in 1..N, x i * y i) / (∑ i in 1..N, x i ^ 2)",
    ]


@pytest.mark.parametrize("name", THEOREMS)
def test_the_hypotheses_are_those_of_the_page_and_that_sizes_are_positive(name):
    theorem = THEOREMS[name]()
    stated = [line for line in statement(theorem).splitlines() if line.endswith("→")]
    others = [line for line in stated if not re.fullmatch(r" *[NMpqj] > 0 →", line)]
    random = sum(isinstance(h, Random) for h in theorem.hypotheses)
    # A declaration gives a mean and a variance, and each two are uncorrelated.
    assert len(others) == len(theorem.hypotheses) + random + random * (random - 1) // 2


def test_arithmetic_on_numerals_alone_is_in_the_field():
    half = sp.S.Half
    claim = prove(sp.Add(half, half, evaluate=False), 1).theorem
    assert statement(claim).endswith("(1 / 2 + 1 / 2 : 𝔽) = 1")


def test_a_name_that_hides_the_variable_of_a_derivative_is_written_out():
    claim = prove(sp.Derivative(define("r", a**2), a), 2 * a).theorem
    assert statement(claim).endswith("deriv (fun a : 𝔽 => a ^ 2) a = 2 * a")


def test_outside_a_moment_a_random_variable_is_one_outcome():
    claim = prove(a + Var(a), a + 4, [Random(a, variance=4)]).theorem
    assert statement(claim).endswith("a ω₀ + Var (fun ω : Ω => a ω) = 4 + a ω₀")


@pytest.mark.parametrize(
    ("lhs", "rhs", "cause"),
    [
        (sp.Determinant(sp.Identity(N)), 1, "a determinant"),
        (sp.Derivative(sp.atan(a), a), 1 / (1 + a**2), "no rule for this derivative of `atan`"),
        (sp.sin(a + 2 * sp.pi * N, evaluate=False), sp.sin(a), "the step sin.* cannot be replayed"),
    ],
)
def test_what_cannot_be_exported_says_why(lhs, rhs, cause):
    with pytest.raises(DeriveError, match=f"cannot export this theorem to Lean: .*{cause}"):
        prove(lhs, rhs).theorem.lean()


def test_the_text_is_the_same_in_every_process():
    names = ["unique_minimum", "slope_variance", "gauss_markov", "line_stable_solution"]
    script = (
        "import hashlib, sys; from derive.theorems import THEOREMS\n"
        "for name in sys.argv[1:]:\n"
        "    print(hashlib.sha256(THEOREMS[name]().lean().encode()).hexdigest())"
    )
    options = {"env": os.environ | {"PYTHONHASHSEED": "7"}, "capture_output": True, "text": True}
    there = subprocess.run([sys.executable, "-c", script, *names[::-1]], **options).stdout.split()
    assert there[::-1] == [sha256(THEOREMS[name]().lean().encode()).hexdigest() for name in names]


def test_the_command_writes_a_file_and_spares_one_that_is_not_its_own(tmp_path, capsys):
    path = tmp_path / "new" / "slope.lean"
    for _ in range(2):
        assert main(["prove", "slope", "--lean", str(path.parent)]) == 0
    assert path.read_text(encoding="utf-8") == THEOREMS["slope"]().lean()
    path.write_text("-- mine")
    assert main(["prove", "slope", "--lean", str(path.parent)]) == 2
    assert "would be overwritten" in capsys.readouterr().err
    assert path.read_text() == "-- mine"
