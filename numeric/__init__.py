"""Least squares that is right to the last bit, or refuses with the cause."""

from numeric.comparing import compare
from numeric.errors import FitError
from numeric.fitting import METHODS, fit, fit_many, moments
from numeric.hypotheses import FTest
from numeric.influence import Influence
from numeric.merging import Sums
from numeric.plots import plot, plot_diagnostics
from numeric.result import Fit, Fits, Interval, Inverse, Moments

__all__ = [
    "METHODS",
    "FTest",
    "Fit",
    "FitError",
    "Fits",
    "Influence",
    "Interval",
    "Inverse",
    "Moments",
    "Sums",
    "compare",
    "fit",
    "fit_many",
    "moments",
    "plot",
    "plot_diagnostics",
]
