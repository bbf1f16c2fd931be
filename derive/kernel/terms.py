"""The language: sympy's terms, and a few that it lacks. Every value is real.

sympy cancels `s/s` as it builds a term, and its `subs` can capture a bound index. `substitute`
does neither.
"""

from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from itertools import count
from typing import Any, TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import DeriveError, Undecided

Term: TypeAlias = Any
_serials = count()

MAX_NESTING = 100
MAX_RADICAND_BITS = 1_000  # sympy factors a radicand by way of a float, which ends at 2¹⁰²⁴.


def term(value: object) -> Term:
    """Turn a Python number or a sympy object into a term. Text is refused, never evaluated."""
    return sp.sympify(value, strict=True)


def as_term(value: object) -> Term:
    """A user's number, expression or matrix. Text is refused, never evaluated."""
    try:
        e = term(value)
    except sp.SympifyError:
        e = None
    if not isinstance(e, sp.Expr):
        raise DeriveError(f"expected a sympy expression or a number, not {value!r}")
    return e


def is_matrix(e: Term) -> bool:
    return isinstance(e, sp.MatrixExpr)


class Definition(sp.Atom):
    """A name for a term with parameters. It abbreviates, so it cannot assert anything."""

    __slots__ = ("_parts",)

    def __new__(cls, name: str, body: Term, parameters: tuple[Term, ...]) -> Term:
        if len({p for p in parameters if isinstance(p, VARIABLES)}) < len(parameters):
            raise DeriveError(f"the parameters of {name} must be different symbols")
        self = sp.Atom.__new__(cls)
        self._parts = name, next(_serials), body, parameters
        return self

    name = property(lambda self: self._parts[0])
    body = property(lambda self: self._parts[2])
    parameters = property(lambda self: self._parts[3])

    def _hashable_content(self) -> Term:
        return self._parts[:2]

    def __call__(self, *arguments: object) -> Term:
        if len(arguments) != len(self.parameters):
            raise DeriveError(f"{self.name} takes {len(self.parameters)} arguments")
        kind = NamedMatrix if is_matrix(self.body) else Named
        return sp.Basic.__new__(kind, self, *map(term, arguments))

    def _sympystr(self, printer: object) -> Term:
        return self.name


class Named(sp.Expr):
    """A use of a definition. It prints as the name and means the body."""

    is_commutative = True
    is_number = False
    definition = property(lambda self: self.args[0])
    arguments = property(lambda self: self.args[1:])

    def __new__(cls, definition: Definition, *arguments: Term) -> Term:
        return definition(*arguments)

    @property
    def free_symbols(self) -> set[Term]:
        return {variable for variable in free(self) if isinstance(variable, sp.Basic)}

    @property
    def unfolded(self) -> Term:
        return _unfold(self)

    def doit(self, **hints: object) -> Term:
        return self.unfolded.doit(**hints)

    def _eval_derivative(self, variable: Term) -> Term:
        return self.unfolded.diff(variable)

    def _eval_subs(self, old: Term, new: Term) -> Term:
        return self.unfolded.subs(old, new) if old in free(self.definition) else None

    def _sympystr(self, printer: Term) -> Term:
        arguments = printer.stringify(self.arguments, ", ")
        return self.definition.name + (f"({arguments})" if arguments else "")


class Opaque(sp.MatrixExpr):
    """A matrix of ours, whose entries sympy cannot work out."""

    is_commutative = False

    def _entry(self, row: Term, column: Term, **options: object) -> Term:
        return element(self, row, column)


class NamedMatrix(Named, Opaque):
    is_commutative = False
    shape = property(lambda self: self.unfolded.shape)


def define(name: str, body: object, *parameters: Term) -> Term:
    """Name a term. The name is printed, and proofs see through it.

    With parameters, the result is a function that makes such terms.

    >>> t = sp.Symbol("t")
    >>> square = define("square", t**2, t)
    >>> square(3), square(3).doit()
    (square(3), 9)
    """
    definition = Definition(name, term(body), parameters)
    return definition if parameters else definition()


