"""Every kind of column is read exactly."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import numeric
from numeric.columns import Column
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


def test_arrow_floats_with_nulls_keep_their_own_rounding():
    celsius = np.float32([3.1, 12.7, 18.4, 21.9, 30.2])
    gaps = np.arange(5) == 2
    table = pa.table({"C": pa.array(celsius, mask=gaps), "F": pa.array(celsius * 1.8, mask=gaps)})
    with pytest.raises(numeric.FitError, match="within their rounding: C, F"):
        numeric.fit(table, [5, 7, 8, 8, 11], missing="drop")


@pytest.mark.parametrize("bits", [70, 130, 1100])
def test_long_integers(bits):
    rng = Random(bits)
    x, y = ([rng.randrange(-(2**bits), 2**bits) for _ in range(150)] for _ in range(2))
    scale = Fraction(1, 2 ** min(bits, 600))
    columns = [Column("", np.array(whole, object), scale=scale) for whole in (x, y)]
    expected = oracle.solve(*([v * scale for v in whole] for whole in (x, y)))
    assert_array_equal(oracle.reported(numeric.fit(*columns)), expected.rounded())
    centre = (x[0] + Fraction(4, 3)) * scale
    for kind in (np.float64, np.longdouble):
        margin = Fraction(*np.finfo(kind).eps.as_integer_ratio()) * 5 / 2  # five roundings
        for whole, found in zip(x, columns[0].minus(centre, kind), strict=True):
            exact = whole * scale - centre
            assert abs(Fraction(*found.as_integer_ratio()) - exact) <= margin * abs(exact)
