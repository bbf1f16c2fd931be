"""A table as chunks of UTF-8 text, which every kind of file gives, and how a text file does."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import BinaryIO, NamedTuple

from numeric.errors import FitError

CHUNK_BYTES = 1 << 21
# A chunk should have as many rows as if they were this long. With fewer, threads spend their time
# handing over the GIL, and more outgrow the cache.
_USUAL_ROW = 24
_COMPRESSED = {rb"\x1f\x8b": "gzip", rb"BZh.1AY": "bzip2", rb"\xfd7z": "xz", rb"\(\xb5/": "zstd"}
_CONTROLS = rb"[\1-\6\x0e-\x19]"
_BEFORE_ASCII = re.compile(rb"(?s)(?:....)*?(?=[\0-\x7f])")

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
    start = head[:4096]
    for magic, program in _COMPRESSED.items():
        if re.match(magic, start):
            raise FitError(
                f"the file is compressed with {program}; use {program} -dc FILE | provenfit fit"
            )
    if not encoding and len(re.findall(_CONTROLS, start)) > 1 + len(start) / 50:
        raise FitError("the file is not text, a workbook or Parquet")
    notes: list[str] = []
    return TableText(_decoded(_raw_chunks(file, head, tell), encoding, notes), notes)


def _raw_chunks(file: BinaryIO, head: bytes, tell: Progress) -> Iterator[bytes]:
    size = done = 0
    if file.seekable():
        here, size = file.tell(), file.seek(0, io.SEEK_END)
        file.seek(here)
    row = len(sample := head[-CHUNK_BYTES // 32 :]) / (1 + sample.count(b"\n"))
    step = int(CHUNK_BYTES * min(2, max(0.25, row / _USUAL_ROW)))
    for raw in chain([head], iter(lambda: file.read(step), b"")):
        yield raw
        done += len(raw)
        tell(done / size if size else None)


def _decoded(chunks: Iterator[bytes], encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """UTF-8 whose lines end in a line feed. Text that is so already is left as it is."""
    for raw in chunks:
        if not (encoding or raw.isascii()):
            encoding = _encoding(raw, notes)
        if (
            encoding not in (None, "utf-8")
            or b"\0" in raw[:4096]
            or re.search(rb"\r[^\n]", raw[:65536])
        ):
            break
        yield raw.removeprefix(codecs.BOM_UTF8)
    else:
        return
    encoding = encoding or "utf-8"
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
    if len(chunk) >= CHUNK_BYTES and (cut := _BEFORE_ASCII.match(chunk, len(chunk) // 16 * 14)):
        chunk = chunk[: cut.end()]  # between characters
    with suppress(UnicodeError):  # The commonest case is spared an import of 0.2 s.
        chunk.decode()
        return "utf-8"
    from bs4 import UnicodeDammit

    # Latin-1 decodes anything, so it is the answer where the others fail.
    found = UnicodeDammit(chunk, user_encodings=["windows-1252", "latin-1"])
    if found.original_encoding in (None, "latin-1"):
        raise FitError(
            "the text is neither Unicode nor Windows-1252; "
            "name its encoding, as in --encoding shift_jis, gbk or cp1250"
        )
    if found.original_encoding == "windows-1252":
        notes.append("The text is read as Windows-1252; --encoding names another.")
    return str(found.original_encoding)