class ForAll(Boolean):
    """`ForAll(condition, i)` or `ForAll(condition, (i, 1, N))`: it holds at every index."""

    def __new__(cls, condition: Term, limit: Term) -> Term:
        limit = limit if isinstance(limit, tuple | sp.Tuple) else (limit,)
        return Boolean.__new__(cls, term(condition), sp.Tuple(*limit))


class Whole(Boolean):
    """`Whole(n)`: n is a whole number."""


class At(sp.Subs):
    """A Subs that equals only its like. sympy compares the points by how they print."""

    __eq__, __hash__ = sp.Basic.__eq__, sp.Basic.__hash__
    _hashable_content = sp.Basic._hashable_content


class Unit(Opaque):
    """`Unit(n, k)`: column k of the n×n identity, counted from 1."""

    shape = property(lambda self: (self.args[0], sp.S.One))


class Gradient(Opaque):
    """`Gradient(scalar, X)`: the partial derivatives by X's entries, in X's shape."""

    shape = property(lambda self: self.args[1].shape)


class MatrixSum(Opaque):
    """`MatrixSum(matrix, (i, 1, N))`: a sum of matrices, which sympy's Sum cannot multiply."""

    shape = property(lambda self: self.args[0].shape)

    def __new__(cls, body: Term, limit: Term) -> Term:
        return sp.Basic.__new__(cls, body, sp.Tuple(*limit))


class Delta(sp.KroneckerDelta):
    """A Kronecker delta of two subscripts, which are whole numbers whatever sympy was told."""


BINDERS = sp.Sum | sp.Product | MatrixSum | ForAll
DERIVED = sp.Derivative | Gradient | sp.Subs
VARIABLES = sp.Symbol | sp.Idx | sp.MatrixSymbol


def peel(binder: Term) -> tuple[Term, Term]:
    """Split a sum, a product or a ForAll into its body and its outermost (index, *bounds)."""
    body, *inner, outer = binder.args
    return (binder.func(body, *inner) if inner else body), outer


@lru_cache(maxsize=1 << 16)
def free(e: Term) -> frozenset[Term]:
    """The symbols, matrices, data columns and functions on which a term depends."""
    if isinstance(e, sp.Symbol | sp.Idx | sp.IndexedBase):
        return frozenset([e])
    if isinstance(e, Definition):
        return free(e.body) - set(e.parameters)
    if isinstance(e, BINDERS):
        body, limit = peel(e)
        return free(body) - {limit[0]} | free(sp.Tuple(*limit[1:]))
    if isinstance(e, sp.Lambda):
        return free(e.expr) - set(e.variables)
    if isinstance(e, At):
        return free(e.expr) - set(e.variables) | free(e.point)
    own = [e] if isinstance(e, sp.MatrixSymbol) else [e.func] if isinstance(e, AppliedUndef) else []
    return frozenset(own).union(*map(free, e.args))


def walk(*terms: Term, closed: Container[Term] = ()) -> Iterator[Term]:
    """Every distinct part of the terms and of the definitions that they use."""
    seen, pending = set(), list(terms)
    while pending:
        if (e := pending.pop()) not in seen and e not in closed:
            seen.add(e)
            pending += [e.body] if isinstance(e, Definition) else e.args
            yield e


def require_shallow(*terms: Term, closed: Container[Term] = ()) -> None:
    """All that reads a term is recursive, and Python's stack is short."""
    level = set(terms)
    for _ in range(MAX_NESTING):
        parts = ([e.body] if isinstance(e, Definition) else e.args for e in level)
        if not (level := {part for each in parts for part in each if part not in closed}):
            return
    raise Undecided(f"it is nested more than {MAX_NESTING} deep")


