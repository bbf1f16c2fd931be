"""The sheets of a workbook as text, with what their values leave out: hidden rows and formulas."""

import csv
import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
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
from numeric.tables.sources import TableText
from numeric.tables.spelling import fold

_HIDDEN = rb'<(?:\w+:)?row\b(?=[^>]*\bhidden="(?:1|true)")[^>]*\br="(\d{1,7})"'
_UNSAVED = rb'<c r="([A-Z]{1,3})(\d{1,7})"(?![^>]*t="str")[^>]*><f[^>]*>(?:([^<]*)</f>)?(?:%s)?</c>'
# In an xls file: the record that opens a sheet, and that of a row with the flag of zero height.
_XLS_SHEET = rb"(?s)\x09\x08\x10\0\0\x06[\x10\x20\x40]\0"
_XLS_ROW = rb"(?s)\x08\x02\x10\0(..).{10}(.)"
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    NotImplementedError,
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
            try:
                sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
                merges = sheet.merged_cell_ranges
            except MergedCellsNotSupported:
                sheet, merges = self._book.get_sheet_by_name(name, load_merged_cells=False), []
            hidden, formulas = self._marks(self._book.sheet_names.index(name))
        except _DAMAGE as error:
            raise FitError(f"the sheet is damaged: {error}") from None
        margin, blank = [None] * (sheet.start or (0, 0))[1], [None] * sheet.width
        numbered = enumerate(sheet.iter_rows(empty_as_none=True), 1)
        rows: dict[int, list[Any]] = {line: margin + row for line, row in numbered if row != blank}
        for (line, column), formula in formulas.items():
            if column < len(rows.get(line, [])):
                rows[line][column] = formula
        merged = defaultdict(set)
        for (top, left), (bottom, _) in merges:  # A cell merged downwards belongs to each row.
            for line in range(top + 2, min(bottom, sheet.total_height) + 2):
                if line in rows and top + 1 in rows:
                    rows[line][left : left + 1] = rows[top + 1][left : left + 1]
                    merged[line].add(left)
        return TableText(_chunks(rows, decimal or "."), [], ",", hidden=hidden, merged=merged)

    def _marks(self, index: int) -> tuple[list[int], dict[tuple[int, int], str]]:
        """A sheet's hidden lines, and its formulas that have no saved value, by line and column."""
        if not self._content.startswith(b"PK"):
            return hidden_in_xls(self._content, index), {}
        archive = zipfile.ZipFile(io.BytesIO(self._content))
        parts = {name.lower(): name for name in archive.namelist()}

        def read(name: str) -> bytes:
            return archive.read(parts[name.lower()]) if name.lower() in parts else b"<none/>"

        if "content.xml" in parts:
            return _hidden_in_ods(read("content.xml"), index), {}
        book, xml = read("xl/workbook.xml"), b""
        for sheet in ElementTree.fromstring(book).findall("{*}sheets/{*}sheet")[index : index + 1]:
            keys = [value for key, value in sheet.items() if key.endswith("}id")]
            for link in ElementTree.fromstring(read("xl/_rels/workbook.xml.rels")):
                if link.get("Id") in keys:
                    xml = read("xl/" + link.get("Target", "").removeprefix("/xl/"))
        # Some writers save 0 for each formula, and ask the spreadsheet to compute them on opening.
        nothing = rb"<v ?/>|<v>0?</v>" if b'fullCalcOnLoad="1"' in book else rb"<v ?/>|<v></v>"
        formulas = {
            (int(line), _column(letters)): "=" + (text.decode(errors="replace") or "…")
            for letters, line, text in (re.findall(_UNSAVED % nothing, xml) if b"<f" in xml else [])
        }
        return [*map(int, re.findall(_HIDDEN, xml) if b"hidden" in xml else [])], formulas


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters))) - 1


def hidden_in_xls(content: bytes, index: int) -> list[int]:
    rows = re.findall(_XLS_ROW, b"".join(re.split(_XLS_SHEET, content)[index + 1 : index + 2]))
    return [int.from_bytes(row, "little") + 1 for row, flags in rows if flags[0] & 0x20]


def _hidden_in_ods(xml: bytes, index: int) -> list[int]:
    hidden: list[int] = []
    line = 1
    if b"table:visibility" in xml:
        for table in ElementTree.fromstring(xml).findall(f".//{_ODS}table")[index : index + 1]:
            for row in table.iter(f"{_ODS}table-row"):
                count = int(row.get(f"{_ODS}number-rows-repeated", 1))
                if row.get(f"{_ODS}visibility", "visible") != "visible":
                    hidden += range(line, min(line + count, 1 << 20))
                line += count
    return hidden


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
