"""numeric.fit against the fastest of the general libraries, each through its public call."""

import sys
import time
import warnings
from functools import partial

import numpy as np
import polars as pl
import polars_ds as pds
import scipy.linalg
import scipy.stats
import statsmodels.api as sm
from polars_ds.linear_models import LR
from sklearn.linear_model import LinearRegression

import numeric
from numeric.solvers.filter.loading import loader
from tests.benchmarks.harness import best, company, record, seconds

rng = np.random.default_rng(2027)


def peers(x, y, degree=1):
    """Each library's way to the coefficients. Only polars-ds gets its columns made beforehand."""

    def design():
        if x.ndim == 2:
            return np.column_stack([np.ones(len(x)), x])
        return np.vander(x, degree + 1, increasing=True)

    features = np.ascontiguousarray(design()[:, 1:], float)
    frame = pl.from_numpy(features).with_columns(y=y)
    query = pds.lin_reg(*frame.columns[:-1], target="y", add_bias=True)
    calls = {
        "polars-ds lin_reg": lambda: frame.select(query),
        "polars-ds LR": lambda: LR(has_bias=True).fit(features, y[:, None]),
        "numpy lstsq": lambda: np.linalg.lstsq(design(), y),
        "scipy gelsy": lambda: scipy.linalg.lstsq(design(), y, lapack_driver="gelsy"),
        "statsmodels": lambda: sm.OLS(y, design()).fit().params,
        "scikit-learn": lambda: LinearRegression().fit(features, y),
    }
    if x.ndim == 1:
        calls |= polyfit(x, y, degree)
    if features.shape[1] == 1:
        simple = pds.simple_lin_reg(frame.columns[0], target="y", add_bias=True)
        calls["polars-ds simple_lin_reg"] = lambda: frame.select(simple)
        calls["scipy linregress"] = lambda: scipy.stats.linregress(x, y)
    return calls


def polyfit(x, y, degree=1, weights=None):
    roots = None if weights is None else np.sqrt(weights)
    return {"numpy polyfit": lambda: np.polyfit(x, y, degree, w=roots)}


def rested(call):
    repeats = 7 if seconds(call) < 0.1 else 2
    time.sleep(0.2)  # BLAS threads spin for a while after a call, and would take a core.
    return best(call, repeats)


def race(work, target, ours, calls):
    """Time every peer once on the way, and those near the fastest properly."""
    first = {name: seconds(call) for name, call in calls.items()}
    near = [name for name in calls if first[name] < 3 * min(first.values()) + 0.02]
    theirs, peer = min((rested(calls[name]), name) for name in near)
    mine = rested(ours)
    row = [work, peer, f"{theirs * 1e3:.3g}", f"{mine * 1e3:.3g}", f"{theirs / mine:.2f}x"]
    return [*row, f"{target}x" if target else ""]


def against_all(work, target, x, y, degree=1):
    return race(work, target, lambda: numeric.fit(x, y, degree), peers(x, y, degree))


def against_polyfit(work, target, x, y, degree=1, weights=None):
    calls = polyfit(x.astype(np.int64) if x.dtype.kind == "M" else x, y, degree, weights)
    return race(work, target, lambda: numeric.fit(x, y, degree, weights=weights), calls)


def noisy(x):
    signal = x @ rng.normal(size=x.shape[1]) if x.ndim == 2 else 2 * x
    return x, 1 + signal + rng.normal(size=len(x))


def lines():
    for n, target in ((10, 2), (10**3, 2), (4321, 2), (10**5, 2), (10**7, 3)):
        yield against_all(f"line, {n:,} points", target, *noisy(rng.normal(size=n)))
    x, y = noisy(rng.normal(size=1000))
    peer = peers(x, y)["polars-ds LR"]
    calls = {"polars-ds LR": lambda: [peer() for _ in range(1000)]}
    work = "1,000 lines of 1,000 points, all kept"
    yield race(work, None, lambda: [numeric.fit(x, y) for _ in range(1000)], calls)


def polynomials():
    for degree in range(2, 6):
        data = noisy(rng.uniform(0, 10, 10**6))
        yield against_all(f"degree {degree}, 1,000,000 points", 2, *data, degree)