def rebuild(e: Term, *args: Term) -> Term:
    """The same operation on other arguments, with nothing simplified."""
    if isinstance(e, MatrixElement):
        return element(*args)
    simplifies = isinstance(e, sp.Add | sp.Mul | sp.Pow | sp.Function | sp.Rel)
    return e.func(*args, evaluate=False) if simplifies else e.func(*args)


def substitute(e: Term, values: Mapping[Term, Term], moving: bool = False) -> Term:
    """Replace free variables, all at once. A column or a function is replaced by a Definition.

    Under a derivative, a new value is a constant, unless it is `moving`.
    """
    values = {old: new for old, new in values.items() if old != new and old in free(e)}
    if not values:
        return e
    if e in values:
        return values[e]
    incoming = free(sp.Tuple(*values.values()))

    def within(part: Term, renamed: Mapping[Term, Term] = {}) -> Term:
        return substitute(part, {**values, **renamed}, moving)

    if isinstance(e, Named) and (moving or not free(e.definition).isdisjoint(values)):
        return within(e.unfolded)
    if isinstance(e, BINDERS):
        body, (index, *bounds) = peel(e)
        fresh = sp.Dummy(f"{index.name}'", integer=True) if index in incoming else index
        return e.func(within(body, {index: fresh}), (fresh, *map(within, bounds)))
    if isinstance(e, sp.Lambda):
        renamed = {v: sp.Dummy(v.name, integer=True) for v in e.variables}
        return sp.Lambda(tuple(renamed.values()), within(e.expr, renamed))
    if isinstance(e, DERIVED):
        is_subs = isinstance(e, sp.Subs)
        variables = e.variables if is_subs or isinstance(e, sp.Derivative) else e.args[1:]
        changed = set(values) if moving else incoming.union(values)
        clashing = [v for v in variables if source(v) in changed]
        if not all(isinstance(v, VARIABLES) and (is_subs or not is_matrix(v)) for v in clashing):
            raise Undecided("a gradient is evaluated at another point")
        # The variable is bound inside, so it moves out of the way under a new name.
        renamed = {v: new_matrix(*v.shape) if is_matrix(v) else sp.Dummy(v.name) for v in clashing}
        if renamed and is_subs:
            bound = [renamed.get(v, v) for v in variables]
            return At(within(e.expr, renamed), bound, [*map(within, e.point)])
        if renamed:
            inner = sp.Derivative(*(within(part, renamed) for part in e.args))
            return At(inner, [*renamed.values()], [*map(within, renamed)])
    args = [*map(within, e.args)]
    if isinstance(e, sp.Indexed) and e.base in values:
        return values[e.base](*args[1:])
    return values[e.func](*args) if e.func in values else rebuild(e, *args)


def source(variable: Term) -> Term:
    """The column or the matrix of which this is an entry, or else the variable itself."""
    return variable.args[0] if isinstance(variable, sp.Indexed | MatrixElement) else variable


@lru_cache(maxsize=1 << 12)
def _unfold(e: Named) -> Term:
    values = dict(zip(e.definition.parameters, e.arguments, strict=True))
    return substitute(e.definition.body, values)


def new_matrix(rows: Term, cols: Term) -> Term:
    return sp.MatrixSymbol(f"d{sp.Dummy().dummy_index}", rows, cols)


def element(m: Term, row: Term, column: Term) -> Term:
    """An entry, counted from 0 as sympy does, and not worked out."""
    return sp.Expr.__new__(MatrixElement, m, sp.S(row), sp.S(column))


def delta(i: Term, j: Term) -> Term:
    return Delta(i, j, evaluate=False)


def plus(*terms: Term) -> Term:
    return sp.Add(*terms, evaluate=False)


def times(*factors: Term) -> Term:
    return sp.Mul(*factors, evaluate=False)


def power(base: Term, exponent: Term) -> Term:
    return sp.Pow(base, exponent, evaluate=False)
