"""A theorem's terms in Lean, as they are stated. Nothing here simplifies or proves."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial, reduce
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import ExportError
from derive.kernel.calculus import DERIVATIVES
from derive.kernel.chance import Mean, Moment, Randomness, averaged, observed
from derive.kernel.decide import CAPACITIES
from derive.kernel.normal import Normaliser
from derive.kernel.terms import (
    BINDERS,
    ForAll,
    Gradient,
    MatrixSum,
    Named,
    Term,
    Unit,
    Whole,
    free,
    is_matrix,
    peel,
    walk,
)
from derive.lean.names import Names, variable_name
from derive.lean.syntax import (
    FIRST,
    ONE,
    OUTCOME,
    PROP,
    REAL,
    WHOLE,
    ZERO,
    Sort,
    Tree,
    bind,
    call,
    identity,
    local,
    multiplied,
    number,
    relation,
    zero,
)

RELATIONS = {sp.Eq: "=", sp.Ne: "≠", sp.Lt: "<", sp.Le: "≤", sp.Gt: ">", sp.Ge: "≥"}
OBSERVED = Tree("name", sort=OUTCOME, name="ω₀")


class Variable(NamedTuple):
    example: Term  # It, or one of its entries or values.
    sorts: list[Sort]  # Of its arguments, and then of its value.


def _places(e: Term) -> frozenset[Term]:
    """Subscripts, limits and sizes are whole numbers, whatever sympy was told."""
    places = [*e.shape] if is_matrix(e) else []
    if isinstance(e, sp.Indexed | MatrixElement | BINDERS):
        places += e.args[1:]
    elif isinstance(e, Whole | Unit | sp.KroneckerDelta):
        places += e.args
    return free(sp.Tuple(*places))


def _whole_symbols(terms: Iterable[Term]) -> set[Term]:
    """Those that are whole somewhere, be it as an index or a parameter."""
    parts = [*walk(*terms)]
    found = {variable for e in parts for variable in _places(e)}
    for e in (e for e in parts if isinstance(e, Named)):
        pairs = zip(e.definition.parameters, e.arguments, strict=True)
        found |= free(sp.Tuple(*(value for p, value in pairs if p in found or p.is_integer)))
    return found


@lru_cache(maxsize=1 << 14)
def _free_wholes(e: Term) -> frozenset[Term]:
    """The free variables that must be whole for the term to have a value."""
    if isinstance(e, Named):
        return _free_wholes(e.unfolded)
    if isinstance(e, BINDERS):
        body, (index, *ends) = peel(e)
        return _free_wholes(body) - {index} | free(sp.Tuple(*ends))
    return free(e) & _places(e).union(*map(_free_wholes, e.args))


class Vocabulary:
    """The variables and the definitions met so far, by their Lean names and in that order."""

    def __init__(self, stated: list[Term], steps: list[Term], randomness: Randomness) -> None:
        self.names, self.randomness = Names(), randomness
        self.wholes = _whole_symbols([*stated, *steps])
        # What the theorem says of any number, it must say so in Lean, whatever shares its name.
        self.reals = free(sp.Tuple(*stated)) - _free_wholes(sp.Tuple(*stated))
        self.random = {*randomness.declared, *randomness.derived}
        self.variables: dict[str, Variable] = {}
        self.definitions: dict[str, Tree] = {}  # Functions, if they have parameters.


@dataclass(frozen=True)
class Translator:
    """Terms as they read at one outcome, and with some variables bound."""

    vocabulary: Vocabulary
    outcome: Tree = OBSERVED
    bound: Mapping[Term, Tree] = field(default_factory=dict)
    moved: tuple[tuple[Term, tuple[Tree, ...], Tree], ...] = ()  # Entries, and by how much.

    def sort(self, variable: Term) -> Sort:
        if is_matrix(variable):
            return self.shape(variable)
        return WHOLE if variable.is_integer or variable in self.vocabulary.wholes else REAL

    def _free_sort(self, symbol: Term) -> Sort:
        is_real = symbol in self.vocabulary.reals and not symbol.is_integer
        return REAL if is_real else self.sort(symbol)

    def shape(self, m: Term) -> tuple[Tree, Tree]:
        rows, cols = (self.whole(sp.expand(side)) for side in m.shape)
        if rows.locals or cols.locals:
            raise ExportError("the size of a matrix changes with an index")
        return rows, cols

    def _local(self, sort: Sort) -> Tree:
        return local(sort, [self.outcome, *self.bound.values(), *(by for *_, by in self.moved)])

    def function(self, variable: Term, sort: Sort, body: Callable[["Translator"], Tree]) -> Tree:
        own = self._local(sort)
        inside = replace(self, bound={**self.bound, variable: own})
        return bind(own, body(inside), variable_name(variable.name))

    def by_outcome(self, body: Callable[["Translator"], Tree]) -> Tree:
        own = self._local(OUTCOME)
        return bind(own, body(replace(self, outcome=own)), "ω")

    def _variable(self, source: Term, example: Term, sort: Sort, *args: Tree) -> Tree:
        if source in self.bound:
            return self.bound[source]
        if source in self.vocabulary.random:
            args = (self.outcome, *args)
        name = self.vocabulary.names.of((source, len(args)), str(source))
        sorts = [*(arg.sort for arg in args), sort]
        self.vocabulary.variables.setdefault(name, Variable(example, sorts))
        return Tree("name", args, sort, name)

    def _named(self, e: Term) -> Tree:
        definition, vocabulary = e.definition, self.vocabulary
        if not free(definition).isdisjoint([*self.bound, *(base for base, *_ in self.moved)]):
            return self.value(e.unfolded)  # It hides a variable that is bound around it.
        if not averaged(definition.body).isdisjoint(definition.parameters):
            return self.value(e.unfolded)  # An argument would be taken at one outcome.
        pairs = zip(definition.parameters, e.arguments, strict=True)
        if any(self.sort(p) == WHOLE and not self.is_whole(value) for p, value in pairs):
            return self.value(e.unfolded)
        name, parameters = vocabulary.names.of(definition, definition.name), definition.parameters
        is_random = not (observed(definition.body) - {*parameters}).isdisjoint(vocabulary.random)

        def body(inside: Translator, rest: tuple[Term, ...] = parameters) -> Tree:
            if not rest:
                return inside.value(definition.body)
            return inside.function(rest[0], self.sort(rest[0]), lambda then: body(then, rest[1:]))

        if name not in vocabulary.definitions:
            top = Translator(vocabulary)
            vocabulary.definitions[name] = top.by_outcome(body) if is_random else body(top)
        args = [self.like(p, value) for p, value in zip(parameters, e.arguments, strict=True)]
        sort = self.shape(e) if is_matrix(e) else REAL
        return Tree("name", (self.outcome, *args) if is_random else tuple(args), sort, name)

    def like(self, variable: Term, e: Term) -> Tree:
        """A value for this variable."""
        if is_matrix(variable):
            return self.matrix(e)
        return self.whole(e) if self.sort(variable) == WHOLE else self.scalar(e)

    def value(self, e: Term) -> Tree:
        return self.matrix(e) if is_matrix(e) else self.scalar(e)

    def is_whole(self, e: Term) -> bool:
        if e.is_Pow:
            return bool(e.exp.is_Integer and e.exp >= 0) and self.is_whole(e.base)
        if (e.is_Add or e.is_Mul) and not is_matrix(e):
            return all(map(self.is_whole, e.args))
        if isinstance(e, sp.Symbol | sp.Idx):
            return (self.bound[e].sort if e in self.bound else self._free_sort(e)) == WHOLE
        return bool(e.is_Integer)

    def whole(self, e: Term) -> Tree:
        if isinstance(e, Named):
            return self.whole(e.unfolded)
        if e.is_Integer:
            return number(int(e), WHOLE)
        if e.is_Add:
            return _added(e.args, self.whole)
        if e.is_Mul:
            return multiplied([*map(self.whole, e.args)])
        if not self.is_whole(e):
            raise ExportError(f"it has {e} as a subscript, a limit or a size")
        return self.whole(e.base) ** int(e.exp) if e.is_Pow else self._variable(e, e, WHOLE)

    def scalar(self, e: Term) -> Tree:
        if is_matrix(e):
            return call("tr", self.matrix(e))
        match e:
            case sp.Integer():
                return number(int(e))
            case sp.Rational():
                return number(e.p) / number(e.q)
            case sp.Symbol() | sp.Idx():
                variable = self._variable(e, e, self._free_sort(e))
                return call("cast", variable) if variable.sort == WHOLE else variable
            case sp.Indexed():
                return self._datum(e)
            case AppliedUndef():
                return self._variable(e.func, e, REAL, *map(self.scalar, e.args))
            case Named():
                return self._named(e)
            case sp.Add():
                return _added(e.args, self.scalar)
            case sp.Mul():
                return self._quotient(e.args)
            case sp.Pow():
                return (
                    self._quotient([e]) if e.exp.is_Rational and e.exp < 0 else self._power(*e.args)
                )
            case sp.Sum() | sp.Product():
                body, limit = peel(e)
                op = "sum" if isinstance(e, sp.Sum) else "product"
                return self._over(op, limit, lambda inside: inside.scalar(body))
            case Moment():
                operands = (self.by_outcome(partial(Translator.scalar, e=x)) for x in e.args)
                return call("E" if isinstance(e, Mean) else "Cov", *operands)
            case sp.Derivative():
                return self._derivative(e.expr, e.variables)
            case sp.Subs() if not averaged(e.expr).isdisjoint(e.variables):
                raise ExportError("it substitutes inside an average")
            case sp.Subs():
                values = {v: self.like(v, at) for v, at in zip(e.variables, e.point, strict=True)}
                return replace(self, bound={**self.bound, **values}).scalar(e.expr)
            case sp.Trace():
                return call("tr", self.matrix(e.arg))
            case MatrixElement():  # sympy counts from 0.
                return call(
                    "entry", self.matrix(e.parent), self.whole(e.i + 1), self.whole(e.j + 1)
                )
            case sp.KroneckerDelta():
                return call("δ", *map(self.whole, e.args))
            case sp.Determinant():
                raise ExportError("it has a determinant, other than in det ≠ 0")
        if e in (sp.pi, sp.E):
            return call("π") if e is sp.pi else call("exp", ONE)
        if e.func in DERIVATIVES:
            return call(e.func.__name__.lower(), self.scalar(e.args[0]))
        raise ExportError(f"the prelude has no {type(e).__name__}")

    def _datum(self, e: Term) -> Tree:
        indices = tuple(map(self.whole, e.indices))
        value = self._variable(e.base, e, REAL, *indices)
        for base, place, by in self.moved:
            if base == e.base and len(place) == len(indices):
                value += multiplied(
                    [by, *(call("δ", *k) for k in zip(indices, place, strict=True))]
                )
        return value

    def _quotient(self, factors: Iterable[Term]) -> Tree:
        above, below, is_negated = [], [], False
        for factor in factors:
            if factor.is_Rational:
                is_negated ^= factor.p < 0
                above += [number(abs(factor.p))] if abs(factor.p) != 1 else []
                below += [number(factor.q)] if factor.q != 1 else []
            elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
                below.append(self._power(factor.base, -factor.exp))
            else:
                above.append(self.scalar(factor))
        first, *rest = above or [ONE]
        top = multiplied([-first if is_negated else first, *rest])
        return top / multiplied(below) if below else top

    def _power(self, base: Term, exponent: Term) -> Tree:
        value = self.scalar(base)
        if exponent.is_Rational and exponent.q <= 2:
            value = call("sqrt", value) if exponent.q == 2 else value
            return value if exponent.p == 1 else value**exponent.p
        if self.is_whole(exponent):
            return call("power", value, self.whole(exponent))
        if _allows_other_bases(exponent):
            raise ExportError(f"it has the exponent {exponent}, whose base need not be positive")
        return call("exp", self.scalar(exponent) * call("log", value))

    def _over(self, op: str, limit: Term, body: Callable[["Translator"], Tree]) -> Tree:
        index, *ends = limit
        sort = PROP if op == "∀" else REAL
        function = self.function(index, WHOLE if ends else self.sort(index), body)
        return call(op, *map(self.whole, ends), function, sort=sort)

    def _derivative(self, e: Term, variables: tuple[Term, ...]) -> Tree:
        if is_matrix(e) and e.shape != (1, 1):
            raise ExportError("it has a derivative of a matrix")
        if not variables:
            return self.scalar(e)
        *earlier, v = variables
        if isinstance(v, sp.Indexed):
            by, place = self._local(REAL), tuple(map(self.whole, v.indices))
            inside = replace(self, moved=(*self.moved, (v.base, place, by)))
            return call("deriv", bind(by, inside._derivative(e, tuple(earlier)), "t"), ZERO)
        if not isinstance(v, sp.Symbol):
            raise ExportError(f"it has a second derivative by a matrix, or one by the entry {v}")
        function = self.function(v, REAL, lambda inside: inside._derivative(e, tuple(earlier)))
        return call("deriv", function, self.scalar(v))

    def matrix(self, e: Term) -> Tree:
        if not is_matrix(e):
            return self.scalar(e) * identity(FIRST)
        shape = self.shape(e)
        match e:
            case Named():
                return self._named(e)
            case sp.MatrixSymbol():
                return self._variable(e, e, shape)
            case Moment():
                operands = (self.by_outcome(partial(Translator.matrix, e=x)) for x in e.args)
                return call("Mat.E" if isinstance(e, Mean) else "Mat.Cov", *operands, sort=shape)
            case sp.ZeroMatrix():
                return zero(shape)
            case sp.Identity():
                return identity(shape[0])
            case sp.OneMatrix():
                return call("ones", *shape, sort=shape)
            case Unit():
                return call("unit", shape[0], self.whole(e.args[1]), sort=shape)
            case sp.Transpose():
                return self.matrix(e.arg).T
            case sp.MatAdd():
                return _added(e.args, self.matrix)
            case sp.MatMul():
                scale = self._quotient(part for part in e.args if not is_matrix(part))
                whole = multiplied([self.matrix(part) for part in e.args if is_matrix(part)])
                return whole if scale == ONE else scale * whole
            case sp.MatPow() if e.exp.is_Integer:
                base = self.matrix(e.base)
                factor = call("inverse", base, sort=shape) if e.exp < 0 else base
                return multiplied([factor] * abs(e.exp)) if e.exp else identity(shape[0])
            case Gradient():
                f, v = e.args
                function = self.function(v, shape, lambda inside: inside.scalar(f))
                return call("gradient", function, self.matrix(v), sort=shape)
            case sp.ImmutableMatrix():
                rows = (call("list", *map(self.scalar, row)) for row in e.tolist())
                return call("table", *shape, call("list", *rows), sort=shape)
            case sp.FunctionMatrix() | MatrixSum():
                return call("matrix", *shape, self._by_entries(e), sort=shape)
        raise ExportError(f"the prelude has no {type(e).__name__}")

    def _by_entries(self, e: Term) -> Tree:
        row, column = sp.Dummy("i"), sp.Dummy("j")

        def entry(at: Translator) -> Tree:
            place = at.bound[row], at.bound[column]
            if isinstance(e, MatrixSum):
                body, limit = peel(e)
                return at._over("sum", limit, lambda then: call("entry", then.matrix(body), *place))
            from_zero = dict(zip(e.lamda.variables, (k - FIRST for k in place), strict=True))
            return replace(at, bound={**at.bound, **from_zero}).scalar(e.lamda.expr)

        return self.function(row, WHOLE, lambda at: at.function(column, WHOLE, entry))

    def condition(self, e: Term) -> Tree:
        if isinstance(e, ForAll):
            return self._over("∀", e.args[1], lambda inside: inside.condition(e.args[0]))
        if isinstance(e, sp.And):
            return reduce(lambda a, b: relation(b, "∧", a), map(self.condition, e.args[::-1]))
        if not isinstance(e, sp.Rel):
            raise ExportError(f"the prelude cannot say {e}")
        if all(map(self.is_whole, e.args)):
            return relation(self.whole(e.lhs), RELATIONS[e.func], self.whole(e.rhs))
        return self.claim(e)

    def claim(self, e: Term) -> Tree:
        if isinstance(e, sp.Ne) and isinstance(e.lhs, sp.Determinant) and e.rhs == 0:
            return call("Invertible", self.matrix(e.lhs.arg), sort=PROP)
        sides = [*map(_with_gradient, e.args)]
        shapes = [self.shape(side) for side in sides if is_matrix(side) and side.shape != (1, 1)]
        left, right = (
            self.scalar(side) if not shapes else zero(shapes[0]) if side == 0 else self.matrix(side)
            for side in sides
        )
        return relation(left, RELATIONS[e.func], right)


def _allows_other_bases(exponent: Term) -> bool:
    """exp(y log x) is the power only if x > 0, which a whole or half exponent does not ask for."""
    normaliser = Normaliser(CAPACITIES[-1], (), entrywise=False, randomness=Randomness([]))
    value = normaliser.scalar(exponent)
    return normaliser.field.is_whole(value) or (value + value).integer is not None


def _with_gradient(e: Term) -> Term:
    """sympy does not know that a derivative by a matrix is a matrix."""
    is_gradient = isinstance(e, sp.Derivative) and [*map(is_matrix, e.variables)] == [True]
    return Gradient(e.expr, *e.variables) if is_gradient else e


def _added(terms: tuple[Term, ...], translate: Callable[[Term], Tree]) -> Tree:
    """A term with a minus sign in front is taken away, and does not come first if it need not."""
    signed = [(term, _without_minus(term)) for term in terms]
    first = next((pair for pair in signed if pair[1] is None), signed[0])
    signed.remove(first)
    total = translate(first[0])
    for term, positive in signed:
        total = total + translate(term) if positive is None else total - translate(positive)
    return total


def _without_minus(e: Term) -> Term:
    first, *rest = e.args if isinstance(e, sp.Mul) else [e]
    if not (first.is_Rational and first < 0):
        return None
    factors = rest if first == -1 and rest else [-first, *rest]
    return e.func(*factors, evaluate=False) if factors[1:] else factors[0]
