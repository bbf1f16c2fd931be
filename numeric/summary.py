"""A fit as people read it, in a terminal or a notebook."""

import math
from decimal import Context, Decimal
from fractions import Fraction
from html import escape
from typing import NamedTuple

from numeric.columns import nearest, rational
from numeric.curve import Curve
from numeric.solvers.row import Statistics
from numeric.student import p_value
from numeric.text import printable

UNITS = {"W": "weeks", "D": "days", "h": "hours", "m": "minutes", "s": "seconds"}
HEADER = ("term", "coefficient", "std. error", "t", "p")
DIGITS = 7
MAX_CANCELLATION = 1000  # past this, too few of the printed digits would survive


class Terms(NamedTuple):
    names: tuple[str, ...]
    coef: list[float]
    stderr: list[float]


class Summary(str):
    """Plain text that shows as a table in Jupyter."""

    html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def shown_terms(curve: Curve, raw: Terms) -> Terms:
    """The raw terms or, if they cancel too much to be printed, those in powers of x − centre."""
    solution, model = curve.solution, curve.model
    gram, beta = solution.gram, solution.beta.entries()
    largest = max(b**2 * gram[i, i] for b, i in zip(beta, model.fitted, strict=True))
    if largest <= MAX_CANCELLATION**2 * gram[-1, -1] or not any(curve.centres):
        return raw
    names = [
        f"({name} {'-' if centre > 0 else '+'} {_decimal(abs(centre))})" if centre else name
        for name, centre in zip(model.x_names, curve.centres, strict=True)
    ]
    units = [rational(unit) for unit in (1, *(curve.units[j] ** k for j, k in model.powers))]
    return Terms(
        model.term_names(names),
        [nearest(b / unit) for b, unit in zip(curve.beta.entries(), units, strict=True)],
        [solution.deviation(curve.inverse[i, i] / unit**2) for i, unit in enumerate(units)],
    )


def equation(curve: Curve, terms: Terms) -> str:
    factors = [f" {name}" for name in terms.names]
    if curve.model.intercept:
        factors[0] = ""
    right = " ".join(
        f"{'-' if b < 0 else '+'} {abs(b):.{DIGITS}g}{factor}"
        for b, factor in zip(terms.coef, factors, strict=True)
    )
    sign = "-" if right.startswith("-") else ""
    return printable(f"{curve.model.y_name} = {sign}{right[2:]}")


def summarise(curve: Curve, raw: Terms, statistics: Statistics, method: str) -> Summary:
    """The equation, a table of its terms, the statistics, and the conventions that apply."""
    model, freedom = curve.model, curve.solution.freedom
    terms = shown_terms(curve, raw)
    rows = [HEADER]
    for name, coef, error in zip(*terms, strict=True):
        t = coef / error if error else coef * math.inf
        p = _number(p_value(t, freedom), 3)
        rows.append((printable(name), _number(coef), _number(error), _number(t, 4), p))
    rss, residual_sd, r_squared = map(
        _number, (statistics.rss, statistics.residual_sd, statistics.r_squared)
    )
    notes = [
        f"n = {curve.solution.gram.n}   R² = {r_squared}   S_y/x = {residual_sd}   RSS = {rss}"
    ]
    unit = UNITS.get(model.time_unit, model.time_unit)
    times = {"M": f"{unit} since 1970-01-01 UTC", "m": unit}
    for column, name in enumerate((*model.x_names, model.y_name)):
        if measure := times.get(model.clocks[column], model.unit(column)):
            notes.append(printable(f"{name} is in {measure}."))
    conventions = {
        "Shown centred, because the raw coefficients cancel and would mislead.": terms is not raw,
        "R² is uncentred, because there is no intercept.": not model.intercept,
        "Weights multiply the squared residuals.": model.weighted,
        "There are only as many rows as coefficients, so no error can be estimated.": not freedom,
        f'Solved in floats by method "{method}": digits may be wrong.': method != "exact",
    }
    notes += [note for note, applies in conventions.items() if applies]
    title = equation(curve, terms)
    summary = Summary("\n".join([title, "", *_aligned(rows), "", *notes]))
    summary.html = _html(title, rows, notes)
    return summary


def _aligned(rows: list[tuple[str, str, str, str, str]]) -> list[str]:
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


def _number(value: float, digits: int = DIGITS) -> str:
    return "undefined" if math.isnan(value) else f"{value:.{digits}g}"


def _decimal(value: Fraction) -> str:
    """A terminating decimal, in full."""
    context = Context(prec=value.numerator.bit_length() + value.denominator.bit_length())
    number = context.divide(Decimal(value.numerator), Decimal(value.denominator))
    return f"{number.normalize(context):{'f' if abs(number.adjusted()) < 20 else 'e'}}"
