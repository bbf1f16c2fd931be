"""Replay a theorem step by step, with what each step cited and what it left folded."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derive import display
from derive.errors import ExportError, Undecided
from derive.kernel import Theorem
from derive.kernel.decide import CAPACITIES
from derive.kernel.field import OutOfAtoms
from derive.lean.replay.context import facing_up
from derive.lean.replay.proof import ForEach, Have, Proof
from derive.lean.replay.ring import Circular
from derive.lean.replay.squares import SquareReplay
from derive.lean.statement import TheoremHead
from derive.lean.syntax import REAL, Tree, local, relation, substituted
from derive.lean.terms import Translator


class Way(NamedTuple):
    """How a step is attempted."""

    facts: tuple[Have, ...]
    folded: frozenset[str]
    is_thorough: bool = False
    is_entrywise: bool = False


def _shown(statement: Tree, context: SquareReplay) -> Have | None:
    upwards = facing_up(statement)
    if upwards.op == "Invertible":
        return context.invertible(*upwards.args)
    low, high = upwards.args
    if upwards.op == "=":
        return (context.same_matrices if low.is_matrix else context.same_numbers)(low, high)
    if upwards.op == "≠":
        return (apart := context.nonzero(low - high)) and Have(statement, "gap_nonzero.mp", apart)
    context.note(statement)
    if not (sign := context.at_least(high, low)):
        return None
    if upwards.op == "≤":
        return Have(statement, "gap_nonneg.mp", sign)
    apart = context.nonzero(high - low)
    return apart and Have(statement, "gap_positive.mp", ("And.intro", sign, apart))


def _chained(first: Have, second: Have) -> Have:
    ops = first.statement.op, second.statement.op
    statement = relation(first.left, ops[1] if ops[0] == "=" else ops[0], second.right)
    if "=" in ops:
        return Have(statement, "Trans.trans", first, second)
    return Have(statement, "Std.le_trans", *((first, second) if "≤" in ops else (second, first)))


def _is_folded(theorem: Theorem) -> bool:
    parts = [each for each in (*theorem.steps, *theorem.uses) if each is not theorem]
    return bool(theorem.folded or theorem.values) or any(map(_is_folded, parts))


class Replay:
    def __init__(self, header: TheoremHead) -> None:
        self.header = header
        self._given = [
            (Have(tree, f"h'{k}"), source) for k, (tree, source) in enumerate(header.hypotheses)
        ]
        self._done: dict[Theorem, Have] = {}
        self._contexts: dict[Way, SquareReplay] = {}

    def theorem(self, theorem: Theorem, translator: Translator) -> Have:
        if theorem not in self._done:
            if theorem.values:
                self._done[theorem] = self._instance(theorem, translator)
            elif theorem.steps == (theorem,):
                self._done[theorem] = self._step(theorem, translator)
            else:
                self._done[theorem] = self._chain(theorem, translator)
        return self._done[theorem]

    def _chain(self, theorem: Theorem, translator: Translator) -> Have:
        """The last steps link up to give it. Earlier ones were premises."""
        claim = translator.claim(theorem.statement)
        *earlier, whole = (self.theorem(step, translator) for step in theorem.steps)
        while whole.statement != claim:
            whole = _chained(earlier.pop(), whole)
        return whole

    def _instance(self, theorem: Theorem, translator: Translator) -> Have:
        """The general theorem is replayed once, with locals for its symbols."""
        bound: dict[sp.Symbol, Tree] = {}
        for symbol in theorem.values:
            bound[symbol] = local(REAL, [*bound.values()])
        general = self.theorem(theorem.uses[0], replace(translator, bound=bound))
        values = {bound[symbol]: translator.scalar(e) for symbol, e in theorem.values.items()}
        function: Proof = general
        for variable in reversed(values):
            function = ForEach(variable, function)
        return Have(substituted(general.statement, values), function, *values.values())

    def _step(self, step: Theorem, translator: Translator) -> Have:
        statement = translator.claim(step.statement)
        failure = "no certificate was found for it"
        for way in self._ways(step, translator):
            if known := next((fact for fact in way.facts if fact.statement == statement), None):
                return known
            try:
                if found := self._within_capacity(statement, way):
                    return found
            except Undecided as limit:
                failure = str(limit)
            except Circular:
                failure = "its hypotheses define things by one another"
        raise ExportError(f"the step {display.text(step.statement)} cannot be replayed: {failure}")

    def _ways(self, step: Theorem, translator: Translator) -> Iterator[Way]:
        """Most steps need none of what they cite, and the file is then far shorter."""
        own = (f for f, h in self._given if not isinstance(h, sp.Eq) or h in step.hypotheses)
        names = self.header.vocabulary.names
        way = Way(tuple(own), frozenset(names.of(d, d.name) for d in sorted(step.folded, key=str)))
        if not (step.uses and _is_folded(step)):
            yield way
        if step.uses:
            cited = (self.theorem(each, translator) for each in step.uses)
            yield (way := way._replace(facts=(*way.facts, *cited)))
        yield way._replace(is_thorough=True)
        if step.statement.has(sp.MatrixExpr):
            yield way._replace(is_thorough=True, is_entrywise=True)

    def _within_capacity(self, statement: Tree, way: Way) -> Have | None:
        for capacity in CAPACITIES[1:]:
            try:
                context = self._contexts.pop(way, None) or self._context(way, capacity)
                if way.is_thorough:
                    context.study([statement, *(fact.statement for fact in way.facts)])
                found, self._contexts[way] = _shown(statement, context), context
                return found
            except OutOfAtoms:
                continue
        raise Undecided(f"it has more than {CAPACITIES[-1]:,} different parts")

    def _context(self, way: Way, capacity: int) -> SquareReplay:
        context = SquareReplay(capacity, self.header.vocabulary.definitions, way.folded)
        context.splits_roots, context.is_entrywise = way.is_thorough, way.is_entrywise
        context.take([*way.facts])
        return context
