"""Worked arithmetic, which is right if it is right to the digits shown."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Literal

import sympy as sp

from derive.kernel.terms import Term
from derive.notes.meaning.choices import Choices
from derive.notes.meaning.lowering import TermBuilder
from derive.notes.meaning.shapes import Shapes
from derive.notes.meaning.symbols import SymbolTable
from derive.notes.read.nodes import Add, Node, Numeral, Pow, Unfolded

DIGITS = 50


def _value(tree: Node) -> Term | None:
    plain = tree.rewritten(_opened)
    value = sp.N(TermBuilder([plain], Shapes({}, SymbolTable(), Choices({})))(plain), DIGITS)
    return value if value.is_real and value.is_Number else None


def _opened(part: Node) -> Node | None:
    return part.first.rewritten(_opened) if isinstance(part, Unfolded) else None


def _unit(numeral: Node) -> str:
    """One in the last place shown."""
    return f"{Decimal(10) ** -len(numeral.text.partition('.')[2]):f}"


def _nudged(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Each number but the exponents, and the tree with that number one unit larger."""
    if isinstance(tree, Numeral):
        yield tree, Add(tree, Numeral(_unit(tree)))
    for at, arg in enumerate(tree.args[:1] if isinstance(tree, Pow) else tree.args):
        for numeral, part in _nudged(arg):
            yield numeral, tree.with_args(*tree.args[:at], part, *tree.args[at + 1 :])


def agreement(lhs: Node, rhs: Node, is_approximate: bool) -> Literal["shown", "near", "far"] | None:
    """How well two numbers agree, or None if a side is no number.

    They agree to the digits `shown` if rounding the decimals that are new on the right accounts for
    the gap, to first order. They are `near` if one unit in the last place of every number does.
    """
    left, right = _value(lhs), _value(rhs)
    if left is None or right is None:
        return None
    old = set(lhs.walk())
    shown = near = sp.S.Zero
    for side, value in ((lhs, left), (rhs, right)):
        for numeral, nudged in _nudged(side):
            moved = _value(nudged)
            change = abs(value) if moved is None else abs(moved - value)
            is_rounded = "." in numeral.text or isinstance(side, Numeral)
            if is_rounded or len(numeral.text) > 2:
                near += change
            if (
                side is rhs
                and numeral not in old
                and ("." in numeral.text or (is_rounded and is_approximate))
            ):
                shown += change / 2
    gap = abs(left - right) * (1 - sp.Rational(1, 10 ** (DIGITS // 2)))  # So that a tie counts.
    return "shown" if gap <= shown else "near" if gap <= near else "far"
