"""The plots of the book. Each function draws on a figure, and returns its text alternative."""

import io
from collections.abc import Callable
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import numeric
from sitegen import accuracy, rivals
from sitegen.femur import FIT, GUESS, MOMENTS, X, Y

BLUE, ORANGE, GREEN, PURPLE, GREY = "#2b6cb0", "#c8551b", "#1a7f55", "#8250b5", "#6b7280"
STYLE: dict[Any, object] = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.size": 11,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "provenfit",
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "#374151"),
}
ENDS = np.array([X.min() - 1, X.max() + 1])
B, A = FIT.coef
_DRAWINGS: dict[str, Callable[[Figure], str]] = {}


def drawing(draw: Callable[[Figure], str]) -> Callable[[Figure], str]:
    return _DRAWINGS.setdefault(draw.__name__, draw)


@cache
def render(name: str) -> tuple[str, str]:
    """The SVG and the text alternative of a drawing."""
    with mpl.rc_context(STYLE), io.StringIO() as svg:
        figure = Figure((5.2, 3.5), layout="constrained")
        alt = _DRAWINGS[name](figure)
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
        return svg.getvalue(), alt


def _people(axes: Axes) -> Axes:
    axes.scatter(X, Y, 30, BLUE, zorder=3)
    axes.set(xlabel="femur length (cm)", ylabel="height (cm)")
    axes.locator_params(nbins=5, integer=True)
    return axes


@drawing
def people(figure: Figure) -> str:
    _people(figure.subplots())
    return (
        f"Scatter plot of {len(X)} people. Height rises from {Y.min()} to {Y.max()} cm as femur "
        f"length rises from {X.min()} to {X.max()} cm, close to a straight line but not on one."
    )


@drawing
def fitted(figure: Figure) -> str:
    figure.set_size_inches(4.4, 2.9)
    axes, grid = _people(figure.subplots()), np.linspace(ENDS[0], ENDS[1])
    axes.plot(grid, FIT.predict(grid), color=ORANGE)
    axes.fill_between(grid, *FIT.interval(grid, "confidence"), color=ORANGE, alpha=0.15, lw=0)
    return (
        f"Height against femur length for {len(X)} people, with the fitted line of slope {A:.3f} "
        "and a confidence band that widens towards both ends."
    )


@drawing
def squares(figure: Figure) -> str:
    lines, losses = {"a guess": (GUESS["a"], GUESS["b"]), "the best line": (A, B)}, []
    for axes, (name, (a, b)) in zip(figure.subplots(1, 2, sharey=True), lines.items(), strict=True):
        misses = a * X + b - Y
        losses.append(f"{name}: L = {misses @ misses:.1f}")
        _people(axes).plot(ENDS, a * ENDS + b, color=ORANGE)
        for x, y, miss in zip(X, Y, misses, strict=True):
            axes.add_patch(Rectangle((x, y), -miss, miss, color=ORANGE, alpha=0.22))
        axes.set(aspect="equal", title=losses[-1], xlim=(35.5, 55.5), ylim=(161, 177))
        axes.label_outer()
    figure.set_size_inches(5.6, 2.7)
    return (
        "Two lines through the femur data, with a square drawn on each vertical miss. The flatter "
        f"guess has large squares at both ends. Total areas, {' and '.join(losses)}."
    )


@drawing
def quadrants(figure: Figure) -> str:
    axes, centre = _people(figure.subplots()), (MOMENTS.mean_x, MOMENTS.mean_y)
    deviations = np.transpose([X, Y]) - centre
    for dx, dy in deviations:
        axes.add_patch(
            Rectangle(centre, dx, dy, color=GREEN if dx * dy > 0 else ORANGE, alpha=0.16)
        )
    axes.axvline(centre[0], color=GREY, lw=0.8, ls="--")
    axes.axhline(centre[1], color=GREY, lw=0.8, ls="--")
    for x, y in np.ndindex(2, 2):
        word, colour = ("positive", GREEN) if x == y else ("negative", ORANGE)
        place = 0.88 if x > y else 0.03 + 0.55 * x, 0.88 if y else 0.1
        axes.annotate(word, place, xycoords="axes fraction", color=colour, ha="left")
    return (
        "The femur data, with a rectangle from the point of means to each person. "
        f"{(deviations.prod(axis=1) > 0).sum()} of the {len(X)} rectangles, and all the large "
        "ones, lie to the upper right or lower left, where they count as positive."
    )


