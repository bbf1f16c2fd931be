"""What is ordinary is read. What could be either is refused, and the flag it names settles it."""

import bz2
import gzip
import lzma
import re
from datetime import date

import pytest

XS, YS = ["1", "2", "3", "4", "5"], ["2.1", "3.9", "6.2", "7.8", "10.1"]
XY = ("--x", "x", "--y", "y")


def body(layout="{x},{y}"):
    rows = enumerate(zip(XS, YS, strict=True), 11)
    return "".join(layout.format(k=k, x=x, y=y) + "\n" for k, (x, y) in rows)


PLAIN, LABELLED = "x,y\n" + body(), "id,x,y\n" + body("s{k},{x},{y}")
SPACED = body("{x} {y}")
LOGGER = '"TOA5","site","CR300","1"\n"x","y","RH"\n"m","Deg C","%"\n"","Avg","Smp"\n'
LABVIEW = """LabVIEW Measurement\t
Date\t2019/07/22
Time\t17:18:18.93
***End_of_Header***\t
Channels\t2\t\t
Samples\t5\t5\t
X0\t0.0E+0\t0.0E+0\t
***End_of_Header***\t\t\t
X_Value\ty\tCurrent\tComment
"""
READ = {
    "comment as a title": ("# data from the second test\n" + SPACED, ()),
    "comment with numbers": ("# run 3 of 7\n# 2 3\n% 5 kg\n" + SPACED, ()),
    "quote in a comment": ('# the "first\n# run", 5" pipe\n' + PLAIN, ()),
    "quote in prose": ('As in "Springs and\ntheir use", page five\n\nx y\n' + SPACED, XY),
    "commented header without commas": ("# x y\n" + body(), XY),
    "percent header": ("%x y\n" + SPACED, XY),
    "inline comment": ("x y\n" + SPACED.replace("3.9", "3.9 # redone 2 times"), XY),
    "inline comment with commas": (PLAIN.replace("3.9", "3.9 # redone, 2 times"), XY),
    "inline comment with no space": ("x y\n" + SPACED.replace("3.9", "39e-1#2 again"), XY),
    "comment on every row": (body("{x} {y}  # row {k}"), ()),
    "row names": ("x y\n" + body("{k} {x} {y}"), ()),
    "row names of text": ("   x    y\n" + body("r{k}  {x}  {y}"), XY),
    "row names and tabs": ("x\ty\n" + body("{k}\t{x}\t{y}"), XY),
    "row names and an empty column": ('"x";"y";"z"\n' + body('"{k}";{x};{y};'), XY),
    "row names of text and commas": ('"x","y","z"\n' + body('"r{k}",{x},{y},'), XY),
    "unnamed margin": ("x\ty\t\n" + body("{x}\t{y}\t{k}"), XY),
    "decimal commas between spaces": (SPACED.replace(".", ","), ()),
    "position beside a name": ("t,y,t\n" + body("{x},{y},7"), ("--x", "col1", "--y", "y")),
    "a name like a position": ("col2,col1\n" + body(), ("--x", "col2", "--y", "col1")),
    "t and x": ("t,x\n" + body(), ()),
    "y and x": ("y,x\n" + body("{y},{x}"), ()),
    "two header rows": ("x,length,\n,y,high\n" + body("{x},{y},7"), XY),
    "logger": (LOGGER + body("{x},{y},50"), XY),
    "LabVIEW": (LABVIEW + body("{x}\t{y}\t0.5"), ("--x", "X_Value", "--y", "y")),
    "long preamble": ("# key: 5\n" * 3000 + PLAIN, ()),
    "long metadata": ("key,5\n" * 600 + PLAIN, XY),
    "numbers as names": ("id,2019,2020\n" + body("a,{x},{y}"), ("--x", "2019", "--y", "2020")),
    "numbers as names below a title": (
        "Source,World Bank,\nid,2019,2020\n" + body("a,{x},{y}"),
        ("--x", "2019", "--y", "2020"),
    ),
    "ranges as names": (",0-9,10-19\n" + body("a,{x},{y}"), ()),
    "second table by its names": ("a,b\n1,7\n2,9\n\n" + PLAIN, XY),
    "colons": (PLAIN + "6,: \n", ()),
    "legend below": (PLAIN + "\nx: the load (N)\n\nThe bureau, 2001-2021\n", ()),
    "a label before the names": ("Columns: x y\n" + SPACED, XY),
    "units below names": ("#x y z\n#yr mo m/s\n" + body("{x} {y} 7"), XY),
    "spaces above tabs": ("x y\n" + body("{x}\t{y}"), XY),
    "spreadsheet errors in German": (PLAIN + "6,#WERT!\n7,#NV\n", ()),
    "German mean": (LABELLED + "Durchschnitt,3,6.0\n", ()),
    "stars": (PLAIN + "6,***\n7,*****\n", ()),
    "summary block": (LABELLED + "Mean,3,6.02\nSEM,0.7,1.4\nN,5,5\n", ()),
    "summary block that starts weakly": (LABELLED + "n,5,5\nSD,1.6,3.2\nAverage,3,6.0\n", ()),
    **{
        f"lone {summary}": (f"{LABELLED}{summary}\n", ())
        for summary in ("N,5,5", "Range,4,8", "SD,1.58,3.15", "Var,2.5,9.93", "Max,5,10.1")
    },
    "footnote with a number": (f"x y\n{SPACED}Divide by 100 to get degrees.\n", ()),
    "label to the right": ("x,y,z\n" + body("{x},{y},") + "15,30.1,Total\n", XY),
    "statistics in the margin": ("x,y,,\n" + body("{x},{y},,")[:-2] + "Mean,6.02\n", ()),
    "blank flags": ("x,y,f\n" + body("{x},{y},") + "6,9,bad\n", (*XY, "--where", "f != bad")),
    "blank numeric flags": ("x,y,f\n" + body("{x},{y},") + "6,9,1\n", (*XY, "--where", "f != 1")),
    "only blank flags": ("x,y,f\n" + body("{x},{y},") + "6,9,1\n", (*XY, "--where", "f == ''")),
    "mixed flags": (
        "x,y,f\n" + body("{x},{y},0") + "6,9,bad\n",
        (*XY, "--where", "f != bad"),
    ),
}


