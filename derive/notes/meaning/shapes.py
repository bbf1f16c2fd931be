"""Find the most general sizes under which some relations make sense."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, pairwise, product
from typing import NamedTuple

from derive.notes.causes import Cause
from derive.notes.meaning import sizes
from derive.notes.meaning.choices import Choices
from derive.notes.meaning.sizes import UNIT, Size, SizeSolver, size_of
from derive.notes.meaning.symbols import Kind, SymbolTable, is_capital
from derive.notes.read.nodes import (
    BAR,
    ONE,
    SIZES,
    ZERO,
    Add,
    Beside,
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
    unsigned,
)
from derive.notes.read.tokens import Unreadable

MAX_GUESSES = 48
Shape = tuple[Size, Size]
SCALAR: Shape = (UNIT, UNIT)
ROW_GRADIENT = "a gradient is a row"
_OF_ARRAYS = ("norm", "trace", "det")


class Mismatch(Unreadable):
    """Shapes that do not fit. It `is_declared` if the notes' own declarations rule it out."""

    def __init__(self, message: str, is_declared: bool, shapes: Mapping[Node, Shape]) -> None:
        super().__init__(message, Cause.SHAPES)
        self.is_declared, self.shapes = is_declared, shapes


class Entries(NamedTuple):
    """How an array is made of the indexed name beside it, as X is of its rows x_i."""

    label: str
    first: Node  # The index of its first row.
    is_by_column: bool = False


