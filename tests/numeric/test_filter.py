"""The filter's enclosure holds, it answers on ordinary data, and its answer is the exact one."""

import math
import tracemalloc
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import numeric
from numeric.inputs import read_data
from numeric.solvers.filter import COUNTS, PILOT, SHIFT, SIZES, driver, feeding
from tests.numeric import oracle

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


@pytest.fixture(scope="module", autouse=True)
def kernels():
    return driver.loader.load()


def filtered(x, y, degree=1, weights=None, intercept=True):
    answer = driver.solve(read_data(x, y, degree, weights, intercept, "drop", "s"))
    return answer and numeric.Fit(answer)


def summed(x, y, degree=1, **options):
    return numeric.Sums.of(x, y, degree, missing="drop", **options).fit()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("degree", "weighted"), [(1, False), (1, True), (4, True)])
def test_the_sums_lie_within_the_proved_bound(kernels, shape, degree, weighted):
    from numeric.solvers.filter.enclose import pilot_error, relative_error

    rng, n, size = np.random.default_rng(degree), kernels.BLOCK + 77, degree + 2
    x, weights = SHAPES[shape](rng, n), rng.lognormal(size=n) if weighted else np.ones(n)
    plan, totals = np.zeros((3, size)), np.zeros((2, size + 2, size))
    if weighted:
        plan[SHIFT, 1], plan[PILOT, :2] = x[n // 3], (0.1, 0.7)
    y = 0.7 * x + 0.1 - 0.7 * plan[SHIFT, 1]
    y = y.astype(float)
    table = feeding.convert([x, y, weights][: 2 + weighted], 1)
    kernels.add_rows(table, (1, degree, 0), plan, totals)

    t = np.array(oracle.exact(x)) - Fraction(plan[SHIFT, 1])
    residual = np.array(oracle.exact(y)) - Fraction(plan[PILOT, 0]) - Fraction(plan[PILOT, 1]) * t
    terms, w = [*(t**k for k in range(degree + 1)), residual], np.array(oracle.exact(weights))
    d = np.sqrt(totals[0, SIZES])
    epsilon = relative_error(degree, size, *totals[0, COUNTS, :2])
    slips = np.zeros(size)
    slips[-1] = pilot_error(degree, size) * (d[-1] + plan[PILOT, 1] * d[1])
    for a in range(size):
        for b in {a, min(a + 1, size - 1), size - 1}:
            error = sum(oracle.exact(totals[:, a, b])) - np.dot(w * terms[a], terms[b])
            assert abs(error) <= epsilon * d[a] * d[b] + slips[a] * d[b] + slips[b] * d[a]


@given(
    st.sampled_from(list(SHAPES)),
    st.sampled_from([(1, 1), (1, 1), (2, 1), (5, 1), (1, 2), (1, 6)]),
    st.sampled_from([9, 33, 300, 1025, 9000]),
    st.sampled_from([1e3, 1, 1e-6, 1e-12, 0]),
    st.tuples(st.booleans(), st.booleans(), st.integers(0, 2**32)),
)
def test_the_filter_abstains_or_agrees_with_the_exact_sums(shape, form, n, noise, choices):
    (degree, columns), (weighted, intercept, seed) = form, choices
    rng = np.random.default_rng(seed)
    x = np.column_stack([SHAPES[shape](rng, n) for _ in range(columns)])
    y = x @ rng.normal(size=columns) + rng.integers(2)
    y += noise * np.abs(y).mean() * rng.normal(size=n)
    options = {"weights": rng.lognormal(size=n) if weighted else None, "intercept": intercept}
    if fast := filtered(x, y, degree, **options):
        assert_array_equal(oracle.reported(fast), oracle.reported(summed(x, y, degree, **options)))


@pytest.mark.parametrize("shape", ["normal", "sorted", "offset", "nanoseconds"])
@pytest.mark.parametrize("degree", [1, 4])
def test_a_coefficient_steered_ever_closer_to_a_tie_is_never_misrounded(shape, degree):
    rng = np.random.default_rng(degree)
    x, y = SHAPES[shape](rng, 20), np.append(rng.normal(size=18), [0, 0])
    # Two rows of tiny weight steer a coefficient, which is linear in their y, coarsely and finely.
    weights = np.append(np.ones(18), [2.0**-40, 2.0**-90])
    start, *pulls = (oracle.solve(x, v, degree, weights).coef for v in (y, *np.eye(20)[18:]))
    answers = []
    for index, bits, side in product({0, degree}, range(56, 130, 3), (-1, 1)):
        below = float(start[index])
        above = math.nextafter(below, math.inf)
        tie = (Fraction(below) + Fraction(above)) / 2
        gap = tie + side * abs(tie) / 2**bits - start[index]
        for row, pull in zip((18, 19), pulls, strict=True):
            y[row] = gap / pull[index]
            gap -= Fraction(y[row]) * pull[index]
        assert abs(gap) < abs(tie) / 2**bits
        if fast := filtered(x, y, degree, weights):
            assert fast.coef[index] == (above if side > 0 else below)
        answers.append(bool(fast))
    assert any(answers)
    assert not all(answers)


@pytest.mark.parametrize("shape", ["normal", "sorted", "offset", "symmetric", "nanoseconds"])
@pytest.mark.parametrize(("degree", "noise"), [(1, 1), (1, 1e-7), (1, 0), (3, 1), (3, 1e-6)])
def test_the_filter_answers_on_ordinary_data(shape, degree, noise):
    rng = np.random.default_rng(5)
    x = SHAPES[shape](rng, 12_000)
    y = 0.7 + 0.3 * (x - x.mean()) / x.std() + noise * rng.normal(size=len(x))
    fast, slow = filtered(x, y, degree), summed(x, y, degree)
    assert fast._certified is not None
    assert_array_equal(oracle.reported(fast), oracle.reported(slow))
    assert_array_equal(fast.interval(x[:50]), slow.interval(x[:50]))
    assert (abs(fast.cov - slow.cov) <= 2.0**-52 * np.outer(slow.stderr, slow.stderr)).all()


@pytest.mark.parametrize(("degree", "n"), [(10, 900), (13, 900), (10, 25_000), (12, 25_000)])
def test_a_second_pilot_certifies_most_fits_of_high_degree(degree, n):
    x, *noises = np.random.default_rng(degree).uniform(0, 10, (7, n))
    ys = [np.sin(x) + noise / 30 for noise in noises]
    answered = [(fast, y) for y in ys if (fast := filtered(x, y, degree))]
    assert len(answered) > len(ys) / 2
    fast, y = answered[0]
    expected = oracle.reported(summed(x, y, degree))
    x[:] = y[:] = 0  # statistics that wait to be asked for must not read the caller's arrays
    assert_array_equal(oracle.reported(fast), expected)


def test_a_plane_of_several_bands_of_columns_agrees_with_the_exact_sums():
    rng = np.random.default_rng(11)
    x, y = rng.normal(size=(1500, 50)), rng.normal(size=1500)
    x[:, 30] += 1e6
    for weights in (None, rng.random(1500)):
        expected = oracle.reported(summed(x, y, weights=weights))
        assert_array_equal(oracle.reported(filtered(x, y, weights=weights)), expected)


@pytest.mark.parametrize("stray", [0, 2.0**-30])
def test_a_long_perfect_line_is_checked_in_every_row(stray):
    x = np.arange(500_000.0)
    y = 3 + 2 * x
    y[1] += stray
    assert_array_equal(oracle.reported(filtered(x, y)), oracle.reported(summed(x, y)))


@pytest.mark.parametrize("column", [0, 1])
def test_a_value_beyond_an_earlier_blocks_bound_is_noticed(column):
    data = np.random.default_rng(8).normal(size=(2, 9000))
    data[column, 5001] = -300
    fit = numeric.fit(*data)
    assert fit._certified is not None
    assert_array_equal(oracle.reported(fit), oracle.reported(summed(*data)))
    data[column, 5001] = np.nan
    with pytest.raises(numeric.FitError, match=r"contains NaN .* at index 5001"):
        numeric.fit(*data)


@pytest.mark.parametrize("layout", ["C", "F", "strided", "float32", "gaps", "times"])
def test_threads_chunks_and_row_order_change_nothing(kernels, monkeypatch, layout):
    monkeypatch.setattr(driver, "THREAD_PRODUCTS", 2**12)
    monkeypatch.setattr(driver, "CHUNK_VALUES", 2**13)
    rng = np.random.default_rng(6)
    x, weights = rng.normal(size=(9001, 4)) + np.array([0, 1, 1e3, -1e5]), rng.uniform(1, 2, 9001)
    y = x.sum(axis=1) + rng.normal(size=9001)
    if layout == "gaps":
        y[::7], weights[::5], x[::5, 0] = np.nan, 0, np.inf
    arrange = {
        "F": np.asfortranarray,
        "strided": lambda x: x[:, ::2],
        "float32": np.float32,
        "times": lambda x: (x[:, 0] * 1e16).astype("datetime64[ns]"),
    }.get(layout, np.asarray)
    expected = summed(arrange(x), y, weights=weights)
    missing = "drop" if layout == "gaps" else "raise"
    for threads in (1, 2, 5):
        monkeypatch.setattr(kernels, "THREADS", threads)
        order = rng.permutation(len(y))
        fit = numeric.fit(arrange(x[order]), y[order], weights=weights[order], missing=missing)
        assert fit._certified is not None
        assert_array_equal(oracle.reported(fit), oracle.reported(expected))
        assert (fit.n, fit.summary()) == (expected.n, expected.summary())


@pytest.mark.parametrize("shape", ["normal", "sorted", "offset", "large", "nanoseconds"])
def test_the_filter_answers_for_moments(monkeypatch, shape):
    rng = np.random.default_rng(7)
    x, y, weights = SHAPES[shape](rng, 40_000), rng.normal(size=40_000), rng.random(40_000)
    fast = driver.moments(read_data(x, y, 1, weights, True, "raise", "s"))
    monkeypatch.setattr(driver, "moments", lambda data: None)
    assert fast == numeric.moments(x, y, weights=weights)


@pytest.mark.parametrize("noise", [1, 0])
def test_extra_memory_is_far_below_the_data(noise):
    x = np.arange(4e6)
    y = 2 * x + noise * np.sin(x)
    weights = x + 1
    weights.setflags(write=False)  # as pandas hands them over; some of numpy copies such arrays
    tracemalloc.start()
    numeric.fit(x, y).summary()
    numeric.fit(x, y, weights=weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4
