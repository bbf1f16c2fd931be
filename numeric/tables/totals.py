"""Rows that sum up other rows. Taken as data, one of them can turn a fit around."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numeric.columns import Floats
from numeric.tables.cells import Block, Mask
from numeric.tables.rows import SUMMARY
from numeric.tables.values import read_labels

_TAIL_ROWS = 16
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

    @np.errstate(all="ignore")
    def find(self, block: Block, columns: list[Floats], live: Mask) -> list[Footer]:
        """The summaries in a block. `columns` has y first, with nan for what is missing."""
        found: list[Footer] = []
        numbers = np.array(columns) if live.all() else np.array(columns)[:, live]
        block, is_first = block.only(live), not self._counts.any()
        if block.is_last and (footer := self._at_end(block, numbers)):
            found.append(footer)
        if is_first:
            body = block.only(slice(found[0].rows[0] if found else None))
            found += [Footer([row], False) for row in self._at_start(body, numbers)]
        self._sums, self._counts = self._totals(numbers)
        return [Footer(np.flatnonzero(live)[rows].tolist(), proved) for rows, proved in found]

    def _at_end(self, block: Block, numbers: Floats) -> Footer | None:
        """The block of summaries that ends the table, if there is one."""
        tail = np.flatnonzero(~np.isnan(numbers).all(axis=0))[-_TAIL_ROWS:].tolist()
        labels = {row: label for row in tail if (label := _label(block, row))}
        labels = {row: label for row, label in labels.items() if not _is_category(block, label)}
        # A label to the right may belong to a number in the margin, and not to its row.
        own = {row for row, label in labels.items() if label.column <= self._last_fitted}
        strong = {row for row, label in labels.items() if label.kind != "weak"}
        for place, start in reversed([*enumerate(tail)]):
            rows, above = tail[place:], numbers[:, :start]
            claims = [row for row in rows if row in strong or row == start in own]
            if any(self._sums_up(numbers[:, row], above) for row in claims):
                while place and tail[place - 1] in own:
                    place -= 1
                return Footer(tail[place:], labels.keys() >= {*tail[place:]})
            is_apart = start > 1 and np.diff(block.lines[start - 2 : start + 1], 2)[0] > 0
            if (is_apart and start in own) or self._may_sum_up(numbers[:, start], above, is_apart):
                is_exact = np.allclose(numbers[:, start], self._totals(above)[0], _COMPUTED, 0)
                return Footer(rows, is_exact and len(rows) == 1)
        run = [row for place, row in enumerate(tail) if own >= {*tail[place:]}]
        return Footer(run, False) if len(run) > 1 or strong & {*run} else None

    def _at_start(self, block: Block, numbers: Floats) -> Iterator[int]:
        """A total on top, or the first subtotals."""
        starts, text = block.starts[block.firsts], block.text[:_HEAD_BYTES].tobytes().lower()
        stems = (b"tota", b"sum", b"somme", b"gesamt", b"av", b"mean", b"mittelwert", b"moyenne")
        places = [match.start() for stem in stems for match in re.finditer(stem, text)]
        seen = set()
        for row in sorted({*(starts.searchsorted(places, "right") - 1).tolist()} - {-1})[:200]:
            if (label := _label(block, row)) and label.column <= self._last_fitted:
                is_top = row == 0 and label.kind == "sum" and not _is_category(block, label)
                is_sum = label not in seen and self._sums_up(numbers[:, row], numbers[:, :row])
                seen.add(label)
                if is_top or is_sum or label.kind == "subtotal" or label.column in self._numeric:
                    yield row

    def _totals(self, above: Floats) -> tuple[Floats, Floats]:
        """The sum and the count of each column, from the top of the table."""
        if not np.isnan(sums := above.sum(axis=1)).any():
            return self._sums + sums, self._counts + above.shape[1]
        return self._sums + np.nansum(above, axis=1), self._counts + (~np.isnan(above)).sum(axis=1)

    def _sums_up(self, own: Floats, above: Floats) -> bool:
        """Whether a row that says so is the sum in y, or the mean or least in every column."""
        sums, counts = self._totals(above)
        is_sum = abs(own[0] - sums[0]) < _SHOWN * abs(sums[0])
        is_least = (own == np.fmin.reduce(above, axis=1, initial=np.inf)).all()
        return bool(counts.min() > 1 and (is_sum or is_least or _rounds_to(sums / counts, own)))

    def _may_sum_up(self, own: Floats, above: Floats, is_apart: bool) -> bool:
        """Whether a row with no label holds the sums or means, and hardly by chance."""
        sums, counts = self._totals(above)
        if is_apart:
            return counts.min() > 1 and (_rounds_to(sums, own) or _rounds_to(sums / counts, own))
        recent = above[:, -_TAIL_ROWS:]
        if _rounds_to(sums, own):  # Where y = cx, the x of 1, 2, 3, 4, 10 would do it.
            y, x = recent[:2] / own[:2, None]
            return int(counts.min()) > 3 and not np.allclose(y, x, _COMPUTED, 0)
        most = [max(map(_places, column), default=0) for column in recent]
        is_finer = np.greater([*map(_places, own)], most).any()
        return bool(counts.min() > 2 and is_finer and _rounds_to(sums / counts, own))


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


def _rounds_to(exact: Floats, shown: Floats) -> bool:
    halves = 0.5 * np.power(0.1, [*map(_places, shown)])
    return bool((np.abs(exact - shown) <= halves + _COMPUTED * np.abs(exact)).all())
