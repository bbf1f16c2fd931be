"""Why a counterexample might not show that the author slipped. Each rule is one function."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from derive.display.terms import text
from derive.kernel.terms import Term, free, is_matrix, plus, substitute, times
from derive.notes.causes import Cause
from derive.notes.judge.attempt import Attempt, glimpse
from derive.notes.judge.constraints import CONSTRAINTS, Constraint, Quantities
from derive.notes.judge.deduction import holds
from derive.notes.judge.emptiness import doubled
from derive.notes.judge.slips import dropped_terms
from derive.notes.meaning.environment import Fact
from derive.notes.meaning.reach import stems
from derive.notes.meaning.scope import ROOT
from derive.notes.read import words
from derive.notes.read.nodes import (
    BAR,
    Call,
    Div,
    MomentOf,
    Mul,
    Name,
    Node,
    Numeral,
    Relation,
    Slash,
    Stack,
    is_constant,
    is_zero,
)
from derive.notes.read.tokens import Unreadable

# Hats, bars, words, labels and a few customary letters stand for something in particular.
_PARTICULAR = re.compile(
    r".[\u0300-\u036f^′₍].*|[^\W\d_]{2,}.*|.*_[^•]*(?![nNmT])[^\W\d_].*|[er](_•)?|[HPM]|[⟦\[`].*"
)
_DATA = re.compile(r"[xyztXYλ]")


class Excuse(NamedTuple):
    reason: str
    cause: Cause


def may_be_a_condition(attempt: Attempt) -> Excuse | None:
    """x + y = 1 alone, or a = b = 0 with unknowns in it."""
    step = attempt.step
    if step.position == "lone":
        return Excuse("it is no identity, and a lone relation may be a condition", Cause.CONDITION)
    unknowns = sorted(
        s for s in stems(attempt.tree) - attempt.lowered().sizes if not _DATA.fullmatch(s)
    )
    if unknowns and step.position != "implied" and any(map(is_constant, step.relation.args)):
        return Excuse(f"it may be a condition on {', '.join(unknowns)}", Cause.CONDITION)
    return None


def is_a_bound(attempt: Attempt) -> Excuse | None:
    """An inequality rests on signs and ranges that authors seldom state."""
    if attempt.tree.text != "=":
        return Excuse("no proof was found, and it may rest on the range of a name", Cause.PROVER)
    return None


def is_about_chance(attempt: Attempt) -> Excuse | None:
    """What is independent of what is mostly said in words."""
    if attempt.tree.has(MomentOf):
        return Excuse("it does not follow from the means and variances stated", Cause.PROBABILITY)
    return None


def has_rounded_numbers(attempt: Attempt) -> Excuse | None:
    trees = Relation("", attempt.tree, *(fact.relation for fact in attempt.premises))
    if (trees.names or trees.has(Stack)) and any(
        isinstance(p, Numeral) and "." in p.text for p in trees.walk()
    ):
        return Excuse("it has rounded numbers", Cause.APPROXIMATE)
    return None


def _particular(attempt: Attempt, tree: Node) -> set[str]:
    environment, sizes = attempt.environment, attempt.lowered().sizes
    family = environment.symbols.family
    calls = {f"{part.text}(…)" for part in tree.walk() if isinstance(part, Call)}
    return calls | {
        name.key
        for name in tree.names
        if family(name) not in attempt.step.held and name.key not in sizes and ROOT not in name.text
        if _PARTICULAR.fullmatch(family(name))
        or name.key in attempt.folded
        or not environment.described.keys().isdisjoint([family(name), name.text])
    }


def _matters(attempt: Attempt, key: str) -> bool:
    """False only if the kernel shows that the gap between the sides is free of this name."""
    claim = attempt.lowered().claim
    symbol = next((s for s in free(claim) if s.is_Symbol and s.name == key), None)
    if symbol is None or attempt.lowered().shapes.known or any(map(is_matrix, claim.args)):
        return True
    gap = plus(claim.lhs, times(-1, claim.rhs))
    return not holds(sp.Eq(gap, substitute(gap, {symbol: sp.Dummy()}), evaluate=False))


def has_undefined_names(attempt: Attempt) -> Excuse | None:
    """β̂ or MSE has no formula in this section, and the failure depends on it."""
    before = Relation("", *(fact.relation for fact in attempt.premises))
    unknown = _particular(attempt, attempt.tree) - _particular(attempt, before)
    described = attempt.environment.described
    for key, abbreviation in attempt.definitions.items():
        is_unusual = not abbreviation.place and "unusual" in attempt.environment.mentions
        if is_unusual or (abbreviation.place and described.get(key, -1) > abbreviation.section):
            unknown.add(key)  # The words have given it another meaning.
    if unknown := {key for key in unknown if _matters(attempt, key)}:
        return Excuse(f"no definition of {', '.join(sorted(unknown))}", Cause.UNDEFINED)
    return None


def trades_names(attempt: Attempt) -> Excuse | None:
    """A name comes from nowhere, or is gone: the step may put one thing for another."""
    lhs, rhs = map(stems, attempt.tree.args)
    before = stems(*(fact.relation for fact in attempt.premises))
    if attempt.step.position == "implied":
        traded = (lhs | rhs) ^ before
    else:
        earlier = Relation("", *attempt.step.earlier)
        try:
            before |= stems(attempt.expand.whole(earlier))
        except Unreadable:
            before |= stems(earlier)
        traded = (rhs - lhs - before) | {s for s in lhs - rhs if not _DATA.fullmatch(s)}
    if traded := traded - {attempt.environment.symbols.size}:
        return Excuse(f"nothing relates {', '.join(sorted(traded))} to the rest", Cause.UNDEFINED)
    return None


def rests_on_a_guess(attempt: Attempt) -> Excuse | None:
    """A shape or a range that we guessed never refutes."""
    shapes = attempt.lowered().shapes
    guesses = attempt.guesses | shapes.guesses
    arrays = {
        leaf.text.lower() for leaf in shapes.known if isinstance(leaf, Name) and not leaf.args
    }
    parts = {
        n.text.lower() for n in attempt.tree.names if n.args and isinstance(n.args[-1], Numeral)
    }
    guesses |= {f"how {letter} is made of its numbered parts" for letter in arrays & parts}
    return Excuse(f"the notes do not say {min(guesses)}", Cause.SHAPES) if guesses else None


def follows_unread_words(attempt: Attempt) -> Excuse | None:
    """Constraints are known only by their English words."""
    if attempt.tree.names and "foreign" in attempt.environment.mentions:
        return Excuse("it may rest on words that are not English", Cause.CONSTRAINT)
    return None


def follows_an_unread_condition(attempt: Attempt) -> Excuse | None:
    letters = {name.text for name in attempt.tree.names} - attempt.lowered().sizes
    for fact in attempt.environment.facts:
        about = {part.text for part in fact.relation.walk()} & letters
        if about and fact.section == attempt.environment.section and fact.relation.text == "=":
            is_read = fact.standing != "unread" and (
                fact.moment or any(attempt.fits([f]) for f in attempt.expanded([fact]))
            )
            if not is_read:
                return Excuse(f"it may rest on {fact}, which was not understood", Cause.CONDITION)
    return None


def cites_a_result(attempt: Attempt) -> Excuse | None:
    """As in "by the lemma", which may be in another file or in the question."""
    cited = words.CITES.search(attempt.step.lead)
    return cited and Excuse("it may rest on the result that it cites", Cause.CONDITION)


def drops_a_constant(attempt: Attempt) -> Excuse | None:
    """It only leaves out terms, and the words say that constants do not matter."""
    is_said = words.UP_TO_A_CONSTANT.search(attempt.step.beside)
    if is_said and dropped_terms(*attempt.step.relation.args):
        return Excuse("it may leave out a constant, as the text suggests", Cause.CONSTRAINT)
    return None


def _stated(attempt: Attempt) -> Iterator[Fact]:
    """All that the notes have stated, but what the step's chain sets out to show."""
    ends = {*attempt.step.chain[:1], *attempt.step.chain[-1:]}
    return (fact for fact in attempt.environment.facts if set(fact.relation.args) != ends)


