"""Solve the normal equations in rationals, and round each result once.

Error: none but that last rounding. (With more than 8 coefficients, what is rounded to give a
statistic may be 2⁻²⁵⁰ of its size off.) No data defeats it; a design that has no single answer,
or whose answer would only describe the rounding of its columns, is refused.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from operator import le, mul
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from numeric import precisions
from numeric.columns import nearest, rational
from numeric.errors import FitError
from numeric.inputs import Data
from numeric.solvers import balls
from numeric.solvers.answer import NOISE, Answer, check_rows
from numeric.solvers.row import Statistics
from numeric.sums import Gram, nearest_root, root_exponent
from numeric.text import printable

if TYPE_CHECKING:
    from numeric.solvers.refining import Refiner

MANY_TERMS = 20  # past this, refinement is quicker than an inverse
MOST_STEPS = 100  # of it. Only a tie needs more: a zero is within the floats' underflow by then


class _SingularError(ArithmeticError):
    """The normal equations have no single solution."""


class Sandwich(NamedTuple):
    """A covariance of the coefficients that was estimated from the residuals."""

    errors: str  # "hc1", "hc3" or "clustered"
    clusters: int
    entries: tuple[fmpq, ...]  # row by row


class Solution:
    """Everything that follows from a Gram matrix, for its best coefficients or for given ones."""

    def __init__(
        self, gram: Gram, coef: Sequence[float] | None = None, sandwich: Sandwich | None = None
    ) -> None:
        self.gram, self.coef, self.sandwich, self.model = gram, coef, sandwich, gram.model
        self.freedom = gram.n - len(gram.model.fitted)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solution, (self.gram, self.coef, self.sandwich)

    def with_sandwich(self, sandwich: Sandwich) -> "Solution":
        other = Solution(self.gram, self.coef, sandwich)
        solved = vars(self).keys() & {"normal", "close_inverse", "inverse", "beta", "rss"}
        vars(other).update({name: vars(self)[name] for name in solved})
        return other

    def part(self, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
        entries, size = self.gram.entries, self.model.width + 1
        lines = (entries[i * size : (i + 1) * size] for i in rows)
        values = [line[j] for line in lines for j in columns]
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
    def refiner(self) -> "Refiner | None":
        """None unless the system is large, and floats can show that it has one solution."""
        if len(self.model.fitted) <= MANY_TERMS:
            return None
        from numeric.solvers.refining import Refiner

        refiner = Refiner(self.normal)
        return refiner if refiner.floor > 0 else None

    def inverse_bounds(self) -> list[fmpq]:
        """The diagonal of the inverse or, where that is much quicker, upper bounds on it."""
        if self.refiner:
            return self.refiner.inverse_bounds()
        return [self.inverse[j, j] for j in range(len(self.model.fitted))]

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
        if (guess := self._close_beta()) is not None:
            loss, total = self._loss(guess), self.gram[-1, -1]
            if min(loss, self.tss - loss) > balls.TOLERANCE * total:  # neither may be zero
                return guess
        normal, right = self.normal, self.right
        try:
            return normal.solve(right)
        except ZeroDivisionError:
            raise _SingularError from None

    @cached_property
    def rss(self) -> fmpq:
        return self._loss(self.beta)

    @cached_property
    def constant(self) -> fmpq_mat | None:
        """The coefficients that give 1 in every row, to within the columns' rounding, if any do."""
        gram, model = self.gram, self.model
        for term in model.fitted:
            if gram[term, term] == gram[0, term] == gram[0, 0]:
                return fmpq_mat([[1 if other == term else 0] for other in model.fitted])
        sums = self.part(model.fitted, [0])
        mix = self.inverse * sums
        slack = fmpq(0) if self.close_inverse is None else balls.NEGLIGIBLE * gram[0, 0]
        if len(model.x_names) > 1:
            slack += sum(
                size * part**2 for size, part in zip(_noise(gram), mix.entries(), strict=True)
            )
        return mix if gram[0, 0] - (sums.transpose() * mix)[0, 0] <= slack else None

    @property
    def is_centred(self) -> bool:
        """Whether the model holds a constant, so that its sums of squares are about the mean."""
        return self.model.intercept or self.constant is not None

    @property
    def tss(self) -> fmpq:
        gram = self.gram
        return gram[-1, -1] - gram[0, -1] ** 2 / gram[0, 0] if self.is_centred else gram[-1, -1]

    @property
    def adjusted_r_squared(self) -> float:
        if not (self.freedom and (tss := self.tss)):
            return math.nan
        total_freedom = self.gram.n - 1 if self.is_centred else self.gram.n
        return nearest(1 - self.rss / tss * fmpq(total_freedom, self.freedom))

    @property
    def aic(self) -> float:
        """NaN if the sums lack the logarithms of the weights, as those of version 0.1.0 do."""
        n, logs = self.gram.n, self.gram.log_weights if self.model.weighted else 0.0
        if logs is None:
            return math.nan
        if not self.rss:
            return -math.inf
        exponent = 2 * root_exponent(self.rss / n)  # RSS itself may lie beyond the floats
        share = nearest(self.rss / n / fmpq(2) ** exponent)
        log_variance = math.log(share) + exponent * math.log(2)
        return n * (math.log(2 * math.pi) + log_variance + 1) - logs + 2 * len(self.model.fitted)

    @property
    def error_freedom(self) -> float:
        """The degrees of freedom of the standard errors: infinite where σ is known."""
        if self.sandwich:
            return self.sandwich.clusters - 1 if self.sandwich.clusters else self.freedom
        return math.inf if self.model.absolute else self.freedom

    @cached_property
    def variance(self) -> fmpq | None:
        """Of an observation of weight 1; None if there is no row to spare for estimating it."""
        if self.model.absolute:
            return fmpq(1)
        return self.rss / self.freedom if self.freedom else None

    @cached_property
    def covariance(self) -> fmpq_mat | None:
        """Of the coefficients."""
        if self.sandwich:
            return fmpq_mat(len(self.model.fitted), len(self.model.fitted), self.sandwich.entries)
        return None if self.variance is None else self.inverse * self.variance

    def reach(self, share: fmpq) -> list[fmpq]:
        """How far each coefficient can move if each weight changes by at most a small share."""
        squares = (bound * self.rss for bound in self.inverse_bounds())
        return [4 * share * fmpq(2) ** root_exponent(s) if s else fmpq(0) for s in squares]

    def _loss(self, beta: fmpq_mat) -> fmpq:
        return self.gram[-1, -1] + (beta.transpose() * (self.normal * beta - 2 * self.right))[0, 0]

    def _close_beta(self) -> fmpq_mat | None:
        """Coefficients that are all but exact and round as the exact ones do, if any are found."""
        count, total = len(self.model.fitted), self.gram[-1, -1]
        if count <= balls.FEW or not (self.refiner or self.close_inverse is not None):
            return None
        units = (fmpq(2) ** (root_exponent(total / self.normal[i, i]) + 1) for i in range(count))
        limits = [8 * count * balls.TOLERANCE * unit for unit in units]
        tries: Iterable[tuple[list[fmpq], list[fmpq]]]
        if self.refiner:
            tries = islice(self.refiner.approach(self.right), MOST_STEPS)
        else:
            tries = [((self.inverse * self.right).entries(), limits)]
        for values, errors in tries:
            pairs = [*zip(values, errors, strict=True)]
            if all(map(le, errors, limits)) and all(rounds_alike(*pair) for pair in pairs):
                return fmpq_mat([[value if abs(value) > error else 0] for value, error in pairs])
        return None

    def deviation(self, factor: fmpq) -> float:
        """The standard error of an estimate whose variance is `factor` times `variance`."""
        return math.nan if self.variance is None else nearest_root(self.variance * factor)

    def statistics(self) -> Statistics:
        r_squared = nearest(1 - self.rss / tss) if (tss := self.tss) else math.nan
        residual_sd = nearest_root(self.rss / self.freedom) if self.freedom else math.nan
        count = len(self.model.fitted)
        if self.sandwich:
            errors = [*map(nearest_root, self.sandwich.entries[:: count + 1])]
        else:
            errors = [self.deviation(self.inverse[i, i]) for i in range(count)]
        return Statistics(nearest(self.rss), residual_sd, r_squared, np.array(errors))


