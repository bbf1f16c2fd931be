"""Columns of labels: read as codes, and fitted as one indicator column for each category."""

import math
import re
from typing import Any

import numpy as np

from numeric.columns import Array, Column, is_missing
from numeric.containers import library
from numeric.errors import FitError
from numeric.model import Factor, natural_order
from numeric.text import printable, shown

_NUMBER = r"(?i)\W*(\d[\d\W]*(e[-+]?\d+)?|nan|inf|infinity)\W*"


def is_declared(source: Any) -> bool:
    """Whether its type is categorical, in pandas, polars or Arrow."""
    kind = getattr(source, "dtype", getattr(source, "type", None))
    if kind is None or isinstance(kind, np.dtype):
        return False
    return str(kind).lower().startswith(("categor", "enum", "dictionary"))


def read_labels(source: Any, name: str) -> Column:
    """The code of each label, with the `levels` in their declared order or else sorted."""
    if type(source) is Column:
        return source._replace(name=name)
    codes, values = _distinct(source, name)
    try:
        labels = [*map(_label, values)]
    except ValueError:  # such as a date with no unit, or an integer of thousands of digits
        raise FitError(f"{printable(name)} holds a label that cannot be written") from None
    levels = _declared(source)
    if not levels:
        levels = sorted({label for label in labels if label is not None}, key=natural_order)
    places: dict[str | None, int] = {level: place for place, level in enumerate(levels)}
    codes = np.array([places.get(label, -1) for label in labels], np.int64)[codes]
    flaws = np.where(codes < 0, np.float32("nan"), np.float32(0)) if None in labels else None
    return Column(name, codes, flaws, levels=tuple(levels))


def read_text(source: Any, name: str) -> Column | None:
    """As `read_labels`; None unless it is all text that could not be numbers or dates."""
    if not hasattr(source, "__len__") or (cells := _cells(source)).ndim != 1:
        return None
    if not all(isinstance(cell, str) or is_missing(cell) for cell in cells.tolist()):
        return None
    column = read_labels(cells, name)
    return column if are_words(column.levels) else None


def are_words(levels: tuple[str, ...]) -> bool:
    """Whether none is written as a number, and not all start as one does, as 3 kg and 4 kg do."""
    if all(re.match(r"\W*\d", level) for level in levels):
        return False
    return not any(re.fullmatch(_NUMBER, level) for level in levels)


def indicators(column: Column, factor: Factor) -> list[Column]:
    """A column of ones and zeros for each level that has a term."""
    places = {level: place for place, level in enumerate(column.levels)}
    return [
        Column(name, (column.values == places.get(level, -2)).view(np.uint8), column.flaws)
        for level, name in factor.terms().items()
    ]


def check_known(column: Column, factor: Factor) -> None:
    for code in np.unique(column.values[column.values >= 0]):
        if (level := column.levels[code]) not in factor.levels:
            raise FitError(f"the fit has no rows with {printable(factor.name)} = {shown(level)}")


def _cells(source: Any) -> Array:
    origin = library(source)
    if origin == "pyarrow" and hasattr(source, "to_pylist"):
        source = source.to_pylist()
    elif origin == "polars" and hasattr(source, "to_list") and source.has_nulls():
        source = source.to_list()
    elif np.ma.isMaskedArray(source):
        source = source.tolist()
    elif origin == "pandas" and hasattr(type(source), "astype"):
        source = (
            source if isinstance(getattr(source, "dtype", 0), np.dtype) else source.astype(object)
        )
    return np.asarray(source) if hasattr(source, "__array__") else np.array(source, object)


def _distinct(source: Any, name: str) -> tuple[Array, list[Any]]:
    """Each cell's place among the distinct values, and those."""
    if library(source) == "pandas" and is_declared(source):
        coded = getattr(source, "array", source)
        return coded.codes, [*coded.categories, None]  # the code of a gap is −1
    cells = _cells(source)
    if cells.dtype.kind != "O":
        values, codes = np.unique(cells, return_inverse=True)
        return codes.reshape(cells.shape), [*values]
    places: dict[Any, int] = {}
    try:
        found = [places.setdefault(cell, len(places)) for cell in cells.ravel().tolist()]
    except TypeError:
        raise FitError(f"{printable(name)} must hold one label for each row") from None
    return np.array(found, np.int64).reshape(cells.shape), [*places]


def _declared(source: Any) -> list[str]:
    categories = getattr(getattr(source, "dtype", None), "categories", None)
    if categories is None or not hasattr(categories, "to_list"):
        return []
    labels = dict.fromkeys(map(_label, categories.to_list()))
    return [label for label in labels if label is not None]


def _label(value: Any) -> str | None:
    """None for a gap. 2.0 is the category 2, as a gap turns a column of integers into floats."""
    if is_missing(value) or (isinstance(value, np.datetime64) and np.isnat(value)):
        return None
    if isinstance(value, float | np.floating) and math.isfinite(value) and value == int(value):
        value = int(value)
    text = str(value)
    return text if text.strip() else None
