"""Sum the Gram matrix of the shifted terms in double-double, with an error that can be bounded.

docs/reference/exact-solver.md proves the bound; its constants depend on each operation here.
"""

from numeric.columns import Floats
from numeric.solvers.filter.double import (
    Pair,
    U,
    add,
    bits,
    fma,
    from_bits,
    increase,
    inner,
    loose_add,
    put,
    rough_product,
    two_sum,
)

# x, y, weights, what floats cannot hold of x and y, and the steps between x's rows and columns.
# Absent weights and tails are empty. Weights are positive or NaN.
Table = tuple[Floats, Floats, Floats, Floats, int, int]
Shape = tuple[int, int, int]  # the columns of x, the degree, and the first fitted term

BLOCK = 512
SHIFT, PILOT, NEXT_PILOT = range(3)  # the rows of a plan
SIZES, COUNTS = -2, -1  # the rows that follow the Gram matrix in the totals
MAGNITUDE, EXPONENT = 2**63 - 1, 0x7FF << 52  # masks


@inner
def relative_error(degree: int, size: int, rows: float, additions: float) -> float:
    """ε: the sums and their factorisation are those of a matrix within ε·dᵢ·dⱼ of the true one."""
    low_parts = 4 * degree + 10
    summing = low_parts * (min(rows, BLOCK) + low_parts + 4) + 4 * additions
    return (summing + 64 * (size + 4)) * U * U


@inner
def pilot_error(degree: int, size: int) -> float:
    """The error of y less its pilot fit, relative to the sizes of all that was subtracted."""
    return ((4 * degree + 10) ** 2 + 32 * size) * U * U


@inner
def choose_shift(values: Floats, step: int, count: int, always: bool) -> float:
    """A short number near the mean, or zero where a shift would cost more than it gains."""
    total, least, most = 0.0, 0.0, 0.0
    for i in range(count):
        distance = values[i * step] - values[0]
        total, least, most = total + distance, min(least, distance), max(most, distance)
    mean, grid = values[0] + total / count, (most - least) * 2.0**48
    return (mean + grid) - grid if always or abs(mean) > 2 * (most - least) else 0.0


@inner
def _load(values: Floats, step: int, count: int, shift: float, work: Floats, row: int) -> None:
    high, low = work[0, row], work[1, row]
    if step == 1:  # the same loop, but this one vectorises
        for i in range(count):
            high[i], low[i] = two_sum(values[i], -shift)
    else:
        for i in range(count):
            high[i], low[i] = two_sum(values[i * step], -shift)


@inner
def _measure(work: Floats, row: int, count: int, floor: float) -> None:
    """Note a row's largest magnitude (NaN if it has one), and whether it has low parts."""
    largest, lows = bits(floor), 0
    for i in range(count):
        largest = max(largest, bits(work[0, row, i]) & MAGNITUDE)
        lows |= bits(work[1, row, i])
    put(work, row, -1, (from_bits(largest), 1.0 if lows & MAGNITUDE else 0.0))


@inner
def _multiply(work: Floats, a: int, b: int, target: int, count: int) -> None:
    a_high, a_low, b_high, b_low = work[0, a], work[1, a], work[0, b], work[1, b]
    high, low = work[0, target], work[1, target]
    for i in range(count):
        high[i], low[i] = rough_product((a_high[i], a_low[i]), (b_high[i], b_low[i]))
    high[-1], low[-1] = a_high[-1] * b_high[-1], 1.0


@inner
def subtract(pairs: Floats, target: int, row: int, factor: Pair, start: int, stop: int) -> None:
    """Take `factor` times one row from another, between two columns."""
    a_high, a_low = pairs[0, row, start:stop], pairs[1, row, start:stop]
    high, low = pairs[0, target, start:stop], pairs[1, target, start:stop]
    for i in range(len(high)):
        product = rough_product((-factor[0], -factor[1]), (a_high[i], a_low[i]))
        high[i], low[i] = add((high[i], low[i]), product)


