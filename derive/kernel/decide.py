"""Decide whether a relation follows from others, by comparing normal forms."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import ShapeError, Undecided
from derive.kernel import entries, functions
from derive.kernel.assumptions import Assumptions, Sides
from derive.kernel.chance import Randomness
from derive.kernel.field import OutOfAtoms
from derive.kernel.signs import weigh
from derive.kernel.terms import Term, Unit, is_matrix, require_shallow, walk
from derive.kernel.words import Matrix

CAPACITIES = (32, 128, 320, 1024)


def decide(
    claim: Term,
    given: Sequence[Term],
    folded: Collection[Term],
    randomness: Randomness,
    most_parts: int,
) -> list[Term]:
    """The further hypotheses under which the claim follows. Raises Undecided if it does not."""
    if not isinstance(claim, sp.Rel):
        raise Undecided(f"a claim must be an equation or an inequality, not {claim}")
    require_shallow(claim, *given, closed=folded)
    parts = list(walk(claim, *given, closed=folded))
    if any(isinstance(e, MatrixElement) and (e.i.is_negative or e.j.is_negative) for e in parts):
        raise Undecided("it counts a matrix's entries from the end")
    randomness.require_clear(claim, *given)
    *first_ways, last_way = (
        partial(Prover, folded=folded, entrywise=entrywise, randomness=randomness)
        for entrywise in _ways(parts)
    )
    try:
        for way in first_ways:
            try:
                return _decide(claim, given, way, most_parts)
            except ShapeError:
                raise
            except Undecided:
                continue
        return _decide(claim, given, last_way, most_parts)
    except sp.ShapeError as error:
        raise ShapeError(f"the shapes do not match: {error}") from None


def _ways(parts: list[Term]) -> list[bool]:
    """Matrices are compared as words (False), or entry by entry. Inverses need the first."""
    if any(isinstance(e, entries.WRITTEN_OUT | MatrixElement | Unit) for e in parts):
        return [False, True] if any(isinstance(e, sp.MatPow) for e in parts) else [True, False]
    is_small = any(isinstance(e, sp.MatrixSymbol) and entries.is_expandable(e) for e in parts)
    return [False, True] if is_small else [False]


def _decide(
    claim: Term, given: Sequence[Term], new_prover: Callable[[int], "Prover"], most_parts: int
) -> list[Term]:
    for capacity in CAPACITIES:
        prover = new_prover(capacity)
        prover.most_parts = most_parts
        try:
            return prover.prove(claim, given)
        except OutOfAtoms:
            continue
    raise Undecided(f"it has more than {CAPACITIES[-1]:,} different sums and symbols")


def _inverts_a_sum(fact: Term) -> bool:
    is_determinant = isinstance(fact, sp.Ne) and isinstance(fact.lhs, sp.Determinant)
    return is_determinant and isinstance(fact.lhs.arg, sp.MatAdd)


class Prover(Assumptions):
    def prove(self, claim: Term, given: Sequence[Term]) -> list[Term]:
        equations = [fact for fact in given if isinstance(fact, sp.Eq)]
        # The inverse of a sum is written in terms of plainer ones, where those are known by then.
        for fact in sorted((fact for fact in given if fact not in equations), key=_inverts_a_sum):
            self.assume(fact)
        # The claim is read first, since solving an equation may need what the claim divides by.
        if self._holds(claim) or (equations and self._holds(claim, equations)):
            return self.hypotheses
        # Roots, quotients and inverses are taken apart by what was known at the time: read again.
        self.is_first_reading = False
        learnt = equations or self.hid_something or self.facts.has_rules or self.words.has_rules
        if learnt and self._holds_afresh(claim, equations):
            return self.hypotheses
        if self._study_signs(claim) and self._holds_afresh(claim, equations):
            return self.hypotheses
        if isinstance(claim, sp.Eq):
            raise Undecided("the two sides have different normal forms")
        raise Undecided("the sign of the difference does not follow from squares and hypotheses")

    def _holds_afresh(self, claim: Term, equations: Sequence[Term]) -> bool:
        self.scalars.clear()
        self.matrices.clear()
        return self._holds(claim, equations)

    def _study_signs(self, claim: Term) -> bool:
        """Draw the slower consequences of "a square is not negative". Say if any could matter."""
        facts = self.facts
        is_about_signs = bool(facts.radicands) or not isinstance(claim, sp.Eq)
        if not (is_about_signs or facts.has_rules):
            return False
        vanishing = list(self.vanishing_terms())
        for condition in vanishing:
            self.assume(condition)
        cancelled = self.cancel_null_columns()
        if is_about_signs:
            self.bound_sums()
            self.bound_forms()
            self.bound_covariances()
            for radicand in list(facts.radicands.values()):
                weigh(radicand, facts)
        return is_about_signs or bool(vanishing) or cancelled

    def _holds(self, claim: Term, equations: Sequence[Term] = ()) -> bool:
        for equation in equations:
            self.assume(equation)
        facts, compared = self.facts, list(self.compared(claim))
        if isinstance(claim, sp.Eq):
            return all(map(self._are_equal, compared))
        larger, smaller = claim.args if isinstance(claim, sp.Ne) else (claim.gts, claim.lts)
        high, low = self.scalar(larger), self.scalar(smaller)
        if not (is_matrix(larger) or is_matrix(smaller)):
            self.scalar(larger - smaller)  # What is left when equal terms cancel may be squares.
        if not self.is_first_reading:
            weigh(high - low, facts)
        if not isinstance(claim, sp.Ge | sp.Le) and not facts.is_nonzero(high - low):
            return False
        return (
            isinstance(claim, sp.Ne)
            or facts.is_zero(high - low)
            or facts.is_nonnegative(high - low)
            or (facts.is_nonnegative(high) and facts.is_nonnegative(high**2 - low**2))
        )

    def _are_equal(self, sides: Sides | Matrix) -> bool:
        facts = self.facts
        if isinstance(sides, Matrix):
            return self.inverses.is_zero(sides)
        if facts.is_zero(sides.left - sides.right):
            return True
        # Products of exponentials have many spellings, but their logarithms have one.
        left, right = map(facts.reduce, sides)
        if not (left and right and facts.has_exponentials):
            return False
        ratio = left / right
        is_positive = facts.is_positive(ratio) and facts.is_nonzero(ratio**-1)
        return is_positive and facts.is_zero(functions.logarithm(ratio, facts))
