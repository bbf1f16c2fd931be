"""The sums of products of one block's rows, to about twice the precision of a float.

Adding an anchor rounds each product to a grid, on which integers sum it exactly. A fused
multiply-add recovers what that rounding lost, and those small remainders are summed in floats.
"""

from collections.abc import Callable

from numeric.columns import Floats
from numeric.solvers.filter import BLOCK, PILOT, SHIFT, lanes
from numeric.solvers.filter.bounds import U
from numeric.solvers.filter.double import (
    anchored_step,
    bits,
    fma,
    from_bits,
    increase,
    inner,
    loose_add,
    rough_product,
    two_sum,
    wrapping_add,
    wrapping_multiply,
)
from numeric.solvers.filter.lanes import WIDTH, Lanes

MAGNITUDE, EXPONENT = 2**63 - 1, 0x7FF << 52  # masks
BAND = 24  # terms that stay in the cache while the others pass by
MANY_TERMS = 16  # past which squares of products are quicker than rows of them
RUN = 32  # products that each lane adds to its anchor before it starts again
Running = tuple[float, int, float]  # the anchor, the sum on its grid, and the sum of remainders


@inner
def multiply_rows(work: Floats, a: int, b: int, target: int, count: int) -> None:
    a_high, a_low, b_high, b_low = work[0, a], work[1, a], work[0, b], work[1, b]
    high, low = work[0, target], work[1, target]
    for i in range(count):
        high[i], low[i] = rough_product((a_high[i], a_low[i]), (b_high[i], b_low[i]))
    high[-1], low[-1] = a_high[-1] * b_high[-1], 1.0


@inner
def _start(work: Floats, a: int, b: int, count: int) -> Running:
    anchor = 12 * from_bits(bits(work[0, a, -1] * work[0, b, -1]) & EXPONENT)
    return anchor, wrapping_multiply(-count, bits(anchor)), 0.0


@inner
def _step(running: Running, a: float, b: float) -> Running:
    anchor, steps, rest = running
    rounded = fma(a, b, anchor)
    lost = fma(a, b, anchor - rounded)
    return anchor, wrapping_add(steps, bits(rounded)), loose_add(rest, lost)


@inner
def _finish(totals: Floats, a: int, b: int, running: Running) -> None:
    anchor, steps, rest = running
    grid, coarse = 2 * U * from_bits(bits(anchor) & EXPONENT), float(steps)
    increase(totals, a, b, two_sum(coarse * grid, (steps - int(coarse)) * grid + rest))


@inner
def _one(work: Floats, a: int, b: int, count: int) -> Running:
    """`_step` over two rows, with the products of any low parts among the remainders."""
    a_high, a_low, b_high, b_low = work[0, a], work[1, a], work[0, b], work[1, b]
    a_has_low, b_has_low = a_low[-1] != 0, b_low[-1] != 0
    anchor, steps, rest = _start(work, a, b, count)
    for i in range(count):
        _, steps, lost = _step((anchor, steps, -0.0), a_high[i], b_high[i])
        lost = fma(a_low[i], b_high[i], lost) if a_has_low else lost
        rest = loose_add(rest, fma(a_high[i], b_low[i], lost) if b_has_low else lost)
    return anchor, steps, rest


# Reading the rows is what limits `_one`. The next two read each number once for several sums.


@inner
def _three(work: Floats, a: int, b: int, count: int) -> tuple[Running, Running, Running]:
    row, p, q, r = work[0, a], work[0, b], work[0, b + 1], work[0, b + 2]
    sp, sq = _start(work, a, b, count), _start(work, a, b + 1, count)
    sr = _start(work, a, b + 2, count)
    for i in range(count):
        sp, sq, sr = _step(sp, row[i], p[i]), _step(sq, row[i], q[i]), _step(sr, row[i], r[i])
    return sp, sq, sr


# With many terms, a lane adds a run of products to its anchor, which saves one operation in five.


