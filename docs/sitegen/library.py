"""The theorems as the site shows them: in chapters, linked, evaluated, and with their code."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from derive import Theorem, display
from derive.kernel.terms import Term
from derive.theorems import THEOREMS
from derive.theorems.line import fitted
from derive.theorems.matrix import SOLUTION
from sitegen import femur, names

# For each module of derive.theorems: its title, and the page that explains it, if one does.
CHAPTERS: dict[str, tuple[str, str | None]] = {
    "moments": ("Means and spreads", "learn/moments.md"),
    "line": ("The best line", "learn/line.md"),
    "error": ("What is left over", "learn/error.md"),
    "polynomial": ("Polynomials", "learn/matrix.md"),
    "matrix": ("Matrices", "learn/matrix.md"),
    "variants": ("Weights, origin and ridge", "learn/variants.md"),
    "sampling": ("How sure the line is", "learn/sampling.md"),
    "likelihood": ("Likelihood", None),
    "geometry": ("Projection and leverage", "learn/leverage.md"),
    "estimators": ("Bias and variance", "learn/best.md"),
    "generalised": ("Generalised least squares", "learn/best.md"),
    "computing": ("Forms for computing", "learn/floats.md"),
}
# A name for a solution is only a formula. These theorems show that it is the best.
BEST = {fitted()[0].definition: "global_minimum", SOLUTION.definition: "matrix_minimum"}


class ProofRow(NamedTuple):
    """One line of a proof. The formula and its value on the femur data are TeX."""

    formula: str
    value: str
    words: str = ""
    cited: Iterable["Entry"] = ()


@dataclass(frozen=True)
class Entry:
    name: str
    theorem: Theorem
    chapter: str
    lesson: str | None

    @property
    def title(self) -> str:
        return names.title(self.name)

    @property
    def textbook_names(self) -> list[str]:
        return names.TEXTBOOK.get(self.name, [])

    @property
    def path(self) -> str:
        return f"theorems/{self.name}.md"

    @cached_property
    def case(self) -> femur.Case:
        return femur.case_for(self.theorem)

    @cached_property
    def definitions(self) -> dict[str, Term]:
        """The equation for each name in the proof, by that name in plain text."""
        return {display.text(each.lhs): each for each in display.names_in(self.theorem)}

    @cached_property
    def rests_on(self) -> list["Entry"]:
        return [entry for entry in _listed(self.theorem.uses) if entry is not self]

    @property
    def used_by(self) -> list["Entry"]:
        return [entry for entry in entries().values() if self in entry.rests_on]

    @property
    def minimum(self) -> "Entry | None":
        """The theorem by which the coefficients with hats are the best ones."""
        found = (BEST.get(each.lhs.definition) for each in self.definitions.values())
        return next((entries()[name] for name in found if name and name != self.name), None)

    @cached_property
    def rows(self) -> list[ProofRow]:
        """A chain of terms gets one row for each term; an equation that follows, a row in all."""
        rows, value, lines = [], self.case.tex, [*display.proof_tex(self.theorem)]
        is_chain = any(line.continues for line, _, _ in lines) or len(lines) == 1
        for line, left, rest in lines:
            claim, relation = line.step.statement, rest.split()[0]
            words = "" if line.step.name else line.step.reason
            cited = [entry for entry in _listed(line.cited) if entry is not self]
            if line.follows or not is_chain:
                sides = f"{value(claim.lhs)} {relation} {value(claim.rhs)}"
                rows.append(ProofRow(f"{left} {rest}", sides, words, cited))
                continue
            if not line.continues:
                rows.append(ProofRow(left, value(claim.lhs)))
            rows.append(ProofRow(f"{{}} {rest}", value(claim.rhs), words, cited))
        return rows


def _listed(theorems: Iterable[Theorem]) -> list[Entry]:
    """The listed theorems among these and behind their lemmas.

    A theorem keeps its very steps under a new title. Its statement would not do to know it by:
    other hypotheses can lead to the same one.
    """

    def titled(theorem: Theorem) -> Iterator[str]:
        twins = [e.name for e in entries().values() if e.theorem.steps == theorem.steps]
        return iter(twins[:1] or (name for used in theorem.uses for name in titled(used)))

    return [entries()[name] for name in dict.fromkeys(n for t in theorems for n in titled(t))]


@cache
def entries() -> dict[str, Entry]:
    return {
        name: Entry(name, prove(), *CHAPTERS[prove.__module__.rpartition(".")[2]])
        for name, prove in THEOREMS.items()
    }


def chapters() -> dict[str, list[Entry]]:
    return {
        title: [entry for entry in entries().values() if entry.chapter == title]
        for title, _ in CHAPTERS.values()
    }
