"""Dask columns give the fit of the same rows in memory, on threads or on a cluster."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster, get_task_stream
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

import numeric
from numeric import Sums
from tests.numeric import oracle

RNG = np.random.default_rng(9)
X, Y = RNG.normal(size=(2, 200)) * 10.0 ** RNG.integers(-8, 8, (2, 200))
WEIGHTS = RNG.random(200)
TRUTH = oracle.solve(X, Y, 2, WEIGHTS).rounded()


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


def test_dask_arrays_are_reduced_on_both_workers(client):
    x, y = da.from_array(X, chunks=7), da.from_array(Y, chunks=30)
    with get_task_stream(client) as stream:
        fit = numeric.fit(x, y, 2, weights=WEIGHTS)
    assert_array_equal(oracle.reported(fit), TRUTH)
    assert len({task["worker"] for task in stream.data}) == 2
    assert numeric.moments(x, y) == numeric.moments(X, Y)
    table = np.column_stack([X, WEIGHTS])
    assert_array_equal(
        numeric.fit(da.from_array(table, (50, 1)), y).coef, numeric.fit(table, Y).coef
    )


def test_dask_columns_keep_their_names(client):
    frame = pd.DataFrame({"a": X, "b": WEIGHTS, "c": Y})
    lazy = dd.from_pandas(frame, npartitions=5)
    lazy, frame = lazy[lazy.a > 0], frame[frame.a > 0]
    expected = numeric.fit(frame[["a", "b"]], frame.c).summary()
    expected = expected.partition("\nThe row at index")[0]  # sums know no single row
    assert numeric.fit(lazy[["a", "b"]], lazy.c).summary() == expected
    assert numeric.fit({"a": lazy.a, "b": lazy.b}, lazy.c).summary() == expected
    assert numeric.fit(lazy[["a", "b"]], frame.c).summary() == expected
    assert numeric.fit(lazy.a.values, lazy.c.values).rss == numeric.fit(frame.a, frame.c).rss


def test_dask_errors_name_their_cause(client):
    x = da.from_array(X, chunks=50)
    with pytest.raises(numeric.FitError, match=r"in chunk 1: y contains NaN .* at index 3"):
        numeric.fit(x, np.where(np.arange(200) == 53, np.nan, Y))
    with pytest.raises(numeric.FitError, match="differ in length"):
        numeric.fit(x, x[1:])
    with pytest.raises(numeric.FitError, match="in memory"):
        numeric.fit(x, x, method="qr")


LEFT = pd.DataFrame({"k": RNG.permutation(240), "x": RNG.normal(size=240), "unused": 0})
LEFT["tied"] = LEFT.k % 7
RIGHT = pd.DataFrame({"k": LEFT.k, "y": 2 * LEFT.x + RNG.normal(size=240), "w": RNG.random(240)})
RIGHT = RIGHT.sample(frac=1, random_state=1, ignore_index=True)
BOTH = LEFT.merge(RIGHT, on="k")

LOCAL = {"scheduler": "threads", "dataframe.shuffle.method": "disk"}

# Each works on pandas frames and on Dask's alike.
REORDERINGS = {
    "merge": lambda a, b, both: a.merge(b, on="k"),
    "merge, filter": lambda a, b, both: a.merge(b, on="k").query("x > 0 and w > 0.2"),
    "filter, outer merge": lambda a, b, both: a[a.x > 0].merge(b, on="k", how="outer").dropna(),
    "merge, assign": lambda a, b, both: a.merge(b, on="k").assign(x=lambda m: m.x * m.w),
    "sort": lambda a, b, both: both.sort_values("tied").reset_index(drop=True),
    "new index": lambda a, b, both: both.set_index("tied"),
    "groups": lambda a, b, both: a.merge(b, on="k").groupby("k").max(),
    "duplicates": lambda a, b, both: both.drop_duplicates("k"),
}


def lazy_frames():
    return [dd.from_pandas(frame, count) for frame, count in ((LEFT, 4), (RIGHT, 3), (BOTH, 4))]


def merged():
    return REORDERINGS["merge"](*lazy_frames())


@pytest.fixture(params=["disk", "tasks", "p2p"])
def shuffler(request):
    scheduler = request.getfixturevalue("client") if request.param == "p2p" else "threads"
    with dask.config.set({"dataframe.shuffle.method": request.param, "scheduler": scheduler}):
        yield


@pytest.mark.usefixtures("shuffler")
@pytest.mark.parametrize("name", REORDERINGS)
def test_rows_stay_paired_after_they_are_reordered(name):
    lazy, frame = REORDERINGS[name](*lazy_frames()), REORDERINGS[name](LEFT, RIGHT, BOTH)
    fit = numeric.fit(lazy.x, lazy.y, weights=lazy.w)
    truth = oracle.solve(frame.x.to_numpy(), frame.y, weights=frame.w)
    assert_array_equal(oracle.reported(fit), truth.rounded())


@pytest.mark.usefixtures("shuffler")
def test_every_call_keeps_the_rows_of_a_merge_paired():
    def calls(m):
        plane = numeric.fit(m[["x", "w"]], m.y)
        figure = numeric.plot(numeric.fit(BOTH.x, BOTH.y), m.x, m.y, figure=Figure())
        table = m[["x", "y"]].values
        return [
            plane.summary(),
            Sums.of({"a": m.x**2, "b": m.w}, {"c": m.y - m.k}),
            numeric.moments(m.x, m.y, weights=m.w),
            numeric.moments(table[:, 0], table[:, 1]),
            sorted(numeric.fit_many(m[["x", "k"]], m[["y", "w"]]).coef.tolist()),
            sorted(plane.predict({"w": m.w, "x": m.x}).round(9)),
            sorted(plane.predict(m).round(9)),
            sorted(figure.axes[0].collections[0].get_offsets().tolist()),
        ]

    assert calls(merged()) == calls(BOTH)


@pytest.mark.usefixtures("shuffler")
@pytest.mark.parametrize(
    "call",
    [
        lambda m: numeric.fit(m.x.values, m.y.values),
        lambda m: numeric.fit(m[["x"]], m.y.values),
        lambda m: numeric.moments(m.x, BOTH.y.to_numpy()),
        lambda m: Sums.of(m.x, m.y, weights=list(BOTH.w)),
        lambda m: numeric.fit(m.x, m.shuffle("tied").y),
        lambda m: numeric.fit_many([m.x.values], [m.y.values]),
        lambda m: numeric.fit(*(xr.DataArray(c.to_dask_array(lengths=True)) for c in (m.x, m.y))),
    ],
)
def test_columns_from_different_runs_of_a_shuffle_are_refused(call):
    with pytest.raises(numeric.FitError, match=r"cannot be paired.*persist"):
        call(merged())


def test_arrays_from_a_persisted_merge_are_paired():
    with dask.config.set(LOCAL):
        m = merged().persist()
        assert numeric.moments(m.x.values, m.y.values) == numeric.moments(BOTH.x, BOTH.y)


def test_a_source_that_differs_each_time_is_read_once():
    def draw():
        return np.random.default_rng().normal(size=(50, 1)) * [1, 2]

    with dask.config.set(LOCAL):
        table = da.from_delayed(dask.delayed(draw)(), (50, 2), float)
        assert numeric.fit(table[:, 0], table[:, 1]).coef.tolist() == [0, 2]


def test_only_the_used_columns_of_a_merged_file_are_read():
    asked = set()

    def read(part, columns=tuple(LEFT)):
        asked.update(columns)
        return LEFT[list(columns)].iloc[part::4]

    with dask.config.set(LOCAL):
        m = dd.from_map(read, range(4), meta=LEFT[:0]).merge(lazy_frames()[1], on="k")
        assert numeric.moments(m.x, m.y) == numeric.moments(BOTH.x, BOTH.y)
    assert asked == {"k", "x"}


def test_parquet_columns_of_unlike_width_keep_the_same_partitions(tmp_path):
    with dask.config.set(LOCAL):
        dd.from_pandas(BOTH, 12).to_parquet(tmp_path)
        lazy = dd.read_parquet(tmp_path)
        assert Sums.of(lazy[["x", "w", "k"]], lazy.y) == Sums.of(BOTH[["x", "w", "k"]], BOTH.y)


@pytest.mark.parametrize(
    "reorder",
    [
        lambda file: file.groupby("k").max(),
        lambda file: dd.from_pandas(LEFT[["k"]][::-1].reset_index(drop=True), 1).merge(file),
    ],
)
def test_a_reordered_file_is_paired_as_columns_and_refused_as_arrays(tmp_path, reorder):
    with dask.config.set(LOCAL):
        dd.from_pandas(BOTH, 12).to_parquet(tmp_path)
        lazy = reorder(dd.read_parquet(tmp_path))
        assert Sums.of(lazy[["x", "w"]], lazy.y) == Sums.of(BOTH[["x", "w"]], BOTH.y)
        with pytest.raises(numeric.FitError, match="cannot be paired"):
            numeric.fit(lazy[["x", "w"]].values, lazy.y.values)
        held = lazy.persist()
        assert numeric.moments(held.x.values, held.y.values) == numeric.moments(BOTH.x, BOTH.y)
