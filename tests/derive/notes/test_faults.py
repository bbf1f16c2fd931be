"""Small notes of each kind that a checker gets wrong, with the verdicts that they must get."""

import json

from derive.notes import check_files

MEETS = {
    "proved": lambda statuses: statuses == {"proved"},
    "refuted": lambda statuses: "refuted" in statuses,
    "not_proved": lambda statuses: statuses != {"proved"},
    "not_refuted": lambda statuses: "refuted" not in statuses,
}


def test_every_labelled_line_gets_its_verdict(shared):
    folder, wrong, checked = shared / "cases" / "faults", [], 0
    for name, labels in json.loads((folder / "labels.json").read_text()).items():
        report = check_files([folder / name])
        assert not report.faults, name
        for label, meets in MEETS.items():
            for line in labels.get(label, ()):
                checked += 1
                if not meets({step.status for step in report.steps if step.line == line}):
                    wrong.append(f"{name}:{line} should be {label}")
    assert not wrong
    assert checked >= 40
