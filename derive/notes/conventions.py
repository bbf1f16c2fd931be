"""What standard notation means where the notes do not define it."""

import re
from functools import cache
from typing import NamedTuple

from derive.notes.parser import parse
from derive.notes.syntax import Tree
from derive.notes.tokens import Tokenizer

# In a formula, @ and ! stand for the two columns, and ? for the divisor.
_CO_SPREAD = r"\sum (@_i - \bar @)(!_i - \bar !)"
_COVARIANCE = rf"\frac{{{_CO_SPREAD}}}{{?}}"
_CORRELATION = (
    rf"\frac{{{_CO_SPREAD}}}{{\sqrt{{\sum (@_i - \bar @)^2}} \sqrt{{\sum (!_i - \bar !)^2}}}}"
)
_A, _B = r"(?P<a>[^\W\d_]\u0302?)", r"(?P<b>[^\W\d_]\u0302?)"
_X, _Y = "(?P<a>[t-zT-Z])", "(?P<b>[t-zT-Z])"
_TABLE = [
    (f"{_A}\u0304|(?P<c>[^\\W\\d_])\u0302\u0304", r"\frac{\sum @_i}{?}", ["n"]),
    (f"μ\u0302_{_X}", r"\frac{\sum @_i}{?}", ["n"]),
    (f"σ\u0302_{_X}\\^2|σ\u0302_{_X.replace('<a>', '<c>')}{_Y}", _COVARIANCE, ["n", "n-1", "n-2"]),
    (f"s_{_X}\\^2", _COVARIANCE, ["n-1", "n"]),
    (f"S_{_X}\\^2", _COVARIANCE, ["n-1", "n", "1"]),
    (f"s_{_X}{_Y}", _COVARIANCE, ["n-1", "n", "1"]),
    (f"(?:SS?|SP)_{_X}{_Y}", _COVARIANCE, ["1", "n-1", "n"]),
    (f"S{_X}{_Y}", _COVARIANCE, ["1"]),
    (f"(?:r|ρ\u0302)_{_X}{_Y}|ρ\u0302", _CORRELATION, ["1"]),
]


class Convention(NamedTuple):
    formula: str
    columns: tuple[str, str]
    divisors: list[str]


@cache
def convention(key: str) -> Convention | None:
    """The default meaning of a name, or of its square if the key ends in ^2."""
    for pattern, formula, divisors in _TABLE:
        if match := re.fullmatch(pattern, key):
            groups = match.groupdict()
            first = groups["a"] or groups.get("c") or "x"
            first += "\u0302" * key.endswith("\u0302\u0304") * (len(first) == 1)
            second = groups.get("b") or ("y" if formula == _CORRELATION else first)
            return Convention(formula, (first, second), divisors)
    return None


@cache
def meaning(formula: str, first: str, second: str, divisor: str) -> Tree:
    """A convention's tree. The name `n` in it is the number of terms in the columns."""
    text = formula.replace("@", f"{{{first}}}").replace("!", f"{{{second}}}").replace("?", divisor)
    return parse(Tokenizer()(text))
