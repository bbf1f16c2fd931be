"""What a sheet's markup says and its values do not: hidden rows, and formulas never computed."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

_ROW = rb'<(?:\w+:)?row\b[^>]*\br="(\d{1,7})"'
_HIDDEN = rb'<(?:\w+:)?row\b(?=[^>]*\bhidden="(?:1|true)")[^>]*\br="(\d{1,7})"'
_UNSAVED = rb'<c r="([A-Z]{1,3})(\d{1,7})"(?![^>]*t="str")[^>]*><f[^>]*>(?:([^<]*)</f>)?(?:%s)?</c>'
# In an xls file: the record that opens a sheet, and that of a row with its flags.
_XLS_SHEET = rb"(?s)\x09\x08\x10\0\0\x06[\x10\x20\x40]\0"
_XLS_ROW = rb"(?s)\x08\x02\x10\0(..).{10}(.)"
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MAX_LINES = 1 << 20
_MAX_GAP = 10_000


class SheetMarkup(NamedTuple):
    """Of one sheet. If it is mostly gaps, `packed` is a workbook with only these `lines` in it."""

    hidden: list[int]
    formulas: Mapping[tuple[int, int], str] = {}  # by line and column
    packed: bytes | None = None
    lines: Sequence[int] = ()


def read_markup(content: bytes, index: int) -> SheetMarkup:
    if not content.startswith(b"PK"):
        rows = re.findall(_XLS_ROW, b"".join(re.split(_XLS_SHEET, content)[index + 1 : index + 2]))
        return SheetMarkup(
            [int.from_bytes(row, "little") + 1 for row, flags in rows if flags[0] & 0x20]
        )
    archive = ZipFile(io.BytesIO(content))
    parts = set(archive.namelist())
    if "content.xml" in parts:
        return _ods(archive.read("content.xml"), index)
    if parts >= {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"}:
        book = archive.read("xl/workbook.xml")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        for sheet in ElementTree.fromstring(book).findall("{*}sheets/{*}sheet")[index : index + 1]:
            keys = [value for key, value in sheet.items() if key.endswith("}id")]
            targets = [link.get("Target", "") for link in links if link.get("Id") in keys]
            for part in parts & {"xl/" + target.removeprefix("/xl/") for target in targets}:
                return _xlsx(archive, part, is_stale=b'fullCalcOnLoad="1"' in book)
    return SheetMarkup([])


def _xlsx(archive: ZipFile, part: str, *, is_stale: bool) -> SheetMarkup:
    xml = archive.read(part)
    # Some writers save 0 for each formula, and ask the spreadsheet to compute them on opening.
    unsaved = _UNSAVED % (rb"<v ?/>|<v>0?</v>" if is_stale else rb"<v ?/>|<v></v>")
    formulas = {
        (int(line), _column(letters)): "=" + (text.decode(errors="replace") or "…")
        for letters, line, text in (re.findall(unsaved, xml) if b"<f" in xml else [])
    }
    hidden = [*map(int, re.findall(_HIDDEN, xml))] if b"hidden" in xml else []
    lines = sorted({*map(int, re.findall(_ROW, xml))})
    if max(lines, default=0) < 2 * len(lines) + _MAX_GAP:
        return SheetMarkup(hidden, formulas)
    # calamine would fill the gaps, with 900 MB for one stray cell at Z1048576.
    ranks = {b"%d" % line: b"%d" % rank for rank, line in enumerate(lines, 1)}
    xml = re.sub(rb'( r="[A-Z]*)(\d+)', lambda cell: cell[1] + ranks.get(cell[2], b"0"), xml)
    with ZipFile(packed := io.BytesIO(), "w") as copy:
        for name in set(archive.namelist()):
            copy.writestr(name, xml if name == part else archive.read(name))
    return SheetMarkup(hidden, formulas, packed.getvalue(), lines)


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters))) - 1


def _ods(xml: bytes, index: int) -> SheetMarkup:
    markup, line = SheetMarkup([]), 1
    if b"table:visibility" in xml:
        for table in ElementTree.fromstring(xml).findall(f".//{_ODS}table")[index : index + 1]:
            for row in table.iter(f"{_ODS}table-row"):
                count = int(row.get(f"{_ODS}number-rows-repeated", 1))
                if row.get(f"{_ODS}visibility", "visible") != "visible":
                    markup.hidden.extend(range(line, min(line + count, _MAX_LINES)))
                line += count
    return markup
