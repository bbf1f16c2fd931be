"""Data on which floats fail, as (x, y, degree)."""

import numpy as np

_rng = np.random.default_rng(11)
_noise, _steps = _rng.normal(size=14), np.sort(_rng.uniform(0, 60, 14))
_near = _rng.normal(size=14)

HARD = {
    "cubic on timestamps": (1.79e9 + _steps, _noise + _steps**2 / 100, 3),
    "nanoseconds": (1_790_000_000 * 10**9 + (_steps * 10).astype(int), _noise, 2),
    "a close fit": (_steps, 1e9 + 1e6 * _steps + 1e-5 * _noise, 1),
    "a far x": (np.append(_steps[1:], 1e12), _noise, 1),
    "a far y": (_steps, np.append(_noise[1:], -1e11), 1),
    "near twins": (np.column_stack([_near, _near + 1e-11 * _steps**2, 1e7 + _steps]), _noise, 1),
    "tiny": (_steps * 1e-60, _noise * 1e-120, 2),
    "ten columns": (1e6 + _rng.normal(size=(14, 10)), _noise, 1),
}
WEIGHTS = {"unweighted": None, "weighted": 10 ** _rng.uniform(-2, 2, 14)}
DIGITS = 1e-12


def ordinary(n=60):
    """x, y with unequal variances, weights and clusters."""
    rng = np.random.default_rng(3)
    x = rng.normal(size=(n, 3))
    y = x @ [1, -0.5, 0] + 2 + rng.normal(size=n) * (1 + x[:, 0] ** 2)
    return x, y, rng.uniform(1, 3, n), rng.integers(0, 9, n)
