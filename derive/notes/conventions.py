"""What standard notation means where the notes do not define it."""

import re
from functools import cache
from typing import NamedTuple

from derive.notes.parser import parse
from derive.notes.read.formulas import read_formula
from derive.notes.syntax import BAR, HAT, Tree

# In a formula, @ and ! stand for the two columns, ? for the divisor, and ν for their length.
_MEAN = "the mean of @", r"\frac{\sum @_i}{?}"
_CO_SPREAD = r"\sum (@_i - \bar @)(!_i - \bar !)"
_VARIANCE = "the variance of @", rf"\frac{{{_CO_SPREAD}}}{{?}}"
_COVARIANCE = "the covariance of @ and !", _VARIANCE[1]
_CORRELATION = (
    "the correlation of @ and !",
    rf"\frac{{{_CO_SPREAD}}}{{\sqrt{{\sum (@_i - \bar @)^2}} \sqrt{{\sum (!_i - \bar !)^2}}}}",
)
_COLUMN = "([t-zT-Z])"
_TABLE = [
    (rf"([^\W\d_]{HAT}?){BAR}", _MEAN, "ν"),
    (f"μ{HAT}_{_COLUMN}", _MEAN, "ν"),
    (rf"σ{HAT}_{_COLUMN}\^2", _VARIANCE, "ν ν-1 ν-2"),
    (f"σ{HAT}_{_COLUMN * 2}", _COVARIANCE, "ν ν-1 ν-2"),
    (rf"s_{_COLUMN}\^2", _VARIANCE, "ν-1 ν"),
    (f"s_{_COLUMN * 2}", _COVARIANCE, "ν-1 ν 1"),
    (rf"S_{_COLUMN}\^2", _VARIANCE, "ν-1 ν 1"),
    (f"S[SP]?_?{_COLUMN * 2}", _COVARIANCE, "1 ν-1 ν"),
    (f"(?:r|ρ{HAT})_{_COLUMN * 2}", _CORRELATION, "1"),
]


class Convention(NamedTuple):
    words: str
    formula: str
    columns: tuple[str, ...]
    divisors: list[str]


@cache
def convention(key: str) -> Convention | None:
    """The default meaning of a name, or of its square if the key ends in ^2."""
    for pattern, (words, formula), divisors in _TABLE:
        if match := re.fullmatch(pattern, key + "_xy" * (key == f"ρ{HAT}")):
            return Convention(words, formula, (match.groups() * 2)[:2], divisors.split())
    return None


@cache
def meaning(formula: str, first: str, second: str, divisor: str) -> Tree:
    text = formula.replace("@", f"{{{first}}}").replace("!", f"{{{second}}}").replace("?", divisor)
    return parse(read_formula(text).tokens)
