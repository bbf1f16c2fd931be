"""Read a formula by two cases as one formula, with a weight that is 1 in the first case."""

import re
from collections.abc import Callable, Sequence

from derive.notes.read.cursor import at_top, cut
from derive.notes.read.nodes import (
    INDICES,
    ONE,
    TWO,
    Add,
    Bracket,
    Builtin,
    Div,
    Mul,
    Name,
    Neg,
    Node,
    Relation,
)
from derive.notes.read.tokens import Token, Tokens, Unreadable, spell, split

_FILLER = re.compile(r"(?i)\W*(?:if|for|when)?\W*")
_OTHERWISE = re.compile(r"(?i)\W*(?:otherwise|else)\W*")
_OPPOSITES = {"=": "≠", "≠": "=", "<": "≥>", "≤": ">", ">": "≤<", "≥": "<"}
_UNCLEAR = "cannot tell that these cases are two opposites"

Parse = Callable[[Sequence[Token]], Node]


def _case(row: Tokens, parse: Parse) -> tuple[Node, Node | None]:
    """A value, and its condition unless that is "otherwise"."""
    gaps = at_top(row, "&", ",", r"\quad", r"\text", ";", ".")
    pieces = [piece for piece in cut(row, gaps) if piece]
    said = " ".join(spell(row[at].args[0]) for at in gaps if row[at].args)
    if len(pieces) == 1 and _OTHERWISE.fullmatch(said):
        return parse(pieces[0]), None
    signs = at_top(pieces[-1], *_OPPOSITES) if pieces else []
    if len(pieces) != 2 or len(signs) != 1 or not _FILLER.fullmatch(said):
        raise Unreadable(_UNCLEAR)
    sides = map(parse, cut(pieces[1], signs))
    return parse(pieces[0]), Relation(pieces[1][signs[0]].text, *sides)


def _weight(condition: Node) -> Node:
    """1 where a condition holds, and 0 where it fails. An inequality has none at its edge."""
    left, right = condition.args
    if condition.text in "=≠":
        if not {left.key, right.key} <= INDICES:
            raise Unreadable(_UNCLEAR)
        delta = Name("δ", left, right)
        return delta if condition.text == "=" else Bracket(Add(ONE, Neg(delta)))
    high, low = (left, right) if condition.text in ">≥" else (right, left)
    gap = Bracket(Add(high, Neg(Bracket(low))))
    return Div(Add(ONE, Div(gap, Builtin("abs", gap))), TWO)


def by_cases(tokens: Tokens, parse: Parse) -> Node:
    rows = [row for row in split(tokens, "\\\\") if row]
    if len(rows) != 2:
        raise Unreadable(_UNCLEAR)
    (value, condition), (other, opposite) = (_case(row, parse) for row in rows)
    if condition is None or (
        opposite
        and (opposite.args != condition.args or opposite.text not in _OPPOSITES[condition.text])
    ):
        raise Unreadable(_UNCLEAR)
    extra = Bracket(Add(value, Neg(Bracket(other))))
    return Bracket(Add(Bracket(other), Mul(_weight(condition), extra)))
