"""What each form of the report shows."""

import json

import pytest

from derive.notes.causes import Cause
from derive.notes.read.sources import Notice, Source
from derive.notes.report import render
from derive.notes.report.results import Given, Judgement, Step, Used

SOURCE = Source("a.md", "a = b\n" * 9)


def sides(line):
    start = 6 * (line - 1)
    return start + 2, (start, start + 1), (start + 4, start + 5)


def step(line, status, reason, source=SOURCE, **fields):
    return Step(source, *sides(line), Judgement(status, reason, **fields))


@pytest.fixture
def report():
    used = (Used("the definition of a", SOURCE, 2), Used("c = 0", Source("b.ipynb", "c", 4), 0))
    steps = [
        step(2, "proved", "by algebra", used=used[:1]),
        step(3, "refuted", "with a = 1", values="1 is not 2", used=used, would_hold="a = 2"),
        step(4, "undecided", "no formula for b", cause=Cause.UNDEFINED),
        step(5, "undecided", "no formula for b", cause=Cause.UNDEFINED),
        step(6, "undecided", r"cannot read \oint", cause=Cause.NOTATION),
        step(7, "undecided", r"cannot read \lim", cause=Cause.NOTATION),
        step(8, "undecided", "too long", cause=Cause.LIMIT),
    ]
    return render.Report(steps, [Given(SOURCE, *sides(1), "definition")])


def test_by_default_only_what_the_author_can_act_on_is_listed(report):
    assert repr(report).splitlines() == [
        "a.md:3:3: refuted: step 1 of this chain is false",
        "       3 | a",
        "       3 | = b",
        "     using the definition of a (line 1)",
        "     using c = 0 (b.ipynb, cell 4, line 1)",
        "     fails with a = 1",
        "           1 is not 2",
        "           it would hold if a = 2",
        "",
        "a.md:4:3: undecided: no formula for b (and 1 later step)",
        "Undecided, and listed by --verbose:",
        "         2 notation that is not read",
        "         1 past a limit of size",
        "7 steps: 1 proved, 1 refuted, 5 undecided. 1 definition or condition taken as given.",
    ]


def test_verbose_lists_every_relation_in_order(report):
    lines = render.plain(report, verbose=True).splitlines()
    assert [line.split(":")[1] for line in lines if line.startswith("a.md")] == [*"12345678"]
    assert lines[:3] == [
        "a.md:1:3: definition: a = b",
        "a.md:2:3: proved: by algebra",
        "     using the definition of a (line 1)",
    ]


def test_strict_lists_every_step_that_fails_the_run(report):
    assert render.plain(report, strict=True).count("undecided: ") == 5
    assert render.github(report, strict=True).count("::error ") == 6
    levels = [line.split()[0] for line in render.github(report, strict=False).splitlines()]
    assert levels[:-1] == ["::error", "::warning", "::notice"]


def test_macros_are_suggested_only_for_an_unknown_macro(report):
    assert "--macros" not in render.plain(report, verbose=True)
    report.steps.append(step(9, "undecided", r"cannot read \bx", cause=Cause.MACRO))
    assert render.plain(report).count("--macros") == 1


def test_json_has_every_relation_with_its_role_cause_and_grounds(report):
    data = json.loads(render.as_json(report))
    place = {"file": "a.md", "cell": None, "line": 1, "column": 3}
    assert data["given"] == [{**place, "role": "definition", "reading": None}]
    assert data["steps"][0]["used"] == [{**place, "text": "the definition of a"}]
    assert [step["cause"] for step in data["steps"][:3]] == [None, None, "undefined"]
    assert data["summary"]["causes"] == {"undefined": 2, "notation": 2, "limit": 1}


def test_no_form_passes_on_a_control_character():
    evil = "\x1b[2J\x9b\r\x07\u202e\udcff\n::error::x"
    source = Source(evil, evil)
    fields = {"conventions": (evil,), "used": (Used(evil, Source(evil * 2, ""), 0),)}
    steps = [step(1, status, evil, source, **fields) for status in ("proved", "refuted")]
    given = [Given(source, *sides(1), "model")]
    report = render.Report(steps, given, [], [Notice(source, 0, evil)], [evil])
    forms = [render.plain(report, True), render.github(report, True), render.html(report)]
    for form in [*forms, render.as_json(report)]:
        assert form.replace("\n", "").isprintable()
        assert "\n::error::" not in form
    assert json.loads(render.as_json(report))["steps"][0]["file"] == evil
