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


def check_rows(n: int, model: Model) -> None:
    if n < (needed := len(model.fitted)):
        found = f"only {n} usable" if n else "the data is empty or has no usable row"
        wanted = "1 coefficient" if needed == 1 else f"{needed} coefficients"
        raise FitError(f"too few rows: {found}, for {wanted}")
