"""Blocks worked on side by side. One thread takes a block all the way, so few need waking."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import NamedTuple, TypeVar

import numpy as np

THREADS = min(os.cpu_count() or 1, 4)

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")


class _Turn(NamedTuple):
    """What the next item waits for."""

    taken: Event
    judged: Event


def pipeline(
    items: Iterator[A], read: Callable[[A], B], judge: Callable[[B], C], add: Callable[[B, C], D]
) -> Iterator[D]:
    """Each item read, judged and added up. Only `judge` sees them one at a time, and in order.

    Results and errors come in order too, and only a few are pending, so that memory stays flat.
    """

    @np.errstate(all="ignore")
    def work(before: _Turn | None, own: _Turn) -> D | None:
        try:
            if before:
                before.taken.wait()
            if (item := next(items, None)) is None:
                return None
            own.taken.set()
            value = read(item)
            if before:
                before.judged.wait()
            verdict = judge(value)
        finally:
            own.taken.set()
            own.judged.set()
        return add(value, verdict)

    pending: deque[Future[D | None]] = deque()
    pool, turn = ThreadPoolExecutor(THREADS), None
    try:
        while True:
            while len(pending) < 2 * THREADS:
                before, turn = turn, _Turn(Event(), Event())
                pending.append(pool.submit(work, before, turn))
            if (result := pending.popleft().result()) is None:
                return
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
