"""Damaged files, odd names and failing disks give a message, and nothing is lost."""

import errno
import gzip
import io
import os
import random
import re
import sys
import zipfile
from contextlib import suppress
from datetime import date, timedelta
from xml.etree import ElementTree

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from derive.cli import main
from derive.errors import DeriveError
from derive.models.fit import equation
from numeric import FitError
from numeric.tables import Request, fit_table, reports

CLEAN = "x,y\n1,2\n2,4\n3,7\n"
ROUNDS = 20 if os.environ.get("HYPOTHESIS_PROFILE") == "deep" else 1
WORDS = [
    *"x y g 1 -2.5 1,5 1.234 1e400 007 5% $3 (2) NA *** TRUE inf - . é − # #N/A".split(),  # noqa: SIM905
    *("Total", "Mean", "2026-01-05", "03/04/26", "12:30", "20260129", "-999", "1 234", "sep="),
    *("", '"', '""', "\0", "\x1b", "\r", "\n", " ", "٣", "²", "9" * 30),
]


@pytest.mark.parametrize("name", ["Δt − t₀", "µ", "é", "Ω ≤ 5", "長さ", "Ý"])
@pytest.mark.parametrize("copies", [1, 50])
def test_valid_utf8_is_read_as_utf8(fit, line, name, copies):
    result = fit(f"{name},y\n" + "−1,2\n2,−4\n3,7\n" * copies)
    assert (result["terms"][1], result["coef"]) == (name, line([-1, 2, 3], [2, -4, 7]))


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("padding", ["", " "])
def test_a_character_cut_by_a_chunk_does_not_change_the_encoding(fit, padding):
    table = f"é,y,note\n1,2,\n2,4,\n3,7,{padding}{'é' * 105} a b c {'é' * 90}\n"
    assert fit(table)["terms"][1] == "é"


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, compression=None)
    return file.getvalue()


@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "Asia/Kolkata", "Nowhere/Known"])
def test_parquet_times_in_any_zone(fit, line, zone):
    times = pa.array([0, 86400, 3 * 86400], pa.timestamp("s", zone))
    table = parquet(x=[1, 2, 3], y=[2, 4, 7], t=times)
    assert fit(table, "--x=x", "--y=y")["coef"] == line([1, 2, 3], [2, 4, 7])
    if zone != "Nowhere/Known":
        assert fit(table, "--x=t", "--y=y")["coef"] == line([0, 1, 3], [2, 4, 7])


def test_closed_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", None)
    assert main(["fit"]) == 2
    assert "give a FILE" in capsys.readouterr().err


