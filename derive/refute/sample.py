"""Random data for a claim, adjusted to meet the equations that are given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from random import Random
from typing import TypeAlias

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.kernel.terms import BINDERS, Term, free, walk
from derive.refute.exact import MAX_SIDE, Evaluator, allowance, sign
from derive.refute.grid import Grid, Undefined

Cell: TypeAlias = tuple[Term, tuple[Term, ...]]

SMALL_SIZES = 12


def _symbols(terms: Iterator[Term]) -> set[Term]:
    """The variables in these terms, apart from those that only pick an entry of a column."""
    found: set[Term] = set()
    for e in map(sp.S, terms):
        found |= free(e.xreplace({datum: datum.base for datum in e.atoms(sp.Indexed)}))
    return found


class Variables:
    """The free variables of some conditions, sorted into sizes, indices and the rest."""

    def __init__(self, *conditions: Term) -> None:
        parts, variables = list(walk(*conditions)), free(sp.Tuple(*conditions))
        limits = (limit for e in parts if isinstance(e, BINDERS) for limit in e.args[1:])
        ends = (end for limit in limits for end in limit[1:])
        sides = (side for e in parts if isinstance(e, sp.MatrixExpr) for side in e.shape)
        picks = (k for e in parts if isinstance(e, sp.Indexed | MatrixElement) for k in e.args[1:])
        self.sizes = sorted((_symbols(ends) | _symbols(sides)) & variables, key=str)
        self.indices = _symbols(picks) & variables - set(self.sizes)
        self.numbers = sorted({abs(int(e)) for e in parts if e.is_Integer}, reverse=True)
        self.operations = allowance()
        # The size that counts rows comes first: it should be the largest.
        rows = [e.rows for e in parts if isinstance(e, sp.MatrixSymbol) and e.cols != e.rows]
        self.sizes.sort(key=lambda size: (str(size).lower() != "n", size not in rows))

    def size_choices(self) -> list[dict[Term, int]]:
        """Smallest first, and then a larger one, since a claim may fail only for large N."""
        if len(self.sizes) <= 1:
            named = (n + k for n in self.numbers for k in (0, 1) if 6 < n + k <= MAX_SIDE)
            counts = sorted({1, 2, 3, 4, 5, 6, 9, *islice(named, 4)}) if self.sizes else [3]
            return [dict.fromkeys(self.sizes, n) for n in counts]
        tails = product(range(1, 4), repeat=min(len(self.sizes) - 1, 2))
        grid = [(first, *tail) for tail in tails for first in range(1, 6)]
        grid.sort(key=lambda sizes: (sizes[0] < max(sizes), sum(sizes)))
        kept = [*grid[:SMALL_SIZES], (5, 3, 2), (1, 2, 2), (2, 3, 3)]
        return [
            {s: sizes[min(k, len(sizes) - 1)] for k, s in enumerate(self.sizes)} for sizes in kept
        ]


@dataclass
class Sample:
    """Cells are drawn from the pool when they are first read."""

    variables: Variables
    sizes: dict[Term, int]
    pool: Sequence[Term]
    random: Random
    effort: Iterator[int]  # Runs out when enough cells have been tried in solving equations.
    cells: dict[Cell, Term] = field(default_factory=dict)

    def __call__(self, variable: Term, indices: tuple[Term, ...]) -> Term:
        if (variable, indices) not in self.cells:
            self.cells[variable, indices] = self._draw(variable, indices)
        return self.cells[variable, indices]

    def _draw(self, variable: Term, indices: tuple[Term, ...]) -> Term:
        pool = self.pool
        if variable in self.sizes:
            # Groups of different sizes, where the size is a column such as n_i.
            pool = [sp.Integer(self.sizes[variable] + sum(indices) % 2)]
        elif variable in self.variables.indices:
            pool = [*map(sp.Integer, range(1, min(self.sizes.values(), default=2) + 1))]
        candidates = [value for value in pool if allows(variable, value)]
        candidates = candidates or [-value for value in pool if allows(variable, -value)]
        if not candidates:
            raise Undefined
        return self.random.choice(candidates)

    def with_cells(self, changes: dict[Cell, Term]) -> "Sample":
        return Sample(
            self.variables, self.sizes, self.pool, self.random, self.effort, self.cells | changes
        )

    def evaluator(self) -> Evaluator:
        """A condition for all indices is checked at every index of the data drawn so far."""
        used = {
            k - 1
            if isinstance(v, sp.MatrixSymbol)
            else k  # sympy counts a matrix's entries from 0.
            for v, indices in self.cells
            for k in indices
        }
        return Evaluator(self, sorted(used), self.variables.operations)

    def adjustable(self) -> list[Cell]:
        fixed = self.variables.indices.union(self.sizes)
        return [cell for cell in self.cells if cell[0] not in fixed]

    def gaps(self, equations: Sequence[Term]) -> list[Term]:
        evaluator = self.evaluator()
        parts = [evaluator.gaps(equation) for equation in equations]
        if None in parts:
            raise Undefined
        return [gap for part in parts for gap in part or ()]

    def solved(self, equations: Sequence[Term]) -> "Sample":
        """Move some cells so that the equations hold, if they are linear in those cells.

        This is only a guess, which the caller verifies.
        """
        gaps = self.gaps(equations)
        if not any(gaps):
            return self
        involved = free(sp.Tuple(*equations))
        cells = [cell for cell in self.adjustable() if cell[0] in involved]
        columns = sorted({variable for variable, indices in cells if indices}, key=str)
        groups = [[cell for cell in cells if cell[0] == column] for column in columns]
        groups += [[cell for cell in cells if not cell[1]], cells]
        chosen = self.random.choice([group for group in groups if group] or [[]])
        chosen = self.random.sample(chosen, len(chosen))
        slopes: list[list[Term]] = []
        for cell, _ in zip(chosen, self.effort, strict=False):
            moved = self.with_cells({cell: self.cells[cell] + 1}).gaps(equations)
            slopes.append([new - old for new, old in zip(moved, gaps, strict=False)])
            if len(moved) == len(gaps) and (moves := _solution(slopes, gaps)):
                return self.with_cells(
                    {chosen[k]: self.cells[chosen[k]] - move for k, move in moves.items()}
                )
        raise Undefined

    def with_unit_columns(self, equations: Sequence[Term]) -> "Sample":
        """Give orthonormal columns to a variable that has an equation to itself, as in QᵀQ = I."""
        alone = (free(equation) - set(self.sizes) for equation in equations)
        chosen = {variable for variables in alone if len(variables) == 1 for variable in variables}
        cells = [(v, k) for v, k in self.adjustable() if v in chosen and k]
        rows = {v: k[0] for v, k in sorted(cells, key=lambda cell: cell[1])}
        return self.with_cells(
            {(v, k): sp.Integer(k[0] == (*k, 1)[1] % max(rows[v], 1) + 1) for v, k in cells}
        )


def _solution(columns: list[list[Term]], right: list[Term]) -> dict[int, Term]:
    """Multiples of some of the columns that add up to the right side; nothing if there are none."""
    system = Grid.of([*columns, right]).transposed.to_flint()
    if system is None:  # With roots in it, only a single equation is quick to solve.
        return (
            {len(columns) - 1: right[0] / columns[-1][0]}
            if len(right) == 1 and sign(columns[-1][0])
            else {}
        )
    rows = [row for row in Grid.from_flint(system.rref()[0]).rows if any(row)]
    moves = {row.index(1): row[-1] for row in rows}
    return {} if len(columns) in moves else moves


def allows(variable: Term, value: Term) -> bool:
    """Whether a value meets what sympy was told about the variable."""
    if isinstance(variable, sp.Idx):
        low, high = (sp.S(end or 0) for end in (variable.lower, variable.upper))
        is_inside = low.is_Integer and low <= value and not (high - value).is_negative
        return bool(value.is_Integer and (variable.lower is None or is_inside))
    is_told = isinstance(variable, sp.Symbol | sp.IndexedBase)
    told = variable.assumptions0 if is_told else getattr(variable, "_kwargs", {})
    return all(getattr(value, f"is_{fact}", None) == truth for fact, truth in told.items())
