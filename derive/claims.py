"""A user's claim and conditions, read as they are meant."""

from collections.abc import Iterable
from functools import reduce
from itertools import islice, permutations

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import BooleanAtom

from derive.errors import DeriveError
from derive.kernel import Definition, ForAll, Gradient, Named
from derive.kernel.terms import Term, free, is_matrix, rebuild, substitute, term, walk
from derive.refute.sample import Variables

DERIVATIVES = sp.Derivative | Gradient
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
        used = {i for e in walk(condition) if isinstance(e, sp.Indexed) for i in e.indices}
        for index in sorted(indices & used & free(condition), key=str):
            conditions[k] = ForAll(conditions[k], index)
    return conditions


def _definition(condition: Term, kept: set[Term]) -> tuple[dict[Term, Term], list[Term]] | None:
    """What an equation defines, if anything, and what that name was declared to be."""
    universal = []
    while isinstance(condition, ForAll) and len(condition.args[1]) == 1:
        condition, (index,) = condition.args
        universal.append(index)
    if not isinstance(condition, sp.Eq) or condition.lhs in kept:
        return None
    for name, body in permutations(condition.args):
        if values := _as_definition(name, body, set(universal), kept):
            signs = (kind for sign, kind in SIGNS.items() if getattr(name, f"is_{sign}"))
            declared = [
                kind(substitute(name, values), 0, evaluate=False) for kind in islice(signs, 1)
            ]
            return values, [reduce(ForAll, universal, each) for each in declared]
    return None


def _as_definition(
    left: Term, body: Term, universal: set[Term], kept: set[Term]
) -> dict[Term, Term] | None:
    """Read `name = body`, `name[i] = body` or `name(a) = body` as {variable: its replacement}."""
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
    return {variable: definition if parameters else definition()}


def _written_in(e: Term, values: dict[Term, Term]) -> Term:
    """Substitute, also under a derivative: there a name moves with what it is defined by."""
    if not any(isinstance(part, DERIVATIVES) for part in walk(e)):
        return substitute(e, values)
    if isinstance(e, Named):
        return _written_in(e.unfolded, values)
    return rebuild(e, *(_written_in(part, values) for part in e.args))


def _variables_of_derivatives(*terms: Term) -> set[Term]:
    derivatives = (e for e in walk(*terms) if isinstance(e, DERIVATIVES))
    return {v for e in derivatives for v in free(sp.Tuple(*e.args[1:]))}


def with_definitions(claim: Term, given: list[Term]) -> tuple[Term, list[Term], dict[Term, Term]]:
    """Write the conditions that only name something into the claim and into the other conditions.

    Returns those two, and what each plain name stands for.
    """
    variables = Variables(claim, *given)
    kept = _variables_of_derivatives(claim, *given).union(variables.indices, variables.sizes)
    names: dict[Term, Term] = {}
    pending, rest = list(given), []
    while pending:
        condition = pending.pop(0)
        if not (found := _definition(condition, kept)):
            rest.append(condition)
            continue
        values, declared = found
        claim = _written_in(claim, values)
        pending, rest = ([_written_in(c, values) for c in each] for each in (pending, rest))
        rest += declared
        names = {name: _written_in(e, values) for name, e in names.items()}
        names |= {name: e for name, e in values.items() if not isinstance(e, Definition)}
    return claim, rest, names


def require_plain_derivatives(claim: Term, given: list[Term]) -> None:
    """Where conditions stay equations, a derivative would hold the names that they define still."""
    for e in (e for e in walk(claim) if isinstance(e, DERIVATIVES)) if given else ():
        variables = _variables_of_derivatives(e)
        for values, _ in filter(None, (_definition(condition, variables) for condition in given)):
            ((name, meaning),) = values.items()
            if name in free(e.args[0]) and not variables.isdisjoint(free(meaning)):
                raise DeriveError(f"{name} stands under a derivative: name it with derive.define")
