"""A table's columns as `Sums`, straight from their groups of decimal digits.

They serve as limbs in base 10^6, which spares each cell a change of base.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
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

    def sums(self, model: Model, n: int, matrix: Array, log_weights: float) -> Sums:
        if (count := len(model.x_names)) > 1:
            roundings = (rounding(Fraction(*ratio)) for ratio in self.scales[:count])
            model = model._replace(roundings=tuple(roundings))
        units = [fmpq(*ratio) for ratio in self.scales]
        return Sums(Gram.scaled(model, n, self.layout.join(matrix), units, log_weights))


class Part(NamedTuple):
    """The sums of some rows that have one owner."""

    owner: int
    scaling: Scaling
    rows: int
    matrix: Indices
    log_weights: float


def rounding(scale: Fraction | int, kind: str = "i") -> float:
    """That of one of several x, which may have been computed from another if it has decimals."""
    return _SHEET_ROUNDING if scale.denominator > 1 or kind == "f" else 0.0


def products(model: Model, columns: list[Values], rows: Indices, owners: Indices) -> Iterator[Part]:
    """Sum these rows of each x, y and any weights, apart for each run of equal `owners`."""
    scales = tuple(column.scale.as_integer_ratio() for column in columns)
    held = sum(len(column.groups) for column in columns) * (1 + model.degree**2)
    step = min(_EXACT_ROWS, 1 + _HELD_GROUPS // held)
    is_all = np.array_equal(rows, np.arange(len(columns[0].rough)))  # Then nothing is copied.
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        some, whose = part if is_all else rows[part], owners[part]
        groups = [column.groups[:, some] for column in columns]
        left, right, layout = limbs.stack(groups, model.degree, model.weighted, GROUP)
        scaling = Scaling(scales, layout)
        logs = np.log(columns[-1].rough[some]) if model.weighted else np.zeros(0)
        cuts = np.flatnonzero(whose[1:] != whose[:-1]) + 1
        for a, b in pairwise([0, *cuts.tolist(), len(whose)]):
            # Unlike @, dot lets go of the GIL even where its result is small.
            matrix = np.dot(left[:, a:b], right[:, a:b].T).astype(np.int64)
            yield Part(int(whose[a]), scaling, b - a, matrix, float(logs[a:b].sum()))
