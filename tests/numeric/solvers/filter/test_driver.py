"""The filter answers on ordinary data, however it is laid out, and its answer is the exact one."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numeric
from numeric.inputs import read_data
from numeric.solvers.filter import driver, feeding
from tests.numeric import oracle
from tests.numeric.solvers.filter.samples import SHAPES, filtered, summed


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
    close = x.sum(axis=1) + 1e-6 * y  # which takes a pilot fit
    assert_array_equal(oracle.reported(filtered(x, close)), oracle.reported(summed(x, close)))
    x[:, 30] += 1e6
    for weights in (None, rng.random(1500)):
        expected = oracle.reported(summed(x, y, weights=weights))
        assert_array_equal(oracle.reported(filtered(x, y, weights=weights)), expected)


def test_a_column_of_ones_in_an_array_becomes_the_intercept():
    x, y = np.random.default_rng(12).normal(size=(2, 20))
    design = np.column_stack([x, np.ones(20)])
    expected = oracle.solve(design, y, intercept=False).rounded()
    assert oracle.reported(filtered(design, y)) == expected


@pytest.mark.parametrize("stray", [0, 2.0**-30])
def test_a_long_perfect_line_is_checked_in_every_row(stray):
    x = np.arange(500_000.0)
    y = 3 + 2 * x
    y[1] += stray
    assert_array_equal(oracle.reported(filtered(x, y)), oracle.reported(summed(x, y)))


@pytest.mark.parametrize("layout", ["C", "F", "strided", "float32", "gaps", "times"])
def test_threads_chunks_and_row_order_change_nothing(monkeypatch, layout):
    monkeypatch.setattr(feeding, "THREAD_PRODUCTS", 2**12)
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
        monkeypatch.setattr(feeding, "cores", lambda threads=threads: threads)
        order = rng.permutation(len(y))
        fit = numeric.fit(arrange(x[order]), y[order], weights=weights[order], missing=missing)
        assert fit._certified is not None
        assert_array_equal(oracle.reported(fit), oracle.reported(expected))
        assert (fit.n, fit.summary()) == (expected.n, expected.summary())


@pytest.mark.parametrize("kind", [*"bBhHiIlLqQefd?", ">f8", ">i8", ">u2"])
def test_every_type_and_direction_is_read_exactly(kind):
    rng = np.random.default_rng(4)
    x = np.frombuffer(b"." + rng.bytes(8 * 3 * 1100), "u8", offset=1).reshape(-1, 3)
    x = (
        x % 3 == 0
        if kind == "?"
        else (rng.normal(size=x.shape) if np.dtype(kind).kind == "f" else x)
    )
    x, y = x.astype(kind, copy=False)[::-1], rng.integers(-99, 99, 1100, np.int8)
    for columns in (x, x[:, 1], {"a": x[:, 0].copy(), "b": rng.normal(size=1100)}):
        assert_array_equal(
            oracle.reported(filtered(columns, y)), oracle.reported(summed(columns, y))
        )
        assert numeric.fit(columns, y)._certified is not None


@pytest.mark.parametrize("degree", [1, 3])
def test_the_filter_takes_known_errors(degree):
    x, y, sigma = np.random.default_rng(9).uniform(0.2, 3, (3, 9000))
    fast = numeric.fit(x, y, degree, sigma=sigma)
    slow = summed(x, y, degree, sigma=sigma)
    assert fast._certified is not None
    assert_array_equal(oracle.reported(fast), oracle.reported(slow))
    assert fast.aic == pytest.approx(slow.aic, rel=1e-13)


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
