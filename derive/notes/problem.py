"""One reading of a step, put to the kernel."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derive.errors import Undecided
from derive.kernel import ForAll, deduce
from derive.kernel.terms import Term, free
from derive.notes.read.tokens import Unreadable
from derive.notes.readings import Reading
from derive.notes.report.results import Outcome, Status
from derive.notes.resolve import Resolver
from derive.notes.scope import Fact, Scope, family
from derive.notes.shapes import infer
from derive.notes.syntax import HAT, Tree, name, node
from derive.notes.terms import Builder, free_indices
from derive.notes.variables import with_open_sum

# sympy refuses an ill-formed or too deep term with any of the last four.
FAILURES = (Unreadable, Undecided, RuntimeError, ValueError, TypeError, ArithmeticError)


@dataclass(frozen=True)
class Claim:
    sign: str
    lhs: Tree
    rhs: Tree
    excuse: str = ""  # Why it may not be refuted, if it may not.
    premises: tuple[Fact, ...] = ()  # What it should follow from.
    facts: tuple[Fact, ...] = ()  # What else the notes have stated.
    earlier: tuple[Tree, ...] = ()  # The sides before it in its chain.
    held: frozenset[str] = frozenset()  # Names that are variables here, whatever defines them.
    is_implication: bool = False

    @property
    def tree(self) -> Tree:
        return node("", self.lhs, self.rhs)


def stems(*trees: Tree) -> set[str]:
    """The free names in resolved trees, apart from n. A vector and its entries count as one."""
    return {
        leaf.key if not leaf.has("index") else leaf.text if len(leaf.args) == 1 else family(leaf)
        for tree in trees
        for leaf in tree.names()
    } - {"n", "N", "π"}


def missing(keys: Iterable[str]) -> str:
    return f"no definition of {', '.join(sorted(keys))}"


class Problem:
    def __init__(self, claim: Claim, scope: Scope, reading: Reading) -> None:
        self.claim, self.scope, self.reading = claim, scope, reading
        step = node("", claim.tree, *(fact.tree for fact in claim.premises))
        self.resolve = Resolver(scope, reading, claim.held, step)
        lhs = claim.lhs
        opened = None if claim.earlier or claim.is_implication else with_open_sum(lhs)
        if opened and reading.maybe("the first sum reaches to the sign", is_doubtful=True):
            lhs = opened
        self.tree = self.resolve(node("", lhs, claim.rhs))
        self.used = dict(self.resolve.used)
        self.premises = self.resolved(claim.premises)
        if claim.is_implication and len(self.premises) < len(claim.premises):
            raise Unreadable("the equation before it cannot be read")
        self.before = node("", *(fact.tree for fact in self.premises))
        self.assumed: list[Fact] = []
        self.failure = ""
        self.check_derivatives()
        self.term, self.given = self.build(self.premises)

    def resolved(self, facts: Iterable[Fact]) -> list[Fact]:
        found = []
        for fact in facts:
            with suppress(Unreadable):
                found.append(fact._replace(lhs=self.resolve(fact.lhs), rhs=self.resolve(fact.rhs)))
        return found

    def check_derivatives(self) -> None:
        """The derivative of a loss or a prediction that is not defined is unknown, and not zero."""
        derivatives = [
            p for tree in (self.tree, self.before) for p in tree.walk() if p.op == "diff"
        ]
        for operand, variable, *_ in (part.args for part in derivatives):
            if operand.op in ("name", "call") and operand.text != variable.text:
                raise Unreadable(missing([operand.text]))
            if unknown := stems(operand) & {f"y{HAT}", f"Y{HAT}", "e", "r"} - stems(variable):
                raise Unreadable(missing(unknown))
        pairs = ((stems(d.args[0]), stems(d.args[1]) | {d.args[1].text}) for d in derivatives)
        if derivatives and all(inside.isdisjoint(by) for inside, by in pairs):
            raise Unreadable("nothing says how the formula depends on the variable")

    def build(self, facts: Sequence[Fact]) -> tuple[Term, list[Term]]:
        relations = [self.tree, *(fact.tree for fact in facts)]
        builder = Builder(relations, infer(relations, self.scope, self.reading))
        claim, given = builder.relation(self.claim.sign, *self.tree.args), []
        for fact in facts:
            condition = builder.relation(fact.sign, fact.lhs, fact.rhs)
            for index in free_indices(condition):
                if fact not in self.premises or index not in free(claim):
                    condition = ForAll(condition, index)
            given.append(condition)
        self.arrays, self.sizes = builder.shapes.arrays, builder.sizes | {"n", "N", self.scope.size}
        return claim, given

    def relevant(self, is_assumed: bool) -> list[Fact]:
        """The stated facts that are about this step's names alone, and fit their shapes."""
        known, kept = stems(self.tree, self.before) | self.sizes, []
        known |= {stem.removesuffix("^½") for stem in known}
        texts = {leaf.text for tree in (self.tree, self.before) for leaf in tree.names()}
        facts = self.resolved(f for f in self.claim.facts if f.is_assumed == is_assumed)
        for fact in dict.fromkeys([*facts, *(self.implied() if is_assumed else ())]):
            is_new = fact.tree not in (premise.tree for premise in self.premises)
            is_about = not texts.isdisjoint(leaf.text for leaf in fact.tree.names())
            if is_new and is_about and stems(fact.tree) <= known:
                with suppress(*FAILURES):
                    self.build([*self.premises, fact])
                    kept.append(fact)
        return kept

    def implied(self) -> Iterator[Fact]:
        """What the notation itself says: V^½ squares to V, and group sizes n_i add up to n."""
        whole = node("", self.tree, self.before)
        names = set(whole.names())
        for root in (leaf for leaf in names if leaf.text.endswith("^½")):
            square, place = root._replace(text=root.text[:-2]), f"the meaning of {root.key}"
            yield Fact("=", node("mul", root, root), square, place)
            yield Fact("=", node("transpose", root), root, place)
        sums = [part for part in whole.walk() if part.op == "sum"]
        for total in names & {name("n"), name("N")} - {part.args[3] for part in sums}:
            for _, index, *limits in (part.args for part in sums):
                if (size := name("n", index)) in names:
                    place = f"{total.key} being the total of the group sizes"
                    yield Fact("=", total, node("sum", size, index, *limits), place)

    def outcome(self, status: Status, reason: str) -> Outcome:
        return Outcome(status, reason, tuple(self.reading.conventions), self.term)

    def attempts(self) -> Iterator[tuple[list[Fact], Term, list[Term]]]:
        """The least that may do: nothing, premises, assumptions, then inverses to cancel by."""
        facts, claim, given = self.premises, self.term, self.given
        yield [], claim, []
        if facts:
            yield facts, claim, given
        self.assumed = self.relevant(is_assumed=True)
        if self.assumed:
            claim, given = self.build(facts := facts + self.assumed)
            yield facts, claim, given
        matrices = (m for m in free(sp.Tuple(*given)) if isinstance(m, sp.MatrixSymbol))
        squares = sorted((m for m in matrices if m.rows == m.cols), key=str)
        if squares and self.claim.is_implication:
            yield (
                facts,
                claim,
                given + [sp.Ne(sp.Determinant(m), 0, evaluate=False) for m in squares],
            )

    def proof(self) -> Outcome | None:
        for facts, claim, given in self.attempts():
            try:
                theorem = deduce(claim, given)
            except Undecided as failure:
                self.failure = str(failure)
                continue
            if self.reading.doubt:
                return self.outcome("undecided", f"it holds if {self.reading.doubt}")
            places = ", ".join(dict.fromkeys(fact.place for fact in facts))
            return replace(
                self.outcome(
                    "proved", f"it follows from {places}" if facts else "it is an identity"
                ),
                hypotheses=tuple(h for h in theorem.hypotheses if h not in given[: len(facts)]),
                is_identity=not facts,
            )
        return None
