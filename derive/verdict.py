"""Proved, refuted or undecided: ask the kernel, then look for a counterexample."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import BooleanAtom

from derive import printing
from derive.errors import DeriveError, Undecided
from derive.kernel import Definition, ForAll, Gradient, Theorem, deduce
from derive.kernel.terms import Term, free, is_matrix, substitute, term, walk
from derive.refute import Counterexample, find_counterexample
from derive.refute.sample import Variables


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of `prove`. It is true only if the claim was proved.

    Attributes:
        reason: The hypotheses of the proof, the counterexample, or why there is neither.
        theorem: The kernel's Theorem, if proved.
        counterexample: Exact data on which the claim fails, if refuted.
    """

    reason: str
    theorem: Theorem | None = None
    counterexample: Counterexample | None = None

    @property
    def status(self) -> Literal["proved", "refuted", "undecided"]:
        """One of "proved", "refuted" and "undecided"."""
        return "proved" if self.theorem else "refuted" if self.counterexample else "undecided"

    @property
    def hypotheses(self) -> tuple[Term, ...]:
        """The conditions under which it was proved."""
        return self.theorem.hypotheses if self.theorem else ()

    def __bool__(self) -> bool:
        return self.theorem is not None

    def __repr__(self) -> str:
        return f"{self.status}: {self.reason}"

    def _repr_latex_(self) -> str | None:
        return self.theorem._repr_latex_() if self.theorem else None


def as_term(value: object) -> Term:
    """A user's number, expression or matrix. Text is refused, never evaluated."""
    try:
        e = term(value)
    except sp.SympifyError:
        e = None
    if not isinstance(e, sp.Expr):
        raise DeriveError(f"expected a sympy expression or a number, not {value!r}")
    return e


def as_conditions(given: Iterable[Term] | Term, *context: Term) -> list[Term]:
    """A user's conditions. One that uses the index of a sum is meant for every value of it."""
    conditions = (
        list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    for condition in conditions:
        if not isinstance(condition, sp.Rel | sp.And | ForAll | BooleanAtom | bool):
            raise DeriveError(f"given must hold conditions such as Eq(a, b), not {condition!r}")
    conditions = [part for c in map(term, conditions) for part in sp.And.make_args(c)]
    indices = {i for e in walk(*context, *conditions) if isinstance(e, sp.Sum) for i in e.variables}
    for k, condition in enumerate(conditions):
        used = {i for e in walk(condition) if isinstance(e, sp.Indexed) for i in e.indices}
        for index in sorted(indices & used & free(condition), key=str):
            conditions[k] = ForAll(conditions[k], index)
    return conditions


def _definition(condition: Term, kept: set[Term]) -> tuple[Term, Term] | None:
    """Read `name = body`, `name[i] = body` or `name(a) = body` as (variable, its replacement)."""
    universal = set()
    while isinstance(condition, ForAll) and len(condition.args[1]) == 1:
        condition, (index,) = condition.args
        universal.add(index)
    if not isinstance(condition, sp.Eq):
        return None
    left, body = condition.args
    if isinstance(left, sp.Symbol | sp.MatrixSymbol) and not universal:
        variable, parameters = left, ()
    elif isinstance(left, sp.Indexed) and set(left.indices) == universal:
        variable, parameters = left.base, left.indices
    elif isinstance(left, AppliedUndef) and free(body).issuperset(left.args) and not universal:
        variable, parameters = left.func, left.args
    else:
        return None
    shapes = [side.shape if is_matrix(side) else None for side in (left, body)]
    if (
        variable in kept | free(body)
        or len(set(parameters)) < len(parameters)
        or len(set(shapes)) > 1
    ):
        return None
    definition = Definition(str(variable), body, tuple(parameters))
    return variable, definition if parameters else definition()


def _judge_with_definitions(claim: Term, given: list[Term]) -> Verdict:
    """First write the conditions that only name something into the claim."""
    derivatives = [e for e in walk(claim, *given) if isinstance(e, sp.Derivative | Gradient)]
    variables = Variables(claim, *given)
    kept = {v for e in derivatives for v in free(sp.Tuple(*e.args[1:]))}
    kept |= variables.indices.union(variables.sizes)
    names: dict[Term, Term] = {}
    pending, rest = list(given), []
    while pending:
        condition = pending.pop(0)
        if not (found := _definition(condition, kept)):
            rest.append(condition)
            continue
        values = dict([found])
        claim = substitute(claim, values)
        pending, rest = ([substitute(c, values) for c in each] for each in (pending, rest))
        rest += _declared(condition, values)
        names = {name: substitute(e, values) for name, e in names.items()}
        names |= {name: e for name, e in values.items() if not isinstance(e, Definition)}
    verdict = judge(claim, rest)
    if verdict.counterexample is None:
        return verdict
    counterexample = verdict.counterexample.naming(names)
    return Verdict(str(counterexample), counterexample=counterexample)


def _declared(condition: Term, values: dict[Term, Term]) -> list[Term]:
    """The sign that sympy was told a name has becomes a condition on what it stands for."""
    if isinstance(condition, ForAll):
        return [ForAll(c, condition.args[1]) for c in _declared(condition.args[0], values)]
    name = condition.lhs
    signs = {
        "positive": sp.Gt,
        "negative": sp.Lt,
        "nonnegative": sp.Ge,
        "nonpositive": sp.Le,
        "nonzero": sp.Ne,
    }
    known = [
        kind for sign, kind in signs.items() if not is_matrix(name) and getattr(name, f"is_{sign}")
    ]
    return [kind(substitute(name, values), 0, evaluate=False) for kind in known[:1]]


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
    provided = ", ".join(map(printing.text, theorem.hypotheses))
    return Verdict(f"it holds whenever {provided}" if provided else "it always holds", theorem)


def prove(lhs: object, rhs: object, given: Iterable[Term] | Term = ()) -> Verdict:
    """Decide whether lhs = rhs for all real data of every size.

    Args:
        lhs: A sympy expression, with plain `Sum`, `IndexedBase`, `MatrixSymbol` and `Derivative`.
        rhs: Another.
        given: Equations and inequalities to assume. An equation with a lone name on its left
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
        conditions = as_conditions(given, claim)
        return _judge_with_definitions(claim, conditions) if conditions else judge(claim)
    except Undecided as failure:
        return Verdict(str(failure))
    except RecursionError:
        return Verdict("it is nested too deeply")
