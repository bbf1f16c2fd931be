"""The fate of each row: used, dropped, filtered out, skipped as not data, or refused."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from numeric.errors import FitError
from numeric.tables.cells import MAX_CELL_BYTES, WHITESPACE, Block, Indices, Mask
from numeric.tables.conditions import OPERATORS
from numeric.tables.outline import are_units
from numeric.tables.request import Selection
from numeric.tables.spelling import DATE, Status, fold, is_absent
from numeric.tables.totals import Totals
from numeric.tables.values import MAX_EXPONENT, Values, read_labels, read_values

_LISTED_LINES = 5
_COMMENT = r"(?i)#(?!#*$|n/a$|nv$|\S+[!?]$)|(sources?|notes?|quelle):"  # but not #### or #REF!
_TITLES = "Skipped LINES: above the table."
_SHORT = "Too few cells in LINES: the last are taken as empty."
_COMPLAINTS = {
    Status.TEXT: "is not {kind}",
    Status.MALFORMED: "is not {kind}",
    Status.OTHER_MARK: "does not suit the column's decimal mark {mark!r}; see --decimal",
    Status.OTHER_UNIT: "is not {kind}, as the rest of the column is",
    Status.AMBIGUOUS_NUMBER: "is ambiguous: the mark may set off decimals or thousands; "
    "give --decimal point or --decimal comma",
    Status.AMBIGUOUS_DATE: "is ambiguous: give --dates day-first or --dates month-first",
    Status.NO_SUCH_DATE: "is not a date that exists, if read like the rest of the column",
    Status.OUT_OF_RANGE: f"is beyond the limits of ±1.8e308, and ±{MAX_EXPONENT} for an exponent",
    Status.TOO_LONG: f"is longer than the limit of {MAX_CELL_BYTES} bytes",
}


class Batch(NamedTuple):
    """The used columns of a block."""

    block: Block
    values: dict[int, Values]
    labels: dict[int, tuple[list[str], Indices]]

    @classmethod
    def read(cls, block: Block, selection: Selection) -> "Batch":
        texts = {selection.by, *(t.column for t in selection.tests if isinstance(t.value, str))}
        values = {k: read_values(block, k, style) for k, style in selection.styles.items()}
        return cls(block, values, {k: read_labels(block, k) for k in texts if k is not None})


class Screen:
    """Picks the rows to fit from the batches of one table, in order, and accounts for the rest."""

    def __init__(self, selection: Selection, keep_totals: bool) -> None:
        self._selection, self._outline = selection, selection.outline
        self._totals = None if keep_totals else Totals(self._outline.value_columns)
        self._has_data = False
        self._counts: Counter[str] = Counter()
        self._lines: dict[str, list[int]] = defaultdict(list)
        self.dropped = self.filtered = 0
        if titles := self._outline.titles:
            self._counts[_TITLES], self._lines[_TITLES] = len(titles), titles[:_LISTED_LINES]

    def rows(self, batch: Batch) -> tuple[Mask, Mask]:
        """The rows to fit, and those dropped for a missing cell."""
        block, selection = batch.block, self._selection
        status = np.array([values.status for values in batch.values.values()])
        worst, is_empty = status.max(axis=0), (status != Status.VALUE).all(axis=0)
        live = ~is_empty | block.has_text(is_empty)
        self._skip_text(block, live, is_empty & (worst <= Status.TEXT), worst)
        if self._totals:
            numbers = np.array([batch.values[k].rough for k in (selection.y, *selection.xs)])
            totals = self._totals.find(block, numbers)
            self._skip("a summary of other rows", block, live, totals)
        self._check_widths(block, live)
        unwanted, incomplete = self._apply_tests(batch)
        self.filtered += int(np.count_nonzero(live & unwanted))
        live &= ~unwanted
        for row in np.flatnonzero(live & (worst >= Status.TEXT))[:1]:
            column = next(k for k, v in batch.values.items() if v.status[row] >= Status.TEXT)
            raise self._refusal(block, row, column, self._complaint(batch, row, column))
        incomplete |= worst == Status.MISSING
        if selection.weights is not None:
            signs = np.where(live & ~incomplete, batch.values[selection.weights].signs(0), 1)
            for row in np.flatnonzero(signs < 0)[:1]:
                raise self._refusal(block, row, selection.weights, "is a negative weight")
            self._skip("weight zero", block, live, np.flatnonzero(signs == 0))
        self.dropped += int(np.count_nonzero(live & incomplete))
        return live & ~incomplete, live & incomplete

    def notes(self) -> list[str]:
        return [
            note.replace("LINES", _listed(lines, self._counts[note]))
            for note, lines in self._lines.items()
        ]

    def _skip_text(self, block: Block, live: Mask, is_text: Mask, worst: Indices) -> None:
        """Leave out comments, repeated headers, and rows of words before or after the data."""
        is_words = live & is_text & ((worst == Status.TEXT) | (block.widths == 1))
        header = [*map(fold, self._outline.names)]
        is_marked = block.starts_with("#" if 0 in self._outline.value_columns else "# ")
        for row in np.flatnonzero(is_words | is_marked | (worst == Status.TEXT)).tolist():
            cells = block.row(row)
            if re.match(_COMMENT, cells[0]):
                self._skip("a comment", block, live, [row])
            elif [*map(fold, cells)] == header:
                self._skip("the header again", block, live, [row])
        if len(block) and not self._has_data:
            is_words[0] |= is_text[0] and are_units(block.row(0))
        is_words &= live
        data = np.flatnonzero(live & ~is_words & ~is_text)
        if len(data):
            words = np.flatnonzero(is_words)
            if not self._has_data:
                self._skip("units or text above the data", block, live, words[words < data[0]])
            if block.is_last:
                self._skip("text below the data", block, live, words[words > data[-1]])
            self._has_data = True

    def _check_widths(self, block: Block, live: Mask) -> None:
        width = len(self._outline.names)
        is_short = live & (block.widths <= max(self._outline.named_columns(), default=0))
        is_spaced = block.separator == WHITESPACE
        for row in np.flatnonzero(block.has_text(live, width) | (is_short & is_spaced))[:1]:
            cells, columns = counted(int(block.widths[row]), "cell"), counted(width, "column")
            raise FitError(f"line {block.line(row)} has {cells} where the table has {columns}")
        self._note(_SHORT, block, np.flatnonzero(is_short))

    def _apply_tests(self, batch: Batch) -> tuple[Mask, Mask]:
        """The rows that fail a condition, and those that lack a label which is needed."""
        unwanted, unlabelled = np.zeros((2, len(batch.block)), bool)
        for column, sign, value in self._selection.tests:
            if isinstance(value, str):
                labels, codes = batch.labels[column]
                known = np.array([a == value or not is_absent(a) for a in labels], bool)[codes]
                holds = np.array([OPERATORS[sign](a, value) for a in labels], bool)[codes]
                unlabelled |= ~known
            else:
                values = batch.values[column]
                known = values.status == Status.VALUE
                holds = OPERATORS[sign](values.signs(value), 0)
            unwanted |= known & ~holds
        if self._selection.by is not None:
            labels, codes = batch.labels[self._selection.by]
            unlabelled |= np.array([*map(is_absent, labels)], bool)[codes]
        return unwanted, unlabelled

    def _complaint(self, batch: Batch, row: int, column: int) -> str:
        style = self._selection.styles[column]
        kind = {DATE: "a date", "": "a number"}.get(style.unit or "", f"a number with {style.unit}")
        complaint = _COMPLAINTS[Status(batch.values[column].status[row])]
        return complaint.format(kind=kind, mark=style.decimal)

    def _refusal(self, block: Block, row: int, column: int, complaint: str) -> FitError:
        cell = block.row(row)[column]
        shown = repr(f"{cell[:40]}..." if len(cell) > 40 else cell)
        return FitError(
            f"line {block.line(row)}, column {self._outline.name(column)!r}: {shown} {complaint}"
        )

    def _skip(self, reason: str, block: Block, live: Mask, rows: Indices | list[int]) -> None:
        live[rows] = False
        self._note(f"Skipped LINES: {reason}.", block, rows)

    def _note(self, note: str, block: Block, rows: Indices | list[int]) -> None:
        if len(rows):
            self._counts[note] += len(rows)
            lines = self._lines[note]
            lines += map(block.line, rows[: _LISTED_LINES - len(lines)])


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _listed(lines: list[int], count: int) -> str:
    more = f" and {count - len(lines)} more" if count > len(lines) else ""
    return f"{'lines' if count > 1 else 'line'} {', '.join(map(str, lines))}{more}"
