"""Walk through a document in order: give each relation its role, and have each step decided."""

import re
from collections.abc import Callable
from dataclasses import replace

from derive.errors import DeriveError
from derive.notes.causes import Cause
from derive.notes.faults import working_on
from derive.notes.judge import constraints, learning, roles, slips
from derive.notes.judge.attempt import Assertion
from derive.notes.judge.proof import Search
from derive.notes.judge.roles import Situation
from derive.notes.judge.verdict import Ruling, decide, is_misshapen, undecided
from derive.notes.meaning import chance, conventions
from derive.notes.meaning.declarations import declared
from derive.notes.meaning.environment import Abbreviation, Environment, Fact
from derive.notes.meaning.lowering import RELATIONS
from derive.notes.meaning.reach import held_names
from derive.notes.read import words
from derive.notes.read.chains import RelationChain
from derive.notes.read.nodes import (
    HAT,
    Add,
    Derivative,
    Div,
    Name,
    Node,
    Opaque,
    Relation,
    Slash,
    Stack,
    is_constant,
)
from derive.notes.read.passages import Document
from derive.notes.read.sections import INLINE, MathSpan, Place, Section, sections
from derive.notes.report.results import Given, Outcome, Results, Role, Step

MAX_PREMISES = 4
MAX_SLIP_LENGTH = 12
_UNUSUAL = words.words(r"weighted|raw\b|uncent|uncorrected")  # x̄ or S_xy may not be the usual.


def check_document(
    document: Document, environment: Environment | None, advance: Callable[[float], object]
) -> tuple[Results, Environment]:
    """Judge a document in the light of earlier ones. `advance` is told each share of the work."""
    parts, results = list(sections(document.passages)), Results()
    trees = (tree for part in parts for span in part.spans.values() for tree in span.trees)
    environment = replace(environment or Environment(), residuals=roles.residuals(trees))
    total = sum(len(part.spans) for part in parts)
    for section in parts:
        walk = SectionWalk(
            section, _hearing(section, environment.entering(section)), results, document.is_reported
        )
        for span in section.in_order():
            with working_on(*span.place):
                walk.span(span)
            advance(1 / total)
        environment = walk.environment
    for signs in (results.steps, results.given):
        signs.sort(key=lambda sign: (sign.source.cell or 0, sign.offset))
    return results, environment


def _hearing(section: Section, environment: Environment) -> Environment:
    """The environment with the constraints of which a section's words speak."""
    text = section.text + " ".join(span.remarks for span in section.spans.values())
    heard = set(constraints.mentioned(text))
    lasting = {
        name
        for paragraph in text.split("\n\n")
        if constraints.THROUGHOUT.search(paragraph)
        for name in constraints.mentioned(paragraph)
    }
    for name, is_heard in (
        ("unusual", _UNUSUAL.search(text)),
        ("correlated", words.CORRELATED.search(text)),
        ("foreign", words.is_foreign(text)),
    ):
        if is_heard:
            heard.add(name)
    if not environment.regression and words.LEAST_SQUARES.search(text):
        environment = replace(environment, regression=conventions.default_model())
    return replace(
        environment,
        mentions=environment.mentions | heard,
        lasting_mentions=environment.lasting_mentions | lasting,
    )


def _plain(name: Node) -> Node:
    return name.with_text(re.sub(f"{HAT}|\\^\\*", "", name.text))


