"""The fitted curve about the centre of its data, where its terms do not cancel."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Array, Column, Floats, nearest
from numeric.solvers.exact import Solution
from numeric.sums import rational

BLOCK_VALUES = 2**16
rounded = np.vectorize(nearest, otypes=[np.float64])


class Curve:
    """A solution rewritten in t = (x − centre) / unit, for each column."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.model = solution, solution.model
        gram, model = solution.gram, solution.model
        self.centres, self.units = [], []
        for j in range(1, len(model.x_names) + 1):
            centred = model.intercept and model.degree
            mean = gram.mean(j) if centred else fmpq(0)
            square = gram.covariance(j, j) if centred else gram[j, j] / gram[0, 0]
            bits = square.p.bit_length() - square.q.bit_length()
            bits = (bits - (square < fmpq(2) ** bits)) // 2  # ⌊log₂ σ⌋
            # The centre is a short decimal, so that a summary can print it exactly.
            step = Fraction(10) ** (bits * 30103 // 100000)
            self.centres.append(round(Fraction(int(mean.p), int(mean.q)) / step) * step)
            self.units.append(Fraction(2) ** bits)
        full = model.expansion([*map(rational, self.centres)], [*map(rational, self.units)])
        first = model.fitted.start
        self.basis = fmpq_mat([row[first:] for row in full.tolist()[first:]])

    @cached_property
    def beta(self) -> Array:
        return np.array((self.basis.transpose() * self.solution.beta).entries(), dtype=object)

    @cached_property
    def inverse(self) -> Array:
        return np.array(
            (self.basis.transpose() * self.solution.inverse * self.basis).tolist(), dtype=object
        )

    def values(self, columns: list[Column]) -> Floats:
        """The curve at each row, to 13 digits or better."""
        return self._evaluate(columns, self.beta, lambda terms, beta: beta @ terms, 2**8)

    def leverages(self, columns: list[Column]) -> Floats:
        """The variance of `values` as a multiple of the variance of y's mean, to 10 digits."""
        inverse = self.inverse * self.solution.gram[0, 0]
        return self._evaluate(columns, inverse, lambda t, h: (h @ t * t).sum(axis=0), 2**16)

    @np.errstate(all="ignore")
    def _evaluate(
        self, columns: list[Column], exact: Array, form: Callable[[Array, Array], Any], slack: int
    ) -> Floats:
        """Evaluate in floats, and again in rationals where more than `slack` to 1 cancelled."""
        result, floats = np.empty(len(columns[0].values)), rounded(exact)
        size = BLOCK_VALUES // self.model.width
        for start in range(0, len(result), size):
            rows = slice(start, start + size)
            parts = [column.part(rows) for column in columns]
            frames = list(zip(parts, self.centres, self.units, strict=True))
            terms = self._terms([x.minus(centre) / nearest(unit) for x, centre, unit in frames])
            values = form(terms, floats)
            # Written so that an overflow is in doubt as well.
            doubt = ~(form(np.abs(terms), np.abs(floats)) / slack - np.abs(values) <= 0)
            for x in parts:
                if x.flaws is not None and (flawed := ~np.isfinite(x.flaws)).any():
                    values[flawed], doubt[flawed] = np.nan, False
            if doubt.any():
                ts = [
                    (np.array([*map(rational, x.part(doubt).fractions())]) - rational(centre))
                    / rational(unit)
                    for x, centre, unit in frames
                ]
                values[doubt] = rounded(form(self._terms(ts), exact))
            result[rows] = values
        return result

    def _terms(self, ts: list[Array]) -> Array:
        terms = np.ones((self.model.width, len(ts[0])), ts[0].dtype)
        for row, (j, k) in enumerate(self.model.powers, 1):
            terms[row] = ts[j] if k == 1 else terms[row - 1] * ts[j]
        return terms[self.model.fitted.start :]
