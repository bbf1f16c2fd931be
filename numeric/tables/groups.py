"""One fit for each value of a column, or one for all rows, gathered block by block."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from numeric.columns import Floats
from numeric.errors import FitError
from numeric.fitting import fit
from numeric.merging import Sums
from numeric.model import Model
from numeric.result import Fit
from numeric.tables.cells import Indices, Mask
from numeric.tables.request import Request, Selection
from numeric.tables.rows import Batch
from numeric.tables.spelling import DATE, is_absent
from numeric.tables.summing import sum_rows

MAX_GROUPS = 10_000
_SHEET_ROUNDING = 5e-15  # Spreadsheets keep 15 digits of what they compute.


class Group(NamedTuple):
    """The rows that share a label. Any `points` have a row for each x, then one for y."""

    label: str
    fit: Fit | FitError
    dropped: int
    points: Floats


class Share(NamedTuple):
    """What one block adds to a group."""

    label: str
    sums: Sums
    dropped: int
    points: list[Floats]


class Grouping:
    def __init__(self, request: Request, selection: Selection, keep_points: bool) -> None:
        self._request, self._selection = request, selection
        self._is_exact = request.method == "exact"
        self._keep_points = keep_points or not self._is_exact
        xs, y, weights = selection.xs, selection.y, selection.weights
        self._columns = [*xs, y] if weights is None else [*xs, y, weights]
        if len(xs) > 1 and request.degree != 1:
            raise FitError(f"--degree {request.degree} needs one --x; add powers as columns")
        self._model = Model(
            x_names=tuple(map(selection.layout.name, xs)),
            y_name=selection.layout.name(y),
            degree=request.degree,
            intercept=request.intercept,
            weighted=weights is not None,
            roundings=(0.0,) * len(xs),
            clocks=tuple("M" * (selection.styles[k].unit == DATE) for k in (*xs, y)),
            time_unit="D",
        )

    def shares(self, batch: Batch, used: Mask, dropped: Mask) -> list[Share]:
        """Sum a block. This keeps no state, so blocks can be summed side by side."""
        columns, model = [batch.values[k] for k in self._columns], self._model
        if (count := len(model.x_names)) > 1:  # One decimal column may be computed from another.
            roundings = (_SHEET_ROUNDING * (x.scale < 1) for x in columns[:count])
            model = model._replace(roundings=tuple(roundings))
        shares = []
        for label, members in self._members(batch, np.flatnonzero(used | dropped)):
            rows = members[used[members]]
            kept = columns if self._keep_points else []
            points = [c.rough[rows] if self._is_exact else c.nearest(rows) for c in kept]
            shares.append(
                Share(label, sum_rows(model, columns, rows), len(members) - len(rows), points)
            )
        return shares

    def fit(self, blocks: Iterable[list[Share]]) -> list[Group]:
        sums: dict[str, Sums] = {}
        dropped: Counter[str] = Counter()
        points = defaultdict(list)
        for shares in blocks:
            for label, part, lost, floats in shares:
                sums[label] = sums[label] + part if label in sums else part
                dropped[label] += lost
                if floats:
                    points[label].append(np.array(floats))
            self._check_count(len(sums))
        return [
            self._group(label, sums[label], dropped[label], np.hstack(points.pop(label, [[]])))
            for label in sorted(sums, key=_natural_order)
        ]

    def _members(self, batch: Batch, rows: Indices) -> Iterator[tuple[str, Indices]]:
        if self._selection.by is None:
            yield "", rows
        elif len(rows):
            labels, codes = batch.labels[self._selection.by]
            rows = rows[np.argsort(codes[rows], kind="stable")]
            starts = np.flatnonzero(np.diff(codes[rows])) + 1
            self._check_count(len(starts))
            for members in np.split(rows, starts):
                if not is_absent(label := labels[codes[members[0]]]):
                    yield label, members

    def _check_count(self, groups: int) -> None:
        if groups > MAX_GROUPS:
            raise FitError(
                f"--by {self._request.by} makes more groups than the limit of {MAX_GROUPS:,}"
            )

    def _group(self, label: str, sums: Sums, dropped: int, points: Floats) -> Group:
        model, count = self._model, len(self._model.x_names)
        try:
            result: Fit | FitError = sums.fit()
            if not self._is_exact:
                result = fit(
                    dict(zip(model.x_names, points, strict=False)),
                    {model.y_name: points[count]},
                    model.degree,
                    weights=points[-1] if model.weighted else None,
                    intercept=model.intercept,
                    method=self._request.method,
                )
        except FitError as error:
            result = error
        return Group(label, result, dropped, points[: count + 1])


def _natural_order(label: str) -> tuple[float, str]:
    """Numbers by value, then text with a2 before a10."""
    value = float(label) if re.fullmatch(r"[-+]?\d*\.?\d+", label) else np.inf
    return value, re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold())
