"""What is known of a table once it is found: its columns, their names, and where its data start."""

import re
from collections import Counter
from collections.abc import Sequence

from numeric.errors import FitError
from numeric.tables.headers import Body, Heading
from numeric.tables.rows import Row
from numeric.tables.spelling import fold
from numeric.text import printable

_LISTED_COLUMNS = 100


class Outline:
    """The outline that a body and a heading give to the first rows of a text.

    Attributes:
        headers: The rows that name the columns, the best first.
        filled: The columns that have a name or a cell.
        numeric: Those of them in which numbers are not rare.
        titles: The lines above the data that are not the header.
        remark: What is odd about the header.
    """

    def __init__(self, rows: list[Row], body: Body, heading: Heading) -> None:
        self.body, self.heading, self.first_line = body, heading, heading.next_line
        self.width = len(heading.headers[0].names) if heading.headers else body.width
        self.headers = [[*h.names, *[""] * self.width][: self.width] for h in heading.headers]
        stacks = zip(*self.headers, [""] * self.width, strict=True)
        self._names = [printable(" ".join(next(filter(None, s), "").split())) for s in stacks]
        below = [row for row in rows if row.line >= self.first_line]
        below = [row for row in below if row.values and len(row.cells) == body.width] or below
        numbers = Counter(k for row in below for k in row.values | row.flaws)
        words = Counter(k for row in below for k in row.words)
        named = [k for k in range(self.width) if any(names[k] for names in self.headers)]
        # What stands to the right of the last name is a note in the margin.
        end = named[-1] if len(named) > 1 else self.width
        self.filled = sorted({*named, *(k for k in numbers + words if k < end)})
        self.numeric = [k for k in self.filled if 3 * numbers[k] >= max(1, words[k])]
        header = heading.headers[0].row if heading.headers else None
        above = [row for row in rows if row.line < self.first_line and row is not header]
        self.titles = [row.line for row in above if not re.fullmatch("(?i)sep=?.?", row.cells[0])]
        self.remark = ""
        if header is None:
            self.remark = "there is no header"
            cells = above[-1].cells if above else []
            count = sum(bool(re.search(r"\w", cell)) for cell in cells)
            if count not in (0, 1, self.width):
                self.remark += f": line {above[-1].line} has {count} names for {self.width} columns"
        elif heading.could_be_data:
            self.remark = f"line {header.line} is taken as the header"
        elif len(header.cells) < self.width and not self.headers[0][0]:
            self.remark = "the first column is taken as row names, which have no header"

    def find(self, name: str) -> list[int]:
        """The columns with exactly this name, or else nearly this name, or else this position."""
        positions = [f"col{k + 1}" for k in range(self.width)]
        found = (matches(names, name) for names in (*self.headers, positions))
        return next(filter(None, found), [])

    def column(self, name: str) -> int:
        if not (found := self.find(name)):
            raise FitError(f"no column {name!r}; {self.listing()}")
        if len(found) > 1:
            places = " or ".join(f"col{k + 1}" for k in found[:_LISTED_COLUMNS])
            raise FitError(f"the header repeats {name!r}; choose by position: {places}")
        return found[0]

    def refusal(self, line: int, column: int, cause: str) -> FitError:
        return FitError(f"line {line}, column {self.name(column)!r}: {cause}")

    def listing(self) -> str:
        names = [repr(self.name(k)) for k in self.filled[:_LISTED_COLUMNS]]
        if len(self.filled) > _LISTED_COLUMNS:
            names.append("...")
        return "; ".join(filter(None, [f"the columns are {', '.join(names)}", self.remark]))

    def name(self, column: int) -> str:
        """One that no other column has."""
        name = self._names[column] if column < self.width else ""
        if name and self._names.count(name) == 1:
            return name
        return f"{name} (col{column + 1})" if name else f"col{column + 1}"


def matches(names: Sequence[str], name: str) -> list[int]:
    exact, folded = [k for k, other in enumerate(names) if other == name], fold(name)
    return exact or [k for k, other in enumerate(names) if fold(other) == folded]
