"""The generated code, every solver and numpy's, against the oracle and against each other."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import comb, ulp
from typing import Any, NamedTuple

import numpy as np

import numeric
from derive.crosschecking.identities import identities
from derive.crosschecking.oracle import Oracle, share
from derive.crosschecking.strategies import Points, draw_examples, hard_data
from numeric.generated import line, quadratic

GENERATED = {1: line.fit, 2: quadratic.fit}
MODELS = {1: "line", 2: "quadratic"}


@dataclass
class Tally:
    """One solver on one model, or one identity.

    Attributes:
        judged: The data sets on which its error bound says something.
        worst: Its largest error as a share of that bound; None for an identity.
        failure: The first data set on which it was wrong, or refused without cause.
    """

    subject: str
    model: str
    judged: int = 0
    worst: float | None = None
    failure: Points | None = None

    def add(self, points: Points, passed: bool, part: float | None = None) -> None:
        self.judged += 1
        self.worst = None if part is None else max(self.worst or 0.0, part)
        self.failure = self.failure or (None if passed else points)


class Comparison(NamedTuple):
    """The outcome of `compare_solvers`: `examples` data sets for each model."""

    rows: list[Tally]
    examples: int
    seed: int

    @property
    def passed(self) -> bool:
        return not any(row.failure for row in self.rows)


def generated_bounds(points: Points, degree: int) -> list[float] | None:
    """Generated code is stable about the first x, and then shifts its coefficients back."""
    origin = abs(points[0][0])
    shifted = Oracle(*points, degree, origin=points[0][0])
    if (bounds := shifted.stable_bounds()) is None:
        return None
    bounds = [
        b + shifted.rounding * abs(float(c)) for b, c in zip(bounds, shifted.coef, strict=True)
    ]
    return [
        sum(comb(m, k) * origin ** (m - k) * bounds[m] for m in range(k, degree + 1))
        for k in range(degree + 1)
    ]


def _solvers(
    points: Points, degree: int, oracle: Oracle
) -> Iterator[tuple[str, Callable[[], Any], list[float] | None]]:
    """Each solver's name, its call, and the bounds that its kind of method must keep."""
    x, y = map(np.array, points)

    def method(name: str) -> Callable[[], Any]:
        return lambda: numeric.fit(x, y, degree, method=name).coef

    powers_of_two = [2.0 ** (k * int(np.frexp(abs(x).max())[1])) for k in range(degree + 1)]
    design = np.vander(x, degree + 1, increasing=True)
    yield "generated code", lambda: GENERATED[degree](x, y), generated_bounds(points, degree)
    yield "qr", method("qr"), oracle.stable_bounds()
    yield "svd", method("svd"), oracle.normwise_bounds(powers_of_two)
    yield "normal", method("normal"), oracle.squared_bounds()
    yield "sums", method("sums"), oracle.squared_bounds()
    yield (
        "numpy.polyfit",
        lambda: np.polyfit(x, y, degree)[::-1],
        oracle.normwise_bounds(oracle.lengths),
    )
    yield (
        "numpy.linalg.lstsq",
        lambda: np.linalg.lstsq(design, y)[0],
        oracle.normwise_bounds([1.0] * (degree + 1)),
    )


def outcomes(points: Points, degree: int) -> Iterator[tuple[str, bool, float | None]]:
    """For each solver or identity that can be judged here: its name, its verdict, its share."""
    oracle = Oracle(*points, degree)
    try:
        exact = numeric.fit(*points, degree).coef.tolist()
    except numeric.FitError:  # Right only where x varies by little more than its own rounding.
        yield "exact", oracle.stable_bounds() is None, 0.0
    else:
        rounded = [*map(float, oracle.coef)]
        yield "exact", exact == rounded, share(oracle.errors(exact), [ulp(c) / 2 for c in rounded])
    answers = {}
    for name, call, bounds in _solvers(points, degree, oracle):
        if bounds is None:
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                coef = call()
        except ValueError:
            yield name, False, 0.0
            continue
        answers[name] = coef, np.array(bounds)
        generated, slack = answers.get("generated code", answers[name])
        part = share(oracle.errors(coef), bounds)
        yield name, part <= 1 and bool(all(abs(coef - generated) <= slack + bounds)), part
    # It proves theorems, which a test of someone's solver should not wait for.
    from derive.crosschecking.diagnostics import diagnostics
    from derive.crosschecking.uncertainty import uncertainties

    verdicts: dict[str, bool] = {}
    with suppress(numeric.FitError):
        verdicts |= identities(points) if degree == 1 else {}
        verdicts |= uncertainties(points, degree)
        for name, holds in diagnostics(points, degree):
            verdicts[name] = verdicts.get(name, True) and bool(holds)
    yield from ((name, holds, None) for name, holds in verdicts.items())


def compare_solvers(examples: int = 200, seed: int = 0) -> Comparison:
    """Run the generated code, every method of `numeric.fit` and numpy's solvers on hard data."""
    rows: dict[tuple[str, int], Tally] = {}
    for degree, model in MODELS.items():
        for points in draw_examples(hard_data(degree), examples, seed):
            for name, passed, part in outcomes(points, degree):
                rows.setdefault((name, degree), Tally(name, model)).add(points, passed, part)
    return Comparison(sorted(rows.values(), key=lambda row: row.worst is None), examples, seed)