def planes():
    for order in "CF":
        x = np.asarray(rng.normal(size=(10**6, 10)), order=order)
        yield against_all(f"1,000,000 × 10, {order} order", 2, *noisy(x))
    for rows, columns in ((900_000, 4), (700_000, 9), (400_000, 25), (612_345, 14), (555_555, 21)):
        x = rng.normal(size=(rows, columns))
        yield against_all(f"{rows:,} × {columns}", 2, *noisy(x))
    x, y = noisy(rng.integers(-500, 500, (700_000, 9)))
    y += 500 * rng.normal(size=len(y))
    for kind in ("int64", "int16", "float32"):
        yield against_all(f"700,000 × 9, {kind}", 2, x.astype(kind), y)
    frame = pl.from_numpy(x).with_columns(pl.nth(0, 1, 2) / 7)
    work, calls = "700,000 × 9, a frame of mixed types", peers(frame.to_numpy(), y)
    yield race(work, 2, lambda: numeric.fit(frame, y), calls)


def wide():
    sizes = (100_000, 100), (50_000, 170), (30_000, 300), (41_234, 233), (17_777, 411), (6543, 280)
    for rows, columns in sizes:
        yield against_all(f"{rows:,} × {columns}", 1, *noisy(rng.normal(size=(rows, columns))))
    x, y = noisy(rng.lognormal(size=(30_000, 1)) + rng.lognormal(size=(30_000, 300)))
    yield against_all("30,000 × 300, skewed and correlated", 1, x, y)
    frame = pl.from_numpy(x).with_columns(y=y)
    query = pds.lin_reg_report(*frame.columns[:-1], target="y", add_bias=True)
    calls = {
        "polars-ds lin_reg_report": lambda: frame.select(query),
        "statsmodels": lambda: sm.OLS(y, sm.add_constant(x)).fit().bse,
    }
    yield race("the same, with `stderr`", None, lambda: numeric.fit(x, y).stderr, calls)


def afterwards():
    for rows, columns in ((700_000, 9), (250_000, 21)):
        x, y = noisy(rng.normal(size=(rows, columns)))
        fit = numeric.fit(x, y)
        calls = {"a matrix product": lambda x=x, b=fit.coef: x @ b[1:] + b[0]}
        yield race(f"`predict`, {rows:,} × {columns}", 0.33, partial(fit.predict, x), calls)
    for rows, columns in ((10**6, 10), (333_333, 5)):
        yield from diagnosed(f"{rows:,} × {columns}", *noisy(rng.normal(size=(rows, columns))))


def diagnosed(size, x, y):
    design, clusters = sm.add_constant(x), rng.integers(0, 1000, len(y))
    calls = {"statsmodels": lambda: sm.OLS(y, design).fit().get_influence().cooks_distance}
    yield race(f"fit and `influence`, {size}", 2, lambda: numeric.fit(x, y).influence(x, y), calls)
    frame = pl.from_numpy(x).with_columns(y=y)
    query = pds.lin_reg_report(*frame.columns[:-1], target="y", add_bias=True, std_err="hc3")
    calls = {
        "polars-ds lin_reg_report": lambda: frame.select(query),
        "statsmodels": lambda: sm.OLS(y, design).fit(cov_type="HC3").bse,
    }
    yield race(f"HC3, {size}", 1, lambda: numeric.fit(x, y, errors="hc3"), calls)
    options = {"cov_type": "cluster", "cov_kwds": {"groups": clusters}}
    calls = {"statsmodels": lambda: sm.OLS(y, design).fit(**options).bse}
    yield race(f"clusters, {size}", 2, lambda: numeric.fit(x, y, clusters=clusters), calls)


def widest():
    """Each is timed once: only a fit's first call does the work."""
    x, y = noisy(rng.normal(size=(1500, 500)))
    twice = np.vstack([x[:750], x[:750] * np.append(-1, np.ones(499))]), np.tile(y[:750], 2)
    for work, call in (
        ("first `predict`", partial(numeric.fit(x, y).predict, x[:10])),
        ("a zero coefficient", partial(numeric.fit, *twice)),
    ):
        yield [f"1,500 × 500, {work}", "", "", f"{seconds(call) * 1e3:.0f}", "", "2,000 ms"]


