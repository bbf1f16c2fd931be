"""NumPy code: every step works on whole columns."""

import re
from collections.abc import Sequence

import sympy as sp

from derive.codegen.expressions import NumPyArithmetic
from derive.codegen.header import header
from derive.codegen.program import (
    NOT_FINITE,
    Let,
    Lowering,
    Require,
    StatedOutputs,
    fitted_parameters,
    is_column,
    pivot_floors,
)
from derive.codegen.recipe import Recipe
from derive.kernel.terms import Term
from derive.proofs.symbols import i, penalty

show = NumPyArithmetic().doprint


def _refuse(condition: str, cause: str) -> list[str]:
    return [f"    if {condition}:", f'        raise ValueError("{cause}")']


def _value(steps: Sequence[Let | Require], k: int) -> str:
    """A column that is worked out from one of ours, which nothing needs again, takes its memory."""
    value = steps[k].value
    ours = {step.name for step in steps[:k] if isinstance(step, Let) and is_column(step.name)}
    for old in sp.Add.make_args(value):
        if old in ours and not any(step.value.has(old) for step in steps[k + 1 :]):
            return f"np.subtract({show(old)}, {show(old - value)}, out={show(old)})"
    return str(show(value))


def _lines(steps: Sequence[Let | Require]) -> list[str]:
    lines = []
    for k, step in enumerate(steps):
        if isinstance(step, Let):
            lines.append(f"    {show(step.name)} = {_value(steps, k)}")
        else:  # A NaN or an overflow goes on, to be reported for what it is.
            floor = show(step.floor) if step.floor.is_number else f"{show(step.floor)} < np.inf"
            lines += _refuse(f"{show(step.value)} <= {floor}", step.cause)
    return lines


def _checked_inputs(recipe: Recipe) -> list[str]:
    names, count = recipe.columns, len(recipe.variables)
    shape, form = (
        (f"(y.size, {count})", f"a row of {count} numbers")
        if count > 1
        else ("y.shape", "one number")
    )
    listed = ", ".join(names)
    lines = [f"def _checked({', '.join(f'{n}: ArrayLike' for n in names)}) -> tuple[Array, ...]:"]
    lines += [f"    {name} = np.asarray({name}, dtype=np.float64)" for name in names]
    lines += _refuse(
        f"y.ndim != 1 or x.shape != {shape}", f"y must be a list, and x have {form} for each y"
    )
    if recipe.weighted:
        lines += _refuse(
            "w.shape != y.shape or (w < 0).any()", "w must have a weight >= 0 for each y"
        )
        lines.append("    x, y, w = x[w != 0], y[w != 0], w[w != 0]")
    lines += _refuse("y.size == 0", "there are no points")
    lines += _refuse(
        f"not ({' and '.join(f'np.isfinite({n}).all()' for n in names)})",
        "the data hold NaN or infinity",
    )
    return [*lines, f"    return {listed}"]


def _function(recipe: Recipe, signature: str, summary: Sequence[str], body: list[str]) -> list[str]:
    names = ", ".join(recipe.columns)
    doc = ['    """' + summary[0], *(f"    {line}".rstrip() for line in summary[1:])]
    doc = [doc[0] + '"""'] if len(doc) == 1 else [*doc, '    """']
    start = [f"    {names} = _checked({names})", "    N = y.size"]
    start = start if re.search(r"\bN\b", " ".join(body)) else start[:1]
    return ["", "", '@np.errstate(all="ignore")', f"def {signature}:", *doc, *start, *body]


def _inputs(recipe: Recipe) -> dict[Term, Term]:
    inputs = {
        recipe.response: sp.IndexedBase("y")[i],
        penalty: sp.Symbol("ridge"),
    }
    for k, variable in enumerate(recipe.variables):
        whole, first = (f"x[:, {k}]", f"x[0, {k}]") if recipe.variables[1:] else ("x", "x[0]")
        inputs |= {variable[i]: sp.IndexedBase(sp.Symbol(whole))[i], variable[1]: sp.Symbol(first)}
    return inputs | {recipe.response.base[1]: sp.Symbol("y[0]")}


def numpy_source(recipe: Recipe, statistics: StatedOutputs | None) -> str:
    lower = Lowering(_inputs(recipe), floors=pivot_floors(recipe))
    lower.all(e for each in recipe.projections for e in (each.pivot, *each.ratios))
    fitted = lower.all(fitted_parameters(recipe.theorem))
    lengths = [show(lower(each.pivot)) for each in recipe.projections]
    arguments, body = [f"{name}: ArrayLike" for name in recipe.columns], []
    if recipe.ridge:
        arguments.append("ridge: float")
        body += _refuse("not 0 <= ridge < np.inf", "ridge must be a finite number >= 0")
    body += [*_lines(lower.steps), f"    coef = np.array([{', '.join(map(show, fitted))}])"]
    body += _refuse(f"not (np.isfinite(coef).all() and {' + '.join(lengths)} < np.inf)", NOT_FINITE)
    summary = ["The coefficients that minimise L. Raises ValueError if the data do not allow it."]
    lines = [
        '"""' + "\n".join(header(recipe)) + '\n"""',
        "",
        "import numpy as np",
        "from numpy.typing import ArrayLike, NDArray",
        "",
        "Array = NDArray[np.float64]",
        *_function(
            recipe,
            f"fit({', '.join(arguments)}) -> Array",
            summary,
            [*body, "    return coef"],
        ),
    ]
    if statistics:
        steps, outputs = statistics.lowered(_inputs(recipe))
        body = [
            *_lines(steps),
            "    result = {",
            *(f'        "{name}": float({show(e)}),' for name, e in outputs.items()),
            "    }",
        ]
        body += [
            *_refuse("not np.isfinite(list(result.values())).all()", NOT_FINITE),
            "    return result",
        ]
        lines += _function(
            recipe,
            "statistics(x: ArrayLike, y: ArrayLike) -> dict[str, float]",
            statistics.summary,
            body,
        )
    return "\n".join([*lines, "", "", *_checked_inputs(recipe), ""])
