"""Predictions and intervals have their promised digits."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import numeric
from numeric import curve, student
from tests.numeric import oracle

pytestmark = pytest.mark.usefixtures("path")

NOISE = np.random.default_rng(4).normal(size=(3, 30))
MILLISECONDS = 1_790_000_000_000 + 60_000 * np.arange(30)


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (MILLISECONDS, {"degree": 3}),
        (MILLISECONDS.astype(float), {"degree": 3, "intercept": False}),
        (2**63 + np.arange(30, dtype=np.uint64), {"degree": 2}),
        (np.array([Fraction(10**30 + k, 7) for k in range(30)]), {"degree": 2}),
        (NOISE[0], {"degree": 8}),
        (NOISE[0] * 1e-310, {"weights": np.full(30, 1e-300), "degree": 0}),
        (NOISE[0] * 5e307, {}),
        (np.array([NOISE[0], NOISE[0] + 1e-12 * NOISE[1]]).T, {}),
    ],
)
def test_predictions_keep_their_digits_where_the_coefficients_cancel(x, options):
    fit, truth = numeric.fit(x, NOISE[2], **options), oracle.solve(x, NOISE[2], **options)
    terms = np.array(oracle.design(x, fit.model.degree, fit.model.intercept))
    assert_allclose(fit.predict(x), (truth.coef @ terms).astype(float), rtol=1e-13)
    variances = (truth.inverse @ terms * terms).sum(axis=0) * truth.rss / truth.freedom
    low, high = fit.interval(x, "confidence")
    errors = (high - low) / 2 / student.critical(0.95, truth.freedom)
    assert_allclose(errors, [*map(oracle.nearest_root, variances)], rtol=1e-9)


KINDS = {
    "int": lambda v: np.array(v),
    "negative": lambda v: -np.array(v),
    "int16": lambda v: np.array(v, np.int16),
    "uint64": lambda v: np.array(v, np.uint64) + np.uint64(2**64 - 3000),
    "int64": lambda v: np.array(v) + (2**62 + 500),
    "float32": lambda v: np.array(v, np.float32),
    "subnormal": lambda v: np.array(v) * 5e-324,
    "long": lambda v: [10**400 * k for k in v],
    "decimal": lambda v: [Decimal(k) / 1000 for k in v],
    "tiny fraction": lambda v: [Fraction(k, 3 * 10**318) for k in v],
}


def values(truth, x, **options):
    return [*map(oracle.nearest, truth.coef @ np.array(oracle.design(x, **options)))]


@pytest.mark.parametrize("kind", KINDS)
def test_predict_has_its_digits_at_every_kind_of_number(kind):
    x = KINDS[kind]([2020, 2020, 2021, 2021, 2021])
    y = np.array([1, 1, 100, 100, 100]) * 2.0**-100
    assert_allclose(numeric.fit(x, y).predict(x), y, rtol=1e-13)


@pytest.mark.parametrize("stored", ["D", "s", "ns"])
@pytest.mark.parametrize("unit", ["W", "D", "s", "ns"])
def test_predict_has_its_digits_at_dates(stored, unit):
    ticks = np.array([2020, 2020, 2021, 2021, 2021]) + 2048 * 9
    x, y = ticks.astype(f"datetime64[{stored}]"), [1, 1, 100, 100, 100]
    assert_allclose(numeric.fit(x, y, time_unit=unit).predict(x), y, rtol=1e-13)


@given(
    st.sampled_from(["int", "negative", "uint64", "int64", "float32", "decimal"]),
    st.sampled_from([(1, 1), (2, 1), (5, 1), (1, 3)]),
    st.integers(0, 2**32),
)
def test_predict_has_its_digits_where_y_spans_many_sizes(kind, form, seed):
    (degree, columns), rng = form, np.random.default_rng(seed)
    x = np.column_stack([KINDS[kind]((2010 + rng.permutation(7)).tolist()) for _ in range(columns)])
    y = 10.0 ** rng.integers(0, 5, 7)
    if truth := oracle.solve(x, y, degree):
        found = numeric.fit(x, y, degree).predict(x)
        assert_allclose(found, values(truth, x, degree=degree), rtol=1e-13)


@pytest.mark.parametrize("long_doubles", [True, False])
def test_predict_has_its_digits_among_the_roots_of_a_high_degree(monkeypatch, long_doubles):
    if not long_doubles:
        monkeypatch.setattr(curve, "ROUNDOFF", {np.float64: 2.0**-53})
    rng = np.random.default_rng(0)
    # Short numbers keep the oracle quick.
    x, new = rng.permutation(np.arange(-30, 190))[:14] / 64, rng.uniform(-0.3, 2.9, 600)
    expected = values(oracle.solve(x, NOISE[0, :14], 12), new, degree=12)
    assert_allclose(numeric.fit(x, NOISE[0, :14], 12).predict(new), expected, rtol=1e-13)


def test_predict_has_its_digits_beyond_the_range_of_floats():
    line = numeric.fit([10**400, 2 * 10**400], [1e300, 2e300], intercept=False)
    assert line.predict(5) == float(Fraction(1e300) * 5 / 10**400)
