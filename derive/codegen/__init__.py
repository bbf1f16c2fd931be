"""Source code from theorems: lowered once to a list of steps, then printed in each language."""

from derive.codegen.c_source import c_source
from derive.codegen.js_source import js_source
from derive.codegen.numpy_source import numpy_source
from derive.codegen.program import StatedOutputs
from derive.codegen.recipe import Projection, Recipe
from derive.errors import DeriveError

__all__ = ["Projection", "Recipe", "StatedOutputs", "emit"]


def emit(
    recipe: Recipe, language: str, statistics: StatedOutputs | None = None, prefix: str = "fit"
) -> str:
    """One self-contained file. C allocates nothing, so it leaves out the statistics."""
    if prefix != "fit" and language != "c":
        raise DeriveError("only C takes a prefix: the other languages have modules")
    match language:
        case "numpy":
            return numpy_source(recipe, statistics)
        case "js":
            return js_source(recipe, statistics)
        case "c":
            return c_source(recipe, prefix)
    raise DeriveError(f"the language must be 'numpy', 'c' or 'js', not {language!r}")
