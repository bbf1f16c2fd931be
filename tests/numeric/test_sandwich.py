"""Robust and clustered standard errors."""

import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from tests.numeric import oracle, samples

pytestmark = pytest.mark.usefixtures("path")
KINDS = ["hc1", "hc3", "cluster"]


def options(kind, clusters):
    return {"clusters": clusters} if kind == "cluster" else {"errors": kind}


@pytest.mark.parametrize("n", [60, 40_000])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_errors_agree_with_statsmodels(kind, weighted, n):
    x, y, weights, clusters = samples.ordinary(n)
    fit = numeric.fit(x, y, weights=weights if weighted else None, **options(kind, clusters))
    theirs = sm.WLS(y, sm.add_constant(x), weights if weighted else 1.0).fit(
        cov_type=kind, cov_kwds={"groups": clusters} if kind == "cluster" else None, use_t=True
    )
    band = theirs.get_prediction(sm.add_constant(x[:4])).conf_int().T
    smaller = numeric.fit(x[:, :1], y, weights=weights if weighted else None)
    test, wald = numeric.compare(smaller, fit), theirs.f_test(np.eye(4)[2:])
    for ours, expected in (
        (fit.cov, theirs.cov_params()),
        (fit.stderr, theirs.bse),
        (fit.p_values, theirs.pvalues),
        (fit.coef_interval(), theirs.conf_int().T),
        ([fit.f_value, fit.f_p_value], [theirs.fvalue, theirs.f_pvalue]),
        ([test.f_value, test.p_value], [wald.fvalue, wald.pvalue]),
    ):
        assert_allclose(ours, expected, rtol=1e-9, atol=1e-300)
    if kind != "cluster":  # for a band it does not count the clusters
        assert_allclose(fit.interval(x[:4], "confidence"), band, rtol=1e-9)
    twin = pickle.loads(pickle.dumps(fit))
    assert (twin.errors, twin.summary()) == (fit.errors, fit.summary())


@pytest.mark.parametrize("weights", samples.WEIGHTS)
@pytest.mark.parametrize("name", samples.HARD)
@pytest.mark.parametrize("kind", KINDS)
def test_errors_have_12_digits_where_floats_fail(kind, name, weights):
    (x, y, degree), weights = samples.HARD[name], samples.WEIGHTS[weights]
    clusters = np.arange(len(y)) % 5 if kind == "cluster" else None
    fit = numeric.fit(x, y, degree, weights=weights, **options(kind, clusters))
    assert_array_equal(fit.coef, numeric.fit(x, y, degree, weights=weights).coef)
    weights = np.ones(len(y)) if weights is None else weights
    expected = oracle.sandwich(x, y, weights, kind, clusters, degree=degree)
    assert_allclose(fit.stderr, expected, rtol=samples.DIGITS)


def test_clusters_are_labels_of_any_kind_and_follow_dropped_rows():
    x, y, _, clusters = samples.ordinary()
    expected = numeric.fit(x[1:], y[1:], clusters=clusters[1:]).stderr
    y[0], words = np.nan, [None, *(f"firm {label}" for label in clusters[1:])]
    found = numeric.fit(x, y, clusters=words, missing="drop").stderr
    assert_allclose(found, expected, rtol=samples.DIGITS)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"errors": "hc9"}, "errors must be one of"),
        ({"clusters": [1] * 5}, "at least 2 clusters"),
        ({"clusters": [1, 2]}, "differ in length"),
        ({"clusters": "abcde"}, "one label for each row"),
        ({"clusters": [1, 1, None, 2, 2]}, "no label at index 2"),
        ({"clusters": [1, 1, 2, 2, 2], "errors": "hc3"}, "takes no clusters"),
        ({"errors": "hc1", "sigma": 1}, "errors are known"),
        ({"errors": "hc1", "method": "qr"}, "exact"),
        ({"errors": "hc3"}, "index 4 alone decides"),
    ],
)
def test_what_has_no_answer_is_refused(given, cause):
    with pytest.raises(numeric.FitError, match=cause):
        numeric.fit([0, 0, 0, 0, 1], [1, 2, 4, 3, 9], **given)