def rounds_alike(value: fmpq, reach: fmpq) -> bool:
    """Whether all numbers within `reach` of a value have the same nearest float."""
    return nearest(value - reach) == nearest(value + reach)


def solve_data(data: Data) -> Answer:
    """As `solve`. The weights of known errors are taken exactly where that could matter."""
    answer = solve(Gram.of(data))
    if data.model.absolute:
        solution = answer.source
        reaches = solution.reach(rational(precisions.ERROR))
        if not all(map(rounds_alike, solution.beta.entries(), reaches)):
            return solve(Gram.of_true_weights(data))
    return answer


def solve(gram: Gram) -> Answer:
    """The correctly rounded coefficients, or a FitError that says why there are none."""
    if len(gram.model.x_names) > 1 and gram.n:
        gram = _with_own_intercept(gram)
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


def _with_own_intercept(gram: Gram) -> Gram:
    """Let a column of ones stand for the intercept."""
    model = gram.model
    for j in range(1, model.width):
        if gram[j, j] == gram[0, j] == gram[0, 0]:
            return replace(gram, model=model.with_constant(j - 1))
    return gram


def _noise(gram: Gram) -> list[fmpq]:
    """For each column of x, the sum of squares that its rounding could account for."""
    roundings = enumerate(gram.model.roundings, 1)
    return [_squared_noise(rounding) * gram[j, j] for j, rounding in roundings]


@cache
def _squared_noise(rounding: float) -> fmpq:
    return rational(NOISE * rounding) ** 2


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
    noise = _noise(gram)
    several = len(noise) > 1
    spreads = []
    for j, name in enumerate(model.x_names, 1):
        spread = gram[j, j] - gram[0, j] ** 2 / gram[0, 0] if model.intercept else gram[j, j]
        if spread <= noise[j - 1]:
            how = " to within its rounding" if spread else ""
            if not gram[j, j]:
                how = " at zero"
            effect = "the columns are linearly dependent" if several else "it gives no slope"
            if several and not how:
                effect += "; leave it out, or pass intercept=False to let it be the intercept"
            raise FitError(f"{printable(name)} is constant{how}, so {effect}")
        spreads.append(spread)
    if not several:
        return

    first = 1 if model.intercept else 0
    if solution.refiner and sum(map(mul, solution.inverse_bounds()[first:], noise)) < 1:
        return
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
    listed, advice = printable(", ".join(names)), "leave one of them out"
    if model.intercept and not how and relations[0, 0]:
        advice += ", or pass intercept=False, since together they make a constant"
    raise FitError(f"columns are linearly dependent{how}: {listed}; {advice}")
