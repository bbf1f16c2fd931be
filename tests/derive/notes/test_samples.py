"""Notes in several styles. A comment marks each line that is FALSE, or OPEN to the prose."""

from pathlib import Path

import pytest

from derive.notes import check_files

SAMPLES = sorted((Path(__file__).parent / "samples").iterdir())


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_marked_lines_are_refuted_or_undecided_and_the_rest_proved(path):
    numbered = list(enumerate(path.read_text(encoding="utf-8").splitlines(), 1))
    steps = check_files([path]).steps
    for mark, status in (("% FALSE", "refuted"), ("% OPEN", "undecided")):
        marked = [number for number, line in numbered if mark in line]
        assert [step.line for step in steps if step.status == status] == marked
    continued = {number for number, line in numbered if line.lstrip("& >").startswith("=")}
    assert continued <= {step.line for step in steps}
