"""The coefficients that are corrected from a float solution are the exact ones, or none."""

import math
import pickle
import tracemalloc
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import numeric
from numeric.solvers.filter import driver, wide
from tests.numeric import oracle
from tests.numeric.solvers.filter.samples import SHAPES, summed


def is_deferred(fit):
    return callable(fit._certified)


@pytest.fixture(scope="module")
def narrow():
    """Take this path from three columns on, where the oracle is quick."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "MANY_COLUMNS", 3)
        yield


@given(
    st.lists(st.sampled_from(list(SHAPES)), min_size=3, max_size=5),
    st.sampled_from([1, 1e-3, 1e-6]),
    st.sampled_from([1e3, 1, 1e-9, 0]),
    st.tuples(st.sampled_from(["", "weights", "sigma"]), st.booleans(), st.integers(0, 2**32)),
)
def test_hard_data_get_the_oracles_answer(narrow, shapes, apart, noise, choices):
    (role, intercept, seed), n = choices, 11
    rng = np.random.default_rng(seed)
    x = np.column_stack([SHAPES[shape](rng, n) for shape in shapes]).astype(float)
    x[:, 1] = x[:, 0] + apart * x[:, 1]
    y = x @ (rng.normal(size=len(shapes)) / np.abs(x).max(axis=0))
    y += noise * rng.normal(size=n)
    given = rng.lognormal(size=n)
    weights = {"": None, "weights": given, "sigma": [1 / s**2 for s in oracle.exact(given)]}[role]
    data = numeric.inputs.read_data(
        x, y, 1, given if role == "weights" else None, intercept, "raise", "s",
        given if role == "sigma" else None,
    )  # fmt: skip
    if (answer := driver.solve(data)) and callable(answer.certified):
        truth = oracle.solve(x, y, weights=weights, intercept=intercept)
        assert answer.coef.tolist() == [*map(oracle.nearest, truth.coef)]
        summed(x, y, intercept=intercept, **({role: given} if role else {}))  # is not refused


@pytest.mark.parametrize("shape", ["normal", "sorted", "offset"])
@pytest.mark.parametrize("apart", [1, 1e-2])
def test_a_coefficient_steered_ever_closer_to_a_tie_is_never_misrounded(narrow, shape, apart):
    rng = np.random.default_rng(1)
    x = np.column_stack([SHAPES[shape](rng, 20) for _ in range(3)])
    x[:, 1] = x[:, 0] + apart * x[:, 1]
    # Two rows of tiny weight steer a coefficient, which is linear in their y, coarsely and finely.
    y, weights = (
        np.append(rng.normal(size=18), [0, 0]),
        np.append(np.ones(18), [2.0**-40, 2.0**-90]),
    )
    start, *pulls = (oracle.solve(x, v, 1, weights).coef for v in (y, *np.eye(20)[18:]))
    deferred = []
    for index, bits, side in product((0, 2), range(56, 120, 3), (-1, 1)):
        below = float(start[index])
        above = math.nextafter(below, math.inf)
        tie = (Fraction(below) + Fraction(above)) / 2
        gap = tie + side * abs(tie) / 2**bits - start[index]
        for row, pull in zip((18, 19), pulls, strict=True):
            y[row] = gap / pull[index]
            gap -= Fraction(y[row]) * pull[index]
        assert abs(gap) < abs(tie) / 2**bits
        fit = numeric.fit(x, y, weights=weights)
        assert fit.coef[index] == (above if side > 0 else below)
        deferred.append(is_deferred(fit))
    assert any(deferred)
    assert not all(deferred)


@pytest.mark.parametrize("columns", range(9, 14))  # each way that a tile can overhang
@pytest.mark.parametrize("kind", ["plain", "ones", "gaps", "ones, gaps", "integers", "float32"])
def test_every_result_is_that_of_the_exact_sums(narrow, monkeypatch, columns, kind):
    monkeypatch.setattr(wide, "CHUNK_VALUES", 5000)
    rng, n = np.random.default_rng(columns), 1500 + columns
    x = rng.normal(size=(n, 1)) + rng.normal(size=(n, columns)) + 10.0 ** (np.arange(columns) % 5)
    y, weights = x.sum(axis=1) + rng.normal(size=n), rng.uniform(1, 2, n)
    if "ones" in kind:
        x[:, 2] = 1
    if "gaps" in kind:
        x[7::7], weights[::5] = np.nan, 0
    x = x.astype({"integers": np.int32, "float32": np.float32}.get(kind, float))
    options = {"weights": weights, "intercept": kind != "ones, gaps"}
    slow = summed(x, y, **options)
    fast = numeric.fit(x, y, missing="drop" if "gaps" in kind else "raise", **options)
    assert is_deferred(fast)
    x[:], y[:], weights[:] = 0, 0, 0  # the statistics must not read the caller's arrays
    for fit in (pickle.loads(pickle.dumps(fast)), fast):
        assert_array_equal(oracle.reported(fit), oracle.reported(slow))
        assert (fit.n, fit.names) == (slow.n, slow.names)


def test_integers_that_floats_cannot_hold_are_not_rounded(narrow):
    rng = np.random.default_rng(2)
    x, y = rng.integers(-(2**62), 2**62, (9, 3)), rng.normal(size=9)
    assert oracle.reported(numeric.fit(x, y)) == oracle.solve(x, y).rounded()


def test_bad_data_are_refused_with_their_cause(narrow):
    x = np.random.default_rng(3).normal(size=(40, 4))
    with pytest.raises(numeric.FitError, match="dependent to within their rounding: x1, x5"):
        numeric.fit(np.float32(np.column_stack([x, 1e3 + x[:, 0] / 3])), x[::-1, 0])
    x[17, 2] = np.nan
    with pytest.raises(numeric.FitError, match=r"x3 contains NaN .* at index 17"):
        numeric.fit(x, np.arange(40))


def test_the_copy_of_a_hundred_columns_goes_once_the_statistics_are_known():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(6000, 1)) + 0.05 * rng.normal(size=(6000, 100))
    y = x @ rng.normal(size=100) + rng.normal(size=6000)
    tracemalloc.start()
    fit = numeric.fit(x, y)
    row = fit._certified()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < x.nbytes / 4
    assert_array_equal(row[:101], fit.coef)  # by the two proofs
