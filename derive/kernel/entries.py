"""Matrices entry by entry, for those whose entries are written out. Indices start at 0."""

from collections.abc import Callable
from functools import cache
from itertools import accumulate, pairwise, product
from math import prod
from typing import NamedTuple

import sympy as sp

from derive.errors import ShapeError, Undecided
from derive.kernel.calculus import differential, unit
from derive.kernel.chance import Cov, Covariance, E, Mean
from derive.kernel.terms import (
    Gradient,
    MatrixSum,
    Named,
    Term,
    Unit,
    delta,
    element,
    is_matrix,
    peel,
    plus,
    power,
    substitute,
    times,
)

MAX_SIDE = 32
MAX_PRODUCTS = 500
MAX_INVERTED_SIDE = 4
BY_FORMULA = sp.ImmutableMatrix | sp.FunctionMatrix | MatrixSum
WRITTEN_OUT = BY_FORMULA | sp.BlockMatrix | sp.OneMatrix


def require_same(first: Term, second: Term) -> None:
    if first != second:
        raise ShapeError(f"the shapes do not match: {first} against {second}")


def is_small(size: Term) -> bool:
    return bool(sp.S(size).is_Integer and size <= MAX_SIDE)


def is_expandable(m: Term) -> bool:
    return is_small(m.rows) and bool(m.rows <= MAX_INVERTED_SIDE)


def is_opaque_inverse(m: Term) -> bool:
    return isinstance(m, sp.MatPow) and m.exp == -1 and not is_expandable(m)


def total(size: Term, summand: Callable[[Term], Term]) -> Term:
    if is_small(size):
        return plus(*(summand(sp.Integer(k)) for k in range(size)))
    index = sp.Dummy("k", integer=True)
    return sp.Sum(summand(index - 1), (index, 1, size))


def entry(m: Term, row: Term, column: Term) -> Term:
    """One entry of a matrix term, as a scalar term."""
    match m:
        case Named():
            return entry(m.unfolded, row, column)
        case sp.MatrixSymbol():
            return table(m)[row + 1, column + 1]
        case sp.MatPow() if is_opaque_inverse(m):
            return element(m, row, column)
        case sp.ImmutableMatrix() if row.is_Integer and column.is_Integer:
            if row >= m.rows or column >= m.cols:
                raise Undecided("it has an entry that lies outside its matrix")
            return m[row, column]
        case sp.FunctionMatrix():
            indices = dict(zip(m.lamda.variables, (row, column), strict=True))
            return substitute(m.lamda.expr, indices)
        case sp.ZeroMatrix() | sp.OneMatrix():
            return sp.S.One if isinstance(m, sp.OneMatrix) else sp.S.Zero
        case sp.Identity():
            return delta(row, column)
        case Unit():
            return delta(row + 1, m.args[1])
        case sp.BlockMatrix():
            places = product(_blocks(m.rowblocksizes, row), _blocks(m.colblocksizes, column))
            return plus(
                *(
                    times(
                        down.weight,
                        across.weight,
                        entry(m.blocks[down.block, across.block], down.index, across.index),
                    )
                    for down, across in places
                )
            )
        case MatrixSum():
            body, (index, *bounds) = peel(m)
            fresh = sp.Dummy(index.name, integer=True)
            return sp.Sum(entry(substitute(body, {index: fresh}), row, column), (fresh, *bounds))
        case Gradient() if not is_matrix(function := m.args[0]) or function.shape == (1, 1):
            slope = differential(function, m.args[1], unit(m, row, column))
            return plus(slope, times(0, function))  # The function must be defined, too.
        case Mean():
            return E(element(m.args[0], row, column))
        case Covariance():
            pairs = zip(m.args, (row, column), strict=True)
            return Cov(*(element(e, k, 0) if is_matrix(e) else e for e, k in pairs))
        case sp.Transpose():
            return entry(m.arg, column, row)
        case sp.MatAdd():
            return plus(*(entry(part, row, column) for part in _summands(m)))
        case sp.MatMul():
            scalars, (*leading, last) = _factors(m)
            return times(*scalars, _apply(leading, row, lambda k: entry(last, k, column)))
        case sp.MatPow() if m.exp == -1 and row.is_Integer and column.is_Integer:
            cofactor = _cofactor(_grid(m.base), column, row)
            return times(cofactor, power(sp.Determinant(m.base), -1))
        case sp.MatPow() if is_small(abs(m.exp)) and m.exp not in (0, -1):
            factor = m.base if m.exp > 0 else sp.Inverse(m.base)
            return entry(sp.MatMul(*[factor] * abs(m.exp)), row, column)
    raise Undecided(f"cannot take the entries of this {type(m).__name__}")


