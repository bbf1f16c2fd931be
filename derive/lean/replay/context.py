"""What a step may assume, and the rule that each kind of atom has."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from derive.kernel.field import coefficients
from derive.lean.replay.calculus import CalculusReplay
from derive.lean.replay.functions import congruent, with_plain_indices
from derive.lean.replay.matrices import entry, inverse, positions
from derive.lean.replay.proof import OMEGA, Have, Proof
from derive.lean.replay.ring import Elimination, equation
from derive.lean.replay.signs import ROOTS, nonneg, not_zero
from derive.lean.syntax import (
    FIRST,
    WHOLE,
    ZERO,
    Tree,
    applied,
    call,
    relation,
    substituted,
)

MOMENTS = ("E", "Cov", "Mat.E", "Mat.Cov")


class ForAllValues(NamedTuple):
    fact: Have
    variables: list[Tree]  # Locals that stand for the bound variables.
    body: Tree


def facing_up(statement: Tree) -> Tree:
    """With ≤ and <, which Lean takes ≥ and > to mean."""
    turned = {"≥": "≤", ">": "<"}.get(statement.op)
    return relation(statement.args[1], turned, statement.args[0]) if turned else statement


def _is_about_indices(fact: Have) -> bool:
    return fact.statement.op != "∀" and fact.left.sort == WHOLE


def _opened(fact: Have) -> ForAllValues:
    body, variables = fact.statement, list[Tree]()
    while body.op == "∀":
        *ends, function = body.args
        variables.append(Tree("local", tuple(ends), function.sort, "?", -len(variables) - 1))
        body = applied(function, variables[-1])
    return ForAllValues(fact, variables, body)


def _matches(pattern: Tree, tree: Tree, values: dict[Tree, Tree]) -> bool:
    if pattern.op == "local" and pattern.name == "?":
        is_like = tree.sort == pattern.sort and not tree.reach
        return is_like and values.setdefault(pattern, tree) == tree
    heads = [(t.op, t.name, t.number, len(t.args)) for t in (pattern, tree)]
    pairs = zip(pattern.args, tree.args, strict=False)
    return heads[0] == heads[1] and all(_matches(*pair, values) for pair in pairs)


class StepContext(CalculusReplay):
    def __init__(
        self, capacity: int, definitions: Mapping[str, Tree], folded: Collection[str]
    ) -> None:
        super().__init__(capacity, definitions, folded)
        self._meanings: list[tuple[Tree, ForAllValues]] = []  # A variable or a moment, by pattern.
        self._universals: list[tuple[list[Tree], ForAllValues]] = []  # With what sets each off.
        self._applied: set[Tree] = set()

    def _rule(self, atom: Tree) -> Elimination | None:
        if atom.op != "cast" and (same := with_plain_indices(atom) or self.defined(atom)):
            return Elimination(same)
        if body := self.unfolded(atom):
            return Elimination(equation(atom, body, "rfl"))
        if atom.op == "Cov":
            return (same := self.covariance_rule(atom)) and Elimination(same)
        rules = {
            "/": self.quotient_rule,
            "cast": self.cast_rule,
            "δ": self.delta_rule,
            "power": self.power_rule,
            "sqrt": self.root_rule,
            "abs": self.root_rule,
            "exp": self.exp_rule,
            "log": self.log_rule,
            "sum": self.sum_rule,
            "product": self.product_rule,
            "tr": self.trace_rule,
            "entry": self.entry_rule,
            "E": self.mean_rule,
            "deriv": self.derivative_rule,
        }
        if atom.op in rules:
            return rules[atom.op](atom)
        if atom.op == "local" or not atom.args:
            return None
        found = self.call_rule(atom)
        if not found:
            self.rules[atom] = None
            self._met(atom)
        return found

    def _letter_rule(self, letter: Tree) -> Have | None:
        if same := with_plain_indices(letter) or self.defined(letter):
            return same
        if body := self.unfolded(letter):
            return equation(letter, body, "rfl")
        match letter.op:
            case "inverse":
                return self.inverse_rule(letter)
            case "gradient":
                return self.gradient_rule(letter)
            case "Mat.E":
                return self.matrix_mean_rule(letter)
            case "Mat.Cov":
                return self.covariance_rule(letter)
            case "ones" if letter.shape[1] != FIRST:
                down, across = (call("ones", n, FIRST, sort=(n, FIRST)) for n in letter.shape)
                return equation(letter, down * across.T, "ones_by_columns")
        return None

    def _instance(self, each: ForAllValues, values: Mapping[Tree, Tree]) -> Have | None:
        proof: list[Proof] = [each.fact]
        for variable in each.variables:
            if variable not in values:
                return None
            ends = [substituted(end, values) for end in variable.args]
            if ends and not self.integers.ascend(ends[0], values[variable], ends[1]):
                return None
            proof += [values[variable], OMEGA] if ends else [values[variable]]
        return Have(substituted(each.body, values), *proof)

    def defined(self, tree: Tree) -> Have | None:
        for pattern, each in self._meanings:
            values: dict[Tree, Tree] = {}
            if _matches(pattern, tree, values) and (fact := self._instance(each, values)):
                return fact if fact.left == tree else equation(tree, fact.left, "Eq.symm", fact)
        return None

    def _apply(self, each: ForAllValues, values: Mapping[Tree, Tree]) -> None:
        if (fact := self._instance(each, values)) and fact.statement not in self._applied:
            self._applied.add(fact.statement)
            self.assume(fact)

    def _met(self, datum: Tree) -> None:
        for patterns, each in [*self._universals]:
            for pattern in patterns:
                if _matches(pattern, datum, values := dict[Tree, Tree]()):
                    self._apply(each, values)

    def entered(self, index: Tree) -> None:
        for patterns, each in [*self._universals]:
            if not patterns and [variable.sort for variable in each.variables] == [WHOLE]:
                self._apply(each, {each.variables[0]: index})

    def parts(self, tree: Tree) -> Iterator[Tree]:
        """Also those behind its names, and behind the variables that hypotheses define."""
        for part in tree.parts():
            yield part
            if part.op == "name" and (body := self.unfolded(part) if not part.reach else None):
                yield from self.parts(body)
            elif part.op == "name" and part.name in self.definitions and part.reach:
                yield from self.parts(self.definitions[part.name])

    def _takes_as_meaning(self, each: ForAllValues) -> bool:
        """An equation that says what a variable is, or a moment of variables, is its rule."""
        for side, other in (each.body.args, each.body.args[::-1]) if each.body.op == "=" else ():
            operands = [f.args[0] for f in side.args] if side.op in MOMENTS else [side]
            leaves = [leaf.args[0] if leaf.op == "•" else leaf for leaf in operands]
            if side.sort == WHOLE or not side.locals >= {*each.variables}:
                continue
            if any(leaf.op != "name" or leaf.name in self.definitions for leaf in leaves):
                continue
            if any(k.op not in ("local", "bound") for leaf in leaves for k in leaf.args):
                continue
            beneath = {(part.op, part.name) for part in self.parts(other)}
            taken = {(pattern.op, pattern.name) for pattern, _ in self._meanings}
            used = {(p.op, p.name) for _, m in self._meanings for p in self.parts(m.body)}
            head = side.op, side.name
            is_circular = head in beneath or (head in used and not beneath.isdisjoint(taken))
            if not (is_circular or (head in taken and side.op == "name") or self.defined(side)):
                self._meanings.append((side, each))
                return True
        return False

    def take(self, facts: list[Have]) -> None:
        """Meanings and signs first, since solving an equation may need them."""
        facts = [fact for fact in facts if not self._takes_as_meaning(_opened(fact))]
        for fact in sorted(
            facts, key=lambda fact: (fact.statement.op == "=", not _is_about_indices(fact))
        ):
            if fact.statement.op == "=" and not fact.left.is_matrix:
                self._invert()
            self.assume(fact)
        for side, _ in self._meanings:
            if side.op == "Mat.Cov" and side.args[0] == side.args[1]:
                self.assume_covariance(side)
            elif side.op == "Cov" and not side.locals:
                self.stated[side] = None
        self._invert()

    def _invert(self) -> None:
        for m in sorted(self.invertibles, key=lambda m: sum(1 for _ in self.parts(m))):
            self.letter_rule(inverse(m))

    def assume(self, fact: Have) -> None:
        statement = facing_up(fact.statement)
        if statement.op == "∀":
            each = _opened(fact)
            data = (p for p in self.parts(each.body) if p.op == "name" and not p.reach)
            patterns = [p for p in data if {*p.args} >= {*each.variables} and not self.unfolded(p)]
            self._universals.append(([*dict.fromkeys(patterns)], each))
            for atom in [atom for atom, rule in self.rules.items() if not rule and atom.args]:
                self._met(atom)
        elif statement.op == "∧":
            for part, side in zip(statement.args, ("And.left", "And.right"), strict=True):
                self.assume(Have(part, side, fact))
        elif statement.op == "Invertible":
            self.assume_invertible(fact)
        elif _is_about_indices(fact):
            self._assume_whole(statement, fact)
        elif statement.op != "=":
            self._assume_sign(statement, fact)
        elif fact.left.is_matrix:
            self._assume_matrices(fact)
        else:
            self.assume_equal(fact)

    def _assume_whole(self, statement: Tree, fact: Have) -> None:
        if fact.locals:
            return
        self.integers.assume(statement)
        left, right = (call("cast", side) for side in statement.args)
        if statement.op == "=":
            self.assume_equal(equation(left, right, *congruent(left, 0, fact.right, fact).proof))
        elif statement.op == "≠":
            self.assume_nonzero(
                not_zero(call("cast", fact.left - fact.right), "cast_nonzero", OMEGA)
            )

    def _assume_sign(self, statement: Tree, fact: Have) -> None:
        low, high = statement.args
        if statement.op == "≠":
            gap = low if high == ZERO else low - high
            self.assume_nonzero(not_zero(gap, *([] if high == ZERO else ["gap_nonzero.mpr"]), fact))
        elif statement.op == "<":
            gap, lemma = (high, "of_positive") if low == ZERO else (high - low, "gap_positive.mpr")
            self.assume_nonneg(nonneg(gap, "And.left", (lemma, fact)))
            self.assume_nonzero(not_zero(gap, "And.right", (lemma, fact)))
        elif high == ZERO and (sign := self.plainly_nonneg(low)):
            self.assume_equal(equation(low, ZERO, "Std.le_antisymm", fact, sign))
        elif low == ZERO:
            self.assume_nonneg(nonneg(high, fact))
        else:
            self.assume_nonneg(nonneg(high - low, "gap_nonneg.mpr", fact))

    def _assume_matrices(self, fact: Have) -> None:
        self.assume_words(fact)
        few = [positions(side) or [] for side in fact.left.shape]
        for i, j in product(*few) if self.is_written_out(fact.left - fact.right) else ():
            self.assume_equal(congruent(entry(fact.left, i, j), 0, fact.right, fact))

    def assume_equal(self, fact: Have) -> None:
        """Drop the factors of its gap that are not zero, and solve the rest for an atom."""
        if fact.right == ZERO and self._splits(fact):
            return
        if self.is_zero(gap := self.value(fact.left - fact.right)):
            return
        _, factors = self.whole_factors(gap)
        factors = [(p, k) for p, k in factors if k > 0 and not self.nonzero(self.written(p))]
        rest = self.product_of([(p, 1) for p, _ in factors])
        power, root = max((k for _, k in factors), default=1), self.term(rest)
        same = self.equal(root**power, (fact.left - fact.right) * self.term(rest**power / gap))
        if same and factors:
            self._solve(equation(root, ZERO, "zero_of_power", fact, same))

    def _splits(self, fact: Have) -> bool:
        """Terms that are not negative add up to zero only if each of them is zero."""
        tree = fact.left
        if tree.op == "+" and all(signs := [*map(self.plainly_nonneg, tree.args)]):
            both: Proof = "parts_zero", *filter(None, signs), fact
            for part, side in zip(tree.args, ("And.left", "And.right"), strict=True):
                self.assume_equal(equation(part, ZERO, side, both))
            return True
        return False

    def _solve(self, fact: Have) -> None:
        gap, choices = self.gap(fact), []
        for at, atom in self.atoms(gap):
            degree, lead = gap.degrees()[at], coefficients(gap, at)[-1]
            kind = atom.op not in ROOTS, atom.op == "cast"
            if atom.locals == fact.statement.locals:
                choices.append(((*kind, degree, not lead.is_constant(), -at), atom, lead))
        for (_, _, degree, *_), atom, lead in sorted(choices, key=lambda choice: choice[0]):
            if known := self.nonzero(self.written(lead)):
                old, self.rules[atom] = self.rules.get(atom), Elimination(fact, degree, known)
                self.learnt("/")
                if old:
                    self.assume_equal(old.equation)
                return
        self.vanishing.append(fact)
