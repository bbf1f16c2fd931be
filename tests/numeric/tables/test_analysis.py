"""Formulas, known and robust errors, categories and groups, against statsmodels."""

import io
import re
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

_rng = np.random.default_rng(7)
_x = _rng.uniform(1, 9, 60).round(2)
FRAME = pd.DataFrame(
    {
        "x": _x,
        "y": (5 + 2 * _x + _rng.normal(0, 0.2, 60) * _x).round(3),
        "s": (0.2 * _x).round(3),
        "site": _rng.choice(["north", "east", "west"], 60),
        "house": _rng.integers(0, 9, 60),
    }
)
TABLE = FRAME.to_csv(index=False)
NEW = pd.DataFrame({"x": [4], "site": ["west"]})
XY = ("--x=x", "--y=y")


def close(values, peer):
    """statsmodels' normal equations lose the square of the condition number, and sum n terms."""
    return pytest.approx(values, rel=peer.nobs * peer.condition_number**2 * 2**-52)


def assert_agrees(result, peer):
    ours = [*result["coef"], *result["stderr"], *result["p_values"]]
    assert ours == close([*peer.params, *peer.bse, *peer.pvalues], peer)
    keys = "r_squared", "adjusted_r_squared", "f_value", "f_p_value", "aic", "rss"
    theirs = [peer.rsquared, peer.rsquared_adj, peer.fvalue, peer.f_pvalue, peer.aic, peer.ssr]
    assert [result[key] for key in keys] == close([*map(float, theirs)], peer)


CLUSTERED = {"cov_type": "cluster", "cov_kwds": {"groups": FRAME.house}}
CASES = {
    "line": (XY, "y ~ x", {}),
    "hc1": ((*XY, "--errors=hc1"), "y ~ x", {"cov_type": "HC1"}),
    "hc3": ((*XY, "--errors=hc3", "--degree=2"), "y ~ x + I(x**2)", {"cov_type": "HC3"}),
    "clusters": ((*XY, "--clusters=house"), "y ~ x", CLUSTERED),
    "categories": (("--x=site", *XY), "y ~ site + x", {}),
    "only categories": (("--x=site", "--y=y"), "y ~ site", {}),
    "no intercept": (("--x=site", *XY, "--no-intercept"), "y ~ 0 + site + x", {}),
    "logarithms": (("--model=log(y) = a + b*log(x)",), "np.log(y) ~ np.log(x)", {}),
    "ratio": (("--model=y/s = a + b*x",), "I(y/s) ~ x", {}),
    "hinge": (
        ("--model=a + b*x + c*max(x - 4, 0)", "--clusters=house"),
        "y ~ x + np.maximum(x - 4, 0)",
        CLUSTERED,
    ),
}


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("name", CASES)
def test_fits_agree_with_statsmodels(fit, name):
    options, formula, errors = CASES[name]
    assert_agrees(fit(TABLE, *options), smf.ols(formula, FRAME).fit(use_t=True, **errors))


@pytest.mark.usefixtures("either_size")
def test_a_weighted_fit_gives_the_confidence_interval(fit):
    options, peer = (
        (*XY, "--weights=s", "--predict=4"),
        smf.wls("y ~ x", FRAME, weights=FRAME.s).fit(),
    )
    result = fit(TABLE, *options)
    assert_agrees(result, peer)
    [point] = result["predictions"]
    assert [point["low"], point["high"]] == close(peer.get_prediction(NEW).conf_int()[0], peer)
    assert "95% confidence interval" in fit.text(TABLE, *options)


@pytest.mark.parametrize(("flag", "sigma"), [("s", FRAME.s), ("0.5", 0.5 + 0 * FRAME.s)])
def test_sigma_is_absolute(fit, flag, sigma):
    peer = smf.wls("y ~ x", FRAME, weights=sigma**-2).fit(cov_type="fixed scale")
    result = fit(TABLE, *XY, "--sigma", flag, "--predict=4")
    ours = [*result["coef"], *result["stderr"], result["chi_squared"]]
    assert ours == close([*peer.params, *peer.bse, peer.ssr], peer)
    [point], variance = result["predictions"], np.array([1, 4]) @ peer.cov_params() @ [1, 4]
    kind, own = ("confidence", 0) if flag == "s" else ("prediction", 0.25)
    margin = stats.norm.ppf(0.975) * np.sqrt(variance + own)
    assert (point["interval"], point["high"] - point["y"]) == (kind, close(margin, peer))


