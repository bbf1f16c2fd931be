"""A model with all that is derived from it: theorems, notes and code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from derive import codegen
from derive.errors import DeriveError
from derive.kernel import Theorem
from derive.models.elimination import eliminate
from derive.models.parse import parse
from derive.models.problem import Problem
from derive.models.write import write


@dataclass(frozen=True, repr=False)
class Derivation(Problem):
    """A model and its derivation. Each Theorem is proved when it is first read."""

    @cached_property
    def recipe(self) -> codegen.Recipe:
        return eliminate(self)

    @property
    def stable_solution(self) -> Theorem:
        """The minimiser in the form that is accurate in floating point, from which code is made."""
        return self.recipe.theorem

    @property
    def theorems(self) -> tuple[Theorem, ...]:
        """The derivation in reading order: gradient, normal equations, solution, minimum."""
        return (*self.gradient, self.normal_equations, self.solution, self.minimum)

    def code(self, language: str, *, prefix: str = "fit") -> str:
        """One self-contained source file that fits the model, in "numpy", "c" or "js".

        In C every public name starts with `prefix`, so that one program can hold several models.
        """
        return codegen.emit(self.recipe, language, prefix=prefix)

    def notes(self, markup: str = "markdown") -> str:
        """The derivation as "markdown" or "latex", to paste into notes."""
        return write(self, markup)

    def __repr__(self) -> str:
        return f"<model {self.description}>"

    def _repr_markdown_(self) -> str:
        return self.notes()


def model(
    text: str, *, variables: Sequence[str] | None = None, weights: bool = False, ridge: bool = False
) -> Derivation:
    """Derive least squares for a model such as "a + b*sin(x) + c*cos(x)".

    Args:
        text: The formula, with or without a left side such as "y =" or "log(y) =". It has an
            intercept if it has a term that is a parameter alone.
        variables: The names that stand for data. By default these are t, T, u, v, x, X, y and z,
            with or without a number. Every other name is a parameter.
        weights: Multiply each squared residual by a weight w.
        ridge: Add λ times the sum of the squared parameters, the intercept aside.

    Raises:
        DeriveError: The text cannot be read, is not linear in a parameter, or has dependent terms.

    >>> model("a*x").normal_equations.statement.rhs
    Matrix([[Sum(x[i]*y[i], (i, 1, N))]])
    """
    if not (isinstance(text, str) and isinstance(weights, bool) and isinstance(ridge, bool)):
        raise DeriveError("the model is text, and weights and ridge are True or False")
    names = [variables] if isinstance(variables, str) else variables
    return Derivation(**vars(parse(text, names, weights, ridge)))
