"""A column of cells as exact numbers. No digit passes through a rounded float."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.columns import Array, Floats
from numeric.tables.cells import Block, Bytes, Indices, Mask, cell_text, equal_rows
from numeric.tables.spelling import (
    DATE,
    MONTHS,
    NumberShape,
    Spelling,
    Status,
    Style,
    TimeShape,
    Truth,
    spelling,
)

MAX_EXPONENT = 350
GROUP_DIGITS = 6  # A float32 holds a group exactly, and a float64 thousands of products of two.
GROUP = 10**GROUP_DIGITS
DAY = 86400
_ZERO = np.uint8(ord("0"))
_CACHED_ROWS = 8192

Statuses = NDArray[np.int8]


class Values(NamedTuple):
    """Cell i is scale · Σ groups[j, i] · GROUP^j, and `rough[i]` to a few ulps, or else nan."""

    groups: Floats
    scale: Fraction
    rough: Floats
    status: Statuses
    units: Counter[str]

    # numpy compares with a plain int ten times as fast as with a member of an enum.
    @property
    def is_value(self) -> Mask:
        return np.equal(self.status, Status.VALUE.value)

    @property
    def is_missing(self) -> Mask:
        return np.equal(self.status, Status.MISSING.value)

    @property
    def is_bad(self) -> Mask:
        return self.status >= Status.TEXT.value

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

    def integers(self, rows: Indices) -> Array:
        """These cells in units of `scale`: as int64 if they have up to 18 digits."""
        groups = self.groups[:, rows].astype(np.int64)
        threes = [groups[j : j + 3] for j in range(0, len(groups), 3)]
        *lower, whole = (GROUP ** np.arange(len(three)) @ three for three in threes)
        for word in reversed(lower):
            whole = whole.astype(object) * GROUP**3 + word if whole.any() else word
        return np.asarray(whole)

    def nearest(self, rows: Indices) -> Floats:
        """The float nearest each of these cells."""
        top, bottom = self.scale.as_integer_ratio()
        return np.array(self.integers(rows).astype(object) * top / bottom, float)


class Labels(NamedTuple):
    """A column as text: its different labels, and each cell's place among them."""

    texts: list[str]
    codes: Indices

    def are(self, wanted: Collection[str]) -> Mask:
        return np.array([text in wanted for text in self.texts], bool)[self.codes]


class _Part(NamedTuple):
    """Cells that are worth sign · Σ digits[:, place] · 10^k, where k falls to `exponent`."""

    rows: slice
    digits: Array
    places: tuple[int, ...]
    exponent: int = 0
    sign: int = 1


def read_values(block: Block, column: int, style: Style) -> Values:
    """Read a column: sort its cells by shape, then gather each shape's digits in one product."""
    digits, too_long = block.column(column)
    digits ^= _ZERO
    shapes = (digits > 9).view(np.uint8)
    shapes *= digits
    order, runs = equal_rows(shapes)
    digits = digits.take(order, axis=0)
    status = np.zeros(len(digits), np.int8)
    parts: list[_Part] = []
    units: Counter[str] = Counter()
    for run in runs:
        meaning, places = _shape(shapes[order[run.start]].tobytes(), style)
        if isinstance(meaning, Status):
            status[run] = meaning
            continue
        units[meaning.unit] += run.stop - run.start
        if isinstance(meaning, Truth):
            parts.append(_Part(run, np.full_like(digits[run, :1], meaning.value), (0,)))
        elif isinstance(meaning, TimeShape):
            parts.append(_seconds(meaning, style, run, digits[run].T[[*places]], status[run]))
        else:
            parts += _numbers(meaning, places, run.start, digits[run], order[run], status[run])
    groups, exponent = _gather(parts, len(digits))
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    groups = groups.take(back, axis=0).T.astype(np.float64, order="C")
    if status.any():
        status = status.take(back)

    unit = DAY if units[DATE] else 1
    powers = [float(f"1e{exponent + GROUP_DIGITS * j}") / unit for j in range(len(groups))]
    with np.errstate(over="ignore", invalid="ignore"):
        rough = np.minimum(powers, sys.float_info.max) @ groups
    if powers[-1] > sys.float_info.max / GROUP:
        status[~(np.abs(rough) < sys.float_info.max)] = Status.OUT_OF_RANGE
    if too_long.any():
        status[too_long & (status != Status.TEXT)] = Status.TOO_LONG
    rough[status.astype(bool)] = np.nan
    return Values(groups, Fraction(10) ** exponent / unit, rough, status, +units)


@lru_cache(maxsize=4096)
def _shape(shape: bytes, style: Style) -> tuple[Spelling, tuple[int, ...]]:
    """What a shape means, and the places of its digits."""
    places = tuple(place for place, byte in enumerate(shape) if byte == 0)
    return spelling(cell_text(bytes(byte ^ ord("0") for byte in shape)), style), places


