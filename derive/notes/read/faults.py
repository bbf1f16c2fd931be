"""A fault of our own is never a verdict, and never the author's bad input."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from derive.errors import DeriveError, Undecided
from derive.notes.read.sources import Source


class Fault(Exception):
    """An error that provenfit did not expect, and the place in the notes that it had reached."""

    def __init__(self, source: Source, offset: int, error: Exception) -> None:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        origin = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        self.source, self.offset = source, offset
        self.message = f"a fault in provenfit, not in your notes ({origin}, {frame.name}: {error})"
        super().__init__(f"{source.place(offset)}: {self.message}")


@contextmanager
def working_on(source: Source, offset: int, *, is_reading: bool = True) -> Iterator[None]:
    """Give this place to any error but bad input. The innermost place wins.

    Only reading meets bad input. Later, an error of that kind is about a term that we built.
    """
    try:
        yield
    except Fault:
        raise
    except Exception as error:
        # The kernel's "undecided" belongs in a verdict. If it gets this far, we dropped it.
        is_bad_input = isinstance(error, DeriveError | OSError) and not isinstance(error, Undecided)
        if is_bad_input and is_reading:
            raise
        raise Fault(source, offset, error) from error
