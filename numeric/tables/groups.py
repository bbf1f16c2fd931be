"""One fit for each value of a column, or one for all rows, gathered block by block."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from numeric.columns import Array
from numeric.errors import FitError
from numeric.inputs import KEPT_VALUES
from numeric.model import Model, natural_order
from numeric.result import Fit
from numeric.tables.cells import Indices
from numeric.tables.holding import Rows
from numeric.tables.screen import Kept
from numeric.tables.selection import Batch, Selection
from numeric.tables.summing import Part, Scaling, products

MAX_GROUPS = 10_000


class Group(NamedTuple):
    """The rows that share a label. Those of a large table are kept only if they are needed."""

    label: str
    fit: Fit | FitError
    dropped: int
    rows: Rows | None


class Share(NamedTuple):
    """What one block adds to the groups, each of which is known by its place in `labels`."""

    labels: list[str]
    products: list[Part]
    dropped: Indices
    rows: Rows | None


@dataclass
class _Tally:
    """What the blocks so far have added to one group."""

    counts: Counter[Scaling] = field(default_factory=Counter)
    matrices: dict[Scaling, Array] = field(default_factory=dict)
    log_weights: float = 0.0
    dropped: int = 0
    rows: Rows | None = None


class Grouping:
    """Turns the screened blocks of one table into its groups.

    A plain fit of a large table needs only sums. Any other is that of `numeric.fit` on the rows.
    """

    def __init__(self, selection: Selection) -> None:
        request, head, xs = selection.request, selection.head, selection.variables.xs
        if len(xs) > 1 and request.degree != 1:
            raise FitError(f"--degree {request.degree} needs one --x; --model can have powers")
        is_small = head.is_last and len(head.lines) * len(selection.numbers) <= KEPT_VALUES
        self._is_summed = not (is_small or request.needs_rows() or selection.categories)
        self._selection = selection
        self._model = Model(
            x_names=tuple(xs),
            y_name=selection.outline.name(selection.y),
            degree=request.degree,
            intercept=request.intercept,
            weighted=selection.weights is not None,
            roundings=(0.0,) * len(xs),
            clocks=("",) * (len(xs) + 1),
            time_unit="D",
        )

    def share(self, batch: Batch, kept: Kept) -> Share:
        """This keeps no state, so blocks can be summed side by side."""
        selection, (rows, dropped), held, parts = self._selection, kept, None, []
        if selection.request.plot or not self._is_summed:
            held = Rows.of(selection, batch, rows, is_fitted=not self._is_summed)
        labels, codes = [""], np.zeros(len(dropped), np.int64)
        if selection.by is not None:
            labels, codes = batch.labels[selection.by]
            rows = rows[np.argsort(codes[rows], kind="stable")]
        if self._is_summed:
            columns = [batch.values[k] for k in selection.numbers]
            parts = [*products(self._model, columns, rows, codes.take(rows))]
        return Share(labels, parts, codes[dropped], held)

    def fit(self, shares: Iterable[Share]) -> list[Group]:
        selection, held = self._selection, []
        tallies: dict[str, _Tally] = defaultdict(_Tally)
        for labels, parts, dropped, rows in shares:
            for owner, scaling, count, matrix, log_weights in parts:
                tally = tallies[labels[owner]]
                tally.counts[scaling] += count
                tally.matrices[scaling] = tally.matrices.get(scaling, 0) + matrix.astype(object)
                tally.log_weights += log_weights
            for owner, count in Counter(dropped.tolist()).items():
                if selection.by is None or not selection.is_gap(labels[owner]):
                    tallies[labels[owner]].dropped += count
            if rows and len(rows.lines):
                held.append(rows)
            _check_count(len(tallies))
        if held:
            whole = Rows.joined(held)
            held.clear()
            whole.check_categories(selection)
            for label, rows in whole.grouped(selection.by):
                tallies[label].rows = rows
                _check_count(len(tallies))
        return [self._group(label, tallies[label]) for label in sorted(tallies, key=_order)]

    def _group(self, label: str, tally: _Tally) -> Group:
        result: Fit | FitError = FitError("too few rows: none is complete")
        try:
            if tally.counts:
                logs = [tally.log_weights, *[0.0] * len(tally.counts)]
                parts = [
                    scaling.sums(self._model, n, tally.matrices[scaling], log_weights)
                    for (scaling, n), log_weights in zip(tally.counts.items(), logs, strict=False)
                ]
                result = sum(parts[1:], parts[0]).fit()
            elif tally.rows:
                result = tally.rows.fit(self._selection)
        except FitError as error:
            result = error
        return Group(label, result, tally.dropped, tally.rows)


def _check_count(groups: int) -> None:
    if groups > MAX_GROUPS:
        raise FitError(f"--by makes more groups than the limit of {MAX_GROUPS:,}")


def _order(label: str) -> tuple[float, str]:
    """Numbers by value, then text with a2 before a10."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold())
    return natural_order(label)[0], padded
