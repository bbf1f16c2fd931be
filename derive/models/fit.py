"""Fit the formulas that `derive.model` proves to the columns of a table."""

from collections.abc import Collection
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from derive.errors import DeriveError
from derive.kernel.terms import Term
from derive.models.formula import read
from numeric import Fit, modelling
from numeric.model import Expression
from numeric.text import printable

MOST_LISTED = 12

_OPERATIONS = {"Add": "add", "Mul": "multiply", "Pow": "power", "Abs": "absolute", "Pi": "pi"}
_OPERATIONS |= {"Max": "max", "Min": "min", "atan": "arctan", "atanh": "arctanh"}
_OPERATIONS |= {"asinh": "arcsinh"}
_OPERATIONS |= {name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log")}
_INVERSES = {sp.log: sp.exp, sp.exp: sp.log, sp.sinh: sp.asinh, sp.tanh: sp.atanh, sp.atan: sp.tan}


def fit(
    text: str,
    table: Any,
    *,
    weights: Any = None,
    sigma: Any = None,
    errors: str = "classical",
    clusters: Any = None,
    method: str = "exact",
    missing: str = "raise",
    time_unit: str = "s",
) -> Fit:
    """Fit a formula that is linear in its parameters, such as "log(y) = a + b*log(x)".

    Polynomials in the variables are taken exactly. Any other term, such as log(x), is rounded
    once to a float before the exact fit.

    >>> fit("y = a + b*x^2", {"x": [0, 1, 2], "y": [1, 3, 9]}).equation()
    'y = 1 + 2 x^2'

    Args:
        text: The formula. A name in the table is data, and any other is a parameter; `coef` has
            them in order of first appearance. Put `backquotes` round a name with spaces or signs.
        table: A data frame, or {name: column}.
        weights: As for `numeric.fit`, or the name of a column.
        sigma: Likewise. It is the standard deviation of the left side.
        errors: As for `numeric.fit`.
        clusters: As for `numeric.fit`, or the name of a column.
        method: As for `numeric.fit`.
        missing: As for `numeric.fit`.
        time_unit: As for `numeric.fit`.

    Raises:
        DeriveError: The text cannot be read, or is not linear in a parameter.
        FitError: The data are malformed, or have no single answer.
    """
    if not isinstance(text, str):
        raise DeriveError("derive.fit takes the text of a formula, and then a table")
    return modelling.fit_equation(
        equation(text, modelling.column_names(table)),
        table,
        weights=weights,
        sigma=sigma,
        errors=errors,
        clusters=clusters,
        method=method,
        missing=missing,
        time_unit=time_unit,
    )


def equation(text: str, columns: Collection[str]) -> modelling.Equation:
    """The formula, with the names among `columns` as data."""
    return _equation(text, tuple(columns))


@lru_cache(maxsize=32)
def _equation(text: str, columns: tuple[str, ...]) -> modelling.Equation:
    formula = read(text, columns)
    listed = ", ".join(columns[:MOST_LISTED]) + (", ..." if columns[MOST_LISTED:] else "")
    hint = printable(f" (the table's columns are {listed}; other names are parameters)")
    if unknown := [name for name in formula.left_names if name not in columns]:
        raise DeriveError(f"the left side has {printable(unknown[0])}, which is not data{hint}")
    inputs = [name for name in formula.right_names if name in columns]
    responses = [name for name in formula.left_names if name not in inputs]
    parameters = [name for name in formula.right_names if name not in columns]
    if not parameters:
        raise DeriveError(f"the model has no parameter: write it like y = a + b*x{hint}")
    terms, offset = formula.columns(parameters, hint)
    if not inputs:
        raise DeriveError(f"the right side has no data{hint}")
    if not any(formula.left.has(sp.Symbol(name)) for name in responses):
        raise DeriveError("the left side must have a column that the right side does not")
    if len(constants := [p for p, t in zip(parameters, terms, strict=True) if t.is_number]) > 1:
        raise DeriveError(f"{printable(' and '.join(constants))} are each a constant term{hint}")
    printer = _AsTyped(formula.spellings)

    def term(e: Term, text: str = "") -> modelling.Term:
        return modelling.Term(_expression(e), text if text else printer.factor(e))

    inverses = _inverses(formula.left, sp.Symbol(responses[0])) if len(responses) == 1 else []
    return modelling.Equation(
        term(formula.left, formula.left.name if formula.left.is_Symbol else formula.left_text),
        dict(zip(parameters, map(term, terms), strict=True)),
        term(offset, printer.doprint(offset)),
        inputs,
        responses,
        [*map(_expression, inverses)],
    )


def _expression(e: Term) -> Expression:
    if e.is_Symbol:
        return str(e.name)
    if e.is_Rational:
        return Fraction(e.p, e.q)
    if e is sp.E:
        return "exp", Fraction(1)
    if e.is_Pow and e.exp is sp.S.Half:
        return "sqrt", _expression(e.base)
    if isinstance(e, sp.re):  # sympy takes a symbol to be complex, and |exp(x)| to be exp(re(x))
        return _expression(e.args[0])
    if type(e).__name__ not in _OPERATIONS:
        raise DeriveError(f"the model simplifies to a term with {printable(str(e))}: rewrite it")
    return _OPERATIONS[type(e).__name__], *map(_expression, e.args)


def _inverses(left: Term, y: Term) -> list[Term]:
    """Candidates for y, with the left side's value in y's place. The data will choose."""
    value = sp.Dummy()
    values = [value]
    while left != y:
        inner = [part for part in left.args if part.has(y)]
        if len(inner) > 1:  # such as y/(1 − y)
            top, bottom = (part.as_poly(y) for part in left.as_numer_denom())
            if top is None or bottom is None or max(top.degree(), bottom.degree()) > 1:
                return []
            (b, a), (d, c) = ([p.nth(0), p.nth(1)] for p in (top, bottom))
            values = [(b - d * v) / (c * v - a) for v in values]
            break
        others = [part for part in left.args if not part.has(y)]
        if left.is_Add:
            values = [v - sp.Add(*others) for v in values]
        elif left.is_Mul:
            values = [v / sp.Mul(*others) for v in values]
        elif left.is_Pow and left.exp.has(y):
            values = [sp.log(v) / sp.log(left.base) for v in values]
        elif left.is_Pow:
            values = [v ** (1 / left.exp) for v in values]
            if left.exp.is_even and len(values) == 1:
                values.append(-values[0])
        elif left.func in _INVERSES:
            values = [*map(_INVERSES[left.func], values)]
        else:
            return []
        (left,) = inner
    return [v.xreplace({value: y}) for v in values if not v.has(sp.I, sp.zoo, sp.nan)]


class _AsTyped(StrPrinter):
    """A term in the words that the user gave its parts."""

    def __init__(self, spellings: dict[Term, str]) -> None:
        super().__init__()
        self.spellings = spellings

    def _print(self, e: Term, **settings: Any) -> str:
        if isinstance(e, sp.Expr) and e in self.spellings:
            return self.spellings[e]
        return str(super()._print(e, **settings)).replace("**", "^")

    def _print_Pow(self, e: Term, rational: bool = False) -> str:
        if e.exp.is_number and e.exp < 0 and e.exp != -1:
            return f"1/{self.parenthesize(e.base**-e.exp, PRECEDENCE['Mul'])}"
        return str(super()._print_Pow(e, rational))

    def factor(self, e: Term) -> str:
        """As it can follow a coefficient."""
        if e.is_Mul and e.could_extract_minus_sign():
            return "-" + self.factor(-e)
        text = str(self.doprint(e))
        is_loose = e.is_Add or (text[0] in "0123456789.-" and text.partition("/")[0] != "1")
        return f"({text})" if is_loose else text
