"""The verdicts on published notes, and on derivations whose steps are labelled."""

import json

import pytest

from derive.notes import check, check_files

# Each slip that the book is known to have, and the line that undoes it, if one does.
SLIPS = {
    "slr-ols.before-erratum.md": [127, 128],
    "slr-olsdist.md": [98, 99],
    "slr-pss.md": [108],
    "slr-wls.md": [86, 87],
    "mlr-ols3.md": [56],
    "anova2-ols.md": [87],
    "slr-mle.md": [49, 50],
}


def lines(steps, status):
    return [step.line for step in steps if step.status == status]


def test_the_lecture_has_one_slip_in_rows_4_5_and_7(shared):
    report = check_files([shared / "lectures" / "one-variable.txt"])
    refuted = [(step.line, step.row) for step in report.steps if step.status == "refuted"]
    assert refuted == [(77, 4), (77, 5), (77, 7)]
    assert report.counts["proved"] >= 33
    assert [(slip.row, slip.recovery.row) for slip in report.findings] == [(4, 7)]


def test_every_labelled_step_gets_its_verdict(shared):
    folder = shared / "cases" / "notes"
    for name, labels in json.loads((folder / "labels.json").read_text()).items():
        steps = check_files([folder / name]).steps
        proved, undecided = lines(steps, "proved"), lines(steps, "undecided")
        assert lines(steps, "refuted") == labels["false"], name
        assert {*labels["true"]} <= {*proved}, name
        assert sorted(proved + undecided) == sorted(labels["true"] + labels["not_refutable"]), name


@pytest.mark.parametrize("order", [1, -1])
def test_chapters_of_one_book_do_not_spoil_each_other(shared, order):
    folder, text, true, false = shared / "cases" / "notes", "", set(), set()
    for name, labels in list(json.loads((folder / "labels.json").read_text()).items())[::order]:
        true |= {text.count("\n") + line for line in labels["true"]}
        false |= {text.count("\n") + line for line in labels["false"]}
        text += (folder / name).read_text()
    steps = check(text).steps
    proved, refuted = (set(lines(steps, status)) for status in ("proved", "refuted"))
    assert true <= proved
    assert not false & proved
    assert refuted == false


def test_the_book_has_its_known_slips_and_no_others(shared):
    pages = sorted(shared.glob("corpus/statproofbook/*.md"))
    reports = {page: check_files([page]) for page in pages}
    refuted = {page.name: lines(r.steps, "refuted") for page, r in reports.items() if r.findings}
    assert refuted == SLIPS
    assert not any(report.faults for report in reports.values())
    assert sum(report.counts["proved"] for report in reports.values()) >= 420
