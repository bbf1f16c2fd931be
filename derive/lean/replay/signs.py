"""That a number is not negative, or not zero.

Some terms plainly are not: squares, and sums and products of such terms. For any other, an equal
term that plainly is not is put together from its factors and from what is known.
"""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from derive.kernel.field import Poly, Ratio, summands
from derive.lean.replay.proof import OMEGA, ForEach, Have, Proof
from derive.lean.replay.ring import Circular, RingReplay, added
from derive.lean.syntax import (
    WHOLE,
    ZERO,
    Tree,
    applied,
    call,
    multiplied,
    relation,
    zero,
)

MAX_INEQUALITIES = 3  # added up in one argument
MAX_WEIGHED_TERMS = 60
MAX_NESTED_SEARCHES = 2
ROOTS = ("sqrt", "abs")
Form: TypeAlias = Callable[[Tree], Ratio]


class Nonnegative(NamedTuple):
    term: Tree
    value: Ratio


def nonneg(tree: Tree, *proof: Proof) -> Have:
    return Have(relation(ZERO, "≤", tree), *proof)


def not_zero(tree: Tree, *proof: Proof) -> Have:
    return Have(relation(tree, "≠", ZERO), *proof)


def _odd(value: Ratio) -> frozenset[str]:
    """Its factors that are not squares. The minus sign is one."""
    constant, factors = value.factored
    return frozenset([str(p) for p, k in factors if k % 2] + (["−"] if constant < 0 else []))


def _as_whole(tree: Tree) -> Tree | None:
    """The whole number that it is, if it is made of such."""
    if tree.op == "cast":
        return tree.args[0]
    parts = [*map(_as_whole, tree.args)] if tree.op in ("+", "-", "*", "neg", "number") else [None]
    return replace(tree, args=tuple(filter(None, parts)), sort=WHOLE) if all(parts) else None


