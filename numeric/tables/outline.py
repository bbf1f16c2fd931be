"""Where the table is in a text: its separator, its header and the columns asked for."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from numeric.errors import FitError
from numeric.tables.cells import WHITESPACE, Block, split
from numeric.tables.sources import TableText
from numeric.tables.spelling import Status, Style, fold, is_value, reading
from numeric.text import printable

HEAD_LINES = 250
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)
_UNIT = r"(?i)[(\[].*[)\]]|[-:=]*|.*[/°%$€].*|[kcmµun]?(m|g|s|l|v|a|n|j|w|pa|hz)|min|h|years|days"


@dataclass(frozen=True)
class Outline:
    """The table's data follow row `first_row` of the text. Nameless columns are col1, col2, ..."""

    separator: str
    names: list[str]
    has_header: bool
    first_row: int
    titles: list[int]
    value_columns: list[int]

    def column(self, name: str) -> int:
        """The column with exactly this name or, if there is none, with nearly this name."""
        found = _matches(self.names, name)
        if len(found) > 1:
            places = " and ".join(str(index + 1) for index in found)
            raise FitError(f"the header repeats {name!r}, in columns {places}; rename one")
        if not found:
            raise FitError(f"no column {name!r}; {self.listing()}")
        return found[0]

    def named_columns(self) -> list[int]:
        """All but the columns that the header leaves blank, such as the index of a data frame."""
        return [k for k, name in enumerate(self.names) if name or not self.has_header]

    def listing(self) -> str:
        names = [repr(self.name(k)) for k in sorted({*self.named_columns(), *self.value_columns})]
        if len(names) > 100:
            names[100:] = ["..."]
        return f"the columns are {', '.join(names)}"

    def name(self, column: int) -> str:
        return printable(" ".join(self.names[column].split())) or f"col{column + 1}"


def _matches(names: Sequence[str], name: str) -> list[int]:
    exact = [k for k, other in enumerate(names) if other == name]
    return exact or [
        k for k, other in enumerate(names) if fold(other or f"col{k + 1}") == fold(name)
    ]


def find_outline(source: TableText, head: bytes, wanted: Sequence[str]) -> Outline:
    """Try each separator on the first lines, and keep the one that makes the most sense of them."""
    head = b"\n".join(head.split(b"\n", HEAD_LINES)[:HEAD_LINES]) + b"\n"
    if not head.strip():
        raise FitError("there is no data")
    declared = re.match(rb'(?i)"?sep=([!-~\t])', head)
    known = source.separator or (declared[1].decode() if declared else None)
    separators = [known] if known else [s for s in _SEPARATORS if s.encode() in head or s == " "]
    ranked = []
    for separator in separators:
        with suppress(FitError):  # Quotes make no sense under the wrong separator.
            ranked.append(_try(head, separator, wanted, source.starts_with_header))
    if len(ranked) < len(separators) and not any(rank[1] or rank[2] for rank, _ in ranked):
        ranked.append(_try(head, separators[0], wanted, source.starts_with_header))
    outline = max(ranked, key=lambda pair: pair[0])[1]
    if not outline.value_columns and head.count(b"\0") > len(head) // 1000:
        raise FitError("the file is not text, a workbook or Parquet")
    return outline


def _try(
    head: bytes, separator: str, wanted: Sequence[str], starts_with_header: bool
) -> tuple[tuple[int, ...], Outline]:
    block, _ = split([head], separator)
    rows = [block.row(k) for k in range(len(block))] or [[]]
    values = [{k for k, cell in enumerate(row) if cell and is_value(cell)} for row in rows]
    # Titles hold numbers too, so the data are the rows of the pattern with the most numbers.
    patterns = Counter(frozenset(found) for found in values for _ in found)
    pattern = max(patterns, key=lambda p: (patterns[p], len(p)), default=frozenset())
    first = next(k for k, found in enumerate(values) if found >= pattern)
    width = len(rows[first])
    headers = [
        _names(block, k, row, width) if k <= first or not values[k] else []
        for k, row in enumerate(rows)
    ]
    folded = {*map(fold, wanted)}
    holders = [k for k, names in enumerate(headers) if folded and folded <= {*map(fold, names)}]
    header = min(holders, key=lambda k: len(headers[k]) != width, default=None)
    if starts_with_header:
        header = 0
    elif header is None:
        header = _likely_header(headers[: first if pattern else 1], pattern)
    if header is None:
        start = next((k for k, found in enumerate(values) if found & pattern), 0)
        names = [""] * width
    else:
        start, names = header + 1, headers[header]
    body = [k for k in range(start, len(rows)) if values[k]]
    value_columns = [
        column
        for column in range(len(names))
        if _holds_values([rows[k][column] for k in body if column < len(rows[k])])
    ]
    titles = [
        block.line(k)
        for k in range(start if header is None else header)
        if any(rows[k]) and not re.match(r"(?i)sep=?$|sep=.$", rows[k][0])
    ]
    rank = (
        bool(holders),
        len(value_columns) > 1 and all(len(rows[k]) == len(names) for k in body),
        len(names) > 1 and separator != WHITESPACE,
        sum(len(rows[k][column]) for k in body for column in values[k] if len(rows[k]) > 1),
    )
    return rank, Outline(separator, names, header is not None, start, titles, value_columns)


def _names(block: Block, index: int, row: list[str], width: int) -> list[str]:
    """A row as the header of `width` columns, without the mark of a comment, as in "# x,y"."""
    if block.separator.isspace() and len(row) == width - 1 and block.text(index).startswith('"'):
        return ["", *row]  # R's write.table gives the column of row names no name.
    if block.separator == WHITESPACE and len(row) > width:
        text = re.sub(r"^([#%]+|\S+:)\s+", "", block.text(index))
        for gap in (r"\s+(?![(\[])", r"\s\s+|\t"):  # as in "x (m) y (s)", or "arm span  height"
            if len(names := re.split(gap, text)) == width:
                return names
    return [re.sub(r"^#\s*(?=\S)", "", name) for name in row[:1]] + row[1:]


def _likely_header(above: list[list[str]], pattern: frozenset[int]) -> int | None:
    """The last row above the data that names its numbers, unless that row gives their units."""
    named = {
        k: [row[column] for column in pattern]
        for k, row in enumerate(above)
        if any(row) and all(column < len(row) and not is_value(row[column]) for column in pattern)
    }
    texts = [k for k, cells in named.items() if any(map(_is_text, cells)) or not pattern]
    if not texts:
        return None
    last = texts[-1]
    has_names_above = last - 1 in texts and all(named[last - 1])
    return last - 1 if has_names_above and are_units(named[last]) else last


def are_units(cells: list[str]) -> bool:
    return all(re.fullmatch(_UNIT, cell) for cell in cells)


def _is_text(cell: str) -> bool:
    return reading(cell, Style()) != Status.MISSING and not is_value(cell)


def _holds_values(cells: list[str]) -> bool:
    return sum(map(is_value, cells)) > sum(map(_is_text, cells))
