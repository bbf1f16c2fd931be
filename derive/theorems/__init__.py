"""The theorems of least squares. `THEOREMS` maps each name to a function that proves it."""

from importlib import import_module

from derive.theorems.registry import THEOREMS

__all__ = ["THEOREMS"]

# In the order in which they are read.
for chapter in (
    "moments",
    "line",
    "error",
    "polynomial",
    "matrix",
    "variants",
    "sampling",
    "likelihood",
    "geometry",
    "estimators",
    "generalised",
    "computing",
):
    import_module(f"{__name__}.{chapter}")
