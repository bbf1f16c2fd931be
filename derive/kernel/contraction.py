"""Add up, or average, words in which a column occurs once or twice.

Summed over the columns e of the identity, e eᵀ is I. Averaged over a noise h, h hᵀ is its
covariance matrix. Either way, the two are first brought side by side.
"""

from collections.abc import Callable, Container, Sequence
from functools import reduce

import sympy as sp

from derive.errors import Undecided
from derive.kernel.terms import Term
from derive.kernel.words import Matrix, Word, Words, flipped


def marks(word: Word, words: Words, columns: Container[Term]) -> list[int]:
    """Where these columns stand in a word, transposed or not."""
    return [k for k, letter in enumerate(word) if words.letters[letter & ~1] in columns]


def _ending_in_column(loop: Word, at: int) -> Word:
    """A trace as a row times the column that stands at this place."""
    if loop[at] % 2:
        loop, at = flipped(loop), len(loop) - 1 - at
    return loop[at + 1 :] + loop[: at + 1]


def contracted(
    word: Word,
    loops: Sequence[Word],
    words: Words,
    columns: Container[Term],
    outer: Callable[[Term, Term], Matrix],
) -> Matrix:
    """A word times the traces of some loops, with `outer(g, h)` in place of g hᵀ.

    The columns occur twice in all, and once at least in each loop. An empty word stands for 1.
    """
    numbers = [_ending_in_column(loop, marks(loop, words, columns)[0]) for loop in loops]
    if not word:
        first, *numbers = numbers
        turned = first[-1:] + first[:-1]  # The same trace, with the column in front.
        inside = contracted(turned, numbers, words, columns, outer)
        return words.identity(sp.S.One, words.trace(inside))
    for number in numbers:
        (at,) = marks(word, words, columns)
        if word[at] % 2:
            word = word[:at] + number + word[at:]
        else:
            word = word[: at + 1] + flipped(number) + word[at + 1 :]
    first_at, second_at = marks(word, words, columns)
    g, h = word[first_at], word[second_at]
    if second_at != first_at + 1 or g % 2 or not h % 2:
        raise Undecided("cannot bring two columns of a product side by side")
    middle = outer(words.letters[g], words.letters[h ^ 1])
    before, after = (
        words.of(word[:first_at], middle.rows),
        words.of(word[first_at + 2 :], middle.cols),
    )
    return reduce(words.multiply, [before, middle, after])