class Shapes:
    """The shapes in some relations, for one assignment of kinds to their names."""

    def __init__(self, kinds: Mapping[Node, Kind], symbols: SymbolTable, choices: Choices) -> None:
        self.kinds, self.symbols, self.choices = kinds, symbols, choices
        self.solver = SizeSolver()
        self.known: dict[Node, Shape] = {}  # Of each leaf, as `leaf_of` gives it.
        self.found: dict[Node, Shape] = {}
        self.entries: dict[str, Entries] = {}
        self.guesses: set[str] = set()

    def settled(self, node: Node) -> Shape:
        rows, cols = self.of(node)
        return self.solver.value(rows), self.solver.value(cols)

    def equate(self, first: Size, second: Size, where: Node) -> None:
        if self.solver.equate(first, second):
            return
        pair = {self.solver.value(first), self.solver.value(second)}
        shapes: dict[Node, Shape] = {
            leaf: self.settled(leaf) for leaf in self.known if isinstance(leaf, Name)
        }
        declared = [shape for leaf, shape in shapes.items() if self.symbols.sense(leaf).shape]
        is_declared = any(pair == set(shape) - {UNIT} for shape in declared)
        if isinstance(where, Mul) and len(declared) == len(shapes):
            is_declared |= UNIT in pair or all(map(sizes.is_number, pair))
        operation = {Mul: "product", Add: "sum", Relation: "relation"}.get(type(where), "term")
        arrays = ", ".join(dict.fromkeys(n.key for n in where.names if self.leaf_of(n) in shapes))
        clash = " meets a size of ".join(sorted(map(sizes.spelt, pair)))
        clash = f"a size of {clash}" if "?" not in clash else "the sizes differ"
        raise Mismatch(f"{clash} in the {operation} with {arrays}", is_declared, shapes)

    def leaf_of(self, node: Node) -> Node:
        return leaf_of(node, self.symbols)

    def same(self, terms: Sequence[Node], where: Node) -> Shape:
        """The shape that some terms share. A plain 0 fits any."""
        first, *rest = [self.of(term) for term in terms if term != ZERO] or [SCALAR]
        for shape in rest:
            self.equate(first[0], shape[0], where)
            self.equate(first[1], shape[1], where)
        return first

    def sum(self, node: Node) -> Shape:
        """A mean, or a name that is surely a number, is added to each entry of a vector."""
        whole = [term for term in node.args if not self.is_broadcast(term)]
        if whole and len(whole) < len(node.args):
            shape = self.same(whole, node)
            if self.solver.is_unit(shape[1]):
                return shape
        return self.same(node.args, node)

    def is_broadcast(self, term: Node) -> bool:
        term = unsigned(term)
        is_offset = BAR in term.text or (isinstance(term, Name) and term.key[-2:] == "_0")
        return is_offset and self.settled(term) == SCALAR

    def leaf(self, node: Node) -> Shape:
        leaf = self.leaf_of(node)
        kind = self.kinds.get(leaf, "number")
        if kind == "number" or leaf in self.known:
            return self.known.get(leaf, SCALAR)
        sense, solver = self.symbols.sense(leaf), self.solver
        rows = UNIT if kind == "row" else solver.unknown()
        cols = UNIT if kind == "vector" else solver.unknown()
        if sense.shape and sense.kind == kind:
            rows, cols = size_of(sense.shape[0]), size_of(sense.shape[1])
        elif kind == "matrix" and leaf.key in "XΦ" and not self.symbols.may_be_square:
            solver.apart.append((rows, cols))
            if f"{leaf.key}_•" not in self.symbols.columns:
                solver.apart.append((cols, UNIT))
        solver.apart.append((cols if kind == "row" else rows, UNIT))
        twin = self.known.get(leaf.in_bold(not leaf.bold))
        self.known[leaf] = twin or (rows, cols)
        return self.known[leaf]

    def product(self, factors: Sequence[Shape], where: Node) -> Shape:
        """A row times a column is a number, which may stand anywhere in the product."""
        runs: list[Shape] = []
        is_unit = self.solver.is_unit
        for rows, cols in factors:
            if runs and not is_unit(rows):
                (rows, inner), outer = runs.pop(), rows
                self.equate(inner, outer, where)
            if not (is_unit(rows) and is_unit(cols)):
                runs.append((rows, cols))
        for left, right in pairwise(runs):
            self.equate(left[1], right[0], where)
        return (runs[0][0], runs[-1][1]) if runs else SCALAR

    def cell(self, node: Node, place: Node) -> Shape:
        """A 0 among blocks takes whatever size its row and its column need."""
        if node != ZERO:
            return self.of(node)
        return self.known.setdefault(place, (self.solver.unknown(), self.solver.unknown()))

    def grid(self, node: Node) -> Shape:
        lines = [row.first if isinstance(row, Binder) else row for row in node.args]
        cells = [
            [self.cell(cell, place_of(node, r, c)) for c, cell in enumerate(line.args)]
            for r, line in enumerate(lines)
        ]
        has_blocks = any(
            cell != ZERO and not isinstance(cell, Binder) and self.settled(cell) != SCALAR
            for line in lines
            for cell in line.args
        )
        for line, shapes in zip(lines, cells, strict=True):
            for cell, shape, above in zip(line.args, shapes, cells[0], strict=True):
                if cell == ZERO and not has_blocks:
                    self.solver.equate(shape[0], UNIT)
                    self.solver.equate(shape[1], UNIT)
                self.equate(shape[0], shapes[0][0], node)
                self.equate(shape[1], above[1], node)
        heights = [
            self.repeated(row, shapes[0][0], node) if isinstance(row, Binder) else shapes[0][0]
            for row, shapes in zip(node.args, cells, strict=True)
        ]
        widths = [shape[1] for shape in cells[0]]
        return sizes.combined(*((1, h) for h in heights)), sizes.combined(*((1, w) for w in widths))

    def repeated(self, run: Binder, thickness: Size, where: Node) -> Size:
        self.equate(thickness, UNIT, where)
        return sizes.length(run.low, run.high)

    def of(self, node: Node) -> Shape:
        if node not in self.found:
            self.found[node] = self.find(node)
        return self.found[node]

    def find(self, node: Node) -> Shape:
        args = node.args
        match node:
            case Numeral() | Index():
                return SCALAR
            case Name() | Call():
                for argument in args if isinstance(node, Call) else ():
                    self.of(argument)
                return self.leaf(node)
            case Special(text):
                rows = size_of(args[0]) if args else self.solver.unknown()
                default = {"I": rows, "1": UNIT}.get(text[0]) or self.solver.unknown()
                return self.known.setdefault(
                    node, (rows, size_of(args[1]) if args[1:] else default)
                )
            case Binder("columns", body):
                rows, cols = self.of(body)
                return rows, self.repeated(node, cols, node)
            case Unfolded(_, body) | Neg(body) | Binder("sum", body):
                return self.of(body)
            case Add():
                return self.sum(node)
            case Mul():
                return self.product([self.of(factor) for factor in flattened(node)], node)
            case Dot(first, second):
                left, right = self.settled(first), self.settled(second)
                if all(cols == UNIT != rows for rows, cols in (left, right)):
                    left = left[::-1]
                return self.product([left, right], node)
            case Div(top, bottom):
                self.same([bottom, ONE], node)
                return self.of(top)
            case Transpose(inner):
                return self.of(inner)[::-1]
            case Pow(base, exponent):
                self.same([exponent, ONE], node)
                return self.square(base)
            case Builtin("trace" | "det", inner):
                self.square(inner)
                return SCALAR
            case Builtin("abs" | "norm", inner):
                self.of(inner)
                return SCALAR
            case Stack():
                return self.grid(node)
            case Entry(whole):
                if len(args) == 2:
                    self.equate(self.of(whole)[1], UNIT, node)
                self.of(whole)
                return SCALAR
            case Derivative(operand):
                shape = self.of(operand)
                for variable in args[1:]:
                    shape = self.derivative(shape, variable, node)
                return shape
            case Moment("E"):
                return self.of(args[1])
            case Moment():
                left, right = self.of(args[1]), self.of(args[-1])
                self.equate(left[1], UNIT, node)
                self.equate(right[1], UNIT, node)
                return left[0], right[0]
            case Relation("∼"):
                return self.distribution(node)
            case Relation():
                return self.same(args, node)
        self.same([ONE, *args[:1]], node)
        return SCALAR

    def square(self, node: Node) -> Shape:
        shape = self.of(node)
        self.equate(*shape, node)
        return shape

    def distribution(self, node: Node) -> Shape:
        """A subject, its mean and its variance. A number may stand for every entry's."""
        subject, mean, variance = node.args
        shape = self.of(subject)
        self.equate(shape[1], UNIT, node)
        if self.settled(mean) != SCALAR:
            self.same([subject, mean], node)
        if self.settled(variance) != SCALAR:
            self.equate(self.square(variance)[0], shape[0], node)
        return shape

    def derivative(self, value: Shape, variable: Node, where: Node) -> Shape:
        is_unit, by = self.solver.is_unit, self.settled(variable)
        if by == SCALAR:
            return value
        if not any(map(is_unit, value)):
            self.equate(value[1], UNIT, where)
        if all(map(is_unit, value)):
            return by[::-1] if UNIT in by and self.choices.maybe(ROW_GRADIENT) else by
        height = value[1] if is_unit(value[0]) else value[0]
        width = by[1] if by[0] == UNIT else by[0]
        is_jacobian = isinstance(variable, Transpose) or self.choices.maybe(ROW_GRADIENT)
        return (height, width) if is_jacobian else (width, height)

    def link_entries(self, whole: Node) -> None:
        """A vector x beside x_i has those entries, and X beside x_ij or vectors x_i has them."""
        arrays = {leaf.key: leaf for leaf in self.known if isinstance(leaf, Name) and not leaf.args}
        binders = [part for part in whole.walk() if isinstance(part, Binder)]
        for binder in binders:
            for part in binder.first.walk():
                if isinstance(part, Entry) and binder.index in part.args[1:3]:
                    side = self.of(part.first)[part.args.index(binder.index, 1) - 1]
                    self.solver.equate(side, sizes.length(binder.low, binder.high))
        for name in dict.fromkeys(whole.names):
            if (
                not name.args
                or len(name.args) > 2
                or not all(isinstance(i, Index) for i in name.args)
            ):
                continue
            width = max(self.settled(name), key=lambda size: size != UNIT)
            is_table = len(name.args) == 2 or width != UNIT
            array = arrays.get(name.text.upper() if is_table else name.text)
            array = array or (None if is_table else arrays.get(name.text.swapcase()))
            runs = [
                next((b for b in binders if b.index == i and name in b.first.names), None)
                for i in name.args
            ]
            if array and not (len(name.args) == 2 and width != UNIT):
                self.link(array, name, width, runs)

    def link(self, array: Node, name: Node, width: Size, runs: Sequence[Binder | None]) -> None:
        shape = self.of(array)
        is_by_column = width != UNIT and self.choices.maybe(
            f"the {name.text} are columns of {array.key}"
        )
        sides = shape[::-1] if is_by_column else shape
        wanted = [sizes.length(run.low, run.high) if run else None for run in runs] + [width]
        if all(
            size is None or self.solver.equate(side, size)
            for side, size in zip(sides, wanted, strict=False)
        ):
            first = runs[0].low if runs[0] else ONE
            if runs[0] or array.key not in self.entries:
                self.entries[array.key] = Entries(name.text, first, is_by_column)
            if name.text != array.key:
                self.guesses.add(f"how {array.key} is made of {name.key}")

    def assume_usual_sizes(self, whole: Node) -> None:
        """Settle what authors leave unsaid: R in QR is square, and n counts the rows."""
        names = {leaf.key: shape for leaf, shape in self.known.items() if isinstance(leaf, Name)}
        for key in sorted(names.keys() & set("RLDΛΣQUV")):
            is_open = len({*map(self.solver.value, names[key]), UNIT}) == 3
            if is_open and (key not in "QUV" or self.choices.rivalled(f"{key} is square")):
                self.solver.equate(*names[key])
        specials = [
            leaf for leaf in self.known if isinstance(leaf, Special) and leaf.text[0] != "0"
        ]
        designs = [names[key] for key in "XΦ" if key in names]
        tall = [
            shape for shape in (*designs, *names.values()) if self.solver.value(shape[0]) != UNIT
        ]
        loose = [
            self.known[leaf][0] for leaf in specials if self.is_loose(self.known[leaf][0], names)
        ]
        rows = tall[0][0] if tall else loose[0] if loose else UNIT
        for size in loose:
            if (
                self.choices.maybe("a bare I has as many rows as the design has columns")
                if designs
                else False
            ):
                self.solver.equate(size, designs[0][1])
            self.solver.equate(size, rows)
            self.guesses.add("the size of I")
        limits = {
            n.key for part in whole.walk() if isinstance(part, Binder) for n in part.high.names
        }
        letters = {name.key for name in whole.names} - names.keys()
        for size, usual in ((rows, "nNmT"), *((cols, "pkKd") for _, cols in designs)):
            for letter in sorted(letters & set(usual)):
                if (
                    not sizes.is_known(self.solver.value(size))
                    and self.solver.equate(size, size_of(Name(letter)))
                    and letter not in limits
                ):
                    self.guesses.add(f"what {letter} counts")

    def is_loose(self, size: Size, names: Mapping[str, Shape]) -> bool:
        size = self.solver.value(size)
        tied = {self.solver.value(side) for shape in names.values() for side in shape}
        return len(size) == 1 and not sizes.is_known(size) and size not in tied


