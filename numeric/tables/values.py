"""A column of cells as exact numbers. No digit passes through a rounded float."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.columns import Array, Floats
from numeric.tables.cells import Block, Bytes, Indices, cell_text, equal_rows
from numeric.tables.spelling import DATE, Date, Number, Reading, Status, Style, Truth, reading

MAX_EXPONENT = 350
GROUP_DIGITS = 6  # A float32 holds a group exactly, and a float64 thousands of products of two.
GROUP = 10**GROUP_DIGITS
_DAY = 86400
_ZERO = np.uint8(ord("0"))

Groups = NDArray[np.float32]
Statuses = NDArray[np.int8]


@dataclass(frozen=True)
class Values:
    """Cell i is scale · Σ groups[j, i] · GROUP^j, and `rough[i]` to a few ulps, or else nan."""

    groups: Groups
    scale: Fraction
    rough: Floats
    status: Statuses
    units: Counter[str]

    def signs(self, bound: Fraction | int) -> Floats:
        """The exact sign of each cell minus `bound`."""
        whole, part = divmod(bound / self.scale, 1)
        others = []
        for _ in self.groups:
            whole, group = divmod(whole, GROUP)
            others.append(group)
        # Horner's rule on the difference. Once it is past ±3, no lower group can turn its sign.
        difference = np.full(len(self.rough), -max(-3.0, min(whole, 3.0)))
        for column, other in zip(self.groups[::-1], reversed(others), strict=True):
            difference = np.clip(difference * GROUP + column - other, -3, 3)
        return np.asarray(np.sign(difference - 0.5 if part else difference))

    def fractions(self, rows: Indices) -> list[Fraction]:
        return [integer * self.scale for integer in self._integers(rows)]

    def nearest(self, rows: Indices) -> Floats:
        """The float nearest each of these cells."""
        return np.array(self._integers(rows) * self.scale.numerator / self.scale.denominator, float)

    def _integers(self, rows: Indices) -> Array:
        powers = np.array([GROUP**j for j in range(len(self.groups))], object)
        return np.asarray(powers @ self.groups[:, rows].astype(np.int64).astype(object))


class _Part(NamedTuple):
    """Cells that are worth sign · Σ digits[:, place] · 10^k, where k falls to `exponent`."""

    rows: slice
    digits: Array
    places: tuple[int, ...]
    exponent: int = 0
    sign: int = 1


def read_values(block: Block, column: int, style: Style) -> Values:
    """Read a column: sort its cells by shape, then gather each shape's digits in one product."""
    cells, too_long = block.column(column)
    digits = cells - _ZERO
    cells -= digits * (digits < 10).view(np.uint8)
    order, runs = equal_rows(cells)
    digits = digits.take(order, axis=0)
    status = np.zeros(len(cells), np.int8)
    parts: list[_Part] = []
    units: Counter[str] = Counter()
    for run in runs:
        meaning, places = _shape(cells[order[run.start]].tobytes(), style)
        if isinstance(meaning, Status):
            status[run] = meaning
            continue
        units[meaning.unit] += run.stop - run.start
        if isinstance(meaning, Truth):
            parts.append(_Part(run, np.full_like(digits[run, :1], meaning.value), (0,)))
        elif isinstance(meaning, Date):
            parts.append(_dates(meaning, run, digits[run].take(places, axis=1), status[run]))
        else:
            parts += _numbers(meaning, places, run.start, digits[run], order[run], status[run])
    groups, exponent = _gather(parts, len(cells))
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    groups, status = groups.take(back, axis=1), status.take(back)

    unit = _DAY if units[DATE] else 1
    powers = [float(f"1e{exponent + GROUP_DIGITS * j}") / unit for j in range(len(groups))]
    with np.errstate(over="ignore"):
        rough = np.minimum(powers, sys.float_info.max) @ groups.astype(np.float64)
    status[np.abs(rough) >= sys.float_info.max] = Status.OUT_OF_RANGE
    status[too_long & (status != Status.TEXT)] = Status.TOO_LONG
    rough[status.nonzero()] = np.nan
    return Values(groups, Fraction(10) ** exponent / unit, rough, status, units)


