"""Small matrices of exact numbers. sympy's own spend far longer on overhead than on arithmetic."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import sympy as sp
from flint import fmpq, fmpq_mat

from derive.kernel.terms import Term
from derive.refute.numbers import Undefined, added


@dataclass(frozen=True)
class Grid:
    rows: tuple[tuple[Term, ...], ...]

    @classmethod
    def of(cls, rows: Iterable[Iterable[Term]]) -> "Grid":
        return cls(tuple(map(tuple, rows)))

    @classmethod
    def from_flint(cls, matrix: fmpq_mat) -> "Grid":
        return cls.of((sp.Rational(int(q.p), int(q.q)) for q in row) for row in matrix.tolist())

    def to_flint(self) -> fmpq_mat | None:
        if not all(entry.is_Rational for entry in self.entries):
            return None
        return fmpq_mat(*self.shape, [fmpq(entry.p, entry.q) for entry in self.entries])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def entries(self) -> list[Term]:
        return [entry for row in self.rows for entry in row]

    @property
    def transposed(self) -> "Grid":
        return Grid.of(zip(*self.rows, strict=True))

    def map(self, function: Callable[[Term], Term]) -> "Grid":
        return Grid.of(map(function, row) for row in self.rows)

    def __add__(self, other: "Grid") -> "Grid":
        if self.shape != other.shape:
            raise Undefined
        pairs = zip(self.rows, other.rows, strict=True)
        return Grid.of(map(added, zip(*pair, strict=True)) for pair in pairs)

    def __matmul__(self, other: "Grid") -> "Grid":
        if self.shape[1] != other.shape[0]:
            raise Undefined
        if (left := self.to_flint()) is not None and (right := other.to_flint()) is not None:
            return Grid.from_flint(left * right)
        columns = other.transposed.rows
        return Grid.of(
            (sp.Add(*map(sp.Mul, row, column)) for column in columns) for row in self.rows
        )

    def _indices(self) -> range:
        if self.shape[0] != self.shape[1]:
            raise Undefined
        return range(len(self.rows))

    def trace(self) -> Term:
        return sp.Add(*(self.rows[k][k] for k in self._indices()))

    def _cofactor(self, r: int, c: int) -> Term:
        minor = [row[:c] + row[c + 1 :] for k, row in enumerate(self.rows) if k != r]
        return (-1) ** (r + c) * (Grid.of(minor).determinant() if minor else sp.S.One)

    def determinant(self) -> Term:
        indices = self._indices()
        if (rational := self.to_flint()) is not None:
            return sp.Rational(*map(int, ((value := rational.det()).p, value.q)))
        if len(indices) > 4:
            raise Undefined  # Too slow with roots in it.
        return sp.Add(*(self.rows[0][c] * self._cofactor(0, c) for c in indices))

    def inverse(self) -> "Grid":
        """Of a matrix whose determinant is not zero."""
        if (rational := self.to_flint()) is not None:
            return Grid.from_flint(rational.inv())
        indices, determinant = self._indices(), self.determinant()
        return Grid.of((self._cofactor(c, r) / determinant for c in indices) for r in indices)
