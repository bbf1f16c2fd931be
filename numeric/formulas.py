"""Evaluate the terms of a formula on a user's columns.

A polynomial in the variables is exact. Any other term is worked out in long doubles, where the
machine has them, and rounded once to a float.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from numeric.columns import EPSILON, Array, Column, rounded
from numeric.model import Expression

Variables = Mapping[str, Column]

_PI = Fraction("3.141592653589793238462643383279502884197")
_CHAINED = {"add": np.add, "multiply": np.multiply, "max": np.maximum, "min": np.minimum}
_FUNCTIONS = {
    function.__name__: function
    for function in (
        *(np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh, np.exp, np.log, np.sqrt),
        *(np.arcsin, np.arccos, np.arctan, np.arcsinh, np.arccosh, np.arctanh),
        *(np.absolute, np.power),
    )
}


def column(expression: Expression, variables: Variables, rows: int, name: str) -> Column:
    """Its values, which are flawed wherever a variable is, or it has no finite value."""
    if isinstance(expression, str):
        return variables[expression]._replace(name=name, clock="", unit="")
    known = np.ones(rows, bool)
    used = {key: variables[key] for key in names(expression)}
    for variable in used.values():
        if variable.flaws is not None:
            known &= np.isfinite(variable.flaws)
    if not is_polynomial(expression):
        values = np.where(known, floats(expression, used), np.nan)
        return Column(name, values, values, EPSILON[8])
    clean = {key: v._replace(values=np.where(known, v.values, 0)) for key, v in used.items()}
    numerators, denominator = _exactly(expression, clean)
    whole = np.broadcast_to(np.asarray(numerators, object), rows) if used else None
    if whole is None:
        whole = np.full(rows, numerators)
    elif np.abs(whole).max(initial=0) < 2**63:
        whole = whole.astype(np.int64)
    flaws = None if known.all() else np.where(known, np.float32(0), np.float32("nan"))
    return Column(name, whole, flaws, scale=Fraction(1, denominator))


@np.errstate(all="ignore")
def floats(expression: Expression, variables: Variables) -> Array:
    return np.asarray(_closely(expression, variables), np.float64)


def names(expression: Expression) -> set[str]:
    if isinstance(expression, tuple):
        return set().union(*map(names, expression[1:]))
    return {expression} if isinstance(expression, str) else set()


def is_polynomial(expression: Expression) -> bool:
    match expression:
        case ("add" | "multiply", *parts):
            return all(map(is_polynomial, parts))
        case ("power", base, Fraction() as exponent):
            return exponent.denominator == 1 and exponent > 0 and is_polynomial(base)
    return not isinstance(expression, tuple)


def _closely(expression: Expression, variables: Variables) -> Any:
    if isinstance(expression, str):
        return variables[expression].minus(Fraction(0), np.longdouble)
    if isinstance(expression, Fraction):
        return rounded(expression, np.longdouble)
    operation, *parts = expression
    if operation == "pi":
        return rounded(_PI, np.longdouble)
    values = [_closely(part, variables) for part in parts]
    if operation in _CHAINED:
        return reduce(_CHAINED[operation], values)
    return _FUNCTIONS[operation](*values)


def _exactly(expression: Expression, variables: Variables) -> tuple[Any, int]:
    """The numerators of a polynomial's values, and their one denominator."""
    if isinstance(expression, str):
        return variables[expression].integers()
    if isinstance(expression, Fraction):
        return expression.as_integer_ratio()
    operation, *parts = expression
    tops, bottoms = zip(*(_exactly(part, variables) for part in parts), strict=True)
    if operation == "power":
        return tops[0] ** tops[1], bottoms[0] ** tops[1]
    if operation == "multiply":
        return math.prod(tops), math.prod(bottoms)
    common = math.lcm(*bottoms)
    return sum(top * (common // bottom) for top, bottom in zip(tops, bottoms, strict=True)), common