@lru_cache(maxsize=4096)
def _shape(shape: bytes, style: Style) -> tuple[Reading, tuple[int, ...]]:
    """What a shape means, and the places of its digits."""
    places = tuple(place for place, byte in enumerate(shape) if byte == ord("0"))
    return reading(cell_text(shape), style), places


def _numbers(
    number: Number,
    places: tuple[int, ...],
    start: int,
    digits: Bytes,
    order: Indices,
    status: Statuses,
) -> Iterator[_Part]:
    """The run of one shape, as a part for each exponent. Its `order` is refined to suit."""
    mantissa, counts = places[: number.digits], np.array([len(digits)])
    if number.exponent_sign:
        exponents = np.minimum(_whole(digits[:, places[number.digits :]]), MAX_EXPONENT + 1)
        rising, counts = exponents.astype(np.uint16).argsort(kind="stable"), np.bincount(exponents)
        order[:], digits = order.take(rising), digits.take(rising, axis=0)
        status[counts[: MAX_EXPONENT + 1].sum() :] = Status.OUT_OF_RANGE
    if number.is_grouped:  # Nobody writes 0,123 for 123.
        status[digits[:, mantissa[0]] == 0] = Status.OTHER_MARK
    for exponent, count in enumerate(counts[: MAX_EXPONENT + 1].tolist()):
        if count:
            shift = number.shift + number.exponent_sign * exponent
            yield _Part(slice(start, start + count), digits[:count], mantissa, shift, number.sign)
            start, digits = start + count, digits[count:]


def _whole(digits: Bytes) -> Indices:
    """The integers with these digits. Past 10^9, which no field may reach, they saturate."""
    total = np.zeros(len(digits), np.int64)
    for digit in digits.T:
        total = np.minimum(total * 10 + digit, 10**9)
    return total


def _dates(date: Date, run: slice, digits: Bytes, status: Statuses) -> _Part:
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
    months = 12 * (year - 1970) + month - 1
    first, following = ((months + k).view("M8[M]").astype("M8[D]").view(np.int64) for k in (0, 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    exists &= (hour < (13 if date.half_day else 24)) & (minute < 60) & (seconds < 61)
    status[~exists] = Status.NO_SUCH_DATE
    if date.half_day:
        hour = hour % 12 + (12 if date.half_day == "pm" else 0)
    seconds += 60 * (60 * hour + minute - date.zone_sign * (60 * zone_hour + zone_minute))
    seconds += _DAY * (first + day - 1)
    part = field.get("part", nothing)
    signed = np.empty((12, len(digits)), np.int8)
    signs, rest = np.sign(seconds), np.abs(seconds)
    for place in reversed(range(12)):
        higher = rest // 10
        signed[place], rest = signs * (rest - 10 * higher), higher
    terms = np.column_stack([signed.T, part.view(np.int8)])
    return _Part(run, terms, tuple(range(terms.shape[1])), -part.shape[1])


def _gather(parts: list[_Part], size: int) -> tuple[Groups, int]:
    """All digits in groups, and the exponent of the lowest. BLAS adds such integers exactly."""
    lowest = min((part.exponent for part in parts), default=0)
    highest = max((part.exponent + len(part.places) for part in parts), default=1)
    groups = np.zeros((-((lowest - highest) // GROUP_DIGITS), size), np.float32)
    for rows, digits, places, exponent, sign in parts:
        weights = _weights(places, exponent - lowest, sign, digits.shape[1], len(groups))
        np.matmul(weights, digits.astype(np.float32).T, out=groups[:, rows])
    return groups, lowest


@lru_cache(maxsize=4096)
def _weights(places: tuple[int, ...], shift: int, sign: int, width: int, count: int) -> Groups:
    """What the byte at each place adds to each group."""
    weights = np.zeros((count, width), np.float32)
    for power, place in enumerate(reversed(places), shift):
        weights[power // GROUP_DIGITS, place] = sign * 10 ** (power % GROUP_DIGITS)
    return weights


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
