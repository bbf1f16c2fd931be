"""Solve enclosed sums in double-double, and keep the answer only if its rounding is certain.

docs/reference/exact-solver.md proves the bounds, and uses the same letters.
"""

import math

from numeric.columns import Floats
from numeric.solvers.filter import (
    ADDITIONS,
    ALL,
    COEFFICIENTS,
    COUNTS,
    DEEP,
    NEXT_PILOT,
    NOTHING,
    PILOT,
    RANK,
    ROWS,
    SHIFT,
    SIGMA,
    SIZES,
)
from numeric.solvers.filter.blocks import Shape, is_sloped
from numeric.solvers.filter.bounds import pilot_error, relative_error
from numeric.solvers.filter.double import (
    Pair,
    add,
    divide,
    get,
    increase,
    inner,
    multiply,
    negate,
    put,
    root,
    rough_product,
)
from numeric.solvers.row import places

inner(places)
inner(pilot_error)
inner(relative_error)

FACTORS, CARRIED, SWAYS = -3, -2, -1  # the rows that follow the Gram matrix in the bordered one
SAFETY = 4  # covers every second-order term, and the rounding of the bounds themselves
CLOSE_FIT = 2.0**26  # past this ratio of s² to RSS it pays to subtract a pilot fit from y
VERY_CLOSE_FIT = 2.0**56  # and past this, to do so in three floats


