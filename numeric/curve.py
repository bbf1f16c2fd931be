"""The fitted curve about the centre of its data, where its terms do not cancel."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Array, Column, Floats, nearest, rational, rounded
from numeric.solvers.exact import Solution
from numeric.sums import root_exponent

BLOCK_VALUES = 2**17
RANGE = 2.0**900  # units and coefficients stay this far within the floats, or rationals are used
FLOOR = 2.0**-100  # within that range, underflow moves no term by 2⁻⁷⁰ of this
# Each kind of float to try, with its unit roundoff. Some machines have no longer one.
ROUNDOFF: dict[Any, float] = {np.float64: 2.0**-53}
if np.finfo(np.longdouble).nmant >= 63:
    ROUNDOFF[np.longdouble] = 2.0**-64


class Curve:
    """A solution rewritten in t = (x − centre) / unit, for each column."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.model = solution, solution.model
        gram, model = solution.gram, solution.model
        self.centres, self.units = [], []
        for j in range(1, len(model.x_names) + 1):
            centred = model.intercept and model.degree > 0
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
        matrix = self.beta.transpose()
        return Form(self, matrix, lambda terms, beta: beta[0] @ terms, order=1, digits=13)

    @cached_property
    def leverages(self) -> "Form":
        """The variance of `values` as a multiple of the variance of y's mean, to 9 digits."""
        inverse = self.inverse * self.solution.gram[0, 0]
        return Form(self, inverse, lambda t, h: (h @ t * t).sum(axis=0), order=2, digits=9)


class Form:
    """A linear or quadratic form in the terms, right to some digits at every point.

    It is found in floats, then in long doubles where too much cancels, then in rationals.
    """

    def __init__(
        self,
        curve: Curve,
        matrix: fmpq_mat,
        apply: Callable[[Array, Array], Any],
        order: int,
        digits: int,
    ) -> None:
        self.model, self.centres, self.units = curve.model, curve.centres, curve.units
        self.matrix, self.apply = matrix, apply
        # A power takes five roundings for each t and one for each product, and the sum one a term.
        roundings = order * (6 * self.model.degree + self.model.width) + 2
        self.growth = roundings * 10.0**digits
        sizes = [abs(nearest(value)) for value in (*self.units, *matrix.entries()) if value]
        self.kinds = [*ROUNDOFF] if all(1 / RANGE < size < RANGE for size in sizes) else []
        self.matrices: dict[Any, Array] = {}

    @np.errstate(all="ignore")
    def __call__(self, columns: list[Column]) -> Floats:
        result = np.full(len(columns[0].values), np.nan)
        size = BLOCK_VALUES // self.model.width
        for start in range(0, len(result), size):
            block = slice(start, start + size)
            self._fill(result[block], [column.part(block) for column in columns])
        return result

    def _fill(self, result: Floats, columns: list[Column]) -> None:
        doubt = np.ones(len(result), bool)
        for column in columns:
            if column.flaws is not None:
                doubt &= np.isfinite(column.flaws)
        for kind in [*self.kinds, None]:
            if not (count := np.count_nonzero(doubt)):
                return
            rows = slice(None) if count == len(doubt) else np.flatnonzero(doubt)
            parts = [column.part(rows) for column in columns]
            if kind is None:
                result[rows] = self._exactly(parts)
            else:
                result[rows], doubt[rows] = self._in_floats(parts, kind)

    def _in_floats(self, columns: list[Column], kind: Any) -> tuple[Array, Array]:
        """The values, and which of them may lack their digits."""
        if kind not in self.matrices:
            rows = self.matrix.tolist()
            self.matrices[kind] = np.array([[rounded(v, kind) for v in row] for row in rows])
        matrix = self.matrices[kind]
        frames = zip(columns, self.centres, self.units, strict=True)
        terms = self._terms([x.minus(centre, kind) / nearest(unit) for x, centre, unit in frames])
        values = self.apply(terms, matrix)
        weights = np.abs(matrix) * (self.growth * ROUNDOFF[kind])
        least = self.apply(np.abs(terms, out=terms), weights)
        least += FLOOR * np.abs(matrix).sum()
        return values, ~((np.abs(values) >= least) & np.isfinite(values))

    @cached_property
    def _integers(self) -> tuple[Array, Any]:
        numerators, denominator = self.matrix.numer_denom()
        return np.array(numerators.tolist(), dtype=object), denominator

    def _exactly(self, columns: list[Column]) -> list[float]:
        frames = zip(columns, self.centres, self.units, strict=True)
        ts = [(x.rationals() - rational(centre)) / rational(unit) for x, centre, unit in frames]
        numerators, denominator = self._integers
        return [*map(nearest, self.apply(self._terms(ts), numerators) / denominator)]

    def _terms(self, ts: list[Array]) -> Array:
        terms = np.empty((self.model.width, len(ts[0])), ts[0].dtype)
        terms[0] = 1
        for row, (j, k) in enumerate(self.model.powers, 1):
            np.multiply(terms[row - 1 if k > 1 else 0], ts[j], out=terms[row])
        return terms[self.model.fitted.start :]
