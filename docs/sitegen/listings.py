"""Which generated code belongs with which theorem."""

import ast
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import derive
from derive.theorems import polynomial, variants
from derive.theorems.generate import line_source
from sitegen.library import Entry

SOURCES: dict[str, Callable[[str], str]] = {
    "The line": line_source,
    "The quadratic": polynomial.QUADRATIC.code,
    "Two columns": derive.model("a_0 + a_1*x_1 + a_2*x_2").code,
    "The weighted line": variants.WEIGHTED.code,
    "The line through the origin": variants.ORIGIN.code,
    "The ridge line": variants.RIDGE.code,
}
# The first word that a theorem's name or chapter holds picks the source, and the function in it.
PICKS = {
    "weighted": ("The weighted line", "fit"),
    "origin_": ("The line through the origin", "fit"),
    "ridge_": ("The ridge line", "fit"),
    "quadratic": ("The quadratic", "fit"),
    "Polynomials": ("The quadratic", "fit"),
    "Matrices": ("Two columns", "fit"),
    "correlation": ("The line", "statistics"),
    "moments": ("The line", "statistics"),
    "merged": ("The line", "statistics"),
    "Means": ("The line", "statistics"),
    "left over": ("The line", "statistics"),
    "absorb": ("The line", "Fitter"),
    "": ("The line", "fit"),
}


class Excerpt(NamedTuple):
    model: str
    function: str
    language: str
    text: str
    is_direct: bool  # The code names this very theorem as its source.


@cache
def source(model: str, language: str) -> str:
    return SOURCES[model](language)


def excerpt(entry: Entry) -> Excerpt:
    model, function = next(PICKS[word] for word in PICKS if word in entry.name + entry.chapter)
    if function == "Fitter":
        script = source(model, "js")
        start = script.index("export class")
        text = script[start : script.index("\n}", start) + 2]
        return Excerpt(model, function, "js", text, True)
    module = source(model, "numpy")
    node = next(n for n in ast.parse(module).body if getattr(n, "name", "") == function)
    text = ast.get_source_segment(module, node) or ""
    is_direct = entry.name in text.replace(":", " ").split() or "stable_solution" in entry.name
    return Excerpt(model, function, "python", text, is_direct)
