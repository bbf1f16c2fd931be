"""A picture of a fit: the data, the curve and its bands, above the residuals."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric.columns import SECONDS, Array, Floats
from numeric.containers import check_labels
from numeric.distributed import gather
from numeric.errors import FitError
from numeric.inputs import check_lengths, read_table
from numeric.points import check_kind
from numeric.result import Fit
from numeric.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FEW_POINTS = 2000
_SAMPLES = 300
_LINE = 80  # characters that fit across the figure
_GRID = (240, 160)
_LARGEST = 1e300  # matplotlib needs room for its margins and ticks


def plot(
    fit: Fit, x: Any, y: Any, *, figure: "Figure | None" = None, label: str | None = None
) -> "Figure":
    """Draw a fit with its data, 95% bands and residuals, and return the matplotlib figure.

    With several x columns, y is drawn against its fitted value. Many points are shaded by their
    density, and each lone outlier still shows. Rows with a missing value are left out.

    Args:
        fit: The fit to draw.
        x: The columns of the points, in any form that `numeric.fit` takes.
        y: Their observed values.
        figure: An empty figure, or one from this function to add to. By default pyplot makes one.
        label: The fit's name in the legend, for a figure of several fits.
    """
    if not isinstance(fit, Fit):
        raise FitError(f"plot takes a Fit, then x and y; the first is of type {type(fit).__name__}")
    model = fit.model
    label = None if label is None else printable(str(label))
    xs, observed = _points(fit, x, y)
    fitted = fit.predict(xs)
    if not all((np.abs(values) < _LARGEST).all() for values in (xs, observed, fitted)):
        raise FitError(f"values beyond ±{_LARGEST:.0e} cannot be drawn: rescale x or y")
    if figure is None:
        figure = _pyplot_figure()
    top, bottom = _panels(figure)
    colour = f"C{len(bottom.collections)}"
    line_colour = colour if label else "C1"

    is_curve = xs.shape[1] == 1
    across = xs[:, 0] if is_curve else fitted
    if is_curve:
        samples = np.linspace(xs.min(axis=0), xs.max(axis=0), _SAMPLES)
    else:  # A band is no function of the fitted value, so it follows some of the rows.
        samples = xs[fitted.argsort()[np.linspace(0, len(xs) - 1, _SAMPLES // 10).astype(int)]]
    curve = fit.predict(samples)
    grid = samples[:, 0] if is_curve else curve
    if is_curve and model.clocks[0] == "M":
        days = float(SECONDS[model.time_unit]) / SECONDS["D"]
        across, grid = across * days, grid * days
        show_dates(bottom)
    _scatter(top, across, observed, colour)
    _scatter(bottom, across, observed - fitted, colour)
    top.plot(grid, curve, color=line_colour, linewidth=1.8, label=label if label else "fit")
    # A new point's spread depends on its weight, and wide bands of several fits would hide all.
    bands = {"confidence": 0.3}
    if not (model.weighted or label):
        bands["prediction"] = 0.12
    for kind, alpha in bands.items():
        band, name = fit.interval(samples, kind), None if label else f"95% {kind} band"
        top.fill_between(grid, *band, color=line_colour, alpha=alpha, linewidth=0, label=name)
        if kind == "prediction":  # Its edges stay in sight over a dense cloud.
            top.plot(grid, np.transpose(band), color=line_colour, linewidth=0.6)

    title = "Fits with 95% confidence bands" if label else fit.equation()
    top.set_title(textwrap.fill(title, _LINE, max_lines=3), fontsize="medium", parse_math=False)
    *x_labels, y_label = (
        printable(f"{name} ({unit})" if (unit := model.unit(place)) else name)
        for place, name in enumerate([*model.x_names, model.y_name])
    )
    top.set_ylabel(y_label, parse_math=False)
    bottom.set_xlabel(x_labels[0] if is_curve else f"fitted {y_label}", parse_math=False)
    _legend(figure, top)
    return figure


def _legend(figure: "Figure", axes: "Axes") -> None:
    """Below the axes, where it covers no point and needs no slow search for a gap."""
    longest = max(map(len, axes.get_legend_handles_labels()[1]), default=0)
    figure.legends.clear()
    columns = max(1, _LINE // (longest + 7))
    for text in figure.legend(loc="outside lower center", ncols=columns, frameon=False).get_texts():
        text.set_parse_math(False)


def show_dates(axes: "Axes") -> None:
    """Label an x axis of days since 1970 with dates."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    locator = AutoDateLocator()  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def _points(fit: Fit, x: Any, y: Any) -> tuple[Floats, Floats]:
    """The complete rows as floats: a matrix of x in the fit's order, and y."""
    names, unit = fit.model.x_names, fit.model.time_unit
    x, y = gather(x, y)
    xs, ys = read_table(x, "x", unit)[0], read_table(y, "y", unit, most=1)[0]
    if set(names) <= (named := {column.name: column for column in xs}).keys():
        xs = [named[name] for name in names]
    if len(xs) != len(names):
        raise FitError(f"the fit has {len(names)} x and one y, not {len(xs)} and one")
    columns = [*xs, *ys]
    check_lengths(columns)
    check_labels(x, y)
    complete = np.ones(len(ys[0].values), bool)
    for place, column in enumerate(columns):
        check_kind(fit.model, place, column)
        if column.flaws is not None:
            complete &= np.isfinite(column.flaws)
    if not complete.any():
        raise FitError("there is no complete row to draw")
    floats = np.array([column.part(complete).floats() for column in columns])
    return floats[:-1].T, floats[-1]