@inner
def _border(shape: Shape, traits: Floats, plan: Floats, totals: Floats, matrix: Floats) -> None:
    """Copy the Gram matrix, and append two columns v for each coefficient vᵀβ that is wanted.

    The first picks a coefficient of the shifted terms; the second, one in the caller's own x.
    """
    degree, size = shape[1], totals.shape[2]
    last = size - 1
    matrix.fill(0.0)
    for a in range(size):
        for b in range(a, size):
            if degree > 1 and b < last:
                put(totals, a, b, get(totals, (a + b) // 2, (a + b + 1) // 2))
            put(matrix, a, b, get(totals, a, b))
    gain = (1.0, 0.0)
    for a in range(last):
        column = size + 2 * a + 1
        matrix[0, a, column - 1] = 1.0
        if a:
            own = a - 1 if degree == 1 else 0
            gain = multiply((traits[own, 0], traits[own, 1]), (1.0, 0.0) if degree == 1 else gain)
        power, binomial = (1.0, 0.0), 1.0
        for b in range(a, last if degree > 1 or a == 0 else a + 1):
            if b > a and degree == 1:
                power = (-plan[SHIFT, b], 0.0)
            elif b > a:
                power, binomial = multiply(power, (-plan[SHIFT, 1], 0.0)), binomial * b / (b - a)
            entry = multiply(multiply(power, (binomial, 0.0)), gain)
            put(matrix, b, column, entry)
            increase(matrix, last, column, multiply(entry, (-plan[PILOT, b], 0.0)))
            matrix[0, CARRIED, column] += abs(entry[0] * plan[PILOT, b])


@inner
def _subtract(pairs: Floats, target: int, row: int, factor: Pair, start: int, stop: int) -> None:
    """Take `factor` times one row from another, between two columns."""
    a_high, a_low = pairs[0, row, start:stop], pairs[1, row, start:stop]
    high, low = pairs[0, target, start:stop], pairs[1, target, start:stop]
    for i in range(len(high)):
        product = rough_product((-factor[0], -factor[1]), (a_high[i], a_low[i]))
        high[i], low[i] = add((high[i], low[i]), product)


@inner
def _eliminate(matrix: Floats, first: int, size: int) -> None:
    """Cholesky steps, which leave RSS and each −vᵀβ in y's row, and each vᵀG⁻¹v below it."""
    for k in range(first, size - 1):
        stop = size + 2 * (k + 1)  # the rest of this row is still zero
        scale = divide((1.0, 0.0), root(get(matrix, k, k)))
        for j in range(k, stop):
            entry = multiply(get(matrix, k, j), scale)
            put(matrix, k, j, entry)
            if j >= size:
                increase(matrix, FACTORS, j, multiply(entry, entry))
        for i in range(k + 1, size):
            _subtract(matrix, i, k, get(matrix, k, i), i, stop)


@inner
def _note_sways(matrix: Floats, totals: Floats, first: int, size: int) -> None:
    """Bound σ = Σ dⱼ·|(G⁻¹v)ⱼ| for each v: how far an error in G carries to that coefficient."""
    sways = matrix[0, SWAYS]
    for k in range(first, size - 1):
        row, reach = matrix[0, k], 0.0
        for j in range(first, k + 1):
            reach += math.sqrt(totals[0, SIZES, j]) * abs(row[size + 2 * j])
        for j in range(k + 1):
            sways[size + 2 * j + 1] += reach * abs(row[size + 2 * j + 1])


@inner
def _explained(matrix: Floats, plan: Floats, last: int) -> Pair:
    """TSS − RSS, with the pilot fit put back."""
    total = (0.0, 0.0)
    for k in range(1, last):
        part = get(matrix, k, last)
        for j in range(k, last):
            if plan[PILOT, j]:
                part = add(part, multiply(get(matrix, k, j), (plan[PILOT, j], 0.0)))
        total = add(total, multiply(part, part))
    return total


@inner
def _beyond_columns(matrix: Floats, last: int) -> float:
    """The sum of squares that the columns leave of a constant, which was not fitted."""
    left = get(matrix, 0, 0)
    for k in range(1, last):
        part = divide(get(matrix, 0, k), get(matrix, k, k))
        _subtract(matrix, 0, k, part, k + 1, last)
        left = add(left, negate(multiply(part, part)))
    return left[0]


@inner
def _settle(results: Floats, index: int, value: Pair, error: float) -> bool:
    """Write a value, and say whether all numbers within `error` of it round to the same float."""
    high, low = value
    reach = SAFETY * abs(error)
    results[index] = 0.0 if abs(high) <= reach else high
    alike = high + (low + reach) == high and high + (low - reach) == high
    return alike and 2.0**-900 < abs(high) < math.inf


@inner
def certify(
    shape: Shape, traits: Floats, plan: Floats, totals: Floats, matrix: Floats, results: Floats
) -> int:
    """Write the coefficients and their `Statistics`, and say how much of that is certain.

    `traits` has a row for each column of x: the pair 1/scale, and the noise of its rounding.
    """
    columns, degree, first, weighting = shape
    size = totals.shape[2]
    last, count, rows = size - 1, size - 1 - first, totals[0, COUNTS, ROWS]
    _border(shape, traits, plan, totals, matrix)
    _eliminate(matrix, first, size)
    _note_sways(matrix, totals, first, size)

    epsilon = relative_error(degree, size, rows, totals[0, COUNTS, ADDITIONS])
    d_0, d_y = math.sqrt(totals[0, SIZES, 0]), math.sqrt(totals[0, SIZES, last])
    kappa, s, whole_y, noise, largest = 0.0, d_y, d_y, 0.0, d_y
    for j in range(first, last):
        d, factor = math.sqrt(totals[0, SIZES, j]), matrix[0, FACTORS, size + 2 * j]
        kappa += d * math.sqrt(factor)
        s += d * abs(matrix[0, last, size + 2 * j])
        whole_y += d * abs(plan[PILOT, j]) if j else 0.0
        largest += d
        if 1 <= j <= columns:
            noise += factor * (traits[j - 1, 2] * (d + abs(plan[SHIFT, j]) * d_0)) ** 2
    constant, is_deep = d_0 * abs(plan[PILOT, 0]), plan[PILOT, DEEP] != 0 or not is_sloped(plan)
    y_error = pilot_error(degree, size, is_deep, whole_y, constant)

    rss, ess = get(matrix, last, last), _explained(matrix, plan, last)
    rss_error = epsilon * s * s + y_error * (2 * math.sqrt(rss[0]) + y_error)
    tss_error = epsilon * (whole_y * (1 + d_0 / math.sqrt(totals[0, 0, 0]))) ** 2
    sd = root(divide(rss, (rows - count, 0.0)))
    r_squared = divide(ess, add(ess, rss))
    ess_error = 2 * r_squared[0] * (tss_error + rss_error) / ess[0]
    at = places(count)
    coefficients, statistics = True, _settle(results, at.rss, rss, rss_error)
    statistics &= _settle(results, at.residual_sd, sd, sd[0] * rss_error / rss[0])
    statistics &= _settle(results, at.r_squared, r_squared, ess_error)
    if first:  # Columns that may hold a constant make R² centred: the exact sums must judge.
        doubt = epsilon * (d_0 + kappa * math.sqrt(totals[0, 0, 0])) ** 2 + noise * totals[0, 0, 0]
        statistics &= _beyond_columns(matrix, last) > SAFETY * doubt
    for j in range(first, last):
        column = size + 2 * j + 1
        spread, sway = root(get(matrix, FACTORS, column)), matrix[0, SWAYS, column]
        error = epsilon * (sway * s + matrix[0, CARRIED, column]) + spread[0] * y_error
        coefficients &= _settle(results, j - first, negate(get(matrix, last, column)), error)
        stderr, share = spread, epsilon * (sway / spread[0]) ** 2
        if weighting != SIGMA:
            stderr, share = multiply(sd, spread), share + rss_error / rss[0]
        statistics &= _settle(results, at.stderr + j - first, stderr, stderr[0] * share)

    # Columns that come near a refusal are for the exact sums to judge.
    sound = epsilon * kappa * kappa < 2.0**-20 and noise < 0.5 and largest < 2.0**270
    pilot = sound and (s * s > CLOSE_FIT * rss[0] or not (coefficients and statistics))
    for j in range(first, last):
        plan[NEXT_PILOT, j] = plan[PILOT, j] - (matrix[0, last, size + 2 * j] if pilot else 0.0)
    plan[NEXT_PILOT, DEEP] = 0.0 if (s + whole_y + constant) ** 2 < VERY_CLOSE_FIT * rss[0] else 1.0
    if not sound:
        return NOTHING
    if not coefficients:
        return RANK
    return ALL if statistics else COEFFICIENTS


@inner
def certify_moments(plan: Floats, totals: Floats, results: Floats) -> bool:
    """Write the `Moments` of a line that had no pilot slope, and say whether all are certain."""
    weight = get(totals, 0, 0)
    epsilon = relative_error(1, 3, totals[0, COUNTS, ROWS], totals[0, COUNTS, ADDITIONS])
    x, y = divide(get(totals, 0, 1), weight), divide(get(totals, 0, 2), weight)
    xx, xy, yy = _covariance(totals, 1, 1), _covariance(totals, 1, 2), _covariance(totals, 2, 2)
    d_0 = math.sqrt(totals[0, SIZES, 0] / weight[0])
    s_x = d_0 * (math.sqrt(totals[0, SIZES, 1] / weight[0]) + abs(x[0]) * d_0)
    s_y = d_0 * (math.sqrt(totals[0, SIZES, 2] / weight[0]) + abs(y[0]) * d_0)
    x_share, y_share = 2 * epsilon * s_x * s_x / xx[0], 2 * epsilon * s_y * s_y / yy[0]
    x, y = add(x, (plan[SHIFT, 1], 0.0)), add(y, (plan[PILOT, 0], 0.0))
    sigma_x, sigma_y = root(xx), root(yy)
    certain = max(s_x, s_y, d_0) < 2.0**200 and 2.0**200 > weight[0] > 2.0**-200
    for index, (value, error) in enumerate(
        (
            (x, epsilon * (s_x + abs(x[0]))),
            (y, epsilon * (s_y + abs(y[0]))),
            (sigma_x, sigma_x[0] * x_share),
            (sigma_y, sigma_y[0] * y_share),
            (xy, 2 * epsilon * s_x * s_y),
            (divide(xy, multiply(sigma_x, sigma_y)), x_share + y_share),
        )
    ):
        certain &= _settle(results, index, value, error)
    return bool(certain)


@inner
def _covariance(totals: Floats, a: int, b: int) -> Pair:
    weight = get(totals, 0, 0)
    centre = multiply(divide(get(totals, 0, a), weight), get(totals, 0, b))
    return divide(add(get(totals, a, b), negate(centre)), weight)
