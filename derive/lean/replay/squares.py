"""The slower consequences of "a square is not negative", for a step that needs them."""

from collections.abc import Callable
from itertools import combinations, islice
from typing import NamedTuple

from derive.lean.replay.chance import covariance
from derive.lean.replay.context import StepContext
from derive.lean.replay.proof import ForEach, Have
from derive.lean.replay.ring import equation
from derive.lean.replay.signs import nonneg
from derive.lean.replay.sums import summed
from derive.lean.syntax import (
    ONE,
    OUTCOME,
    PROP,
    REAL,
    ZERO,
    Tree,
    applied,
    bind,
    call,
    local,
    number,
    relation,
    zero,
)

MAX_VECTORS = 5


class Length(NamedTuple):
    """A term that is the squared length of a vector, in some space."""

    space: object
    vectors: list[Tree]  # It, and any other that the space always has.
    squared: Callable[[Tree], Tree]


class SquareReplay(StepContext):
    def note(self, statement: Tree) -> None:
        """Keep the parts whose signs are plain now, and hidden once they are multiplied out."""
        for part in dict.fromkeys(self.parts(statement)):
            is_number = part.op in ("+", "sum", "tr", "E", "Cov") and part.sort == REAL
            if (
                is_number
                and not (part.reach or part.locals)
                and (sign := self.plainly_nonneg(part))
            ):
                self.assume_nonneg(sign)

    def study(self, statements: list[Tree]) -> None:
        for statement in statements:
            self.note(statement)
        for tree, fact in [*self.signs.items()]:
            if tree in self.stated and tree.op == "-" and (other := self.nonneg(-tree)):
                self.assume_equal(equation(tree, ZERO, "both_signs", fact, other))
        for tree in [tree for tree in self.stated if self.plainly_nonneg(tree)]:
            if self.is_zero(self.value(tree)) and (nothing := self.equal(tree, ZERO)):
                self._vanishes(tree, nothing)
        lengths = [*filter(None, map(self._as_length, [*self.stated]))]
        for space, squared in {length.space: length.squared for length in lengths}.items():
            vectors = dict.fromkeys(
                v for each in lengths if each.space == space for v in each.vectors
            )
            for u, v in combinations(islice(vectors, MAX_VECTORS), 2):
                self._cauchy_schwarz(squared, u, v)

    def _vanishes(self, tree: Tree, nothing: Have) -> None:
        if tree.op == "sum":
            body = applied(tree.args[2], i := self.index(tree))
            each = call("∀", *i.args, bind(i, relation(body, "=", ZERO)), sort=PROP)
            if sign := self.nonneg(body):
                self.assume(Have(each, "terms_zero", ForEach(i, sign), nothing))
        elif tree.op == "tr" and (length := self._as_length(tree)):
            (m,) = length.vectors
            self.assume_words(equation(m, zero(m.shape), "length_zero", nothing))
        else:
            self.assume_equal(nothing)

    def _as_length(self, tree: Tree) -> Length | None:
        if tree.op == "tr" and (m := tree.args[0]).op == "*" and m.args[0] == m.args[1].T:
            return Length(m.args[1].sort, [m.args[1]], lambda v: call("tr", v.T * v))
        if tree.op == "Cov" and tree.args[0] == tree.args[1]:
            ω = local(OUTCOME, [tree])
            return Length(ω, [applied(tree.args[0], ω)], lambda v: covariance(ω, v, v))
        if tree.op != "sum" or not self.plainly_nonneg(tree):
            return None
        _, factors = self.value(applied(tree.args[2], i := self.index(tree)), i).factored
        own = [(p, k) for p, k in factors if any(i in atom.locals for _, atom in self.atoms(p))]
        weight = self.term(self.product_of([(p, k % 2) for p, k in own]))
        column = self.term(self.product_of([(p, k // 2) for p, k in own]))
        return Length((i, weight), [ONE, column], lambda v: summed(i, weight * v**2))

    def _cauchy_schwarz(self, squared: Callable[[Tree], Tree], u: Tree, v: Tree) -> None:
        """The squared length of t u + v is a quadratic in t that is never negative."""
        t, two = local(REAL, []), number(2)
        a, c, moved = squared(u), squared(v), squared(t * u + v)
        b = (squared(u + v) - a - c) / two
        same = self.equal(a * t**2 + two * b * t + c, moved)
        if same and (first := self.nonneg(a)) and (always := self.nonneg(moved)):
            each = ForEach(t, nonneg(same.left, "same_nonneg", same, always))
            self.assume_nonneg(nonneg(a * c - b**2, "discriminant", first, each))
