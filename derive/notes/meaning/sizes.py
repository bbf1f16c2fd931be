"""The sizes of arrays, as sums of letters, and what follows from saying that two are equal."""

from collections import Counter
from itertools import count

from derive.notes.read.nodes import ONE, Add, Mul, Neg, Node, Numeral

# Each term with its multiple. A term is ONE, a tree that the notes wrote, or an unknown's number.
Size = frozenset[tuple[Node | int, int]]
UNIT: Size = frozenset({(ONE, 1)})


def combined(*multiples: tuple[int, Size]) -> Size:
    total: Counter[Node | int] = Counter()
    for factor, size in multiples:
        for term, multiple in size:
            total[term] += factor * multiple
    return frozenset(item for item in total.items() if item[1])


def size_of(node: Node) -> Size:
    match node.bare:
        case Numeral(digits) if digits.isdecimal():
            return combined((int(digits), UNIT))
        case Neg(inner):
            return combined((-1, size_of(inner)))
        case Add() as total:
            return combined(*((1, size_of(term)) for term in total.args))
        case Mul(Numeral(digits), factor) as both if digits.isdecimal() and len(both.args) == 2:
            return combined((int(digits), size_of(factor)))
    return frozenset({(node.bare.in_bold(False), 1)})


def length(low: Node, high: Node) -> Size:
    return combined((1, size_of(high)), (-1, size_of(low)), (1, UNIT))


def is_known(size: Size) -> bool:
    return not any(isinstance(term, int) for term, _ in size)


def is_number(size: Size) -> bool:
    return all(term == ONE for term, _ in size)


def spelt(size: Size) -> str:
    parts = []
    for term, multiple in sorted(size, key=lambda item: (item[0] == ONE, str(item[0]))):
        letter = "?" if isinstance(term, int) else term.key
        factor = {1: "", -1: "-"}.get(multiple, str(multiple))
        parts.append(str(multiple) if term == ONE else factor + letter)
    return "+".join(parts).replace("+-", "-") or "0"


class SizeSolver:
    def __init__(self) -> None:
        self.solved: dict[int, Size] = {}
        self.apart: list[tuple[Size, Size]] = []  # Pairs that must not become equal.
        self.serials = count()

    def unknown(self) -> Size:
        return frozenset({(next(self.serials), 1)})

    def value(self, size: Size) -> Size:
        if not any(isinstance(term, int) and term in self.solved for term, _ in size):
            return size
        parts = (
            (
                k,
                self.value(self.solved[t])
                if isinstance(t, int) and t in self.solved
                else frozenset({(t, 1)}),
            )
            for t, k in size
        )
        return combined(*parts)

    def is_unit(self, size: Size) -> bool:
        return self.value(size) == UNIT

    def equate(self, first: Size, second: Size) -> bool:
        """Make two sizes equal, and say whether that could be done."""
        first, second = self.value(first), self.value(second)
        if first == second:
            return True
        gap = combined((1, first), (-1, second))
        unknowns = [(t, k) for t, k in gap if isinstance(t, int) and abs(k) == 1]
        if not unknowns:
            return False
        term, sign = max(unknowns)
        value = combined((-sign, gap - {(term, sign)}))
        if all(multiple < 0 for _, multiple in value):
            return False
        self.solved[term] = value
        if any(self.value(a) == self.value(b) for a, b in self.apart):
            del self.solved[term]
            return False
        return True
