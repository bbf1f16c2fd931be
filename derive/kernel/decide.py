"""Decide whether a relation follows from others, by comparing normal forms."""

from collections.abc import Collection, Iterator, Sequence

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import ShapeError, Undecided
from derive.kernel import entries
from derive.kernel.calculus import differential, worked_out
from derive.kernel.facts import CONTRADICTION, Bound
from derive.kernel.field import OutOfAtoms, Ratio
from derive.kernel.normal import Normaliser
from derive.kernel.scope import Binding, Scope
from derive.kernel.terms import ForAll, Gradient, Term, is_matrix, new_matrix, walk
from derive.kernel.words import Matrix

CAPACITIES = (32, 128, 320, 1024)


def decide(claim: Term, given: Sequence[Term], folded: Collection[Term]) -> list[Term]:
    """The further hypotheses under which the claim follows. Raises Undecided if it does not."""
    if not isinstance(claim, sp.Rel):
        raise Undecided(f"a claim must be an equation or an inequality, not {claim}")
    # Matrices are compared as words, or entry by entry. Inverses of any size need the first.
    parts = list(walk(claim, *given, closed=folded))
    if any(isinstance(e, MatrixElement) and (e.i.is_negative or e.j.is_negative) for e in parts):
        raise Undecided("it counts a matrix's entries from the end")
    has_entries = any(isinstance(e, entries.WRITTEN_OUT | MatrixElement) for e in parts)
    by_entries = has_entries and not any(isinstance(e, sp.MatPow) for e in parts)
    has_entries |= any(isinstance(e, sp.MatrixSymbol) and entries.is_expandable(e) for e in parts)
    try:
        try:
            return _decide(claim, given, folded, by_entries)
        except Undecided as failure:
            if isinstance(failure, ShapeError) or not has_entries:
                raise
        return _decide(claim, given, folded, not by_entries)
    except sp.ShapeError as error:
        raise ShapeError(f"the shapes do not match: {error}") from None
    except RecursionError:
        raise Undecided("it is nested too deeply") from None


def _decide(
    claim: Term, given: Sequence[Term], folded: Collection[Term], entrywise: bool
) -> list[Term]:
    for capacity in CAPACITIES:
        try:
            return Prover(capacity, folded, entrywise).prove(claim, given)
        except OutOfAtoms:
            continue
    raise Undecided(f"it has more than {CAPACITIES[-1]:,} different sums and symbols")


def _operand(e: Term) -> Term:
    """sympy does not know that a derivative by a matrix is a matrix."""
    if isinstance(e, sp.Derivative) and len(e.variable_count) == 1:
        variable, order = e.variable_count[0]
        if isinstance(variable, sp.MatrixSymbol) and order == 1:
            return Gradient(e.expr, variable)
        if is_matrix(e.expr):
            return worked_out(e)
    return e


def _without_hessian(lhs: Term, rhs: Term) -> tuple[Term, Term]:
    """Two square matrices are equal if they act alike on a new vector."""
    for side, other in ((lhs, rhs), (rhs, lhs)):
        if isinstance(side, sp.Derivative) and len(side.variable_count) == 1 and is_matrix(other):
            variable, order = side.variable_count[0]
            if isinstance(variable, sp.MatrixSymbol) and order == 2 and variable.cols == 1:
                h = new_matrix(*variable.shape)
                return Gradient(differential(side.expr, variable, h), variable), sp.MatMul(other, h)
    return lhs, rhs


