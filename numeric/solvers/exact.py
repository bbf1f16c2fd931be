"""Solve the normal equations in rationals, and round each result once.

Error: none but that last rounding. (With more than 8 coefficients, what is rounded to give a
statistic may be 2⁻²⁵⁰ of its size off.) No data defeats it; a design that has no single answer,
or whose answer would only describe the rounding of its columns, is refused.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from numeric.columns import Floats, nearest, rational
from numeric.errors import FitError
from numeric.model import Model
from numeric.solvers import balls
from numeric.solvers.row import Statistics
from numeric.sums import Gram, nearest_root, root_exponent
from numeric.text import printable

NOISE = 2  # how many of a column's own roundings count as no information


class _SingularError(ArithmeticError):
    """The normal equations have no single solution."""


class Solution:
    """Everything that follows from a Gram matrix, for its best coefficients or for given ones."""

    def __init__(self, gram: Gram, coef: Sequence[float] | None = None) -> None:
        self.gram, self.coef, self.model = gram, coef, gram.model
        self.freedom = gram.n - len(gram.model.fitted)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solution, (self.gram, self.coef)

    def part(self, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
        entries, size = self.gram.entries, self.model.width + 1
        values = [entries[i * size + j] for i in rows for j in columns]
        return fmpq_mat(len(rows), len(columns), values)

    @cached_property
    def normal(self) -> fmpq_mat:
        return self.part(self.model.fitted, self.model.fitted)

    @cached_property
    def right(self) -> fmpq_mat:
        return self.part(self.model.fitted, [self.model.width])

    @cached_property
    def close_inverse(self) -> fmpq_mat | None:
        return balls.close_inverse(self.normal)

    @cached_property
    def inverse(self) -> fmpq_mat:
        if self.close_inverse is not None:
            return self.close_inverse
        normal = self.normal
        try:
            return normal.inv()
        except ZeroDivisionError:
            raise _SingularError from None

    @cached_property
    def beta(self) -> fmpq_mat:
        if self.coef is not None:
            return fmpq_mat([[rational(value)] for value in self.coef])
        if self.close_inverse is not None and self._decides(guess := self.inverse * self.right):
            return guess
        normal, right = self.normal, self.right
        try:
            return normal.solve(right)
        except ZeroDivisionError:
            raise _SingularError from None

    @cached_property
    def rss(self) -> fmpq:
        return self._loss(self.beta)

    @property
    def tss(self) -> fmpq:
        gram = self.gram
        return gram.covariance(-1, -1) * gram[0, 0] if self.model.intercept else gram[-1, -1]

    def _loss(self, beta: fmpq_mat) -> fmpq:
        return self.gram[-1, -1] + (beta.transpose() * (self.normal * beta - 2 * self.right))[0, 0]

    def _decides(self, guess: fmpq_mat) -> bool:
        """Whether coefficients from the close inverse round as the exact ones do."""
        loss, total = self._loss(guess), self.gram[-1, -1]
        if min(loss, self.tss - loss) <= balls.TOLERANCE * total:
            return False
        for i, value in enumerate(guess.entries()):
            unit = fmpq(2) ** (root_exponent(total / self.normal[i, i]) + 1)
            reach = 8 * guess.nrows() * balls.TOLERANCE * unit
            if abs(value) <= reach or nearest(value - reach) != nearest(value + reach):
                return False
        return True

    def covariance(self, factor: fmpq) -> float:
        """An entry of the coefficients' covariance, from that entry of the inverse."""
        return nearest(self.rss / self.freedom * factor) if self.freedom else math.nan

    def deviation(self, factor: fmpq) -> float:
        """The standard error of an estimate whose variance is `factor` residual variances."""
        return nearest_root(self.rss / self.freedom * factor) if self.freedom else math.nan

    def statistics(self) -> Statistics:
        r_squared = nearest(1 - self.rss / tss) if (tss := self.tss) else math.nan
        errors = [self.deviation(self.inverse[i, i]) for i in range(self.inverse.nrows())]
        return Statistics(nearest(self.rss), self.deviation(fmpq(1)), r_squared, np.array(errors))


