"""The command, the notebook display, the pre-commit hook and the MkDocs plugin."""

import json
import re
import shlex
from fractions import Fraction
from pathlib import Path

import pytest
import yaml
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

import derive
from derive.cli import main

TRUE = "$$ (a + b)^2 = a^2 + 2ab + b^2 $$\n"
OPEN = "$$ a + a = \\oint a = 2a $$\n"
SLIP = r"""$$
\sum_{i=1}^n (x_i - c)^2 = \sum_{i=1}^n x_i^2 - 2c \sum_{i=1}^n x_i + c^2
= c^2 + \sum_{i=1}^n x_i (x_i - 2c)
= n c^2 + \sum_{i=1}^n x_i (x_i - 2c)
$$
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        status = main(["check", *arguments])
        return status, "".join(capsys.readouterr())

    return run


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


@pytest.mark.parametrize(
    ("page", "options", "passes"),
    [
        (TRUE + OPEN, {}, True),
        (SLIP, {}, False),
        (OPEN, {"strict": True}, False),
        (SLIP, {"exclude": ["index.md"]}, True),
    ],
)
def test_the_mkdocs_plugin_fails_a_build_on_a_slip(tmp_path, caplog, page, options, passes):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "index.md").write_text("---\ntitle: A\n---\n" + page)
    settings = {"site_name": "A", "plugins": [{"provenfit": options}]}
    (tmp_path / "mkdocs.yml").write_text(yaml.dump(settings))
    config = load_config(str(tmp_path / "mkdocs.yml"))
    if passes:
        build(config)
        assert (tmp_path / "site" / "index.html").exists()
    else:
        with pytest.raises(Abort):
            build(config)
        assert re.search(r"index\.md:[45]:", caplog.text)
