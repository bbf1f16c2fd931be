"""Turn whatever holds a user's numbers into columns, without changing any number."""

import math
from collections.abc import Callable, Iterator, Mapping, ValuesView
from datetime import UTC, date, timedelta
from decimal import Decimal
from fractions import Fraction
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from numeric.errors import FitError

Array = NDArray[Any]
Floats = NDArray[np.float64]

MAX_EXPONENT = 5000  # decimal; beyond any long double
EPSILON = {2: 2.0**-10, 4: 2.0**-23, 8: 2.0**-52}  # by a float's size in bytes
SECONDS = {"W": 604800, "D": 86400, "h": 3600, "m": 60, "s": 1} | {
    f"{prefix}s": Fraction(1, 1000**power) for power, prefix in enumerate("munpfa", 1)
}


class Column(NamedTuple):
    """The numbers `values × scale`, in an array of any shape."""

    name: str
    values: Array  # floats, integers, or objects that have as_integer_ratio()
    flaws: Array | None = None  # NaN where a value is missing, infinite where it is infinite
    rounding: float = 0.0  # the relative spacing of the type that the values came in
    scale: Fraction | int = 1
    clock: str = ""  # "M" for instants and "m" for durations, as in numpy

    def map(self, move: Callable[[Array], Array], name: str = "") -> "Column":
        """Rearrange the values and their flaws alike."""
        flaws = None if self.flaws is None else move(self.flaws)
        return Column(name or self.name, move(self.values), flaws, *self[3:])

    def part(self, index: Any, name: str = "") -> "Column":
        return self.map(itemgetter(index), name)

    def reshape(self, *shape: int) -> "Column":
        return self.map(lambda array: array.reshape(shape))

    def floats(self) -> Floats:
        """The values, to within an ulp or two."""
        if self.scale == 1 and self.values.dtype.kind != "O":
            return self.values.astype(np.float64)
        return self.minus(Fraction(0))

    def minus(self, centre: Fraction) -> Floats:
        """The distances from `centre`, to within an ulp or two however much cancels."""
        if self.values.dtype.kind == "O":
            return np.array([*map(nearest, self.rationals() - rational(centre))])
        coarse = nearest(centre / self.scale)
        fine = nearest(centre / self.scale - Fraction(coarse)) if math.isfinite(coarse) else 0
        # A float holds all but the last 11 bits of any 64-bit integer.
        tail = self.values & 2047 if self.values.dtype.char in "lLqQ" else 0
        head = (self.values - tail if np.ndim(tail) else self.values).astype(np.float64)
        head -= coarse
        head += tail - fine
        return head if self.scale == 1 else head * nearest(Fraction(self.scale))

    def rationals(self) -> Array:
        scale = rational(self.scale)
        return np.array([rational(value) * scale for value in self.values.tolist()], dtype=object)


def rational(value: Any) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def nearest(value: Any) -> float:
    """The float nearest a rational, with ties to even; infinite past the largest."""
    try:
        return int(value.numerator) / int(value.denominator)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def library(source: object) -> str:
    """The package that an object's type comes from, found without importing it."""
    return type(source).__module__.partition(".")[0]


def labelled(source: Any) -> list[tuple[str, Any]] | None:
    """The named columns of a mapping, data frame or record array; None for anything else."""
    if type(source) is np.ndarray and source.dtype.names is None:
        return None
    if isinstance(source, Mapping) or (library(source) == "pandas" and source.ndim == 2):
        return [(str(name), values) for name, values in source.items()]
    if library(source) == "polars" and hasattr(source, "get_columns"):
        return [(series.name, series) for series in source.get_columns()]
    if library(source) == "pyarrow" and hasattr(source, "column_names"):
        return list(zip(source.column_names, source.columns, strict=True))
    if isinstance(source, np.ndarray) and source.dtype.names:
        return [(name, source[name]) for name in source.dtype.names]
    return None


def read(source: Any, name: str, time_unit: str = "s") -> Column:
    """Read an array, list or series exactly. Times are counted in `time_unit`."""
    if type(source) is not np.ndarray:
        source = _unwrap(source, name)
        if np.ma.isMaskedArray(source):
            return _unmask(source, name, time_unit)
    kind, size = source.dtype.kind, source.itemsize
    if kind == "f" and size in EPSILON:
        return Column(name, source, source, EPSILON[size])
    if kind in "iub":
        return Column(name, source.astype(np.uint8) if kind == "b" else source)
    if kind in "Mm":
        return _times(source, name, time_unit)
    if kind == "f":
        return _objects(source, name)._replace(rounding=float(np.finfo(source.dtype).eps))
    if any(isinstance(v, date | timedelta | np.datetime64 | np.timedelta64) for v in source.flat):
        return _times(_time_array(source, name), name, time_unit)
    return _objects(source, name)


