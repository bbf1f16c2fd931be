"""The fate of each row: used, dropped, filtered out, skipped as not data, or refused."""

from collections import Counter, defaultdict

import numpy as np

from numeric.errors import FitError
from numeric.tables.cells import MAX_CELL_BYTES, WHITESPACE, Indices, Mask
from numeric.tables.conditions import OPERATORS
from numeric.tables.outline import matches
from numeric.tables.ranges import Extent
from numeric.tables.request import END
from numeric.tables.rows import Role, Row
from numeric.tables.selection import Batch, Selection
from numeric.tables.sources import TableText
from numeric.tables.spelling import DATE, SHORT_TIME, TIME, TRUTH, Status, fold, is_absent
from numeric.tables.totals import Totals
from numeric.tables.values import MAX_EXPONENT

_LISTED_LINES = 5
_COMPLAINTS = {
    Status.TEXT: "is not {kind}{way_out}",
    Status.MALFORMED: "is not {kind}{way_out}",
    Status.FORMULA: "is a formula with no saved value; open and save the file in a spreadsheet",
    Status.OTHER_MARK: "does not suit the column's decimal mark {mark!r}; see --decimal",
    Status.OTHER_UNIT: "is not {kind}, as the rest of the column is{way_out}",
    Status.AMBIGUOUS_MARK: "is ambiguous: the mark may set off decimals or thousands; "
    "give --decimal point or --decimal comma",
    Status.AMBIGUOUS_ORDER: "is ambiguous: give {orders}",
    Status.AMBIGUOUS_YEAR: "is ambiguous: its year may be 19xx or 20xx; "
    "give --years-from 1950, say, for the years 1950 to 2049",
    Status.AMBIGUOUS_DIGITS: "may be a date or a number: give {orders}, or --dates none",
    Status.NO_SUCH_DATE: "is not a date or time that exists, if read like the rest of the column",
    Status.OUT_OF_RANGE: f"is beyond the limits of ±1.8e308, and ±{MAX_EXPONENT} for an exponent",
    Status.TOO_LONG: f"is longer than the limit of {MAX_CELL_BYTES} bytes",
}


