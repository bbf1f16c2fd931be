"""Matrices of symbolic shape, as sums of words in letters that do not commute.

A part of a word that is 1×1 is a scalar, and moves into the coefficient as a trace. Inverses and
assumed equations become rules that rewrite a word into shorter or earlier ones.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from heapq import heappop, heappush
from itertools import combinations, combinations_with_replacement, count
from typing import NamedTuple, TypeAlias

import sympy as sp

from derive.errors import Undecided
from derive.kernel.entries import require_same
from derive.kernel.facts import Facts
from derive.kernel.field import Ratio
from derive.kernel.terms import Term, Unit, delta

Word: TypeAlias = tuple[int, ...]  # Letter 2k + 1 is the transpose of letter 2k.

MAX_LETTERS = 40
MAX_WORDS = 2_000
MAX_WORK = 50_000  # words looked at
COMPLETION_WORK = 600


class Matrix(NamedTuple):
    """The empty word is the identity."""

    rows: Term
    cols: Term
    words: dict[Word, Ratio]


class Placement(sp.MatrixExpr):
    """`Placement(rows, cols, k, sizes)`: block k of the identity's columns, cut to these sizes."""

    shape = property(lambda self: self.args[:2])


def flipped(word: Word) -> Word:
    return tuple(letter ^ 1 for letter in reversed(word))


def rank(word: Word) -> tuple[int, Word]:
    return len(word), word


