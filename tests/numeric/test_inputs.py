"""Every kind of column is read exactly, and every bad input is refused with its cause."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import numeric
from tests.numeric import oracle

pytestmark = pytest.mark.usefixtures("path")

X, Y = [1, 2, 4, 7], [1.5, 2.25, 5.5, 7.0]
BIG = [2**62 + v for v in X]
DAY = datetime(2026, 1, 1)
SECONDS = [20454 * 86400 + 86400 * v for v in X]  # 2026 starts on day 20454
DAYS = [DAY + timedelta(days=v) for v in X]
TENTHS = [Fraction(v, 10) for v in X]
STAMPS = np.array(BIG, "datetime64[ns]")


def assert_fits(fit, x, y=Y, **options):
    assert_array_equal(oracle.reported(fit), oracle.solve(x, y, **options).rounded())


@pytest.mark.parametrize("n", [5, 100])
@pytest.mark.parametrize("code", [*"?bBhHiIlLefdg", ">f8", ">i8"])
def test_every_numpy_type_with_all_its_bits(code, n):
    dtype, rng = np.dtype(code), np.random.default_rng(0)
    if dtype.kind == "f":
        x = (rng.normal(size=n).astype(dtype) / 3).astype(dtype)
    else:
        low, high = (0, 1) if code == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        x = np.array([low, high, *(high // k for k in range(2, n))], dtype)
    y, weights = x[::-1], np.arange(1, n + 1).astype(dtype)
    assert_fits(numeric.fit(x, y), x, y)
    assert_fits(numeric.fit(x, y, weights=weights), x, y, weights=weights)
    assert numeric.fit(x, 2 * np.array(oracle.exact(x))).predict(x).tolist() == pytest.approx(
        [2 * float(v) for v in x], rel=1e-13
    )


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (tuple(X), X),
        (range(4), [0, 1, 2, 3]),
        (np.array(X).reshape(4, 1), X),
        (np.repeat(np.array(X, float), 2)[::2], X),
        (np.frombuffer(b"." + np.array(X, float).tobytes(), offset=1), X),
        (np.array(BIG), BIG),
        ([*BIG[:3], 0.5], [*BIG[:3], 0.5]),
        ([2**63 + 1, -1, 2**64 + 3, 5], [2**63 + 1, -1, 2**64 + 3, 5]),
        ([np.int64(BIG[0]), np.float32(0.5), True, Decimal("0.1")], [BIG[0], 0.5, 1, TENTHS[0]]),
        (TENTHS, TENTHS),
        ([Decimal(v) / 10 for v in X], TENTHS),
        (dict(enumerate(BIG)).values(), BIG),
        (pd.Series(BIG, dtype="Int64"), BIG),
        (pd.Series(BIG, dtype="int64[pyarrow]"), BIG),
        (pd.Series(X, dtype="category"), X),
        (pd.Index(X), X),
        (pl.Series([Decimal(v) / 10 for v in X]), TENTHS),
        (pl.Series(BIG, dtype=pl.Int128), BIG),
        (DAYS, SECONDS),
        ([day.date() for day in DAYS], SECONDS),
        ([d.replace(hour=2, tzinfo=timezone(timedelta(hours=2))) for d in DAYS], SECONDS),
        (np.array(DAYS, "datetime64[D]"), SECONDS),
        (pd.Series(DAYS), SECONDS),
        (pd.Series(DAYS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), SECONDS),
        (pl.Series(DAYS).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"), SECONDS),
        (pl.Series(DAYS).dt.date(), SECONDS),
        (STAMPS, [Fraction(v, 10**9) for v in BIG]),
        (list(pd.Series(STAMPS)), [Fraction(v, 10**9) for v in BIG]),
        ([timedelta(minutes=v) for v in X], [60 * v for v in X]),
    ],
)
def test_columns_are_read_exactly(given, meant):
    assert_fits(numeric.fit(given, np.array(Y)), meant)
    assert_fits(numeric.fit(Y, given), Y, meant)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ([*Y, float("nan")], Y),
        ([*BIG, None], BIG),
        ([*BIG, float("nan")], BIG),
        ([*TENTHS, Decimal("NaN")], TENTHS),
        (np.ma.array([*BIG, 0], mask=[0, 0, 0, 0, 1]), BIG),
        (np.array([*DAYS, None], "datetime64[s]"), SECONDS),
        (np.ma.masked_greater([*Y, np.inf], 100), Y),
        (pd.Series([*BIG, None], dtype="Int64"), BIG),
        (pd.Series([*Y, None], dtype="Float64"), Y),
        (pd.Series([True, False, True, True, None], dtype="boolean"), [1, 0, 1, 1]),
        (pd.Series([*BIG, pd.NA], dtype=object), BIG),
        (pd.Series([*DAYS, None]), SECONDS),
        (pd.Series([*DAYS, None]).dt.tz_localize("UTC"), SECONDS),
        (pd.Series([*DAYS, None], dtype="timestamp[ns][pyarrow]"), SECONDS),
        (pl.Series([*BIG, None]), BIG),
        (pl.Series([True, False, True, True, None]), [1, 0, 1, 1]),
        (pl.Series([*DAYS, None]), SECONDS),
        (pa.array([*BIG, None]), BIG),
        ([*DAYS, None], SECONDS),
    ],
)
def test_a_missing_value_is_refused_or_dropped(given, meant):
    with pytest.raises(numeric.FitError, match="x contains NaN or a missing value at index 4"):
        numeric.fit(given, np.array([*Y, 9]))
    assert_fits(numeric.fit(given, [*Y, 9], missing="drop"), meant)
    fit = numeric.fit(given, [*Y, 9], weights=[1, 1, 1, 1, 0])
    assert_fits(fit, meant)
    assert fit.n == 4
    assert np.isnan(fit.predict(given)).tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
def test_tables_keep_their_names_and_each_column_its_type(table):
    fit = numeric.fit(table({"id": BIG, "mass": [0.5, 0.1, 0.3, 0.2]}), table({"cost": Y}))
    assert (fit.names, fit.model.y_name) == (("intercept", "id", "mass"), "cost")
    assert_fits(fit, list(zip(BIG, [0.5, 0.1, 0.3, 0.2], strict=True)))
    shuffled = table({"other": [0], "mass": [0.1], "id": [BIG[1]]})
    assert fit.predict(shuffled) == fit.predict([BIG[1], 0.1])
    with pytest.raises(numeric.FitError, match="x lacks id; it has mass"):
        fit.predict(table({"mass": [1]}))


def test_a_row_of_a_data_frame_is_matched_by_name():
    fit = numeric.fit({"a": [0, 1, 0], "b": [0, 0, 1]}, [0, 1, 10])
    assert fit.predict(pd.Series({"b": 2, "a": 3})) == 23


def test_times_are_counted_in_the_stated_unit():
    fit = numeric.fit(pd.Series(DAYS, name="when"), [2 * v for v in X], time_unit="D")
    assert fit.coef.tolist() == [-2 * 20454, 2]
    assert "when is in days since 1970-01-01 UTC" in fit.summary()
    assert fit.predict(date(2026, 1, 11)) == fit.predict(np.datetime64("2026-01-11T00", "ns")) == 20
    with pytest.raises(numeric.FitError, match="holds times"):
        numeric.fit(X, Y).predict(DAY)


CELSIUS, OTHER = np.random.default_rng(2).normal(15, 8, (2, 50))


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([], [], {}, "too few rows: the data is empty"),
        ([1], [1], {}, "too few rows: only 1 usable, for 2 coefficients"),
        (X, Y, {"weights": [0] * 4}, "too few rows"),
        (X, Y[:3], {}, "x and y differ in length: 4 and 3"),
        (X, Y, {"weights": [1]}, "x and weights differ in length"),
        (3.0, 4.0, {}, "x must have 1 or 2 dimensions, not 0"),
        (None, Y, {}, "x must have 1 or 2 dimensions"),
        (np.ones((4, 2, 2)), Y, {}, "not 3"),
        (np.ones((4, 0)), Y, {}, "x is empty"),
        (X, np.ones((4, 2)), {}, "y must be one column"),
        ([[1, 2], [3]], Y, {}, "the rows of x differ in length"),
        ([1, 2, "3", 4], Y, {}, "x contains '3' at index 2, which is not a real number"),
        (X, np.array(Y) * 1j, {}, "y contains 1.5j at index 0"),
        (pd.Series(list("abcd"), name="city"), Y, {}, "city contains 'a'"),
        ([1, 2, 3, Decimal("1e999999999")], Y, {}, "exponents stop at"),
        ([*DAYS[:3], 4], Y, {}, "x mixes times with 4"),
        (np.array(X, "timedelta64[M]"), Y, {}, "no fixed length"),
        (X, [1, 2, np.inf, 4], {"missing": "drop"}, "y contains infinity at index 2"),
        ([1, 2, Decimal("-inf"), 4], Y, {}, "x contains infinity at index 2"),
        (X, Y, {"weights": [1, np.nan, 1, 1]}, "weights contains NaN"),
        (X, Y, {"weights": [1, -np.inf, 1, 1]}, "weights contains infinity"),
        (np.array(Y), np.array(Y), {"weights": np.array([1, -1e-9, 1, 1])}, "negative at index 1"),
        (np.full(4, 0.1), np.array(Y), {}, "x is constant, so"),
        ([0, 0, 0, 0], Y, {"intercept": False}, "x is constant at zero"),
        (np.array([0.3, 0.1 + 0.2] * 2), np.array(Y), {}, "x is constant to within its rounding"),
        ([1, 1, 2, 2], Y, {"degree": 2}, "degree 2 needs 3 different values of x"),
        ({"a": X, "b": [5] * 4}, Y, {}, "b is constant, so the columns are linearly dependent"),
        ({"a": X, "b": Y, "c": [2 * v + 1 for v in X]}, Y, {}, "linearly dependent: a, c;"),
        ({"C": CELSIUS, "h": OTHER, "F": CELSIUS * 1.8 + 32}, OTHER**2, {}, "rounding: C, F;"),
        (np.float32([CELSIUS, OTHER, CELSIUS + 273.15]).T, OTHER**2, {}, "rounding: x1, x3;"),
        (np.array([CELSIUS, OTHER, CELSIUS - OTHER]).T, OTHER**2, {}, "dependent.*: x1, x2, x3"),
        ([0, 1e-300, 2e-300], [0, 1e300, 2e300], {}, "the coefficient of x overflows"),
        (pd.Series(X), pd.Series(Y, [3, 2, 1, 0]), {}, "pandas indexes"),
        ({"a": pd.Series(X, [4, 5, 6, 7])}, pd.Series(Y), {}, "pandas indexes"),
        (pd.DataFrame(np.ones((4, 2)), columns=["a", "a"]), Y, {}, "2 columns named a"),
        (np.ones((4, 501)), Y, {}, "the limit is 500"),
        (np.ones((4, 2)), Y, {"degree": 2}, "degree 2 needs one x column"),
        (X, Y, {"degree": 10**9}, "degree must be from 0 to 50"),
        (np.array(X), np.array(Y), {"degree": -1}, "degree must be from 0 to 50"),
        (np.array(X), np.array(Y), {"degree": 1.5}, "degree must be a whole number"),
        (np.array(X), np.array(Y), {"degree": True}, "degree must be a whole number"),
        (X, Y, {"degree": 0, "intercept": False}, "nothing to fit"),
        (X, Y, {"intercept": "no"}, "intercept must be True or False"),
        (X, Y, {"method": "lu"}, "method must be one of 'exact', 'sums'"),
        (X, Y, {"missing": "ignore"}, "missing must be one of"),
        (X, Y, {"time_unit": "Y"}, "time_unit must be one of"),
    ],
)
def test_bad_input_is_refused_with_its_cause(x, y, options, message):
    with pytest.raises(numeric.FitError, match=message):
        numeric.fit(x, y, **options)


@pytest.mark.parametrize(
    ("x", "degree"),
    [
        (np.array([CELSIUS * 1e-150, OTHER * 1e150]).T, 1),
        (np.array([CELSIUS, CELSIUS + 1e-11 * OTHER]).T, 1),
        (1000 + CELSIUS * 1e-6, 9),
        (1e15 + np.arange(50), 1),
        (np.full(50, 3.0), 0),
    ],
)
def test_awkward_but_informative_columns_are_fitted(x, degree):
    assert_fits(numeric.fit(x, OTHER**2, degree), x, OTHER**2, degree=degree)


def test_generators_are_read_like_lists():
    assert_fits(numeric.fit((v for v in BIG), map(float, Y)), BIG, Y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_keeps_big_integers_beside_floats(frame):
    fit = numeric.fit(frame({"a": BIG, "b": Y}), [1, 0, 0, 2])
    assert fit.names == ("intercept", "a", "b")
    assert_fits(fit, list(zip(BIG, Y, strict=True)), [1, 0, 0, 2])
    slopes = numeric.fit_many([0, 1], frame({"a": BIG, "b": [2.0**62] * 4})).coef[:, 1]
    assert slopes.tolist() == [-v for v in X]


@pytest.mark.parametrize(
    "times",
    [
        [datetime(3000, 1, 1), pd.Timestamp(1), datetime(2000, 1, 1)],
        [timedelta.max, timedelta(1), timedelta(2)],
    ],
)
def test_times_that_numpy_would_wrap_around_are_refused(times):
    with pytest.raises(numeric.FitError, match=r"x contains (3000-01-01|999999999 days)"):
        numeric.fit(times, [1, 2, 4])


def test_booleans_are_numbers_in_every_statistic():
    x, y = 2**60 + 7 * np.arange(100), np.arange(100) % 3 == 0
    truth = oracle.solve(x, y)
    assert numeric.fit(x, y).cov[0, 1] == float(truth.rss / truth.freedom * truth.inverse[0][1])


@pytest.mark.parametrize(("weight", "cause"), [(np.inf, "infinity"), (-1, "neg"), (np.nan, "NaN")])
def test_one_bad_weight_is_refused_on_a_perfect_line(weight, cause):
    x, weights = np.arange(5000.0), np.ones(5000)
    weights[1] = weight
    for fit, y in ((numeric.fit, 2 * x), (numeric.fit_many, [2 * x])):
        with pytest.raises(numeric.FitError, match=f"{cause}.* at index 1"):
            fit(x, y, weights=weights)


def test_one_row_can_make_the_columns_of_a_perfect_plane_dependent():
    x = np.random.default_rng(0).integers(0, 9, (5000, 2)).astype(float)
    x[1] = 2.0**70
    with pytest.raises(numeric.FitError, match="dependent to within their rounding"):
        numeric.fit(x, x.sum(axis=1))


def test_arrow_floats_with_nulls_keep_their_own_rounding():
    celsius = np.float32([3.1, 12.7, 18.4, 21.9, 30.2])
    gaps = np.arange(5) == 2
    table = pa.table({"C": pa.array(celsius, mask=gaps), "F": pa.array(celsius * 1.8, mask=gaps)})
    with pytest.raises(numeric.FitError, match="within their rounding: C, F"):
        numeric.fit(table, [5, 7, 8, 8, 11], missing="drop")
