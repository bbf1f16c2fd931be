"""Least squares in Fractions alone, by Gram-Schmidt, sharing no code or method with the package."""

import math
from fractions import Fraction
from typing import NamedTuple


def exact(values):
    values = values.tolist() if hasattr(values, "tolist") else values
    return [Fraction(*value.as_integer_ratio()) for value in values]


def nearest(value):
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def nearest_root(value):
    """Bracket the root ever more tightly, until both ends round to one float."""
    bits = 64
    while True:
        low = Fraction(math.isqrt(math.floor(value * 4**bits)), 2**bits)
        if low * low == value or nearest(low) == nearest(low + Fraction(1, 2**bits)):
            return nearest(low)
        bits *= 2


def design(x, degree=1, intercept=True):
    """The columns of the design matrix."""
    columns = zip(*map(exact, x), strict=True) if hasattr(x[0], "__len__") else [exact(x)]
    powers = [[v**k for v in column] for column in columns for k in range(1, degree + 1)]
    return [[Fraction(1)] * len(x), *powers] if intercept else powers


class Truth(NamedTuple):
    coef: list
    inverse: list
    rss: Fraction
    tss: Fraction
    freedom: int

    def rounded(self):
        """The coefficients, standard errors, RSS, residual SD and R², each rounded once."""

        def deviation(factor):
            return nearest_root(self.rss / self.freedom * factor) if self.freedom else math.nan

        stderr = [deviation(row[i]) for i, row in enumerate(self.inverse)]
        r_squared = nearest(1 - self.rss / self.tss) if self.tss else math.nan
        return [*map(nearest, self.coef), *stderr, nearest(self.rss), deviation(1), r_squared]


def reported(fit):
    """The same numbers as `Truth.rounded`, from a fit."""
    return [*fit.coef, *fit.stderr, fit.rss, fit.residual_sd, fit.r_squared]


def solve(x, y, degree=1, weights=None, intercept=True):
    """The true solution, or None if there is no single one."""
    y = exact(y)
    weights = [1] * len(y) if weights is None else exact(weights)

    def dot(a, b):
        return sum(w * p * q for w, p, q in zip(weights, a, b, strict=True))

    def less(a, share, b):
        return [p - share * q for p, q in zip(a, b, strict=True)]

    columns = design(x, degree, intercept)
    count = len(columns)
    basis = []  # orthogonal columns, each with its recipe in the original ones and its square
    for index, column in enumerate([*columns, y]):
        recipe = [Fraction(1 if i == index else 0) for i in range(count)]
        for other, other_recipe, square in basis:
            share = dot(column, other) / square
            column, recipe = less(column, share, other), less(recipe, share, other_recipe)
        basis.append((column, recipe, dot(column, column)))
        if index < count and not basis[-1][2]:
            return None
    _, recipe, rss = basis.pop()
    inverse = [
        [sum(r[i] * r[j] / square for _, r, square in basis) for j in range(count)]
        for i in range(count)
    ]
    ones = [1] * len(y)
    beyond = ones  # what the columns leave of a constant
    for other, _, square in basis:
        beyond = less(beyond, dot(beyond, other) / square, other)
    centred = y if dot(beyond, beyond) else less(y, dot(y, ones) / sum(weights), ones)
    freedom = sum(w > 0 for w in weights) - count
    return Truth([-value for value in recipe], inverse, rss, dot(centred, centred), freedom)


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def residuals(x, y, truth, **terms):
    rows = zip(*design(x, **terms), strict=True)
    return [value - dot(row, truth.coef) for row, value in zip(rows, exact(y), strict=True)]


def influence(x, y, weights, **terms):
    """The fields of `Influence`, each from its definition: by fitting again without the row."""
    n, w = len(y), exact(weights)
    whole = solve(x, y, weights=w, **terms)
    rows, e = [*zip(*design(x, **terms), strict=True)], residuals(x, y, whole, **terms)
    found = []
    for i in range(n):
        rest = solve(x, y, weights=[*w[:i], 0, *w[i + 1 :]], **terms)
        others = residuals(x, y, rest, **terms)
        leverage = w[i] * dot(rows[i], [dot(rows[i], line) for line in whole.inverse])
        spread = 1 / w[i] + dot(rows[i], [dot(rows[i], line) for line in rest.inverse])
        size = nearest_root(others[i] ** 2 / (rest.rss / rest.freedom * spread))
        moved = dot(w, [(a - b) ** 2 for a, b in zip(e, others, strict=True)])
        cook = moved / (len(whole.coef) * whole.rss / whole.freedom)
        found.append([e[i], leverage, math.copysign(size, others[i]), cook, others[i]])
    return [[*map(nearest, field)] for field in zip(*found, strict=True)]


def sandwich(x, y, weights, errors, clusters=None, **terms):
    """The standard errors: each row's pull on a coefficient, summed by cluster and squared."""
    n, w = len(y), exact(weights)
    truth = solve(x, y, weights=w, **terms)
    rows, e = [*zip(*design(x, **terms), strict=True)], residuals(x, y, truth, **terms)
    labels = [*range(n)] if clusters is None else list(clusters)
    pulls = {label: [0] * len(truth.coef) for label in labels}
    for row, weight, residual, label in zip(rows, w, e, labels, strict=True):
        solved = [weight * dot(row, line) for line in truth.inverse]
        if errors == "hc3":
            residual /= 1 - dot(row, solved)
        pulls[label] = [a + b * residual for a, b in zip(pulls[label], solved, strict=True)]
    count = len(pulls)
    factor = 1 if errors == "hc3" else Fraction(count * (n - 1), (count - 1) * truth.freedom)
    return [nearest_root(factor * dot(p, p)) for p in zip(*pulls.values(), strict=True)]
