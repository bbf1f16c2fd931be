import io
import struct
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from numeric.tables.markup import read_markup

XS, YS = [1, 2, 3, 4], ["2.1", "3.9", "6.234", "7.8"]
ROWS = [["x", "y"], *([x, float(y)] for x, y in zip(XS, YS, strict=True))]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book, old=b"", new=b""):
    """The bytes of a workbook, with a replacement in each part."""
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return copy.getvalue()


def test_sheets(fit, line):
    data = [["A\ntitle"], [], *([None, *row] for row in ROWS)]
    book = workbook(Empty=[], About=[["Read me"]], Data=data, Typo=[*data, [None, "a", 1]])
    result = fit(saved(book))
    assert result["coef"] == line(XS, YS)
    assert result["notes"][0].startswith("Read sheet 'Data'")
    assert "line 8, column 'x': 'a'" in fit.refusal(fit.path, "--sheet", "typo")
    assert "the sheets are 'Empty', 'About', 'Data', 'Typo'" in fit.refusal(fit.path, "--sheet=Z")


def test_dates_times_and_numbers_beside_text(fit, line):
    rows = [[datetime(1970, 1, 2, 12), 1.234], [date(1970, 1, 5), "3.5"]]
    assert fit(saved(workbook(A=[["t", "y"], *rows])))["coef"] == line([1.5, 4], ["1.234", "3.5"])
    rows = [["t", "y"], [time(0, 1), 1], [timedelta(hours=30), 2]]
    assert fit(saved(workbook(A=rows)))["ranges"]["t"] == [60, 108000]
    book = saved(workbook(A=[["x", "y"], [1, "1,5"], [2, "2,5"], [3, 1.234]]))
    assert "line 4, column 'y'" in fit.refusal(book)
    assert fit(book, "--decimal=comma")["ranges"]["y"] == [1.234, 2.5]


def test_a_merged_cell_belongs_to_each_row_but_a_merged_record_counts_once(fit, line):
    book = workbook(A=[["x", "y", "note"], [1, 2], [None, 3], [2, 5, "a"], [None, None, "b"]])
    for cells in ("A2:A3", "A4:A5", "B4:B5"):
        book["A"].merge_cells(cells)
    result = fit(saved(book))
    assert (result["coef"], result["n"]) == (line([1, 1, 2], [2, 3, 5]), 3)
    assert "Skipped line 5: merged with the row above." in result["notes"]


def test_hidden_rows(fit, line):
    book = workbook(About=[["Read me"]], Data=[*ROWS, [5, 50]])
    book["About"].row_dimensions[2].hidden = book["Data"].row_dimensions[6].hidden = True
    assert "line 6: the row is hidden" in fit.refusal(saved(book))
    for flag in ("--rows=2:5", "--where=y < 50"):
        assert fit(fit.path, flag)["coef"] == line(XS, YS)
    assert fit(fit.path, "--rows=2:")["n"] == 5


def test_hidden_rows_in_ods(fit):
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table")
    )
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    marks = ["", 'table:number-rows-repeated="2"', 'table:visibility="filter"']
    rows = [
        f"<table:table-row {mark}>{cell.format(k)}{cell.format(k * k)}</table:table-row>"
        for k, mark in enumerate(marks)
    ]
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}>"
            f'<table:table table:name="A">{"".join(rows)}</table:table></office:document-content>',
        )
    assert "line 4: the row is hidden" in fit.refusal(file.getvalue())


def test_hidden_rows_in_the_records_of_xls():
    sheet = struct.pack("<4H12x", 0x809, 16, 0x600, 0x10)
    shown, hidden = (struct.pack("<3H10xI", 0x208, 16, *row) for row in ((3, 0x100), (9, 0x120)))
    assert [read_markup(sheet + shown + sheet + shown + hidden, k).hidden for k in (0, 1)] == [
        [],
        [10],
    ]


@pytest.mark.parametrize("value", [b"<v />", b"<v></v>", b"", b"<v>0</v>"])
def test_formulas_with_no_saved_value(fit, value):
    book = saved(workbook(A=[*ROWS, [5, "=A6*2"]]), b"<v />", value)
    assert "line 6, column 'y': '=A6*2' is a formula with no saved value" in fit.refusal(book)


def test_formulas_that_are_saved_or_unused(fit):
    assert fit(saved(workbook(A=[*ROWS, [5, "=A6*2"]]), b"<v />", b"<v>10</v>"))["n"] == 5
    assert fit(saved(workbook(A=[*ROWS, [5, 10, "=A6*2"]])))["n"] == 5


def test_a_stray_cell_far_away(fit, line):
    book = workbook(A=ROWS)
    book["A"]["XFD1048576"] = "oops"
    assert fit(saved(book))["coef"] == line(XS, YS)
    book["A"]["A500000"], book["A"]["B500000"] = 5, "a"
    assert "line 500000, column 'y'" in fit.refusal(saved(book))