def _pyplot_figure() -> "Figure":
    import matplotlib.pyplot as plt

    figure = plt.figure()
    # As the value of a notebook cell it is shown already, and pyplot must not show it again.
    figure._repr_mimebundle_ = lambda **_: plt.close(figure)  # type: ignore[attr-defined]
    return figure


def _panels(figure: "Figure") -> Sequence["Axes"]:
    from matplotlib.figure import Figure

    if not isinstance(figure, Figure) or len(figure.axes) not in (0, 2):
        raise FitError("figure must be an empty matplotlib figure, or one that plot returned")
    if figure.axes:
        return figure.axes
    figure.set_size_inches(7, 5.5)
    figure.set_layout_engine("constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    bottom.axhline(0, color="grey", linewidth=0.8)
    bottom.set_ylabel("residual")
    for axes in (top, bottom):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    figure.align_ylabels()
    return top, bottom


def _cell(values: Floats, steps: int) -> Array:
    if (span := np.ptp(values)) == 0:
        return np.zeros(len(values), np.int64)
    return np.asarray((values - values.min()) / span * (steps - 1), np.int64)


def _scatter(axes: "Axes", x: Floats, y: Floats, colour: str) -> None:
    """A mark for each point or, among many, for one point of each cell of a fine grid."""
    if len(x) <= _FEW_POINTS:
        size, alpha = (28, 0.85) if len(x) <= 100 else (12, 0.5)
        axes.scatter(x, y, size, colour, alpha=alpha, linewidths=0, zorder=1.5)
        return
    column, row = map(_cell, (x, y), _GRID)
    cells = column * _GRID[1] + row
    counts = np.bincount(cells)
    member = np.empty_like(counts)
    member[cells] = np.arange(len(x))
    shown, counts = member[counts > 0], counts[counts > 0]
    from matplotlib.colors import LinearSegmentedColormap, to_rgb

    rgb = np.array(to_rgb(colour))
    shades = LinearSegmentedColormap.from_list("density", [(*rgb, 0.55), (*rgb * 0.35, 1)])
    order = np.argsort(counts)
    shown, density = shown[order], np.log(counts[order]) / np.log(max(counts.max(), 30))
    axes.scatter(x[shown], y[shown], 11, shades(density), linewidths=0, rasterized=True, zorder=1.5)
