"""From a file to its fits, in memory that does not grow with the rows."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import BinaryIO, TypeVar

import numpy as np

from numeric.errors import FitError
from numeric.fitting import METHODS
from numeric.inputs import check_terms, choose
from numeric.result import Fit
from numeric.tables.cells import Block, blocks
from numeric.tables.groups import Group, Grouping
from numeric.tables.outline import find_outline
from numeric.tables.request import Request, Selection
from numeric.tables.rows import Batch, Screen, counted
from numeric.tables.sources import Progress, TableText, sources

_THREADS = min(os.cpu_count() or 1, 4)

A = TypeVar("A")
B = TypeVar("B")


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
    grouping = Grouping(request, selection, keep_points)
    with ThreadPoolExecutor(_THREADS) as pool:
        batches = _ahead(pool, lambda block: Batch.read(block, selection), table)
        screened = ((batch, *screen.rows(batch)) for batch in batches)
        groups = grouping.fit(_ahead(pool, lambda rows: grouping.share(*rows), screened))
    if not any(isinstance(group.fit, Fit) for group in groups):
        losses = {"failed --where": screen.filtered, "had an empty or NA cell": screen.dropped}
        hints = [f"{counted(count, 'row')} {why}" for why, count in losses.items() if count]
        cause = groups[0].fit if groups else "too few rows: none is left to fit"
        whose = "" if request.by is None else "no group can be fitted: "
        raise FitError("; ".join([f"{whose}{cause}", *hints]))
    notes += screen.notes() + selection.notes
    return TableFit(groups, screen.dropped, screen.filtered, notes, selection)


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


def _select(source: TableText, request: Request) -> tuple[Selection, Iterator[Block]]:
    start = list(islice(source.chunks, 1)) or [b""]
    outline = find_outline(source, start[0], request.names())
    rest = blocks(chain(start, source.chunks), outline.separator)
    head = next(rest).from_row(outline.first_row)
    selection = Selection(request, outline, head, source.decimal or request.decimal)
    return selection, chain([head], rest)


def _ahead(pool: Executor, function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `pool.map`, but only a few items ahead, so that memory stays flat."""
    pending: deque[Future[B]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > _THREADS:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)
