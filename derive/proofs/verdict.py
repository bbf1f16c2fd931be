"""Proved, refuted or undecided: ask the kernel, then look for a witness or a counterexample."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import sympy as sp
from sympy.logic.boolalg import BooleanAtom

from derive import display
from derive.errors import DeriveError, Undecided
from derive.kernel import Definition, Theorem, deduce
from derive.kernel.chance import Randomness, averaged, has_moments, moments
from derive.kernel.terms import DERIVED, Term, as_term, require_shallow, walk
from derive.proofs.claims import (
    Reading,
    as_conditions,
    require_plain_derivatives,
    with_column_definitions,
    with_definitions,
    with_function_definitions,
)
from derive.refute import Counterexample, find_counterexample, find_witness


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
        if self.theorem is None:
            return None
        return f"$${display.provided_latex(self.theorem.statement, self.hypotheses)}$$"


def _listed(hypotheses: Sequence[Term], statement: Term) -> str:
    return ", ".join(display.texts(statement, *hypotheses)[1:])


def require_distinct_names(*terms: Term) -> None:
    """A verdict on a claim that reads as another would mislead, whichever it was."""
    if name := display.lookalike(*terms):
        raise Undecided(
            f"two different things are both written {name}: use one of them, or rename the other"
        )


def require_declared(claim: Term, conditions: Sequence[Term]) -> None:
    """What is not declared is fixed, so Var(e) = σ² alone would say that σ is 0."""
    if not any(map(has_moments, (claim, *conditions))):
        return
    varying = Randomness(conditions).varying
    for moment in (
        m for e in (conditions if varying else [claim, *conditions]) for m in moments(e)
    ):
        if averaged(moment).isdisjoint(varying):
            raise Undecided(
                f"nothing in {display.text(moment)} is random: say what is, with Random in given"
            )


def require_witness(theorem: Theorem, conditions: Sequence[Term]) -> None:
    """The conditions are the theorem's hypotheses, in a form in which they can be evaluated."""
    if conditions and not find_witness(conditions):
        raise Undecided(
            f"it follows from {_listed(theorem.hypotheses, theorem.statement)}, but no data were "
            "found that meet all of that, so the hypotheses may contradict each other"
        )


def _refuted(counterexample: Counterexample) -> Verdict:
    return Verdict(str(counterexample), counterexample=counterexample)


def judge(
    claim: Term,
    given: Sequence[Term],
    using: Sequence[Theorem],
    reason: str,
    folded: Collection[Definition],
    earlier: Sequence[Term] = (),
) -> Theorem | Verdict:
    """One step of a chain, or the verdict on its failure. The chain needs a witness as a whole.

    The hypotheses of the `earlier` steps are the chain's too, and are used if they are needed.
    """
    try:
        return deduce(claim, given, using, reason=reason, folded=folded)
    except Undecided as failure:
        assumed = [*given, *(hypothesis for cited in using for hypothesis in cited.hypotheses)]
        if more := [hypothesis for hypothesis in earlier if hypothesis not in assumed]:
            return judge(claim, [*given, *more], using, reason, folded)
        try:
            require_shallow(claim, *assumed)
            require_distinct_names(claim, *assumed)
            require_declared(claim, assumed)
        except Undecided as muddle:
            return Verdict(str(muddle))
        if counterexample := find_counterexample(claim, with_function_definitions(claim, assumed)):
            return _refuted(counterexample)
        return Verdict(f"{failure}, and no counterexample was found")


def _as_claim(lhs: object, rhs: object) -> Term:
    if rhs is not None:
        return sp.Eq(as_term(lhs), as_term(rhs), evaluate=False)
    if isinstance(lhs, bool | BooleanAtom):
        raise Undecided(
            f"the claim had become {lhs} before it arrived: pass its two sides, or build it with "
            "evaluate=False"
        )
    if not isinstance(lhs, sp.Rel):
        raise DeriveError(f"expected two sides, or an equation or an inequality, not {lhs!r}")
    return lhs.func(*map(as_term, lhs.args), evaluate=False)


def _deduced(reading: Reading) -> Theorem:
    try:
        return deduce(reading.claim, reading.given)
    except Undecided:
        if not reading.defined:
            raise
    return deduce(reading.claim, [*reading.given, *reading.defined])


def _restated(theorem: Theorem, claim: Term, conditions: list[Term], reading: Reading) -> Theorem:
    """The theorem with the equations that define its names among its hypotheses."""
    if not reading.definitions:
        return theorem
    if not any(isinstance(e, DERIVED) for e in walk(claim, *conditions)):
        with suppress(Undecided):  # In the user's own symbols, so that a chain can cite it.
            restated = deduce(claim, conditions)
            if len(restated.hypotheses) <= len(conditions) + len(_added(theorem, reading)):
                require_witness(restated, restated.hypotheses)
                return restated
    return deduce(theorem.statement, reading.definitions, [theorem])


def _added(theorem: Theorem, reading: Reading) -> list[Term]:
    return [h for h in theorem.hypotheses if h not in (*reading.given, *reading.defined)]


def _prove(claim: Term, given: Iterable[Term] | Term) -> Verdict:
    require_shallow(claim)
    conditions = with_function_definitions(claim, as_conditions(given, claim))
    conditions = with_column_definitions(claim, conditions)
    if sp.false in conditions:
        raise Undecided(
            "the hypotheses contradict each other: one had become False before it arrived. sympy "
            "does that to Eq(matrix, 0), unless it is built with evaluate=False"
        )
    require_distinct_names(claim, *conditions)
    require_declared(claim, conditions)
    reading = with_definitions(claim, conditions)
    require_plain_derivatives(sp.Tuple(reading.claim, *reading.given), reading.given)
    try:
        theorem = _deduced(reading)
    except Undecided as failure:
        if found := find_counterexample(reading.claim, [*reading.given, *reading.defined]):
            return _refuted(found.naming(reading.names))
        raise Undecided(f"{failure}, and no counterexample was found") from None
    require_witness(theorem, [*theorem.hypotheses, *reading.defined])
    hypotheses = (*conditions, *_added(theorem, reading))
    reason = f"it holds whenever {_listed(hypotheses, claim)}" if hypotheses else "it always holds"
    return Verdict(reason, _restated(theorem, claim, conditions, reading), hypotheses=hypotheses)


def prove(lhs: object, rhs: object = None, given: Iterable[Term] | Term = ()) -> Verdict:
    """Decide whether lhs = rhs, or a relation such as `a <= b`, for all real data of every size.

    Args:
        lhs: A sympy expression, with plain `Sum`, `IndexedBase`, `MatrixSymbol` and `Derivative`,
            and with `E`, `Var` and `Cov`. Or a whole equation or inequality.
        rhs: The other side, unless `lhs` is the whole claim.
        given: Equations, inequalities and `Random` declarations to assume. An equation with a lone
            name on one side defines that name. A condition that uses the index of a sum holds for
            every index.

    >>> x, (i, N) = sp.IndexedBase("x"), sp.symbols("i N", integer=True, positive=True)
    >>> mean = sp.Sum(x[i], (i, 1, N)) / N
    >>> prove(sp.Sum(x[i] - mean, (i, 1, N)), 0)
    proved: it always holds
    >>> prove(sp.Sum(x[i] ** 2, (i, 1, N)), N * mean**2).status
    'refuted'
    >>> prove(sp.Sum(x[i] ** 2, (i, 1, N)) >= N * mean**2)
    proved: it always holds
    """
    try:
        return _prove(_as_claim(lhs, rhs), given)
    except Undecided as failure:
        return Verdict(str(failure))