@drawing
def correlations(figure: Figure) -> str:
    x, noise = np.linspace(-1, 1, 60), np.random.default_rng(3).normal(size=60)
    noise -= numeric.fit(x, noise).predict(x)
    clouds = {
        "tight": x + noise / 8,
        "falling": noise / 2 - x,
        "loose": x / 2 + noise,
        "curved": x**2,
    }
    titles = []
    for axes, (name, y) in zip(figure.subplots(2, 2).flat, clouds.items(), strict=True):
        titles.append(f"{name}: ρ = {numeric.moments(x, y).rho:z.2f}".replace("-", "−"))
        axes.scatter(x, y, 9, BLUE)
        axes.plot(x, numeric.fit(x, y).predict(x), color=ORANGE)
        axes.set(title=titles[-1], xticks=[], yticks=[])
    return f"Four clouds of points, each with its best line; {'; '.join(titles)}."


@drawing
def bowl(figure: Figure) -> str:
    axes, span = figure.subplots(), np.linspace(-1, 1, 41)
    slopes, heights = np.meshgrid(A + span, MOMENTS.mean_y + 3 * span)
    misses = slopes[..., None] * (X - MOMENTS.mean_x) + heights[..., None] - Y
    rings = axes.contour(slopes, heights, (misses**2).sum(-1), [20, 50, 75, 100], colors=BLUE)
    axes.clabel(rings, fmt="L = %d", fontsize=9)
    guess = GUESS["a"], GUESS["a"] * MOMENTS.mean_x + GUESS["b"]
    for name, point in {"best": (A, MOMENTS.mean_y), "guess": guess}.items():
        axes.scatter(*point, 30, ORANGE, zorder=3)
        axes.annotate(name, point, (-4, -14), textcoords="offset points", color=ORANGE)
    axes.set(xlabel="slope a", ylabel="line's height at the mean of x")
    return (
        "Contour map of the loss on the femur data. The contours are nested ellipses around one "
        f"lowest point, at slope {A:.2f} and height {MOMENTS.mean_y:.1f}. The guess lies uphill."
    )


@drawing
def leftover(figure: Figure) -> str:
    axes, rho = figure.subplots(), np.linspace(-1, 1, 101)
    axes.plot(rho, 1 - rho**2, color=BLUE)
    marks = {"ρ = 0.25": 0.25, "ρ = 0.5": 0.5, "femur": MOMENTS.rho}
    for name, r in marks.items():
        axes.scatter(r, 1 - r**2, 30, ORANGE, zorder=3)
        text = f"{name}: {1 - r**2:.0%}"
        axes.annotate(text, (r, 1 - r**2), (7, 2), textcoords="offset points")
    axes.set(xlabel="correlation ρ", ylabel="share of the error left", xlim=(-1.05, 1.5))
    axes.set(xticks=np.linspace(-1, 1, 5), ylim=(0, 1.05))
    shares = ", ".join(f"{1 - r**2:.0%} at {r:.2f}" for r in marks.values())
    return f"An arch: the share of the error left is 1 at ρ = 0 and 0 at ρ = ±1. It is {shares}."


