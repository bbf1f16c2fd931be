"""A fit as people read it, in a terminal or a notebook."""

import math
from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from html import escape

from numeric import formulas, hypotheses
from numeric.columns import nearest, rational
from numeric.curve import Curve
from numeric.influence import FarRow
from numeric.model import Formula, Model
from numeric.solvers.exact import Solution
from numeric.solvers.row import Statistics
from numeric.student import f_p_value, p_value
from numeric.text import printable

UNITS = {"W": "weeks", "D": "days", "h": "hours", "m": "minutes", "s": "seconds"}
DIGITS = 7
MAX_CANCELLATION = 1000  # past this, too few of the printed digits would survive


class Summary(str):
    """Plain text that shows as a table in Jupyter."""

    html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def equation(curve: Curve, coef: list[float]) -> str:
    """In powers of x − centre if the raw terms cancel too much to print; or else in full."""
    model, digits = curve.model, DIGITS
    names = model.formula.texts[:-1] if model.formula else model.term_names()
    if _is_recentred(curve):
        bases = [
            f"({name} {'-' if centre > 0 else '+'} {_decimal(abs(centre))})" if centre else name
            for name, centre in zip(model.x_names, curve.centres, strict=True)
        ]
        units = [rational(unit) for unit in (1, *(curve.units[j] ** k for j, k in model.powers))]
        names = model.term_names(bases)
        coef = [nearest(b / unit) for b, unit in zip(curve.beta.entries(), units, strict=True)]
    elif _cancels(curve.solution):
        digits = 17
    if model.intercept:
        names = ("1", *names[1:])
    parts = []
    for place, (b, name) in enumerate(zip(coef, names, strict=True)):
        factor = f" {name}"
        if model.formula and name.startswith("-"):
            b, name, factor = -b, name[1:], f" {name[1:]}"
        if model.formula or (model.intercept and not place):
            factor = name[1:] if name.partition("/")[0] == "1" else factor
        parts.append(f"{'-' if b < 0 else '+'} {abs(b):.{digits}g}{factor}")
    if model.formula and model.formula.offset:
        offset = model.formula.texts[-1]
        parts.append(f"- {offset[1:]}" if offset.startswith("-") else f"+ {offset}")
    right = " ".join(parts)
    sign = "-" if right.startswith("-") else ""
    return printable(f"{model.y_name} = {sign}{right[2:]}")


def _cancels(solution: Solution) -> bool:
    gram, beta = solution.gram, solution.beta.entries()
    largest = max(b**2 * gram[i, i] for b, i in zip(beta, solution.model.fitted, strict=True))
    return bool(largest > MAX_CANCELLATION**2 * gram[-1, -1])


def _is_recentred(curve: Curve) -> bool:
    return any(curve.centres) and _cancels(curve.solution)


def summarise(
    curve: Curve, coef: list[float], statistics: Statistics, method: str, far: FarRow | None
) -> Summary:
    """The equation, a table of its terms, the statistics, and the conventions that apply."""
    solution, freedom = curve.solution, curve.solution.error_freedom
    rows = [("term", "coefficient", "std. error", "z" if freedom == math.inf else "t", "p")]
    errors = statistics.stderr.tolist()
    for name, value, error in zip(curve.model.term_names(), coef, errors, strict=True):
        t = value / error if error else value * math.inf
        p = number(p_value(t, freedom), 3)
        rows.append((printable(name), number(value), number(error), number(t, 4), p))
    notes = [*_figures(solution, statistics), *conventions(solution, method)]
    if _is_recentred(curve):
        notes.append(
            "The equation is centred, as its raw terms cancel. The table is of the raw terms."
        )
    if far:
        notes.append(describe(far, f"The row at index {far.place}"))
    title = equation(curve, coef)
    summary = Summary("\n".join([title, "", *aligned(rows), "", *notes]))
    summary.html = _html(title, rows, notes)
    return summary


def describe(far: FarRow, row: str) -> str:
    if far.studentized is None:
        return f"{row} lies far from the rest in x: its leverage is {far.leverage:.3g}."
    return f"{row} lies far from the rest: its studentized residual is {far.studentized:.3g}."


