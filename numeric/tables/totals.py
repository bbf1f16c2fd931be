"""Rows that sum up other rows. Taken as data, one of them can turn a fit around."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from numeric.columns import Floats
from numeric.errors import FitError
from numeric.tables.cells import Block, Mask

_FOOTER_ROWS = 12
_SUM_WORDS = ("total", "totals", "totale", "totaal", "sum", "summe", "somme", "gesamt")
_LABEL = re.compile(
    rf"""(?xi) \W* (?: (?P<certain> sub\W?totals? | grand\ total | zwischensumme )
    | (?P<sum> {"|".join(_SUM_WORDS)} )
    | (?P<statistic> average | avg | mean | median | mittelwert | moyenne
        | st(an)?d\w*\W*dev\w* )
    | (?P<weak> .+\ totals? | totals?\W.* | min | max | minimum | maximum | count | std | sd )
    ) \W*"""
)
_SHOWN = 0.01  # A total may be shown with as few as three digits.
_COMPUTED = 1e-9  # Above the error of adding a million floats.


class Totals:
    """Finds summary rows in the blocks of one table, which it must see in order.

    A label is not enough, since an eclipse can be total and a rating average. It counts where it
    stands in a column of numbers, in a run of such labels at the end, or beside the right sum.
    """

    def __init__(self, value_columns: Sequence[int]) -> None:
        self._value_columns = value_columns
        self._sums = self._counts = self._section = np.zeros(1)
        self._section_rows = self._found = 0

    def find(self, block: Block, numbers: Floats, complete: Mask) -> list[int]:
        """The summary rows of a block. `numbers` has a row for y, then one for each x."""
        footer = _footer(block) if block.is_last else []
        candidates = block.rows_with(_SUM_WORDS)
        labels = {row: label for row in candidates | {*footer} if (label := _label(block, row))}
        spellings = Counter(match[0].casefold() for _, match in labels.values())
        run = [row for k, row in enumerate(footer) if labels.keys() >= {*footer[k:]}]
        if len({labels[row][1][0].casefold() for row in run}) < max(2, len(run)):
            run = []
        found, done = [], 0
        for row in sorted({*labels, *footer[-1:]}):
            self._add(numbers[:, done:row])
            done, own = row, numbers[:, row]
            if row not in labels:
                is_summary = self._is_unlabelled_total(own, numbers[:, :row])
            else:
                column, match = labels[row]
                is_summary = column in self._value_columns or row in run or self._agrees(match, own)
                is_first = not self._counts.any() and match.lastgroup == "sum"
                is_suspect = is_first or (row in footer[-1:] and match.lastgroup != "weak")
                if (
                    is_suspect
                    and complete[row]
                    and not is_summary
                    and spellings[match[0].casefold()] == 1
                ):
                    raise FitError(
                        f"line {block.line(row)}: the row is labelled {match[0]!r}, but does not "
                        "sum up the rows above it; delete it, or give --keep-totals if it is data"
                    )
            if is_summary:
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

    def _agrees(self, label: re.Match[str], own: Floats) -> bool:
        if label.lastgroup == "statistic":
            return bool(np.all(_near(own * self._counts, self._sums, _SHOWN) | np.isnan(own)))
        sums = [self._sums] if self._counts.max() > 1 else []
        sums += [self._section] if self._section_rows > 1 or self._found else []
        return label.lastgroup == "certain" or any(_near(own, s, _SHOWN)[0] for s in sums)

    def _is_unlabelled_total(self, own: Floats, above: Floats) -> bool:
        """Every number is its column's sum, and that is no accident of small or y = cx data."""
        if self._counts.min() < 4 or not _near(own, self._sums, _COMPUTED).all():
            return False
        return not np.allclose(above[0] / own[0], above[1] / own[1], _COMPUTED, 0)


def _near(one: Floats, other: Floats, tolerance: float) -> Mask:
    return np.abs(one - other) < tolerance * np.abs(other)


def _footer(block: Block) -> list[int]:
    return [*map(int, np.flatnonzero(block.has_text(np.ones(len(block), bool)))[-_FOOTER_ROWS:])]


def _label(block: Block, row: int) -> tuple[int, re.Match[str]] | None:
    matches = enumerate(map(_LABEL.fullmatch, block.row(row)))
    return next(((column, match) for column, match in matches if match), None)
