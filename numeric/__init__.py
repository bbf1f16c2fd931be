"""Least squares that is right to the last bit, or refuses with the cause."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from numeric.errors import FitError
from numeric.fitting import METHODS, fit, fit_many, moments
from numeric.result import Fit, Fits, Interval, Inverse, Moments

if TYPE_CHECKING:
    from numeric.comparing import compare
    from numeric.hypotheses import FTest
    from numeric.influence import Influence
    from numeric.merging import Sums
    from numeric.plots import plot, plot_diagnostics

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

# Loaded on first use. Importing is most of what a short script pays, so here and in `fitting` and
# `result`, what a plain fit does not need waits until it is called for.
_HOMES = {
    "FTest": "hypotheses",
    "Influence": "influence",
    "Sums": "merging",
    "compare": "comparing",
    "plot": "plots",
    "plot_diagnostics": "plots",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'numeric' has no attribute {name!r}")
    return getattr(import_module(f"numeric.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
