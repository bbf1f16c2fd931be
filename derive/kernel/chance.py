"""The language of chance: what is random, and its means and covariances.

Outside E, Var and Cov, a random entry stands for the one outcome that was observed.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import permutations
from math import inf

import sympy as sp
from sympy.logic.boolalg import Boolean
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import DeriveError, Undecided
from derive.kernel.terms import (
    BINDERS,
    DERIVED,
    Definition,
    ForAll,
    Gradient,
    MatrixSum,
    Named,
    Opaque,
    Term,
    as_term,
    free,
    is_matrix,
    peel,
    source,
    substitute,
    walk,
)


class Moment(sp.Expr):
    is_commutative = True
    is_number = False


class Mean(Moment):
    def _sympystr(self, printer: Term) -> str:
        return f"E({printer.doprint(self.args[0])})"


class Covariance(Moment):
    def _sympystr(self, printer: Term) -> str:
        return f"Cov({printer.stringify(self.args, ', ')})"


class MeanMatrix(Mean, Opaque):
    is_commutative = False
    shape = property(lambda self: self.args[0].shape)


class CovarianceMatrix(Covariance, Opaque):
    is_commutative = False
    shape = property(lambda self: tuple(e.rows if is_matrix(e) else sp.S.One for e in self.args))


def E(value: object) -> Term:
    """The expectation of a number or a matrix. Whatever is not declared `Random` is fixed."""
    e = as_term(value)
    return MeanMatrix(e) if is_matrix(e) else Mean(e)


def Cov(first: object, second: object) -> Term:
    """The covariance of two numbers, or the matrix of covariances of two columns."""
    operands = as_term(first), as_term(second)
    if any(is_matrix(e) and e.cols != 1 for e in operands):
        raise DeriveError("Var and Cov take numbers and columns, not rows or wider matrices")
    return CovarianceMatrix(*operands) if any(map(is_matrix, operands)) else Covariance(*operands)


def Var(value: object) -> Term:
    """The variance of a number, or the covariance matrix of a column."""
    return Cov(value, value)


@cache
def _own_index(name: str) -> Term:
    """No sum can capture it, and equal declarations share it."""
    return sp.Dummy(name, integer=True)


class Random(Boolean):
    """A condition for `given`: this variable is random.

    The entries of a column are uncorrelated, and so are separate declarations. Without a `mean`
    or a `variance` that moment is unknown, and then the variable may be correlated with any.

    Args:
        variable: A symbol, a column's entry such as `e[i]`, or an N×1 `MatrixSymbol`.
        mean: Its expectation, which may depend on the index.
        variance: Likewise. For a `MatrixSymbol` it is the covariance matrix; a number stands for
            that multiple of the identity.

    >>> e, (i, N) = sp.IndexedBase("e"), sp.symbols("i N", integer=True, positive=True)
    >>> noise = Random(e[i], mean=0, variance=sp.Symbol("sigma") ** 2)
    >>> import derive
    >>> derive.prove(Var(sp.Sum(e[i], (i, 1, N)) / N), sp.Symbol("sigma") ** 2 / N, given=[noise])
    proved: it holds whenever eᵢ has mean 0 and variance σ² (uncorrelated)
    """

    def __new__(cls, variable: Term, mean: object = None, variance: object = None) -> Term:
        if isinstance(mean, sp.Tuple):  # sympy is rebuilding it from its arguments.
            return Boolean.__new__(cls, variable, mean, variance)
        indices = variable.indices if isinstance(variable, sp.Indexed) else ()
        is_entry = indices and len({*indices}) == len([k for k in indices if k.is_symbol])
        is_column = isinstance(variable, sp.MatrixSymbol) and variable.cols == 1
        if not (isinstance(variable, sp.Symbol) or is_column or is_entry):
            raise DeriveError(
                f"Random takes a symbol, an entry such as e[i], or an N×1 matrix, not {variable}"
            )
        own = {k: _own_index(f"{k}") for k in indices}
        if len(own) < len(indices) or not all(isinstance(k, sp.Symbol | sp.Idx) for k in own):
            raise DeriveError(f"the indices of {variable} must be different symbols")
        declared = [
            sp.Tuple(substitute(_shaped(name, as_term(value), variable), own))
            if value is not None
            else sp.Tuple()
            for name, value in {"mean": mean, "variance": variance}.items()
        ]
        return Boolean.__new__(cls, substitute(variable, own), *declared)

    variable = property(lambda self: self.args[0])
    indices = property(lambda self: getattr(self.variable, "indices", ()))
    mean = property(lambda self: next(iter(self.args[1]), None))
    variance = property(lambda self: next(iter(self.args[2]), None))

    def at(self, moment: Term, indices: Sequence[Term]) -> Term:
        """The mean or the variance of one entry."""
        if len(indices) != len(self.indices):
            raise Undecided(f"{self.variable} is used with another number of indices")
        return substitute(moment, dict(zip(self.indices, indices, strict=True)))


def _shaped(name: str, moment: Term, variable: Term) -> Term:
    if not is_matrix(variable):
        if is_matrix(moment):
            raise DeriveError(f"the {name} of {variable} must be a number, not a matrix")
        return moment
    shape = variable.shape if name == "mean" else (variable.rows, variable.rows)
    if moment == 0:
        return sp.ZeroMatrix(*shape)
    if not is_matrix(moment):
        return sp.MatMul(moment, sp.OneMatrix(*shape) if name == "mean" else sp.Identity(shape[0]))
    if moment.shape != shape:
        raise DeriveError(f"the {name} of {variable} must be {shape[0]}×{shape[1]}")
    return moment


@lru_cache(maxsize=1 << 14)
def has_moments(e: Term) -> bool:
    parts = [e.body] if isinstance(e, Definition) else e.args
    return isinstance(e, Moment) or any(map(has_moments, parts))


@lru_cache(maxsize=1 << 14)
def observed(e: Term) -> frozenset[Term]:
    """The variables on which a term depends outside E, Var and Cov."""
    if not has_moments(e):
        return free(e)
    if isinstance(e, Named):
        return observed(e.unfolded)
    parts = () if isinstance(e, Moment) else e.args
    return free(e) & frozenset().union(*map(observed, parts))


def moments(e: Term) -> Iterator[Term]:
    if isinstance(e, Moment):
        yield e
    elif has_moments(e):
        for part in [e.unfolded] if isinstance(e, Named) else e.args:
            yield from moments(part)


def averaged(*terms: Term) -> frozenset[Term]:
    """The variables that stand inside E, Var and Cov."""
    return free(sp.Tuple(*(moment for e in terms for moment in moments(e))))


def _parts(condition: Term, universal: tuple[Term, ...] = ()) -> Iterator[tuple[Term, Term]]:
    """Each plain condition in this one, with the limits of the "for all" around it."""
    if isinstance(condition, ForAll):
        yield from _parts(condition.args[0], (*universal, condition.args[1]))
    elif isinstance(condition, sp.And):
        for part in condition.args:
            yield from _parts(part, universal)
    else:
        yield condition, universal


def _equations(condition: Term) -> list[tuple[Term, Term]]:
    return [found for found in _parts(condition) if isinstance(found[0], sp.Eq)]


def _meanings(equation: Term, universal: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
    """The ways to read an equation as a name, or a whole column, and what it stands for."""
    for name, body in permutations(equation.args):
        indices = name.indices if isinstance(name, sp.Indexed) else ()
        is_lone = isinstance(name, sp.Symbol | sp.MatrixSymbol | sp.Indexed)
        is_whole = len({*indices}) == len(indices) and {*universal} == {*map(sp.Tuple, indices)}
        if is_lone and is_whole and is_matrix(name) == is_matrix(body):
            yield source(name), Definition(str(name), body, indices) if indices else body


class Randomness:
    """What some hypotheses make random.

    Attributes:
        declared: Each declaration, by its symbol, column or matrix.
        derived: What each name stands for that an equation defines by random terms.
        naming: That equation, by the name.
        tied: The variables that another equation ties to random ones. It might hold at one outcome
            or at all, so they can be taken neither as fixed nor as random.
    """

    def __init__(self, hypotheses: Iterable[Term]) -> None:
        hypotheses = list(hypotheses)
        self.declared: dict[Term, Random] = {}
        self.derived: dict[Term, Term] = {}
        self.tied: set[Term] = set()
        self.naming: dict[Term, Term] = {}
        for each in (part for h in hypotheses for part, _ in _parts(h) if isinstance(part, Random)):
            if each not in hypotheses:
                raise Undecided(
                    f"the declaration of {source(each.variable)} stands inside another condition, "
                    "or uses an index other than its own: Random alone speaks of every entry"
                )
            if self.declared.setdefault(source(each.variable), each) != each:
                raise Undecided(f"{source(each.variable)} is declared random twice")
        pending = [found for h in hypotheses for found in _equations(h)] if self.declared else []
        while found := next((e for e in pending if observed(e[0]) & self.varying), None):
            pending.remove(found)
            self._take(*found)
        stated = (moment for each in self.declared.values() for moment in each.args[1:])
        self.parameters = free(sp.Tuple(*stated))
        if self.parameters & self.varying:
            raise Undecided("a declared mean or variance depends on something random")

    @property
    def varying(self) -> set[Term]:
        return {*self.declared, *self.derived, *self.tied}

    def _take(self, equation: Term, universal: Sequence[Term]) -> None:
        for name, meaning in _meanings(equation, universal):
            if name not in self.varying | free(meaning) and not self._is_used(name):
                self.derived[name] = meaning
                self.naming[name] = equation
                return
        self.tied |= {v for v in observed(equation) if not v.is_integer} - self.declared.keys()

    def is_naming(self, condition: Term) -> bool:
        """Whether it says what a random name stands for, and so holds at every outcome."""
        equations = [equation for equation, _ in _equations(condition)]
        return bool(equations) and {*equations} <= {*self.naming.values()}

    def restricts_outcomes(self, condition: Term) -> bool:
        """Whether it says more of the outcome than what a name stands for."""
        if isinstance(condition, ForAll):
            return self.restricts_outcomes(condition.args[0])
        if isinstance(condition, Random):
            return False
        if condition in self.naming.values():  # A name's sign is asked of each outcome.
            names = (side for side in condition.args if source(side) in self.derived)
            return any(
                name.is_nonnegative or name.is_nonpositive or name.is_rational for name in names
            )
        return not observed(condition).isdisjoint(self.varying)

    def with_sources(self, variables: frozenset[Term]) -> frozenset[Term]:
        """These variables, and those in terms of which the random names among them are defined."""
        for name, meaning in reversed(self.derived.items()):
            if name in variables:
                variables |= free(meaning)
        return variables

    def _is_used(self, name: Term) -> bool:
        return name in free(sp.Tuple(*self.derived.values()))

    def operands(self, moment: Term) -> list[Term]:
        """What is averaged, in terms of the declared variables, of which it is a polynomial."""
        operands = list(moment.args)
        for name, meaning in reversed(self.derived.items()):
            operands = [substitute(e, {name: meaning}) for e in operands]
        if tied := sorted(map(str, free(sp.Tuple(moment, *operands)) & self.tied)):
            raise Undecided(
                f"an equation ties {tied[0]} to something random, so it is not known to be fixed"
            )
        if self.degree(sp.Tuple(*operands)) == inf:
            raise Undecided("something random stands under a root, a function or a denominator")
        return operands

    def degree(self, e: Term) -> float:
        """As a polynomial in the declared variables, by its form; infinite if it is none."""
        return _degree(e, frozenset(self.declared))

    def require_clear(self, *terms: Term) -> None:
        """A declaration is out of the reach of the sums, derivatives and names around an E."""
        for e in walk(*terms) if self.declared else ():
            if isinstance(e, BINDERS):
                bound = [limit[0] for limit in e.args[1:]]
            elif isinstance(e, DERIVED):
                bound = e.args[1:] if isinstance(e, Gradient) else e.variables
            elif isinstance(e, Definition):
                bound = e.parameters
            else:
                continue
            reach = self.parameters | free(sp.Tuple(*self.derived.values()))
            if not isinstance(e, Definition):
                reach |= self.varying
            if (clash := reach.intersection(map(source, bound))) and has_moments(e):
                name = min(map(str, clash))
                raise Undecided(f"the distribution depends on {name}, which varies around an E")


@lru_cache(maxsize=1 << 14)
def _degree(e: Term, random: frozenset[Term]) -> float:
    if observed(e).isdisjoint(random):
        return 0
    if e in random:
        return 1
    if isinstance(e, Named):
        return _degree(e.unfolded, random)
    if isinstance(e, sp.Sum | MatrixSum):
        body, limit = peel(e)
        return inf if free(limit) & random else _degree(body, random)
    if isinstance(e, sp.ImmutableMatrix | sp.BlockMatrix):
        parts = e.blocks if isinstance(e, sp.BlockMatrix) else e
        return max(_degree(part, random) for part in parts)
    first, *rest = degrees = [_degree(part, random) for part in e.args]
    if isinstance(e, sp.Mul | sp.Tuple):
        return sum(degrees)
    if isinstance(e, sp.Add):
        return max(degrees)
    if isinstance(e, sp.Pow | sp.MatPow) and e.exp.is_Integer and e.exp > 0:
        return first * int(e.exp)
    if isinstance(e, sp.FunctionMatrix):
        return _degree(e.lamda.expr, random)
    is_linear = isinstance(e, sp.Indexed | MatrixElement | sp.Transpose | sp.Trace | DERIVED)
    return first if is_linear and not any(rest) else inf
