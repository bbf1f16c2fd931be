"""The exact sums that decide a fit, and the rounding of what follows from them."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from operator import add, mul

import numpy as np
from flint import fmpq

from numeric.columns import Array, Column, nearest
from numeric.errors import FitError
from numeric.inputs import Data
from numeric.limbs import MAX_ROWS, block_sums, gram_rows
from numeric.model import Factor, Model, natural_order
from numeric.precisions import reciprocal_squares
from numeric.text import printable

BLOCK_VALUES = 2**17  # how many numbers' limbs are held at once


@dataclass(frozen=True)
class Gram:
    """Σ w·a·b for every pair a, b among the terms and then y. `gram[-1, -1]` is Σ w·y²."""

    model: Model
    n: int
    entries: tuple[fmpq, ...]  # row by row
    # Σ ln w, in floats, for the likelihood of a weighted fit; None where it was not summed.
    log_weights: float | None = field(default=None, compare=False)

    @classmethod
    def of(cls, data: Data) -> "Gram":
        model, total = data.model, None
        size = model.width + 1
        # A power k is as long as k numbers, and weights make a second copy of the terms.
        length = size + model.degree**2 // 2
        if model.weighted:
            length *= 2
        rows = min(MAX_ROWS // 2, max(BLOCK_VALUES // length, 16 * size))
        if data.rows > rows:
            # Freeing a large array stops glibc from returning each block's memory to the system,
            # which would double the time.
            np.empty(4 * BLOCK_VALUES)
        for block in data.blocks(rows):
            part = cls._of_block(model, data.columns, block)
            total = part if total is None else total + part
        return cls(model, 0, (fmpq(0),) * size**2) if total is None else total

    @classmethod
    def _of_block(cls, model: Model, columns: list[Column], block: list[Array]) -> "Gram":
        scales = [column.scale for column in columns]

        def summed(block: list[Array], logs: float) -> Gram:
            sums, units = block_sums(block, scales, model.degree, model.weighted)
            return cls.scaled(model, len(block[0]), sums, [fmpq(*unit) for unit in units], logs)

        if not model.weighted:
            return summed(block, 0.0)
        last = columns[-1]._replace(values=block[-1])
        if not model.absolute:
            return summed(block, log_sum(last))
        (high, low), scales[-1] = reciprocal_squares(last), 1
        part, rest = (
            summed([*block[:-1], high], log_sum(Column("", high))),
            summed([*block[:-1], low], 0.0),
        )
        return replace(part, entries=tuple(map(add, part.entries, rest.entries)))

    @classmethod
    def of_true_weights(cls, data: Data) -> "Gram":
        """With each weight exactly 1/σ². Its entries grow with every different σ."""
        rows = data.complete()
        weights = [Fraction(int(s.q), int(s.p)) ** 2 for s in rows.columns[-1].rationals()]
        columns = [*rows.columns[:-1], Column("sigma", np.array(weights, object))]
        gram = cls.of(Data(data.model._replace(absolute=False), columns, False))
        return replace(gram, model=data.model)

    @classmethod
    def scaled(
        cls, model: Model, n: int, sums: Array, units: list[fmpq], log_weights: float | None = None
    ) -> "Gram":
        """From the integer sums that `numeric.limbs` gives, and the unit of each column."""
        rows = gram_rows(sums, model.degree)
        weight = units[-1] if model.weighted else 1
        units = [fmpq(1), *(units[j] ** k for j, k in model.powers), units[len(model.x_names)]]
        upper = [
            [*map(mul, map((weight * unit).__mul__, units[i:]), row[i:])]
            for i, (unit, row) in enumerate(zip(units, rows, strict=True))
        ]
        return cls(model, n, mirrored(upper), log_weights)

    def __add__(self, other: "Gram") -> "Gram":
        a, b = self.model, other.model
        for option in ("degree", "intercept", "inputs", "y_name", "time_unit"):
            if (ours := getattr(a, option)) != (theirs := getattr(b, option)):
                what = option.replace("inputs", "x_names")
                raise FitError(f"cannot add sums that differ in {what}: {ours!r} and {theirs!r}")
        if not (self.n and other.n):
            return self if self.n else other
        if a.absolute != b.absolute:
            raise FitError("cannot add sums with sigma to sums without")
        if a.factors != b.factors:
            factors = _united(a.factors, b.factors)
            return self.over(a.with_factors(factors)) + other.over(b.with_factors(factors))
        if a.clocks != b.clocks:
            raise FitError("cannot add sums of times to sums of plain numbers")
        for column, name in enumerate([*a.x_names, a.y_name, "weights"]):
            if a.unit(column) != b.unit(column):
                ours, theirs = (m.unit(column) if m.unit(column) else "none" for m in (a, b))
                message = f"cannot add sums that differ in the unit of {name}: {ours} and {theirs}"
                raise FitError(printable(message))
        roundings = tuple(map(max, a.roundings, b.roundings))
        model = a._replace(weighted=a.weighted or b.weighted, roundings=roundings)
        logs = [gram.log_weights if gram.model.weighted else 0.0 for gram in (self, other)]
        log_weights = None if logs[0] is None or logs[1] is None else logs[0] + logs[1]
        entries = tuple(map(add, self.entries, other.entries))
        return Gram(model, self.n + other.n, entries, log_weights)

    def over(self, model: Model, absent: int | None = None) -> "Gram":
        """The sums for other columns of a plane. A new one is zero, or the term `absent`."""
        places = {name: place for place, name in enumerate(self.model.x_names, 1)}
        terms = [0, *(places.get(name, absent) for name in model.x_names), -1]
        entries = [fmpq(0) if a is None or b is None else self[a, b] for a in terms for b in terms]
        return Gram(model, self.n, tuple(entries), self.log_weights)

    def __getitem__(self, pair: tuple[int, int]) -> fmpq:
        size = self.model.width + 1
        return self.entries[pair[0] % size * size + pair[1] % size]

    def mean(self, term: int) -> fmpq:
        return self[0, term] / self[0, 0]

    def covariance(self, a: int, b: int) -> fmpq:
        """With divisor N, or Σw."""
        return self[a, b] / self[0, 0] - self.mean(a) * self.mean(b)


def mirrored(upper: list[list[fmpq]]) -> tuple[fmpq, ...]:
    """All entries of a symmetric matrix, from each row's part that starts at the diagonal."""
    entries: list[fmpq] = []
    for i, row in enumerate(upper):
        entries += entries[i :: len(upper)]
        entries += row
    return tuple(entries)


