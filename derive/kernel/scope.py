"""The indices that are bound around a term, outermost first."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple, TypeAlias

import sympy as sp

from derive.kernel.facts import Bound
from derive.kernel.terms import ForAll, Term, free, substitute, walk


class Binding(NamedTuple):
    limit: Term  # (index, *bounds), as the claim writes it
    value: Term


Scope: TypeAlias = tuple[Binding, ...]


def relevant(scope: Scope, e: Term) -> Scope:
    """The bindings on which a term depends, with those on which their ranges depend."""
    kept: Scope = ()
    needed = free(e) if scope else frozenset()
    for binding in reversed(scope):
        index, *bounds = binding.limit
        if index in needed:
            kept = (binding, *kept)
            needed = needed - {index} | free(sp.Tuple(*bounds))
    return kept


def quantified(condition: Term, scope: Scope) -> Term:
    """The condition for every value of the indices around it."""
    for binding in reversed(relevant(scope, condition)):
        index, *ends = binding.limit
        condition = _for_all(condition, index, ends)
    while bound := [v for v in free(condition) if isinstance(v, Bound)]:
        index = max(bound, key=lambda each: each.depth)
        condition = _for_all(condition, index, index.bounds)
    return condition


def _for_all(condition: Term, index: Term, ends: Sequence[Term]) -> Term:
    """An index of our own making gets a name that a reader would give it."""
    if isinstance(index, sp.Dummy):
        taken = {str(e) for e in walk(condition, *ends) if e.is_Symbol}
        names = chain("ijklm", (f"i_{k}" for k in count()))
        named = sp.Symbol(next(name for name in names if name not in taken), integer=True)
        condition, index = substitute(condition, {index: named}), named
    return ForAll(condition, (index, *ends))


def bound_index(the_sum: Term, scope: Scope, low: Term, high: Term) -> Term:
    """An index over this range that is not in use around the sum. Equal sums get the same one."""
    in_use = free(sp.Tuple(the_sum, *(binding.value for binding in scope)))
    enclosing = [v.depth for v in in_use if isinstance(v, Bound)]
    return _bound_index(max(enclosing, default=0) + 1, low, high)


@lru_cache(maxsize=1024)
def _bound_index(depth: int, low: Term, high: Term) -> Term:
    index = Bound("i", integer=True)
    index.depth, index.bounds = depth, (low, high)
    return index
