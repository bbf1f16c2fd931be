"""Read Python's tuples and numpy's arrays where they lie, from compiled code.

The layouts are those that the C macros of CPython and of numpy 2 compile into every extension.
Nothing here counts references: the caller holds every object until the kernel returns.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic
from numba.np.arrayobj import np_cfarray

from numeric.columns import Floats
from numeric.solvers.filter.double import INTEGER, REAL, Function, inner, instruction

Address = int
# Of a column's first value; its step in bytes; and its type's kind and size.
Source = tuple[Address, int, int, int]

WORD, LINE = 8, 64  # bytes
ITEMS = tuple.__basicsize__
DATA, DIMENSIONS, SHAPE, STRIDES, _, DTYPE = (object.__basicsize__ + WORD * k for k in range(6))
KIND, ITEM_SIZE = object.__basicsize__ + WORD, object.__basicsize__ + 3 * WORD  # in a dtype
FLOAT, SIGNED = b"fi"

allocate: Callable[[int], Address] = cast(Any, types.ExternalFunction("malloc", INTEGER(INTEGER)))
release: Callable[[Address], None] = cast(Any, types.ExternalFunction("free", types.void(INTEGER)))


def _reader(kind: Any) -> Callable[[Address, int], Any]:
    def emit(code: Any, to: Any, address: Any, offset: Any) -> Any:
        place = code.gep(code.inttoptr(address, ir.IntType(8).as_pointer()), [offset])
        return code.load(code.bitcast(place, to.as_pointer()), align=1)

    return instruction(kind(INTEGER, INTEGER), emit)


word, real, _byte = map(_reader, (INTEGER, REAL, types.uint8))


def _prefetch(code: Any, _: Any, address: Any) -> Any:
    pointer, number = code.inttoptr(address, ir.IntType(8).as_pointer()), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, number, number, number])
    function = get_or_insert_function(code.module, kind, "llvm.prefetch.p0")
    code.call(function, [pointer, number(0), number(3), number(1)])  # to read, soon, as data
    return address


prefetch: Callable[[Address], Address] = instruction(INTEGER(INTEGER), _prefetch)


@inner
def item(items: Address, index: int) -> Address:
    return int(word(items, ITEMS + WORD * index))


@inner
def size(array: Address, axis: int) -> int:
    """Along an axis, counted from the last."""
    return int(word(word(array, SHAPE), WORD * (_byte(array, DIMENSIONS) + axis)))


def _floats(_: Any, address: Any, shape: Any) -> Any:
    kind = types.Array(REAL, len(shape), "C")

    def generate(context: Any, code: Any, _: Any, values: Any) -> Any:
        pointer = code.inttoptr(values[0], ir.DoubleType().as_pointer())
        return np_cfarray(context, code, kind(types.CPointer(REAL), shape), [pointer, values[1]])

    return kind(INTEGER, shape), generate


# As numba's `carray`, which needs its runtime. So does any function that returns an array, unless
# it is inlined.
floats: Callable[[Address, tuple[int, ...]], Floats] = cast(Any, intrinsic(_floats))


def _inlined(function: Function) -> Function:
    return cast(Function, njit(inline="always")(function))


@_inlined
def vector(array: Address) -> Floats:
    """A contiguous array of floats, as are the next three."""
    return floats(word(array, DATA), (size(array, -1),))


@_inlined
def matrix(array: Address) -> Floats:
    return floats(word(array, DATA), (size(array, -2), size(array, -1)))


@_inlined
def stack(array: Address) -> Floats:
    return floats(word(array, DATA), (size(array, -3), size(array, -2), size(array, -1)))


@_inlined
def pairs(array: Address, index: int) -> Floats:
    """A matrix of pairs: the only one, or one of a stack."""
    rows, columns = size(array, -2), size(array, -1)
    return floats(word(array, DATA) + index * 2 * rows * columns * WORD, (2, rows, columns))


@inner
def source(array: Address, group: int, start: int, every: int) -> Source:
    """Some rows of a column of any layout. If it has two axes, the first is that of the groups."""
    strides = word(array, STRIDES)
    step = word(strides, WORD * (_byte(array, DIMENSIONS) - 1))
    first = word(array, DATA) + group * word(strides, 0) + start * step
    dtype = word(array, DTYPE)
    return first, step * every, int(_byte(dtype, KIND)), word(dtype, ITEM_SIZE)


def _copier(kind: Any) -> Callable[[Address, int, Floats], None]:
    read, width = _reader(kind), kind.bitwidth // 8

    def copy(address: Address, step: int, target: Floats) -> None:
        if step == width:  # a constant step lets the compiler use vectors
            for i in range(len(target)):
                target[i] = read(address, i * width)
        else:
            for i in range(len(target)):
                target[i] = read(address, i * step)

    return inner(copy)


_float64, _float32 = map(_copier, (REAL, types.float32))
_int8, _int16, _int32, _int64 = map(_copier, (types.int8, types.int16, types.int32, INTEGER))
_uint8, _uint16, _uint32, _uint64 = map(
    _copier, (types.uint8, types.uint16, types.uint32, types.uint64)
)


@inner
def copy(column: Source, target: Floats) -> None:
    """Fill `target` with a column's values. Only integers from 2⁵³ up are rounded."""
    address, step, kind, width = column
    if kind == FLOAT and width == 8:
        _float64(address, step, target)
    elif kind == FLOAT:
        _float32(address, step, target)
    elif kind == SIGNED and width == 8:
        _int64(address, step, target)
    elif kind == SIGNED and width == 4:
        _int32(address, step, target)
    elif kind == SIGNED and width == 2:
        _int16(address, step, target)
    elif kind == SIGNED:
        _int8(address, step, target)
    elif width == 8:
        _uint64(address, step, target)
    elif width == 4:
        _uint32(address, step, target)
    elif width == 2:
        _uint16(address, step, target)
    else:
        _uint8(address, step, target)


@inner
def is_whole(column: Source) -> bool:
    return column[2] != FLOAT


@inner
def split(column: Source, high: Floats, low: Floats) -> None:
    """Copy 64-bit integers exactly: their last 11 bits, and the rest."""
    address, step, kind, _ = column
    for i in range(len(high)):
        value = word(address, i * step)
        high[i], low[i] = value & -2048, value & 2047
        if value < 0 and kind != SIGNED:
            high[i] += 2.0**64
