"""The fits of a table as pictures. The request must have asked for them."""

import io

import numpy as np
from matplotlib.figure import Figure

from numeric.errors import FitError
from numeric.plots import plot, plot_diagnostics, show_dates
from numeric.result import Fit
from numeric.tables.fitting import TableFit
from numeric.tables.spelling import DATE

MAX_DRAWN_GROUPS = 10
_CALENDAR = -719_162, 2_932_896  # The days of the years 1 to 9999, which matplotlib can name.


def draw_fits(table: TableFit, kind: str) -> bytes:
    selection, picture = table.selection, Figure()
    drawn = [(g.label, g.fit, g.rows) for g in table.groups if isinstance(g.fit, Fit) and g.rows]
    if len(drawn) > MAX_DRAWN_GROUPS:
        raise FitError(
            f"--plot draws at most {MAX_DRAWN_GROUPS} groups, not {len(drawn)}; "
            "choose some with --where"
        )
    xs, ys, equation, _ = selection.variables
    # σ is that of the left side, and the picture shows y.
    is_y = equation is None or isinstance(equation.left.expression, str)
    for label, fit, rows in drawn:
        sigma = rows.weighing(selection).get("sigma") if is_y else None
        columns = rows.columns(selection, xs | ys)
        plot(fit, columns, sigma=sigma, figure=picture, label=selection.title(label))
    first, last = picture.axes[1].get_xlim()
    are_dates = [k in selection.styles and selection.styles[k].unit for k in xs.values()] == [DATE]
    if are_dates and _CALENDAR[0] < first < last < _CALENDAR[1]:
        show_dates(picture.axes[1])
    return _saved(picture, kind)


def draw_diagnostics(table: TableFit, kind: str) -> bytes:
    selection, (_, fit, _, rows) = table.selection, table.groups[0]
    assert isinstance(fit, Fit)  # A table with one group and no fit is refused.
    assert rows
    columns = rows.columns(selection, selection.variables.xs | selection.variables.ys)
    picture, marks = Figure(), np.char.add("line ", rows.lines.astype(str))
    plot_diagnostics(fit, columns, **rows.weighing(selection), rows=marks, figure=picture)
    return _saved(picture, kind)


def _saved(picture: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    picture.savefig(content, format=kind, dpi=150)
    return content.getvalue()
