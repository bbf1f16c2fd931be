"""Least squares that is right to the last bit, or refuses with the cause."""

from numeric.columns import Scaled
from numeric.errors import FitError
from numeric.fitting import METHODS, fit, moments
from numeric.merging import Moments, Sums
from numeric.result import Fit, Interval

__all__ = ["METHODS", "Fit", "FitError", "Interval", "Moments", "Scaled", "Sums", "fit", "moments"]
