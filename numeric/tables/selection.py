"""Which columns of a table a request means, and how their cells are read."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from numeric.errors import FitError
from numeric.tables.cells import Block, Mask, cell_text
from numeric.tables.conditions import OPERATORS
from numeric.tables.outline import Outline
from numeric.tables.request import Request
from numeric.tables.spelling import DATE, Status, Style, fold, is_absent, kind
from numeric.tables.styles import column_style, typed_value
from numeric.tables.values import Labels, Values, read_labels, read_values


class Test(NamedTuple):
    """A condition on a column, which is read as text if the value is text."""

    column: int
    sign: str
    value: Fraction | str


class Batch(NamedTuple):
    """The used columns of a block, the rows that fail a test, and those that lack a cell."""

    block: Block
    values: dict[int, Values]
    labels: Labels | None  # of the groups
    unwanted: Mask
    incomplete: Mask


class Selection:
    """The columns of a request, and the style of those that hold numbers."""

    def __init__(self, request: Request, outline: Outline, head: Block) -> None:
        self.request, self.outline, self._head = request, outline, head
        self.styles: dict[int, Style] = {}
        self.notes = [f"{outline.remark.capitalize()}."] if outline.remark else []
        self.weights = None if request.weights is None else outline.column(request.weights)
        self.by = None if request.by is None else outline.column(request.by)
        self.xs, self.y = self._variables()
        for column in (*self.xs, self.y, self.weights):
            if column is not None:
                self._read_as_numbers(column, is_fitted=True)
        self.tests = [self._test(*condition) for condition in request.conditions()]
        self.points = [(text, self._point(text)) for text in request.predict]

    def read(self, block: Block) -> Batch:
        """This keeps no state, so blocks can be read side by side."""
        values = {column: self._values(block, column) for column in self.styles}
        unwanted = np.zeros(len(block.lines), bool)
        needed = {*self.xs, self.y, self.weights}
        for column, sign, value in self.tests:
            if isinstance(value, str):
                is_equal = read_labels(block, column).are([value])
                unwanted |= ~is_equal if sign == "==" else is_equal
                continue
            unwanted |= values[column].is_value & ~OPERATORS[sign](values[column].signs(value), 0)
            if sign != "!=":
                needed.add(column)
        gaps = [values[column].is_missing for column in needed if column is not None]
        if labels := None if self.by is None else read_labels(block, self.by):
            gaps.append(labels.are({*filter(is_absent, labels.texts), *self.request.missing}))
        return Batch(block, values, labels, unwanted, np.any(gaps, axis=0))

    def _values(self, block: Block, column: int) -> Values:
        values = read_values(block, column, self.styles[column])
        for code in self.request.missing:
            is_code = values.is_bad
            labels = read_labels(block.only(is_code), column)
            spellings = [text for text in labels.texts if text.casefold() == code.casefold()]
            is_code[is_code.copy()] = labels.are(spellings)
            if (number := typed_value(code, self.styles[column])) is not None:
                is_code |= values.is_value & (values.signs(number) == 0)
            values.status[is_code], values.rough[is_code] = Status.MISSING, np.nan
        return values

    def _point(self, text: str) -> list[Fraction]:
        """A value for each x, from text such as "45" or "45,170"."""
        cells = [text] if len(self.xs) == 1 else text.split(";" if ";" in text else ",")
        if len(cells) != len(self.xs):
            names = ",".join(map(self.outline.name, self.xs))
            raise FitError(f"--predict {text!r} must give a value for each x, as in {names}")
        return [self._value(cell, x) for cell, x in zip(cells, self.xs, strict=True)]

    def _variables(self) -> tuple[list[int], int]:
        """The x and y that were named. Others are taken only where no column is their rival."""
        outline, request = self.outline, self.request
        xs = [outline.column(name) for name in request.x]
        ys = [] if request.y is None else [outline.column(request.y)]
        if repeated := [x for x in xs if xs.count(x) > 1]:
            name = outline.name(repeated[0])
            raise FitError(f"--x gives {name!r} twice: the columns are dependent")
        if not (lacking := [flag for flag, given in (("--x", xs), ("--y", ys)) if not given]):
            return xs, ys[0]
        free = [k for k in outline.filled if k not in (*xs, *ys, self.weights, self.by)]
        rivals = [k for k in free if k in outline.numeric]
        if len(rivals) > len(lacking) and outline.headers and not outline.headers[0][0]:
            rivals = [k for k in rivals if k != 0]  # the index of a data frame
        chosen = free if len(free) == len(lacking) else rivals
        if len(chosen) != len(lacking):
            raise FitError(f"choose with {' and '.join(lacking)}; {outline.listing()}")
        if passed := [repr(outline.name(k)) for k in free if k not in chosen]:
            self.notes.append(f"Passed over {', '.join(passed)}: --x and --y choose other columns.")
        if [fold(outline.name(k)) for k in chosen] == ["y", "x"]:
            chosen.reverse()
        return xs or chosen[:1], ys[0] if ys else chosen[-1]

    def _read_as_numbers(self, column: int, *, is_fitted: bool) -> None:
        if column not in self.styles:
            style, notes = column_style(self._head, column, self.outline, self.request, is_fitted)
            self.styles[column] = style
            self.notes += [f"In {self.outline.name(column)}, {note}." for note in notes]

    def _test(self, name: str, sign: str, text: str) -> Test:
        column = self.outline.column(name)
        if sign in ("==", "!="):
            labels = read_labels(self._head.only(slice(1000)), column).texts
            kinds = {*map(kind, labels)} - {Status.MISSING}
            if kind(text) == Status.MISSING or kinds != {Status.VALUE}:
                return Test(column, sign, cell_text(text.encode(errors="surrogateescape")))
        self._read_as_numbers(column, is_fitted=False)
        return Test(column, sign, self._value(text, column))

    def _value(self, text: str, column: int) -> Fraction:
        style = self.styles[column]
        if (value := typed_value(text, style)) is None:
            like = "a date such as 2026-04-03" if style.unit == DATE else "a number such as 1234.5"
            raise FitError(f"{text!r} is no value for {self.outline.name(column)}: give {like}")
        return value
