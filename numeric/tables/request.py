"""What a user asks of a table."""

import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from numeric.errors import FitError
from numeric.fitting import check_estimator
from numeric.inputs import check_terms
from numeric.tables.conditions import Condition, parse
from numeric.tables.spelling import Status, kind

END = sys.maxsize
_NAME_OR_EQUALS = r"`[^`]+`|(?<![\w.])[^\W\d]\w*\b(?!\s*\()|="


class Request(NamedTuple):
    """The options of `provenfit fit` that decide its fits."""

    x: Sequence[str] = ()
    y: str | None = None
    model: str | None = None
    weights: str | None = None
    sigma: str | None = None
    errors: str = "classical"
    clusters: str | None = None
    by: str | None = None
    where: Sequence[str] = ()
    degree: int = 1
    intercept: bool = True
    method: str = "exact"
    predict: Sequence[str] = ()
    plot: bool = False
    diagnostics: bool = False
    sheet: str | None = None
    encoding: str | None = None
    rows: str | None = None
    missing: Sequence[str] = ()
    decimal: str | None = None
    dates: str | None = None
    years_from: int | None = None
    keep_totals: bool = False

    def check(self) -> None:
        """Refuse options that cannot hold together, before the file is read."""
        check_terms(self.degree, self.intercept)
        if self.years_from is not None and not 1000 <= self.years_from <= 9900:
            raise FitError(f"--years-from must be a year such as 1950, not {self.years_from}")
        has_terms = self.x or self.y is not None or self.degree != 1 or not self.intercept
        if self.model is not None and has_terms:
            raise FitError("--model names every term: leave out --x, --y, --degree, --no-intercept")
        if self.weights is not None and self.sigma is not None:
            raise FitError("give --weights or --sigma, not both: σ sets the weights to 1/σ²")
        if self.diagnostics and self.by is not None:
            raise FitError("--diagnostics draws one fit: choose its rows with --where, not --by")
        check_estimator(self.method, self.errors, self.sigma is not None, self.clusters is not None)

    def needs_rows(self) -> bool:
        """Whether more is wanted than sums can give."""
        is_plain = (self.method, self.errors, self.diagnostics) == ("exact", "classical", False)
        return not (is_plain and self.model is self.sigma is self.clusters is None)

    def conditions(self) -> list[Condition]:
        return [condition for text in self.where for condition in parse(text)]

    def names(self) -> list[str]:
        """Every name that must be a column. That of σ may be a number."""
        named = [*self.x, self.y, self.weights, self.clusters, self.by]
        named += [condition.column for condition in self.conditions()]
        if self.model is not None:
            named += formula_names(self.model)[0]
        if self.sigma is not None and kind(self.sigma) != Status.VALUE:
            named.append(self.sigma)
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


def formula_names(text: str) -> tuple[list[str], list[str]]:
    """The names on the left of a formula and on its right, less those of functions."""
    tokens = [token.strip("`") for token in re.findall(_NAME_OR_EQUALS, text)]
    if "=" not in tokens:
        return ["y"], tokens
    split = tokens.index("=")
    return [name for name in tokens[:split] if name != "pi"], tokens[split + 1 :]
