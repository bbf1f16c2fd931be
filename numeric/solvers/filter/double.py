"""Double-double arithmetic for numba: a number is a pair (high, low) that stands for their sum.

With u = 2⁻⁵³, and for pairs whose low part is at most u times the high one, `add` errs by at most
4u²(|a| + |b|), `multiply` by 8u²|ab|, and `divide` and `root` by 16u² of their result.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import types
from numba.extending import intrinsic, register_jitable

from numeric.columns import Floats

Pair = tuple[float, float]
Function = TypeVar("Function", bound=Callable[..., Any])

REAL, INTEGER = types.float64, types.int64


def inner(function: Function) -> Function:
    """Compile a function that only other compiled functions call, and that allocates nothing."""
    # With no counting of references, the code needs nothing of numba when it runs.
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(error_model="numpy", **options)(function))


def instruction(signature: Any, emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return emit(builder, context.get_value_type(signature.return_type), *values)

    typers = (
        lambda _, a: (signature, generate),
        lambda _, a, b: (signature, generate),
        lambda _, a, b, c: (signature, generate),
    )
    return cast(Callable[..., Any], intrinsic(typers[len(signature.args) - 1]))


fma: Callable[[float, float, float], float] = instruction(
    REAL(REAL, REAL, REAL), lambda code, _, a, b, c: code.fma(a, b, c)
)
# The only operations that the compiler may reorder, which lets it vectorise their loops.
loose_add: Callable[[float, float], float] = instruction(
    REAL(REAL, REAL), lambda code, _, a, b: code.fadd(a, b, flags=["reassoc"])
)
loose_multiply: Callable[[float, float], float] = instruction(
    REAL(REAL, REAL), lambda code, _, a, b: code.fmul(a, b, flags=["reassoc"])
)
# numba promises the compiler that its own + never overflows.
wrapping_add: Callable[[int, int], int] = instruction(
    INTEGER(INTEGER, INTEGER), lambda code, _, a, b: code.add(a, b)
)
wrapping_multiply: Callable[[int, int], int] = instruction(
    INTEGER(INTEGER, INTEGER), lambda code, _, a, b: code.mul(a, b)
)
bits: Callable[[float], int] = instruction(INTEGER(REAL), lambda code, to, a: code.bitcast(a, to))
from_bits: Callable[[int], float] = instruction(
    REAL(INTEGER), lambda code, to, a: code.bitcast(a, to)
)


@inner
def two_sum(a: float, b: float) -> Pair:
    """a + b, exactly."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@inner
def two_product(a: float, b: float) -> Pair:
    """a·b, exactly, unless it underflows."""
    product = a * b
    return product, fma(a, b, -product)


@inner
def anchored_step(total: Pair, a: float, b: float) -> Pair:
    """Add a·b to a sum whose high part stays within a factor 2 of where it started."""
    high = fma(a, b, total[0])
    return high, total[1] + fma(a, b, total[0] - high)


@inner
def _normal(high: float, low: float) -> Pair:
    """`two_sum` in half the work, for |high| ≥ |low|."""
    total = high + low
    return total, low - (total - high)


@inner
def add(a: Pair, b: Pair) -> Pair:
    high, low = two_sum(a[0], b[0])
    return two_sum(high, low + (a[1] + b[1]))


@inner
def negate(a: Pair) -> Pair:
    return -a[0], -a[1]


@inner
def rough_product(a: Pair, b: Pair) -> Pair:
    """A product whose low part may be as large as those of a and b together, plus u."""
    high, low = two_product(a[0], b[0])
    return high, fma(a[1], b[0], fma(a[0], b[1], low))


@inner
def multiply(a: Pair, b: Pair) -> Pair:
    return _normal(*rough_product(a, b))


@inner
def divide(a: Pair, b: Pair) -> Pair:
    high = a[0] / b[0]
    return _normal(high, fma(-high, b[1], fma(-high, b[0], a[0]) + a[1]) / b[0])


@inner
def root(a: Pair) -> Pair:
    high = math.sqrt(a[0])
    return _normal(high, (fma(-high, high, a[0]) + a[1]) / (2 * high))


@inner
def get(pairs: Floats, i: int, j: int) -> Pair:
    """An entry of a matrix of pairs, stored as a matrix of high parts and one of low parts."""
    return pairs[0, i, j], pairs[1, i, j]


@inner
def put(pairs: Floats, i: int, j: int, value: Pair) -> None:
    pairs[0, i, j], pairs[1, i, j] = value


@inner
def increase(pairs: Floats, i: int, j: int, value: Pair) -> None:
    put(pairs, i, j, add(get(pairs, i, j), value))
