"""Read new points for a fit that is already made, and check that they are of its kind."""

from typing import Any

import numpy as np

from numeric.columns import Column, read
from numeric.containers import Named, check_labels, library, named, named_row
from numeric.errors import FitError
from numeric.inputs import check_lengths, default_names
from numeric.model import Model
from numeric.text import printable

MOST_LISTED = 20


def read_points(model: Model, x: Any) -> tuple[list[Column], tuple[int, ...]]:
    """The columns of the points, in the fit's order, and the shape of one value a point."""
    count = len(model.x_names)
    table = named(x)
    if table is None and count > 1:
        table = named_row(x)
    elif table and count == 1 and _is_grid(x) and model.x_names[0] not in table.names():
        table = None
    if table is None:
        columns, shape = _by_position(model, x)
    else:
        columns, shape = _by_name(model, table)
        check_labels(x)
    for place, column in enumerate(columns):
        check_kind(model, place, column)
    return columns, shape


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


def _by_position(model: Model, x: Any) -> tuple[list[Column], tuple[int, ...]]:
    count = len(model.x_names)

    def check_shape(shape: tuple[int, ...]) -> None:
        if count > 1 and shape[-1:] != (count,):
            raise FitError(f"x must have {count} columns, but its shape is {shape}")

    whole = read(x, "x", model.time_unit, check_shape)
    shape = whole.values.shape
    if count > 1 or (len(shape) == 2 and shape[1] == 1):
        shape = shape[:-1]
    table = whole.reshape(-1, count)
    return [table.part(np.s_[:, j]) for j in range(count)], shape


def _by_name(model: Model, table: Named) -> tuple[list[Column], tuple[int, ...]]:
    names, given = model.x_names, table.names()
    if absent := set(names).difference(given):
        if len(given) != len(names) or names != default_names(len(names)):
            lacking = _listed([name for name in names if name in absent])
            raise FitError(f"x lacks {lacking}; it has {_listed(given)}")
        given = list(names)
    columns = []
    for name in names:
        if given.count(name) > 1:
            raise FitError(f"x has {given.count(name)} columns named {printable(name)}")
        columns.append(read(table.column(given.index(name)), name, model.time_unit))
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