@inner
def _run_step(run: tuple[Lanes, Lanes], a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    rounded = lanes.fma(a, b, run[0])
    return rounded, lanes.add(run[1], lanes.fma(a, b, lanes.subtract(run[0], rounded)))


@inner
def _add_run(total: tuple[Lanes, Lanes], run: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    return lanes.add_bits(total[0], run[0]), lanes.add(total[1], run[1])


@inner
def _finish_runs(totals: Floats, a: int, b: int, anchor: float, total: tuple[Lanes, Lanes]) -> None:
    steps, rest = wrapping_multiply(-BLOCK // RUN, bits(anchor)), 0.0
    for place in range(WIDTH):
        steps = wrapping_add(steps, bits(lanes.lane(total[0], place)))
        rest += lanes.lane(total[1], place)
    if a <= b and b > 0:
        _finish(totals, a, b, (anchor, steps, rest))


@inner
def _square(work: Floats, totals: Floats, a: int, b: int, count: int) -> None:
    """Add a whole block's products of two rows with two others, none of which has low parts."""
    p, q, r, s, zero = work[0, a], work[0, a + 1], work[0, b], work[0, b + 1], lanes.spread(0.0)
    pr, ps = RUN * _start(work, a, b, 0)[0], RUN * _start(work, a, b + 1, 0)[0]
    qr, qs = RUN * _start(work, a + 1, b, 0)[0], RUN * _start(work, a + 1, b + 1, 0)[0]
    all_pr = all_ps = all_qr = all_qs = zero, zero
    for start in range(0, count, RUN * WIDTH):
        run_pr, run_ps = (lanes.spread(pr), zero), (lanes.spread(ps), zero)
        run_qr, run_qs = (lanes.spread(qr), zero), (lanes.spread(qs), zero)
        for step in range(RUN):
            i = start + step * WIDTH
            w, x, y, z = lanes.load(p, i), lanes.load(q, i), lanes.load(r, i), lanes.load(s, i)
            run_pr, run_ps = _run_step(run_pr, w, y), _run_step(run_ps, w, z)
            run_qr, run_qs = _run_step(run_qr, x, y), _run_step(run_qs, x, z)
        all_pr, all_ps = _add_run(all_pr, run_pr), _add_run(all_ps, run_ps)
        all_qr, all_qs = _add_run(all_qr, run_qr), _add_run(all_qs, run_qs)
    _finish_runs(totals, a, b, pr, all_pr)
    _finish_runs(totals, a, b + 1, ps, all_ps)
    _finish_runs(totals, a + 1, b, qr, all_qr)
    _finish_runs(totals, a + 1, b + 1, qs, all_qs)


@inner
def _step_low(running: Running, a: float, b: float, cross: float) -> Running:
    """`_step`, with the product of a high and a low part among the remainders."""
    anchor, steps, lost = _step((running[0], running[1], -0.0), a, b)
    return anchor, steps, loose_add(running[2], lost + cross)


def _line_adder(is_close: bool) -> Callable[[Floats, Floats, Floats, Floats, Floats, int], bool]:
    def add(x: Floats, y: Floats, plan: Floats, work: Floats, totals: Floats, count: int) -> bool:
        """Add the sums of a line, unless a value exceeds the magnitudes that `work` notes."""
        x_top, y_top, room = bits(work[0, 1, -1]), bits(work[0, 2, -1]), 0
        shift, constant, slope = plan[SHIFT, 1], plan[PILOT, 0], plan[PILOT, 1]
        anchor = 4 * (work[0, 2, -1] + 2 * (abs(constant) + abs(slope) * work[0, 1, -1]))
        start = anchored_step((anchor, 0.0), -constant, 1.0)
        sx, sy = _start(work, 0, 1, count), _start(work, 0, 2, count)
        xx, xy, yy = _start(work, 1, 1, count), _start(work, 1, 2, count), _start(work, 2, 2, count)
        for i in range(count):
            t, r = x[i], y[i]
            if is_close:  # as `fill_terms` and `fill_y` would
                t, t_low = two_sum(t, -shift)
                room |= -(bits(t_low) & MAGNITUDE)
                r, low = anchored_step(anchored_step(start, r, 1.0), -slope, t)
                r, low = two_sum(r - anchor, low)
                sy, xy = _step_low(sy, 1.0, r, low), _step_low(xy, t, r, t * low)
                yy = _step_low(yy, r, r, 2 * r * low)
            else:
                sy, xy, yy = _step(sy, 1.0, r), _step(xy, t, r), _step(yy, r, r)
            sx, xx = _step(sx, 1.0, t), _step(xx, t, t)
            room |= (x_top - (bits(t) & MAGNITUDE)) | (y_top - (bits(r) & MAGNITUDE))
        if room < 0:  # one of the differences was negative
            return False
        for a, b, running in ((0, 1, sx), (0, 2, sy), (1, 1, xx), (1, 2, xy), (2, 2, yy)):
            _finish(totals, a, b, running)
        return True

    return inner(add)


# The second shifts x and takes the pilot from y on the way; the first ignores the plan.
add_line, add_close_line = _line_adder(False), _line_adder(True)


@inner
def add_products(
    work: Floats, totals: Floats, count: int, degree: int, weighted: bool, edge: bool
) -> None:
    """Add a block to the upper triangle of the Gram matrix, or only to its last column."""
    size, low = totals.shape[2], work[1, :, -1]
    by_squares = size > MANY_TERMS and count == BLOCK and degree == 1 and not weighted
    for a in range(size - 1):
        by_squares &= low[a] == 0
    # A pilot fit leaves y with low parts, so its column is then done apart.
    done = (size - 1 if low[size - 1] else size) & -2 if by_squares else 0
    for start in range(0, done, BAND):
        stop = min(start + BAND, done)
        for a in range(0, stop, 2):
            for b in range(max(start, a), stop, 2):
                _square(work, totals, a, b, count)
    for start in range(size - 1 if edge else done, size, BAND):
        stop = min(start + BAND, size)
        for a in range(stop):
            left = a
            if weighted and a == 0:
                left = size  # the row of the weights
            elif weighted:
                left = size + 1
                multiply_rows(work, a, size, left, count)
            b = max(start, a if left else 1)
            while b < stop:
                if b + 3 <= stop and not (low[left] or low[b] or low[b + 1] or low[b + 2]):
                    for running in _three(work, left, b, count):
                        _finish(totals, a, b, running)
                        b += 1
                else:
                    _finish(totals, a, b, _one(work, left, b, count))
                    # Σ xᵃ·xᵇ depends on a + b alone, so most pairs of powers are repeats.
                    b = max(b + 1, size - 1) if degree > 1 and b > a else b + 1
