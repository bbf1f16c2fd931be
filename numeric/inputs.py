"""Check the arguments of a fit, and serve its usable rows in blocks."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numeric.columns import SECONDS, Array, Column, read
from numeric.containers import Named, are_bare, check_labels, named
from numeric.distributed import gather
from numeric.errors import FitError
from numeric.model import Model
from numeric.text import printable, shown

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
                refuse(
                    np.isnan(marks), f"{printable(name)} contains NaN or a missing value", advice
                )
            keep &= ~np.isnan(marks)
        for name, marks in flaws:
            refuse(np.isinf(marks), f"{printable(name)} contains infinity")
        return [column[keep] for column in values]


def _all(flags: Array) -> bool:
    return bool(np.count_nonzero(flags) == len(flags))  # a third of the overhead of .all()


def read_data(
    x: Any, y: Any, degree: int, weights: Any, intercept: bool, missing: str, time_unit: str
) -> Data:
    """Read the arguments that every kind of fit shares."""
    check_options(degree, intercept, missing, time_unit)
    if not (bare := are_bare(x, y, weights)):
        x, y, weights = gather(x, y, weights)
    xs, matrix = read_table(x, "x", time_unit)
    columns = [*xs, _single(y, "y", time_unit)]
    if weights is not None:
        columns.append(_single(weights, "weights", time_unit)._replace(name="weights"))
    if 1 < len(xs) == len(columns[len(xs)].values) != len(xs[0].values):
        raise FitError(
            f"x and y differ in length: x has {len(xs[0].values)} rows and {len(xs)} columns. "
            "If its rows are the variables, transpose it"
        )
    check_lengths(columns)
    if not bare:
        check_labels(x, y, weights)
    if len(xs) > 1 and degree != 1:
        raise FitError(f"degree {degree} needs one x column; with several, add powers as columns")
    names, _, _, roundings, _, clocks, units = zip(*columns, strict=True)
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
        units if any(units) else (),
    )
    return Data(model, columns, missing == "drop", matrix)


def check_options(degree: int, intercept: bool, missing: str, time_unit: str) -> None:
    check_terms(degree, intercept)
    choose("missing", missing, ("raise", "drop"))
    choose("time_unit", time_unit, SECONDS)


def check_terms(degree: int, intercept: bool) -> None:
    if type(degree) is not int and not isinstance(degree, np.integer):
        raise FitError(f"degree must be a whole number, not {shown(degree)}")
    if not 0 <= degree <= MAX_DEGREE:
        raise FitError(f"degree must be from 0 to {MAX_DEGREE}, not {shown(int(degree))}")
    if not isinstance(intercept, int | float | np.bool_ | np.number) or intercept not in (0, 1):
        raise FitError(f"intercept must be True or False, not {shown(intercept)}")
    if degree == 0 and not intercept:
        raise FitError("degree 0 without an intercept leaves nothing to fit")


def choose(option: str, value: object, choices: Any) -> None:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise FitError(f"{option} must be one of {listed}, not {shown(value)}")


def check_lengths(columns: list[Column]) -> None:
    first = columns[0]
    for other in columns[1:]:
        if len(other.values) != len(first.values):
            raise FitError(
                f"{printable(first.name)} and {printable(other.name)} differ in length: "
                f"{len(first.values)} and {len(other.values)} rows"
            )


def read_table(
    source: Any, role: str, time_unit: str, most: int = MAX_COLUMNS
) -> tuple[list[Column], Array | None]:
    """The one-dimensional columns of an argument, and the array that holds them all, if any."""
    if table := named(source):
        check_width(role, len(table.labels), most)
        names = unique_names(table, role)
        columns = [_single(table.column(j), name, time_unit) for j, name in enumerate(names)]
        return [Column(name, *c[1:]) for c, name in zip(columns, names, strict=True)], None

    def check_shape(shape: tuple[int, ...]) -> None:
        if len(shape) == 2:
            check_width(role, shape[1], most)
        elif len(shape) != 1:
            found = (
                f"it is of type {type(source).__name__}" if not shape else f"its shape is {shape}"
            )
            raise FitError(
                f"{printable(role)} must have 1 or 2 dimensions, not {len(shape)}: {found}"
            )

    label = getattr(source, "name", None)
    name = "" if label is None else str(label)
    whole = read(source, name if name else role, time_unit, check_shape)
    matrix = whole.values
    if matrix.ndim == 1:
        return [whole], matrix
    places = enumerate(default_names(matrix.shape[1], whole.name))
    return [whole.part(np.s_[:, j], name) for j, name in places], matrix


def check_width(role: str, count: int, most: int = MAX_COLUMNS) -> None:
    if not count:
        raise FitError(f"{printable(role)} is empty: it has no columns")
    if count > most:
        problem = f"has {count} columns; the limit is {most}"
        if most == 1:
            problem = f"must be one column, not {count}"
        raise FitError(f"{printable(role)} {problem}. If its rows are the variables, transpose it")


def unique_names(table: Named, role: str) -> list[str]:
    names = table.names()
    for name, count in Counter(names).items():
        if count > 1:
            raise FitError(printable(f"{role} has {count} columns named {name}"))
    return names


def default_names(count: int, role: str = "x") -> tuple[str, ...]:
    return (role,) if count == 1 else tuple(f"{role}{j + 1}" for j in range(count))


def _single(source: Any, role: str, time_unit: str) -> Column:
    return read_table(source, role, time_unit, most=1)[0][0]
