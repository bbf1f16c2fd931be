"""Decide whether the filter is worth loading, feed it floats, and spread it over threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Array, Column, Floats, nearest
from numeric.errors import FitError
from numeric.inputs import Data
from numeric.model import Model
from numeric.solvers.exact import NOISE, Solution
from numeric.sums import Gram, rational

MAX_DEGREE = 12
LOAD_SECONDS = 1.0  # to import numba and read its cache
THREAD_PRODUCTS = 2**21  # the least work that repays starting a thread
CHUNK_VALUES = 2**17  # how many numbers are converted to floats at once
NONE = np.empty(0)
FLOAT = NONE.dtype


class Loader:
    """Loads the kernels once the exact sums are likely to cost more than that would."""

    def __init__(self) -> None:
        self.kernels: ModuleType | None = None
        self.fits, self.seconds = 0, 0.0

    def load(self) -> ModuleType:
        from numeric.solvers.filter import kernels

        self.kernels = kernels
        return kernels

    def consider(self, model: Model, rows: int, groups: int = 1) -> ModuleType | None:
        size = (model.width + 1) * (1 + model.degree) / 2 * (1 + model.weighted)
        self.fits += 1
        self.seconds += groups * (1e-4 + size * 1e-8 * rows + 1e-6 * model.width**3)
        # The more fits a program has made, the more it is likely to make.
        return self.load() if self.seconds * self.fits**2 > LOAD_SECONDS else None


loader = Loader()


def solve(data: Data) -> tuple[int, Floats, Callable[[], Solution]] | None:
    """The rows used, the coefficients followed by the statistics, and a way to the rest."""
    model = data.model
    if (traits := _traits(model, data.columns)) is None:
        return None
    rows, size = data.rows, model.width + 1
    if rows < size or not (kernels := loader.kernels or loader.consider(model, rows)):
        return None
    shape = len(traits), model.degree, 0 if model.intercept else 1
    plan, totals = np.empty((3, size)), np.empty((2, size + 2, size))
    results = np.empty((1, 2 * (size - shape[2]) + 1))
    plain = _is_plain(data)
    table = partial(_view if plain else _convert, data)
    threads = min(kernels.THREADS, rows * size * size // THREAD_PRODUCTS) or 1
    chunk = rows if plain else CHUNK_VALUES // len(data.columns)
    try:
        if threads == 1 and rows <= chunk:
            certain = kernels.fit_groups(
                table(slice(0, rows)), shape, traits, plan, totals, results
            )
        else:
            sample = _convert(data, slice(0, rows, max(1, rows // (128 + 4 * size))))
            kernels.fit_groups(sample, shape, traits, plan, totals, results)
            plan[1] = plan[2]
            shares = np.zeros((threads, *totals.shape))

            def add_share(thread: int, start: int, stop: int) -> None:
                for first in range(start, stop, chunk):
                    part = table(slice(first, min(first + chunk, stop)))
                    kernels.add_rows(part, shape, plan, shares[thread])

            _spread(add_share, rows, threads)
            certain, totals = kernels.finish(shape, traits, plan, shares, results[0]), shares[0]
    except FitError:  # the exact sums will name the first bad row, whatever the threads met first
        return None
    if not certain:
        return None
    scales = [column.scale for column in data.columns[: shape[0]]]
    n = int(totals[0, -1, 0])
    return n, results[0], partial(_solution, model, n, scales, plan, totals)


def solve_groups(model: Model, columns: list[Column], results: Floats) -> None:
    """Fill the rows of `results` that are certain. Columns have a row for each group."""
    groups, rows = columns[0].values.shape
    size = model.width + 1
    if (traits := _traits(model, columns)) is None or rows < size:
        return
    if not (kernels := loader.kernels or loader.consider(model, rows, groups)):
        return
    shape, chunk = (1, model.degree, 0 if model.intercept else 1), max(1, CHUNK_VALUES // rows)

    def fit_share(thread: int, start: int, stop: int) -> None:
        plan, totals = np.empty((3, size)), np.empty((2, size + 2, size))
        for first in range(start, stop, chunk):
            part = slice(first, min(first + chunk, stop))
            x, y, *weights = (_floats_or_nan(column.part(part)) for column in columns)
            positive = np.where(weights[0] > 0, weights[0], np.nan) if weights else NONE
            table = x, y, positive, NONE, 1, 0
            kernels.fit_groups(table, shape, traits, plan, totals, results[part])

    products = groups * (rows + 200) * size * size
    _spread(fit_share, groups, min(kernels.THREADS, products // THREAD_PRODUCTS) or 1)


def _spread(task: Callable[[int, int, int], None], count: int, threads: int) -> None:
    """Run equal shares of a range at once. No thread outlives the call, so forking is safe."""
    shares = [(i, count * i // threads, count * (i + 1) // threads) for i in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(task, *share) for share in shares[1:]]
        task(*shares[0])
        for other in others:
            other.result()


def _traits(model: Model, columns: list[Column]) -> Floats | None:
    """What `certify` needs to know of each x column, if the filter can take the data at all."""
    scales = tuple([None if c.values.dtype.hasobject else c.scale for c in columns])
    return _cached_traits(model.degree, model.roundings, scales)


@lru_cache(maxsize=64)
def _cached_traits(
    degree: int, roundings: tuple[float, ...], scales: tuple[Any, ...]
) -> Floats | None:
    if not 1 <= degree <= MAX_DEGREE or None in scales or set(scales[len(roundings) :]) != {1}:
        return None
    gains = [1 / Fraction(scale) for scale in scales[: len(roundings)]]
    if not all(2**-200 < gain**degree < 2**200 for gain in gains):
        return None
    return np.array(
        [
            (nearest(gain), nearest(gain - Fraction(nearest(gain))), NOISE * rounding)
            for gain, rounding in zip(gains, roundings, strict=True)
        ]
    )


def _is_plain(data: Data) -> bool:
    """Whether the kernels can read the caller's arrays as they are. A NaN makes them abstain."""
    if data.matrix is None or data.drop:
        return False
    others = [column.values for column in data.columns[len(data.model.x_names) :]]
    for array in (data.matrix, *others):
        flags = array.flags
        if array.dtype != FLOAT or not (flags.forc and flags.aligned):
            return False
    return len(others) == 1 or bool(others[1].min() > 0)


