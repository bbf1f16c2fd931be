"""Sum the Gram matrix of the shifted terms in double-double, with an error that can be bounded.

docs/reference/exact-solver.md proves the bound; its constants depend on each operation here.
"""

import numpy as np

from numeric.columns import Floats
from numeric.solvers.filter import COUNTS, PILOT, SHIFT, SIZES
from numeric.solvers.filter.double import (
    U,
    bits,
    from_bits,
    increase,
    inner,
    put,
    two_product,
    two_sum,
)
from numeric.solvers.filter.products import MAGNITUDE, add_line, add_products, multiply_rows

# x, y, weights, what floats cannot hold of x, and the steps between x's rows and columns.
# Absent weights and tails are empty. Weights are positive or NaN.
Table = tuple[Floats, Floats, Floats, Floats, int, int]
Shape = tuple[int, int, int]  # the columns of x, the degree, and the first fitted term

BLOCK = 1024
TILE = 32  # rows that are transposed while they are in the cache


@inner
def relative_error(degree: int, size: int, rows: float, additions: float) -> float:
    """ε: the sums and their factorisation are those of a matrix within ε·dᵢ·dⱼ of the true one."""
    low_parts = 4 * degree + 10
    summing = low_parts * (min(rows, BLOCK) + low_parts + 4) + 4 * additions
    return (summing + 64 * (size + 4)) * U * U


@inner
def pilot_error(degree: int, size: int) -> float:
    """The error of y less its pilot fit, relative to the sizes of all that was subtracted."""
    return (100 * size**3 * U + ((4 * degree + 10) ** 2 if degree > 1 else 0)) * U * U


@inner
def choose_shift(values: Floats, step: int, count: int, offset: float) -> float:
    """A short number near the mean; zero if that is within `offset` ranges of zero."""
    total, least, most = 0.0, 0.0, 0.0
    for i in range(count):
        distance = values[i * step] - values[0]
        total, least, most = total + distance, min(least, distance), max(most, distance)
    mean, grid = values[0] + total / count, (most - least) * 2.0**48
    return (mean + grid) - grid if abs(mean) > offset * (most - least) else 0.0


@inner
def _load(
    values: Floats, steps: tuple[int, int], count: int, work: Floats, first: int, columns: int
) -> None:
    """Copy columns into rows of `work`, and note their magnitudes."""
    row_step, column_step = steps
    highs, lows = work[0, first : first + columns], work[1, first : first + columns]
    for start in range(0, count if row_step > 1 else 0, TILE):
        for j in range(columns):
            high, source = highs[j, start:count], values[start * row_step + j * column_step :]
            for i in range(min(TILE, len(high))):
                high[i] = source[np.uint64(i * row_step)]
    for j in range(columns):
        high, source, largest = highs[j], values[j * column_step :], 0
        for i in range(count):
            if row_step == 1:
                high[i] = source[i]
            largest = max(largest, bits(high[i]) & MAGNITUDE)  # a float maximum would lose NaN
        high[-1] = from_bits(largest)
        if lows[j, -1]:
            lows[j].fill(0.0)


@inner
def _measure(work: Floats, row: int, count: int) -> None:
    """Note a row's largest magnitude anew, and whether it has low parts."""
    largest, lows = 0, 0
    for i in range(count):
        largest = max(largest, bits(work[0, row, i]) & MAGNITUDE)
        lows |= bits(work[1, row, i])
    put(work, row, -1, (from_bits(largest), 1.0 if lows & MAGNITUDE else 0.0))


@inner
def _shift(work: Floats, row: int, count: int, shift: float, tails: Floats, step: int) -> None:
    """Subtract `shift` from a row that was just loaded, and add its tails, both exactly."""
    high, low = work[0, row], work[1, row]
    if shift or len(tails):
        for i in range(count):
            high[i], low[i] = two_sum(high[i], -shift)
        for i in range(count if len(tails) else 0):
            high[i], low[i] = two_sum(high[i], low[i] + tails[i * step])
        _measure(work, row, count)


