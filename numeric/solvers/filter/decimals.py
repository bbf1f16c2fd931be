"""Read cells like -12.5e-3 exactly, eight bytes at a time. It abstains on any other cell.

The text must have a byte before its first cell, and 16 zeros after its last.
"""

import math
from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba.extending import register_jitable

from numeric.solvers.filter import ALL, GROUP_DIGITS, READ_CELLS, memory
from numeric.solvers.filter.double import INTEGER, inner, instruction
from numeric.solvers.filter.memory import DATA, WORD, Address, item, word

GROUP = np.uint64(10**GROUP_DIGITS)
TENS = 10 ** np.arange(WORD + 1, dtype=np.uint64)
EACH = 0x0101010101010101
QUOTE, SPACE, RETURN, PLUS, MINUS, ZERO, LETTER = b'" \r+-0e'

_trailing_zeros: Callable[[int], int] = instruction(
    INTEGER(INTEGER), lambda code, _, bits: code.cttz(bits, ir.IntType(1)(0))
)
# numba's own product must not overflow.
_times: Callable[[int, int], int] = instruction(
    INTEGER(INTEGER, INTEGER), lambda code, _, a, b: code.mul(a, b)
)


@inner
def _byte(place: Address) -> int:
    return int(word(place, 0) & 255)


@inner
def _append(place: Address, number: np.uint64) -> tuple[Address, np.uint64]:
    """Where the digits from here on end, and the number with them appended, modulo 2⁶⁴."""
    count = WORD
    while count == WORD:
        digits = word(place, 0) ^ ZERO * EACH
        count = _trailing_zeros((digits | (digits & 15 * EACH) + 6 * EACH) & ~(15 * EACH)) >> 3
        digits = digits << 32 - 4 * count << 32 - 4 * count
        # Each product joins neighbours: digits, then pairs, then fours.
        pairs = (_times(digits, 1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF
        fours = (_times(pairs, 1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF
        number = number * TENS[count] + np.uint64(_times(fours, 1 + (10000 << 32)) >> 32)
        place += count
    return place, number


@register_jitable(forceinline=True, _nrt=False)  # type: ignore[untyped-decorator]
def _cell(start: Address, end: Address, mark: int) -> tuple[int, np.uint64, int, int]:
    """A cell's sign, or else 0; its digits as a number; the last one's exponent; their count."""
    while _byte(start) == SPACE and start < end:
        start += 1
    while _byte(end - 1) in (SPACE, RETURN) and start < end:
        end -= 1
    if _byte(start) == QUOTE == _byte(end - 1):
        start, end = start + 1, end - 1
    sign = -1 if _byte(start) == MINUS else 1
    start += 1 if (_byte(start) == MINUS) | (_byte(start) == PLUS) else 0
    place, number = _append(start, np.uint64(0))
    count, exponent = place - start, 0
    if _byte(place) == mark and ZERO <= _byte(place + 1) <= ZERO + 9:
        place, number = _append(place + 1, number)
        exponent, count = count - (place - start - 1), place - start - 1
    if _byte(place) | 33 == LETTER:  # d, D, e or E
        first = place + (2 if (_byte(place + 1) == MINUS) | (_byte(place + 1) == PLUS) else 1)
        ones, tens = _byte(end - 1) ^ ZERO, _byte(end - 2) ^ ZERO if end - first == 2 else 0
        if 0 < end - first < 3 and max(ones, tens) < 10:
            exponent += (10 * tens + ones) * (-1 if _byte(place + 1) == MINUS else 1)
            place = end
    is_read = place == end and 0 < count < 40
    while count > 19 and _byte(start) in (ZERO, mark):
        start, count = start + 1, count - (1 if _byte(start) == ZERO else 0)
    return sign if is_read and count <= 19 else 0, number, exponent, count


@inner
def _read(text: Address, starts: Address, ends: Address, mark: int, job: Address) -> None:
    cells, bounds = memory.matrix(item(job, 0)), memory.vector(item(job, 1))
    lowest, highest = 999, -999
    for i in range(cells.shape[1]):
        start, end = text + word(starts, WORD * i), text + word(ends, WORD * i)
        sign, number, exponent, count = _cell(start, end, mark)
        cells[0, i] = sign * np.int64(number // (GROUP * GROUP))
        cells[1, i] = sign * np.int64(number % (GROUP * GROUP))
        cells[2, i] = exponent if sign else math.nan
        if sign:
            lowest, highest = min(lowest, exponent), max(highest, exponent + count)
    bounds[0], bounds[1] = lowest, highest


@inner
def _place(job: Address) -> None:
    cells, lowest = memory.matrix(item(job, 0)), memory.vector(item(job, 1))[0]
    groups = memory.matrix(item(job, 2))
    for i in range(cells.shape[1]):
        if not math.isnan(cells[2, i]):
            first, shift = divmod(
                np.uint64(np.int64(cells[2, i] - lowest)), np.uint64(GROUP_DIGITS)
            )
            sign = math.copysign(1.0, cells[0, i] + cells[1, i])
            low = np.uint64(np.int64(abs(cells[1, i]))) * TENS[shift]
            high = np.uint64(np.int64(abs(cells[0, i]))) * TENS[shift] + low // (GROUP * GROUP)
            parts = low % GROUP, low // GROUP % GROUP, high % GROUP, high // GROUP
            for j in range(4):
                if np.int64(first) + j < len(groups):
                    groups[first + np.uint64(j), i] = sign * np.int64(parts[j])


@inner
def run(task: int, job: Address) -> int:
    """READ_CELLS takes (cells, bounds, text, starts, ends, [mark]), and fills the first two.

    The rows of `cells` are each one's digits above the last twelve, those twelve, and its exponent
    or else NaN. All digits lie between the powers of ten in `bounds`. PLACE_CELLS takes (cells,
    bounds, groups), and puts the digits in a row for each six, from the lower bound up.
    """
    if task == READ_CELLS:
        text, mark = word(item(job, 2), DATA), int(memory.vector(item(job, 5))[0])
        _read(text, word(item(job, 3), DATA), word(item(job, 4), DATA), mark, job)
    else:
        _place(job)
    return ALL
