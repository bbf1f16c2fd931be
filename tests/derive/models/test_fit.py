"""`derive.fit`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import derive
import numeric
from tests.derive.models.test_models import noise, parts
from tests.numeric import oracle, samples

ENGEL = sm.datasets.engel.load_pandas().data.rename(columns={"foodexp": "food"})
T = np.linspace(20, 95, 40)
NOISE = np.random.default_rng(0).normal(size=40)


def test_a_transformed_response_is_predicted_in_its_own_units():
    fit = derive.fit("log(food) = a + b*log(income)", ENGEL, errors="hc1")
    theirs = smf.ols("np.log(food) ~ np.log(income)", ENGEL).fit(cov_type="HC1", use_t=True)
    frame = theirs.get_prediction(ENGEL[:3]).summary_frame()
    assert fit.names == ("a", "b")
    assert fit.equation() == "log(food) = {:.7g} + {:.7g} log(income)".format(*theirs.params)
    assert "Rounded once to floats, before the exact fit: log(food), log(income)" in fit.summary()
    for ours, expected in (
        ([fit.coef, fit.stderr], [theirs.params, theirs.bse]),
        ([fit.r_squared, fit.f_value, fit.aic], [theirs.rsquared, theirs.fvalue, theirs.aic]),
        (fit.predict(ENGEL.income[:3]), np.exp(frame["mean"])),
        (fit.interval(ENGEL[:3]), np.exp(frame.filter(like="obs_ci").T)),
        (fit.influence(ENGEL).leverage, theirs.get_influence().hat_matrix_diag),
        (fit.invert(fit.predict(700)).x, 700),
    ):
        assert_allclose(ours, expected, rtol=1e-9)
    assert pickle.loads(pickle.dumps(fit)).interval(700) == fit.interval(700)
    top, bottom = numeric.plot(fit, ENGEL, figure=Figure()).axes
    assert (bottom.get_xlabel(), top.get_ylabel()) == ("income", "food")


def test_powers_are_exact():
    x, y, _ = samples.HARD["cubic on timestamps"]
    fit = derive.fit("y = d*x^3 + a + b*x + c*x*x", {"x": x, "y": y})
    assert_array_equal(np.roll(fit.coef, -1), [*map(float, oracle.solve(x, y, 3).coef)])
    assert_allclose(fit.predict(x), numeric.fit(x, y, 3).predict(x), rtol=1e-12)


def test_hinges():
    table = pl.DataFrame({"t": T, "use": NOISE + np.abs(T - 65)})
    fit = derive.fit("use = a + h*max(0, 60 - t) - c*min(0, 70 - t)", table)
    plain = numeric.fit(np.maximum(0, np.column_stack([60 - T, T - 70])), table["use"])
    assert_array_equal(oracle.reported(fit), oracle.reported(plain))
    assert fit.predict(65) == pytest.approx(fit.coef[0], rel=1e-13)
    text = "use = {:.7g} + {:.7g} max(0, 60 - t) - {:.7g} min(0, 70 - t)"
    assert fit.equation() == text.format(*fit.coef)


@pytest.mark.parametrize(
    ("left", "undo"),
    [
        ("y^2", np.sqrt),
        ("y^2", lambda v: -np.sqrt(v)),
        ("1/y", np.reciprocal),
        ("sqrt(y)", np.square),
        ("log10(y + 1)", lambda v: 10**v - 1),
        ("log(y/(1 - y))", lambda v: 1 / (1 + np.exp(-v))),
        ("2^y", np.log2),
        ("y/t", lambda v: v * T),
    ],
)
def test_the_left_side_is_undone(left, undo):
    table = {"t": T, "y": undo(1 + T / 50 + NOISE / 100)}
    fit = derive.fit(f"{left} = a + b*t", table)
    assert_allclose(fit.predict(T), undo(fit.coef[0] + fit.coef[1] * T), rtol=1e-12)
    low, high = fit.interval(T)
    assert ((low < fit.predict(T)) & (fit.predict(T) < high)).all()


def test_any_name_of_a_column_is_data():
    names = ["L", "lambda", "θ", "mass (kg)", "pi", "exp"]
    x = np.random.default_rng(1).normal(size=(40, 6))
    table = dict(zip(names, x.T, strict=True)) | {"N": NOISE, "s": T, "note": ["text"] * 40}
    text = "N = a + b*L + c*lambda + d*θ + e*`mass (kg)` + f*pi + g*exp"
    assert_array_equal(
        derive.fit(text, table, sigma="s").stderr, numeric.fit(x, NOISE, sigma=T).stderr
    )


def test_a_fixed_term_and_gaps():
    table = pd.DataFrame({"x": [1, 2, None, 4, 8], "y": [3, 4, 0, 7, 9.5]})
    fit = derive.fit("y = x + a/x^2", table, missing="drop")
    rest = table.dropna()
    assert fit.coef == numeric.fit(rest.x**-2, rest.y - rest.x, intercept=False).coef
    assert fit.equation() == f"y = {fit.coef[0]:.7g}/x^2 + x"
    assert fit.predict(2) == pytest.approx(2 + fit.coef[0] / 4, rel=1e-13)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("food = a + b*incom", "not linear in b and incom .the table's columns are income, food"),
        ("fod = a + b*income", "left side has fod"),
        ("food = a*income^b", "not linear in b"),
        ("food = a + b*max(0, income - c)", "not linear in c"),
        ("food ~ income", "write the model as"),
        ("food = income", "no parameter"),
        ("food = a + b*income + size", "a and size are each a constant"),
        ("food = a + b*food", "a column that the right side does not"),
        (
            "food = a + b*log(income - 500)",
            r"log\(income - 500\) has no finite value where income = 42",
        ),
        ("food = a*income + b*2*income", "dependent: a, b"),
    ],
)
def test_a_bad_formula_is_refused_with_the_cause(text, cause):
    with pytest.raises((derive.DeriveError, numeric.FitError), match=cause):
        derive.fit(text, ENGEL)


@given(parts, parts | noise)
def test_any_text_gives_a_fit_or_a_refusal(left, right):
    table = {"x": T / 50, "t": 2 + NOISE / 9, "y": 3 + NOISE[::-1] / 9}
    try:
        fit = derive.fit(f"{left.replace('x', 'y').replace('eyp', 'exp')} = b + c*({right})", table)
    except (derive.DeriveError, numeric.FitError):
        return
    assert f"n = {len(fit.predict(table))} " in fit.summary()


@pytest.mark.parametrize(("left", "reach"), [("food", 0.1), ("log(food)", None)])
def test_error_bars_are_in_the_users_own_variable(left, reach):
    fit = derive.fit(f"{left} = a + b*income", ENGEL, sigma=0.1)
    top, _ = numeric.plot(fit, ENGEL, sigma=0.1, figure=Figure()).axes
    (_, low), (_, high) = top.containers[0].lines[2][0].get_segments()[0]
    food = ENGEL.food[0]
    expected = [food - reach, food + reach] if reach else food * np.exp([-0.1, 0.1])
    assert_allclose([low, high], expected, rtol=1e-12)
    assert f"given σ of {left}," in fit.summary()


def test_a_pole_and_the_end_of_the_domain_are_no_roots():
    table = {"t": T, "y": 2 + 90 / T + NOISE / 100, "z": np.log(T) + NOISE / 100}
    for text, readings in (("y = a + b/t", [3.5, 900, -5]), ("z = a + b*log(t)", [4, -30])):
        fit = derive.fit(text, table)
        assert_allclose(fit.predict(fit.invert(readings).x), readings, rtol=1e-12)
