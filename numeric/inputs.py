"""Check the arguments of a fit, and serve its usable rows in blocks."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numeric.columns import SECONDS, Array, Column, labelled, library, read
from numeric.errors import FitError
from numeric.model import Model

MAX_DEGREE = 50
MAX_COLUMNS = 500


class Data(NamedTuple):
    """The caller's columns, not copied. Their values are checked as they are served."""

    model: Model
    columns: list[Column]  # those of x, then y, then any weights
    drop: bool
    matrix: Array | None  # all of x, if it came as one array

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    def blocks(self, size: int) -> Iterator[list[Array]]:
        """The usable rows of each column, at most `size` at a time."""
        for start in range(0, self.rows, size):
            block = self.block(slice(start, start + size))
            if len(block[0]):
                yield block

    def block(self, rows: slice) -> list[Array]:
        """The usable values among `rows`: those of zero weight go, whatever they hold."""
        values = [column.values[rows] for column in self.columns]
        flaws = [(c.name, c.flaws[rows]) for c in self.columns if c.flaws is not None]
        flaws = [(name, marks) for name, marks in flaws if not _all(np.isfinite(marks))]
        if not flaws and (not self.model.weighted or _all(values[-1] > 0)):
            return values

        keep = np.ones(len(values[0]), bool)

        def refuse(bad: Array, problem: str, advice: str = "") -> None:
            if (found := np.flatnonzero(bad & keep)).size:
                raise FitError(f"{problem} at index {range(self.rows)[rows][found[0]]}{advice}")

        if self.model.weighted:
            marks = self.columns[-1].flaws
            known = True if marks is None else np.isfinite(marks[rows])
            refuse((values[-1] < 0) & known, "weights are negative")
            keep &= ~((values[-1] == 0) & known)
        for name, marks in flaws:
            if not self.drop:
                advice = '; missing="drop" leaves out such rows'
                refuse(np.isnan(marks), f"{name} contains NaN or a missing value", advice)
            keep &= ~np.isnan(marks)
        for name, marks in flaws:
            refuse(np.isinf(marks), f"{name} contains infinity")
        return [column[keep] for column in values]


def _all(flags: Array) -> bool:
    return bool(np.count_nonzero(flags) == len(flags))  # a third of the overhead of .all()


def read_data(
    x: Any, y: Any, degree: int, weights: Any, intercept: bool, missing: str, time_unit: str
) -> Data:
    """Read the arguments that every kind of fit shares."""
    check_terms(degree, intercept)
    choose("missing", missing, ("raise", "drop"))
    choose("time_unit", time_unit, SECONDS)
    xs, matrix = read_table(x, "x", time_unit)
    columns = [*xs, _single(y, "y", time_unit)]
    if weights is not None:
        columns.append(_single(weights, "weights", time_unit)._replace(name="weights"))
    check_lengths(columns)
    if type(y) is not np.ndarray or type(x) is not np.ndarray:
        _check_indexes(x, y, weights)
    if len(xs) > MAX_COLUMNS:
        raise FitError(f"x has {len(xs)} columns; the limit is {MAX_COLUMNS}")
    if len(xs) > 1 and degree != 1:
        raise FitError(f"degree {degree} needs one x column; with several, add powers as columns")
    names, _, _, roundings, _, clocks = zip(*columns, strict=True)
    k = len(xs)
    model = Model(
        names[:k],
        names[k],
        int(degree),
        bool(intercept),
        weights is not None,
        roundings[:k],
        clocks[: k + 1],
        time_unit,
    )
    return Data(model, columns, missing == "drop", matrix)


def check_terms(degree: int, intercept: bool) -> None:
    if type(degree) is not int and not isinstance(degree, np.integer):
        raise FitError(f"degree must be a whole number, not {degree!r}")
    if not 0 <= degree <= MAX_DEGREE:
        raise FitError(f"degree must be from 0 to {MAX_DEGREE}, not {degree}")
    if intercept not in (True, False):
        raise FitError(f"intercept must be True or False, not {intercept!r}")
    if degree == 0 and not intercept:
        raise FitError("degree 0 without an intercept leaves nothing to fit")


def choose(option: str, value: object, choices: Any) -> None:
    if not isinstance(value, str) or value not in choices:
        raise FitError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_lengths(columns: list[Column]) -> None:
    first = columns[0]
    for other in columns[1:]:
        if len(other.values) != len(first.values):
            raise FitError(
                f"{first.name} and {other.name} differ in length: "
                f"{len(first.values)} and {len(other.values)} rows"
            )


def read_table(source: Any, role: str, time_unit: str) -> tuple[list[Column], Array | None]:
    """The one-dimensional columns of an argument, and the array that holds them all, if any."""
    if (pairs := labelled(source)) is not None:
        for name, count in Counter(name for name, _ in pairs).items():
            if count > 1:
                raise FitError(f"{role} has {count} columns named {name}")
        columns = [_single(values, name, time_unit)._replace(name=name) for name, values in pairs]
        matrix = None
    else:
        label = getattr(source, "name", None)
        whole = read(source, role if label is None or label == "" else str(label), time_unit)
        matrix = whole.values
        if matrix.ndim == 1:
            return [whole], matrix
        if matrix.ndim != 2:
            raise FitError(f"{role} must have 1 or 2 dimensions, not {matrix.ndim}")
        names = default_names(matrix.shape[1], whole.name)
        columns = [whole.part(np.s_[:, j], name) for j, name in enumerate(names)]
    if not columns:
        raise FitError(f"{role} is empty: it has no columns")
    return columns, matrix


def default_names(count: int, role: str = "x") -> tuple[str, ...]:
    return (role,) if count == 1 else tuple(f"{role}{j + 1}" for j in range(count))


def _single(source: Any, role: str, time_unit: str) -> Column:
    columns, _ = read_table(source, role, time_unit)
    if len(columns) > 1:
        raise FitError(f"{role} must be one column, not {len(columns)}")
    return columns[0]


def _check_indexes(*sources: Any) -> None:
    """Rows pair by position, which is not what pandas users expect if the labels differ."""
    parts = [
        part
        for source in sources
        for part in (source.values() if isinstance(source, dict) else [source])
    ]
    indexes = [part.index for part in parts if library(part) == "pandas" and hasattr(part, "index")]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        raise FitError(
            "the pandas indexes of the columns differ: align them, "
            "or pass .to_numpy() to pair rows by position"
        )
