"""One fit for each value of a column, or one for all rows, gathered block by block."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from numeric.columns import Array, Floats
from numeric.errors import FitError
from numeric.fitting import fit
from numeric.model import Model
from numeric.result import Fit
from numeric.tables.cells import Indices, Mask
from numeric.tables.selection import Batch, Selection
from numeric.tables.spelling import is_absent
from numeric.tables.summing import Scaling, products

MAX_GROUPS = 10_000


class Group(NamedTuple):
    """The rows that share a label. Any `points` have a row for each x, then one for y."""

    label: str
    fit: Fit | FitError
    dropped: int
    points: Floats


class Share(NamedTuple):
    """What one block adds to the groups, each of which is known by its place in `labels`."""

    labels: list[str]
    products: list[tuple[int, Scaling, int, Indices]]
    dropped: Indices
    points: list[tuple[int, Floats]]


@dataclass
class _Tally:
    """What the blocks so far have added to one group."""

    counts: Counter[Scaling] = field(default_factory=Counter)
    matrices: dict[Scaling, Array] = field(default_factory=dict)
    dropped: int = 0
    points: list[Floats] = field(default_factory=list)


class Grouping:
    """Turns the screened blocks of one table into its groups."""

    def __init__(self, selection: Selection, keep_points: bool) -> None:
        request = selection.request
        self._request, self._selection = request, selection
        self._is_exact = request.method == "exact"
        self._keep_points = keep_points or not self._is_exact
        xs, y, weights = selection.xs, selection.y, selection.weights
        self._columns = [*xs, y] if weights is None else [*xs, y, weights]
        if len(xs) > 1 and request.degree != 1:
            raise FitError(f"--degree {request.degree} needs one --x; add powers as columns")
        self._model = Model(
            x_names=tuple(map(selection.outline.name, xs)),
            y_name=selection.outline.name(y),
            degree=request.degree,
            intercept=request.intercept,
            weighted=weights is not None,
            roundings=(0.0,) * len(xs),
            clocks=("",) * (len(xs) + 1),
            time_unit="D",
        )

    def share(self, batch: Batch, rows: Indices, dropped: Mask) -> Share:
        """Sum a block. This keeps no state, so blocks can be summed side by side."""
        columns = [batch.values[k] for k in self._columns]
        labels, codes = [""], np.zeros(len(dropped), np.int64)
        if batch.labels:
            labels, codes = batch.labels
            rows = rows[np.argsort(codes[rows], kind="stable")]
        owners, points = codes.take(rows), []
        if self._keep_points:
            floats = np.array(
                [c.rough[rows] if self._is_exact else c.nearest(rows) for c in columns]
            )
            present, starts = np.unique(owners, return_index=True)
            points = list(zip(present.tolist(), np.split(floats, starts[1:], axis=1), strict=False))
        return Share(
            labels, [*products(self._model, columns, rows, owners)], codes[dropped], points
        )

    def fit(self, shares: Iterable[Share]) -> list[Group]:
        tallies: dict[str, _Tally] = defaultdict(_Tally)
        for labels, matrices, dropped, points in shares:
            for owner, scaling, count, matrix in matrices:
                tally = tallies[labels[owner]]
                tally.counts[scaling] += count
                tally.matrices[scaling] = tally.matrices.get(scaling, 0) + matrix.astype(object)
            for owner, count in Counter(dropped.tolist()).items():
                if self._selection.by is None or not is_absent(labels[owner]):
                    tallies[labels[owner]].dropped += count
            for owner, floats in points:
                tallies[labels[owner]].points.append(floats)
            if len(tallies) > MAX_GROUPS:
                raise FitError(f"--by makes more groups than the limit of {MAX_GROUPS:,}")
        return [self._group(label, tallies[label]) for label in sorted(tallies, key=_natural_order)]

    def _group(self, label: str, tally: _Tally) -> Group:
        model, count = self._model, len(self._model.x_names)
        parts = [
            scaling.sums(model, n, tally.matrices[scaling]) for scaling, n in tally.counts.items()
        ]
        points = np.hstack(tally.points or [np.empty((0, 0))])
        try:
            if not parts:
                raise FitError("too few rows: none is complete")
            result: Fit | FitError = sum(parts[1:], parts[0]).fit()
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
        return Group(label, result, tally.dropped, points[: count + 1])


def _natural_order(label: str) -> tuple[float, str]:
    """Numbers by value, then text with a2 before a10."""
    value = float(label) if re.fullmatch(r"[-+]?\d*\.?\d+", label) else np.inf
    return value, re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold())
