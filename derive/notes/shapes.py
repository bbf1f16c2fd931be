"""Work out which names are numbers, vectors and matrices, and the most general sizes that fit."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, count, islice, pairwise

from derive.notes.read.tokens import Unreadable
from derive.notes.readings import Reading
from derive.notes.scope import Scope, family
from derive.notes.syntax import BAR, ONE, SIZES, ZERO, Tree, name, node

MAX_GUESSES = 64
Size = Tree | int  # As the notes write it, or an unknown's serial number.
Shape = tuple[Size, Size]
SCALAR: Shape = (ONE, ONE)
ARRAY_OPS = (
    "transpose",
    "norm",
    "trace",
    "det",
    "matrix",
    "rows",
    "entry",
    "identity",
    "ones",
    "zeros",
)
_USUALLY_SCALAR = re.compile(
    r"[λσηταγκρπnmpkNs]\W*(_.*)?|[^\W\d_]{2,}.*|.*_.*•.*|[A-Z]_[xyXY]+|.\u0304"
)
_SCALAR_ARGUMENTS = ("sqrt", "log", "exp", "sin", "cos")


class Mismatch(Unreadable):
    """Shapes that do not fit. It `is_certain` if no sizes that the notes allow would fit."""

    def __init__(self, message: str, shapes: dict[str, tuple[int, int]], is_forced: bool) -> None:
        super().__init__(message)
        self.shapes, self.is_forced, self.is_certain = shapes, is_forced, False


def leaves(*trees: Tree) -> Iterator[Tree]:
    for tree in trees:
        yield from tree.names()


def _is_capital(key: str) -> bool:
    return key[0].isupper()


class Shapes:
    """The shapes in some relations, for one guess at which names are arrays."""

    def __init__(self, arrays: frozenset[str], scope: Scope, reading: Reading) -> None:
        self.arrays, self.scope, self.reading = arrays, scope, reading
        self.known: dict[str, Shape] = {}
        self.parents: dict[Size, Size] = {}
        self.apart: list[tuple[Size, Size]] = []
        self.serials = count()
        self.is_row_gradient = False

    def find(self, size: Size) -> Size:
        while size in self.parents:
            size = self.parents[size]
        return size

    def settled(self, key: str) -> Shape:
        rows, cols = self.known.get(key, SCALAR)
        return self.find(rows), self.find(cols)

    def unify(self, first: Size, second: Size) -> None:
        a, b = sorted((self.find(first), self.find(second)), key=lambda s: isinstance(s, Tree))
        if a == b:
            return
        is_apart = any({self.find(x), self.find(y)} == {a, b} for x, y in self.apart)
        if is_apart or isinstance(a, Tree):
            are_numbers = all(isinstance(s, Tree) and s.op == "number" for s in (a, b))
            raise self.mismatch(a, b, is_apart or are_numbers or ONE in (a, b))
        self.parents[a] = b

    def mismatch(self, a: Size, b: Size, is_forced: bool) -> Mismatch:
        """Give every size a number of its own, as an example in which the step fails."""
        numbers: dict[Size, int] = {}

        def example(size: Size) -> int:
            if isinstance(size := self.find(size), Tree) and size.op == "number":
                return int(float(size.text))
            return numbers.setdefault(size, {0: 3, 1: 2}.get(len(numbers), len(numbers) + 2))

        shapes = {
            key: (example(r), example(c)) for key, (r, c) in self.known.items() if key[0] != "#"
        }
        sizes = f"a size of {example(a)} meets a size of {example(b)}"
        return Mismatch(f"the shapes do not match: {sizes}", shapes, is_forced)

    def same(self, *trees: Tree) -> Shape:
        """The shape that some terms share. A plain 0 fits any."""
        first, *rest = [self.of(tree) for tree in trees if tree != ZERO] or [SCALAR]
        for shape in rest:
            self.unify(first[0], shape[0])
            self.unify(first[1], shape[1])
        return first

    def sum(self, terms: Sequence[Tree]) -> Shape:
        try:
            return self.same(*terms)
        except Mismatch as error:  # y - ȳ and 1 - H are loose ways to write y - ȳ1 and I - H.
            unsigned = (term.args[0] if term.op == "neg" else term for term in terms)
            error.is_forced &= not any(term == ONE or BAR in term.text for term in unsigned)
            raise

    def leaf(self, key: str) -> Shape:
        if key not in self.arrays:
            return SCALAR
        if key not in self.known:
            rows = next(self.serials)
            cols: Size = next(self.serials) if _is_capital(key) else ONE
            shape = self.known[key] = self.scope.shapes.get(key, (rows, cols))
            is_design = key in "XΦ" and not self.scope.mentions("square")
            if key in self.scope.shapes or is_design:
                self.apart += [shape, (shape[1], ONE)][: 1 + (key not in self.scope.columns)]
            elif key == "Y" and self.reading.maybe("Y is a column", True):
                self.unify(cols, ONE)
            if cols == ONE or key in self.scope.arrays:
                self.apart.append((shape[0], ONE))
        return self.known[key]

    def assume_usual_sizes(self, names: set[str]) -> None:
        """Settle what authors leave unsaid: R in QR is square, and n counts the rows."""
        for key in sorted(self.known.keys() & set("RLDΛΣQUV") - self.scope.shapes.keys()):
            rows, cols = self.settled(key)
            if len({rows, cols, ONE}) == 3:
                is_doubtful = not self.scope.mentions("square")
                if key not in "QUV" or self.reading.maybe(f"{key} is square", is_doubtful):
                    self.prefer(rows, cols)
        ones = [self.known[key][0] for key in self.known if key.startswith("#ones")]
        design = [self.known[key] for key in "XΦ" if key in self.known]
        rows, *_ = [*ones, *(shape[0] for shape in [*design, *self.known.values()]), ONE]
        for other in ones:
            self.prefer(rows, other)
        for size, letters in ((rows, "nNmT"), *((cols, "pkKd") for _, cols in design)):
            for letter in sorted(names & {*letters} - self.arrays):
                self.prefer(size, name(letter))

    def prefer(self, first: Size, second: Size) -> None:
        with suppress(Mismatch):
            self.unify(first, second)

    def is_one(self, size: Size) -> bool:
        return self.find(size) == ONE

    def product(self, factors: Sequence[Shape]) -> Shape:
        """A row times a column is a number, which may stand anywhere in the product."""
        runs: list[Shape] = []
        for rows, cols in factors:
            if runs and not self.is_one(rows):
                (rows, inner), outer = runs.pop(), rows
                self.unify(inner, outer)
            if not (self.is_one(rows) and self.is_one(cols)):
                runs.append((rows, cols))
        for left, right in pairwise(runs):
            self.unify(left[1], right[0])
        return (runs[0][0], runs[-1][1]) if runs else SCALAR

    def blocks(self, rows: Sequence[Tree]) -> Shape:
        grid = [[self.block(entry) for entry in row.args] for row in rows]
        for line in grid:
            for shape, above in zip(line, grid[0], strict=True):
                self.unify(shape[0], line[0][0])
                self.unify(shape[1], above[1])
        return self.total([line[0][0] for line in grid]), self.total([s[1] for s in grid[0]])

    def block(self, entry: Tree) -> Shape:
        return (next(self.serials), next(self.serials)) if entry == ZERO else self.of(entry)

    def total(self, sizes: list[Size]) -> Size:
        found = [self.find(size) for size in sizes]
        if all(isinstance(size, Tree) and size.op == "number" for size in found):
            return Tree("number", (), str(sum(int(s.text) for s in found if isinstance(s, Tree))))
        return found[0] if len(found) == 1 else next(self.serials)

    def of(self, tree: Tree) -> Shape:
        op, args = tree.op, tree.args
        match op:
            case "name":
                return self.leaf(family(tree))
            case "number" | "index":
                return SCALAR
            case "identity" | "ones" | "zeros":
                rows = args[0] if args else next(self.serials)
                cols = args[1] if args[1:] else next(self.serials)
                cols = rows if op == "identity" else cols if args[1:] or op == "zeros" else ONE
                return self.known.setdefault(tree.text, (rows, cols))
            case "named" | "neg" | "sum":
                self.same(ONE, *args[1:])
                return self.of(args[0])
            case "add":
                return self.sum(args)
            case "mul":
                return self.product([self.of(factor) for factor in flattened(tree)])
            case "dot":
                left, right = map(self.of, args)
                if all(self.is_one(cols) and not self.is_one(rows) for rows, cols in (left, right)):
                    left = left[::-1]
                return self.product([left, right])
            case "div":
                self.same(args[1], ONE)
                return self.of(args[0])
            case "transpose":
                return self.of(args[0])[::-1]
            case "tuple":
                shape = self.of(args[0])
                return shape[::-1] if self.reading.maybe("(a, b) is a column") else shape
            case "pow" | "trace" | "det":
                shape = self.of(args[0])
                self.unify(*shape)
                self.same(ONE, *args[1:])
                return shape if op == "pow" else SCALAR
            case "matrix":
                return self.blocks(args)
            case "rows":
                return args[3], self.blocks(args[:1])[1]
            case "entry":
                rows, cols = self.of(args[0])
                self.unify(cols, ONE if len(args) == 2 else cols)
                self.known["#" + tree.key] = rows, cols
                return SCALAR
            case "diff":
                shape = self.of(args[0])
                for variable in map(self.of, args[1:]):
                    shape = self.derivative(shape, variable)
                return shape
            case "abs" | "norm":
                self.of(args[0])
                return SCALAR
        self.same(ONE, *args)
        return SCALAR

    def derivative(self, value: Shape, variable: Shape) -> Shape:
        if all(map(self.is_one, variable)):
            return value
        if not self.is_one(value[1]) and not self.is_one(value[0]):
            self.unify(value[0], ONE)
            self.unify(value[1], ONE)
        self.is_row_gradient = self.reading.maybe("a gradient is a row")
        if not all(map(self.is_one, value)):
            variable = variable[self.is_one(variable[0])], value[self.is_one(value[0])]
        return variable[::-1] if self.is_row_gradient else variable


def flattened(product: Tree) -> Iterator[Tree]:
    for factor in product.args:
        yield from flattened(factor) if factor.op == "mul" else [factor]


def _starts_transposed(tree: Tree) -> bool:
    return tree.op == "transpose" or (tree.op == "mul" and _starts_transposed(tree.args[0]))


def _guess(whole: Tree, scope: Scope) -> tuple[set[str], set[str], list[str]]:
    """The names that are surely arrays, those that are likely to be, and those that may flip."""
    keys = dict.fromkeys(family(leaf) for leaf in whole.names())
    sure = {family(leaf) for leaf in whole.names() if leaf.bold}
    sure |= {key for key in keys if key in scope.arrays or scope.shapes.get(key, SCALAR) != SCALAR}
    likely = {key for key in keys if not _USUALLY_SCALAR.fullmatch(key)}
    scalars = {key for key in keys if scope.shapes.get(key) == SCALAR}
    for part in whole.walk():
        names = [family(arg) if arg.op == "name" else "" for arg in part.args]
        if part.op in ("sum", "product", "rows", "identity", "ones", "zeros"):
            limits = part.args[2:] if len(part.args) == 4 else part.args
            scalars |= {family(leaf) for leaf in leaves(*limits)}
        elif part.op in _SCALAR_ARGUMENTS or part.op == "div":
            scalars.add(names[-1])
        elif part.op == "pow" and not _is_capital(names[0] or "A"):
            scalars.add(names[0])
        elif part.op == "row":
            likely -= {key for key in names if key and not _is_capital(key)}
        elif part.op == "mul" and len(names) > 1:
            if names[0] and not _is_capital(names[0]) and not _starts_transposed(part.args[1]):
                likely.discard(names[0])
            if part.args[-2].op == "transpose" and names[-1] not in ("", *SIZES, "λ"):
                likely.add(names[-1])
    sure -= scalars
    return sure, likely - scalars, [key for key in keys if key not in sure | scalars]


def infer(relations: Sequence[Tree], scope: Scope, reading: Reading) -> Shapes:
    """The likeliest shapes under which every relation makes sense."""
    whole = node("", *relations)
    keys = {family(leaf) for leaf in whole.names()}
    capitals = {key for key in keys if _is_capital(key) and len(key) == 1 and key not in SIZES}
    is_marked = whole.has(*ARRAY_OPS) or any(leaf.bold for leaf in whole.names())
    is_known = bool(capitals & {*scope.arrays, *scope.shapes})
    if not is_marked and not is_known:
        is_inverted = any(part.op == "pow" and part.args[1].op == "neg" for part in whole.walk())
        is_suggested = capitals and (is_inverted or scope.mentions("matrices"))
        if not is_suggested or reading.maybe("the capitals are numbers", True):
            return Shapes(frozenset(), scope, reading)
    sure, likely, flexible = _guess(whole, scope)
    flips = (set(some) for k in range(len(flexible) + 1) for some in combinations(flexible, k))
    errors: list[Mismatch] = []
    for flipped in islice(flips, MAX_GUESSES):
        shapes = Shapes(frozenset(sure | (likely ^ flipped)), scope, reading)
        try:
            for relation in relations:
                shapes.same(*relation.args)
        except Mismatch as error:
            errors.append(error)
        else:
            shapes.assume_usual_sizes(keys)
            return shapes
    is_exhausted = len(errors) < MAX_GUESSES and not whole.has("call")
    errors[0].is_certain = errors[0].is_forced and is_exhausted and any(map(_is_capital, sure))
    raise errors[0]
