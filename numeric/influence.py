"""What each row does to a fit. Every number has about 12 digits, however ill-conditioned x is."""

import math
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from numeric import student
from numeric.columns import Array, Floats, nearest, rational
from numeric.curve import Curve
from numeric.errors import FitError
from numeric.inputs import Data
from numeric.precisions import exact_weights
from numeric.solvers.balls import NEGLIGIBLE
from numeric.solvers.exact import Solution
from numeric.sums import Gram, nearest_root

CANCELLING = 0.1  # where less than this is left of 1 − h and of RSS, the row is done in rationals
BLURRED = 2.0**-16  # and below this, on exact sums: the filter's have too few digits to spare
AGREEMENT = 1e-9  # of sums over the rows with what they must be; they have 12 digits
RARE = 0.001  # the chance that normal errors make any row look far
DOMINANT = 0.9  # a leverage from which one row all but fixes the fit at its own x


class Influence(NamedTuple):
    """One entry for each row: NaN for a row that the fit left out, or where it is undefined.

    Attributes:
        residuals: y less the fitted value.
        leverage: h, the share of its fitted value that a row's own y decides.
        studentized: The residual in standard errors, as estimated from the other rows.
        cooks_distance: How far the coefficients move if the row is left out.
        leave_one_out: y less what the fit of the other rows predicts for it.
    """

    residuals: Floats
    leverage: Floats
    studentized: Floats
    cooks_distance: Floats
    leave_one_out: Floats


class FarRow(NamedTuple):
    """A row that stands out: by its `studentized` residual, or else by its `leverage`."""

    place: int
    studentized: float | None
    leverage: float


class _Shares(NamedTuple):
    """Of the usable rows."""

    residuals: Floats
    leverage: Floats
    rest: Floats  # 1 − h
    scaled: Floats  # the residuals, weighted, so that their squares add up to 1
    left: Floats  # the share of RSS that is left without the row


@np.errstate(all="ignore")
def influence(curve: Curve, data: Data) -> Influence:
    """Raises FitError unless the usable rows are those of the fit."""
    count, freedom = len(curve.model.fitted), curve.solution.freedom
    rows = data.rows_of(curve.solution.gram.n)
    residuals, leverage, rest, scaled, left = _shares(curve, rows)
    squares = scaled**2 * freedom / rest  # of the residuals in standard errors
    studentized = np.full(rows.rows, np.nan)
    if freedom > 1:
        studentized = scaled * np.sqrt((freedom - 1) / (rest * left))
    found = [
        residuals,
        leverage,
        studentized,
        squares * leverage / (count * rest),
        residuals / rest,
    ]
    if rows.rows == data.rows:
        return Influence(*found)
    whole = np.full((len(found), data.rows), np.nan)
    whole[:, data.usable()] = found
    return Influence(*whole)


def leave_one_out(curve: Curve, rows: Data) -> Floats:
    """That field of `Influence` alone, for complete data."""
    shares = _shares(curve, rows)
    return shares.residuals / shares.rest


@np.errstate(all="ignore")
def _shares(curve: Curve, rows: Data) -> _Shares:
    solution, width, roots = curve.solution, len(rows.model.x_names), rows.root_weights()
    if rows.rows != solution.gram.n:
        raise FitError(f"the fit was made on {solution.gram.n} rows, not these {rows.rows}")
    residuals = curve.residuals(rows.columns[: width + 1])
    leverage = curve.spreads(rows.columns[:width])
    leverage *= (roots / nearest_root(solution.gram[0, 0])) ** 2
    scaled = residuals * roots / nearest_root(solution.rss)
    squares = scaled**2
    is_same = abs(squares.sum() - 1) < AGREEMENT if solution.rss else not residuals.any()
    if not (is_same and abs(leverage.sum() / len(solution.model.fitted) - 1) < AGREEMENT):
        raise FitError("these are not the rows that the fit was made on, with their weights")

    rest = 1 - leverage
    left = np.subtract(1, squares / rest, out=squares)
    hard = np.flatnonzero((rest < CANCELLING) | (rest * left < CANCELLING))
    if len(hard):
        if min(rest[hard].min(), left[hard].min()) < BLURRED or not solution.rss:
            solution = Solution(Gram.of(rows), solution.coef)
        leverage[hard], rest[hard], left[hard], residuals[hard] = _exactly(solution, rows, hard)
        scaled = residuals * roots / nearest_root(solution.rss)
        rest[rest == 0] = np.nan  # without such a row, the others have no single fit
    return _Shares(residuals, leverage, rest, scaled, left)


def _exactly(solution: Solution, data: Data, places: Array) -> Floats:
    """For some rows: h, 1 − h, the share of RSS that is left without each, and the residual."""
    model, columns = solution.model, [column.part(places) for column in data.columns]
    values = [column.rationals() for column in columns[: len(model.x_names) + 1]]
    weights = columns[-1].rationals() if model.weighted else [fmpq(1)] * len(places)
    if model.absolute:
        weights = [*map(rational, exact_weights(columns[-1]))]
    terms = [[fmpq(1)] * len(places), *(list(values[j] ** k) for j, k in model.powers)]
    design = fmpq_mat(terms[model.fitted.start :]).transpose()
    fitted, solved = (design * solution.beta).entries(), (design * solution.inverse).tolist()
    slack = fmpq(0) if solution.close_inverse is None else NEGLIGIBLE
    found: list[tuple[float, ...]] = []
    for row, dual, weight, y, guess in zip(
        design.tolist(), solved, weights, values[-1], fitted, strict=True
    ):
        rest = 1 - weight * sum(a * b for a, b in zip(row, dual, strict=True))
        if rest <= slack:
            found.append((1.0, 0.0, math.nan, 0.0 if solution.coef is None else nearest(y - guess)))
            continue
        rss = solution.rss
        left = 1 - weight * (y - guess) ** 2 / (rest * rss) if rss else fmpq(1)
        found.append((*map(nearest, (1 - rest, rest, left if left > slack else 0, y - guess)),))
    return np.array(found).T


def far_row(curve: Curve, data: Data) -> FarRow | None:
    """The row that lies furthest from the rest, if one is further than chance or design explain."""
    solution = curve.solution
    n, count = solution.gram.n, len(solution.model.fitted)
    if solution.freedom < 2 or solution.coef is not None:
        return None
    try:
        found = influence(curve, data)
    except FitError:  # the residuals or weights lie beyond the floats
        return None
    sizes = np.nan_to_num(np.abs(found.studentized), nan=0.0, posinf=math.inf)
    worst, widest = int(sizes.argmax()), int(np.nanargmax(found.leverage))
    # Residuals that are only the rounding of y follow no normal law.
    is_noisy = solution.rss * 2**80 > solution.gram[-1, -1]
    # Among a few rows of round numbers, all but one may well lie on a line.
    is_telling = solution.freedom > 3 and is_noisy
    if is_telling and n * student.p_value(float(sizes[worst]), solution.freedom - 1) < RARE:
        return FarRow(worst, float(found.studentized[worst]), float(found.leverage[worst]))
    if found.leverage[widest] > max(DOMINANT, 3 * count / n):
        return FarRow(widest, None, float(found.leverage[widest]))
    return None
