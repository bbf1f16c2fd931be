"""Exact sums of products of a block's terms, as integers.

Each number is cut into limbs: small integers held in floats, least significant first. The
products of a whole block of limbs add up without rounding, so BLAS can do the work.
"""

import math
from itertools import accumulate
from operator import mul

import numpy as np
from flint import fmpq

from numeric.columns import Array, Floats

BITS = 19
MAX_ROWS = 2 ** (53 - 2 * BITS)
FEW_ROWS = 32  # up to here Python's integers are quicker
MAX_LIMBS = 16  # for one column; past this, too


def block_sums(block: list[Array], degree: int, weighted: bool) -> tuple[list[int], list[fmpq]]:
    """The Gram matrix of the terms and y, row by row, and the unit of each column's integers."""
    if len(block[0]) > FEW_ROWS:
        cuts = [cut for values in block if (cut := _cut(values))]
        if len(cuts) == len(block):
            return _limb_sums([limbs for limbs, _ in cuts], degree, weighted), [u for _, u in cuts]
    columns, units = zip(*map(_integers, block), strict=True)
    return _integer_sums(list(columns), degree, weighted), list(units)


def _integers(values: Array) -> tuple[list[int], fmpq]:
    if values.dtype.kind in "iu":
        return values.tolist(), fmpq(1)
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    common = math.lcm(*[denominator for _, denominator in ratios])
    return [top * (common // bottom) for top, bottom in ratios], fmpq(1, common)


def _integer_sums(columns: list[list[int]], degree: int, weighted: bool) -> list[int]:
    def times(a: list[int], b: list[int]) -> list[int]:
        return list(map(mul, a, b))

    weights = columns.pop() if weighted else None
    *xs, y = columns
    terms = [[1] * len(y), *(power for x in xs for power in accumulate([x] * degree, times)), y]
    size = len(terms)
    sums = [0] * size**2
    for i, term in enumerate(terms):
        left = times(weights, term) if weights else term
        for j in range(i, size):
            sums[i * size + j] = sums[j * size + i] = sum(map(mul, left, terms[j]))
    return sums


def _cut(values: Array) -> tuple[Floats, fmpq] | None:
    """A column's limbs and the unit of the lowest; None if it would take too many."""
    if values.dtype.kind == "O":
        return None
    if values.dtype.kind in "iu":
        bits = max(int(values.max()), -int(values.min())).bit_length()
        wide = values.astype(np.uint64 if values.dtype.kind == "u" else np.int64, copy=False)
        digits = wide >> np.arange(0, bits or 1, BITS, dtype=wide.dtype)[:, None]
        digits[:-1] &= 2**BITS - 1
        return digits.astype(np.float64), fmpq(1)
    sizes = np.abs(values)
    top = math.frexp(sizes.max())[1]
    smallest = sizes.min() or sizes.min(where=sizes > 0, initial=np.inf)
    count = max(1, -((math.frexp(smallest)[1] - np.finfo(values.dtype).nmant - 1 - top) // BITS))
    bottom = top - BITS * count
    if count > MAX_LIMBS or bottom < -1000:
        return None
    limbs = np.ldexp(1.0, np.arange(-bottom, -top, -BITS))[:, None] * values
    np.floor(limbs, out=limbs)
    limbs[:-1] -= limbs[1:] * 2.0**BITS
    while len(limbs) > 1 and not limbs[0].any():
        limbs, bottom = limbs[1:], bottom + BITS
    return limbs, fmpq(2) ** bottom


def _product(a: Floats, b: Floats) -> Floats:
    product = np.zeros((len(a) + len(b), a.shape[1]))
    for place, limb in enumerate(b):
        product[place : place + len(a)] += a * limb
    for place in range(len(product) - 1):
        carry = np.floor(product[place] * 2.0**-BITS)
        product[place] -= carry * 2.0**BITS
        product[place + 1] += carry
    return product


def _limb_sums(columns: list[Floats], degree: int, weighted: bool) -> list[int]:
    weights = columns.pop() if weighted else None
    *xs, y = columns
    powers = [power for x in xs for power in accumulate([x] * degree, _product)]
    right = left = [np.ones((1, y.shape[1])), *powers, y]
    stacked = np.concatenate(right)
    if weights is None:
        sums = stacked @ stacked.T
    else:
        left = [weights, *(_product(term, weights) for term in right[1:])]
        sums = np.concatenate(left) @ stacked.T
    sums = sums.astype(np.int64).astype(object)
    for terms in (right, left):
        places = [BITS * place for term in terms for place in range(len(term))]
        starts = [0, *accumulate(map(len, terms[:-1]))]
        sums = np.add.reduceat(sums << np.array(places, dtype=object), starts, axis=1).T
    return list(sums.flat)