class Screen:
    """Picks the rows to fit from the batches of one table, in order, and accounts for the rest."""

    def __init__(self, selection: Selection, table: TableText) -> None:
        self._selection, self._table, outline = selection, table, selection.outline
        self._outline, self._spans = outline, selection.request.lines()
        is_named = any(
            matches(h, n) for h in outline.headers[:1] for n in selection.request.names()
        )
        if outline.heading.could_be_data and not (self._spans or is_named):
            raise FitError(
                f"line {outline.first_line - 1} may be the header or a row of data: give "
                f"--rows {outline.first_line}: for a header, or --rows {outline.first_line - 1}:"
            )
        self._fitted = [selection.y, *selection.xs]
        self._totals = Totals(self._fitted, outline.numeric)
        self.extents = {k: Extent(selection.styles[k].unit) for k in [*selection.xs, selection.y]}
        self.dropped = self.filtered = 0
        self._has_data = False
        self._below: list[int] = []  # Lines of text since the last row of data,
        self._intrusion: FitError | None = None  # and the complaint, should more data follow.
        self._counts: Counter[str] = Counter()
        self._lines: dict[str, list[int]] = defaultdict(list)
        self._note("Skipped LINES: above the data.", outline.titles)

    def rows(self, batch: Batch) -> tuple[Indices, Mask]:
        """The rows to fit, and those dropped for a missing cell."""
        block, selection = batch.block, self._selection
        statuses = [batch.values[k].status for k in batch.values]
        worst, is_empty = np.maximum.reduce(statuses), np.minimum.reduce(statuses) > Status.VALUE
        live = ~is_empty | block.has_text(is_empty)
        unwanted, incomplete = self._apply_tests(batch)
        self._judge_odd_rows(batch, live, (worst >= Status.TEXT) & (is_empty | ~unwanted))
        for line, columns in self._table.merged.items():
            if columns >= {*self._fitted}:
                self._skip("merged with the row above", batch, live, block.lines == line)
        if not selection.request.keep_totals and (not self._spans or self._spans[-1].stop == END):
            self._skip_totals(batch, live, unwanted)
        self.filtered += int(np.count_nonzero(live & unwanted))
        live &= ~unwanted
        for row in np.flatnonzero(live & (worst >= Status.TEXT))[:1]:
            raise self._bad_cell(batch, row)
        for column in (*self._fitted, selection.weights):
            if column is not None:
                incomplete |= batch.values[column].status == Status.MISSING
        if selection.weights is not None:
            signs = np.where(live & ~incomplete, batch.values[selection.weights].signs(0), 1)
            for row in np.flatnonzero(signs < 0)[:1]:
                raise self._refusal(batch, row, selection.weights, "is a negative weight")
            self._skip("weight zero", batch, live, signs == 0)
        self.dropped += int(np.count_nonzero(live & incomplete))
        used = np.flatnonzero(live & ~incomplete)
        if self._table.hidden and not self._spans:
            for line in np.intersect1d(block.lines[used], self._table.hidden)[:1]:
                raise FitError(
                    f"line {line}: the row is hidden; pick lines with --rows, "
                    f"or fit the hidden ones too with --rows {self._outline.first_line}:"
                )
        for column, extent in self.extents.items():
            extent.add(batch.values[column], used, block.lines)
        return used, live & incomplete

    def finish(self) -> list[str]:
        """The notes on the rows, once all are seen and nothing in them is in doubt."""
        request = self._selection.request
        for column, extent in self.extents.items():
            name = self._outline.name(column)
            if "none" not in request.missing and (found := extent.code()):
                raise FitError(
                    f"line {found[0]}, column {name!r}: {found[1]} may be a code for a missing "
                    f"value; give --missing={found[1]} to drop such rows, or --missing none"
                )
            if column != self._fitted[0] and extent.restart() and not self._spans:
                raise FitError(
                    f"line {extent.restart()}, column {name!r}: the time falls back, as at "
                    f"midnight; add the dates, or take the times as they are with "
                    f"--rows {self._outline.first_line}:"
                )
        self._note("Skipped LINES: text below the data.", self._below)
        return [
            note.replace("LINES", _listed(lines, self._counts[note]))
            for note, lines in self._lines.items()
        ]

    def _judge_odd_rows(self, batch: Batch, live: Mask, has_bad_cell: Mask) -> None:
        """Classify the few rows that are not plainly data, and leave out those that are none."""
        block, outline = batch.block, self._outline
        is_short = live & (block.widths <= max(outline.filled))
        is_misshapen = block.has_text(live, outline.width) | is_short
        is_marked = block.text.take(block.starts.take(block.firsts)) == ord("#")
        is_odd = has_bad_cell | is_marked | (is_misshapen & (block.widths == 1))
        is_odd |= is_misshapen if block.separator == WHITESPACE else is_misshapen & ~is_short
        numeric, words = {*outline.numeric, *batch.values}, []
        for index in np.flatnonzero(live & is_odd).tolist():
            row = Row.of(block, index)
            role = row.role(numeric)
            if row.words and any(_are_same(row.cells, names) for names in outline.headers):
                self._skip("the header again", batch, live, [index])
            elif role in (Role.COMMENT, Role.SUMMARY):
                self._skip(role.value, batch, live, [index])
            elif role == Role.WORDS and (has_bad_cell[index] or is_misshapen[index]):
                words.append(index)
            elif any(row.cells[outline.width :]) or (is_short[index] and block.separator == " "):
                raise FitError(
                    f"line {row.line} has {counted(len(row.cells), 'cell')} where the table has "
                    f"{counted(outline.width, 'column')}; correct it, or pick lines with --rows"
                )
            elif row.is_marked:
                self._note("Took LINES as data, not as a comment.", [row.line])
        live[words] = False
        self._place_words(batch, live, has_bad_cell, words)
        self._note(
            "Too few cells in LINES: the last are taken as empty.", block.lines[is_short & live]
        )

    def _place_words(self, batch: Batch, live: Mask, has_bad_cell: Mask, words: list[int]) -> None:
        """Text may stand above or below the data. Within, it may start another table."""
        lines = batch.block.lines
        first, last = (live.argmax(), len(live) - live[::-1].argmax()) if live.any() else (0, 0)
        if last and self._intrusion:
            raise self._intrusion
        if batch.block.is_last and not (last or self._has_data) and has_bad_cell[words].any():
            raise self._bad_cell(batch, int(has_bad_cell.argmax()))
        for index in words:
            if not self._has_data and (index < first or not last):
                self._note("Skipped LINES: above the data.", [lines[index]])
            elif index >= last:
                self._below.append(lines[index])
                if has_bad_cell[index] and not self._intrusion:
                    self._intrusion = self._bad_cell(batch, index)
            elif has_bad_cell[index]:
                raise self._bad_cell(batch, index)
            else:
                self._note("Skipped LINES: text among the data.", [lines[index]])
        self._has_data |= bool(last)

    def _skip_totals(self, batch: Batch, live: Mask, unwanted: Mask) -> None:
        numbers = [batch.values[k].rough for k in self._fitted]
        for rows, is_proved in self._totals.find(batch.block, numbers, live):
            if is_proved:
                self._skip(Role.SUMMARY.value, batch, live, rows)
            elif not unwanted[rows].all():
                line, first = batch.block.lines[rows[0]], self._outline.first_line
                rest = f"{first}:{line - 1}" if line > first else f"{line + 1}:"
                raise FitError(
                    f"line {line}: the row may be a summary of other rows; pick the data, "
                    f"as with --rows {rest}, or give --keep-totals if it is all data"
                )

    def _apply_tests(self, batch: Batch) -> tuple[Mask, Mask]:
        """The rows that fail a condition, and those that lack a cell which is needed."""
        unwanted, lacking = np.zeros((2, len(batch.block.lines)), bool)
        for column, sign, value in self._selection.tests:
            if isinstance(value, str):
                unwanted |= batch.labels[column].are([value]) != (sign == "==")
                continue
            status = batch.values[column].status
            unwanted |= (status == Status.VALUE) & ~OPERATORS[sign](
                batch.values[column].signs(value), 0
            )
            if sign != "!=":
                lacking |= status == Status.MISSING
        if self._selection.by is not None:
            labels, missing = batch.labels[self._selection.by], self._selection.request.missing
            lacking |= labels.are([*filter(is_absent, labels.texts), *missing])
        return unwanted, lacking

    def _bad_cell(self, batch: Batch, row: int) -> FitError:
        column = next(k for k, values in batch.values.items() if values.status[row] >= Status.TEXT)
        style = self._selection.styles[column]
        kind = style.unit if style.unit in (DATE, TIME, SHORT_TIME, TRUTH) else "a number"
        if style.unit and style.unit != kind:
            kind = f"a number with {style.unit}"
        way_out = "; --missing drops the rows with such a cell, and --rows picks lines"
        complaint = _COMPLAINTS[Status(batch.values[column].status[row])].format(
            kind=kind,
            mark=style.decimal,
            orders=" or ".join(f"--dates {order}" for order in style.orders),
            way_out=way_out if column in self._outline.numeric else "",
        )
        return self._refusal(batch, row, column, complaint)

    def _refusal(self, batch: Batch, row: int, column: int, complaint: str) -> FitError:
        line, cell = batch.block.lines[row], batch.block.row(row)[column]
        shown = f"{cell[:40]}..." if len(cell) > 40 else cell
        return FitError(
            f"line {line}, column {self._outline.name(column)!r}: {shown!r} {complaint}"
        )

    def _skip(self, reason: str, batch: Batch, live: Mask, rows: Mask | list[int]) -> None:
        live[rows] = False
        self._note(f"Skipped LINES: {reason}.", batch.block.lines[rows])

    def _note(self, note: str, lines: Indices | list[int]) -> None:
        if len(lines):
            self._counts[note] += len(lines)
            self._lines[note].extend(lines[: _LISTED_LINES - len(self._lines[note])])


def _are_same(cells: list[str], names: list[str]) -> bool:
    return [fold(cell) for cell in cells if cell] == [fold(name) for name in names if name]


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _listed(lines: list[int], count: int) -> str:
    more = f" and {count - len(lines)} more" if count > len(lines) else ""
    return f"{'lines' if count > 1 else 'line'} {', '.join(map(str, lines))}{more}"
