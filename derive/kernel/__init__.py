"""The trusted kernel: the only code that can make a `Theorem`.

terms → calculus, entries, field → facts → scope, functions, sums, words → normal → decide → theorem
"""

from derive.errors import ShapeError, Undecided
from derive.kernel.terms import Definition, ForAll, Gradient, MatrixSum, Named, define
from derive.kernel.theorem import Theorem, conclude, deduce, instantiate

__all__ = [
    "Definition",
    "ForAll",
    "Gradient",
    "MatrixSum",
    "Named",
    "ShapeError",
    "Theorem",
    "Undecided",
    "conclude",
    "deduce",
    "define",
    "instantiate",
]
