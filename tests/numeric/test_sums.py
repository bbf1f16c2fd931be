"""Sums merge to the same bits, in any order, in one process or on a cluster."""

import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import numeric
from numeric import Sums
from tests.numeric import oracle

RNG = np.random.default_rng(9)
X, Y = RNG.normal(size=(2, 200)) * 10.0 ** RNG.integers(-8, 8, (2, 200))
WEIGHTS = RNG.random(200)
TRUTH = oracle.solve(X, Y, 2, WEIGHTS).rounded()


@given(st.lists(st.integers(0, 200), max_size=6), st.randoms())
def test_chunks_add_in_any_order_to_the_same_sums(cuts, random):
    rows = [slice(*ends) for ends in pairwise([0, *sorted(cuts), 200])]
    chunks = [Sums.of(X[part], Y[part], 2, weights=WEIGHTS[part]) for part in rows]
    random.shuffle(chunks)
    total = sum(pickle.loads(pickle.dumps(chunks)))
    assert total == Sums.of(X, Y, 2, weights=WEIGHTS)
    assert_array_equal(oracle.reported(total.fit()), TRUTH)


def test_chunks_may_differ_in_scale_and_type():
    first = Sums.of({"t": [Fraction(1, 10), Fraction(5, 2)]}, {"z": [1, 2]})
    second = Sums.of({"t": [0.5, 4]}, {"z": [Decimal("0.007"), Decimal("0.003")]})
    x, y = [Fraction(1, 10), 2.5, 0.5, 4], [1, 2, Fraction(7, 1000), Fraction(3, 1000)]
    assert_array_equal(oracle.reported((first + second).fit()), oracle.solve(x, y).rounded())
    assert repr(first + second) == "<Sums of 4 rows: z on intercept, t>"


def test_the_largest_limbs_of_a_full_block_still_add_exactly():
    n, top = 40_000, 2**57 - 1
    x = np.full(n, top)
    x[0] = 0
    fit = Sums.of(x, -x, weights=np.full(n, top)).fit()
    assert oracle.reported(fit) == [0, -1, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("change", [{"degree": 2}, {"intercept": False}, {"time_unit": "D"}])
def test_sums_of_different_models_do_not_add(change):
    with pytest.raises(numeric.FitError, match=f"differ in {next(iter(change))}"):
        Sums.of(X, Y) + Sums.of(X, Y, **change)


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
