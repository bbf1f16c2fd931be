"""Blocks worked on side by side. One thread takes a block all the way, so few need waking."""

import os
from collections.abc import Callable, Iterator
from itertools import count
from threading import Condition, Thread
from typing import Any

import numpy as np

THREADS = min(os.cpu_count() or 1, 4)


def keep_memory() -> None:
    """Spare this thread's later arrays their page faults, by blocks that are never touched.

    glibc keeps freed memory up to twice the largest block yet freed, and numpy asks for huge pages.
    """
    for _ in range(2):
        np.empty(31 << 20, np.uint8)


def pipeline(items: Iterator[Any], *steps: Callable[[Any], Any]) -> None:
    """Pass each item through the steps. The second, the fourth and so on get them in order.

    Raises the error of the earliest item that has one.
    """
    steps = (lambda _: next(items), *steps)
    tickets, due, change = count(), [0] * len(steps), Condition()
    errors: dict[int, BaseException] = {}

    def carry(ticket: int, value: Any = None) -> None:
        for k, step in enumerate(steps):
            with change:
                while k % 2 == 0 and due[k] < ticket <= min(errors, default=ticket):
                    change.wait()
                if ticket > min(errors, default=ticket):
                    return
            value = step(value)
            with change:
                due[k] += 1
                change.notify_all()

    @np.errstate(all="ignore")
    def work() -> None:
        keep_memory()
        while not errors:
            try:
                carry(ticket := next(tickets))
            except BaseException as error:  # The caller's thread raises it.
                with change:
                    errors[ticket] = error
                    change.notify_all()

    threads = [Thread(target=work, daemon=True) for _ in range(THREADS - 1)]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        thread.join()
    if not isinstance(first := errors[min(errors)], StopIteration):
        raise first
