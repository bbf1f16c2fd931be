"""The running example, and each theorem evaluated on it exactly."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sympy as sp

import numeric
from derive import Theorem
from derive.kernel.chance import Randomness
from derive.kernel.terms import Term, free, is_matrix
from derive.proofs.symbols import penalty
from derive.refute.averages import Averager
from derive.refute.exact import Evaluator, Reach
from derive.refute.grid import Grid
from derive.refute.numbers import sign
from derive.refute.sample import is_equation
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
    "c_0": 0.001,
    "lambda": 20,
    "r": Y[0],
    "v": Y[1],
    "t": 170,
    "sigma": 3,
    "x_0": 43,
}
ARRAYS = sp.IndexedBase, sp.MatrixSymbol
NOTES = {
    "w": "The weights are 1, 2, 1, 2, and so on.",
    "A": "Each row of A is 1 and a femur.",
    "Z": "Z holds the squared femurs.",
    "Q": "Q and R come from Gram–Schmidt.",
    "V": "V is diagonal, with 1, 2, 1, 2, and so on.",
    "W": "W is diagonal, with 1, 2, 1, 2, and so on.",
    "C": "C draws the line through the first and the last point.",
    "x_0": "The row x₀ is 1 and 43.",
    "epsilon": "The noise ε is what the true model leaves of the heights.",
}
SHOWN_SIDE = 2  # of a matrix that is too large to show whole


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
        cells = [[*map(tex, row)] for row in value.rows]
        if value.shape[1] > 4:
            cells = [[*row[:SHOWN_SIDE], r"\cdots"] for row in cells]
        if value.shape[0] > 4:
            cells = [*cells[:SHOWN_SIDE], [r"\vdots"] * len(cells[0])]
        rows = r" \\ ".join(" & ".join(row) for row in cells)
        return rf"\begin{{bmatrix}} {rows} \end{{bmatrix}}"
    return number(float(value), 6) if sign(value) else "0"


def _evaluator(
    data: Mapping[str, Term], letter: Callable[[Term], Term], hypotheses: Sequence[Term] = ()
) -> Evaluator:
    """`letter` gives the value of a symbol, or of an entry of a vector, that is not data."""

    def cell(variable: Term, indices: tuple[Term, ...]) -> Term:
        name, place = str(variable), tuple(int(k) - 1 for k in indices)
        if name in data and bool(np.ndim(data[name])) == bool(place):  # w is not the column w[i].
            return sp.S(np.asarray(data[name])[place[: np.ndim(data[name])]])
        if name == "epsilon":  # Points count from 1, and ε₀ is the noise of a new one.
            return letter(sp.Symbol(f"epsilon_{indices[0]}"))
        return letter(sp.Symbol(f"{name}_{place[0]}" if place else name))

    reach = Reach([*map(sp.Integer, range(1, len(X) + 1))], is_whole=True)
    return Averager(cell, reach, count(), Randomness(hypotheses), {})


@cache
def _matrices() -> dict[str, Term]:
    design = np.vander(X, 2, increasing=True)
    orthonormal, triangle = sp.Matrix(design).QRdecomposition()
    ends = np.zeros((2, len(X)), object)
    ends[:, [0, -1]] = sp.Matrix(design[[0, -1]]).inv()
    uneven = np.diag(np.resize([1, 2], len(X)))
    factors = {"Q": np.array(orthonormal), "R": np.array(triangle)}
    return {"A": design, "Z": X**2, "V": uneven, "W": uneven, "C": ends, "x_0": [1, 43], **factors}


def _settings(theorem: Theorem) -> Iterator[tuple[str, dict[str, Term], Mapping[str, Term]]]:
    """Things to try, plainest first: a note for the reader, the data, and the letters."""
    size = len(X)
    data = {"N": size, "p": 2, "q": 1, "x": X, "y": Y, "w": np.resize([1, 2], size), **_matrices()}
    if "merged" in theorem.name:
        first = size // 2 + 1
        parts = {"N": first, "M": size - first, "u": X[first:], "v": Y[first:]}
        yield f"The first {first} people are one sample, and the rest the other.", data | parts, {}
    statements = sp.Tuple(*theorem.hypotheses, *(step.statement for step in theorem.steps))
    arrays = {str(each) for each in free(statements) if isinstance(each, ARRAYS)}
    a, b = map(_evaluator(data, sp.S), line.fitted())
    # Where the loss is level in b alone, any slope would do. The text speaks of the best one.
    is_level = sp.Tuple(*theorem.hypotheses).has(sp.Derivative)
    trial = TRIAL | {"a": a} if is_level else TRIAL
    yield " ".join(NOTES[name] for name in NOTES if name in arrays), data, trial
    yield "", data, {"a": a, "b": b}
    fitted = np.array([a * x + b for x in X])
    unmet = "The measured heights do not meet the hypothesis, so here each is replaced by its"
    yield f"{unmet} residual.", data | {"y": Y - fitted}, TRIAL
    yield f"{unmet} fitted value.", data | {"y": fitted}, TRIAL


def _case(theorem: Theorem, note: str, data: dict[str, Term], trial: Mapping[str, Term]) -> Case:
    """Letters take their trial values, but for those that the hypotheses' equations fix."""
    letters: dict[Term, Term] = {}
    symbolic = _evaluator(data, sp.S)
    equations = filter(is_equation, theorem.hypotheses)
    gaps = sp.Tuple(*(gap for equation in equations for gap in symbolic.gaps(equation) or ()))
    unknowns = sorted(gaps.free_symbols - {penalty}, key=str, reverse=True)
    solved: Term = sp.solve(gaps, unknowns) if unknowns else {}

    def value(letter: Term) -> Term:
        found = solved.get(letter, letter)
        guesses = {s: sp.Rational(str(trial.get(s.name, 1))) for s in found.free_symbols}
        if not re.fullmatch(r"epsilon_[1-9]\d*", letter.name):  # A note says what the noise is.
            letters[letter] = found.xreplace(guesses)
        return found.xreplace(guesses)

    return Case(note, _evaluator(data, value, theorem.hypotheses), letters)


def case_for(theorem: Theorem) -> Case:
    """The first setting that meets the hypotheses. Every step must then hold in it."""
    cases = (_case(theorem, *setting) for setting in _settings(theorem))
    case = next((c for c in cases if all(map(c.evaluate.holds, theorem.hypotheses))), None)
    if case is None:
        raise LookupError(f"no setting in {__file__} meets the hypotheses of {theorem.name}")
    if not all(case.evaluate.holds(step.statement) for step in theorem.steps):
        raise ArithmeticError(f"a step of {theorem.name} fails on the femur data")
    return case
