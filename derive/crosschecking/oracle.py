"""The exact fit in plain fractions, and how far from it rounding can push a sound method.

It shares no code with `numeric`. The bounds are first-order perturbation theory, as in chapter 20
of Higham's Accuracy and Stability of Numerical Algorithms, worked out for each coefficient.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

UNIT_ROUNDOFF = 2.0**-53
# First-order bounds mean something only while the matrix moves by a small part of its distance
# from singularity. Up to this part, the terms that they leave out are below the ones they keep.
REACH = 0.25


def _inverse(matrix: list[list[Fraction]]) -> list[list[Fraction]]:
    """Gauss–Jordan. A Gram matrix of independent columns has no zero pivot."""
    size = len(matrix)
    rows = [[*row, *(Fraction(j == k) for k in range(size))] for j, row in enumerate(matrix)]
    for j in range(size):
        pivot = [value / rows[j][j] for value in rows[j]]
        rows = [[a - row[j] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[j] = pivot
    return [row[size:] for row in rows]


def dot(u: Sequence[Fraction], v: Sequence[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(u, v, strict=True)), Fraction(0))


def root(square: Fraction) -> float:
    """The square may be far outside the range of floats."""
    half = (square.numerator.bit_length() - square.denominator.bit_length()) // 2
    return math.ldexp(math.sqrt(square / Fraction(4) ** half), half)


def length(vector: Sequence[Fraction]) -> float:
    return root(dot(vector, vector))


class Oracle:
    """The polynomial fit of y on x − origin."""

    def __init__(
        self, x: Sequence[float], y: Sequence[float], degree: int, origin: float = 0
    ) -> None:
        self.x, self.y = [Fraction(value) - Fraction(origin) for value in x], [*map(Fraction, y)]
        self.columns = [[value**k for value in self.x] for k in range(degree + 1)]
        self.inverse = _inverse([[dot(u, v) for v in self.columns] for u in self.columns])
        right = [dot(column, self.y) for column in self.columns]
        self.coef = [dot(row, right) for row in self.inverse]
        self.lengths = [*map(length, self.columns)]
        # Each of p sweeps over n rows rounds each entry a few times; so does forming the powers.
        self.rounding = 4 * (len(x) + degree) * (degree + 1) * UNIT_ROUNDOFF

    def residuals(self, coef: Sequence[float | Fraction]) -> list[Fraction]:
        exact = [Fraction(value) for value in coef]
        return [y - dot(exact, row) for y, *row in zip(self.y, *self.columns, strict=True)]

    @cached_property
    def misfit(self) -> float:
        return length(self.residuals(self.coef))

    @cached_property
    def sensitivities(self) -> list[float]:
        """How far each coefficient moves when y moves by one."""
        return [root(row[k]) for k, row in enumerate(self.inverse)]

    def condition(self, lengths: Sequence[float]) -> float:
        return sum(s * size for s, size in zip(self.sensitivities, lengths, strict=True))

    def bulk(self, lengths: Sequence[float]) -> float:
        """The size of all that is added up in a residual."""
        return length(self.y) + sum(
            abs(float(c)) * size for c, size in zip(self.coef, lengths, strict=True)
        )

    def _through_inverse(self, lengths: Sequence[float]) -> list[float]:
        return [float(dot([*map(abs, row)], [*map(Fraction, lengths)])) for row in self.inverse]

    def stable_bounds(self, lengths: Sequence[float] | None = None) -> list[float] | None:
        """The errors of a method that is exact for columns moved by `rounding` × these lengths."""
        lengths = lengths or self.lengths
        if self.rounding * self.condition(lengths) > REACH:
            return None
        pairs = zip(self.sensitivities, self._through_inverse(lengths), strict=True)
        return [2 * self.rounding * (s * self.bulk(lengths) + t * self.misfit) for s, t in pairs]

    def normwise_bounds(self, scales: Sequence[float]) -> list[float] | None:
        """For the SVD, which moves every column as far as the longest, after dividing by scales."""
        whole = math.hypot(
            *(size / scale for size, scale in zip(self.lengths, scales, strict=True))
        )
        return self.stable_bounds([whole * scale for scale in scales])

    def squared_bounds(self) -> list[float] | None:
        """For the normal equations, which move each entry of AᵀA and Aᵀy instead."""
        if self.rounding * self.condition(self.lengths) ** 2 > REACH:
            return None
        return [
            2 * self.rounding * t * self.bulk(self.lengths)
            for t in self._through_inverse(self.lengths)
        ]

    def errors(self, coef: Sequence[float]) -> list[float]:
        return [
            float(abs(Fraction(found) - true)) for found, true in zip(coef, self.coef, strict=True)
        ]


def share(errors: Sequence[float], bounds: Sequence[float]) -> float:
    """The largest error as a share of its bound: above 1 is a failure."""
    return max(e / b if b else math.inf if e else 0.0 for e, b in zip(errors, bounds, strict=True))
