"""Random data for a claim, adjusted to meet the equations that are given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, permutations, product
from random import Random

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.kernel.chance import Randomness
from derive.kernel.terms import BINDERS, ForAll, Term, Unit, free, walk
from derive.refute.averages import Averager, CrossMoment, Outcome, UnknownMoment
from derive.refute.exact import MAX_SIDE, Cell, Reach, allowance
from derive.refute.grid import Grid
from derive.refute.numbers import Undefined, sign

SMALL, WIDE, POSITIVE, BINARY, SIGNS = (
    tuple(map(sp.Integer, pool))
    for pool in (range(4), range(-9, 10), range(1, 10), (0, 1), (-1, 0, 1))
)
FRACTIONS = tuple(sp.Rational(k, 7) for k in range(-9, 10))
POOLS = (WIDE, POSITIVE, FRACTIONS, SIGNS, BINARY, SMALL)
SMALL_SIZES = 12


def is_equation(condition: Term) -> bool:
    while isinstance(condition, ForAll):
        condition = condition.args[0]
    return isinstance(condition, sp.Eq)


def with_ranges(given: Sequence[Term], *context: Term) -> list[Term]:
    """The conditions, and the range that each free `Idx` was given."""
    indices = (v for v in free(sp.Tuple(*given, *context)) if isinstance(v, sp.Idx))
    pairs = (pair for k in sorted(indices, key=str) for pair in ((k.lower, k), (k, k.upper)))
    finite = (pair for pair in pairs if all(e is not None and not e.is_infinite for e in pair))
    return [*given, *(sp.Le(*pair, evaluate=False) for pair in finite)]


def _symbols(terms: Iterator[Term]) -> set[Term]:
    """The variables in these terms, apart from those that only pick an entry of a column."""
    found: set[Term] = set()
    for e in map(sp.S, terms):
        found |= free(e.xreplace({datum: datum.base for datum in e.atoms(sp.Indexed)}))
    return found


class Variables:
    """The free variables of some conditions, sorted into sizes, indices and the rest."""

    def __init__(self, given: Sequence[Term], *claims: Term) -> None:
        conditions = [*claims, *given]
        parts, variables = list(walk(*conditions)), free(sp.Tuple(*conditions))
        limits = (limit for e in parts if isinstance(e, BINDERS) for limit in e.args[1:])
        ends = (end for limit in limits for end in limit[1:])
        sides = (side for e in parts if isinstance(e, sp.MatrixExpr) for side in e.shape)
        picks = (
            k for e in parts if isinstance(e, sp.Indexed | MatrixElement | Unit) for k in e.args[1:]
        )
        self.sizes = sorted((_symbols(ends) | _symbols(sides)) & variables, key=str)
        self.indices = _symbols(picks) & variables - set(self.sizes)
        self.numbers = sorted({abs(int(e)) for e in parts if e.is_Integer}, reverse=True)
        self.operations = allowance()
        self.randomness = Randomness(given)
        variances = (each.variance for each in self.randomness.declared.values())
        matrices = (m for e in variances if e is not None for m in e.atoms(sp.MatrixSymbol))
        self.covariances = {m for m in matrices if m.rows == m.cols}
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
        distinct = permutations((4, 3, 2)) if self.sizes[2:] else ()  # For n > p > q in any order.
        kept = [*grid[:SMALL_SIZES], (5, 3, 2), *distinct, (1, 2, 2), (2, 3, 3)]
        return [
            {s: sizes[min(k, len(sizes) - 1)] for k, s in enumerate(self.sizes)} for sizes in kept
        ]


@dataclass
class Sample:
    """Cells are drawn from the pool when they are first read."""

    variables: Variables
    sizes: dict[Term, int]
    pool: tuple[Term, ...]
    random: Random
    effort: Iterator[int]  # Runs out when enough cells have been tried in solving equations.
    cells: dict[Cell, Term] = field(default_factory=dict)
    reach: Reach | None = None  # By default, the data go on past the cells that were drawn.
    averaged: dict[Cell, None] = field(default_factory=dict)  # The random cells met inside an E.

    def __call__(self, variable: Term, indices: tuple[Term, ...]) -> Term:
        if (variable, indices) not in self.cells:
            self.cells[variable, indices] = self._draw(variable, indices)
        return self.cells[variable, indices]

    def _draw(self, variable: Term, indices: tuple[Term, ...]) -> Term:
        pool = self.pool
        if variable in self.sizes:
            # Groups of different sizes, where the size is a column such as n_i.
            pool = (sp.Integer(self.sizes[variable] + sum(indices) % 2),)
        elif variable in self.variables.indices:
            pool = tuple(map(sp.Integer, range(1, min(self.sizes.values(), default=2) + 1)))
        elif variable in self.variables.covariances:
            return self._draw_covariance(variable, *indices)
        elif isinstance(variable, CrossMoment):
            pool = SIGNS
        if not (candidates := _allowed(variable, pool)):
            raise Undefined
        return self.random.choice(candidates)

    def _draw_covariance(self, variable: Term, row: Term, column: Term) -> Term:
        """Symmetric, with a diagonal that outweighs the rest: then no variance is negative."""
        if row == column:
            return self.evaluator()(variable.rows) + self.random.randrange(4)
        return self(variable, (column, row)) if row > column else self.random.choice(SIGNS)

    def with_cells(self, changes: dict[Cell, Term]) -> "Sample":
        return replace(self, cells=self.cells | changes)

    def _reach(self) -> Reach:
        used = {
            k - 1
            if isinstance(v, sp.MatrixSymbol)
            else k  # sympy counts a matrix's entries from 0.
            for v, indices in [*self.cells, *self.averaged]
            for k in indices
        }
        return self.reach or Reach(sorted(used) or [sp.S.One])

    def evaluator(self, outcomes: Sequence[Outcome] = ()) -> Averager:
        """A condition for all indices is checked at every index of the data drawn so far."""
        variables = self.variables
        return Averager(
            self, self._reach(), variables.operations, variables.randomness, self.averaged, outcomes
        )

    def distribution(self) -> list[Outcome]:
        """One for all the random cells, in which those that were drawn are an outcome."""
        seen = {c: x for c, x in self.cells.items() if c[0] in self.variables.randomness.declared}
        outcomes = self.evaluator().distribution([*{**self.averaged, **seen}], seen)
        if not all(allows(v, x) for each in outcomes for (v, _), x in each.cells.items()):
            raise Undefined
        return outcomes

    def meets(self, given: Sequence[Term]) -> bool:
        """Checking can draw more cells, at which the conditions must then hold too."""
        for _ in range(3):
            reach, size = self._reach(), len(self.averaged)
            self.distribution()
            if not all(map(self.evaluator().holds, given)):
                return False
            if (reach, size) == (self._reach(), len(self.averaged)):
                return all(allows(v, x) for (v, _), x in self.cells.items())
        return False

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
        cells = [
            c for c in self.adjustable() if c[0] in involved or isinstance(c[0], UnknownMoment)
        ]
        columns = sorted({variable for variable, indices in cells if indices}, key=str)
        groups = [[cell for cell in cells if cell[0] == column] for column in columns]
        groups += [[cell for cell in cells if not cell[1]], cells]
        if moments := [cell for cell in cells if isinstance(cell[0], UnknownMoment)]:
            groups = [moments, moments, cells]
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
            {(v, k): sp.KroneckerDelta(k[0], (*k, 1)[1] % max(rows[v], 1) + 1) for v, k in cells}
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


@lru_cache(maxsize=1024)
def _allowed(variable: Term, pool: tuple[Term, ...]) -> list[Term]:
    allowed = [value for value in pool if allows(variable, value)]
    others = (value for each in (*pool, sp.S.One) for value in (each, -each))
    return allowed or [value for value in others if allows(variable, value)]


@lru_cache(maxsize=1 << 14)
def allows(variable: Term, value: Term) -> bool:
    """Whether a value meets what sympy was told about the variable."""
    if isinstance(variable, sp.Idx):
        return bool(value.is_Integer)
    is_told = isinstance(variable, sp.Symbol | sp.IndexedBase)
    told = variable.assumptions0 if is_told else getattr(variable, "_kwargs", {})
    return all(getattr(value, f"is_{fact}", None) == truth for fact, truth in told.items())
