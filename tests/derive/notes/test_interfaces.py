"""The command, the notebook display and the pre-commit hook."""

import json
import os
import re
import shlex
from fractions import Fraction
from pathlib import Path

import pytest
import yaml

import derive
from derive.errors import DeriveError
from derive.notes.read.faults import Fault

TRUE = "$$ (a + b)^2 = a^2 + 2ab + b^2 $$\n"
OPEN = "$$ a + a = \\oint a = 2a $$\n"
SLIP = r"""$$
\sum_{i=1}^n (x_i - c)^2 = \sum_{i=1}^n x_i^2 - 2c \sum_{i=1}^n x_i + c^2
= c^2 + \sum_{i=1}^n x_i (x_i - 2c)
= n c^2 + \sum_{i=1}^n x_i (x_i - 2c)
$$
"""


def test_a_slip_that_is_undone_is_one_finding(run):
    status, output = run({"a.md": SLIP}, "a.md")
    assert status == 1
    assert re.findall(r"^\S+: refuted", output, re.M) == ["a.md:2:26: refuted"]
    assert "recovers at step 3 of the chain, line 4" in output
    assert "3 steps: 1 proved, 2 refuted (1 slip), 0 undecided." in output


def test_json_gives_every_step_and_a_true_counterexample(run):
    steps = json.loads(run({"a.md": SLIP}, "--json", "a.md")[1])["steps"]
    assert [(s["file"], s["line"], s["status"]) for s in steps] == [
        ("a.md", 2, "refuted"),
        ("a.md", 3, "proved"),
        ("a.md", 4, "refuted"),
    ]
    example = steps[0]["counterexample"]
    xs, c = [*map(Fraction, example["values"]["x"])], Fraction(example["values"]["c"])
    sides = sum((x - c) ** 2 for x in xs), sum(x * x - 2 * c * x for x in xs) + c * c
    assert sides == (Fraction(example["lhs"]), Fraction(example["rhs"]))
    assert sides[0] != sides[1]


def test_only_strict_fails_on_undecided_steps(run):
    assert run({"a.md": TRUE}, "--strict", "a.md")[0] == 0
    assert run({"a.md": OPEN}, "a.md")[0] == 0
    assert run({"a.md": OPEN}, "--strict", "a.md")[0] == 1


def test_github_annotations_are_one_escaped_line_each(run):
    *annotations, _ = run({"a,b.md": SLIP + OPEN}, "--github", "--strict", "a,b.md")[1].splitlines()
    assert [line.partition(",col")[0] for line in annotations] == [
        "::error file=a%2Cb.md,line=2",
        *["::error file=a%2Cb.md,line=6"] * 2,
    ]


def test_a_folder_is_searched_outside_its_hidden_parts(run):
    files = {"n/a.qmd": TRUE, "n/b/c.tex": TRUE, "n/.old/a.md": SLIP, "n/a.py": SLIP}
    assert run(files, "n") == (0, "2 steps: 2 proved, 0 refuted, 0 undecided.\n")