class Prover(Normaliser):
    def __init__(self, capacity: int, folded: Collection[Term], entrywise: bool) -> None:
        super().__init__(capacity, folded, entrywise)
        self._universal: list[tuple[Term, list[Term], Term]] = []
        self._applied: set[Term] = set()

    def prove(self, claim: Term, given: Sequence[Term]) -> list[Term]:
        equations = [fact for fact in given if isinstance(fact, sp.Eq)]
        for fact in given:
            if fact not in equations:
                self._assume(fact)
        # The claim is read first, since solving an equation may need what the claim divides by.
        if self._holds(claim) or (equations and self._holds(claim, equations)):
            return self.hypotheses
        # Roots, quotients and inverses are taken apart by what was known at the time: read again.
        self.scalars.clear()
        self.matrices.clear()
        self.is_first_reading = False
        learnt = equations or self.hid_a_quotient or self.facts.has_rules or self.words.has_rules
        if learnt and self._holds(claim, equations):
            return self.hypotheses
        if isinstance(claim, sp.Eq):
            raise Undecided("the two sides have different normal forms")
        raise Undecided("the sign of the difference does not follow from squares and hypotheses")

    def _gaps(self, relation: Term, scope: Scope = ()) -> Iterator[Ratio | Matrix]:
        """The left side minus the right side: whole, or entry by entry."""
        sides = _without_hessian(*relation.args) if isinstance(relation, sp.Eq) else relation.args
        lhs, rhs = map(_operand, sides)
        shapes = [side.shape for side in (lhs, rhs) if is_matrix(side)]
        if all(shape == (1, 1) for shape in shapes):
            yield self.scalar(lhs, scope) - self.scalar(rhs, scope)
            return
        if not isinstance(relation, sp.Eq):
            raise Undecided("matrices can only be said to be equal")
        lhs, rhs = (sp.ZeroMatrix(*shapes[0]) if side is sp.S.Zero else side for side in (lhs, rhs))
        if not self.entrywise:
            yield self.words.subtract(self.matrix(lhs, scope), self.matrix(rhs, scope))
            return
        entries.require_same(*(getattr(side, "shape", (1, 1)) for side in (lhs, rhs)))
        for row in self._positions(lhs.rows, scope):
            for column in self._positions(lhs.cols, scope):
                left, right = (entries.entry(side, row, column) for side in (lhs, rhs))
                yield self.scalar(left, scope) - self.scalar(right, scope)

    def _holds(self, claim: Term, equations: Sequence[Term] = ()) -> bool:
        for equation in equations:
            self._assume(equation)
        facts, gaps = self.facts, list(self._gaps(claim))
        if isinstance(claim, sp.Eq):
            return all(not g.words if isinstance(g, Matrix) else facts.is_zero(g) for g in gaps)
        larger, smaller = claim.args if isinstance(claim, sp.Ne) else (claim.gts, claim.lts)
        high, low = self.scalar(larger), self.scalar(smaller)
        if not (is_matrix(larger) or is_matrix(smaller)):
            self.scalar(larger - smaller)  # What is left when equal terms cancel may be squares.
        if not isinstance(claim, sp.Ge | sp.Le) and not facts.is_nonzero(high - low):
            return False
        return (
            isinstance(claim, sp.Ne)
            or facts.is_zero(high - low)
            or facts.is_nonnegative(high - low)
            or (facts.is_nonnegative(high) and facts.is_nonnegative(high**2 - low**2))
        )

    def _assume(self, fact: Term, scope: Scope = ()) -> None:
        if isinstance(fact, ForAll):
            if scope:
                raise Undecided("cannot assume a 'for all' that stands in an 'and' in a 'for all'")
            limits = []
            while isinstance(fact, ForAll):
                fact, limit = fact.args
                limits.append(limit)
            data = [e for e in walk(fact) if isinstance(e, sp.Indexed)]
            self._universal += [(datum, limits, fact) for datum in data]
            for atom in [atom for atom in self.field.atoms if isinstance(atom, sp.Indexed)]:
                self.met(atom)
        elif isinstance(fact, sp.And):
            for part in fact.args:
                self._assume(part, scope)
        elif isinstance(fact, sp.Rel):
            for gap in self._gaps(fact, scope):
                self._assume_relation(fact, gap, scope)
        elif fact is not sp.true:
            raise Undecided(CONTRADICTION if fact is sp.false else f"cannot assume {fact}")

    def _assume_relation(self, fact: Term, gap: Ratio | Matrix, scope: Scope) -> None:
        facts = self.facts
        if isinstance(gap, Matrix):
            self.words.assume_zero(gap)
            return
        if isinstance(fact, sp.Ne | sp.Gt | sp.Lt):
            facts.assume_nonzero(gap)
        if isinstance(fact, sp.Ne):
            if isinstance(fact.lhs, sp.Determinant) and fact.rhs == 0 and not self.entrywise:
                self.matrix(sp.Inverse(fact.lhs.arg), scope)  # So that the matrix can be cancelled.
            return
        gap = -gap if isinstance(fact, sp.Le | sp.Lt) else gap
        if not (isinstance(fact, sp.Eq) or facts.is_nonnegative(-gap)):
            facts.assume_nonnegative(gap)
            return
        # Terms that are not negative add up to zero only if each of them is zero.
        if fact.rhs is sp.S.Zero and fact.lhs.is_Add and not is_matrix(fact.lhs):
            parts = [self.scalar(part, scope) for part in fact.lhs.args]
            for part in parts if all(map(facts.is_nonnegative, parts)) else ():
                facts.assume_zero(part)
        facts.assume_zero(gap)

    def met(self, datum: Term) -> None:
        # While a fact is being applied, the data that it mentions set off no others.
        universal, self._universal = self._universal, []
        for pattern, limits, fact in universal:
            values = dict(zip(pattern.indices, datum.indices, strict=False))
            if pattern.base != datum.base or any(limit[0] not in values for limit in limits):
                continue
            scope = tuple(Binding(limit, values[limit[0]]) for limit in limits)
            is_new = (fact, scope) not in self._applied
            if is_new and all(self._in_range(scope[:k], b) for k, b in enumerate(scope)):
                self._applied.add((fact, scope))
                self._assume(fact, scope)
        self._universal = universal

    def _in_range(self, outer: Scope, binding: Binding) -> bool:
        bounds, value = [self.written(bound, outer) for bound in binding.limit[1:]], binding.value
        if not bounds or (isinstance(value, Bound) and list(value.bounds) == bounds):
            return True
        gaps = value - bounds[0], bounds[1] - value
        return all(self.facts.is_nonnegative(self.scalar(gap)) for gap in gaps)

    def _positions(self, size: Term, scope: Scope) -> list[Term]:
        """Every index, or a new one that stands for any."""
        if entries.is_small(size):
            return [*map(sp.Integer, range(size))]
        index = Bound(integer=True)
        index.depth, index.bounds = 0, (sp.S.One, self.size(size, scope))
        return [index - 1]
