"""The coefficients of many columns: solve in plain floats, then correct by precise residuals.

Only the residuals' sums are taken in double-double, so the work is about that of any float solver.
docs/reference/exact-solver.md proves the bound, and uses the same letters.
"""

import math
from collections.abc import Callable
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from numeric.columns import Floats
from numeric.inputs import Data
from numeric.precisions import two_product
from numeric.solvers.filter import (
    ADD_EDGE,
    ADD_ROUGHLY,
    ADDITIONS,
    COUNTS,
    DEEP,
    FACTOR,
    PILOT,
    SHIFT,
    SHORT_BLOCK,
    SIZES,
    SPARE_TERMS,
    feeding,
)
from numeric.solvers.filter.bounds import U, pilot_error, relative_error

if TYPE_CHECKING:
    from numeric.solvers.filter.store import Kernel

SAFETY = 4  # covers every second-order term, and the rounding of the bounds themselves
FAR = 16  # spreads from zero, past which a column is shifted in the precise sums too
CHUNK_VALUES = 2**19  # about what a thread takes on at once


def _times(matrix: Floats, vector: Floats) -> Floats:
    """With no BLAS, whose threads would spin on."""
    product: Floats = np.einsum("ij,j->i", matrix, vector)
    return product


class _System:
    """The rough Gram matrix of the fitted terms, scaled to a unit diagonal, and factored."""

    def __init__(self, kernel: "Kernel", gram: Floats, rows: int) -> None:
        count, self.units = len(gram), np.sqrt(gram.diagonal())
        self.matrix = gram / self.units / self.units[:, None]
        both = np.eye(count, 2 * count, count)
        both[:, :count] = self.matrix
        kernel(FACTOR, (both,))
        self.root = both[:, count:]  # Z, the inverse of Cholesky's factor
        self.epsilon = (SHORT_BLOCK / 4 + rows / SHORT_BLOCK + feeding.MAX_THREADS + count + 16) * U
        self.spreads = np.sqrt(np.einsum("ij,ij->j", self.root, self.root))  # √h
        sizes = np.abs(self.root)
        self.sways = _times(sizes.T, sizes.sum(axis=1))  # σ

    def is_sound(self) -> bool:
        in_range = 2.0**-200 < self.units.min() <= self.units.max() < 2.0**200
        return bool(in_range and self.epsilon * self.spreads.sum() ** 2 < 1 / 16)

    def solve(self, right: Floats, doubts: Floats, y_error: float) -> tuple[Floats, Floats]:
        """The solution, and a bound on each entry's error, given those of `right` and of y."""
        step, right = np.zeros(len(right)), right / self.units
        left = right
        for _ in range(2):
            step += _times(self.root.T, _times(self.root, left))
            left = right - _times(self.matrix, step)
        largest = (np.abs(left) + doubts / self.units).max() + self.epsilon * np.abs(step).sum()
        return step / self.units, (self.sways * largest + self.spreads * y_error) / self.units


class _ResidualSums(NamedTuple):
    """Σ w·t·r for each shifted term t, where r is y less the pilot fit, to within `y_error`."""

    values: Floats
    errors: Floats
    y_error: float