def _unwrap(source: Any, name: str) -> Array:
    """An array of the same values. Each library's own conversion can round big integers."""
    origin, dtype = library(source), getattr(source, "dtype", None)
    if origin == "pandas" and dtype is not None and not isinstance(dtype, np.dtype):
        plain = getattr(dtype, "numpy_dtype", getattr(dtype, "base", None))
        if plain is None or plain.kind not in "biufM":
            return np.asarray(source.astype(object))
        filler = np.zeros((), plain)[()] if plain.kind != "M" else np.array("NaT", plain)[()]
        return np.ma.array(source.to_numpy(plain, na_value=filler), mask=np.asarray(source.isna()))
    if origin == "polars" and dtype is not None:
        if dtype.is_decimal() or "128" in str(dtype):
            return np.array(source.to_list(), dtype=object)
        if dtype.is_integer() and source.has_nulls():
            return np.ma.array(source.fill_null(0).to_numpy(), mask=source.is_null().to_numpy())
    if origin == "pyarrow" and getattr(source, "null_count", None) and "int" in str(source.type):
        return np.array(source.to_pylist(), dtype=object)
    if isinstance(source, np.ndarray):
        return source if np.ma.isMaskedArray(source) else np.asarray(source)
    source = list(source) if isinstance(source, Iterator | ValuesView) else source
    try:
        array = np.asarray(source)
    except ValueError:
        raise FitError(f"the rows of {name} differ in length") from None
    if not hasattr(source, "__array__"):
        if array.ndim == 2 and any(map(np.ma.isMaskedArray, source)):
            return np.ma.array(source)
        kind = array.dtype.kind
        mixed = kind == "f" and not (array.ndim == 1 and set(map(type, source)) == {float})
        if kind in "USc" or (mixed and _may_be_rounded(array)):
            return np.array(source, dtype=object)
    elif (pairs := labelled(source)) and _may_be_rounded(array):
        return np.ma.column_stack([_unwrap(values, name).astype(object) for _, values in pairs])
    return array


def _may_be_rounded(array: Array) -> bool:
    return array.dtype.kind == "f" and bool((np.abs(array) >= np.float64(2**53)).any())


def _unmask(source: Any, name: str, time_unit: str) -> Column:
    hidden, values = np.ma.getmaskarray(source), np.asarray(source.data)
    if not hidden.any():
        return read(values, name, time_unit)
    if values.dtype.kind in "fO":
        return read(np.where(hidden, np.nan, values), name, time_unit)
    return _hide(read(values, name, time_unit), hidden)


def _hide(column: Column, hidden: Array) -> Column:
    if not np.count_nonzero(hidden):
        return column
    flaws = np.float32(0) if column.flaws is None else column.flaws
    return column._replace(flaws=np.where(hidden, np.float32("nan"), flaws))


def _times(source: Array, name: str, time_unit: str) -> Column:
    unit, count = np.datetime_data(source.dtype)
    if unit not in SECONDS:
        if source.dtype.kind == "m":
            raise FitError(f"{name} is in months, years or no unit, which have no fixed length")
        return _times(source.astype("datetime64[D]"), name, time_unit)
    ticks = source.view(f"{source.dtype.byteorder}i8")
    scale = Fraction(count * SECONDS[unit], SECONDS[time_unit])
    return _hide(Column(name, ticks, scale=scale, clock=source.dtype.kind), np.isnat(source))


def _time_array(source: Array, name: str) -> Array:
    def convert(value: Any) -> Any:
        if _is_missing(value):
            return None
        if getattr(value, "tzinfo", None):
            value = value.astimezone(UTC).replace(tzinfo=None)
        if library(value) == "pandas":
            return value.to_numpy()
        if isinstance(value, date | np.datetime64):
            return np.datetime64(value)
        if isinstance(value, timedelta) and abs(value.days) > 10**8:  # numpy would wrap around
            raise FitError(f"{name} contains {value}, which is too long a duration")
        if isinstance(value, timedelta | np.timedelta64):
            return np.timedelta64(value)
        raise FitError(f"{name} mixes times with {value!r}")

    times = [convert(value) for value in source.flat]
    types = {time.dtype for time in times if time is not None}
    if len({dtype.kind for dtype in types}) > 1:
        raise FitError(f"{name} mixes dates with durations")
    array = np.array(times, np.result_type(*types or ["datetime64[s]"]))
    for time, held in zip(times, array, strict=True) if len(types) > 1 else ():
        if time is not None and not np.isnat(time) and held.astype(time.dtype) != time:
            raise FitError(f"{name} contains {time}, which {array.dtype} cannot hold with the rest")
    return array.reshape(source.shape)


def _is_missing(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_nan()
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, float | np.floating) and math.isnan(value)


def _objects(source: Array, name: str) -> Column:
    """Read values one at a time, into an array of a machine type if one holds them all."""
    numbers: list[Any] = [0] * source.size
    flaws: Array = np.zeros(source.size, np.float32)
    for index, value in enumerate(source.flat):
        value = value.item() if isinstance(value, np.generic) else value
        if _is_missing(value):
            flaws[index] = np.nan
        elif not hasattr(value, "as_integer_ratio"):
            row = f" at index {np.unravel_index(index, source.shape)[0]}" if source.ndim else ""
            raise FitError(f"{name} contains {value!r:.60}{row}, which is not a real number")
        elif value in (math.inf, -math.inf):
            flaws[index] = np.inf
        elif isinstance(value, Decimal) and value and abs(value.adjusted()) > MAX_EXPONENT:
            raise FitError(f"{name} contains {value:.3e}; exponents stop at ±{MAX_EXPONENT}")
        else:
            numbers[index] = value
    flaws = flaws.reshape(source.shape)
    exact = np.array(numbers, dtype=object).reshape(source.shape)
    types = set(map(type, numbers))
    if types <= {int, bool} and all(abs(number) < 2**63 for number in numbers):
        return Column(name, exact.astype(np.int64), flaws)
    if types <= {int, float} and all(type(v) is float or abs(v) <= 2**53 for v in numbers):
        return read(np.where(flaws == 0, exact.astype(np.float64), flaws), name)
    return Column(name, exact, flaws)
