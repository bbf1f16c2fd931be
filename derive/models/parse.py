"""Turn a model's text into the Problem that is proved."""

import re
from collections.abc import Sequence
from functools import cache, reduce

import sympy as sp

from derive.errors import DeriveError
from derive.kernel import define
from derive.kernel.terms import Term
from derive.models.formula import read
from derive.models.independence import require_independent
from derive.models.problem import Problem, hatted
from derive.proofs.symbols import i

MAX_PARAMETERS = 20

NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")
USUAL_VARIABLE = re.compile(r"[tuvxyzTX]_?\d*")
RESERVED = {"N": "the number of points", "i": "the index of a point", "L": "the loss"}


def parse(text: str, variables: Sequence[str] | None, weighted: bool, ridge: bool) -> Problem:
    formula = read(text)
    names = formula.right_names
    responses = [name for name in formula.left_names if name not in names]
    if not responses and formula.left_names:
        response = formula.left_names[0]
        raise DeriveError(f"{response} stands for the response: choose another name in the model")
    if len(responses) != 1 or not formula.left.has(sp.Symbol(responses[0])):
        raise DeriveError("the left side must have one name of its own, as in log(y) = a + b*x")
    (response,) = responses
    _check_names([*names, response], weighted)
    if missing := [name for name in variables or () if name not in names]:
        raise DeriveError(f"the variable {missing[0]} does not occur in the model")
    usual = sorted(filter(USUAL_VARIABLE.fullmatch, names), key=_natural)
    chosen = list(dict.fromkeys(variables if variables else usual))
    parameters = [name for name in names if name not in chosen]
    hint = f" (taking {', '.join(chosen) or 'nothing'} as data; or name the variables)"
    if variables:
        hint = ""
    if not 0 < len(parameters) <= MAX_PARAMETERS:
        raise DeriveError(
            f"the model has {len(parameters)} parameters, not 1 to {MAX_PARAMETERS}{hint}"
        )
    if early := [name for name in parameters if name in formula.left_names]:
        raise DeriveError(f"the parameter {early[0]} is on the left side{hint}")

    columns, offset = formula.columns(parameters, hint)
    if not variables and (doubtful := sorted(map(str, offset.free_symbols - {sp.Symbol("x")}))):
        raise DeriveError(f"{doubtful[0]} could be a parameter or data: name the variables")
    symbols = tuple(map(sp.Symbol, parameters))
    require_independent(symbols, [*map(_by_magnitudes, columns)], [*map(sp.Symbol, chosen)])
    data = {sp.Symbol(name): sp.IndexedBase(name)[i] for name in [*chosen, response]}

    def at_point(term: Term) -> Term:
        return _with_named_extremes(term).xreplace(data)

    return Problem(
        f"{formula.left_text} = {formula.right_text}",
        symbols,
        tuple(map(sp.IndexedBase, chosen)),
        tuple(map(at_point, columns)),
        sp.IndexedBase(response)[i],
        at_point(formula.left),
        at_point(offset),
        weighted,
        ridge,
    )


def _check_names(names: list[str], weighted: bool) -> None:
    taken = RESERVED | ({"w": "the weights"} if weighted else {})
    for name in names:
        if name in taken:
            raise DeriveError(f"{name} stands for {taken[name]}: choose another name in the model")
        if not NAME.fullmatch(name):
            raise DeriveError(f"{name!r} is not a usable name in a proof: use letters and digits")
    if len({*names[:-1], *map(hatted, names[:-1])}) < 2 * len(names[:-1]):
        raise DeriveError("two names in the model would be typeset alike, as a1 and a_1 are")


@cache
def _extreme(name: str) -> Term:
    """max or min of two numbers, in terms that the kernel knows."""
    p, q = sp.symbols("p q")
    gap = sp.Abs(p - q) if name == "max" else -sp.Abs(p - q)
    return define(name, (p + q + gap) / 2, p, q)


def _with_named_extremes(term: Term) -> Term:
    return term.replace(
        lambda e: isinstance(e, sp.Max | sp.Min),
        lambda e: reduce(_extreme(type(e).__name__.lower()), e.args),
    )


def _by_magnitudes(term: Term) -> Term:
    return term.rewrite(sp.Max, sp.Abs).rewrite(sp.Min, sp.Abs)


def _natural(name: str) -> tuple[str, int]:
    return name[0], int(name[1:].lstrip("_") or 0)
