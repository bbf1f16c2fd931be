"""Dates and times that are written as plain numbers: 20260129, 01.2026, 46115 or 0930."""

import re

import numpy as np

from numeric.columns import Floats
from numeric.tables.cells import Block
from numeric.tables.outline import Outline
from numeric.tables.spelling import DATE, Style
from numeric.tables.values import read_values

_CLOCK = "(?:[t_: ]?(?P<hour>00):?(?P<minute>00)?(?P<seconds>00)?)?"
_YEAR_FIRST = f"(?P<year>0000)(?P<month>00)(?:(?P<day>00){_CLOCK})?(?:[.](?P<tenths>0))?"
_MONTH = "(?P<month>00)[.](?P<year>0000)"
_PACKED = {
    _YEAR_FIRST: "year-first",
    _MONTH: "month-first",
    "(?P<year>0000)(?P<ordinal>000)": "year-first",
    "(?P<year>00)(?P<month>00)(?P<day>00)": "year-first",
    "(?P<day>00?)(?P<month>00)(?P<year>0000|(?<=0000)00)": "day-first",
    "(?P<month>00?)(?P<day>00)(?P<year>0000|(?<=0000)00)": "month-first",
}
_DATE = r"(?i)(?<!up|di|li|an|mo)d[aá]t(e|um|o)|fecha|yy|ymd|aaaa|jjjj"
_TIME = (
    rf"{_DATE}|day|time|stamp|month|perio|week|quart|hour|hhmm|jour|heure|mois|semaine|zeit|monat"
    r"|woche|tijd|maand|czas|aika|\b(data|tag|tid|mes|h?ora|utc)\b"
)
_USUAL_DAYS = -62091, 47847  # 1800 to 2100
_SERIALS = 10959, 73051  # 1930 to 2100


def unmasked(
    block: Block, column: int, outline: Outline, style: Style, dates: str | None, role: str
) -> Style:
    """The style of a column of numbers, or of the dates that nearly all of them are.

    Raises:
        FitError: They count days from some start, or run like the digits of a clock.
    """
    name, found = outline.name(column), []
    is_date, is_time = re.search(_DATE, name), re.search(_TIME, name)
    is_told = len(style.orders) == 1
    for pattern in _PACKED if is_time or is_told else (_YEAR_FIRST, _MONTH):
        days = read_values(block, column, Style(packed=pattern, years_from=1969, unit=DATE))
        is_usual = (days.rough >= _USUAL_DAYS[0]) & (days.rough < _USUAL_DAYS[1])
        is_allowed = _PACKED[pattern] in style.orders or pattern == _MONTH
        if is_allowed and is_usual.sum() > 0.9 * (~days.is_missing).sum():
            found.append(pattern)
    if found:
        # Under a name like Time, 101501 is no day in October 2001.
        is_named = is_date or (is_time and found[0] in (_YEAR_FIRST, _MONTH))
        is_sure = is_told or (is_named and len(found) == 1)
        orders = tuple(dict.fromkeys(_PACKED[pattern] for pattern in found))
        style = style._replace(packed=found[0], orders=orders, unit=DATE)
        return style._replace(doubt=None if is_sure else "digits")
    values = read_values(block, column, style)
    if not len(numbers := values.rough[values.is_value]):
        return style
    are_days = _SERIALS[0] <= numbers.min() <= numbers.max() < _SERIALS[1]
    if are_days and dates == "serial" and (is_date or role == "x"):
        return style._replace(unit=DATE, is_serial=True)
    if are_days and is_date:
        cause = "may be a spreadsheet's count of days: give --dates serial"
    elif is_time and (_rolls_over(numbers) or (is_date and _are_days_and_months(numbers))):
        cause = "may be a date or time in two parts: write it like 09:30 or 2026-04-03"
    else:
        return style
    row = int(values.is_value.argmax())
    cause = f"{block.row(row)[column]!r} {cause}, or give --dates none if it is a number"
    raise outline.refusal(block.lines[row], column, cause)


def _rolls_over(numbers: Floats) -> bool:
    """Whether even steps jump at each hundred or ten, as from 0945 to 1000 or 2020.4 to 2021.1."""
    for unit, base, most in ((1, 100, 59), (0.01, 100, 59), (1, 10, 4), (0.1, 10, 4)):
        whole = np.array(sorted({*np.round(numbers / unit, 4).tolist()}))
        high, low = np.divmod(whole, base)
        steps, is_carry = np.diff(whole), np.diff(high) > 0
        usual = steps[~is_carry]
        is_resumed = (is_carry[:-1] & ~is_carry[1:]).any()
        if is_resumed and low.max() <= most and not any(low % 1):
            step = np.sort(usual)[len(usual) // 2]
            if np.mean(usual == step) > 0.75 and steps[is_carry].min() > step:
                return True
    return False


def _are_days_and_months(numbers: Floats) -> bool:
    """As 31.01 and 01.02 are."""
    days, months = np.divmod(np.round(numbers * 100, 4), 100)
    return {*days} <= {*range(1, 32)} and {*months} <= {*range(1, 13)}
