"""The public calls: each reads its input and picks the way to the answer."""

from functools import partial
from typing import Any

import numpy as np

from numeric import distributed
from numeric.columns import read
from numeric.containers import check_labels
from numeric.errors import FitError
from numeric.inputs import Data, choose, read_data
from numeric.merging import Sums
from numeric.result import Fit, Fits, Moments, frozen
from numeric.solvers import exact, floating, row
from numeric.solvers.filter import driver
from numeric.sums import Gram

METHODS = ("exact", *floating.METHODS)


def fit(
    x: Any,
    y: Any,
    degree: int = 1,
    *,
    weights: Any = None,
    intercept: bool = True,
    method: str = "exact",
    missing: str = "raise",
    time_unit: str = "s",
) -> Fit:
    """Fit y to a polynomial in x, or to several columns, by least squares.

    By default each coefficient is the float nearest the true solution for the numbers as given.

    >>> fit([1e9, 1e9 + 1, 1e9 + 2], [1, 3, 5]).coef.tolist()
    [-1999999999.0, 2.0]

    Args:
        x: One column, an array of shape (n, columns), a data frame, or {name: column}. A column
            is a list, a numpy, masked or Dask array, or a pandas, polars or Arrow column.
        y: One column, or {name: column} to name it.
        degree: Of the polynomial, up to 50. Several columns take degree 1.
        weights: They multiply the squared residuals. A row of weight zero is ignored.
        intercept: Whether to fit a constant term.
        method: "exact", or a textbook method in floats: "sums", "normal", "qr" or "svd".
        missing: "raise", or "drop" to leave out rows with a NaN, None, null or masked value.
        time_unit: What dates (since 1970 UTC) and durations are counted in: a numpy unit from
            "ns" to "W".

    Raises:
        FitError: The input is malformed, or has no single answer. The message names the cause.
    """
    if (
        type(method) is type(missing) is type(time_unit) is str
        and (method, missing, time_unit) == ("exact", "raise", "s")
        and intercept is True
        and (answer := driver.solve_pair(x, y, degree, weights))
    ):
        return Fit(answer)
    choose("method", method, METHODS)
    if distributed.any_dask(x, y, weights):
        if method != "exact":
            raise FitError(f'method="{method}" needs the data in memory; Dask data needs "exact"')
        options: dict[str, Any] = {"intercept": intercept, "missing": missing}
        return Sums.of(x, y, degree, weights=weights, time_unit=time_unit, **options).fit()
    data = read_data(x, y, degree, weights, intercept, missing, time_unit)
    best = _exact_fit(data)
    if method == "exact":
        return best
    coef = floating.solve(data, method)
    solution = exact.Solution(best._solution.gram, coef.tolist())
    return Fit(exact.Answer(coef, best.n, data.model, solution), method)


def fit_many(
    x: Any,
    y: Any,
    degree: int = 1,
    *,
    weights: Any = None,
    intercept: bool = True,
    missing: str = "raise",
    time_unit: str = "s",
) -> Fits:
    """Fit each row of y, which is (groups, n), to the same bits as `fit` would.

    x and the weights have y's shape, or are one row that all groups share. With
    `missing="drop"`, NaN pads groups of different lengths.

    >>> fit_many([0, 1, 2], [[1, 3, 5], [4, 3, 2]]).coef.tolist()
    [[1.0, 2.0], [4.0, -1.0]]

    Raises:
        FitError: As for `fit`, naming the first group that cannot be fitted.
    """
    model = read_data(
        [], [], degree, None if weights is None else [], intercept, missing, time_unit
    ).model
    x, y, weights = distributed.gather(x, y, weights)
    sources = {"x": x, "y": y} | ({} if weights is None else {"weights": weights})
    columns = [read(source, name, time_unit) for name, source in sources.items()]
    shape = columns[1].values.shape
    if len(shape) != 2:
        raise FitError(f"y must have the shape (groups, n), not {shape}")
    for column in columns:
        if column.values.shape not in (shape, shape[1:], (1, shape[1])):
            raise FitError(
                f"{column.name} and y differ in shape: {column.values.shape} and {shape}"
            )
    check_labels(x, y, weights, grouped=True)
    columns = [column.map(partial(np.broadcast_to, shape=shape)) for column in columns]
    model = model._replace(roundings=(columns[0].rounding,))
    count = len(model.fitted)
    results = np.full((shape[0], row.length(count)), np.nan)
    driver.solve_groups(model, columns, results)
    for group in np.flatnonzero(np.isnan(row.unpack(results.T, count).rss)):
        data = Data(model, [column.part(group) for column in columns], missing == "drop", None)
        try:
            one = _exact_fit(data)
        except FitError as error:
            raise FitError(f"in group {group}: {error}") from None
        results[group] = one._row
    results = frozen(results)
    found = row.unpack(results.T, count)
    return Fits(results[:, :count], found.stderr.T, found.rss, found.residual_sd, found.r_squared)


def moments(x: Any, y: Any, *, weights: Any = None, missing: str = "raise") -> Moments:
    """The means, σ_X, σ_Y, covariance (divisor N) and ρ, each correctly rounded.

    ρ is NaN if x or y is constant.

    >>> moments([0, 2], [1, 5])
    Moments(mean_x=1.0, mean_y=3.0, sigma_x=1.0, sigma_y=2.0, covariance=2.0, rho=1.0, n=2)
    """
    if distributed.any_dask(x, y, weights):
        gram = Sums.of(x, y, weights=weights, missing=missing)._gram
        return Moments(*exact.moments(gram))
    data = read_data(x, y, 1, weights, True, missing, "s")
    if (fields := driver.moments(data)) is None:
        fields = exact.moments(Gram.of(data))
    return Moments(*fields)


def _exact_fit(data: Data) -> Fit:
    if data.rows < len(data.model.fitted):  # the sums of a wide table would take long to say so
        exact.check_rows(len(data.block(slice(None))[0]), data.model)
    if (answer := driver.solve(data)) is None:
        answer = exact.solve(Gram.of(data))
    return Fit(answer)
