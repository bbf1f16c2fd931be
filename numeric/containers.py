"""What other libraries' containers say about their numbers: names, labels and units.

None of those libraries is imported.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from numeric.errors import FitError
from numeric.text import printable

BARE = {np.ndarray, int, float, type(None)}
FEW_COLUMNS = 1000


def library(source: object) -> str:
    """The package that an object's type comes from."""
    return _package(type(source).__module__)


@lru_cache
def _package(module: str) -> str:
    return module.partition(".")[0]


def are_bare(*sources: Any) -> bool:
    """Whether all are plain numbers or arrays, with no labels or Dask to look for."""
    for source in sources:
        kind = type(source)
        if kind is list and source:
            kind = type(source[0])
            if kind is np.ndarray:  # its other rows may be of any type
                return False
        if kind not in BARE:
            return False
    return True


class NamedColumns(NamedTuple):
    """The columns of a table. Each is taken out only when asked for, as there may be millions."""

    labels: Any
    column: Callable[[int], Any]

    def names(self) -> list[str]:
        return [*map(str, self.labels)]


def named(source: Any) -> NamedColumns | None:
    """The columns of a mapping, data frame or record array; None for anything else."""
    if type(source) is list or (type(source) is np.ndarray and source.dtype.names is None):
        return None
    if isinstance(source, Mapping):
        keys = list(source)
        return NamedColumns(keys, lambda j: source[keys[j]])
    if isinstance(source, np.ndarray) and (fields := source.dtype.names):
        return NamedColumns(fields, lambda j: source[fields[j]])
    origin = library(source)
    if origin == "patsy" and source.ndim == 2 and hasattr(source, "design_info"):
        return NamedColumns(source.design_info.column_names, lambda j: np.asarray(source)[:, j])
    if origin == "formulaic" and hasattr(source, "__wrapped__"):
        return named(source.__wrapped__)
    if origin == "pandas" and hasattr(type(source), "iloc") and source.ndim == 2:
        if len(source.columns) <= FEW_COLUMNS:  # each comes far quicker this way than by iloc
            return NamedColumns(
                source.columns, [values for _, values in source.items()].__getitem__
            )
        return NamedColumns(source.columns, lambda j: source.iloc[:, j])
    if origin == "polars" and hasattr(source, "get_columns"):
        return NamedColumns(source.columns, source.to_series)
    if origin == "pyarrow" and hasattr(source, "column_names"):
        return NamedColumns(source.column_names, source.column)
    if origin == "xarray" and len(axes := _axes(source)) == 2 and axes[1].index is not None:
        return NamedColumns(axes[1].index, lambda j: source[:, j])
    return None


def named_row(source: Any) -> NamedColumns | None:
    """The entries of one labelled row of a table; None for anything else."""
    if len(axes := _axes(source)) != 1 or source.ndim != 1 or axes[0].index is None:
        return None
    return NamedColumns(axes[0].index, getattr(source, "iloc", source).__getitem__)


def parts(source: Any) -> list[Any]:
    """The columns of a mapping, the arrays of a list that starts with one, or else the source."""
    if isinstance(source, Mapping):
        return list(source.values())
    if isinstance(source, list | tuple) and source and _has_rows(source[0]):
        return list(source)
    return [source]


def _has_rows(source: Any) -> bool:
    return bool(getattr(source, "ndim", 0))


def is_quantity(kind: type) -> bool:
    """Whether this is a type of number with a unit, as in pint, astropy or unyt."""
    return hasattr(kind, "m_as") or hasattr(kind, "to_value")


def split_unit(source: Any) -> tuple[Any, str]:
    """A quantity's plain numbers and the name of its unit; anything else as it is, and no name."""
    held = source.data if _is_xarray(source) else source
    if not is_quantity(type(held)):
        return source, ""
    if hasattr(held, "m_as"):
        return held.magnitude, f"{held.units:D}"
    unit = str(held.unit if hasattr(held, "unit") else held.units)
    return held.to_value(), unit if unit else "dimensionless"


def _is_xarray(source: Any) -> bool:
    return library(source) == "xarray" and hasattr(source, "get_axis_num")


class _Axis(NamedTuple):
    dimension: Any  # its name in xarray
    index: Any
    coordinates: dict[Any, Any]  # any others that run along it


def _axes(source: Any) -> list[_Axis]:
    """The labels of a pandas object's rows, or of each dimension of an xarray array."""
    if library(source) == "pandas" and hasattr(type(source), "iloc"):
        return [_Axis(None, source.index, {})]
    if not _is_xarray(source):
        return []
    indexes, coordinates = getattr(source, "indexes", {}), getattr(source, "coords", {})
    others = {name: c.variable for name, c in coordinates.items() if name not in indexes}
    return [
        _Axis(
            None if name == f"dim_{place}" else name,  # xarray's own names mean nothing
            indexes.get(name),
            {key: values for key, values in others.items() if values.dims == (name,)},
        )
        for place, name in enumerate(source.dims)
    ]


def check_labels(*sources: Any, grouped: bool = False) -> None:
    """Refuse columns whose labels differ: rows pair by position, which their users do not expect.

    If `grouped`, the sources are those of `fit_many`, which line up by their last axis.
    """
    if are_bare(*sources):
        return
    places: dict[Any, int] = {}
    indexes: dict[int, tuple[Any, Any]] = {}
    coordinates: dict[tuple[int, Any], Any] = {}
    for part, place, axis in _placed_axes(sources, grouped):
        if axis.dimension is not None and places.setdefault(axis.dimension, place) != place:
            name = printable(str(axis.dimension))
            raise FitError(f"the xarray dimension {name} is in different places: transpose one")
        if axis.index is not None:
            first, index = indexes.setdefault(place, (part, axis.index))
            if index is not axis.index and not index.equals(axis.index):
                raise _mismatch(first, part)
        for name, values in axis.coordinates.items():
            if not coordinates.setdefault((place, name), values).equals(values):
                raise _mismatch(part, part)


def _placed_axes(sources: tuple[Any, ...], grouped: bool) -> Iterator[tuple[Any, int, _Axis]]:
    for source in sources:
        # Outside `fit_many` a list holds rows, whose labels are not those of any column.
        for part in parts(source) if grouped or isinstance(source, Mapping) else [source]:
            for place, axis in enumerate(_axes(part)):
                if not grouped:
                    yield part, place, axis
                elif part.shape[place] > 1:  # an axis of length 1 is shared
                    yield part, place - part.ndim, axis


def _mismatch(*columns: Any) -> FitError:
    kinds = {"pandas": "pandas indexes", "xarray": "xarray coordinates"}
    labels = " and ".join(sorted({kinds[library(column)] for column in columns}))
    return FitError(
        f"the {labels} of the columns differ: align them, "
        "or pass .to_numpy() to pair rows by position"
    )
