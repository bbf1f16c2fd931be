"""The exact sums that decide a fit, and the rounding of what follows from them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from operator import add, mul

from flint import fmpq

from numeric.columns import Array, nearest, rational
from numeric.errors import FitError
from numeric.inputs import Data
from numeric.limbs import MAX_ROWS, block_sums
from numeric.model import Model
from numeric.text import printable

BLOCK_VALUES = 2**17  # how many numbers' limbs are held at once


@dataclass(frozen=True)
class Gram:
    """Σ w·a·b for every pair a, b among the terms and then y. `gram[-1, -1]` is Σ w·y²."""

    model: Model
    n: int
    entries: tuple[fmpq, ...]  # row by row

    @classmethod
    def of(cls, data: Data) -> "Gram":
        model = data.model
        size = model.width + 1
        total = cls(model, 0, (fmpq(0),) * size**2)
        # A power k is as long as k numbers, and weights make a second copy of the terms.
        length = size + model.degree**2 // 2
        if model.weighted:
            length *= 2
        for block in data.blocks(min(MAX_ROWS // 2, BLOCK_VALUES // length)):
            sums, units = block_sums(block, model.degree, model.weighted)
            units = [unit * rational(c.scale) for unit, c in zip(units, data.columns, strict=True)]
            total += cls.scaled(model, len(block[0]), sums, units)
        return total

    @classmethod
    def scaled(cls, model: Model, n: int, sums: Array, units: list[fmpq]) -> "Gram":
        """From the integer sums that `numeric.limbs` gives, and the unit of each column."""
        rows, width = sums.tolist(), model.width
        if model.degree > 1:
            first, highest, y = rows
            powers = first[:-1] + highest[1:-1]
            rows = [*([*powers[k : k + width], y[k]] for k in range(width)), y]
        weight = units[-1] if model.weighted else 1
        units = [fmpq(1), *(units[j] ** k for j, k in model.powers), units[len(model.x_names)]]
        scales = (a * b for a in [weight * unit for unit in units] for b in units)
        return cls(model, n, tuple(map(mul, scales, chain(*rows))))

    def __add__(self, other: "Gram") -> "Gram":
        a, b = self.model, other.model
        for field in ("degree", "intercept", "x_names", "y_name", "time_unit"):
            if (ours := getattr(a, field)) != (theirs := getattr(b, field)):
                raise FitError(f"cannot add sums that differ in {field}: {ours!r} and {theirs!r}")
        if not (self.n and other.n):
            return self if self.n else other
        if a.clocks != b.clocks:
            raise FitError("cannot add sums of times to sums of plain numbers")
        for column, name in enumerate([*a.x_names, a.y_name, "weights"]):
            if a.unit(column) != b.unit(column):
                ours, theirs = (m.unit(column) if m.unit(column) else "none" for m in (a, b))
                message = f"cannot add sums that differ in the unit of {name}: {ours} and {theirs}"
                raise FitError(printable(message))
        roundings = tuple(map(max, a.roundings, b.roundings))
        model = a._replace(weighted=a.weighted or b.weighted, roundings=roundings)
        return Gram(model, self.n + other.n, tuple(map(add, self.entries, other.entries)))

    def __getitem__(self, pair: tuple[int, int]) -> fmpq:
        size = self.model.width + 1
        return self.entries[pair[0] % size * size + pair[1] % size]

    def mean(self, term: int) -> fmpq:
        return self[0, term] / self[0, 0]

    def covariance(self, a: int, b: int) -> fmpq:
        """With divisor N, or Σw."""
        return self[a, b] / self[0, 0] - self.mean(a) * self.mean(b)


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