@inner
def _dot(work: Floats, a: int, b: int, count: int) -> Pair:
    """Σ a·b. Adding `anchor` rounds each product to a grid, on which integers sum it exactly."""
    a_high, a_low, b_high, b_low = work[0, a], work[1, a], work[0, b], work[1, b]
    power = 4 * from_bits(bits(a_high[-1] * b_high[-1]) & EXPONENT)
    anchor = 3 * power
    steps, rest = -count * bits(anchor), 0.0
    if a_low[-1] or b_low[-1]:
        for i in range(count):
            rounded = fma(a_high[i], b_high[i], anchor)
            steps += bits(rounded)
            left = fma(a_high[i], b_high[i], anchor - rounded)
            rest = loose_add(rest, fma(a_low[i], b_high[i], fma(a_high[i], b_low[i], left)))
    else:
        for i in range(count):
            rounded = fma(a_high[i], b_high[i], anchor)
            steps += bits(rounded)
            rest = loose_add(rest, fma(a_high[i], b_high[i], anchor - rounded))
    grid, coarse = 4 * U * power, float(steps)
    return two_sum(coarse * grid, (steps - int(coarse)) * grid + rest)


@inner
def _fill(
    table: Table, shape: Shape, plan: Floats, work: Floats, start: int, every: int, count: int
) -> None:
    """Put one block's terms in `work`, followed by y less its pilot fit."""
    x, y, _, tails, row_step, column_step = table
    columns, degree, _ = shape
    last = columns * degree + 1
    # The floor keeps the bound above any underflow.
    floor = from_bits((1023 - 200 // degree) << 52)
    for j in range(columns + 1):
        if j < columns:
            row, values = j + 1, x[j * column_step + start * row_step :]
            _load(values, every * row_step, count, plan[SHIFT, row], work, row)
        else:
            row = last
            _load(y[start:], every, count, plan[PILOT, 0], work, row)
        if len(tails):
            for i in range(count):
                tail = tails[j * len(y) + start + i * every]
                put(work, row, i, two_sum(work[0, row, i], work[1, row, i] + tail))
        if j < columns:
            _measure(work, row, count, floor)
    for power in range(2, degree + 1):
        _multiply(work, power - 1, 1, power, count)
    for term in range(1, last):
        if plan[PILOT, term]:
            subtract(work, last, term, (plan[PILOT, term], 0.0), 0, count)
    _measure(work, last, count, 2.0**-200)


@inner
def accumulate(
    table: Table, shape: Shape, plan: Floats, work: Floats, totals: Floats, rows: range
) -> None:
    """Add some rows to the totals.

    `work` holds a block: the terms, y, the weights and one weighted term. The last entry of each
    of its rows is that row's largest magnitude, paired with whether it has low parts.
    """
    weights, degree, size = table[2], shape[1], totals.shape[2]
    every = rows.step
    for start in range(rows.start, rows.stop, BLOCK * every):
        count = min(BLOCK, (rows.stop - start + every - 1) // every)
        _fill(table, shape, plan, work, start, every, count)
        heaviest = 1.0
        if len(weights):
            _load(weights[start:], every, count, 0.0, work, size)
            _measure(work, size, count, 2.0**-100)
            heaviest = work[0, size, -1]
        else:
            increase(totals, 0, 0, (float(count), 0.0))
        for a in range(size):
            totals[0, SIZES, a] += count * heaviest * work[0, a, -1] ** 2
            left = a
            if len(weights):
                left = size + 1 if a else size
                if a:
                    _multiply(work, a, size, left, count)
            for b in range(a if left else 1, size):
                # Σ xᵃ·xᵇ depends on a + b alone, so most pairs of powers are repeats.
                if degree == 1 or b <= a + 1 or b == size - 1:
                    increase(totals, a, b, _dot(work, left, b, count))
        totals[0, COUNTS, 0] += count
        totals[0, COUNTS, 1] += 1
