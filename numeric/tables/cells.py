"""Text split into rows and cells, a block at a time, with no Python step for each cell."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from numeric.errors import FitError

Bytes = NDArray[np.uint8]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

MAX_CELL_BYTES = 200
MAX_ROW_BYTES = 1 << 22
WHITESPACE = " "
"""The separator that stands for any run of spaces and tabs."""

_NEWLINE, _QUOTE, _SPACE, _TAB = b'\n" \t'
_PREFIXES = np.tri(MAX_CELL_BYTES + 1, MAX_CELL_BYTES, -1, np.uint8) * np.uint8(255)
_FEW_RUNS = 500
_HASH = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Block:
    """Whole rows of a table. Row i is the `widths[i]` cells from number `firsts[i]` on."""

    data: bytes
    separator: str
    first_line: int
    next_line: int
    starts: Indices
    ends: Indices
    firsts: Indices
    widths: Indices
    is_last: bool = False

    def __len__(self) -> int:
        return len(self.firsts)

    def from_row(self, row: int) -> "Block":
        return replace(self, firsts=self.firsts[row:], widths=self.widths[row:])

    def line(self, row: int) -> int:
        return self.first_line + self.data.count(b"\n", 0, self.starts[self.firsts[row]])

    def text(self, row: int) -> str:
        first, width = self.firsts[row], self.widths[row]
        return self.data[self.starts[first] : self.ends[first + width - 1]].decode(errors="replace")

    def row(self, row: int) -> list[str]:
        cells = slice(self.firsts[row], self.firsts[row] + self.widths[row])
        spans = zip(self.starts[cells].tolist(), self.ends[cells].tolist(), strict=True)
        return [cell_text(self.data[start:end]) for start, end in spans]

    def column(self, index: int) -> tuple[Bytes, Mask]:
        """A column's cells as the rows of a zero-padded matrix, and which were too long for it."""
        cells = self.firsts + index
        starts = self.starts.take(cells, mode="clip")
        lengths = np.where(self.widths > index, self.ends.take(cells, mode="clip") - starts, 0)
        width = min(MAX_CELL_BYTES, (int(lengths.max(initial=1)) + 7) // 8 * 8)
        matrix = _windows(self.data, width)[starts].view(np.uint8).reshape(-1, width)
        matrix &= _PREFIXES[:, :width].take(lengths, axis=0, mode="clip")
        return matrix, lengths > width

    def has_text(self, rows: Mask, column: int = 0) -> Mask:
        """Which of these rows have anything in `column` or to the right of it."""
        found = rows & (self.widths > column)
        if found.any():
            text = np.frombuffer(self.data, np.uint8)
            ink = (text > _SPACE) & (text != _QUOTE) & (text != ord(self.separator))
            firsts, widths = self.firsts[found], self.widths[found]
            spans = np.column_stack([self.starts[firsts + column], self.ends[firsts + widths - 1]])
            found[found.copy()] = np.logical_or.reduceat(ink, spans.ravel())[::2]
        return found

    def starts_with(self, prefix: str) -> Mask:
        if prefix[0].encode() not in self.data:
            return np.zeros(len(self), bool)
        return np.asarray(
            _windows(self.data, len(prefix))[self.starts[self.firsts]] == np.void(prefix.encode())
        )

    def rows_with(self, words: Sequence[str]) -> set[int]:
        """The rows in which a word ends like one of these, in either case."""
        lower = np.frombuffer(self.data, np.uint8) | 32
        if lower.max() <= ord("e"):  # Nothing but numbers.
            return set()
        initials = {k: np.flatnonzero(lower == ord(k)) for k in {word[0] for word in words}}
        found = []
        for word in words:
            places = initials[word[0]]
            for offset, letter in enumerate(word[1:].encode(), 1):
                places = places[lower[places + offset] == letter]
            found += places[lower[places + len(word)] - ord("a") >= 26].tolist()
        return set((np.searchsorted(self.starts[self.firsts], found, "right") - 1).tolist()) - {-1}


def _windows(data: bytes, width: int) -> NDArray[np.void]:
    """Item i is the `width` bytes from i on, so that one index copies a whole cell."""
    return np.ndarray(len(data) - width, f"V{width}", data, strides=(1,))


def cell_text(cell: bytes) -> str:
    """A cell without its padding and quotes."""
    text = cell.decode(errors="surrogateescape").replace("\0", "").strip()
    if len(text) > 1 and text[0] == '"' == text[-1]:
        text = text[1:-1].replace('""', '"').strip()
    return unicodedata.normalize("NFC", text)


def equal_rows(matrix: Bytes) -> tuple[Indices, list[slice]]:
    """An order of the rows that brings equal ones together, and its runs of equal rows."""
    words = matrix.view(np.uint64)
    keys = words[:, 0] * _HASH
    for word in words.T[1:]:
        keys ^= keys >> np.uint64(29)
        keys += word
        keys *= _HASH
    # Short keys sort by radix. A collision only splits runs, and then the long keys are used.
    order = (keys >> np.uint64(48)).astype(np.uint16).argsort(kind="stable")
    if len(changes := _changes(words.take(order, axis=0))) > _FEW_RUNS:
        order = keys.argsort()
        changes = _changes(words.take(order, axis=0))
    return order, [slice(*run) for run in pairwise(sorted({0, *changes.tolist(), len(words)}))]


def _changes(rows: NDArray[np.uint64]) -> Indices:
    return np.flatnonzero(rows[1:] != rows[:-1]) // len(rows.T) + 1


def split(pieces: Sequence[bytes], separator: str, first_line: int = 1) -> tuple[Block, bytes]:
    """Split the whole rows of a text that comes in pieces, and return what is left of it."""
    padded = b"".join([*pieces, bytes(MAX_CELL_BYTES)])
    text = np.frombuffer(padded, np.uint8)
    breaks = text == _NEWLINE
    lines = int(np.count_nonzero(breaks))
    breaks |= text == ord(separator)
    if separator == WHITESPACE:
        breaks |= text == _TAB
    if b'"' in padded:
        breaks &= ~_quoted(text, breaks, first_line)
    ends = np.flatnonzero(breaks)
    starts = np.concatenate([[0], ends + 1])
    is_last = text[ends] == _NEWLINE
    lasts = np.flatnonzero(is_last)
    rest = padded[starts[lasts[-1] + 1] if len(lasts) else 0 : -MAX_CELL_BYTES]
    if separator == WHITESPACE:  # Gaps hold no cells, and a blank line is then no row.
        kept = ends > starts[:-1]
        starts, ends, lasts = starts[:-1][kept], ends[kept], np.cumsum(kept)[lasts] - 1
        lasts = lasts[np.diff(lasts, prepend=-1) > 0]
    widths = np.diff(lasts, prepend=-1)
    next_line, firsts = first_line + lines - rest.count(b"\n"), lasts + 1 - widths
    return Block(padded, separator, first_line, next_line, starts, ends, firsts, widths), rest


def _quoted(text: Bytes, breaks: Mask, first_line: int) -> Mask:
    """Which bytes lie inside quotes, by the rules of the csv module.

    An even run of quotes changes nothing. An odd run at the start of a cell opens or closes.
    Any other odd run closes, or is an inch mark: either way, what follows it is outside.
    """
    quotes = np.flatnonzero(text == _QUOTE)
    heads = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    lengths = np.diff(heads, append=len(quotes))
    runs, lengths = quotes[heads[lengths & 1 == 1]], lengths[lengths & 1 == 1]
    before = runs - 1
    padding = np.flatnonzero((text[before] == _SPACE) & ~breaks[before])
    while len(padding):
        before[padding] -= 1
        padding = padding[text[before[padding]] == _SPACE]
    flips = breaks[before] | (before < 0)
    count = np.cumsum(flips)
    inside = np.concatenate(
        [[False], (count - np.maximum.accumulate(np.where(flips, 0, count))) & 1 == 1]
    )
    # A stray quote would swallow the rows up to the next one, which then closes in mid-cell.
    after = runs + lengths
    for run in np.flatnonzero(inside[:-1] & ~breaks[after] & (text[after] > _SPACE)):
        if _NEWLINE in text[runs[run - 1] : runs[run]]:
            raise _unclosed_quote(first_line + text[: runs[run - 1]].tobytes().count(b"\n"))
    return np.repeat(inside, np.diff(runs, prepend=0, append=len(text)))


def _unclosed_quote(line: int) -> FitError:
    return FitError(f"line {line}: a quote opens a cell and does not close it")


def blocks(chunks: Iterator[bytes], separator: str) -> Iterator[Block]:
    """Split a text of any length. Its last two chunks make one block, which holds any footer."""
    rest, current, following, line = b"", next(chunks), next(chunks, b""), 1
    for chunk in chunks:
        block, rest = split([rest, current], separator, line)
        line = block.next_line
        if len(rest) > MAX_ROW_BYTES:
            raise FitError(
                f"line {line}: the row is over {MAX_ROW_BYTES >> 20} MB, or has an unclosed quote"
            )
        yield block
        current, following = following, chunk
    block, rest = split([rest, current, following, b"\n"], separator, line)
    if rest:
        raise _unclosed_quote(block.next_line)
    yield replace(block, is_last=True)