def leaf_of(node: Node, symbols: SymbolTable) -> Node:
    """One node for all the names, or calls, that share a shape."""
    if isinstance(node, Call):
        return Name(node.text + "()").in_bold(node.bold)
    return node.with_args(*(Index("•") if symbols.is_index(part) else part for part in node.args))


def place_of(matrix: Node, row: int, column: int) -> Node:
    return Special(f"0 at {row}, {column}", matrix)


def flattened(node: Node) -> Iterator[Node]:
    for factor in node.args:
        yield from flattened(factor) if isinstance(factor, Mul) else [factor]


def _starts_transposed(node: Node) -> bool:
    return isinstance(node, Transpose) or (isinstance(node, Mul) and _starts_transposed(node.first))


def _uses(whole: Node, symbols: SymbolTable) -> tuple[set[Node], dict[Node, bool]]:
    """The leaves that must be numbers, and whether others look like arrays where they stand."""
    numbers: set[Node] = set()
    looks: dict[Node, bool] = {}
    for part in whole.walk():
        leaves = [leaf_of(a, symbols) if isinstance(a, Name | Call) else ZERO for a in part.args]
        match part:
            case Binder() | Special():
                limits = part.args[2:] if isinstance(part, Binder) else part.args
                numbers |= {leaf_of(name, symbols) for limit in limits for name in limit.names}
            case Div() | Builtin("sqrt" | "log" | "exp" | "sin" | "cos" | "tan"):
                numbers.add(leaves[-1])
            case Pow() if not is_capital(leaves[0].text):
                numbers.add(leaves[0])
            case Transpose() | Builtin("norm" | "trace" | "det"):
                looks[leaves[0]] = True
            case Beside():
                looks |= {
                    leaf: False
                    for leaf in leaves
                    if not is_capital(leaf.text) and leaf not in looks
                }
            case Mul():
                if not is_capital(leaves[0].text) and not _starts_transposed(part.second):
                    looks.setdefault(leaves[0], False)
                if isinstance(part.args[-2], Transpose) and leaves[-1].key not in (*SIZES, "λ"):
                    looks[leaves[-1]] = True
    return numbers, looks