def _figures(solution: Solution, statistics: Statistics) -> Iterator[str]:
    rss, freedom = number(statistics.rss), solution.freedom
    start = f"n = {solution.gram.n}   R² = {number(statistics.r_squared)}"
    if solution.model.absolute:
        yield f"{start}   χ² = {rss}"
        if freedom:
            reduced = statistics.rss / freedom
            p = number(f_p_value(reduced, freedom, math.inf), 3)
            yield f"χ²/{freedom} = {number(reduced, 4)}   p of so large a χ² = {p}"
    else:
        yield f"{start}   S_y/x = {number(statistics.residual_sd)}   RSS = {rss}"
    slopes = len(solution.model.fitted) - (1 if solution.is_centred else 0)
    if slopes > 1 and freedom and statistics.rss:  # with one slope, F only repeats its t
        test = hypotheses.overall(solution)
        figures = [
            f"adjusted R² = {number(solution.adjusted_r_squared)}",
            f"F({test.extra_terms}, {test.degrees_of_freedom}) = {number(test.f_value, 4)}",
            f"p = {number(test.p_value, 3)}",
        ]
        if not math.isnan(aic := solution.aic):
            figures.append(f"AIC = {number(aic)}")
        yield "   ".join(figures)


def notes_on(model: Model) -> Iterator[str]:
    """What the columns are counted in, and how they became terms."""
    given, unit = model.given, UNITS.get(model.time_unit, model.time_unit)
    times = {"M": f"{unit} since 1970-01-01 UTC", "m": unit}
    for column, name in enumerate((*given.x_names, given.y_name)):
        if measure := times.get(given.clocks[column], given.unit(column)):
            yield printable(f"{name} is in {measure}.")
    for factor in model.factors:
        if factor.has_reference:
            yield printable(f"The terms of {factor.name} are relative to {factor.levels[0]}.")
    if model.formula:
        yield from map(printable, _formula_notes(model.formula, model.y_name))


def _formula_notes(formula: Formula, left: str) -> Iterator[str]:
    parts = zip((formula.left, *formula.terms, formula.offset), (left, *formula.texts), strict=True)
    if inexact := [text for part, text in parts if not formulas.is_polynomial(part)]:
        yield f"Rounded once to floats, before the exact fit: {', '.join(inexact)}."
    if formula.offset:
        yield f"R² and F describe {left} less the fixed term."
    if not isinstance(formula.left, str):
        yield f"The statistics are those of {left}; predictions are of {formula.given.y_name}."


def conventions(solution: Solution, method: str) -> Iterator[str]:
    """What one must know to read the coefficients and their statistics."""
    model, sandwich = solution.model, solution.sandwich
    yield from notes_on(model)
    if not solution.is_centred:
        yield "R² is uncentred, because there is no intercept."
    elif not (model.intercept or model.formula):
        yield "The columns hold their own constant, which is the intercept."
    if sandwich and sandwich.clusters:
        yield f"Standard errors allow for correlation within each of {sandwich.clusters} clusters."
    elif sandwich:
        yield f"Standard errors allow for unequal variances ({sandwich.errors.upper()})."
    if model.absolute:
        yield printable(
            f"Standard errors follow from the given σ of {model.y_name}, whatever the scatter."
        )
    elif model.weighted:
        yield "Weights multiply the squared residuals."
    if solution.variance is None:
        yield "There are only as many rows as coefficients, so no error can be estimated."
    if method != "exact":
        yield f'Solved in floats by method "{method}": digits may be wrong.'


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in rows]


def _html(title: str, rows: list[tuple[str, str, str, str, str]], notes: list[str]) -> str:
    head, *body = (
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for row, tag in zip(rows, ["th"] + ["td"] * (len(rows) - 1), strict=True)
    )
    footer = "<br>".join(escape(note).replace("   ", "&emsp;") for note in notes)
    return (
        f"<div><p><strong>{escape(title)}</strong></p><table><thead>{head}</thead>"
        f"<tbody>{''.join(body)}</tbody></table><p>{footer}</p></div>"
    )


def number(value: float, digits: int = DIGITS) -> str:
    return "undefined" if math.isnan(value) else f"{value:.{digits}g}"


def _decimal(value: Fraction) -> str:
    """A terminating decimal, in full."""
    context = Context(prec=value.numerator.bit_length() + value.denominator.bit_length())
    number = context.divide(Decimal(value.numerator), Decimal(value.denominator))
    return f"{number.normalize(context):{'f' if abs(number.adjusted()) < 20 else 'e'}}"
