"""The normal form of matrices, and of their entries, traces and determinants."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from functools import reduce

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import Undecided
from derive.kernel import entries
from derive.kernel.calculus import differential
from derive.kernel.chance import Moment
from derive.kernel.contraction import contracted, marks
from derive.kernel.facts import Bound
from derive.kernel.field import MAX_DEGREE, Ratio
from derive.kernel.inverses import Inverses
from derive.kernel.scope import Scope, relevant
from derive.kernel.series import SeriesRules, Span
from derive.kernel.signs import assume_gram
from derive.kernel.terms import (
    Gradient,
    Named,
    Term,
    Unit,
    free,
    is_matrix,
    new_matrix,
    times,
    walk,
)
from derive.kernel.words import Matrix, Words, flipped

MAX_COLUMNS = 12  # whose quadratic forms are looked at


class MatrixRules(SeriesRules):
    def __init__(self, capacity: int, folded: Collection[Term], entrywise: bool) -> None:
        super().__init__(capacity, folded)
        self.entrywise = entrywise
        self.words = Words(self.facts, self.scalar)
        self.inverses = Inverses(self.words, lambda c, size: self.raised(c, self.scalar(size)))
        self.matrices: dict[tuple[Term, Scope], Matrix] = {}
        self._any_index: dict[tuple[Term, int], Term] = {}
        self._tabled: list[Term] = []  # The inverses whose entries are atoms.
        self._compared: set[Term] = set()  # Those being looked into. They may hold other inverses.

    @abstractmethod
    def _moment(self, e: Term, scope: Scope) -> Matrix: ...

    def _of_matrix(self, e: Term, scope: Scope) -> Ratio:
        m = e.args[0]
        if isinstance(e, MatrixElement):
            return self._entry(e, scope)
        if self.entrywise and (isinstance(e, sp.Trace) or entries.is_expandable(m)):
            take = entries.trace if isinstance(e, sp.Trace) else entries.determinant
            return self.scalar(take(m), scope)
        value = self.matrix(m, scope)
        if isinstance(e, sp.Trace):
            return self.words.trace(value)
        entries.require_same(value.rows, value.cols)
        by_blocks = self._determinant_by_blocks(m, scope)
        return self.inverses.determinant(value) if by_blocks is None else by_blocks

    def _entry(self, e: Term, scope: Scope) -> Ratio:
        m, row, column = e.args
        if not (self.entrywise or any(isinstance(part, entries.BY_FORMULA) for part in walk(m))):
            picks = sp.Transpose(Unit(m.rows, row + 1)), m, Unit(m.cols, column + 1)
            factors = [self.matrix(factor, scope) for factor in picks]
            return self.words.trace(reduce(self.words.multiply, factors))
        if not entries.is_opaque_inverse(m):
            return self.scalar(entries.entry(m, row, column), scope)
        if relevant(scope, m):
            raise Undecided("an inverse of symbolic size changes with the index of a sum")
        self.require_nonzero(sp.Determinant(m.base), ())
        known, scale = self._multiple_of_tabled(m)
        return self.scalar(entries.table(known)[row + 1, column + 1], scope) * scale

    def any_index(self, size: Term, axis: int, scope: Scope = ()) -> Term:
        """One that stands for any row, or any column. Facts and claims meet at the same one."""
        key = self.size(size, scope), axis
        if key not in self._any_index:
            index = self._any_index[key] = Bound(integer=True)
            index.depth, index.bounds = 0, (sp.S.One, key[0])
        return self._any_index[key] - 1

    def _multiple_of_tabled(self, inverse: Term) -> tuple[Term, Ratio]:
        """One matrix has many spellings, as XᵀX and Σxxᵀ are, and must get one inverse."""
        if inverse not in self._tabled:
            for known in [other for other in self._tabled if other not in self._compared]:
                self._compared.add(known)
                scale = known.shape == inverse.shape and self._quotient(known.base, inverse.base)
                self._compared.remove(known)
                if scale:
                    return known, scale
            self._tabled.append(inverse)
        return inverse, self.field.one

    def _quotient(self, a: Term, b: Term) -> Ratio | None:
        """The number by which one invertible matrix is a multiple of another, if it is."""
        at = self.any_index(a.rows, 0), self.any_index(a.cols, 1)
        top, bottom = (self.facts.reduce(self.scalar(entries.entry(m, *at))) for m in (a, b))
        if not (top and bottom):
            return None
        atoms = sp.Tuple(*self.field.atoms_of(top / bottom))
        return top / bottom if free(atoms).isdisjoint(free(sp.Tuple(*at))) else None

    def _determinant_by_blocks(self, m: Term, scope: Scope) -> Ratio | None:
        """Of two by two blocks: a corner's, times that of its Schur complement."""
        while isinstance(m, Named) and m.definition not in self.folded:
            m = m.unfolded
        if not (isinstance(m, sp.BlockMatrix) and m.blockshape == (2, 2)):
            return None
        words, determinant = self.words, self.inverses.determinant
        a, b, c, d = (self.matrix(block, scope) for block in m.blocks)
        if a.rows != a.cols:
            return None
        if not (b.words and c.words):
            return determinant(a) * determinant(d)
        for corner, right, below, opposite in ((a, b, c, d), (d, c, b, a)):
            if self.facts.is_nonzero(determinant(corner)):
                through = reduce(words.multiply, [below, self._inverted(corner), right])
                return determinant(corner) * determinant(words.subtract(opposite, through))
        return None

    def matrix(self, e: Term, scope: Scope = ()) -> Matrix:
        key = e, relevant(scope, e)
        if key not in self.matrices:
            self.matrices[key] = self._matrix(*key)
        return self.matrices[key]

    def _matrix(self, e: Term, scope: Scope) -> Matrix:
        words = self.words
        if not is_matrix(e):
            return words.identity(sp.S.One, self.scalar(e, scope))
        rows, cols = (self.size(sp.S(side), scope) for side in e.shape)
        match e:
            case Named() if e.definition not in self.folded or scope:
                return self.matrix(e.unfolded, scope)
            case sp.MatrixSymbol() | Named() if not scope:
                return words.letter(e, rows, cols)
            case Moment():
                return self._moment(e, scope)
            case sp.ZeroMatrix():
                return Matrix(rows, cols, {})
            case sp.Identity():
                return words.identity(rows, self.field.one)
            case sp.OneMatrix():
                return words.multiply(words.ones(rows), words.transpose(words.ones(cols)))
            case Unit():
                if not self.is_within(position := self.written(e.args[1], scope), sp.S.One, rows):
                    raise Undecided("an entry lies outside its matrix")
                return words.unit(rows, position)
            case sp.BlockMatrix():
                return self._blocks(e, rows, cols, scope)
            case sp.Transpose():
                return words.transpose(self.matrix(e.arg, scope))
            case sp.MatAdd():
                return reduce(words.add, (self.matrix(part, scope) for part in e.args))
            case sp.MatMul():
                factors = [self.matrix(part, scope) for part in e.args if is_matrix(part)]
                scale = self.scalar(times(*(part for part in e.args if not is_matrix(part))), scope)
                return words.scale(words.product(factors), scale)
            case sp.MatPow() if e.exp.is_Integer and abs(e.exp) <= MAX_DEGREE:
                base = self.matrix(e.base, scope)
                entries.require_same(base.rows, base.cols)
                if e.exp < 0:
                    self.require_nonzero(sp.Determinant(e.base), scope)
                    base = self._inverted(base)
                one = words.identity(rows, self.field.one)
                return reduce(words.multiply, [base] * abs(e.exp), one)
            case Gradient():
                function, variable = e.args
                self.scalar(function, scope)
                direction = new_matrix(*variable.shape)
                change = self.scalar(differential(function, variable, direction), scope)
                return words.gradient(change, self.matrix(direction))
        if not isinstance(e, entries.WRITTEN_OUT) or scope:
            raise Undecided(f"the kernel has no rule for {type(e).__name__} here")
        for part in e if isinstance(e, sp.ImmutableMatrix) else ():
            self.scalar(part)  # Collects the conditions under which the entries are defined.
        return words.letter(e, rows, cols)

    def _inverted(self, a: Matrix) -> Matrix:
        if a.rows == 1:
            return self.words.identity(a.rows, self.words.trace(a) ** -1)
        return self.inverses.inverse(a)

    def _blocks(self, e: Term, rows: Term, cols: Term, scope: Scope) -> Matrix:
        words, result = self.words, Matrix(rows, cols, {})
        down = words.partition(rows, [self.size(sp.S(n), scope) for n in e.rowblocksizes])
        across = words.partition(cols, [self.size(sp.S(n), scope) for n in e.colblocksizes])
        for left, line in zip(down, e.blocks.tolist(), strict=True):
            for right, block in zip(across, line, strict=True):
                factors = left, self.matrix(block, scope), words.transpose(right)
                result = words.add(result, reduce(words.multiply, factors))
        return result

    def contracted(self, product: Ratio, span: Span) -> Ratio | None:
        words, atoms = self.words, self.field.atoms_of(product)
        if not (atoms and product.den.is_one() and all(atom in words.traces for atom in atoms)):
            return None
        powers = zip(atoms, product.degrees.values(), strict=True)
        loops = [words.traces[atom] for atom, k in powers for _ in range(k)]
        letters = (words.letters[k & ~1] for loop in loops for k in loop)
        unit, *others = [letter for letter in letters if span.variable in free(letter)]
        if not isinstance(unit, Unit) or others not in ([], [unit]):
            return None
        size, offset = unit.rows, unit.args[1] - span.variable
        if (sp.expand(span.low + offset), sp.expand(span.high + offset)) != (1, size):
            return None
        if others:
            one = words.identity(size, self.field.one)
            return words.trace(contracted((), loops, words, [unit], lambda g, h: one))
        (loop,) = loops
        (at,) = marks(loop, words, [unit])
        ones = words.letters.index(sp.OneMatrix(size, 1)) + loop[at] % 2
        return words.trace(words.of((*loop[:at], ones, *loop[at + 1 :]), size))

    def _met(self) -> list[Matrix]:
        distinct = {self.words.term(m): m for m in self.matrices.values() if m.words}
        return [m for m in distinct.values() if m[:2] != (1, 1)]

    def _dot(self, first: Matrix, second: Matrix) -> Ratio:
        return self.words.trace(self.words.multiply(self.words.transpose(first), second))

    def bound_forms(self) -> None:
        """Lengths, Gram determinants, and what a projection keeps or drops of a length."""
        met = self._met()
        columns = [m for m in met if m.cols == 1][:MAX_COLUMNS]
        for rows in dict.fromkeys(column.rows for column in columns):
            assume_gram([v for v in columns if v.rows == rows], self._dot, self.facts)
        for m in met[:MAX_COLUMNS]:
            self.facts.assume_nonnegative(self._dot(m, m))
        for form in self._semidefinite(met):
            for v in (column for column in columns if column.rows == form.rows):
                self.facts.assume_nonnegative(self._dot(v, self.words.multiply(form, v)))

    def _semidefinite(self, met: list[Matrix]) -> Iterator[Matrix]:
        words, squares = self.words, [m for m in met if m.rows == m.cols]
        for matrix, inverse in list(self.inverses.known):
            for word in matrix.words if len(matrix.words) == 1 else ():
                half = word[len(word) // 2 :]
                if half and flipped(half) + half == word:  # The hat matrix of this Gram matrix.
                    design = words.of(half, matrix.rows)
                    squares.append(words.product([design, inverse, words.transpose(design)]))
        for m in squares:
            if words.equal(m, words.multiply(words.transpose(m), m)):
                yield from (m, words.subtract(words.identity(m.rows, self.field.one), m))
            elif words.is_semidefinite(m):
                yield m

    def cancel_null_columns(self) -> bool:
        """Only the zero column has no length. Say whether there was one."""
        columns = [m for m in self._met() if m.cols == 1][:MAX_COLUMNS]
        null = [column for column in columns if self.facts.is_zero(self._dot(column, column))]
        for column in null:
            self.words.assume_zero(column)
        return bool(null)
