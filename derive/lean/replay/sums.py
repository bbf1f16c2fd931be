"""The rules of sums and products, and what sums and expectations share: they are linear."""

from abc import abstractmethod
from collections.abc import Callable

import sympy as sp

from derive.lean.replay.integers import constant, linear, offset, plain
from derive.lean.replay.matrices import MAX_SIDE, MatrixReplay, turns, unit
from derive.lean.replay.proof import OMEGA, ForEach, Have
from derive.lean.replay.ring import Elimination, Monomial, added, equation, rewriting
from derive.lean.replay.words import Word, flipped, spelled
from derive.lean.syntax import (
    FIRST,
    ONE,
    WHOLE,
    ZERO,
    Tree,
    applied,
    bind,
    call,
    identity,
    local,
    multiplied,
    number,
    substituted,
)


def summed(index: Tree, body: Tree) -> Tree:
    return call("sum", *index.args, bind(index, body))


class SumReplay(MatrixReplay):
    def entered(self, index: Tree) -> None:
        """Called with each index, so that what holds for all can be applied to it."""

    @abstractmethod
    def assume_equal(self, fact: Have) -> None: ...

    def index(self, tree: Tree) -> Tree:
        self.entered(found := local(WHOLE, [tree], *tree.args[:2]))
        return found

    def by_linearity(
        self, atom: Tree, variable: Tree, of_one: Callable[[Monomial], Elimination | None]
    ) -> Elimination | None:
        """Split the operand of a sum or of E into products, and hand a lone product on."""
        *ends, function = atom.args
        body = applied(function, variable)
        parts = self.monomials(body, variable)
        if [part[:2] for part in parts] == [(ONE, body)]:
            return of_one(parts[0])
        split, value, proof = ZERO, ZERO, f"{atom.op}_nil"
        for scale, term, _ in parts:
            split = scale * term + split
            value = scale * call(atom.op, *ends, bind(variable, term)) + value
            proof = f"({atom.op}_cons {proof})"
        same = self.equal(body, split)
        return same and rewriting(atom, value, f"{atom.op}_congr", ForEach(variable, same), proof)

    def recast(
        self, atom: Tree, variable: Tree, body: Tree, value: Tree, *proof: str | Tree
    ) -> Elimination | None:
        """Write its operand in the form that a lemma asks for, and apply that."""
        same = self.equal(applied(atom.args[-1], variable), body)
        return same and rewriting(atom, value, f"{atom.op}_congr", ForEach(variable, same), proof)

    def sum_rule(self, atom: Tree) -> Elimination | None:
        first, last, function = atom.args
        if (count := constant(last - first + FIRST)) is not None and count <= MAX_SIDE:
            if count > 1:
                return self._cut(first, plain(last, -1), last, function)
            if count == 1:
                return rewriting(atom, applied(function, first), "sum_one", OMEGA)
            return rewriting(atom, ZERO, "sum_empty", OMEGA)
        i = self.index(atom)
        return self.by_linearity(atom, i, lambda product: self._of_product(atom, i, product))

    def _cut(self, first: Tree, middle: Tree, last: Tree, function: Tree) -> Elimination | None:
        if not self.integers.ascend(first - FIRST, middle, last):
            return None
        ranges = (first, last), (first, middle), (plain(middle, 1), last)
        whole, head, tail = (call("sum", *ends, function) for ends in ranges)
        return rewriting(whole, head + tail, "sum_split", OMEGA)

    def _of_product(self, atom: Tree, i: Tree, product: Monomial) -> Elimination | None:
        factors = product.factors
        if product.term == ONE or {*factors} == {call("cast", i)}:
            return self._of_powers(atom, i, len(factors))
        rules = self._picked, self._contracted, self._shifted, self._from_one, self._swapped
        return next(filter(None, (rule(atom, i, factors) for rule in rules)), None)

    def _of_powers(self, atom: Tree, i: Tree, power: int) -> Elimination | None:
        """Faulhaber's formula, whose differences are the terms."""
        first, last = i.args
        if not power and first == FIRST and self.integers.ascend(first - FIRST, last):
            return rewriting(atom, call("cast", last), "sum_count", OMEGA)
        t = sp.Dummy()
        formula = sp.Poly(sp.bernoulli(power + 1, t + 1) / (power + 1), t).terms()

        def up_to(k: Tree) -> Tree:
            terms = (number(c.p) * call("cast", k) ** n / number(c.q) for (n,), c in formula if n)
            return added([*terms]) if power else call("cast", k)

        each = self.equal(applied(atom.args[2], i), up_to(i) - up_to(i - FIRST))
        if not (each and self.integers.ascend(first - FIRST, last)):
            return None
        proof = "sum_telescope", bind(i, up_to(i)), OMEGA, ForEach(i, each)
        return rewriting(atom, up_to(last) - up_to(plain(first, -1)), *proof)

    def _picked(self, atom: Tree, i: Tree, factors: list[Tree]) -> Elimination | None:
        for delta in (factor for factor in factors if factor.op == "δ"):
            gap = delta.args[0] - delta.args[1]
            place = plain(i - number(int(linear(gap).get(i, 0)), WHOLE) * gap)
            if i not in place.locals and self.integers.ascend(i.args[0], place, i.args[1]):
                rest = multiplied([factor for factor in factors if factor != delta])
                body, value = call("δ", i, place) * rest, substituted(rest, {i: place})
                return self.recast(atom, i, body, value, "sum_pick", OMEGA)
        return None

    def _shifted(self, atom: Tree, i: Tree, _: list[Tree]) -> Elimination | None:
        """So that the least subscript is the index itself."""
        body = applied(atom.args[2], i)
        data = (part for part in body.parts() if part.op in ("name", "entry", "unit"))
        subscripts = [k for datum in data for k in datum.args if k.sort == WHOLE and i in k.locals]
        shifts = {plain(k - i) for k in subscripts}
        numbers = [shift for shift in shifts if constant(shift) is not None]
        shift = min(numbers, key=offset) if numbers else shifts.pop() if len(shifts) == 1 else None
        if not shift or shift.locals or shift.reach or constant(shift) == 0:
            return None
        ends = (plain(end + shift) for end in i.args)
        value = call("sum", *ends, bind(i, substituted(body, {i: i - shift})))
        return rewriting(atom, value, "sum_shift", shift, OMEGA)

    def _from_one(self, atom: Tree, i: Tree, _: list[Tree]) -> Elimination | None:
        """So that it starts at 1, and ends at a size with no number added."""
        first, last, function = atom.args
        if first != FIRST:
            before = self._cut(FIRST, plain(first, -1), last, function)
            return before or self._cut(first, number(0, WHOLE), last, function)
        bare = plain(last, -offset(last))
        if not 0 < abs(offset(last)) <= MAX_SIDE or constant(last) is not None:
            return None
        return self._cut(FIRST, *((bare, last) if offset(last) > 0 else (last, bare)), function)

    def _swapped(self, atom: Tree, i: Tree, factors: list[Tree]) -> Elimination | None:
        """Of the two orders of a double sum, the one that is spelled first."""
        for at, inner in enumerate(factors):
            is_triangle = inner.args[:2] == (FIRST, i) and i.args[0] == FIRST
            if inner.op != "sum" or (
                any(i in e.locals for e in inner.args[:2]) and not is_triangle
            ):
                continue
            j = local(WHOLE, [atom, i], *(i.args if is_triangle else inner.args[:2]))
            rest = [*factors[:at], *factors[at + 1 :]]
            term = multiplied([*rest, applied(inner.args[2], j)])
            body = call("sum", *inner.args[:2], bind(j, term))
            turned, own = self._spelling(term, j, i), self._spelling(term, i, j)
            if turned > own or (turned == own and not is_triangle):
                continue
            if not is_triangle:
                return self.recast(atom, i, body, summed(j, summed(i, term)), "sum_swap")
            other = summed(j, call("sum", FIRST, j - FIRST, bind(i, term)))
            rule = self.recast(atom, i, body, summed(i, summed(j, term)) - other, "sum_triangle")
            if rule and turned == own:  # The other triangle is this one again.
                self.rules[atom] = None
                self.assume_equal(rule.equation)
                return self.rules[atom]
            return rule
        return None

    def _spelling(self, term: Tree, outer: Tree, inner: Tree) -> tuple[str, list[str]]:
        names = {v: Tree("name", (), WHOLE, name) for v, name in ((outer, "!1"), (inner, "!2"))}
        factors, pending = [], [substituted(term, names)]
        while pending:
            part = pending.pop()
            if part.op == "*":
                pending += part.args
            elif part != ONE:
                factors.append(repr(part))
        return repr(outer.args), sorted(factors)

    def isolated(self, words: list[Word], variable: Tree) -> tuple[Tree, list[Tree]] | None:
        """A product of traces as that of W g, or of W g hᵀ, where only the columns g and h vary."""
        ending = []
        for word in words:
            columns = (w for *_, w in turns(word) if variable in w[-1].locals and w[-1].op != "ᵀ")
            if not (found := next((w for w in columns if w[-1].shape[1] == FIRST), None)):
                return None
            ending.append(found)
        whole = flipped(ending[1]) + ending[0] if len(ending) == 2 else ending[0]
        middle, columns_found = whole[:-1], [whole[-1]]
        if middle and variable in middle[0].locals:
            middle, columns_found = middle[1:], [whole[-1], *flipped(middle[:1])]
        if len(ending) > 2 or any(variable in letter.locals for letter in middle):
            return None
        return spelled(middle, whole[-1].shape[0]) if middle else identity(
            whole[-1].shape[0]
        ), columns_found

    def _contracted(self, atom: Tree, i: Tree, factors: list[Tree]) -> Elimination | None:
        """Over the columns e of the identity, e eᵀ adds up to I, and e to a column of ones."""
        if not factors or any(factor.op != "tr" for factor in factors) or i.args[0] != FIRST:
            return None
        size, found = i.args[1], self.isolated([*map(self.word_of, factors)], i)
        if not found or {*found[1]} != {e := unit(size, i)}:
            return None
        w, columns = found
        if len(columns) == 2:
            return self.recast(atom, i, call("tr", w * (e * e.T)), call("tr", w), "sum_of_units")
        ones = call("ones", size, FIRST, sort=e.sort)
        return self.recast(atom, i, call("tr", w * e), call("tr", w * ones), "sum_of_unit")

    def product_rule(self, atom: Tree) -> Elimination | None:
        first, last, function = atom.args
        if (count := constant(last - first + FIRST)) is not None and count <= MAX_SIDE:
            if count < 1:
                return rewriting(atom, ONE, "product_empty", OMEGA)
            head = call("product", first, plain(last, -1), function)
            return rewriting(atom, head * applied(function, last), "product_last", OMEGA)
        body = applied(function, i := self.index(atom))
        if not (each := self.has_log(body)):
            return None
        value = call("exp", summed(i, call("log", body)))
        return Elimination(equation(atom, value, "product_by_logs", ForEach(i, each)))
