"""Nearly exact inverses, where exact ones would be very long."""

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


def _middle(ball: arb) -> fmpq:
    mantissa, exponent = (0, 0) if ball.contains(0) else ball.mid().man_exp()
    return mantissa * fmpq(2) ** int(exponent)