def test_macros_come_from_an_option_or_an_input(run):
    files = {"m.sty": r"\newcommand{\two}{2}", "a.md": r"$$ a + a = \two a $$"}
    assert "1 undecided" in run(files, "a.md")[1]
    assert "1 proved" in run(files, "--macros", "m.sty", "a.md")[1]
    assert "1 proved" in run({"a.tex": r"\usepackage{m}\input{a}" + files["a.md"]}, "a.tex")[1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_give_the_same_report(run, encoding):
    text = "Voilà, the café’s formula:\n" + SLIP
    assert run({"a.md": text.replace("\n", "\r\n").encode(encoding)}, "a.md") == run(
        {"a.md": text}, "a.md"
    )


@pytest.mark.parametrize(
    ("files", "path", "cause"),
    [
        ({}, "a.md", "No such file"),
        ({"a.pdf": b"%PDF-1.7"}, "a.pdf", "not a text file"),
        ({"a.ipynb": "[]"}, "a.ipynb", "not a Jupyter notebook"),
        ({"n/a.py": ""}, "n", "no notes"),
    ],
)
def test_bad_input_gets_one_line(run, files, path, cause):
    status, output = run(files, path)
    assert (status, output.count("\n")) == (2, 1)
    assert f"{path}: {cause}" in output


def test_a_report_shows_in_a_notebook_with_its_text_escaped():
    html = derive.check(SLIP + r"$$ a = b = \text{<script>} $$")._repr_html_()
    assert "refuted" in html
    assert "<script>" not in html


def test_the_pre_commit_hook_runs_on_notes(run):
    (hook,) = yaml.safe_load((Path(__file__).parents[3] / ".pre-commit-hooks.yaml").read_text())
    assert [bool(re.search(hook["files"], name)) for name in ("a.Rmd", "a.py")] == [True, False]
    assert run({"a.md": SLIP}, *shlex.split(hook["entry"])[2:], "a.md")[0] == 1


def test_plain_text_is_told_what_counts_as_math(run):
    status, output = run({"a.txt": "sum (x_i - c) = sum x_i - c", "b.md": TRUE}, "a.txt", "b.md")
    assert (status, output.startswith("a.txt: no math found. Math is TeX between $")) == (0, True)
    assert json.loads(run({}, "--json", ".")[1])["without_math"] == ["a.txt"]


def test_a_typed_minus_is_a_minus(run):
    assert (
        run({"a.md": "$$\n\\sum_i (x_i − c) = \\sum_i x_i − c = n \\bar x − c\n$$"}, "a.md")[0] == 1
    )


@pytest.mark.parametrize("style", ["--verbose", "--json", "--github"])
def test_a_name_that_is_not_utf_8_or_steers_a_terminal_is_escaped(run, style):
    status, output = run({os.fsdecode(b"n/\xff\x1b[2J.md"): SLIP}, style, "n")
    assert (status, r"n/\udcff" in output, "\x1b" in output) == (1, True, False)


@pytest.mark.parametrize("style", ["--verbose", "--json", "--github"])
@pytest.mark.parametrize("error", [TypeError, ValueError, RecursionError, ZeroDivisionError])
def test_a_fault_of_ours_exits_3_and_the_other_files_are_checked(run, failing, style, error):
    failing(error)
    status, output = run({"a.md": "\n\n$$ Ω = 1 $$", "b.md": SLIP}, style, "a.md", "b.md")
    assert status == 3
    assert re.search(rf"a\.md\D+3\D.*fault in provenfit.*{error.__name__}", output)
    assert re.search(r"b\.md.*refuted", output, re.S)


def test_a_fault_of_ours_is_no_verdict_in_python(failing):
    failing(ValueError)
    with pytest.raises(Fault, match=r"notes\.md:1:3: a fault in provenfit"):
        derive.check("$$ Ω = 1 $$")


def test_a_fault_while_judging_costs_only_its_file(run, monkeypatch):
    judge = derive.notes.check_document

    def failing_on_a(document, *rest):
        return [][0] if document.file == "a.md" else judge(document, *rest)

    monkeypatch.setattr(derive.notes, "check_document", failing_on_a)
    status, output = run({"a.md": TRUE, "b.md": TRUE}, ".")
    assert (status, output.startswith("a.md:1:1: fault: "), "1 proved" in output) == (3, True, True)


def test_the_notes_that_once_crashed_give_a_report(run, shared):
    for path in sorted(shared.glob("cases/faults/crash_*")):
        status, output = run({}, "--json", str(path))
        assert (status, json.loads(output)["faults"]) == (0, []), path.name


def test_the_kernel_refusing_our_term_is_not_bad_input(monkeypatch):
    def refuse(*_):
        raise DeriveError("X takes 1 arguments")

    monkeypatch.setattr("derive.notes.judge.document.decide", refuse)
    with pytest.raises(Fault, match="a fault in provenfit"):
        derive.check("$$ a + a = 2 a $$")
