"""The fitted curve about the centre of its data, where its terms do not cancel."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Array, Column, Floats, nearest, rational
from numeric.solvers.exact import Solution
from numeric.sums import root_exponent

BLOCK_VALUES = 2**17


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
            bits = root_exponent(square)
            # The centre is a short decimal, so that a summary can print it exactly.
            step = Fraction(10) ** (bits * 30103 // 100000)
            self.centres.append(round(Fraction(int(mean.p), int(mean.q)) / step) * step)
            self.units.append(Fraction(2) ** bits)
        full = model.expansion([*map(rational, self.centres)], [*map(rational, self.units)])
        first = model.fitted.start
        self.basis = fmpq_mat([row[first:] for row in full.tolist()[first:]])

    @cached_property
    def beta(self) -> fmpq_mat:
        return self.basis.transpose() * self.solution.beta

    @cached_property
    def inverse(self) -> fmpq_mat:
        return self.basis.transpose() * self.solution.inverse * self.basis

    @cached_property
    def values(self) -> "Form":
        """The curve, to 13 digits or better."""
        return Form(self, self.beta.transpose(), lambda terms, beta: beta[0] @ terms, 2**8)

    @cached_property
    def leverages(self) -> "Form":
        """The variance of `values` as a multiple of the variance of y's mean, to 9 digits."""
        inverse = self.inverse * self.solution.gram[0, 0]
        return Form(self, inverse, lambda terms, h: (h @ terms * terms).sum(axis=0), 2**20)


class Form:
    """A function of the terms, in floats; again in rationals where `slack` to 1 cancels."""

    def __init__(
        self, curve: Curve, matrix: fmpq_mat, apply: Callable[[Array, Array], Any], slack: int
    ) -> None:
        self.model, self.centres, self.units = curve.model, curve.centres, curve.units
        self.apply, self.slack = apply, slack
        numerators, self.denominator = matrix.numer_denom()
        self.numerators = np.array(numerators.tolist(), dtype=object)
        self.floats = np.array([[*map(nearest, row)] for row in matrix.tolist()])

    @np.errstate(all="ignore")
    def __call__(self, columns: list[Column]) -> Floats:
        result = np.empty(len(columns[0].values))
        size = BLOCK_VALUES // self.model.width
        for start in range(0, len(result), size):
            parts = [column.part(slice(start, start + size)) for column in columns]
            frames = list(zip(parts, self.centres, self.units, strict=True))
            terms = self._terms([x.minus(centre) / nearest(unit) for x, centre, unit in frames])
            values = self.apply(terms, self.floats)
            sizes = self.apply(np.abs(terms, out=terms), np.abs(self.floats) / self.slack)
            doubt = ~(sizes - np.abs(values) <= 0)  # so written that an overflow is in doubt too
            for x in parts:
                if x.flaws is not None and (flawed := ~np.isfinite(x.flaws)).any():
                    values[flawed], doubt[flawed] = np.nan, False
            if (rows := np.flatnonzero(doubt)).size:
                ts = [
                    (x.part(rows).rationals() - rational(centre)) / rational(unit)
                    for x, centre, unit in frames
                ]
                exact = self.apply(self._terms(ts), self.numerators) / self.denominator
                values[rows] = [*map(nearest, exact)]
            result[start : start + size] = values
        return result

    def _terms(self, ts: list[Array]) -> Array:
        terms = np.empty((self.model.width, len(ts[0])), ts[0].dtype)
        terms[0] = 1
        for row, (j, k) in enumerate(self.model.powers, 1):
            np.multiply(terms[row - 1 if k > 1 else 0], ts[j], out=terms[row])
        return terms[self.model.fitted.start :]
