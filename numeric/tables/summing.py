"""A table's columns as `Sums`, straight from their groups of decimal digits.

They serve as limbs in base 10^6, which spares each cell a change of base.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from numeric import limbs
from numeric.columns import Array
from numeric.merging import Sums
from numeric.model import Model
from numeric.sums import Gram
from numeric.tables.cells import Indices
from numeric.tables.values import GROUP, Values

_EXACT_ROWS = 2**53 // GROUP**2
_HELD_GROUPS = 1 << 20
_SHEET_ROUNDING = 5e-15  # Spreadsheets keep 15 digits of what they compute.


class Scaling(NamedTuple):
    """How to read a matrix of products. Matrices of one scaling add up as plain integers."""

    scales: tuple[tuple[int, int], ...]  # of each column, as ratios, which hash quickly
    layout: limbs.LimbCounts


class Part(NamedTuple):
    """The sums of some rows that have one owner."""

    owner: str
    scaling: Scaling
    rows: int
    matrix: Indices
    log_weights: float


class RunningSums:
    """The parts of one owner, added up."""

    def __init__(self) -> None:
        self._rows: Counter[Scaling] = Counter()
        self._matrices: dict[Scaling, Array] = {}
        self._log_weights: dict[Scaling, float] = defaultdict(float)

    def add(self, part: Part) -> None:
        key = part.scaling
        self._rows[key] += part.rows
        self._matrices[key] = self._matrices.get(key, 0) + part.matrix.astype(object)
        self._log_weights[key] += part.log_weights

    def sums(self, model: Model) -> Sums:
        grams = []
        for key, matrix in self._matrices.items():
            units = [fmpq(*ratio) for ratio in key.scales]
            if (count := len(model.x_names)) > 1:
                model = model._replace(roundings=tuple(map(rounding, units[:count])))
            sums, logs = key.layout.join(matrix), self._log_weights[key]
            grams.append(Gram.scaled(model, self._rows[key], sums, units, logs))
        return Sums(sum(grams[1:], grams[0]))


def rounding(scale: Fraction | fmpq | int, kind: str = "i") -> float:
    """That of one of several x, which may have been computed from another if it has decimals."""
    return _SHEET_ROUNDING if scale.denominator > 1 or kind == "f" else 0.0


def products(model: Model, columns: list[Values], owners: dict[str, Indices]) -> Iterator[Part]:
    """Sum each owner's rows of each x, y and any weights."""
    scales = tuple(column.scale.as_integer_ratio() for column in columns)
    held = sum(len(column.groups) for column in columns) * (1 + model.degree**2)
    step = min(_EXACT_ROWS, 1 + _HELD_GROUPS // held)
    for owner, rows in owners.items():
        is_all = len(rows) == len(columns[0].rough)  # Then nothing is copied.
        for start in range(0, len(rows), step):
            some = slice(start, start + step) if is_all else rows[start : start + step]
            groups = [column.groups[:, some] for column in columns]
            left, right, layout = limbs.stack(groups, model.degree, model.weighted, GROUP)
            logs = float(np.log(columns[-1].rough[some]).sum()) if model.weighted else 0.0
            # Unlike @, dot lets go of the GIL even where its result is small.
            matrix = np.dot(left, right.T).astype(np.int64)
            yield Part(owner, Scaling(scales, layout), left.shape[1], matrix, logs)
