"""A table as chunks of UTF-8 text, which every kind of file gives, and how a text file does."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import BinaryIO, NamedTuple

from numeric.errors import FitError

CHUNK_BYTES = 1 << 21  # With shorter chunks, threads spend their time handing over the GIL.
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
    for raw in chain([head], iter(lambda: file.read(CHUNK_BYTES), b"")):
        yield raw
        done += len(raw)
        tell(done / size if size else None)


def _decoded(chunks: Iterator[bytes], encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """UTF-8 whose lines end in a line feed. Text is left as it is for as long as it is ASCII."""
    for raw in chunks:
        if encoding or not raw.isascii() or b"\0" in raw or re.search(rb"\r[^\n]", raw[:65536]):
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
