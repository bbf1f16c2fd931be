"""Sum the products of many columns in plain floats, copying them on the way, and factor the sums.

BLAS would do, but its threads spin on after a call, and take a core from the work that follows.
"""

import math

from numeric.columns import Floats
from numeric.solvers.filter import SHORT_BLOCK, SPARE_TERMS, blocks, lanes, memory
from numeric.solvers.filter.double import fma, inner
from numeric.solvers.filter.lanes import WIDTH, Lanes
from numeric.solvers.filter.memory import Address

BAND = 12  # terms that stay in the nearest cache while the others pass by
Three = tuple[Lanes, Lanes, Lanes]


@inner
def _step(sums: Three, a: Lanes, others: Three) -> Three:
    p, q, r = others
    return lanes.fma(a, p, sums[0]), lanes.fma(a, q, sums[1]), lanes.fma(a, r, sums[2])


@inner
def _total(sums: Lanes) -> float:
    return (lanes.lane(sums, 0) + lanes.lane(sums, 2)) + (lanes.lane(sums, 1) + lanes.lane(sums, 3))


@inner
def _add(row: Floats, sums: Three) -> None:
    row[0] += _total(sums[0])
    row[1] += _total(sums[1])
    row[2] += _total(sums[2])


@inner
def _tile(terms: Floats, gram: Floats, a: int, b: int, count: int) -> None:
    """Add the products of four terms with three others, which takes all 16 registers of AVX2."""
    p, q, r, s, zero = terms[a], terms[a + 1], terms[a + 2], terms[a + 3], lanes.spread(0.0)
    x, y, z = terms[b], terms[b + 1], terms[b + 2]
    of_p = of_q = of_r = of_s = zero, zero, zero
    for i in range(0, count, WIDTH):
        others = lanes.load(x, i), lanes.load(y, i), lanes.load(z, i)
        of_p, of_q = _step(of_p, lanes.load(p, i), others), _step(of_q, lanes.load(q, i), others)
        of_r, of_s = _step(of_r, lanes.load(r, i), others), _step(of_s, lanes.load(s, i), others)
    _add(gram[a, b:], of_p)
    _add(gram[a + 1, b:], of_q)
    _add(gram[a + 2, b:], of_r)
    _add(gram[a + 3, b:], of_s)


@inner
def add_roughly(
    table: Address, copies: Floats, centres: Floats, work: Floats, gram: Floats
) -> None:
    """Add the rows to the lower triangle of `gram`, which has SPARE_TERMS more rows and columns.

    The table is a tuple of the weights' roots, the columns of x, y, and any weights or σ. All but
    the first are copied, by blocks, with NaN for integers that floats may not hold.
    """
    size, rows, terms = len(centres), len(copies) * copies.shape[2], work[0]
    for j in range(size, size + SPARE_TERMS):
        terms[j].fill(0.0)
    for start in range(0, rows, SHORT_BLOCK):
        count = min(SHORT_BLOCK, rows - start)
        block = table, 0, start, 1, count
        kept = copies[start // SHORT_BLOCK]
        blocks.gather(block, 1, size - 2, work, 1)
        for j in range(len(kept) + 1):
            if not 0 < j < size - 1:
                blocks.gather(block, j, 1, work, j)
        for j in range(1, len(kept) + 1):
            term, copy, roots = terms[j], kept[j - 1], terms[0]
            limit = 2.0**53 if memory.is_whole(blocks.column(block, j, 0)) else math.inf
            centre = centres[min(j, size - 1)]
            for i in range(count):
                copy[i] = term[i] if abs(term[i]) < limit else math.nan
                term[i] = (term[i] - centre) * roots[i]
        for j in range(size):
            terms[j, count : count + -count % WIDTH].fill(0.0)
        for band in range(0, size, BAND):
            for b in range(0, min(band + BAND, size), 3):
                for a in range(max(band, b - b % 4), min(band + BAND, size), 4):
                    _tile(terms, gram, a, b, count)


@inner
def factor(matrix: Floats) -> None:
    """Turn [F | I] into [Lᵀ | L⁻¹], by Cholesky's method. Only F's upper triangle is read."""
    size = len(matrix)
    for k in range(size):
        row = matrix[k, k : size + k + 1]
        for i in range(k):
            earlier = matrix[i, k : size + i + 1]
            share = -earlier[0]
            for j in range(len(earlier)):
                row[j] = fma(share, earlier[j], row[j])
        root = math.sqrt(row[0])
        for j in range(len(row)):
            row[j] /= root
