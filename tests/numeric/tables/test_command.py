import io
import json
import os
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st

import numeric
from numeric.tables import Request, fit_table, groups

TABLE = """site,t out,load,w
north,50,10.5,1
north,60,12.25,2
north,70,15,0.5
north,70.5,14,0
R and D,80,21,1
R and D,90,NA,3
R and D,95,30.1,1
lone,99,1,1
NA,55,11,1
"""
FLAGS = ("--x", "t_out", "--y", "load")
X, Y = [50, 60, 70, "70.5", 80, 95, 99, 55], ["10.5", "12.25", 15, 14, 21, "30.1", 1, 11]


def process(*arguments, **options):
    program = "import sys; from derive.cli import main; sys.exit(main())"
    command = [sys.executable, "-X", "importtime", "-c", program, "fit", *arguments]
    return subprocess.run(command, capture_output=True, check=True, **options)


@pytest.mark.parametrize(
    ("where", "n", "coef"),
    [("t_out > 70", 1572, [-229.94866, 3.7814]), ("t_out < 60", 2919, [296.26209, -4.99122])],
)
def test_hvac(fit, shared, where, n, coef):
    path = shared / "data" / "temperature_raw.xlsx"
    result = fit(path, "--x", "t_out", "--y", "hvac", "--where", where)
    assert ([round(value, 5) for value in result["coef"]], result["n"]) == (coef, n)
    assert result["n"] + result["dropped"] + result["filtered"] == 5650


@pytest.mark.parametrize("held", [0, groups.KEPT_VALUES])
def test_nist_files_give_the_certified_digits(fit, shared, monkeypatch, held):
    monkeypatch.setattr(groups, "KEPT_VALUES", held)
    folder = shared / "data" / "nist"
    for name, case in json.loads((folder / "certified.json").read_text()).items():
        xs = [f"--x=x{k}" for k in range(1, 7)] if name == "Longley" else ["--x=x"]
        options = ["--degree", case["degree"] or 1, *["--no-intercept"] * (not case["intercept"])]
        result = fit(folder / case["file"], *xs, "--y=y", *options)
        # NIST gives 15 digits, so half a unit in the last is at most 5e-15 of the value.
        for key in ("coef", "stderr"):
            certified = pytest.approx([*map(float, case[key])], rel=5e-15 + 2**-52, abs=0)
            assert result[key] == certified, name


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("t out > 70", [3, 4, 5, 6]),
        ("70 >= t_out", [0, 1, 2, 7]),
        ("60 <= t_out < 80", [1, 2, 3]),
        ("t_out>70.4999999999999999999999 AND w != 0", [4, 5, 6]),
        ("site = north & load <> 15", [0, 1, 3]),
        ("site == 'R and D'", [4, 5]),
        ("site != north", [4, 5, 6, 7]),
    ],
)
def test_where(fit, line, where, rows):
    result = fit(TABLE, *FLAGS, "--where", where)
    assert result["coef"] == line([X[k] for k in rows], [Y[k] for k in rows])
    assert result["n"] + result["dropped"] + result["filtered"] == 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--where", "site == a or site == b"), "cannot read --where"),
        (("--where", "__import__('os').getcwd()"), "cannot read --where"),
        (("--where", "w => 1"), "cannot read --where"),
        (("--where", "w > load"), "'load' is no value for w"),
        (("--where", "w > 1e999999999"), "is no value for w"),
        (("--where", "wind > 1"), "the columns are 'site', 't out', 'load', 'w'"),
        (("--where", "site > 1"), "line 2, column 'site': 'north' is not a number"),
        (("--where", "w > 5"), "9 rows failed --where"),
        (("--degree", 10**9), "degree must be from 0 to"),
        (("--method", "guess"), "method must be one of"),
        (("--x", "T OUT"), "'t out' twice"),
        (("--predict", "warm"), "'warm' is no value for t out"),
        (("--x", "w", "--predict", "1"), "a value for each x"),
        (("--by", "load"), "no group can be fitted"),
        (("--sheet", "one"), "--sheet needs a workbook"),
    ],
)
def test_bad_options(fit, options, message):
    assert message in fit.refusal(TABLE, *FLAGS, *options)


def test_columns_are_guessed_only_where_there_is_no_choice(fit):
    assert "choose with --x and --y" in fit.refusal(TABLE)
    assert fit(TABLE, "--weights", "w")["terms"] == ["intercept", "t out"]
    assert fit("y,x\n1,2\n3,5")["equation"].startswith("y = ")


@pytest.mark.usefixtures("either_size")
def test_weights(fit, line):
    result = fit(TABLE, *FLAGS, "--weights", "w")
    assert (result["coef"], result["n"]) == (line(X, Y, [1, 2, 0.5, 0, 1, 1, 1, 1]), 7)
    negative = TABLE.replace(",0.5", ",-0.5")
    assert "line 4, column 'w': '-0.5' is a negative" in fit.refusal(negative, "--weights", "w")


@pytest.mark.usefixtures("either_size")
def test_several_columns_and_predictions_agree_with_statsmodels(fit):
    result = fit(TABLE, *FLAGS, "--x", "w", "--predict", "75,1.5")
    design = np.array([[1] * 8, X, [1, 2, 0.5, 0, 1, 1, 1, 1]], float).T
    peer = sm.OLS(np.array(Y, float), design).fit()
    new = peer.get_prediction([1, 75, 1.5])
    [point] = result["predictions"]
    ours = [*result["coef"], *result["stderr"], point["y"], point["low"], point["high"]]
    theirs = [*peer.params, *peer.bse, *new.predicted_mean, *new.conf_int(obs=True)[0]]
    assert ours == pytest.approx(theirs, rel=np.linalg.cond(design) ** 2 * 2**-52)


