"""Test anyone's solver."""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from hypothesis import Phase, given, seed
from hypothesis.errors import Flaky

from derive.crosschecking.oracle import Oracle, dot, length, share
from derive.crosschecking.strategies import Points, draw_examples, everyday_data, search_settings
from derive.errors import DeriveError

Solver: TypeAlias = Callable[[Any, Any], Any]

MAX_DEGREE = 5
DIGITS = 16  # in a float64
# Shrinking would end on a case that only just fails. Stop at one that fails by this factor.
PLAIN_FAILURE = 1e4
# By the step with which a result would have to be read.
LAYOUTS = {
    1: "its last coefficients are trimmed if they are zero, as by Polynomial.convert: pad them",
    -1: "its coefficients are reversed, as np.polyfit's are: put the constant first, with [::-1]",
}


@dataclass(frozen=True)
class Failure:
    """A small data set on which the solver is wrong.

    Attributes:
        broken: The properties that do not hold, or what the solver did instead of answering.
        found: What it returned, if that was a list of finite numbers of the right length.
        expected: The exact coefficients, rounded.
        allowed: How far from each of them rounding could push a sound method.
        severity: The worst error as a multiple of what is allowed.
        advice: What to change, if its main fault is the layout of its result.
    """

    x: list[float]
    y: list[float]
    broken: tuple[str, ...]
    found: list[float] | None
    expected: list[float]
    allowed: list[float]
    severity: float
    advice: str = ""

    @property
    def _worst(self) -> int:
        """The coefficient that is furthest outside its allowance."""
        triples = zip(self.found or (), self.expected, self.allowed, strict=False)
        shares = [share([abs(found - true)], [allowed]) for found, true, allowed in triples]
        return shares.index(max(shares)) if shares else 0

    def _digits(self, error: float) -> float:
        size = abs(self.expected[self._worst])
        if not error:
            return 0.0
        if not size:
            return DIGITS
        return min(max(DIGITS + math.log10(error / size), 0), DIGITS)

    @property
    def digits_lost(self) -> float:
        """Of about 16, in the worst coefficient."""
        return (
            self._digits(abs(self.found[self._worst] - self.expected[self._worst]))
            if self.found
            else DIGITS
        )

    def describe(self, name: str) -> str:
        lines = [f"broken: {cause}" for cause in self.broken]
        if self.advice:
            lines = [self.advice]
            if self.found:
                lines += [f"returned: {self.found}", f"exact:    {self.expected}"]
        elif self.found:
            sound = self._digits(self.allowed[self._worst])
            lines += [
                f"returned: {self.found}",
                f"exact:    {self.expected}",
                f"digits lost: {self.digits_lost:.0f} of {DIGITS} in coefficient {self._worst};"
                f" a sound method loses at most {math.ceil(sound)} on these data",
            ]
        test = [
            "import numpy as np",
            "",
            f"def test_{name}_on_a_hard_case():",
            f"    x = np.array({self.x})",
            f"    y = np.array({self.y})",
            f"    exact = np.array({self.expected})",
            f"    allowed = [{', '.join(f'{bound:.2g}' for bound in self.allowed)}]",
            f"    coef = np.asarray({name}(x, y))",
            "    assert coef.shape == exact.shape and np.all(abs(coef - exact) <= allowed)",
        ]
        return "\n".join([*lines, "", "To paste into a test:", "", *test])


@dataclass(frozen=True, repr=False)
class SolverReport:
    """The outcome of `crosscheck`. True if the solver passed; it prints the failure if not."""

    name: str
    examples: int
    seed: int
    failure: Failure | None

    @property
    def passed(self) -> bool:
        """Whether every answer was as accurate as a sound method's must be."""
        return self.failure is None

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        if self.failure is None:
            return f"{self.name} passed on {self.examples} data sets (seed {self.seed})"
        return f"{self.name} failed (seed {self.seed})\n{self.failure.describe(self.name)}"


