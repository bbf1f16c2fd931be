"""The fits of a table as text, as JSON and as a picture."""

import io
import json
import math
from typing import Any

from numeric.errors import FitError
from numeric.plots import plot, show_dates
from numeric.result import Fit
from numeric.tables.fitting import TableFit
from numeric.tables.groups import Group
from numeric.tables.spelling import DATE
from numeric.text import printable

MAX_DRAWN_GROUPS = 10
_CALENDAR = -719_162, 2_932_896  # The days of the years 1 to 9999, which matplotlib can name.


def as_text(table: TableFit) -> str:
    sections = [_section(table, group) for group in table.groups]
    used = sum(group.fit.n for group in table.groups if isinstance(group.fit, Fit))
    counts = f"Rows: {used} used, {table.dropped} dropped"
    if table.dropped:
        counts += " for an empty or NA cell"
    if table.filtered:
        counts += f", {table.filtered} left out by --where"
    ranges = "; ".join(f"{name} from {extent}" for name, extent in table.ranges.items())
    footer = [f"{counts}.", f"Ranges: {ranges}.", *map(printable, table.notes)]
    return "\n\n".join([*sections, "\n".join(footer)])


def _section(table: TableFit, group: Group) -> str:
    heading = [f"[{_title(table, group)}]"] if group.label else []
    if isinstance(group.fit, FitError):
        return "\n".join([*heading, f"No fit: {group.fit}."])
    predictions = [""] if table.selection.points else []
    for point in _predictions(table, group.fit):
        line = f"At {point['at']}: {group.fit.model.y_name} = {point['y']:.7g}"
        interval = f", 95% {point['interval']} interval {point['low']:.7g} to {point['high']:.7g}"
        predictions.append(line if math.isnan(point["low"]) else line + interval)
    return "\n".join([*heading, group.fit.summary(), *predictions])


def _title(table: TableFit, group: Group) -> str:
    selection = table.selection
    if selection.by is None:
        return ""
    return f"{selection.outline.name(selection.by)} = {printable(group.label)}"


def _predictions(table: TableFit, fit: Fit) -> list[dict[str, Any]]:
    kind = "confidence" if fit.model.weighted else "prediction"  # a new point's weight is unknown
    return [
        {
            "at": f"{', '.join(fit.model.x_names)} = {printable(text)}",
            "y": float(fit.predict([point])[0]),
            **{end: float(ys[0]) for end, ys in fit.interval([point], kind)._asdict().items()},
            "interval": kind,
        }
        for text, point in table.selection.points
    ]


def as_json(table: TableFit) -> str:
    """One fit's fields or, with groups, a list of them under "groups". Undefined is null."""
    fits = [_fields(table, group) for group in table.groups]
    whole: dict[str, Any] = fits[0] if table.selection.by is None else {"groups": fits}
    whole |= {"dropped": table.dropped, "filtered": table.filtered}
    whole["ranges"] = {name: [extent.low, extent.high] for name, extent in table.ranges.items()}
    whole["notes"] = table.notes
    return json.dumps(_finite(whole), indent=2, allow_nan=False)


def _fields(table: TableFit, group: Group) -> dict[str, Any]:
    fit, label = group.fit, {"group": group.label} if group.label else {}
    if isinstance(fit, FitError):
        return {**label, "error": str(fit), "dropped": group.dropped}
    predictions = _predictions(table, fit)
    return {
        **label,
        "equation": fit.equation(),
        "terms": fit.names,
        "coef": fit.coef.tolist(),
        "stderr": fit.stderr.tolist(),
        "p_values": fit.p_values.tolist(),
        "r_squared": fit.r_squared,
        "residual_sd": fit.residual_sd,
        **({"predictions": predictions} if predictions else {}),
        "n": fit.n,
        "dropped": group.dropped,
    }


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_picture(table: TableFit, kind: str) -> bytes:
    """All the fits in one picture. The table must have been read with `keep_points`."""
    from matplotlib.figure import Figure

    drawn = [(group.fit, group) for group in table.groups if isinstance(group.fit, Fit)]
    if len(drawn) > MAX_DRAWN_GROUPS:
        raise FitError(
            f"--plot draws at most {MAX_DRAWN_GROUPS} groups, not {len(drawn)}; "
            "choose some with --where"
        )
    picture = Figure()
    for fit, group in drawn:
        plot(fit, group.points[:-1].T, group.points[-1], figure=picture, label=_title(table, group))
    first, last = picture.axes[1].get_xlim()
    are_dates = [table.selection.styles[x].unit for x in table.selection.xs] == [DATE]
    if are_dates and _CALENDAR[0] < first < last < _CALENDAR[1]:
        show_dates(picture.axes[1])
    content = io.BytesIO()
    picture.savefig(content, format=kind, dpi=150)
    return content.getvalue()