def _numbers(
    number: NumberShape,
    places: tuple[int, ...],
    start: int,
    digits: Bytes,
    order: Indices,
    status: Statuses,
) -> Iterator[_Part]:
    """The run of one shape, as a part for each exponent. Its `order` is refined to suit."""
    mantissa, counts = places[: number.digits], [len(digits)]
    if number.exponent:
        exponents = np.zeros(len(digits), np.uint16)
        for place in places[number.digits :][: number.exponent.count("0")]:
            exponents = np.minimum(exponents * 10 + digits[:, place], MAX_EXPONENT + 1)
        rising, counts = exponents.argsort(kind="stable"), np.bincount(exponents).tolist()
        order[:], digits = order.take(rising), digits.take(rising, axis=0)
        status[sum(counts[: MAX_EXPONENT + 1]) :] = Status.OUT_OF_RANGE
    if number.is_grouped:  # Nobody writes 0,123 for 123.
        status[digits[:, mantissa[0]] == 0] = Status.OTHER_MARK
    for exponent, count in enumerate(counts[: MAX_EXPONENT + 1]):
        if count:
            shift = number.shift + (-exponent if "-" in number.exponent else exponent)
            yield _Part(slice(start, start + count), digits[:count], mantissa, shift, number.sign)
            start, digits = start + count, digits[count:]


def _seconds(moment: TimeShape, style: Style, run: slice, digits: Bytes, status: Statuses) -> _Part:
    """The seconds in a time, or from the start of 1970 to a date: in UTC, if it gives a zone."""
    texts, part = moment.fields, digits[:0]
    field: Counter[str] = Counter()
    for name, zeros in texts.items():
        own, digits = np.split(digits, [zeros.count("0")])
        if name == "part":
            part = own
        elif len(own):
            status[own[:-6].any(axis=0)] = Status.OUT_OF_RANGE
            field[name] = np.einsum("i,ij", 10 ** np.arange(len(own[-6:]))[::-1], own[-6:])
    hour, minute, seconds = field["hour"], field["minute"], field["seconds"]
    exists = (seconds < 61) & ((minute < 60) | ("hour" not in field)) & (field["tenths"] == 0)
    if half := texts.get("half"):
        exists &= hour <= 12
        hour = hour % 12 + (12 if half == "pm" else 0)
    zone = 60 * field["zone_hour"] + field["zone_minute"]
    minute += zone if texts.get("zone") == "-" else -zone
    seconds += 60 * minute + 3600 * hour + DAY * field["days"]
    if moment.unit == DATE:
        year, month, day = field["year"], field.get("month", 1), field.get("day", 1)
        if name := texts.get("name", ""):
            month = f" {MONTHS}".partition(f" {name}")[0].count(" ") + 1
        if texts["year"] == "00":
            if style.years_from is None:  # Excel reads these as 19xx, and C and Python as 20xx.
                status[(year >= 30) & (year <= 68)] = Status.AMBIGUOUS_YEAR
            start = 1969 if style.years_from is None else style.years_from
            year = start + (year - start) % 100
        day, span = field.get("ordinal", day), 12 if "ordinal" in field else 1
        months = 12 * (year - 1970) + month - 1
        first, following = np.array([months, months + span], "M8[M]").astype("M8[D]").view(int)
        exists &= (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
        exists &= (hour < 24) | ((hour == 24) & (seconds == DAY))
        seconds += DAY * (first + day - 1)
    status[~exists] = Status.NO_SUCH_DATE
    # The sign goes on each digit of the seconds, since their decimals count upwards all the same.
    leading = np.array([np.abs(seconds) // 10**power for power in reversed(range(13))])
    terms = np.vstack([np.sign(seconds) * (leading[1:] - 10 * leading[:-1]), part]).T
    sign = -1 if texts.get("minus") else 1
    return _Part(run, terms, tuple(range(terms.shape[1])), -len(part), sign)


def _gather(parts: list[_Part], size: int) -> tuple[Array, int]:
    """Each cell's digits in groups, and the lowest exponent. BLAS adds such integers exactly."""
    lowest = min((part.exponent for part in parts), default=0)
    highest = max((part.exponent + len(part.places) for part in parts), default=1)
    groups = np.zeros((size, -((lowest - highest) // GROUP_DIGITS)), np.float32)
    for rows, digits, places, exponent, sign in parts:
        weights = _weights(places, exponent - lowest, sign, digits.shape[1], groups.shape[1])
        for start in range(0, len(digits), _CACHED_ROWS):
            some = slice(start, start + _CACHED_ROWS)
            np.matmul(digits[some].astype(np.float32), weights, out=groups[rows][some])
    return groups, lowest


@lru_cache(maxsize=4096)
def _weights(places: tuple[int, ...], shift: int, sign: int, width: int, count: int) -> Array:
    """What the byte at each place adds to each group."""
    weights = np.zeros((width, count), np.float32)
    for power, place in enumerate(reversed(places), shift):
        weights[place, power // GROUP_DIGITS] = sign * 10 ** (power % GROUP_DIGITS)
    return weights


def read_labels(block: Block, column: int) -> Labels:
    cells, too_long = block.column(column)
    order, runs = equal_rows(cells)
    labels: dict[str, int] = {}
    codes = np.empty_like(order)
    for run in runs:
        label = cell_text(cells[order[run.start]].tobytes())
        codes[order[run]] = labels.setdefault(label, len(labels))
    for row in np.flatnonzero(too_long).tolist():
        codes[row] = labels.setdefault(block.row(row)[column], len(labels))
    return Labels(list(labels), codes)
