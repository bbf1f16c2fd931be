"""Equations between numbers.

Whatever is not a sum, a product or a power of numbers is an atom, and may have a rule: an equation
that gives it in plainer terms. Two terms are equal if dividing their gap by the rules leaves
nothing. The quotients are the certificate, and Lean only multiplies them out.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from math import inf, lcm, prod
from operator import add, mul, neg, sub
from typing import NamedTuple

from derive.kernel.field import Field, Poly, Ratio, coefficients, split
from derive.lean.replay.integers import Integers
from derive.lean.replay.proof import ARITHMETIC, Have, Proof
from derive.lean.syntax import ONE, ZERO, Tree, applied, bind, multiplied, number, relation

MAX_DIVISIONS = 1_000  # in one certificate
SHORT = 40  # terms, in all the remainders of a certificate
OPERATIONS: dict[str, Callable[..., Ratio]] = {"+": add, "-": sub, "*": mul, "neg": neg}


class Circular(Exception):
    """An atom's rule was asked for while it was being sought."""


class Elimination(NamedTuple):
    """An equation whose gap is lead × atom ^ degree + lower powers, with the lead not zero."""

    equation: Have
    degree: int = 1
    lead: Have | None = None  # Where it is not ±1.


class Monomial(NamedTuple):
    coefficient: Tree
    term: Tree
    factors: list[Tree]  # Empty if it has a denominator.


def equation(left: Tree, right: Tree, *proof: Proof) -> Have:
    return Have(relation(left, "=", right), *proof)


def rewriting(left: Tree, right: Tree, *proof: Proof) -> Elimination:
    return Elimination(equation(left, right, *proof))


def added(terms: list[Tree]) -> Tree:
    """In halves, so that a long sum is not a deep one."""
    half = len(terms) // 2
    return added(terms[:half]) + added(terms[half:]) if half else terms[0] if terms else ZERO


def common_denominator(*polynomials: Poly) -> int:
    return lcm(*(int(c.q) for p in polynomials for c in p.coeffs()))


