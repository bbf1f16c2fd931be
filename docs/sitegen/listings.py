"""Which generated code belongs with which theorem."""

import ast
from functools import cache
from typing import NamedTuple

import derive
from derive.theorems import computing, line, matrix, moments, polynomial, variants
from derive.theorems.generate import line_source
from sitegen.library import Entry

COLUMNS = derive.model("a_0 + a_1*x_1 + a_2*x_2")
RIDGE_COLUMNS = derive.model("a_1*x_1 + a_2*x_2", ridge=True)  # It penalises every coefficient.

MODELS = {
    "The line": derive.model("a_0 + a_1*x"),
    "The quadratic": polynomial.QUADRATIC,
    "Two columns": COLUMNS,
    "The weighted line": variants.WEIGHTED,
    "The line through the origin": variants.ORIGIN,
    "The ridge line": variants.RIDGE,
    "Two columns with a ridge": RIDGE_COLUMNS,
}
# The source that minimises each loss.
MINIMISERS = {
    line.L: "The line",
    polynomial.QUADRATIC.loss: "The quadratic",
    matrix.L: "Two columns",
    variants.WEIGHTED.loss: "The weighted line",
    variants.ORIGIN.loss: "The line through the origin",
    variants.RIDGE.loss: "The ridge line",
    variants.RIDGE_LOSS: "Two columns with a ridge",
}
MOMENTS = {
    each.definition
    for each in (moments.mu_X, moments.mu_Y, moments.sigma_X, moments.sigma_Y, moments.sigma_XY)
}


class Excerpt(NamedTuple):
    model: str
    function: str
    language: str
    text: str
    is_direct: bool  # The code names this very theorem as its source.


@cache
def source(model: str, language: str) -> str:
    # The line has its statistics too.
    return line_source(language) if model == "The line" else MODELS[model].code(language)


def _choice(entry: Entry) -> tuple[str, str] | None:
    """The source and the function in it that compute what the theorem speaks of, if any do."""
    if entry.theorem is computing.absorb_a_point():
        return "The line", "Fitter"
    if any(isinstance(each, derive.Random) for each in entry.theorem.hypotheses):
        return None
    names = {each.lhs.definition for each in entry.definitions.values()}
    model = next((model for loss, model in MINIMISERS.items() if loss in names), None)
    if model in (None, "The line") and moments.rho.definition in names:
        return "The line", "statistics"
    if model:
        return model, "fit"
    if line.fitted()[0].definition in names:
        return "The line", "fit"
    return ("The line", "statistics") if names and names <= MOMENTS else None


def excerpt(entry: Entry) -> Excerpt | None:
    if not (choice := _choice(entry)):
        return None
    model, function = choice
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
