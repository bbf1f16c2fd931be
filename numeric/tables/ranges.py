"""The range of a fitted column, and the signs in it that a number is not what it seems."""

import math
import re
from collections import Counter

import numpy as np

from numeric.columns import Floats
from numeric.tables.cells import Indices
from numeric.tables.spelling import DATE, SHORT_TIME, TIME
from numeric.tables.values import DAY, Values

# Codes for a missing value, and by how many times their range the other values must keep away.
_CODES = {
    r"-9[9.]*90*|9{2,}(\.9+)?|9990|-999\.25|-0\.99+": 1,
    r"-?(6999|7999|9998|777\.?7+|888\.?8+)|-777|-888|-273\.15": 1,
    r"-?(327\.?6\.?[78]|655\.?3\.?5|214748364[78]|4294967295)": 1,  # the limits of integers
    r"-([1-9])(00+|\1\1+)": 2,
    r"-(1|9|127)": 3,
    r"-?(1|9\.9\d*|3\.4\d*|1\.7\d*)e\+(20|3\d|99|308)": 1e6,
}
_MOST_CODES = 5
# Where clocks start again: after a day or 12:59, and for 1:02 also after an hour.
_PERIODS = {TIME: (DAY, 13 * 3600), SHORT_TIME: (24 * 60, 13 * 60, 3600)}


class Extent:
    """Watches the used cells of one column, in order."""

    def __init__(self, unit: str | None) -> None:
        self.unit, self.low, self.high = unit, math.inf, -math.inf
        self._codes: dict[float, int] = {}  # Each one's first line.
        self._repeats: Counter[float] = Counter()
        self._others, self._count = [math.inf, -math.inf], 0
        self._previous, self._restart, self._trend = math.nan, 0, 0

    def add(self, values: Values, rows: Indices, lines: Indices) -> None:
        floats = values.rough if len(rows) == len(lines) else values.rough[rows]
        if not len(floats):
            return
        ends = rows[[floats.argmin(), floats.argmax()]]
        low, high = values.rough[ends].tolist()
        if low < self.low or high > self.high:
            low, high = values.nearest(ends).tolist()
            self.low, self.high = min(self.low, low), max(self.high, high)
        if self.unit in _PERIODS:
            self._watch_clock(floats, lines[rows])
        others = floats
        for _ in range(_MOST_CODES):
            if self.unit or not (code := next(filter(_distance, (low, high)), None)):
                break
            code, places = float(f"{code:.12g}"), rows[np.isclose(floats, code, 1e-12, 0)]
            self._codes.setdefault(code, lines[places[0]])
            self._repeats[code] += len(places)
            others = others[~np.isclose(others, code, 1e-12, 0)]
            low, high = others.min(initial=math.inf), others.max(initial=-math.inf)
        self._others = [min(self._others[0], low), max(self._others[1], high)]
        self._count += len(others)

    def _watch_clock(self, times: Floats, lines: Indices) -> None:
        before, self._previous = np.append(self._previous, times[:-1]), times[-1]
        self._trend += int((times > before).sum() - 2 * (times < before).sum())
        for period in _PERIODS[self.unit or ""]:
            restarts = lines[(before < period) & (before - times > 0.6 * period)]
            if len(restarts) and not self._restart:
                self._restart = restarts[0]

    def code(self) -> tuple[int, str] | None:
        """The line and text of a code for a missing value that lies far from the other values."""
        low, high = self._others
        for code, line in self._codes.items():
            gap, distance = max(low - code, code - high), _distance(code)
            is_far = gap > max(distance * (high - low), abs(code) / 3)
            is_far &= high > low or not 1 < distance < 10  # A factor may be coded as -1 and 1.
            is_negative = code < -9 and distance == 1 and gap > -code / 2
            if self._repeats[code] > 1 and code < 0 < low < high:
                is_negative |= low > -5 * code or (code <= -100 and high > -code)
            if (is_far and self._count > 2) or is_negative:
                return line, f"{code:.12g}"
        return None

    def restart(self) -> int:
        """The line on which rising times of day start again, as at midnight, or else 0."""
        return self._restart if self._trend >= 0 else 0

    def __str__(self) -> str:
        if self.unit != DATE:
            return f"{self.low:.12g} to {self.high:.12g}"
        ends = (np.datetime64(round(days * DAY), "s") for days in (self.low, self.high))
        return " to ".join(str(end).removesuffix("T00:00:00").replace("T", " ") for end in ends)


def _distance(number: float) -> float:
    """How far off the other values must be for this to be a code, or 0 if it never is one."""
    text = f"{number:.12g}"
    return next((times for code, times in _CODES.items() if re.fullmatch(code, text)), 0)
