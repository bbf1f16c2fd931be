"""What standard notation means where the notes do not define it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from derive.notes.meaning.environment import Abbreviation, Environment, Table, is_an_example
from derive.notes.meaning.symbols import SymbolTable
from derive.notes.read.formulas import read_formula
from derive.notes.read.nodes import (
    BAR,
    HAT,
    TWO,
    Add,
    Apply,
    Div,
    Dot,
    MomentOf,
    Mul,
    Name,
    Neg,
    Node,
    Numeral,
    Pow,
    Prime,
    Transpose,
    unhatted,
)
from derive.notes.read.parser import parse
from derive.notes.read.vocabulary import Lexicon

# In a statistic's formula, u and v stand for the two columns, d for the divisor, ν for the length.
_CO_SPREAD = r"\sum (u_i - \bar u)(v_i - \bar v)"
_MEAN = "the mean of {0}", r"\frac{\sum u_i}{d}"
_VARIANCE = "the variance of {0}", rf"\frac{{{_CO_SPREAD}}}{{d}}"
_COVARIANCE = "the covariance of {0} and {1}", _VARIANCE[1]
_SPREAD = "the sum of products of deviations of {0} and {1}", _VARIANCE[1]
_CORRELATION = (
    "the correlation of {0} and {1}",
    rf"\frac{{{_CO_SPREAD}}}{{\sqrt{{\sum (u_i - \bar u)^2}} \sqrt{{\sum (v_i - \bar v)^2}}}}",
)
_COLUMN = "([t-zT-Z])"
_STATISTICS = [
    (rf"([^\W\d_R]{HAT}?){BAR}(?:_[nN])?", _MEAN, "ν"),
    (f"μ{HAT}_{_COLUMN}", _MEAN, "ν"),
    (f"σ{HAT}_{_COLUMN}²", _VARIANCE, "ν ν-1 ν-2"),
    (f"σ{HAT}_{_COLUMN * 2}", _COVARIANCE, "ν ν-1 ν-2"),
    (f"s_{_COLUMN}²", _VARIANCE, "ν-1 ν"),
    (f"s_{_COLUMN * 2}", _COVARIANCE, "ν-1 ν 1"),
    (f"S_{_COLUMN}²", _VARIANCE, "ν-1 ν 1"),
    (f"S[SP]?_?{_COLUMN * 2}", _SPREAD, "1 ν-1 ν"),
    (f"(?:r|ρ{HAT})_{_COLUMN * 2}", _CORRELATION, "1"),
]
_BARE_COLUMN = re.compile(f"[xyzXYZe]{HAT}?")
_CO_DEVIATION = r"\sum ({0} - \overline{{({0})}})({1} - \overline{{({1})}})"
_UV, _UU, _VV = (_CO_DEVIATION.format(*pair) for pair in ("uv", "uu", "vv"))
_SAMPLE_FUNCTIONS = [
    (f"s?[Vv]ar{HAT}?", 1, rf"\frac{{{_UU}}}{{d}}"),
    (f"s?[Cc]ov{HAT}?", 2, rf"\frac{{{_UV}}}{{d}}"),
    (f"s?[Cc]orr?{HAT}?", 2, rf"\frac{{{_UV}}}{{\sqrt{{{_UU}}} \sqrt{{{_VV}}}}}"),
]

# The linear model: y is the response, x the predictor, and a and b are the fitted line's.
_SUMS = {
    r"\mathrm{RSS} \mathrm{SSE} \mathrm{SS}_{res} \mathrm{SS}^{res} \mathrm{SS}_E": (
        r"\sum (y_i - \hat y_i)^2"
    ),
    r"\mathrm{TSS} \mathrm{SST} \mathrm{SS}_{tot} \mathrm{SS}^{tot} \mathrm{SS}_T": (
        r"\sum (y_i - \bar y)^2"
    ),
    r"\mathrm{ESS} \mathrm{SSReg} \mathrm{RegSS} \mathrm{SSM} \mathrm{SS}_{reg}": (
        r"\sum (\hat y_i - \bar y)^2"
    ),
    r"R^2": r"1 - \frac{\sum (y_i - \hat y_i)^2}{\sum (y_i - \bar y)^2}",
    r"e_i \hat{e}_i \hat{u}_i \hat{ε}_i": r"y_i - \hat y_i",
}
_LINE = {
    "b": r"\frac{\sum (x_i - \bar x)(y_i - \bar y)}{\sum (x_i - \bar x)^2}",
    "a": r"\bar y - b \bar x",
    r"\hat{y}_i": "a + b x_i",
    "r": "r_{xy}",
}
_PROJECTION = "X (X^T X)^{-1} X^T"
_MATRICES = {
    "b": "(X^T X)^{-1} X^T y",
    r"\hat{y}": "X b",
    r"e \hat{e} \hat{u} \hat{ε}": r"y - \hat y",
    "H P": _PROJECTION,
    "M": f"I - {_PROJECTION}",
}
_OF_A_FIT = re.compile(f"[yYuε]{HAT}{BAR}?|e{HAT}?{BAR}?")
_OF_ANY_FIT = re.compile(f"{_OF_A_FIT.pattern}|[yY]{BAR}?|[nNkpij]|s?(?:Var|Cov|Corr?)")
_UNKNOWNS = tuple("xyXYβθγσΩΣ")
_FITS = "y" + HAT, "Y" + HAT
NORMAL_DENSITY = r"\frac{1}{\sqrt{2 π v}} \exp(-\frac{(u - m)^2}{2 v})"


class Statistic(NamedTuple):
    words: str
    formula: str
    columns: tuple[str, ...]
    divisors: list[str]


@cache
def statistic(key: str) -> Statistic | None:
    """The usual meaning of a name such as x̄, or of a square such as s_x²."""
    for pattern, (words, formula), divisors in _STATISTICS:
        if match := re.fullmatch(pattern, key + "_xy" if key == f"ρ{HAT}" else key):
            return Statistic(words, formula, (match.groups() * 2)[:2], divisors.split())
    return None


def sample_formula(function: str, count: int) -> str | None:
    """That of Var, Cov or Cor with so many operands, taken over the data."""
    fitting = (row for row in _SAMPLE_FUNCTIONS if row[1] == count)
    return next((formula for name, _, formula in fitting if re.fullmatch(name, function)), None)


def is_bare_column(name: Node) -> bool:
    return bool(_BARE_COLUMN.fullmatch(name.key))


def _is_no_column(name: Node) -> bool:
    return name.text != "1" if name.bold else bool(name.args) and name.text in "xyzXYZ"


def are_columns(operands: Sequence[Node]) -> bool:
    """Whether each formula has a column of data in it, without an index, as x + a has."""
    return all(
        any(is_bare_column(name) or name.key == "1" for name in operand.names)
        and not any(_is_no_column(name) for name in operand.names)
        and not operand.has(Transpose, Prime, MomentOf)
        for operand in operands
    )


@cache
def _parsed(text: str) -> Node:
    return parse(read_formula(text).tokens, Lexicon())


@cache
def filled(text: str, **letters: Node) -> Node:
    """A formula with other names for some of its letters. Their accents and subscripts stay."""

    def renamed(part: Node) -> Node | None:
        if not isinstance(part, Name) or part.text.rstrip(HAT + BAR) not in letters:
            return None
        new = letters[part.text[0]]
        if not isinstance(new, Name):
            return new
        return new.with_text(new.text + part.text[1:]).with_args(*part.args, *new.args)

    return _parsed(text).rewritten(renamed)


def divisor(text: str) -> Node:
    return _parsed(text)


def _entries(table: dict[str, str], **letters: Node) -> Iterator[Abbreviation]:
    for heads, body in table.items():
        for head in (filled(text, **letters) for text in heads.split()):
            is_square = isinstance(head, Pow) and head.second == TWO
            yield Abbreviation(
                head.first if is_square else head, filled(body, **letters), (), is_square
            )


def _fitted(coefficient: Node) -> Node:
    """β̂ for β. The b_0 and b_1 of a line are estimates as they stand."""
    if HAT in coefficient.text or coefficient.key in ("b_0", "b_1"):
        return coefficient
    return coefficient.with_text(coefficient.text + HAT)


def _is_of_a_line(entry: Abbreviation) -> bool:
    is_coefficient = entry.head.args and (HAT in entry.key or entry.head.text == "b")
    return bool(is_coefficient) or entry.key == "r" or entry.body.has(Div)


def linear_model(environment: Environment, response: Node, signal: Node) -> Table:
    """The usual names, once the notes have set up the model `response ≈ signal`."""
    y = Name(response.text[0])
    usual = dict(environment.regression)
    terms = signal.bare.args if isinstance(signal.bare, Add) else (signal.bare,)
    products = [term.args for term in terms if isinstance(term, Mul | Dot) and len(term.args) == 2]
    constants = [term for term in terms if isinstance(term, Name)]
    found = list(_entries(_SUMS, y=y))
    is_column = environment.symbols.is_index
    if len(terms) == 2 and len(products) == len(constants) == 1:
        b, x = products[0] if products[0][1].text[:1] in "xXtz" else products[0][::-1]
        if isinstance(b, Name) and isinstance(x, Name) and all(map(is_column, x.args)):
            a, x = _fitted(constants[0]), Name(x.text)
            found += _entries(_LINE, y=y, x=x, a=a, b=_fitted(b))
    elif len(terms) == len(products) == 1 and isinstance(b := products[0][1], Name):
        design = products[0][0]
        if isinstance(design, Transpose | Prime) and design.first.args:
            design = Name(design.first.text.upper())
        if isinstance(design, Name) and design.text.isupper() and not design.args:
            found += _entries(_MATRICES, y=y, X=design, b=_fitted(b))
            usual.pop(f"{y.text}{HAT}_i", None)
    else:  # Another model: the line's coefficients are not these.
        usual = {key: entry for key, entry in usual.items() if not _is_of_a_line(entry)}
    return usual | {entry.key: entry for entry in found}


def default_model() -> Table:
    """The usual names in notes that speak of least squares, before they show a model."""
    matrices = (entry for letter in "θβ" for entry in _entries(_MATRICES, b=Name(letter + HAT)))
    return {entry.key: entry for entry in (*matrices, *_entries(_SUMS))}


def default_line(names: set[str], symbols: SymbolTable) -> Table:
    """The usual names of a straight line, in a section that has two numbered coefficients."""
    if symbols.is_array(Name("X")):
        return {}
    x, y = (Name(symbols.column(letter)) for letter in "xy")
    for letter, fitted in (("β", "β" + HAT), ("θ", "θ" + HAT), ("b", "b")):
        digits = {key.partition("_")[2] for key in names if re.fullmatch(f"{letter}{HAT}?_.+", key)}
        has_column = not names.isdisjoint(["x_i", "X_i"])
        has_two = digits == {"1", "2"} and names.isdisjoint(["x_2", "X_2", "x_2i", "X_2i", "x_i2"])
        pair = "12" if has_two and has_column else "01"
        is_shown = f"{letter}{HAT}_{pair[1]}" in names or (has_column and digits == {*pair})
        if is_shown and digits <= {*pair}:
            a, b = (Name(fitted, Numeral(digit)) for digit in pair)
            return {entry.key: entry for entry in _entries(_LINE, x=x, y=y, a=a, b=b)}
    return {}


def projection(name: Node) -> Abbreviation | None:
    """P_Z and H_Z project on the columns of Z, P_1 on those of X_1, and M_Z off them."""
    found = re.fullmatch(r"[HPM]_(?:([XZW])([12]?)|([12]))", name.key)
    if not found:
        return None
    design = Name(found[1] or "X", *map(Numeral, found[2] or found[3] or "")).in_bold(name.bold)
    body = f"I - {_PROJECTION}" if name.text == "M" else _PROJECTION
    return Abbreviation(name, filled(body, X=design))


def leverage(name: Node, step: Node, environment: Environment) -> Abbreviation | None:
    """h_i, h_ii or h_ij: of the notes' own H, or else by the rows of X if the step has those."""
    if name.text != "h" or not 0 < len(name.args) < 3 or not {k.key for k in name.args} <= {*"ijt"}:
        return None
    indices = "i" * len(name.args) if name.first == name.args[-1] else "ij"
    has_rows = any(other.key == "x_i" for other in step.names)
    last = indices[-1]
    body = f"x_i^T (X^T X)^{{-1}} x_{last}" if has_rows else f"({_PROJECTION})_{{i{last}}}"
    if environment.definition(Name("H")):
        body = f"(H)_{{i{last}}}"
    return Abbreviation(name.with_args(*map(Name, indices)), filled(body))


