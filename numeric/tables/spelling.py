"""How people write numbers, dates and missing values.

Each rule looks at a cell's shape: its text with every digit as 0. A million cells have a few
dozen shapes, so the rules are plain regular expressions, and only the digits need arrays.
"""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

DATE = "date"
"""The unit of a column of dates."""


class Status(IntEnum):
    """What a cell holds. From TEXT on, it cannot stand in a column of numbers."""

    VALUE = 0
    MISSING = 1
    TEXT = 2
    MALFORMED = 3
    OTHER_MARK = 4
    OTHER_UNIT = 5
    AMBIGUOUS_NUMBER = 6
    AMBIGUOUS_DATE = 7
    NO_SUCH_DATE = 8
    OUT_OF_RANGE = 9
    TOO_LONG = 10


class Style(NamedTuple):
    """How a column is written. Unless `is_sure`, a cell whose value depends on it is refused."""

    decimal: str = "."
    day_first: bool = False
    is_sure: bool = True
    unit: str | None = None


class Number(NamedTuple):
    """A shape whose first `digits` digits, times sign · 10^shift, precede any exponent."""

    sign: int
    digits: int
    shift: int
    exponent_sign: int
    is_grouped: bool
    unit: str


class Truth(NamedTuple):
    value: bool
    unit: str = ""


class Date(NamedTuple):
    """A shape whose digits make these fields, each given with its length, in this order."""

    fields: tuple[tuple[str, int], ...]
    month: int
    half_day: str
    zone_sign: int
    unit: str = DATE


Reading = Number | Truth | Date | Status

_ABSENT = {"", "na", "n/a", "nan", "null", "<na>", "nat", "#n/a", "\\n"}
_NO_NUMBER = {
    "-",
    "--",
    "---",
    "—",
    "?",
    ".",
    "..",
    "n.a.",
    "n.a",
    "none",
    "nil",
    "missing",
    "-nan",
}
_SHEET_ERROR = r"#(div/0!|value!|ref!|name\?|num!|null!|nv)"
_PLAIN = str.maketrans("−–\xa0\u202f\u2009’123456789", "--   '000000000")
_NUMBER = r"""(?x) (?P<open>\()? (?P<sign>[-+])? \ ? (?P<prefix>[$€£¥])? \ ? (?P<late>-)?
    (?=[MARK]?0) (?P<whole> 0* | 0{1,3} (?P<group>[GROUP\ ']) (?:0{2,3}(?P=group))* 000 )
    (?:[MARK](?P<fraction>0*))? (?(group)|(?:[ed](?P<exponent>[-+]?0+))?)
    (?P<trailing>-)? \ ? (?P<suffix>[%$€£¥])? (?(open)\))"""
_MONTHS = "january february march april may june july august september october november december"
_NAME = r"(?P<name>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>0000|00)"
_DAYS = (
    r"(?P<year>0000)(?P<dash>[-/.])(?P<month>00?)(?P=dash)(?P<day>00?)",
    r"(?P<year>0000)-(?P<month>00)",
    r"(?P<day>00?)\.\ ?(?P<month>00?)\.\ ?" + _YEAR,
    r"(?P<first>00?)/(?P<second>00?)/" + _YEAR,
    r"(?P<first>00?)-(?P<second>00?)-(?P<year>0000)",
    rf"(?P<day>00?)\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}[- ](?:(?P<day>00?),? )?(?P<year>0000)",
)
_TIME = r"""(?: (?:t|,?\ +) (?P<hour>00?):(?P<minute>00)
    (?: :(?P<seconds>00) (?:[.,](?P<part>0+))? )? \ ?(?P<half>[ap]m)?
    \ ?(?: z | utc | (?P<zone>[-+]) (?P<zone_hour>00) (?: :?(?P<zone_minute>00) )? )? )?"""


def fold(name: str) -> str:
    """A name without what people do not count as a difference: case, spaces and underscores."""
    return re.sub(r"[\s_\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def is_absent(label: str) -> bool:
    return label.lower() in _ABSENT


def is_value(text: str) -> bool:
    """Whether a cell is a number or a date in any style."""
    shape = text.translate(_PLAIN)
    return any(not isinstance(reading(shape, Style(mark)), Status) for mark in ".,")


@lru_cache(maxsize=4096)
def reading(text: str, style: Style) -> Reading:
    """What cells of the shape of `text` mean in a column of this style.

    >>> reading("(1.234,5)", Style(decimal=","))
    Number(sign=-1, digits=5, shift=-1, exponent_sign=0, is_grouped=True, unit='')
    >>> reading("1,234", Style(is_sure=False)).name
    'AMBIGUOUS_NUMBER'
    """
    shape = text.translate(_PLAIN).lower()
    found = _number(shape, style.decimal) or _word(shape) or _date(shape, style)
    if isinstance(found, Status):
        return found
    rival = _number(shape, ".,".replace(style.decimal, ""))
    if rival and found is None:
        return Status.OTHER_MARK
    if (
        isinstance(found, Number)
        and found.is_grouped
        and rival not in (None, found)
        and not style.is_sure
    ):
        return Status.AMBIGUOUS_NUMBER
    if found is None:  # What starts as a number is never a note, but 1/s and 10^3 m are units.
        is_numeric = re.match(r"[-+<>~≈≤≥ ]*([.,]?(?!0/[a-z]|00\^)\d|inf(inity)?$|∞)|#+$", shape)
        return Status.MALFORMED if is_numeric else Status.TEXT
    return found if style.unit in (None, found.unit) else Status.OTHER_UNIT


def _number(shape: str, mark: str) -> Number | None:
    pattern = _NUMBER.replace("MARK", mark).replace("GROUP", ".,".replace(mark, ""))
    if not (match := re.fullmatch(pattern, shape)):
        return None
    part = match.groupdict("")
    signs = part["open"] + part["sign"] + part["late"] + part["trailing"]
    unit = part["prefix"] + part["suffix"]
    if len(signs) > 1 or len(unit) > 1:
        return None
    return Number(
        sign=1 if signs in ("", "+") else -1,
        digits=part["whole"].count("0") + len(part["fraction"]),
        shift=-len(part["fraction"]) - (2 if unit == "%" else 0),
        exponent_sign=-1 if "-" in part["exponent"] else 1 if part["exponent"] else 0,
        is_grouped=bool(part["group"]),
        unit=unit,
    )


def _word(shape: str) -> Truth | Status | None:
    if (
        shape in _ABSENT
        or shape in _NO_NUMBER
        or (shape[0] == "#" and re.fullmatch(_SHEET_ERROR, shape))
    ):
        return Status.MISSING
    return Truth(shape == "true") if shape in ("true", "false") else None


def _date(shape: str, style: Style) -> Date | Status | None:
    if shape.count("0") < 3:
        return None
    matches = (re.fullmatch(f"{day}(?x:{_TIME})", shape) for day in _DAYS)
    if not (match := next(filter(None, matches), None)):
        return None
    part = match.groupdict("")
    months = [k for k, m in enumerate(_MONTHS.split(), 1) if m.startswith(part.get("name", ""))]
    if not months:
        return None
    if "first" in part and not style.is_sure:
        return Status.AMBIGUOUS_DATE
    order = ("day", "month") if style.day_first else ("month", "day")
    roles = dict(zip(("first", "second"), order, strict=True))
    fields = tuple((roles.get(key, key), len(text)) for key, text in part.items() if "0" in text)
    return Date(fields, months[0], part["half"], -1 if part["zone"] == "-" else 1)
