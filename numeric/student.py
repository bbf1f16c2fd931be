"""The t and F distributions, here because importing scipy takes longer than a small fit.

With infinite degrees of freedom, they are the normal distribution and χ² over its own degrees.
"""

import math
from functools import lru_cache

import numpy as np
from flint import arb, ctx

# The exp-sinh rule: ∫₀^∞ f(s) ds ≈ Σ weight·f(node), for a smooth f that decays on a scale near 1.
_STEPS = np.arange(-4 * 32, 4 * 32 + 1) / 32
_NODES = np.exp(np.pi / 2 * np.sinh(_STEPS))
_WEIGHTS = _NODES * np.pi / 2 * np.cosh(_STEPS) / 32


def _density(t: float, freedom: float) -> float:
    """Up to a constant factor."""
    if freedom == math.inf:
        return math.exp(-t * t / 2)
    return math.exp(-(freedom + 1) / 2 * math.log1p(t * t / freedom))


def _tail(t: float, freedom: float) -> float:
    """The integral of `_density` from t to infinity."""
    if freedom == math.inf:
        return math.erfc(t / math.sqrt(2)) * math.sqrt(math.pi / 2)
    base = freedom + t * t
    scale = base / ((freedom + 1) * t + freedom)
    steps = scale * _NODES
    falls = np.exp(-(freedom + 1) / 2 * np.log1p(steps / base * (2 * t + steps)))
    return _density(t, freedom) * scale * float(falls @ _WEIGHTS)


def p_value(t: float, freedom: float) -> float:
    """The chance of a statistic at least this far from zero, to about 10⁻¹⁵·(1 + |ln p|) of itself.

    >>> round(p_value(1.0, 1), 14)
    0.5
    """
    if math.isnan(t) or not freedom:
        return math.nan
    return min(1.0, _tail(abs(t), freedom) / _tail(0, freedom)) if abs(t) < 1e100 else 0.0


def f_p_value(f: float, count: int, freedom: float) -> float:
    """The chance of an F at least this large, with `count` restrictions; to its last digit or two.

    >>> f_p_value(3.0, 2, 2)
    0.25
    """
    if math.isnan(f) or not freedom:
        return math.nan
    if f <= 0 or f == math.inf:
        return 1.0 if f <= 0 else 0.0
    precision = 128
    while True:
        with ctx.workprec(precision):
            half, total = arb(count) / 2, count * arb(f)
            if freedom == math.inf:
                tail = (total / 2).gamma_upper(half, regularized=1)
            else:
                share = freedom / (freedom + total)
                tail = share.beta_lower(arb(freedom) / 2, half, regularized=1)
            if tail.rel_accuracy_bits() > 60 or abs(tail) < arb(2) ** -1100:
                return max(0.0, float(tail))
        precision *= 2


@lru_cache(maxsize=256)
def critical(level: float, freedom: float) -> float:
    """The t for which the interval from −t to t has probability `level`."""
    if not freedom:
        return math.nan
    target, t = (1 - level) * _tail(0, freedom), 0.0
    # The tail is convex, so Newton's method climbs to the root from below.
    while (step := (_tail(t, freedom) - target) / _density(t, freedom)) > t * 2**-50:
        t += step
    return t
