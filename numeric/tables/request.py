"""What a user asks of a table, and which of its columns that means."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from numeric.errors import FitError
from numeric.tables import conditions
from numeric.tables.cells import Block, cell_text
from numeric.tables.outline import Outline
from numeric.tables.spelling import DATE, Style, fold
from numeric.tables.styles import column_style, typed_value

_NO_HEADER = "The table has no header, so its first row is data, and its columns are numbered."


@dataclass(frozen=True)
class Request:
    """The options of `provenfit fit` that decide its fits."""

    x: Sequence[str] = ()
    y: str | None = None
    weights: str | None = None
    by: str | None = None
    where: Sequence[str] = ()
    degree: int = 1
    intercept: bool = True
    method: str = "exact"
    predict: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    keep_totals: bool = False

    def conditions(self) -> list[conditions.Condition]:
        return [condition for text in self.where for condition in conditions.parse(text)]

    def names(self) -> list[str]:
        """Every column that the user named."""
        named = [*self.x, self.y, self.weights, self.by, *(c.column for c in self.conditions())]
        return [name for name in named if name is not None]


class Test(NamedTuple):
    """A condition on a column, which is read as text if the value is text."""

    column: int
    sign: str
    value: Fraction | str


class Selection:
    """The columns of a request, and the style of those that hold numbers."""

    def __init__(
        self, request: Request, outline: Outline, head: Block, decimal: str | None
    ) -> None:
        self.outline = outline
        self.styles: dict[int, Style] = {}
        self.notes = [] if outline.has_header else [_NO_HEADER]
        self._clues = head, outline.value_columns, decimal, request.day_first
        self.weights = None if request.weights is None else outline.column(request.weights)
        self.by = None if request.by is None else outline.column(request.by)
        self.xs, self.y = self._variables(request)
        for column in (*self.xs, self.y, self.weights):
            if column is not None:
                self._read_as_numbers(column)
        self.tests = [self._test(*condition) for condition in request.conditions()]
        self.points = [(text, self._point(text)) for text in request.predict]

    def _point(self, text: str) -> list[Fraction]:
        """A value for each x, from text such as "45" or "45,170"."""
        cells = [text] if len(self.xs) == 1 else text.split(";" if ";" in text else ",")
        if len(cells) != len(self.xs):
            names = ",".join(map(self.outline.name, self.xs))
            raise FitError(f"--predict {text!r} must give a value for each x, as in {names}")
        return [self._value(cell, x) for cell, x in zip(cells, self.xs, strict=True)]

    def _variables(self, request: Request) -> tuple[list[int], int]:
        outline = self.outline
        xs = [outline.column(name) for name in request.x]
        ys = [] if request.y is None else [outline.column(request.y)]
        named = outline.named_columns()
        pools = [k for k in named if k in outline.value_columns], named, outline.value_columns
        lacking = [flag for flag, given in (("--x", xs), ("--y", ys)) if not given]
        for pool in pools:
            free = [k for k in pool if k not in (*xs, *ys, self.weights, self.by)]
            if len(free) == len(lacking) or not lacking:
                free.sort(key=lambda k: {"x": -1, "y": 1}.get(fold(outline.names[k]), 0))
                xs, ys = xs or free[:1], ys or free[-1:]
                break
        else:
            raise FitError(f"choose with {' and '.join(lacking)}; {outline.listing()}")
        if repeated := [x for x in xs if xs.count(x) > 1]:
            raise FitError(
                f"--x gives {outline.name(repeated[0])!r} twice: the columns are dependent"
            )
        return xs, ys[0]

    def _read_as_numbers(self, column: int) -> None:
        if column not in self.styles:
            self.styles[column], notes = column_style(column, *self._clues)
            self.notes += [f"In {self.outline.name(column)}, {note}." for note in notes]

    def _test(self, name: str, sign: str, text: str) -> Test:
        column = self.outline.column(name)
        if sign in ("==", "!=") and column not in (*self.outline.value_columns, *self.styles):
            return Test(column, sign, cell_text(text.encode(errors="surrogateescape")))
        self._read_as_numbers(column)
        return Test(column, sign, self._value(text, column))

    def _value(self, text: str, column: int) -> Fraction:
        style = self.styles[column]
        if (value := typed_value(text, style)) is None:
            kind = "a date such as 2026-04-03" if style.unit == DATE else "a number such as 1234.5"
            raise FitError(f"{text!r} is no value for {self.outline.name(column)}: give {kind}")
        return value
