"""Runs in the reader's browser: `derive.check`, with its report as data for the page."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import derive
from derive import display
from derive.notes import Fault, Report, Step
from derive.notes.read.files import read_text
from derive.notes.report.render import summary
from derive.notes.report.results import Given

_WORD = re.compile(r"(?<![\\{A-Za-z])[A-Za-z]*[a-z]{3}")
_LINE = re.compile(r"\S.*(\n *\S.*)*")


def _as_math(text: str) -> str:
    """Each paragraph as a display with a row for each line. The lines keep their numbers."""

    def rows(paragraph: re.Match[str]) -> str:
        return "$$" + re.sub(r"(\\\\)? *\n", r" \\\\\n", paragraph[0]) + "$$"

    return _LINE.sub(rows, re.sub(r"(?m)^[ \t]+", "", text))


def _relation(sign: Step | Given) -> dict[str, Any]:
    text = sign.source.text
    return {
        "cell": sign.source.cell or 0,
        "line": sign.line,
        "left": text[slice(*sign.left)],
        "rest": text[sign.offset : sign.right[1]],
        "ends": [sign.left[1], sign.right[1]],
    }


def _against(step: Step) -> Iterator[str]:
    outcome = step.outcome
    if step.slip:
        yield f"This belongs to the slip on line {step.slip.line}."
        return
    if outcome.premise:
        yield f"This does not follow from {outcome.premise}."
    yield f"It fails {': '.join(filter(None, [outcome.reason, outcome.values]))}."
    if outcome.would_hold:
        yield f"It would hold if {outcome.would_hold}."
    if step.recovery:
        yield f"Line {step.recovery.line} undoes this slip."


def _step(step: Step) -> dict[str, Any]:
    outcome = step.outcome
    return _relation(step) | {
        "mark": step.status,
        "why": " ".join(_against(step)) if step.status == "refuted" else step.reason,
        "reading": None if outcome.term is None else display.latex(outcome.term),
        "using": [*dict.fromkeys([*outcome.conventions, *(used.text for used in outcome.used)])],
    }


def _page(report: Report, notes: list[str]) -> dict[str, Any]:
    given = [_relation(each) | {"mark": "given", "role": each.role} for each in report.given]
    rows = [*map(_step, report.steps), *given]
    rows.sort(key=lambda row: (row["cell"], row["ends"][1]))
    notes += [f"{each.source.place(each.offset)}: {each.message}" for each in report.notices]
    if report.without_math:
        notes.append(r"No math was found. Put each formula between $ and $, or $$ and $$, as TeX.")
    return {"summary": summary(report), "rows": rows, "notes": notes}


def marks(text: str, name: str) -> str:
    """JSON: a summary, a row for each relation and any notes, or else an error."""
    try:
        report, notes = derive.check(text, name=name), []
        if report.without_math and "=" in text and not _WORD.search(text):
            report = derive.check(_as_math(text), name=name)
            notes.append("The text has no $ and no words, so each line was read as TeX.")
    except (derive.DeriveError, Fault) as error:
        return json.dumps({"error": str(error)})
    return json.dumps(_page(report, notes))


def text_of(name: str) -> str:
    """JSON: the text of a file, decoded as the command decodes it, or else an error."""
    try:
        return json.dumps({"text": read_text(Path(name))})
    except derive.DeriveError as error:
        return json.dumps({"error": str(error)})
