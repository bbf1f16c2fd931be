"""Look for a proof of a step, with as little unfolded and assumed as will do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import sympy as sp

from derive.errors import Undecided
from derive.kernel import Random, deduce
from derive.kernel.terms import Term, free, is_matrix, times, walk
from derive.notes.judge import screen
from derive.notes.judge.attempt import Assertion, Attempt
from derive.notes.judge.constraints import tall, varied
from derive.notes.meaning.choices import MAX_READINGS, readings
from derive.notes.meaning.environment import Environment, Fact
from derive.notes.meaning.expansion import Depth
from derive.notes.read.nodes import Node, is_constant
from derive.notes.read.tokens import Unreadable
from derive.notes.report.results import Outcome
from derive.refute import find_witness

MAX_WITNESS_SIDE = 12


class Success(NamedTuple):
    attempt: Attempt
    facts: list[Fact]
    hypotheses: tuple[Term, ...]

    @property
    def outcome(self) -> Outcome:
        places = ", ".join(dict.fromkeys(map(str, self.facts)))
        reason = f"it follows from {places}" if self.facts else "it is an identity"
        outcome = self.attempt.outcome("proved", reason, self.facts)
        return replace(outcome, hypotheses=self.hypotheses, is_identity=not self.facts)


def holds(claim: Term, given: Sequence[Term] = ()) -> bool:
    try:
        deduce(claim, given)
    except Undecided:
        return False
    return True


class Search:
    """The attempts at one step: at each depth, each reading that its section has left open."""

    def __init__(
        self,
        step: Assertion,
        environment: Environment,
        depths: Sequence[Depth] = tuple(Depth),
        *,
        rivals: bool = False,
    ) -> None:
        """With `rivals` it tries only the strained readings."""
        self.step, self.environment, self.depths = step, environment, depths
        self.rivals = rivals
        self.attempts: list[Attempt] = []
        self.errors: dict[Depth, Unreadable] = {}  # Of the likeliest reading.
        self.failure = "the two sides have different normal forms"
        self.is_empty = False  # Whether there was a proof, but one that shows nothing.
        self._tried: set[tuple[Node, ...]] = set()

    def _attempts(self) -> Iterator[Attempt]:
        for depth in self.depths:
            if depth == Depth.VALUES and not self.environment.values:
                continue
            for choices in islice(readings(self.environment.choices, self.rivals), MAX_READINGS):
                try:
                    attempt = Attempt(self.step, self.environment, choices, depth)
                    attempt.lowered_as(next(filter(attempt.is_like, self.attempts), None))
                except Unreadable as error:
                    self.errors.setdefault(depth, error)
                    continue
                if bool(choices.rival) == self.rivals:
                    self.attempts.append(attempt)
                    yield attempt

    def proof(self) -> Success | None:
        for attempt in self._attempts():
            if not attempt.plainly_fails() and (found := self._proof(attempt, [])):
                return found
        for attempt in self.attempts:
            if attempt.background and (found := self._proof(attempt, attempt.background)):
                return found
        for attempt in self.attempts:
            if attempt.facts and (
                found := self._proof(attempt, attempt.background + attempt.facts)
            ):
                return found
        return None

    def proof_of(self, edited: Node) -> Success | None:
        """After `proof` has failed, that of a slightly different step, if the step itself fails."""
        for attempt in self.attempts:
            facts = attempt.background + (attempt.facts if self.step.chain[2:] else [])
            try:
                other = attempt.edited(edited)
            except Unreadable:
                continue
            if screen.has_stray_name(other.tree, *(fact.relation for fact in facts)):
                continue
            if not other.plainly_fails() and attempt.floats and (found := self._proof(other, [])):
                return found
            if (attempt.floats and not facts) or not other.fits(facts):
                continue
            example = attempt.example(facts)
            if example and not screen.fails_on(example, other.lowered(facts).claim):
                found = self._proof(other, []) or self._proof(other, facts)
                if found:
                    return found
        return None

    def _proof(self, attempt: Attempt, facts: list[Fact]) -> Success | None:
        relations = [fact.relation for fact in facts]
        key = (attempt.signature, *relations)
        if key in self._tried:
            return None
        self._tried.add(key)
        found = self._deduced(attempt, facts)
        if found is None:
            return None
        for fact in facts if facts[1:] else ():  # Name only what is needed.
            found = (
                self._deduced(attempt, [other for other in found.facts if other is not fact])
                or found
            )
        if _is_empty(found):
            self.is_empty = True
            return None
        return found

    def _deduced(self, attempt: Attempt, facts: list[Fact]) -> Success | None:
        if not attempt.fits(facts):
            return None
        claim, given = attempt.lowered(facts)[:2]
        extras: list[list[Term]] = [[]]
        if attempt.premises and facts:  # An author may cancel a square matrix.
            matrices = (
                m for m in free(sp.Tuple(*given[: len(facts)])) if isinstance(m, sp.MatrixSymbol)
            )
            if squares := sorted((m for m in matrices if m.rows == m.cols), key=str):
                extras.append([sp.Ne(sp.Determinant(m), 0, evaluate=False) for m in squares])
        for extra in extras:
            try:
                theorem = deduce(claim, given + extra)
            except Undecided as failure:
                self.failure = str(failure)
                continue
            return Success(attempt, facts, tuple(h for h in theorem.hypotheses if h not in given))
        return None


def _is_empty(found: Success) -> bool:
    return _inverts_a_singular_matrix(found) or _proves_too_much(found) or _has_no_witness(found)


def _proves_too_much(found: Success) -> bool:
    """Whether twice a side is proved as well, although the sides are not meant to be zero."""
    attempt, step = found.attempt, found.attempt.step
    claim, given = attempt.lowered(found.facts)[:2]
    is_meant = step.premises or any(map(is_constant, (*step.chain, *step.relation.args)))
    is_borrowed = attempt.depth > Depth.SECTION or found.facts
    if is_meant or not is_borrowed or not isinstance(claim, sp.Eq):
        return False
    doubled = sp.MatMul(2, claim.rhs) if is_matrix(claim.rhs) else times(2, claim.rhs)
    return holds(sp.Eq(claim.lhs, doubled, evaluate=False), given)


def _inverts_a_singular_matrix(found: Success) -> bool:
    """A name that is still folded may be singular by its definition, and so is X(X'X)⁻¹X'."""
    inverted = (e.arg for h in found.hypotheses for e in walk(h) if isinstance(e, sp.Determinant))
    return any(getattr(m, "name", "") in found.attempt.folded or _is_flat(m) for m in inverted)


def _is_flat(matrix: Term) -> bool:
    """Whether a product passes through fewer dimensions than it has."""
    matrix = getattr(matrix, "unfolded", matrix)
    factors = [e for e in matrix.args if is_matrix(e)] if matrix.is_MatMul else []
    grams = {e.rows for e in factors if isinstance(e, sp.MatPow) and e.base.is_MatMul}
    inner = {e.cols for e in factors} - {matrix.rows}
    return any(size in grams or size == 1 or (size - matrix.rows).is_negative for size in inner)


def _has_no_witness(found: Success) -> bool:
    """Whether no data that vary meet the facts that a proof has used."""
    given = found.attempt.lowered(found.facts).given
    stated = [c for c in given if not isinstance(c, Random)]
    if not stated:
        return False
    sides = (side for e in walk(*stated) if isinstance(e, sp.MatrixSymbol) for side in e.shape)
    if any(side.is_Integer and side > MAX_WITNESS_SIDE for side in sides):
        return True
    return find_witness([*given, *varied(stated), *tall(stated)]) is None
