"""Build the kernel's terms from resolved trees. Nothing is simplified on the way."""

from collections.abc import Sequence
from functools import cache

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.kernel import Gradient, MatrixSum, define
from derive.kernel.terms import Term, free, is_matrix, plus, power, substitute, times
from derive.notes.read.tokens import Unreadable
from derive.notes.scope import family
from derive.notes.shapes import Shapes, Size, flattened
from derive.notes.syntax import SIZES, TWO, ZERO, Tree

MAX_EXPONENT = 64
RELATIONS = {"=": sp.Eq, "≠": sp.Ne, "≤": sp.Le, "≥": sp.Ge, "<": sp.Lt, ">": sp.Gt}
_ROW, _COLUMN = sp.Dummy("r", integer=True), sp.Dummy("c", integer=True)
_FUNCTIONS = {"log": sp.log, "exp": sp.exp, "sin": sp.sin, "cos": sp.cos}


@cache
def _index(text: str) -> Term:
    return sp.Symbol(text, integer=True)


def _tidy(e: Term) -> Term:
    """A 1×1 matrix is a number."""
    return sp.Trace(e) if is_matrix(e) and e.shape == (1, 1) else e


def _as_matrix(e: Term) -> Term:
    if isinstance(e, sp.Trace) and e.arg.shape == (1, 1):
        return e.arg
    return e if is_matrix(e) else sp.ImmutableMatrix([[e]])


def _transposed(e: Term) -> Term:
    return sp.Transpose(e) if is_matrix(e) else e


def _product(factors: Sequence[Term]) -> Term:
    scalars, runs = [], list[list[Term]]()
    for factor in factors:
        if not is_matrix(factor):
            scalars.append(factor)
        elif runs and factor.rows != 1:
            runs[-1].append(factor)
        else:
            runs.append([factor])
        if runs and (runs[-1][0].rows, runs[-1][-1].cols) == (1, 1):
            scalars.append(sp.Trace(sp.MatMul(*runs.pop())))
    matrices = [matrix for run in runs for matrix in run]
    if not matrices:
        return times(*scalars)
    parts = [times(*scalars)] * bool(scalars) + matrices
    return _tidy(sp.MatMul(*parts) if parts[1:] else parts[0])


def _by_formula(rows: Term, cols: Term, entry: Term) -> Term:
    indices = _ROW, _COLUMN
    if entry.has(sp.Lambda):  # A matrix within this one binds the same two.
        indices = sp.Dummy("r", integer=True), sp.Dummy("c", integer=True)
        entry = substitute(entry, dict(zip((_ROW, _COLUMN), indices, strict=True)))
    return sp.FunctionMatrix(rows, cols, sp.Lambda(indices, entry))


