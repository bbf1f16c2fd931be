"""The trusted kernel: the only code that can make a `Theorem`.

The language is in terms and chance. A normal form is built up by scalars, series, matrices,
expectation and normal, each on the one before. Then come assumptions, decide and theorem.
"""

from derive.errors import ShapeError, Undecided
from derive.kernel.chance import Cov, E, Random, Var
from derive.kernel.terms import Definition, ForAll, Gradient, MatrixSum, Named, Unit, Whole, define
from derive.kernel.theorem import Theorem, conclude, deduce, instantiate

__all__ = [
    "Cov",
    "Definition",
    "E",
    "ForAll",
    "Gradient",
    "MatrixSum",
    "Named",
    "Random",
    "ShapeError",
    "Theorem",
    "Undecided",
    "Unit",
    "Var",
    "Whole",
    "conclude",
    "deduce",
    "define",
    "instantiate",
]
