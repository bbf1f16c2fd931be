"""Print a theorem and its proof in a terminal."""

import re
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from derive import display
from derive.kernel import Theorem
from derive.kernel.terms import Term

MARGIN = 6
BREAK = r"(?= [−+=≥≤] )(?![^(]{0,16}\))"  # Before a sign, unless its bracket is about to close.


def console() -> Console:
    """Into a file or a pipe, no formula is wrapped."""
    plain = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    if not plain.is_terminal:
        plain.width = 10_000
    return plain


def _matrix(marked: str) -> list[str]:
    rows = [row.split("\t") for row in marked.split("\n")]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    ends = ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"] if rows[1:] else ["[]"]
    padded = (
        (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        for row in rows
    )
    return [end[0] + "   ".join(cells) + end[1] for end, cells in zip(ends, padded, strict=True)]


def _lines(formula: str, width: int) -> Iterator[str]:
    """Matrices stand side by side while they fit. Other text breaks before a sign."""
    blocks: list[list[str]] = []
    for k, part in enumerate(formula.split("\f")):
        blocks += [_matrix(part)] if k % 2 else [[piece] for piece in re.split(BREAK, part)]
    height, line = max(map(len, blocks)), [""]
    for block in blocks:
        size = cell_len(block[0])
        if size > 2 and cell_len(line[0]) + size > width and cell_len(line[0]) > MARGIN:
            yield from filter(str.strip, line)
            line = ["   "]
        above = (height - 1) // 2 if len(block) == 1 else (height - len(block)) // 2
        rows = [" " * size] * above + block + [" " * size] * (height - above - len(block))
        line = [start + row for start, row in zip(line * height, rows, strict=False)]
    yield from filter(str.strip, line)


def _print(out: Console, label: str, formula: str) -> None:
    for k, line in enumerate(_lines(formula, out.width - MARGIN)):
        out.print(Text.assemble((" " * len(label) if k else label, "dim"), line.rstrip()))


def show(out: Console, theorem: Theorem, names: list[Term]) -> None:
    out.print(Text.assemble((theorem.name, "bold"), f": {theorem.reason}\n"))
    for heading, formulas in {
        "": [theorem.statement],
        "if": theorem.hypotheses,
        "where": names,
    }.items():
        for k, formula in enumerate(formulas):
            _print(out, ("" if k else heading).ljust(MARGIN), display.marked(formula))
    out.print("\nProof", style="bold")
    for formula, reason in display.proof_text(theorem):
        _print(out, " " * (MARGIN - 2), formula)
        if reason:
            out.print(f"{'':10}({reason})", style="dim")
