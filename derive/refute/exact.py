"""Evaluate a term on concrete data, by brute force and without rounding."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain
from operator import add, matmul, neg
from typing import NamedTuple, TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.kernel.terms import (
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
from derive.refute.grid import Grid
from derive.refute.numbers import (
    FUNCTIONS,
    Undefined,
    Unsupported,
    added,
    indices_between,
    linear_part,
    multiplied,
    raised,
    sign,
)

Cell: TypeAlias = tuple[Term, tuple[Term, ...]]  # A variable, and the indices of one entry.
Data: TypeAlias = Callable[[Term, tuple[Term, ...]], Term]

MAX_OPERATIONS = 100_000
MAX_SIDE = 32
PICKING = sp.Indexed | MatrixElement | AppliedUndef


def _scalar(value: Term) -> Term:
    if isinstance(value, Grid) and value.shape != (1, 1):
        raise Undefined
    return value.rows[0][0] if isinstance(value, Grid) else value


def _picks(e: Term) -> Sequence[Term]:
    picks: Sequence[Term] = e.args if isinstance(e, AppliedUndef) else e.args[1:]
    return picks


def only_picks(index: Term, e: Term) -> bool:
    """Whether the index stands nowhere but as a whole subscript."""
    if index not in free(e) or e == index:
        return bool(e != index)
    if isinstance(e, PICKING):
        return all(k == index or index not in free(k) for k in _picks(e))
    return all(
        only_picks(index, part) for part in ([e.unfolded] if isinstance(e, Named) else e.args)
    )


def subscripts(condition: Term) -> list[Term]:
    """Whatever picks an entry of a column or a matrix, or the argument of an unknown function."""
    return [k for e in walk(condition) if isinstance(e, PICKING) for k in _picks(e)]


def allowance(operations: int = MAX_OPERATIONS) -> Iterator[int]:
    """Runs out after as many operations as one search may take."""
    return iter(range(operations))


class Reach(NamedTuple):
    """How far the data go."""

    indices: Sequence[Term] = ()  # Those at which a condition for every index is checked.
    is_whole: bool = False  # There are no others.
    entries: int = MAX_SIDE**2  # The most in one matrix.


class Evaluator:
    """`data(variable, indices)` supplies each number, which is called a cell."""

    def __init__(
        self,
        data: Data,
        reach: Reach = Reach(),  # noqa: B008 (it is immutable)
        operations: Iterator[int] | None = None,
    ) -> None:
        self.data, self.reach = data, reach
        self.operations = operations or allowance()
        self._known: dict[Term, Term] = {}

    def __call__(self, e: Term, bound: Mapping[Term, Term] = {}) -> Term:
        variables = free(e) if bound else ()
        key = e, tuple((v, x) for v, x in bound.items() if v in variables or isinstance(v, tuple))
        if key not in self._known:
            if next(self.operations, None) is None:
                raise Unsupported
            self._known[key] = self._value(e, dict(key[1]))
        return self._known[key]

    def _cell(self, variable: Term, indices: tuple[Term, ...], bound: Mapping[Term, Term]) -> Term:
        if not all(index.is_Rational for index in indices):
            raise Unsupported
        return bound.get((variable, indices), self.data(variable, indices))

    def _grid(self, rows: Term, cols: Term, entry: Callable[[Term, Term], Term]) -> Term:
        if not all(side.is_Integer and side > 0 for side in (rows, cols)):
            raise Undefined
        if rows * cols > self.reach.entries:
            raise Unsupported
        across = [*map(sp.Integer, range(cols))]
        return Grid.of((entry(r, c) for c in across) for r in map(sp.Integer, range(rows)))

    def _value(self, e: Term, bound: dict[Term, Term]) -> Term:
        def value(part: Term) -> Term:
            return self(part, bound)

        def scalars(parts: Term) -> tuple[Term, ...]:
            return tuple(_scalar(value(sp.S(part))) for part in parts)

        if e in bound:
            return bound[e]
        match e:
            case sp.Rational() | sp.core.numbers.Pi() | sp.core.numbers.Exp1():
                return e
            case sp.Symbol() | sp.Idx():
                return self._cell(e, (), bound)
            case sp.Indexed():
                if not all(index.is_Integer for index in scalars(e.indices)):
                    raise Undefined
                return self._cell(e.base, scalars(e.indices), bound)
            case AppliedUndef():
                return self._cell(e.func, scalars(e.args), bound)
            case Named():
                arguments = zip(e.definition.parameters, map(value, e.arguments), strict=True)
                return self(e.definition.body, bound | dict(arguments))
            case sp.Subs() if all(variable.is_Symbol for variable in e.variables):
                return self(e.expr, bound | dict(zip(e.variables, scalars(e.point), strict=True)))
            case sp.Sum() | sp.Product():
                body, (index, *ends) = peel(e)
                parts = (self(body, bound | {index: k}) for k in indices_between(*scalars(ends)))
                return (added if isinstance(e, sp.Sum) else multiplied)(map(_scalar, parts))
            case sp.Derivative() | Gradient():
                return self._derivative(e, bound)
            case sp.MatrixExpr():
                return self._matrix(e, scalars(e.shape), bound)
            case sp.Add() | sp.Mul():
                return (added if e.is_Add else multiplied)(scalars(e.args))
            case sp.Pow():
                return raised(*scalars(e.args))
            case sp.KroneckerDelta():
                return sp.KroneckerDelta(*scalars(e.args))
            case sp.Abs():
                (inner,) = scalars(e.args)
                return inner * sign(inner) if inner.is_number else sp.sqrt(inner**2)
            case sp.Trace() | sp.Determinant():
                return (
                    value(e.arg).trace() if isinstance(e, sp.Trace) else value(e.arg).determinant()
                )
            case MatrixElement():
                matrix, position = value(e.parent), scalars(e.args[1:])
                if not all(
                    k.is_Integer and 0 <= k < n for k, n in zip(position, matrix.shape, strict=True)
                ):
                    raise Undefined
                return matrix.rows[position[0]][position[1]]
        if e.func not in FUNCTIONS or len(e.args) != 1:
            raise Unsupported
        (argument,) = scalars(e.args)
        if e.func is sp.log and argument.is_number and sign(argument) <= 0:
            raise Undefined
        return e.func(argument)

    def _matrix(self, e: Term, shape: tuple[Term, ...], bound: dict[Term, Term]) -> Term:
        rows, cols = shape
        match e:
            case sp.MatrixSymbol():
                return self._grid(rows, cols, lambda r, c: self._cell(e, (r + 1, c + 1), bound))
            case sp.ImmutableMatrix():
                return Grid.of(e.tolist()).map(lambda entry: _scalar(self(entry, bound)))
            case sp.FunctionMatrix():
                (row, column), entry = e.lamda.args
                return self._grid(
                    rows, cols, lambda r, c: _scalar(self(entry, bound | {row: r, column: c}))
                )
            case sp.Identity():
                return self._grid(rows, cols, lambda r, c: sp.S.One if r == c else sp.S.Zero)
            case sp.ZeroMatrix() | sp.OneMatrix():
                filling = sp.S.One if isinstance(e, sp.OneMatrix) else sp.S.Zero
                return self._grid(rows, cols, lambda r, c: filling)
            case Unit():
                at = _scalar(self(e.args[1], bound))
                if not (at.is_Integer and 1 <= at <= rows):
                    raise Undefined
                return self._grid(rows, cols, lambda r, c: sp.S.One if r + 1 == at else sp.S.Zero)
            case sp.BlockMatrix():
                lines = [[self(block, bound).rows for block in line] for line in e.blocks.tolist()]
                return Grid.of(chain(*parts) for line in lines for parts in zip(*line, strict=True))
            case MatrixSum():
                body, (index, *ends) = e.args
                terms = (
                    self(body, bound | {index: k})
                    for k in indices_between(*(self(end, bound) for end in ends))
                )
                return sum(terms, self._grid(rows, cols, lambda r, c: sp.S.Zero))
            case sp.Transpose():
                return self(e.arg, bound).transposed
            case sp.MatAdd():
                return reduce(add, (self(part, bound) for part in e.args))
            case sp.MatMul():
                factors = [self(part, bound) for part in e.args if is_matrix(part)]
                scale = sp.Mul(
                    *(_scalar(self(part, bound)) for part in e.args if not is_matrix(part))
                )
                product = reduce(matmul, factors)
                return product if scale == 1 else product.map(scale.__mul__)
            case sp.MatPow() if e.exp.is_Integer and abs(e.exp) <= MAX_SIDE:
                base = self(e.base, bound)
                if (
                    e.exp < 0
                    and (determinant := base.determinant()).is_number
                    and not sign(determinant)
                ):
                    raise Undefined
                factors = [base.inverse() if e.exp < 0 else base] * abs(e.exp)
                return reduce(matmul, factors, self(sp.Identity(cols)))
        raise Unsupported

    def _derivative(self, e: Term, bound: dict[Term, Term]) -> Term:
        """Move one cell by an unknown step, and differentiate by that step."""
        operand, variable = e.args[0], e.args[1]
        if isinstance(e, sp.Derivative):
            *earlier, (variable, order) = e.variable_count
            if not order.is_Integer or order > 4:
                raise Unsupported
            if order > 1:
                earlier.append((variable, order - 1))
            operand = sp.Derivative(operand, *earlier) if earlier else operand
        point, at_point, step = self(variable, bound), self(operand, bound), sp.Dummy()

        def rate(value: Term) -> Term:
            result = linear_part(value, step)[1]
            if result.has(sp.nan, sp.zoo):
                raise Undefined
            return result

        def slope(cell: Term, start: Term) -> Term:
            moved = self(operand, bound | {cell: start})
            return moved.map(rate) if isinstance(moved, Grid) else rate(moved)

        match variable:
            case sp.Symbol():
                return slope(variable, point + step)
            case sp.Indexed():
                return slope(
                    (variable.base, tuple(self(k, bound) for k in variable.indices)), point + step
                )
            case MatrixElement() if variable.parent not in bound:
                return slope(
                    (variable.parent, tuple(self(k, bound) + 1 for k in variable.args[1:])),
                    point + step,
                )
        if not isinstance(variable, sp.MatrixSymbol):
            raise Unsupported

        rows, cols = map(sp.S, point.shape)

        def partial(row: Term, column: Term) -> Term:
            unit = self._grid(
                rows, cols, lambda r, c: step if (r, c) == (row, column) else sp.S.Zero
            )
            return slope(variable, point + unit)

        slopes = self._grid(rows, cols, partial)
        if not isinstance(at_point, Grid) or at_point.shape == (1, 1):
            return slopes.map(_scalar)
        if e.args[1:] == ((variable, 2),) and point.shape[1] == 1:
            return Grid.of(each.entries for each in slopes.entries)
        raise Unsupported  # Authors disagree on how to lay out a Jacobian.

    def gaps(self, equation: Term, bound: Mapping[Term, Term] = {}) -> list[Term] | None:
        """Left minus right, entry by entry; None if the two sides differ in shape."""
        if isinstance(equation, ForAll):
            parts = [self.gaps(*instance) for instance in self.instances(equation, bound)]
            return None if None in parts else [gap for part in parts for gap in part or ()]
        sides = [self(side, bound) for side in equation.args]
        left, right = (side if isinstance(side, Grid) else Grid(((side,),)) for side in sides)
        if equation.rhs is sp.S.Zero:
            return left.entries
        if equation.lhs is sp.S.Zero:
            return [-entry for entry in right.entries]
        return (left + right.map(neg)).entries if left.shape == right.shape else None

    def instances(self, e: Term, bound: Mapping[Term, Term]) -> list[tuple[Term, Term]]:
        condition, (index, *ends) = e.args
        if ends:
            values = indices_between(*(self(end, bound) for end in ends))
            return [(condition, {**bound, index: k}) for k in values]
        # Entries that were not drawn can copy those that were, but an index never repeats.
        if not (self.reach.is_whole or only_picks(index, condition)):
            raise Unsupported
        return [(condition, {**bound, index: k}) for k in self.reach.indices]

    def holds(self, condition: Term, bound: Mapping[Term, Term] = {}) -> bool:
        if isinstance(condition, ForAll):
            return all(self.holds(*instance) for instance in self.instances(condition, bound))
        if isinstance(condition, sp.And):
            return all(self.holds(part, bound) for part in condition.args)
        if condition in (sp.true, sp.false):
            return bool(condition)
        if isinstance(condition, Whole):
            return bool(self(condition.args[0], bound).is_Integer)
        if not isinstance(condition, sp.Rel):
            raise Unsupported
        gaps = self.gaps(condition, bound)
        if isinstance(condition, sp.Eq | sp.Ne):
            is_equal = gaps is not None and not any(map(sign, gaps))
            return is_equal == isinstance(condition, sp.Eq)
        if gaps is None or len(gaps) != 1:
            raise Unsupported
        return bool(condition.func(sign(gaps[0]), 0))
