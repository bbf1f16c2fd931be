"""A user's claim and conditions, read as they are meant."""

from collections.abc import Iterable
from functools import partial, reduce
from itertools import islice, permutations
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import BooleanAtom

from derive.errors import DeriveError
from derive.kernel import Definition, ForAll
from derive.kernel.terms import DERIVED, Term, free, is_matrix, substitute, term, walk
from derive.refute.exact import subscripts
from derive.refute.sample import Variables

SIGNS = {
    "positive": sp.Gt,
    "negative": sp.Lt,
    "nonnegative": sp.Ge,
    "nonpositive": sp.Le,
    "nonzero": sp.Ne,
}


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
        used = free(sp.Tuple(*subscripts(condition)))
        for index in sorted(indices & used & free(condition), key=str):
            conditions[k] = ForAll(conditions[k], index)
    return conditions


def with_function_definitions(claim: Term, given: list[Term]) -> list[Term]:
    """Read f(t) = ... t ... for every t, where nothing else says what t is."""

    def parameters(condition: Term) -> Term:
        is_call = isinstance(condition, sp.Eq) and isinstance(condition.lhs, AppliedUndef)
        return (
            condition.lhs.args
            if is_call and free(condition.rhs).issuperset(condition.lhs.args)
            else ()
        )

    pinned = free(sp.Tuple(*(c for c in given if not parameters(c)))).union(
        Variables(claim, *given).sizes
    )
    return [
        reduce(ForAll, ts, c)
        if all(t.is_Symbol and not t.is_integer and t not in pinned for t in ts)
        else c
        for c, ts in zip(given, map(parameters, given), strict=True)
    ]


def _definition(
    condition: Term, kept: set[Term]
) -> tuple[dict[Term, Term], list[Term], Term] | None:
    """What an equation defines, the sign declared for that name, and "the name has a value"."""
    universal = []
    while isinstance(condition, ForAll) and len(condition.args[1]) == 1:
        condition, (index,) = condition.args
        universal.append(index)
    if not isinstance(condition, sp.Eq) or condition.lhs in kept:
        return None
    for name, body in permutations(condition.args):
        if values := _as_definition(name, body, set(universal), kept):
            meaning = substitute(name, values)
            signs = (kind for sign, kind in SIGNS.items() if getattr(name, f"is_{sign}"))
            facts = [kind(meaning, 0, evaluate=False) for kind in islice(signs, 1)]
            facts.append(sp.Eq(meaning, meaning, evaluate=False))
            *declared, defined = (reduce(ForAll, universal, fact) for fact in facts)
            return values, declared, defined
    return None


def _as_definition(
    left: Term, body: Term, universal: set[Term], kept: set[Term]
) -> dict[Term, Term] | None:
    """Read `name = body`, `name[i] = body` or `name(a) = body` as {variable: its replacement}."""
    if isinstance(left, sp.Symbol | sp.MatrixSymbol) and not (universal or left.is_integer):
        variable, parameters = left, ()
    elif isinstance(left, sp.Indexed) and set(left.indices) == universal:
        variable, parameters = left.base, left.indices
    elif isinstance(left, AppliedUndef) and set(left.args) == universal:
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
    return {variable: definition if parameters else definition()}


def _variables_of_derivatives(*terms: Term) -> set[Term]:
    derivatives = (e for e in walk(*terms) if isinstance(e, DERIVED))
    return {v for e in derivatives for v in free(sp.Tuple(*e.args[1:]))}


class Reading(NamedTuple):
    """A claim and its conditions, with those that only name something written into the rest."""

    claim: Term
    given: list[Term]
    names: dict[Term, Term]  # What each plain name stands for.
    defined: list[Term]  # True of the data on which each name has a value.


def with_definitions(claim: Term, given: list[Term]) -> Reading:
    variables = Variables(claim, *given)
    kept = _variables_of_derivatives(claim, *given).union(variables.indices, variables.sizes)
    pending, reading = list(given), Reading(claim, [], {}, [])
    while pending:
        condition = pending.pop(0)
        if not (found := _definition(condition, kept)):
            reading.given.append(condition)
            continue
        values, declared, defined = found
        written = partial(substitute, values=values, moving=True)
        names = {name: written(e) for name, e in reading.names.items()}
        names |= {name: e for name, e in values.items() if not isinstance(e, Definition)}
        pending = [*map(written, pending)]
        have_values = [*map(written, reading.defined)]
        if not isinstance(defined, ForAll):
            have_values.append(defined)
        reading = Reading(
            written(reading.claim),
            [*map(written, reading.given), *declared],
            names,
            have_values,
        )
    return reading


def require_plain_derivatives(claim: Term, given: list[Term]) -> None:
    """Where conditions stay equations, a derivative would hold the names that they define still."""
    for e in (e for e in walk(claim) if isinstance(e, DERIVED)) if given else ():
        variables = _variables_of_derivatives(e)
        found = (_definition(c, variables) for c in with_function_definitions(claim, given))
        meanings = {name: free(body) for each in found if each for name, body in each[0].items()}
        moving = set(variables)
        for _ in meanings:
            moving |= {name for name, parts in meanings.items() if parts & moving}
        for name in (moving - variables) & free(e.args[0]):
            raise DeriveError(f"{name} stands under a derivative: name it with derive.define")