class SignReplay(RingReplay):
    def __init__(
        self, capacity: int, definitions: Mapping[str, Tree], folded: Collection[str]
    ) -> None:
        super().__init__(capacity, definitions, folded)
        self.signs: dict[Tree, Have] = {}
        self.nonzeros: dict[Tree, Have] = {}
        self.stated: dict[Tree, None] = {}  # Terms that may be known not to be negative.
        self._open: set[tuple[str, Tree]] = set()
        self._failed: set[tuple[str, Tree]] = set()

    @abstractmethod
    def index(self, tree: Tree) -> Tree:
        """The local that stands for the index of a sum or a product."""

    @abstractmethod
    def as_squares(self, tree: Tree) -> Have | None:
        """That a trace or a moment is not negative."""

    def learnt(self, *ops: str) -> None:
        super().learnt(*ops)
        self._failed.clear()

    def assume_nonneg(self, fact: Have) -> None:
        self.signs[fact.right], self.stated[fact.right] = fact, None
        self.learnt("/")

    def assume_nonzero(self, fact: Have) -> None:
        self.nonzeros[fact.left] = fact
        self.learnt("/")

    def _once(self, tree: Tree, seek: Callable[[Tree], Have | None]) -> Have | None:
        key = seek.__name__, tree
        if key in self._open or key in self._failed:
            return None
        is_outermost = not self._open or not self._sought
        self._open.add(key)
        try:
            found = seek(tree)
        finally:
            self._open.remove(key)
        if not found and is_outermost:
            self._failed.add(key)
        return found

    def nonneg(self, tree: Tree) -> Have | None:
        found = self.plainly_nonneg(tree) or self._once(tree, self._by_value)
        return found and self.signs.setdefault(tree, found)

    def plainly_nonneg(self, tree: Tree) -> Have | None:
        found = self.signs.get(tree) or self._once(tree, self._by_form)
        return found and self.signs.setdefault(tree, found)

    def _through(self, tree: Tree, other: Tree | None) -> Have | None:
        if other and (known := self.plainly_nonneg(other)) and (same := self.equal(tree, other)):
            return nonneg(tree, "same_nonneg", same, known)
        return None

    def _by_form(self, tree: Tree) -> Have | None:
        def by(lemma: str, *facts: Have | None) -> Have | None:
            return nonneg(tree, lemma, *filter(None, facts)) if all(facts) else None

        args = tree.args
        if args[1:] and (whole := _as_whole(tree)) and self.integers.ascend(zero(WHOLE), whole):
            return self._through(tree, call("cast", whole))
        match tree.op:
            case "number":
                return by("num_nonneg _")
            case "+" | "*" | "/" if first := self.plainly_nonneg(args[0]):
                lemma = {"+": "add_nonneg", "*": "mul_nonneg", "/": "div_nonneg"}[tree.op]
                return by(lemma, first, self.plainly_nonneg(args[1]))
            case "^" if tree.number == 2:
                return by("square_nonneg")
            case "^":
                return by("pow_nonneg", self.plainly_nonneg(args[0]))
            case "cast" if self.integers.ascend(zero(WHOLE), args[0]):
                return by(f"cast_nonneg {OMEGA}")
            case "abs":
                return by("abs_nonneg")
            case "sqrt":
                return by("sqrt_nonneg", self.nonneg(args[0]))
            case "exp" | "π":
                return by(f"(of_positive ({_POSITIVE[tree.op]})).1")
            case "sum" if each := self.nonneg(applied(args[2], i := self.index(tree))):
                return nonneg(tree, "sum_nonneg", ForEach(i, each))
            case "tr" | "E" | "Cov":
                return self.as_squares(tree)
            case "name" if body := self.unfolded(tree):
                return (known := self.plainly_nonneg(body)) and nonneg(tree, known)
            case "name":
                self.rule(tree)  # So that what holds for every entry is applied to this one.
                return self.signs.get(tree)
        return None

    def _surface(self, tree: Tree) -> Ratio:
        return Ratio.of(self.polynomial(tree))

    def _by_value(self, tree: Tree) -> Have | None:
        for form in (self._surface, self.value):
            if found := self._through(tree, self._explained(form(tree), tree, form)):
                return found
        return None

    def _known(self, tree: Tree, form: Form) -> list[Nonnegative]:
        known = []
        gaps = [call("cast", gap) for gap in self.integers.gaps]
        for term in [*gaps, *self.stated]:
            with suppress(Circular):
                if term.locals <= tree.locals and self.plainly_nonneg(term) and form(term):
                    known.append(Nonnegative(term, form(term)))
        return known

    def _explained(self, value: Ratio, tree: Tree, form: Form) -> Tree | None:
        """A term with this value that is plainly not negative."""
        if found := self._as_product(value, self._atoms_with_sign(value)):
            return found
        if sum(seek == "_by_value" for seek, _ in self._open) > MAX_NESTED_SEARCHES:
            return None
        known = [*self._known(tree, form), *self._atoms_with_sign(value)]
        if found := self._as_product(value, known):
            return found
        for p in (p for p, k in value.factored[1] if k % 2 and 1 < len(p) <= MAX_WEIGHED_TERMS):
            for signed in (Ratio.of(p), Ratio.of(-p)):
                if total := self._as_total(signed, known, MAX_INEQUALITIES):
                    known.append(Nonnegative(total, signed))
                    break
        return self._as_product(value, known)

    def _atoms_with_sign(self, value: Ratio) -> list[Nonnegative]:
        atoms = (atom for atom in self.field.atoms_of(value) if self.plainly_nonneg(atom))
        return [Nonnegative(atom, self.field.atom(atom)) for atom in atoms]

    def _as_product(self, value: Ratio, known: list[Nonnegative]) -> Tree | None:
        """Known terms that make up its odd factors, times a square."""
        if not value:
            return ZERO
        for chosen in _covers(_odd(value), [(each, _odd(each.value)) for each in known], 4):
            rest = value
            for each in chosen:
                rest /= each.value
            constant, factors = rest.factored
            root = self.product_of([(p, k // 2) for p, k in factors])
            if self.nonzero(self.term(Ratio.of(root.den))):
                scale = self.term(self.field.number(int(constant.p), int(constant.q)))
                square = [self.term(root) ** 2] if factors else []
                return multiplied([scale, *(each.term for each in chosen), *square])
        return None

    def _as_total(self, value: Ratio, known: list[Nonnegative], depth: int) -> Tree | None:
        """Terms that add up to a polynomial: each of doubtful sign is cancelled in turn."""
        signed = [*self._atoms_with_sign(value), *(k for k in known if len(k.value.num) == 1)]
        terms = [(p, self._as_product(Ratio.of(p), signed)) for p in summands(value.num)]
        doubtful = next((p for p, term in terms if not term), None)
        if doubtful is None:
            return added([term for _, term in terms if term])
        for each in (k for k in known if depth and 1 < len(k.value.num) <= MAX_WEIGHED_TERMS):
            if share := each.value.num[doubtful.monoms()[0]]:
                scale = Ratio.of(each.value.den * doubtful.leading_coefficient() / share)
                factor = self._as_product(scale, [*known, *self._atoms_with_sign(scale)])
                if factor and (
                    rest := self._as_total(value - scale * each.value, known, depth - 1)
                ):
                    return factor * each.term + rest
        return None

    def nonzero(self, tree: Tree) -> Have | None:
        found = self._plainly_nonzero(tree) or self._once(tree, self._by_factors)
        return found and self.nonzeros.setdefault(tree, found)

    def _plainly_nonzero(self, tree: Tree) -> Have | None:
        return self.nonzeros.get(tree) or self._once(tree, self._nonzero_by_form)

    def _nonzero_by_form(self, tree: Tree) -> Have | None:
        def by(lemma: str, *facts: Have | None) -> Have | None:
            return not_zero(tree, lemma, *filter(None, facts)) if all(facts) else None

        args, plainly = tree.args, self._plainly_nonzero
        if args[1:] and (whole := _as_whole(tree)) and (known := plainly(call("cast", whole))):
            return by("same_nonzero", self.equal(tree, known.left), known)
        match tree.op:
            case "number" if tree.number:
                return by("num_nonzero _ (by decide)")
            case "*" | "/" if first := plainly(args[0]):
                return by(
                    "mul_nonzero" if tree.op == "*" else "div_nonzero", first, plainly(args[1])
                )
            case "neg" | "^":
                return by("neg_nonzero" if tree.op == "neg" else "pow_nonzero", plainly(args[0]))
            case "+" if all(signs := [*map(self.plainly_nonneg, args)]):
                for side, part in zip((".inl", ".inr"), args, strict=True):
                    if known := self.nonzero(part):
                        return not_zero(tree, "add_nonzero", *filter(None, signs), (side, known))
            case "cast" if self.integers.differ(args[0], zero(WHOLE)):
                return by(f"cast_nonzero {OMEGA}")
            case "abs" if known := self.nonzero(args[0]):
                return not_zero(tree, "root_nonzero abs_square", ("pow_nonzero", known))
            case "sqrt" if (sign := self.nonneg(args[0])) and (known := self.nonzero(args[0])):
                return not_zero(tree, "root_nonzero", ("sqrt_square", sign), known)
            case "exp" | "π":
                return by(f"(of_positive ({_POSITIVE[tree.op]})).2")
            case "sum" if self.integers.ascend(*args[:2]):
                term = applied(args[2], i := self.index(tree))
                if (sign := self.plainly_nonneg(term)) and (known := self.nonzero(term)):
                    return not_zero(tree, "sum_nonzero", OMEGA, ForEach(i, sign), ForEach(i, known))
            case "name" if body := self.unfolded(tree):
                return (known := plainly(body)) and not_zero(tree, known)
            case "name":
                self.rule(tree)
                return self.nonzeros.get(tree)
        return None

    def _by_factors(self, tree: Tree) -> Have | None:
        if not (value := self.value(tree)):
            return None
        scale, parts = self.whole_factors(value)
        if not all(self._factor_nonzero(p) for p, _ in parts):
            return None
        other = self.term(scale)
        for p, k in parts:
            other = other * self.written(p) ** k if k > 0 else other / self.written(p) ** -k
        if (known := self._plainly_nonzero(other)) and (same := self.equal(tree, other)):
            return not_zero(tree, "same_nonzero", same, known)
        return None

    def _factor_nonzero(self, p: Poly) -> Have | None:
        factor = self.written(p)
        found = self._plainly_nonzero(factor) or self._once(factor, self._from_multiples)
        return found and self.nonzeros.setdefault(factor, found)

    def _multiples(self, factor: Tree) -> Iterator[Have]:
        """What is known not to be zero, then its square, then what is plainly positive."""
        known = [fact for tree, fact in self.nonzeros.items() if tree.locals <= factor.locals]
        yield from known
        yield from (not_zero(fact.left**2, "pow_nonzero", fact) for fact in known)
        if sum(seek == "_from_multiples" for seek, _ in self._open) > 1:
            return
        value = self._surface(factor)
        for signed in (value, -value):
            if total := self._as_total(signed, self._known(factor, self.value), MAX_INEQUALITIES):
                yield from filter(None, [self._plainly_nonzero(total)])
        terms = [term for term in self.stated if term.locals <= factor.locals]
        yield from filter(None, map(self._plainly_nonzero, terms))

    def _from_multiples(self, factor: Tree) -> Have | None:
        p = self.polynomial(factor)
        for fact in self._multiples(factor):
            with suppress(Circular):
                value = self.value(fact.left)
                if not value or value.num % p:
                    continue
                if same := self.equal(fact.left, factor * self.term(value / Ratio.of(p))):
                    return not_zero(factor, "factor_nonzero", fact, same)
        return None


_POSITIVE = {"exp": "Functions.exp_pos _", "π": "Functions.π_pos"}


def _covers(
    odd: frozenset[str], known: list[tuple[Nonnegative, frozenset[str]]], depth: int
) -> Iterator[list[Nonnegative]]:
    """The ways in which known terms multiply to these odd factors, the simplest terms first."""
    if not odd:
        yield []
    elif depth and odd != {"−"}:
        wanted = max(odd - {"−"}, key=lambda factor: (len(factor), factor))
        fitting = [pair for pair in known if wanted in pair[1]]
        for each, own in sorted(fitting, key=lambda pair: len(odd ^ pair[1])):
            others = [pair for pair in known if pair[0] is not each]
            left = depth if len(odd ^ own) < len(odd) else depth - 2
            yield from ([each, *rest] for rest in _covers(odd ^ own, others, max(left, 0)))