def test_file_names_that_are_not_text(fit, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9\x1b[2J.csv")
    path.write_text(CLEAN)
    assert fit(path, "--plot", path.with_suffix(".svg"))["n"] == 3
    assert fit.refusal(path, "--plot", path.with_suffix(".txt")).strip().isprintable()


def test_control_characters_reach_neither_terminal_nor_picture(fit, tmp_path):
    rows = [f"g\x1b[2J\x07{k % 2},{k},{k * k}\n" for k in range(6)]
    table, picture = "".join(["\x02g,x\x1b]0;,y\x9b\u202e\n", *rows]), tmp_path / "fit.svg"
    shown = fit.text(table, "--by=\x02g", "--plot", picture)
    shown += fit.refusal(table, "--by=\x02g", "--predict=warm")
    shown += "".join(ElementTree.parse(picture).getroot().itertext()) + picture.read_text()
    assert not re.search("[\x02\x07\x1b\x9b\u202e]", shown)


def test_a_failed_write_keeps_the_old_picture(fit, tmp_path):
    resource = pytest.importorskip("resource")
    picture = tmp_path / "fit.png"
    fit(CLEAN, "--plot", picture)
    old, limits = picture.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        message = fit.refusal(fit.path, "--plot", picture)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"fit.png: {os.strerror(errno.EFBIG)}" in message
    assert picture.read_bytes() == old
    assert set(tmp_path.iterdir()) == {picture, fit.path}


def count_fits(cases):
    """How many of these files and requests give a report. The rest must be refused."""
    count = 0
    for content, request in cases:
        with suppress(FitError, DeriveError):
            table = fit_table(io.BytesIO(content), request, read_model=equation)
            count += bool(reports.as_text(table) and reports.as_json(table))
    return count


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        place = rng.randint(0, len(content))
        content[place : place + rng.choice([0, 1, 1, 1, 9])] = rng.choice(
            [rng.randbytes(1), b"9", b"-", b""]
        )
    return bytes(content)


def any_request(rng):
    choices = {
        "x": [["x"], ["col1"], ["x", "g"]],
        "y": ["y", "col2"],
        "by": ["g"],
        "weights": ["g"],
        "sigma": ["g", rng.choice(WORDS)],
        "clusters": ["g", "x"],
        "errors": ["hc1", "hc3"],
        "model": ["y = a + b*log(x)", "y/g = a*x", "1/col2 = a + b*col1^2", "= a*x"],
        "degree": [0, 2],
        "method": ["qr"],
        "predict": [[rng.choice(WORDS)]],
        "rows": ["2:", "1:3,5"],
        "missing": [[rng.choice(WORDS)]],
        "dates": ["year-first", "day-first"],
        "years_from": [1950, -5, 10**30],
        "decimal": [","],
        "encoding": ["utf-16", "ascii", "idna", "hex"],
    }
    return Request(**{key: rng.choice(some) for key, some in choices.items() if rng.random() < 0.1})


def any_text(rng):
    rows = [["x", "y", "g"], *([str(k), str(k * k / 4), "1"] for k in range(rng.randint(0, 7)))]
    rows = [row[: rng.choice([2, 3]) if rng.random() < 0.1 else 2] for row in rows]
    for _ in range(rng.randint(0, 4)):
        row, place = rng.choice(rows), rng.randint(0, 2)
        row[place : place + rng.randint(0, 1)] = [rng.choice(WORDS)]
    text = "\n".join(map(rng.choice(",;\t |").join, rows)).encode(rng.choice(["utf-8", "utf-16"]))
    return rng.choice([text] * 8 + [damaged(rng, text), damaged(rng, gzip.compress(text, mtime=0))])


def test_fuzzed_text():
    rng = random.Random(1)
    assert count_fits((any_text(rng), any_request(rng)) for _ in range(600 * ROUNDS)) > 30


def test_fuzzed_conditions():
    rng, table = random.Random(2), b"x,y,g,t\n1,2,a,2026-01-05\n2,4,,2026-01-06\n3,7,b,\n"
    signs = ["<", ">=", "==", "!=", "≠", " and ", " or ", "'", "=>", "&"]
    parts = [list("xygt"), signs[:5], WORDS, signs, WORDS]
    tests = ("".join(map(rng.choice, parts[: rng.randint(2, 5)])) for _ in range(400 * ROUNDS))
    assert count_fits((table, Request(x=["x"], y="y", where=[test])) for test in tests) > 4


def test_fuzzed_workbooks():
    rng, book, file = random.Random(3), openpyxl.Workbook(), io.BytesIO()
    for row in [["x", "y"], [1, 2.5], [2, 4], [3, 7], [None, None, date(2026, 1, 5), "=A2", True]]:
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(file)
    archive = zipfile.ZipFile(file)
    parts = {name: archive.read(name) for name in archive.namelist() if name.startswith("xl/")}

    def any_workbook():
        victim = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 9])
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
            for name in archive.namelist():
                content = damaged(rng, parts[name]) if name == victim else archive.read(name)
                new.writestr(zipfile.ZipInfo(name), content)
        return damaged(rng, copy.getvalue()) if rng.random() < 0.2 else copy.getvalue()

    assert count_fits((any_workbook(), Request(x=["x"], y="y")) for _ in range(200 * ROUNDS)) > 20


def test_fuzzed_parquet():
    rng = random.Random(4)
    table = parquet(x=[1, 2, 3], y=[2.5, 4, None], g=["a", "b", "é"], t=[timedelta(1)] * 3)
    requests = [Request(x=["x"], y="y"), Request(x=["t"], y="col2", by="g")]
    assert count_fits((damaged(rng, table), rng.choice(requests)) for _ in range(200 * ROUNDS)) > 9


def test_parquet_numbers_keep_their_meaning_beside_text(fit):
    table = parquet(x=[1.234, 2.345], y=["1,5", "2,5"], t=[timedelta(seconds=1.5), timedelta(1)])
    assert "line 2, column 'y'" in fit.refusal(table, "--x=x", "--y=y")
    ranges = fit(table, "--x=x", "--y=y", "--decimal=comma")["ranges"]
    assert ranges == {"x": [1.234, 2.345], "y": [1.5, 2.5]}
    assert fit(table, "--x=col3", "--y=x")["ranges"]["t"] == [1.5, 86400]


def test_parquet_without_its_extra(fit, monkeypatch):
    table = parquet(x=[1, 2], y=[2, 4])
    monkeypatch.delitem(sys.modules, "numeric.tables.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "provenfit[parquet]" in fit.refusal(table)


def test_dates_at_the_ends_of_the_calendar_can_be_drawn(fit, tmp_path):
    assert fit("d,y\n0001-01-01,1\n9999-12-31,2\n", "--plot", tmp_path / "fit.svg")["n"] == 2
