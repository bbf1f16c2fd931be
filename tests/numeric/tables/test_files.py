"""A file as people save it gives the result of a clean one, or a message with line and cause."""

import re
from datetime import date

import polars as pl
import pytest

XS = ["40.5", "41", "43.25", "-43", "44", "47.125"]
YS = ["1630.25", "1650", "1670.5", "164", "1688", "2011"]
BODY = "".join(f"{x},{y}\n" for x, y in zip(XS, YS, strict=True))
CLEAN = f"size,cost\n{BODY}"
NAMED = "item,size,cost\n" + re.sub(r"(?m)^(?=.)", "bolt,", BODY)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SPACED = CLEAN.replace(",", "   ")
FLAGS = ("--x", "size", "--y", "cost")

SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace(";16", ";1.6").replace("1.64", "164"),
    "thousands commas": CLEAN.replace("1630.25", '"1,630.25"').replace("1650", '"1,650"'),
    "spaces": SPACED,
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "aligned with tabs": CLEAN.replace(",", "\t\t", 2).replace(",", "\t"),
    "savetxt": f"# {SPACED}",
    "savetxt with commas": f"# {CLEAN}",
    "write.table": '"size" "cost"\n' + re.sub(r"(?m)^(?=.)", '"1" ', BODY.replace(",", " ")),
    "markdown": "| size | cost |\n|---|--:|\n" + re.sub(r"(.+),(.+)", r"| \1 | \2 |", BODY),
    "sep line": f"sep=;\n{EUROPEAN}",
    "BOM": f"\ufeff{CLEAN}",
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "padded": CLEAN.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the body": "size,cost\n" + BODY.replace("\n", ",\n"),
    "empty rows": CLEAN.replace("\n41", "\n\n,\n  \n41") + ",\n\n",
    "title": f"Cost by size, 2026\n\n{CLEAN}",
    "title with both names": f"cost against size\n{SPACED}",
    "metadata": f"Exported,2026-01-05\nRows,6\n\n{CLEAN}",
    "group names": f"Measured,\n{CLEAN}",
    "units": f"size,cost\n(mm),€\n{BODY}",
    "unit of one over": f"size,cost\n1/s,-\n{BODY}",
    "dashes for units": f"size,cost\n-,-\n{BODY}",
    "comments": f"# a run\n{CLEAN}".replace("\n41", "\n# paused, 5 min\n#3,4\n41"),
    "row commented out": NAMED.replace("bolt,41", "# bolt,9,9\nbolt,41"),
    "numbered items": NAMED.replace("bolt", "#1"),
    "header again": CLEAN.replace("\n44", "\nsize,cost\n44"),
    "footnote": f"{CLEAN}\nSource: the workshop, 2026\nPrices are net\n",
    "text below": f"{CLEAN}(6 rows)\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "letter case": CLEAN.replace("size,cost", "SIZE ,Cost"),
    "frame index": ",size,cost\n" + re.sub(r"(?m)^(?=.)", "7,", BODY),
    "text column": NAMED,
    "inch marks": NAMED.replace("bolt", 'bolt 5"'),
    "line breaks in text": NAMED.replace("bolt", '"bolt,\n""big"""'),
    "total as a category": NAMED.replace("bolt", "total"),
    "one rating of Average": NAMED.replace("bolt,41", "Average,41"),
    "Max comes last": NAMED.replace("bolt,47", "Max,47"),
    "total in x": f"{CLEAN}Total,8813.75\n",
    "total": f"{NAMED}Total,172.875,8813.75\n",
    "rounded total": f"{NAMED}\nTOTAL:,173,8814\n",
    "unlabelled total": f"{CLEAN}172.875,8813.75\n",
    "total above a footnote": f"{CLEAN}172.875,8813.75\nPrices are net\n",
    "mean": f"{NAMED}Mean,28.8,1469\n",
    "statistics": f"{NAMED}Min,-43,164\nMax,47.125,2011\n",
}


@pytest.mark.parametrize("flags", [(), FLAGS], ids=["no flags", "flags"])
@pytest.mark.parametrize("name", SAME)
def test_same_result_as_the_clean_file(fit, line, name, flags):
    result = fit(SAME[name], *flags)
    assert (result["coef"], result["n"], result["dropped"]) == (line(XS, YS), 6, 0)
    assert re.fullmatch(r"cost = .* size", result["equation"].lower())


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("metadata", "Skipped lines 1, 2: above the data."),
        ("units", "Skipped line 2: above the data."),
        ("total", "Skipped line 8: a summary of other rows."),
        ("text below", "Skipped line 8: text, not data."),
        ("thousands commas", "In cost, 1,650 is read as 1650."),
    ],
)
def test_what_was_judged_is_reported(fit, name, note):
    assert fit(SAME[name], *FLAGS)["notes"] == [note]
    assert note in fit.text(SAME[name])


