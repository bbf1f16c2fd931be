"""The filter's entry points, which `build` compiles. `run` says what they are given."""

import math

from numeric.columns import Floats
from numeric.solvers.filter import (
    ADD_EDGE,
    ADD_ROUGHLY,
    ADD_ROWS,
    ADDITIONS,
    ALL,
    BLOCK,
    COUNTS,
    DEEP,
    EVALUATE,
    FACTOR,
    FINISH,
    FINISH_MOMENTS,
    FIT,
    NEXT_PILOT,
    NOTHING,
    PERFECT,
    PILOT,
    PLAN,
    RANK,
    SHIFT,
    SHORT_BLOCK,
    SIGMA,
    SPARE_TERMS,
    SQUARES,
    blocks,
    decimals,
    memory,
)
from numeric.solvers.filter.blocks import SPARE, Shape
from numeric.solvers.filter.certify import certify, certify_moments
from numeric.solvers.filter.double import get, increase, inner, two_product, two_sum
from numeric.solvers.filter.enclose import Table, accumulate
from numeric.solvers.filter.forms import evaluate, evaluate_rows
from numeric.solvers.filter.lanes import WIDTH
from numeric.solvers.filter.memory import LINE, WORD, Address, floats, item
from numeric.solvers.filter.rough import add_roughly, factor
from numeric.solvers.row import places

SUMS = 5  # the rows that `evaluate` works in


@inner
def _choose_shift(values: Floats, offset: float) -> float:
    """A short number near the mean; zero if that is within `offset` ranges of zero."""
    total, least, most = 0.0, 0.0, 0.0
    for i in range(len(values)):
        distance = values[i] - values[0]
        total, least, most = total + distance, min(least, distance), max(most, distance)
    mean, grid = values[0] + total / len(values), (most - least) * 2.0**48
    return (mean + grid) - grid if abs(mean) > offset * (most - least) else 0.0


