"""Check the arguments of a fit, and serve its usable rows in blocks."""

from collections import Counter
from collections.abc import Iterator
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from numeric import categories, precisions
from numeric.columns import SECONDS, Array, Column, Floats, read
from numeric.containers import NamedColumns, are_bare, check_labels, named
from numeric.distributed import gather
from numeric.errors import FitError
from numeric.model import Factor, Model
from numeric.text import printable, shown

MAX_DEGREE = 50
MAX_COLUMNS = 500
KEPT_VALUES = 2**14  # up to here, a copy of the data costs next to nothing


class Data(NamedTuple):
    """The caller's columns, not copied. Their values are checked as they are served."""

    model: Model
    columns: list[Column]  # those of x, then y, then any weights or σ
    drop: bool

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
        """The usable values among `rows`."""
        values, keep = [column.values[rows] for column in self.columns], self._keep(rows)
        return values if keep is None else [column[keep] for column in values]

    def usable(self) -> Array:
        """Whether each row counts: those of zero weight do not, whatever they hold."""
        keep = self._keep(slice(None))
        return np.ones(self.rows, bool) if keep is None else keep

    def complete(self) -> "Data":
        """The usable rows alone."""
        if (keep := self._keep(slice(None))) is None:
            return self
        return Data(self.model, [column.part(keep) for column in self.columns], False)

    def rows_of(self, n: int) -> "Data":
        """The usable rows, which a fit has found to number n. If that is all, none is checked."""
        return self if n == self.rows else self.complete()

    def copy(self) -> "Data":
        return Data(self.model, [column.map(np.array) for column in self.columns], self.drop)

    def root_weights(self) -> Floats | float:
        """What scales each residual of complete data to the same variance."""
        if not self.model.weighted:
            return 1.0
        last = self.columns[-1].floats()
        return 1 / last if self.model.absolute else np.sqrt(last)

    def with_references(self) -> "Data":
        model = self.model.with_references()
        count, names = len(self.model.x_names), set(model.x_names)
        columns = [column for column in self.columns[:count] if column.name in names]
        return Data(model, columns + self.columns[count:], self.drop)

    def _keep(self, rows: slice) -> Array | None:
        """Which of the rows are usable; None if it is plain that all are."""
        last = self.columns[-1].values[rows]
        flaws = [(c.name, c.flaws[rows]) for c in self.columns if c.flaws is not None]
        flaws = [(name, marks) for name, marks in flaws if not _all(np.isfinite(marks))]
        is_positive = not self.model.weighted or _all(last > 0)
        if not flaws and is_positive and not self.model.absolute:
            return None

        keep = np.ones(len(last), bool)

        def refuse(bad: Array, problem: str, advice: str = "") -> None:
            if (found := np.flatnonzero(bad & keep)).size:
                raise FitError(f"{problem} at index {range(self.rows)[rows][found[0]]}{advice}")

        if self.model.weighted:
            marks = self.columns[-1].flaws
            known = True if marks is None else np.isfinite(marks[rows])
            if self.model.absolute:
                refuse((last <= 0) & known, "sigma is not positive")
                sizes, limit = self.columns[-1].part(rows).floats(), precisions.RANGE
                is_extreme = (sizes < 1 / limit) | (sizes > limit)
                refuse(is_extreme & known, f"sigma is outside {1 / limit} to {limit}")
            refuse((last < 0) & known, "weights are negative")
            keep &= ~((last == 0) & known)
        for name, marks in flaws:
            if not self.drop:
                advice = '; missing="drop" leaves out such rows'
                refuse(
                    np.isnan(marks), f"{printable(name)} contains NaN or a missing value", advice
                )
            keep &= ~np.isnan(marks)
        for name, marks in flaws:
            refuse(np.isinf(marks), f"{printable(name)} contains infinity")
        return keep


def _all(flags: Array) -> bool:
    return bool(np.count_nonzero(flags) == len(flags))  # a third of the overhead of .all()


