"""A report for a terminal, for GitHub and for a notebook."""

from collections.abc import Iterator
from html import escape

from rich.text import Text

from derive import display
from derive.notes.report.results import STATUSES, Results, Step

MAX_QUOTE = 400
_STYLES = {"proved": "green", "refuted": "bold red", "undecided": "yellow"}
_COLOURS = {"proved": "#2e9e5b", "refuted": "#e5484d", "undecided": "#c28100"}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def summary(report: Results) -> str:
    counts = {status: f"{report.counts[status]:,} {status}" for status in STATUSES}
    if len(report.findings) < report.counts["refuted"]:
        counts["refuted"] += f" ({_count(len(report.findings), 'slip')})"
    given = f" {_count(report.taken_as_given, 'definition')} or "
    given += f"condition{'s' * (report.taken_as_given != 1)} taken as given."
    steps = f"{_count(len(report.steps), 'step')}: {', '.join(counts.values())}."
    return steps + given * bool(report.taken_as_given)


def _quote(step: Step, start: int, end: int) -> tuple[str, str]:
    text = " ".join(step.source.text[start : min(end, start + 4 * MAX_QUOTE)].split())
    text = "".join(filter(str.isprintable, text))
    return f"{step.source.locate(start)[0]} |", text[:MAX_QUOTE] + "…" * (len(text) > MAX_QUOTE)


def _details(step: Step) -> Iterator[tuple[str, str]]:
    """The labelled lines under a refutation."""
    yield _quote(step, *step.left)
    yield _quote(step, step.offset, step.right[1])
    if (term := step.outcome.term) is not None:
        yield "read as", display.text(term.lhs)
        yield "", display.text(term).removeprefix(display.text(term.lhs)).strip()
    yield from (("where", convention) for convention in step.outcome.conventions)
    data, _, values = step.reason.partition(", the left side")
    yield "fails", data
    if values:
        yield "", f"the left side{values}"
    if end := step.recovery:
        yield "recovers", f"at step {end.row} of the chain, line {end.line}, which undoes the slip"
        yield _quote(end, end.offset, end.right[1])


def _headline(step: Step) -> str:
    if step.status != "refuted":
        return step.reason
    if step.outcome.premise:
        return f"this equation does not follow from {step.outcome.premise}"
    return f"step {step.row} of this chain is false"


def _conventions(report: Results) -> str:
    proved = (step for step in report.steps if step.status == "proved")
    return "; ".join(dict.fromkeys(used for step in proved for used in step.outcome.conventions))


def terminal(report: Results, verbose: bool = False) -> Text:
    text = Text()
    for step in report.steps:
        if verbose or not (step.slip or step.status == "proved"):
            text.append(f"{step.place}: ", "bold").append(step.status, _STYLES[step.status])
            text.append(f": {_headline(step)}\n")
            if step.status == "refuted":
                for label, detail in _details(step):
                    text.append(f"{label:>10} ", "cyan").append(f"{detail}\n")
                text.append("\n")
    if conventions := _conventions(report):
        text.append("Read by convention: ", "cyan").append(f"{conventions}.\n")
    return text.append(summary(report), "bold")


def plain(step: Step) -> str:
    details = _details(step) if step.status == "refuted" else ()
    return "\n".join([_headline(step), *(f"{label:>10} {detail}" for label, detail in details)])


def _escaped(text: str, special: str = "") -> str:
    return "".join(f"%{ord(c):02X}" if c in "%\r\n" + special else c for c in text)


def github(report: Results, strict: bool) -> str:
    """Workflow commands, which GitHub shows beside the lines of a pull request."""
    lines = []
    for step in (s for s in report.steps if s.status != "proved" and not s.slip):
        line, column = step.source.locate(step.offset)
        cell = step.source.cell
        place = f"file={_escaped(step.source.file, ':,')}"
        place += "" if cell else f",line={line},col={column}"
        title = f"{step.status} step" + (f" in cell {cell} line {line}" if cell else "")
        level = "error" if strict or step.status == "refuted" else "warning"
        lines.append(f"::{level} {place},title={title}::{_escaped(plain(step))}")
    return "\n".join([*lines, summary(report)])


def html(report: Results) -> str:
    cell = '<td style="text-align:left;vertical-align:top;padding:0.4em;{}">{}</td>'
    rows = []
    for step in (s for s in report.steps if not s.slip):
        claim = step.reading or _quote(step, step.left[0], step.right[1])[1]
        body = plain(step) if step.status == "refuted" else f"{claim}\n{step.reason}"
        cells = [
            cell.format("white-space:nowrap", f"line {step.line}"),
            cell.format(f"font-weight:bold;color:{_COLOURS[step.status]}", step.status),
            cell.format("white-space:pre-wrap;font-family:monospace", escape(body)),
        ]
        rows.append(f"<tr>{''.join(cells)}</tr>")
    notes = f"<br>Read by convention: {escape(used)}." if (used := _conventions(report)) else ""
    return f"<p><b>{summary(report)}</b>{notes}</p><table>{''.join(rows)}</table>"


class Report(Results):
    """Every step of some notes. It prints as the command does, and shows as HTML in a notebook."""

    def __repr__(self) -> str:
        return terminal(self).plain

    def _repr_html_(self) -> str:
        return html(self)
