"""Read what an ellipsis stands for, from the first item and the last."""

from collections.abc import Sequence

from derive.notes.read.tokens import Unreadable
from derive.notes.syntax import Tree, name, node

DOTS = Tree("dots")
_INDEX = name("ι")


def _pattern(first: Tree, last: Tree, bounds: set[tuple[Tree, Tree]]) -> Tree:
    """What two items have in common, with an index where their subscripts differ."""
    if first.op == "number" and first != last:
        bounds.add((first, last))
        return _INDEX
    if (first.op, first.text, len(first.args)) != (last.op, last.text, len(last.args)):
        raise Unreadable("cannot tell what the dots stand for")
    pairs = zip(first.args, last.args, strict=True)
    return first._replace(args=tuple(_pattern(a, b, bounds) for a, b in pairs))


def _series(op: str, items: Sequence[Tree], gap: int) -> tuple[int, Tree]:
    """Where the run that ends just after the gap starts, and the run as one tree."""
    start, series = gap, None
    while start > 0 and gap + 1 < len(items):
        bounds: set[tuple[Tree, Tree]] = set()
        try:
            pattern = _pattern(items[start - 1], items[gap + 1], bounds)
        except Unreadable:
            break
        if len(bounds) != 1 or not (low := min(bounds)[0].text).isdecimal():
            break
        if series and (pattern, int(low) + 1) != (series.args[0], int(series.args[2].text)):
            raise Unreadable("cannot tell what the dots stand for")
        start, series = start - 1, node(op, pattern, _INDEX, *min(bounds))
    if series is None:
        raise Unreadable("cannot tell what the dots stand for")
    return start, series


def added(terms: list[Tree]) -> Tree:
    """A sum of terms, in which x_1 + … + x_n is Σ x_i."""
    while terms[1:] and DOTS in terms:
        gap = terms.index(DOTS)
        start, series = _series("sum", terms, gap)
        terms[start : gap + 2] = [node("group", series)]
    return terms[0] if len(terms) == 1 else node("add", *terms)


def stacked(rows: Sequence[Tree]) -> Tree:
    """A matrix of rows. One that runs from row 1 through dots to row n becomes `rows`."""
    if len(rows) == 1 and DOTS in rows[0].args:
        return node("transpose", stacked([node("row", item) for item in rows[0].args]))
    gaps = [k for k, row in enumerate(rows) if DOTS in row.args]
    if not gaps:
        if len({len(row.args) for row in rows}) != 1:
            raise Unreadable("the rows of a matrix differ in length")
        return node("matrix", *rows)
    start, series = _series("rows", rows, gaps[0])
    if gaps != [len(rows) - 2] or start > 0:
        raise Unreadable("cannot tell what the dots stand for")
    return series
