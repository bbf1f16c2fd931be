"""A fit's values and bands at new points, in the user's own variables."""

import math
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from numeric import calibration, formulas
from numeric.columns import Array, Column, Floats, nearest, read
from numeric.containers import check_labels
from numeric.curve import Curve
from numeric.distributed import gather
from numeric.errors import FitError
from numeric.inputs import choose, weights_or_sigma
from numeric.model import Model
from numeric.points import Points, check_kind, read_new_points, read_points, response_column
from numeric.sums import nearest_root

READINGS = 500  # that are inverted at once
ROUND_TRIP = 1e-9  # a value that the left side can take comes back far closer than this


class Band(NamedTuple):
    """How far an interval reaches from a curve."""

    critical: float
    scatter: Floats  # the standard deviation of each new observation, or one for all

    def margins(self, curve: Curve, columns: list[Column]) -> Floats:
        margins: Floats = self.critical * np.hypot(curve.errors(columns), self.scatter)
        return margins


def predict(curve: Curve, x: Any) -> Any:
    points = read_new_points(curve.model, *gather(x))
    return _shaped(response(curve.model, points, left_side(curve, points)), points.shape)


@np.errstate(all="ignore")
def interval(
    curve: Curve, x: Any, kind: str, critical: float, weights: Any, sigma: Any
) -> list[Any]:
    x, weights, sigma = gather(x, weights, sigma)
    points = read_new_points(curve.model, x)
    band = Band(critical, _new_scatter(curve, kind, weights, sigma, math.prod(points.shape)))
    if band.scatter.size > 1:
        check_labels(x, weights, sigma)
    both = ends(curve.model, points, left_side(curve, points), band.margins(curve, points.columns))
    return [_shaped(end, points.shape) for end in both]


@np.errstate(all="ignore")
def invert(curve: Curve, y: Any, kind: str, critical: float, weights: Any, sigma: Any) -> list[Any]:
    model, given = curve.model, curve.model.given
    if len(model.inputs) > 1 or model.factors or not model.degree:
        raise FitError("invert needs a curve in one numeric x")
    if model.formula and given.y_name not in formulas.names(model.formula.left):
        raise FitError("invert needs a formula whose left side can be solved for one variable")
    y, weights, sigma = gather(y, weights, sigma)
    readings = read(y, "y", model.time_unit)
    check_kind(given, 1, readings)
    shape, readings = readings.values.shape, readings.reshape(-1)
    scatters = _new_scatter(curve, kind, weights, sigma, math.prod(shape))
    scatters, found = (
        np.broadcast_to(scatters, math.prod(shape)),
        np.full((3, math.prod(shape)), np.nan),
    )
    known = np.arange(len(scatters))
    if readings.flaws is not None:
        known = known[np.isfinite(readings.flaws)]
    for start in range(0, len(known), READINGS):
        part = known[start : start + READINGS]
        found[:, part] = _inverted(curve, readings.part(part), critical, scatters[part])
    return [_shaped(values, shape) for values in found]


def _shaped(values: Floats, shape: tuple[int, ...]) -> Any:
    return values.reshape(shape) if shape else float(values[0])


def _new_scatter(curve: Curve, kind: str, weights: Any, sigma: Any, points: int) -> Floats:
    """The standard deviation of new observations that have these weights, or this σ."""
    choose("kind", kind, ("prediction", "confidence"))
    if kind == "confidence":
        return np.zeros(1)
    model, (role, source) = curve.model, weights_or_sigma(weights, sigma)
    if source is None and model.weighted:
        raise FitError(
            "a prediction interval of a weighted fit depends on the new observation's own error: "
            f"pass its {'sigma' if model.absolute else 'weight'} as "
            f'{"sigma" if model.absolute else "weights"}=, or ask for kind="confidence"'
        )
    if sigma is not None and not model.weighted:
        raise FitError("sigma needs a fit that was made with sigma, or with the weights 1/σ²")
    column = read(1 if source is None else source, role).reshape(-1)
    check_kind(model.given, len(model.given.x_names) + 1, column)
    floats = column.floats()
    is_known = column.flaws is None or not np.isnan(column.flaws).any()
    if floats.size not in (1, points) or not (is_known and (floats > 0).all()):
        raise FitError(f"{role} must be one positive number, or one for each point")
    unit = curve.solution.deviation(fmpq(1))
    return unit / np.sqrt(floats) if sigma is None else unit * floats


def left_side(curve: Curve, points: Points) -> Floats:
    """The fitted value of the equation's left side."""
    values, formula = curve.values(points.columns), curve.model.formula
    if formula and formula.offset:
        values += formulas.floats(formula.offset, points.variables)
    return values


@np.errstate(all="ignore")
def response(model: Model, points: Points, left: Floats) -> Floats:
    """The y at which the left side has these values; NaN where there is none."""
    if not model.formula or model.formula.inverse is None:
        return left
    name, formula = model.given.y_name, model.formula
    y = formulas.floats(model.formula.inverse, points.variables | {name: Column(name, left)})
    # Next to the ends of y's range the left side is steep, so either neighbour of y may vouch.
    tries = [np.nextafter(y, -np.inf), y, np.nextafter(y, np.inf)]
    backs = [
        formulas.floats(formula.left, points.variables | {name: Column(name, t)}) for t in tries
    ]
    slack = ROUND_TRIP * np.abs(left)
    is_reached = (np.fmin.reduce(backs) - slack <= left) & (left <= np.fmax.reduce(backs) + slack)
    return np.where(is_reached, y, np.nan)


def ends(model: Model, points: Points, left: Floats, margins: Floats) -> tuple[Floats, Floats]:
    """The ends of an interval for y. One that lies past all that y can give is NaN."""
    low, high = response(model, points, left - margins), response(model, points, left + margins)
    if not model.formula or model.formula.inverse is None:
        return low, high
    middle, nudge = response(model, points, left), margins * 2.0**-20
    is_falling = response(model, points, left + nudge) < response(model, points, left - nudge)
    low, high = np.where(is_falling, high, low), np.where(is_falling, low, high)
    # An end on the wrong side has passed through a pole, as that of 1/y does at zero.
    return np.where(low > middle, -np.inf, low), np.where(high < middle, np.inf, high)


def _inverted(curve: Curve, y: Column, critical: float, scatters: Floats) -> list[Floats]:
    """The x that gives each y, and the ends of the run of x about it whose band holds that y."""
    model, formula = curve.model, curve.model.formula

    def missed(readings: Array, x: Floats) -> tuple[Floats, list[Column]]:
        columns, _, variables = read_points(model, x.ravel())
        target = y.part(np.repeat(readings, x.shape[1]))
        if formula:
            target = response_column(formula, variables | {model.given.y_name: target})
        return curve.residuals([*columns, target]).reshape(x.shape), columns

    def excess(readings: Array, x: Floats) -> Floats:
        residuals, columns = missed(readings, x)
        band = Band(critical, np.repeat(scatters[readings], x.shape[1]))
        return np.abs(residuals) - band.margins(curve, columns).reshape(x.shape)

    low, high = span = formula.span if formula else _span(curve)
    x = calibration.roots(lambda readings, x: missed(readings, x)[0], y.floats(), span)
    return [x, calibration.edges(excess, x, low - high), calibration.edges(excess, x, high - low)]


def _span(curve: Curve) -> tuple[float, float]:
    """Two standard deviations about the mean of x: the sums do not hold its range."""
    gram = curve.solution.gram
    mean, reach = nearest(gram.mean(1)), 2 * nearest_root(gram.covariance(1, 1))
    reach = max(reach, abs(mean) * 2.0**-40)
    return mean - reach, mean + reach
