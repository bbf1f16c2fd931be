"""What the solvers have in common. It does without FLINT, which is slow to import."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numeric.columns import Floats
from numeric.errors import FitError
from numeric.inputs import Data
from numeric.model import Model

NOISE = 2  # how many of a column's own roundings count as no information

# The filter's row of results, if all of it is certain; or what will find that out.
Certified = Floats | Callable[[], Floats | None] | None


class Answer(NamedTuple):
    """What a solver hands to `Fit`. Pickles hold all but the last field, in this order."""

    coef: Floats
    n: int  # the rows used
    model: Model
    source: Any  # the exact solver's `Solution`, or a function that gives it
    certified: Certified = None
    rows: Callable[[], Data] | None = None  # a private copy of the data, if they are few


def settled(field: Any) -> Any:
    """A field of an `Answer` that may be a function to give it."""
    return field() if callable(field) else field


class Deferred:
    """An answer that is found when it is first wanted. What it needed for that is then let go."""

    def __init__(self, find: Callable[[], Answer]) -> None:
        self.state: Callable[[], Answer] | Answer = find

    def _answer(self) -> Answer:
        answer: Answer = settled(self.state)
        self.state = answer
        return answer

    def solution(self) -> Any:
        return settled(self._answer().source)

    def certified(self) -> Any:
        return settled(self._answer().certified)


def check_rows(n: int, model: Model) -> None:
    if n < (needed := len(model.fitted)):
        found = f"only {n} usable" if n else "the data is empty or has no usable row"
        wanted = "1 coefficient" if needed == 1 else f"{needed} coefficients"
        raise FitError(f"too few rows: {found}, for {wanted}")
