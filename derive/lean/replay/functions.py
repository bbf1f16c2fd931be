"""The rules of quotients, roots, logarithms and other functions, and of indices."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derive.kernel.field import Ratio
from derive.lean.replay.integers import constant, plain
from derive.lean.replay.proof import OMEGA, Have
from derive.lean.replay.ring import (
    Circular,
    Elimination,
    equation,
    rewriting,
)
from derive.lean.replay.signs import SignReplay, nonneg
from derive.lean.syntax import (
    ONE,
    REAL,
    WHOLE,
    ZERO,
    Tree,
    bind,
    call,
    local,
    multiplied,
    number,
)

CASTS = {"+": "add", "-": "sub", "*": "mul", "neg": "neg", "^": "pow"}


def with_argument(tree: Tree, at: int, value: Tree) -> Tree:
    return replace(tree, args=(*tree.args[:at], value, *tree.args[at + 1 :]))


def congruent(tree: Tree, at: int, value: Tree, same: Have | str) -> Have:
    """That one of its arguments can be replaced by an equal one."""
    hole = local(tree.args[at].sort, [tree, value])
    function = bind(hole, with_argument(tree, at, hole))
    return equation(tree, with_argument(tree, at, value), "congrArg", function, same)


def with_plain_indices(tree: Tree) -> Have | None:
    for at, index in enumerate(tree.args):
        is_size = tree.is_matrix and index in tree.shape
        if index.sort == WHOLE and index.op != "fun" and not is_size and plain(index) != index:
            return congruent(tree, at, plain(index), OMEGA)
    return None


def _without(total: Tree, term: Tree) -> Tree | None:
    if total.op != "+":
        return None
    first, second = total.args
    if term in total.args:
        return second if first == term else first
    return (rest := _without(first, term)) and rest + second


class FunctionReplay(SignReplay):
    def __init__(
        self, capacity: int, definitions: Mapping[str, Tree], folded: Collection[str]
    ) -> None:
        super().__init__(capacity, definitions, folded)
        self.splits_roots = False
        self._calls: list[Tree] = []

    def quotient_rule(self, atom: Tree) -> Elimination | None:
        above, below = atom.args
        if not (known := self.nonzero(below)):
            return None
        return Elimination(equation(atom * below, above, "quotient_times", known), 1, known)

    def cast_rule(self, atom: Tree) -> Elimination | None:
        (whole,) = atom.args
        if whole.op == "number":
            return rewriting(atom, number(whole.number), "cast_num _")
        if whole.op not in CASTS:
            return None
        casts = tuple(call("cast", part) for part in whole.args)
        return rewriting(atom, replace(whole, args=casts, sort=REAL), f"cast_{CASTS[whole.op]}")

    def delta_rule(self, atom: Tree) -> Elimination:
        i, j = atom.args
        if self.integers.ascend(i, j, i):
            return rewriting(atom, ONE, "delta_one", OMEGA)
        if self.integers.differ(i, j):
            return rewriting(atom, ZERO, "delta_zero", OMEGA)
        usual = call("δ", min(plain(i - j), plain(j - i), key=repr), number(0, WHOLE))
        if atom != usual:
            return rewriting(atom, usual, "delta_same", OMEGA)
        return Elimination(equation(atom**2, atom, "delta_square"), 2)

    def power_rule(self, atom: Tree) -> Elimination | None:
        base, exponent = atom.args
        if (k := constant(exponent)) is not None and k >= 0:
            return rewriting(atom, base**k, f"whole_power {k}", OMEGA)
        return self.call_rule(atom)

    def call_rule(self, atom: Tree) -> Elimination | None:
        """A function has one value at equal arguments."""
        for other in (c for c in self._calls if c != atom and c.locals <= atom.locals):
            pairs = [*zip(atom.args, other.args, strict=False)]
            differing = [at for at, (mine, theirs) in enumerate(pairs) if mine != theirs]
            is_like = (atom.op, atom.name, len(atom.args)) == (
                other.op,
                other.name,
                len(other.args),
            )
            with suppress(Circular):
                if is_like and all(self._are_same(*pairs[at]) for at in differing):
                    mine, theirs = pairs[differing[0]]
                    same = self.equal(mine, theirs)
                    return same and Elimination(congruent(atom, differing[0], theirs, same))
        for at, argument in enumerate(atom.args):  # A local that cancels must not hide it.
            usual = self.term(self.value(argument)) if argument.sort == REAL else argument
            if usual.locals < argument.locals and (same := self.equal(argument, usual)):
                return Elimination(congruent(atom, at, usual, same))
        self._calls.append(atom)
        if atom.op == "cos":
            circle = atom**2 + call("sin", *atom.args) ** 2
            return Elimination(equation(circle, ONE, "Functions.circle _"), 2)
        return None

    def _are_same(self, first: Tree, second: Tree) -> bool:
        return first.sort == REAL and self.is_zero(self.value(first - second))

    def root_rule(self, atom: Tree) -> Elimination | None:
        """Factor by factor, so that equal roots get the same atoms."""
        (argument,) = atom.args
        if atom.op == "abs":
            square = equation(atom**2, argument**2, "abs_square")
        elif sign := self.nonneg(argument):
            self.stated[argument] = None
            square = equation(atom**2, argument, "sqrt_square", sign)
        else:
            return self.call_rule(atom)
        self.rules[atom] = Elimination(square, 2)
        other = self.splits_roots and self._root(self.value(square.right))
        signs = other and other != atom and [self.plainly_nonneg(t) for t in (atom, other)]
        if other and signs and all(signs) and (same := self.equal(atom**2, other**2)):
            self.rules[atom] = rewriting(atom, other, "of_squares", *filter(None, signs), same)
            self.learnt()
        return self.rules[atom]

    def _magnitude(self, factor: Tree) -> Tree:
        signed = (
            self.term(sign * self.value(factor)) for sign in (self.field.one, -self.field.one)
        )
        return next((term for term in signed if self.nonneg(term)), call("abs", factor))

    def _factors(self, value: Ratio) -> list[tuple[Tree, int]]:
        """Small primes too. Their product is the value, but for its sign."""
        scale, parts = self.whole_factors(value)
        size = abs(scale.factored[0])
        primes = sp.factorrat(sp.Rational(int(size.p), int(size.q)), limit=1000).items()
        return [*((self.written(p), k) for p, k in parts), *((number(p), k) for p, k in primes)]

    def _root(self, value: Ratio) -> Tree:
        if not value:
            return ZERO
        above, below, rest = [], [], self.field.number(1 if value.factored[0] > 0 else -1)
        for factor, k in self._factors(value):
            size = self._magnitude(factor)
            above += [size] * (k // 2)
            below += [size] * -(k // 2)
            if k % 2 and size.op != "abs":
                above.append(call("sqrt", size))
                rest *= self.value(factor) / self.value(size)
            elif k % 2:
                rest *= self.value(factor)
        if rest.integer != 1:
            lump = self.term(rest)
            above.append(call("sqrt", lump if self.nonneg(lump) else call("abs", lump)))
        return multiplied(above) / multiplied(below) if below else multiplied(above)

    def has_log(self, tree: Tree) -> Have | None:
        if (sign := self.nonneg(tree)) and (known := self.nonzero(tree)):
            return equation(call("exp", call("log", tree)), tree, "exp_log", sign, known)
        return None

    def exp_rule(self, atom: Tree) -> Elimination | None:
        if not self.value(*atom.args) and (same := self.equal(atom.args[0], ZERO)):
            return rewriting(atom, ONE, "Eq.trans", congruent(atom, 0, ZERO, same), "exp_zero")
        return self.call_rule(atom)

    def log_rule(self, atom: Tree) -> Elimination | None:
        """Split a factor off: log (u v) = log u + log v."""
        (argument,) = atom.args
        if argument.op == "exp":
            return rewriting(atom, *argument.args, "Functions.log_exp _")
        if argument == ONE:
            return rewriting(atom, ZERO, "log_one")
        if not self.has_log(argument):
            return self.call_rule(atom)
        value = self.value(argument)
        if argument.op == "sqrt" and value.num == self.polynomial(argument):
            square = self.term(self.value(argument**2))
            return self._log_of_product(argument, argument, square, lead=2)
        factors = [(self._magnitude(factor), k) for factor, k in self._factors(value)]
        if [k for _, k in factors] in ([], [1]):
            usual = multiplied([factor for factor, _ in factors])
            same = usual != argument and self.equal(argument, usual)
            return Elimination(congruent(atom, 0, usual, same)) if same else None
        factor, k = factors[0]
        if k > 0:
            return self._log_of_product(factor, argument / factor, argument)
        return self._log_of_product(factor, argument, argument * factor)

    def _log_of_product(self, u: Tree, v: Tree, whole: Tree, lead: int = 1) -> Elimination | None:
        first, second, same = self.has_log(u), self.has_log(v), self.equal(whole, u * v)
        if not (first and second and same):
            return None
        proof = "Eq.trans", ("congrArg log", same), ("log_mul", first, second)
        fact = equation(call("log", whole), call("log", u) + call("log", v), *proof)
        return Elimination(fact, 1, self.nonzero(number(lead)))

    def same_numbers(self, left: Tree, right: Tree) -> Have | None:
        """Also where only their squares or their logarithms have one spelling."""
        if found := self.equal(left, right):
            return found
        ops = {atom.op for atom in self.field.atoms_of(self.value(left - right))}
        for a, b in ((left, right), (-left, -right)):
            same = None
            if ops & {"sqrt", "abs"} and (squares := self.equal(a**2, b**2)):
                if (first := self.nonneg(a)) and (second := self.nonneg(b)):
                    same = equation(a, b, "of_squares", first, second, squares)
            elif "exp" in ops and (first := self.has_log(a)) and (second := self.has_log(b)):
                logs = self.equal(call("log", a), call("log", b))
                same = logs and equation(a, b, "of_logs", first, second, logs)
            if same:
                sign = ONE if a == left else -ONE
                return equation(left, right, "of_gap <| less", sign, same, "<| by ring")
        return None

    def at_least(self, high: Tree, low: Tree) -> Have | None:
        if found := self.nonneg(high - low):
            return found
        # Multiplying out would hide that the terms that are left are squares.
        if found := self._through(high - low, _without(high, low)):
            return found
        if (sign := self.nonneg(high)) and (squares := self.nonneg(high**2 - low**2)):
            return nonneg(high - low, "by_squares", sign, squares)
        return None