def _call(solver: Solver, points: Points, count: int) -> list[float] | str:
    """The solver's coefficients, or what it did instead."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            result = solver(*map(np.array, points))
    except (Exception, SystemExit) as error:
        return f"it raised {type(error).__name__}: {error}"
    with suppress(Exception), warnings.catch_warnings(action="error"):
        coef = np.asarray(result, dtype=float)
        if coef.shape == (count,):
            return coef.tolist() if np.isfinite(coef).all() else f"it returned {coef.tolist()}"
    return f"it must return {count} real numbers, constant first, not {repr(result)[:200]}"


def _shares(oracle: Oracle, coef: list[float], allowed: list[float]) -> dict[str, float]:
    """For each property, its error as a share of what rounding in a sound method can cause."""
    residuals, slack = oracle.residuals(coef), 2 * oracle.rounding
    bulk = oracle.bulk(oracle.lengths) + oracle.misfit
    constant, *powers = (
        share([abs(float(dot(column, residuals)))], [slack * size * bulk])
        for column, size in zip(oracle.columns, oracle.lengths, strict=True)
    )
    drift = length([a - b for a, b in zip(residuals, oracle.residuals(oracle.coef), strict=True)])
    columns = "x and its powers" if len(powers) > 1 else "x"
    return {
        "the coefficients match the exact answer": share(oracle.errors(coef), allowed),
        "the residuals sum to zero": constant,
        f"the residuals are orthogonal to {columns}": max(powers),
        "the squared error is the least possible": share(
            [drift], [slack * (bulk + oracle.condition(oracle.lengths) * oracle.misfit)]
        ),
    }


def _examine(solver: Solver, points: Points, degree: int) -> Failure | None:
    oracle = Oracle(*points, degree)
    if (allowed := oracle.stable_bounds()) is None:
        return None  # No float method can be blamed here.
    expected, coef = [*map(float, oracle.coef)], _call(solver, points, degree + 1)
    if isinstance(coef, str):
        return Failure(*points, (coef,), None, expected, allowed, math.inf)
    try:
        shares = _shares(oracle, coef, allowed)
    except OverflowError:
        shares = {"the coefficients match the exact answer": math.inf}
    broken = tuple(name for name, part in shares.items() if part > 1)
    return (
        Failure(*points, broken, coef, expected, allowed, max(shares.values())) if broken else None
    )


class _Failed(Exception):
    pass


def _shrunk(
    solver: Solver, degree: int, worst: Failure, examples: int, random_seed: int
) -> Failure:
    plain, found = min(worst.severity, PLAIN_FAILURE), [worst]

    @seed(random_seed)
    @search_settings(examples, Phase.shrink)
    @given(everyday_data(degree))
    def search(points: Points) -> None:
        failure = _examine(solver, points, degree)
        # An exact answer of zero has no digits to count.
        if (
            failure
            and failure.severity >= plain
            and (all(failure.expected) or not all(worst.expected))
        ):
            found.append(failure)
            raise _Failed

    with suppress(_Failed, Flaky):
        search()
    return found[-1]


def _mended(solver: Solver, degree: int, step: int) -> Solver:
    def mended(x: Any, y: Any) -> Any:
        coef = np.asarray(solver(x, y))[::step]
        return np.pad(coef, (0, degree + 1 - len(coef)))

    return mended


def _speaks_against(before: Failure | None, after: Failure | None) -> bool:
    """Whether a new layout spoils a right result, or turns a short one into wrong numbers."""
    if after is None:
        return False
    return before is None or (before.found is None and after.found is not None)


def _advice(solver: Solver, degree: int, drawn: list[Points], found: list[Failure | None]) -> str:
    """Name the layout that mends the most data sets, if none speaks against it."""
    advice, fewest = "", sum(failure is not None for failure in found)
    for step, text in LAYOUTS.items():
        mended = [_examine(_mended(solver, degree, step), points, degree) for points in drawn]
        left = sum(failure is not None for failure in mended)
        if left < fewest and not any(map(_speaks_against, found, mended)):
            outcome = "even so, it fails on some data" if left else "then it passes"
            advice, fewest = f"{text}; {outcome}", left
    return advice


def crosscheck(
    solver: Solver, degree: int = 1, *, examples: int = 300, seed: int = 0
) -> SolverReport:
    """Test a solver against the exact answer and the proved identities.

    The tolerance of each data set comes from its conditioning: a backward-stable method passes,
    and one that loses more digits than the data force it to does not.

    Args:
        solver: Takes x and y, two float64 arrays, and returns the coefficients, constant first.
        degree: Of the polynomial that it fits, from 1 to 5.
        examples: How many data sets to try.
        seed: The same seed tries the same data sets.

    >>> crosscheck(lambda x, y: np.polyfit(x, y, 1)[::-1], examples=50).passed
    True
    """
    if not callable(solver):
        raise DeriveError(f"the solver must be a function of x and y, not {solver!r}")
    if degree not in range(1, MAX_DEGREE + 1) or examples < 1:
        raise DeriveError(f"the degree must be 1 to {MAX_DEGREE}, and examples at least 1")
    drawn = draw_examples(everyday_data(degree), examples, seed)
    found = [_examine(solver, points, degree) for points in drawn]
    failures = filter(None, found)
    worst = max(
        failures, key=lambda f: (min(f.severity, PLAIN_FAILURE), all(f.expected)), default=None
    )
    name = getattr(solver, "__name__", "")
    failure = None
    if worst:
        advice = _advice(solver, degree, drawn, found)
        failure = replace(_shrunk(solver, degree, worst, examples, seed), advice=advice)
    return SolverReport(name if name.isidentifier() else "solver", len(drawn), seed, failure)
