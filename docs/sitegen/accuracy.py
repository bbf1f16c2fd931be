"""How many digits of a slope each method gets right as x moves away from zero."""

import math
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from itertools import combinations
from statistics import median

import numpy as np

import numeric
from numeric.columns import Floats
from numeric.generated import line
from sitegen import femur

POWERS = range(16)
POINTS, TRIALS, ALL_DIGITS = 12, 11, 16


def _ours(method: str, x: Floats, y: Floats) -> float:
    return float(numeric.fit(x, y, method=method).coef[1])


SOLVERS: dict[str, Callable[[Floats, Floats], float]] = {
    **{method: partial(_ours, method) for method in numeric.METHODS},
    "generated code": lambda x, y: line.fit(x, y)[1],
    "numpy polyfit": lambda x, y: np.polyfit(x, y, 1)[0],
    "numpy lstsq": lambda x, y: np.linalg.lstsq(np.vander(x, 2), y)[0][0],
}


def true_slope(x: Floats, y: Floats) -> Fraction:
    """A weighted mean of the slopes between pairs of points, which shares no code with a solver."""
    points = zip(map(Fraction, x), map(Fraction, y), strict=True)
    steps = [(x1 - x0, y1 - y0) for (x0, y0), (x1, y1) in combinations(points, 2)]
    return Fraction(sum(dx * dy for dx, dy in steps), sum(dx * dx for dx, _ in steps))


def _digits(name: str, x: Floats, y: Floats, truth: Fraction) -> float:
    try:
        with warnings.catch_warnings(action="ignore"):
            error = abs(Fraction(SOLVERS[name](x, y)) / truth - 1)
    except ValueError:  # A refusal.
        return 0
    return max(0, -math.log10(max(error, 10**-ALL_DIGITS)))


@cache
def correct_digits() -> dict[str, list[float]]:
    """For each solver and each offset 10^power, the median over the trials."""
    random = np.random.default_rng(0)
    xs = random.uniform(0, 10, (TRIALS, POINTS))
    ys = 2 * xs + random.normal(size=xs.shape)
    table: dict[str, list[float]] = {name: [] for name in SOLVERS}
    for power in POWERS:
        cases = [(x, y, true_slope(x, y)) for x, y in zip(xs + 10**power, ys, strict=True)]
        for name, row in table.items():
            row.append(median(_digits(name, *case) for case in cases))
    return table


def shortcut_variances() -> dict[int, tuple[float, float]]:
    """The variance of the femurs at each offset, in floats: by deviations, and by the shortcut."""
    moved = {offset: femur.X + float(offset) for offset in (0, 10**3, 10**6, 10**8, 10**9)}
    return {offset: (x.var(), (x * x).mean() - x.mean() ** 2) for offset, x in moved.items()}
