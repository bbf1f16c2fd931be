"""Tell the steps in a display from its definitions and conditions, and have each step decided."""

from collections.abc import Sequence
from dataclasses import replace

from derive.notes import prose, statements
from derive.notes.equations import Thread
from derive.notes.judge import decide
from derive.notes.layout import Chain, Side
from derive.notes.problem import Claim
from derive.notes.read.passages import Passage
from derive.notes.report.results import Given, Outcome, Results, Role, Step
from derive.notes.scope import Fact, letters
from derive.notes.statements import Target
from derive.notes.syntax import HAT, INDICES, SIZES, is_constant
from derive.notes.terms import RELATIONS
from derive.notes.variables import held_names

MAX_SLIP_LENGTH = 12
_LONE = "it is not an identity, and a lone relation may be a condition"


def _relation(side: Side) -> str:
    return "=" if side.sign.text in "≔≕≟" else side.sign.text


def _is_range(chain: Chain) -> bool:
    """i = 1, …, n"""
    return chain.sides[0].tree.key in INDICES and is_constant(chain.sides[1].tree)


def _is_terse(chain: Chain) -> bool:
    """Whether a chain looks like 0 ≤ w ≤ 1, Σx = Σy = 0 or P = Pᵀ = P², which derive nothing."""
    trees = [side.tree for side in chain.sides]
    if len(trees) < 3 or chain.carried:
        return False
    if all(side.sign.text in "≤≥<>" for side in chain.sides[1:]):
        return any(tree.op in ("name", "abs") for tree in trees)
    if not all(tree.op == "name" for tree in trees) and any(
        tree.has("add", "div", "slash", "diff", "matrix", "unreadable") for tree in trees
    ):
        return False
    return sum(map(is_constant, trees)) == 1 or len(letters(*trees)) == 1


