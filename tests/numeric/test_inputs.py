"""Every bad input is refused with its cause."""

import tracemalloc
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import numeric
from tests.numeric import oracle

pytestmark = pytest.mark.usefixtures("path")

X, Y = [1, 2, 4, 7], [1.5, 2.25, 5.5, 7.0]

DAY = datetime(2026, 1, 1)

DAYS = [DAY + timedelta(days=v) for v in X]


def assert_fits(fit, x, y=Y, **options):
    assert_array_equal(oracle.reported(fit), oracle.solve(x, y, **options).rounded())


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
        (pd.Series(list("a123"), name="city"), Y, {}, "city contains 'a'"),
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
        (np.ones((2, 4)), Y, {}, "x has 2 rows and 4 columns.*transpose it"),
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


NAME = "a\x1b]0;b\x07\n"


@pytest.mark.parametrize(
    "call",
    [
        lambda: numeric.fit({NAME: [1, 2]}, Y),
        lambda: numeric.fit({NAME: [1, 2, None, 3]}, Y),
        lambda: numeric.fit(X, pd.Series([1, 2, np.inf, 3], name=NAME)),
        lambda: numeric.fit({NAME: list("abc1")}, Y),
        lambda: numeric.fit({NAME: 3}, Y),
        lambda: numeric.fit({NAME: [X, X]}, Y),
        lambda: numeric.fit({NAME: [1] * 4}, Y),
        lambda: numeric.fit({NAME: X, "b": X}, Y),
        lambda: numeric.fit({NAME: [1, 1, 2, 2]}, Y, 2),
        lambda: numeric.fit({NAME: [0, 1e-300]}, [0, 1e300]),
        lambda: numeric.fit(pd.DataFrame(np.ones((4, 2)), columns=[NAME] * 2), Y),
        lambda: numeric.fit({NAME: X}, Y).predict({"b" + NAME: 1}),
        lambda: numeric.fit({NAME: X}, Y).predict(DAY),
        lambda: numeric.Sums.of({NAME: X}, Y) + numeric.Sums.of(X, Y),
    ],
)
def test_no_message_holds_a_control_character(call):
    with pytest.raises(numeric.FitError, match=r"a\\x1b") as caught:
        call()
    assert str(caught.value).isprintable()


WIDE = np.zeros((2, 200_000))
PLANE = numeric.fit([[0, 0], [1, 0], [0, 1]], [1, 3, 4])


@pytest.mark.parametrize(
    "kind", [np.asarray, pd.DataFrame, da.from_array, lambda a: a.astype("U1")]
)
@pytest.mark.parametrize(
    "call",
    [
        lambda wide: numeric.fit(wide, WIDE[0]),
        lambda wide: numeric.fit([1, 2], wide),
        lambda wide: numeric.Sums.of([1, 2], [1, 2], weights=wide),
        lambda wide: numeric.moments(wide, [1, 2]),
        lambda wide: numeric.plot(PLANE, wide, WIDE[0]),
    ],
)
def test_a_transposed_table_is_refused_in_little_memory(kind, call):
    wide = kind(WIDE)
    tracemalloc.start()
    with pytest.raises(numeric.FitError, match=r"200000.*transpose it"):
        call(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * WIDE.nbytes


ODDITIES = [
    None, "text", b"ab", 3, -1, 10**5000, np.nan, 1j, object(), len, int, {1, 2}, {}, [], [[]], (),
    {"a": {}}, {"a": None}, [{}] * 4, [X, None], [[1, [2]]] * 4, [None] * 4, [10**5000, 1, 2, 3],
    np.array(X), np.ones((4, 0)), np.ones((0, 4)), np.array(3), np.zeros(4, "V3"), np.ma.masked,
    np.zeros(4, "f8,U1"), np.zeros((4, 2), "f8,f8"), np.ma.masked_all(4, "f8,f8"),
    np.array(["a"] * 4),
    np.ma.masked_all(4, "U1"), np.zeros(4, "M8"), np.zeros(4, "m8"), np.datetime64("NaT"),
    [np.timedelta64(1, "M"), np.timedelta64(1, "s")] * 2,
    [np.datetime64(1, "Y"), np.datetime64(1, "as")] * 2,
    [datetime.min.replace(tzinfo=timezone(timedelta(hours=5)))] * 4, [DAY.time()] * 4,
    [Decimal("sNaN")] * 4, [float] * 4, pd.NA, pd.NaT, pd.DataFrame(), pd.Series([X] * 4),
    pd.period_range("2020", periods=4), pd.cut(X, 2), pd.MultiIndex.from_arrays([X, X]),
    pd.Series(X).groupby(X), pd.DataFrame({"a": X}).rolling(2), pl.LazyFrame({"a": X}), pl.col("a"),
    pl.DataFrame(), pl.Series([X] * 4), pl.Series([{"a": 1}] * 4), pl.Series([None] * 4),
    pa.array([X] * 4), pa.scalar(1), pa.array([None] * 4), sparse.eye(4), da.ones(()),
    da.ones((4, 1, 1)), da.ones(4), {"a": da.ones(4), "b": 1},
]  # fmt: skip


@pytest.mark.parametrize("odd", ODDITIES, ids=lambda odd: type(odd).__name__)
def test_whatever_is_passed_is_answered_or_refused(odd):
    line = numeric.fit(X, Y)
    calls = [
        *(
            partial(numeric.fit, **{"x": np.array(X), "y": np.array(Y), name: odd})
            for name in ("x", "y", "degree", "weights", "intercept", "method", "missing")
        ),
        *(partial(numeric.fit, X, Y, **{name: odd}) for name in ("sigma", "errors", "clusters")),
        partial(numeric.fit, {"a": odd, "b": X}, Y),
        partial(line.influence, X, odd),
        partial(line.invert, odd),
        partial(numeric.fit, da.arange(4), odd),
        partial(numeric.fit, odd, odd),
        partial(numeric.fit_many, odd, [Y]),
        partial(numeric.fit_many, X, odd),
        partial(numeric.moments, odd, Y),
        partial(line.predict, odd),
        partial(PLANE.predict, odd),
        partial(line.interval, X, weights=odd),
        partial(line.interval, 1, level=odd),
        partial(numeric.plot, line, odd, Y, figure="none"),
        partial(numeric.plot, odd, X, Y),
    ]
    refusals = 0
    for call in calls:
        try:
            call()
        except numeric.FitError as error:
            refusals += 1
            assert str(error).isprintable()  # noqa: PT017
    assert refusals > len(calls) / 4
