"""Lean terms as trees, and their text. A bound variable is a number, so none can be captured."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import TypeAlias, final

Sort: TypeAlias = "str | tuple[Tree, Tree]"  # A type's name, or a matrix's shape.
REAL, WHOLE, OUTCOME, PROP = "𝔽", "Int", "Ω", "Prop"


@final
@dataclass(frozen=True)
class Tree:
    """An operator or a function of the prelude, applied to arguments. Or one of these:

    `name` is a variable or a definition, with its arguments. `number` is a natural number. `fun`
    binds a variable of its own sort, `bound` is that variable, and `local` stands for it while the
    body is being worked on; its arguments are the ends of its range.
    """

    op: str
    args: tuple["Tree", ...] = ()
    sort: Sort = REAL
    name: str = ""
    number: int = 0
    hint: str = field(default="", compare=False)  # What to call a bound variable.

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args, self.sort, self.name, self.number))

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return text(self)

    @cached_property
    def locals(self) -> frozenset["Tree"]:
        own = frozenset([self] if self.op == "local" else [])
        return own.union(*(arg.locals for arg in self.args))

    @cached_property
    def reach(self) -> int:
        """How many of the binders around it it refers to."""
        inner = max((arg.reach for arg in self.args), default=0)
        if self.op == "bound":
            return self.number + 1
        return max(inner - 1, 0) if self.op == "fun" else inner

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.sort, tuple)

    @property
    def shape(self) -> tuple["Tree", "Tree"]:
        assert isinstance(self.sort, tuple)
        return self.sort

    @property
    def T(self) -> "Tree":
        return Tree("ᵀ", (self,), self.shape[::-1])

    def __add__(self, other: "Tree") -> "Tree":
        return Tree("+", (self, other), self.sort)

    def __sub__(self, other: "Tree") -> "Tree":
        return Tree("-", (self, other), self.sort)

    def __neg__(self) -> "Tree":
        return -ONE * self if self.is_matrix else Tree("neg", (self,), self.sort)

    def __mul__(self, other: "Tree") -> "Tree":
        if self.is_matrix:
            return Tree("*", (self, other), (self.shape[0], other.shape[1]))
        return Tree("•" if other.is_matrix else "*", (self, other), other.sort)

    def __truediv__(self, other: "Tree") -> "Tree":
        return Tree("/", (self, other))

    def __pow__(self, exponent: int) -> "Tree":
        return Tree("^", (self,), self.sort, number=exponent)

    def parts(self) -> Iterator["Tree"]:
        yield self
        for arg in self.args:
            yield from arg.parts()


def number(value: int, sort: Sort = REAL) -> Tree:
    return Tree("number", (), sort, number=value) if value >= 0 else -number(-value, sort)


ZERO, ONE, FIRST = number(0), number(1), number(1, WHOLE)


def call(op: str, *args: Tree, sort: Sort = REAL) -> Tree:
    return Tree(op, args, sort)


def relation(left: Tree, op: str, right: Tree) -> Tree:
    return Tree(op, (left, right), PROP)


def identity(size: Tree) -> Tree:
    return call("I", size, sort=(size, size))


def zero(sort: Sort) -> Tree:
    return call("zeros", *sort, sort=sort) if isinstance(sort, tuple) else number(0, sort)


def multiplied(factors: list[Tree]) -> Tree:
    return reduce(Tree.__mul__, factors) if factors else ONE


def local(sort: Sort, around: list[Tree], *ends: Tree) -> Tree:
    """A variable that none of these terms has. Equal terms get the same one."""
    depth = max((v.number for tree in (*around, *ends) for v in tree.locals), default=0) + 1
    return Tree("local", ends, sort, f"v'{depth}", depth)


def bind(variable: Tree, body: Tree, hint: str = "") -> Tree:
    def closed(tree: Tree, depth: int) -> Tree:
        if tree == variable:
            return Tree("bound", (), variable.sort, number=depth)
        inner = depth + 1 if tree.op == "fun" else depth
        has_it = variable in tree.locals
        return replace(tree, args=tuple(closed(a, inner) for a in tree.args)) if has_it else tree

    return Tree("fun", (closed(body, 0),), variable.sort, hint=hint)


def applied(function: Tree, *values: Tree) -> Tree:
    def opened(tree: Tree, depth: int, value: Tree) -> Tree:
        if tree.reach <= depth:
            return tree
        inner = depth + 1 if tree.op == "fun" else depth
        args = tuple(opened(arg, inner, value) for arg in tree.args)
        return value if tree.op == "bound" else replace(tree, args=args)

    return reduce(lambda f, value: opened(f.args[0], 0, value), values, function)


# How tightly each operator binds, and how tightly it needs its two operands to.
INFIX = {
    "∧": (35, 36, 35),
    **dict.fromkeys("=≠<≤>≥", (50, 51, 51)),
    **dict.fromkeys("+-", (65, 65, 66)),
    **dict.fromkeys("*/", (70, 70, 71)),
    "•": (73, 74, 74),
}
CALL, ATOM = 1000, 1024
NEEDS_FIELD = ("δ", "I", "zeros", "ones", "unit")  # Their arguments do not tell Lean which it is.
Abbreviations: TypeAlias = Callable[[Tree], str | None]


def _in_full(tree: Tree) -> None:
    return None


def type_text(sort: Sort) -> str:
    if isinstance(sort, str):
        return sort
    return " ".join(["Mat 𝔽", *(_LeanPrinter(_in_full, ()).text(size, ATOM) for size in sort)])


def text(
    tree: Tree, level: int = 0, short: Abbreviations = _in_full, is_typed: bool = False
) -> str:
    """In brackets if it binds less tightly than `level`. Its type is given unless it `is_typed`."""
    printer = _LeanPrinter(short, ())
    return (printer.text if is_typed else printer.typed)(tree, level)


def _has_type(tree: Tree) -> bool:
    """Lean would take arithmetic on numerals alone for arithmetic on natural numbers."""
    if tree.op in ("+", "-", "*", "/", "neg"):
        return any(map(_has_type, tree.args))
    return _has_type(tree.args[0]) if tree.op in ("^", "power") else tree.op != "number"


@dataclass(frozen=True)
class _LeanPrinter:
    short: Abbreviations
    bound: tuple[str, ...]

    def typed(self, tree: Tree, level: int) -> str:
        if _has_type(tree) or self.short(tree):
            return self.text(tree, level)
        return f"({self.text(tree, 0)} : {type_text(tree.sort)})"

    def text(self, tree: Tree, level: int) -> str:
        if written := self.short(tree):
            binding = CALL if " " in written and written[0] != "⟪" else ATOM
        else:
            written, binding = self._written(tree)
        return written if binding >= level else f"({written})"

    def _body(self, function: Tree, level: int = 0, *beside: Tree) -> tuple[str, str]:
        """Its variable takes no name from what is written in its scope: in it, or `beside` it."""
        parts = (part for tree in (function, *beside) for part in tree.parts())
        name, taken = function.hint or "k", {*self.bound, *(part.name for part in parts)}
        while name in taken:
            name += "'"
        return name, _LeanPrinter(self.short, (name, *self.bound)).typed(function.args[0], level)

    def _written(self, tree: Tree) -> tuple[str, int]:
        op, args, show = tree.op, tree.args, self.text
        match op:
            case "number":
                return str(tree.number), ATOM
            case "local":
                return tree.name, ATOM
            case "bound":
                return self.bound[tree.number], ATOM
            case "π":
                return "(π : 𝔽)", ATOM
            case "cast":
                whole, is_variable = show(args[0], 0), args[0].op in ("name", "local", "bound")
                return f"({whole} : 𝔽)" if is_variable else f"(({whole} : Int) : 𝔽)", ATOM
            case "neg":
                return f"-{show(args[0], 80)}", 75
            case "^":
                return f"{show(args[0], CALL)} ^ {tree.number}", 80
            case "power":
                return f"{show(args[0], CALL)} ^ ({show(args[1], 0)} : Int)", 80
            case "ᵀ":
                return f"{show(args[0], ATOM)}ᵀ", ATOM
            case "list":
                return f"[{', '.join(self.typed(arg, 0) for arg in args)}]", ATOM
            case "fun":
                name, body = self._body(tree)
                return f"fun {name} : {type_text(tree.sort)} => {body}", 0
            case "∀":
                *ends, function = args
                name, body = self._body(function, 25, *ends)
                first, last = (show(end, 51) for end in ends) if ends else ("", "")
                within = f"{first} ≤ {name} ∧ {name} ≤ {last} → " if ends else ""
                return f"∀ {name} : {type_text(function.sort)}, {within}{body}", 25
            case "sum" | "product":
                (name, body), sign = self._body(args[2], 67), "∑" if op == "sum" else "∏"
                return f"{sign} {name} in {show(args[0], ATOM)}..{show(args[1], ATOM)}, {body}", 60
            case "Cov" | "Mat.Cov" if args[0] == args[1]:
                return f"{op.replace('Cov', 'Var')} {show(args[0], ATOM)}", CALL
        if op in INFIX:
            binding, left, right = INFIX[op]
            needs_type = op == "•" or (tree.sort == PROP and not _has_type(args[1]))
            first = self.typed(args[0], left) if needs_type else show(args[0], left)
            return f"{first} {op} {show(args[1], right)}", binding
        head = tree.name or (f"{op} 𝔽" if op in NEEDS_FIELD else op)
        shown = (show(a, ATOM) if a.sort == WHOLE else self.typed(a, ATOM) for a in args)
        return " ".join([head, *shown]), CALL if args else ATOM


def substituted(tree: Tree, values: Mapping[Tree, Tree]) -> Tree:
    """With other terms in place of some locals."""
    if tree in values or tree.locals.isdisjoint(values):
        return values.get(tree, tree)
    return replace(tree, args=tuple(substituted(arg, values) for arg in tree.args))
