"""Equations between matrices, as sums of words in letters that do not commute.

As for numbers, the gap is rewritten to nothing, and the rewrites are the certificate.
"""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import combinations, count
from typing import NamedTuple, TypeAlias

from derive.errors import ExportError
from derive.kernel.field import Poly, Ratio
from derive.lean.replay.functions import FunctionReplay
from derive.lean.replay.proof import Have, Proof
from derive.lean.replay.ring import equation
from derive.lean.syntax import FIRST, ONE, ZERO, Tree, call, identity, multiplied, zero

Word: TypeAlias = tuple[Tree, ...]  # The empty word is the identity.
Sum: TypeAlias = dict[Word, Poly]

MAX_REWRITES = 5_000
MAX_OVERLAPS = 60  # tried for one assumed equation


class Rewrite(NamedTuple):
    """scale × before × (the gap of an equation) × after."""

    scale: Poly
    before: Word
    equation: Have
    after: Word


def flipped(word: Word) -> Word:
    return tuple(letter.args[0] if letter.op == "ᵀ" else letter.T for letter in reversed(word))


def spelled(word: Word, size: Tree) -> Tree:
    return multiplied([*word]) if word else identity(size)


def transposed(fact: Have) -> Have:
    return equation(fact.left.T, fact.right.T, "congrArg transpose", fact)


def gathered(terms: Iterable[tuple[Word, Poly]]) -> Sum:
    total: Sum = {}
    for word, c in terms:
        total[word] = total[word] + c if word in total else c
    return {word: c for word, c in total.items() if c}