@pytest.mark.parametrize("name", READ)
def test_what_is_ordinary_is_read(fit, line, name):
    table, options = READ[name]
    result = fit(table, *options)
    assert (result["coef"], result["n"]) == (line(XS, YS), 5)


# Each has a table, the start of its refusal, and the flags that settle it.
DOUBTS = {
    "unknown label in a summary": (
        LABELLED + "Mean,3,6.02\nSchiefe,0,0.1\n",
        "line 7",
        "--rows=2:6",
    ),
    "unknown label above a mean": (LABELLED + "Anzahl,5,5\nMean,3,6.02\n", "line 7", "--rows=2:6"),
    "foreign mean": (LABELLED + "平均,3,6.02\n偏差,1.58,3.15\n", "line 7", "--rows=2:6"),
    "foreign rounded total": (LABELLED + "合計,15,30\n", "line 7", "--rows=2:6"),
    "unlabelled sum and mean": (PLAIN + "15,30.1\n3,6.02\n", "line 7", "--rows=2:6"),
    "unlabelled mean set apart": (PLAIN + "\n3,6\n", "line 8", "--rows=2:6"),
    "unlabelled spread and mean": (PLAIN + "1.58,3.15\n3,6.02\n", "line 7", "--rows=2:6"),
    "count and sum set apart": (PLAIN + "\n5,5\n15,30.1\n", "line 8", "--rows=2:6"),
    "median and an unknown": (LABELLED + "Median,3,6.2\nMAD,2,3.9\n", "line 7", "--rows=2:6"),
    "header above like labels": ("well,0.5,3\n" + body("A{k},{x},{y}"), "line 1", "--rows=2:"),
    "spread set apart": (LABELLED + "\nSD,1.5,3\n", "line 8", "--rows=2:6"),
    "unknown label for x": (PLAIN + "Gain,1.99\n", "line 7, column 'x'", "--rows=2:6"),
    "total on top": ("id,x,y\nTotal,15,30.1\n" + body("s,{x},{y}"), "line 2", "--rows=3:"),
    "totals of groups": (
        LABELLED.replace("s14", "Total,6,12.2\ns14") + "Total,9,17.9\n",
        "line 5",
        "--where=id != Total",
    ),
    "subtotal": (LABELLED.replace("s13", "Subtotal,3,6\ns13"), "line 4", "--rows=2:3,5:"),
    "subtotal by its label": (
        LABELLED.replace("s13", "Sum,3,6\ns13"),
        "line 4",
        "--where=id != Sum",
    ),
    "unknown total on top": ("id,x,y\nWorld,15,30.1\n" + body("s,{x},{y}"), "line 2", "--rows=3:"),
    "results of a fit": (LABELLED + "slope,2,0.1\nintercept,0.1,0.2\n", "line 7", "--rows=2:6"),
    "row that is commented out": (LABELLED + "#s16,6,40\n", "line 7 may be", "--rows=2:6"),
    "title and the header again": (
        LABELLED + "\nYearly\nid,x,y\ns,1,7\n",
        "line 8 may",
        "--rows=2:6",
    ),
    "second commented header": (f"# x y\n{SPACED}\n# t v\n1 7\n", "line 8 may", "--rows=2:6"),
    "header of codes": ("94255,2018\n" + body(), "line 1 may be", "--rows=2:"),
    "second table": (PLAIN + "\na,b\n1,7\n2,9\n", "line 8", "--rows=2:6"),
    "first table": ("a,b\n1,7\n2,9\n\n" + PLAIN, "line 5", "--rows=6:10"),
    "header of years": ("id,2020,2019\n" + body("a,{x},{y}"), "line 1 may be", "--rows=2:"),
    "header of doses": ("100,200\n" + body(), "line 1 may be", "--rows=2:"),
    "header half of numbers": ("x,400\n" + body(), "line 1 may be", "--rows=2:"),
    "word for missing": (PLAIN + "6,ND\n7,nd\n", "line 7, column 'y': 'ND'", "--missing=ND"),
    "below a limit": (PLAIN + "6,<0.5\n", "line 7, column 'y': '<0.5'", "--missing=<0.5"),
    "FALSE": (PLAIN + "6,FALSE\n" * 9, "line 7, column 'y': 'FALSE'", "--missing=false"),
    "code in x": (PLAIN + "-999.0,5\n", "line 7, column 'x': -999 may be", "--missing=-999"),
    **{
        f"code {code}": (PLAIN + f"6,{code}\n", "line 7, column 'y'", f"--missing={code}")
        for code in ("-99.99", "-9999", "-9.99", "99", "999.9", "-32768", "1e30", "9.96921e36")
    },
    **{
        f"code {code}": (PLAIN + f"6,{code}\n" * 2, "line 7, column 'y'", f"--missing={code}")
        for code in ("-200", "888.8", "-327.68", "6553.5", "2147483647")
    },
    "total beside a rate": (LABELLED + "Nation,15,7.5\n", "line 7", "--rows=2:6"),
    "header of decimals": ("450.5,550.5\n" + body(), "line 1 may be", "--rows=2:"),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_what_could_be_either_is_refused_and_a_flag_settles_it(fit, line, name):
    table, start, flag = DOUBTS[name]
    assert fit.refusal(table).startswith(f"provenfit fit: {start}")
    result = fit(table, flag)
    assert (result["coef"], result["n"]) == (line(XS, YS), 5)


@pytest.mark.parametrize(
    ("table", "flag"),
    [
        (PLAIN + "6,999\n", "--missing=none"),
        (LABELLED + "Mean,3,6.02\n", "--rows=2:7"),
        (LABELLED + "Mean,3,6.02\n", "--keep-totals"),
        ("100,200\n" + body(), "--rows=1:"),
    ],
)
def test_a_flag_can_also_say_that_it_is_data(fit, table, flag):
    assert fit(table, flag)["n"] == 6


def test_a_flag_settles_only_what_it_names(fit):
    assert "-9999 may be" in fit.refusal(PLAIN + "6,-99\n7,-9999\n", "--missing", "-99")
    assert fit(LABELLED + "Mean,3,6.02\n", "--rows", "2:")["n"] == 5
    for rows in ("0:5", "5:2", "a", "1:2:3", ""):
        assert "must give lines" in fit.refusal(PLAIN, "--rows", rows)


@pytest.mark.parametrize(
    "table",
    [
        "x,y\n1,97\n2,98.5\n3,96\n4,99",
        "x,y\n1,-80\n2,-20\n3,50\n4,-99",
        "x,y\n-100,1\n-100,2\n0,4\n100,5\n100,7",
        "time,y\n0,1\n10,2\n20,4\n30,5\n100,7\n200,8",
        "x,y\n-1,1\n1,2\n1,4\n1,5",
        "x,y\n1,2.1\n2,3.9\n4,8.2\n8,16.1\n16,32.5\n32,63",
        "x,y\n1,1\n2,3\n3,2\n\n4,5\n5,4",
        "rating,x,y\nPoor,1,2\nAverage,2,3\nGood,4,9",
        "name,x,y\nAda,1,2\nBo,2,3\nMin,4,9",
        "cereal,x,y\nBran,1,0\nOats,2,5\nTotal Corn Flakes,1,0\nWheat,4,9",
        "eclipse,x,y\nTotal,1,2\nPartial,2,3\nTotal,4,9",
        "x,y\n0,0\n0,0\n2,0\n0,0\n2,0\n1,1\n1,2",
        "x,y\n0,1\n1,0\n0,0\n0,0\n1,1",
        "x,y\n1,-1\n2,12\n3,25\n4,37",
        "1990,1995\n1991,2001\n1993,1999",
        "colour,x,y\n#ff0000,1,2\n#00ff00,2,3\n#0000ff,4,9",
    ],
)
def test_what_only_resembles_a_doubt_is_data(fit, table):
    assert fit(table)["n"] == len(re.findall(r"(?m)\d$", table))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        *(
            (f"{mark} x y\n" + body("{x} {y} 0.5"), "line 1 has 2 names for 3 columns")
            for mark in ("#", "##", "%", ";", "!", "//")
        ),
        ("#\tx\ty\n" + body("{y}\t{x}\t0.5"), "line 1 has 2 names for 3 columns"),
        ("x,y\n" + body().replace(".", ","), "line 1 has 2 names for 3 columns"),
        ("@ x y\n" + body("{x} {y} 0.5"), "line 1 has 2 names for 3 columns"),
        ("x y\n" + body("{x}0 {y} 0.{k}"), "line 1 has 2 names for 3 columns"),
        ("Columns: x y\n" + body("{x} {y} 0.5"), "there is no header"),
        ("x (s) y\n" + body("{x} {y} 0.5"), "there is no header"),
        ("x,y\n1,-9999\n2,-9999\n3,5\n", "line 2, column 'y': -9999 may be a code"),
        ("x,y\n1,-1\n2,18\n3,-1\n4,90\n", "line 2, column 'y': -1 may be a code"),
        ("x,y\n1,-0.99\n2,0.16\n3,0.09\n4,0.3\n", "line 2, column 'y': -0.99 may be a code"),
        (f"# x, y\n{body()}\n# t, v\n1,7\n", "line 8 may start another table"),
        (LOGGER.replace('"x"', '"t"') + body("{x},{y},5"), "the columns are 't', 'y', 'RH'"),
        ("id x y\nNew York 1 2\n" + body("a {x} {y}"), "line 2 has 4 cells"),
        ("x,y\n1,=A2*2\n2,=A3*2\n", "formula"),
        (gzip.compress(PLAIN.encode()), "compressed with gzip"),
        (bz2.compress(PLAIN.encode(), 5), "compressed with bzip2"),
        (lzma.compress(PLAIN.encode()), "compressed with xz"),
        (f"荷重,伸び\n{body()}".encode("shift_jis"), "--encoding"),
        (f"Длина,Рост\n{body()}".encode("cp1251"), "--encoding"),
    ],
    ids=range(24),
)
def test_messages_name_the_true_cause(fit, table, message):
    assert message in fit.refusal(table, *XY)


