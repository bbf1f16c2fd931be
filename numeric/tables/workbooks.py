"""The sheets of a workbook as text."""

import csv
import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import count
from typing import Any
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from numeric.errors import FitError
from numeric.tables import sources
from numeric.tables.markup import read_markup
from numeric.tables.sources import TableText
from numeric.tables.spelling import fold

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    RuntimeError,  # zipfile's word for an unknown or encrypted packing
    UnicodeError,
    EOFError,
)


class Workbook:
    def __init__(self, content: bytes) -> None:
        self._content = content
        try:
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        except CalamineError as error:
            raise FitError(
                "the file is a zip archive of compressed files, which must be unpacked, or else "
                f"the workbook is damaged or encrypted: {error}"
            ) from None

    def sheets(self, wanted: str | None) -> list[str]:
        """The visible sheets, or the one that is wanted."""
        book = self._book
        if wanted is None:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        else:
            names = [name for name in book.sheet_names if name == wanted]
            names = names or [name for name in book.sheet_names if fold(name) == fold(wanted)]
        if not names:
            raise FitError(f"no sheet {wanted!r}; the sheets are {str(book.sheet_names)[1:-1]}")
        return names

    def table(self, name: str, decimal: str | None) -> TableText:
        try:
            hidden, formulas, packed, lines = read_markup(
                self._content, self._book.sheet_names.index(name)
            )
            book = CalamineWorkbook.from_filelike(io.BytesIO(packed)) if packed else self._book
            try:
                sheet = book.get_sheet_by_name(name, load_merged_cells=True)
                merges = sheet.merged_cell_ranges
            except MergedCellsNotSupported:
                sheet, merges = book.get_sheet_by_name(name, load_merged_cells=False), []
        except _DAMAGE as error:
            raise FitError(f"the sheet is damaged or too large: {error}") from None
        margin, blank = [None] * (sheet.start or (0, 0))[1], [None] * sheet.width
        numbered = zip(lines or count(1), sheet.iter_rows(empty_as_none=True), strict=False)
        rows: dict[int, list[Any]] = {line: margin + row for line, row in numbered if row != blank}
        for (line, column), formula in formulas.items():
            if column < len(rows.get(line, [])):
                rows[line][column] = formula
        merged, end = defaultdict(set), max(rows, default=0)
        for (top, left), (bottom, _) in merges:  # A cell merged downwards belongs to each row.
            for line in range(top + 2, min(bottom + 1, end) + 1):
                if line in rows and top + 1 in rows:
                    rows[line][left : left + 1] = rows[top + 1][left : left + 1]
                    merged[line].add(left)
        return TableText(_chunks(rows, decimal or "."), [], ",", hidden=hidden, merged=merged)


def _chunks(rows: dict[int, list[Any]], decimal: str) -> Iterator[bytes]:
    """One line of text for each line of the sheet, so that messages give its row numbers."""
    text, done = io.StringIO(), 0
    writer = csv.writer(text, lineterminator="\n")
    for line, row in rows.items():
        if text.tell() > sources.CHUNK_BYTES:
            yield text.getvalue().encode()
            text.truncate(text.seek(0))
        text.write("\n" * (line - done - 1))
        writer.writerow([_typed(cell, decimal) for cell in row])
        done = line
    yield text.getvalue().encode()


def _typed(cell: object, decimal: str) -> str:
    """A cell as one would type it: a float is the shortest decimal that rounds to it."""
    if isinstance(cell, float):  # A fourth decimal keeps 1.234 from ever meaning a thousand.
        text = repr(cell).replace(".", decimal)
        return text + "0" if text[-4:-3] == decimal else text.removesuffix(decimal + "0")
    if isinstance(cell, timedelta) and cell.days < 0:
        return f"-{-cell}"
    return "" if cell is None else " ".join(str(cell).split())