def test_dates_in_conditions_and_predictions(fit):
    table = "day;y\n01.01.2026;1\n03.01.2026;2\n05.01.2026;9\n"
    result = fit(table, "--where", "day < 2026-01-05", "--predict", "04.01.2026")
    assert result["predictions"] == [
        {"at": "day = 04.01.2026", "y": 2.5, "low": None, "high": None, "interval": "prediction"}
    ]
    assert result["stderr"] == [None, None]
    assert result["notes"][0] == "In day, dates count days since 1970-01-01 UTC."
    assert "give a date" in fit.refusal(table, "--predict", "5")


@pytest.mark.parametrize("method", numeric.METHODS[1:])
def test_float_methods_see_the_nearest_floats(fit, method):
    expected = numeric.fit(np.array(X, float), np.array(Y, float), method=method)
    assert fit(TABLE, *FLAGS, "--method", method)["coef"] == expected.coef.tolist()


@pytest.mark.usefixtures("small_chunks")
def test_groups(fit, line):
    result = fit(TABLE + TABLE.partition("\n")[2] * 9, *FLAGS, "--by", "site")
    lone, north, research = result["groups"]
    assert (lone["group"], "constant" in lone["error"]) == ("lone", True)
    assert (north["coef"], north["dropped"]) == (line(X[:4], Y[:4]), 0)
    assert (research["coef"], research["dropped"]) == (line(X[4:6], Y[4:6]), 10)
    assert result["dropped"] == 20


def test_too_many_groups(fit):
    table = "id,x,y\n" + "".join(f"{k},1,2\n" for k in range(10_001))
    assert "limit of 10,000" in fit.refusal(table, "--by", "id")


def test_text_names_the_columns_and_counts_the_rows(fit):
    text = fit.text("hours,pay\n0,1\n1,3\n2,5\n3,\n9,9\n", "--where", "hours < 5")
    assert text.startswith("pay = 1 + 2 hours\n")
    assert "Rows: 3 used, 1 dropped for an empty or NA cell, 1 left out by --where." in text
    assert "\x1b" not in fit.text("\x1b[2Jx,y\n1,2\n2,3\n")


@pytest.mark.usefixtures("either_size")
def test_digits_beyond_a_float_count(fit):
    table = "x,y\n1.00000000000000000001,1\n1.00000000000000000002,2\n"
    assert fit(table)["coef"] == [float(Fraction(-(10**20))), 1e20]


@pytest.mark.usefixtures("either_size")
def test_a_column_computed_from_another_is_refused(fit):
    rows = [f"{k / 7},{k / 7 * 1.8 + 32},{k % 3}" for k in range(20)]
    table = "\n".join(["C,F,y", *rows])
    assert "dependent to within their rounding" in fit.refusal(table, "--x=C", "--x=F", "--y=y")


@given(
    st.lists(st.tuples(*[st.floats(1e-30, 1e30)] * 3), min_size=3, max_size=20), st.integers(1, 3)
)
def test_weighted_polynomials_match_a_fit_of_decimals(rows, degree):
    assume(len({x for x, _, _ in rows}) > degree)
    cells = [[f"{'-' * (k % 2)}{x}", f"{-y:.18e}", repr(w)] for k, (x, y, w) in enumerate(rows)]
    x, y, w = np.vectorize(Decimal)(cells).T
    text, request = "\n".join(map(",".join, cells)).encode(), Request(weights="col3", degree=degree)
    expected = numeric.fit(x, y, degree, weights=w)
    for held in (0, groups.KEPT_VALUES):
        with patch.object(groups, "KEPT_VALUES", held):
            [group] = fit_table(io.BytesIO(text), request).groups
        assert (group.fit.coef.tolist(), group.fit.rss) == (expected.coef.tolist(), expected.rss)


def test_standard_input_and_a_light_start():
    done = process("--json", input=b"0 1\n1 3\n")
    assert json.loads(done.stdout)["coef"] == [1, 2]
    for heavy in (b"scipy", b"sympy", b"numba", b"pandas", b"polars", b"matplotlib", b"rich"):
        assert b" " + heavy not in done.stderr
    assert b"numpy" not in process("--help").stderr


@pytest.mark.parametrize("options", [(), ("--by", "site"), ("--x", "w"), ("--weights", "w")])
@pytest.mark.usefixtures("either_size")
def test_plot(fit, tmp_path, options):
    fit.text(
        TABLE.replace("load", "$\\load$"),
        "--x=t out",
        "--y=$\\load$",
        *options,
        "--plot",
        tmp_path / "fit.png",
    )
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_plot_never_overwrites_a_table(fit, tmp_path):
    fit(TABLE, *FLAGS)
    os.link(fit.path, tmp_path / "link.png")
    (tmp_path / "other.csv").write_text(TABLE)
    assert "overwrite" in fit.refusal(fit.path, *FLAGS, "--plot", tmp_path / "link.png")
    assert "must end in" in fit.refusal(fit.path, *FLAGS, "--plot", tmp_path / "other.csv")
    assert fit.path.read_text() == (tmp_path / "other.csv").read_text() == TABLE
