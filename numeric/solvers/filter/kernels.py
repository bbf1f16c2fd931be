"""The filter's compiled entry points. Importing this loads numba, and compiles on first use.

numba's cache follows this file's date alone: touch it after editing the files that it imports.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import config, njit, types

from numeric.columns import Floats
from numeric.solvers.filter.certify import certify
from numeric.solvers.filter.double import REAL, Function, get, increase, inner
from numeric.solvers.filter.enclose import (
    BLOCK,
    COUNTS,
    NEXT_PILOT,
    PILOT,
    SHIFT,
    Shape,
    Table,
    accumulate,
    choose_shift,
)

THREADS: int = config.NUMBA_NUM_THREADS

_INPUT, _INDEX = types.Array(REAL, 1, "C", readonly=True), types.int64
_TABLE, _SHAPE = types.Tuple([_INPUT] * 4 + [_INDEX] * 2), types.UniTuple(_INDEX, 3)
_1D, _2D, _3D, _4D = (types.Array(REAL, dimensions, "C") for dimensions in range(1, 5))


def _entry(*arguments: Any) -> Callable[[Function], Function]:
    """Compile for one signature, so that no other type of array compiles anything again."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, njit([arguments], nogil=True, cache=True)(function))
        except (RuntimeError, OSError):  # neither the package nor the user's cache is writable
            return cast(Function, njit([arguments], nogil=True)(function))

    return decorate


@njit
def _workspace(size: int, rows: int) -> Floats:
    # The 8 spare places hold each row's notes, and keep the rows off one cache set.
    work = np.empty((2, size + 2, min(rows + -rows % 4, BLOCK) + 8))
    work[0, 0], work[1, 0] = 1.0, 0.0
    return work


@inner
def _plan(table: Table, shape: Shape, plan: Floats) -> None:
    x, y, _, _, row_step, column_step = table
    columns, degree, first = shape
    plan.fill(0.0)
    if first == 0:
        count = min(len(y), 16)
        every = len(y) // count
        for j in range(columns):
            values = x[j * column_step :]
            plan[SHIFT, j + 1] = choose_shift(values, every * row_step, count, degree > 1)
        plan[PILOT, 0] = choose_shift(y, every, count, False)


@_entry(_TABLE, _SHAPE, _2D, _2D, _3D, _2D)
def fit_groups(
    table: Table, shape: Shape, traits: Floats, plan: Floats, totals: Floats, results: Floats
) -> bool:
    """Fit equal runs of a table, one for each row of `results`, and say whether all are certain.

    A row that is not certain starts with NaN. The last run's plan and totals are left in place.
    """
    x, y, weights, tails, row_step, column_step = table
    size, rows = totals.shape[2], len(y) // len(results)
    work, matrix = _workspace(size, rows), np.empty((2, size + 2, 3 * size))
    all_certain = True
    for group in range(len(results)):
        start, stop = group * rows, (group + 1) * rows
        run = x[start * row_step :], y[start:stop], weights[start:], tails, row_step, column_step
        # A first fit, on a sample if there are many rows, gives the second its pilot.
        every = max(1, rows // (128 + 4 * size))
        _plan(run, shape, plan)
        for last_try in (False, True):
            totals.fill(0.0)
            accumulate(run, shape, plan, work, totals, range(0, rows, every))
            certain = certify(shape, traits, plan, totals, matrix, results[group])
            if last_try or (certain and every == 1):
                break
            every = 1
            for j in range(size):
                plan[PILOT, j] = plan[NEXT_PILOT, j]
        if not certain:
            results[group, 0], all_certain = np.nan, False
    return all_certain


@_entry(_TABLE, _SHAPE, _2D, _3D)
def add_rows(table: Table, shape: Shape, plan: Floats, totals: Floats) -> None:
    rows = len(table[1])
    accumulate(table, shape, plan, _workspace(totals.shape[2], rows), totals, range(0, rows, 1))


@_entry(_SHAPE, _2D, _2D, _4D, _1D)
def finish(shape: Shape, traits: Floats, plan: Floats, shares: Floats, results: Floats) -> bool:
    """Add every thread's totals into the first, and certify them."""
    totals, size = shares[0], shares.shape[3]
    for share in shares[1:]:
        for i in range(size + 2):
            for j in range(size):
                increase(totals, i, j, get(share, i, j))
        totals[0, COUNTS, 1] += 1
    return certify(shape, traits, plan, totals, np.empty((2, size + 2, 3 * size)), results)
