"""One fit for each value of a column, or one for all rows, gathered block by block."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from numeric.errors import FitError
from numeric.inputs import KEPT_VALUES
from numeric.model import Model, natural_order
from numeric.result import Fit
from numeric.tables.holding import Rows
from numeric.tables.screen import Kept
from numeric.tables.selection import Selection
from numeric.tables.summing import Part, RunningSums, products

MAX_GROUPS = 10_000


class Group(NamedTuple):
    """The rows that share a label. Those of a large table are kept only if they are needed."""

    label: str
    fit: Fit | FitError
    dropped: int
    rows: Rows | None


class Share(NamedTuple):
    """What one block adds to the groups."""

    products: list[Part]
    dropped: dict[str, int]
    rows: Rows | None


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
        self._sums: dict[str, RunningSums] = defaultdict(RunningSums)
        self._dropped: Counter[str] = Counter()
        self._held: list[Rows] = []

    def share(self, kept: Kept) -> Share:
        """This keeps no state, so blocks can be summed side by side."""
        selection, (batch, rows, dropped), held = self._selection, kept, None
        if len(rows) and (selection.request.plot or not self._is_summed):
            held = Rows.of(selection, batch, rows, is_fitted=not self._is_summed)
        owners, losses = {"": rows}, {"": int(np.count_nonzero(dropped))}
        if selection.by is not None:
            owners, gaps = map(batch.labels[selection.by].groups, (rows, np.flatnonzero(dropped)))
            losses = {label: len(own) for label, own in gaps.items() if not selection.is_gap(label)}
        columns = [batch.values[k] for k in selection.numbers]
        parts = products(self._model, columns, owners) if self._is_summed else []
        return Share([*parts], losses, held)

    def add(self, share: Share) -> None:
        for part in share.products:
            self._sums[part.owner].add(part)
        self._dropped.update(share.dropped)
        self._held += [share.rows] if share.rows else []
        _check_count(max(len(self._sums), len(self._dropped)))

    def fit(self) -> list[Group]:
        rows: dict[str, Rows] = {}
        if self._held:
            whole = Rows.joined(self._held)
            self._held.clear()
            whole.check_categories(self._selection)
            rows = whole.grouped(self._selection.by)
        labels = sorted({*self._sums, *+self._dropped, *rows}, key=_order)
        _check_count(len(labels))
        return [self._group(label, rows.get(label)) for label in labels]

    def _group(self, label: str, rows: Rows | None) -> Group:
        result: Fit | FitError = FitError("too few rows: none is complete")
        try:
            if label in self._sums:
                result = self._sums[label].sums(self._model).fit()
            elif rows:
                result = rows.fit(self._selection)
        except FitError as error:
            result = error
        return Group(label, result, self._dropped[label], rows)


def _check_count(groups: int) -> None:
    if groups > MAX_GROUPS:
        raise FitError(f"--by makes more groups than the limit of {MAX_GROUPS:,}")


def _order(label: str) -> tuple[float, str]:
    """Numbers by value, then text with a2 before a10."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold())
    return natural_order(label)[0], padded