@inner
def _plan(table: Table, shape: Shape, plan: Floats, work: Floats) -> None:
    columns, degree, first, _ = shape
    count = min(table[2], 16)
    plan.fill(0.0)
    if first or not count:
        return
    block, sample = (table[0], table[1], 0, table[2] // count, count), work[0, -1, :count]
    for j in range(columns):
        memory.copy(blocks.column(block, j, 0), sample)
        # A shift costs time, which only powers repay unless the offset is large.
        plan[SHIFT, j + 1] = _choose_shift(sample, 2.0 if degree == 1 else 0.125)
    memory.copy(blocks.column(block, columns, 0), sample)
    plan[PILOT, 0] = _choose_shift(sample, 2.0)


@inner
def _is_inexact(a: float, b: float, product: float, error: float) -> bool:
    return (a != 0) & (b != 0) & ((error != 0) | (abs(product) < 2.0**-900))


@inner
def _passes_through(table: Table, shape: Shape, work: Floats, results: Floats) -> bool:
    """Whether the guessed coefficients give every y with no rounding. If so, finish `results`."""
    columns, degree, first, _ = shape
    count, rows, level = columns * degree + 1 - first, table[2], 0.0
    x, y, total, term = work[0, 1], work[0, 2], work[0, -1], work[0, -2]
    sloped, varies, misses = False, False, False
    for start in range(0, rows, BLOCK):
        length = min(BLOCK, rows - start)
        block = table[0], table[1], start, 1, length
        total[:length].fill(0.0 if first else results[0])
        for j in range(columns):
            blocks.load_floats(block, j, work, 1)
            term[:length].fill(1.0)
            for k in range(degree):
                coef = results[1 - first + j + k]
                sloped |= coef != 0
                for i in range(length):
                    power, power_error = two_product(term[i], x[i])
                    part, part_error = two_product(coef, power)
                    misses |= _is_inexact(term[i], x[i], power, power_error)
                    total[i], lost = two_sum(total[i], part)
                    misses |= _is_inexact(coef, power, part, part_error) | (lost != 0)
                    term[i] = power
        blocks.load_floats(block, columns, work, 2)
        level = level if start else y[0]
        for i in range(length):
            misses |= total[i] != y[i]
            varies |= y[i] != level
        if misses:
            return False
    if first and not varies:  # R² is then undefined only if the columns hold a constant
        return False
    at, error = places(count), 0.0 if rows > count else math.nan
    results[at.rss], results[at.residual_sd] = 0.0, error
    results[at.r_squared] = 1.0 if sloped else math.nan
    results[at.stderr :].fill(error)
    return True


@inner
def _fit(
    table: Table,
    shape: Shape,
    traits: Floats,
    state: tuple[Floats, Floats, Floats, Floats],
    results: Floats,
) -> int:
    """A fit that is not wholly certain gets a NaN for its RSS."""
    plan, totals, work, matrix = state
    size, rows, certain = totals.shape[2], table[2], NOTHING
    may_be_perfect = shape[3] != SIGMA  # whose errors do not vanish with the residuals
    for j in range(shape[0]):
        may_be_perfect &= traits[j, 0] == 1 and traits[j, 1] == 0
    # A first fit, on a sample if there are many rows, gives the next its pilot.
    every = 1 if rows <= BLOCK else max(1, rows // (128 + 4 * size))
    _plan(table, shape, plan, work)
    for tries_left in range(2 if every > 1 else 1, -1, -1):
        totals.fill(0.0)
        accumulate(table, shape, plan, work, totals, every, False)
        certain = certify(shape, traits, plan, totals, matrix, results)
        if every == 1:  # a sample vouches for neither the other rows' weights nor their rank
            is_open = RANK <= certain < ALL
            if is_open and may_be_perfect and _passes_through(table, shape, work, results):
                return PERFECT
            if not (tries_left and is_open):
                break
            plan[NEXT_PILOT, DEEP] = 1.0
        every = 1
        for j in range(size):
            plan[PILOT, j] = plan[NEXT_PILOT, j]
    if certain < ALL:
        results[places(size - 1 - shape[2]).rss] = math.nan
    return certain


@inner
def _add_shares(shares: Address) -> None:
    """Add every thread's totals into the first."""
    totals = memory.pairs(shares, 0)
    for thread in range(1, memory.size(shares, -4)):
        share = memory.pairs(shares, thread)
        for i in range(totals.shape[1]):
            for j in range(totals.shape[2]):
                increase(totals, i, j, get(share, i, j))
        totals[0, COUNTS, ADDITIONS] += 1


@inner
def _evaluate(
    job: Address, shape: Shape, plan: Floats, work: Floats, sums: Floats, squared: bool
) -> None:
    table, forms, out = item(job, 2), memory.pairs(item(job, 4), 0), memory.matrix(item(job, 3))
    first = int(memory.matrix(item(job, 1))[0, 0])
    rows = memory.size(item(table, 0), -1)
    address, step, _, _ = memory.source(item(table, 0), 0, 0, 1)
    by_rows = not squared and shape[1] == forms.shape[1] == 1 and forms.shape[2] == shape[0] + 1
    for j in range(shape[0]):
        expected = address + j * WORD, step, memory.FLOAT, WORD
        by_rows &= memory.source(item(table, j), 0, 0, 1) == expected and plan[SHIFT, j + 1] == 0
    done = rows - rows % WIDTH if by_rows else 0
    evaluate_rows(address, step, forms, out[0, first : first + done])
    for start in range(done, rows, SHORT_BLOCK):
        count = min(SHORT_BLOCK, rows - start)
        block = table, 0, start, 1, count
        blocks.fill_terms(block, shape, plan, work)
        if forms.shape[2] > shape[0] * shape[1] + 1:
            blocks.fill_y(block, shape, plan, work)
        evaluate(work, shape[1], forms, squared, sums, out, first + start, count)


def run(task: int, job: Address) -> int:
    """Do a task, and say how much of its result is certain; or −1 for want of memory.

    The job is the tuple (shape, traits, columns, results, totals, plan), of contiguous arrays of
    floats but for the tuple of columns. FIT fits a group for each row of results, and FINISH takes
    a stack of totals. For a form, the traits are its first place in the results, and the totals
    are its coefficients. For ADD_ROUGHLY, they are the centres and a plain matrix, and the results
    are the copy. FACTOR takes a matrix alone.
    """
    if task < 0:
        return decimals.run(task, job)
    if task == FACTOR:
        factor(memory.matrix(item(job, 0)))
        return NOTHING
    given = memory.vector(item(job, 0))
    shape = int(given[0]), int(given[1]), int(given[2]), int(given[3])
    columns, size = item(job, 2), shape[0] * shape[1] + 2
    rows = memory.size(item(columns, 0), -1)
    length = min(rows + -rows % 4, SHORT_BLOCK if task >= ADD_EDGE else BLOCK) + SPARE
    work_size = 2 * (size + SPARE_TERMS) * length
    matrix_size = 2 * (size + 3) * 3 * size if task in (FIT, FINISH) else SUMS * length
    room = memory.allocate(WORD * (work_size + matrix_size) + LINE)
    if not room:
        return -1
    start = room + -room % LINE
    work, spare = floats(start, (2, size + SPARE_TERMS, length)), start + WORD * work_size
    work[0, 0].fill(1.0)
    for row in range(size + SPARE_TERMS):  # a row's low parts are cleared when it is first loaded
        work[1, row, -1] = 1.0 if row else 0.0
    plan, certain = memory.matrix(item(job, 5)), NOTHING
    if task == ADD_ROUGHLY:
        centres, gram = memory.vector(item(job, 1)), memory.matrix(item(job, 4))
        add_roughly(columns, memory.stack(item(job, 3)), centres, work, gram)
    elif task in (EVALUATE, SQUARES):
        _evaluate(job, shape, plan, work, floats(spare, (SUMS, length)), task == SQUARES)
    else:
        traits, results = memory.matrix(item(job, 1)), memory.matrix(item(job, 3))
        totals, matrix = memory.pairs(item(job, 4), 0), floats(spare, (2, size + 3, 3 * size))
        if task == FIT:
            for group in range(len(results)):
                state = plan, totals, work, matrix
                certain = _fit((columns, group, rows), shape, traits, state, results[group])
        elif task == PLAN:
            _plan((columns, 0, rows), shape, plan, work)
        elif task in (ADD_ROWS, ADD_EDGE):
            is_edge = task == ADD_EDGE  # whose columns have a row for each block
            for group in range(memory.size(item(columns, 0), -2) if is_edge else 1):
                accumulate((columns, group, rows), shape, plan, work, totals, 1, is_edge)
        elif task == FINISH:
            _add_shares(item(job, 4))
            certain = certify(shape, traits, plan, totals, matrix, results[0])
        elif task == FINISH_MOMENTS:
            certain = ALL if certify_moments(plan, totals, results[0]) else NOTHING
    memory.release(room)
    return certain
