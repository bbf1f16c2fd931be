"""What a check found."""

import json
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from derive.display import terms
from derive.kernel.terms import Term
from derive.notes.causes import Cause
from derive.notes.read.faults import Fault, working_on
from derive.notes.read.sources import Notice, Source

Status = Literal["proved", "refuted", "undecided"]
STATUSES: tuple[Status, ...] = ("proved", "refuted", "undecided")
Role = Literal["definition", "model", "condition", "hypothesis", "case", "aside"]


class Used(NamedTuple):
    """A definition, a fact or a declared shape on which a verdict rests."""

    text: str
    source: Source | None = None  # None if the notes do not state it.
    offset: int = 0
    defines: str = ""  # The name, if it is a definition.

    def as_json(self) -> dict[str, Any]:
        if self.source is None:
            return {"text": self.text, "file": None, "cell": None, "line": None, "column": None}
        return {"text": self.text, **self.source.position(self.offset)}


@dataclass(frozen=True)
class Judgement:
    status: Status
    reason: str  # Of a refutation: the data on which it fails, as in "with n = 2, x = (0, 1)".
    conventions: tuple[str, ...] = ()
    term: Term = None  # The claim, as the kernel got it.
    hypotheses: tuple[Term, ...] = ()
    counterexample: dict[str, Any] | None = None
    premise: str = ""  # Where the equation stands from which a refuted one should follow.
    is_identity: bool = False  # Proved from definitions alone.
    random: frozenset[str] = frozenset()  # The random letters in which its left side is linear.
    cause: Cause | None = None  # Why it is undecided.
    used: tuple[Used, ...] = ()
    values: str = ""  # Of a refutation: "the left side is 0 and the right side is 2".
    would_hold: str = ""  # A constraint under which a refuted step is true.


@dataclass(eq=False)
class RelationSign:
    """One relation sign in the notes."""

    source: Source = field(repr=False)
    offset: int
    left: tuple[int, int]  # Where each side starts and ends in the source.
    right: tuple[int, int]

    @property
    def line(self) -> int:
        return self.source.locate(self.offset)[0]

    @property
    def place(self) -> str:
        return self.source.place(self.offset)


@dataclass(eq=False)
class Given(RelationSign):
    """A relation that is no step, so that no check can confirm it."""

    role: Role
    reading: str = ""

    def as_json(self) -> dict[str, Any]:
        position = self.source.position(self.offset)
        return {**position, "role": self.role, "reading": self.reading or None}


@dataclass(eq=False)
class Step(RelationSign):
    """A relation that should follow from what comes before it, and the verdict on it."""

    outcome: Judgement
    row: int = 1  # Which link of its chain it is.
    recovery: "Step | None" = None  # The later step that undoes this slip.
    slip: "Step | None" = field(default=None, repr=False)  # The slip that this step is part of.

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def cause(self) -> Cause | None:
        """Why the step is undecided, if it is."""
        return (self.outcome.cause or Cause.PROVER) if self.status == "undecided" else None

    @cached_property
    def reason(self) -> str:
        parts = [self.outcome.reason, self.outcome.values]
        if self.outcome.hypotheses:
            parts.append(f"provided {', '.join(map(terms.text, self.outcome.hypotheses))}")
        return ", ".join(filter(None, parts))

    @cached_property
    def reading(self) -> str | None:
        return None if self.outcome.term is None else terms.text(self.outcome.term)

    def position(self) -> dict[str, Any]:
        return {**self.source.position(self.offset), "row": self.row}

    def as_json(self) -> dict[str, Any]:
        return {
            **self.position(),
            "status": self.status,
            "reason": self.reason,
            "cause": self.cause.name.lower() if self.cause else None,
            "counterexample": self.outcome.counterexample,
            "would_hold": self.outcome.would_hold or None,
            "reading": self.reading,
            "conventions": list(self.outcome.conventions),
            "used": [used.as_json() for used in self.outcome.used],
            "recovers_at": self.recovery.position() if self.recovery else None,
        }


@dataclass(repr=False)
class Results:
    """Every relation of some notes, and whatever kept a part of them from being checked."""

    steps: list[Step] = field(default_factory=list)
    given: list[Given] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    without_math: list[str] = field(default_factory=list)  # The names of such files.

    @property
    def counts(self) -> Counter[Status]:
        """How many steps have each verdict."""
        return Counter(step.status for step in self.steps)

    @property
    def taken_as_given(self) -> int:
        """How many relations are definitions, conditions and the like."""
        return len(self.given)

    @property
    def findings(self) -> list[Step]:
        """The refuted steps at which a slip starts."""
        return [step for step in self.steps if step.status == "refuted" and not step.slip]

    def put_into_words(self) -> None:
        """Print every formula now, so that a fault in doing so has a place and costs one file."""
        for step in self.steps:
            with working_on(step.source, step.offset):
                json.dumps(step.as_json())

    def extend(self, other: "Results") -> None:
        self.steps += other.steps
        self.given += other.given
        self.faults += other.faults
        self.notices += other.notices
        self.without_math += other.without_math

    def passed(self, strict: bool = False) -> bool:
        """Whether every file was checked and no step is refuted or, if `strict`, undecided."""
        return not (self.faults or self.counts["refuted"] or (strict and self.counts["undecided"]))

    def as_json(self) -> dict[str, Any]:
        """What `provenfit check --json` prints."""
        summary: dict[str, Any] = {status: self.counts[status] for status in STATUSES}
        summary["taken_as_given"] = self.taken_as_given
        summary["causes"] = dict(Counter(s.cause.name.lower() for s in self.steps if s.cause))
        return {
            "steps": [step.as_json() for step in self.steps],
            "given": [given.as_json() for given in self.given],
            "faults": [_message_json(fault) for fault in self.faults],
            "notices": [_message_json(notice) for notice in self.notices],
            "without_math": self.without_math,
            "summary": summary,
        }


def _message_json(item: Fault | Notice) -> dict[str, Any]:
    return {**item.source.position(item.offset), "message": item.message}