@np.errstate(all="ignore")
def solve(
    kernel: "Kernel", shape: Floats, noises: Floats, data: Data
) -> tuple[Floats, list[Floats]] | None:
    """The correctly rounded coefficients, and a copy of the columns; None if in doubt.

    The copy is a list of chunks, each of the shape (blocks, columns, rows). The data are complete,
    and `noises` has the noise of each x column's rounding.
    """
    model, size = data.model, data.model.width + 1
    fitted, centres = slice(model.fitted.start, model.width), np.zeros(size)
    if model.intercept:
        sample = [column.values[:: max(1, data.rows // 64)] for column in data.columns[: size - 1]]
        centres[1:] = np.array(sample, np.float64).mean(axis=1)
    gram, chunks = _rough_gram(kernel, shape, data, centres)
    system = _System(kernel, gram[fitted, fitted], data.rows)
    distances = np.abs(centres) * np.sqrt(gram[0, 0] / gram.diagonal())  # from zero, in spreads
    # Columns that come near a refusal are for the exact sums to judge.
    noise = np.append(0, noises)[fitted] * (1 + distances[fitted]) * system.spreads
    if not (system.is_sound() and np.square(noise).sum() < 0.5):
        return None

    plan, step, errors = np.zeros((3, size)), np.zeros(size - 1), np.zeros(size - 1)
    plan[SHIFT, :-1], plan[PILOT, 0] = np.where(distances > FAR, centres, 0)[:-1], centres[-1]
    offsets = (centres - plan[SHIFT])[:-1]  # exactly
    step[fitted] = system.solve(gram[fitted, -1], errors[fitted], 0.0)[0]
    for is_deep in (False, True):
        plan[PILOT, :-1] += step
        plan[PILOT, 0] -= offsets @ step
        plan[PILOT, DEEP] = is_deep
        if (sums := _residual_sums(kernel, shape, chunks, plan)) is None:
            return None
        right = sums.values - offsets * sums.values[0]
        doubts = sums.errors + np.abs(offsets) * sums.errors[0]
        step[fitted], errors[fitted] = system.solve(right[fitted], doubts[fitted], sums.y_error)
        low, high = (_moved(plan, centres[:-1], step, side * errors) for side in (-SAFETY, SAFETY))
        if (low == high)[fitted].all():
            return low[fitted], chunks
    return None


def _in_threads(count: int, shape: tuple[int, ...], add: Callable[[Floats, int], int]) -> Floats:
    """Each thread's totals, of the given shape, once so many chunks have been added."""
    shares = np.zeros((max(1, min(feeding.cores(), count)), *shape))

    def add_chunk(thread: int, chunk: slice) -> None:
        if add(shares[thread], chunk.start) < 0:
            raise MemoryError

    feeding.spread(add_chunk, count, 1, len(shares))
    return shares


def _rough_gram(
    kernel: "Kernel", shape: Floats, data: Data, centres: Floats
) -> tuple[Floats, list[Floats]]:
    """The Gram matrix about the centres, in floats; and a copy of the columns, in chunks."""
    size, rows = len(centres), data.rows
    columns = feeding.table([column.values for column in data.columns])
    table = np.broadcast_to(data.root_weights(), rows), *columns
    # The copy goes block by block, so that it is written and read in the order of its memory.
    blocks, rest = divmod(rows, SHORT_BLOCK)
    count = feeding.cores() * math.ceil(rows * size / (CHUNK_VALUES * feeding.cores()))
    chunks = np.array_split(np.empty((blocks, len(columns), SHORT_BLOCK)), count)
    chunks = [chunk for chunk in (*chunks, np.empty((1, len(columns), rest))) if chunk.size]
    ends = [0, *accumulate(chunk.size // len(columns) for chunk in chunks)]

    def add(gram: Floats, index: int) -> int:
        block = tuple([values[ends[index] : ends[index + 1]] for values in table])
        return kernel(ADD_ROUGHLY, (shape, centres, block, chunks[index], gram, gram))

    padded = size + SPARE_TERMS
    gram = _in_threads(len(chunks), (padded, padded), add).sum(axis=0)[:size, :size]
    return np.where(np.tri(size, dtype=bool), gram, gram.T), chunks


def _residual_sums(
    kernel: "Kernel", shape: Floats, chunks: list[Floats], plan: Floats
) -> _ResidualSums | None:
    def add(totals: Floats, index: int) -> int:
        return kernel(
            ADD_EDGE, (shape, plan, tuple(chunks[index].swapaxes(0, 1)), plan, totals, plan)
        )

    size = plan.shape[1]
    shares = _in_threads(len(chunks), (2, size + 2, size), add)
    d = np.sqrt(shares[:, 0, SIZES].sum(axis=0))
    pilot = d[:-1] * np.abs(plan[PILOT, :-1])
    if not d.sum() + pilot.sum() < 2.0**270:
        return None
    parts = shares[:, :, : size - 1, -1].reshape(-1, size - 1)
    values = np.array([*map(math.fsum, parts.T.tolist())])
    epsilon = relative_error(1, size, SHORT_BLOCK, shares[:, 0, COUNTS, ADDITIONS].sum())
    y_error = pilot_error(1, size, bool(plan[PILOT, DEEP]), d[-1] + pilot[1:].sum(), pilot[0])
    # The four roundings are those of each sum, and of moving it to the centres and scaling it.
    return _ResidualSums(values, epsilon * d[:-1] * d[-1] + 4 * U * np.abs(values), y_error)


def _moved(plan: Floats, centres: Floats, step: Floats, errors: Floats) -> Floats:
    """The coefficients in the caller's own x, each rounded once after it has moved by its error."""
    pilot = plan[PILOT, :-1]
    coef: Floats = pilot + (step + errors)
    rest = step[0] - centres @ step + (errors[0] + np.abs(centres) @ errors)
    coef[0] = math.fsum([pilot[0], rest, *np.ravel(two_product(-pilot, plan[SHIFT, :-1])).tolist()])
    return coef
