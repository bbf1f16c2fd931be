"""Read new points for a fit that is already made, and check that they are of its kind."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from numeric import categories, formulas
from numeric.columns import Column, read
from numeric.containers import NamedColumns, check_labels, library, named, named_row
from numeric.distributed import gather
from numeric.errors import FitError
from numeric.inputs import (
    MAX_COLUMNS,
    Data,
    check_lengths,
    default_names,
    read_column,
    read_weights,
    weights_or_sigma,
)
from numeric.model import Formula, Model
from numeric.text import printable

MOST_LISTED = 20
TRANSPOSE = ". If its rows are the variables, transpose it"


class Points(NamedTuple):
    columns: list[Column]  # as the fit has them
    shape: tuple[int, ...]  # of one value a point
    variables: dict[str, Column]  # as the user gave them


def read_points(model: Model, x: Any) -> Points:
    names = model.inputs
    table = named(x)
    if table is None and len(names) > 1:
        table = named_row(x)
    elif table and len(names) == 1 and _is_grid(x) and names[0] not in table.names():
        table = None
    if table is None and model.factors:
        table = _as_table(names, x)
    if table is None:
        given, shape = _by_position(model, x)
    else:
        given, shape = _by_name(model, table)
        check_labels(x)
    variables, columns = dict(zip(names, given, strict=True)), []
    factors = {factor.name: factor for factor in model.factors}
    for name, column in variables.items():
        columns += categories.indicators(column, factors[name]) if name in factors else [column]
    for place, column in enumerate(columns):
        check_kind(model.given, place, column)
    if model.formula:
        columns = term_columns(model.formula, variables)
    return Points(columns, shape, variables)


def read_new_points(model: Model, x: Any) -> Points:
    """As `read_points`, but a category that the fit has not seen is refused."""
    points = read_points(model, x)
    for factor in model.factors:
        categories.check_known(points.variables[factor.name], factor)
    return points


def read_rows(
    model: Model, x: Any, y: Any, weights: Any = None, sigma: Any = None
) -> tuple[Data, dict[str, Column]]:
    """Rows with their y and any weights, as the fit has them; and the user's own variables."""
    role, weights = weights_or_sigma(weights, sigma)
    x, y, weights = gather(x, y, weights)
    columns, shape, variables = read_points(model, x)
    if len(shape) != 1:
        raise FitError(f"x must have one row for each y, but its points have the shape {shape}")
    given, formula, unit = model.given, model.formula, model.time_unit
    if y is None:
        wanted = sorted(formulas.names(formula.left) - {*variables}) if formula else [model.y_name]
        variables |= {name: read_column(_from_table(x, name), name, unit) for name in wanted}
    elif formula and given.y_name not in formulas.names(formula.left):
        raise FitError(f"give no y, but a table with the variables of {printable(model.y_name)}")
    else:
        variables[given.y_name] = read_column(y, "y", unit)
    extras = []
    if weights is not None:
        is_name = isinstance(weights, str)
        source = _from_table(x, weights) if is_name else weights
        extras.append(read_weights(source, role, unit, shape[0]))
    check_lengths([*variables.values(), *extras])
    check_labels(x, y, weights)
    if given.y_name in variables:
        check_kind(given, len(given.x_names), variables[given.y_name])
    response = response_column(formula, variables) if formula else variables[model.y_name]
    model = model._replace(weighted=weights is not None, absolute=sigma is not None)
    return Data(model, [*columns, response, *extras], True), variables


def term_columns(formula: Formula, variables: dict[str, Column]) -> list[Column]:
    rows = len(next(iter(variables.values())).values)
    pairs = zip(formula.terms, formula.texts, strict=False)
    return [formulas.column(term, variables, rows, text) for term, text in pairs]


