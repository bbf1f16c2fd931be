"""Whether a column's 1,234 is about one or about a thousand, and its 03/04 in March or April."""

import re
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from numeric.tables.cells import Block, split
from numeric.tables.spelling import DATE, Status, Style
from numeric.tables.values import read_values

_POINT, _COMMA = Style(".", day_first=False), Style(",", day_first=True)
_UNIT_NOTES = {DATE: "dates count days since 1970-01-01 UTC", "%": "5% is read as 0.05"}


class _Trial(NamedTuple):
    """A column read in both rival styles."""

    winner: Style | None  # The one that reads more cells.
    example: int | None  # The first row that both read, as different values.
    unit: str


def _trial(block: Block, column: int) -> _Trial:
    one, other = (read_values(block, column, style) for style in (_POINT, _COMMA))
    lead = np.count_nonzero(one.status) - np.count_nonzero(other.status)
    both = (one.status == Status.VALUE) & (other.status == Status.VALUE)
    differing = np.flatnonzero(both & (one.rough != other.rough))
    units = one.units + other.units
    unit = max(units, key=units.__getitem__, default="")
    winner = None
    if lead:
        winner = _COMMA if lead > 0 else _POINT
    if winner and unit != DATE and winner != _natural(block):
        # One mistyped mark must not make the rest of the column a thousand times larger.
        kept, lost = (other, one) if lead > 0 else (one, other)
        inflated = np.count_nonzero(np.abs(kept.rough) > np.abs(lost.rough))
        winner = None if inflated > abs(lead) else winner
    return _Trial(winner, int(differing[0]) if len(differing) else None, unit)


def _natural(block: Block) -> Style:
    return _COMMA if block.separator == ";" else _POINT


def column_style(
    column: int, block: Block, neighbours: list[int], decimal: str | None, day_first: bool | None
) -> tuple[Style, list[str]]:
    """A column's style, and notes on it. The user's word decides, or its cells, or its neighbours'.

    With no clue at all, the decimal mark is the one that goes with the separator, and a cell that
    then has a thousands mark, or a date that reads both ways, is refused.
    """
    winner, example, unit = _trial(block, column)
    is_date = unit == DATE
    is_given = (day_first if is_date else decimal) is not None
    if winner is None and example is not None and not is_given:
        trials = (_trial(block, other) for other in neighbours if other != column)
        clues = {t.winner for t in trials if t.winner and (t.unit == DATE) == is_date}
        winner = clues.pop() if len(clues) == 1 else None
    likely = winner or _natural(block)
    style = Style(
        decimal or likely.decimal,
        likely.day_first if day_first is None else day_first,
        is_sure=is_given or winner is not None,
        unit=unit,
    )
    notes = [_UNIT_NOTES[unit]] if unit in _UNIT_NOTES else []
    if example is not None and not is_given:
        cell = block.row(example)[column]
        if is_date:
            notes.append(f"{cell} is read {'day' if style.day_first else 'month'} first")
        elif "," in cell or style.decimal == ",":
            plain = cell.replace(".,".replace(style.decimal, ""), "").replace(",", ".")
            notes.append(f"{cell} is read as {plain}")
    return style, notes


def typed_value(text: str, style: Style) -> Fraction | None:
    """A value from the command line: written plainly or as in the column, or else None."""
    block, _ = split([re.sub(r'["\n]', " ", text).encode(errors="replace"), b"\n"], "\n")
    for candidate in (Style(is_sure=False), style._replace(unit=None)):
        values = read_values(block, 0, candidate)
        if values.status[0] == Status.VALUE and bool(values.units[DATE]) == (style.unit == DATE):
            return values.fractions(np.arange(1))[0]
    return None
