"""Inverses and determinants of sums of words."""

from collections.abc import Callable
from functools import reduce
from math import prod
from typing import NamedTuple

import sympy as sp

from derive.errors import Undecided
from derive.kernel.field import Ratio
from derive.kernel.words import Matrix, Word, Words, rank


class Inverted(NamedTuple):
    matrix: Matrix
    inverse: Matrix


class Update(NamedTuple):
    """An invertible base, plus a column times a row."""

    base: Matrix
    base_inverse: Matrix
    column: Matrix
    row: Matrix
    growth: Ratio  # The factor by which the determinant changes.


class Inverses:
    def __init__(self, words: Words, raised: Callable[[Ratio, sp.Expr], Ratio]) -> None:
        self.words, self.facts, self.field, self._raised = words, words.facts, words.field, raised
        self.known: list[Inverted] = []
        self._open: list[Matrix] = []  # A matrix may have been rewritten by its own inverse.

    def inverse(self, a: Matrix) -> Matrix:
        """The inverse of a matrix that is known to have one."""
        words = self.words
        if not a.words:
            raise Undecided("it inverts a matrix that is always zero")
        if update := self._as_update(a):  # Sherman and Morrison's formula.
            self.facts.assume_nonzero(update.growth)
            inverse = update.base_inverse
            change = reduce(words.multiply, [inverse, update.column, update.row, inverse])
            return words.subtract(inverse, words.scale(change, update.growth**-1))
        if len(a.words) == 1:
            self.facts.assume_nonzero(*a.words.values())
        lead, parts = self._factors(a)
        scale = words.identity(a.rows, lead**-1)
        return reduce(words.multiply, map(self._inverse_letter, reversed(parts)), scale)

    def _factors(self, a: Matrix) -> tuple[Ratio, list[Matrix]]:
        """A number and square matrices, whose product it is."""
        word = max(a.words, key=rank)
        lead = a.words[word]
        if len(a.words) > 1:
            lead = lead if self.facts.is_nonzero(lead) else self.field.one
            return lead, [self.words.scale(a, lead**-1)]
        cuts = [k + 1 for k, letter in enumerate(word) if self.words.shapes[letter][1] == a.rows]
        pieces = [word[start:end] for start, end in zip([0, *cuts], cuts, strict=False)]
        return lead, [Matrix(a.rows, a.rows, {piece: self.field.one}) for piece in pieces]

    def _inverse_letter(self, a: Matrix) -> Matrix:
        words = self.words
        inverse = next((each.inverse for each in self.known if words.equal(each.matrix, a)), None)
        if inverse is None:
            inverse = words.letter(sp.Inverse(words.term(a)), a.rows, a.rows)
            self.known.append(Inverted(a, inverse))
            self.known.append(Inverted(words.transpose(a), words.transpose(inverse)))
        if words.is_semidefinite(a):
            words.assume_semidefinite(inverse)
        elif words.equal(a, words.transpose(a)):
            words.assume_zero(words.subtract(inverse, words.transpose(inverse)))
        if len(a.words) > 1 and len(inverse.words) == 1:
            # The rules below miss a trace, whose word may be cut anywhere.
            ((letter, scale),) = inverse.words.items()
            whole = Matrix(a.rows, a.rows, {w + letter: c * scale for w, c in a.words.items()})
            size = words.trace(words.identity(a.rows, self.field.one))
            self.facts.assume_zero(words.trace(whole) - size)
        for left, right in ((a, inverse), (inverse, a)):
            product = words.multiply(left, right)
            words.assume_zero(words.subtract(product, words.identity(a.rows, self.field.one)))
        return inverse

    def determinant(self, a: Matrix) -> Ratio:
        words = self.words
        if a.rows == 1:
            return words.trace(a)
        if not a.words:
            return self.field.zero
        if update := self._as_update(a):
            return self.determinant(update.base) * update.growth
        lead, parts = self._factors(self._least(a))
        return prod(map(self._determinant_of_part, parts), start=self._raised(lead, a.rows))

    def _least(self, a: Matrix) -> Matrix:
        return min(a, self.words.transpose(a), key=lambda each: sorted(each.words))

    def _determinant_of_part(self, a: Matrix) -> Ratio:
        for matrix, inverse in self.known:
            # Equations can rewrite an inverse into anything, so it is known by its letter.
            is_its_inverse = inverse.words.keys() == a.words.keys()
            if is_its_inverse and self._is_letter(inverse, matrix) and matrix not in self._open:
                self._open.append(matrix)
                self.facts.assume_nonzero(determinant := self.determinant(matrix))
                self._open.pop()
                return determinant**-1
        return self.field.atom(sp.Determinant(self.words.term(self._least(a))))

    def _is_letter(self, inverse: Matrix, matrix: Matrix) -> bool:
        newest = max((k | 1 for word in matrix.words for k in word), default=-1)
        terms = [(word, c.integer) for word, c in inverse.words.items()]
        return len(terms) == 1 and terms[0][1] == 1 and min(terms[0][0], default=-1) > newest

    def _as_update(self, a: Matrix) -> Update | None:
        words, cuts = self.words, {word: self._waist(word) for word in a.words}
        outer = {(w[:cut], w[cut:]): a.words[w] for w, cut in cuts.items() if cut}
        base = Matrix(a.rows, a.cols, {w: a.words[w] for w, cut in cuts.items() if not cut})
        pivots = [key for key, c in outer.items() if self.facts.is_nonzero(c)]
        if not (outer and base.words) or (len(outer) > 1 and not pivots):
            return None
        left, right = pivot = (pivots or [*outer])[0]
        column = Matrix(a.rows, sp.S.One, {u: c for (u, v), c in outer.items() if v == right})
        across = {v: c / outer[pivot] for (u, v), c in outer.items() if u == left}
        row = Matrix(sp.S.One, a.cols, across)
        if not words.equal(a, words.add(base, words.multiply(column, row))):
            return None
        if not self.facts.is_nonzero(self.determinant(base)):
            return None
        inverse = self.inverse(base)
        growth = self.field.one + words.trace(reduce(words.multiply, [row, inverse, column]))
        return Update(base, inverse, column, row, self.facts.reduce(growth))

    def _waist(self, word: Word) -> int:
        """The length of the part that is a column, if it is a column times a row; otherwise 0."""
        return next(
            (k + 1 for k, letter in enumerate(word) if self.words.shapes[letter][1] == 1), 0
        )

    def is_zero(self, a: Matrix) -> bool:
        """The inverse of a sum has many spellings, but multiplying by the sum clears it."""
        if not a.words:
            return True
        letters = {letter for word in a.words for letter in word}
        for matrix, inverse in list(self.known):
            if len(matrix.words) > 1 and any(letters.intersection(w) for w in inverse.words):
                for left, right in ((matrix, a), (a, matrix)):
                    if left.cols == right.rows and not self.words.multiply(left, right).words:
                        return True
        return False