def test_a_formula_speaks_in_the_users_variables(fit, tmp_path):
    options = ("--model=log(`food (kg)`) = a + b*log(t_out)", "--predict=4")
    table = TABLE.replace("x,y", "T out,food (kg)")
    peer = smf.ols("np.log(y) ~ np.log(x)", FRAME).fit()
    result = fit(table, *options, "--plot", picture := tmp_path / "fit.svg")
    [point], new = result["predictions"], peer.get_prediction(NEW)
    expected = np.exp([*new.predicted_mean, *new.conf_int(obs=True)[0]])
    assert [point["y"], point["low"], point["high"]] == close(expected, peer)
    assert result["terms"] == ["a", "b"]
    assert re.fullmatch(r"log\(`food \(kg\)`\) = \S+ \+ \S+ log\(t_out\)", result["equation"])
    assert f"At t_out = 4: food (kg) = {point['y']:.7g}" in fit.text(table, *options)
    assert all(f"<!-- {name} -->" in picture.read_text() for name in ("t_out", "food (kg)"))


def test_which_names_of_a_formula_are_columns(fit):
    table = "A,exp,pi,Y\n1,2,1,5\n2,3,0,8\n4,7,3,9\n5,1,1,2\n"
    expected = fit(table, "--x=A", "--x=exp", "--x=pi", "--y=Y")["coef"]
    assert fit(table, "--model=Y = a + b*A + c*exp + d*pi")["coef"] == expected
    assert fit(table, "--model=a + b*col1 + c*col2 + d*col3")["coef"] == expected


@pytest.mark.usefixtures("either_size")
def test_held_rows_keep_every_digit(fit, line):
    xs = [f"1{'0' * 12}.{'0' * (k // 4)}{k}" for k in range(1, 60)]
    ys = [f"{k * k}e{k // 3 - 9}" for k in range(1, 60)]
    table = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(xs, ys, strict=True))
    for options in (["--model=y = a + b*x"], ["--errors=hc3"], ["--sigma=0.1"]):
        assert fit(table, *options)["coef"] == line(xs, ys)


def test_categories_are_named_and_predicted(fit):
    options = ("--x=site", *XY, "--predict=west,4")
    result, peer = fit(TABLE + "1,2,3,NA,4\n", *options), smf.ols("y ~ site + x", FRAME).fit()
    assert result["terms"] == ["intercept", "site[north]", "site[west]", "x"]
    assert [result["predictions"][0]["y"]] == close([*peer.predict(NEW)], peer)
    assert result["dropped"] == 1
    assert "relative to east" in fit.text(TABLE, *options)
    assert "no rows with site = 'up'" in fit.refusal(TABLE, "--x=site", "--y=y", "--predict=up")


@pytest.mark.parametrize(
    "cells",
    [["3 kg", "4 kg"], ["a", "b", "c", "d", "7"], ["1991Q1", "1991Q2"], ["a"] * 9 + ["1,5"]],
)
def test_text_with_a_number_in_it_is_no_category(fit, cells):
    table = "x;y\n" + "".join(f"{cell};{k * k}\n" for k, cell in enumerate(cells * 3))
    assert "column 'x'" in fit.refusal(table, *XY)


@pytest.mark.usefixtures("small_chunks")
def test_a_late_number_among_categories(fit):
    table = "x,y\n" + "a,1\nb,2\n" * 300 + "3,4\n"
    assert "line 602, column 'x': '3' is a number" in fit.refusal(table, *XY)


def test_a_long_table_with_one_column_of_numbers(fit):
    result = fit("x,y\n" + "New York,1\nRome,2.5\n" * 6000, *XY)
    assert (result["coef"], result["notes"]) == ([1, 1.5], [])


def test_text_is_a_category_only_where_it_is_named(fit):
    assert "is not a number" in fit.refusal("site,y\na,1\nb,2\na,3\n")


@pytest.mark.usefixtures("either_size")
def test_groups_with_robust_errors(fit):
    groups = fit(TABLE, *XY, "--by=site", "--errors=hc1")["groups"]
    for result, (label, rows) in zip(groups, FRAME.groupby("site"), strict=True):
        assert result["group"] == label
        assert_agrees(result, smf.ols("y ~ x", rows).fit(cov_type="HC1", use_t=True))


def test_by_prints_one_row_for_each_group(fit):
    table, options = TABLE + "1,2,3,lone,4\n", (*XY, "--by=site", "--errors=hc1", "--predict=4")
    text = fit.text(table, *options)
    rows = {row[0]: row[1:] for row in map(str.split, text.split("\n\n")[1].splitlines())}
    assert [*rows] == ["site", "east", "lone", "north", "west"]
    assert rows["lone"][:2] == ["No", "fit:"]
    east = fit(table, *options)["groups"][0]
    assert rows["east"][:3] == [
        str(east["n"]),
        f"{east['coef'][0]:.7g}",
        f"{east['stderr'][0]:.4g}",
    ]
    assert text.count("HC1") == 1
    assert f"[site = east] At x = 4: y = {east['predictions'][0]['y']:.7g}" in text


