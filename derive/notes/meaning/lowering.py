"""Build the kernel's terms from expanded trees. Nothing is simplified on the way."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.kernel import Cov, E, Gradient, MatrixSum, Named, Random, Var, define
from derive.kernel.terms import Term, free, is_matrix, plus, power, substitute, times
from derive.notes.causes import Cause
from derive.notes.meaning.shapes import JACOBIAN, ROW_GRADIENT, SCALAR, Shapes, flattened, place_of
from derive.notes.meaning.sizes import Size
from derive.notes.read.nodes import (
    SIZES,
    TWO,
    ZERO,
    Add,
    Binder,
    Builtin,
    Call,
    Derivative,
    Div,
    Dot,
    Entry,
    Index,
    Moment,
    Mul,
    Name,
    Neg,
    Node,
    Numeral,
    Pow,
    Relation,
    Special,
    Stack,
    Transpose,
    Unfolded,
)
from derive.notes.read.tokens import Unreadable

MAX_EXPONENT = 64
RELATIONS = {"=": sp.Eq, "≠": sp.Ne, "≤": sp.Le, "≥": sp.Ge, "<": sp.Lt, ">": sp.Gt}
_ROW, _COLUMN = sp.Dummy("r", integer=True), sp.Dummy("c", integer=True)
_MOMENTS: dict[str, Term] = {"E": E, "Var": Var, "Cov": Cov}
_FUNCTIONS = {"log": sp.log, "exp": sp.exp, "sin": sp.sin, "cos": sp.cos, "tan": sp.tan}


@cache
def _index(text: str) -> Term:
    return sp.Symbol(text, integer=True)


@lru_cache(maxsize=1 << 12)
def _named(label: str, body: Term) -> Term:
    """Equal definitions are one term, so that work on a claim is not done again for its like."""
    return define(label, body)


def free_indices(relation: Term) -> list[Term]:
    return sorted((s for s in free(relation) if s.is_Symbol and s is _index(s.name)), key=str)


def _tidy(e: Term) -> Term:
    """A 1×1 matrix is a number."""
    return sp.Trace(e) if is_matrix(e) and e.shape == (1, 1) else e


def _as_matrix(e: Term) -> Term:
    if isinstance(e, sp.Trace) and e.arg.shape == (1, 1):
        return e.arg
    return e if is_matrix(e) else sp.ImmutableMatrix([[e]])


def _transposed(e: Term) -> Term:
    return sp.Transpose(e) if is_matrix(e) else e


def _element(matrix: Term, row: Term, column: Term) -> Term:
    return (
        sp.Expr.__new__(MatrixElement, matrix, sp.S(row), sp.S(column))
        if is_matrix(matrix)
        else matrix
    )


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
    parts = [times(*scalars), *matrices] if scalars else matrices
    return _tidy(sp.MatMul(*parts) if parts[1:] else parts[0])


def _by_formula(rows: Term, cols: Term, entry: Term) -> Term:
    """A formula inside another must not use the same letters for its row and column."""
    if entry.has(sp.FunctionMatrix):
        row, column = sp.Dummy("r", integer=True), sp.Dummy("c", integer=True)
        return sp.FunctionMatrix(
            rows, cols, sp.Lambda((row, column), substitute(entry, {_ROW: row, _COLUMN: column}))
        )
    return sp.FunctionMatrix(rows, cols, sp.Lambda((_ROW, _COLUMN), entry))


def _square_norm(e: Term) -> Term:
    return sp.Trace(sp.MatMul(sp.Transpose(e), e))


class TermBuilder:
    def __init__(self, trees: Sequence[Node], shapes: Shapes) -> None:
        self.shapes = shapes
        whole = Relation("", *trees)
        parts = list(whole.walk())
        limits = (limit for part in parts if isinstance(part, Binder) for limit in part.args[2:4])
        sides = (shapes.solver.value(side) for shape in shapes.known.values() for side in shape)
        written = (term for side in sides for term, _ in side if isinstance(term, Node))
        self.sizes = {"n", "N"} | {name.key for tree in (*limits, *written) for name in tree.names}
        # x_1 and x_n are entries of a column only beside some x_i.
        self.slots = {
            (name.text, len(name.args), at)
            for name in whole.names
            for at, subscript in enumerate(name.args)
            if subscript.has(Index)
        }
        self.taken = {name.key for name in whole.names} | self.sizes - {"n"}
        self.taken |= {
            name.key for part in parts if isinstance(part, Binder) for name in part.high.names
        }
        self.taken |= {
            n.key
            for shape in shapes.known.values()
            for side in shape
            for t, _ in shapes.solver.value(side)
            if isinstance(t, Node)
            for n in t.names
        }
        self.has_moments = whole.has(Moment)
        self.unknown_sizes: dict[int, Term] = {}
        self.built: dict[Node, Term] = {}
        self.variables: dict[Node, Term] = {}  # The symbol, matrix or entry behind each leaf.

    def size(self, size: Size) -> Term:
        total = sp.S.Zero
        for term, multiple in self.shapes.solver.value(size):
            if isinstance(term, int):
                total += multiple * self.unknown_size(term)
            elif all(self.shapes.settled(name) == SCALAR for name in term.names):
                total += multiple * self(term).doit()
            else:
                raise Unreadable(f"{term.key} is both a size and an array", Cause.SHAPES)
        if total.is_positive is False:
            raise Unreadable("its shapes leave a matrix with no rows or no columns", Cause.SHAPES)
        return total

    def unknown_size(self, serial: int) -> Term:
        if serial not in self.unknown_sizes:
            letters = (*"npqkd", *(f"n_{k}" for k in range(len(self.taken) + 1)))
            self.taken.add(letter := next(c for c in letters if c not in self.taken))
            self.unknown_sizes[serial] = sp.Symbol(letter, integer=True, positive=True)
        return self.unknown_sizes[serial]

    def shape(self, node: Node) -> tuple[Term, Term]:
        rows, cols = self.shapes.settled(node)
        return self.size(rows), self.size(cols)

    def relation(self, node: Node) -> Term:
        if node.text == "∼":
            return self.distribution(*node.args)
        lhs, rhs = self.alike(node.args)
        if node.text != "=" and (is_matrix(lhs) or is_matrix(rhs)):
            raise Unreadable(f"there is no rule for {node.text} between matrices")
        return RELATIONS[node.text](lhs, rhs, evaluate=False)

    def distribution(self, subject: Node, mean: Node, variance: Node) -> Term:
        whole, centre, spread = self(subject), self(mean), self(variance)
        if (variable := self.variables.get(subject)) is None:
            raise Unreadable("a name with a formula is given a distribution", Cause.PROBABILITY)
        if (
            is_matrix(whole)
            and not is_matrix(variable)
            and (is_matrix(centre) or is_matrix(spread))
        ):
            raise Unreadable(
                "there is no rule for the entries of a random vector", Cause.PROBABILITY
            )
        if is_matrix(variable):
            if not is_matrix(spread):
                spread = sp.MatMul(spread, sp.Identity(whole.rows))
            if centre != 0 and not is_matrix(centre):
                centre = sp.MatMul(centre, sp.OneMatrix(whole.rows, 1))
        return Random(variable, mean=centre, variance=spread)

    def random(self, variables: Iterable[Term]) -> list[Term]:
        """Declare that these symbols and matrices are random, and the columns of these entries."""
        generic = (
            v.base[tuple(map(_index, "ijkl"[: v.rank]))] if isinstance(v, sp.Indexed) else v
            for v in variables
        )
        return [Random(v) for v in dict.fromkeys(generic) if not (v.is_integer or v.is_number)]

    def alike(self, nodes: Sequence[Node]) -> list[Term]:
        """Terms of one shape, which a plain 0 takes on. Another number goes into every entry."""
        built = [self(node) for node in nodes]
        shape = next((e.shape for e in built if is_matrix(e)), None)
        if shape is None:
            return built
        return [
            e
            if is_matrix(e) or self.shapes.settled(node) != SCALAR
            else sp.ZeroMatrix(*shape)
            if e is sp.S.Zero
            else sp.MatMul(e, sp.OneMatrix(*shape))
            for node, e in zip(nodes, built, strict=True)
        ]

    def leaf(self, node: Node, label: str, indices: list[Term]) -> Term:
        rows, cols = self.shape(node)
        entries = None if indices else self.shapes.entries.get(label)
        if (rows, cols) == (1, 1):
            result = variable = self.datum(label, indices) if indices else self.symbol(label)
        elif indices or entries:
            places = [k + 1 for k, side in ((_ROW, rows), (_COLUMN, cols)) if side != 1]
            if entries:
                label, places = entries.label, places[::-1] if entries.is_by_column else places
                places[0] += self(entries.first) - 1
            variable = self.datum(label, indices + places)
            result = _by_formula(rows, cols, variable)
        else:
            result = variable = sp.MatrixSymbol(label, rows, cols)
        self.variables[node] = variable
        return result

    def datum(self, label: str, indices: Sequence[Term]) -> Term:
        return sp.IndexedBase(label)[tuple(indices)]

    def symbol(self, label: str) -> Term:
        if label == "π":
            return sp.pi
        if label in self.sizes:
            return sp.Symbol(label, integer=True, positive=True)
        return sp.Symbol(label, positive=True) if label[0] == "σ" else sp.Symbol(label)

    def name(self, node: Node) -> Term:
        indices, labels = [], []
        for at, part in enumerate(node.args):
            is_slot = (node.text, len(node.args), at) in self.slots
            if part.has(Index) or (
                is_slot and all(n.key in (*SIZES, *self.sizes) for n in part.names)
            ):
                indices.append(self(part).doit())
            else:
                labels.append(part)
        label = node.with_args(*labels).key
        if indices and labels and node.args[0] == labels[0]:  # x_1j is not x_j1.
            label += "·"
        return self.leaf(node, label, indices)

    def call(self, node: Node) -> Term:
        """A function of numbers, or else a name of its own that varies with its indices."""
        is_plain = all(self.shapes.settled(part) == SCALAR for part in (node, *node.args))
        if is_plain and not self.has_moments:
            return sp.Function(node.text.replace("_•", ""))(*map(self, node.args))
        bound = {part.index for part in node.walk() if isinstance(part, Binder)}
        indices: dict[Node, None] = dict.fromkeys(
            p for p in node.walk() if isinstance(p, Index) and p not in bound
        )
        blanked = node.rewritten(
            lambda part: Index(f"•{[*indices].index(part)}") if part in indices else None
        )
        spelling = blanked.rewritten(
            lambda part: Name(part.first.key) if isinstance(part, Unfolded) else None
        )
        return self.leaf(node, spelling.key, [self(index) for index in indices])

    def __call__(self, node: Node) -> Term:
        if node not in self.built:
            self.built[node] = self.build(node)
        return self.built[node]

    def build(self, node: Node) -> Term:
        match node:
            case Numeral(digits):
                return sp.Rational(digits)
            case Index(text):
                return _index(text)
            case Name():
                return self.name(node)
            case Call():
                return self.call(node)
            case Unfolded(label, body):
                return _named(label, self(body))
            case Special():
                return self.special(node.text[0], *self.shape(node))
            case Add():
                terms = self.alike(node.args)
                return sp.MatAdd(*terms) if all(map(is_matrix, terms)) else self.scalar_sum(terms)
            case Mul():
                return _product([self.factor(factor) for factor in flattened(node)])
            case Neg(inner):
                e = self.factor(inner)
                return -e if e.is_Rational else _product([sp.S.NegativeOne, e])
            case Dot(first, second):
                left, right = self.factor(first), self.factor(second)
                is_inner = all(is_matrix(e) and e.cols == 1 for e in (left, right))
                return _product([sp.Transpose(left) if is_inner else left, right])
            case Div(first, second):
                top, bottom = self.factor(first), self(second)
                if top.is_Rational and bottom.is_Rational and bottom:
                    return top / bottom
                return _product([top, power(bottom, -1)])
            case Pow(Builtin("norm", inner), exponent) if exponent == TWO and is_matrix(
                self(inner)
            ):
                return _square_norm(self(inner))
            case Pow(base, exponent):
                return self.power(self.factor(base), self(exponent))
            case Transpose(inner):
                return _transposed(self.factor(inner))
            case Builtin(function, inner):
                return self.builtin(function, self.factor(inner))
            case Binder("sum" | "product", body):
                limits = self(node.index), self(node.low).doit(), self(node.high).doit()
                if node.text == "product":
                    return sp.Product(self(body), limits)
                return (MatrixSum if is_matrix(self.factor(body)) else sp.Sum)(self(body), limits)
            case Stack():
                return self.matrix(node)
            case Entry(whole):
                if (
                    any(
                        not part.has(Index) and not isinstance(part, Numeral)
                        for part in node.args[1:]
                    )
                    or node.args[3:]
                ):
                    raise Unreadable("cannot read this subscript")
                row, column = (*(self(part).doit() for part in node.args[1:]), sp.S.One)[:2]
                return _element(self.factor(whole), row - 1, column - 1)
            case Derivative(operand):
                result = self(operand)
                for variable in node.args[1:]:
                    result = self.derivative(result, variable)
                return result
            case Moment(kind):
                return _MOMENTS[kind](*map(self.factor, node.args[1:]))
        raise Unreadable(f"there is no rule for {node.key[:30]}")

    def factor(self, node: Node) -> Term:
        """A term that sympy knows the shape of, which it does not of a Hessian."""
        e = self(node)
        if not is_matrix(e) and self.shapes.settled(node) != SCALAR:
            raise Unreadable("there is no rule for a second derivative inside a formula")
        return e

    def scalar_sum(self, terms: Sequence[Term]) -> Term:
        if any(map(is_matrix, terms)):
            raise Unreadable("there is no rule for a second derivative inside a formula")
        return plus(*terms)

    def special(self, sign: str, rows: Term, cols: Term) -> Term:
        if (rows, cols) == (1, 1):
            return sp.S.Zero if sign == "0" else sp.S.One
        if sign == "I" and rows == cols:
            return sp.Identity(rows)
        if sign == "I":
            raise Unreadable("this identity is not square", Cause.SHAPES)
        return (sp.OneMatrix if sign == "1" else sp.ZeroMatrix)(rows, cols)

    def builtin(self, function: str, e: Term) -> Term:
        if function == "sqrt":
            return power(e, sp.S.Half)
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](e, evaluate=False)
        if not is_matrix(e):
            return sp.Abs(e, evaluate=False) if function in ("abs", "norm") else e
        if function == "trace":
            return sp.Trace(e)
        if function != "norm" and e.rows == e.cols:
            return sp.Determinant(e)
        return power(_square_norm(e), sp.S.Half)

    def power(self, base: Term, exponent: Term) -> Term:
        if exponent.is_Rational and abs(exponent) > MAX_EXPONENT:
            raise Unreadable(f"a power is higher than the limit of {MAX_EXPONENT}", Cause.LIMIT)
        if not is_matrix(base):
            is_squared_norm = base.is_Pow and (base.exp, exponent) == (sp.S.Half, 2)
            is_squared_norm = is_squared_norm and _is_square_norm(base.base)
            return base.base if is_squared_norm else power(base, exponent)
        if not exponent.is_Integer:
            raise Unreadable("there is no rule for a fractional power of a matrix")
        return sp.Inverse(base) if exponent == -1 else sp.MatPow(base, exponent)

    def matrix(self, node: Node) -> Term:
        grid = []
        for r, row in enumerate(node.args):
            line = row.first if isinstance(row, Binder) else row
            cells = [self.cell(cell, place_of(node, r, c)) for c, cell in enumerate(line.args)]
            grid.append([self.repeated(row, cell) for cell in cells] if line is not row else cells)
        if not any(is_matrix(cell) for line in grid for cell in line):
            return _tidy(sp.ImmutableMatrix(grid))
        if len(grid) == len(grid[0]) == 1:
            return grid[0][0]
        return sp.BlockMatrix([[_as_matrix(cell) for cell in line] for line in grid])

    def cell(self, node: Node, place: Node) -> Term:
        if node == ZERO:
            return self.special("0", *map(self.size, self.shapes.known.get(place, SCALAR)))
        if isinstance(node, Binder) and node.text == "columns":
            return self.repeated(node, self.factor(node.first))
        return self.factor(node)

    def repeated(self, run: Node, cell: Term) -> Term:
        """The matrix whose row, or column, at each index is given by one formula."""
        index, low, high = (self(part).doit() for part in run.args[1:4])
        rows, cols = cell.shape if is_matrix(cell) else (1, 1)
        if isinstance(cell, sp.FunctionMatrix) and cell.lamda.variables == (_ROW, _COLUMN):
            entry = cell.lamda.expr
        else:
            entry = _element(cell, *((0, _COLUMN) if run.text == "rows" else (_ROW, 0)))
        if run.text == "rows":
            entry = substitute(entry, {_ROW: sp.S.Zero})
            return _by_formula(high - low + 1, cols, substitute(entry, {index: _ROW + low}))
        entry = substitute(entry, {_COLUMN: sp.S.Zero})
        return _by_formula(rows, high - low + 1, substitute(entry, {index: _COLUMN + low}))

    def derivative(self, operand: Term, variable: Node) -> Term:
        if isinstance(variable, Pow) and variable.second == TWO:  # By σ², through the chain rule.
            by_root = self.derivative(operand, variable.first)
            return _product([by_root, power(times(2, self(variable.first)), -1)])
        is_transposed = isinstance(variable, Transpose)
        by = self(variable.first if is_transposed else variable)
        if not isinstance(by, sp.Symbol | sp.Indexed | sp.MatrixSymbol) or by.is_integer:
            raise Unreadable(f"cannot differentiate by {variable.key}")
        if not is_matrix(by):
            if is_matrix(operand):
                raise Unreadable("there is no rule for the derivative of a matrix")
            return sp.Expr.__new__(sp.Derivative, operand, sp.Tuple(by, 1))
        if is_matrix(operand):
            return self.jacobian(operand, by, is_transposed)
        gradient = Gradient(operand, by)
        is_row = 1 in by.shape and self.shapes.choices.maybe(ROW_GRADIENT)
        return sp.Transpose(gradient) if is_transposed != is_row else gradient

    def jacobian(self, operand: Term, by: Term, is_transposed: bool) -> Term:
        inner = operand.arg if isinstance(operand, sp.Transpose) else operand
        if isinstance(inner, Gradient) and inner.args[1] == by:
            return sp.Expr.__new__(sp.Derivative, inner.args[0], sp.Tuple(by, 2))
        if by.cols != 1 or 1 not in operand.shape:
            raise Unreadable("there is no rule for the derivative of a matrix")
        slope = _linear_part(operand if operand.cols == 1 else sp.Transpose(operand), by)
        return (
            slope if is_transposed or self.shapes.choices.maybe(JACOBIAN) else sp.Transpose(slope)
        )


def _linear_part(column: Term, by: Term) -> Term:
    """The A of a column that is Ax + b."""
    if by not in free(column):
        return sp.ZeroMatrix(column.rows, by.rows)
    match column:
        case sp.MatrixSymbol():
            return sp.Identity(by.rows)
        case Named():
            return _linear_part(column.unfolded, by)
        case sp.MatAdd():
            return sp.MatAdd(*(_linear_part(term, by) for term in column.args))
        case sp.MatMul() if is_matrix(column.args[-1]) and by not in free(
            sp.Tuple(*column.args[:-1])
        ):
            return sp.MatMul(*column.args[:-1], _linear_part(column.args[-1], by))
        case sp.Transpose() if column.arg.is_MatMul:
            factors = column.arg.args
            scalars = (factor for factor in factors if not is_matrix(factor))
            turned = (
                m.arg if isinstance(m, sp.Transpose) else sp.Transpose(m)
                for m in factors[::-1]
                if is_matrix(m)
            )
            return _linear_part(sp.MatMul(*scalars, *turned), by)
    raise Unreadable("there is no rule for the derivative of a vector that is not linear")


def _is_square_norm(e: Term) -> bool:
    return bool(isinstance(e, sp.Trace) and e.arg.is_MatMul and e == _square_norm(e.arg.args[-1]))