@drawing
def projection(figure: Figure) -> str:
    figure.set_size_inches(5.2, 2.8)
    axes, zero, foot, top = figure.subplots(), (1.6, 0.6), (5.4, 1.2), (5.4, 4)
    axes.fill([0, 7, 9, 2], [0, 0, 2, 2], color=BLUE, alpha=0.12, lw=0)
    for start, end, colour in ((zero, top, BLUE), (zero, foot, GREEN), (foot, top, ORANGE)):
        arrow = {"arrowstyle": "-|>", "color": colour, "lw": 1.6, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", end, start, arrowprops=arrow)
    axes.plot([5.05, 5.05, 5.4], [1.145, 1.5, 1.555], color=GREY, lw=0.8)
    axes.text(3.9, 2.9, "measured, y", color=BLUE, ha="right")
    axes.text(5.55, 2.7, "residual", color=ORANGE)
    axes.text(5.55, 1.05, "fitted, Aâ", color=GREEN)
    axes.text(3.4, 0.15, "every possible Aa", color=GREY)
    axes.set(aspect="equal", ylim=(0, 4.1))
    axes.set_axis_off()
    return (
        "A right triangle. The measured vector y rises out of a flat sheet of possible "
        "predictions. The fitted vector lies in the sheet, and the residual joins its tip to y, "
        "at a right angle to the sheet."
    )


@drawing
def shrinkage(figure: Figure) -> str:
    axes, slopes = _people(figure.subplots()), []
    for penalty, colour in ((0, ORANGE), (100, GREEN), (1000, PURPLE)):
        a = MOMENTS.covariance / (MOMENTS.sigma_x**2 + penalty / len(X))
        axes.plot(
            ENDS, MOMENTS.mean_y + a * (ENDS - MOMENTS.mean_x), colour, label=f"λ = {penalty}"
        )
        slopes.append(f"{a:.2f} at λ = {penalty}")
    axes.legend()
    return f"Three ridge lines that pivot about the point of means. Slopes: {', '.join(slopes)}."


@drawing
def bands(figure: Figure) -> str:
    axes, grid = _people(figure.subplots()), np.linspace(ENDS[0] - 2, ENDS[1] + 2)
    axes.plot(grid, FIT.predict(grid), color=ORANGE)
    inner, outer = FIT.interval(grid, "confidence"), FIT.interval(grid, "prediction")
    axes.fill_between(grid, *outer, color=BLUE, alpha=0.12, lw=0, label="one new person")
    axes.fill_between(grid, *inner, color=ORANGE, alpha=0.25, lw=0, label="the average person")
    axes.legend(loc="upper left")
    return (
        "The fitted line with two bands. The confidence band is narrow at the mean femur and "
        "flares towards both ends. The prediction band is much wider, and holds every point."
    )


@drawing
def weights(figure: Figure) -> str:
    figure.set_size_inches(5.2, 2.6)
    methods, panels = rivals.weights(), figure.subplots(1, 3, sharey=True)
    for axes, (name, each) in zip(panels, methods.items(), strict=True):
        axes.axhline(0, color=GREY, lw=0.8)
        axes.vlines(X, 0, each, BLUE)
        axes.scatter(X, each, 16, BLUE, zorder=3)
        axes.set(title=name, xticks=[40, 45, 50])
    panels[0].set_ylabel("weight")
    panels[1].set_xlabel("femur length (cm)")
    return (
        "Three sets of weights against femur length. Those of least squares rise along a straight "
        "line. Those of two halves take one step. The third set is zero but for the two end points."
    )


@drawing
def pull(figure: Figure) -> str:
    figure.set_size_inches(5.4, 3)
    leverage, slopes = FIT.influence(X, Y).leverage, []
    points = leverage.argmin(), leverage.argmax()
    for axes, k in zip(figure.subplots(1, 2, sharey=True), points, strict=True):
        moved = Y.copy()
        moved[k] -= 8
        fit = numeric.fit(X, moved)
        _people(axes).plot(ENDS, FIT.predict(ENDS), "--", color=GREY, lw=1)
        axes.plot(ENDS, fit.predict(ENDS), color=ORANGE)
        axes.scatter(X[k], moved[k], 30, ORANGE, zorder=3)
        arrow = {"arrowstyle": "->", "color": GREY, "shrinkA": 4, "shrinkB": 4}
        axes.annotate("", (X[k], moved[k]), (X[k], Y[k]), arrowprops=arrow)
        axes.set(title=f"leverage {leverage[k]:.2f}")
        axes.label_outer()
        slopes.append(f"{fit.coef[1]:.2f}")
    return (
        f"The femur line, of slope {A:.2f}, after one point is lowered. With a middle point the "
        f"slope is {slopes[0]}. With the longest femur it falls to {slopes[1]}."
    )


@drawing
def digits(figure: Figure) -> str:
    figure.set_size_inches(5.4, 4.6)
    axes, table = figure.subplots(), accuracy.correct_digits()
    colours = [GREEN, ORANGE, ORANGE, BLUE, BLUE, GREEN, PURPLE, PURPLE]
    dashes = ["-", "-", ":", "-", ":", ":", "-", ":"]
    for (name, row), colour, dash in zip(table.items(), colours, dashes, strict=True):
        axes.plot(
            accuracy.POWERS, row, dash, color=colour, label=name, lw=2.5 if dash == ":" else 2
        )
    ticks = accuracy.POWERS[::3]
    axes.set_xticks(ticks, [f"1e{power}" if power else "1" for power in ticks])
    axes.set(
        xlabel="offset added to x", ylabel="correct digits of the slope", yticks=range(0, 17, 4)
    )
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3, fontsize=10, columnspacing=1.2)
    at_billion = ", ".join(f"{name} {row[9]:.0f}" for name, row in table.items())
    return f"Correct digits of a slope against the offset of x. At an offset of 1e9: {at_billion}."
