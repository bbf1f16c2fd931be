"""Student's t distribution, written here because importing scipy takes longer than a small fit."""

import math
from functools import lru_cache

import numpy as np

# The exp-sinh rule: ∫₀^∞ f(s) ds ≈ Σ weight·f(node), for a smooth f that decays on a scale near 1.
_STEPS = np.arange(-4 * 32, 4 * 32 + 1) / 32
_NODES = np.exp(np.pi / 2 * np.sinh(_STEPS))
_WEIGHTS = _NODES * np.pi / 2 * np.cosh(_STEPS) / 32


def _density(t: float, freedom: int) -> float:
    """Up to a constant factor."""
    return math.exp(-(freedom + 1) / 2 * math.log1p(t * t / freedom))


def _tail(t: float, freedom: int) -> float:
    """The integral of `_density` from t to infinity."""
    base = freedom + t * t
    scale = base / ((freedom + 1) * t + freedom)
    steps = scale * _NODES
    falls = np.exp(-(freedom + 1) / 2 * np.log1p(steps / base * (2 * t + steps)))
    return _density(t, freedom) * scale * float(falls @ _WEIGHTS)


def p_value(t: float, freedom: int) -> float:
    """The chance of a statistic at least this far from zero, to about 10⁻¹⁵·(1 + |ln p|) of itself.

    >>> round(p_value(1.0, 1), 14)
    0.5
    """
    if math.isnan(t) or not freedom:
        return math.nan
    return min(1.0, _tail(abs(t), freedom) / _tail(0, freedom)) if abs(t) < 1e100 else 0.0


@lru_cache(maxsize=256)
def critical(level: float, freedom: int) -> float:
    """The t for which the interval from −t to t has probability `level`."""
    if not freedom:
        return math.nan
    target, t = (1 - level) * _tail(0, freedom), 0.0
    # The tail is convex, so Newton's method climbs to the root from below.
    while (step := (_tail(t, freedom) - target) / _density(t, freedom)) > t * 2**-50:
        t += step
    return t
