"""Take in what is assumed: relations, conditions for every index, and declarations."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import sympy as sp

from derive.errors import Undecided
from derive.kernel import entries
from derive.kernel.calculus import differential, worked_out
from derive.kernel.chance import Random, Randomness
from derive.kernel.facts import CONTRADICTION, Bound
from derive.kernel.field import Ratio
from derive.kernel.normal import Normaliser
from derive.kernel.scope import Binding, Scope
from derive.kernel.signs import is_at_least_zero
from derive.kernel.terms import ForAll, Gradient, Term, Whole, free, is_matrix, new_matrix, walk
from derive.kernel.words import Matrix


class Sides(NamedTuple):
    left: Ratio
    right: Ratio


class Universal(NamedTuple):
    """A fact for all values of some indices, and the entries whose like set it off."""

    fact: Term
    limits: list[Term]
    patterns: list[Term]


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


class Assumptions(Normaliser):
    def __init__(
        self, capacity: int, folded: Collection[Term], entrywise: bool, randomness: Randomness
    ) -> None:
        super().__init__(capacity, folded, entrywise, randomness)
        self._universal: list[Universal] = []
        self._applied: set[tuple[Term, Scope]] = set()
        self._is_applying = False

    def compared(self, relation: Term, scope: Scope = ()) -> Iterator[Sides | Matrix]:
        """Two numbers, the difference of two matrices, or their entries pair by pair."""
        sides = _without_hessian(*relation.args) if isinstance(relation, sp.Eq) else relation.args
        lhs, rhs = map(_operand, sides)
        shapes = [side.shape for side in (lhs, rhs) if is_matrix(side)]
        if all(shape == (1, 1) for shape in shapes):
            yield Sides(self.scalar(lhs, scope), self.scalar(rhs, scope))
            return
        if not isinstance(relation, sp.Eq):
            raise Undecided("matrices can only be said to be equal")
        lhs, rhs = (sp.ZeroMatrix(*shapes[0]) if side is sp.S.Zero else side for side in (lhs, rhs))
        if not self.entrywise:
            yield self.words.subtract(self.matrix(lhs, scope), self.matrix(rhs, scope))
            return
        entries.require_same(*(getattr(side, "shape", (1, 1)) for side in (lhs, rhs)))
        for row in self._positions(lhs.rows, 0, scope):
            for column in self._positions(lhs.cols, 1, scope):
                pair = (entries.entry(side, row, column) for side in (lhs, rhs))
                yield Sides(*(self.scalar(entry, scope) for entry in pair))

    def _positions(self, size: Term, axis: int, scope: Scope) -> list[Term]:
        """Every index, or one that stands for any."""
        if entries.is_small(size):
            return [*map(sp.Integer, range(size))]
        return [self.any_index(size, axis, scope)]

    def assume(self, fact: Term, scope: Scope = ()) -> None:
        if isinstance(fact, ForAll):
            if scope:
                raise Undecided("cannot assume a 'for all' that stands in an 'and' in a 'for all'")
            self.required(fact)
            for atom in [atom for atom in self.field.atoms if isinstance(atom, sp.Indexed)]:
                self.met(atom)
        elif isinstance(fact, sp.And):
            for part in fact.args:
                self.assume(part, scope)
        elif isinstance(fact, sp.Rel):
            for sides in self.compared(fact, scope):
                if isinstance(sides, Matrix):
                    self.words.assume_zero(sides)
                else:
                    self._assume_relation(fact, sides.left - sides.right, scope)
        elif isinstance(fact, Whole):
            self.wholes.add(self.field.term(self.scalar(fact.args[0], scope)))
        elif isinstance(fact, Random) and fact in self.randomness.declared.values():
            self._assume_spread(fact)
        elif fact is not sp.true:
            raise Undecided(CONTRADICTION if fact is sp.false else f"cannot assume {fact}")

    def _assume_spread(self, declared: Random) -> None:
        variance = declared.variance
        if variance is None or not free(variance).isdisjoint(declared.indices):
            return
        if not is_matrix(variance) or variance.shape == (1, 1):
            self.facts.assume_nonnegative(self.scalar(variance))
        elif not self.entrywise:
            self.words.assume_semidefinite(self.matrix(variance))
        elif entries.is_small(variance.rows):
            self.assume(sp.Eq(variance, sp.Transpose(variance), evaluate=False))

    def _assume_relation(self, fact: Term, gap: Ratio, scope: Scope) -> None:
        facts = self.facts
        if isinstance(fact, sp.Ne | sp.Gt | sp.Lt):
            facts.assume_nonzero(gap)
        if isinstance(fact, sp.Ne):
            if isinstance(fact.lhs, sp.Determinant) and fact.rhs == 0 and not self.entrywise:
                self.matrix(sp.Inverse(fact.lhs.arg), scope)  # So that the matrix can be cancelled.
            return
        gap = -gap if isinstance(fact, sp.Le | sp.Lt) else gap
        if not (isinstance(fact, sp.Eq) or facts.is_nonnegative(-gap)):
            facts.assume_nonnegative(gap)
            if isinstance(fact, sp.Gt | sp.Lt) and self.field.is_whole(gap):
                facts.assume_nonnegative(gap - self.field.one)
            return
        # Terms that are not negative add up to zero only if each of them is zero.
        if fact.rhs is sp.S.Zero and fact.lhs.is_Add and not is_matrix(fact.lhs):
            parts = [self.scalar(part, scope) for part in fact.lhs.args]
            for part in parts if all(map(facts.is_nonnegative, parts)) else ():
                facts.assume_zero(part)
        facts.assume_zero(gap)

    def required(self, condition: ForAll) -> None:
        fact, limits = condition, []
        while isinstance(fact, ForAll):
            fact, limit = fact.args
            limits.append(limit)
        indices = {limit[0] for limit in limits}
        data = (e for e in walk(fact) if isinstance(e, sp.Indexed))
        patterns = [e for e in data if indices.issubset(e.indices)]
        if (universal := Universal(fact, limits, patterns)) not in self._universal:
            self._universal.append(universal)

    def met(self, datum: Term) -> None:
        for each in list(self._universal):
            for pattern in (e for e in each.patterns if e.base == datum.base):
                values = dict(zip(pattern.indices, datum.indices, strict=False))
                if all(limit[0] in values for limit in each.limits):
                    self._apply(each.fact, tuple(Binding(k, values[k[0]]) for k in each.limits))

    def entered(self, binding: Binding) -> None:
        """A fact with no entry to set it off holds in each sum that has its index."""
        for fact, (limit, *inner), patterns in list(self._universal):
            if not (patterns or inner) and limit[0] == binding.limit[0]:
                self._apply(fact, (Binding(limit, binding.value),))

    def _apply(self, fact: Term, scope: Scope) -> None:
        # While a fact is being applied, the data that it mentions set off no others.
        if self._is_applying or (fact, scope) in self._applied:
            return
        self._is_applying = True
        if all(self._in_range(scope[:k], binding) for k, binding in enumerate(scope)):
            self._applied.add((fact, scope))
            self.assume(fact, scope)
        self._is_applying = False

    def _in_range(self, outer: Scope, binding: Binding) -> bool:
        bounds, value = [self.written(bound, outer) for bound in binding.limit[1:]], binding.value
        if not bounds or (isinstance(value, Bound) and list(value.bounds) == bounds):
            return True
        gaps = value - bounds[0], bounds[1] - value
        return all(is_at_least_zero(self.scalar(gap), self.facts) for gap in gaps)
