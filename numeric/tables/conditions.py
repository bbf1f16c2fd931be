"""Row filters such as `60 <= t_out <= 70 and region == north`. They are parsed, never evaluated."""

import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from numeric.errors import FitError
from numeric.tables.spelling import Status, kind

OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_SYNONYMS = {"=": "==", "<>": "!=", "≤": "<=", "≥": ">=", "≠": "!="}
_TOKEN = r"""(?xi) \s* (?: (?P<join> (?:and|or)(?=\s) | &&? | \|\|? ) | (?P<sign> [<>=!≤≥≠]+ )
    | (?P<quote>["'`]) (?P<quoted>.*?) (?P=quote)
    | (?P<bare> [^<>=!≤≥≠&|]+? ) (?= \s*(?:[<>=!≤≥≠&|]|$) | \s+(?:and|or)\s ) | (?P<other>.) )"""


class Condition(NamedTuple):
    column: str
    sign: str
    value: str


def parse(text: str) -> Iterator[Condition]:
    """The comparisons that must all hold.

    >>> [tuple(condition) for condition in parse("60 < t out and site = 'R and D'")]
    [('t out', '>', '60'), ('site', '==', 'R and D')]
    """
    chains: list[list[str]] = [[]]
    is_valid = True
    for token in re.finditer(_TOKEN, " ".join(text.split())):
        if token["join"]:
            is_valid &= token["join"][0] in "aA&"
            chains.append([])
            continue
        is_valid &= not token["other"] and bool(token["sign"]) == (len(chains[-1]) % 2 == 1)
        sign = _SYNONYMS.get(token["sign"], token["sign"])
        chains[-1].append(sign or token["bare"] or token["quoted"])
    for chain in chains:
        if not (is_valid and len(chain) in (3, 5) and set(chain[1::2]) <= set(OPERATORS)):
            raise FitError(
                f"cannot read --where {text!r}; write comparisons joined by 'and', "
                'such as "60 <= t_out <= 70 and region == north"'
            )
        left, sign, right = chain[:3]
        if len(chain) == 5 or kind(left) == Status.VALUE != kind(right):
            left, sign, right = right, sign.translate(str.maketrans("<>", "><")), left
        yield Condition(left, sign, right)
        if len(chain) == 5:
            yield Condition(*chain[2:])
