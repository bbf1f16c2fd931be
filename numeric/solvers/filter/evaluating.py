"""Run the kernels on a curve's linear forms, at many points."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Column, Floats, nearest, rational
from numeric.model import Model
from numeric.solvers.filter import EVALUATE, PILOT, SHIFT, SQUARES, feeding
from numeric.solvers.filter.loading import loader

MANY_POINTS = 2000  # fewer take less time than preparing the kernels does
FAR = 1000  # units from zero, past which a column is shifted, lest its terms cancel
RANGE = 2.0**400  # of the coefficients, within which no underflow matters


class Frame(NamedTuple):
    """A column is counted as t = (x − centre) / unit."""

    centre: Fraction
    unit: Fraction


class CurveEvaluator:
    """For a matrix with a column for each fitted term in t, and then any for y."""

    def __init__(self, model: Model, frames: Sequence[Frame], matrix: fmpq_mat) -> None:
        self.model, self.frames, self.matrix = model, frames, matrix
        self.prepared: dict[Any, tuple[Floats, Floats] | None] = {}

    def __call__(self, columns: list[Column], squared: bool) -> Floats | None:
        """A row for each form, or one of the sum of their squares; None if the kernels cannot.

        A point's values have 15 digits of the largest, or else its first is NaN.
        """
        model, rows, count = self.model, len(columns[0].values), self.matrix.nrows()
        if rows < MANY_POINTS or not model.degree or any(c.values.dtype.hasobject for c in columns):
            return None
        if not (kernel := loader.get(1e-8 * rows * model.width)):
            return None
        if (kinds := tuple((c.scale, c.values.dtype.kind) for c in columns)) not in self.prepared:
            self.prepared[kinds] = self._prepare(columns)
        if (prepared := self.prepared[kinds]) is None:
            return None
        shape = np.array([len(model.x_names), model.degree, 0, 0], np.float64)
        out = np.empty((1 if squared else count, rows))

        def evaluate(_: int, part: slice) -> None:
            table = tuple(feeding.with_gaps(column.part(part)) for column in columns)
            job = shape, np.full((1, 1), float(part.start)), table, out, *prepared
            if kernel(SQUARES if squared else EVALUATE, job) < 0:
                raise MemoryError

        threads = feeding.threads_for(4 * rows * model.width * count)
        feeding.spread(evaluate, rows, -(-rows // threads // 2), threads)
        return out

    def _prepare(self, columns: list[Column]) -> tuple[Floats, Floats] | None:
        """The forms in the columns' own numbers less a shift, as pairs; and the plan of shifts."""
        model, count = self.model, len(self.model.x_names)
        plan, offsets, gains = np.zeros((3, model.width + 1)), [], []
        for place, (column, (centre, unit)) in enumerate(zip(columns, self.frames, strict=True)):
            target = centre / column.scale if model.degree > 1 or abs(centre) > FAR * unit else 0
            shift = nearest(target if column.values.dtype.kind == "f" else round(target))
            if not abs(shift) < RANGE:
                return None
            plan[(SHIFT, place + 1) if place < count else (PILOT, 0)] = shift
            offsets.append(rational((Fraction(shift) * column.scale - centre) / unit))
            gains.append(rational(column.scale / unit))
        rows = model.expansion(offsets, gains).tolist()[model.fitted.start :]
        if len(columns) > count:
            rows = [[*row, fmpq(0)] for row in rows]
            rows.append([offsets[-1], *[fmpq(0)] * (model.width - 1), gains[-1]])
        entries = (self.matrix * fmpq_mat(rows)).entries()
        highs = [*map(nearest, entries)]
        if not all(1 / RANGE < abs(h) < RANGE for h, e in zip(highs, entries, strict=True) if e):
            return None
        lows = [nearest(entry - rational(high)) for entry, high in zip(entries, highs, strict=True)]
        return np.array([highs, lows]).reshape(2, self.matrix.nrows(), -1), plan
