"""A Lean statement means what its theorem does: on rational data, its sides have the same values.

Lean evaluates the very text of each statement. Two definitions of the prelude choose a value and
cannot be run, so they are replaced by ones that compute it. Matrices store their entries, since
working each out afresh takes for ever.
"""

import re
from fractions import Fraction
from functools import cache
from math import prod
from random import Random

import pytest
import sympy as sp

from derive.kernel.chance import Moment
from derive.kernel.terms import Named, is_matrix
from derive.lean.library import DEFINITIONS
from derive.lean.statement import TheoremHead
from derive.refute.exact import Evaluator
from derive.refute.grid import Grid
from derive.theorems import THEOREMS
from tests.derive.lean.checking import run_lean

SIZES = {"N": 4, "M": 3, "p": 2, "q": 1, "j": 3}
CHANCES = [sp.Rational(1, 2), sp.Rational(1, 3), sp.Rational(1, 6)]
# With these, σ_X and σ_Y are rational.
COLUMNS = {"x": [-4, 2, 4, 10], "y": [-2, 4, 18, 12]}
SIDE = 4
COMPUTED = {
    "deriv": "def deriv (f : 𝔽 → 𝔽) (a : 𝔽) : 𝔽 := (f (a + 1) - f (a - 1)) / 2",  # Of a quadratic.
    "inverse": """
def det : Nat → (Int → Int → 𝔽) → 𝔽
  | 0, _ => 1
  | k + 1, f => ∑ j in 1..(k + 1), (-1) ^ (j + 1).toNat * f 1 j *
      det k fun r c => f (r + 1) (if c < j then c else c + 1)
def inverse (A : Mat 𝔽 n n) : Mat 𝔽 n n :=
  matrix n n fun i j => (-1) ^ (i + j).toNat / det n.toNat (entry A) *
    det (n.toNat - 1) fun r c => entry A (if r < j then r else r + 1) (if c < i then c else c + 1)
""",
}
STORED = """
structure Mat (𝔽 : Type) (m n : Int) where (rows : List (List 𝔽)) (unused : Nat := 0)
def entry (A : Mat 𝔽 m n) (i j : Int) : 𝔽 := (A.rows.getD (i - 1).toNat []).getD (j - 1).toNat 0
def upTo (n : Int) := (List.range n.toNat).map fun k : Nat => (k + 1 : Int)
def matrix (m n : Int) (f : Int → Int → 𝔽) : Mat 𝔽 m n :=
  { rows := (upTo m).map fun i => (upTo n).map (f i) }
"""
RATIONALS = """
instance : OrderedField Rat where decide := Rat.instDecidableLe
instance : Roots Rat := ⟨fun x => (x.num.toNat.sqrt : Rat) / x.den.sqrt, sorry⟩
instance : Expectation (Fin 3) Rat := ⟨fun X => X 0 / 2 + X 1 / 3 + X 2 / 6, sorry, sorry⟩
class Entries (α : Type) where of : α → List Rat
instance : Entries Rat := ⟨fun x => [x]⟩
instance : Entries (Mat Rat m n) := ⟨(·.rows.flatten)⟩
macro "sides " claim:term : term =>
  let (left, right) : Lean.Term × Lean.Term := (⟨claim.raw[0]⟩, ⟨claim.raw[2]⟩)
  `(toString [Entries.of $left, Entries.of ($right : type_of% $left)])
abbrev 𝔽 := Rat
abbrev Ω := Fin 3
"""


@cache
def datum(name, outcome, *indices):
    if name in SIZES:
        return SIZES[name]
    if name in COLUMNS and not outcome and len(indices) == 1:
        return COLUMNS[name][indices[0] - 1]
    return Random(str((name, outcome, indices))).randint(1, 30)


