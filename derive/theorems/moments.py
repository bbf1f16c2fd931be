"""Means, spreads and correlation."""

import sympy as sp

from derive.kernel import Theorem, define
from derive.kernel.terms import Term, power
from derive.proofs.calc import calc, linearity
from derive.proofs.symbols import N, i, total, x, y
from derive.proofs.tactics import collect, in_terms_of, multiply_out, split_sums, then, unfold
from derive.theorems.registry import theorem


class MomentTerms:
    """The moments of x and y, where each point counts with the given weight."""

    def __init__(self, weight: Term) -> None:
        self.weight = weight
        self.size = N if weight == 1 else define("W", total(weight))
        self.conditions = [] if weight == 1 else [weight >= 0, self.size > 0]
        self.mu_X, self.mu_Y = define("mu_X", self.mean(x[i])), define("mu_Y", self.mean(y[i]))
        dx, dy = x[i] - self.mu_X, y[i] - self.mu_Y
        self.sigma_X = define("sigma_X", power(self.mean(dx**2), sp.S.Half))
        self.sigma_Y = define("sigma_Y", power(self.mean(dy**2), sp.S.Half))
        self.sigma_XY = define("sigma_XY", self.mean(dx * dy))
        self.by_means = then(in_terms_of(self.mu_X, self.mu_Y, *{self.size} - {N}), collect)

    def mean(self, e: Term) -> Term:
        return total(self.weight * e) / self.size

    def shortcut(self, moment: Term) -> Theorem:
        """Write a moment about the means in terms of raw sums."""
        return (
            calc(moment, self.conditions)
            .eq(unfold(self.sigma_X, self.sigma_XY), by="its definition")
            .eq(multiply_out, by="multiply out")
            .eq(split_sums, by=linearity)
            .eq(self.by_means, by="the definition of a mean")
            .qed()
        )


PLAIN = MomentTerms(sp.S.One)
mu_X, mu_Y = PLAIN.mu_X, PLAIN.mu_Y
sigma_X, sigma_Y, sigma_XY = PLAIN.sigma_X, PLAIN.sigma_Y, PLAIN.sigma_XY
rho = define("rho", sigma_XY / (sigma_X * sigma_Y))


@theorem
def deviations_sum_to_zero() -> Theorem:
    """The deviations from the mean cancel."""
    chain = calc(total(x[i] - mu_X)).eq(split_sums, by=linearity)
    return chain.eq(PLAIN.by_means, by="the definition of a mean").qed()


@theorem
def variance_shortcut() -> Theorem:
    """The variance is the mean of the squares minus the square of the mean."""
    return PLAIN.shortcut(sigma_X**2)


@theorem
def covariance_shortcut() -> Theorem:
    """The covariance is the mean of the products minus the product of the means."""
    return PLAIN.shortcut(sigma_XY)