def _view(data: Data, rows: slice) -> tuple[Any, ...]:
    assert data.matrix is not None
    count = len(data.model.x_names)
    steps = (count, 1) if data.matrix.flags.c_contiguous else (1, data.rows)
    x = data.matrix.ravel("K")[rows.start * steps[0] :]
    weights = data.columns[-1].values[rows] if data.model.weighted else NONE
    return x, data.columns[count].values[rows], weights, NONE, *steps


def _convert(data: Data, rows: slice) -> tuple[Any, ...]:
    """The usable rows as floats, with the tails of any integers that floats cannot hold."""
    block, count = data.block(rows), len(data.model.x_names)
    floats, tails = np.array(block, FLOAT), NONE
    for j, values in enumerate(block):
        if _is_wide(values):
            if j > count:
                floats[j] = np.nan
                continue
            tails = tails if len(tails) else np.zeros((count + 1, len(values)))
            tails[j] = tail = values & 2047
            floats[j] = values - tail
    weights = floats[-1] if data.model.weighted else NONE
    return floats.ravel(), floats[count], weights, tails.ravel(), 1, floats.shape[1]


def _is_wide(values: Array) -> bool:
    if values.dtype.kind == "f" or values.itemsize < 8 or not values.size:
        return False
    return bool(values.max() > 2**53 or values.min() < -(2**53))


def _floats_or_nan(column: Column) -> Floats:
    floats = np.require(column.values, FLOAT, "CA")
    if _is_wide(column.values):
        floats[np.abs(floats) >= 2**53] = np.nan
    if column.flaws is not None and column.values.dtype.kind != "f":
        floats = floats + column.flaws
    return floats.ravel()


def _solution(model: Model, n: int, scales: list[Any], plan: Floats, totals: Floats) -> Solution:
    """Undo the shifts and the pilot exactly. What remains is the sums' own tiny error."""
    size = model.width + 1
    units = [*map(rational, scales)]
    centres = [unit * rational(shift) for unit, shift in zip(units, plan[0, 1:], strict=False)]
    rows = [[*row, 0] for row in model.expansion(centres, units).tolist()]
    basis = fmpq_mat([*rows, [*map(rational, plan[1, :-1]), fmpq(1)]])
    shifted = fmpq_mat(size, size)
    for a, b in zip(*np.triu_indices(size), strict=True):
        shifted[a, b] = shifted[b, a] = rational(totals[0, a, b]) + rational(totals[1, a, b])
    return Solution(Gram(model, n, tuple((basis * shifted * basis.transpose()).entries())))
