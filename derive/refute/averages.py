"""Evaluate E, Var and Cov by averaging exactly over a finite distribution.

Its outcomes lie in pairs, one on each side of the mean, along the columns of L in V = L D Lᵀ. So
the entries are uncorrelated where V says so, but they are not independent.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import sympy as sp

from derive.kernel.chance import Mean, Moment, Random, Randomness, has_moments, observed
from derive.kernel.terms import Named, Term, is_matrix, source
from derive.refute.exact import Cell, Data, Evaluator, Reach
from derive.refute.grid import Grid
from derive.refute.numbers import Undefined, Unsupported, sign

LEAST_CHANCE = sp.Rational(1, 2**20)  # of the outcome that was observed


class Outcome(NamedTuple):
    chance: Term
    cells: dict[Cell, Term]


class UnknownMoment(sp.Symbol):
    """Stands for a moment that was not declared, and is drawn as data are."""


class CrossMoment(UnknownMoment):
    """A covariance of two different cells."""


class Direction(NamedTuple):
    variance: Term
    steps: list[Term]


def _less(matrix: list[list[Term]], variance: Term, steps: list[Term]) -> list[list[Term]]:
    """The covariances that are left when this direction is taken out."""
    return [
        [entry - variance * a * b for entry, b in zip(row, steps, strict=True)] if a else row
        for row, a in zip(matrix, steps, strict=True)
    ]


def _directions(matrix: list[list[Term]]) -> list[Direction] | None:
    """None unless it is symmetric with no negative quadratic form, as a covariance matrix is."""
    if any(sign(row[k] - matrix[k][j]) for j, row in enumerate(matrix) for k in range(j)):
        return None
    directions = []
    for k in range(len(matrix)):
        if sign(pivot := matrix[k][k]) > 0:
            directions.append(Direction(pivot, [entry / pivot for entry in matrix[k]]))
            matrix = _less(matrix, *directions[-1])
        elif any(map(sign, matrix[k])):
            return None
    return directions


def _stretch(variance: Term, share: Term) -> Term:
    """How far out a pair of outcomes must lie to give this variance with this share of chance."""
    return sp.ceiling(sp.sqrt(variance / share))


def _as_column(value: Term) -> Grid:
    return value if isinstance(value, Grid) else Grid(((value,),))


class Averager(Evaluator):
    """`averaged` collects the random cells that are met inside an E.

    Without `outcomes`, each E is taken over a distribution of its own cells. Up to the second
    moment, that is the same.
    """

    def __init__(
        self,
        data: Data,
        reach: Reach,
        operations: Iterator[int],
        randomness: Randomness,
        averaged: dict[Cell, None],
        outcomes: Sequence[Outcome] = (),
    ) -> None:
        super().__init__(data, reach, operations)
        self.randomness, self._averaged, self._outcomes = randomness, averaged, outcomes

    def _value(self, e: Term, bound: dict[Term, Term]) -> Term:
        if isinstance(e, Moment):
            return self._moment(e, bound)
        if isinstance(e, Named | sp.Subs) and has_moments(e):  # Its arguments may be random.
            if isinstance(e, sp.Subs):
                raise Unsupported
            return self(e.unfolded, bound)
        return super()._value(e, bound)

    def _moment(self, e: Term, bound: dict[Term, Term]) -> Term:
        operands = self.randomness.operands(e)
        if self.randomness.degree(sp.Tuple(*operands)) > 2:
            raise Unsupported

        def values(entry: Callable[[Cell], Term]) -> list[Grid]:
            evaluate = _AtOutcome(self, entry)
            return [_as_column(evaluate(operand, bound)) for operand in operands]

        read: dict[Cell, Term] = {}
        values(lambda cell: read.setdefault(cell, self._mean(cell)))
        self._averaged |= dict.fromkeys(read)
        outcomes = self._outcomes or self.distribution([*read])
        parts = [(chance, values(cells.__getitem__)) for chance, cells in outcomes]

        def average(term: Callable[[list[Grid]], Grid]) -> Grid:
            return reduce(add, (term(each).map(chance.__mul__) for chance, each in parts))

        means = [average(lambda each: each[0]), average(lambda each: each[-1])]
        result = means[0]
        if not isinstance(e, Mean):
            products = average(lambda each: each[0] @ each[1].transposed)
            result = products + (means[0] @ means[1].transposed).map(sp.S.NegativeOne.__mul__)
        return result if is_matrix(e) else result.entries[0]

    def _mean(self, cell: Cell) -> Term:
        variable, indices = cell
        declared = self.randomness.declared[variable]
        if declared.mean is None:
            return self.data(UnknownMoment(f"E({variable})"), indices)
        if is_matrix(variable):
            return self(declared.mean).rows[indices[0] - 1][0]
        return self(declared.at(declared.mean, indices))

    def _covariance(self, first: Cell, second: Cell) -> Term:
        (u, here), (v, there) = sorted([first, second], key=lambda c: (str(c[0]), c[1]))
        declared, other = self.randomness.declared[u], self.randomness.declared[v]
        if declared.variance is None and first == second:
            return self.data(UnknownMoment(f"Var({u})", nonnegative=True), here)
        if declared.variance is None or other.variance is None:
            return self.data(CrossMoment(f"Cov({u}, {v})"), (*here, *there))
        if u == v and is_matrix(u):
            return self(declared.variance).rows[first[1][0] - 1][second[1][0] - 1]
        return self(declared.at(declared.variance, here)) if first == second else sp.S.Zero

    def distribution(self, cells: list[Cell], seen: Mapping[Cell, Term] = {}) -> list[Outcome]:
        """Outcomes with the declared moments, one of which has the values that were seen."""
        means = [*map(self._mean, cells)]
        matrix = [[self._covariance(row, column) for column in cells] for row in cells]
        pairs: list[Direction] = []  # Each has its two outcomes' chance in place of a variance.
        offsets = [seen.get(cell, mean) - mean for cell, mean in zip(cells, means, strict=True)]
        chance = sp.S.Half if seen else sp.S.Zero
        while (directions := _directions(_less(matrix, chance, offsets))) is None:
            if (chance := chance / 2) < LEAST_CHANCE:
                raise Undefined
        if seen:
            pairs.append(Direction(chance, offsets))
        for variance, steps in directions:
            stretch = _stretch(variance, (1 - chance) / len(directions))
            pairs.append(Direction(variance / stretch**2, [stretch * step for step in steps]))

        def outcome(chance: Term, steps: Sequence[Term], side: int) -> Outcome:
            entries = zip(cells, means, steps, strict=True)
            return Outcome(chance, {cell: mean + side * step for cell, mean, step in entries})

        outcomes = [outcome(chance / 2, steps, side) for chance, steps in pairs for side in (1, -1)]
        if sign(rest := sp.S.One - sum(chance for chance, _ in pairs)):
            outcomes.append(outcome(rest, offsets, 0))
        return outcomes

    def holds(self, condition: Term, bound: Mapping[Term, Term] = {}) -> bool:
        if not isinstance(condition, Random):
            return super().holds(condition, bound)
        variable = source(condition.variable)
        if is_matrix(variable):
            rows = range(1, self(variable.rows) + 1)
            places = [(sp.Integer(row), sp.S.One) for row in rows]
        else:
            places = [
                *dict.fromkeys((k,) * len(condition.indices) for k in self.reach.indices if k)
            ]
        if condition.mean is not None:
            for place in places:
                self._mean((variable, place))
        if condition.variance is None:
            return True
        if is_matrix(variable):
            return _directions([*map(list, self(condition.variance).rows)]) is not None
        return all(sign(self._covariance((variable, k), (variable, k))) >= 0 for k in places)


class _AtOutcome(Evaluator):
    """What is fixed is left to the averager, which then works it out once for all outcomes."""

    def __init__(self, averager: Averager, entry: Callable[[Cell], Term]) -> None:
        super().__init__(lambda *cell: entry(cell), averager.reach, averager.operations)
        self._averager = averager

    def _value(self, e: Term, bound: dict[Term, Term]) -> Term:
        if observed(e).isdisjoint(self._averager.randomness.declared):
            return self._averager(e, bound)
        if isinstance(e, Named) and has_moments(e):
            return self(e.unfolded, bound)
        return super()._value(e, bound)
