"""With independent normal errors, least squares is maximum likelihood."""

import sympy as sp

from derive.kernel import Theorem, define
from derive.kernel.terms import Term, plus, power, times
from derive.proofs.calc import calc
from derive.proofs.symbols import N, i, total
from derive.proofs.tactics import unfold
from derive.theorems.line import LINE, L, a, b, fitted, global_minimum
from derive.theorems.registry import theorem
from derive.theorems.sampling import sigma

SCALE = 2 * sp.pi * sigma**2
EXPONENT = times(-1, LINE.residual((a, b)) ** 2, power(2 * sigma**2, -1))
DENSITY = times(sp.exp(EXPONENT, evaluate=False), power(SCALE, -sp.S.Half))
LOG_LIKELIHOOD = define("ell", sp.log(sp.Product(DENSITY, (i, 1, N)), evaluate=False), a, b)


def _by_loss(*line: Term) -> Term:
    return plus(-N * sp.log(SCALE, evaluate=False) / 2, -L(*line) / (2 * sigma**2))


@theorem
def log_likelihood() -> Theorem:
    """The logarithm of the normal density of the data depends on the line only through its loss."""
    each = plus(-sp.log(SCALE, evaluate=False) / 2, EXPONENT)
    return (
        calc(LOG_LIKELIHOOD(a, b), [sigma > 0])
        .eq(unfold(LOG_LIKELIHOOD(a, b)), by="its definition")
        .eq(total(each), by="the logarithm of a product is a sum")
        .eq(_by_loss(a, b), by="the definition of L")
        .qed()
    )


@theorem
def least_squares_is_most_likely() -> Theorem:
    """With normal errors of any size, no line makes the data likelier than the fitted one."""
    return (
        calc(LOG_LIKELIHOOD(a, b), [sigma > 0])
        .eq(_by_loss(a, b), by=log_likelihood())
        .le(_by_loss(*fitted()), by=global_minimum())
        .eq(LOG_LIKELIHOOD(*fitted()), by="the first step, backwards")
        .qed()
    )
