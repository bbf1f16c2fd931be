"""The filter's compiled entry points. Importing this loads numba, and compiles on first use."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import config, njit, types

from numeric.columns import Floats
from numeric.solvers.filter import ALL, COUNTS, NEXT_PILOT, PERFECT, PILOT, RANK, SHIFT, cache
from numeric.solvers.filter.certify import certify, certify_moments
from numeric.solvers.filter.double import (
    INTEGER,
    REAL,
    Function,
    allocating,
    get,
    increase,
    inner,
    two_product,
    two_sum,
)
from numeric.solvers.filter.enclose import (
    BLOCK,
    Shape,
    Table,
    accumulate,
    choose_shift,
)
from numeric.solvers.row import places

THREADS: int = min(config.NUMBA_NUM_THREADS, 8)  # each one holds a block of its own

_IS_CACHED = cache.check()
_INPUT = types.Array(REAL, 1, "C", readonly=True)
_TABLE, _SHAPE = types.Tuple([_INPUT] * 4 + [INTEGER] * 2), types.UniTuple(INTEGER, 3)
_1D, _2D, _3D, _4D = (types.Array(REAL, dimensions, "C") for dimensions in range(1, 5))


def _entry(*arguments: Any) -> Callable[[Function], Function]:
    """Compile for one signature, so that no other type of array compiles anything again."""

    def decorate(function: Function) -> Function:
        function.__qualname__ += cache.VERSION
        try:
            return cast(Function, njit([arguments], nogil=True, cache=_IS_CACHED)(function))
        except OSError:  # the disk is full
            return cast(Function, njit([arguments], nogil=True)(function))

    return decorate


@allocating
def _workspace(size: int, rows: int) -> Floats:
    # The 8 spare places hold each row's notes, and keep the rows off one cache set.
    work = np.zeros((2, size + 2, min(rows + -rows % 4, BLOCK) + 8))
    work[0, 0] = 1.0
    return work


@inner
def _plan(table: Table, shape: Shape, plan: Floats) -> None:
    x, y, _, _, row_step, column_step = table
    columns, degree, first = shape
    plan.fill(0.0)
    if first == 0 and len(y):
        count = min(len(y), 16)
        every = len(y) // count
        # A shift costs time, which only powers repay unless the offset is large.
        offset = 2.0 if degree == 1 else 0.125
        for j in range(columns):
            plan[SHIFT, j + 1] = choose_shift(x[j * column_step :], every * row_step, count, offset)
        plan[PILOT, 0] = choose_shift(y, every, count, 2.0)


@inner
def _exact_product(a: float, b: float) -> float:
    """NaN unless a float holds a·b."""
    product, error = two_product(a, b)
    exact = a == 0 or b == 0 or (abs(product) > 2.0**-900 and error == 0)
    return product if exact else np.nan


@inner
def _passes_through(table: Table, shape: Shape, traits: Floats, results: Floats) -> bool:
    """Whether the guessed coefficients give every y with no rounding. If so, finish `results`."""
    x, y, _, tails, row_step, column_step = table
    columns, degree, first = shape
    count, sloped, varies = columns * degree + 1 - first, False, False
    for i in range(len(y)):
        total = 0.0 if first else results[0]
        for j in range(columns):
            term = 1.0 if traits[j, 0] == 1 and traits[j, 1] == 0 else np.nan
            for k in range(degree):
                coef = results[1 - first + j + k]
                term = _exact_product(term, x[i * row_step + j * column_step])
                total, lost = two_sum(total, _exact_product(coef, term))
                sloped |= coef != 0
                if lost or np.isnan(term):
                    return False
        if total != y[i] or len(tails):
            return False
        varies |= y[i] != y[0]
    if first and not varies:  # R² is then undefined only if the columns hold a constant
        return False
    at, error = places(count), 0.0 if len(y) > count else np.nan
    results[at.rss], results[at.residual_sd] = 0.0, error
    results[at.r_squared] = 1.0 if sloped else np.nan
    results[at.stderr :].fill(error)
    return True


@_entry(_TABLE, _SHAPE, _2D, _2D, _3D, _2D)
def fit_groups(
    table: Table, shape: Shape, traits: Floats, plan: Floats, totals: Floats, results: Floats
) -> int:
    """Fit equal runs of a table, one for each row of `results`.

    A run that is not wholly certain gets a NaN for its RSS. The last run's plan and totals are
    left in place, and what is certain of it is returned.
    """
    x, y, weights, tails, row_step, column_step = table
    size, rows = totals.shape[2], len(y) // len(results)
    work, matrix = _workspace(size, rows), np.empty((2, size + 2, 3 * size))
    for group in range(len(results)):
        start, stop = group * rows, (group + 1) * rows
        run = x[start * row_step :], y[start:stop], weights[start:], tails, row_step, column_step
        # A first fit, on a sample if there are many rows, gives the next its pilot.
        every = 1 if rows <= BLOCK else max(1, rows // (128 + 4 * size))
        _plan(run, shape, plan)
        for tries_left in range(2 if every > 1 else 1, -1, -1):
            totals.fill(0.0)
            accumulate(run, shape, plan, work, totals, range(0, rows, every))
            certain = certify(shape, traits, plan, totals, matrix, results[group])
            if every == 1:  # a sample vouches for neither the other rows' weights nor their rank
                if RANK <= certain < ALL and _passes_through(run, shape, traits, results[group]):
                    certain = PERFECT
                if not (tries_left and RANK <= certain < ALL):
                    break
            every = 1
            for j in range(size):
                plan[PILOT, j] = plan[NEXT_PILOT, j]
        if certain < ALL:
            results[group, places(size - 1 - shape[2]).rss] = np.nan
    return certain


@_entry(_1D, _1D, INTEGER, _2D, _2D)
def fit_pair(x: Floats, y: Floats, degree: int, traits: Floats, results: Floats) -> int:
    """`fit_groups` for one plain polynomial, with fewer arguments to pass."""
    size = degree + 2
    plan, totals = np.empty((3, size)), np.empty((2, size + 2, size))
    return fit_groups((x, y, x[:0], x[:0], 1, 0), (1, degree, 0), traits, plan, totals, results)


@_entry(_TABLE, _SHAPE, _2D, _3D)
def add_rows(table: Table, shape: Shape, plan: Floats, totals: Floats) -> None:
    rows = len(table[1])
    accumulate(table, shape, plan, _workspace(totals.shape[2], rows), totals, range(0, rows, 1))


@_entry(_SHAPE, _2D, _2D, _4D, _1D)
def finish(shape: Shape, traits: Floats, plan: Floats, shares: Floats, results: Floats) -> int:
    """Add every thread's totals into the first, and certify them."""
    totals, size = shares[0], shares.shape[3]
    for share in shares[1:]:
        for i in range(size + 2):
            for j in range(size):
                increase(totals, i, j, get(share, i, j))
        totals[0, COUNTS, 1] += 1
    return certify(shape, traits, plan, totals, np.empty((2, size + 2, 3 * size)), results)


@_entry(_2D, _3D, _1D)
def finish_moments(plan: Floats, totals: Floats, results: Floats) -> bool:
    return certify_moments(plan, totals, results)


if _IS_CACHED:
    cache.seal()
