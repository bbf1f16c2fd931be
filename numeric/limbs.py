"""Exact sums of products of a block's terms, as integers.

Each number is cut into limbs: small integers held in floats, least significant first. The
products of a whole block of limbs add up without rounding, so BLAS can do the work.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple, TypeVar

import numpy as np

from numeric.columns import Array, Floats, are_whole

BITS = 19
MAX_ROWS = 2 ** (53 - 2 * BITS)
FEW_ROWS = 32
FEW_PRODUCTS = 1100  # up to here Python's integers are quicker
MANY_SUMS = 10_000
MAX_LIMBS = 80  # for a column's highest power; past this, too
# OpenBLAS threads larger products. Narrow ones gain nothing by it, and stall on a busy machine.
ONE_THREAD = 2**18

Term = TypeVar("Term")
Unit = tuple[int, int]  # what one of a column's integers is worth, as a ratio


def block_sums(
    block: list[Array], scales: Sequence[Fraction | int], degree: int, weighted: bool
) -> tuple[Array, list[Unit]]:
    """The sums of products of the `_terms`, and the unit of each column's integers."""
    most = MAX_LIMBS // max(degree, 5)
    is_few = len(block[0]) <= max(FEW_ROWS, FEW_PRODUCTS // (len(block) + degree) ** 2)
    cuts = [None] if is_few else [_cut(values, most) for values in block]
    if None in cuts:
        columns, units = zip(*map(_integers, block), strict=True)
        sums = _dots(*_terms([[1] * len(block[0]), *columns], degree, weighted, _times))
    else:
        columns, units = zip(*filter(None, cuts), strict=True)
        a, b, counts = stack(columns, degree, weighted, 2**BITS)
        sums = counts.join(products(a, b))
    pairs = zip(units, scales, strict=True)
    return sums, [(top * s.numerator, bottom * s.denominator) for (top, bottom), s in pairs]


def gram_rows(sums: Array, degree: int) -> list[list[int]]:
    """The whole Gram matrix, from the rows of it that `_terms` asks for."""
    rows: list[list[int]] = sums.tolist()
    if degree <= 1:
        return rows
    first, highest, y = rows
    powers = first[:-1] + highest[1:-1]
    return [*([*powers[k : k + degree + 1], y[k]] for k in range(degree + 1)), y]


def _power_of_two(exponent: int) -> Unit:
    return (1 << exponent, 1) if exponent > 0 else (1, 1 << -exponent)


class LimbCounts(NamedTuple):
    """The base of the limbs, and how many each of the `_terms` has."""

    base: int
    left: tuple[int, ...]
    right: tuple[int, ...]

    def join(self, sums: Array) -> Array:
        """The terms' sums of products, from those of their limbs."""
        if sums.size > MANY_SUMS and sums.dtype == np.int64 and np.abs(sums).max() <= 2**53:
            return self._join_by_places(sums)
        for lengths in (self.right, self.left):
            worth = np.array([self.base**k for length in lengths for k in range(length)], object)
            sums = np.add.reduceat(sums * worth, [0, *accumulate(lengths[:-1])], axis=1).T
        return sums

    def _join_by_places(self, sums: Array) -> Array:
        """Products of equal worth are first added in machine integers, which is much quicker."""
        rows, columns = (_limb_places(lengths) for lengths in (self.left, self.right))
        padded = np.pad(sums, (0, 1))
        places = np.zeros((len(rows) + len(columns) - 1, len(self.left), len(self.right)), np.int64)
        for i, row in enumerate(rows):
            places[i : i + len(columns)] += padded[row][:, columns].swapaxes(0, 1)
        total: Array = places[-1].astype(object)
        for place in places[-2::-1]:
            total = total * self.base + place
        return total


def _limb_places(lengths: tuple[int, ...]) -> Array:
    """Where each term has its first limb, its second and so on; −1 if it has none."""
    steps = np.arange(max(lengths))[:, None]
    return np.where(steps < lengths, np.cumsum(lengths) - lengths + steps, -1)


def stack(
    columns: Sequence[Array], degree: int, weighted: bool, base: int
) -> tuple[Floats, Floats, LimbCounts]:
    """The limbs of the two lists of `_terms`, each as one matrix, from those of the columns."""
    ones = np.ones((1, columns[0].shape[1]))
    left, right = _terms([ones, *columns], degree, weighted, partial(_product, base))
    b = np.concatenate(right, dtype=np.float64)
    a = b if left is right else np.concatenate(left, dtype=np.float64)
    return a, b, LimbCounts(base, tuple(map(len, left)), tuple(map(len, right)))


def products(a: Floats, b: Floats) -> Array:
    """a·bᵀ, which is exact for up to 2⁵³/base² columns."""
    rows, step = b.shape[1], ONE_THREAD // (len(a) * len(b))
    if not FEW_ROWS <= step < rows:
        return (a @ b.T).astype(np.int64)
    parts = (a[:, i : i + step] @ b[:, i : i + step].T for i in range(0, rows, step))
    return reduce(np.add, parts).astype(np.int64)


def _terms(
    columns: list[Term], degree: int, weighted: bool, times: Callable[[Term, Term], Term]
) -> tuple[list[Term], list[Term]]:
    """The weighted terms whose rows of the Gram matrix are needed, and all the terms."""
    ones, *xs, y = columns[:-1] if weighted else columns
    right = [ones, *(power for x in xs for power in accumulate([x] * degree, times)), y]
    # Σ xᵃ·xᵇ depends on a + b alone, so the lowest and highest powers' rows give the others.
    left = [ones, *right[-2:]] if degree > 1 else right
    if weighted:
        left = [columns[-1], *(times(term, columns[-1]) for term in left[1:])]
    return left, right


def _dots(left: list[list[int]], right: list[list[int]]) -> Array:
    sums = np.empty((len(left), len(right)), object)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            if left is right and j < i:
                sums[i, j] = sums[j, i]
            else:
                sums[i, j] = sum(map(mul, a, b)) if j else sum(a)
    return sums


def _integers(values: Array) -> tuple[list[int], Unit]:
    if values.dtype.kind in "iub":
        return values.tolist(), (1, 1)
    if values.dtype.kind == "f":
        floats = values.tolist()
        sizes = [*filter(None, map(abs, floats))]
        if sizes and (least := min(sizes)) > 2.0**-400 and max(sizes) < 2.0**400:
            bits = 53 - math.frexp(least)[1]
            return [*map(int, map((2.0**bits).__mul__, floats))], _power_of_two(-bits)
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    common = math.lcm(*[denominator for _, denominator in ratios])
    return [top * (common // bottom) for top, bottom in ratios], (1, common)


def _times(a: list[int], b: list[int]) -> list[int]:
    return list(map(mul, a, b))


def _cut(values: Array, most: int) -> tuple[Floats, Unit] | None:
    """A column's limbs and the unit of the lowest; None if it would take more than `most`."""
    if values.dtype.kind == "O":
        return _cut_long(values, most) if are_whole(values) else None
    if values.dtype.kind in "iub":
        bits = max(int(values.max()), -int(values.min())).bit_length()
        if bits > BITS * most:
            return None
        wide = values.astype(np.uint64 if values.dtype.kind == "u" else np.int64, copy=False)
        digits = wide >> np.arange(0, max(bits, 1), BITS, dtype=wide.dtype)[:, None]
        digits[:-1] &= 2**BITS - 1
        return digits.astype(np.float64), (1, 1)
    sizes = np.abs(values)
    top = math.frexp(sizes.max())[1]
    smallest = sizes.min()
    if smallest == 0:
        smallest = sizes.min(where=sizes > 0, initial=np.inf)
    count = max(1, -((math.frexp(smallest)[1] - np.finfo(values.dtype).nmant - 1 - top) // BITS))
    bottom = top - BITS * count
    if count > most or bottom < -1000:
        return None
    limbs = np.ldexp(1.0, np.arange(-bottom, -top, -BITS))[:, None] * values
    np.floor(limbs, out=limbs)
    limbs[:-1] -= limbs[1:] * 2.0**BITS
    while len(limbs) > 1 and not limbs[0].any():
        limbs, bottom = limbs[1:], bottom + BITS
    return limbs, _power_of_two(bottom)


def _cut_long(values: Array, most: int) -> tuple[Floats, Unit] | None:
    """Python's integers give three limbs at a time, until a machine integer holds the rest."""
    limbs: list[Array] = []
    while len(limbs) < most:
        with suppress(OverflowError):
            rest = _cut(values.astype(np.int64), most - len(limbs))
            return rest and (np.vstack([*limbs, rest[0]]), (1, 1))
        low = (values & 2 ** (3 * BITS) - 1).astype(np.int64)
        limbs += [low >> BITS * k & 2**BITS - 1 for k in range(3)]
        values = values >> 3 * BITS
    return None


def _product(base: int, a: Array, b: Array) -> Floats:
    """Long multiplication, in every row at once."""
    product = np.zeros((len(a) + len(b), a.shape[1]))
    for place, limb in enumerate(np.asarray(b, np.float64)):
        product[place : place + len(a)] += a * limb
    for low, high in pairwise(product):
        carry = np.rint(low * (1 / base))
        low -= carry * base
        high += carry
    return product
