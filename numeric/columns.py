"""Turn whatever holds a user's numbers into columns, without changing any number."""

import math
from collections.abc import Callable, Iterator, Sequence, ValuesView
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from numeric.containers import is_quantity, library, named, split_unit
from numeric.errors import FitError
from numeric.text import printable, shown

if TYPE_CHECKING:
    from flint import fmpq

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
    unit: str = ""  # of a quantity
    levels: tuple[str, ...] = ()  # of categories, whose places here are the values

    def map(self, move: Callable[[Array], Array], name: str | None = None) -> "Column":
        """Rearrange the values and their flaws alike."""
        flaws = None if self.flaws is None else move(self.flaws)
        return Column(self.name if name is None else name, move(self.values), flaws, *self[3:])

    def part(self, index: Any, name: str | None = None) -> "Column":
        return self.map(itemgetter(index), name)

    def reshape(self, *shape: int) -> "Column":
        return self.map(lambda array: array.reshape(shape))

    def floats(self) -> Floats:
        """The values, to within an ulp or two."""
        if self.scale == 1 and self.values.dtype.kind != "O":
            return self.values.astype(np.float64)
        return self.minus(Fraction(0))

    def minus(self, centre: Fraction, kind: type[np.floating[Any]] = np.float64) -> Array:
        """The distances from `centre`, in floats of a kind, to five roundings however much cancels.

        A distance that is too small for a normal float has only that absolute accuracy.
        """
        target = centre / self.scale
        if self.values.dtype.kind == "O":
            if 1e-200 < self.scale < 1e200 and are_whole(self.values):
                with suppress(OverflowError):
                    steps = _converted(self.values - round(target), kind)
                    steps -= rounded(target - round(target), kind)
                    return np.asarray(steps * rounded(self.scale, kind))
            numerators, denominator = self.integers()
            tops = numerators * centre.denominator - centre.numerator * denominator
            return quotients(tops.tolist(), denominator * centre.denominator, kind)
        is_wide = self.values.dtype.char in "lLqQ"
        # Between whole numbers, nothing is rounded until all that can cancel has done so.
        whole = Fraction(round(target)) if is_wide else target
        coarse = nearest(whole)
        if math.isinf(coarse):
            return np.full(self.values.shape, -coarse, kind)
        fine = rounded(whole - Fraction(coarse), kind)
        if is_wide:
            tail = self.values & 2047  # a float holds all but these bits of any 64-bit integer
            distances: Array = (self.values - tail).astype(kind) - coarse
            distances += tail - fine
            distances -= rounded(target - whole, kind)
        else:
            distances = np.subtract(self.values, coarse, dtype=kind)
            distances -= fine
        if self.scale != 1:
            distances *= rounded(self.scale, kind)
        return distances

    def rationals(self) -> Array:
        scale = rational(self.scale)
        return np.array([rational(value) * scale for value in self.values.tolist()], dtype=object)

    def integers(self) -> tuple[Array, int]:
        """The numbers, all finite, as Python integers over one denominator."""
        top, bottom = self.scale.as_integer_ratio()
        if self.values.dtype.kind in "iu" or are_whole(self.values):
            whole = self.values.astype(object)
            return whole if top == 1 else whole * top, bottom
        if self.values.dtype.kind == "f":
            fractions, exponents = np.frexp(self.values.astype(np.float64))
            digits = np.ldexp(fractions, 53).astype(np.int64)
            # The place of each number's last bit that is set: whole numbers need no denominator.
            least = int(
                (exponents + np.frexp(digits & -digits)[1] - 54)[digits != 0].min(initial=0)
            )
            shifts = exponents - 53 - least
            whole = (digits >> np.maximum(-shifts, 0)).astype(object) << np.maximum(shifts, 0)
            return whole * top, bottom << -least
        ratios = [value.as_integer_ratio() for value in self.values.tolist()]
        common = math.lcm(*{denominator for _, denominator in ratios})
        return np.array([a * (common // b) * top for a, b in ratios], object), common * bottom


def are_whole(values: Array) -> bool:
    """Whether they are Python's integers, as the digits of long decimals are."""
    return values.dtype.kind == "O" and set(map(type, values.flat)) == {int}


def _converted(whole: Array, kind: type[np.floating[Any]]) -> Array:
    """Python's integers, each rounded once. For long doubles, those past 2¹²⁵ overflow."""
    if np.finfo(kind).nmant < 63:
        return whole.astype(np.float64).astype(kind)
    high, low = (whole >> 62).astype(np.int64), (whole & 2**62 - 1).astype(np.int64)
    return np.asarray(high.astype(kind) * 2.0**62 + low.astype(kind))


def rational(value: Any) -> "fmpq":
    import flint  # on first use, since a plain fit does without it

    return flint.fmpq(*value.as_integer_ratio())


def nearest(value: Any) -> float:
    """The float nearest a rational, with ties to even; infinite past the largest."""
    return quotient(int(value.numerator), int(value.denominator))


def quotient(top: int, bottom: int) -> float:
    """As `nearest`, for a positive `bottom`."""
    try:
        return top / bottom
    except OverflowError:
        return math.inf if top > 0 else -math.inf


def rounded(value: Any, kind: type[np.floating[Any]]) -> Any:
    """A rational as a float64, or as a long double to within 2⁻¹⁰⁶ more than its rounding."""
    high = nearest(value)
    if kind is np.float64 or math.isinf(high):
        return kind(high)
    (top, bottom), (a, b) = map(int, (value.numerator, value.denominator)), high.as_integer_ratio()
    return kind(high) + kind(quotient(top * b - a * bottom, bottom * b))


def quotients(tops: list[int], bottom: int, kind: type[np.floating[Any]]) -> Array:
    """Each as `rounded` gives it, with no numpy scalar on the way."""
    if kind is np.float64:
        return np.array([quotient(top, bottom) for top in tops], kind)
    highs, lows = quotient_pairs(tops, bottom)
    return np.asarray(highs.astype(kind) + lows)


def quotient_pairs(tops: list[int], bottom: int) -> tuple[Floats, Floats]:
    """The float nearest each quotient, and that nearest what it lacks."""
    highs = [quotient(top, bottom) for top in tops]
    ratios = ((0, 1) if math.isinf(high) else high.as_integer_ratio() for high in highs)
    lows = [
        quotient(t * b - a * bottom, bottom * b) for t, (a, b) in zip(tops, ratios, strict=True)
    ]
    return np.array(highs), np.array(lows)


def read(
    source: Any,
    name: str,
    time_unit: str = "s",
    check_shape: Callable[[tuple[int, ...]], None] | None = None,
) -> Column:
    """Read an array, list or series exactly. Times are counted in `time_unit`.

    `check_shape` may refuse it before the values are read, which can be slow.
    """
    if type(source) is Column:
        if check_shape:
            check_shape(source.values.shape)
        return source._replace(name=name)
    label, unit = printable(name), ""
    if type(source) is not np.ndarray:
        if type(source) is not list:
            source, unit = split_unit(source)
        source = _unwrap(source, label)
    if check_shape:
        check_shape(source.shape)
    column = (_numbers if type(source) is np.ndarray else _unmask)(source, label, time_unit)
    return column._replace(name=name, unit=unit) if unit or label != name else column


def _numbers(source: Array, name: str, time_unit: str = "s") -> Column:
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
    if type(source) in (list, tuple, int, float):
        return _from_list(source, name)
    origin, dtype = library(source), getattr(source, "dtype", None)
    is_extension = dtype is not None and not isinstance(dtype, np.dtype)
    if origin == "pandas" and is_extension and hasattr(source, "isna"):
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
    if not hasattr(source, "__array__"):
        return _from_list(source, name)
    array = np.asarray(source)
    if (
        array.ndim == 2
        and origin != "xarray"
        and _may_be_rounded(array)
        and (table := named(source))
    ):
        columns = map(table.column, range(len(table.labels)))
        return np.ma.column_stack([_unwrap(values, name).astype(object) for values in columns])
    return array


def _from_list(source: Any, name: str) -> Array:
    if type(source) is not list and isinstance(source, Iterator | ValuesView):
        source = list(source)
    types = set(map(type, source)) if isinstance(source, list | Sequence) else {type(source)}
    if types == {float}:
        return np.array(source)
    if types & {list, tuple}:
        rows = (row for row in source if isinstance(row, list | tuple))
        types |= set(map(type, chain.from_iterable(rows)))
    _refuse_quantities(types - {int, float}, name)
    try:
        array = np.asarray(source)
    except ValueError:
        raise FitError(f"the rows of {name} differ in length") from None
    if array.ndim == 2 and any(issubclass(kind, np.ma.MaskedArray) for kind in types):
        return np.ma.array(source)
    if array.dtype.kind in "USc" or _may_be_rounded(array):
        return np.array(source, dtype=object)
    return array


def _refuse_quantities(types: set[type], name: str) -> None:
    if any(map(is_quantity, types)):
        raise FitError(
            f"{name} holds separate quantities, whose units may differ: "
            "give each column as one quantity, such as [1, 2] * metre, or as plain numbers"
        )


def _may_be_rounded(array: Array) -> bool:
    return array.dtype.kind == "f" and bool((np.abs(array) >= np.float64(2**53)).any())


def _unmask(source: Any, name: str, time_unit: str) -> Column:
    hidden, values = np.ma.getmaskarray(source), np.asarray(source.data)
    if values.dtype.names or not hidden.any():  # records are refused, hidden or not
        return _numbers(values, name, time_unit)
    if values.dtype.kind in "fO":
        return _numbers(np.where(hidden, np.nan, values), name, time_unit)
    return _hide(_numbers(values, name, time_unit), hidden)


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
        if is_missing(value):
            return None
        if library(value) == "pandas" and isinstance(value, date | timedelta):
            return cast(Any, value).to_numpy()
        if isinstance(value, datetime) and (offset := value.utcoffset()) is not None:
            return np.datetime64(value.replace(tzinfo=None)) - np.timedelta64(offset)
        if isinstance(value, date | np.datetime64):
            return np.datetime64(value)
        if isinstance(value, timedelta) and abs(value.days) > 10**8:  # numpy would wrap around
            raise FitError(f"{name} contains {value}, which is too long a duration")
        if isinstance(value, timedelta | np.timedelta64):
            return np.timedelta64(value)
        raise FitError(f"{name} mixes times with {shown(value)}")

    times = [convert(value) for value in source.flat]
    types = {time.dtype for time in times if time is not None}
    if len({dtype.kind for dtype in types}) > 1:
        raise FitError(f"{name} mixes dates with durations")
    try:
        common = np.result_type(*types) if types else np.dtype("datetime64[s]")
    except (TypeError, OverflowError):
        listed = " and ".join(sorted(map(str, types)))
        raise FitError(f"{name} mixes {listed}, which have no unit in common") from None
    array = np.array(times, common)
    for time, held in zip(times, array, strict=True) if len(types) > 1 else ():
        if time is not None and not np.isnat(time) and held.astype(time.dtype) != time:
            raise FitError(f"{name} contains {time}, which {array.dtype} cannot hold with the rest")
    return array.reshape(source.shape)


def is_missing(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_nan()
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, float | np.floating) and math.isnan(value)


def _objects(source: Array, name: str) -> Column:
    """Read values one at a time, into an array of a machine type if one holds them all."""
    _refuse_quantities(set(map(type, source.flat)), name)
    numbers: list[Any] = [0] * source.size
    flaws: Array = np.zeros(source.size, np.float32)
    for index, value in enumerate(source.flat):
        value = value.item() if isinstance(value, np.generic) else value
        if is_missing(value):
            flaws[index] = np.nan
        elif not hasattr(type(value), "as_integer_ratio"):
            row = f" at index {np.unravel_index(index, source.shape)[0]}" if source.ndim else ""
            raise FitError(f"{name} contains {shown(value)}{row}, which is not a real number")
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
        return _numbers(np.where(flaws == 0, exact.astype(np.float64), flaws), name)
    return Column(name, exact, flaws)