def groups():
    x, y = noisy(rng.normal(size=10**6))
    frame = pl.DataFrame({"group": np.arange(10**6) // 100, "x": x, "y": y})
    x, y = x.reshape(-1, 100), y.reshape(-1, 100)
    calls = {
        f"polars-ds {fit.__name__}": lambda fit=fit: frame.group_by("group").agg(
            fit("x", target="y", add_bias=True)
        )
        for fit in (pds.lin_reg, pds.simple_lin_reg)
    }
    calls["numpy polyfit"] = lambda: [np.polyfit(*pair, 1) for pair in zip(x, y, strict=True)]
    yield race("`fit_many`, 10,000 lines of 100", 5, lambda: numeric.fit_many(x, y), calls)


def awkward():
    for n in (10, 10**3, 10**6):
        x, y = noisy(rng.normal(size=n))
        stamps = 1_790_000_000 * 10**9 + np.sort(rng.integers(0, 3 * 10**16, n))
        counts = [(1000 * column).astype(np.int64) for column in (x, y)]
        for work, *data in (
            ("exactly on a line", x, 2 * x),
            ("nanosecond timestamps", stamps.astype("datetime64[ns]"), y),
            ("weights", x, y, 1, rng.uniform(0.1, 10, n)),
            ("int64", *counts),
            ("float32", x.astype(np.float32), y.astype(np.float32)),
        ):
            yield against_polyfit(f"{work}, {n:,} points", 1, *data)


def others():
    yield against_all("line, 37,123 lognormal points", 2, *noisy(rng.lognormal(size=37_123)))
    yield against_all("close line on 0, 1, ..., 3,000,000", 2, *noisy(np.arange(3e6 + 1)))
    heavy = noisy(rng.standard_t(3, 654_321))
    yield against_all("degree 3, 654,321 heavy-tailed points", 2, *heavy, 3)
    related = 50 + rng.normal(size=(300_007, 1)) + 0.1 * rng.normal(size=(300_007, 17))
    yield against_all("300,007 × 17, offset and correlated", None, *noisy(related))
    x, y = noisy(rng.normal(size=(500_000, 6)))
    calls, design = peers(x, y), sm.add_constant(x)
    yield race("500,000 × 6 and a column of ones", 2, lambda: numeric.fit(design, y), calls)
    yield against_all("500,000 × 6, no noise", None, x, 1 + x @ rng.normal(size=6))


def extras():
    x, y = noisy(rng.uniform(0, 10, 10**5))
    yield against_polyfit("cubic with no noise, 100,000 points", None, x, x**3 - x, 3)
    yield against_polyfit("degree 15, 100,000 points", None, x, y, 15)
    cubic, calls = numeric.fit(x, y, 3), {"numpy cov": lambda: np.cov(x, y)}
    yield race("`moments`, 100,000 points", None, lambda: numeric.moments(x, y), calls)
    calls = {"numpy polyval": lambda: np.polyval(cubic.coef[::-1], x)}
    yield race("`predict`, cubic, 100,000 points", None, lambda: cubic.predict(x), calls)
    theirs, design = sm.OLS(y, np.vander(x, 4)).fit(), np.vander(x, 4)
    calls = {"statsmodels": lambda: theirs.get_prediction(design).conf_int(obs=True)}
    yield race("`interval`, cubic, 100,000 points", None, lambda: cubic.interval(x), calls)


def main():
    warnings.simplefilter("ignore", np.exceptions.RankWarning)
    loader.load()
    parts = (lines, polynomials, planes, wide, afterwards, widest, groups, awkward, others, extras)
    names, rows = sys.argv[1:], []
    for row in (row for part in parts if not names or part.__name__ in names for row in part()):
        print(*row, sep=" | ", file=sys.stderr)
        rows.append(row)
    if names:  # some parts alone are not recorded
        return
    record(
        "fit",
        ["Work", "Fastest peer", "Peer (ms)", "numeric (ms)", "Ratio", "Target"],
        rows,
        "Best of seven after a warm-up (of two, for calls over 0.1 s), with the filter loaded."
        + company(),
        ["numpy", "numba", "scipy", "polars-ds", "statsmodels", "scikit-learn"],
    )


if __name__ == "__main__":
    main()
