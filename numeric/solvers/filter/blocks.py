"""Put a block of rows in the workspace, as pairs of floats.

The workspace has a row for each term, then y, the weights and some to spare. The last entry of each
row is its largest magnitude, paired with whether it has low parts.
"""

import math

from numeric.columns import Floats
from numeric.solvers.filter import DEEP, PILOT, SHIFT, SIGMA, memory
from numeric.solvers.filter.double import (
    anchored_step,
    bits,
    divide,
    fma,
    from_bits,
    inner,
    loose_multiply,
    put,
    two_product,
    two_sum,
)
from numeric.solvers.filter.memory import Address, Source
from numeric.solvers.filter.products import EXPONENT, MAGNITUDE, multiply_rows

# The tuple of the columns of x, y and any weights; the group; and the first row, step and count.
Block = tuple[Address, int, int, int, int]
Shape = tuple[int, int, int, int]  # the columns of x, degree, first fitted term, and weighting

TILE = 64  # rows that are transposed while they are in the cache
SPARE = 8  # places that hold a row's notes, and keep the rows off one cache set
ONE = 0x3FF << 52


@inner
def column(block: Block, place: int, skip: int) -> Source:
    table, group, start, every, _ = block
    return memory.source(memory.item(table, place), group, start + skip * every, every)


