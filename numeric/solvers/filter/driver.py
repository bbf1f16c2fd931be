"""Run the filter on a fit, and spread its work over threads."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from numeric.columns import Array, Column, Floats, nearest
from numeric.errors import FitError
from numeric.inputs import KEPT_VALUES, Data, read_data
from numeric.model import Model
from numeric.solvers import row
from numeric.solvers.answer import NOISE, Answer, Certified, Deferred, settled
from numeric.solvers.filter import (
    ADD_ROWS,
    ALL,
    BLOCK,
    COEFFICIENTS,
    COUNTS,
    DEEP,
    FINISH,
    FINISH_MOMENTS,
    FIT,
    NEXT_PILOT,
    NOTHING,
    PERFECT,
    PILOT,
    PLAN,
    ROWS,
    SHIFT,
    SIGMA,
    UNWEIGHTED,
    WEIGHTS,
    feeding,
)
from numeric.solvers.filter.loading import loader

if TYPE_CHECKING:
    from numeric.solvers.exact import Solution
    from numeric.solvers.filter.store import Kernel

MAX_DEGREE = 16
WIDE = 64  # terms, past which a pilot fit of a sample costs more than it is likely to save
CHUNK_VALUES = 2**17  # how many numbers are checked for gaps at once
MOST_KEPT = 2**21  # up to here, a copy costs less than statistics that may never be asked for
MANY_COLUMNS = 80  # from here on, the statistics cost more than a copy does
MOST_KEPT_WIDE = 2**26
STAMPS = [np.dtype(f"datetime64[{unit}]") for unit in ("D", "s", "ms", "us", "ns")]


class FilterRecipe(NamedTuple):
    """All that the kernels need to know of a fit, apart from its numbers."""

    model: Model
    scales: tuple[Any, ...]
    shape: Floats
    traits: Floats
    size: int  # of the Gram matrix
    fitted: int
    length: int  # of a row of results

    def scratch(self) -> tuple[Floats, Floats, Floats]:
        """Room for one row of results, its totals, and their plan."""
        size = self.size
        return np.empty((1, self.length)), np.empty((2, size + 2, size)), np.empty((3, size))

    def run(self, kernel: "Kernel", task: int, block: Sequence[Array], *scratch: Floats) -> int:
        if (certain := kernel(task, (self.shape, self.traits, feeding.table(block), *scratch))) < 0:
            raise MemoryError
        return certain

    def answer(
        self,
        n: int,
        results: Floats,
        certain: int,
        source: Callable[[], "Solution"],
        rows: Callable[[], Data] | None = None,
    ) -> Answer:
        found = results[0]
        certified = found if certain >= ALL else None
        fields = found[: self.fitted], n, self.model, source, certified, rows
        return tuple.__new__(Answer, fields)  # Answer(*fields) would add a twentieth to a small fit

    def kept(self, results: Floats, certain: int, block: Sequence[Array]) -> Answer:
        """An answer whose exact sums will come, when they are wanted, from a private copy."""
        n, rows = len(block[0]), partial(_kept_data, self, block)
        few = rows if n * len(block) <= KEPT_VALUES else None
        return self.answer(n, results, certain, partial(_kept_solution, rows), few)


def solve_pair(x: Any, y: Any, degree: Any, weights: Any) -> Answer | None:
    """A short cut for plain arrays, short enough that reading arguments is much of the work."""
    if not (
        (kernel := loader.kernel)
        and type(x) is type(y) is np.ndarray
        and x.ndim == y.ndim == 1
        and type(degree) is int
        and 0 < degree < len(x) == len(y) <= CHUNK_VALUES // degree
        and (weights is None or (type(weights) is np.ndarray and weights.shape == y.shape))
        and (
            recipe := _pair_recipe(
                x.dtype, y.dtype, degree, None if weights is None else weights.dtype
            )
        )
    ):
        return None
    if recipe.model.clocks[0]:
        if np.count_nonzero(np.isnat(x)):
            return None
        x = x.view(np.int64)
    if weights is not None or 2 * len(x) > KEPT_VALUES:
        return _at_once(kernel, recipe, [x, y] if weights is None else [x, y, weights])
    results, totals, plan = recipe.scratch()
    block = x.copy(), y.copy()
    certain = kernel(FIT, (recipe.shape, recipe.traits, block, results, totals, plan))
    return recipe.kept(results, certain, block) if certain >= COEFFICIENTS else None


def solve(data: Data, coef: Floats | None = None) -> Answer | None:
    """What `exact.solve` would answer, or None if the filter abstains. `coef` may be known."""
    rows, recipe = data.rows, _recipe_for(data.model, data.columns)
    if not recipe or rows < recipe.fitted or not (kernel := loader.get(_seconds(data.model, rows))):
        return None
    if (ones := _column_of_ones(data)) is not None:
        return _about_ones(data, ones)
    plain, few = feeding.is_plain(data), feeding.threads_for(rows * recipe.size**2) == 1
    try:
        if coef is None and _is_wide(data) and (answer := _deferring(kernel, recipe, data, plain)):
            return answer
        if few and plain:
            return _at_once(kernel, recipe, [column.values for column in data.columns])
        if rows * len(data.columns) <= CHUNK_VALUES:
            return _at_once(kernel, recipe, data.block(slice(None)))
        return _in_chunks(kernel, recipe, data, plain, coef)
    except FitError:  # the exact sums will name the first bad row, whatever a thread met first
        return None


def _seconds(model: Model, rows: int) -> float:
    """About how long the exact sums take."""
    width = model.width
    size = (width + 1) * (1 + model.degree) * (2 if model.weighted else 1)
    return 9e-5 + size * 6e-9 * rows + 2e-6 * width**3


def _column_of_ones(data: Data) -> int | None:
    if (count := len(data.model.x_names)) > 1:
        for j, column in enumerate(data.columns[:count]):
            values = column.values
            may_be = values[0] == 1 and values[-1] == column.scale == 1
            if may_be and not feeding.has_hidden_gaps(column) and (values == 1).all():
                return j
    return None


def _about_ones(data: Data, ones: int) -> Answer | None:
    """Fit the other columns with an intercept, which lets the filter centre them."""
    model, others = data.model, [column for j, column in enumerate(data.columns) if j != ones]
    count = len(model.x_names)
    rest = model.with_columns(model.x_names[:ones] + model.x_names[ones + 1 :])
    rest_data = Data(rest._replace(intercept=True), others, data.drop)
    if _column_of_ones(rest_data) is not None or (answer := solve(rest_data)) is None:
        return None
    model, source = model.with_constant(ones), answer.source
    order = [*range(1, ones + 1), 0, *range(ones + 1, count)]

    def reordered(results: Certified) -> Certified:
        if callable(results):
            return lambda: settled(reordered(results()))
        if results is None:
            return None
        found, moved = row.unpack(results, count), np.empty_like(results)
        row.pack(moved, answer.coef[order], found._replace(stderr=found.stderr[order]))
        return moved

    def solution() -> "Solution":
        from numeric.solvers.exact import Solution

        return Solution(source().gram.over(model, absent=0))

    return Answer(answer.coef[order], answer.n, model, solution, reordered(answer.certified))


def _is_wide(data: Data) -> bool:
    if len(data.model.x_names) < MANY_COLUMNS or data.rows * len(data.columns) > MOST_KEPT_WIDE:
        return False
    return all(column.scale == 1 for column in data.columns)


def _deferring(kernel: "Kernel", recipe: FilterRecipe, data: Data, plain: bool) -> Answer | None:
    """The coefficients now, and all else from a copy of the data when it is first wanted."""
    from numeric.solvers.filter import wide

    data = data if plain else data.complete()
    if (n := data.rows) < recipe.fitted:
        return None
    if (found := wide.solve(kernel, recipe.shape, recipe.traits[:, 2], data)) is None:
        return None
    coef, chunks = found

    def in_full() -> Answer:
        rows = _kept_data(recipe, [*np.hstack([block for chunk in chunks for block in chunk])])
        if (answer := solve(rows, coef)) and answer.certified is not None:
            return answer
        return Answer(coef, n, rows.model, _kept_solution(lambda: rows))

    later = Deferred(in_full)
    return Answer(coef, n, recipe.model, later.solution, later.certified)


def _at_once(kernel: "Kernel", recipe: FilterRecipe, block: list[Array]) -> Answer | None:
    results, totals, plan = recipe.scratch()
    if (certain := recipe.run(kernel, FIT, block, results, totals, plan)) < COEFFICIENTS:
        return None
    n = len(block[0])
    if certain == ALL and n * len(block) > KEPT_VALUES:
        return recipe.answer(n, results, certain, partial(_enclosed_solution, recipe, plan, totals))
    if n * len(block) > MOST_KEPT:
        return None
    return recipe.kept(results, certain, [values.copy() for values in block])


def _in_chunks(
    kernel: "Kernel", recipe: FilterRecipe, data: Data, plain: bool, coef: Floats | None
) -> Answer | None:
    def block(rows: slice) -> list[Array]:
        return [column.values[rows] for column in data.columns] if plain else data.block(rows)

    def add_chunk(thread: int, rows: slice) -> None:
        recipe.run(kernel, ADD_ROWS, block(rows), results, shares[thread], plan)

    results, totals, plan = recipe.scratch()
    sample = block(slice(0, None, max(1, data.rows // (128 + 4 * recipe.size))))
    can_keep = data.rows * len(data.columns) <= MOST_KEPT
    if coef is not None or (recipe.size > WIDE and data.rows < 400 * recipe.size):
        recipe.run(kernel, PLAN, sample, results, totals, plan)
        plan[NEXT_PILOT] = plan[PILOT]
        if coef is not None:
            plan[NEXT_PILOT, recipe.model.fitted] = coef
            plan[NEXT_PILOT, 0] += plan[NEXT_PILOT] @ plan[SHIFT]
    elif recipe.run(kernel, FIT, sample, results, totals, plan) == PERFECT and can_keep:
        return _at_once(kernel, recipe, block(slice(None)))
    threads = feeding.threads_for(data.rows * recipe.size**2)
    chunk = data.rows // (8 * threads) if plain else CHUNK_VALUES // len(data.columns)
    chunk = max(1, chunk // BLOCK) * BLOCK
    for _ in range(2):  # where the sample's fit is a poor pilot, that of all rows is a good one
        plan[PILOT] = plan[NEXT_PILOT]
        shares = np.zeros((threads, *totals.shape))
        feeding.spread(add_chunk, data.rows, chunk, threads)
        certain = recipe.run(kernel, FINISH, sample, results, shares, plan)
        if certain in (NOTHING, ALL):
            break
        plan[NEXT_PILOT, DEEP] = 1
    if certain == COEFFICIENTS and can_keep:
        return recipe.kept(results, certain, [*map(np.copy, block(slice(None)))])
    if certain != ALL:
        return None
    source = partial(_enclosed_solution, recipe, plan, shares[0].copy())
    return recipe.answer(int(shares[0, 0, COUNTS, ROWS]), results, certain, source)


def solve_groups(model: Model, columns: list[Column], results: Floats) -> None:
    """Fill the rows of `results` that are certain. Columns have a row for each group."""
    groups, rows = columns[0].values.shape
    if not (recipe := _recipe_for(model, columns)) or not rows:
        return
    if not (kernel := loader.get(groups * _seconds(model, rows))):
        return

    def fit_chunk(thread: int, part: slice) -> None:
        block = [feeding.with_gaps(column.part(part)) for column in columns]
        recipe.run(kernel, FIT, block, results[part], *recipe.scratch()[1:])

    threads = feeding.threads_for(groups * (rows + 500) * recipe.size**2)
    feeding.spread(fit_chunk, groups, max(1, CHUNK_VALUES // (rows + 100)), threads)


def moments(data: Data) -> tuple[Any, ...] | None:
    """The fields of `Moments`, or None if the filter abstains."""
    recipe = _recipe_for(data.model, data.columns)
    if not recipe or recipe.size != 3 or recipe.scales[0] != 1:
        return None
    if not data.rows or not (kernel := loader.get(_seconds(data.model, data.rows))):
        return None
    scratch = results, totals, _ = np.empty((1, 6)), np.zeros((2, 5, 3)), np.zeros((3, 3))
    whole = [column.values for column in data.columns]
    for index, block in enumerate(
        [whole] if feeding.is_plain(data) else data.blocks(CHUNK_VALUES // 4)
    ):
        if not index:
            recipe.run(kernel, PLAN, block, *scratch)
        recipe.run(kernel, ADD_ROWS, block, *scratch)
    if recipe.run(kernel, FINISH_MOMENTS, [values[:1] for values in whole], *scratch) != ALL:
        return None
    return *results[0].tolist(), int(totals[0, COUNTS, ROWS])


def _recipe_for(model: Model, columns: list[Column]) -> FilterRecipe | None:
    return _recipe(model, tuple([None if c.values.dtype.hasobject else c.scale for c in columns]))


@lru_cache
def _pair_recipe(x: Any, y: Any, degree: int, weights: Any) -> FilterRecipe | None:
    """For arrays of these types."""
    kinds = [y] if weights is None else [y, weights]
    if not ((x in feeding.READABLE or x in STAMPS) and feeding.READABLE.issuperset(kinds)):
        return None
    weights = None if weights is None else np.empty(0, weights)
    data = read_data(np.empty(0, x), np.empty(0, y), degree, weights, True, "raise", "s")
    return _recipe_for(data.model, data.columns)


@lru_cache
def _recipe(model: Model, scales: tuple[Any, ...]) -> FilterRecipe | None:
    """None if the filter cannot take such a fit. A scale of None marks a column of objects."""
    count = len(model.x_names)
    if not 1 <= model.degree <= MAX_DEGREE or None in scales or set(scales[count:]) != {1}:
        return None
    gains = [1 / Fraction(scale) for scale in scales[:count]]
    if not all(2**-200 < gain**model.degree < 2**200 for gain in gains):
        return None
    traits = [
        (nearest(gain), nearest(gain - Fraction(nearest(gain))), NOISE * rounding)
        for gain, rounding in zip(gains, model.roundings, strict=True)
    ]
    weighting = SIGMA if model.absolute else WEIGHTS if model.weighted else UNWEIGHTED
    shape = np.array([count, model.degree, model.fitted.start, weighting], np.float64)
    size, fitted = model.width + 1, len(model.fitted)
    return FilterRecipe(model, scales, shape, np.array(traits), size, fitted, row.length(fitted))


def _kept_data(recipe: FilterRecipe, block: Sequence[Array]) -> Data:
    pairs = zip(block, recipe.scales, strict=True)
    columns = [Column("", values, scale=scale) for values, scale in pairs]
    return Data(recipe.model, columns, False)


def _kept_solution(rows: Callable[[], Data]) -> "Solution":
    from numeric.solvers.exact import Solution
    from numeric.sums import Gram

    return Solution(Gram.of(rows()))


def _enclosed_solution(recipe: FilterRecipe, plan: Floats, totals: Floats) -> "Solution":
    from numeric.solvers.exact import Solution
    from numeric.solvers.filter.unshifting import enclosed_gram

    return Solution(enclosed_gram(recipe.model, recipe.scales, plan, totals))
