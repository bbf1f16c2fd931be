"""A table's columns as `Sums`, straight from their groups of decimal digits.

This is the method of `numeric.limbs` in base 10^6, which spares each cell a change of base.
"""

from itertools import accumulate, pairwise

import numpy as np

from numeric.columns import Array, Floats
from numeric.merging import Sums
from numeric.model import Model
from numeric.sums import Gram, rational
from numeric.tables.cells import Indices
from numeric.tables.values import GROUP, Values

_EXACT_ROWS = 2**53 // GROUP**2
_HELD_GROUPS = 1 << 20


def sum_rows(model: Model, columns: list[Values], rows: Indices) -> Sums:
    """The sums of these rows of each x, then y, then any weights."""
    count = sum(len(column.groups) for column in columns)
    step = min(_EXACT_ROWS, 1 + _HELD_GROUPS // (count * (1 + model.degree**2)))
    total = np.zeros((), np.int64)
    for start in range(0, len(rows) or 1, step):
        groups = [column.groups.take(rows[start : start + step], axis=1) for column in columns]
        left, right = _terms(model, groups)
        stacked = np.concatenate(right, dtype=np.float64)
        weighted = np.concatenate(left, dtype=np.float64) if model.weighted else stacked
        total = total + (weighted @ stacked.T).astype(np.int64)
    sums = _joined(_joined(total.astype(object), right).T, left)
    scales = [rational(column.scale) for column in columns]
    weight = scales.pop() if model.weighted else rational(1)
    units = np.array([1, *(scales[j] ** k for j, k in model.powers), scales[-1]], object)
    return Sums(Gram(model, len(rows), tuple((np.outer(units * weight, units) * sums).flat)))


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


def _joined(sums: Array, terms: list[Array]) -> Array:
    """A matrix with a column for each group of each term, as one with a column for each term."""
    worth = np.array([GROUP**place for term in terms for place in range(len(term))], object)
    return np.add.reduceat(sums * worth, [0, *accumulate(map(len, terms[:-1]))], axis=1)
