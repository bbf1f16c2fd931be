"""What is said of the cells that are refused, and of the lines that are skipped."""

from collections.abc import Iterator

from numeric.errors import FitError
from numeric.tables.cells import MAX_CELL_BYTES, Indices
from numeric.tables.selection import Batch, Selection
from numeric.tables.spelling import DATE, SHORT_TIME, TIME, TRUTH, Status
from numeric.tables.values import MAX_EXPONENT

_LISTED = 5
_KINDS = {"": "a number"} | {unit: unit for unit in (DATE, TIME, SHORT_TIME, TRUTH)}
_WAY_OUT = "; --missing drops the rows with such a cell, and --rows picks lines"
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


def bad_cell(selection: Selection, batch: Batch, row: int) -> FitError:
    """The refusal of the first cell in a row that cannot be read."""
    column = next(k for k, values in batch.values.items() if values.is_bad[row])
    style, cell = selection.styles[column], batch.block.row(row)[column]
    complaint = _COMPLAINTS[Status(batch.values[column].status[row])].format(
        kind=_KINDS.get(style.unit or "", f"a number with {style.unit}"),
        mark=style.decimal,
        orders=" or ".join(f"--dates {order}" for order in style.orders),
        way_out=_WAY_OUT if column in selection.outline.numeric else "",
    )
    shown = f"{cell[:40]}..." if len(cell) > 40 else cell
    return selection.outline.refusal(batch.block.lines[row], column, f"{shown!r} {complaint}")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


class LineNotes:
    """Notes such as "Skipped {}: a comment.", each with its count of lines and the first few."""

    def __init__(self) -> None:
        self._notes: dict[str, tuple[int, list[int]]] = {}

    def add(self, note: str, lines: Indices | list[int]) -> None:
        if len(lines):
            count, first = self._notes.get(note, (0, []))
            self._notes[note] = count + len(lines), [*first, *lines[:_LISTED]][:_LISTED]

    def texts(self) -> Iterator[str]:
        for note, (count, first) in self._notes.items():
            more = f" and {count - len(first)} more" if count > len(first) else ""
            yield note.format(f"line{'s' if count > 1 else ''} {', '.join(map(str, first))}{more}")
