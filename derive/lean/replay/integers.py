"""Linear facts about indices and sizes: enough to know when Lean's `omega` will prove one."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

from derive.lean.syntax import FIRST, WHOLE, Tree, number

Linear: TypeAlias = Mapping[Tree, int | Fraction]  # The constant is the factor of 1.
MAX_INEQUALITIES = 5  # added up in one argument


def _combined(first: Linear, scale: int | Fraction, second: Linear) -> Linear:
    terms = {part: first.get(part, 0) + scale * second.get(part, 0) for part in {**first, **second}}
    return {part: factor for part, factor in terms.items() if factor}


def linear(tree: Tree) -> Linear:
    parts = [*map(linear, tree.args)] if tree.op in ("+", "-", "neg", "*") else []
    match tree.op:
        case "number":
            return _combined({}, tree.number, {FIRST: 1})
        case "+" | "-":
            return _combined(parts[0], 1 if tree.op == "+" else -1, parts[1])
        case "neg":
            return _combined({}, -1, parts[0])
        case "*":
            for constant, other in (parts, parts[::-1]):
                if {*constant} <= {FIRST}:
                    return _combined({}, constant.get(FIRST, 0), other)
    return {tree: 1}


def offset(tree: Tree) -> int:
    return int(linear(tree).get(FIRST, 0))


def constant(tree: Tree) -> int | None:
    return offset(tree) if {*linear(tree)} <= {FIRST} else None


def plain(tree: Tree, shift: int = 0) -> Tree:
    """One spelling for all that are equal."""
    terms = _combined(linear(tree), shift, {FIRST: 1})
    total = None
    for part in sorted(terms, key=lambda part: (terms[part] < 0, part == FIRST, repr(part))):
        size = number(abs(int(terms[part])), WHOLE)
        term = size if part == FIRST else part if size == FIRST else size * part
        if total is None:
            total = term if terms[part] > 0 else -term
        else:
            total = total + term if terms[part] > 0 else total - term
    return total or number(0, WHOLE)


class Integers:
    def __init__(self) -> None:
        self.gaps: list[Tree] = []  # They are not negative.
        self._apart: list[Tree] = []

    def assume(self, relation: Tree) -> None:
        low, high = relation.args
        if relation.op == "≠":
            self._apart += [plain(high - low), plain(low - high)]
        else:
            self.gaps.append(plain(high - low, -1 if relation.op == "<" else 0))
        if relation.op == "=":
            self.gaps.append(plain(low - high))

    def ascend(self, *trees: Tree) -> bool:
        """Whether each is at most the next."""
        indices = sorted({v for tree in trees for v in tree.locals if v.args}, key=repr)
        ranges = (gap for v in indices for gap in (v - v.args[0], v.args[1] - v))
        known = [*map(linear, [*ranges, *self.gaps])]
        gaps = (linear(high - low) for low, high in pairwise(trees))
        return all(_follows(gap, known, MAX_INEQUALITIES) for gap in gaps)

    def differ(self, a: Tree, b: Tree) -> bool:
        is_stated = plain(a - b) in self._apart
        return is_stated or self.ascend(a + FIRST, b) or self.ascend(b + FIRST, a)


def _follows(gap: Linear, known: list[Linear], depth: int) -> bool:
    part = next((part for part in gap if part != FIRST), None)
    if part is None:
        return gap.get(FIRST, 0) >= 0
    scales = ((Fraction(gap[part], each[part]), each) for each in known if part in each)
    return depth > 0 and any(
        scale > 0 and _follows(_combined(gap, -scale, each), known, depth - 1)
        for scale, each in scales
    )
