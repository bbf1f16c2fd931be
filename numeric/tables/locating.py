"""Finds the table in a text: first its body, the longest run of like rows, then its header."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from numeric.errors import FitError
from numeric.tables.cells import WHITESPACE, Block, split
from numeric.tables.headers import Body, Header, Heading, headings
from numeric.tables.outline import Outline
from numeric.tables.request import Request
from numeric.tables.rows import Row
from numeric.tables.sources import TableText
from numeric.tables.spelling import Status, kind

_SAMPLES = (100, 100_000), (10_000, 500_000)  # lines and bytes
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)
_RIVALS = 5  # How many runs, and headings for each, may be searched for the names wanted.


class _Rank(NamedTuple):
    """How much sense an outline makes of a text, by the weightiest test first."""

    has_wanted: bool
    splits_all: bool  # It leaves no semicolon in every row, unless its header bears that out.
    has_two_numbers: bool
    has_header: bool
    characters_read: int


def find_outline(table: TableText, head: bytes, request: Request) -> Outline:
    """Look at the first lines, and at many more if the table does not show there."""
    declared = re.match(rb'(?i)"?sep=([!-~\t])', head)
    known = table.separator or (declared[1].decode() if declared else None)
    skipped = min((span.start for span in request.lines() if span.start < 10**5), default=0)
    outline = None
    for count, size in _SAMPLES:
        lines = head.split(b"\n", skipped + count)[: skipped + count]
        while len(lines) > skipped + 8 and sum(map(len, lines[skipped:])) > size:
            del lines[-1 - (len(lines) - skipped) // 8 :]
        sample = b"\n".join([*lines, b""])
        present = [s for s in _SEPARATORS if s.encode() in sample.replace(b"\t", b"\t ")]
        separators = [known] if known else present or [","]
        if ranked := _ranked(sample, separators, request, table.has_header):
            rank, outline = max(ranked, key=lambda pair: pair[0])
            is_table = rank.has_two_numbers or (rank.has_header and request.x and outline.numeric)
            is_clear = rank.has_wanted and is_table and len(outline.titles) < count / 2
            if is_clear or len(sample) > len(head):
                return outline
    if outline is None:
        raise FitError("there is no data")
    if len(outline.numeric) < 2:
        outline.remark = f"the first {len(lines):,} lines show no table, but --rows can point to it"
    return outline


def _ranked(
    sample: bytes, separators: list[str], request: Request, has_header: bool
) -> list[tuple[_Rank, Outline]]:
    """The best outline under each separator."""
    ranked, errors, wanted = [], [], request.names()
    for separator in separators:
        try:
            block, _ = split([sample], separator)
        except FitError as error:  # Quotes make no sense under the wrong separator.
            errors.append(error)
            continue
        for joins, rows in _ways_to_join(block):
            if any(any(row.cells) for row in rows):
                outlines = _outlines(rows, separator, joins, request.lines(), has_header)
                best = next(outlines)
                if not all(map(best.find, wanted)):
                    best = next((other for other in outlines if all(map(other.find, wanted))), best)
                ranked.append((_rank(best, rows, wanted), best))
    if errors and not any(rank.has_two_numbers for rank, _ in ranked):
        raise errors[0]
    return ranked


def _rank(outline: Outline, rows: list[Row], wanted: list[str]) -> _Rank:
    body, headers = outline.body, outline.headers
    are_named = all(any(any(names[k : k + 1]) for names in headers) for k in body.numeric)
    is_headed = bool(headers) and not outline.heading.could_be_data
    alike = [row for row in rows if len(row.cells) == body.width > 1]
    has_header = is_headed and body.width > 1 and (outline.width == body.width or are_named)
    titled = [row for row in rows if row.line < body.rows[0].line and row.text][-1:]
    is_unsplit = titled and all(re.search(";.", row.text) for row in titled + body.rows)
    return _Rank(
        splits_all=has_header or body.separator == ";" or not is_unsplit,
        has_wanted=all(map(outline.find, wanted)),
        has_two_numbers=len(body.numeric) > 1,
        has_header=has_header,
        characters_read=sum(len(row.cells[k]) for row in alike for k in row.values),
    )


def _ways_to_join(block: Block) -> Iterator[tuple[list[int], list[Row]]]:
    """The rows as they are and, between spaces, with each date joined to the time after it."""
    rows = [Row.of(block, k) for k in range(len(block.lines))]
    yield [], rows
    if block.separator == WHITESPACE and rows:
        pairs = enumerate(pairwise(max(reversed(rows), key=lambda row: len(row.values)).cells))
        timed = [(k, " ".join(pair)) for k, pair in pairs if re.search("(?i):|^[ap]m$", pair[1])]
        if joins := [k for k, text in reversed(timed) if kind(text) == Status.VALUE]:
            block = block.joined(joins)
            yield joins, [Row.of(block, k) for k in range(len(rows))]


def _outlines(
    rows: list[Row], separator: str, joins: list[int], spans: list[range], has_header: bool
) -> Iterator[Outline]:
    """The tables that these rows may hold, the likeliest first."""
    filled = [row for row in rows if any(row.cells)]
    declared = [row for row in filled if any(row.line in span for span in spans)]
    pool = filled[1:] if has_header else declared or filled
    runs = _runs([row for row in pool if not row.is_marked]) or _runs(pool)
    for run in runs[:_RIVALS] or [filled[-1:]]:
        values = Counter(k for row in run for k in row.values)
        words = Counter(k for row in run for k in row.words)
        numeric = {k for k in values if values[k] >= words[k]}
        start = next((k for k, row in enumerate(run) if not row.words & numeric), 0)
        body = Body(run[start:][:200], separator, joins, len(run[0].cells), numeric)
        if has_header or not runs:
            top = rows[0] if has_header else min(filled, key=lambda row: row.is_marked)
            yield Outline(filled, body, Heading([Header(top, top.cells)], top.line + 1, False))
            return
        for heading in islice(headings(rows, body, {row.line for row in declared}), _RIVALS):
            yield Outline(filled, body, heading)


def _runs(rows: list[Row]) -> list[list[Row]]:
    """Runs of rows of one width that hold numbers, those with the most pairs of numbers first."""
    keyed = groupby(rows, lambda row: len(row.cells) if row.values else 0)
    runs = [[*run] for width, run in keyed if width]
    return sorted(runs, key=lambda run: (-sum(len(row.values) - 1 for row in run), -len(run)))
