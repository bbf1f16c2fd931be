"""Which columns of a table a request means, and how their cells are read."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from numeric.categories import are_words
from numeric.errors import FitError
from numeric.solvers.filter.loading import loader
from numeric.tables.cells import Block, Mask, cell_text
from numeric.tables.conditions import OPERATORS
from numeric.tables.outline import Outline
from numeric.tables.request import Request
from numeric.tables.spelling import DATE, Status, Style, is_absent, kind
from numeric.tables.styles import column_style, typed_value
from numeric.tables.values import Labels, Values, read_labels, read_values
from numeric.tables.variables import ModelReader, of_flags, of_formula
from numeric.text import printable

_SECONDS_A_BYTE = 2e-8  # So a whole chunk, which others will follow, is worth the kernels.


class Test(NamedTuple):
    """A condition on a column, which is read as text if the value is text."""

    column: int
    sign: str
    value: Fraction | str


class Batch(NamedTuple):
    """The used columns of a block, the rows that fail a test, and those that lack a cell."""

    block: Block
    values: dict[int, Values]
    labels: dict[int, Labels]
    unwanted: Mask
    incomplete: Mask


class Selection:
    """The columns of a request, and the style of those that hold numbers.

    Attributes:
        weights: The column of the weights or of σ.
        sigma: One σ for all rows.
        fitted: The columns of numbers among x, and then y.
        numbers: Those, and then any `weights`.
    """

    def __init__(
        self, request: Request, outline: Outline, head: Block, read_model: ModelReader | None
    ) -> None:
        self.request, self.outline, self.head = request, outline, head
        self.styles: dict[int, Style] = {}
        self.notes = [f"{outline.remark.capitalize()}."] if outline.remark else []
        self.sigma = None
        if request.sigma is not None and not outline.find(request.sigma):
            self.sigma = typed_value(request.sigma, Style())
        if self.sigma is not None and self.sigma <= 0:
            raise FitError(f"--sigma must be positive, not {printable(str(request.sigma))}")
        weights = request.weights if request.sigma is None or self.sigma else request.sigma
        self.weights, self.clusters, self.by = taken = [
            None if name is None else outline.column(name)
            for name in (weights, request.clusters, request.by)
        ]
        if request.model is not None and read_model:
            self.variables = of_formula(request.model, outline, read_model)
        else:
            self.variables = of_flags(request, outline, taken)
        xs, ys, _, passed_over = self.variables
        if passed := ", ".join(repr(outline.name(k)) for k in passed_over):
            self.notes.append(f"Passed over {passed}: --x and --y choose other columns.")
        self.y = [*ys.values()][-1]
        self.categories = [k for k in xs.values() if request.x and self._holds_categories(k)]
        self.fitted = [k for k in (*xs.values(), *ys.values()) if k not in self.categories]
        self.numbers = self.fitted if self.weights is None else [*self.fitted, self.weights]
        for column in self.numbers:
            self._read_as_numbers(column, "x" if column in xs.values() else "other")
        self.tests = [self._test(*condition) for condition in request.conditions()]
        self.points = [(text, self._point(text)) for text in request.predict]

    def read(self, block: Block) -> Batch:
        """This keeps no state, so blocks can be read side by side."""
        loader.get(_SECONDS_A_BYTE * len(block.data))
        values = {column: self._values(block, column) for column in self.styles}
        unwanted = np.zeros(len(block.lines), bool)
        needed = {*self.numbers}
        for column, sign, value in self.tests:
            if isinstance(value, str):
                is_equal = read_labels(block, column).are([value])
                unwanted |= ~is_equal if sign == "==" else is_equal
                continue
            unwanted |= values[column].is_value & ~OPERATORS[sign](values[column].signs(value), 0)
            if sign != "!=":
                needed.add(column)
        labelled = {self.by, self.clusters, *self.categories}
        labels = {k: read_labels(block, k) for k in labelled if k is not None}
        gaps = [values[column].is_missing for column in needed]
        gaps += [each.are({*filter(self.is_gap, each.texts)}) for each in labels.values()]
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

    def is_gap(self, label: str) -> bool:
        return is_absent(label) or label in self.request.missing

    def title(self, label: str) -> str | None:
        """What to call the group with this label."""
        return None if self.by is None else f"{self.outline.name(self.by)} = {printable(label)}"

    def _holds_categories(self, column: int) -> bool:
        if column in self.outline.numeric:
            return False
        labels = [t for t in read_labels(self.head, column).texts if not self.is_gap(t)]
        return are_words(tuple(labels)) and Status.VALUE not in map(kind, labels)

    def _point(self, text: str) -> dict[str, Fraction | str]:
        """A value for each x, from text such as "45" or "45,170"."""
        xs = self.variables.xs
        cells = [text] if len(xs) == 1 else text.split(";" if ";" in text else ",")
        if len(cells) != len(xs):
            names = printable(",".join(xs))
            raise FitError(f"--predict {text!r} must give a value for each x, as in {names}")
        return {
            name: cell.strip() if k in self.categories else self._value(cell, k)
            for cell, (name, k) in zip(cells, xs.items(), strict=True)
        }

    def _read_as_numbers(self, column: int, role: str) -> None:
        if column not in self.styles:
            style, notes = column_style(self.head, column, self.outline, self.request, role)
            self.styles[column] = style
            self.notes += [f"In {self.outline.name(column)}, {note}." for note in notes]

    def _test(self, name: str, sign: str, text: str) -> Test:
        column = self.outline.column(name)
        if sign in ("==", "!="):
            labels = read_labels(self.head.only(slice(1000)), column).texts
            kinds = {*map(kind, labels)} - {Status.MISSING}
            if kind(text) == Status.MISSING or kinds != {Status.VALUE}:
                return Test(column, sign, cell_text(text.encode(errors="surrogateescape")))
        self._read_as_numbers(column, "test")
        return Test(column, sign, self._value(text, column))

    def _value(self, text: str, column: int) -> Fraction:
        style = self.styles[column]
        if (value := typed_value(text, style)) is None:
            like = "a date such as 2026-04-03" if style.unit == DATE else "a number such as 1234.5"
            raise FitError(f"{text!r} is no value for {self.outline.name(column)}: give {like}")
        return value
