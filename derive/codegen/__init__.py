"""Source code from theorems: lowered once to a list of steps, then printed in each language."""

from derive.codegen.c_source import c_source
from derive.codegen.js_source import js_source
from derive.codegen.numpy_source import numpy_source
from derive.codegen.program import Statistics
from derive.elimination import Elimination
from derive.errors import DeriveError
from derive.problem import Problem

__all__ = ["Statistics", "emit"]


def emit(
    problem: Problem, elimination: Elimination, language: str, statistics: Statistics | None = None
) -> str:
    """One self-contained file. C allocates nothing, so it leaves out the statistics."""
    match language:
        case "numpy":
            return numpy_source(problem, elimination, statistics)
        case "js":
            return js_source(problem, elimination, statistics)
        case "c":
            return c_source(problem, elimination)
    raise DeriveError(f"the language must be 'numpy', 'c' or 'js', not {language!r}")
