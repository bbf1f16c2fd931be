"""A column of cells as exact numbers. No digit passes through a rounded float."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import floor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric import limbs as summed
from numeric.columns import Array, Floats, Scaled
from numeric.tables.cells import Block, Bytes, Indices, cell_text, equal_rows
from numeric.tables.spelling import DATE, Date, Number, Status, Style, Truth, reading

MAX_EXPONENT = 350
_BITS = 2 * summed.BITS
_LIMB_MASK = (1 << _BITS) - 1
_DAY = 86400
_HALF = 2048
_ZERO = np.uint8(ord("0"))


@dataclass(frozen=True)
class Values:
    """Cell i is scale · Σ limbs[j, i] · 2^(_BITS·j), and `rough[i]` to a few ulps, or else nan."""

    limbs: Indices
    scale: Fraction
    rough: Floats
    status: NDArray[np.int8]
    units: Counter[str]

    def signs(self, bound: Fraction | int) -> Indices:
        """The exact sign of each cell minus `bound`."""
        scaled = bound / self.scale
        *low, top = _limbs(floor(scaled), len(self.limbs))
        signs = np.full(len(self.rough), -(scaled.denominator > 1))
        for limb, other in zip(self.limbs, [*low, min(max(top, -(1 << 62)), 1 << 62)], strict=True):
            signs = np.where(limb == other, signs, np.sign(limb - other))
        return signs

    def fractions(self, rows: Indices) -> list[Fraction]:
        return [integer * self.scale for integer in self._integers(rows)]

    def nearest(self, rows: Indices) -> Floats:
        """The float nearest each of these cells."""
        return np.array(self._integers(rows) * self.scale.numerator / self.scale.denominator, float)

    def scaled(self, rows: Indices) -> Scaled:
        if len(self.limbs) > 1:
            return self.fractions(rows)
        return Scaled(self.limbs[0][rows], self.scale)

    def _integers(self, rows: Indices) -> Array:
        powers = np.array([1 << _BITS * j for j in range(len(self.limbs))], object)
        return np.asarray(powers @ self.limbs[:, rows].astype(object))


class _Part(NamedTuple):
    """Cells that are worth (terms @ weights) · 10^exponent, where no term exceeds `largest`."""

    rows: slice | Indices
    terms: Bytes | Indices
    weights: tuple[int, ...]
    exponent: int
    largest: int = 9


def read_values(block: Block, column: int, style: Style) -> Values:
    """Read a column: sort its cells by shape, then turn each shape's digits into limbs at once."""
    cells, too_long = block.column(column)
    digits = cells - _ZERO
    shapes = cells - digits * (digits < 10).view(np.uint8)
    order, runs = equal_rows(shapes)
    digits = digits.take(order, axis=0)
    status = np.zeros(len(cells), np.int8)
    parts: list[_Part] = []
    units: Counter[str] = Counter()
    for run in runs:
        shape = shapes[order[run.start]].tobytes()
        meaning = reading(cell_text(shape), style)
        if isinstance(meaning, Status):
            status[run] = meaning
            continue
        units[meaning.unit] += run.stop - run.start
        if isinstance(meaning, Truth):
            parts.append(_Part(run, np.ones_like(digits[run, :1]), (int(meaning.value),), 0))
        elif isinstance(meaning, Date):
            parts.append(_dates(meaning, run, digits[run][:, _places(shape)], status[run]))
        else:
            parts += _numbers(meaning, run, digits[run], shape, status[run])
    limbs, rough, scale = _assemble(parts, len(cells))
    status[(status == Status.VALUE) & ~np.isfinite(rough)] = Status.OUT_OF_RANGE
    if units[DATE]:
        scale, rough = scale / _DAY, rough / _DAY
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    status, rough = status.take(back), rough.take(back)
    status[too_long & (status != Status.TEXT)] = Status.TOO_LONG
    rough[status.nonzero()] = np.nan
    return Values(limbs.take(back, axis=1), scale, rough, status, units)


def _places(shape: bytes) -> list[int]:
    return [place for place, byte in enumerate(shape) if byte == ord("0")]


@lru_cache(maxsize=1024)
def _digit_weights(shape: bytes, number: Number) -> tuple[tuple[int, ...], list[int]]:
    """What each byte of a cell is worth, and the places of its exponent's digits."""
    places = _places(shape)
    mantissa = reversed(places[: number.digits])
    worth = {place: number.sign * 10**power for power, place in enumerate(mantissa)}
    return tuple(worth.get(place, 0) for place in range(len(shape))), places[number.digits :]