class Answer(NamedTuple):
    """What a solver hands to `Fit`. Pickles hold these fields, in this order."""

    coef: Floats
    n: int  # the rows used
    model: Model
    source: Solution | Callable[[], Solution]
    certified: Floats | None = None  # the filter's row of results, if all of it is certain


def check_rows(n: int, model: Model) -> None:
    if n < (needed := len(model.fitted)):
        found = f"only {n} usable" if n else "the data is empty or has no usable row"
        wanted = "1 coefficient" if needed == 1 else f"{needed} coefficients"
        raise FitError(f"too few rows: {found}, for {wanted}")


def solve(gram: Gram) -> Answer:
    """The correctly rounded coefficients, or a FitError that says why there are none."""
    model, needed = gram.model, len(gram.model.fitted)
    check_rows(gram.n, model)
    solution = Solution(gram)
    if model.degree:
        _check_columns(solution)
    try:
        coef = [nearest(value) for value in solution.beta.entries()]
    except _SingularError:
        raise FitError(
            f"too few distinct values: degree {model.degree} needs {needed} different "
            f"{'' if model.intercept else 'nonzero '}values of {printable(model.x_names[0])}, "
            "or its powers are linearly dependent"
        ) from None
    for index, value in enumerate(coef):
        if math.isinf(value):
            raise FitError(
                f"the coefficient of {printable(model.term_names()[index])} overflows: "
                "it is too large for a float, so rescale x or y"
            )
    return Answer(np.array(coef), gram.n, model, solution)


def moments(gram: Gram) -> tuple[Any, ...]:
    """The fields of `Moments`."""
    if gram.model.width != 2:
        raise FitError(f"moments need one x column, not {len(gram.model.x_names)}")
    if not gram.n:
        raise FitError("too few rows: the data is empty or has no usable row")
    xx, yy, xy = gram.covariance(1, 1), gram.covariance(2, 2), gram.covariance(1, 2)
    rho = nearest_root(xy**2 / (xx * yy)) if xx and yy else math.nan
    if xy < 0:
        rho = -rho
    means = nearest(gram.mean(1)), nearest(gram.mean(2))
    return *means, nearest_root(xx), nearest_root(yy), nearest(xy), rho, gram.n


def _check_columns(solution: Solution) -> None:
    """Refuse columns that are constant or dependent, exactly or to within their rounding.

    Powers are left out of it: they are taken exactly, so they add no rounding.
    """
    gram, model = solution.gram, solution.model
    noise = [rational(NOISE * rounding) ** 2 for rounding in model.roundings]
    noise = [share * gram[j, j] for j, share in enumerate(noise, 1)]
    several = len(noise) > 1
    spreads = []
    for j, name in enumerate(model.x_names, 1):
        spread = gram[j, j] - gram[0, j] ** 2 / gram[0, 0] if model.intercept else gram[j, j]
        if spread <= noise[j - 1]:
            how = " to within its rounding" if spread else ""
            if not gram[j, j]:
                how = " at zero"
            effect = "the columns are linearly dependent" if several else "it gives no slope"
            raise FitError(f"{printable(name)} is constant{how}, so {effect}")
        spreads.append(spread)
    if not several:
        return

    first = 1 if model.intercept else 0
    try:
        # 1 / inverse[j, j] is what is left of column j once the others have explained it.
        shares = [solution.inverse[j, j] * size for j, size in enumerate(noise, first)]
    except _SingularError:
        relations = fmpq_mat(solution.normal.numer_denom()[0].nullspace()[0])
        worst, how = 0, ""
    else:
        if sum(shares) < 1:
            return
        relations, how = solution.inverse, " to within their rounding"
        worst = first + shares.index(max(shares))
    parts = [relations[j, worst] ** 2 * spread for j, spread in enumerate(spreads, first)]
    # In a relation that holds only roughly, every other column has some tiny part by chance.
    least = max(parts) * rational(max(model.roundings)) if how else 0
    names = [name for name, part in zip(model.x_names, parts, strict=True) if part > least]
    listed = printable(", ".join(names))
    raise FitError(f"columns are linearly dependent{how}: {listed}; leave one of them out")
