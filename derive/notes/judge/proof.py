"""Look for a proof of a step, with as little unfolded and assumed as will do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import sympy as sp

from derive.errors import Undecided
from derive.kernel import Random, Theorem, deduce
from derive.kernel.terms import Named, Term, free, is_matrix, rebuild, times, walk
from derive.notes.judge import screen
from derive.notes.judge.attempt import Assertion, Attempt
from derive.notes.judge.constraints import tall, varied
from derive.notes.meaning.choices import MAX_READINGS, readings
from derive.notes.meaning.environment import Environment, Fact
from derive.notes.meaning.reach import written
from derive.notes.meaning.scope import Depth
from derive.notes.read.nodes import (
    Apply,
    Binder,
    Node,
    Numeral,
    Stack,
    Unfolded,
    is_constant,
    is_zero,
)
from derive.notes.read.tokens import Unreadable
from derive.notes.report.results import Outcome
from derive.refute import find_witness

MAX_WITNESS_SIDE = 12
MAX_MENDED = 6


class Success(NamedTuple):
    attempt: Attempt
    facts: list[Fact]
    hypotheses: tuple[Term, ...]

    @property
    def outcome(self) -> Outcome:
        places = ", ".join(dict.fromkeys(map(str, self.facts)))
        reason = f"it follows from {places}" if self.facts else "it is an identity"
        left, right = self.attempt.tree.args
        if not self.facts and isinstance(left, Unfolded) and left.first == right:
            is_stated = any(a.place for a in [*self.attempt.definitions.values()][:1])
            reason = f"it is the {'stated' if is_stated else 'usual'} formula for {left.text}"
        outcome = self.attempt.outcome("proved", reason, self.facts)
        return replace(outcome, hypotheses=self.hypotheses, is_identity=not self.facts)


@lru_cache(maxsize=1 << 10)
def _theorem(claim: Term, *given: Term) -> Theorem | str:
    """The theorem, or why there is none."""
    try:
        return deduce(claim, given)
    except Undecided as failure:
        return str(failure)


def holds(claim: Term, given: Sequence[Term] = ()) -> bool:
    return isinstance(_theorem(claim, *given), Theorem)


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
        is_a_range = self.step.position == "lone" and self.step.relation.text != "="  # |e| > 2
        for depth in self.depths:
            if (
                is_a_range
                and depth in (Depth.BOOK, Depth.CONTEXT)
                and not self.step.relation.has(Apply, Binder)
            ):
                continue
            if depth == Depth.VALUES and not (
                self.environment.values and _is_worked(self.step.relation)
            ):
                continue
            most = MAX_READINGS if depth <= Depth.SECTION else MAX_READINGS // 2
            for choices in islice(readings(self.environment.choices, self.rivals), most):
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
        # Proofs from facts are costly, and those of real notes seldom need a second reading.
        firsts = {attempt.depth: attempt for attempt in reversed(self.attempts)}.values()
        likeliest = [attempt for attempt in self.attempts if self.rivals or attempt in firsts]
        for attempt in self.attempts:
            is_likely = attempt in likeliest or attempt.depth <= Depth.SECTION or attempt.random
            if (
                is_likely
                and attempt.background
                and (found := self._proof(attempt, attempt.background))
            ):
                return found
        for attempt in likeliest:
            is_near = (
                attempt.depth <= Depth.SECTION or self.step.position != "lone" or attempt.random
            )
            if (
                is_near
                and attempt.facts
                and (found := self._proof(attempt, attempt.background + attempt.facts))
            ):
                return found
        return None

    @cached_property
    def _mendable(self) -> list[tuple[Attempt, list[Fact]]]:
        """The attempts, each with its facts, that a small edit might turn into proofs."""
        found: dict[Node, tuple[Attempt, list[Fact]]] = {}
        for attempt in sorted(
            self.attempts, key=lambda attempt: any(attempt.choices.trying.values())
        ):
            uses_facts = self.step.chain[2:] and not attempt.choices.trying
            facts = attempt.background + (attempt.facts if uses_facts else [])
            if not screen.has_stray_name(attempt.tree, *(fact.relation for fact in facts)):
                found.setdefault(attempt.signature, (attempt, facts))
        return [*found.values()][:MAX_MENDED]

    def proof_of(self, edited: Node) -> Success | None:
        """After `proof` has failed, that of a slightly different step, if the step itself fails."""
        for attempt, facts in self._mendable:
            try:
                other = attempt.edited(edited)
            except Unreadable:
                continue
            if not other.plainly_fails() and (found := self._proof(other, [])):
                return found
            example = attempt.example(facts) if facts else None
            if not (example and other.fits(facts)):
                continue
            is_mended = not screen.fails_on(example, other.lowered(facts).claim)
            if is_mended and (found := self._proof(other, facts)):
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
            theorem = _theorem(claim, *given, *extra)
            if isinstance(theorem, str):
                self.failure = theorem
                continue
            return Success(attempt, facts, tuple(h for h in theorem.hypotheses if h not in given))
        return None


def _is_worked(relation: Node) -> bool:
    """Whether a step shows numbers that may have come from an example."""
    numerals = (part.text for part in written(relation) if isinstance(part, Numeral))
    is_shown = any(text not in ("0", "1", "2") for text in numerals)
    return (
        is_shown
        or relation.has(Stack)
        or any(is_constant(s) and not is_zero(s) for s in relation.args)
    )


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
    rational = [_without_functions(c) if c in stated else c for c in given]
    return find_witness([*rational, *varied(stated), *tall(stated)]) is None


def _without_functions(e: Term) -> Term:
    """A column such as log(t_i) as one of plain data, in which equations can be solved exactly."""
    if not any(map(_is_function_of_data, walk(e))):
        return e
    if _is_function_of_data(e):
        indices = sorted((s for s in free(e) if s.is_Symbol), key=str)
        return sp.IndexedBase(f"{e.func}{sorted(free(e) - {*indices}, key=str)}")[tuple(indices)]
    if isinstance(e, Named):
        return _without_functions(e.unfolded)
    return rebuild(e, *map(_without_functions, e.args))


def _is_function_of_data(e: Term) -> bool:
    if not isinstance(e, sp.log | sp.exp | sp.sin | sp.cos | sp.tan) or not e.has(sp.Indexed):
        return False
    indices = [s for s in free(e) if not isinstance(s, sp.IndexedBase)]
    return bool(indices) and all(getattr(s, "is_integer", False) for s in indices)
