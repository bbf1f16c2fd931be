"""Columns of labels."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from tests.numeric import samples

pytestmark = pytest.mark.usefixtures("path")

X, Y, _, CODES = samples.ordinary()
WORDS = np.array(["east", "north", "west"])[CODES % 3].tolist()


def test_a_categorical_of_integers_is_not_a_number():
    table = pd.DataFrame({"g": pd.Categorical(CODES * 5), "x": X[:, 0], "y": Y})
    fit, theirs = numeric.fit(table[["g", "x"]], table.y), smf.ols("y ~ g + x", table).fit()
    assert fit.names == ("intercept", *(f"g[{5 * k}]" for k in range(1, 9)), "x")
    assert_allclose([fit.coef, fit.stderr], [theirs.params, theirs.bse], rtol=1e-9)
    assert_allclose(fit.predict(table[:5]), theirs.fittedvalues[:5], rtol=1e-9)
    assert fit.predict({"g": CODES[0] * 5, "x": X[0, 0]}) == fit.predict(table[:1])[0]
    assert "relative to 0" in fit.summary()
    with pytest.raises(numeric.FitError, match="no rows with g = '7'"):
        fit.predict({"g": 7, "x": 0})


@pytest.mark.parametrize(
    "column",
    [
        WORDS,
        np.array(WORDS),
        pd.Series(WORDS),
        pd.Categorical(WORDS, ["east", "unused", "north", "west"]),
        pl.Series(WORDS),
        pl.Series(WORDS, dtype=pl.Enum(["east", "north", "west"])),
        pa.array(WORDS).dictionary_encode(),
    ],
)
def test_labels_give_the_fit_of_their_indicators(column):
    fit = numeric.fit({"side": column}, Y)
    assert fit.names == ("intercept", "side[north]", "side[west]")
    assert_array_equal(fit.coef, numeric.fit(np.eye(3)[CODES % 3][:, 1:], Y).coef)
    means = numeric.fit({"side": column}, Y, intercept=False)
    assert_allclose(means.coef, pd.Series(Y).groupby(WORDS).mean(), rtol=1e-13)
    assert means.r_squared == fit.r_squared


def test_chunks_may_each_lack_some_categories():
    table = pd.DataFrame({"side": WORDS, "x": X[:, 0], "y": Y}).sort_values("side", ascending=False)
    lazy = dd.from_pandas(table.reset_index(drop=True), npartitions=5)
    fits = [numeric.fit(t[["side", "x"]], t.y) for t in (table, lazy)]
    assert (fits[0].names, fits[0].coef.tolist()) == (fits[1].names, fits[1].coef.tolist())


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (["1.5", "n/a", "2", "3"], "not a real number"),
        (["3 kg", "4 kg", "3 kg", "5 kg"], "not a real number"),
        (["a", None, "b", "b"], "missing value at index 1"),
        (["a"] * 4, "only one category"),
        ([*"abcd", *map("n{}".format, range(600))], "604 categories"),
    ],
)
def test_text_that_is_no_category_is_refused(column, cause):
    with pytest.raises(numeric.FitError, match=cause):
        numeric.fit({"c": column}, np.arange(len(column)))
