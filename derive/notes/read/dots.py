"""Read what an ellipsis stands for, from the items before it and the one after it."""

from collections.abc import Sequence

from derive.notes.read.nodes import (
    DOTS,
    ONE,
    ZERO,
    Add,
    Beside,
    Binder,
    Bracket,
    Name,
    Neg,
    Node,
    Numeral,
    Pow,
    Stack,
    Transpose,
    over,
    unsigned,
)
from derive.notes.read.tokens import Unreadable

# A matrix with dots in both directions has one run inside another, so each has its own letter.
_INDICES = {"sum": "ι", "product": "ι", "columns": "κ", "rows": "ϱ"}
_UNCLEAR = "cannot tell what the dots stand for"


def _pattern(first: Node, last: Node, index: Node, ends: set[tuple[Node, Node]]) -> Node | None:
    """What two items have in common, with the index where the first has a number."""
    if isinstance(first, Numeral) and first != last:
        ends.add((first, last.bare))
        return index
    if isinstance(last, Pow) and not isinstance(first, Pow):  # x, …, x^d
        first = Pow(first, ONE)
    if (type(first), first.text, len(first.args)) != (type(last), last.text, len(last.args)):
        return None
    parts = [_pattern(a, b, index, ends) for a, b in zip(first.args, last.args, strict=True)]
    found = [part for part in parts if part is not None]
    return first.with_args(*found) if len(found) == len(parts) else None


def _run(kind: str, first: Node, last: Node) -> Binder | None:
    index, ends = Name(_INDICES[kind]), set[tuple[Node, Node]]()
    pattern = _pattern(first, last, index, ends)
    if pattern is None or len(ends) != 1:
        return None
    ((low, high),) = ends
    run = over(kind, pattern, index, low, high)
    return run if isinstance(run, Binder) and low.text.isdecimal() else None


def folded(kind: str, items: Sequence[Node]) -> list[Node]:
    """The items, with each run such as x_1, x_2, …, x_n as one Binder."""
    done: list[Node] = []
    is_after_dots = False
    for item in items:
        if unsigned(item) == DOTS:
            is_after_dots = True
            continue
        if is_after_dots:
            run = _run(kind, done.pop(), item) if done else None
            if run is None:
                raise Unreadable(_UNCLEAR)
            while done and (longer := _run(kind, done[-1], item)) and longer.first == run.first:
                if int(longer.low.text) + 1 != int(run.low.text):
                    raise Unreadable(_UNCLEAR)
                run = longer
                done.pop()
            item, is_after_dots = run, False
        done.append(item)
    if is_after_dots:
        raise Unreadable(_UNCLEAR)
    return done


def added(terms: Sequence[Node]) -> Node:
    """A sum of terms, in which x_1 + … + x_n is Σ x_i."""
    if len(terms) == 1:
        return terms[0]
    if DOTS in map(unsigned, terms):
        if Neg(DOTS) in terms and not isinstance(terms[terms.index(Neg(DOTS)) - 1], Neg):
            raise Unreadable(_UNCLEAR)  # The signs alternate.
        try:
            runs = folded("sum", terms)
        except Unreadable:  # c_n x^n + … + c_1 x + c_0
            runs = folded("sum", terms[::-1])
        terms = [term if term in terms else Bracket(term) for term in runs]
    return terms[0] if len(terms) == 1 else Add(*terms)


def stacked(rows: Sequence[Sequence[Node]]) -> Node:
    """A matrix from its cells, with its runs of rows and of columns folded."""
    cells = [cell for row in rows for cell in row]
    if set(cells) in ({DOTS, ONE}, {DOTS, ZERO}) and len(cells) in (len(rows), len(rows[0])):
        column = Name(next(cell.text for cell in cells if cell != DOTS)).in_bold()
        return column if rows[1:] else Transpose(column)
    lines = [DOTS if set(row) == {DOTS} else Beside(*folded("columns", row)) for row in rows if row]
    if len({len(line.args) for line in lines if line != DOTS}) != 1:
        raise Unreadable("the rows of a matrix differ in length")
    return Stack(*folded("rows", lines))