def read_data(
    x: Any,
    y: Any,
    degree: int,
    weights: Any,
    intercept: bool,
    missing: str,
    time_unit: str,
    sigma: Any = None,
) -> Data:
    """Read the arguments that every kind of fit shares. Each category gets a column."""
    check_options(degree, intercept, missing, time_unit)
    role, weights = weights_or_sigma(weights, sigma)
    if not (bare := are_bare(x, y, weights)):
        x, y, weights = gather(x, y, weights)
    xs = read_table(x, "x", time_unit)
    columns = [*xs, read_column(y, "y", time_unit)]
    if weights is not None:
        columns.append(read_weights(weights, role, time_unit, len(columns[-1].values)))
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
    names, _, _, roundings, _, clocks, units, levels = zip(*columns, strict=True)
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
        sigma is not None,
    )
    data = Data(model, columns, missing == "drop")
    return _with_indicators(data) if any(levels) else data


def _with_indicators(data: Data) -> Data:
    model, keep, count = data.model, data.usable(), len(data.model.x_names)
    factors, columns = [], []
    for column in data.columns[:count]:
        if not column.levels or not keep.any():
            columns.append(column)
            continue
        name = printable(column.name)
        if model.degree != 1:
            raise FitError(f"{name} holds categories, which take degree 1")
        levels = [column.levels[code] for code in np.flatnonzero(np.bincount(column.values[keep]))]
        if len(columns) + len(levels) > MAX_COLUMNS + 1:
            raise FitError(
                f"{name} has {len(levels)} categories; the limit is {MAX_COLUMNS} columns"
            )
        factors.append(Factor(column.name, tuple(levels), column.levels))
        columns += categories.indicators(column, factors[-1])
    unique_names(NamedColumns([column.name for column in columns], columns.__getitem__), "x")
    return Data(model.with_factors(factors), columns + data.columns[count:], data.drop)


def weights_or_sigma(weights: Any, sigma: Any) -> tuple[str, Any]:
    """The name and the value of the one that was given, if any."""
    if sigma is None:
        return "weights", weights
    if weights is not None:
        raise FitError("give weights or sigma, not both: sigma sets the weights to 1/σ²")
    return "sigma", sigma


def read_weights(source: Any, role: str, time_unit: str, rows: int) -> Column:
    """A column of weights or of σ. One σ stands for every row."""
    if role == "sigma" and (isinstance(source, Number) or getattr(source, "ndim", 1) == 0):
        return read(source, role, time_unit).map(lambda value: np.full(rows, value))
    return read_column(source, role, time_unit)._replace(name=role)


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


def read_table(source: Any, role: str, time_unit: str, most: int = MAX_COLUMNS) -> list[Column]:
    """The one-dimensional columns of an argument."""
    if table := named(source):
        check_width(role, len(table.labels), most)
        names = unique_names(table, role)
        reader = read_column if most == 1 else _numbers_or_labels
        columns = [reader(table.column(j), name, time_unit) for j, name in enumerate(names)]
        return [Column(name, *c[1:]) for c, name in zip(columns, names, strict=True)]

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
    if most > 1 and (categories.is_declared(source) or (name and getattr(source, "ndim", 0) == 1)):
        return [_numbers_or_labels(source, name if name else role, time_unit)]
    whole = read(source, name if name else role, time_unit, check_shape)
    if whole.values.ndim == 1:
        return [whole]
    places = enumerate(default_names(whole.values.shape[1], whole.name))
    return [whole.part(np.s_[:, j], name) for j, name in places]


def check_width(role: str, count: int, most: int = MAX_COLUMNS) -> None:
    if not count:
        raise FitError(f"{printable(role)} is empty: it has no columns")
    if count > most:
        problem = f"has {count} columns; the limit is {most}"
        if most == 1:
            problem = f"must be one column, not {count}"
        raise FitError(f"{printable(role)} {problem}. If its rows are the variables, transpose it")


def unique_names(table: NamedColumns, role: str) -> list[str]:
    names = table.names()
    for name, count in Counter(names).items():
        if count > 1:
            raise FitError(printable(f"{role} has {count} columns named {name}"))
    return names


def default_names(count: int, role: str = "x") -> tuple[str, ...]:
    return (role,) if count == 1 else tuple(f"{role}{j + 1}" for j in range(count))


def read_column(source: Any, role: str, time_unit: str) -> Column:
    return read_table(source, role, time_unit, most=1)[0]


def _numbers_or_labels(source: Any, name: str, time_unit: str) -> Column:
    if categories.is_declared(source):
        return categories.read_labels(source, name)
    try:
        return read_column(source, name, time_unit)
    except FitError:
        if (column := categories.read_text(source, name)) is None:
            raise
        return column
