"""The vectorised reader against the standard library, which reads one cell at a time."""

import csv
import io
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from numeric.solvers.filter.loading import loader
from numeric.tables.cells import blocks, split
from numeric.tables.spelling import Status, Style
from numeric.tables.values import read_labels, read_values


def column(cells, style=Style()):  # noqa: B008
    return read_values(split([f"{cell}\n".encode() for cell in cells], ";")[0], 0, style)


def exact(values):
    assert not values.status.any()
    return (values.integers(np.arange(len(values.status))) * values.scale).tolist()


tables = st.lists(st.lists(st.text('ab1,"\n é', max_size=5), min_size=2, max_size=4), min_size=1)


@given(tables, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.integers(1, 40))
def test_rows_survive_quoting_and_any_chunk_size(table, quoting, size):
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator="\n").writerows(table)
    data = text.getvalue().encode()
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    rows = [block.row(k) for block in blocks(chunks, ",") for k in range(len(block.lines))]
    assert rows == [[cell.strip() for cell in row] for row in table] + [[""]]


@given(st.text('a," ', max_size=14))
@example('5" pipe,1,6" pipe')
@example('a, "b,c",d')
def test_stray_quotes_split_as_in_the_csv_module(text):
    expected = next(csv.reader([f"{text}\n"], skipinitialspace=True)) or [""]
    block, rest = split([f"{text}\n".encode()], ",")
    is_unclosed = expected[-1].endswith("\n")
    assert bool(rest) == is_unclosed
    assert block.widths.tolist() == ([] if is_unclosed else [len(expected)])


floats = st.floats(allow_nan=False, allow_infinity=False, min_value=-1e308, max_value=1e308)
decimals = st.one_of(
    floats.map(repr),
    floats.map("{:.18e}".format),
    st.from_regex(
        r"[-+]?([0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,9})([eE][-+]?[0-9]{1,2})?", fullmatch=True
    ),
)


@pytest.mark.usefixtures("path")
@given(st.lists(decimals, min_size=1, max_size=30))
@example(["9" * 19, "-" + "9" * 19 + "e5", "18446744073709551617", "0.000" + "7" * 19, "-0"])
def test_numbers_mean_their_decimal_text(cells):
    values = column(cells)
    assert exact(values) == [*map(Fraction, cells)]
    assert values.nearest(np.arange(len(cells))).tolist() == [*map(float, cells)]


@pytest.mark.parametrize("mark", ".,")
def test_the_kernels_read_each_cell_as_its_shape_does(mark, monkeypatch):
    pieces = [*"0123456789" * 2, *".,-+eED /:é", "0" * 9, "12345678", "\r"]
    cells = ["".join(Random(k).choices(pieces, k=k % 9)) for k in range(4000)]
    cells += [f'"{cell}"' for cell in cells[:300]] + ['5"', '"5" ', "5"]
    monkeypatch.setattr(loader, "kernel", loader.load())
    ours = column(cells, Style(mark, unit=""))
    monkeypatch.setattr(loader, "kernel", None)
    theirs = column(cells, Style(mark, unit=""))
    rows = np.flatnonzero(theirs.is_value)
    assert len(rows) > 1000
    assert (ours.status.tolist(), ours.units) == (theirs.status.tolist(), theirs.units)
    assert (ours.integers(rows) * ours.scale == theirs.integers(rows) * theirs.scale).all()


@given(st.lists(decimals, min_size=1, max_size=10), decimals)
@example(["0.1", "0.1000000000000000000001", "-0.1"], "0.1")
@example(["1", "2", "-1", "-2"], "-1.5")
def test_comparisons_are_exact(cells, text):
    for bound in map(Fraction, (text, cells[0])):
        expected = [(cell > bound) - (cell < bound) for cell in map(Fraction, cells)]
        assert column(cells).signs(bound).tolist() == expected


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,234,567.5", ".", "1234567.5"),
        ("12,34,567", ".", "1234567"),
        ("1'234.5", ".", "1234.5"),
        ("1.234,5", ",", "1234.5"),
        ("1\u202f234,5", ",", "1234.5"),
        ("1,5E-03", ",", "0.0015"),
        ("1.5D+02", ".", "150"),
        ("−2.5", ".", "-2.5"),
        ("(2.5)", ".", "-2.5"),
        ("2.5-", ".", "-2.5"),
        ('" -$1,200.50 "', ".", "-1200.5"),
        ("12,5 €", ",", "12.5"),
        ("12.5%", ".", "0.125"),
        ("TRUE", ".", "1"),
        ("False", ".", "0"),
    ],
)
def test_spellings_of_numbers(cell, decimal, value):
    assert exact(column([cell], Style(decimal))) == [Fraction(value)]


@pytest.mark.parametrize(
    "cell",
    [
        "1,23",
        "0,123",
        "1 2",
        "1.2.3",
        "--1",
        "(-1)",
        "1e",
        "0x10",
        "1_000",
        "10²",
        "3-4",
        "$5%",
        "1/2",
    ],
)
def test_what_is_not_quite_a_number_is_no_number(cell):
    assert column([cell]).status[0] > Status.MISSING


@pytest.mark.parametrize(
    ("layout", "order"),
    [
        ("%Y-%m-%d", "month-first"),
        ("%Y/%m/%d %H:%M", "month-first"),
        ("%Y-%m-%dT%H:%M:%S.%f%z", "month-first"),
        ("%d.%m.%Y %H:%M:%S", "day-first"),
        ("%d/%m/%y", "day-first"),
        ("%y-%m-%d %H:%M", "year-first"),
        ("%m/%d/%Y %I:%M:%S %p", "month-first"),
        ("%d-%b-%y", "month-first"),
        ("%d %B %Y", "month-first"),
        ("%b %d, %Y", "month-first"),
        ("%Y-%m", "month-first"),
    ],
)
@given(st.lists(st.datetimes(), min_size=1, max_size=8), st.integers(-720, 720))
def test_dates_are_days_since_1970(layout, order, moments, minutes):
    zone = timezone(timedelta(minutes=minutes))
    cells = [m.replace(year=1904 + m.year % 48 * 4, tzinfo=zone) for m in moments]
    cells = [cell.strftime(layout) for cell in cells]
    parsed = [datetime.strptime(cell, layout) for cell in cells]
    ages = [p.replace(tzinfo=p.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC) for p in parsed]
    expected = [Fraction(age // timedelta(microseconds=1), 86400 * 10**6) for age in ages]
    assert exact(column(cells, Style(orders=(order,), years_from=1969))) == expected


@pytest.mark.parametrize("cell", ["2023-02-29", "2024-13-01", "2024-01-00", "2024-01-01 25:00"])
def test_dates_that_do_not_exist(cell):
    assert column([cell]).status[0] == Status.NO_SUCH_DATE


def test_long_labels_are_told_apart():
    cells = ["a" * 300 + "1", "b", "a" * 300 + "2", ' "b" ']
    labels, codes = read_labels(split([f"{cell}\n".encode() for cell in cells], ",")[0], 0)
    assert [labels[code] for code in codes] == [cells[0], "b", cells[2], "b"]