def test_no_column_is_passed_over_in_silence(fit):
    assert "'trial', 'mass', 'y'" in fit.refusal("trial,mass,y\n" + body("{k},{x} g,{y}"))
    assert "'trial', 'cost', 'y'" in fit.refusal("trial,cost,y\n" + body("{k},USD {x},{y}"))
    assert "Passed over 'id'" in fit.text(LABELLED)
    assert "Passed over 'col1'" in fit.text(",x,y\n" + body("{k},{x},{y}"))


def days(*day):
    return (date(*day) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "doubt", "flags", "values"),
    [
        ("24/07/30 24/08/01", "year-first", "--dates=year-first", [(2024, 7, 30), (2024, 8, 1)]),
        ("24.07.28 24.08.01", "year-first", "--dates=day-first", [(2028, 7, 24), (2001, 8, 24)]),
        ("01-01-99 01-02-99", "day-first", "--dates=day-first", [(1999, 1, 1), (1999, 2, 1)]),
        ("1/15/60 1/15/75", "19xx", "--years-from=1950", [(1960, 1, 15), (1975, 1, 15)]),
        ("15-Jan-45 15-Jan-15", "19xx", "--years-from=2000", [(2045, 1, 15), (2015, 1, 15)]),
        ("20260131 20260201", "--dates none", "--dates=year-first", [(2026, 1, 31), (2026, 2, 1)]),
        ("192612 192701", "--dates none", "--dates=year-first", [(1926, 12, 1), (1927, 1, 1)]),
        ("20260131.0 20260201.0", None, "--dates=year-first", [(2026, 1, 31), (2026, 2, 1)]),
        ("31012026 1022026", None, "--dates=day-first", [(2026, 1, 31), (2026, 2, 1)]),
        ("2024366 2025001", None, "--dates=year-first", [(2024, 12, 31), (2025, 1, 1)]),
        (
            "20260131:0000 20260201:0000",
            "--dates",
            "--dates=year-first",
            [(2026, 1, 31), (2026, 2, 1)],
        ),
        ("03.01.2026 03.02.2026", None, "--dates=month-first", [(2026, 3, 1), (2026, 3, 2)]),
        ("03.01.2026 03.02.2026", None, "", [(2026, 1, 3), (2026, 2, 3)]),
        ("12.2020 01.2021", "--dates", "--dates=month-first", [(2020, 12, 1), (2021, 1, 1)]),
        ("12/2020 2021M01", None, "", [(2020, 12, 1), (2021, 1, 1)]),
        ("2020.12.31. 01.02.2021.", None, "", [(2020, 12, 31), (2021, 2, 1)]),
        ("1/1/2020 1/1/2021", None, "", [(2020, 1, 1), (2021, 1, 1)]),
        ("12/31/99 01/15/00", None, "", [(1999, 12, 31), (2000, 1, 15)]),
    ],
)
def test_dates(fit, cells, doubt, flags, values):
    table = "x,y\n{},1\n{},2\n".format(*cells.split())
    if doubt:
        assert re.search(f"line 2, column 'x'.*{doubt}", fit.refusal(table))
    assert fit(table, *flags.split())["ranges"]["x"] == sorted(days(*day) for day in values)


