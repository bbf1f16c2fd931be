"""A new reader's way in: install from the site, then paste what each Copy button gives."""

import doctest
import json
import os
import re
import subprocess
import sys
from urllib.request import urlretrieve

import pytest

from tests.derive.codegen.targets import program
from tests.site.conftest import ROOT

pytestmark = pytest.mark.skipif(
    not os.environ.get("PROVENFIT_NO_SKIPS"), reason="it downloads packages: set PROVENFIT_NO_SKIPS"
)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# The contents of files, and the install itself.
NOT_RUN = {"language-markdown", "language-text", "language-yaml", "language-sh"}
# Python at its prompt: it takes a paste on each line, and answers with any error.
PROMPT = """
import contextlib, io, json, sys, traceback
names = {"__name__": "__main__"}
for line in sys.stdin:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(json.loads(line), names)
        print(json.dumps(""), flush=True)
    except Exception:
        print(json.dumps(traceback.format_exc()), flush=True)
"""


@pytest.fixture
def clean():
    """The variables of a reader who has no provenfit."""
    unset = "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "COLUMNS", "FORCE_COLOR", "GITHUB_ACTIONS"
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    # Compiling all the packages, and the fast path, would take longer than all the rest.
    return variables | {"MPLBACKEND": "agg", "PIP_COMPILE": "0", "NUMBA_DISABLE_JIT": "1"}


def shell(script, folder, variables):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(["bash", "-c", script], cwd=folder, env=variables, **options)


def copied(tab):
    """For each Copy button of the open page: its block, and what it puts on the clipboard."""
    tab.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    for block in tab.locator("article .highlight:not(.no-copy)").all():
        block.evaluate("block => block.scrollIntoView()")
        tab.evaluate("navigator.clipboard.writeText('')")
        if not block.is_visible():  # It is on another tab.
            place = "b => [...b.closest('.tabbed-content').children].findIndex(t => t.contains(b))"
            labels = block.locator("xpath=ancestor::*[contains(@class, 'tabbed-set')]").locator(
                "label"
            )
            labels.nth(block.evaluate(place)).click()
        block.locator("[data-md-type=copy]").click()
        yield block, tab.evaluate("navigator.clipboard.readText()")


def faults_in(tab, folder, variables):
    for link in tab.locator(".needs a").all():
        urlretrieve(link.evaluate("link => link.href"), folder / link.text_content())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["python", "-c", PROMPT], cwd=folder, env=variables, **pipes) as python:
        source = ""
        for block, text in copied(tab):
            classes, fault = set(block.get_attribute("class").split()), ""
            assert text.strip()
            if classes & {"language-pycon", "language-python"}:
                print(json.dumps(text), file=python.stdin, flush=True)
                fault = json.loads(python.stdout.readline())
            elif "language-console" in classes:
                shown = re.sub(r"(?m)^\$ (.*\\\n)*.*\n", "", block.locator("code").text_content())
                output = shell(text, folder, variables).stdout
                fault = "" if doctest.OutputChecker().check_output(shown, output, FLAGS) else output
            elif not classes & NOT_RUN:
                # A generated file, and then the lines to add at its end.
                source, fault = text, fault_of_call(classes, source, text, folder, variables)
            if fault:
                yield f"{tab.url}\n{text}\n{fault}"


def fault_of_call(classes, source, call, folder, variables):
    if not (promise := re.search(r"// (\w+ = .*)", call.rstrip().rpartition("\n")[2])):
        return ""
    if "language-c" in classes:
        name, command = "call.c", f"{program('cc')} call.c -lm && ./a.out"
    else:
        name, command = "call.mjs", "node call.mjs"
    (folder / name).write_text(f"{source}\n{call}\n", encoding="utf-8")
    output = shell(command, folder, variables).stdout
    got, promised = (re.findall(r"(?<![\w.])-?\d[\d.e+-]*", t) for t in (output, promise[1]))
    return "" if [f"{float(number):.6g}" for number in got] == promised else output


def pages_with_buttons(site):
    """All but the notebooks, whose cells are for Jupyter and run in test_notebooks.py."""
    for path in sorted(site.rglob("index.html")):
        blocks = re.findall(r'class="[^"]* highlight[^"]*"', path.read_text(encoding="utf-8"))
        if any("no-copy" not in each for each in blocks) and not any(path.parent.glob("*.ipynb")):
            yield path.parent.relative_to(site)


def test_the_wheel_installs_and_every_copy_button_gives_what_runs(tab, site, tmp_path, clean):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.goto("guides/")
    install = [text for block, text in copied(tab) if "language-sh" in block.get_attribute("class")]
    done = shell("\n".join(["set -e", *install]), tmp_path, clean)
    assert done.returncode == 0, done.stdout
    clean["PATH"] = f"{tmp_path / '.venv/bin'}{os.pathsep}{clean['PATH']}"

    faults, pages = [], [*pages_with_buttons(site)]
    for page in pages:
        tab.goto(f"{page.as_posix()}/")
        (folder := tmp_path / "-".join(["page", *page.parts])).mkdir()
        faults += faults_in(tab, folder, clean)
    assert {"fit", "table", "check", "code", "numeric"} < {page.name for page in pages}
    assert not faults, "\n\n".join(faults)


def test_pre_commit_installs_the_hook_from_a_git_url(tmp_path, clean):
    source, notes = tmp_path / "provenfit", tmp_path / "notes"
    clean |= {"PRE_COMMIT_HOME": str(tmp_path / "cache"), "SOURCE": str(source), "ROOT": str(ROOT)}
    clean = {name: value for name, value in clean.items() if not name.startswith("GIT_")}
    publish = """set -e
        git init -q "$SOURCE" && git init -q notes && cd "$ROOT"
        cp -r derive numeric pyproject.toml README.md LICENSE .gitignore .pre-commit-* "$SOURCE"
        cd "$SOURCE" && git add . && git -c user.name=a -c user.email=a@example.org commit -qm all
        git rev-parse HEAD"""
    hook = {"id": "provenfit-check"}
    revision = shell(publish, tmp_path, clean).stdout.strip()
    config = {"repos": [{"repo": source.as_uri(), "rev": revision, "hooks": [hook]}]}
    (notes / ".pre-commit-config.yaml").write_text(json.dumps(config))
    for steps, status, word in [
        (r"\sum_i x_i - c", 1, "refuted"),
        (r"\sum_i x_i - n c", 0, "Passed"),
    ]:
        (notes / "week1.md").write_text(rf"$$ \sum_i (x_i - c) = \sum_i (-c + x_i) = {steps} $$")
        done = shell(f"git add . && '{sys.executable}' -m pre_commit run", notes, clean)
        assert (done.returncode, word in done.stdout) == (status, True), done.stdout
