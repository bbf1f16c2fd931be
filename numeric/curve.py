"""The fitted curve about the centre of its data, where its terms do not cancel."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Array, Column, Floats, nearest, quotient, quotients, rational
from numeric.solvers.exact import Solution
from numeric.solvers.filter.evaluating import CurveEvaluator, Frame
from numeric.solvers.refining import whitener
from numeric.sums import nearest_root, root_exponent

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
        self.centres: list[Fraction] = []
        self.units: list[Fraction] = []
        for j in range(1, len(model.x_names) + 1):
            centred = model.intercept and model.degree > 0
            mean = gram.mean(j) if centred else fmpq(0)
            square = gram.covariance(j, j) if centred else gram[j, j] / gram[0, 0]
            bits = root_exponent(square)
            # The centre is a short decimal, so that a summary can print it exactly.
            step = Fraction(10) ** (bits * 30103 // 100000)
            self.centres.append(round(Fraction(int(mean.p), int(mean.q)) / step) * step)
            self.units.append(Fraction(2) ** bits)

    @cached_property
    def basis(self) -> fmpq_mat:
        """Writes the raw terms in those of t."""
        return self._expansion(self.centres, self.units)

    @cached_property
    def inverse_basis(self) -> fmpq_mat:
        offsets = [-centre / unit for centre, unit in zip(self.centres, self.units, strict=True)]
        return self._expansion(offsets, [1 / unit for unit in self.units])

    def _expansion(self, centres: list[Fraction], units: list[Fraction]) -> fmpq_mat:
        full = self.model.expansion([*map(rational, centres)], [*map(rational, units)])
        return full if self.model.intercept else fmpq_mat([row[1:] for row in full.tolist()[1:]])

    @cached_property
    def beta(self) -> fmpq_mat:
        return self.basis.transpose() * self.solution.beta

    def values(self, columns: list[Column]) -> Floats:
        """The curve, to 13 digits or better."""
        values: Floats = self._values(columns)[0]
        return values

    def residuals(self, columns: list[Column]) -> Floats:
        """y less the curve, to 14 digits or better. It takes y after the columns of x."""
        residuals: Floats = self._residuals(columns)[0]
        return residuals

    def spreads(self, columns: list[Column]) -> Floats:
        """tᵀG⁻¹t for the terms t of each point, times Σw: 1 at the centre of the data."""
        spreads: Floats = self.whitened(columns, squared=True)[0]
        return spreads

    @cached_property
    def _values(self) -> "Form":
        return Form(self, self.beta.transpose(), digits=13)

    @cached_property
    def _residuals(self) -> "Form":
        gram, parts = self.solution.gram, [-value for value in self.beta.entries()]
        centre = Fraction(0)
        if self.model.intercept and math.isfinite(mean := nearest(gram.mean(-1))):
            centre = Fraction(mean)
            parts[0] += rational(centre)
        unit = Fraction(2) ** root_exponent(self.solution.tss / gram[0, 0])
        return Form(self, fmpq_mat([[*parts, rational(unit)]]), digits=14, y=Frame(centre, unit))

    @cached_property
    def whitened(self) -> "Form":
        """The terms in a basis that is orthonormal on average over the rows of the fit."""
        gram = self.inverse_basis * self.solution.normal * self.inverse_basis.transpose()
        return Form(self, whitener(gram / self.solution.gram[0, 0]), digits=13)

    def errors(self, columns: list[Column]) -> Floats:
        """The standard error of `values`, to 9 digits."""
        solution = self.solution
        if solution.sandwich:
            unit, form = self._robust_variances
            variances = np.maximum(form(columns)[0], 0)
        else:
            unit, variances = solution.deviation(1 / solution.gram[0, 0]), self.spreads(columns)
        errors: Floats = unit * np.sqrt(variances)
        return errors

    @cached_property
    def _robust_variances(self) -> tuple[float, "Form"]:
        """A standard error, and the variance of `values` as a multiple of its square."""
        assert self.solution.covariance is not None
        matrix = self.basis.transpose() * self.solution.covariance * self.basis
        size = matrix[0, 0] if matrix[0, 0] else fmpq(1)
        return nearest_root(size), Form(self, matrix / size, digits=9, order=2)


class Form:
    """Linear forms in the terms, or one quadratic form, right to some digits at every point.

    It is found by the kernels or in floats, then in long doubles where too much cancels, then in
    integers. The digits of several linear forms are those of the largest.
    """

    def __init__(
        self, curve: Curve, matrix: fmpq_mat, digits: int, order: int = 1, y: Frame | None = None
    ) -> None:
        self.model, self.matrix, self.order = curve.model, matrix, order
        self.frames = [*map(Frame, curve.centres, curve.units), *([y] if y else [])]
        # A power takes five roundings for each t and one for each product, and the sum one a term.
        terms = self.model.width + 1 if y else self.model.width
        roundings = order * (6 * max(self.model.degree, 1) + terms) + 2
        self.growth = roundings * 10.0**digits
        self.matrices: dict[Any, Array] = {}
        sizes = np.abs(self._rounded(np.float64))[self._integers[0] != 0].tolist()
        sizes += [nearest(frame.unit) for frame in self.frames]
        self.kinds = [*ROUNDOFF] if 1 / RANGE < min(sizes) <= max(sizes) < RANGE else []
        self.evaluator = CurveEvaluator(self.model, self.frames, matrix)

    def __call__(self, columns: list[Column], squared: bool = False) -> Floats:
        """A row of values for each form, or one of the sum of their squares. A gap gives NaN."""
        rows, result = len(columns[0].values), None
        if self.order == 1:
            result = self.evaluator(columns, squared)
        if result is None:
            count = self.matrix.nrows() if self.order == 1 and not squared else 1
            result, doubts = np.empty((count, rows)), None
        else:
            rows = len(doubts := np.flatnonzero(np.isnan(result[0])))
        size = max(BLOCK_VALUES // self.model.width, 1024)
        for start in range(0, rows, size):
            part = slice(start, start + size) if doubts is None else doubts[start : start + size]
            values = self._block([column.part(part) for column in columns])
            result[:, part] = np.einsum("ij,ij->j", values, values) if squared else values
        return result

    def _apply(self, terms: Array, matrix: Array) -> Array:
        values: Array = np.dot(matrix, terms)
        return values if self.order == 1 else (values * terms).sum(axis=0, keepdims=True)

    @np.errstate(all="ignore")
    def _block(self, columns: list[Column]) -> Floats:
        if self.kinds:
            result, doubt = self._in_floats(columns, self.kinds[0])
        else:
            doubt = np.ones(len(columns[0].values), bool)
            result = np.empty((self.matrix.nrows() if self.order == 1 else 1, len(doubt)))
        rows = np.flatnonzero(doubt)
        for column in columns:
            if column.flaws is not None:
                # A gap in floats is a NaN, which is in doubt already.
                among = rows if column.values.dtype.kind == "f" else np.arange(len(doubt))
                gaps = among[~np.isfinite(column.flaws[among])]
                result[:, gaps], doubt[gaps] = np.nan, False
        for kind in [*self.kinds[1:], None]:
            if not len(rows := np.flatnonzero(doubt)):
                break
            parts = [column.part(rows) for column in columns]
            if kind is None:
                result[:, rows] = self._exactly(parts)
            else:
                result[:, rows], doubt[rows] = self._in_floats(parts, kind)
        return result

    def _in_floats(self, columns: list[Column], kind: Any) -> tuple[Array, Array]:
        """The values, and which points may lack their digits."""
        matrix = self._rounded(kind)
        frames = zip(columns, self.frames, strict=True)
        terms = self._terms([x.minus(centre, kind) / nearest(unit) for x, (centre, unit) in frames])
        values = self._apply(terms, matrix)
        weights = np.abs(matrix) * (self.growth * ROUNDOFF[kind])
        if self.order == 1:
            weights = weights.max(axis=0, keepdims=True)
        least = self._apply(np.abs(terms, out=terms), weights)[0]
        least += FLOOR * np.abs(matrix).sum()
        largest = np.abs(values).max(axis=0)
        return values, ~((largest >= least) & np.isfinite(largest))

    def _rounded(self, kind: Any) -> Array:
        if kind not in self.matrices:
            numerators, denominator = self._integers
            matrix, is_used = np.zeros(numerators.shape, kind), numerators != 0
            matrix[is_used] = quotients(numerators[is_used].tolist(), denominator, kind)
            self.matrices[kind] = matrix
        return self.matrices[kind]

    @cached_property
    def _integers(self) -> tuple[Array, int]:
        numerators, denominator = self.matrix.numer_denom()
        return np.array([[*map(int, r)] for r in numerators.tolist()], object), int(denominator)

    def _exactly(self, columns: list[Column]) -> list[list[float]]:
        tops, bottoms = [], []
        for column, (centre, unit) in zip(columns, self.frames, strict=True):
            whole, denominator = column.integers()
            step, start = Fraction(1, denominator) / unit, centre / unit
            common = math.lcm(step.denominator, start.denominator)
            tops.append(whole * int(step * common) - int(start * common))
            bottoms.append(np.array([common], object))
        scales = self._terms(bottoms)
        common = math.lcm(*scales.flat)
        numerators, denominator = self._integers
        values = self._apply(self._terms(tops) * (common // scales), numerators)
        denominator *= common**self.order
        return [[quotient(value, denominator) for value in row] for row in values.tolist()]

    def _terms(self, ts: list[Array]) -> Array:
        """The fitted terms, and then any y."""
        width, count = self.model.width, len(self.model.x_names)
        terms = np.empty((width + len(ts) - count, len(ts[0])), ts[0].dtype)
        terms[0] = 1
        for row, (j, k) in enumerate(self.model.powers, 1):
            np.multiply(terms[row - 1 if k > 1 else 0], ts[j], out=terms[row])
        if len(ts) > count:
            terms[width] = ts[count]
        return terms[self.model.fitted.start :]
