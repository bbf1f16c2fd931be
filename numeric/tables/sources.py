"""Text and Parquet files as chunks of UTF-8 text, so that one reader serves every kind of file."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

from numeric.errors import FitError
from numeric.tables.request import Request
from numeric.tables.spelling import fold

CHUNK_BYTES = 1 << 20  # What is made of one fits a core's cache. The first is twice as long.
CHUNK_CELLS = 1 << 17
_COMPRESSED = {b"\x1f\x8b": "gzip", b"BZh91AY": "bzip2", b"\xfd7zXZ": "xz", b"(\xb5/\xfd": "zstd"}
_BEFORE_ASCII = re.compile(rb"(?s)(?:....)*?(?=[\0-\x7f])")
_DECIMALS = {"s": 0, "ms": 3, "us": 6, "ns": 9}

Progress = Callable[[float | None], None]
"""Is told what part of the file has been read, or None where its size is unknown."""


class TableText(NamedTuple):
    """One table as text, and what its file says of it beyond the text."""

    chunks: Iterator[bytes]
    notes: list[str]
    separator: str | None = None
    has_header: bool = False
    hidden: Sequence[int] = ()
    merged: Mapping[int, set[int]] = {}  # Each line's columns that only repeat the line above.


def text_table(file: BinaryIO, head: bytes, encoding: str | None, tell: Progress) -> TableText:
    for magic, program in _COMPRESSED.items():
        if re.sub(rb"^BZh\d", b"BZh9", head[:9]).startswith(magic):
            raise FitError(
                f"the file is compressed with {program}; use {program} -dc FILE | provenfit fit"
            )
    if (
        not encoding
        and len(re.findall(rb"[\1-\6\x0e-\x19]", head[:4096])) > 1 + len(head[:4096]) / 50
    ):
        raise FitError("the file is not text, a workbook or Parquet")
    notes: list[str] = []
    return TableText(_decoded(_raw_chunks(file, head, tell), encoding, notes), notes)


def _raw_chunks(file: BinaryIO, head: bytes, tell: Progress) -> Iterator[bytes]:
    size = done = 0
    if file.seekable():
        here, size = file.tell(), file.seek(0, io.SEEK_END)
        file.seek(here)
    for raw in chain([head], iter(lambda: file.read(CHUNK_BYTES), b"")):
        yield raw
        done += len(raw)
        tell(done / size if size else None)


def _decoded(chunks: Iterator[bytes], encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """UTF-8 whose lines end in a line feed. Text is left as it is for as long as it is ASCII."""
    for raw in chunks:
        if encoding or not raw.isascii() or b"\0" in raw or re.search(rb"\r[^\n]", raw[:4096]):
            break
        yield raw
    else:
        return
    encoding = encoding or _encoding(raw, notes)
    try:
        "".encode(encoding)
        characters = codecs.getincrementaldecoder(encoding)("surrogateescape")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
        is_wide = encoding == "utf-8" and raw.count(b"\0") > len(raw) / 3  # UTF-16 with no mark
        for chunk in chain([raw], chunks, [b""]):
            text = decoder.decode(chunk.replace(b"\0", b"") if is_wide else chunk, final=not chunk)
            yield text.removeprefix("\ufeff").encode(errors="surrogateescape")
    except LookupError:
        raise FitError(f"unknown encoding {encoding!r}") from None
    except UnicodeError:
        raise FitError(f"the text is not in {encoding}; see --encoding") from None


def _encoding(chunk: bytes, notes: list[str]) -> str:
    from bs4 import UnicodeDammit

    if len(chunk) >= CHUNK_BYTES and (cut := _BEFORE_ASCII.match(chunk, len(chunk) // 16 * 14)):
        chunk = chunk[: cut.end()]  # between characters
    # Latin-1 decodes anything, so it is the answer where the others fail.
    found = UnicodeDammit(chunk, user_encodings=["utf-8", "windows-1252", "latin-1"])
    if found.original_encoding in (None, "latin-1"):
        raise FitError(
            "the text is neither Unicode nor Windows-1252; "
            "name its encoding, as in --encoding shift_jis, gbk or cp1250"
        )
    if found.original_encoding == "windows-1252":
        notes.append("The text is read as Windows-1252; --encoding names another.")
    return str(found.original_encoding)


def parquet_table(file: BinaryIO, request: Request, tell: Progress) -> TableText:
    notes: list[str] = []
    return TableText(_parquet(file, request, notes, tell), notes, ",", has_header=True)


def _parquet(file: BinaryIO, request: Request, notes: list[str], tell: Progress) -> Iterator[bytes]:
    try:
        import pyarrow as pa
        import pyarrow.compute
        import pyarrow.csv
        import pyarrow.parquet
    except ModuleNotFoundError:
        raise FitError("to read Parquet, run: pip install 'provenfit[parquet]'") from None

    def writable(column: Any) -> Any:
        kind = column.type
        if pa.types.is_duration(kind):
            unit = f"e-{_DECIMALS[kind.unit]}"
            return pa.compute.binary_join_element_wise(column.cast("int64").cast("str"), unit, "")
        if (
            pa.types.is_nested(kind)
            or "binary" in str(kind)
            or isinstance(kind, pa.BaseExtensionType)
        ):
            return pa.repeat(str(kind), len(column))
        if pa.types.is_floating(kind) and request.decimal == ",":
            return pa.compute.replace_substring(column.cast("str"), ".", ",")
        return column

    try:
        table = pa.parquet.ParquetFile(file)
        names, wanted = table.schema_arrow.names, {*map(fold, request.names())}
        if request.x and request.y is not None and wanted <= {*map(fold, names)}:
            names = [name for name in names if fold(name) in wanted]
        for field in table.schema_arrow:
            if field.name in names and pa.types.is_duration(field.type):
                notes.append(f"In {field.name}, durations count seconds.")
        done = 0
        for batch in table.iter_batches(1 + CHUNK_CELLS // (1 + len(names)), columns=names):
            text, options = (
                io.BytesIO(),
                pa.csv.WriteOptions(include_header=done == 0, null_string="NA"),
            )
            pa.csv.write_csv(pa.table([*map(writable, batch)], batch.schema.names), text, options)
            yield text.getvalue()
            done += len(batch)
            tell(done / max(done, table.metadata.num_rows, 1))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise FitError(f"the Parquet file is damaged: {error}") from None
