"""Read a curve backwards: the x at which it has a value, and where its band still holds that.

Many readings are searched at once. A function takes the indexes of some readings and a row of
points for each, and gives its values there.
"""

from collections.abc import Callable

import numpy as np

from numeric.columns import Array, Floats
from numeric.errors import FitError

Function = Callable[[Array, Floats], Floats]

_STEPS = 1024  # of the grid across the data
# Distances, in spans of the data. Past the last, a curve is taken never to get there.
_REACH = np.concatenate([np.arange(128) / 128, 2.0 ** (np.arange(8 * 60) / 8)])
_POINTS = 1024  # about this many are tried at once, as calls cost more than points do


def roots(miss: Function, readings: Floats, span: tuple[float, float]) -> Floats:
    """For each reading, the one x in the span at which `miss` is zero, or the nearest outside."""
    (low, high), found = span, np.full(len(readings), np.nan)
    owners, xs = _roots(
        miss, np.arange(len(readings)), np.unique(np.linspace(low, high, _STEPS + 1))
    )
    for k in np.flatnonzero(owners[1:] == owners[:-1])[:1]:
        raise FitError(
            f"the curve gives {readings[owners[k]]:.7g} at more than one x among the data, "
            f"such as {xs[k]:.7g} and {xs[k + 1]:.7g}"
        )
    found[owners] = xs
    if len(lost := np.flatnonzero(np.isnan(found))):
        sides = (
            _roots(miss, lost, low + (low - high) * _REACH),
            _roots(miss, lost, high + (high - low) * _REACH),
        )
        owners, xs = map(np.concatenate, zip(*sides, strict=True))
        order = np.argsort(np.abs(xs - (low + high) / 2))
        places, firsts = np.unique(owners[order], return_index=True)
        found[places] = xs[order][firsts]
    for k in np.flatnonzero(np.isnan(found))[:1]:
        raise FitError(f"the curve never gives {readings[k]:.7g}")
    return found


def edges(excess: Function, starts: Floats, width: float) -> Floats:
    """Going from each start in the direction of `width`, where `excess` first turns positive."""
    found, going = np.full(len(starts), np.copysign(np.inf, width)), np.arange(len(starts))
    at_start = excess(going, starts[:, None])[:, 0]
    found[at_start >= 0], found[np.isnan(at_start)] = starts[at_start >= 0], np.nan
    going, done = going[at_start < 0], 0
    while len(going) and done + 1 < len(_REACH):  # most ends are near, so look further by stages
        points = starts[going, None] + width * _REACH[done : 4 * done + 9]
        is_beyond = ~(excess(going, points) <= 0)
        ended = np.flatnonzero(is_beyond.any(axis=1))
        k = is_beyond[ended].argmax(axis=1)
        found[going[ended]] = _refined(excess, going[ended], points[ended, k - 1], points[ended, k])
        going, done = np.delete(going, ended), done + points.shape[1] - 1
    return found


def _roots(function: Function, readings: Array, points: Floats) -> tuple[Array, Floats]:
    """The reading and the x of every root that the points show, in order of the readings."""
    values = function(readings, np.tile(points, (len(readings), 1)))
    signs = np.sign(values)
    # A step out of the curve's domain may pass a root on its way.
    is_leaving = np.isnan(signs[:, :-1]) != np.isnan(signs[:, 1:])
    is_crossing = (signs[:, :-1] * signs[:, 1:] < 0) | (is_leaving & (signs[:, 1:] != 0))
    rows, k = np.nonzero((signs == 0) | np.pad(is_crossing, ((0, 0), (0, 1))))
    is_outside, after = np.isnan(signs[rows, k]), np.minimum(k + 1, len(points) - 1)
    start, stop = np.where(is_outside, after, k), np.where(is_outside, k, after)
    xs = _refined(function, readings[rows], points[start], points[stop])
    around = function(
        readings[rows], np.nextafter(xs[:, None], np.column_stack([xs - np.inf, xs, xs + np.inf]))
    )
    # A pole changes sign too, but the values grow on the way to it.
    is_root = (around.min(axis=1) <= 0) & (around.max(axis=1) >= 0)
    is_root &= np.abs(around[:, 1]) <= np.abs(values[rows, start])
    is_root |= around[:, 1] == 0
    return readings[rows[is_root]], xs[is_root]


def _refined(function: Function, readings: Array, starts: Floats, stops: Floats) -> Floats:
    """For each, the better of the two adjacent floats between which the sign first changes."""
    found, going = starts.copy(), np.arange(len(starts))
    while len(going):
        points = np.linspace(starts, stops, int(np.clip(_POINTS // len(going), 5, 128)), axis=1)
        # Floats crowd about zero, so try it at once.
        across = np.flatnonzero(np.sign(starts) * np.sign(stops) < 0)
        points[across, np.abs(points[across, 1:-1]).argmin(axis=1) + 1] = 0.0
        values, rows = function(readings[going], points), np.arange(len(going))
        k = np.argmax(np.sign(values) != np.sign(values[:, :1]), axis=1)
        k[values[:, 0] == 0] = 0
        before = np.maximum(k - 1, 0)
        lows, highs = points[rows, before], points[rows, k]
        found[going] = np.where(np.abs(values[rows, k]) < np.abs(values[rows, before]), highs, lows)
        is_open = (k > 0) & (values[rows, k] != 0) & ((lows != starts) | (highs != stops))
        going, starts, stops = going[is_open], lows[is_open], highs[is_open]
    return found
