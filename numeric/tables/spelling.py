"""How people write numbers, dates, times and missing values.

Each rule looks at a cell's shape: its text with every digit as 0. A million cells have a few
dozen shapes, so the rules are plain regular expressions, and only the digits need arrays.
"""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import Literal, NamedTuple

DATE, TIME, SHORT_TIME, TRUTH = "a date", "a time like 1:02:03", "a time like 1:02", "TRUE or FALSE"
"""The units of columns that hold no plain numbers."""

ORDERS = {
    "day-first": ("day", "month", "year"),
    "month-first": ("month", "day", "year"),
    "year-first": ("year", "month", "day"),
}


class Status(IntEnum):
    """What a cell holds. From TEXT on, it cannot stand in a column of numbers."""

    VALUE = 0
    MISSING = 1
    TEXT = 2
    MALFORMED = 3
    FORMULA = 4
    OTHER_MARK = 5
    OTHER_UNIT = 6
    AMBIGUOUS_MARK = 7
    AMBIGUOUS_ORDER = 8
    AMBIGUOUS_YEAR = 9
    AMBIGUOUS_DIGITS = 10
    NO_SUCH_DATE = 11
    OUT_OF_RANGE = 12
    TOO_LONG = 13


class Style(NamedTuple):
    """How a column is written. A cell whose value depends on what is still in doubt is refused."""

    decimal: str = "."
    doubt: Literal["thousands marks", "marks", "digits"] | None = None
    orders: tuple[str, ...] = tuple(ORDERS)
    packed: str = ""  # The pattern of dates that are bare digits.
    is_serial: bool = False  # Whether numbers are a spreadsheet's count of days.
    years_from: int | None = None
    unit: str | None = None


class NumberShape(NamedTuple):
    """A shape whose first `digits` digits, times sign · 10^shift, precede any exponent."""

    sign: int
    digits: int
    shift: int
    exponent: str
    is_grouped: bool
    unit: str


class Truth(NamedTuple):
    value: bool
    unit: str = TRUTH


class TimeShape(NamedTuple):
    """A date or time whose digits make the `fields` that are zeros, in this order."""

    fields: dict[str, str]
    unit: str


Spelling = NumberShape | Truth | TimeShape | Status

_ABSENT = {"", "na", "n/a", "nan", "null", "<na>", "nat", "#n/a", "\\n"}
_NO_NUMBER = r"[-—_.:*?…]+|n\.a\.?|none|nil|missing|-nan|#([^\W\d][\w/]+[!?]|nv)"
_NEARLY = (
    r"(?:[-+<>~≈≤≥ ]|\w{1,2}\$|usd|eur|gbp|chf|kr)*([.,]?(?!0/[a-z]|00\^)\d|inf(inity)?$|∞)|#+$"
)
_PLAIN = str.maketrans("−–\xa0\u202f\u2009’123456789", "--   '000000000")
_NUMBER = r"""(?x) (?P<open>\()? (?P<sign>[-+])? \ ? (?P<prefix>[$€£¥])? \ ? (?P<late>-)?
    (?=[MARK]?0) (?P<whole> 0* | 0{1,3} (?P<group>[GROUP\ ']) (?:0{2,3}(?P=group))* 000 )
    (?:[MARK](?P<fraction>0+|(?<!,)))? (?(group)|(?:[ed](?P<exponent>[-+]?0+))?)
    (?P<trailing>-)? \ ? (?P<suffix>[%$€£¥])? (?(open)\))"""
MONTHS = "january february march april may june july august september october november december"
_NAME = r"(?P<name>[a-z]{3,9})\.?"
_DAYS = (
    r"(?P<year>0000)(?P<dash>[-/.])\ ?(?P<month>00?)(?P=dash)\ ?(?P<day>00?)\.?",
    r"(?P<year>0000)(?:[-/]|-?mm?)(?P<month>00)",
    r"(?P<month>00)[-/](?P<year>0000)",
    r"(?P<first>00?)(?P<dash>[-/.])\ ?(?P<second>00?)(?P=dash)\ ?(?P<third>0000|00)\.?",
    rf"(?P<first>00?)\.?[-/ ]?{_NAME},?[-/ ]?(?P<third>0000|00)",
    rf"{_NAME}[- ](?:(?P<day>00?),?\ )?(?P<year>0000)",
)
_SECONDS = r":(?P<seconds>00) (?:[.,](?P<part>0+))?"
_CLOCK = rf"(?P<hour>00?):(?P<minute>00) (?:{_SECONDS})? \ ?(?P<half>[ap]m)?"
_DOTTED = _CLOCK.replace(":(?P<", "[:.](?P<")  # as after a Finnish date
_ZONE = r"\ ?(?: z | utc | (?P<zone>[-+]) (?P<zone_hour>00) (?: :?(?P<zone_minute>00) )? )?"
_SPAN = r"(?: (?P<minus>-) | (?P<days>0+)\ days?,?\ )? (?P<hour>0+):(?P<minute>00)"
_TIMES = {
    _SPAN + _SECONDS: TIME,
    rf"(?P<minus>-)? (?P<minute>0+) {_SECONDS}": SHORT_TIME,
    _CLOCK: TIME,
}