def _numbers(
    number: Number, run: slice, digits: Bytes, shape: bytes, status: NDArray[np.int8]
) -> Iterator[_Part]:
    weights, exponent_places = _digit_weights(shape, number)
    if number.is_grouped:  # Nobody writes 0,123 for 123.
        status[digits[:, shape.index(b"0")] == 0] = Status.OTHER_MARK
    if not exponent_places:
        yield _Part(run, digits, weights, number.shift)
        return
    exponents = _whole(digits[:, exponent_places])
    status[exponents > MAX_EXPONENT] = Status.OUT_OF_RANGE
    for exponent in np.flatnonzero(np.bincount(exponents[exponents <= MAX_EXPONENT])).tolist():
        rows = np.flatnonzero(exponents == exponent)
        shift = number.shift + number.exponent_sign * exponent
        yield _Part(run.start + rows, digits.take(rows, axis=0), weights, shift)


def _whole(digits: Bytes) -> Indices:
    """The integers with these digits. Past 10^9, which no field may reach, they saturate."""
    total = np.zeros(len(digits), np.int64)
    for digit in digits.T:
        total = np.minimum(total * 10 + digit, 10**9)
    return total


def _dates(date: Date, run: slice, digits: Bytes, status: NDArray[np.int8]) -> _Part:
    """Seconds since the start of 1970, in UTC where a cell gives its zone."""
    lengths = dict(date.fields)
    field = dict(zip(lengths, np.split(digits, np.cumsum([*lengths.values()]), 1), strict=False))
    nothing = digits[:, :0]
    year, hour, minute, seconds, zone_hour, zone_minute = (
        _whole(field.get(name, nothing))
        for name in ("year", "hour", "minute", "seconds", "zone_hour", "zone_minute")
    )
    month = _whole(field["month"]) if "month" in field else date.month
    day = _whole(field["day"]) if "day" in field else 1
    if lengths["year"] == 2:
        year += np.where(year < 69, 2000, 1900)
    months = (12 * (year - 1970) + month - 1).view("M8[M]")
    first, following = ((months + k).astype("M8[D]").view(np.int64) for k in (0, 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    exists &= (hour < (13 if date.half_day else 24)) & (minute < 60) & (seconds < 61)
    status[~exists] = Status.NO_SUCH_DATE
    if date.half_day:
        hour = hour % 12 + 12 * (date.half_day == "pm")
    clock = 60 * (60 * hour + minute - date.zone_sign * (60 * zone_hour + zone_minute)) + seconds
    # In halves, so that the terms are small enough to be multiplied by limbs in floats.
    halves = [*np.divmod(first + day - 1, _HALF), *np.divmod(clock, _HALF)]
    second = 10 ** (decimals := lengths.get("part", 0))
    weights = [second * weight for weight in (_DAY * _HALF, _DAY, _HALF, 1)]
    weights += [10**power for power in reversed(range(decimals))]
    terms = np.column_stack([*halves, field.get("part", nothing)])
    return _Part(run, terms, tuple(weights), -decimals, largest=_HALF)


def _assemble(parts: list[_Part], size: int) -> tuple[Indices, Floats, Fraction]:
    """Bring the parts to one scale. Each product is an integer below 2^53, so BLAS is exact."""
    lowest = min((part.exponent for part in parts), default=0)
    bounds = (sum(map(abs, p.weights)) * p.largest * 10 ** (p.exponent - lowest) for p in parts)
    count = max(bounds, default=0).bit_length() // _BITS + 1
    sums = np.zeros((count + 1, size))
    with np.errstate(over="ignore", invalid="ignore"):
        for part in parts:
            matrix = _weight_matrix(part.weights, part.exponent, lowest, count)
            sums[:, part.rows] = matrix @ part.terms.astype(np.float64).T
    limbs = sums[:-1].astype(np.int64)
    for low, high in pairwise(limbs):
        high += low >> _BITS
        low &= _LIMB_MASK
    while len(limbs) > 1 and not (limbs[-1].min() < -1 or limbs[-1].max() > 0):
        limbs[-2] += limbs[-1] << _BITS  # The last limb held only signs.
        limbs = limbs[:-1]
    return limbs, sums[-1], Fraction(10) ** lowest


@lru_cache(maxsize=1024)
def _weight_matrix(weights: tuple[int, ...], exponent: int, lowest: int, count: int) -> Floats:
    """A column for each weight: its limbs at the common scale, then its value as a float."""
    scaled = ((weight, weight * 10 ** (exponent - lowest)) for weight in weights)
    return np.array([[*_limbs(n, count), float(f"{weight}e{exponent}")] for weight, n in scaled]).T


def _limbs(integer: int, count: int) -> list[int]:
    *low, top = (integer >> _BITS * j for j in range(count))
    return [*(limb & _LIMB_MASK for limb in low), top]


def read_labels(block: Block, column: int) -> tuple[list[str], Indices]:
    """A column as text: its different labels, and each cell's place among them."""
    cells, too_long = block.column(column)
    order, runs = equal_rows(cells)
    labels: dict[str, int] = {}
    codes = np.empty_like(order)
    for run in runs:
        label = cell_text(cells[order[run.start]].tobytes())
        codes[order[run]] = labels.setdefault(label, len(labels))
    for row in np.flatnonzero(too_long).tolist():
        codes[row] = labels.setdefault(block.row(row)[column], len(labels))
    return list(labels), codes
