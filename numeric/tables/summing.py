"""A table's columns as `Sums`, straight from their groups of decimal digits.

This is the method of `numeric.limbs` in base 10^6, which spares each cell a change of base.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from flint import fmpq

from numeric.columns import Array, Floats
from numeric.merging import Sums
from numeric.model import Model
from numeric.sums import Gram
from numeric.tables.cells import Indices
from numeric.tables.values import GROUP, Values

_EXACT_ROWS = 2**53 // GROUP**2
_HELD_GROUPS = 1 << 20
_SHEET_ROUNDING = 5e-15  # Spreadsheets keep 15 digits of what they compute.


class Frame(NamedTuple):
    """How to read a matrix of products. Matrices of one frame add up as plain integers."""

    scales: tuple[tuple[int, int], ...]  # of each column, as ratios, which hash quickly
    left: tuple[int, ...]  # how many groups of digits each weighted term has
    right: tuple[int, ...]  # and each term alone

    def sums(self, model: Model, n: int, matrix: Array) -> Sums:
        if (count := len(model.x_names)) > 1:  # One decimal column may be computed from another.
            roundings = (_SHEET_ROUNDING * (bottom > 1) for _, bottom in self.scales[:count])
            model = model._replace(roundings=tuple(roundings))
        scales = [fmpq(*ratio) for ratio in self.scales]
        weight = scales.pop() if model.weighted else fmpq(1)
        units = np.array([1, *(scales[j] ** k for j, k in model.powers), scales[-1]], object)
        entries = np.outer(units * weight, units) * _joined(
            _joined(matrix, self.right).T, self.left
        )
        return Sums(Gram(model, n, tuple(entries.flat)))


def products(
    model: Model, columns: list[Values], rows: Indices, owners: Indices
) -> Iterator[tuple[int, Frame, int, Indices]]:
    """Sum these rows of each x, y and any weights, apart for each run of equal `owners`.

    Yields an owner, a frame, a count of rows and their matrix, perhaps several times an owner.
    """
    scales = tuple(column.scale.as_integer_ratio() for column in columns)
    held = sum(len(column.groups) for column in columns) * (1 + model.degree**2)
    step = min(_EXACT_ROWS, 1 + _HELD_GROUPS // held)
    for start in range(0, len(rows), step):
        some, whose = rows[start : start + step], owners[start : start + step]
        left, right = _terms(model, [_taken(column.groups, some) for column in columns])
        frame = Frame(scales, tuple(map(len, left)), tuple(map(len, right)))
        plain = np.concatenate(right, dtype=np.float64)
        weighted = np.concatenate(left, dtype=np.float64) if model.weighted else plain
        cuts = np.flatnonzero(whose[1:] != whose[:-1]) + 1
        for a, b in pairwise([0, *cuts.tolist(), len(some)]):
            yield int(whose[a]), frame, b - a, (weighted[:, a:b] @ plain[:, a:b].T).astype(np.int64)


def _taken(groups: Array, rows: Indices) -> Array:
    """These rows, with no copy if they are a range, as they are when none was left out."""
    is_range = (rows[1:] - rows[:-1] == 1).all()
    return groups[:, rows[0] : rows[-1] + 1] if is_range else groups.take(rows, axis=1)


def _terms(model: Model, columns: list[Array]) -> tuple[list[Array], list[Array]]:
    """The constant, the powers of x and y: each times its weight, and each alone."""
    *xs, y = columns[: len(model.x_names) + 1]
    powers = [power for x in xs for power in accumulate([x] * model.degree, _times)]
    terms = [np.ones_like(y[:1]), *powers, y]
    return [_times(term, columns[-1]) for term in terms] if model.weighted else terms, terms


def _times(a: Array, b: Array) -> Floats:
    """Long multiplication, in every row at once."""
    result = np.zeros((len(a) + len(b), a.shape[1]))
    for place, group in enumerate(b.astype(np.float64)):
        result[place : place + len(a)] += group * a
    for low, high in pairwise(result):
        carry = np.rint(low / GROUP)
        high += carry
        low -= carry * GROUP
    return result


def _joined(matrix: Array, lengths: tuple[int, ...]) -> Array:
    """A matrix with a column for each group of each term, as one with a column for each term."""
    worth = np.array([GROUP**place for length in lengths for place in range(length)], object)
    return np.add.reduceat(matrix * worth, [0, *accumulate(lengths[:-1])], axis=1)