class Display:
    """The chains between one pair of math delimiters, with the words that lead up to them."""

    def __init__(self, span: Passage, words: str, thread: Thread, report: Results) -> None:
        self.span, self.words, self.report = span, words, report
        self.scope = thread.scope
        self.thread = thread if span.kind == "display" else Thread(self.scope)
        self.thread.rows = []
        self.stated: list[Fact] = []  # Kept back, so that a row is judged by the row before it.
        self.judged: list[tuple[Claim, Step]] = []

    def read(self, chains: Sequence[Chain]) -> None:
        statements.declare(chains, self.scope)
        chains = [chain for chain in chains if chain.links and not _is_range(chain)]
        for chain in chains:
            if chain.is_aside:
                self.chain(chain, None, Thread(self.scope))
        main = [chain for chain in chains if not chain.is_aside]
        for chain, following in zip(main, [*main[1:], None], strict=False):
            self.chain(chain, following, self.thread)
        self.scope.facts += self.stated

    def place(self, side: Side) -> str:
        line = f"line {self.span.source.locate(side.sign.start)[0]}"
        return f"cell {self.span.source.cell}, {line}" if self.span.source.cell else line

    def claim(self, chain: Chain, at: int) -> Claim:
        """A link of a chain, with the facts it may use: not what the chain sets out to show."""
        trees = [side.tree for side in chain.sides]
        facts = []
        for fact in self.scope.facts:
            is_goal = {fact.lhs, fact.rhs} == {trees[0], trees[-1]}
            if fact.is_assumed or not is_goal:
                is_firm = fact.is_assumed and fact.holds_in(self.scope.section) and not is_goal
                facts.append(fact._replace(is_assumed=is_firm))
        held = held_names(trees[: at + 2], self.scope)
        if not any(tree.has("diff") for tree in trees[at : at + 2]):
            held = frozenset(key for key in held if HAT not in key)
        return Claim(
            _relation(chain.sides[at + 1]),
            trees[at],
            trees[at + 1],
            facts=(*self.scope.assumptions, *facts),
            earlier=tuple(trees[:at]),
            held=held,
        )

    def state(self, chain: Chain, at: int, is_assumed: bool) -> None:
        left, right = chain.links[at]
        relation = _relation(right), left.tree, right.tree
        fact = Fact(*relation, self.place(right), is_assumed, self.scope.section)
        if fact.sign in RELATIONS and not fact.tree.has("unreadable"):
            facts = self.scope.facts if chain.is_aside else self.stated
            (self.scope.assumptions if self.span.kind == "assume" else facts).append(fact)

    def give(self, chain: Chain, at: int, role: Role) -> None:
        left, right = chain.links[at]
        given = Given(self.span.source, right.sign.start, left.extent, right.extent, role)
        self.report.given.append(given)

    def record(self, chain: Chain, at: int, claim: Claim, outcome: Outcome) -> None:
        """Record a step, and see whether it undoes an earlier slip."""
        left, right = chain.links[at]
        step = Step(self.span.source, right.sign.start, left.extent, right.extent, outcome, at + 1)
        self.report.steps.append(step)
        self.judged = [*self.judged[-MAX_SLIP_LENGTH:], (claim, step)]
        for start, (first, slip) in enumerate(self.judged[:-1] if step.status == "refuted" else ()):
            if slip.status != "refuted" or slip.recovery or slip.slip:
                continue
            lhs = claim.lhs if claim.is_implication else first.lhs
            leap = replace(claim, lhs=lhs, premises=first.premises, excuse="only a proof counts")
            is_same_chain = first.is_implication if claim.is_implication else lhs in claim.earlier
            if is_same_chain and decide(leap, self.scope).status == "proved":
                slip.recovery = step
                for _, later in self.judged[start + 1 :]:
                    later.slip = slip if later.status == "refuted" else None
                return

    def chain(self, chain: Chain, following: Chain | None, thread: Thread) -> None:
        if self.span.kind == "assume" or self.is_listing(chain):
            self.listing(chain)
            return
        premises = tuple(thread.equations) if chain.opener == "⇒" else ()
        named = None if chain.carried else self.opening(chain, following, thread)
        first, second = chain.links[0]
        if is_constant(first.tree):
            premises = (Fact("=", first.tree, second.tree, self.place(second)),)
        for at in range(max(1, chain.carried), len(chain.links)):
            claim = replace(self.claim(chain, at), premises=premises)
            if self.link(chain, at, claim) == "undecided" and claim.sign == "=":
                self.state(chain, at, is_assumed=False)
                if named:  # Whichever form the notes go on to use, they have equated the two.
                    statements.define(named, claim.rhs, self.scope, "equated")

    def is_listing(self, chain: Chain) -> bool:
        if not _is_terse(chain):
            return False
        first = replace(self.claim(chain, 0), excuse=_LONE)
        return first.sign != "=" or decide(first, self.scope).status != "proved"

    def listing(self, chain: Chain) -> None:
        """Take in every link as given, from a directive or from a list of conditions."""
        is_directive, is_inline = self.span.kind == "assume", self.span.kind == "inline"
        is_assumed = is_directive or prose.assumes(self.words, is_inline, is_inline)
        for at, (left, right) in enumerate(chain.links):
            named = (
                statements.target(left.tree) if is_directive and _relation(right) == "=" else None
            )
            if not (named and statements.define(named, right.tree, self.scope)):
                self.state(chain, at, is_assumed)
        self.give(chain, 0, "condition")

    def link(self, chain: Chain, at: int, claim: Claim) -> str | None:
        """A link inside a chain. It is a step, unless it names a result or imposes a condition."""
        sign, sides = chain.sides[at + 1].sign.text, (claim.lhs, claim.rhs)
        if claim.sign not in RELATIONS or sign == "≠":
            if sign != "∈":
                self.record(chain, at, claim, Outcome("undecided", f"{sign} is not an identity"))
            return None
        named = statements.target(claim.rhs) if chain.links[at + 1 :] == [] else None
        if named and claim.sign == "=" and not claim.lhs.has("unreadable"):
            is_used = any(claim.rhs in tree.walk() for tree in (claim.lhs, *claim.earlier))
            is_new = sign != "=" or not (is_used or named.is_known(self.scope))
            is_new &= named.key not in (*self.scope.shapes, *SIZES, *"pkKd")
            if is_new and statements.define(named, claim.lhs, self.scope):
                self.give(chain, at, "definition")
                return None
        is_stationary = any(tree.has("diff") for tree in (*sides, *claim.earlier))
        is_set = any(map(is_constant, sides)) and (is_stationary or prose.SETS.search(self.words))
        is_bound = claim.sign != "=" and (
            any(is_constant(side) or statements.target(side) for side in sides)
            or all(side.sign.text != "=" for side in chain.sides)
        )
        if is_set or is_bound or sign != claim.sign:
            claim = replace(claim, excuse="no proof was found, and it may be a condition")
        outcome = decide(claim, self.scope)
        if (is_set or sign == "≟") and outcome.status != "proved":
            self.state(chain, at, is_assumed=True)
            self.give(chain, at, "condition")
            return None
        self.record(chain, at, claim, outcome)
        return outcome.status

    def opening(self, chain: Chain, following: Chain | None, thread: Thread) -> Target | None:
        """A chain's first link. Returns the name that it defines, if it defines one."""
        claim, is_lone = self.claim(chain, 0), len(chain.links) == 1
        if claim.sign != "=":
            if is_lone and claim.sign in RELATIONS:
                self.lone(chain, claim, decide(replace(claim, excuse=_LONE), self.scope))
            elif not is_lone or (self.span.kind == "display" and not chain.is_aside):
                self.link(chain, 0, claim)
            return None
        named = statements.subject(claim.lhs, claim.rhs, self.scope)
        if self.is_defining(chain, claim, named, thread):
            self.give(chain, 0, "definition")
            thread.follow(chain, self.place(chain.sides[-1]), None, is_consequence=False)
            return named
        row = thread.implication(claim, chain, following, self.words)
        is_condition = is_lone or any(map(is_constant, claim.tree.args))
        if row or is_condition or chain.sides[1].sign.text == "≟":
            claim = row or replace(thread.continued(claim), excuse=_LONE)
        elif named and self.may_redefine(named, chain):
            claim = replace(claim, excuse=_LONE)
        outcome = decide(claim, self.scope)
        is_solved = named is not None and thread.solves_for(named.head)
        is_start = bool(claim.excuse and not named) and thread.leads_to(chain, following)
        thread.follow(chain, self.place(chain.sides[-1]), outcome, is_consequence=bool(row))
        if named and (outcome.status != "refuted" or (row and outcome.term is not None)):
            return named if self.restates(named, chain, claim, outcome, is_solved) else None
        if claim.excuse:
            self.lone(chain, claim, outcome, is_start)
        else:
            self.record(chain, 0, claim, outcome)
            if outcome.status == "undecided":
                self.state(chain, 0, is_assumed=False)
        return None

    def is_defining(self, chain: Chain, claim: Claim, named: Target | None, thread: Thread) -> bool:
        """Take in a first link that only sets up a name or a model, and say if it was one."""
        lhs, rhs, sign = claim.lhs, claim.rhs, chain.sides[1].sign.text
        if sign == "≕" and (flipped := statements.target(rhs)):
            return statements.define(flipped, lhs, self.scope)
        if (noise := statements.noise(lhs, rhs)) and chain.opener != "⇒":
            return statements.define(*noise, self.scope)
        if (
            len(chain.links) == 1
            and chain.opener != "⇒"
            and statements.is_model(lhs, rhs, self.scope)
        ):
            if prose.EXACT.search(self.words):
                self.state(chain, 0, is_assumed=False)
            return True
        if named and lhs.text in ("x", "y") and chain.sides[-1].sign.text == "∼":
            return True  # A general remark on distributions, in letters that it only borrows.
        is_solved = named and thread.solves_for(named.head)
        is_fresh = named and not (is_solved or named.is_known(self.scope))
        return bool(
            named and (is_fresh or sign == "≔") and statements.define(named, rhs, self.scope)
        )

    def restates(
        self, named: Target, chain: Chain, claim: Claim, outcome: Outcome, is_solved: bool
    ) -> bool:
        """A formula for a name that the notes have met: a step, a new definition, or both."""
        if outcome.is_identity and named.definition(self.scope):
            self.record(chain, 0, claim, outcome)
            return False
        is_restated = self.is_current(named)
        is_defined = statements.define(
            named, chain.sides[1].tree, self.scope, "restated" if is_restated else "replaced"
        )
        is_usual = outcome.is_identity and not claim.is_implication  # x̄ = Σx_i/n, spelled out.
        if not (is_defined or outcome.is_identity) and claim.excuse:
            self.lone(chain, claim, outcome)
        elif (outcome.status == "proved" or not claim.excuse) and not (is_usual and is_defined):
            self.record(chain, 0, claim, outcome)
        elif (is_restated and not outcome.is_open) or is_solved:
            reason = f"it does not follow from what came before; taken to define {named.key}"
            self.record(chain, 0, claim, replace(outcome, reason=reason))
        else:
            self.give(chain, 0, "definition")
        return is_defined

    def lone(self, chain: Chain, claim: Claim, outcome: Outcome, is_start: bool = False) -> None:
        """A relation that stands alone is a step if it can be proved, and otherwise a condition."""
        is_inline = self.span.kind == "inline"
        is_unread = outcome.term is None and not claim.tree.has("diff")
        if outcome.status == "proved" or (is_unread and not is_inline):
            self.record(chain, 0, claim, outcome)
            return
        is_property = len({*claim.tree.names()}) == 1 and "name" in (claim.lhs.op, claim.rhs.op)
        is_plain = is_property or any(map(is_constant, claim.tree.args))  # Wᵀ = W, or Σw_i = 1
        is_assumed = prose.assumes(self.words, is_plain or chain.is_aside, is_inline)
        self.state(chain, 0, is_assumed)
        if is_assumed or is_inline or is_start:
            self.give(chain, 0, "condition")
        else:
            self.record(chain, 0, claim, outcome)

    def is_current(self, named: Target) -> bool:
        """Whether a name is defined in this section, and no word announces a change."""
        known = named.definition(self.scope)
        is_here = known is not None and known.section == self.scope.section
        return is_here and not prose.REDEFINES.search(self.words)

    def may_redefine(self, named: Target, chain: Chain) -> bool:
        """Whether `S = … = …` may give S a new meaning, instead of working out the old one."""
        whole = Claim("=", chain.sides[0].tree, chain.sides[-1].tree, "only a proof counts")
        return not (self.is_current(named) or decide(whole, self.scope).is_identity)
