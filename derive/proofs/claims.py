"""A user's claim and conditions, read as they are meant."""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import islice, permutations
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import BooleanAtom

from derive.errors import DeriveError, Undecided
from derive.kernel import Definition, ForAll, MatrixSum, Random, Whole
from derive.kernel.calculus import can_be_undefined
from derive.kernel.chance import Randomness, has_moments
from derive.kernel.terms import (
    DERIVED,
    Term,
    free,
    is_matrix,
    require_shallow,
    source,
    substitute,
    term,
    walk,
)
from derive.refute.exact import subscripts
from derive.refute.sample import Variables

SIGNS = {
    "positive": sp.Gt,
    "negative": sp.Lt,
    "nonnegative": sp.Ge,
    "nonpositive": sp.Le,
    "nonzero": sp.Ne,
}

SERIES = sp.Sum | sp.Product | MatrixSum
LONE = sp.Symbol | sp.MatrixSymbol | sp.Indexed | AppliedUndef

# A name that is, or is not, one of these asks more of its value than a definition would.
KINDS = ("integer", "rational", "algebraic")


def as_conditions(given: Iterable[Term] | Term, *context: Term) -> list[Term]:
    """A user's conditions. One that uses the index of a sum is meant for every value of it.

    So is an equation that uses the index of a `Random` declaration.
    """
    conditions = (
        list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    for condition in conditions:
        if not isinstance(
            condition, sp.Rel | sp.And | ForAll | Random | Whole | BooleanAtom | bool
        ):
            raise DeriveError(f"given must hold conditions such as Eq(a, b), not {condition!r}")
    conditions = [part for c in map(term, conditions) for part in sp.And.make_args(c)]
    require_shallow(*conditions)
    series = (e for e in walk(*context, *conditions) if isinstance(e, SERIES))
    indices = {limit[0] for e in series for limit in e.args[1:]}
    only_indices = indices - free(sp.Tuple(*context))
    for k, condition in enumerate(conditions):
        used = free(sp.Tuple(*subscripts(condition))) | only_indices
        universal = indices & used | _declared_indices(condition, conditions)
        for index in sorted(universal & free(condition), key=str):
            conditions[k] = ForAll(conditions[k], index)
    return conditions


def _declared_indices(condition: Term, conditions: list[Term]) -> set[Term]:
    """Those of an equation that has a random column's entry just as it was declared."""
    declared = {str(c.variable.base): c.indices for c in conditions if _is_random_column(c)}
    entries = (e for e in walk(condition) if isinstance(e, sp.Indexed))
    return {
        index
        for e in (entries if isinstance(condition, sp.Eq) and declared else ())
        for index, own in zip(e.indices, declared.get(str(e.base), ()), strict=False)
        if str(index) == own.name
    }


def _is_random_column(condition: Term) -> bool:
    return isinstance(condition, Random) and bool(condition.indices)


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
        Variables([], claim, *given).sizes
    )
    return [
        reduce(ForAll, ts, c)
        if all(t.is_Symbol and not t.is_integer and t not in pinned for t in ts)
        else c
        for c, ts in zip(given, map(parameters, given), strict=True)
    ]


def with_column_definitions(claim: Term, given: list[Term]) -> list[Term]:
    """For a derivative's sake, read y[i] = ... for every i, where y has no other subscript."""
    if not (kept := _variables_of_derivatives(claim, *given)):
        return given
    entries = [e for e in walk(claim, *given) if isinstance(e, sp.Indexed)]

    def indices(condition: Term) -> Term:
        if not isinstance(condition, sp.Eq) or (entry := condition.lhs) not in entries:
            return ()
        if entry.base in kept:
            return ()
        is_alone = all(e == entry for e in entries if e.base == entry.base)
        is_formula = all(k.is_symbol and k in free(condition.rhs) for k in entry.indices)
        return entry.indices if is_alone and is_formula else ()

    return [reduce(ForAll, indices(c), c) for c in given]


class Meaning(NamedTuple):
    """What an equation defines."""

    values: dict[Term, Term]
    signs: list[Term]  # What sympy was told of the name.
    has_value: list[Term]  # Nothing, if it always has one.
    equation: Term  # The same equation, about the name with its meaning.


def _definition(condition: Term, kept: set[Term]) -> Meaning | None:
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
            facts += [sp.Eq(meaning, side, evaluate=False) for side in (meaning, body)]
            *declared, has_value, equation = (reduce(ForAll, universal, fact) for fact in facts)
            # A function is defined wherever its formula is; a name or a column must be throughout.
            is_partial = any(map(can_be_undefined, walk(body))) and not isinstance(
                name, AppliedUndef
            )
            return Meaning(values, declared, [has_value] if is_partial else [], equation)
    return None


def _as_definition(
    left: Term, body: Term, universal: set[Term], kept: set[Term]
) -> dict[Term, Term] | None:
    """Read `name = body`, `name[i] = body` or `name(a) = body` as {variable: its replacement}."""
    if any(getattr(left, f"is_{kind}", None) is not None for kind in KINDS) and not is_matrix(left):
        return None
    if isinstance(left, sp.Symbol | sp.MatrixSymbol) and not universal:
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
    definitions: list[Term]  # The equations that were read as definitions.


def with_definitions(claim: Term, given: list[Term]) -> Reading:
    variables = Variables([], claim, *given)
    kept = _variables_of_derivatives(claim, *given).union(variables.indices, variables.sizes)
    kept |= {source(c.variable) for c in given if isinstance(c, Random)}
    # What defines a name by random terms comes first: another equation tells of one outcome only.
    is_naming = Randomness(given).is_naming
    pending = sorted(given, key=lambda condition: not is_naming(condition))
    reading = Reading(claim, [], {}, [], [])
    while pending:
        condition = pending.pop(0)
        if not (found := _definition(condition, kept)):
            reading.given.append(condition)
            continue
        written = partial(substitute, values=found.values, moving=True)
        names = {name: written(e) for name, e in reading.names.items()}
        names |= {name: e for name, e in found.values.items() if not isinstance(e, Definition)}
        pending = [*map(written, pending)]
        reading = Reading(
            written(reading.claim),
            [*map(written, reading.given), *found.signs],
            names,
            [*map(written, reading.defined), *found.has_value],
            [*map(written, reading.definitions), found.equation],
        )
    return reading


def _lone_names(condition: Term, kept: set[Term]) -> Iterator[tuple[Term, Term]]:
    """The name that stands alone on one side of an equation, and the other side."""
    while isinstance(condition, ForAll):
        condition = condition.args[0]
    if isinstance(condition, sp.Eq) and source(condition.lhs) not in kept:
        for side, body in permutations(condition.args):
            name = side.func if isinstance(side, AppliedUndef) else source(side)
            if isinstance(side, LONE) and name not in kept | free(body):
                yield name, body
                return


def require_plain_derivatives(claim: Term, given: list[Term]) -> None:
    """Where conditions stay equations, a derivative would hold the names that they define still."""
    derivatives = [e for e in walk(claim) if isinstance(e, DERIVED)] if given else []
    kept = _variables_of_derivatives(*derivatives)
    meanings = [pair for c in (given if derivatives else ()) for pair in _lone_names(c, kept)]
    declared = free(sp.Tuple(*(c for c in given if isinstance(c, Random))))
    for e in derivatives:
        moving = set(variables := _variables_of_derivatives(e))
        for _ in meanings:
            moving |= {name for name, body in meanings if free(body) & moving}
        under = free(e.args[0]) | (declared if has_moments(e) else set())
        for name in sorted((moving - variables) & under, key=str):
            raise Undecided(f"{name} stands under a derivative: name it with derive.define")
