"""A row of results, as the filter writes it: the coefficients, then their `Statistics`."""

from functools import cache
from typing import Any, NamedTuple

from numeric.columns import Floats


class Statistics(NamedTuple):
    """What a fit reports beside its coefficients, or the place of each in a row."""

    rss: Any
    residual_sd: Any
    r_squared: Any
    stderr: Any  # one for each coefficient


def length(count: int) -> int:
    """Of the row of a fit with `count` coefficients."""
    return 2 * count + 3


def places(count: int) -> Statistics:
    """Where each statistic starts. Counted from the end, since old pickles hold only that part."""
    return Statistics(-count - 3, -count - 2, -count - 1, -count)


cached_places = cache(places)  # for Python; numba compiles `places` itself


def unpack(row: Floats, count: int) -> Statistics:
    """The statistics of a row or, where there is a second axis, of each group along it."""
    at = places(count)
    return Statistics(row[at.rss], row[at.residual_sd], row[at.r_squared], row[at.stderr :])


def pack(row: Floats, coef: Floats, statistics: Statistics) -> None:
    at = places(len(coef))
    row[: len(coef)], row[at.stderr :] = coef, statistics.stderr
    row[at.rss], row[at.r_squared] = statistics.rss, statistics.r_squared
    row[at.residual_sd] = statistics.residual_sd
