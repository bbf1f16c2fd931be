"""Sum the Gram matrix of the shifted terms in double-double, with an error that can be bounded.

docs/reference/exact-solver.md proves the bound; its constants depend on each operation here.
"""

from numeric.columns import Floats
from numeric.solvers.filter import (
    ADDITIONS,
    BLOCK,
    COUNTS,
    DEEP,
    LOG_WEIGHTS,
    PILOT,
    ROWS,
    SHIFT,
    SIZES,
    blocks,
    memory,
)
from numeric.solvers.filter.blocks import Shape
from numeric.solvers.filter.double import increase, inner
from numeric.solvers.filter.memory import Address, Source
from numeric.solvers.filter.products import add_close_line, add_line, add_products

Table = tuple[Address, int, int]  # the tuple of the columns, the group, and the number of rows


@inner
def _is_dense(column: Source) -> bool:
    address, step, kind, width = column
    return kind == memory.FLOAT and step == width == memory.WORD and address % width == 0


@inner
def accumulate(
    table: Table, shape: Shape, plan: Floats, work: Floats, totals: Floats, every: int, edge: bool
) -> None:
    """Add the rows to the totals: all of them, or one in `every`. The `edge` is y's column."""
    size, rows, weighted = totals.shape[2], table[2], shape[3] != 0
    is_line = size == 3 and not weighted
    is_plain = is_line and not (plan[SHIFT, 1] or plan[PILOT, 0] or plan[PILOT, 1])
    is_close = is_line and plan[PILOT, 1] != 0 and not plan[PILOT, DEEP]
    for index in range((rows + BLOCK * every - 1) // (BLOCK * every)):
        start = index * BLOCK * every
        count = min(BLOCK, (rows - start + every - 1) // every)
        block = table[0], table[1], start, every, count
        x, y = blocks.column(block, 0, 0), blocks.column(block, 1, 0)
        as_given = (is_plain or is_close) and _is_dense(x) and _is_dense(y)
        # A line is summed as it is read, if it keeps within the bounds of a recent block. That
        # hides the wait for memory.
        is_done = as_given and index % 32 > 0
        xs, ys = memory.floats(x[0], (count,)), memory.floats(y[0], (count,))
        if is_done and is_close:
            is_done = add_close_line(xs, ys, plan, work, totals, count)
        elif is_done:
            is_done = add_line(xs, ys, plan, work, totals, count)
        if not is_done:
            blocks.fill_terms(block, shape, plan, work)
            blocks.fill_y(block, shape, plan, work)
            if as_given and start + BLOCK < rows:
                work[0, 1, -1], work[0, 2, -1] = 2 * work[0, 1, -1], 2 * work[0, 2, -1]
            if weighted:
                totals[0, COUNTS, LOG_WEIGHTS] += blocks.fill_weights(block, shape, work)
            is_short = is_line and not (work[1, 1, -1] or work[1, 2, -1])
            if not (is_short and add_line(work[0, 1], work[0, 2], plan, work, totals, count)):
                add_products(work, totals, count, shape[1], weighted, edge)
        if not weighted:
            increase(totals, 0, 0, (float(count), 0.0))
        heaviest = work[0, size, -1] if weighted else 1.0
        for a in range(size):
            totals[0, SIZES, a] += count * heaviest * work[0, a, -1] ** 2
        totals[0, COUNTS, ROWS] += count
        totals[0, COUNTS, ADDITIONS] += 1
