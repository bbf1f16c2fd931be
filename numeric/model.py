"""What is being fitted: its terms, and their names."""

import re
from collections.abc import Sequence
from fractions import Fraction
from math import comb, inf
from typing import TYPE_CHECKING, Any, NamedTuple

from numeric.errors import FitError
from numeric.text import printable

if TYPE_CHECKING:
    from flint import fmpq, fmpq_mat

# A variable's name, a number, or the name of an operation followed by its operands.
Expression = str | Fraction | tuple[Any, ...]


class Factor(NamedTuple):
    """A column of categories."""

    name: str
    levels: tuple[str, ...]  # those that have rows
    order: tuple[str, ...]  # all that the column declared
    has_reference: bool = False  # whether the first level has no term, the rest being relative

    def terms(self) -> dict[str, str]:
        """The name of each level's term."""
        coded = self.levels[1:] if self.has_reference else self.levels
        return {level: f"{self.name}[{level}]" for level in coded}


def natural_order(label: str) -> tuple[float, str]:
    """Numbers by value, then text."""
    return float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else inf, label


class Formula(NamedTuple):
    """How a fit's columns, one for each parameter, come from the user's variables.

    It says that left = Σ parameter × term + offset.
    """

    given: "Model"  # of the variables as they came; its y is what `predict` gives
    left: Expression
    terms: tuple[Expression, ...]
    offset: Expression
    inverse: Expression | None  # y, from the other variables and `left` in y's place
    texts: tuple[str, ...]  # of each term, then of the offset
    span: tuple[float, float]  # of the first variable


class Model(NamedTuple):
    """A polynomial in one column, or a plane in several.

    Term 0 is always the constant 1; without an intercept it is summed but not fitted.
    """

    x_names: tuple[str, ...]
    y_name: str
    degree: int
    intercept: bool
    weighted: bool
    roundings: tuple[float, ...]  # of each x column
    clocks: tuple[str, ...]  # of each x column, then of y
    time_unit: str
    units: tuple[str, ...] = ()  # of each x column, y and any weights, if one is a quantity
    absolute: bool = False  # whether the weights are 1/σ² of known errors σ
    factors: tuple[Factor, ...] = ()
    formula: Formula | None = None

    @property
    def given(self) -> "Model":
        """The model whose columns are the user's variables."""
        return self.formula.given if self.formula else self

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the x columns that the user gives."""
        owners = {term: f.name for f in self.factors for term in f.terms().values()}
        return tuple(dict.fromkeys(owners.get(name, name) for name in self.given.x_names))

    def with_factors(self, factors: Sequence[Factor]) -> "Model":
        """The same model, with the terms of other levels."""
        terms = {factor.name: factor.terms().values() for factor in factors}
        names = [term for name in self.inputs for term in terms.get(name, [name])]
        return self.with_columns(names)._replace(factors=tuple(factors))

    def with_columns(self, names: Sequence[str]) -> "Model":
        """The model of these x columns. Any that it did not have hold plain, exact numbers."""

        def chosen(values: tuple[Any, ...], plain: Any) -> tuple[Any, ...]:
            known = dict(zip(self.x_names, values, strict=False))
            return *(known.get(name, plain) for name in names), *values[len(self.x_names) :]

        return self._replace(
            x_names=tuple(names),
            roundings=chosen(self.roundings, 0.0),
            clocks=chosen(self.clocks, ""),
            units=chosen(self.units, "") if self.units else (),
        )

    def with_constant(self, column: int) -> "Model":
        """With a column of ones as the intercept. Ones are exact, whatever their type."""
        roundings = (*self.roundings[:column], 0.0, *self.roundings[column + 1 :])
        return self._replace(intercept=False, roundings=roundings)

    def with_references(self) -> "Model":
        """Without each factor's first level, which the intercept or the first factor stands for."""
        factors = [
            factor._replace(has_reference=self.intercept or place > 0)
            for place, factor in enumerate(self.factors)
        ]
        for factor in factors:
            if not factor.terms():
                raise FitError(printable(f"{factor.name} is constant: it has only one category"))
        return self.with_factors(factors)

    def unit(self, column: int) -> str:
        """The unit of a column, counted as in `units`; empty for plain numbers."""
        return self.units[column] if column < len(self.units) else ""

    @property
    def width(self) -> int:
        """The number of terms."""
        return 1 + len(self.x_names) * self.degree

    @property
    def fitted(self) -> range:
        """The terms that get a coefficient."""
        return range(0 if self.intercept else 1, self.width)

    @property
    def powers(self) -> list[tuple[int, int]]:
        """The column and the exponent of each term after the constant."""
        return [(j, k) for j in range(len(self.x_names)) for k in range(1, self.degree + 1)]

    def term_names(self, x_names: Sequence[str] = ()) -> tuple[str, ...]:
        """The fitted terms' names, with other names for the columns if any are given."""
        bases = x_names if x_names else self.x_names
        names = [bases[j] if k == 1 else f"{bases[j]}^{k}" for j, k in self.powers]
        return ("intercept", *names)[self.fitted.start :]

    def expansion(self, centres: Sequence["fmpq"], units: Sequence["fmpq"]) -> "fmpq_mat":
        """The matrix whose row i writes term i of x in the terms of t = (x − centre) / unit."""
        from flint import fmpq_mat

        matrix = fmpq_mat(self.width, self.width)
        matrix[0, 0] = 1
        for row, (j, k) in enumerate(self.powers, 1):
            for i in range(k + 1):
                column = row - k + i if i else 0
                matrix[row, column] = comb(k, i) * centres[j] ** (k - i) * units[j] ** i
        return matrix