class Words:
    def __init__(self, facts: Facts, normal: Callable[[Term], Ratio]) -> None:
        self.facts, self.field, self._normal = facts, facts.field, normal
        self.traces: dict[Term, Word] = {}
        self.letters: list[Term] = []
        self.shapes: list[tuple[Term, Term]] = []
        self._rules: dict[Word, dict[Word, Ratio]] = {}
        self.semidefinite: set[int] = set()  # Letters whose quadratic forms are not negative.
        self._work = 0

    @property
    def has_rules(self) -> bool:
        return bool(self._rules)

    def letter(self, name: Term, rows: Term, cols: Term) -> Matrix:
        if name not in self.letters:
            self.letters += [name, sp.Transpose(name)]
            self.shapes += [(rows, cols), (cols, rows)]
        return self.collect(rows, cols, [((self.letters.index(name),), self.field.one)])

    def of(self, word: Word, size: Term) -> Matrix:
        """The size is that of the identity, if the word is empty."""
        rows, cols = (self.shapes[word[0]][0], self.shapes[word[-1]][1]) if word else (size, size)
        return self.collect(rows, cols, [(word, self.field.one)])

    def identity(self, size: Term, scale: Ratio) -> Matrix:
        return self.collect(size, size, [((), scale)])

    def ones(self, size: Term) -> Matrix:
        """A column of ones, whose product with itself is its length."""
        if size == 1:
            return self.identity(size, self.field.one)
        ones = self.letter(sp.OneMatrix(size, 1), size, sp.S.One)
        self._set_product(sp.OneMatrix(size, 1), sp.OneMatrix(size, 1), self._normal(size))
        return ones

    def unit(self, size: Term, position: Term) -> Matrix:
        """A column of the identity, at a position that is known to be one of its own."""
        ones, name = self.ones(size), Unit(size, position)
        if size == 1:
            return ones
        if name not in self.letters:
            self.letter(name, size, sp.S.One)
            self._set_product(name, sp.OneMatrix(size, 1), self.field.one)
            for other in [e for e in self.letters if isinstance(e, Unit) and e.rows == size]:
                self._set_product(name, other, self._normal(delta(position, other.args[1])))
        return self.letter(name, size, sp.S.One)

    def partition(self, whole: Term, sizes: Sequence[Term]) -> list[Matrix]:
        """The identity, cut into blocks of columns, which put a matrix's blocks in place."""
        if len(sizes) == 1:
            return [self.identity(whole, self.field.one)]
        names = [Placement(whole, size, sp.S(k), sp.Tuple(*sizes)) for k, size in enumerate(sizes)]
        is_new = names[0] not in self.letters
        blocks = [self.letter(name, *name.shape) for name in names]
        if is_new:
            for first, second in combinations_with_replacement(names, 2):
                self._set_product(first, second, self.field.number(1 if first == second else 0))
            *others, last = map(self.letters.index, names)
            squares: dict[Word, Ratio] = {(k, k ^ 1): -self.field.one for k in others}
            self._rules[last, last ^ 1] = {(): self.field.one, **squares}
        return blocks

    def _set_product(self, first: Term, second: Term, value: Ratio) -> None:
        """The one's transpose times the other is this multiple of the identity."""
        j, k = self.letters.index(first), self.letters.index(second)
        self._rules[j ^ 1, k] = self._rules[k ^ 1, j] = {(): value} if value else {}

    def is_semidefinite(self, a: Matrix) -> bool:
        """Whether it is, by its form, symmetric with no negative quadratic form."""
        terms = a.words.items()
        return all(self._is_semidefinite(w) and self.facts.is_nonnegative(c) for w, c in terms)

    def _is_semidefinite(self, word: Word) -> bool:
        if len(word) < 2:
            return not word or word[0] & ~1 in self.semidefinite
        first, last = word[0], word[-1]
        mirrors = first ^ 1 == last or (first == last and self._is_symmetric(first))
        return mirrors and self._is_semidefinite(word[1:-1])

    def _is_symmetric(self, letter: int) -> bool:
        rule = self._rules.get((letter | 1,), {})
        return [(word, c.integer) for word, c in rule.items()] == [((letter & ~1,), 1)]

    def assume_semidefinite(self, a: Matrix) -> None:
        self.assume_zero(self.subtract(a, self.transpose(a)))
        if len(a.words) == 1:
            ((word, scale),) = a.words.items()
            if len(word) == 1 and self.facts.is_positive(scale):
                self.semidefinite.add(word[0] & ~1)

    def add(self, a: Matrix, b: Matrix) -> Matrix:
        require_same(a[:2], b[:2])
        return self.collect(a.rows, a.cols, [*a.words.items(), *b.words.items()])

    def subtract(self, a: Matrix, b: Matrix) -> Matrix:
        return self.add(a, self.scale(b, -self.field.one))

    def equal(self, a: Matrix, b: Matrix) -> bool:
        return a[:2] == b[:2] and not self.subtract(a, b).words

    def scale(self, a: Matrix, factor: Ratio) -> Matrix:
        return self.collect(a.rows, a.cols, [(w, c * factor) for w, c in a.words.items()])

    def transpose(self, a: Matrix) -> Matrix:
        return self.collect(a.cols, a.rows, [(flipped(w), c) for w, c in a.words.items()])

    def multiply(self, a: Matrix, b: Matrix) -> Matrix:
        require_same(a.cols, b.rows)
        if sum(max(map(len, m.words), default=0) for m in (a, b)) > MAX_LETTERS:
            raise Undecided(f"it has a product of more than {MAX_LETTERS} matrices")
        if len(a.words) * len(b.words) > MAX_WORDS:
            raise Undecided(f"multiplied out, it has more than {MAX_WORDS:,} matrix products")
        pairs = [(u + v, c * d) for u, c in a.words.items() for v, d in b.words.items()]
        return self.collect(a.rows, b.cols, pairs)

    def product(self, factors: list[Matrix]) -> Matrix:
        """Multiply, and note that a column's product with itself is not negative."""
        half = len(factors) // 2
        if not half:
            return factors[0]
        left, right = (reduce(self.multiply, part) for part in (factors[:half], factors[half:]))
        result = self.multiply(left, right)
        if result[:2] == (1, 1) and self.equal(self.transpose(left), right):
            self.facts.assume_nonnegative(self.trace(result))
        return result

    def collect(self, rows: Term, cols: Term, terms: Iterable[tuple[Word, Ratio]]) -> Matrix:
        """Rewrite the terms as far as the rules go, and add up equal words."""
        words: dict[Word, Ratio] = {}
        pending = list(terms)
        while pending:
            word, coefficient = pending.pop()
            replacement = self._rewritten(word) or self._without_scalars(word)
            if replacement:
                pending += [(w, c * coefficient) for w, c in replacement if c]
            else:
                words[word] = words.get(word, self.field.zero) + coefficient
        kept = {w: self.facts.reduce(c) for w, c in words.items() if not self.facts.is_zero(c)}
        return Matrix(rows, cols, kept)

    def _rewritten(self, word: Word) -> list[tuple[Word, Ratio]]:
        self._work += 1
        if self._work > MAX_WORK:
            raise Undecided(f"it takes more than {MAX_WORK:,} steps of matrix algebra")
        for start, end in combinations(range(len(word) + 1), 2) if self._rules else ():
            if (replacement := self._rules.get(word[start:end])) is not None:
                terms = [(word[:start] + w + word[end:], c) for w, c in replacement.items()]
                return terms or [((), self.field.zero)]
        return []

    def _without_scalars(self, word: Word) -> list[tuple[Word, Ratio]]:
        for start in (k for k, letter in enumerate(word) if self.shapes[letter][0] == 1):
            for end in (k + 1 for k in range(start, len(word)) if self.shapes[word[k]][1] == 1):
                return [(word[:start] + word[end:], self._trace(word[start:end], 1))]
        return []

    def trace(self, a: Matrix) -> Ratio:
        require_same(a.rows, a.cols)
        return sum((c * self._trace(w, a.rows) for w, c in a.words.items()), self.field.zero)

    def _trace(self, word: Word, size: Term) -> Ratio:
        """A trace keeps its value when the word is rotated or transposed."""
        if not word:
            return self._normal(sp.S(size))
        spellings = [w[k:] + w[:k] for w in (word, flipped(word)) for k in range(len(word))]
        for spelling in spellings:
            terms = self._rewritten(spelling)
            if terms and all(len(w) < len(word) for w, _ in terms):
                side = self.shapes[spelling[0]][0]
                return sum((c * self._trace(w, side) for w, c in terms if c), self.field.zero)
        for spelling in spellings[:]:
            # Transposing the word has also transposed its symmetric letters: put those back.
            while [(len(w), c.integer) for w, c in self._rewritten(spelling)] == [(len(word), 1)]:
                spellings.append(spelling := self._rewritten(spelling)[0][0])
        least = min(spellings, key=rank)
        if least != word:
            return self._trace(least, size)
        name = sp.Trace(self._written(word, size))
        self.traces[name] = word
        if any(map(self._is_semidefinite, spellings)):
            self.facts.assume_nonnegative(self.field.atom(name))
        return self.field.atom(name)

    def _written(self, word: Word, size: Term) -> Term:
        return sp.MatMul(*(self.letters[k] for k in word)) if word else sp.Identity(size)

    def term(self, a: Matrix) -> Term:
        """A term with this value; the same term for the same matrix."""
        terms = [
            sp.MatMul(self.field.term(c), self._written(w, a.rows))
            for w, c in sorted(a.words.items(), key=lambda item: item[0])
        ]
        return sp.MatAdd(*terms) if terms else sp.ZeroMatrix(a.rows, a.cols)

    def gradient(self, differential: Ratio, direction: Matrix) -> Matrix:
        """The G with differential = trace(directionᵀ G), where the direction is a fresh letter."""
        if direction[:2] == (1, 1):
            raise Undecided("a 1×1 matrix is a number, and has no letter")
        ((letter,),) = direction.words
        terms, rest = [], differential
        for position in differential.degrees:
            word = self.traces.get(self.field.atoms[position], ())
            word = flipped(word) if letter in word else word
            if letter ^ 1 in word:
                at = word.index(letter ^ 1)
                coefficient = Ratio(differential.num.derivative(position), differential.den)
                terms.append((word[at + 1 :] + word[:at], coefficient))
                rest -= coefficient * self.field.atom(self.field.atoms[position])
        if rest:
            raise Undecided("cannot read the gradient off the differential")
        return self.collect(direction.rows, direction.cols, terms)

    def assume_zero(self, a: Matrix) -> None:
        """Make rules of a = 0 and aᵀ = 0, then of the shortest things that follow from overlaps."""
        pending = [(0, 0, a), (0, 1, self.transpose(a))]
        order, budget = count(2), self._work + COMPLETION_WORK
        while pending and (pending[0][0] == 0 or self._work < budget):
            zero = self.scale(heappop(pending)[-1], self.field.one)
            if not zero.words:
                continue
            word = max(zero.words, key=rank)
            lead = zero.words.pop(word)
            if not word:
                self.facts.assume_zero(lead)
            elif self.facts.is_nonzero(lead):
                self._rules[word] = {w: -c / lead for w, c in zero.words.items()}
                for length, overlap in self._overlaps(word):
                    heappush(pending, (length, next(order), overlap))

    def _overlaps(self, new: Word) -> Iterator[tuple[int, Matrix]]:
        """Differences between the two ways of rewriting a word in which two patterns overlap."""
        pairs = [pair for old in self._rules for pair in ((old, new), (new, old))]
        for first, second in dict.fromkeys(pairs):
            for start in range(1 if first == second else 0, len(first)):
                shared = first[start : start + len(second)]
                if second[: len(shared)] == shared:
                    word = first + second[len(shared) :]
                    before, after = word[:start], word[start + len(second) :]
                    words = {w + word[len(first) :]: c for w, c in self._rules[first].items()}
                    for w, c in self._rules[second].items():
                        words[before + w + after] = (
                            words.get(before + w + after, self.field.zero) - c
                        )
                    yield (
                        len(word),
                        Matrix(self.shapes[word[0]][0], self.shapes[word[-1]][1], words),
                    )
