"""Files of every kind as chunks of UTF-8 text, so that one reader serves them all."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO

from numeric.errors import FitError
from numeric.tables.spelling import fold

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

CHUNK_BYTES = 1 << 21
CHUNK_CELLS = 1 << 17
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf-8", "windows-1252"]
_BEFORE_ASCII = re.compile(rb"(?s)(?:....)*?(?=[\0-\x7f])")

Progress = Callable[[float | None], None]
"""Is told what part of the file has been read, or None where its size is unknown."""


@dataclass(frozen=True)
class TableText:
    """One table as text. What its format does not settle is None, and is found from the text."""

    chunks: Iterator[bytes]
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    starts_with_header: bool = False


def sources(
    file: BinaryIO, names: Sequence[str], sheet: str | None, encoding: str | None, tell: Progress
) -> list[TableText]:
    """The tables in a file, whose first bytes tell its kind. Parquet gives only `names`."""
    head = file.read(CHUNK_BYTES)
    if head.startswith(_WORKBOOK_MAGIC):
        return _sheets(io.BytesIO(head + file.read()), sheet, tell)
    if sheet is not None:
        raise FitError("--sheet needs a workbook, and this file is not one")
    if head.startswith(b"PAR1\x15"):
        chunks = _parquet(file if file.seekable() else io.BytesIO(head + file.read()), names, tell)
        return [TableText(chunks, separator=",", decimal=".", starts_with_header=True)]
    return [TableText(_text(file, head, encoding or _encoding(head), tell))]


def _encoding(head: bytes) -> str:
    from bs4 import UnicodeDammit

    sample = head  # Where the file goes on, cut it between characters.
    if len(head) == CHUNK_BYTES and (cut := _BEFORE_ASCII.match(head, len(head) // 16 * 14)):
        sample = head[: cut.end()]
    return UnicodeDammit(sample, user_encodings=_ENCODINGS).original_encoding or "utf-8"


def _text(file: BinaryIO, head: bytes, encoding: str, tell: Progress) -> Iterator[bytes]:
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError):
        raise FitError(f"unknown encoding {encoding!r}") from None
    characters = codecs.getincrementaldecoder(encoding)("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    size = done = 0
    if file.seekable():
        here, size = file.tell(), file.seek(0, io.SEEK_END)
        file.seek(here)
    for raw in chain([head], iter(lambda: file.read(CHUNK_BYTES), b"")):
        done += len(raw)
        try:
            text = decoder.decode(raw, final=len(raw) < CHUNK_BYTES).removeprefix("\ufeff")
            chunk = text.encode(errors="surrogateescape")
        except UnicodeError:
            raise FitError(f"the text is not in {encoding}; see --encoding") from None
        yield chunk
        tell(done / size if size else None)


def _sheets(file: BinaryIO, wanted: str | None, tell: Progress) -> list[TableText]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(file)
    except CalamineError as error:
        raise FitError(f"the workbook is damaged, encrypted or not a workbook: {error}") from None
    if wanted is None:
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    else:
        names = [name for name in book.sheet_names if name == wanted]
        names = names or [name for name in book.sheet_names if fold(name) == fold(wanted)]
    if not names:
        raise FitError(f"no sheet {wanted!r}; the sheets are {str(book.sheet_names)[1:-1]}")
    return [TableText(_sheet(book, name, tell), name, separator=",") for name in names]


def _sheet(book: "CalamineWorkbook", name: str, tell: Progress) -> Iterator[bytes]:
    from python_calamine import CalamineError, MergedCellsNotSupported

    try:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise FitError(f"the sheet is damaged: {error}") from None
    for (top, left), (bottom, _) in merged:  # A cell merged downwards belongs to each of its rows.
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    step = 1 + CHUNK_CELLS // (1 + sheet.width)
    for start in range(0, len(rows), step):
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows(map(_typed, row) for row in rows[start : start + step])
        yield text.getvalue().encode()
        tell(start / len(rows))


def _typed(cell: object) -> str:
    """A cell as one would type it: a float is the shortest decimal that rounds to it."""
    text = str(cell)
    if isinstance(cell, float):  # A fourth decimal keeps 1.234 from ever meaning a thousand.
        return text + "0" if text[-4:-3] == "." else text.removesuffix(".0")
    return " ".join(text.split())  # One line a row, so that messages give the sheet's row numbers.


def _parquet(file: BinaryIO, names: Sequence[str], tell: Progress) -> Iterator[bytes]:
    try:
        import pyarrow as pa
        import pyarrow.csv
        import pyarrow.parquet
    except ModuleNotFoundError:
        raise FitError("to read Parquet, run: pip install 'provenfit[parquet]'") from None

    try:
        table = pa.parquet.ParquetFile(file)
        unfit = (pa.types.is_nested, pa.types.is_binary, pa.types.is_duration)
        flat = [f.name for f in table.schema_arrow if not any(test(f.type) for test in unfit)]
        wanted = set(map(fold, names))
        if wanted and wanted <= set(map(fold, flat)):
            flat = [name for name in flat if fold(name) in wanted]
        done = 0
        for batch in table.iter_batches(1 + CHUNK_CELLS // (1 + len(flat)), columns=flat):
            text = io.BytesIO()
            options = pa.csv.WriteOptions(include_header=done == 0, null_string="NA")
            pa.csv.write_csv(batch, text, options)
            yield text.getvalue()
            done += len(batch)
            tell(done / table.metadata.num_rows)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise FitError(f"the Parquet file is damaged: {error}") from None
