"""Read what an ellipsis stands for, from the items before it and the one after it."""

from collections.abc import Sequence
from itertools import product

from derive.notes.read.nodes import (
    DOTS,
    ONE,
    ZERO,
    Add,
    Beside,
    Binder,
    Bracket,
    Mul,
    Name,
    Neg,
    Node,
    Numeral,
    Pow,
    Stack,
    Transpose,
    kronecker,
    over,
    renumbered,
    unsigned,
)
from derive.notes.read.tokens import Unreadable

# A matrix with dots in both directions has one run inside another, so each has its own letter.
_INDICES = {"sum": "ι", "product": "ι", "columns": "κ", "rows": "ϱ"}
_TERM, _ROW, _COLUMN = (Name(_INDICES[kind]) for kind in ("sum", "rows", "columns"))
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


def _first_item(kind: str, item: Node) -> Node:
    """That of a run, which goes on as x_1, …, x_i, …, x_n does. Any other item is itself."""
    if not (isinstance(item, Binder) and item.index == Name(_INDICES[kind])):
        return item
    return item.first.rewritten(lambda part: item.low if part == item.index else None)


def _one_longer(kind: str, run: Node, item: Node) -> Binder | None:
    """x_1, …, x_n from x_1, …, x_{n-1} and x_n."""
    if not (isinstance(run, Binder) and run.index == Name(_INDICES[kind])):
        return None
    longer = _run(kind, _first_item(kind, run), item)
    is_next = longer and longer.first == run.first and run.high.key == longer.high.key + "-1"
    return longer if is_next else None


def folded(kind: str, items: Sequence[Node]) -> list[Node]:
    """The items, with each run such as x_1, x_2, …, x_n as one Binder."""
    done: list[Node] = []
    is_after_dots = False
    for item in items:
        if unsigned(item) == DOTS:
            is_after_dots = True
            continue
        if is_after_dots:
            run = _run(kind, _first_item(kind, done.pop()), item) if done else None
            if run is None:
                raise Unreadable(_UNCLEAR)
            while done and (longer := _run(kind, done[-1], item)) and longer.first == run.first:
                if int(longer.low.text) + 1 != int(run.low.text):
                    raise Unreadable(_UNCLEAR)
                run = longer
                done.pop()
            item, is_after_dots = run, False
        elif done and (longer := _one_longer(kind, done[-1], item)):
            item = longer
            done.pop()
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


def as_a_row(tree: Node) -> Node | None:
    """In square brackets, x_1 … x_n is a row and no product."""
    if not (isinstance(tree, Binder) and tree.text == "product" and tree.index == _TERM):
        return None
    run = tree.rewritten(lambda part: _COLUMN if part == _TERM else None)
    return Stack(Beside(run.with_text("columns")))


def _square(entry: Node, low: Node, high: Node) -> Node:
    line = Beside(over("columns", entry, _COLUMN, low, high))
    return Stack(over("rows", line, _ROW, low, high))


def diagonal(items: Sequence[Node]) -> Node:
    """diag(d_1, …, d_n)"""
    run, *others = folded("rows", items)
    if others or not isinstance(run, Binder):
        raise Unreadable(_UNCLEAR)
    return _square(Mul(kronecker(_ROW, _COLUMN), Bracket(run.first)), run.low, run.high)


def _with_a_diagonal(rows: Sequence[Sequence[Node]]) -> Node | None:
    """A square matrix with dots both ways, one formula on its diagonal and another off it."""
    shown = [[cell for cell in row if cell != DOTS] for row in rows if set(row) - {DOTS}]
    has_dots = len(shown) < len([row for row in rows if row]) and DOTS in rows[0]
    if not (has_dots and shown[1:] and all(len(row) == len(shown) for row in shown)):
        return None
    first, corner, last = shown[0][0], shown[0][-1], shown[-1][-1]
    if all(
        cell == (first if r == c else ZERO)
        for r, row in enumerate(shown)
        for c, cell in enumerate(row)
    ):
        return Bracket(Mul(Bracket(first), Name("I")))
    if all(cell == first for row in shown for cell in row):
        ones = Name("1").in_bold()
        return Bracket(Mul(Bracket(first), ones, Transpose(ones)))
    run = _run("rows", first, last)
    if run is None:
        return None
    on, off = run.first, renumbered(corner, {run.low: _ROW, run.high: _COLUMN})
    numbers = [*(Numeral(str(int(run.low.text) + k)) for k in range(len(shown) - 1)), run.high]
    for (r, i), (c, j) in product(enumerate(numbers), repeat=2):
        if shown[r][c] != renumbered(on if r == c else off, {_ROW: i, _COLUMN: j}):
            return None
    across = renumbered(off, {_COLUMN: _ROW})
    extra = Mul(kronecker(_ROW, _COLUMN), Bracket(Add(on, Neg(Bracket(across)))))
    return _square(off if on == across else Add(off, extra), run.low, run.high)


def stacked(rows: Sequence[Sequence[Node]]) -> Node:
    """A matrix from its cells, with its runs of rows and of columns folded."""
    cells = [cell for row in rows for cell in row]
    if set(cells) in ({DOTS, ONE}, {DOTS, ZERO}) and len(cells) in (len(rows), len(rows[0])):
        column = Name(next(cell.text for cell in cells if cell != DOTS)).in_bold()
        return column if rows[1:] else Transpose(column)
    if square := _with_a_diagonal(rows):
        return square
    lines = [DOTS if set(row) == {DOTS} else Beside(*folded("columns", row)) for row in rows if row]
    if len({len(line.args) for line in lines if line != DOTS}) != 1:
        raise Unreadable("the rows of a matrix differ in length")
    return Stack(*folded("rows", lines))