class Averaging(Evaluator):
    """Our evaluator, with moments taken over three outcomes."""

    def __init__(self, random, outcome=0):
        def data(variable, indices):
            return sp.S(
                datum(str(variable), outcome if variable in random else 0, *map(int, indices))
            )

        super().__init__(data)
        self.random = random

    def _value(self, e, bound):
        if not isinstance(e, Moment):
            return super()._value(e, bound)
        at = [Averaging(self.random, outcome) for outcome in range(3)]
        first, *others = ([as_matrix(each(operand, bound)) for each in at] for operand in e.args)
        result = mean(first)
        for second in others:
            pairs = zip(first, second, strict=True)
            result = mean([(u - mean(first)) * (v - mean(second)).T for u, v in pairs])
        return Grid.of(result.tolist()) if is_matrix(e) else result[0]


def as_matrix(value):
    return sp.Matrix(value.rows if isinstance(value, Grid) else [[value]])


def mean(values):
    return sum(map(prod, zip(CHANCES, values, strict=True)), 0 * values[0])


def in_lean(variable):
    """A variable's data."""
    e, sorts = variable
    own = str(getattr(e, "base", e))

    def at(outcome):
        if is_matrix(e):
            rows, cols = (
                range(1, sp.S(n).subs({s: SIZES[s.name] for s in sp.S(n).free_symbols}) + 1)
                for n in e.shape
            )
            return f"table _ _ {[[datum(own, outcome, r, c) for c in cols] for r in rows]}"
        if isinstance(e, sp.Indexed):
            return (
                f"fun i => {[datum(own, outcome, k + 1) for k in range(SIDE)]}.getD (i - 1).toNat 0"
            )
        return str(datum(own, outcome))

    if sorts[0] == "Ω":
        return f"fun ω => if ω = 0 then {at(0)} else if ω = 1 then {at(1)} else {at(2)}"
    return at(0)


def evaluation(header):
    _, binders, *rest, claim = str(header).splitlines()
    typed = re.findall(r"\(([^:()]+) : ([^()]+)\)", binders)
    variables = header.vocabulary.variables
    lines = [
        f"  let {name} : {kind} := {in_lean(variables[name])}"
        for names, kind in typed
        for name in names.split()
    ]
    lets = (line[2:] for line in rest if line.lstrip().startswith("let"))
    return "\n".join(["#eval! IO.println <|", *lines, *lets, f"  sides {claim}"])


def needs_only_rationals(theorem, evaluate):
    def roots(e):
        if isinstance(e, Named):
            yield from roots(e.unfolded)
        elif isinstance(e, sp.log | sp.exp) or (e.is_Pow and not e.exp.is_integer):
            yield e
        else:
            yield from (root for part in e.args for root in roots(part))

    found = roots(theorem.statement)
    return all(e.is_Pow and evaluate(e).is_Rational for e in found)


@pytest.mark.usefixtures("lean")
def test_each_statement_has_in_lean_the_values_that_it_has_here():
    expected, commands = {}, []
    for name, prove in THEOREMS.items():
        header = TheoremHead(prove())
        evaluate = Averaging(header.vocabulary.random)
        if needs_only_rationals(prove(), evaluate):
            left, right = (as_matrix(evaluate(side)) for side in prove().statement.args)
            right = right if right.shape == left.shape else 0 * left  # A matrix that equals 0.
            expected[name] = [Fraction(str(entry)) for entry in (*left, *right)]
            commands.append(evaluation(header))
    parts = [
        next((text for name, text in COMPUTED.items() if name in part.provides), part.text)
        for part in DEFINITIONS
    ]
    definitions = "\n".join(parts).replace("noncomputable ", "")
    definitions = re.sub(r"(?s)structure Mat.*?(?=instance)", STORED, definitions)
    scoped = definitions.replace("variable {𝔽 Ω", "section\nvariable {𝔽 Ω", 1)
    output = run_lean("\n".join([scoped, "end", RATIONALS, *commands]))
    lists = [line for line in output.splitlines() if line.startswith("[[")]
    assert len(lists) == len(expected) > 0.8 * len(THEOREMS), output
    values = ([*map(Fraction, re.findall(r"-?[\d/]+", line))] for line in lists)
    assert dict(zip(expected, values, strict=True)) == expected
