"""The default fit equals the rational oracle, bit for bit, whichever path computes it."""

import json
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import numeric
from tests.numeric import oracle

pytestmark = pytest.mark.usefixtures("path")

FAMILIES = [
    st.floats(allow_nan=False, allow_infinity=False),
    st.floats(-1e3, 1e3),
    st.floats(1.79e9, 1.79e9 + 1e4),
    st.floats(-1e-305, 1e-305),
    st.integers(-3, 3).map(float),
    st.integers(-(2**63), 2**63 - 1),
    st.integers(2**62, 2**62 + 50),
]


@st.composite
def problems(draw):
    degree, columns = draw(st.sampled_from([(1, 1), (1, 1), (2, 1), (3, 1), (1, 2), (1, 3)]))
    n = draw(st.sampled_from([2, 3, 5, 8, 40]))

    def column(family):
        return np.array(draw(st.lists(family, min_size=n, max_size=n)))

    family = draw(st.sampled_from(FAMILIES))
    x = np.column_stack([column(family) for _ in range(columns)]) if columns > 1 else column(family)
    weights = column(st.floats(0, 100)) if draw(st.booleans()) else None
    options = {"degree": degree, "weights": weights, "intercept": draw(st.booleans())}
    return x, column(draw(st.sampled_from(FAMILIES))), options


def outcome(x, y, options):
    try:
        return oracle.reported(numeric.fit(x, y, **options))
    except numeric.FitError as error:
        return str(error)


@given(problems())
@example((np.array([0.0, 1e-300, 2e-300]), np.array([0, 1e300, 2e300]), {}))
@example((np.array([-1.7e308, 0, 1.7e308]), np.array([1.7e308, -1.7e308, 1e308]), {}))
@example((np.array([5e-324, 1e-323, 2e-323]), np.array([5e-324, 0, 1.5e-323]), {}))
def test_fit_is_the_oracle_rounded_or_is_refused_for_a_true_cause(problem):
    x, y, options = problem
    truth, found = oracle.solve(x, y, **options), outcome(x, y, options)
    used = x if options.get("weights") is None else x[options["weights"] > 0]
    if x.ndim == 2 and len(used) and (used == 1).all(axis=0).any():  # it is the intercept
        truth = oracle.solve(x, y, **options | {"intercept": False})
    if truth is None:
        assert any(cause in found for cause in ("too few", "constant", "dependent"))
    elif not isinstance(found, str):
        assert_array_equal(found, truth.rounded())
    elif "overflows" in found:
        assert any(math.isinf(oracle.nearest(value)) for value in truth.coef)
    else:
        assert "rounding" in found
        # The same numbers as Fractions have no rounding to hide in.
        rational = np.vectorize(Fraction, otypes=[object])(x)
        again = outcome(rational, y, options)
        assert "overflows" in again or np.array_equal(again, truth.rounded(), equal_nan=True)


@pytest.mark.parametrize("nudge", [-1, 0, 1])
@pytest.mark.parametrize("odd", [0, 1])
def test_a_tie_goes_to_even_and_the_least_nudge_breaks_it(odd, nudge):
    low = 1 + odd * 2.0**-52
    high = math.nextafter(low, 2)
    x, y = np.array([1, 1, 2.0**-100]), np.array([low, high, 2.0**-100 * (1 + nudge)])
    if nudge == 0:
        x[2] = 0
    expected = high if nudge > 0 or (nudge == 0 and odd) else low
    assert numeric.fit(x, y, intercept=False).coef.tolist() == [expected]


@pytest.mark.parametrize("n", [3, 50, 20_000])
def test_data_exactly_on_a_curve_gives_exact_zeros(n):
    x = np.arange(n) - 7.0
    line = numeric.fit(x, 2 * x)
    assert oracle.reported(line) == [0, 2, 0, 0, 0, 0, 1]
    assert line.predict(0) == 0
    assert not line.cov.any()
    assert numeric.fit(x, 3 * x**2, 2).coef.tolist() == [0, 0, 3]
    flat = numeric.fit(x, np.full(n, 0.1))
    assert_array_equal(oracle.reported(flat), [0.1, 0, 0, 0, 0, 0, math.nan])


@given(problems())
def test_moments_are_the_oracle_rounded(problem):
    x, y = problem[0].reshape(len(problem[1]), -1)[:, 0], problem[1]
    xs, ys, n = oracle.exact(x), oracle.exact(y), len(y)
    dx, dy = ([v - sum(values) / n for v in values] for values in (xs, ys))
    xx, yy, xy = (np.dot(a, b) / n for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    rho = oracle.nearest_root(xy**2 / xx / yy) if xx * yy else math.nan
    if xy < 0:
        rho = -rho
    spreads = oracle.nearest_root(xx), oracle.nearest_root(yy), oracle.nearest(xy)
    expected = [float(sum(xs) / n), float(sum(ys) / n), *spreads, rho, n]
    assert_array_equal(numeric.moments(x, y), expected)


def test_bug_report_cases(shared):
    for case in json.loads((shared / "cases/fits.json").read_text()):
        x, y = (np.array(case[name], case[f"{name}_dtype"]) for name in "xy")
        found = outcome(x, y, {name: case[name] for name in ("degree", "weights", "intercept")})
        expect = case["expect"]
        if "error" in expect:
            assert expect["error"] in found
        else:
            expected = [*map(float, expect["coef"]), float(expect["r_squared"] or "nan")]
            assert_array_equal([*found[: len(expected) - 1], found[-1]], expected, case["name"])


def test_nist_certified_values_to_14_digits(shared):
    sets = json.loads((shared / "data/nist/certified.json").read_text())
    assert len(sets) == 11
    for name, nist in sets.items():
        lines = (shared / "data/nist" / nist["file"]).read_text().splitlines()
        rows = [line.split() for line in lines[nist["first_data_line"] - 1 :] if line.strip()]
        table = np.vectorize(Decimal)(rows)
        degree = nist["degree"] or 1
        fit = numeric.fit(table[:, 1:], table[:, 0], degree, intercept=nist["intercept"])
        certified = [*nist["coef"], *nist["stderr"], nist["residual_sd"], nist["r_squared"]]
        found = [*fit.coef, *fit.stderr, fit.residual_sd, fit.r_squared]
        assert found == pytest.approx([*map(float, certified)], rel=1e-14, abs=0), name
