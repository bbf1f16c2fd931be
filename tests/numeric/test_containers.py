"""Labels and units that differ are refused; those that agree change nothing."""

import pickle

import numpy as np
import pandas as pd
import pint
import pytest
import xarray as xr
from matplotlib.figure import Figure

import numeric

pytestmark = [pytest.mark.usefixtures("path"), pytest.mark.filterwarnings("error")]

X, Y, W = np.array([[1, 2, 4, 7], [1.5, 2.25, 5.5, 7], [1, 3, 2, 1]])
LINE, PLANE = numeric.fit(X, Y), numeric.fit({"a": X, "b": W}, Y)
SAME, OTHER = [10, 20, 30, 40], [40, 30, 20, 10]
Quantity = pint.UnitRegistry().Quantity

LABELLERS = {
    "pandas": pd.Series,
    "xarray": lambda values, labels: xr.DataArray(values, {"time": labels}),
    "no index": lambda values, labels: xr.DataArray(values, {"site": ("row", labels)}, "row"),
}


@pytest.mark.parametrize("kind", LABELLERS)
@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: numeric.fit(a(X), b(Y)).coef,
        lambda a, b: numeric.fit(X, a(Y), weights=b(W)).coef,
        lambda a, b: numeric.fit({"p": a(X), "q": b(W)}, Y).coef,
        lambda a, b: numeric.moments(a(X), b(Y)),
        lambda a, b: numeric.Sums.of(a(X), b(Y)).fit().coef,
        lambda a, b: numeric.fit_many(a(X), [a(Y), b(W)]).coef,
        lambda a, b: PLANE.predict({"a": a(X), "b": b(W)}),
        lambda a, b: LINE.interval(a(X), weights=b(W)),
        lambda a, b: numeric.plot(LINE, a(X), b(Y), figure=Figure()).axes[0].get_ylim(),
    ],
)
def test_rows_pair_only_if_their_labels_agree(kind, call):
    def labelled(labels):
        return lambda values: LABELLERS[kind](values, labels)

    assert np.array_equal(call(labelled(SAME), labelled(SAME)), call(np.array, np.array))
    with pytest.raises(numeric.FitError, match=r"(pandas indexes|xarray coordinates) .* differ"):
        call(labelled(SAME), labelled(OTHER))


def test_xarray_is_compared_with_pandas_and_along_every_dimension():
    with pytest.raises(numeric.FitError, match="pandas indexes and xarray coordinates"):
        numeric.fit(pd.Series(X, SAME), xr.DataArray(Y, {"time": OTHER}))
    grid = xr.DataArray(np.outer(W, X), {"site": list("abcd"), "time": SAME})
    assert numeric.fit_many(grid[0], grid).coef[:, 1].tolist() == W.tolist()
    for x, cause in (
        (grid.T, "different places"),
        (grid[::-1], "differ"),
        (grid[0, ::-1], "differ"),
    ):
        with pytest.raises(numeric.FitError, match=cause):
            numeric.fit_many(x, grid)
    assert np.array_equal(LINE.predict(grid), LINE.predict(grid.values))


def test_xarray_columns_are_matched_by_name():
    dataset = xr.Dataset({"a": ("time", X), "b": ("time", W)}, {"time": SAME})
    table = dataset.to_dataarray().T
    for x in (dataset, table):
        assert numeric.fit(x, Y).summary() == PLANE.summary()
    assert np.array_equal(PLANE.predict(table[:, ::-1]), PLANE.predict(dataset))
    assert PLANE.predict(table[0, ::-1]) == PLANE.predict([X[0], W[0]])


@pytest.mark.parametrize("hold", [lambda quantity: quantity, xr.DataArray])
def test_a_fit_keeps_its_units_and_refuses_others(hold):
    x, y, weights = hold(Quantity(X, "m")), hold(Quantity(Y, "s")), hold(Quantity(W, "1/s**2"))
    fit, plain = numeric.fit(x, y, weights=weights), numeric.fit(X, Y, weights=W)
    fit = pickle.loads(pickle.dumps(fit))
    assert "x is in meter.\ny is in second." in fit.summary()
    assert fit.predict(hold(Quantity(np.array(3), "metre"))) == fit.predict(3) == plain.predict(3)
    assert np.array_equal(fit.interval(x, weights=weights), plain.interval(X, weights=W))
    assert numeric.plot(fit, x, y, figure=Figure()).axes[1].get_xlabel() == "x (meter)"
    other = hold(Quantity(100 * X, "cm"))
    for call, cause in (
        (lambda: fit.predict(other), "x is in centimeter, but the fit was made in meter"),
        (lambda: fit.interval({"x": other}), "x is in centimeter"),
        (lambda: fit.interval(1, weights=Quantity(1, "1/ms**2")), "weights is in 1 / millis"),
        (lambda: fit.predict(Quantity(1, "")), "x is in dimensionless"),
        (lambda: plain.predict(x), "the fit was made on plain numbers"),
        (lambda: numeric.plot(fit, x, x), "y is in meter, but the fit was made in second"),
        (lambda: numeric.Sums.of(x, y) + numeric.Sums.of(other, y), "unit of x: meter and cent"),
    ):
        with pytest.raises(numeric.FitError, match=cause):
            call()


@pytest.mark.parametrize("units", [("m", "cm"), ("percent", "ppm"), ("degree", "radian")])
@pytest.mark.parametrize(
    "hold", [list, iter, lambda v: [[q] for q in v], lambda v: pd.Series(v, dtype=object)]
)
def test_separate_quantities_are_refused(units, hold):
    values = [Quantity(k, units[k % 2]) for k in range(4)]
    for call in (lambda x: numeric.fit(x, Y), LINE.predict):
        with pytest.raises(numeric.FitError, match="x holds separate quantities"):
            call(hold(values))