class SectionWalk:
    def __init__(
        self, section: Section, environment: Environment, results: Results, is_judged: bool
    ) -> None:
        self.section, self.environment, self.results, self.is_judged = (
            section,
            environment,
            results,
            is_judged,
        )
        self.position = 0
        self.seen: frozenset[str] = frozenset()
        self.equations: list[Fact] = []  # Those being worked on: the latest, or all of a system.
        self.equations_span: MathSpan | None = None
        self.is_deriving = False  # Whether the latest of them came from the one before.
        self.supposed: list[Fact] = []  # What the present sentence supposes.
        self.judged: list[tuple[Assertion, Step]] = []

    def span(self, span: MathSpan) -> None:
        if words.PROOF.search(self.section.text, self.position, max(self.position, span.position)):
            self.environment = self.environment.doubting()
        self.position = max(self.position, span.position)
        if INLINE not in span.before:
            self.supposed = []
        environment = declared(self.section, span, self.environment)
        self.environment = replace(environment, symbols=environment.symbols.observing(span.trees))
        if span.passage.kind == "assume":
            self.directive(span)
            return
        if span.passage.error:
            self.unreadable(span)
        for chain in span.braced:
            if chain.length == 1 and not any(side.error for side in chain.sides):
                fact = Fact(
                    Relation("=", *chain.trees),
                    span.place,
                    "supposed",
                    label="the label of a brace",
                )
                self.environment = self.environment.knowing(fact)
        if not any(chain.carried for chain in span.chains) and not span.is_mention:
            self.judged = []
        for chain in sorted(span.chains, key=lambda chain: not (chain.is_aside and chain.remark)):
            self.chain(span, chain)

    def unreadable(self, span: MathSpan) -> None:
        passage = span.passage
        sign = passage.source.text.find("=", passage.start, passage.end)
        if sign >= 0:
            outcome = Outcome("undecided", passage.error, cause=passage.cause)
            self.results.steps.append(
                Step(passage.source, sign, (passage.start, sign), (sign + 1, passage.end), outcome)
            )

    def directive(self, span: MathSpan) -> None:
        errors = [
            span.passage.error,
            *(s.error for c in span.chains for s in c.sides if s.sign.text != "∈"),
        ]
        if cause := next(
            filter(None, errors), "it has no relation sign" if span.is_mention else ""
        ):
            place = span.passage.source.place(span.passage.start)
            raise DeriveError(f"{place}: cannot read this directive: {cause}")
        for chain in span.chains:
            for at in range(chain.length):
                s = self.situation(span, chain, at)
                named = roles.abbreviation(s.lhs, s.rhs) if s.sign in "=≔" and s.rhs.names else None
                if named and self.define(s, named):
                    self.give(s, "definition")
                elif s.sign == "∼":
                    self.environment = learning.modelling(s, self.place(s))
                    self.give(s, "model")
                else:
                    fact = Fact(chain.link(at), self.place(s), "assumed", is_lasting=True)
                    self.environment = self.environment.knowing(fact)
                    self.give(s, "condition")

    def situation(self, span: MathSpan, chain: RelationChain, at: int) -> Situation:
        names = (name for fact in self.premises(span, chain) for name in fact.relation.names)
        unknowns = frozenset(_plain(name).text for name in names)
        return Situation(span, chain, at, self.environment, unknowns, self.seen)

    def premises(self, span: MathSpan, chain: RelationChain) -> tuple[Fact, ...]:
        return () if chain.is_aside else tuple(self.equations)

    def place(self, s: Situation) -> Place:
        return Place(s.span.passage.source, s.chain.sides[s.at + 1].sign.start)

    def give(self, s: Situation, role: Role) -> None:
        left, right = s.chain.sides[s.at : s.at + 2]
        self.results.given.append(Given(*self.place(s), left.extent, right.extent, role))

    def define(self, s: Situation, named: Abbreviation) -> bool:
        old = self.environment.definitions.get(named.key)
        if old and not words.REDEFINES.search(s.words):  # It may only restate the old one.
            named = named._replace(earlier=old._replace(earlier=None))
        extended = learning.defining(named, self.place(s), self.environment)
        self.environment = extended or self.environment
        return extended is not None

    def state(self, s: Situation, relation: Relation, standing: str) -> None:
        if any(side.error for side in s.chain.sides[s.at : s.at + 2]):
            standing = "unread"
        if relation.text in RELATIONS and not any(n.text[0] == "`" for n in relation.names):
            relation = chance.as_variance(relation, self.environment)
            fact = Fact(relation, self.place(s), standing)  # type: ignore[arg-type]
            self.environment = self.environment.knowing(fact)
            if standing == "supposed":
                self.supposed.append(fact._replace(standing="assumed"))

    def chain(self, span: MathSpan, chain: RelationChain) -> None:
        if not chain.length:
            return
        outcomes: list[Outcome | None] = []
        for at in range(chain.carried, chain.length):
            s = self.situation(span, chain, at)
            with working_on(*self.place(s)):
                role = roles.role(s)
                if role and self.take(s, role):
                    self.give(s, role)
                    outcomes.append(None)
                else:
                    outcomes.append(self.step(s))
        self.conclude(self.situation(span, chain, chain.length - 1), outcomes)
        self.seen |= {name.key for tree in chain.trees for name in tree.names}

    def take(self, s: Situation, role: Role) -> bool:
        """Learn from a relation that is no step. False if it cannot have that role after all."""
        named = roles.abbreviation(s.lhs, s.rhs)
        if role == "model":
            self.environment = learning.modelling(s, self.place(s))
        elif role == "definition":
            is_reversed = s.sign == "≕" or not roles.a_new_name_on_the_left(s)
            named = roles.abbreviation(s.rhs, s.lhs) if is_reversed else named
            if (
                named
                and self.is_judged
                and s.at == 0
                and is_misshapen(named.body, self.environment)
            ):
                return False
            return bool(named and self.define(s, named))
        elif role == "case":
            if named and roles.a_value(s):
                self.environment = learning.valuing(named, self.place(s), self.environment)
            is_statistic = named and conventions.statistic(named.key) and not s.is_supposed
            self.state(s, s.chain.link(s.at), "asserted" if is_statistic else "supposed")
        return True

    def assertion(self, s: Situation) -> Assertion:
        chain, trees = s.chain, s.chain.trees
        relation = chain.link(s.at)
        if relation.text in "≔≕≟":
            relation = relation.with_text("=")
        held = held_names(trees[: s.at + 2], self.environment)
        if not relation.has(Derivative):
            held = frozenset(key for key in held if HAT not in key)
        beside = f"{s.words} {s.span.remarks} {s.span.after[:200]}"
        step = Assertion(
            relation,
            "later",
            (),
            trees,
            trees[: s.at],
            held,
            self.doubt(s),
            bool(words.INDEPENDENT.search(beside)),
        )
        if s.at > 0:
            if is_constant(trees[0]):  # 0 = a = b
                return replace(
                    step, premises=(Fact(chain.link(0), self.place(s._replace(at=0)), "assumed"),)
                )
            return step
        named = roles.abbreviation(s.lhs, s.rhs)
        is_lone = s.is_lone or named is not None or any(map(is_constant, relation.args))
        step = replace(step, position="lone" if is_lone else "first")
        premises = self.premises(s.span, chain)
        if not premises or s.lhs.has(Derivative) or not (is_lone or chain.opener == "⇒"):
            return step
        old = {name.key for fact in premises for name in fact.relation.names}
        new = {name.key for name in relation.names}
        hatted = {n for n in relation.names if n.key not in old and _plain(n).key in old - new}
        relation = Relation(
            relation.text, *relation.rewritten(lambda n: _plain(n) if n in hatted else None).args
        )
        held |= held_names((fact.relation for fact in premises), self.environment)
        held |= {self.environment.symbols.family(_plain(name)) for name in hatted}
        if named and _plain(named.head).text in s.unknowns and chain.opener == "⇒":
            held |= {self.environment.symbols.family(_plain(named.head))}
        step = replace(step, relation=relation, premises=premises, held=held, position="lone")
        is_next_row = self.is_deriving and chain.opener == "\\\\" and self.equations_span is s.span
        if chain.opener == "⇒" or (
            is_next_row and not is_constant(s.rhs) and self.is_sequel(s, step)
        ):
            return replace(step, position="implied")
        return step

    def doubt(self, s: Situation) -> str:
        """Why a link may be true although it looks like a slip, if it may."""
        if any(name.text[0] == "`" for name in (*s.lhs.names, *s.rhs.names)):
            return "it has numbers that code computes"
        if s.sign in "≔≕≟≠" or (s.at > 0 and not self.is_judged):
            return "no proof was found, and it may be a condition"
        if words.DENIES.search(s.span.before[-80:]) and s.is_lone:
            return "the words may say that it is false"
        if _is_list(s.chain) and (s.span.is_inline or s.at == 0 or not self.judged):
            return "it is no identity, and may be one of a list of conditions"
        if s.at > 0 or s.chain.opener == "⇒":
            return ""
        if s.is_supposed or (
            s.is_lone and words.ASSUMES.search(s.words) and not words.FOLLOWS.search(s.words)
        ):
            return "it is no identity, and the words make it a condition"
        if slips.skeleton(s.lhs) == slips.skeleton(s.rhs) and s.lhs.names and len(s.lhs.names) <= 2:
            return "it is no identity, and may be a condition"
        named = roles.abbreviation(s.lhs, s.rhs)
        known = named and self.environment.definition(named.head)
        if named and known:
            is_variant = slips.skeleton(known.body).keys() == slips.skeleton(s.rhs).keys() and len(
                known.body.names
            ) == len(s.rhs.names)
            if (
                is_variant
                or known.section != self.environment.section
                or words.REDEFINES.search(s.words)
            ):
                return f"it may give {named.key} a new meaning"
        return ""

    def ruling(self, s: Situation, step: Assertion) -> Ruling:
        if error := next(
            filter(None, (side.error for side in s.chain.sides[s.at : s.at + 2])), None
        ):
            return undecided(str(error), error.cause)
        if step.relation.text not in (*RELATIONS, "≈") or s.sign == "≠":
            cause = Cause.PROBABILITY if s.sign == "∼" else Cause.NOTATION
            return undecided(f"{s.sign} is not an identity", cause)
        if not self.is_judged:
            return Ruling(Outcome("undecided", "it is not judged"))
        environment = self.environment
        for fact in self.supposed:
            environment = environment.knowing(fact)
        if (
            step.position == "lone"
            and step.premises
            and not step.doubt
            and not self.is_sequel(s, step)
        ):
            ruling = decide(
                replace(step, doubt="it is no identity, and a lone relation may be a condition"),
                environment,
            )
            if ruling.outcome.status == "proved":
                return ruling
            step = replace(self.assertion(s._replace(chain=s.chain._replace(is_aside=True))))
        return decide(step, environment)

    def is_sequel(self, s: Situation, step: Assertion) -> bool:
        """Whether an equation without an arrow is meant to follow from the one before it."""
        last = step.premises[-1].relation
        is_variant = slips.skeleton(last) == slips.skeleton(step.relation) and slips.skeleton(
            last.first
        ) == slips.skeleton(step.relation.first)
        is_next_row = self.equations_span is s.span and s.chain.opener == "\\\\"
        is_announced = words.FOLLOWS.search(s.words) and not words.REDEFINES.search(s.words)
        return (
            len(step.premises) == 1
            and not is_variant
            and not isinstance(last.first, Name)
            and bool(is_next_row or is_announced)
        )

    def step(self, s: Situation) -> Outcome | None:
        """Judge a link. One that is not proved may turn out to be a definition or a condition."""
        step = self.assertion(s)
        ruling = self.ruling(s, step)
        outcome = ruling.outcome
        self.environment = replace(
            self.environment, choices={**self.environment.choices, **ruling.choices}
        )
        named = roles.abbreviation(s.lhs, s.rhs) if s.at == 0 and s.sign == "=" else None
        if outcome.status != "refuted" and named and self.restate(s, named, outcome):
            self.give(s, "definition")
            return None
        if outcome.status == "undecided" and (role := self.stated(s, step, ruling)):
            self.give(s, role)
            return outcome
        if outcome.status == "refuted" and s.is_lone and outcome.term is None:
            self.state(s, step.relation, "unread")
        if (
            step.premises
            and s.at == 0
            and (
                s.chain.opener == "⇒"
                or outcome.premise
                or (outcome.status == "proved" and not outcome.is_identity)
            )
        ):
            self.admit(step.premises)
        left, right = s.chain.sides[s.at : s.at + 2]
        self.record(step, Step(*self.place(s), left.extent, right.extent, outcome, s.at + 1))
        return outcome

    def admit(self, premises: tuple[Fact, ...]) -> None:
        """An equation from which the notes go on to derive another is a condition, and no step."""
        places = {fact.place for fact in premises}
        for step in self.results.steps[-MAX_PREMISES:]:
            if (
                step.row == 1
                and step.cause == Cause.CONDITION
                and (step.source, step.offset) in places
            ):
                self.results.steps.remove(step)
                self.results.given.append(
                    Given(step.source, step.offset, step.left, step.right, "condition")
                )

    def restate(self, s: Situation, named: Abbreviation, outcome: Outcome) -> bool:
        """Take in a formula for a name that the notes have met. Say if that is all that it is."""
        known = self.environment.definition(named.head)
        if outcome.status == "proved" and outcome.is_identity and known:
            if known.section != self.environment.section and not named.parameters:
                self.define(s, named)
            return False
        if (
            known
            and known.parameters
            and named.parameters not in ((), known.parameters)
            and known.section == self.environment.section
        ):
            return False  # L(â, b̂) = … is about one point.
        is_solution = _plain(named.head).text in s.unknowns and HAT not in named.head.text
        if not self.define(s, named._replace(is_solution=is_solution)):
            return False
        if outcome.status == "proved":
            return (
                outcome.is_identity
                and not known
                and s.chain.opener != "⇒"
                and not self.environment.find(self.environment.noises, named.head)
            )
        return s.chain.opener != "⇒"

    def stated(self, s: Situation, step: Assertion, ruling: Ruling) -> Role | None:
        """Remember an undecided link, and give its role if it is no step after all."""
        relation = s.chain.link(s.at).with_text(step.relation.text)
        if any(name.text[0] == "`" for name in relation.names):
            return "aside"
        has_constant = any(map(is_constant, relation.args))
        is_set = has_constant and (
            any(t.has(Derivative) for t in s.chain.trees) or words.SETS.search(s.words)
        )
        if not (
            s.is_lone
            or is_set
            or s.sign == "≟"
            or _is_list(s.chain)
            or (s.at == 0 and is_constant(s.lhs))
        ):
            self.state(s, relation, "claimed")
            return None
        if s.is_supposed:
            standing = "supposed"
        elif (
            is_set
            or s.sign == "≟"
            or words.ASSUMES.search(s.words[-60:] if words.CLAIMS.search(s.words) else s.words)
        ):
            standing = "assumed"
        elif (
            words.CLAIMS.search(s.words)
            or words.DENIES.search(s.span.before[-80:])
            or s.chain.opener == "⇒"
        ):
            standing = "claimed"
        elif relation.text != "=" or (
            chance.as_variance(relation, self.environment).first.args[1:2]
            and Fact(chance.as_variance(relation, self.environment), None, "assumed").moment
            and HAT not in relation.first.second.text
        ):
            standing = "assumed"
        else:
            standing = "asserted"
        self.state(s, relation, standing)
        if standing == "supposed":
            return "case"
        is_result = (
            not s.span.is_inline
            and not s.chain.is_aside
            and standing != "assumed"
            and not _is_list(s.chain)
        )
        return None if is_result else "condition"

    def conclude(self, s: Situation, outcomes: list[Outcome | None]) -> None:
        """Remember what a whole chain comes to."""
        chain, trees = s.chain, s.chain.trees
        if any(side.sign.text not in "=≟" for side in chain.sides[1:]) or chain.is_aside:
            return
        statuses = {outcome.status for outcome in outcomes if outcome}
        ends = Relation("=", trees[-2] if is_constant(trees[-1]) else trees[0], trees[-1])
        named = roles.abbreviation(trees[0], trees[-1])
        is_readable = not (chain.sides[0].error or chain.sides[-1].error)
        if (
            chain.length > 1
            and is_readable
            and "undecided" in statuses
            and "refuted" not in statuses
            and not _is_list(chain)
        ):
            if named and not trees[-1].names:
                self.environment = learning.valuing(named, self.place(s), self.environment)
            elif not (
                named
                and not named.parameters
                and isinstance(trees[1], Opaque)
                and self.define(s, named)
            ):
                self.state(
                    s,
                    Relation("=", trees[0], trees[-1]),
                    "claimed" if words.CLAIMS.search(s.words) else "asserted",
                )
        elif named and not trees[-1].names and "refuted" not in statuses:
            self.environment = learning.valuing(named, self.place(s), self.environment)
        first = outcomes[0]
        is_imposed = is_constant(trees[-1]) and outcomes[-1] and not outcomes[-1].is_identity
        is_open = is_readable and (
            is_imposed
            or (
                first
                and not first.is_identity
                and (s.is_lone or first.status == "proved" or is_constant(trees[0]))
            )
        )
        if is_constant(trees[0]):
            ends = Relation("=", trees[-1], trees[0])
        if not is_open:
            if not s.span.is_inline:
                self.equations = [] if self.equations_span is not s.span else self.equations
            return
        if (
            s.span.is_inline
            and chain.opener != "⇒"
            and self.equations_span
            and not self.equations_span.is_inline
            and first
            and first.status != "proved"
        ):
            return
        is_consequence = chain.opener == "⇒" or (
            first is not None and first.status != "undecided" and s.is_lone
        )
        is_system = len(self.equations) > 1 if is_consequence else self.equations_span is s.span
        kept = self.equations if is_system else []
        self.equations = [*kept, Fact(ends, self.place(s), "assumed")][-MAX_PREMISES:]
        self.equations_span, self.is_deriving = s.span, is_consequence

    def record(self, step: Assertion, result: Step) -> None:
        """Record a step, and see whether it undoes an earlier slip."""
        self.results.steps.append(result)
        self.judged = [*self.judged[-MAX_SLIP_LENGTH:], (step, result)]
        for start, (first, slip) in enumerate(
            self.judged[:-1] if result.status == "refuted" else ()
        ):
            if slip.status != "refuted" or slip.recovery or slip.slip:
                continue
            if step.premises and step.position != "later":
                leap = replace(step, premises=first.premises)
            elif first.relation.first in step.earlier:
                leap = step.about(
                    step.relation.with_args(first.relation.first, step.relation.second)
                )
            else:
                continue
            if Search(leap, self.environment).proof():
                slip.recovery = result
                for _, later in self.judged[start + 1 :]:
                    later.slip = slip if later.status == "refuted" else None
                return


def _is_list(chain: RelationChain) -> bool:
    """Whether a chain looks like 0 ≤ w ≤ 1, Σx = Σy = 0 or P = Pᵀ = P², which derive nothing."""
    trees = chain.trees
    if len(trees) < 3 or chain.carried:
        return False
    if all(side.sign.text in "≤≥<>" for side in chain.sides[1:]):
        return any(isinstance(tree, Name) or tree.text == "abs" for tree in trees)
    if any(tree.has(Add, Div, Slash, Derivative, Stack, Opaque) for tree in trees):
        return False
    return (
        sum(map(is_constant, trees)) == 1
        or len({name.text for tree in trees for name in tree.names}) == 1
    )
