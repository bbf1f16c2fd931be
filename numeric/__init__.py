"""Least squares that is right to the last bit, or refuses with the cause."""

from numeric.errors import FitError
from numeric.fitting import METHODS, fit, fit_many, moments
from numeric.merging import Sums
from numeric.plots import plot
from numeric.result import Fit, Fits, Interval, Moments

__all__ = [
    "METHODS",
    "Fit",
    "FitError",
    "Fits",
    "Interval",
    "Moments",
    "Sums",
    "fit",
    "fit_many",
    "moments",
    "plot",
]
