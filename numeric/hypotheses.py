"""F tests: of all of a fit's terms but the constant, and of those that a smaller fit lacks."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from numeric import student
from numeric.columns import nearest
from numeric.solvers import balls
from numeric.solvers.exact import Solution

# Scores have 12 digits, so a variance this far below the classical one is zero.
VANISHING = fmpq(1, 10**20)
MATCHING = fmpq(1, 2**60)  # the filter's sums have more digits than this


class FTest(NamedTuple):
    """F, the chance of so large a one if the extra terms do nothing, and its degrees of freedom."""

    f_value: float
    p_value: float
    extra_terms: int
    degrees_of_freedom: float


def overall(solution: Solution) -> FTest:
    size, constant = len(solution.model.fitted), solution.constant
    count = size if constant is None else size - 1
    if not (solution.sandwich and count):
        return by_losses(solution, solution.tss, count)
    rows = _picking(range(size), size)
    if constant is not None:  # test every direction but that of the constant
        shares = constant.entries()
        sizes = [share**2 * solution.normal[j, j] for j, share in enumerate(shares)]
        pivot = sizes.index(max(sizes))
        for row, share in zip(rows, shares, strict=True):
            row[pivot] -= share / shares[pivot]
        del rows[pivot]
    return _by_covariance(solution, fmpq_mat(rows))


def by_losses(larger: Solution, smaller_rss: fmpq, count: int) -> FTest:
    """The classical test, from how much RSS falls."""
    gain = max(smaller_rss - larger.rss, fmpq(0))
    if larger.variance is None or not count:
        return _test(math.nan, count, larger)
    if not larger.variance:
        return _test(math.inf if gain else math.nan, count, larger)
    return _test(nearest(gain / (count * larger.variance)), count, larger)


def by_terms(larger: Solution, terms: Sequence[int]) -> FTest:
    """Wald's test that some coefficients are all zero, with the fit's own covariance."""
    return _by_covariance(larger, fmpq_mat(_picking(terms, len(larger.model.fitted))))


def _picking(terms: Sequence[int], size: int) -> list[list[fmpq]]:
    return [[fmpq(1 if j == term else 0) for j in range(size)] for term in terms]


def _by_covariance(solution: Solution, rows: fmpq_mat) -> FTest:
    count, values = rows.nrows(), rows * solution.beta
    clusters = solution.sandwich.clusters if solution.sandwich else 0
    # The clusters' scores add up to zero, so they span one direction fewer than their number.
    if solution.covariance is None or solution.variance is None or 0 < clusters <= count:
        return _test(math.nan, count, solution)
    if (precision := _inverse(rows * solution.covariance * rows.transpose())) is None:
        return _test(math.nan, count, solution)
    classical = rows * solution.inverse * rows.transpose() * solution.variance
    if sum(map(mul, precision.entries(), classical.entries())) * VANISHING > 1:
        return _test(math.nan, count, solution)
    return _test(nearest((values.transpose() * precision * values)[0, 0] / count), count, solution)


def _inverse(matrix: fmpq_mat) -> fmpq_mat | None:
    """None if it is singular. An exact inverse of a hundred terms would take many minutes."""
    if matrix.nrows() > balls.FEW:
        return balls.close_inverse(matrix)
    return matrix.inv() if matrix.det() else None


def _test(f_value: float, count: int, solution: Solution) -> FTest:
    freedom = solution.error_freedom
    return FTest(f_value, student.f_p_value(f_value, count, freedom), count, freedom)


def matching_terms(smaller: Solution, larger: Solution) -> list[int] | None:
    """The coefficient of the larger fit that each one of the smaller is; None if one has none."""
    found = []
    for term in smaller.model.fitted:
        twins = (
            j
            for j, other in enumerate(larger.model.fitted)
            if is_same(smaller, term, larger, other)
        )
        if (twin := next(twins, None)) is None:
            return None
        found.append(twin)
    return found


def is_same(a: Solution, ours: int, b: Solution, theirs: int) -> bool:
    """Whether two terms have the same sums, alone and with the constant and y. Term −1 is y."""
    size = a.gram[ours, ours]
    for j, k in ((0, 0), (-1, -1), (ours, theirs)):
        if (a.gram[ours, j] - b.gram[theirs, k]) ** 2 > MATCHING**2 * size * a.gram[j, j]:
            return False
    return True
