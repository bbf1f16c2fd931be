"""Which rows above a table's body name its columns."""

import math
import re
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from numeric.tables.cells import WHITESPACE
from numeric.tables.rows import Row

_MARKS = "#+|%+|!|;|//"
_MARK = rf"^(?!%\w)(?:{_MARKS})\s*(?=[^\s#])"
_LEAD = r"^(\S+:|[@*>\\])\s+(?!.*:)"  # as in "Columns: x y"
_UNIT = r"""(?xi) [(\[].*[)\]] | [-:=]* | .*[/°%$€].* | [kcmµun]?(m|g|s|l|v|a|n|j|w|pa|hz)
    | min | h | sec(onds)? | years | days | volts | deg.* | ts | rn | yr | mo | dy | hr"""
_YEARS = range(1900, 2101)


class Body(NamedTuple):
    """The start of a run of rows of one width, and the columns that mostly hold numbers."""

    rows: list[Row]
    separator: str
    joins: list[int]  # Columns that are read together with the next.
    width: int
    numeric: set[int]

    def holds(self, row: Row) -> bool:
        """Whether a row has numbers where the body has them, even if some are damaged."""
        if len(row.cells) < 2 or (row.is_marked and not self.rows[0].is_marked):
            return False
        if self.separator == WHITESPACE and len(self.numeric) < self.width < len(row.cells):
            return len(row.values) >= len(self.numeric)  # A label may have a space in it.
        return bool(row.values & self.numeric) and not row.words & self.numeric


class Header(NamedTuple):
    row: Row
    names: list[str]


class Heading(NamedTuple):
    """A stack of headers with the best first, or none, and the line that follows."""

    headers: list[Header]
    next_line: int
    could_be_data: bool


def headings(rows: list[Row], body: Body, declared: set[int]) -> Iterator[Heading]:
    """What could head a body, the likeliest first. The `declared` lines are data if they can be."""
    rows = [row for row in rows if row.line <= body.rows[0].line]
    full = [row for row in rows if len(row.cells) == body.width and len(row.values) > 1]
    full = [*filter(body.holds, full), rows[-1]]
    start = min(declared, default=0)
    first = rows.index(next((row for row in full if row.line >= start), rows[-1]))
    while first and rows[first - 1].line >= start and body.holds(rows[first - 1]):
        first -= 1
    above = [row for row in rows[:first] if not (row.values and row.line in declared)]
    nearest, top = next(_stacks(above, body), []), full[0]
    between = [row for row in above if nearest and nearest[0].row.line < row.line < top.line]
    if any(row.values and not row.is_marked and not as_header(row, body) for row in between):
        nearest = []
    numbers = [[Header(top, top.cells)]] if top.words or not nearest else []
    if top.line not in declared and _could_be_names(top, body, has_rival=bool(nearest)):
        nearest = [Header(top, top.cells)]
    for stack in chain([nearest], numbers, _stacks(rows[:-1], body)):
        if not stack:
            yield Heading([], rows[first].line, False)
            continue
        best = stack[0].row
        # A row with numbers below the best header is damaged data, and the heading ends there.
        numbered = (row.line for row, _ in stack if (row.values | row.flaws) & body.numeric)
        end = min((line for line in numbered if line > best.line), default=math.inf)
        stack = [header for header in stack if header.row.line < end]
        could_be_data = bool(best.values & body.numeric) and not best.is_marked
        yield Heading(stack, 1 + max(row.line for row, _ in stack), could_be_data)


def _stacks(above: list[Row], body: Body) -> Iterator[list[Header]]:
    """Each stack of adjacent rows that could be headers, from the nearest upwards."""

    def merit(header: Header) -> tuple[int, bool, bool, int]:
        """Many different words, in no comment, that are not mostly units, and near the data."""
        row, names = header.row, [name for name in header.names[: body.width] if name]
        units = [name for name in names if re.fullmatch(_UNIT, name)]
        variety = 2 * len({*names}) - len(row.values | row.flaws)
        return variety, not row.is_marked, 2 * len(units) <= len(names), row.line

    for _, group in groupby((as_header(row, body) for row in reversed(above)), bool):
        stack = sorted(filter(None, group), key=merit, reverse=True)
        # A word in the first of several columns is only a title.
        if any(row.words | row.flaws and any(names[1:] or names) for row, names in stack):
            yield stack


