"""Find the names that must be unfolded to get from one side of a step to the other.

Unfolding every name brings in formulas from all over a book, and one that no longer applies spoils
the rest. So a name that both sides have stays as it is.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from derive.notes.meaning.symbols import SymbolTable
from derive.notes.read.nodes import Node

MAX_ROUNDS = 5
Parts = Callable[[Node], Sequence[Node]]  # The names in the formula of a name.


def stem(name: Node, symbols: SymbolTable) -> str:
    """One key for an array and its entries."""
    return symbols.family(name).replace("•", "").removesuffix("_")


class Trade:
    def __init__(self, parts: Parts, symbols: SymbolTable) -> None:
        self.parts, self.symbols = cache(parts), symbols

    def stems(self, names: Iterable[Node]) -> set[str]:
        return {stem(name, self.symbols) for name in names}

    def below(self, names: Iterable[Node]) -> set[Node]:
        """The names in the formulas of these, at any depth."""
        pending, found = list(names), set[Node]()
        while pending:
            new = set(self.parts(pending.pop())) - found
            found |= new
            pending += new
        return found

    def data(self, names: Iterable[Node]) -> set[str]:
        """Stems, with one for Y and y, and without the number of data."""
        return {key.lower() if key in "XY" else key for key in self.stems(names)} - {"n", "N"}

    def lists_its_entries(self, whole: Node) -> bool:
        return stem(whole, self.symbols) in self.stems(self.parts(whole))

    def leading_across(self, side: set[Node], other: set[Node]) -> set[Node]:
        """The names that only this side has, and whose formulas meet the other side's."""
        shared, goals = self.stems(other), self.data(other | self.below(other))
        listed = {n for n in side - other if not n.args[1:] and self.lists_its_entries(n)}
        alone = (name for name in side if name in listed or stem(name, self.symbols) not in shared)
        return {
            name
            for name in alone
            if self.parts(name) and (not goals or goals & self.data(self.below([name])))
        }

    def opened(self, left: set[Node], right: set[Node]) -> set[str]:
        """The stems to unfold. In each round, a name waits for those that are defined by it."""
        opened: set[str] = set()
        for _ in range(MAX_ROUNDS):
            traded = self.leading_across(left, right) | self.leading_across(right, left)
            inner = self.stems(self.below(traded))
            highest = {n for n in traded if stem(n, self.symbols) not in inner} or traded
            opened |= self.stems(highest)
            left, right = (
                (side - highest).union(*map(self.parts, side & highest)) for side in (left, right)
            )
        return opened