def relabelled(name: Node, regression: Table) -> Abbreviation | None:
    """β̂_OLS and β^LS are β̂."""
    found = re.fullmatch(f"(?i)([βθwy]){HAT}?[_^]o?ls", name.key)
    usual = regression.get(found[1] + HAT) if found else None
    return usual and usual._replace(head=name)


def is_about_any_fit(names: set[Node], environment: Environment) -> bool:
    """Whether a step has only y, its fit and their sums, and the fit is with an intercept."""
    sums = {entry.head.key for entry in _entries(_SUMS)}
    is_fitted = any(_OF_A_FIT.fullmatch(name.text) or name.key in sums for name in names)
    are_all = all(_OF_ANY_FIT.fullmatch(name.text) or name.key in sums for name in names)
    is_plain = environment.has_intercept and "another fit" not in environment.mentions
    own = (a for a in environment.definitions.values() if a.section == environment.section)
    has_own_fit = any(a.head.text.lower() == "y" + HAT and HAT not in a.body.key for a in own)
    return bool(environment.regression) and is_fitted and are_all and is_plain and not has_own_fit


def with_any_fit(environment: Environment) -> Environment:
    """Every such fit is also the line fitted to one column, for ŷ itself will do as that column."""
    y = Name(environment.symbols.column("y"))
    line = _entries(_LINE, y=y, x=Name("ζ"), a=Name("a" + HAT), b=Name("b" + HAT))
    usual = {entry.key: entry for entry in (*line, *_entries(_SUMS, y=y))}
    kept = {
        key: entry
        for key, entry in environment.definitions.items()
        if entry.head.text[1:2].isalpha() or entry.is_square  # Sums of squares, and R².
        if not any(name.text in "xX" for name in entry.body.names)
    }
    return replace(environment, definitions=kept, noises={}, regression=usual)