class WordReplay(FunctionReplay):
    def __init__(
        self, capacity: int, definitions: Mapping[str, Tree], folded: Collection[str]
    ) -> None:
        super().__init__(capacity, definitions, folded)
        self.letters: dict[Tree, Have | None] = {}  # What each can be replaced by.
        self._patterns: dict[Word, Have] = {}
        self._expanded: dict[Tree, Sum] = {}
        self._order: dict[Tree, int] = {}
        self._one = self.field.one.num

    @abstractmethod
    def _letter_rule(self, letter: Tree) -> Have | None: ...

    def letter_rule(self, letter: Tree) -> Have | None:
        if letter not in self.letters:
            self.letters[letter] = None
            if letter.op != "ᵀ":
                self.letters[letter] = self._letter_rule(letter)
            elif plain := self.letter_rule(letter.args[0]):
                self.letters[letter] = transposed(plain)
        return self.letters[letter]

    def rank(self, word: Word) -> tuple[int, list[int]]:
        return len(word), [self._order[letter] for letter in word]

    def expanded(self, m: Tree) -> Sum:
        if m not in self._expanded:
            self._expanded[m] = gathered(self._terms(m))
        return self._expanded[m]

    def _terms(self, m: Tree) -> Iterable[tuple[Word, Poly]]:
        if m.op in ("I", "zeros"):
            return [((), self._one)] if m.op == "I" else []
        if m.op not in ("+", "-", "*", "•", "ᵀ"):
            self._order[m], self._order[m.T] = len(self._order), len(self._order) + 1
            return [((m,), self._one)]
        first = self.expanded(m.args[0]).items() if m.op != "•" else ()
        last = self.expanded(m.args[-1]).items()
        match m.op:
            case "ᵀ":
                return ((flipped(word), c) for word, c in last)
            case "•":
                return ((word, self.polynomial(m.args[0]) * c) for word, c in last)
            case "*":
                return ((u + v, c * d) for u, c in first for v, d in last)
        return [*first, *((word, c if m.op == "+" else -c) for word, c in last)]

    def matrix(self, terms: Sum, shape: tuple[Tree, Tree]) -> Tree:
        total = zero(shape)
        for word, c in terms.items():
            total = self.written(c) * spelled(word, shape[0]) + total
        return total

    def _change(self, rewrite: Rewrite) -> Iterator[tuple[Word, Poly]]:
        scale, before, fact, after = rewrite
        gap = self.expanded(fact.left - fact.right)
        return ((before + word + after, scale * c) for word, c in gap.items())

    def _less(self, terms: Sum, rewrites: Iterable[Rewrite]) -> Sum:
        changes = ((word, -c) for rewrite in rewrites for word, c in self._change(rewrite))
        return gathered([*terms.items(), *changes])

    def _rewrite(self, word: Word, c: Poly, whole: bool) -> Rewrite | None:
        for k, letter in enumerate(word):
            if fact := self.letter_rule(letter):
                return Rewrite(c, word[:k], fact, word[k + 1 :])
        spans = sorted(combinations(range(len(word) + 1), 2), key=lambda span: span[1] - span[0])
        for start, end in spans:
            if fact := self._patterns.get(word[start:end]):
                return Rewrite(c, word[:start], fact, word[end:])
        for start, end in spans if whole else spans[:-1]:
            if word[start].shape[0] == FIRST == word[end - 1].shape[1]:
                part = spelled(word[start:end], FIRST)
                fact = equation(part, call("tr", part) * identity(FIRST), "as_number")
                return Rewrite(c, word[:start], fact, word[end:])
        return None

    def rewritten(self, terms: Sum, whole: bool = True) -> tuple[Sum, list[Rewrite]]:
        """As far as the rules go. A 1×1 word becomes a number, unless it is all and not `whole`."""
        rewrites, done = list[Rewrite](), set[Word]()
        while pending := [word for word in terms if word not in done]:
            word = max(pending, key=self.rank)
            if not (rewrite := self._rewrite(word, terms[word], whole)):
                done.add(word)
            elif len(rewrites) > MAX_REWRITES:
                raise ExportError(f"a step takes more than {MAX_REWRITES:,} rewrites of matrices")
            else:
                rewrites.append(rewrite)
                terms = self._less(terms, [rewrite])
        return terms, rewrites

    def _significant(self, terms: Sum) -> Sum:
        return {word: c for word, c in terms.items() if not self.is_zero(Ratio.of(c))}

    def normal(self, m: Tree, whole: bool = True) -> Sum:
        return self._significant(self.rewritten(self.expanded(m), whole)[0])

    def certified(self, left: Tree, right: Tree, rewrites: list[Rewrite]) -> Have | None:
        """The equation, if the rewrites leave only words whose coefficients are zero."""
        (rows, cols), steps = left.shape, list[Proof]()
        for c, before, fact, after in rewrites:
            ends = spelled(before, rows), fact, spelled(after, cols)
            steps += ["Mat.less", self.written(c), *ends, "<|"]
        for word, c in self._less(self.expanded(left - right), rewrites).items():
            if not (nothing := self.equal(self.written(c), ZERO)):
                return None
            steps += ["Mat.drop", nothing, spelled(word, rows), "<|"]
        return equation(
            left, right, *(["Mat.of_gap <|", *steps] if steps else []), "by multiply_out"
        )

    def same_words(self, left: Tree, right: Tree, whole: bool = True) -> Have | None:
        return self.certified(left, right, self.rewritten(self.expanded(left - right), whole)[1])

    def assume_words(self, fact: Have) -> None:
        """Make rules of it and its transpose, then of the shortest things that overlaps give."""
        order, budget = count(), MAX_OVERLAPS
        both = (fact, transposed(fact))
        pending = [(0, next(order), [Rewrite(self._one, (), each, ())]) for each in both]
        while pending and budget:
            *_, given = heappop(pending)
            budget -= 1
            terms, taken = self.rewritten(gathered(t for each in given for t in self._change(each)))
            rewrites = [*given, *(each._replace(scale=-each.scale) for each in taken)]
            if word := self._orient(self._significant(terms), rewrites):
                for overlap in self._overlaps(word):
                    length = sum(len(each.before + each.after) for each in overlap)
                    heappush(pending, (length + len(word), next(order), overlap))

    def _orient(self, terms: Sum, rewrites: list[Rewrite]) -> Word | None:
        """The rewrites add up to these terms, which are therefore zero. Solve for the last."""
        if not (word := max(terms, key=self.rank, default=())):
            return None
        lead, left = terms.pop(word), spelled(word, FIRST)
        if lead not in (self._one, -self._one):
            if not self.nonzero(self.written(lead)):
                return None
            lead = self.polynomial(ONE / self.written(lead))
        right = self.matrix({w: -c * lead for w, c in terms.items()}, left.shape)
        scaled = [each._replace(scale=each.scale * lead) for each in rewrites]
        if not (fact := self.certified(left, right, scaled)):
            return None
        self._patterns[word] = fact
        self.learnt("tr")
        return word

    def _overlaps(self, new: Word) -> Iterator[list[Rewrite]]:
        pairs = [pair for old in self._patterns for pair in ((old, new), (new, old))]
        for first, second in dict.fromkeys(pairs):
            for start in range(1 if first == second else 0, len(first)):
                shared = first[start : start + len(second)]
                if second[: len(shared)] == shared:
                    word = first + second[len(shared) :]
                    around = word[:start], self._patterns[second], word[start + len(second) :]
                    outer = Rewrite(self._one, (), self._patterns[first], word[len(first) :])
                    yield [outer, Rewrite(-self._one, *around)]
