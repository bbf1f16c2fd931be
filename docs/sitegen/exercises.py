"""Derivations to try in the checker. The build makes sure that each has the slip that it claims."""

from pathlib import Path
from urllib.parse import urlencode

import derive

FOLDER = Path(__file__).with_name("derivations")


def _read(name: str) -> str:
    return (FOLDER / f"{name}.md").read_text(encoding="utf-8").strip()


EXAMPLES = {
    "A lost n": _read("examples/lost"),
    "A derivative": _read("examples/slope"),
    "Matrices": _read("examples/matrices"),
    "A variance": _read("examples/variance"),
}
SLIP = (FOLDER.parents[1] / "examples" / "slip.md").read_text(encoding="utf-8").strip()


def fragment(notes: str) -> str:
    """What opens these notes in the checker, after the `#` of a link."""
    return urlencode({"text": notes})


def exercise(name: str) -> str:
    """A derivation with one false step. Every other step must be proved."""
    notes = _read(name)
    unproved = [step for step in derive.check(notes).steps if step.status != "proved"]
    if [step.status for step in unproved] != ["refuted"]:
        found = [(step.line, step.status, step.reason) for step in unproved]
        raise ValueError(f"exercise {name} must have one false step, and no other fault: {found}")
    return notes
