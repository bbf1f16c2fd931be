"""What a check found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from derive import display
from derive.kernel.terms import Term
from derive.notes.sources import Source

Status = Literal["proved", "refuted", "undecided"]
STATUSES: tuple[Status, ...] = ("proved", "refuted", "undecided")


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str
    conventions: tuple[str, ...] = ()
    term: Term = None  # The claim, as the kernel got it.
    hypotheses: tuple[Term, ...] = ()
    counterexample: dict[str, Any] | None = None
    premise: str = ""  # Where the equation stands from which a refuted one should follow.
    is_identity: bool = False  # Proved from definitions alone.
    is_open: bool = False  # Some part of it has no known meaning.


@dataclass(eq=False)
class Step:
    """One relation sign in the notes, and the verdict on it."""

    source: Source = field(repr=False)
    offset: int
    left: tuple[int, int]  # Where each side starts and ends in the source.
    right: tuple[int, int]
    outcome: Outcome
    row: int = 1  # Which link of its chain it is.
    recovery: "Step | None" = None  # The later step that undoes this slip.
    cause: "Step | None" = field(default=None, repr=False)  # The slip that this step is part of.

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def line(self) -> int:
        return self.source.locate(self.offset)[0]

    @property
    def place(self) -> str:
        return self.source.place(self.offset)

    @property
    def reason(self) -> str:
        provided = ", ".join(map(display.text, self.outcome.hypotheses))
        return self.outcome.reason + (f", provided {provided}" if provided else "")

    @property
    def reading(self) -> str | None:
        return None if self.outcome.term is None else display.text(self.outcome.term)

    def position(self) -> dict[str, int | None]:
        line, column = self.source.locate(self.offset)
        return {"cell": self.source.cell, "line": line, "column": column, "row": self.row}

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.source.file,
            **self.position(),
            "status": self.status,
            "reason": self.reason,
            "counterexample": self.outcome.counterexample,
            "reading": self.reading,
            "conventions": list(self.outcome.conventions),
            "recovers_at": self.recovery and self.recovery.position(),
        }


@dataclass(repr=False)
class Report:
    """Every step of some notes. It prints as the command does, and shows as HTML in a notebook."""

    steps: list[Step] = field(default_factory=list)
    taken_as_given: int = 0  # Definitions and conditions, which no check can confirm.

    @property
    def counts(self) -> Counter[Status]:
        return Counter(step.status for step in self.steps)

    @property
    def findings(self) -> list[Step]:
        """The refuted steps at which a slip starts."""
        return [step for step in self.steps if step.status == "refuted" and not step.cause]

    def __iadd__(self, other: "Report") -> "Report":
        self.steps += other.steps
        self.taken_as_given += other.taken_as_given
        return self

    def passed(self, strict: bool = False) -> bool:
        return not (self.counts["refuted"] or (strict and self.counts["undecided"]))

    def as_json(self) -> dict[str, Any]:
        summary: dict[str, int] = {status: self.counts[status] for status in STATUSES}
        summary["taken_as_given"] = self.taken_as_given
        return {"steps": [step.as_json() for step in self.steps], "summary": summary}

    def __repr__(self) -> str:
        from derive.notes.render import terminal

        return terminal(self).plain

    def _repr_html_(self) -> str:
        from derive.notes.render import html

        return html(self)
