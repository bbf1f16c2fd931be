"""A proof laid out line by line, for a terminal, for JSON and for TeX."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import sympy as sp

from derive.display.terms import Term, is_named, latex, marked, text, texts


class Proof(Protocol):
    """What can be read of a Theorem."""

    @property
    def name(self) -> str: ...
    @property
    def reason(self) -> str: ...
    @property
    def statement(self) -> Term: ...
    @property
    def hypotheses(self) -> tuple[Term, ...]: ...
    @property
    def steps(self) -> tuple[Self, ...]: ...
    @property
    def uses(self) -> tuple[Self, ...]: ...


P = TypeVar("P", bound=Proof)


class Line(NamedTuple, Generic[P]):
    step: P
    continues: bool  # It starts from the right side of the line before.
    follows: bool  # It is implied by what stands before it.
    cited: tuple[P, ...]

    @property
    def reason(self) -> str:
        words = self.step.reason if not self.step.name else ""
        return "; ".join(filter(None, [words, *(theorem.name for theorem in self.cited)]))


def lines(theorem: P) -> Iterator[Line[P]]:
    before = None
    for step in theorem.steps:
        follows = any(before in (used, used.steps[-1]) for used in step.uses)
        continues = (
            before is not None and not follows and step.statement.lhs == before.statement.rhs
        )
        yield Line(step, continues, follows, tuple(used for used in step.uses if used.name))
        before = step


def definitions(terms: Iterable[Term]) -> list[Term]:
    """The equation that defines each name in the terms, each after those that it uses."""
    found: dict[Term, Term] = {}

    def visit(e: Term) -> None:
        for part in sp.preorder_traversal(e):
            if is_named(part) and (definition := part.definition) not in found:
                visit(definition.body)
                name = definition(*definition.parameters)
                found[definition] = sp.Eq(name, definition.body, evaluate=False)

    for e in terms:
        visit(e)
    return list(found.values())


def names_in(theorem: Proof) -> list[Term]:
    return definitions([*theorem.hypotheses, *(step.statement for step in theorem.steps)])


def _rows(theorem: P, show: Callable[[Term], str]) -> Iterator[tuple[Line[P], str, str]]:
    """Each line as what stands left of its relation sign, and the rest."""
    for line in lines(theorem):
        left = show(line.step.statement.lhs)
        yield line, "" if line.continues else left, show(line.step.statement)[len(left) + 1 :]


def proof_text(theorem: Proof) -> Iterator[tuple[str, str]]:
    """Rows of (marked formula, reason). A chain of terms has its first term on a row of its own."""
    rows = list(_rows(theorem, marked))
    for k, (line, left, rest) in enumerate(rows):
        starts_chain = not line.continues and k + 1 < len(rows) and rows[k + 1][0].continues
        if starts_chain:
            yield f"  {left}", ""
        if starts_chain or line.continues:
            yield rest, line.reason
        else:
            yield f"{'⇒' if line.follows else ' '} {left} {rest}", line.reason


def proof_tex(theorem: P) -> Iterator[tuple[Line[P], str, str]]:
    """Rows for an `aligned`: the line, and what stands before and after the `&`."""
    for line, left, rest in _rows(theorem, latex):
        yield line, (r"\Rightarrow \quad " if line.follows else "") + left, rest


def proof_json(theorem: Proof) -> dict[str, Any]:
    steps = [{"claim": text(line.step.statement), "reason": line.reason} for line in lines(theorem)]
    return {
        "name": theorem.name,
        "statement": text(theorem.statement),
        "hypotheses": [text(hypothesis) for hypothesis in theorem.hypotheses],
        "status": "proved",
        "steps": steps,
    }


def theorem_text(theorem: Proof) -> str:
    statement, *hypotheses = texts(theorem.statement, *theorem.hypotheses)
    return f"{statement}   if {', '.join(hypotheses)}" if hypotheses else statement


def provided_latex(statement: Term, hypotheses: Term) -> str:
    provided = r",\ ".join(map(latex, hypotheses))
    return latex(statement) + (rf" \qquad \text{{if }} {provided}" if provided else "")