def _options(whole: Node, symbols: SymbolTable) -> dict[Node, list[Kind]]:
    """The kinds that each leaf may have, likeliest first. A known matrix is never a number."""
    numbers, looks = _uses(whole, symbols)
    parts = (part for part in whole.walk() if isinstance(part, Call))
    options: dict[Node, list[Kind]] = {}
    for leaf in dict.fromkeys(leaf_of(part, symbols) for part in (*whole.names, *parts)):
        sense, array = symbols.sense(leaf), symbols.sense(leaf.in_bold()).kind
        rivals: list[Kind] = [] if array == "matrix" else ["row"]
        if leaf.args and is_capital(leaf.text):
            rivals.append("matrix")
        if sense.origin == "declared" and sense.kind == "number":
            options[leaf] = ["number"]
        elif sense.kind == "matrix" and symbols.is_array(leaf) and leaf.key not in SIZES:
            options[leaf] = ["matrix"]
        elif leaf in numbers or (leaf.text.startswith(("⟦", "[")) and leaf not in looks):
            options[leaf] = ["number"]
        elif sense.shape and symbols.is_array(leaf):
            options[leaf] = [sense.kind]
        elif leaf.bold:
            options[leaf] = [array, *rivals]
        elif symbols.is_array(leaf) or looks.get(
            leaf, sense.kind != "number" and "()" not in leaf.text
        ):
            options[leaf] = [array, "number", *rivals]
        else:
            options[leaf] = ["number", array]
    return options


