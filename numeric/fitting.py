"""The public calls: each reads its input and picks the way to the answer."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric import categories, distributed
from numeric.columns import Array, read
from numeric.containers import check_labels, named
from numeric.errors import FitError
from numeric.inputs import KEPT_VALUES, Data, check_lengths, choose, read_data
from numeric.result import Fit, Fits, Moments, frozen
from numeric.solvers import row, small
from numeric.solvers.answer import Answer, check_rows
from numeric.solvers.filter import driver

if TYPE_CHECKING:
    from numeric.sums import Gram

METHODS = ("exact", "sums", "normal", "qr", "svd")
ERRORS = ("classical", "hc1", "hc3")


def fit(
    x: Any,
    y: Any,
    degree: int = 1,
    *,
    weights: Any = None,
    sigma: Any = None,
    intercept: bool = True,
    errors: str = "classical",
    clusters: Any = None,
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
            Categories, and named columns of text, become indicator columns.
        y: One column, or {name: column} to name it.
        degree: Of the polynomial, up to 50. Several columns take degree 1.
        weights: They multiply the squared residuals. A row of weight zero is ignored.
        sigma: The known standard deviation of each y, or one for all. It sets the weights to 1/σ²,
            and the standard errors follow from it, not from the scatter.
        intercept: Whether to fit a constant term. A column of ones takes its place. Without one,
            columns that add up to a constant count as the intercept in R² and F.
        errors: The kind of standard errors: "classical", or "hc1" or "hc3" for unequal variances.
        clusters: A label for each row. Errors may then be correlated among rows that share one.
        method: "exact", or a textbook method in floats: "sums", "normal", "qr" or "svd".
        missing: "raise", or "drop" to leave out rows with a NaN, None, null or masked value.
        time_unit: What dates (since 1970 UTC) and durations are counted in: a numpy unit from
            "ns" to "W".

    Raises:
        FitError: The input is malformed, or has no single answer. The message names the cause.
    """
    if (
        type(method) is type(missing) is type(time_unit) is type(errors) is str
        and (method, missing, time_unit, errors) == ("exact", "raise", "s", "classical")
        and sigma is clusters is None
        and intercept is True
        and (answer := driver.solve_pair(x, y, degree, weights))
    ):
        return Fit(answer)
    check_estimator(method, errors, sigma is not None, clusters is not None)
    if errors != "classical" or clusters is not None:  # these go over the rows again
        x, y, weights, clusters = distributed.gather(x, y, weights, clusters)
        check_labels(x, y, weights, clusters)
    if distributed.any_dask(x, y, weights, sigma):
        if method != "exact":
            raise FitError(f'method="{method}" needs the data in memory; Dask data needs "exact"')
        from numeric.merging import Sums

        options: dict[str, Any] = {"intercept": intercept, "missing": missing, "sigma": sigma}
        return Sums.of(x, y, degree, weights=weights, time_unit=time_unit, **options).fit()
    data = read_data(x, y, degree, weights, intercept, missing, time_unit, sigma)
    return fit_data(
        data.with_references() if data.model.factors else data, method, errors, clusters
    )


def check_estimator(method: str, errors: str, has_sigma: bool, has_clusters: bool) -> None:
    choose("method", method, METHODS)
    choose("errors", errors, ERRORS)
    if errors == "classical" and not has_clusters:
        return
    if has_clusters and errors == "hc3":
        raise FitError('clustered errors have the correction of "hc1"; "hc3" takes no clusters')
    if has_sigma:
        raise FitError(
            "sigma says that the errors are known, but robust and clustered errors are estimated: "
            "pass the weights 1/σ² instead"
        )
    if method != "exact":
        raise FitError('robust and clustered errors need method="exact"')


