"""Decide one step: proved if a plausible reading holds, refuted only if every one of them fails."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import sympy as sp

from derive import display
from derive.errors import Undecided
from derive.kernel import deduce
from derive.kernel.terms import Term, free, plus, substitute, times
from derive.notes import constraints, erasures
from derive.notes.problem import FAILURES, Claim, Problem, missing, stems
from derive.notes.read.tokens import Unreadable
from derive.notes.readings import MAX_READINGS, Reading, readings
from derive.notes.report.results import Outcome
from derive.notes.scope import Scope, family
from derive.notes.shapes import Mismatch
from derive.notes.syntax import Tree, is_constant, node
from derive.refute import find_counterexample

# Hats, bars, words, labels and a few customary letters stand for something in particular.
_NAMED = re.compile(
    r".[\u0300-\u036f^′].*|[^\W\d_]{2,}.*|.*_[^•]*(?![nNmT])[^\W\d_].*|[er](_•)?|[HPM]"
)
_DATA = re.compile(r"[xyztXYλ](_•+)?")


def decide(claim: Claim, scope: Scope) -> Outcome:
    """If a step makes no sense with the b or x of an earlier section, they are new variables."""
    outcome = _decide(claim, scope)
    known = ((key, scope.definitions.get(key)) for key in "abcdmwxyz")
    stale = {key for key, definition in known if definition and definition.section < scope.section}
    if outcome.term is None and stale - claim.held:
        return _decide(replace(claim, held=claim.held | stale), scope)
    return outcome


def _decide(claim: Claim, scope: Scope) -> Outcome:
    problems: list[Problem] = []
    errors: list[Exception] = []
    all_readings = readings()
    for reading in islice(all_readings, MAX_READINGS):
        try:
            problem = Problem(claim, scope, reading)
            if not (reading.doubt and claim.excuse) and (proof := problem.proof()):
                return proof
            problems += [] if reading.is_spare else [problem]
        except FAILURES as error:
            errors += [] if reading.is_spare else [error]
    if unreadable := [error for error in errors if not isinstance(error, Mismatch)]:
        return Outcome("undecided", str(unreadable[0]), is_open=True)
    if errors and all(problem.reading.doubt for problem in problems):
        return _misshapen(claim, scope, errors[0])
    if claim.excuse:
        is_open = bool(_undefined(problems[0], problems[0].tree))
        return replace(problems[0].outcome("undecided", claim.excuse), is_open=is_open)
    if next(all_readings, None):
        return Outcome("undecided", f"it can be read in more than {MAX_READINGS} ways")
    outcomes: list[Outcome] = []
    try:
        for problem in problems:
            outcomes.append(_refutation(problem))
            if outcomes[-1].status != "refuted":
                return outcomes[-1]
    except FAILURES as error:
        return Outcome("undecided", str(error))
    return outcomes[0]


def _misshapen(claim: Claim, scope: Scope, error: Exception) -> Outcome:
    """A step is blamed for its shapes only if what it starts from is sound."""
    lhs, rhs = claim.premises[-1].tree.args if claim.is_implication else (claim.lhs, claim.lhs)
    try:
        Problem(Claim("=", lhs, rhs, held=claim.held), scope, Reading({}))
    except FAILURES:
        return Outcome("undecided", "the shapes in what it starts from do not match")
    if claim.excuse or not (isinstance(error, Mismatch) and error.is_certain):
        return Outcome("undecided", str(error).replace("do not", "may not"))
    sizes = ", ".join(f"{key} of shape {rows}×{cols}" for key, (rows, cols) in error.shapes.items())
    example = {"shapes": {key: list(shape) for key, shape in error.shapes.items()}}
    return Outcome("refuted", f"with {sizes}, {error}", counterexample=example)


def _refutation(problem: Problem) -> Outcome:
    if excuse := _excuse(problem):
        return problem.outcome("undecided", excuse)
    step, facts = problem.claim, problem.premises + problem.assumed
    claim, given = problem.build(facts)
    admissible = constraints.admissible([claim, *given], step.is_implication)
    example = find_counterexample(claim, [*given, *admissible])
    if example is None:
        return problem.outcome("undecided", f"no counterexample, and no proof: {problem.failure}")
    if not example.values and step.rhs.op == "number" and 0 < abs(example.lhs - example.rhs) < 0.5:
        return problem.outcome("undecided", "it has rounded numbers")
    hints = problem.relevant(is_assumed=False)
    for hint in hints:
        if not find_counterexample(*problem.build([*facts, hint]), smallest=False):
            return problem.outcome("undecided", f"it may rest on {hint.place}, which is not proved")
    if len(hints) > 1:
        with suppress(*FAILURES):
            deduce(*problem.build(facts + hints))
            places = ", ".join(dict.fromkeys(hint.place for hint in hints))
            return problem.outcome("undecided", f"it rests on {places}, which are not proved")
    if reason := _suggestion(problem, claim, given):
        return problem.outcome("undecided", reason)
    premise = step.premises[-1].place if step.is_implication else ""
    outcome = problem.outcome("refuted", str(example))
    return replace(outcome, counterexample=example.as_json(), premise=premise)


def _suggestion(problem: Problem, claim: Term, given: list[Term]) -> str:
    """A constraint from the prose under which the step is not false, if there is one."""
    step, mentions = problem.claim, problem.scope.mentions
    # No list of words is complete. Any remark may be a constraint if the step looks like the use
    # of one: what the constraint fixes is gone.
    start, end = (problem.before, problem.tree) if step.is_implication else problem.tree.args
    has_remark = mentions("some") and not mentions("general")
    is_shift = not step.is_implication and erasures.only_shifts(start, end)
    is_shorter = erasures.length(end) < erasures.length(start)
    hinted = constraints.OF_COLUMNS + constraints.OF_MATRICES * is_shorter if has_remark else ()
    whole = sp.Tuple(claim, *given[: len(problem.premises)])
    result = claim if step.is_implication else claim.lhs if is_shift else claim.rhs
    for kind in sorted(constraints.KINDS, key=lambda kind: not mentions(kind)):
        is_idle = kind == "fitted" and (step.held or step.is_implication)
        if is_idle or not (mentions(kind) or kind in hinted):
            continue
        # Nobody divides by a total that is known to be 1.
        kept = sp.Tuple(result, *constraints.divisors(whole) * (kind == "scaled"))
        for conditions in constraints.imposed(kind, whole):
            if not mentions(kind) and constraints.survives(conditions, kept):
                continue
            needs_proof = len(conditions) > 2 or not mentions(kind)
            if not needs_proof and find_counterexample(claim, given + conditions, smallest=False):
                continue
            stated = ", ".join(map(display.text, conditions))
            try:
                deduce(claim, given + conditions)
                source = "as the text suggests" if mentions(kind) else "which the text may mean"
                return f"it holds if {stated}, {source}"
            except Undecided as failure:
                if not (needs_proof or "contradict" in str(failure)):
                    return f"it may hold if {stated}, as the text suggests"
    if step.is_implication:  # A whole term is gone, with its coefficient.
        is_lost = len(stems(start) - stems(end)) > 1
        is_lost &= erasures.loses_data(start, end, problem.arrays)
    else:
        is_lost = has_remark and erasures.drops_data(start, end, problem.arrays)
    return "it fails in general, but the text may say why data drop out" * (has_remark and is_lost)


def _undefined(problem: Problem, tree: Tree) -> set[str]:
    """The names that stand for something in particular, and have no formula."""
    described = problem.scope.described
    return {f"{part.text}(…)" for part in tree.walk() if part.op == "call"} | {
        leaf.key
        for leaf in tree.names()
        if family(leaf) not in problem.claim.held and leaf.key not in problem.sizes
        if _NAMED.fullmatch(family(leaf)) or family(leaf) in described or leaf.text in described
    }


def _matters(problem: Problem, key: str) -> bool:
    """False only if the kernel shows that the gap between the sides is free of this name."""
    symbol = next((s for s in free(problem.term) if s.is_Symbol and s.name == key), None)
    if symbol is None or problem.arrays:
        return True
    gap = plus(problem.term.lhs, times(-1, problem.term.rhs))
    with suppress(Undecided):
        deduce(sp.Eq(gap, substitute(gap, {symbol: sp.Dummy()}), evaluate=False))
        return False
    return True


def _excuse(problem: Problem) -> str:
    """Why a counterexample would not show that the author slipped, if it would not."""
    claim, scope, tree = problem.claim, problem.scope, problem.tree
    if any(
        part.op == "number" and "." in part.text for part in node("", tree, problem.before).walk()
    ):
        return "it has rounded numbers"
    unknown = _undefined(problem, tree) - _undefined(problem, problem.before)
    for key, definition in problem.used.items():
        is_unusual = definition is None and scope.mentions("unusual")
        if is_unusual or (definition and scope.described.get(key, -1) > definition.section):
            unknown.add(key)  # The words have given it another meaning.
    if unknown := {key for key in unknown if _matters(problem, key)}:
        return missing(unknown)
    if new := _unexplained(problem) - problem.sizes:
        return f"nothing relates {', '.join(sorted(new))} to what comes before"
    unknowns = sorted(stem for stem in stems(tree) - problem.sizes if not _DATA.fullmatch(stem))
    is_imposed = is_constant(claim.rhs) and not all(map(is_constant, claim.earlier[:1] or [tree]))
    if unknowns and is_imposed and not claim.is_implication:
        return f"it may be a condition on {', '.join(unknowns)}"
    numbered = {leaf.text for leaf in tree.names() if leaf.args and leaf.args[0].op == "number"}
    if parted := numbered & problem.arrays:
        return f"nothing says how {min(parted)} is made of its numbered parts"
    return "the matrices may be definite" if claim.sign != "=" and problem.arrays else ""


def _unexplained(problem: Problem) -> set[str]:
    """Names that come from nowhere: the step may define them, or substitute for another."""
    (lhs, rhs), before = map(stems, problem.tree.args), stems(problem.before)
    if problem.claim.is_implication:
        return (lhs | rhs) - before
    for tree in problem.claim.earlier:
        with suppress(Unreadable):
            before |= stems(problem.resolve(tree))
    return rhs - lhs - before - (problem.scope.columns if lhs <= rhs else set())