def _doubts(attempt: Attempt) -> list[Fact]:
    return attempt.related(fact for fact in _stated(attempt) if fact.standing != "unread")


def drops_what_may_be_zero(attempt: Attempt) -> Excuse | None:
    """It only leaves out terms, and the section says of something like them that it is zero."""
    lhs, rhs = attempt.step.relation.args
    letters = {name.text[0] for term in dropped_terms(lhs, rhs) for name in term.names}
    for fact in _stated(attempt):
        is_here = fact.section == attempt.environment.section
        is_zero_here = is_here and any(map(is_zero, fact.relation.args))
        if is_zero_here and letters & {name.text[0] for name in fact.relation.names}:
            return Excuse(f"it may rest on {fact}", Cause.CONDITION)
    return None


def rests_on_something_unproved(attempt: Attempt) -> Excuse | None:
    """It may follow from what the notes only claim or suppose."""
    base, doubts = attempt.background, _doubts(attempt)
    unused = [fact for fact in doubts if fact not in attempt.facts]
    for some in (*([fact] for fact in unused), *([doubts] if unused and doubts[1:] else [])):
        if attempt.fits(base + some):
            claim, given = attempt.lowered(base + some)[:2]
            if holds(claim, given) or (len(some) == 1 and not glimpse(claim, given)):
                places = ", ".join(dict.fromkeys(map(str, some)))
                return Excuse(f"it may rest on {places}, which is not proved", Cause.CONDITION)
    return None


