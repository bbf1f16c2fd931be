"""What is being fitted: its terms, and their names."""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

from flint import fmpq, fmpq_mat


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

    def expansion(self, centres: Sequence[fmpq], units: Sequence[fmpq]) -> fmpq_mat:
        """The matrix whose row i writes term i of x in the terms of t = (x − centre) / unit."""
        matrix = fmpq_mat(self.width, self.width)
        matrix[0, 0] = 1
        for row, (j, k) in enumerate(self.powers, 1):
            for i in range(k + 1):
                column = row - k + i if i else 0
                matrix[row, column] = comb(k, i) * centres[j] ** (k - i) * units[j] ** i
        return matrix
