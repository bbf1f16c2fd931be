"""From a file to its fits, in memory that does not grow with the rows."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np

from numeric.errors import FitError
from numeric.result import Fit
from numeric.tables import sources
from numeric.tables.cells import Block, blocks
from numeric.tables.groups import Group, Grouping
from numeric.tables.locating import find_outline
from numeric.tables.outline import Outline
from numeric.tables.ranges import Extent
from numeric.tables.request import Request
from numeric.tables.screen import Screen
from numeric.tables.selection import Selection
from numeric.tables.sources import Progress, TableText
from numeric.tables.threads import keep_memory, pipeline
from numeric.tables.variables import ModelReader
from numeric.tables.wording import counted

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class TableFit(NamedTuple):
    """The fits, the counts of incomplete and unwanted rows, and all that was judged on the way."""

    groups: list[Group]
    dropped: int
    filtered: int
    ranges: dict[str, Extent]
    notes: list[str]
    selection: Selection


@np.errstate(all="ignore")  # Only the checks use floats, and an overflow makes none of them hold.
def fit_table(
    file: BinaryIO,
    request: Request,
    *,
    read_model: ModelReader | None = None,
    progress: Progress = lambda _: None,
) -> TableFit:
    """Fit the table in a CSV, TSV, spaced text, workbook or Parquet file.

    Raises:
        FitError: The table is unclear or has no fit. The message names the line and the cause.
    """
    request.check()
    keep_memory()
    table, selection, data = _open(file, request, read_model, progress)
    screen, grouping = Screen(selection, table), Grouping(selection)
    pipeline(data, selection.read, screen.rows, grouping.share, grouping.add)
    groups = grouping.fit()
    notes = [*table.notes, *screen.finish(), *selection.notes]
    if not any(isinstance(group.fit, Fit) for group in groups):
        losses = {"failed --where": screen.filtered, "had an empty or NA cell": screen.dropped}
        hints = [f"{counted(count, 'row')} {why}" for why, count in losses.items() if count]
        cause = groups[0].fit if groups else "too few rows: none is left to fit"
        whose = "" if request.by is None else "no group can be fitted: "
        raise FitError("; ".join([f"{whose}{cause}", *hints]))
    ranges = {selection.outline.name(k): extent for k, extent in screen.extents.items()}
    return TableFit(groups, screen.dropped, screen.filtered, ranges, notes, selection)


def _open(
    file: BinaryIO, request: Request, read_model: ModelReader | None, progress: Progress
) -> tuple[TableText, Selection, Iterator[Block]]:
    """The first table of the file that has the columns asked for. Its first bytes tell its kind."""
    head = file.read(sources.CHUNK_BYTES)
    if head.startswith(_WORKBOOK_MAGIC):
        from numeric.tables.workbooks import Workbook

        book, errors = Workbook(head + file.read()), []
        for name in (names := book.sheets(request.sheet)):
            try:
                table = book.table(name, request.decimal)
                if others := ", ".join(repr(other) for other in names if other != name):
                    table.notes.append(f"Read sheet {name!r}; --sheet chooses another: {others}.")
                return _select(table, request, read_model)
            except FitError as error:
                errors.append(f"sheet {name!r}: {error}")
        raise FitError(". ".join(errors))
    if request.sheet is not None:
        raise FitError("--sheet needs a workbook, and this file is not one")
    if head.startswith(b"PAR1\x15"):
        from numeric.tables.parquet import parquet_table

        request = request._replace(decimal=request.decimal or ".")
        whole = file if file.seekable() else io.BytesIO(head + file.read())
        return _select(parquet_table(whole, request, progress), request, read_model)
    return _select(sources.text_table(file, head, request.encoding, progress), request, read_model)


def _select(
    table: TableText, request: Request, read_model: ModelReader | None
) -> tuple[TableText, Selection, Iterator[Block]]:
    head = next(table.chunks, b"")
    # A quote in the comments on top opens no cell.
    if (comments := re.match(rb"(#.*\n)+", head)) and not table.separator:
        head = comments[0].replace(b'"', b" ") + head[comments.end() :]
    outline = find_outline(table, head, request)
    data = _data(
        blocks(chain([head], table.chunks), outline.body.separator), outline, request.lines()
    )
    first = next(data)
    try:
        return table, Selection(request, outline, first, read_model), chain([first], data)
    except FitError as error:
        raise FitError(". ".join([str(error), *table.notes]).removesuffix(".")) from None


def _data(whole: Iterator[Block], outline: Outline, spans: list[range]) -> Iterator[Block]:
    """The blocks, with only the filled rows below the header and within --rows."""
    for block in whole:
        block = block.joined(outline.body.joins)
        block = block.only(slice(block.lines.searchsorted(outline.first_line), None))
        if (is_single := block.widths == 1).any():  # Blank lines go: a sheet may have a million.
            block = block.only(~is_single | block.has_text(is_single))
        if spans:
            inside = [(block.lines >= span.start) & (block.lines < span.stop) for span in spans]
            block = block.only(np.any(inside, axis=0))
        is_end = bool(spans) and block.next_line >= max(span.stop for span in spans)
        if len(block.lines) or block.is_last or is_end:
            yield block
        if is_end:
            return
