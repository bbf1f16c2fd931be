"""The checker's page. Most tests share one tab, since Python takes seconds to start in it."""

import json
import re

import pytest
from playwright.sync_api import expect

import derive
from tests.site.conftest import NO_SEARCH, PHONE, ROOT, watched_tab

PATIENCE = 120_000  # Milliseconds, for a machine that is busy with other tests.
TRUE = r"$$ \sum_i (x_i - c) = \sum_i x_i - n c = n \bar x - n c $$"
SLIP = r"$$ \sum_i (x_i - c) = \sum_i x_i - c = n \bar x - c $$"
CHAPTERS = [
    "idea",
    "moments",
    "line",
    "error",
    "matrix",
    "variants",
    "sampling",
    "best",
    "leverage",
    "floats",
]


@pytest.fixture(scope="module")
def checker(browser, address):
    with watched_tab(browser, address, **PHONE) as page:
        page.add_init_script(NO_SEARCH)
        page.goto("checker/")
        yield page


def marks(page):
    expect(page.locator(".status")).to_contain_text(re.compile(r"\d steps?:"), timeout=PATIENCE)
    return page.locator(".step:not(.given) .verdict").all_text_contents()


def check(page, text=None):
    if text is not None:
        page.fill("#notes", text)
    page.get_by_role("button", name="Check", exact=True).click()
    return marks(page)


def test_a_planted_slip_is_marked_with_its_counterexample(checker):
    checker.select_option("#format", "notes.md")
    assert check(checker, TRUE) == ["proved", "proved"]
    checker.fill("#notes", SLIP)
    expect(checker.locator(".status")).to_contain_text("have changed")
    assert check(checker) == ["refuted", "proved"]
    expect(checker.locator(".refuted .formula .katex")).to_be_visible()
    why = checker.locator(".refuted .why").text_content()
    assert derive.check(SLIP).steps[0].outcome.reason in why
    assert checker.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_the_examples_get_the_verdicts_of_the_command(checker):
    for example in checker.locator("[data-notes]").all():
        steps = derive.check(notes := example.get_attribute("data-notes")).steps
        assert check(checker, notes) == [step.status for step in steps]
        assert "undecided" not in marks(checker)
        expect(checker.locator(".formula code")).to_have_count(0)


def test_bare_tex_is_read_a_line_at_a_time(checker):
    lines = ["(a+b)^2 = a^2 + 2ab", "  + b^2", SLIP.strip("$ ")]
    assert check(checker, "\n".join(lines)) == ["proved", "refuted", "proved"]
    expect(checker.locator(".refuted .place")).to_have_text("line 3")
    assert check(checker, "sum (x_i - c) = sum x_i - c") == []
    expect(checker.locator(".report")).to_contain_text("No math was found")


def test_macros_and_sized_brackets_are_typeset(checker):
    macro = r"\newcommand{\total}[1]{\sum_{i=1}^n #1}"
    notes = rf"{macro} $$\left( \total{{x_i}} \right)^2 = n^2 \bar x^2 = \left( \unknown \right)$$"
    assert check(checker, notes) == ["proved", "undecided"]
    expect(checker.locator(".proved .formula .katex")).to_contain_text("∑")
    expect(checker.locator(".undecided .formula code")).to_contain_text(r"\unknown")


def test_pasted_text_is_never_html(checker):
    tag = "<img src=x onerror=window.ran=1>"
    check(checker, rf"{tag} $$ 2a = a + a = \text{{{tag}}} = \href{{page.html}}{{a}} = \{tag} $$")
    expect(checker.locator(".report .step").first).to_be_visible()
    expect(checker.locator(".report :is(img, a)")).to_have_count(0)
    assert checker.evaluate("window.ran") is None


def test_nesting_past_the_limit_is_undecided_and_no_crash(checker):
    assert check(checker, f"$$ 2a = a + a $$ $$ 2a = {'(' * 500}a{')' * 500} $$")[0] == "proved"
    assert check(checker, f"$$ a + a = {'(1 + ' * 15}2a{' - 1)' * 15} $$") == ["proved"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("notes.tex", f"% $$1 + 1 = 3$$\nSo, café:\r\n{SLIP}".encode("utf-16")),
        ("a b.md", f"---\ntitle: Café\n---\n{SLIP}".encode("windows-1252")),
        ("n.ipynb", json.dumps({"cells": [{"cell_type": "markdown", "source": SLIP}]}).encode()),
    ],
    ids=["tex", "markdown", "notebook"],
)
def test_a_file_is_read_as_the_command_reads_it(checker, name, data):
    checker.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": data})
    expect(checker.locator("#format")).to_have_value(name, timeout=PATIENCE)
    assert marks(checker) == ["refuted", "proved"]


def test_a_file_that_is_not_text_is_refused_and_the_notes_are_kept(checker):
    checker.fill("#notes", TRUE)
    checker.set_input_files("#file", {"name": "a.pdf", "mimeType": "text/plain", "buffer": b"%PDF"})
    expect(checker.locator(".status")).to_contain_text("a.pdf: not a text file", timeout=PATIENCE)
    expect(checker.locator("#notes")).to_have_value(TRUE)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapters_exercise_opens_with_its_slip(checker, site, chapter):
    page = (site / "learn" / chapter / "index.html").read_text(encoding="utf-8")
    (link,) = re.findall(r'href="\.\./\.\./(checker/#[^"]+)"', page)
    checker.goto(link)
    notes = (ROOT / "docs/sitegen/derivations" / f"{chapter}.md").read_text(encoding="utf-8")
    expect(checker.locator("#notes")).to_have_value(notes.strip())
    assert check(checker).count("refuted") == 1


def test_a_long_check_can_be_stopped_and_the_next_one_works(checker):
    check(checker, TRUE)
    notes = "\n\n".join(SLIP.replace("c", f"{k} c") for k in range(2, 3000))
    checker.locator("#notes").evaluate("(box, notes) => { box.value = notes; }", notes)
    checker.get_by_role("button", name="Check", exact=True).click()
    expect(checker.locator("progress")).to_be_visible()
    checker.get_by_role("button", name="Stop").click()
    expect(checker.locator(".status")).to_have_text("Stopped.")
    assert check(checker, SLIP) == ["refuted", "proved"]


def test_a_link_holds_the_notes_and_loads_nothing_until_asked(tab):
    tab.goto("checker/")
    tab.fill("#notes", notes := f'β & 100% #1 + "more"\n{SLIP}')
    tab.select_option("#format", "notes.tex")
    tab.get_by_role("button", name="Copy a link").click()
    link = tab.input_value("#link")
    tab.goto("")
    tab.goto(link)
    expect(tab.locator("#notes")).to_have_value(notes)
    expect(tab.locator("#format")).to_have_value("notes.tex")
    assert tab.workers == []


def test_a_failed_download_is_reported(browser, address):
    with browser.new_context() as context:
        context.route("**/derive.pack", lambda route: route.fulfill(status=404))
        page = context.new_page()
        page.goto(f"{address}checker/")
        page.get_by_role("button", name="Check", exact=True).click()
        expect(page.locator(".trouble")).to_contain_text(
            "derive.pack gave status 404", timeout=PATIENCE
        )


def test_the_checker_is_under_twenty_megabytes(site):
    files = [*(site / "assets/checker").rglob("*.*"), site / "assets/katex/katex.mjs"]
    assert sum(path.stat().st_size for path in files) < 20_000_000
