"""Proofs written as they would be on paper: one claim and one reason to a line."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import sympy as sp

from derive import display
from derive.errors import DeriveError, Undecided
from derive.kernel import Definition, Theorem, conclude
from derive.kernel.terms import Term, as_term, require_shallow
from derive.proofs.claims import as_conditions, require_plain_derivatives
from derive.proofs.verdict import (
    Verdict,
    judge,
    require_declared,
    require_distinct_names,
    require_witness,
)

Reason: TypeAlias = str | Theorem | tuple[str | Theorem, ...]
Target: TypeAlias = Term | Callable[[Term], Term]

algebra = "algebra"
linearity = "linearity of sums"


class StepError(DeriveError):
    """A step of a chain was not proved. `verdict` says whether it was refuted or undecided."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(f"{verdict.status}: {verdict.reason}")
        self.verdict = verdict


@dataclass(frozen=True, repr=False)
class Chain:
    """A proof in progress. Each step is checked as it is added, and the first failure is kept.

    A step's target is a term, or a function that works it out from the line before. Its reason,
    `by`, is words for the reader, a Theorem that the kernel may use, or a tuple of these.
    """

    line: Term
    given: tuple[Term, ...] = ()
    steps: tuple[Theorem, ...] = ()
    linked: int = 0
    folded: Collection[Definition] = ()
    failure: Verdict | None = None

    def eq(self, target: Target, by: Reason = algebra) -> "Chain":
        """The last term equals the target."""
        return self._link(sp.Eq, target, by)

    def le(self, target: Target, by: Reason = algebra) -> "Chain":
        """The last term is at most the target."""
        return self._link(sp.Le, target, by)

    def ge(self, target: Target, by: Reason = algebra) -> "Chain":
        """The last term is at least the target."""
        return self._link(sp.Ge, target, by)

    def implies(self, target: Target, by: Reason = algebra) -> "Chain":
        """What has been shown so far implies the target, an equation or an inequality."""
        if self.failure is not None:
            return self
        premise = self.steps[-1] if self.linked == 1 else self.lemma()
        if not isinstance(claim := _aimed(target, premise.statement), sp.Rel):
            raise DeriveError(f"expected an equation or an inequality, not {claim!r}")
        return replace(self, linked=0)._step(claim, by, premise)

    def folding(self, definitions: Collection[Definition]) -> "Chain":
        """Prove the next steps without opening these definitions, which can be far quicker."""
        return replace(self, folded=definitions)

    def _link(self, relation: Term, target: Target, by: Reason) -> "Chain":
        claim = relation(self.line, as_term(_aimed(target, self.line)), evaluate=False)
        chain = self._step(claim, by)
        if relation is not sp.Eq and chain.failure is None:
            chain.lemma()  # Raises if the inequalities point different ways.
        return chain

    def _step(self, claim: Term, by: Reason, *premises: Theorem) -> "Chain":
        if self.failure is not None:
            return self
        require_shallow(claim, closed=self.folded)
        reasons = by if isinstance(by, tuple) else (by,)
        cited = [*premises, *(reason for reason in reasons if isinstance(reason, Theorem))]
        words = ", ".join(reason for reason in reasons if isinstance(reason, str))
        given = as_conditions(self.given, claim) if self.given else []
        require_plain_derivatives(claim, [*given, *(theorem.statement for theorem in cited)])
        earlier = [*dict.fromkeys(h for step in self.steps for h in step.hypotheses)]
        step = judge(claim, given, cited, words, self.folded, earlier)
        if isinstance(step, Verdict):
            place = f"step {len(self.steps) + 1}, {display.text(claim)}: {step.reason}"
            return replace(self, failure=replace(step, reason=place))
        # A condition that has been read for every index stays so when the sum is gone.
        chain = replace(self, given=tuple(given), line=claim.rhs)
        return replace(chain, steps=(*self.steps, step), linked=self.linked + 1)

    @property
    def verdict(self) -> Verdict:
        """Proved if every step is; otherwise the verdict on the first that is not."""
        if self.failure is not None:
            return self.failure
        try:
            theorem = self.lemma()
            require_distinct_names(*(step.statement for step in self.steps), *theorem.hypotheses)
            require_declared(theorem.statement, theorem.hypotheses)
            require_witness(theorem, theorem.hypotheses)
        except Undecided as failure:
            return Verdict(str(failure))
        return Verdict("every step holds", theorem, hypotheses=theorem.hypotheses)

    def qed(self) -> Theorem:
        """The Theorem that the chain proves.

        Raises:
            StepError: A step was refuted or undecided, or no data meet all the hypotheses.
        """
        if (verdict := self.verdict).theorem is None:
            raise StepError(verdict)
        return verdict.theorem

    def lemma(self) -> Theorem:
        """Like `qed`, for a part of a longer proof: it seeks no data that meet the hypotheses."""
        if self.failure is not None:
            raise StepError(self.failure)
        if not self.steps:
            raise DeriveError("a chain needs at least one step")
        return conclude(self.steps, self.linked)

    def __repr__(self) -> str:
        return repr(self.verdict) if self.steps or self.failure is not None else "an empty chain"


def _aimed(target: Target, line: Term) -> Term:
    return target(line) if callable(target) and not isinstance(target, sp.Basic) else target


def calc(start: object, given: Iterable[Term] | Term = ()) -> Chain:
    """Start a chain of steps from a term, from an equation that is assumed, or from a Theorem.

    >>> x, (i, N) = sp.IndexedBase("x"), sp.symbols("i N", integer=True, positive=True)
    >>> chain = calc(sp.Sum(x[i] ** 2 + 1, (i, 1, N)))
    >>> chain.eq(sp.Sum(x[i] ** 2, (i, 1, N)) + N, by="linearity").ge(N, by="squares").qed()
    Σᵢ (xᵢ² + 1) ≥ N
    """
    conditions = tuple(as_conditions(given))
    if isinstance(start, Theorem):
        return Chain(None, conditions)._step(start.statement, start)
    if isinstance(start, sp.Rel):
        assumed = Chain(None, (start,))._step(start, "assumed")
        return replace(assumed, given=tuple(as_conditions(conditions, start)))
    return Chain(as_term(start), conditions)