def fit_data(data: Data, method: str, errors: str, clusters: Any) -> Fit:
    """The fit of columns that have been read, with options that have been checked."""
    answer = _exact_answer(data)
    labels = None if clusters is None else _cluster_labels(clusters, data, answer.n)
    data = Data(answer.model, data.columns, data.drop)
    # The filter's own copy lacks the rows that were dropped, so its indexes differ.
    kept = data.copy() if data.rows * len(data.columns) <= KEPT_VALUES else None
    answer = Answer(*answer[:5], None if kept is None else lambda: kept)
    best = Fit(answer)
    if method != "exact":
        from numeric.solvers import exact, floating

        coef = floating.solve(data, method)
        solution = exact.Solution(best._solution.gram, coef.tolist())
        return Fit(Answer(coef, best.n, data.model, solution), method)
    if (errors == "classical" and labels is None) or not best.degrees_of_freedom:
        return best
    from numeric import sandwich

    if labels is None:
        estimate = sandwich.robust(best._curve, data, errors, _summed)
    else:
        estimate = sandwich.clustered(best._curve, data, labels)
    solution, results = best._solution.with_sandwich(estimate), best._row.copy()
    results[row.places(len(best.coef)).stderr :] = solution.statistics().stderr
    return Fit(answer._replace(source=solution, certified=results))


def _cluster_labels(clusters: Any, data: Data, n: int) -> Array:
    """A number for the cluster of each usable row."""
    if (table := named(clusters)) and len(table.labels) == 1:
        clusters = table.column(0)
    elif table:
        raise FitError(f"clusters must be one column of labels, not {len(table.labels)}")
    column = categories.read_labels(clusters, "clusters")
    if column.values.ndim != 1:
        raise FitError("clusters must be a column, with one label for each row")
    check_lengths([data.columns[0], column])
    usable = np.ones(n, bool) if n == data.rows else data.usable()
    if (unknown := np.flatnonzero((column.values < 0) & usable)).size:
        raise FitError(f"clusters has no label at index {unknown[0]}: leave out or label that row")
    labels: Array = column.values[usable]
    return labels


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
    `missing="drop"`, NaN pads groups of different lengths. A group with fewer usable rows than
    coefficients gets NaN for each result.

    >>> fit_many([0, 1, 2], [[1, 3, 5], [4, 3, 2]]).coef.tolist()
    [[1.0, 2.0], [4.0, -1.0]]

    Raises:
        FitError: As for `fit`, naming the first group whose values have no fit; or no group has
            enough rows.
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
    short = 0
    for group in np.flatnonzero(np.isnan(row.unpack(results.T, count).rss)):
        data = Data(model, [column.part(group) for column in columns], missing == "drop")
        try:
            if np.count_nonzero(data.usable()) < count and (short := short + 1) < shape[0]:
                results[group] = np.nan
            else:
                results[group] = Fit(_exact_answer(data))._row
        except FitError as error:
            raise FitError(f"in group {group}: {error}") from None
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
        from numeric.merging import Sums

        return _exact_moments(Sums.of(x, y, weights=weights, missing=missing)._gram)
    data = read_data(x, y, 1, weights, True, missing, "s")
    if data.model.factors:
        raise FitError("moments need numbers, and x holds categories")
    fields = driver.moments(data)
    return _exact_moments(_exact_sums(data)) if fields is None else Moments(*fields)


def _exact_moments(gram: "Gram") -> Moments:
    from numeric.solvers import exact

    return Moments(*exact.moments(gram))


def _exact_sums(data: Data) -> "Gram":
    from numeric.sums import Gram

    return Gram.of(data)


def _exact_answer(data: Data) -> Answer:
    if data.rows < len(data.model.x_names):  # the sums of a wide table would take long to say so
        check_rows(int(np.count_nonzero(data.usable())), data.model)
    if answer := driver.solve(data) or small.solve(data):
        return answer
    from numeric.solvers import exact

    return exact.solve_data(data)


def _summed(data: Data) -> "Gram":
    """The Gram matrix, or one so near that each of its quadratic forms has 15 digits."""
    answer = driver.solve(data)
    if answer is None or answer.certified is None:
        return _exact_sums(data)
    return Fit(answer)._solution.gram
