"""The running example, and each theorem evaluated on it exactly."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sympy as sp

import numeric
from derive import Theorem, display
from derive.kernel.terms import Term, is_matrix
from derive.proofs.symbols import penalty
from derive.refute.exact import Evaluator
from derive.refute.grid import Grid
from derive.refute.numbers import sign
from derive.theorems import line

CSV = (Path(__file__).parents[1] / "examples" / "femur.csv").read_text(encoding="utf-8")
X, Y = np.loadtxt(CSV.splitlines(), int, delimiter=",", skiprows=1, unpack=True)
FIT, MOMENTS = numeric.fit({"femur": X}, {"height": Y}), numeric.moments(X, Y)
GUESS = {"a": 0.5, "b": 146}
# Values for the letters that the data leave free. Any other is 1.
TRIAL = {
    **GUESS,
    "a_0": 146,
    "a_1": 0.5,
    "a_2": 0.001,
    "lambda": 20,
    "r": Y[0],
    "v": Y[1],
    "t": 170,
}
ARRAYS = sp.IndexedBase, sp.MatrixSymbol
NOTES = {"w": "The weights are 1, 2, 1, 2, and so on.", "A": "Each row of A is 1 and a femur."}


class Case(NamedTuple):
    """Data, and values for the letters, on which a theorem's hypotheses hold."""

    note: str
    evaluate: Evaluator
    letters: dict[Term, Term]

    def tex(self, term: Term) -> str:
        return tex(self.evaluate(term))

    def value_of(self, name: Term) -> str:
        """The number that a defined name stands for, unless it is a function or a matrix."""
        return "" if name.arguments or is_matrix(name) else self.tex(name)


def number(value: float, digits: int = 4) -> str:
    """Rounded to significant digits, but never in front of the decimal point."""
    digits = max(digits, len(str(int(abs(value)))))
    return np.format_float_positional(float(value), digits, fractional=False, trim="-")


def tex(value: Term) -> str:
    if isinstance(value, Grid):
        rows = r" \\ ".join(" & ".join(map(tex, row)) for row in value.rows)
        return rf"\begin{{bmatrix}} {rows} \end{{bmatrix}}"
    return number(float(value), 6) if sign(value) else "0"


def _evaluator(data: Mapping[str, Term], letter: Callable[[Term], Term]) -> Evaluator:
    """`letter` gives the value of a symbol, or of an entry of a vector, that is not data."""

    def cell(variable: Term, indices: tuple[Term, ...]) -> Term:
        name, place = str(variable), tuple(int(k) - 1 for k in indices)
        if name in data and bool(np.ndim(data[name])) == bool(place):  # w is not the column w[i].
            return sp.S(np.asarray(data[name])[place[: np.ndim(data[name])]])
        return letter(sp.Symbol(f"{name}_{place[0]}" if place else name))

    return Evaluator(cell)


def _settings(theorem: Theorem) -> Iterator[tuple[str, dict[str, Term], Mapping[str, Term]]]:
    """Things to try, plainest first: a note for the reader, the data, and the letters."""
    count, design = len(X), np.vander(X, 2, increasing=True)
    data = {"N": count, "p": 2, "x": X, "y": Y, "A": design, "w": np.resize([1, 2], count)}
    if "merged" in theorem.name:
        first = count // 2 + 1
        parts = {"N": first, "M": count - first, "u": X[first:], "v": Y[first:]}
        yield f"The first {first} people are one sample, and the rest the other.", data | parts, {}
    symbols = {str(each) for each in sp.Tuple(*display.names_in(theorem)).atoms(*ARRAYS)}
    yield " ".join(NOTES[name] for name in NOTES if name in symbols), data, TRIAL
    a, b = map(_evaluator(data, sp.S), line.fitted())
    yield "", data, {"a": a, "b": b}
    fitted = np.array([a * x + b for x in X])
    unmet = "The measured heights do not meet the hypothesis, so here each is replaced by its"
    yield f"{unmet} residual.", data | {"y": Y - fitted}, TRIAL
    yield f"{unmet} fitted value.", data | {"y": fitted}, TRIAL


def _case(theorem: Theorem, note: str, data: dict[str, Term], trial: Mapping[str, Term]) -> Case:
    """Letters take their trial values, but for those that the hypotheses' equations fix."""
    letters: dict[Term, Term] = {}
    symbolic = _evaluator(data, sp.S)
    equations = (each for each in theorem.hypotheses if isinstance(each, sp.Eq))
    gaps = sp.Tuple(*(gap for equation in equations for gap in symbolic.gaps(equation) or ()))
    unknowns = sorted(gaps.free_symbols - {penalty}, key=str, reverse=True)
    solved: Term = sp.solve(gaps, unknowns) if unknowns else {}

    def value(letter: Term) -> Term:
        found = solved.get(letter, letter)
        guesses = {s: sp.Rational(str(trial.get(s.name, 1))) for s in found.free_symbols}
        return letters.setdefault(letter, found.xreplace(guesses))

    return Case(note, _evaluator(data, value), letters)


def case_for(theorem: Theorem) -> Case:
    """The first setting that meets the hypotheses. Every step must then hold in it."""
    cases = (_case(theorem, *setting) for setting in _settings(theorem))
    case = next((c for c in cases if all(map(c.evaluate.holds, theorem.hypotheses))), None)
    if case is None:
        raise LookupError(f"no setting in {__file__} meets the hypotheses of {theorem.name}")
    if not all(case.evaluate.holds(step.statement) for step in theorem.steps):
        raise ArithmeticError(f"a step of {theorem.name} fails on the femur data")
    return case
