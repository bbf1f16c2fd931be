"""The examples in the README and the docs, run in a scratch copy of docs/examples/."""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

from tests.derive.codegen.targets import program

ROOT = Path(__file__).parents[1]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^( *)```(pycon|console)\b[^\n]*\n(.*?)^\1```", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if BLOCK.search(path.read_text(encoding="utf-8"))
]


def python_failures(block, names, page, line):
    test, report = doctest.DocTestParser().get_doctest(block, names, page, page, line), []
    assert test.examples, f"{page}:{line}: a pycon block without >>>"
    doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(
        test, out=report.append, clear_globs=False
    )
    names.update(test.globs)
    return report


def command_failures(block, page, line):
    assert block.startswith("$ "), f"{page}:{line}: a console block starts with a command"
    checker, status = doctest.OutputChecker(), 0
    for command, expected in COMMAND.findall(block):
        script = f"exec 2>&1; (exit {status}); {command}"  # So that `echo $?` works.
        done = subprocess.run(script, shell=True, stdout=subprocess.PIPE, encoding="utf-8")
        status = done.returncode
        if "Traceback" in done.stdout or not checker.check_output(expected, done.stdout, FLAGS):
            yield f"{page}:{line}: $ {command}\nExpected:\n{expected}Got:\n{done.stdout}"


def failures(text, page):
    """Run a page's blocks in order. They share their variables and their files."""
    names, found = {"__name__": "__main__"}, []
    for match in BLOCK.finditer(text):
        block, line = dedent(match[3]), text.count("\n", 0, match.start(3))
        if match[2] == "pycon":
            found += python_failures(block, names, page, line)
        else:
            found += command_failures(block, page, line)
    return found


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs" / "examples", tmp_path / "examples"))
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    for name in ("COLUMNS", "FORCE_COLOR", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("page", PAGES)
def test_examples_print_what_the_page_shows(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    if "$ cc " in text:
        program("cc")
    if found := failures(text, page):
        pytest.fail("\n".join(found), pytrace=False)


@pytest.mark.parametrize(
    ("kind", "example"),
    [("pycon", ">>> 1 + 1\n{}"), ("console", "$ (exit 2)\n$ echo $?\n{}")],
)
def test_a_wrong_example_is_caught(kind, example):
    assert not failures(f"```{kind}\n{example.format(2)}\n```", "page")
    assert failures(f"```{kind}\n{example.format(3)}\n```", "page")
