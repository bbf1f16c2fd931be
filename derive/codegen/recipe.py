"""What the printers of code need to know of a model and its proved solution."""

from dataclasses import dataclass
from typing import NamedTuple

from derive.kernel import Theorem
from derive.kernel.terms import Term


class Projection(NamedTuple):
    """One column is projected out of all the later ones."""

    pivot: Term  # d_j: the squared length of column j
    ratios: list[Term]  # r_jk for each later k: the projection of column k on it


@dataclass(frozen=True)
class Recipe:
    """A fit, as the named terms of a theorem.

    Attributes:
        theorem: The loss at any parameters is at least the loss at the fitted ones.
        update: The step by which one more point changes a projection.
        entries: The model's terms at point i, measured from the `origins`, and then the response.
        penalised: For each projection, whether the ridge penalty reaches its parameter.
    """

    description: str
    parameters: tuple[Term, ...]
    variables: tuple[Term, ...]
    response: Term
    loss: Term
    weighted: bool
    ridge: bool
    theorem: Theorem
    update: Theorem
    entries: tuple[Term, ...]
    origins: tuple[Term, ...]
    projections: tuple[Projection, ...]
    penalised: tuple[bool, ...]

    @property
    def columns(self) -> list[str]:
        """The names of the arguments that hold data."""
        return ["x", "y", "w"] if self.weighted else ["x", "y"]
