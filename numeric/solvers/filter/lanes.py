"""Four floats as one value, for a loop whose order the compiler must not choose."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, register_model

from numeric.columns import Floats
from numeric.solvers.filter.double import INTEGER, REAL, inner, instruction

Lanes = Any

WIDTH = 4
_FLOATS, _WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
_LANES, _ROW = _LanesType("lanes"), types.Array(REAL, 1, "C")


def _join(code: Any, _: Any, values: Any) -> Any:
    lanes = _FLOATS(None)
    for place in range(WIDTH):
        value = code.extract_value(values, place)
        lanes = code.insert_element(lanes, value, ir.IntType(32)(place))
    return lanes


def _load(code: Any, _: Any, row: Any, index: Any) -> Any:
    # Unrolling the loop that this is in would only spill its sums out of the registers.
    code.function.attributes.add("optsize")
    code.function.attributes.add("noinline")
    data = code.extract_value(row, 4)  # after its two owners, its length and its item size
    return code.load(code.bitcast(code.gep(data, [index]), _FLOATS.as_pointer()), align=8)


def _fma(code: Any, _: Any, *values: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    return code.call(get_or_insert_function(code.module, kind, f"llvm.fma.v{WIDTH}f64"), values)


def _add_bits(code: Any, _: Any, a: Any, b: Any) -> Any:
    return code.bitcast(code.add(code.bitcast(a, _WORDS), code.bitcast(b, _WORDS)), _FLOATS)


_BINARY = _LANES(_LANES, _LANES)
join: Callable[[tuple[float, ...]], Lanes] = instruction(_LANES(types.UniTuple(REAL, WIDTH)), _join)
load: Callable[[Floats, int], Lanes] = instruction(_LANES(_ROW, INTEGER), _load)
fma: Callable[[Lanes, Lanes, Lanes], Lanes] = instruction(_LANES(_LANES, _LANES, _LANES), _fma)
add: Callable[[Lanes, Lanes], Lanes] = instruction(_BINARY, lambda code, _, a, b: code.fadd(a, b))
subtract: Callable[[Lanes, Lanes], Lanes] = instruction(
    _BINARY, lambda code, _, a, b: code.fsub(a, b)
)
add_bits: Callable[[Lanes, Lanes], Lanes] = instruction(_BINARY, _add_bits)  # as wrapping integers
lane: Callable[[Lanes, int], float] = instruction(
    REAL(_LANES, INTEGER), lambda code, _, lanes, place: code.extract_element(lanes, place)
)


@inner
def spread(value: float) -> Lanes:
    return join((value, value, value, value))


@inner
def two_sum(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    """a + b, exactly."""
    total = add(a, b)
    part = subtract(total, a)
    return total, add(subtract(a, subtract(total, part)), subtract(b, part))
