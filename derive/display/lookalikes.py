"""Find two different things in a statement that a reader could not tell apart."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.function import AppliedUndef

from derive.display.terms import Term, is_named, name_text, text

BINDERS = ("Sum", "Product", "MatrixSum", "ForAll")


def _names(e: Term, bound: dict[str, Term], seen: set[Term]) -> Iterator[tuple[str, Term]]:
    """How each name prints, with what it is. An index hides whatever else prints like it."""
    if (key := (e, *bound.values())) in seen:
        return
    seen.add(key)
    kind, parts = type(e).__name__, e.args
    if kind in BINDERS:
        bound = bound | {text(limit[0]): limit[0] for limit in parts[1:]}
    elif kind == "Random":
        bound = bound | {text(index): index for index in e.indices}
    elif isinstance(e, sp.Lambda):
        bound = bound | {text(index): index for index in e.variables}
    elif is_named(e):
        body, parameters, parts = e.definition.body, e.definition.parameters, e.arguments
        is_column = parameters and all(p.is_integer for p in parameters)
        mark = "ᵢ" if is_column else "(…)" if parameters else ""
        yield name_text(e.definition.name) + mark, (body, parameters)
        yield from _names(body, bound | {text(p): p for p in parameters}, seen)
    elif isinstance(e, sp.Indexed):
        yield name_text(e.base.name) + "ᵢ", (e.base, e.is_integer, e.is_positive)
        if all(index.is_Integer for index in e.indices):
            yield text(e), e
        parts = e.indices
    elif isinstance(e, AppliedUndef):
        yield name_text(e.name) + "(…)", e.func
    elif isinstance(e, sp.Symbol | sp.Idx | sp.MatrixSymbol | sp.NumberSymbol):
        if text(e) in bound and bound[text(e)] == e:
            return
        if text(e) in bound:
            yield text(e), bound[text(e)]
        yield text(e), e
        parts = e.shape if isinstance(e, sp.MatrixSymbol) else ()
    elif isinstance(e, sp.Identity):
        yield text(e), sp.Identity
    for part in parts:
        yield from _names(sp.S(part), bound, seen)


def lookalike(*terms: Term) -> str | None:
    """A name that stands for two things in these terms, if there is one."""
    meanings: dict[str, Term] = {}
    for name, meaning in _names(sp.Tuple(*terms), {}, set()):
        if meanings.setdefault(name, meaning) != meaning:
            return name
    return None