@pytest.mark.parametrize("text", [BODY, BODY.replace(",", " "), EUROPEAN.partition("\n")[2]])
def test_no_header(fit, line, text):
    assert fit(text)["coef"] == line(XS, YS)
    assert fit(text, "--x", "col2", "--y", "col1")["coef"] == line(YS, XS)


@pytest.mark.parametrize("names", ["size (m) cost [$]", "# size (m)   cost [$]"])
def test_names_with_spaces_in_spaced_text(fit, line, names):
    result = fit(f"{names}\n{BODY.replace(',', ' ')}", "--x", "size (m)")
    assert result["coef"] == line(XS, YS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("names", [("Größe", "€"), ("T (°C)", "µg"), ("año", "Fläche m²")])
def test_names_survive_each_encoding(fit, line, encoding, names):
    table = f"{','.join(names)}\n{BODY}".encode(encoding)
    assert fit(table, "--x", names[0], "--y", names[1])["coef"] == line(XS, YS)


def test_other_encodings_can_be_named(fit):
    assert "Рост = " in fit.text(f"Длина,Рост\n{BODY}".encode("cp1251"), "--encoding", "cp1251")
    assert "unknown encoding" in fit.refusal(CLEAN, "--encoding", "klingon")


@pytest.mark.parametrize("gap", ["", " ", "NA", "n/a", "NaN", "null", "#N/A", "#DIV/0!", "-", '""'])
def test_missing_cells_are_dropped_and_counted(fit, line, gap):
    result = fit(f"{NAMED}nut,{gap},5\nnut,5,{gap}\nnut,{gap},{gap}\n", *FLAGS)
    assert (result["coef"], result["dropped"]) == (line(XS, YS), 3)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN.replace("41", "about 41"), "line 3, column 'size': 'about 41' is not a number"),
        (CLEAN.replace("40.5", "ca. 40"), "line 2, column 'size': 'ca. 40' is not a number"),
        (CLEAN.replace("40.5", "<40.5"), "line 2, column 'size': '<40.5' is not a number"),
        (CLEAN.replace("\n44", "\nsecond,run\n44"), "line 6, column 'size': 'second' is not"),
        (f"{CLEAN}5 mm,7 kg\n", "line 8, column 'size': '5 mm' is not a number"),
        (f"{CLEAN}inf,inf\n", "line 8, column 'size': 'inf' is not a number"),
        (f"{CLEAN}####,5\n", "line 8, column 'size': '####' is not a number"),
        (f"{CLEAN}5%,5\n", "line 8, column 'size': '5%' is not a number, as the rest"),
        (f"{CLEAN}2026-01-05,5\n", "line 8, column 'size': '2026-01-05' is not a number"),
        (f'{CLEAN}"1,5",5\n', "line 8, column 'size': '1,5' does not suit"),
        (f"{CLEAN}1e999999999,5\n", "line 8, column 'size': '1e999999999' is beyond the limits"),
        (f"{CLEAN}1e-999,5\n", "line 8, column 'size': '1e-999' is beyond the limits"),
        (f"{CLEAN}2e308,5\n", "line 8, column 'size': '2e308' is beyond the limits"),
        (f"{CLEAN}{'1' * 5000},5\n", "is longer than the limit of 200 bytes"),
        (CLEAN.replace("1650", "1,650"), "line 3 has 3 cells where the table has 2 columns"),
        (SPACED.replace("41", ""), "line 3 has 1 cell where the table has 2 columns"),
        (NAMED.replace("bolt,41", '"bolt,41'), "line 3: a quote opens a cell"),
        (NAMED.replace("bolt,4", '"bolt,4'), "line 2: a quote opens a cell"),
        (f"{NAMED}Total,1,2\n", "line 8: the row may be a summary"),
        ('size,cost\n1,"1,234"\n2,"2,345"\n3,999\n', "line 2, column 'cost': '1,234' is ambiguous"),
        ('size,cost\n1,1.234\n2,2.345\n3,"4,75"\n', "line 4, column 'cost': '4,75' does not suit"),
        ("size;cost\n1;1.234\n2;2.345\n3;999\n", "line 2, column 'cost': '1.234' is ambiguous"),
        ("size,cost\n03/04/2026,1\n04/05/2026,2\n", "line 2, column 'size': '03/04/2026' is ambig"),
        ("size,cost\n13/04/2026,1\n14/04/2026,1\n04/13/2026,2\n", "line 4, column 'size'"),
        (
            "size,cost,size\n1,2,3\n4,5,7\n",
            "the header repeats 'size'; choose by position: col1 or col3",
        ),
        ("Title\n\nwidth,cost\n1,2\n3,4\n", "no column 'size'; the columns are 'width', 'cost'"),
        ("size,cost\n", "too few rows"),
        ("size,cost\na,b\nc,d\n", "line 2, column 'cost': 'b' is not a number"),
        ("", "there is no data"),
        (bytes(range(256)) * 9, "not text, a workbook or Parquet"),
        (b"PK\x03\x04 and no more", "the workbook is damaged"),
        (b"PAR1\x15 and no more", "the Parquet file is damaged"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_refusals_name_the_place_and_the_cause(fit, table, message):
    assert message in fit.refusal(table, *FLAGS)


@pytest.mark.parametrize(
    ("table", "options", "ys"),
    [
        ('x,y\n1,"1,234"\n2,"2,346"\n4,999', ("--decimal", "point"), ["1234", "2346", "999"]),
        ('x,y\n1,"1,234"\n2,"2,346"\n4,999', ("--decimal", "comma"), ["1.234", "2.346", "999"]),
        ('x,y\n1.0,"1,234"\n2,"2,346"\n4,999', (), ["1234", "2346", "999"]),
        ("x,y\n1,1.234\n2,2.346\n4,999", (), ["1.234", "2.346", "999"]),
        ("x;y\n1;1.234\n2;0.346\n4;999", (), ["1.234", "0.346", "999"]),
        ("x;y\n1,0;1.234\n2;2.346\n4;999", (), ["1234", "2346", "999"]),
    ],
)
def test_a_clue_settles_the_decimal_mark(fit, line, table, options, ys):
    assert fit(table, *options)["coef"] == line([1, 2, 4], ys)


@pytest.mark.parametrize(
    ("cells", "options", "days"),
    [
        (["03/04/2026", "13/04/2026"], (), [(4, 3), (4, 13)]),
        (["03/04/2026", "03/14/2026"], (), [(3, 4), (3, 14)]),
        (["03/04/2026", "05/04/2026"], ("--dates", "day-first"), [(4, 3), (4, 5)]),
        (["03/04/2026", "05/04/2026"], ("--dates", "month-first"), [(3, 4), (5, 4)]),
    ],
)
def test_a_clue_settles_the_date_order(fit, line, cells, options, days):
    xs = [(date(2026, *day) - date(1970, 1, 1)).days for day in days]
    assert fit(f"day,y\n{cells[0]},1\n{cells[1]},2", *options)["coef"] == line(xs, [1, 2])


@pytest.mark.parametrize("table", ["0,1\n1,2\n2,4\n3,7", "1,2\n2,4\n3,6\n4,8\n10,20"])
def test_a_last_row_that_is_a_sum_by_chance_is_data(fit, table):
    assert fit(table)["n"] == table.count("\n") + 1


def test_totals_can_be_kept(fit):
    assert fit(f"{NAMED}Total,1,2\n", "--keep-totals")["n"] == 7


@pytest.mark.usefixtures("small_chunks")
def test_parquet(fit, line, tmp_path):
    path = tmp_path / "table.parquet"
    columns = {"0": [*map(float, XS), None] * 200, "1": [*map(float, YS), None] * 200}
    pl.DataFrame({**columns, "lists": [[1]] * 1400}).write_parquet(path)
    result = fit(path)
    assert (result["coef"], result["n"], result["dropped"]) == (line(XS, YS), 1200, 200)
    assert fit(path, "--x", "1", "--y", "0")["coef"] == line(YS, XS)
    assert "the columns are '0', '1', 'lists'" in fit.refusal(path, *FLAGS)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_many_blocks_give_the_result_of_one(fit, line, encoding):
    xs = [repr(1.7 ** (k % 40 - 20)) for k in range(300)]
    ys = [str(k * k % 97 - 40) for k in range(300)]
    rows = [f'"é\r\n{k}",{x},{y}\r\n' for k, (x, y) in enumerate(zip(xs, ys, strict=True))]
    total = f"Total,{sum(map(float, xs))},{sum(map(int, ys))}"
    result = fit(f"id,size,cost\r\n{''.join(rows)}{total}".encode(encoding), *FLAGS)
    assert result["coef"] == line(xs, ys)
    assert result["notes"] == ["Skipped line 602: a summary of other rows."]
    assert "line 602, column 'cost'" in fit.refusal(f"id,size,cost\n{''.join(rows)}a,1,b", *FLAGS)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("late", ['"1,234"', '"1,5"'])
def test_a_late_cell_cannot_change_the_style_unnoticed(fit, late):
    assert "line 402, column 'y'" in fit.refusal("x,y\n" + "1,2\n2,3\n" * 200 + f"3,{late}")
