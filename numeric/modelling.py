"""Fit a formula, which someone else has parsed, to the columns of a table."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from numeric import formulas
from numeric.columns import Array, Column
from numeric.containers import check_labels, named
from numeric.distributed import gather
from numeric.errors import FitError
from numeric.fitting import check_estimator, fit_data
from numeric.inputs import Data, read_data
from numeric.model import Expression, Formula, Model
from numeric.points import response_column, term_columns
from numeric.result import Fit
from numeric.text import printable, shown


class Term(NamedTuple):
    expression: Expression
    text: str


class Equation(NamedTuple):
    """left = Σ parameter × term + offset."""

    left: Term
    terms: Mapping[str, Term]  # by the name of its parameter
    offset: Term
    inputs: Sequence[str]  # the variables on the right
    responses: Sequence[str]  # those only on the left
    inverses: Sequence[Expression]  # each way to get a lone response from the left side's value


def column_names(table: Any) -> list[str]:
    return list(_columns(table))


def fit_equation(
    equation: Equation,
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
    """As `numeric.fit`; `weights`, `sigma` and `clusters` may be names of columns."""
    check_estimator(method, errors, sigma is not None, clusters is not None)
    held = _columns(table)

    def source(option: Any) -> Any:
        if isinstance(option, str) and option not in held:
            raise FitError(f"the table has no column {shown(option)}")
        return held[option]() if isinstance(option, str) else option

    names = [*equation.inputs, *equation.responses]
    sources, weights, sigma, clusters = gather(
        {name: source(name) for name in names}, *map(source, (weights, sigma, clusters))
    )
    check_labels(sources, weights, sigma, clusters)
    last = {names[-1]: sources.pop(names[-1])}
    raw = read_data(sources, last, 1, weights, True, missing, time_unit, sigma)
    for factor in raw.model.factors:
        raise FitError(printable(f"{factor.name} holds categories, and a formula takes numbers"))
    usable, variables = raw.usable(), dict(zip(names, raw.columns, strict=False))
    formula = _formula(equation, raw.model, variables, usable)
    columns = [*term_columns(formula, variables), response_column(formula, variables)]
    parts = [*equation.terms.values(), equation.left, equation.offset]
    for part, column in zip(parts, [*columns, columns[-1]], strict=True):
        if column.flaws is not None and not np.isfinite(column.flaws[usable]).all():
            _check_domain(part, variables, usable)
    if not usable.all():
        gaps = np.where(usable, np.float32(0), np.float32("nan"))
        columns = [_with_gaps(column, gaps) for column in columns]
    model = Model(
        x_names=tuple(equation.terms),
        y_name=equation.left.text,
        degree=1,
        intercept=False,
        weighted=raw.model.weighted,
        roundings=_roundings(formula.terms, columns),
        clocks=("",) * len(columns),
        time_unit=time_unit,
        absolute=raw.model.absolute,
        formula=formula,
    )
    columns = [
        c._replace(name=name) for c, name in zip(columns, [*equation.terms, "y"], strict=True)
    ]
    data = Data(model, [*columns, *raw.columns[len(names) :]], True)
    return fit_data(data, method, errors, clusters)


def _columns(table: Any) -> dict[str, Any]:
    """For each name, a function that gives its column."""
    if hasattr(type(table), "divisions") and hasattr(table, "columns"):  # a Dask frame
        table = {name: table[name] for name in table.columns}
    if (found := named(table)) is None:
        raise FitError(
            f"the table must be a data frame or {{name: column}}, not a {type(table).__name__}"
        )
    names = found.names()

    def column(name: str) -> Any:
        if names.count(name) > 1:
            raise FitError(printable(f"the table has {names.count(name)} columns named {name}"))
        return found.column(names.index(name))

    return {name: partial(column, name) for name in names}


def _formula(
    equation: Equation, raw: Model, variables: dict[str, Column], usable: Array
) -> Formula:
    left, given = equation.left.expression, raw.with_columns(equation.inputs)
    values = {name: column.part(usable) for name, column in variables.items()}
    ways = () if isinstance(left, str) else equation.inverses
    inverse = next((way for way in ways if _undoes(way, left, raw.y_name, values)), None)
    if inverse is None and not isinstance(left, str):
        given = given._replace(y_name=equation.left.text, clocks=(*given.clocks[:-1], ""), units=())
    first = values[equation.inputs[0]].floats()
    span = (float(first.min()), float(first.max())) if len(first) else (0.0, 0.0)
    expressions, texts = zip(*equation.terms.values(), equation.offset, strict=True)
    return Formula(given, left, expressions[:-1], expressions[-1], inverse, texts, span)


def _undoes(inverse: Expression, left: Expression, name: str, values: dict[str, Column]) -> bool:
    """Whether it gives back every y of the data: that of y², say, depends on their sign."""
    y, sides = values[name].floats(), Column(name, formulas.floats(left, values))
    back = formulas.floats(inverse, values | {name: sides})
    with np.errstate(invalid="ignore"):
        return bool((np.abs(back - y) <= 1e-6 * np.abs(y).max(initial=0)).all())


def _check_domain(term: Term, variables: dict[str, Column], usable: Array) -> None:
    values = formulas.floats(term.expression, variables)
    if (outside := np.flatnonzero(~np.isfinite(values) & usable)).size:
        row, used = outside[0], sorted(formulas.names(term.expression))
        where = " and ".join(f"{n} = {variables[n].part([row]).floats()[0]:.7g}" for n in used)
        raise FitError(printable(f"{term.text} has no finite value where {where}"))


def _with_gaps(column: Column, gaps: Array) -> Column:
    """Flawed in just the rows that are not used, whatever they hold."""
    if column.values.dtype.kind != "f":
        return column._replace(flaws=gaps)
    values = np.where(np.isnan(gaps), np.nan, column.values)
    return column._replace(values=values, flaws=values)


def _roundings(terms: Sequence[Expression], columns: list[Column]) -> tuple[float, ...]:
    """As in a polynomial, the exact powers of a variable leave its rounding out of the question."""
    derived = [term for term in terms if isinstance(term, tuple) and formulas.is_polynomial(term)]
    raised = set().union(*map(formulas.names, derived))
    return tuple(0.0 if t in raised else c.rounding for t, c in zip(terms, columns, strict=False))