def _united(ours: tuple[Factor, ...], theirs: tuple[Factor, ...]) -> list[Factor]:
    """Factors with the levels of both, in an order that does not depend on which came first."""
    if [factor.name for factor in ours] != [factor.name for factor in theirs]:
        raise FitError("cannot add sums of categories to sums of numbers")
    united = []
    for a, b in zip(ours, theirs, strict=True):
        order = a.order if a.order == b.order else ()
        levels = sorted({*a.levels, *b.levels}, key=order.index if order else natural_order)
        united.append(Factor(a.name, tuple(levels), order))
    return united


def log_sum(weights: Column) -> float:
    """Σ ln w of positive weights."""
    if weights.values.dtype.kind == "O":  # they may lie beyond the floats
        ratios = (value.as_integer_ratio() for value in weights.values.tolist())
        total = math.fsum(math.log(top) - math.log(bottom) for top, bottom in ratios)
    else:
        total = float(np.log(weights.values, dtype=np.float64).sum())
    top, bottom = weights.scale.as_integer_ratio()
    return total + len(weights.values) * (math.log(top) - math.log(bottom))


def root_exponent(value: fmpq) -> int:
    """⌊log₂ √value⌋."""
    bits = value.p.bit_length() - value.q.bit_length()
    if value < fmpq(2) ** bits:
        bits -= 1
    return int(bits) // 2


def nearest_root(value: fmpq) -> float:
    """The float nearest the square root of a rational that is not negative."""
    top, bottom = int(value.numerator), int(value.denominator)
    shift = max(0, 60 - (top.bit_length() - bottom.bit_length()) // 2)
    root = math.isqrt((top << 2 * shift) // bottom)
    # An odd last bit stands for any remainder, so that the second rounding cannot meet a false tie.
    if root * root * bottom != top << 2 * shift:
        root |= 1
    return nearest(Fraction(root, 1 << shift))
