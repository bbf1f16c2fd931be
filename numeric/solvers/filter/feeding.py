"""Present columns to the kernels, which read any layout and most types as they are."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from threading import Thread

import numpy as np

from numeric.columns import Array, Column
from numeric.inputs import Data

FLOAT = np.dtype(np.float64)
READABLE = frozenset(map(np.dtype, "dfbBhHiIlLqQ"))
MAX_THREADS = 8  # each one holds a block of its own
THREAD_PRODUCTS = 2**21  # the least work that repays starting a thread


def readable(values: Array) -> Array:
    """The same numbers, in a type that the kernels read."""
    if (kind := values.dtype) in READABLE:
        return values
    return values.astype(FLOAT if kind.itemsize < 8 else f"{kind.kind}8")


def table(block: Sequence[Array]) -> tuple[Array, ...]:
    return tuple(map(readable, block))


def is_plain(data: Data) -> bool:
    """Whether every row can go to the kernels as it is. A NaN makes them abstain."""
    if data.drop or any(has_hidden_gaps(column) for column in data.columns):
        return False
    return not data.model.weighted or bool(data.columns[-1].values.min() > 0)


def has_hidden_gaps(column: Column) -> bool:
    return column.flaws is not None and column.values.dtype.kind != "f"


def with_gaps(column: Column) -> Array:
    """The values, with NaN for each gap, and then for any integer that a float may not hold."""
    if column.flaws is None or not has_hidden_gaps(column) or not column.flaws.any():
        return readable(column.values)
    floats = column.values + column.flaws.astype(FLOAT)
    return np.where(np.abs(floats) < 2**53, floats, np.nan)


@cache
def cores() -> int:
    limit = os.environ.get("NUMBA_NUM_THREADS", "")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(int(limit) if limit.isdecimal() else usable or 1, MAX_THREADS)


def threads_for(products: int) -> int:
    return max(1, min(cores(), products // THREAD_PRODUCTS))


def spread(task: Callable[[int, slice], None], count: int, chunk: int, threads: int) -> None:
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