@cache
def table(m: Term) -> Term:
    """A matrix's entries as data, numbered from 1 like the terms of a sum."""
    return sp.IndexedBase(sp.Dummy(getattr(m, "name", "inverse")))


class BlockIndex(NamedTuple):
    block: int
    index: Term  # Within the block.
    weight: Term  # 1 if the entry lies there, and 0 if not.


def _blocks(sizes: list[Term], index: Term) -> list[BlockIndex]:
    """The blocks in which an index may fall."""
    places, unplaced = list[BlockIndex](), sp.S.One
    for block, size in enumerate(sizes[:-1]):
        if (index - size).is_Integer and index - size < 0:
            return [*places, BlockIndex(block, index, unplaced)]
        if not (index - size).is_Integer:
            if size != 1:
                raise Undecided("cannot tell in which block of a matrix an entry lies")
            places.append(BlockIndex(block, sp.S.Zero, delta(index, sp.S.Zero)))
            unplaced = plus(unplaced, times(-1, delta(index, sp.S.Zero)))
        index -= size
    return [*places, BlockIndex(len(sizes) - 1, index, unplaced)]


def _summands(m: Term) -> Term:
    for part in m.args:
        require_same(m.shape, part.shape)
    return m.args


def _factors(m: Term) -> tuple[list[Term], list[Term]]:
    matrices = [factor for factor in m.args if is_matrix(factor)]
    for left, right in pairwise(matrices):
        require_same(left.cols, right.rows)
    if prod(factor.cols for factor in matrices[:-1] if is_small(factor.cols)) > MAX_PRODUCTS:
        raise Undecided(f"an entry of it has more than {MAX_PRODUCTS:,} products")
    return [factor for factor in m.args if not is_matrix(factor)], matrices


def _apply(matrices: list[Term], row: Term, vector: Callable[[Term], Term]) -> Term:
    """One entry of a product of matrices and a vector."""
    if not matrices:
        return vector(row)
    m, *rest = matrices
    if len(blocks := _side_by_side(m)) == 1 or is_small(m.cols):
        return total(m.cols, lambda k: times(entry(m, row, k), _apply(rest, k, vector)))

    def over(block: Term, start: Term) -> Term:
        return total(
            block.cols, lambda k: times(entry(block, row, k), _apply(rest, start + k, vector))
        )

    return plus(*map(over, blocks, accumulate((b.cols for b in blocks), initial=sp.S.Zero)))


def _side_by_side(m: Term) -> list[Term]:
    """The blocks of a matrix that is one row of them, or else the matrix."""
    whole = m.arg if isinstance(m, sp.Transpose) else m
    while isinstance(whole, Named):
        whole = whole.unfolded
    if not isinstance(whole, sp.BlockMatrix):
        return [m]
    if isinstance(m, sp.Transpose):
        return [*map(sp.Transpose, whole.blocks)] if whole.blocks.cols == 1 else [m]
    return [*whole.blocks] if whole.blocks.rows == 1 else [m]


def _grid(m: Term) -> list[list[Term]]:
    require_same(m.rows, m.cols)
    indices = [sp.Integer(k) for k in range(m.rows)]
    return [[entry(m, row, column) for column in indices] for row in indices]


def _cofactor(grid: list[list[Term]], row: int, column: int) -> Term:
    minor = [line[:column] + line[column + 1 :] for k, line in enumerate(grid) if k != row]
    return times((-1) ** (row + column), _expand(minor))


def _expand(grid: list[list[Term]]) -> Term:
    if not grid:
        return sp.S.One
    return plus(*(times(value, _cofactor(grid, 0, k)) for k, value in enumerate(grid[0])))


def determinant(m: Term) -> Term:
    return _expand(_grid(m))


def trace(m: Term) -> Term:
    require_same(m.rows, m.cols)
    return total(m.rows, lambda k: entry(m, k, k))
