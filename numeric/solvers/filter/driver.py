"""Run the filter on a fit, and spread its work over threads."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from itertools import combinations_with_replacement
from threading import Thread
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Array, Column, Floats, nearest, rational
from numeric.errors import FitError
from numeric.inputs import KEPT_VALUES, Data, read_data
from numeric.model import Model
from numeric.solvers import row
from numeric.solvers.exact import NOISE, Answer, Solution
from numeric.solvers.filter import (
    ALL,
    COEFFICIENTS,
    COUNTS,
    NEXT_PILOT,
    PERFECT,
    PILOT,
    SHIFT,
    feeding,
)
from numeric.solvers.filter.feeding import FLOAT
from numeric.solvers.filter.loading import Loader
from numeric.sums import Gram, log_sum

MAX_DEGREE = 16
THREAD_PRODUCTS = 2**21  # the least work that repays starting a thread
CHUNK_VALUES = 2**17  # how many numbers are converted to floats at once
MOST_KEPT = 2**21  # up to here, a copy costs less than statistics that may never be asked for
STAMPS = [np.dtype(f"datetime64[{unit}]") for unit in ("D", "s", "ms", "us", "ns")]


loader = Loader()


class Recipe(NamedTuple):
    """All that the kernels need to know of a fit, apart from its numbers."""

    model: Model
    scales: tuple[Any, ...]
    shape: tuple[int, int, int]
    traits: Floats
    size: int  # of the Gram matrix
    fitted: int
    length: int  # of a row of results

    def scratch(self) -> tuple[Floats, Floats, Floats]:
        """Room for a plan, its totals, and one row of results."""
        size = self.size
        return (
            np.empty((3, size)),
            np.empty((2, size + 2, size)),
            np.empty((1, self.length)),
        )

    def answer(
        self,
        n: int,
        results: Floats,
        certain: int,
        source: Callable[[], Solution],
        rows: Callable[[], Data] | None = None,
    ) -> Answer:
        found = results[0]
        certified = found if certain >= ALL else None
        fields = found[: self.fitted], n, self.model, source, certified, rows
        return tuple.__new__(Answer, fields)  # Answer(*fields) would add a twentieth to a small fit

    def kept(self, results: Floats, certain: int, block: list[Array]) -> Answer:
        """An answer whose exact sums will come, when they are wanted, from a private copy."""
        n, rows = len(block[0]), partial(_kept_data, self, block)
        few = rows if n * len(block) <= KEPT_VALUES else None
        return self.answer(n, results, certain, partial(_kept_solution, rows), few)


def solve_pair(x: Any, y: Any, degree: Any, weights: Any) -> Answer | None:
    """A short cut for plain arrays, short enough that reading arguments is much of the work."""
    if not (
        (kernels := loader.kernels)
        and type(x) is type(y) is np.ndarray
        and x.ndim == y.ndim == 1
        and type(degree) is int
        and 0 < degree < len(x) == len(y) <= CHUNK_VALUES // degree
        and (recipe := _pair_recipe(x.dtype, y.dtype, degree, weights is not None))
        and (weights is None or feeding.are_plain_weights(weights, len(y)))
    ):
        return None
    if recipe.model.clocks[0]:
        if np.count_nonzero(np.isnat(x)):
            return None
        x = x.view(np.int64)
    if weights is not None or 2 * len(x) > KEPT_VALUES or feeding.is_wide(x) or feeding.is_wide(y):
        return _at_once(kernels, recipe, [x, y] if weights is None else [x, y, weights])
    x, y = x.astype(FLOAT), y.astype(FLOAT)
    results = np.empty((1, recipe.length))
    if (certain := kernels.fit_pair(x, y, degree, recipe.traits, results)) < COEFFICIENTS:
        return None
    return recipe.kept(results, certain, [x, y])


def solve(data: Data) -> Answer | None:
    """What `exact.solve` would answer, or None if the filter abstains."""
    rows, recipe = data.rows, _recipe_for(data.model, data.columns)
    if not recipe or rows < recipe.fitted or not (kernels := loader.get(data.model, rows)):
        return None
    if (ones := _column_of_ones(data)) is not None:
        return _about_ones(data, ones)
    plain, few = feeding.is_plain(data), rows * recipe.size**2 < 2 * THREAD_PRODUCTS
    if few and plain:
        block = [column.values for column in data.columns]
        return _at_once(kernels, recipe, block, feeding.view(data, slice(0, rows)))
    try:
        if few and rows * len(data.columns) <= CHUNK_VALUES:
            return _at_once(kernels, recipe, data.block(slice(None)))
        return _in_chunks(kernels, recipe, data, plain)
    except FitError:  # the exact sums will name the first bad row, whatever a thread met first
        return None


def _column_of_ones(data: Data) -> int | None:
    if (count := len(data.model.x_names)) > 1:
        for j, (_, values, flaws, _, scale, *_) in enumerate(data.columns[:count]):
            is_whole = flaws is None or flaws is values
            if values[0] == values[-1] == scale == 1 and is_whole and (values == 1).all():
                return j
    return None


def _about_ones(data: Data, ones: int) -> Answer | None:
    """Fit the other columns with an intercept, which lets the filter centre them."""
    model, others = data.model, [column for j, column in enumerate(data.columns) if j != ones]
    count = len(model.x_names)
    rest = model.with_columns(model.x_names[:ones] + model.x_names[ones + 1 :])
    rest_data = Data(rest._replace(intercept=True), others, data.drop, None)
    if _column_of_ones(rest_data) is not None or (answer := solve(rest_data)) is None:
        return None
    model, source = model.with_constant(ones), answer.source
    order = [*range(1, ones + 1), 0, *range(ones + 1, count)]
    if (certified := answer.certified) is not None:
        found, certified = row.unpack(certified, count), np.empty_like(certified)
        row.pack(certified, answer.coef[order], found._replace(stderr=found.stderr[order]))

    def solution() -> Solution:
        assert callable(source)
        return Solution(source().gram.over(model, absent=0))

    return Answer(answer.coef[order], answer.n, model, solution, certified)


def _at_once(
    kernels: ModuleType, recipe: Recipe, block: list[Array], table: tuple[Any, ...] | None = None
) -> Answer | None:
    if table is None:
        table = feeding.convert(block, recipe.shape[0])
    plan, totals, results = recipe.scratch()
    certain = kernels.fit_groups(table, recipe.shape, recipe.traits, plan, totals, results)
    del table  # which may be as large as the copy that is about to be kept
    if certain < COEFFICIENTS:
        return None
    n = len(block[0])
    if certain == ALL and n * len(block) > KEPT_VALUES:
        logs = log_sum(Column("", block[-1])) if recipe.model.weighted else 0.0
        source = partial(_enclosed_solution, recipe, plan, totals, logs)
        return recipe.answer(n, results, certain, source)
    return recipe.kept(results, certain, [values.copy() for values in block])


def _in_chunks(kernels: ModuleType, recipe: Recipe, data: Data, plain: bool) -> Answer | None:
    def converted(rows: slice) -> tuple[Any, ...]:
        return feeding.convert(data.block(rows), recipe.shape[0])

    def add_chunk(thread: int, rows: slice) -> None:
        table = feeding.view(data, rows) if plain else converted(rows)
        kernels.add_rows(table, recipe.shape, plan, shares[thread])
        if recipe.model.weighted:
            logs[rows.start] = log_sum(Column("", table[2]))

    logs: dict[int, float] = {}
    plan, totals, results = recipe.scratch()
    sample = converted(slice(0, None, max(1, data.rows // (128 + 4 * recipe.size))))
    can_keep = data.rows * len(data.columns) <= MOST_KEPT
    certain = kernels.fit_groups(sample, recipe.shape, recipe.traits, plan, totals, results)
    if certain == PERFECT and can_keep:
        return _at_once(kernels, recipe, data.block(slice(None)))
    threads = _threads(kernels, data.rows * recipe.size**2)
    chunk = data.rows // (8 * threads) if plain else CHUNK_VALUES // len(data.columns)
    chunk = max(1, chunk // kernels.BLOCK) * kernels.BLOCK
    for _ in range(2):  # where the sample's fit is a poor pilot, that of all rows is a good one
        plan[PILOT] = plan[NEXT_PILOT]
        shares = np.zeros((threads, *totals.shape))
        _spread(add_chunk, data.rows, chunk, threads)
        certain = kernels.finish(recipe.shape, recipe.traits, plan, shares, results[0])
        if certain == ALL or (plan[PILOT] == plan[NEXT_PILOT]).all():
            break
    if certain == COEFFICIENTS and can_keep:
        return recipe.kept(results, certain, [*map(np.copy, data.block(slice(None)))])
    if certain != ALL:
        return None
    source = partial(_enclosed_solution, recipe, plan, shares[0].copy(), math.fsum(logs.values()))
    return recipe.answer(int(shares[0, 0, COUNTS, 0]), results, certain, source)


def solve_groups(model: Model, columns: list[Column], results: Floats) -> None:
    """Fill the rows of `results` that are certain. Columns have a row for each group."""
    groups, rows = columns[0].values.shape
    if not (recipe := _recipe_for(model, columns)) or not rows:
        return
    if not (kernels := loader.get(model, rows, groups)):
        return

    def fit_chunk(thread: int, part: slice) -> None:
        table = feeding.groups([column.part(part) for column in columns])
        kernels.fit_groups(table, recipe.shape, recipe.traits, *recipe.scratch()[:2], results[part])

    threads = _threads(kernels, groups * (rows + 500) * recipe.size**2)
    _spread(fit_chunk, groups, max(1, CHUNK_VALUES // (rows + 100)), threads)


def moments(data: Data) -> tuple[Any, ...] | None:
    """The fields of `Moments`, or None if the filter abstains."""
    recipe = _recipe_for(data.model, data.columns)
    if not recipe or recipe.size != 3 or recipe.scales[0] != 1:
        return None
    if not data.rows or not (kernels := loader.get(data.model, data.rows)):
        return None
    plan, totals, results = np.zeros((3, 3)), np.zeros((2, 5, 3)), np.empty(6)
    blocks = (feeding.convert(block, 1) for block in data.blocks(CHUNK_VALUES // 4))
    tables = [feeding.view(data, slice(0, None))] if feeding.is_plain(data) else blocks
    for index, table in enumerate(tables):
        if not index:
            plan[SHIFT, 1], plan[PILOT, 0] = map(_offset, table[:2])
        kernels.add_rows(table, recipe.shape, plan, totals)
    certain = kernels.finish_moments(plan, totals, results)
    return (*results.tolist(), int(totals[0, COUNTS, 0])) if certain else None


def _offset(values: Floats) -> float:
    """A shift for values that look far from zero."""
    first, last = float(values[0]), float(values[-1])
    return first if abs(last - first) < abs(first) / 8 else 0.0


def _threads(kernels: ModuleType, products: int) -> int:
    return max(1, int(min(kernels.THREADS, products // THREAD_PRODUCTS)))


def _spread(task: Callable[[int, slice], None], count: int, chunk: int, threads: int) -> None:
    """Share the chunks of a range among threads. None outlives the call, so forking is safe."""
    starts, errors = iter(range(0, count, chunk)), []

    def work(thread: int) -> None:
        try:
            for start in starts:
                task(thread, slice(start, start + chunk))
        except Exception as error:  # raised again below, in the caller's thread
            errors.append(error)

    others = [Thread(target=work, args=[thread]) for thread in range(1, threads)]
    for other in others:
        other.start()
    work(0)
    for other in others:
        other.join()
    if errors:
        raise errors[0]


def _recipe_for(model: Model, columns: list[Column]) -> Recipe | None:
    return _recipe(model, tuple([None if c.values.dtype.hasobject else c.scale for c in columns]))


@lru_cache
def _pair_recipe(x: np.dtype[Any], y: np.dtype[Any], degree: int, weighted: bool) -> Recipe | None:
    if not ((np.can_cast(x, FLOAT) or (x in STAMPS)) and np.can_cast(y, FLOAT)):
        return None
    weights = feeding.NONE if weighted else None
    data = read_data(np.empty(0, x), np.empty(0, y), degree, weights, True, "raise", "s")
    return _recipe_for(data.model, data.columns)


@lru_cache
def _recipe(model: Model, scales: tuple[Any, ...]) -> Recipe | None:
    """None if the filter cannot take such a fit. A scale of None marks a column of objects."""
    count = len(model.x_names)
    if model.absolute:  # its weights are not floats
        return None
    if not 1 <= model.degree <= MAX_DEGREE or None in scales or set(scales[count:]) != {1}:
        return None
    gains = [1 / Fraction(scale) for scale in scales[:count]]
    if not all(2**-200 < gain**model.degree < 2**200 for gain in gains):
        return None
    traits = [
        (nearest(gain), nearest(gain - Fraction(nearest(gain))), NOISE * rounding)
        for gain, rounding in zip(gains, model.roundings, strict=True)
    ]
    shape = count, model.degree, model.fitted.start
    size, fitted = model.width + 1, len(model.fitted)
    return Recipe(model, scales, shape, np.array(traits), size, fitted, row.length(fitted))


def _kept_data(recipe: Recipe, block: list[Array]) -> Data:
    pairs = zip(block, recipe.scales, strict=True)
    columns = [Column("", values, scale=scale) for values, scale in pairs]
    return Data(recipe.model, columns, False, None)


def _kept_solution(rows: Callable[[], Data]) -> Solution:
    return Solution(Gram.of(rows()))


def _enclosed_solution(recipe: Recipe, plan: Floats, totals: Floats, logs: float) -> Solution:
    """Undo the shifts and the pilot exactly. What remains is the sums' own tiny error."""
    model, size = recipe.model, recipe.size
    units = [*map(rational, recipe.scales[: len(model.x_names)])]
    centres = [unit * rational(shift) for unit, shift in zip(units, plan[SHIFT, 1:], strict=False)]
    rows: list[list[Any]] = [[*row, fmpq(0)] for row in model.expansion(centres, units).tolist()]
    basis = fmpq_mat([*rows, [*map(rational, plan[PILOT, :-1]), fmpq(1)]])
    shifted = fmpq_mat(size, size)
    for a, b in combinations_with_replacement(range(size), 2):
        shifted[a, b] = shifted[b, a] = rational(totals[0, a, b]) + rational(totals[1, a, b])
    entries = (basis * shifted * basis.transpose()).entries()
    return Solution(Gram(model, int(totals[0, COUNTS, 0]), tuple(entries), logs))
