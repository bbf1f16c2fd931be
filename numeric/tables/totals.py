"""Rows that sum up other rows. Taken as data, one of them can turn a fit around."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numeric.columns import Floats
from numeric.errors import FitError
from numeric.tables.cells import Block, Mask

_FOOTER_ROWS = 12
_MAX_MISSES = 1000  # Past this many labels, none of them a total, stop looking row by row.
_SUMS = ("total", "totals", "totale", "totaal", "sum", "summe", "somme", "gesamt")
_MEANS = ("average", "avg", "mean", "median", "mittelwert", "moyenne")
_LABEL = re.compile(
    rf"""(?xi) \W{{,3}} (?: (?P<certain> sub\W?totals? | grand\ total | zwischensumme )
    | (?P<sum> {"|".join(_SUMS)} )
    | (?P<mean> {"|".join(_MEANS)} | overall | st(an)?d\w*\W*dev\w* )
    | (?P<weak> .+\ totals? | totals?\W.* | min | max | minimum | maximum | count | std | sd )
    ) \W{{,3}}"""
)
_SHOWN = 0.01  # A total may be shown with as few as three digits.
_COMPUTED = 1e-9  # Above the error of adding a million floats.


class _Label(NamedTuple):
    column: int
    text: str
    kind: str | None


class Totals:
    """Finds summary rows in the blocks of one table, which it must see in order.

    A label is not enough, since an eclipse can be total and a rating average. It counts where it
    stands in a column of numbers, in a run of such labels at the end, or beside the right sum.
    """

    def __init__(self, value_columns: Sequence[int]) -> None:
        self._value_columns = value_columns
        self._sums = self._counts = self._section = np.zeros(1)
        self._section_rows = self._found = self._misses = 0

    @np.errstate(all="ignore")
    def find(self, block: Block, numbers: Floats) -> list[int]:
        """The summary rows of a block. `numbers` has a row for y, then one for each x."""
        footer = []
        if block.is_last:
            footer = np.flatnonzero(~np.isnan(numbers).all(axis=0))[-_FOOTER_ROWS:].tolist()
        is_category = self._misses > _MAX_MISSES and not self._found
        candidates = set() if is_category else block.rows_with(_SUMS + _MEANS)
        self._misses += len(candidates)
        labels = {row: label for row in candidates | {*footer} if (label := _label(block, row))}
        run = [row for k, row in enumerate(footer) if labels.keys() >= {*footer[k:]}]
        if len({labels[row].text for row in run}) < max(2, len(run)):
            run = []
        found, done = [], 0
        for row in sorted({*labels, *footer[-1:]}):
            self._add(numbers[:, done:row])
            done, own = row, numbers[:, row]
            if row in run or (
                self._is_summary(block, row, labels[row], own, row in footer[-1:])
                if row in labels
                else self._is_unlabelled_total(own, numbers[:, :row])
            ):
                found.append(row)
                done, self._section, self._section_rows = row + 1, np.zeros(1), 0
                self._found += 1
        self._add(numbers[:, done:])
        return found

    def _add(self, numbers: Floats) -> None:
        present = ~np.isnan(numbers)
        sums = numbers.sum(axis=1, where=present)
        self._sums, self._section = self._sums + sums, self._section + sums
        self._counts = self._counts + np.count_nonzero(present, axis=1)
        self._section_rows += numbers.shape[1]

    def _is_summary(
        self, block: Block, row: int, label: _Label, own: Floats, is_last: bool
    ) -> bool:
        if label.column in self._value_columns or label.kind == "certain":
            return True
        sums = [self._sums] if self._counts.max() > 1 else []
        sums += [self._section] if self._section_rows > 1 or self._found else []
        if (label.kind != "mean" or is_last) and any(_near(own, s, _SHOWN)[0] for s in sums):
            return True
        is_first = label.kind == "sum" and not self._counts.any()
        if label.kind == "weak" or not (is_first or is_last) or np.isnan(own).any():
            return False
        if block.data.count(label.text.encode(errors="replace"), block.starts[block.firsts[0]]) > 1:
            return False  # Other rows have the label too, so it is a category.
        if _near(own * self._counts, self._sums, _SHOWN).all():
            return True
        raise FitError(
            f"line {block.line(row)}: the row is labelled {label.text!r}, but does not sum up "
            "the rows above it; delete it, or give --keep-totals if it is data"
        )

    def _is_unlabelled_total(self, own: Floats, above: Floats) -> bool:
        """Every number is its column's sum, and that is no accident of small or y = cx data."""
        if self._counts.min() < 4 or not _near(own, self._sums, _COMPUTED).all():
            return False
        return not np.allclose(above[0] / own[0], above[1] / own[1], _COMPUTED, 0)


def _near(one: Floats, other: Floats, tolerance: float) -> Mask:
    return np.abs(one - other) < tolerance * np.abs(other)


def _label(block: Block, row: int) -> _Label | None:
    matches = enumerate(map(_LABEL.fullmatch, block.row(row)))
    return next((_Label(k, match[0], match.lastgroup) for k, match in matches if match), None)
