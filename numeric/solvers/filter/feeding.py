"""Present columns to the kernels as float64, without changing a value."""

from typing import Any

import numpy as np

from numeric.columns import Array, Column, Floats
from numeric.inputs import Data

NONE = np.empty(0)
FLOAT = NONE.dtype


def is_plain(data: Data) -> bool:
    """Whether the kernels can read the caller's arrays as they are. A NaN makes them abstain."""
    if data.matrix is None or data.drop:
        return False
    others = [column.values for column in data.columns[len(data.model.x_names) :]]
    for array in (data.matrix, *others):
        if array.dtype != FLOAT or not (array.flags.forc and array.flags.aligned):
            return False
    return len(others) == 1 or are_plain_weights(others[1], data.rows)


def are_plain_weights(weights: Any, rows: int) -> bool:
    """Whether they are an array of positive floats, one for each row."""
    is_column = type(weights) is np.ndarray and weights.shape == (rows,)
    return is_column and weights.dtype == FLOAT and bool(weights.min() > 0)


def view(data: Data, rows: slice) -> tuple[Any, ...]:
    """The table of some consecutive rows of plain data."""
    assert data.matrix is not None
    count = len(data.model.x_names)
    steps = (count, 1) if data.matrix.flags.c_contiguous else (1, data.rows)
    x = data.matrix.ravel("K")[rows.start * steps[0] :]
    weights = data.columns[-1].values[rows] if data.model.weighted else NONE
    return x, data.columns[count].values[rows], weights, NONE, *steps


def convert(block: list[Array], count: int) -> tuple[Any, ...]:
    """The table of a block with `count` x columns, with the tails of any wide integers."""
    rows, floats = len(block[0]), [*map(_floats, block)]
    tails: Floats = NONE
    for j, values in enumerate(block):
        if not is_wide(values):
            continue
        if j < count:
            tails = tails if len(tails) else np.zeros(count * rows)
            tails[j * rows : (j + 1) * rows] = tail = values & 2047
            floats[j][:] = values - tail
        else:
            floats[j][:] = np.nan  # only x has tails
    x = floats[0] if count == 1 else np.concatenate(floats[:count])
    return x, floats[count], floats[-1] if len(block) > count + 1 else NONE, tails, 1, rows


def _floats(values: Array) -> Floats:
    """A copy, unless the kernels can read the array as it is."""
    return np.ascontiguousarray(values if values.flags.aligned else values.copy(), FLOAT)


def groups(columns: list[Column]) -> tuple[Any, ...]:
    """The table of groups laid end to end, with NaN for whatever needs the exact sums."""
    x, y, *weights = map(_floats_or_nan, columns)
    return x, y, np.where(weights[0] > 0, weights[0], np.nan) if weights else NONE, NONE, 1, 0


def _floats_or_nan(column: Column) -> Floats:
    floats = _floats(column.values)
    if is_wide(column.values):
        floats[np.abs(floats) >= 2**53] = np.nan
    if column.flaws is not None and column.values.dtype.kind != "f":
        floats = floats + column.flaws
    return floats.ravel()


def is_wide(values: Array) -> bool:
    """Whether there are integers that a float may not hold."""
    if values.dtype.char not in "lLqQ" or not values.size:
        return False
    return bool(values.flat[values.argmax()] > 2**53 or values.flat[values.argmin()] < -(2**53))
