"""Proved, refuted or undecided: ask the kernel, then look for a counterexample."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from derive import display
from derive.errors import Undecided
from derive.kernel import Definition, Theorem, deduce
from derive.kernel.terms import Term
from derive.proofs.claims import as_conditions, as_term, with_definitions, with_function_definitions
from derive.refute import Counterexample, find_counterexample


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of `prove`. It is true only if the claim was proved.

    Attributes:
        reason: The hypotheses of the proof, the counterexample, or why there is neither.
        theorem: The kernel's Theorem, if proved.
        counterexample: Exact data on which the claim fails, if refuted.
        hypotheses: The conditions under which it was proved.
    """

    reason: str
    theorem: Theorem | None = None
    counterexample: Counterexample | None = None
    hypotheses: tuple[Term, ...] = ()

    @property
    def status(self) -> Literal["proved", "refuted", "undecided"]:
        """One of "proved", "refuted" and "undecided"."""
        return "proved" if self.theorem else "refuted" if self.counterexample else "undecided"

    def __bool__(self) -> bool:
        return self.theorem is not None

    def __repr__(self) -> str:
        return f"{self.status}: {self.reason}"

    def _repr_latex_(self) -> str | None:
        return (
            self.theorem
            and f"$${display.provided_latex(self.theorem.statement, self.hypotheses)}$$"
        )


def _proved(theorem: Theorem, hypotheses: tuple[Term, ...]) -> Verdict:
    provided = ", ".join(map(display.text, hypotheses))
    reason = f"it holds whenever {provided}" if provided else "it always holds"
    return Verdict(reason, theorem, hypotheses=hypotheses)


def judge(
    claim: Term,
    given: Sequence[Term] = (),
    using: Sequence[Theorem] = (),
    reason: str = "",
    folded: Collection[Definition] = (),
) -> Verdict:
    """The verdict on an unevaluated equation or inequality."""
    try:
        theorem = deduce(claim, given, using, reason=reason, folded=folded)
    except Undecided as failure:
        assumed = [*given, *(hypothesis for cited in using for hypothesis in cited.hypotheses)]
        if counterexample := find_counterexample(claim, assumed):
            return Verdict(str(counterexample), counterexample=counterexample)
        return Verdict(f"{failure}, and no counterexample was found")
    return _proved(theorem, theorem.hypotheses)


def prove(lhs: object, rhs: object, given: Iterable[Term] | Term = ()) -> Verdict:
    """Decide whether lhs = rhs for all real data of every size.

    Args:
        lhs: A sympy expression, with plain `Sum`, `IndexedBase`, `MatrixSymbol` and `Derivative`.
        rhs: Another.
        given: Equations and inequalities to assume. An equation with a lone name on one side
            defines that name. A condition that uses the index of a sum holds for every index.

    >>> x, (i, N) = sp.IndexedBase("x"), sp.symbols("i N", integer=True, positive=True)
    >>> mean = sp.Sum(x[i], (i, 1, N)) / N
    >>> prove(sp.Sum(x[i] - mean, (i, 1, N)), 0)
    proved: it always holds
    >>> prove(sp.Sum(x[i] ** 2, (i, 1, N)), N * mean**2).status
    'refuted'
    """
    claim = sp.Eq(as_term(lhs), as_term(rhs), evaluate=False)
    try:
        conditions = with_function_definitions(claim, as_conditions(given, claim))
        reading = with_definitions(claim, conditions)
        verdict = judge(reading.claim, reading.given)
    except Undecided as failure:
        return Verdict(str(failure))
    except RecursionError:
        return Verdict("it is nested too deeply")
    if verdict.theorem:
        added = (h for h in verdict.hypotheses if h not in reading.given)
        return _proved(verdict.theorem, (*conditions, *added))
    if not (verdict.counterexample and reading.defined):
        return verdict
    if found := find_counterexample(reading.claim, reading.given + reading.defined):
        return Verdict(str(named := found.naming(reading.names)), counterexample=named)
    return Verdict("it failed only on data for which a name in the conditions has no value")
