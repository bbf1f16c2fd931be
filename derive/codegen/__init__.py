"""Source code from theorems: lowered once to a list of steps, then printed in each language."""

from derive.codegen.c_source import c_source
from derive.codegen.js_source import js_source
from derive.codegen.numpy_source import numpy_source
from derive.codegen.program import Statistics
from derive.codegen.recipe import Projection, Recipe
from derive.errors import DeriveError

__all__ = ["Projection", "Recipe", "Statistics", "emit"]


def emit(recipe: Recipe, language: str, statistics: Statistics | None = None) -> str:
    """One self-contained file. C allocates nothing, so it leaves out the statistics."""
    match language:
        case "numpy":
            return numpy_source(recipe, statistics)
        case "js":
            return js_source(recipe, statistics)
        case "c":
            return c_source(recipe)
    raise DeriveError(f"the language must be 'numpy', 'c' or 'js', not {language!r}")
