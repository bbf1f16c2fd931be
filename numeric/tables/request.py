"""What a user asks of a table."""

import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from numeric.errors import FitError
from numeric.tables.conditions import Condition, parse

END = sys.maxsize


class Request(NamedTuple):
    """The options of `provenfit fit` that decide its fits."""

    x: Sequence[str] = ()
    y: str | None = None
    weights: str | None = None
    by: str | None = None
    where: Sequence[str] = ()
    degree: int = 1
    intercept: bool = True
    method: str = "exact"
    predict: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    rows: str | None = None
    missing: Sequence[str] = ()
    decimal: str | None = None
    dates: str | None = None
    years_from: int | None = None
    keep_totals: bool = False

    def conditions(self) -> list[Condition]:
        return [condition for text in self.where for condition in parse(text)]

    def names(self) -> list[str]:
        """Every column that the user named."""
        named = [*self.x, self.y, self.weights, self.by, *(c.column for c in self.conditions())]
        return [name for name in named if name is not None]

    def lines(self) -> list[range]:
        """The lines that --rows declares to be the data, in order. Without it there are none."""
        spans = []
        for text in [] if self.rows is None else self.rows.replace(" ", "").split(","):
            match = re.fullmatch(r"(\d{0,15})[:-](\d{0,15})|(\d{1,15})", text)
            if match:
                first, last = match[1] or match[3] or 1, match[2] or match[3] or END - 1
                spans.append(range(int(first), int(last) + 1))
            if not match or not spans[-1] or 0 in spans[-1]:
                raise FitError(f"--rows {self.rows!r} must give lines, as in 5:40 or 2:9,12:")
        return sorted(spans, key=lambda span: span.start)
