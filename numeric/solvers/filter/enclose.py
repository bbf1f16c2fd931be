"""Sum the Gram matrix of the shifted terms in double-double, with an error that can be bounded.

docs/reference/exact-solver.md proves the bound; its constants depend on each operation here.
"""

from numeric.columns import Floats
from numeric.solvers.filter import (
    ADDITIONS,
    BLOCK,
    COUNTS,
    LOG_WEIGHTS,
    PILOT,
    ROWS,
    SHIFT,
    SIZES,
    blocks,
    memory,
)
from numeric.solvers.filter.blocks import Shape
from numeric.solvers.filter.double import U, increase, inner
from numeric.solvers.filter.memory import Address, Source
from numeric.solvers.filter.products import add_line, add_products

Table = tuple[Address, int, int]  # the tuple of the columns, the group, and the number of rows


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
def _is_dense(column: Source) -> bool:
    address, step, kind, width = column
    return kind == memory.FLOAT and step == width == memory.WORD and address % width == 0


@inner
def accumulate(
    table: Table, shape: Shape, plan: Floats, work: Floats, totals: Floats, every: int
) -> None:
    """Add the rows to the totals: all of them, or one in `every`."""
    size, rows, weighted = totals.shape[2], table[2], shape[3] != 0
    is_line = size == 3 and not (weighted or plan[SHIFT, 1] or plan[PILOT, 0] or plan[PILOT, 1])
    for index in range((rows + BLOCK * every - 1) // (BLOCK * every)):
        start = index * BLOCK * every
        count = min(BLOCK, (rows - start + every - 1) // every)
        block = table[0], table[1], start, every, count
        x, y = blocks.column(block, 0, 0), blocks.column(block, 1, 0)
        as_given = is_line and _is_dense(x) and _is_dense(y)
        # A line that needs no shift is summed as it is read, if it keeps within the bounds of a
        # recent block. That hides the wait for memory.
        guess = as_given and index % 32 > 0
        xs, ys = memory.floats(x[0], (count,)), memory.floats(y[0], (count,))
        if not (guess and add_line(xs, ys, work, totals, count, True)):
            blocks.fill_terms(block, shape, plan, work)
            blocks.fill_y(block, shape, plan, work)
            if as_given and start + BLOCK < rows:
                work[0, 1, -1], work[0, 2, -1] = 2 * work[0, 1, -1], 2 * work[0, 2, -1]
            if weighted:
                totals[0, COUNTS, LOG_WEIGHTS] += blocks.fill_weights(block, shape, work)
            add_products(work, totals, count, shape[1], weighted)
        if not weighted:
            increase(totals, 0, 0, (float(count), 0.0))
        heaviest = work[0, size, -1] if weighted else 1.0
        for a in range(size):
            totals[0, SIZES, a] += count * heaviest * work[0, a, -1] ** 2
        totals[0, COUNTS, ROWS] += count
        totals[0, COUNTS, ADDITIONS] += 1