def holds_in_a_supposed_case(attempt: Attempt) -> Excuse | None:
    """The section has said "if c = 2". That a term may vanish does not explain its wrong sign."""
    base = attempt.background
    for fact in _doubts(attempt):
        is_here = fact.standing == "supposed" and fact.section == attempt.environment.section
        is_usable = is_here and not is_zero(fact.relation.second) and attempt.fits([*base, fact])
        if is_usable and _holds_and_is_not_zero(*attempt.lowered([*base, fact])[:2]):
            return Excuse(f"it holds in the case of {fact}", Cause.CONDITION)
    return None


def is_under_another_law(attempt: Attempt) -> Excuse | None:
    """E_θ may not be taken with the means and variances that the notes have stated."""
    moments = (part for part in attempt.tree.walk() if isinstance(part, MomentOf))
    if attempt.moments and any("under " in moment.first.text for moment in moments):
        return Excuse("it does not follow from the means and variances stated", Cause.PROBABILITY)
    return None


def may_have_differences(attempt: Attempt) -> Excuse | None:
    """In δF = 2x δx or Δy = b Δx, the letter may be part of the name after it."""
    products = (part for part in attempt.step.relation.walk() if isinstance(part, Mul))
    pairs = {pair for product in products for pair in pairwise(product.args)}
    for mark in map(Name, "δΔd"):
        marked = {after.names[:1] for before, after in pairs if before == mark}
        if len(marked) > 1 and not attempt.environment.symbols.is_array(mark):
            return Excuse(f"{mark.text} may mark a difference, and be no factor", Cause.AMBIGUOUS)
    return None


def ends_in_zero(attempt: Attempt) -> Excuse | None:
    """In ∂S/∂a = -2Σe = Σe = 0 every side is zero, so a factor may be dropped."""
    step = attempt.step
    if not step.is_set_to_zero or any(map(is_zero, step.relation.args)):
        return None
    zero = Fact(Relation("=", attempt.tree.first, Numeral("0")), None, "supposed")
    if attempt.fits([zero]) and holds(*attempt.lowered([zero])[:2]):
        is_zero_anyway = holds(attempt.lowered([zero]).given[0])
        return None if is_zero_anyway else Excuse("it holds if the chain is zero", Cause.CONDITION)
    return None


def _imposed(
    attempt: Attempt, constraint: Constraint
) -> Iterator[tuple[Term, list[Term], list[Term]]]:
    """The claim, what is given, and each set of conditions for which the constraint could stand."""
    facts = attempt.background + attempt.facts
    claim, given = attempt.lowered(facts if attempt.fits(facts) else [])[:2]
    quantities = Quantities(sp.Tuple(claim, *given[: len(attempt.premises)]))
    yield from ((claim, given, each) for each in constraint.conditions(quantities) if each)


