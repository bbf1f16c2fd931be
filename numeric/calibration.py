"""Read a curve backwards: the x at which it has a value, and where its band still holds that."""

import math
from collections.abc import Callable

import numpy as np

from numeric.columns import Floats
from numeric.errors import FitError

Function = Callable[[Floats], Floats]

_STEPS = 128  # of a grid, each time that it is refined
# Distances, in spans of the data. Past the last, a curve is taken never to get there.
_REACH = np.concatenate([np.arange(1, _STEPS) / _STEPS, 2.0 ** (np.arange(8 * 60) / 8)])


def root(miss: Function, span: tuple[float, float], what: str) -> float:
    """The one x in the span at which `miss` is zero or, if none is, the nearest outside."""
    low, high = span
    inside = np.unique(np.linspace(low, high, 8 * _STEPS + 1))
    found = [*_roots(miss, inside, most=2)]
    if len(found) > 1:
        raise FitError(
            f"the curve gives {what} at more than one x among the data, "
            f"such as {found[0]:.7g} and {found[1]:.7g}"
        )
    if not found:
        for end, width in ((low, low - high), (high, high - low)):
            found += _roots(miss, np.append(end, end + width * _REACH), most=1)
    if not found:
        raise FitError(f"the curve never gives {what}")
    return min(found, key=lambda x: abs(x - (low + high) / 2))


def edge(excess: Function, start: float, width: float) -> float:
    """Going from `start` in the direction of `width`, where `excess` first turns positive."""
    points = np.append(start, start + width * _REACH)
    values = excess(points)
    if math.isnan(values[0]) or values[0] >= 0:
        return math.nan if math.isnan(values[0]) else start
    if not (beyond := np.flatnonzero(~(values <= 0))).size:
        return math.copysign(math.inf, width)
    return _refined(excess, points[beyond[0] - 1], points[beyond[0]])


def _roots(function: Function, points: Floats, most: int) -> list[float]:
    values = function(points)
    signs = np.sign(values)
    # A step out of the curve's domain may pass a root on its way.
    is_leaving = np.isnan(signs[:-1]) != np.isnan(signs[1:])
    is_crossing = np.append((signs[:-1] * signs[1:] < 0) | is_leaving, False)
    found: list[float] = []
    for k in np.flatnonzero((signs == 0) | is_crossing):
        if signs[k] == 0:
            found.append(float(points[k]))
        else:
            start, stop = (k + 1, k) if math.isnan(signs[k]) else (k, k + 1)
            x = _refined(function, points[start], points[stop])
            around = function(np.array([np.nextafter(x, -np.inf), x, np.nextafter(x, np.inf)]))
            # A pole changes sign too, but the values grow on the way to it.
            if around.min() <= 0 <= around.max() and abs(around[1]) <= abs(values[start]):
                found.append(x)
        if len(found) == most:
            break
    return found


def _refined(function: Function, start: float, stop: float) -> float:
    """The better of the two adjacent floats between which the sign first changes."""
    while True:
        points = np.linspace(start, stop, _STEPS)
        if min(start, stop) < 0 < max(start, stop):  # floats crowd about zero, so try it at once
            points[np.abs(points[1:-1]).argmin() + 1] = 0.0
        values = function(points)
        k = int(np.argmax(np.sign(values) != np.sign(values[0])))
        if values[0] == 0 or k == 0:
            return float(start)
        if values[k] == 0 or (points[k - 1], points[k]) == (start, stop):
            return float(points[k] if abs(values[k]) < abs(values[k - 1]) else points[k - 1])
        start, stop = points[k - 1], points[k]