def without_cases(environment: Environment) -> Environment:
    """Set aside the formulas for data and parameters, and those for an earlier plain fit.

    What holds for any y holds for the y of an example. A fit with a penalty or weights stays.
    """
    if not environment.regression:
        return environment
    is_plain = environment.has_intercept and "another fit" not in environment.mentions

    def is_a_case(entry: Abbreviation) -> bool:
        if entry.head.text in _UNKNOWNS:
            return True
        is_passing = entry.section < environment.section or is_an_example(entry)
        is_of_data = all(name.text[0] in "xyXYnNβθb" for name in entry.body.names)
        is_usual = environment.find(environment.regression, entry.head) or entry.head.text in _FITS
        if is_passing and is_plain and leverage(entry.head, entry.body, environment):
            return True
        return bool(is_plain and is_usual and is_passing and is_of_data)

    def is_a_past_null_model(model: Abbreviation) -> bool:
        is_constant = len(model.body.names) == 2 and model.body.first.text == "β"
        return is_constant and model.section < environment.section

    definitions = {k: a for k, a in environment.definitions.items() if not is_a_case(a)}
    models = {
        key: model
        for key, model in environment.models.items()
        if not (model.body.has(Apply) or is_an_example(model) or is_a_past_null_model(model))
    }
    return replace(environment, definitions=definitions, models=models, listings={})


def usual_model(regression: Table, response: Node) -> Abbreviation | None:
    """y = Xβ + ε or y_i = α + βx_i + ε_i, from the usual formula for ŷ."""
    index = (Name("i"),) if response.args else ()
    keys = (Name(letter + HAT, *index).key for letter in (response.text, response.text.swapcase()))
    fitted = next(filter(None, map(regression.get, keys)), None)
    if fitted is None or response.text not in "yY" or response.args[1:]:
        return None
    signal = fitted.body.rewritten(lambda part: unhatted(part) if isinstance(part, Name) else None)
    return Abbreviation(Name(response.text, *index), Add(signal, Name("ε", *index)))


def usual_error(regression: Table, error: Node) -> Abbreviation | None:
    """ε = y - Xβ, or its entry."""
    models = (usual_model(regression, error.with_text(letter)) for letter in "yY")
    model = next(filter(None, models), None) if error.text == "ε" else None
    return model and Abbreviation(model.body.second, Add(model.head, Neg(model.body.first)))
