"""Large systems, against FLINT's exact inverse."""

from itertools import islice

import numpy as np
import pytest
from flint import fmpq_mat

import numeric
from numeric.columns import nearest
from numeric.solvers.exact import Solution
from numeric.solvers.refining import WHITE, Refiner, whitener
from tests.numeric import samples

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 22)) * 10.0 ** RNG.integers(-9, 9, 22)
Y = RNG.normal(size=60)


def system(x, y, degree=1, **options):
    return Solution(numeric.Sums.of(x, y, degree, **options)._gram)


@pytest.mark.parametrize("intercept", [True, False])
def test_every_bound_holds(intercept):
    solution = system(X + 1e3 * X[0], Y * 1e40, intercept=intercept)
    refiner, inverse = Refiner(solution.normal), solution.normal.inv()
    assert refiner.floor > 0
    assert all(inverse[j, j] <= bound for j, bound in enumerate(refiner.inverse_bounds()))
    exact = (inverse * solution.right).entries()
    for values, errors in islice(refiner.approach(solution.right), 5):
        assert all(abs(a - b) <= error for a, b, error in zip(values, exact, errors, strict=True))
    assert all(error < abs(value) / 2**100 for value, error in zip(exact, errors, strict=True))


def test_a_zero_among_many_coefficients_is_zero():
    x, y = np.vstack([X, X]), np.append(Y, Y)
    x[60:, 7] *= -1
    solution = system(x, y)
    exact = [*map(nearest, solution.normal.solve(solution.right).entries())]
    assert numeric.fit(x, y).coef.tolist() == exact
    assert exact[8] == 0


def test_many_columns_are_still_refused_by_name():
    for last, how in ((2 * X[:, 4], ""), (np.float32(X[:, 4]), " to within their rounding")):
        with pytest.raises(numeric.FitError, match=f"dependent{how}: x5, x23;"):
            numeric.fit({f"x{j}": c for j, c in enumerate([*X.T, last], 1)}, Y)


@pytest.mark.parametrize("data", [*samples.HARD.values(), (X, Y, 1), (np.arange(60), Y, 30)])
def test_a_whitener_whitens(data):
    gram = system(*data).normal
    white = whitener(gram)
    excess = white * gram * white.transpose() - fmpq_mat(np.eye(gram.nrows(), dtype=int).tolist())
    assert np.linalg.norm([*map(nearest, excess.entries())]) < WHITE
