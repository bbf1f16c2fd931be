"""The weight 1/σ² of a measurement, as two floats.

Exact reciprocals would give sums whose denominators grow with every row. The pair is within
2⁻¹⁰⁰ of the true weight, and depends only on the value of σ.
"""

from fractions import Fraction

import numpy as np

from numeric.columns import Column, Floats, quotient_pairs

ERROR = 2.0**-100
RANGE = 1e100  # σ lies within this factor of 1, so that no step below leaves the normal floats


def reciprocal_squares(sigma: Column) -> tuple[Floats, Floats]:
    """The weights' nearest floats, or nearly, and what those lack."""
    values = sigma.values
    if sigma.scale != 1 or values.dtype.kind != "f":
        distinct, places = np.unique(values, return_inverse=True)
        tops, bottom = sigma._replace(values=distinct).integers()
        high, low = quotient_pairs(tops.tolist(), bottom)
        high, low = high[places], low[places]
    else:
        high, low = values.astype(np.float64), np.zeros(len(values))
    square, square_low = two_product(high, high)
    weight = 1 / square
    one, one_low = two_product(weight, square)
    rest = weight * ((1 - one) - one_low - weight * (square_low + 2 * high * low))
    # A far smaller remainder is below the pair's error, and would only lengthen the sums.
    rest[np.abs(rest) < weight * 2.0**-110] = 0
    return weight, rest


def exact_weights(sigma: Column) -> list[Fraction]:
    pairs = zip(*reciprocal_squares(sigma), strict=True)
    return [Fraction(high) + Fraction(low) for high, low in pairs]


def two_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """a·b and its rounding error, by Dekker's method."""
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def _halves(values: Floats) -> tuple[Floats, Floats]:
    stretched = values * (2.0**27 + 1)
    high = stretched - (stretched - values)
    return high, values - high
