"""Why a step is undecided."""

from enum import Enum
from typing import NamedTuple


class Cause(Enum):
    """Each value completes "12 undecided steps: …" in the report."""

    MACRO = "a macro with no definition"
    UNDEFINED = "a name with no formula"
    CONSTRAINT = "a constraint that is not stated as math"
    AMBIGUOUS = "more than one reading"
    NOTATION = "notation that is not read"
    CONDITION = "may be a condition, or rest on one"
    SHAPES = "shapes that are not known"
    PROBABILITY = "probability beyond means and covariances"
    APPROXIMATE = "an approximation"
    LIMIT = "past a limit of size"
    PROVER = "no proof and no counterexample"

    @property
    def author_can_settle(self) -> bool:
        return self in (Cause.MACRO, Cause.UNDEFINED, Cause.CONSTRAINT, Cause.AMBIGUOUS)


class Excuse(NamedTuple):
    """Why a step that fails is not refuted."""

    reason: str
    cause: Cause
