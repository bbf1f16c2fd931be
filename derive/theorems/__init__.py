"""The theorems of least squares. `THEOREMS` maps each name to a function that proves it."""

# In the order in which they are read.
# isort: off
from derive.theorems import moments, line, error, polynomial, matrix, variants, computing

# isort: on
from derive.theorems.registry import THEOREMS

__all__ = ["THEOREMS", "computing", "error", "line", "matrix", "moments", "polynomial", "variants"]
