"""From a file to its fits, in memory that does not grow with the rows."""

import os
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import BinaryIO, NamedTuple, TypeVar

import numpy as np

from numeric.columns import Floats
from numeric.errors import FitError
from numeric.fitting import METHODS, fit
from numeric.inputs import check_terms, choose
from numeric.merging import Sums
from numeric.result import Fit
from numeric.tables.cells import Block, Indices, Mask, blocks
from numeric.tables.layout import find_layout
from numeric.tables.request import Request, Selection
from numeric.tables.rows import Batch, Screen, counted
from numeric.tables.sources import Progress, Source, sources
from numeric.tables.spelling import is_absent

MAX_GROUPS = 10_000
_MAX_THREADS = 4

A = TypeVar("A")
B = TypeVar("B")


class Group(NamedTuple):
    """One value of the `by` column, or the whole table. `points` has a row for y, then each x."""

    label: str | None
    fit: Fit | FitError
    dropped: int
    points: Floats


@dataclass(frozen=True)
class TableFit:
    """The fits, the counts of incomplete and unwanted rows, and all that was judged on the way."""

    groups: list[Group]
    dropped: int
    filtered: int
    notes: list[str]
    selection: Selection


def fit_table(
    file: BinaryIO,
    request: Request,
    *,
    keep_points: bool = False,
    progress: Progress = lambda _: None,
) -> TableFit:
    """Fit the table in a CSV, TSV, spaced text, workbook or Parquet file.

    Raises:
        FitError: The table is unclear or has no fit. The message names the line and the cause.
    """
    check_terms(request.degree, request.intercept)
    choose("method", request.method, METHODS)
    # glibc keeps freed memory up to twice the largest block yet freed. This one is never touched,
    # and spares every later array its page faults.
    np.empty(31 << 20, np.uint8)
    selection, table, notes = _open(file, request, progress)
    screen = Screen(selection, request.keep_totals)
    gatherer = _Gatherer(request, selection, keep_points)
    for batch in _in_threads(lambda block: Batch.read(block, selection), table):
        gatherer.add(batch, *screen.rows(batch))
    groups = gatherer.groups()
    if not any(isinstance(group.fit, Fit) for group in groups):
        losses = {"failed --where": screen.filtered, "had an empty or NA cell": screen.dropped}
        hints = [f"{counted(count, 'row')} {why}" for why, count in losses.items() if count]
        cause = groups[0].fit if groups else "too few rows: there is no data to fit"
        whose = "no group can be fitted: " * (request.by is not None)
        raise FitError("; ".join([f"{whose}{cause}", *hints]))
    return TableFit(
        groups, screen.dropped, screen.filtered, notes + screen.notes() + selection.notes, selection
    )


def _open(
    file: BinaryIO, request: Request, progress: Progress
) -> tuple[Selection, Iterator[Block], list[str]]:
    """The first table of the file that has the columns asked for."""
    only = request.names() if request.x and request.y is not None else []
    found = sources(file, only, request.sheet, request.encoding, progress)
    errors = []
    for source in found:
        try:
            selection, table = _select(source, request)
        except FitError as error:
            errors.append(f"sheet {source.sheet!r}: {error}" if source.sheet else str(error))
        else:
            others = ", ".join(repr(other.sheet) for other in found if other is not source)
            note = f"Read sheet {source.sheet!r}; --sheet chooses another: {others}."
            return selection, table, [note] if others else []
    raise FitError("\n".join(errors))


def _select(source: Source, request: Request) -> tuple[Selection, Iterator[Block]]:
    start = list(islice(source.chunks, 1)) or [b""]
    layout = find_layout(source, start[0], request.names())
    rest = blocks(chain(start, source.chunks), layout.separator)
    head = next(rest).from_row(layout.first_row)
    selection = Selection(request, layout, head, source.decimal or request.decimal)
    return selection, chain([head], rest)


def _in_threads(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `map`, but a few items ahead, on other cores."""
    from concurrent.futures import Future, ThreadPoolExecutor

    workers = min(os.cpu_count() or 1, _MAX_THREADS)
    pending: deque[Future[B]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


class _Gatherer:
    """The sums of each group so far, and its points if they are needed."""

    def __init__(self, request: Request, selection: Selection, keep_points: bool) -> None:
        self._request, self._selection = request, selection
        self._keep_points = keep_points or request.method != "exact"
        weights = [] if selection.weights is None else [selection.weights]
        self._columns = [selection.y, *selection.xs, *weights]
        self._sums: dict[str | None, Sums] = {}
        self._dropped: Counter[str | None] = Counter()
        self._points: dict[str | None, list[Floats]] = defaultdict(list)

    def add(self, batch: Batch, used: Mask, dropped: Mask) -> None:
        request, columns = self._request, [batch.values[k] for k in self._columns]
        for label, members in self._members(batch, used | dropped):
            rows = members[used[members]]
            self._dropped[label] += len(members) - len(rows)
            x, y, weights = self._arguments([column.scaled(rows) for column in columns])
            sums = Sums.of(x, y, request.degree, weights=weights, intercept=request.intercept)
            self._sums[label] = self._sums[label] + sums if label in self._sums else sums
            if self._keep_points:
                is_solved = request.method != "exact"
                floats = [c.nearest(rows) if is_solved else c.rough[rows] for c in columns]
                self._points[label].append(np.array(floats))
        if len(self._sums) > MAX_GROUPS:
            raise FitError(f"--by {request.by} makes more groups than the limit of {MAX_GROUPS:,}")

    def groups(self) -> list[Group]:
        return [self._group(label) for label in sorted(self._sums, key=_natural_order)]

    def _members(self, batch: Batch, wanted: Mask) -> Iterator[tuple[str | None, Indices]]:
        rows = np.flatnonzero(wanted)
        if self._selection.by is None:
            yield None, rows
            return
        labels, codes = batch.labels[self._selection.by]
        rows = rows[np.argsort(codes[rows], kind="stable")]
        for members in (
            np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1) if len(rows) else ()
        ):
            if not is_absent(label := labels[codes[members[0]]]):
                yield label, members

    def _arguments(self, columns: list[A]) -> tuple[dict[str, A], dict[str, A], A | None]:
        y, *xs = zip(map(self._selection.layout.name, self._columns), columns, strict=True)
        weights = None if self._selection.weights is None else xs.pop()[1]
        return dict(xs), dict([y]), weights

    def _group(self, label: str | None) -> Group:
        request = self._request
        points = np.hstack(self._points.pop(label, [np.empty((0, 0))]))
        try:
            result: Fit | FitError = self._sums[label].fit()
            if request.method != "exact":
                x, y, weights = self._arguments(list(points))
                result = fit(
                    x,
                    y,
                    request.degree,
                    weights=weights,
                    intercept=request.intercept,
                    method=request.method,
                )
        except FitError as error:
            result = error
        return Group(label, result, self._dropped[label], points[: 1 + len(self._selection.xs)])


def _natural_order(label: str | None) -> tuple[float, list[str]]:
    """Numbers by value, then text with a2 before a10."""
    text = label or ""
    value = float(text) if re.fullmatch(r"[-+]?\d*\.?\d+", text) else np.inf
    return value, [
        part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())
    ]
