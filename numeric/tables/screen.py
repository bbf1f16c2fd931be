"""The fate of each row: used, dropped, filtered out, skipped as not data, or refused."""

from typing import NamedTuple

import numpy as np

from numeric.errors import FitError
from numeric.tables.cells import WHITESPACE, Block, Indices, Mask
from numeric.tables.headers import as_header
from numeric.tables.outline import matches
from numeric.tables.ranges import Extent
from numeric.tables.request import END
from numeric.tables.rows import Role, Row
from numeric.tables.selection import Batch, Selection
from numeric.tables.sources import TableText
from numeric.tables.spelling import fold
from numeric.tables.totals import Totals
from numeric.tables.wording import LineNotes, bad_cell, counted


class Kept(NamedTuple):
    """The rows of a batch to fit, and those dropped for a missing cell."""

    batch: Batch
    used: Indices
    dropped: Mask


class Screen:
    """Picks the rows to fit from the batches of one table, in order, and accounts for the rest."""

    def __init__(self, selection: Selection, table: TableText) -> None:
        outline, request = selection.outline, selection.request
        self._selection, self._outline, self._spans = selection, outline, request.lines()
        if outline.heading.could_be_data and not self._spans:
            row, names = outline.heading.headers[0]
            if not any(matches(names, name) for name in request.names()):
                raise FitError(
                    f"line {row.line} may be the header or a row of data: "
                    f"give --rows {row.line + 1}: for a header, or --rows {row.line}: for data"
                )
        # Totals compares y with an x, which is y again where every x holds categories.
        self._fitted = [selection.y, *(selection.fitted[:-1] or [selection.y])]
        self._copies = [line for line, merged in table.merged.items() if merged >= {*self._fitted}]
        self._hidden = [] if self._spans else table.hidden
        is_end_known = self._spans and self._spans[-1].stop != END
        self._totals = Totals(self._fitted, outline.numeric)
        self._seeks_totals = not (request.keep_totals or is_end_known)
        self.extents = {k: Extent(selection.styles[k].unit) for k in selection.fitted}
        self.dropped = self.filtered = 0
        self._has_data = False
        self._intrusion: FitError | None = None  # The fault of a line of text, if data follow it.
        self._notes = LineNotes()
        self._notes.add("Skipped {}: above the data.", outline.titles)

    def rows(self, batch: Batch) -> Kept:
        block, selection = batch.block, self._selection
        live = np.any([values.is_value for values in batch.values.values()], axis=0)
        live |= block.has_text(~live)
        is_bad = np.any([values.is_bad for values in batch.values.values()], axis=0)
        is_bad &= ~batch.unwanted
        self._judge_odd_rows(batch, live, is_bad)
        if self._copies:
            self._skip("merged with the row above", block, live, np.isin(block.lines, self._copies))
        if self._seeks_totals:
            self._skip_totals(batch, live)
        self.filtered += int(np.count_nonzero(live & batch.unwanted))
        live &= ~batch.unwanted
        if (is_bad := is_bad & live).any():
            raise bad_cell(selection, batch, int(is_bad.argmax()))
        if selection.weights is not None:
            signs = np.where(live & ~batch.incomplete, batch.values[selection.weights].signs(0), 1)
            is_sigma = selection.request.sigma is not None
            for row in np.flatnonzero(signs <= 0 if is_sigma else signs < 0)[:1]:
                fault = "no positive σ" if is_sigma else "a negative weight"
                cause = f"{block.row(row)[selection.weights]!r} is {fault}"
                raise selection.outline.refusal(block.lines[row], selection.weights, cause)
            self._skip("weight zero", block, live, signs == 0)
        self.dropped += int(np.count_nonzero(live & batch.incomplete))
        used = np.flatnonzero(live & ~batch.incomplete)
        if self._hidden and len(hidden := np.intersect1d(block.lines[used], self._hidden)):
            raise FitError(
                f"line {hidden[0]}: the row is hidden; pick lines with --rows, "
                f"or fit the hidden ones too with --rows {self._outline.first_line}:"
            )
        for column, extent in self.extents.items():
            extent.add(batch.values[column], used, block.lines)
        return Kept(batch, used, live & batch.incomplete)

    def finish(self) -> list[str]:
        """The notes on the rows, once all are seen and nothing in them is in doubt."""
        selection = self._selection
        for column, extent in self.extents.items():
            if "none" not in selection.request.missing and (found := extent.code()):
                line, code = found
                cause = f"{code} may be a code for a missing value; give --missing={code} "
                raise selection.outline.refusal(
                    line, column, cause + "to drop it, or --missing none"
                )
            if column != selection.y and not self._spans and (line := extent.restart()):
                cause = "the time falls back, as at midnight; add the dates, or pick --rows"
                raise selection.outline.refusal(line, column, cause)
        return [*self._notes.texts()]

    def _judge_odd_rows(self, batch: Batch, live: Mask, is_bad: Mask) -> None:
        """Classify the few rows that are not plainly data, and leave out those that are none."""
        block, outline = batch.block, self._outline
        is_short = block.widths <= max(outline.filled, default=0)
        is_spaced = block.separator == WHITESPACE  # Then a short row may lack any of its cells.
        is_misshapen = is_short if is_spaced else is_short & (block.widths == 1)
        is_misshapen = is_misshapen | block.has_text(live, outline.width)
        numeric = {*outline.numeric, *batch.values}
        words: list[int] = []
        titles: list[int] = []  # Rows that would head another table, if data follow them.
        is_odd = live & (is_bad | is_misshapen | block.starts_with(b"#"))
        for index in np.flatnonzero(is_odd).tolist():
            row = Row.of(block, index)
            role = row.role(numeric)
            is_prose = is_misshapen[index] and len(row.words) > 2 * len(row.values)
            if row.words and any(_are_same(row.cells, names) for names in outline.headers):
                self._skip("the header again", block, live, [index])
                titles += [k for k in words[-1:] if block.lines[k] >= row.line - 2]
            elif role in (Role.COMMENT, Role.SUMMARY):
                self._skip(role.value, block, live, [index])
                is_apart = index > 0 and block.lines[index - 1] < row.line - 1
                if is_apart and outline.heading.headers and as_header(row, outline.body):
                    titles.append(index)
            elif role == Role.WORDS or (is_prose and is_bad[index]):
                words.append(index)
            elif any(row.cells[outline.width :]) or (is_spaced and is_short[index]):
                raise FitError(
                    f"line {row.line} has {counted(len(row.cells), 'cell')} where the table has "
                    f"{counted(outline.width, 'column')}; correct it, or pick lines with --rows"
                )
            elif row.is_marked and not (self._spans or outline.body.rows[0].is_marked):
                raise self._doubt(row.line, "be a comment or a row of data")
        self._skip(Role.WORDS.value, block, live, words)
        has_data = self._has_data
        self._refuse_intrusions(batch, live, [index for index in words if is_bad[index]])
        for index in [] if self._spans else titles:
            if (has_data or live[:index].any()) and live[index:].any():
                raise self._doubt(block.lines[index], "start another table")
        short = block.lines[is_short & live]
        self._notes.add("Too few cells in {}: the last are taken as empty.", short)

    def _refuse_intrusions(self, batch: Batch, live: Mask, words: list[int]) -> None:
        """Text may stand above or below the data. Within them, it may start another table."""
        start = int(live.argmax()) if live.any() else len(live)
        if self._intrusion and live.any():
            raise self._intrusion
        if words and batch.block.is_last and not (self._has_data or live.any()):
            raise bad_cell(self._selection, batch, words[0])
        later = [index for index in words if self._has_data or index > start]
        if later and not self._intrusion:
            self._intrusion = bad_cell(self._selection, batch, later[0])
            if live[later[0] :].any():
                raise self._intrusion
        self._has_data |= bool(live.any())

    def _skip_totals(self, batch: Batch, live: Mask) -> None:
        numbers = [batch.values[k].rough for k in self._fitted]
        is_by_label = all(isinstance(test.value, str) for test in self._selection.tests)
        for rows, is_proved in self._totals.find(batch.block, numbers, live):
            if is_proved:
                self._skip(Role.SUMMARY.value, batch.block, live, rows)
            elif not batch.unwanted[rows[:1] if is_by_label else rows].all():
                line, first = batch.block.lines[rows[0]], self._outline.first_line
                rest = f"{first}:{line - 1}" if line > first else f"{line + 1}:"
                raise FitError(
                    f"line {line}: the row may be a summary of other rows; pick the data, "
                    f"as with --rows {rest}, or give --keep-totals if it is all data"
                )

    def _doubt(self, line: int, reading: str) -> FitError:
        return FitError(
            f"line {line} may {reading}; pick lines with --rows, "
            f"or fit all the rows with --rows {self._outline.first_line}:"
        )

    def _skip(self, reason: str, block: Block, live: Mask, rows: Mask | list[int]) -> None:
        live[rows] = False
        self._notes.add(f"Skipped {{}}: {reason}.", block.lines[rows])


def _are_same(cells: list[str], names: list[str]) -> bool:
    return [fold(cell) for cell in cells if cell] == [fold(name) for name in names if name]
