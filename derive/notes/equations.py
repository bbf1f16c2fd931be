"""Chains of equations: which equation, if any, the next one is meant to follow from."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

from derive.notes import prose, statements
from derive.notes.judge import decide
from derive.notes.layout import Chain
from derive.notes.problem import Claim
from derive.notes.read.tokens import spell
from derive.notes.report.results import Outcome
from derive.notes.scope import Fact, Scope, family
from derive.notes.syntax import HAT, Tree, is_constant
from derive.notes.variables import held_names

MAX_PREMISES = 4


def _plain(name: Tree) -> Tree:
    return name._replace(text=re.sub(f"{HAT}|\\^\\*", "", name.text))


def _unhatted(tree: Tree, keys: set[str]) -> Tree:
    if tree.op == "name":
        return _plain(tree) if tree.key in keys else tree
    return tree._replace(args=tuple(_unhatted(arg, keys) for arg in tree.args))


def _equation(chain: Chain, place: str = "") -> Fact:
    """What a chain comes to. Of ∂S/∂a = … = 0, it is the last link."""
    trees = [side.tree for side in chain.sides]
    return Fact("=", trees[-2 if is_constant(trees[-1]) else 0], trees[-1], place)


def _likeness(first: Chain, second: Chain) -> float:
    a, b = (spell([t for side in chain.sides for t in side.tokens]) for chain in (first, second))
    return SequenceMatcher(None, a[:200], b[:200], autojunk=False).ratio()


class Thread:
    """The equations that the notes are working on: the latest, or all those of a system."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.equations: list[Fact] = []
        self.is_definition = False  # Whether the latest equation only defines a name.
        self.is_open = False  # Whether it constrains its names, as an identity does not.
        self.rows: list[Chain] = []  # The equations of the current display.
        self.status = ""  # How the latest row fared as a consequence of the one before.

    def follow(
        self, chain: Chain, place: str, outcome: Outcome | None, is_consequence: bool
    ) -> None:
        """Take in an equation. Without an outcome it is a definition."""
        is_derived = outcome is not None and outcome.status == "proved" and not outcome.is_identity
        is_consequence |= is_derived
        kept = self.equations[: -1 if self.is_definition else None]
        if len(kept) == 1 if is_consequence else not self.rows:
            kept = []
        self.equations = [*kept, _equation(chain, place)][-MAX_PREMISES:]
        self.is_definition = outcome is None
        is_imposed = len(chain.links) > 1 and is_constant(chain.sides[-1].tree)
        self.is_open = outcome is not None and (is_imposed or not outcome.is_identity)
        self.status = outcome.status if outcome and is_consequence else ""
        self.rows.append(chain)

    def solves_for(self, name: Tree) -> bool:
        """Whether a name is an unknown of these equations."""
        names = (leaf for fact in self.equations for leaf in fact.tree.names())
        return self.is_open and _plain(name).key in {_plain(leaf).key for leaf in names}

    def continued(self, claim: Claim) -> Claim:
        """The claim with these equations as premises. One in β is often solved as β̂."""
        before = [fact.tree for fact in self.equations]
        old = {name.key for tree in before for name in tree.names()}
        new = {name.key: _plain(name) for name in claim.tree.names()}
        hatted = {k for k, plain in new.items() if k not in old and plain.key in old - new.keys()}
        held = held_names(before, self.scope) | {family(new[key]) for key in hatted}
        return replace(
            claim,
            lhs=_unhatted(claim.lhs, hatted),
            rhs=_unhatted(claim.rhs, hatted),
            premises=tuple(self.equations),
            held=claim.held | held,
        )

    def implication(
        self, claim: Claim, chain: Chain, following: Chain | None, words: str
    ) -> Claim | None:
        """The claim that this equation follows from the last, if that is what the notes mean."""
        if not self.equations or claim.lhs.has("diff"):
            return None
        last, named = self.equations[-1], statements.target(claim.lhs)
        if self.is_definition and last.lhs not in claim.tree.walk():
            return None  # Nothing but a use of the name follows from a definition.
        row = replace(self.continued(claim), is_implication=True)
        if named and self.status == "refuted":  # Else its true value would hide the second slip.
            row = replace(row, held=row.held | {family(named.head)})
        if chain.opener == "⇒":
            return row
        if not self.rows or chain.opener != "\\\\" or len(self.equations) > 1:
            return None
        if named and last.lhs == claim.lhs:
            return None if prose.REDEFINES.search(words) else row
        is_chain = not self.starts_afresh(chain, words) and (
            self.status in ("proved", "refuted")
            or (
                following is not None
                and following.opener != "⇒"
                and self.leads_to(chain, following)
            )
        )
        return row if is_chain else None

    def starts_afresh(self, chain: Chain, words: str) -> bool:
        """Whether a row without an arrow looks like another equation of a system."""
        last, this = self.equations[-1], _equation(chain)
        is_solved = self.is_definition or statements.target(last.lhs) is not None
        is_zeroed = is_constant(this.rhs) and not any(map(is_constant, last.tree.args))
        is_echo = _likeness(chain, self.rows[0]) > max(0.85, _likeness(chain, self.rows[-1]))
        return is_solved or is_zeroed or is_echo or bool(prose.SEVERAL.search(words))

    def leads_to(self, chain: Chain, following: Chain | None) -> bool:
        """Whether the next row follows from this one, or solves the one before it."""
        if following is None or following.opener not in ("\\\\", "⇒"):
            return False
        if following.opener == "⇒":
            return True
        onward = Claim("=", following.sides[0].tree, following.sides[1].tree, "only a proof counts")
        premises = [_equation(chain), *self.equations * bool(statements.target(onward.lhs))]
        outcomes = (decide(replace(onward, premises=(fact,)), self.scope) for fact in premises)
        return any(outcome.status == "proved" and not outcome.is_identity for outcome in outcomes)