def test_digits_are_dates_where_the_name_says_so_and_no_flag_denies_it(fit):
    table = "Date,y\n20260131,1\n20260201,2\n"
    assert "Ranges: Date from 2026-01-31 to 2026-02-01; y from 1 to 2." in fit.text(table)
    assert fit(table, "--dates=none")["ranges"]["Date"] == [20260131, 20260201]
    assert "may be a date" in fit.refusal("Time,y\n101501,1\n101502,2\n")


@pytest.mark.usefixtures("path", "either_size")
def test_a_spreadsheets_count_of_days(fit):
    table, dated = "Date,y\n46115,1\n46116.25,2\n46118,7\n", "Date,y\n{},1\n{},2\n{},7\n"
    assert "line 2, column 'Date': '46115' may be a spreadsheet's" in fit.refusal(table)
    assert fit(table, "--dates=none")["ranges"]["Date"] == [46115, 46118]
    dated = dated.format("2026-04-03", "2026-04-04 06:00", "2026-04-06")
    options = "--where=Date < 2026-04-05", "--predict=2026-05-01"
    assert fit(table, "--dates=serial", *options) == fit(dated, *options)
    assert fit(table.replace("Date", "t"), "--dates=serial")["coef"] == fit(dated)["coef"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Time", "0830 0845 0900 0915"),
        ("Uhrzeit", "8.00 8.30 9.00 9.30"),
        ("week", "202051 202052 202101 202102"),
        ("quarter", "2020.3 2020.4 2021.1 2021.2"),
        ("Date", "1871.11 1871.12 1872.01 1872.02"),
        ("Datum", "30.01 31.01 01.02"),
    ],
)
def test_a_date_or_time_in_two_parts_is_no_number(fit, name, cells):
    rows = "".join(f"{cell},{k}\n" for k, cell in enumerate(cells.split()))
    assert f"line 2, column '{name}'" in fit.refusal(f"{name},y\n{rows}")
    assert fit(f"{name},y\n{rows}", "--dates=none")["coef"] == fit(f"x,y\n{rows}")["coef"]