def fold(name: str) -> str:
    """A name without what people do not count as a difference: case, spaces and underscores."""
    return re.sub(r"^%(?=.)|[\s_\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def is_absent(label: str) -> bool:
    return label.lower() in _ABSENT


def kind(cell: str) -> Status:
    """Whether a cell is a VALUE in any style, MISSING, TEXT or MALFORMED."""
    return _kind(cell.translate(_PLAIN))


@lru_cache(maxsize=4096)
def _kind(shape: str) -> Status:
    found = spelling(shape, Style(orders=("day-first",)))
    if isinstance(found, Status) and found < Status.FORMULA:
        return found
    return Status.VALUE


def spelling(text: str, style: Style) -> Spelling:
    """What cells of the shape of `text` mean in a column of this style.

    >>> spelling("(1.234,5) # redone", Style(decimal=","))
    NumberShape(sign=-1, digits=5, shift=-1, exponent='', is_grouped=True, unit='')
    """
    shape = re.sub(r"(\s|(?<=0))#.*", "", text.translate(_PLAIN).lower()).rstrip()
    found = _packed(shape, style) or _numeral(shape, style) or _word(shape) or _moment(shape, style)
    if found is None:  # What starts as a number is never a note, but 1/s and 10^3 m are units.
        is_numeric = re.match(_NEARLY, shape)
        return Status.MALFORMED if is_numeric else Status.TEXT
    if isinstance(found, Status) or style.unit in (None, found.unit):
        return found
    return Status.OTHER_UNIT


def _packed(shape: str, style: Style) -> Spelling | None:
    if not (style.packed and (match := re.fullmatch(style.packed, shape))):
        return None
    return Status.AMBIGUOUS_DIGITS if style.doubt else TimeShape(match.groupdict(""), DATE)


def _numeral(shape: str, style: Style) -> Spelling | None:
    found = _with_mark(shape, style.decimal)
    if found and not (style.doubt and (found.is_grouped or style.doubt == "marks")):
        return found
    rival = _with_mark(shape, ".,".replace(style.decimal, ""))
    if rival and rival != found:
        return Status.AMBIGUOUS_MARK if found else Status.OTHER_MARK
    return found


def _with_mark(shape: str, mark: str) -> NumberShape | None:
    pattern = _NUMBER.replace("MARK", mark).replace("GROUP", ".,".replace(mark, ""))
    if "0" not in shape or not (match := re.fullmatch(pattern, shape)):
        return None
    part = match.groupdict("")
    signs = part["open"] + part["sign"] + part["late"] + part["trailing"]
    unit = part["prefix"] + part["suffix"]
    if len(signs) > 1 or len(unit) > 1:
        return None
    return NumberShape(
        sign=1 if signs in ("", "+") else -1,
        digits=part["whole"].count("0") + len(part["fraction"]),
        shift=-len(part["fraction"]) - (2 if unit == "%" else 0),
        exponent=part["exponent"],
        is_grouped=bool(part["group"]),
        unit=unit,
    )


def _word(shape: str) -> Spelling | None:
    if shape in _ABSENT or re.fullmatch(_NO_NUMBER, shape):
        return Status.MISSING
    if re.match(r'=[^="]', shape):
        return Status.FORMULA
    return Truth(shape == "true") if shape in ("true", "false") else None


def _moment(shape: str, style: Style) -> Spelling | None:
    if shape.count("0") < 3:
        return None
    for pattern, unit in _TIMES.items():
        if ":" in shape and (match := re.fullmatch(pattern, shape, re.VERBOSE)):
            return TimeShape(match.groupdict(""), unit)
    for day in _DAYS:
        if match := re.fullmatch(rf"{day}(?:(?:t|,?\s+){_DOTTED}{_ZONE})?", shape, re.VERBOSE):
            return _date(match.groupdict(""), style.orders)
    return None


def _date(fields: dict[str, str], orders: tuple[str, ...]) -> Spelling | None:
    if f" {fields.get('name', '')}" not in f" {MONTHS}":
        return None
    if "first" not in fields:
        return TimeShape(fields, DATE)
    if (fields["first"], fields["third"]) != ("00", "00"):
        orders = tuple(order for order in orders if order != "year-first")
    is_customary = "name" in fields or (fields["dash"], fields["third"]) == (".", "0000")
    if ("name" in fields and orders != ("year-first",)) or (is_customary and len(orders) > 1):
        orders = ("day-first",)
    if len(orders) != 1:
        return Status.AMBIGUOUS_ORDER if orders else Status.NO_SUCH_DATE
    roles = dict(zip(("first", "second", "third"), ORDERS[orders[0]], strict=True))
    return TimeShape({roles.get(key, key): text for key, text in fields.items()}, DATE)
