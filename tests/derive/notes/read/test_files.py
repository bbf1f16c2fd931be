"""Bytes become the right text, and nothing outside the named paths is opened."""

import os
from pathlib import Path

import pytest

from derive.notes.read import markup
from derive.notes.read.files import read_text
from derive.notes.read.walk import read_files
from tests.derive.notes.read.helpers import documents

SECRET = r"\newcommand{\m}{7} $7$"


@pytest.mark.parametrize("text", ["$$\n\\sum_i (x_i − c) = \\sum_i x_i − c\n$$\n", "é", "β̂ ≤ ½"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_as_it_was_written(write, text, encoding):
    write({"a.md": text.encode(encoding)})
    assert read_text(Path("a.md")) == text


def test_utf_8_wins_over_what_the_text_declares(write):
    write(
        {"a.md": '<meta charset="windows-1252"> $a − b$', "b.md": "café $a – b$".encode("cp1252")}
    )
    assert documents(".") == [("a.md", "a-b"), ("b.md", "a-b")]


@pytest.mark.parametrize(
    ("page", "text", "files"),
    [
        ("a.tex", r"\input{../out}", {}),
        ("a.tex", r"\input{ROOT/out.tex}", {}),
        ("a.tex", r"\usepackage{../out}", {}),
        ("a.tex", r"\input{link}", {}),
        ("a.tex", r"\input{folder/out}", {}),
        ("a.qmd", "{{< include ../out.tex >}}", {}),
        ("a.md", "---\ninclude-in-header: ../out.tex\n---", {}),
        ("a.rst", ".. include:: ../out.tex", {}),
        ("a.qmd", "", {"_quarto.yml": "book: {chapters: [../out.tex, a.qmd]}"}),
    ],
)
def test_nothing_outside_is_read_unless_it_is_named(write, tmp_path, page, text, files):
    text = text.replace("ROOT", str(tmp_path))
    write({"../out.tex": SECRET, page: f"{text}\n\n\\[\\m\\]", **files})
    Path("link.tex").symlink_to("../out.tex")
    Path("folder").symlink_to("..")
    assert documents(page) == [(page, r"\m")]
    (notice,) = read_files([Path(page)]).shelf.notices
    assert "outside the working folder" in notice.message
    assert (page, "7") in documents(page, "..")


def test_a_folder_does_not_lead_outside_by_links_or_to_a_book_above(write):
    main = rf"\documentclass{{book}}{SECRET}\input{{work/a}}"
    write({"../main.tex": main, "../_toc.yml": "root: main\nchapters: [{file: work/a}]"})
    write({"a.tex": r"$\m$"})
    Path("link.md").symlink_to("../main.tex")
    Path("folder").symlink_to("..")
    Path("loop.md").symlink_to("loop.md")
    assert documents(".") == [("a.tex", r"\m")]


def test_a_named_file_may_use_the_files_beside_it(write):
    write({"../other/a.tex": r"\usepackage{m} $\m$", "../other/m.sty": SECRET})
    assert documents("../other/a.tex") == [("../other/a.tex", "7")]


@pytest.mark.parametrize("command", ["input", "usepackage"])
def test_files_that_include_one_another_are_each_cut_a_few_times(write, monkeypatch, command):
    everyone = "".join(rf"\{command}{{{k}}}" for k in range(11))
    write({f"{k}.tex": f"${k}$ {everyone}" for k in range(11)})
    cuts, cut = [], markup.tex.spans
    monkeypatch.setattr(markup.tex, "spans", lambda *args: cuts.append(args) or cut(*args))
    assert sorted(documents(".")) == sorted((f"{k}.tex", str(k)) for k in range(11))
    # Twice a file for the notes. Each book loads each package once.
    assert len(cuts) <= {"input": 2 * 11, "usepackage": 11 * 13}[command]


def test_a_long_chain_of_includes_loses_no_file(write):
    write({f"{k:03}.tex": rf"${k}$ \input{{{k + 1:03}}}" for k in range(100)})
    assert [math for name, math in documents(".") if name[0] != "("] == [*map(str, range(100))]


def test_an_included_file_that_is_not_text_costs_only_itself(write):
    write({"a.tex": "\\input{b} \\input{pipe} \\input{" + "x" * 5000 + "} $1$", "b.tex": b"\0"})
    os.mkfifo("pipe.tex")
    assert documents("a.tex") == [("a.tex", "1")]
    (notice,) = read_files([Path("a.tex")]).shelf.notices
    assert (notice.source.file, "not a text file" in notice.message) == ("b.tex", True)
