"""Nearly exact inverses and roots, where exact ones would be very long or irrational."""

import math

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, nmod_mat

from numeric.sums import root_exponent

FEW = 8  # up to this many unknowns, rationals are quicker
PRIME = 2**61 - 1
TOLERANCE = fmpq(1, 2**300)
NEGLIGIBLE = fmpq(1, 2**250)  # a share that the error of the close inverse stays well below


def close_inverse(gram: fmpq_mat) -> fmpq_mat | None:
    """G⁻¹ with entry (i, j) within 8·TOLERANCE/√(Gᵢᵢ·Gⱼⱼ); None if G is small or may be singular.

    Error: as stated, by ball arithmetic. Ill conditioning only raises the working precision.
    """
    size = gram.nrows()
    if size <= FEW or nmod_mat(gram.numer_denom()[0], PRIME).rank() < size:
        return None
    units = [fmpq(2) ** -root_exponent(gram[i, i]) for i in range(size)]
    scales = [a * b for a in units for b in units]
    scaled = fmpq_mat(size, size, [g * s for g, s in zip(gram.entries(), scales, strict=True)])
    precision = 384
    while True:
        with ctx.workprec(precision):
            balls = arb_mat(scaled).inv(nonstop=True).entries()
            if all(ball.rad() < TOLERANCE for ball in balls):
                entries = [_middle(ball) * s for ball, s in zip(balls, scales, strict=True)]
                return fmpq_mat(size, size, entries)
        precision *= 2


def close_root(matrix: fmpq_mat) -> fmpq_mat:
    """R such that each quadratic form of RᵀR is within 2⁻⁶⁴ of that of a positive definite matrix.

    It is Cholesky's factor in fixed point. The product of the pivots bounds the least eigenvalue.
    """
    size = matrix.nrows()
    units = [fmpq(2) ** root_exponent(matrix[i, i]) for i in range(size)]
    scaled = [[matrix[i, j] / (a * b) for j, b in enumerate(units)] for i, a in enumerate(units)]
    bits = 128 + 2 * size
    while True:
        work = np.array([[int((v * 2**bits).floor()) for v in row] for row in scaled], object)
        spare = bits - 96
        for k in range(size):
            spare -= bits + 3 - work[k, k].bit_length()
            if work[k, k] <= 0 or spare < 0:
                break
            work[k, k:], work[k, :k] = (work[k, k:] << bits) // math.isqrt(work[k, k] << bits), 0
            work[k + 1 :, k + 1 :] -= np.outer(work[k, k + 1 :], work[k, k + 1 :]) >> bits
        else:
            return fmpq_mat((work * (np.array(units, object) / 2**bits)).tolist())
        bits *= 2


def _middle(ball: arb) -> fmpq:
    mantissa, exponent = (0, 0) if ball.contains(0) else ball.mid().man_exp()
    return mantissa * fmpq(2) ** int(exponent)