def response_column(formula: Formula, variables: dict[str, Column]) -> Column:
    """The left side, less the offset."""
    rows, response = len(next(iter(variables.values())).values), formula.left
    if formula.offset:
        response = ("add", response, ("multiply", Fraction(-1), formula.offset))
    return formulas.column(response, variables, rows, "y")


def _from_table(x: Any, name: str) -> Any:
    if (table := named(x)) is None or name not in table.names():
        raise FitError(f"x is not a table with a column {printable(name)}: pass those values")
    return table.column(table.names().index(name))


def check_kind(model: Model, place: int, column: Column) -> None:
    """Refuse times or a unit unlike those of the fit's x, y or weights. Plain numbers pass."""
    name = printable([*model.x_names, model.y_name, "weights"][place])
    if place < len(model.clocks) and column.clock not in ("", model.clocks[place]):
        raise FitError(f"{name} holds times of a kind that the fit was not made on")
    if column.unit not in ("", unit := model.unit(place)):
        problem = f"in {unit}: convert it" if unit else "on plain numbers: pass its magnitude"
        raise FitError(printable(f"{name} is in {column.unit}, but the fit was made {problem}"))


def _is_grid(x: Any) -> bool:
    """Whether it is an xarray array of points in two dimensions, such as a map."""
    return library(x) == "xarray" and hasattr(x, "ndim") and x.shape[1] > 1


def _as_table(names: tuple[str, ...], x: Any) -> NamedColumns:
    """Points that mix numbers with labels, given by position."""
    if len(names) == 1:
        return NamedColumns(names, lambda _: x)
    cells = np.array(x, object)
    if cells.shape[-1:] != (len(names),):
        raise FitError(f"x must have {len(names)} columns, but its shape is {cells.shape}")
    return NamedColumns(names, lambda j: cells[..., j])


def _by_position(model: Model, x: Any) -> tuple[list[Column], tuple[int, ...]]:
    count = len(model.inputs)

    def advice(shape: tuple[int, ...]) -> str:
        return TRANSPOSE if shape[:-1] == (count,) else ""

    def check_shape(shape: tuple[int, ...]) -> None:
        if count > 1 and shape[-1:] != (count,):
            raise FitError(f"x must have {count} columns, but its shape is {shape}{advice(shape)}")

    whole = read(x, "x", model.time_unit, check_shape)
    shape = whole.values.shape
    if count > 1 or (len(shape) == 2 and shape[1] == 1):
        shape = shape[:-1]
    table = whole.reshape(-1, count)
    return [table.part(np.s_[:, j]) for j in range(count)], shape


def _by_name(model: Model, table: NamedColumns) -> tuple[list[Column], tuple[int, ...]]:
    names, count = model.inputs, len(table.labels)
    if count > MAX_COLUMNS and names == default_names(len(names)) and names[0] not in table.labels:
        raise FitError(f"x must have {len(names)} columns, not {count}{TRANSPOSE}")
    given = table.names()
    if absent := set(names).difference(given):
        if len(given) != len(names) or names != default_names(len(names)):
            lacking = _listed([name for name in names if name in absent])
            raise FitError(f"x lacks {lacking}; it has {_listed(given)}")
        given = list(names)
    columns = []
    for name in names:
        if given.count(name) > 1:
            raise FitError(f"x has {given.count(name)} columns named {printable(name)}")
        source = table.column(given.index(name))
        if any(factor.name == name for factor in model.factors):
            columns.append(categories.read_labels(source, name))
        else:
            columns.append(read(source, name, model.time_unit))
    shapes = [column.values.shape for column in columns]
    columns = [column.reshape(-1) for column in columns]
    check_lengths(columns)
    if len({tuple(size for size in shape if size > 1) for shape in shapes}) > 1:
        raise FitError(f"the columns of x differ in shape: {', '.join(map(str, shapes))}")
    return columns, shapes[0]


def _listed(names: list[str]) -> str:
    if not names:
        return "no columns"
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return printable(", ".join(names[:MOST_LISTED])) + more
