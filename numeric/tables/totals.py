"""Rows that sum up other rows. Taken as data, one of them can turn a fit around."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numeric.columns import Floats
from numeric.tables.cells import Block, Mask
from numeric.tables.rows import SUMMARY
from numeric.tables.spelling import Status, kind
from numeric.tables.values import read_labels

_TAIL_ROWS = 16
_BLOCK_ROWS = 6  # How far below its start a block of summaries may have its proof.
_NEAR_ROWS = 2000  # Above these, only sums and counts are known.
_HEAD_BYTES = 1 << 16
_LABEL_COLUMNS = 50
_SHOWN = 0.01  # A total may be shown with as few as three digits.
_COMPUTED = 1e-9  # Above the error of adding a million floats.


class Footer(NamedTuple):
    """Rows that are a summary or, unless that is proved, may be one."""

    rows: list[int]
    is_proved: bool


class _Label(NamedTuple):
    column: int
    text: str
    kind: str | None


class Totals:
    """Looks for summaries in the blocks of one table, which it must see in order.

    A label proves nothing, since an eclipse can be total and a rating average, and words differ
    between languages. The proof is a row that holds the sums or means of the rows above it.
    """

    def __init__(self, fitted: list[int], numeric: list[int]) -> None:
        self._last_fitted, self._numeric = max(fitted), numeric
        self._sums, self._counts = np.zeros((2, len(fitted)))

    def find(self, block: Block, columns: list[Floats], live: Mask) -> list[Footer]:
        """The summaries in a block. `columns` has y first, with nan for what is missing."""
        found: list[Footer] = []
        numbers = np.array(columns)
        if not live.all():
            block, numbers = block.only(live), numbers[:, live]
        early = [] if self._counts.any() else [*self._at_start(block, numbers)]
        if block.is_last:
            found += self._at_end(block, numbers)
        found += [Footer([row], False) for row in early if not found or row < found[0].rows[0]]
        self._sums, self._counts = self._totals(numbers)
        return [Footer(np.flatnonzero(live)[rows].tolist(), proved) for rows, proved in found]

    def _at_end(self, block: Block, numbers: Floats) -> list[Footer]:
        """The block of summaries that ends the table, if there is one."""
        tail = np.flatnonzero(~np.isnan(numbers).any(axis=0))[-_TAIL_ROWS:].tolist()
        labels = {row: label for row in tail if (label := _label(block, row))}
        labels = {row: label for row, label in labels.items() if not _is_category(block, label)}
        # A label to the right may belong to a number in the margin, and not to its row.
        own = {row for row, label in labels.items() if label.column <= self._last_fitted}
        run = [row for place, row in enumerate(tail) if own >= {*tail[place:]}]
        # Max may be a name, and Total Corn Flakes is a cereal, unless summaries follow to the end.
        claimants = {row for row, label in labels.items() if label.kind != "weak" or row in run}
        near = max(0, min(tail, default=0) - _NEAR_ROWS)
        self._sums, self._counts = self._totals(numbers[:, :near])
        for place, start in reversed([*enumerate(tail)]):
            rows, above = tail[place:], numbers[:, near:start]
            claims = numbers[:, [row for row in rows[:_BLOCK_ROWS] if row in claimants]].T
            if any(self._sums_up(claim, above) for claim in claims):
                while place and tail[place - 1] in own:
                    place -= 1
                return [Footer(tail[place:], labels.keys() >= {*tail[place:]})]
            is_apart = start > 1 and np.diff(block.lines[start - 2 : start + 1], 2)[0] > 0
            suspects = numbers[:, rows[:_BLOCK_ROWS]].T
            # Totals of rates are not sums, but one column's exact sum gives a labelled row away.
            sums, counts = self._totals(above)
            is_sum = (counts > 3) & np.isclose(suspects[0], sums, _COMPUTED, 0) & (sums != 0)
            is_sum &= ~(above == suspects[0][:, None]).any(axis=1)
            is_total = len(rows) == 1 and is_sum.any() and kind(block.row(start)[0]) == Status.TEXT
            if (
                is_total
                or (is_apart and start in own)
                or self._may_sum_up(suspects, above, is_apart)
            ):
                is_exact = np.allclose(numbers[:, start], sums, _COMPUTED, 0)
                return [Footer(rows, is_exact and len(rows) == 1)]
        is_likely = len(run) > 1 or any(labels[row].kind != "weak" for row in run)
        return [Footer(run, False)] if is_likely else []

    def _at_start(self, block: Block, numbers: Floats) -> Iterator[int]:
        """A total on top, or the first subtotals."""
        if block.is_last and self._may_sum_up(numbers[:, :1].T, numbers[:, 1:], is_apart=False):
            yield 0
        starts, text = block.starts[block.firsts], block.data[:_HEAD_BYTES].lower()
        stems = (b"tota", b"sum", b"somme", b"gesamt", b"av", b"mean", b"mittelwert", b"moyenne")
        places = [match.start() for stem in stems for match in re.finditer(stem, text)]
        seen = set()
        for row in sorted({*(starts.searchsorted(places, "right") - 1).tolist()} - {-1})[:200]:
            if (label := _label(block, row)) and label.column <= self._last_fitted:
                is_top = row == 0 and label.kind == "sum" and not _is_category(block, label)
                own, above = numbers[:, row], numbers[:, :row]
                is_sum = label not in seen and _is_new(own, above) and self._sums_up(own, above)
                seen.add(label)
                if is_top or is_sum or label.kind == "subtotal" or label.column in self._numeric:
                    yield row

    def _totals(self, above: Floats) -> tuple[Floats, Floats]:
        """The sum and the count of each column, from the top of the table."""
        if not np.isnan(sums := above.sum(axis=1)).any():
            return self._sums + sums, self._counts + above.shape[1]
        return self._sums + np.nansum(above, axis=1), self._counts + (~np.isnan(above)).sum(axis=1)

    def _sums_up(self, own: Floats, above: Floats) -> bool:
        """Whether a row with a label is the sum in y, or one statistic in every column."""
        sums, counts = self._totals(above)
        if counts.min() < 2 or np.isnan(above).all(axis=1).any():
            return False
        low, median, high = np.nanpercentile(above, [0, 50, 100], axis=1)
        statistics = [sums / counts, counts, low, median, high, high - low, *_spreads(above)]
        return bool(abs(own[0] - sums[0]) < _SHOWN * abs(sums[0])) or _rounds_to(statistics, own)

    def _may_sum_up(self, rows: Floats, above: Floats, is_apart: bool) -> bool:
        """Whether one of some rows with no label is a statistic, and hardly by chance."""
        sums, counts = self._totals(above)
        if counts.min() < (2 if is_apart else 3):
            return False
        recent = above[:, -_TAIL_ROWS:]
        if is_apart:
            news = (row for row in rows if _is_new(row, above))
            return any(_rounds_to([sums, sums / counts], row) for row in news)
        if counts.min() > 3 and _rounds_to([sums], rows[0]) and _is_new(rows[0], above):
            y, x = recent[:2] / rows[0][:2, None]  # Where y = cx, x = 1, 2, 3, 4, 10 would do it.
            return not np.allclose(y, x, _COMPUTED, 0)
        # Data seldom gain decimals, and a mean seldom fails to.
        most = [max(map(_places, column), default=0) for column in recent]
        finer = [row for row in rows if np.greater([*map(_places, row)], most).any()]
        return any(_rounds_to([sums / counts, *_spreads(above)], row) for row in finer)


def _is_new(row: Floats, above: Floats) -> bool:
    """Whether a row has a value that its column lacks. Among 0s and 1s, sums match by chance."""
    return not (above == row[:, None]).any(axis=1).all()


def _spreads(above: Floats) -> list[Floats]:
    """The variance, the standard deviation and the standard error of each column."""
    counts = np.count_nonzero(~np.isnan(above), axis=1)
    squares = np.nansum((above.T - np.nansum(above, axis=1) / counts) ** 2, axis=0)
    variance = squares / (counts - 1)
    return [variance, np.sqrt(variance), np.sqrt(squares / counts), np.sqrt(variance / counts)]


def _label(block: Block, row: int) -> _Label | None:
    matches = enumerate(map(SUMMARY.fullmatch, block.row(row)[:_LABEL_COLUMNS]))
    return next((_Label(k, match[0], match.lastgroup) for k, match in matches if match), None)


def _is_category(block: Block, label: _Label) -> bool:
    """Whether other rows have the label too."""
    return int(read_labels(block, label.column).are([label.text]).sum()) > 1


def _places(number: float) -> int:
    """How many decimals a number is written with."""
    mantissa, _, exponent = f"{number:.12g}".partition("e")
    return len(mantissa.partition(".")[2]) - int(exponent or 0)


def _rounds_to(statistics: list[Floats], shown: Floats) -> bool:
    """Whether one of the statistics, rounded as a row is, gives that row."""
    margins = 0.5 * np.power(0.1, [*map(_places, shown)]) + _COMPUTED * np.abs(shown)
    return bool((np.abs(statistics - shown) <= margins).all(axis=1).any())