def as_header(row: Row, body: Body) -> Header | None:
    """A row as a name for each column, if it has as many and is not data."""
    if not any(row.cells) or (row.values & body.numeric and not row.words & body.numeric):
        return None
    cells = [re.sub(_MARK, "", row.cells[0]), *row.cells[1:]]
    is_bare_mark = re.fullmatch(_MARKS, row.cells[0])
    if is_bare_mark and body.separator == "\t" and not body.rows[0].cells[0].isdecimal():
        cells = cells[1:]  # Only a column of row numbers is called #.
    if body.separator == WHITESPACE or (row.is_marked and len(cells) != body.width):
        text = re.sub(_LEAD, "", re.sub(_MARK, "", row.text))
        # As in "x (m) y (s)", "arm span  height" and "x, y".
        splits = [re.split(gap, text) for gap in (r"\s+(?![(\[])", r"\s\s+|\t", r",\s*")]
        if '"' in text or text.startswith(("(", "[")):  # Then each cell is one name, or one unit.
            splits.insert(0, cells[1:] if is_bare_mark else cells)
        if names := next((names for names in splits if len(names) == body.width), None):
            return Header(row, [name.strip('",') for name in names])
        if row.is_marked:
            return None
    if len(cells) == body.width - 1 and _has_row_names(body):
        return Header(row, ["", *cells])
    if body.separator == WHITESPACE or any(any(other.cells[len(cells) :]) for other in body.rows):
        return None
    return Header(row, cells)


def _has_row_names(body: Body) -> bool:
    """Whether the first column is one that R or pandas writes without a name."""
    first = body.rows[0]
    if first.text.startswith('"') and first.text.count('"') < 2 * sum(map(bool, first.cells)):
        return True
    if body.separator == ",":  # One cell too many may come of a decimal comma.
        return False
    names = [row.cells[0] for row in body.rows]
    are_names = 0 not in body.numeric
    if all(re.fullmatch(r"\d{1,15}", name) for name in names):  # 10, 20, 30 were measured.
        steps = {int(b) - int(a) for a, b in pairwise(names)}
        are_names = len(steps) > 1 or steps <= {1, -1}
    is_shifted = all(any(row.cells[k] for row in body.rows) for k in (1, -1))
    return are_names and is_shifted and len({*names}) == len(names)


def _floats(cells: list[str]) -> list[float]:
    return [float(c.replace(",", ".")) for c in cells if re.fullmatch(r"-?\d+([.,]\d+)?", c)]


def _could_be_names(row: Row, body: Body, *, has_rival: bool) -> bool:
    """Whether a row of numbers is unlike the rest, as a header of years, doses or 0, 1 would be."""
    columns, others = sorted(row.values), [other for other in body.rows if other is not row]
    if 0 not in columns and not has_rival and len(others) > 2:
        stems = [re.sub(r"\d+", "0", each.cells[0]) for each in (row, *others)]
        if (
            len({*stems[1:]}) == 1 < len({other.cells[0] for other in others})
            and stems[0] != stems[1]
        ):
            return True  # as where "site" stands above "site 1", "site 2" and "site 3"
    below = [[other.cells[k] for other in others] for k in columns]
    numbers, *floats = map(_floats, ([row.cells[k] for k in columns], *below))
    if len({*numbers}) < 2 or len(numbers) < len(columns):
        return False
    if len({*numbers}.intersection(_YEARS)) == len(numbers):
        return not any(all(value in _YEARS for value in column) for column in floats)
    if has_rival or min(map(len, floats)) < 3:
        return False
    is_count = numbers == [*range(len(numbers))] and body.separator != WHITESPACE
    is_count |= numbers == [len(others), body.width]  # the size of the table
    return (is_count and not any(map(str.isdecimal, chain(*below)))) or all(
        not 3 * min(column) - 2 * max(column) <= number <= 3 * max(column) - 2 * min(column)
        for number, column in zip(numbers, floats, strict=True)
    )