class RingReplay(ABC):
    def __init__(
        self, capacity: int, definitions: Mapping[str, Tree], folded: Collection[str]
    ) -> None:
        self.field, self.integers = Field(capacity), Integers()
        self.definitions, self.folded = definitions, folded
        self.rules: dict[Tree, Elimination | None] = {}
        self.vanishing: list[Have] = []  # Equations that cannot be solved for an atom.
        self._final: dict[Elimination, Elimination] = {}
        self._sought: set[Tree] = set()
        self._polynomials: dict[Tree, Poly] = {}
        self._values: dict[tuple[Tree, Tree | None], Ratio] = {}
        self._heights: dict[Tree, int] = {}

    @abstractmethod
    def _rule(self, atom: Tree) -> Elimination | None: ...

    @abstractmethod
    def nonzero(self, tree: Tree) -> Have | None: ...

    def learnt(self, *ops: str) -> None:
        """Something new is known, which may give a rule to an atom of one of these kinds."""
        self._values.clear()
        self.rules = {atom: rule for atom, rule in self.rules.items() if rule or atom.op not in ops}

    def rule(self, atom: Tree) -> Elimination | None:
        if atom not in self.rules:
            if atom in self._sought:
                raise Circular
            self._sought.add(atom)
            try:
                found = self._rule(atom)
                self.rules.setdefault(atom, found)
            finally:
                self._sought.remove(atom)
        return self.rules[atom]

    def unfolded(self, tree: Tree) -> Tree | None:
        if tree.op == "name" and tree.name in self.definitions and tree.name not in self.folded:
            return applied(self.definitions[tree.name], *tree.args)
        return None

    def _height(self, tree: Tree) -> int:
        if tree not in self._heights:
            own = self.definitions.get(tree.name) if tree.op == "name" else None
            below = max(map(self._height, tree.args), default=0)
            self._heights[tree] = 1 + below + (self._height(own) if own else 0)
        return self._heights[tree]

    def polynomial(self, tree: Tree) -> Poly:
        if tree not in self._polynomials:
            if tree.op not in ARITHMETIC:
                return self.field.atom(tree).num
            parts = [Ratio.of(self.polynomial(part)) for part in tree.args]
            if tree.op in OPERATIONS:
                value = OPERATIONS[tree.op](*parts)
            else:
                value = parts[0] ** tree.number if parts else self.field.number(tree.number)
            self._polynomials[tree] = value.num
        return self._polynomials[tree]

    def gap(self, fact: Have) -> Poly:
        return self.polynomial(fact.left) - self.polynomial(fact.right)

    def atoms(self, p: Poly) -> list[tuple[int, Tree]]:
        return [(at, self.field.atoms[at]) for at in Ratio.of(p).degrees]

    def written(self, p: Poly) -> Tree:
        """A polynomial with whole coefficients."""
        atoms, terms = self.atoms(p), []
        for powers, c in p.terms():
            factors = [
                a if powers[at] == 1 else a ** int(powers[at]) for at, a in atoms if powers[at]
            ]
            term = multiplied(factors if abs(c) == 1 else [number(abs(int(c.p))), *factors])
            terms.append(term if c > 0 else -term)
        return added(terms)

    def term(self, value: Ratio) -> Tree:
        scale = common_denominator(value.num, value.den)
        above, below = self.written(value.num * scale), self.written(value.den * scale)
        return above if below == ONE else above / below

    def value(self, tree: Tree, only: Tree | None = None) -> Ratio:
        """With the rules applied: of all atoms, or only of those in which a local stands."""
        return self.reduced(Ratio.of(self.polynomial(tree)), only)

    def reduced(self, value: Ratio, only: Tree | None = None) -> Ratio:
        for _ in range(MAX_DIVISIONS):
            chosen = (at for at in value.degrees if not only or only in self.field.atoms[at].locals)
            rules = ((at, self.rule(self.field.atoms[at])) for at in chosen)
            found = next(((at, r) for at, r in rules if r and value.degrees[at] >= r.degree), None)
            if not found:
                return value
            at, rule = found
            power = self._power(at, rule, only)
            above, below = (
                self._replaced(p, at, rule.degree, power) for p in (value.num, value.den)
            )
            value = above / below
        raise Circular

    def _power(self, at: int, rule: Elimination, only: Tree | None) -> Ratio:
        key = self.field.atoms[at], only
        if key not in self._values:
            gap = self.gap(rule.equation)
            lead = coefficients(gap, at)[-1]
            rest = lead * gap.context().gen(at) ** rule.degree - gap
            self._values[key] = Ratio(rest, lead)  # Until it is known, in case it leads to itself.
            self._values[key] = self.reduced(Ratio(rest, lead), only)
        return self._values[key]

    def _replaced(self, p: Poly, at: int, degree: int, power: Ratio) -> Ratio:
        atom = p.context().gen(at)
        parts = (
            Ratio.of(c * atom ** (k % degree)) * power ** (k // degree)
            for k, c in enumerate(coefficients(p, at))
            if c
        )
        return sum(parts, self.field.zero)

    def is_zero(self, value: Ratio) -> bool:
        rest = self.reduced(value).num
        for fact in self.vanishing:
            rest %= self.reduced(Ratio.of(self.gap(fact))).num or self.gap(fact)
        return not rest

    def equal(self, left: Tree, right: Tree) -> Have | None:
        """Rule by rule if that is short. Otherwise each atom goes to its value in one step."""
        if left == right:
            return equation(left, right, "rfl")
        return self._certified(left, right, self.rule, SHORT) or (
            self._certified(left, right, self._final_rule, inf)
        )

    def _certified(
        self, left: Tree, right: Tree, rules: Callable[[Tree], Elimination | None], terms: float
    ) -> Have | None:
        gap, steps = self.polynomial(left) - self.polynomial(right), list[Proof]()
        for _ in range(MAX_DIVISIONS):
            if not gap:
                return equation(left, right, *(["of_gap <|", *steps] if steps else []), "by ring")
            if (terms := terms - len(gap)) < 0 or (gap := self._divided(gap, rules, steps)) is None:
                break
        return None

    def _final_rule(self, atom: Tree) -> Elimination | None:
        rule = self.rule(atom)
        if rule and rule not in self._final:
            self._final[rule] = rule  # Until it is known, and if it cannot be.
            value = self.value(power := atom**rule.degree if rule.degree > 1 else atom)
            scale = common_denominator(value.num, value.den)
            above, below = self.written(value.num * scale), self.written(value.den * scale)
            is_plainer = self.polynomial(power * below - above) not in (
                g := self.gap(rule.equation),
                -g,
            )
            if is_plainer and (lead := self.nonzero(below)):
                same = self._certified(
                    power if below == ONE else power * below, above, self._final_rule, inf
                )
                self._final[rule] = Elimination(same, rule.degree, lead) if same else rule
        return rule and self._final[rule]

    def _divided(
        self, gap: Poly, rules: Callable[[Tree], Elimination | None], steps: list[Proof]
    ) -> Poly | None:
        """The remainder by one rule. The most elaborate atom goes first: the rest may cancel."""
        degrees = gap.degrees()
        for at, atom in sorted(self.atoms(gap), key=lambda pair: -self._height(pair[1])):
            if (rule := self.rule(atom)) and degrees[at] >= rule.degree:
                return self._divided_by(rules(atom) or rule, at, gap, steps)
        for fact in self.vanishing:
            quotient, rest = divmod(gap, self.gap(fact))
            if quotient and (scale := self.nonzero(number(k := common_denominator(quotient)))):
                steps += ["scaled", scale, "<| less", self.written(quotient * k), fact, "<|"]
                return rest * k
        return None

    def _divided_by(self, rule: Elimination, at: int, gap: Poly, steps: list[Proof]) -> Poly:
        divisor, atom = self.gap(rule.equation), gap.context().gen(at)
        lead, quotient = coefficients(divisor, at)[-1], gap * 0
        while gap and (degree := gap.degrees()[at]) >= rule.degree:
            top = coefficients(gap, at)[-1]
            part, rest = divmod(top, lead)
            if rule.lead and (rest or common_denominator(part) != 1):
                missing = lead / lead.gcd(top)
                known = (
                    self.nonzero(self.written(missing * common_denominator(missing))) or rule.lead
                )
                scale = self.polynomial(known.left)
                if common_denominator(top * scale / lead) != 1:
                    known, scale = rule.lead, lead
                gap, quotient, part = gap * scale, quotient * scale, top * scale / lead
                steps += ["scaled", known, "<|"]
            part *= atom ** (degree - rule.degree)
            quotient += part
            gap -= (Ratio.of(part) * Ratio.of(divisor)).num
        steps += ["less", self.written(quotient), rule.equation, "<|"]
        return gap

    def monomials(self, body: Tree, variable: Tree) -> list[Monomial]:
        """A term as a sum of products that vary with a local, with coefficients that do not."""
        value = self.value(body, variable)
        if any(variable in atom.locals for _, atom in self.atoms(value.den)):
            value = self.reduced(value)

        def by_varying(p: Poly) -> list[tuple[Poly, Poly]]:
            return [*split(p, [at for at, atom in self.atoms(p) if variable in atom.locals])]

        fixed = reduce(lambda p, q: p.gcd(q), (part for _, part in by_varying(value.den)))
        own, found = value.den / fixed, []
        whole, rest = divmod(value.num, own) if len(own) > 1 else (own * 0, value.num)
        for above, below in ((whole, own**0), (rest, own)):
            for product, coefficient in by_varying(above) if above else ():
                varying, scale = Ratio(product, below), self.shortest(Ratio(coefficient, fixed))
                if scale == ZERO:
                    continue
                factors = [a for at, a in self.atoms(product) for _ in range(product.degrees()[at])]
                factors.sort(key=lambda atom: repr(bind(variable, atom)))
                if below.is_one():
                    found.append(Monomial(scale, multiplied(factors), factors))
                else:
                    found.append(Monomial(scale, self._quotient(varying, variable), []))
        return found

    def shortest(self, value: Ratio) -> Tree:
        forms = (
            [value] if len(value.num) == 1 and value.den.is_one() else [self.reduced(value), value]
        )
        return self.term(min(forms, key=lambda form: len(form.num) + len(form.den)))

    def _quotient(self, value: Ratio, variable: Tree) -> Tree:
        """Spelled alike whatever its local is, and in whatever order its atoms were met."""

        def spelled(p: Poly) -> Tree:
            atoms = sorted(self.atoms(p), key=lambda pair: repr(bind(variable, pair[1])))
            terms = [
                multiplied([number(int(c.p)), *(a for at, a in atoms for _ in range(powers[at]))])
                for powers, c in p.terms()
            ]
            return added(sorted(terms, key=lambda term: repr(bind(variable, term))))

        scale = common_denominator(value.num, value.den)
        return spelled(value.num * scale) / spelled(value.den * scale)

    def whole_factors(self, value: Ratio) -> tuple[Ratio, list[tuple[Poly, int]]]:
        """A number, and factors with whole coefficients, each with its exponent."""
        factors = [(p * common_denominator(p), k) for p, k in value.factored[1]]
        return value / self.product_of(factors), factors

    def product_of(self, factors: list[tuple[Poly, int]]) -> Ratio:
        return prod((Ratio.of(p) ** k for p, k in factors), start=self.field.one)