def has_arrays(whole: Node, symbols: SymbolTable) -> bool:
    if whole.has(Transpose, Stack, Entry, Special):
        return True
    if any(isinstance(p, Builtin) and p.text in _OF_ARRAYS for p in whole.walk()):
        return True
    capitals = {name for name in whole.names if is_capital(name.key) and name.key not in SIZES}
    if any(name.bold for name in whole.names) or any(map(symbols.is_array, capitals)):
        return True
    if whole.has(Moment, Dot, Derivative) and any(
        symbols.is_array(n) and not n.args for n in whole.names
    ):
        return True
    # AB = BA must not be proved where the capitals may be matrices.
    plain = {name for name in capitals if not name.args and symbols.sense(name).kind == "matrix"}
    products = (p for p in whole.walk() if isinstance(p, Mul))
    is_inverted = any(
        isinstance(p, Pow) and p.second == Neg(ONE) and plain & {*p.names} for p in whole.walk()
    )
    return is_inverted or (
        symbols.has_matrices and any(len(plain & {*p.names}) > 1 for p in products)
    )


def infer(relations: Sequence[Node], symbols: SymbolTable, choices: Choices) -> Shapes:
    """The likeliest shapes under which every relation makes sense."""
    whole = Relation("", *relations)
    if not has_arrays(whole, symbols):
        return Shapes({}, symbols, choices)
    options = _options(whole, symbols)
    likeliest = {leaf: kinds[0] for leaf, kinds in options.items()}
    columns = [leaf for leaf, kinds in options.items() if kinds[0] == "vector" and "row" in kinds]
    if columns and choices.rivalled("the vectors are rows"):
        likeliest |= dict.fromkeys(columns, "row")
    open_leaves = [leaf for leaf, kinds in options.items() if kinds[1:]]
    changes = (
        dict(zip(some, kinds, strict=True))
        for count in range(len(open_leaves) + 1)
        for some in combinations(open_leaves, count)
        for kinds in product(*(options[leaf][1:] for leaf in some))
    )
    errors: list[Mismatch] = []
    for change in islice(changes, MAX_GUESSES):
        shapes = Shapes(likeliest | change, symbols, choices)
        try:
            for relation in relations:
                shapes.of(relation)
        except Mismatch as error:
            errors.append(error)
            continue
        doubtful = (
            leaf for leaf, kind in change.items() if kind != "number" or symbols.is_array(leaf)
        )
        shapes.guesses |= {f"the shape of {leaf.key}" for leaf in doubtful}
        shapes.link_entries(whole)
        shapes.assume_usual_sizes(whole)
        return shapes
    errors[0].is_declared &= len(errors) < MAX_GUESSES and not whole.has(Call)
    raise errors[0]