def test_groups_that_differ_in_their_categories(fit):
    table = "g,k,y\n1,a,1\n1,b,2\n1,b,4\n2,b,1\n2,c,5\n2,c,7\n"
    text = fit.text(table, "--x=k", "--y=y", "--by=g", "--predict=c")
    assert "[g = 2] The terms of k are relative to b." in text
    assert "[g = 1] At k = c: y = undefined" in text


def test_a_far_row_is_named_by_its_line(fit, tmp_path):
    table = "A title\n" + TABLE.replace("\n", "\n1,NA,1,east,1\n\n5,40.5,1,east,1\n", 1)
    peer = smf.ols("y ~ x", pd.read_csv(io.StringIO(table), skiprows=1)).fit()
    far = fit(table, *XY, "--diagnostics", picture := tmp_path / "checks.svg")["far_row"]
    studentized = peer.get_influence().resid_studentized_external[0]
    assert (far["line"], far["studentized"]) == (5, close(studentized, peer))
    assert "The row on line 5 lies far" in fit.text(table, *XY)
    assert "[site = east] The row on line 5 lies far" in fit.text(table, *XY, "--by=site")
    assert "<!-- line 5 -->" in picture.read_text()
    assert "far_row" not in fit(TABLE, *XY, "--sigma=s")


def test_the_p_values_of_a_centred_summary_are_those_of_the_json(fit):
    table = "x,y\n" + "".join(f"{2e6 + k},{k * k + k % 3}\n" for k in range(9))
    text, result = fit.text(table, "--degree=2"), fit(table, "--degree=2")
    assert "centred" in text
    shown = [row.split()[-1] for row in text.split("\n\n")[1].splitlines()[1:]]
    assert shown == [f"{p:.3g}" for p in result["p_values"]]


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    "options",
    [
        (*XY, "--sigma=s"),
        (*XY, "--sigma=0.5"),
        ("--x=site", *XY, "--weights=s"),
        ("--model=log(y) = a + b*x", "--sigma=s"),
    ],
)
def test_pictures(fit, tmp_path, options):
    paths = tmp_path / "fit.svg", tmp_path / "checks.svg"
    fit(TABLE, *options, "--plot", paths[0], "--diagnostics", paths[1])
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in paths)
    assert "<!-- leverage -->" in paths[1].read_text()


def test_a_repeated_name_is_told_apart(fit, tmp_path):
    result = fit("V,V\n1,2\n2,5\n4,6\n", "--plot", tmp_path / "fit.svg")
    assert result["ranges"] == {"V (col1)": [1, 4], "V (col2)": [2, 6]}
    assert result["coef"][1] == float(Fraction(17, 14))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model=y = a + b*x", "--x=x"), "--model names every term"),
        (("--model=z = a + b*x",), "no column 'z'; the columns are 'x'"),
        (("--model=y = a + b*q",), "not linear in"),
        (("--model=y = a*exp(b*x)",), "not linear in b"),
        (("--model=y = __import__('os')",), "in the model"),
        (("--model=y = a + b*site",), "column 'site'"),
        (("--model=y = a + b*log(house)",), "log(house) has no finite value where house = 0"),
        ((*XY, "--sigma=house"), "column 'house': '0' is no positive σ"),
        ((*XY, "--sigma=0"), "--sigma must be positive"),
        ((*XY, "--sigma=q"), "no column 'q'"),
        ((*XY, "--sigma=s", "--weights=s"), "not both"),
        ((*XY, "--sigma=s", "--errors=hc1"), "errors are known"),
        ((*XY, "--errors=hc9"), "errors must be one of"),
        ((*XY, "--clusters=site", "--where=site == east"), "at least 2 clusters"),
        (("--x=site", "--y=y", "--degree=2"), "categories"),
        ((*XY, "--by=site", "--diagnostics=a.png"), "draws one fit"),
        ((*XY, "--plot=a.png", "--diagnostics=./a.png"), "a file each"),
    ],
)
def test_bad_options(fit, options, message):
    assert message in fit.refusal(TABLE, *options)


def test_the_row_that_defeats_hc3_is_named_by_its_line(fit):
    table = "x,y\n1,NA\n0,1\n0,2\n0,4\n1,9\n"
    assert "line 6" in fit.refusal(table, "--errors=hc3")
