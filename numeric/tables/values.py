"""A column of cells as exact numbers. No digit passes through a rounded float."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.columns import Array, Floats
from numeric.solvers.filter import GROUP_DIGITS, PLACE_CELLS, READ_CELLS
from numeric.solvers.filter.loading import loader
from numeric.tables.cells import Block, Bytes, Indices, Mask, cell_text, equal_rows, grouped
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
GROUP = 10**GROUP_DIGITS
DAY = 86400
_SERIAL_1970 = 25569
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

    texts: Sequence[str]
    codes: Indices

    def are(self, wanted: Collection[str]) -> Mask:
        return np.array([text in wanted for text in self.texts], bool)[self.codes]

    def groups(self, rows: Indices) -> dict[str, Indices]:
        """Those of these rows that have each label."""
        return {self.texts[code]: rows[own] for code, own in grouped(self.codes[rows]).items()}


class _Part(NamedTuple):
    """Cells that are worth sign · Σ digits[:, place] · 10^k, where k falls to `exponent`."""

    rows: Indices
    digits: Array
    places: tuple[int, ...]
    exponent: int = 0
    sign: int = 1


@np.errstate(over="ignore", invalid="ignore")
def read_values(block: Block, column: int, style: Style) -> Values:
    """Read a column: plain numbers by the kernels, if they are loaded, and the rest by shape."""
    status, units = np.zeros(len(block.lines), np.int8), Counter[str]()
    style = style._replace(unit="") if style.is_serial else style
    kernel = None if style.unit or style.packed or style.doubt == "marks" else loader.kernel
    odd, powers = np.arange(len(status)), []
    if kernel:
        cells, bounds, mark = np.empty((3, len(odd))), np.empty(2), [ord(style.decimal)]
        kernel(READ_CELLS, (cells, bounds, block.text, *block.spans(column), np.array(mark, float)))
        odd = np.flatnonzero(np.isnan(cells[2]))
        units[""] = len(status) - len(odd)
        powers = [*map(int, bounds)] if units[""] else []
    parts = [*_parts(block, column, odd, style, status, units)] if len(odd) else []
    if style.is_serial:
        powers += [0, len(str(_SERIAL_1970))]
    powers += [part.exponent + k for part in parts for k in (0, len(part.places))]
    lowest, highest = min(powers, default=0), max(powers, default=1)
    groups = np.zeros((-((lowest - highest) // GROUP_DIGITS), len(status)))
    if kernel:
        kernel(PLACE_CELLS, (cells, np.array([lowest], float), groups))
    for part in parts:
        _place(part, lowest, groups)
    if style.is_serial:
        groups -= [[_SERIAL_1970 * 10**-lowest // GROUP**j % GROUP] for j in range(len(groups))]
    unit = DAY if units[DATE] else 1
    worths = [float(f"1e{lowest + GROUP_DIGITS * j}") / unit for j in range(len(groups))]
    rough = np.dot(np.minimum(worths, sys.float_info.max), groups)
    if worths[-1] > sys.float_info.max / GROUP:
        status[~(np.abs(rough) < sys.float_info.max)] = Status.OUT_OF_RANGE
    rough[odd[status[odd] > 0]] = np.nan
    return Values(groups, Fraction(10) ** lowest / unit, rough, status, +units)


def _parts(
    block: Block, column: int, odd: Indices, style: Style, status: Statuses, units: Counter[str]
) -> Iterator[_Part]:
    """The numbers among the `odd` rows, a shape at a time. It fills in `status` and `units`."""
    cells, too_long = (block if len(odd) == len(status) else block.only(odd)).column(column)
    cells ^= _ZERO
    shapes = (cells > 9).view(np.uint8) * cells
    for run in equal_rows(shapes):
        rows, (meaning, places) = odd.take(run), _shape(shapes[run[0]].tobytes(), style)
        if isinstance(meaning, Status):
            status[rows] = meaning
            continue
        units[meaning.unit] += len(rows)
        digits = cells.take(run, axis=0)
        if isinstance(meaning, Truth):
            yield _Part(rows, np.full((len(rows), 1), meaning.value), (0,))
        elif isinstance(meaning, TimeShape):
            yield _seconds(meaning, style, rows, digits.T[[*places]], status)
        else:
            yield from _numbers(meaning, places, rows, digits, status)
    status[odd[too_long][status[odd[too_long]] != Status.TEXT]] = Status.TOO_LONG


@lru_cache(maxsize=4096)
def _shape(shape: bytes, style: Style) -> tuple[Spelling, tuple[int, ...]]:
    """What a shape means, and the places of its digits."""
    places = tuple(place for place, byte in enumerate(shape) if byte == 0)
    return spelling(cell_text(bytes(byte ^ ord("0") for byte in shape)), style), places


def _numbers(
    number: NumberShape, places: tuple[int, ...], rows: Indices, digits: Bytes, status: Statuses
) -> Iterator[_Part]:
    """The cells of one shape, as a part for each exponent."""
    mantissa, exponents = places[: number.digits], np.zeros(len(rows), np.uint16)
    if number.is_grouped:  # Nobody writes 0,123 for 123.
        status[rows[digits[:, mantissa[0]] == 0]] = Status.OTHER_MARK
    if not number.exponent:
        yield _Part(rows, digits, mantissa, number.shift, number.sign)
        return
    for place in places[number.digits :][: number.exponent.count("0")]:
        exponents = exponents.clip(0, MAX_EXPONENT) * 10 + digits[:, place]
    for exponent, own in grouped(exponents).items():
        if exponent > MAX_EXPONENT:
            status[rows[own]] = Status.OUT_OF_RANGE
        else:
            shift = number.shift + (-exponent if "-" in number.exponent else exponent)
            yield _Part(rows.take(own), digits.take(own, axis=0), mantissa, shift, number.sign)


def _seconds(
    moment: TimeShape, style: Style, rows: Indices, digits: Bytes, status: Statuses
) -> _Part:
    """The seconds in a time, or from the start of 1970 to a date: in UTC, if it gives a zone."""
    texts, part = moment.fields, digits[:0]
    field: Counter[str] = Counter()
    for name, zeros in texts.items():
        own, digits = np.split(digits, [zeros.count("0")])
        if name == "part":
            part = own
        elif len(own):
            status[rows[own[:-6].any(axis=0)]] = Status.OUT_OF_RANGE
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
                status[rows[(year >= 30) & (year <= 68)]] = Status.AMBIGUOUS_YEAR
            start = 1969 if style.years_from is None else style.years_from
            year = start + (year - start) % 100
        day, span = field.get("ordinal", day), 12 if "ordinal" in field else 1
        months = 12 * (year - 1970) + month - 1
        first, following = np.array([months, months + span], "M8[M]").astype("M8[D]").view(int)
        exists &= (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
        exists &= (hour < 24) | ((hour == 24) & (seconds == DAY))
        seconds += DAY * (first + day - 1)
    status[rows[~exists]] = Status.NO_SUCH_DATE
    # The sign goes on each digit of the seconds, since their decimals count upwards all the same.
    leading = np.array([np.abs(seconds) // 10**power for power in reversed(range(13))])
    terms = np.vstack([np.sign(seconds) * (leading[1:] - 10 * leading[:-1]), part]).T
    sign = -1 if texts.get("minus") else 1
    return _Part(rows, terms, tuple(range(terms.shape[1])), -len(part), sign)


def _place(part: _Part, lowest: int, groups: Floats) -> None:
    """Put a part's digits in their groups. BLAS adds such integers exactly."""
    first, shift = divmod(part.exponent - lowest, GROUP_DIGITS)
    weights = _weights(part.places, shift, part.sign)
    for start in range(0, len(part.rows), _CACHED_ROWS):
        some = slice(start, start + _CACHED_ROWS)
        digits = part.digits[some].astype(np.float32).T[: weights.shape[1]]
        for group, values in zip(groups[first:], (weights @ digits).astype(float), strict=False):
            group[part.rows[some]] = values


@lru_cache(maxsize=4096)
def _weights(places: tuple[int, ...], shift: int, sign: int) -> Array:
    """What the byte at each place adds to each group."""
    groups, powers = np.divmod(np.arange(len(places))[::-1] + shift, GROUP_DIGITS)
    weights = np.zeros((groups[0] + 1, places[-1] + 1), np.float32)
    weights[groups, places] = sign * 10**powers
    return weights


def read_labels(block: Block, column: int) -> Labels:
    cells, too_long = block.column(column)
    labels: dict[str, int] = {}
    codes = np.empty(len(cells), np.int64)
    for rows in equal_rows(cells):
        codes[rows] = labels.setdefault(cell_text(cells[rows[0]].tobytes()), len(labels))
    for row in np.flatnonzero(too_long).tolist():
        codes[row] = labels.setdefault(block.row(row)[column], len(labels))
    return Labels(list(labels), codes)