@inner
def _raise(work: Floats, row: int, floor: float) -> None:
    """Put a floor under a row's magnitude, which keeps the bound above any underflow."""
    if work[0, row, -1] < floor:
        work[0, row, -1] = floor


@inner
def _subtract_pilot(work: Floats, last: int, count: int, pilot: Floats) -> None:
    """Take the pilot's slopes from y, in three floats, since nearly all of y may cancel."""
    high, middle, low = work[0, last], work[1, last], work[0, -1]
    low.fill(0.0)
    for term in range(1, last):
        b, t_high, t_low = -pilot[term], work[0, term], work[1, term]
        has_low = t_low[-1] != 0
        for i in range(count):
            product, product_error = two_product(b, t_high[i])
            high[i], sum_error = two_sum(high[i], product)
            small, first = two_sum(middle[i], sum_error)
            middle[i], second = two_sum(small, product_error)
            low[i] += first + second
        for i in range(count if has_low else 0):
            product, product_error = two_product(b, t_low[i])
            middle[i], sum_error = two_sum(middle[i], product)
            low[i] += sum_error + product_error
    for i in range(count):
        total, error = two_sum(high[i], middle[i])
        high[i], middle[i] = two_sum(total, error + low[i])
    _measure(work, last, count)


@inner
def _fill(
    table: Table, shape: Shape, plan: Floats, work: Floats, start: int, every: int, count: int
) -> None:
    """Put one block's terms in `work`, followed by y less its pilot fit."""
    x, y, _, tails, row_step, column_step = table
    columns, degree, _ = shape
    last = columns * degree + 1
    _load(x[start * row_step :], (every * row_step, column_step), count, work, 1, columns)
    for j in range(columns):
        _shift(work, j + 1, count, plan[SHIFT, j + 1], tails[j * len(y) + start :], every)
        _raise(work, j + 1, from_bits((1023 - 200 // degree) << 52))
    for power in range(2, degree + 1):
        multiply_rows(work, power - 1, 1, power, count)
    _load(y[start:], (every, 0), count, work, last, 1)
    _shift(work, last, count, plan[PILOT, 0], tails[:0], every)
    for slope in plan[PILOT, 1:last]:
        if slope:
            _subtract_pilot(work, last, count, plan[PILOT])
            break
    _raise(work, last, 2.0**-200)


@inner
def accumulate(
    table: Table, shape: Shape, plan: Floats, work: Floats, totals: Floats, rows: range
) -> None:
    """Add some rows to the totals.

    `work` holds a block: the terms, y, the weights and one weighted term. The last entry of each
    of its rows is that row's largest magnitude, paired with whether it has low parts.
    """
    x, y, weights, tails, row_step, _ = table
    size, every, weighted = totals.shape[2], rows.step, len(weights) > 0
    as_given = not (weighted or len(tails) or plan[SHIFT, 1] or plan[PILOT, 0] or plan[PILOT, 1])
    as_given &= size == 3 and every == row_step == 1
    for index, start in enumerate(range(rows.start, rows.stop, BLOCK * every)):
        count = min(BLOCK, (rows.stop - start + every - 1) // every)
        # A line that needs no shift is summed as it is read, if it keeps within the bounds of a
        # recent block. That hides the wait for memory.
        guess = as_given and index % 32 > 0
        if not (guess and add_line(x[start:], y[start:], work, totals, count, True)):
            _fill(table, shape, plan, work, start, every, count)
            if as_given and start + BLOCK < rows.stop:
                work[0, 1, -1], work[0, 2, -1] = 2 * work[0, 1, -1], 2 * work[0, 2, -1]
            if weighted:
                _load(weights[start:], (every, 0), count, work, size, 1)
                _raise(work, size, 2.0**-100)
            add_products(work, totals, count, shape[1], weighted)
        if not weighted:
            increase(totals, 0, 0, (float(count), 0.0))
        heaviest = work[0, size, -1] if weighted else 1.0
        for a in range(size):
            totals[0, SIZES, a] += count * heaviest * work[0, a, -1] ** 2
        totals[0, COUNTS, 0] += count
        totals[0, COUNTS, 1] += 1
