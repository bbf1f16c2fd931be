"""Data of many shapes, and the two ways to fit it."""

import numpy as np

import numeric
from numeric.inputs import read_data
from numeric.solvers.filter import driver

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.sort(rng.lognormal(size=n)),
    "offset": lambda rng, n: 1.79e9 + rng.uniform(0, 1e4, n),
    "symmetric": lambda rng, n: np.linspace(-1, 1, n),
    "outlier": lambda rng, n: np.append(rng.normal(size=n - 1), 1e12),
    "wide": lambda rng, n: rng.normal(size=n) * 2.0 ** rng.integers(-1070, 10, n),
    "tiny": lambda rng, n: rng.normal(size=n) * 1e-160,
    "large": lambda rng, n: rng.normal(size=n) * 1e15,
    # Every product leaves the largest remainder that it can, and of one sign.
    "ties": lambda rng, n: 1 + 2.0**-25 * (2 * rng.integers(0, 2, n) + 1) + 2.0**-52,
    "nanoseconds": lambda rng, n: rng.integers(17 * 10**17, 18 * 10**17, n),
}


def filtered(x, y, degree=1, weights=None, intercept=True):
    answer = driver.solve(read_data(x, y, degree, weights, intercept, "drop", "s"))
    return None if answer is None else numeric.Fit(answer)


def summed(x, y, degree=1, **options):
    return numeric.Sums.of(x, y, degree, missing="drop", **options).fit()
