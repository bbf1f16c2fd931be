"""Covariances of the coefficients that assume no common variance, or no independence in a cluster.

Each is G⁻¹·M·G⁻¹, with G the Gram matrix of the terms and M that of the rows' or clusters' scores.
"""

from collections.abc import Callable

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Array, Column, Floats, rational
from numeric.curve import Curve
from numeric.errors import FitError
from numeric.influence import leave_one_out
from numeric.inputs import Data
from numeric.solvers.exact import Sandwich, Solution
from numeric.sums import Gram

BLOCK_VALUES = 2**19


class LoneRowError(FitError):
    """A row of leverage 1, for which HC3 is undefined."""

    CAUSE = 'alone decides a coefficient (its leverage is 1), so HC3 is undefined; "hc1" is not'

    def __init__(self, index: int) -> None:
        super().__init__(index)
        self.index = index

    def __str__(self) -> str:
        return f"the row at index {self.index} {self.CAUSE}"


def robust(curve: Curve, data: Data, errors: str, summed: Callable[[Data], Gram]) -> Sandwich:
    """HC1 or HC3. M is a Gram matrix with positive weights, so it has all the residuals' digits."""
    solution, rows = curve.solution, data.rows_of(curve.solution.gram.n)
    given = rows.columns[: len(rows.model.x_names) + 1]
    if errors == "hc1":
        residuals, factor = curve.residuals(given), fmpq(solution.gram.n, solution.freedom)
    else:
        residuals, factor = leave_one_out(curve, rows), fmpq(1)
        if (lone := np.flatnonzero(np.isnan(residuals))).size:
            raise LoneRowError(int(np.flatnonzero(data.usable())[lone[0]]))
    scores, unit = _scores(residuals, rows)
    model = solution.model._replace(weighted=True, absolute=False)
    gram = summed(Data(model, [*given, Column("weights", scores**2)], False))
    meat = Solution(gram).part(model.fitted, model.fitted)
    covariance = solution.inverse * meat * solution.inverse * (factor * unit**2)
    return Sandwich(errors, 0, tuple(covariance.entries()))


def clustered(curve: Curve, data: Data, labels: Array) -> Sandwich:
    """With the factor G/(G − 1) · (n − 1)/(n − p), for G clusters. Each usable row has a label."""
    solution, rows = curve.solution, data.rows_of(curve.solution.gram.n)
    count = np.count_nonzero(np.bincount(labels))
    if count < 2:
        raise FitError("clustered errors need at least 2 clusters, and all rows are in one")
    width = len(rows.model.x_names)
    scores, unit = _scores(curve.residuals(rows.columns[: width + 1]), rows)
    # Scores cancel within a cluster, so they are summed where no term can hide another.
    sums = np.zeros((len(solution.model.fitted), labels.max() + 1))
    size = max(BLOCK_VALUES // len(sums), 4096)
    for start in range(0, rows.rows, size):
        part = slice(start, start + size)
        terms = curve.whitened([column.part(part) for column in rows.columns[:width]])
        for total, term in zip(sums, terms * scores[part], strict=True):
            np.add.at(total, labels[part], term)
    triangle = np.asarray(np.linalg.qr(sums.T, mode="r"))
    root = fmpq_mat([[*map(rational, row)] for row in triangle.tolist()])
    half = root * curve.whitened.matrix * curve.inverse_basis * (unit / solution.gram[0, 0])
    factor = fmpq(int(count), int(count) - 1) * fmpq(solution.gram.n - 1, solution.freedom)
    return Sandwich("clustered", int(count), tuple((half.transpose() * half * factor).entries()))


def _scores(residuals: Floats, rows: Data) -> tuple[Floats, fmpq]:
    """Each weight times its residual, in a unit that keeps their squares within the floats."""
    scores, unit = _in_range(residuals)
    if rows.model.weighted:
        roots, root_unit = _in_range(np.asarray(rows.root_weights()))
        scores, rest = _in_range(scores * roots * roots)
        unit *= root_unit**2 * rest
    return scores, unit


def _in_range(values: Floats) -> tuple[Floats, fmpq]:
    if not np.isfinite(largest := max(values.max(), -values.min())):
        raise FitError("the residuals are too large for floats, so rescale y")
    exponent = int(np.frexp(largest)[1])
    return np.ldexp(values, -exponent), fmpq(2) ** exponent
