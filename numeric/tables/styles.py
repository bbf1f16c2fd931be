"""Whether a column's 1,234 is about one or about a thousand, and its 03/04 in March or April."""

import re
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from numeric.tables.cells import Block, split
from numeric.tables.disguises import unmasked
from numeric.tables.outline import Outline
from numeric.tables.request import Request
from numeric.tables.spelling import DATE, ORDERS, SHORT_TIME, TIME, TRUTH, Style
from numeric.tables.values import Values, read_values

_FIRST_ROWS = 500
_NEIGHBOURS = 20
_MARKS = _POINT, _COMMA = [Style("."), Style(",")]
_ORDERS = [Style(orders=(order,), years_from=1969) for order in ORDERS]
_DOTTED_DATE = r"\b\d\d?\.\d\d?\.\d{4}\b"
_UNIT_NOTES = {
    DATE: "dates count days since 1970-01-01 UTC",
    TIME: "times count seconds",
    SHORT_TIME: "1:30 is read as 90, whether minutes or seconds",
    "%": "5% is read as 0.05",
}


class _Trial(NamedTuple):
    """A column read in rival styles."""

    best: list[Style]  # Those that read the most cells.
    readings: list[Values]
    example: int | None  # The first row that two of the styles read as different values.


def _trial(block: Block, column: int, rivals: list[Style]) -> _Trial:
    readings = [read_values(block, column, style) for style in rivals]
    misses = [np.count_nonzero(values.status) for values in readings]
    floats = [values.rough for values in readings]
    low, high = np.fmin.reduce(floats), np.fmax.reduce(floats)
    differing = high - low > 1e-14 * np.abs(high)  # Two readings of one value differ by ulps.
    best = [style for style, count in zip(rivals, misses, strict=True) if count == min(misses)]
    return _Trial(best, readings, int(differing.argmax()) if differing.any() else None)


def _settled(block: Block, column: int, outline: Outline, rivals: list[Style]) -> _Trial:
    """The styles that are left after the clues in the column, and then in its neighbours."""
    first_rows = block.only(slice(_FIRST_ROWS))
    trial = _trial(first_rows, column, rivals)
    if len(trial.best) > 1 and len(block.lines) > _FIRST_ROWS:
        trial = _trial(block, column, rivals)
    if len(trial.best) == 1 or trial.example is None:
        return trial
    others = [_trial(first_rows, other, rivals) for other in outline.numeric[:_NEIGHBOURS]]
    clues = {other.best[0] for other in others if len(other.best) == 1}
    return trial._replace(best=[*clues]) if len(clues) == 1 and clues < {*trial.best} else trial


def column_style(
    block: Block, column: int, outline: Outline, request: Request, role: str
) -> tuple[Style, list[str]]:
    """A column's style, and notes on it. The user's word decides, or else the clues.

    Its role is "x", "test" if only --where reads it, or "other".
    """
    marked = first_rows = block.only(slice(_FIRST_ROWS))
    if len(_trial(first_rows, column, _MARKS).best) > 1:  # Only rows with a mark hold a clue to it.
        cells, _ = block.column(column)
        rows = np.flatnonzero((cells == ord(".")) | (cells == ord(","))) // cells.shape[1]
        marked = block.only(np.r_[: len(first_rows.lines), rows[rows >= _FIRST_ROWS]])
    marks = _settled(marked, column, outline, _MARKS)
    orders = (request.dates,) if request.dates in ORDERS else tuple(ORDERS)
    dated = read_values(first_rows, column, _ORDERS[0])
    units: Counter[str] = max(marks.readings, key=lambda values: values.units.total()).units
    units |= dated.units
    unit = max(units, key=lambda unit: (unit != TRUTH, units[unit], unit), default="")
    style = Style(request.decimal or ".", orders=orders, years_from=request.years_from, unit=unit)
    notes = []
    if unit == DATE and len(orders) > 1:
        best, _, example = _settled(block, column, outline, _ORDERS)
        if example is None and block.is_last:
            best = best[:1]
        style = style._replace(orders=tuple(rival.orders[0] for rival in best))
        if example is not None:
            notes.append(f"{block.row(example)[column]} is read {style.orders[0]}")
    elif request.decimal is None:
        is_dotted = block.separator != "," and re.search(_DOTTED_DATE, outline.body.rows[0].text)
        is_european = block.separator == ";" or is_dotted
        style = _with_mark(style, marks, _COMMA if is_european else _POINT, block.separator)
        cell = "" if marks.example is None else marked.row(marks.example)[column]
        if cell and ("," in cell or style.decimal == ","):
            plain = cell.replace(".,".replace(style.decimal, ""), "").replace(",", ".")
            notes.append(f"{cell} is read as {plain}")
    if role != "test" and unit == "" and request.dates != "none":
        style = unmasked(first_rows, column, outline, style, request.dates, role)
    if style.unit in _UNIT_NOTES:
        notes.insert(0, _UNIT_NOTES[style.unit])
    return style, notes


def _with_mark(style: Style, trial: _Trial, natural: Style, separator: str) -> Style:
    """With no clue, the mark that goes with the file, and a doubt if the other suits too."""
    point, comma = (np.abs(values.rough) for values in trial.readings)
    usual, other = (comma, point) if natural == _COMMA else (point, comma)
    if trial.best == [natural]:
        return style._replace(decimal=natural.decimal)
    # One mistyped mark must not make the rest of the column a thousand times larger.
    lead = np.count_nonzero(np.isnan(usual)) - np.count_nonzero(np.isnan(other))
    if natural == _COMMA and len(trial.best) == 1 and not lead and (other > 2 * usual).any():
        return style._replace(decimal=",", doubt="marks")  # A neighbour's 1.5 leaves 2,500 open.
    if len(trial.best) == 1 and not 0 < lead < np.count_nonzero(other > 2 * usual):
        return style._replace(decimal=trial.best[0].decimal)
    # 985 beside 1.020 suggests thousands. Between commas, that takes the 0 which %g would drop.
    is_inflated, is_same = other > 2 * usual, (other == usual) & (usual > 0)
    is_mixed = is_inflated.any() and is_same.any()
    is_mixed &= separator != "," or (other[is_inflated].round() % 10 == 0).any()
    is_odd = is_mixed and np.median(usual[is_same]) > 30 * np.median(usual[is_inflated])
    return style._replace(decimal=natural.decimal, doubt="marks" if is_odd else "thousands marks")


def typed_value(text: str, style: Style) -> Fraction | None:
    """A value from the command line: written plainly or as in the column, or else None."""
    block, _ = split([re.sub(r'["\n]', " ", text).encode(errors="replace"), b"\n"], "\n")
    for candidate in (Style(doubt="thousands marks"), style._replace(unit=None)):
        values = read_values(block, 0, candidate)
        if values.is_value[0] and (DATE in values.units) == (style.unit == DATE):
            return int(values.integers(np.arange(1))[0]) * values.scale
    return None
