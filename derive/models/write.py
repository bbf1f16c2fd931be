"""A model's derivation as Markdown or LaTeX, to paste into notes."""

from collections.abc import Iterator
from typing import NamedTuple

from derive import display
from derive.display import latex
from derive.errors import DeriveError
from derive.kernel import Theorem
from derive.models.problem import Problem
from derive.proofs.symbols import N


class Markup(NamedTuple):
    heading: str
    display: str
    comment: str


MARKUPS = {
    "markdown": Markup("## {}", "$$\n{}\n$$", "<!-- {} -->"),
    "latex": Markup("\\subsection*{{{}}}", "\\[\n{}\n\\]", "% {}"),
}


def _aligned(first: Theorem, *later: Theorem) -> str:
    """Each later theorem goes on from the conclusion of the one before."""
    lines = [*display.proof_tex(first)]
    for theorem in later:
        lines += [*display.proof_tex(theorem)][1:]
    rows = (
        f"{left} &{rest}".lstrip()
        + (rf" && \text{{{line.step.reason}}}" if line.step.reason else "")
        for line, left, rest in lines
    )
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _blocks(problem: Problem, markup: Markup) -> Iterator[str]:
    *_, loss = display.definitions([problem.loss(*problem.parameters)])
    yield markup.heading.format("The loss")
    yield f"Given ${latex(N)}$ points, we choose the parameters that minimise"
    yield markup.display.format(latex(loss))
    if problem.conditions:
        yield f"Here {' and '.join(f'${latex(c)}$' for c in problem.conditions)}."
    yield markup.heading.format("Its gradient")
    yield from (markup.display.format(_aligned(theorem)) for theorem in problem.gradient)
    yield markup.heading.format("The normal equations")
    yield "With every derivative zero, and a matrix that has an inverse:"
    yield markup.display.format(_aligned(problem.normal_equations, problem.solution))
    yield markup.heading.format("It is a minimum")
    system = latex(problem.minimum.hypotheses[0])
    yield "Put hats on a solution, so that"
    yield markup.display.format(system)
    yield markup.comment.format(f"provenfit: assume {system}")
    yield "Then no other choice does better:"
    yield markup.display.format(_aligned(problem.minimum))


def write(problem: Problem, markup: str) -> str:
    if markup not in MARKUPS:
        raise DeriveError(f"the markup must be 'markdown' or 'latex', not {markup!r}")
    return "\n\n".join(_blocks(problem, MARKUPS[markup])) + "\n"
