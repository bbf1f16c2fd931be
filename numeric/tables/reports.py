"""The fits of a table as text and as JSON."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from numeric import summary
from numeric.errors import FitError
from numeric.influence import FarRow
from numeric.result import Fit
from numeric.tables.fitting import TableFit
from numeric.tables.groups import Group
from numeric.text import printable

MAX_EXAMINED_GROUPS = 100  # for a far row, which costs more than a fit
_STATISTICS = (
    *("r_squared", "adjusted_r_squared", "residual_sd", "rss", "chi_squared"),
    *("f_value", "f_p_value", "aic", "errors"),
)


def as_text(table: TableFit) -> str:
    fits = [(group, group.fit) for group in table.groups if isinstance(group.fit, Fit)]
    if table.selection.by is None:
        [(group, fit)] = fits
        sections = [[fit._summary(far=None), *_far_notes(table, group)]]
    else:
        sections = [[*_row_for_each(table)], [*_group_notes(table)]]
    sections.append([line for group, fit in fits for line in _predicted(table, group, fit)])
    counts = f"Rows: {sum(fit.n for _, fit in fits)} used, {table.dropped} dropped"
    if table.dropped:
        counts += " for an empty or NA cell"
    if table.filtered:
        counts += f", {table.filtered} left out by --where"
    ranges = "; ".join(f"{name} from {extent}" for name, extent in table.ranges.items())
    sections.append([f"{counts}.", f"Ranges: {ranges}.", *map(printable, table.notes)])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _row_for_each(table: TableFit) -> Iterator[str]:
    selection = table.selection
    assert selection.by is not None
    fits = [group.fit for group in table.groups if isinstance(group.fit, Fit)]
    terms = [*dict.fromkeys(name for fit in fits for name in fit.names)]
    is_absolute = fits[0].model.absolute
    pairs = (cell for term in terms for cell in (printable(term), "std. error"))
    rows = [
        [selection.outline.name(selection.by), "n", *pairs, "R²", "χ²" if is_absolute else "S_y/x"]
    ]
    for label, fit, _, _ in table.groups:
        rows.append([printable(label)])
        if isinstance(fit, Fit):
            found = dict(zip(fit.names, zip(fit.coef, fit.stderr, strict=True), strict=True))
            rows[-1].append(str(fit.n))
            for term in terms:
                rows[-1] += map(summary.number, found[term], (7, 4)) if term in found else ["", ""]
            scatter = fit.chi_squared if is_absolute else fit.residual_sd
            rows[-1] += [summary.number(fit.r_squared, 4), summary.number(scatter, 4)]
    model = selection.request.model
    yield printable(f"Fits of {fits[0].model.y_name if model is None else model}")
    yield ""
    header, *lines = summary.aligned([row + [""] * (len(rows[0]) - len(row)) for row in rows])
    yield header
    width = max(len(row[0]) for row in rows)
    for line, group in zip(lines, table.groups, strict=True):
        yield line if isinstance(group.fit, Fit) else f"{line[:width]}  No fit: {group.fit}."


def _group_notes(table: TableFit) -> Iterator[str]:
    """What holds for every group is said once."""
    fits = [(group, group.fit) for group in table.groups if isinstance(group.fit, Fit)]
    notes = [[*summary.conventions(fit._solution, fit.method)] for _, fit in fits]
    counts = Counter(note for own in notes for note in own)
    yield from (note for note, count in counts.items() if count == len(fits))
    for (group, _), own in zip(fits, notes, strict=True):
        for note in [*(n for n in own if counts[n] < len(fits)), *_far_notes(table, group)]:
            yield f"[{table.selection.title(group.label)}] {note}"


def _far_row(table: TableFit, group: Group) -> tuple[int, FarRow] | None:
    if isinstance(group.fit, FitError) or len(table.groups) > MAX_EXAMINED_GROUPS:
        return None
    far = group.fit._far_row
    return (int(group.rows.lines[far.place]), far) if far and group.rows else None


def _far_notes(table: TableFit, group: Group) -> list[str]:
    found = _far_row(table, group)
    return [summary.describe(found[1], f"The row on line {found[0]}")] if found else []


def _predicted(table: TableFit, group: Group, fit: Fit) -> Iterator[str]:
    title = table.selection.title(group.label)
    for point in _predictions(table, fit):
        y, low, high = (summary.number(point[key]) for key in ("y", "low", "high"))
        line = f"At {point['at']}: {printable(fit.model.given.y_name)} = {y}"
        if not (math.isnan(point["low"]) and math.isnan(point["high"])):
            line += f", 95% {point['interval']} interval {low} to {high}"
        yield f"[{title}] {line}" if title else line


def _predictions(table: TableFit, fit: Fit) -> Iterator[dict[str, Any]]:
    # Where the rows differ in precision, nothing says how precise a new one would be.
    sigma = table.selection.sigma
    kind = "confidence" if fit.model.weighted and sigma is None else "prediction"
    for text, point in table.selection.points:
        columns = {name: [value] for name, value in point.items()}
        y = low = high = math.nan
        is_seen = all(point[factor.name] in factor.levels for factor in fit.model.factors)
        if is_seen or table.selection.by is None:  # One group may lack a category.
            [y], ([low], [high]) = fit.predict(columns), fit.interval(columns, kind, sigma=sigma)
        at = printable(f"{', '.join(point)} = {text}")
        yield {"at": at, "y": float(y), "low": float(low), "high": float(high), "interval": kind}


def as_json(table: TableFit) -> str:
    """One fit's fields or, with groups, a list of them under "groups". Undefined is null."""
    fits = [_fields(table, group) for group in table.groups]
    whole: dict[str, Any] = fits[0] if table.selection.by is None else {"groups": fits}
    whole |= {"dropped": table.dropped, "filtered": table.filtered}
    whole["ranges"] = {name: [extent.low, extent.high] for name, extent in table.ranges.items()}
    whole["notes"] = table.notes
    return json.dumps(json.loads(json.dumps(whole), parse_constant=lambda _: None), indent=2)


def _fields(table: TableFit, group: Group) -> dict[str, Any]:
    fit = group.fit
    fields: dict[str, Any] = {"group": group.label} if group.label else {}
    if isinstance(fit, FitError):
        return fields | {"error": str(fit), "dropped": group.dropped}
    fields |= {"equation": fit.equation(), "terms": fit.names}
    fields |= {key: getattr(fit, key).tolist() for key in ("coef", "stderr", "p_values")}
    fields |= {key: getattr(fit, key) for key in _STATISTICS}
    if found := _far_row(table, group):
        line, (_, studentized, leverage) = found
        fields["far_row"] = {"line": line, "studentized": studentized, "leverage": leverage}
    if table.selection.points:
        fields["predictions"] = [*_predictions(table, fit)]
    return fields | {"n": fit.n, "dropped": group.dropped}