@inner
def gather(block: Block, place: int, columns: int, work: Floats, first: int) -> None:
    """Copy columns into rows of `work`. Only integers from 2⁵³ up are rounded."""
    count, (address, step, _, _) = block[4], column(block, place, 0)
    is_by_rows = columns > 1 and step > memory.WORD
    tile = TILE if is_by_rows else count
    # While one tile is transposed, the next is fetched: a share of its lines with each column.
    share = min(TILE * step // columns, TILE * memory.WORD) if is_by_rows else 0
    for start in range(0, count, tile):
        stop = min(start + tile, count)
        for j in range(columns):
            for offset in range(0, share, memory.LINE):
                memory.prefetch(address + stop * step + j * share + offset)
            memory.copy(column(block, place + j, start), work[0, first + j, start:stop])


@inner
def load(block: Block, place: int, columns: int, work: Floats, first: int) -> None:
    """Copy columns into rows of `work`, exactly, and note their magnitudes."""
    gather(block, place, columns, work, first)
    count = block[4]
    for j in range(columns):
        high, low, largest = work[0, first + j], work[1, first + j], 0
        for i in range(count):
            largest = max(largest, bits(high[i]) & MAGNITUDE)  # a float maximum would lose NaN
        high[-1] = from_bits(largest)
        if low[-1]:
            low.fill(0.0)
        if high[-1] >= 2.0**53 and memory.is_whole(column(block, place + j, 0)):
            memory.split(column(block, place + j, 0), high[:count], low)
            low[-1] = 1.0


@inner
def load_floats(block: Block, place: int, work: Floats, row: int) -> None:
    """As `load` for one column, with NaN for integers that floats may not hold."""
    load(block, place, 1, work, row)
    if work[1, row, -1]:
        work[0, row].fill(math.nan)


@inner
def _measure(work: Floats, row: int, count: int) -> None:
    """Note a row's largest magnitude anew, and whether it has low parts."""
    largest, lows = 0, 0
    for i in range(count):
        largest = max(largest, bits(work[0, row, i]) & MAGNITUDE)
        lows |= bits(work[1, row, i])
    put(work, row, -1, (from_bits(largest), 1.0 if lows & MAGNITUDE else 0.0))


@inner
def _shift(work: Floats, row: int, count: int, shift: float) -> None:
    """Subtract `shift` from a row that was just loaded, exactly."""
    high, low = work[0, row], work[1, row]
    if low[-1]:
        for i in range(count):
            total, error = two_sum(high[i], -shift)
            high[i], low[i] = two_sum(total, error + low[i])
    elif shift:
        for i in range(count):
            high[i], low[i] = two_sum(high[i], -shift)
    else:
        return
    _measure(work, row, count)


@inner
def _raise(work: Floats, row: int, floor: float) -> None:
    """Put a floor under a row's magnitude, which keeps the bound above any underflow."""
    if work[0, row, -1] < floor:
        work[0, row, -1] = floor


@inner
def _subtract_pilot(work: Floats, last: int, count: int, pilot: Floats) -> None:
    """Take the pilot fit from y, in two floats. An anchor keeps the first one's steps exact."""
    high, low, anchor = work[0, last], work[1, last], 4 * work[0, last, -1]
    for term in range(last):
        anchor += 4 * abs(pilot[term]) * work[0, term, -1]
    start = anchored_step((anchor, 0.0), -pilot[0], 1.0)
    for i in range(count):
        high[i], low[i] = anchored_step(start, high[i], 1.0)
    for term in range(1, last):
        b, t_high, t_low = -pilot[term], work[0, term], work[1, term]
        for i in range(count):
            high[i], low[i] = anchored_step((high[i], low[i]), b, t_high[i])
        for i in range(count if t_low[-1] else 0):
            low[i] = fma(b, t_low[i], low[i])
    for i in range(count):
        high[i], low[i] = two_sum(high[i] - anchor, low[i])
    _measure(work, last, count)


@inner
def _subtract_deeply(work: Floats, last: int, count: int, pilot: Floats) -> None:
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
def fill_terms(block: Block, shape: Shape, plan: Floats, work: Floats) -> None:
    columns, degree, count = shape[0], shape[1], block[4]
    load(block, 0, columns, work, 1)
    for j in range(1, columns + 1):
        _shift(work, j, count, plan[SHIFT, j])
        _raise(work, j, from_bits((1023 - 200 // degree) << 52))
    for power in range(2, degree + 1):
        multiply_rows(work, power - 1, 1, power, count)


@inner
def is_sloped(plan: Floats) -> bool:
    """Whether the pilot is more than a constant."""
    slopes = 0
    for term in range(1, plan.shape[1] - 1):
        slopes |= bits(plan[PILOT, term])
    return slopes & MAGNITUDE != 0


@inner
def fill_y(block: Block, shape: Shape, plan: Floats, work: Floats) -> None:
    """y less its pilot fit, once the terms are in place."""
    last, count = shape[0] * shape[1] + 1, block[4]
    load_floats(block, shape[0], work, last)
    if is_sloped(plan) and not plan[PILOT, DEEP]:
        _subtract_pilot(work, last, count, plan[PILOT])
    else:
        _shift(work, last, count, plan[PILOT, 0])
        if is_sloped(plan):
            _subtract_deeply(work, last, count, plan[PILOT])
    _raise(work, last, 2.0**-200)


@inner
def fill_weights(block: Block, shape: Shape, work: Floats) -> float:
    """Return Σ ln w. A weight that is not positive, or is extreme, makes the magnitude NaN."""
    row, count = shape[0] * shape[1] + 2, block[4]
    high, low, strays = work[0, row], work[1, row], 0
    load_floats(block, shape[0] + 1, work, row)
    if shape[3] == SIGMA:
        for i in range(count):
            strays += 0 if 2.0**-100 < high[i] < 2.0**100 else 1
            high[i], low[i] = divide((1.0, 0.0), two_product(high[i], high[i]))
        _measure(work, row, count)
    exponents, product = 0, 1.0
    for i in range(count):
        strays += 0 if high[i] > 2.0**-1000 else 1
        exponents += (bits(high[i]) >> 52) - 1023
        # Three quarters of each mantissa keep a block's product within the floats.
        product = loose_multiply(product, 0.75 * from_bits(bits(high[i]) & ~EXPONENT | ONE))
    _raise(work, row, 2.0**-100)
    if strays:
        high[-1] = math.nan
    return exponents * math.log(2) + math.log(product) - count * math.log(0.75)