class Builder:
    def __init__(self, trees: Sequence[Tree], shapes: Shapes) -> None:
        self.shapes = shapes
        parts = [part for tree in trees for part in tree.walk()]
        self.sizes = {
            leaf.key
            for part in parts
            if part.op in ("sum", "rows")
            for leaf in part.args[3].names()
        }
        sides = [side for shape in shapes.known.values() for side in shape]
        self.sizes |= {n.key for side in sides if isinstance(side, Tree) for n in side.names()}
        # x_1 and x_n are entries of a column only beside some x_i.
        self.slots = {
            (part.text, len(part.args), at)
            for part in parts
            if part.op == "name"
            for at, subscript in enumerate(part.args)
            if subscript.has("index")
        }
        self.taken = {part.key for part in parts if part.op == "name"} | self.sizes
        self.unknown_sizes: dict[int, Term] = {}
        self.named: dict[Tree, Term] = {}
        self.link_entries(parts)

    def link_entries(self, parts: Sequence[Tree]) -> None:
        """A vector x beside Σx_i has those entries, and X beside vectors x_i has them as rows."""
        self.linked: set[str] = set()
        for part in parts:
            if part.op == "entry" or part.op not in ("sum", "rows"):
                continue
            body, index, low, high = part.args
            for leaf in body.walk():
                if leaf.op == "entry" and leaf.args[1:] == (index,):
                    self.shapes.unify(self.shapes.of(leaf.args[0])[0], high)
                if leaf.op == "name" and index in leaf.args and low.text == "1":
                    self.link(leaf, leaf.args.index(index), high)

    def link(self, entry: Tree, axis: int, length: Tree) -> None:
        width = self.shapes.settled(family(entry))[0]
        is_table = len(entry.args) == 2 or not self.shapes.is_one(width)
        whole = entry.text.upper() if is_table else entry.text
        if whole in self.shapes.arrays and axis < 2:
            self.shapes.unify(self.shapes.settled(whole)[axis], length)
            if len(entry.args) == 1:
                self.shapes.unify(self.shapes.settled(whole)[1], width)
            self.linked.add(whole)

    def size(self, size: Size) -> Term:
        size = self.shapes.find(size)
        if isinstance(size, Tree):
            self.sizes |= {leaf.key for leaf in size.names()}
            return sp.expand(self(size).doit())
        if size not in self.unknown_sizes:
            letters = (*"npqkd", *(f"n_{k}" for k in range(len(self.taken) + 1)))
            self.taken.add(letter := next(c for c in letters if c not in self.taken))
            self.unknown_sizes[size] = sp.Symbol(letter, integer=True, positive=True)
        return self.unknown_sizes[size]

    def relation(self, sign: str, lhs: Tree, rhs: Tree) -> Term:
        return RELATIONS[sign](*self.alike((lhs, rhs)), evaluate=False)

    def alike(self, trees: Sequence[Tree]) -> list[Term]:
        """Terms of one shape, which a plain 0 takes on."""
        built = [self(tree) for tree in trees]
        shape = next((e.shape for e in built if is_matrix(e)), None)
        built = [sp.ZeroMatrix(*shape) if shape and e is sp.S.Zero else e for e in built]
        shaped = (
            e for e in built if not (isinstance(e, sp.Derivative) and is_matrix(e.args[1][0]))
        )
        if shape and not all(is_matrix(e) and e.shape == shape for e in shaped):
            raise Unreadable("cannot work out the sizes of the blocks")
        return built

    def leaf(self, tree: Tree) -> Term:
        is_slot = [
            (tree.text, len(tree.args), at) in self.slots
            and all(n.key in (*SIZES, *self.sizes) for n in part.names())
            for at, part in enumerate(tree.args)
        ]
        pairs = list(zip(tree.args, is_slot, strict=True))
        indices = [self(part).doit() for part, is_index in pairs if is_index]
        label = tree._replace(args=tuple(part for part, is_index in pairs if not is_index)).key
        rows, cols = map(self.size, self.shapes.settled(family(tree)))
        if (rows, cols) != (1, 1):
            if not indices and label not in self.linked:
                return sp.MatrixSymbol(label, rows, cols)
            indices += [k + 1 for k, side in ((_ROW, rows), (_COLUMN, cols)) if side != 1]
            return _by_formula(rows, cols, self.column(label, len(indices))[tuple(indices)])
        if indices:
            return self.column(label, len(indices))[tuple(indices)]
        if label == "π":
            return sp.pi
        if label in self.sizes or label in ("n", "N"):
            return sp.Symbol(label, integer=True, positive=True)
        return sp.Symbol(label, positive=True) if label[0] == "σ" else sp.Symbol(label)

    def column(self, label: str, dimensions: int) -> Term:
        is_table = dimensions == 2 and label.upper() in self.linked
        return sp.IndexedBase(label.upper() if is_table else label)

    def __call__(self, tree: Tree) -> Term:
        op, args = tree.op, tree.args
        match op:
            case "number":
                return sp.Rational(tree.text)
            case "index":
                return _index(tree.text)
            case "name":
                return self.leaf(tree)
            case "named":
                if tree not in self.named:
                    self.named[tree] = define(tree.text.replace("^2", "²"), self(args[0]))
                return self.named[tree]
            case "identity" | "ones" | "zeros":
                rows, cols = map(self.size, self.shapes.settled(tree.text))
                if (rows, cols) == (1, 1):
                    return sp.Integer(op != "zeros")
                kind = sp.OneMatrix if op == "ones" else sp.ZeroMatrix
                return sp.Identity(rows) if op == "identity" else kind(rows, cols)
            case "add":
                terms = self.alike(args)
                return sp.MatAdd(*terms) if is_matrix(terms[0]) else plus(*terms)
            case "mul":
                return _product([self(factor) for factor in flattened(tree)])
            case "matrix":
                return self.matrix(args)
            case "rows":
                return self.rows(*args)
            case "diff":
                result = self(args[0])
                for variable in args[1:]:
                    result = self.derivative(result, variable)
                return result
        return self.operation(tree, *map(self, args))

    def operation(self, tree: Tree, first: Term, *rest: Term) -> Term:
        match tree.op:
            case "neg":
                return -first if first.is_Rational else _product([sp.S.NegativeOne, first])
            case "dot":
                is_inner = all(is_matrix(e) and e.cols == 1 for e in (first, *rest))
                return _product([sp.Transpose(first) if is_inner else first, *rest])
            case "div" if first.is_Rational and rest[0].is_Rational and rest[0]:
                return first / rest[0]
            case "div":
                return _product([first, power(rest[0], -1)])
            case "pow":
                return self.power(first, *rest)
            case "sqrt":
                return power(first, sp.S.Half)
            case "transpose":
                return _transposed(first)
            case "tuple":
                is_column = self.shapes.reading.maybe("(a, b) is a column")
                return _transposed(first) if is_column else first
            case "sum":
                return (MatrixSum if is_matrix(first) else sp.Sum)(first, rest)
            case "abs" | "norm" if not is_matrix(first):
                return sp.Abs(first, evaluate=False)
            case "abs" | "det" if is_matrix(first) and first.rows == first.cols:
                return sp.Determinant(first)
            case "abs" | "norm":
                return power(sp.Trace(sp.MatMul(sp.Transpose(first), first)), sp.S.Half)
            case "trace" | "det":
                return sp.Trace(first) if is_matrix(first) else first
            case "entry" if is_matrix(first):
                row, column = (*rest, sp.S.One)[:2]
                return sp.Expr.__new__(MatrixElement, first, row - 1, column - 1)
            case "call":
                return sp.Function(tree.text)(first, *rest)
        if tree.op not in _FUNCTIONS:
            raise Unreadable(f"there is no rule for this {tree.op}")
        return _FUNCTIONS[tree.op](first, evaluate=False)

    def power(self, base: Term, exponent: Term) -> Term:
        if exponent.is_Rational and abs(exponent) > MAX_EXPONENT:
            raise Unreadable(f"a power is higher than the limit of {MAX_EXPONENT}")
        if not is_matrix(base):
            is_squared_root = base.is_Pow and (base.exp, exponent) == (sp.S.Half, 2)
            is_norm = (
                is_squared_root and isinstance(base.base, sp.Trace) and _is_gram(base.base.arg)
            )
            return base.base if is_norm else power(base, exponent)
        if not exponent.is_Integer:
            raise Unreadable("there is no rule for a fractional power of a matrix")
        return sp.Inverse(base) if exponent == -1 else sp.MatPow(base, exponent)

    def matrix(self, rows: Sequence[Tree]) -> Term:
        grid = [[self(entry) for entry in row.args] for row in rows]
        if not any(is_matrix(entry) for line in grid for entry in line):
            return _tidy(sp.ImmutableMatrix(grid))
        if any(entry == ZERO for row in rows for entry in row.args):
            raise Unreadable("there is no rule for a block of zeros")
        return sp.BlockMatrix([[_as_matrix(entry) for entry in line] for line in grid])

    def rows(self, row: Tree, index: Tree, low: Tree, high: Tree) -> Term:
        """The matrix whose row at each index is given by one formula."""
        blocks = []
        for entry in map(self, row.args):
            width = entry.cols if is_matrix(entry) else 1
            if is_matrix(entry):
                entry = sp.Expr.__new__(MatrixElement, entry, sp.S.Zero, _COLUMN)
            at = define("entry", entry, self(index), _COLUMN)(_ROW + self(low), _COLUMN).unfolded
            blocks.append(_by_formula(self.size(high) - self(low) + 1, width, at))
        return sp.BlockMatrix([blocks]) if blocks[1:] else blocks[0]

    def derivative(self, operand: Term, variable: Tree) -> Term:
        if variable.op == "pow" and variable.args[1] == TWO:  # By σ², through the chain rule.
            by_root = self.derivative(operand, variable.args[0])
            return _product([by_root, power(times(2, self(variable.args[0])), -1)])
        is_row = variable.op == "transpose"
        by = self(variable.args[0] if is_row else variable)
        if not isinstance(by, sp.Symbol | sp.Indexed | sp.MatrixSymbol):
            raise Unreadable(f"cannot differentiate by {variable.key}")
        if not is_matrix(by):
            if is_matrix(operand):
                raise Unreadable("there is no rule for the derivative of a matrix")
            return sp.Expr.__new__(sp.Derivative, operand, sp.Tuple(by, 1))
        inner = operand.arg if isinstance(operand, sp.Transpose) else operand
        if isinstance(inner, Gradient) and inner.args[1] == by:
            return sp.Expr.__new__(sp.Derivative, inner.args[0], sp.Tuple(by, 2))
        if is_matrix(operand):
            raise Unreadable("there is no rule for the derivative of a vector by a vector")
        gradient = Gradient(operand, by)
        return sp.Transpose(gradient) if is_row != self.shapes.is_row_gradient else gradient


def _is_gram(matrix: Term) -> bool:
    return bool(
        matrix.is_MatMul and matrix.args == (sp.Transpose(matrix.args[-1]), matrix.args[-1])
    )


def free_indices(relation: Term) -> list[Term]:
    indices = (s for s in free(relation) if s.is_Symbol and s is _index(s.name))
    return sorted(indices, key=str)
