"""Pictures of a fit: its data, curve and bands above the residuals; and its diagnostics."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric import formulas, prediction
from numeric.columns import SECONDS, Array, Floats
from numeric.errors import FitError
from numeric.points import Points, read_rows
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
    fit: Fit,
    x: Any,
    y: Any = None,
    *,
    sigma: Any = None,
    figure: "Figure | None" = None,
    label: str | None = None,
) -> "Figure":
    """Draw a fit with its data, 95% bands and residuals, and return the matplotlib figure.

    With several x columns, y is drawn against its fitted value, with no band: its width is no
    function of that value. Many points are shaded by their density, and each lone outlier still
    shows. Rows with a missing value are left out.

    Args:
        fit: The fit to draw.
        x: The columns of the points, in any form that `numeric.fit` takes.
        y: Their observed values, unless x is a table that holds them.
        sigma: Their standard deviations, as given to the fit, to draw as error bars.
        figure: An empty figure, or one from this function to add to. By default pyplot makes one.
        label: The fit's name in the legend, for a figure of several fits.
    """
    _check_fit(fit)
    model, given = fit.model, fit.model.given
    label = None if label is None else printable(str(label))
    is_curve = len(model.inputs) == 1 and not model.factors
    across, observed, fitted, bars = _points(fit, x, y, sigma, is_curve)
    if not all((np.abs(values) < _LARGEST).all() for values in (across, observed, fitted)):
        raise FitError(f"values beyond ±{_LARGEST:.0e} cannot be drawn: rescale x or y")
    if figure is None:
        figure = _pyplot_figure()
    top, bottom = _panels(figure)
    colour = f"C{len(bottom.collections) - len(bottom.containers)}"
    line_colour = colour if label else "C1"

    grid = samples = np.linspace(across.min(), across.max(), _SAMPLES)
    curve = fit.predict(samples) if is_curve else grid
    if is_curve and given.clocks[0] == "M":
        days = float(SECONDS[model.time_unit]) / SECONDS["D"]
        across, grid = across * days, grid * days
        show_dates(bottom)
    _scatter(top, across, observed, colour)
    _scatter(bottom, across, observed - fitted, colour)
    if bars is not None and len(across) <= _FEW_POINTS:
        top.errorbar(across, observed, bars, fmt="none", color=colour, linewidth=0.8)
        bottom.errorbar(across, observed - fitted, bars, fmt="none", color=colour, linewidth=0.8)
    top.plot(grid, curve, color=line_colour, linewidth=1.8, label=label if label else "fit")
    # A new point's spread is unknown where variances differ, and several wide bands would hide all.
    bands = {"confidence": 0.3} if is_curve else {}
    if is_curve and fit.errors == "classical" and not (model.weighted or label):
        bands["prediction"] = 0.12
    for kind, alpha in bands.items():
        band, name = fit.interval(samples, kind), None if label else f"95% {kind} band"
        top.fill_between(grid, *band, color=line_colour, alpha=alpha, linewidth=0, label=name)
        if kind == "prediction":  # Its edges stay in sight over a dense cloud.
            top.plot(grid, np.transpose(band), color=line_colour, linewidth=0.6)

    title = fit.equation()
    if label:
        title = "Fits with 95% confidence bands" if is_curve else "Fits"
    top.set_title(textwrap.fill(title, _LINE, max_lines=3), fontsize="medium", parse_math=False)
    *x_labels, y_label = (
        printable(f"{name} ({unit})" if (unit := given.unit(place)) else name)
        for place, name in enumerate([*given.x_names, given.y_name])
    )
    top.set_ylabel(y_label, parse_math=False)
    bottom.set_xlabel(x_labels[0] if is_curve else f"fitted {y_label}", parse_math=False)
    _legend(figure, top)
    return figure


def plot_diagnostics(
    fit: Fit,
    x: Any,
    y: Any = None,
    *,
    weights: Any = None,
    sigma: Any = None,
    figure: "Figure | None" = None,
    rows: Sequence[Any] | Array | None = None,
) -> "Figure":
    """Draw four checks of a fit's assumptions, and return the matplotlib figure.

    They show the studentized residuals against the fitted values, normal quantiles, the order of
    the rows, and leverage. The three rows of largest Cook's distance are marked with their index,
    or their label in `rows`. The other arguments are those of `Fit.influence`, and a new figure.
    """
    from statistics import NormalDist

    from matplotlib.figure import Figure

    _check_fit(fit)
    if figure is not None and (not isinstance(figure, Figure) or figure.axes):
        raise FitError("figure must be an empty matplotlib figure")
    found = fit.influence(x, y, weights=weights, sigma=sigma)
    labels = np.arange(len(found.residuals)) if rows is None else np.asarray(rows)
    if labels.shape != found.residuals.shape:
        raise FitError("rows must have one label for each row")
    if not (rows := np.flatnonzero(np.isfinite(found.studentized))).size:
        raise FitError("no row has a studentized residual: the fit is perfect, or has too few rows")
    data, variables = read_rows(fit.model, x, y)
    points = Points(data.columns[:-1], (data.rows,), variables)
    residuals = found.studentized[rows]
    chances = (residuals.argsort().argsort() + 0.5) / len(rows)
    quantiles = np.array([*map(NormalDist().inv_cdf, chances.tolist())])
    views = {
        printable(f"fitted {fit.model.y_name}"): prediction.left_side(fit._curve, points)[rows],
        "normal quantile": quantiles,
        "row": rows.astype(np.float64),
        "leverage": found.leverage[rows],
    }
    if figure is None:
        figure = _pyplot_figure()
    figure.set_size_inches(8, 6)
    figure.set_layout_engine("constrained")
    panels = figure.subplots(2, 2, sharey=True).flat
    for axes, (name, across) in zip(panels, views.items(), strict=True):
        _scatter(axes, across, residuals, "C0")
        if across is quantiles:
            axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        else:
            axes.axhline(0, color="grey", linewidth=0.8)
        for k in np.argsort(found.cooks_distance[rows])[-3:]:
            place = across[k], residuals[k]
            mark = printable(str(labels[rows[k]]))
            axes.annotate(
                mark, place, (4, 2), textcoords="offset points", color="C3", parse_math=False
            )
        axes.set_xlabel(name, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    figure.supylabel("studentized residual", fontsize="medium")
    title = textwrap.fill(fit.equation(), _LINE, max_lines=3)
    figure.suptitle(title, fontsize="medium", parse_math=False)
    return figure


def _check_fit(fit: Fit) -> None:
    if not isinstance(fit, Fit):
        raise FitError(f"plot takes a Fit, then x and y; the first is of type {type(fit).__name__}")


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


def _points(
    fit: Fit, x: Any, y: Any, sigma: Any, is_curve: bool
) -> tuple[Floats, Floats, Floats, Floats | None]:
    """Of the complete rows: the place across the picture, y, its fitted value, and any σ."""
    model, formula = fit.model, fit.model.formula
    data, variables = read_rows(model, x, y, sigma=sigma)
    complete = np.ones(data.rows, bool)
    for column in data.columns:
        if column.flaws is not None:
            complete &= np.isfinite(column.flaws)
    for factor in model.factors:
        labels = variables[factor.name]
        known = [code for code, level in enumerate(labels.levels) if level in factor.levels]
        complete &= np.isin(labels.values, known)
    if not complete.any():
        raise FitError("there is no complete row to draw")
    columns = [column.part(complete) for column in data.columns]
    variables = {name: column.part(complete) for name, column in variables.items()}
    points = Points(columns[: len(model.x_names)], (len(columns[0].values),), variables)
    fitted = prediction.response(model, points, prediction.left_side(fit._curve, points))
    if formula and model.given.y_name not in variables:
        observed = formulas.floats(formula.left, variables)
    else:
        observed = variables[model.given.y_name].floats()
    across = variables[model.inputs[0]].floats() if is_curve else fitted
    bars = None if sigma is None else columns[-1].floats()
    if bars is not None and formula and formula.inverse is not None:  # σ is that of the left side
        left = formulas.floats(formula.left, variables)
        bars = np.abs(np.subtract(prediction.ends(model, points, left, bars), observed))
    return across, observed, fitted, bars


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
