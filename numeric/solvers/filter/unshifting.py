"""From the kernels' sums of shifted terms back to those of the caller's own, exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Column, Floats, rational
from numeric.model import Model
from numeric.solvers.filter import COUNTS, LOG_WEIGHTS, PILOT, ROWS, SHIFT
from numeric.sums import Gram, mirrored


def enclosed_gram(model: Model, scales: Sequence[Any], plan: Floats, totals: Floats) -> Gram:
    """Undo the shifts and the pilot. What remains is the sums' own tiny error."""
    size = model.width + 1
    upper = np.triu_indices(size)
    whole, denominator = Column("", totals[:, *upper]).integers()
    shifted = np.empty((size, size), object)
    shifted[upper] = shifted.T[upper] = whole[0] + whole[1]
    units = [*map(rational, scales[: len(model.x_names)])]
    centres = [unit * rational(shift) for unit, shift in zip(units, plan[SHIFT, 1:], strict=False)]
    rows = [[*row, fmpq(0)] for row in model.expansion(centres, units).tolist()]
    basis, common = fmpq_mat([*rows, [*map(rational, plan[PILOT, :-1]), fmpq(1)]]).numer_denom()
    # Most of the basis is zero, which a matrix product would not know.
    parts = [[(j, int(share)) for j, share in enumerate(row) if share] for row in basis.tolist()]
    for _ in range(2):
        shifted = np.array([sum(share * shifted[j] for j, share in row) for row in parts]).T
    unit = fmpq(1, denominator * common**2)
    entries = mirrored(
        [[unit * value for value in row[i:]] for i, row in enumerate(shifted.tolist())]
    )
    counts = totals[0, COUNTS]
    return Gram(model, int(counts[ROWS]), entries, float(counts[LOG_WEIGHTS]))
