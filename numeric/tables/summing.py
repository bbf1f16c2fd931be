"""A table's exact columns as `Sums`, however many digits their numbers have."""

from functools import cache
from itertools import pairwise

import numpy as np

from numeric.columns import Floats
from numeric.limbs import BITS, MAX_ROWS, _limb_sums
from numeric.merging import Sums
from numeric.model import Model
from numeric.sums import BLOCK_VALUES, Gram, rational
from numeric.tables.cells import Indices
from numeric.tables.values import GROUP, Groups, Values


def sum_rows(model: Model, columns: list[Values], rows: Indices) -> Sums:
    """The sums of these rows of each x, then y, then any weights."""
    length = sum(column.groups.shape[1] for column in columns) * max(1, model.degree)
    step = min(MAX_ROWS // 2, 1 + BLOCK_VALUES // length)
    total = np.zeros((model.width + 1) ** 2, object)
    for start in range(0, len(rows), step):
        block = [_limbs(c.groups.take(rows[start : start + step], axis=0)) for c in columns]
        total += np.array(_limb_sums(block, model.degree, model.weighted), object)
    scales = [rational(column.scale) for column in columns]
    weight = scales.pop() if model.weighted else rational(1)
    units = np.array([1, *(scales[j] ** k for j, k in model.powers), scales[-1]], object)
    return Sums(Gram(model, len(rows), tuple(np.outer(units * weight, units).ravel() * total)))


def _limbs(groups: Groups) -> Floats:
    """Groups of decimal digits as the binary limbs that the sums take."""
    limbs = _group_limbs(groups.shape[1]) @ groups.astype(np.float64).T
    for low, high in pairwise(limbs):
        carry = np.rint(low * 2.0**-BITS)
        high += carry
        low -= carry * 2.0**BITS
    return limbs if limbs[-1].any() or len(limbs) == 1 else limbs[:-1]


@cache
def _group_limbs(count: int) -> Floats:
    """Column j holds the limbs of GROUP^j."""
    shifts = range(0, (GROUP**count).bit_length(), BITS)
    return np.array([[(GROUP**j >> k) % 2**BITS for j in range(count)] for k in shifts], float)