@pytest.mark.parametrize(
    ("table", "cell"),
    [
        ("x\ty\n01.01.2019\t83.167\n01.01.2020\t83.155\n", "83.167"),
        ("x;y\n1.;1,500\n2.;2,500\n", "1,500"),
        ("x;y\n01.02.2020, 10:30 Uhr;1,5\n01.02.2020, 11:30 Uhr;2,5\n", "01.02.2020, 10:30 Uhr"),
    ],
)
def test_european_files_name_the_cell_in_doubt(fit, table, cell):
    assert re.search(f"line 2, column '.': '{cell}'", fit.refusal(table))


@pytest.mark.parametrize("header", ["", "stamp y\n"])
@pytest.mark.parametrize(("noon", "evening"), [("12:00", "18:00"), ("12:00:00 PM", "6:00:00 PM")])
def test_a_date_and_its_time_between_spaces(fit, header, noon, evening):
    result = fit(f"{header}1970-01-02 {noon} 1\n1970-01-02 {evening} 2\n")
    assert result["coef"] == [-5, 4]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("00:00:30", "25:01:00.5"), [30, 90060.5]),
        (("-0:00:01.25", "1 days 00:00:01"), [-1.25, 86401]),
        (("0:59.5", "75:00"), [59.5, 4500]),
        (("12:30 AM", "1:00 PM"), [1800, 46800]),
    ],
)
def test_times(fit, cells, values):
    assert fit("t,y\n{},1\n{},2\n".format(*cells))["ranges"]["t"] == values


