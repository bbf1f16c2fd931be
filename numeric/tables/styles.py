"""Whether a column's 1,234 is about one or about a thousand, and its 03/04 in March or April."""

import re
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from numeric.tables.cells import Block, split
from numeric.tables.spelling import DATE, Status, Style
from numeric.tables.values import read_values

_RIVALS = Style(".", day_first=False), Style(",", day_first=True)


class _Trial(NamedTuple):
    """A column read in both rival styles."""

    winner: Style | None  # The one that reads more cells.
    example: int | None  # The first row that both read, as different values.
    unit: str


def _trial(block: Block, column: int) -> _Trial:
    one, other = (read_values(block, column, style) for style in _RIVALS)
    lead = np.count_nonzero(one.status) - np.count_nonzero(other.status)
    both = (one.status == Status.VALUE) & (other.status == Status.VALUE)
    differing = np.flatnonzero(both & (one.rough != other.rough))
    units = one.units + other.units
    return _Trial(
        winner=_RIVALS[int(lead > 0)] if lead else None,
        example=int(differing[0]) if len(differing) else None,
        unit=max(units, key=units.__getitem__, default=""),
    )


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
    likely = winner or _RIVALS[block.separator == ";"]
    style = Style(
        decimal or likely.decimal,
        likely.day_first if day_first is None else day_first,
        is_sure=is_given or winner is not None,
        unit=unit,
    )
    notes = ["5% is read as 0.05"] if unit == "%" else []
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
    own = Style(style.decimal, style.day_first, style.is_sure)
    for candidate in (Style(is_sure=False), own):
        values = read_values(block, 0, candidate)
        if values.status[0] == Status.VALUE and bool(values.units[DATE]) == (style.unit == DATE):
            return values.fractions(np.arange(1))[0]
    return None