def _mentioned(attempt: Attempt) -> Iterator[tuple[Term, list[Term], list[Term]]]:
    is_solving = bool(attempt.step.held) or attempt.step.position == "implied"
    for constraint in CONSTRAINTS:
        if constraint.name in attempt.environment.mentions and not (
            is_solving and constraint.name == "fitted"
        ):
            yield from _imposed(attempt, constraint)


def holds_as_the_words_say(attempt: Attempt) -> Excuse | None:
    """A constraint that makes a term vanish does not explain a wrong sign or factor on it."""
    for claim, given, conditions in _mentioned(attempt):
        if not any(map(_sets_to_zero, conditions)) and _holds_and_is_not_zero(
            claim, given + conditions
        ):
            stated = ", ".join(map(text, conditions))
            return Excuse(f"it holds if {stated}, as the text suggests", Cause.CONSTRAINT)
    return None


def _holds_and_is_not_zero(claim: Term, given: Sequence[Term]) -> bool:
    is_meant = not free(claim.lhs) or not free(claim.rhs)
    return holds(claim, given) and (is_meant or not holds(doubled(claim), given))


def _sets_to_zero(condition: Term) -> bool:
    return isinstance(condition, sp.Eq) and (
        condition.rhs == 0 or isinstance(condition.rhs, sp.ZeroMatrix)
    )


def drops_the_means(attempt: Attempt) -> Excuse | None:
    """The text speaks of centred data, and the step holds with 0 for each name under a bar."""
    relation = attempt.step.relation
    if "centred" not in attempt.environment.mentions or not any(
        BAR in n.text for n in relation.names
    ):
        return None
    centred = relation.rewritten(
        lambda part: Numeral("0") if isinstance(part, Name) and BAR in part.text else None
    )
    with suppress(Unreadable):
        if holds(*attempt.edited(centred).lowered()[:2]):
            return Excuse("it holds if the means are 0, as the text suggests", Cause.CONSTRAINT)
    return None


def may_hold_as_the_words_say(attempt: Attempt) -> Excuse | None:
    """No data that meet a constraint of which the text speaks refute the step."""
    for claim, given, conditions in _mentioned(attempt):
        if glimpse(claim, given + conditions):
            continue
        is_proved = holds(claim, given + conditions)
        if is_proved or len(conditions) <= 2:
            verb, stated = "holds" if is_proved else "may hold", ", ".join(map(text, conditions))
            return Excuse(f"it {verb} if {stated}, as the text suggests", Cause.CONSTRAINT)
    return None


def would_hold(attempt: Attempt) -> str:
    """A common constraint that the notes do not mention, and that would make the step true."""
    if any(
        abbreviation.place and abbreviation.body.has(Div, Slash) and BAR not in key
        for key, abbreviation in attempt.definitions.items()
    ):
        return ""  # A constraint on the data is no likely remedy for a formula in estimates.
    if attempt.tree.has(Stack) or attempt.step.premises:
        return ""
    for constraint in (c for c in CONSTRAINTS if c.is_common):
        for claim, given, conditions in _imposed(attempt, constraint):
            if len(conditions) == 1 and holds(claim, given + conditions):
                return text(conditions[0])
    return ""


Rule = Callable[[Attempt], Excuse | None]
# These spare a step unless it is one sign or one factor away from being proved.
PRESUMPTIONS: tuple[Rule, ...] = (
    may_be_a_condition,
    is_a_bound,
    is_about_chance,
    has_rounded_numbers,
    has_undefined_names,
    trades_names,
    rests_on_a_guess,
    follows_unread_words,
    follows_an_unread_condition,
    cites_a_result,
    drops_a_constant,
    ends_in_zero,
    drops_what_may_be_zero,
    rests_on_something_unproved,
    may_hold_as_the_words_say,
    drops_the_means,
    may_have_differences,
)
# Under these a step is true as it stands, so they spare any.
DEFENCES: tuple[Rule, ...] = (
    holds_as_the_words_say,
    holds_in_a_supposed_case,
    is_under_another_law,
    may_have_differences,
    ends_in_zero,
)


def first(rules: tuple[Rule, ...], attempt: Attempt) -> Excuse | None:
    return next(filter(None, (rule(attempt) for rule in rules)), None)
