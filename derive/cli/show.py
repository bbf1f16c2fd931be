"""Print a theorem and its proof in a terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from derive import layout, printing
from derive.kernel import Theorem
from derive.kernel.terms import Term


def console() -> Console:
    """Into a file or a pipe, no formula is wrapped."""
    plain = Console(highlight=False, markup=False, emoji=False)
    if not plain.is_terminal:
        plain.width = 10_000
    return plain


def _section(out: Console, heading: str, formulas: list[Term]) -> None:
    for k, formula in enumerate(formulas):
        row = Table.grid()
        row.add_row(Text(f"{'' if k else heading:<6}", "dim"), printing.text(formula))
        out.print(row, soft_wrap=not out.is_terminal)


def show(out: Console, theorem: Theorem, names: list[Term]) -> None:
    out.print(Text.assemble((theorem.name, "bold"), f": {theorem.reason}\n"))
    _section(out, "", [theorem.statement])
    _section(out, "if", list(theorem.hypotheses))
    _section(out, "where", names)
    out.print("\nProof", style="bold")
    for formula, reason in layout.as_text(theorem):
        out.print(Padding(Text(formula), (0, 0, 0, 4), expand=False))
        if reason:
            out.print(Padding(Text(f"({reason})", "dim"), (0, 0, 0, 10), expand=False))