@pytest.mark.parametrize("times", ["23:58:00 23:59:00 0:00:00 0:01:00", "12:40 12:50 1:00 1:10"])
def test_a_clock_that_starts_again(fit, times):
    table = "t,y\n" + "".join(f"{time},{k}\n" for k, time in enumerate(times.split()))
    assert "line 4, column 't': the time falls back" in fit.refusal(table)
    assert fit(table, "--rows=2:")["n"] == 4


@pytest.mark.parametrize(
    "table", ["x\ty\n1\t985\n2\t1.020\n", "x;y\n1;985\n2;1,020\n", "x,y\n1,985\n2,1.020\n"]
)
def test_thousands_or_decimals(fit, table):
    assert "line 3, column 'y'" in fit.refusal(table)
    mark = "--decimal=comma" if "." in table else "--decimal=point"
    assert fit(table, mark)["ranges"]["y"] == [985, 1020]
    assert fit(table.replace("985", "1"))["ranges"]["y"] == [1, 1.02]


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_doubts_reach_across_blocks(fit, end):
    rows = "x,y\n" + "1,2.5\n2,3.5\n" * 100
    many = "1,2.5\n" * 200
    for table, start in {
        f"{rows}3,-99\n{many}": "line 202, column 'y': -99",
        rows + "a,b\n" * 200 + many: "line 202, column 'x': 'a'",
        f"{rows}300,600\n1.5,3\n" + ",\n" * 900: "line 202: the row may be a summary",
    }.items():
        assert start in fit.refusal(table.replace("\n", end))
    assert fit(rows + "a,b\n" * 200 + many, "--rows=150:201,402:403")["n"] == 54
