"""Spare the kernel the claims that plainly fail. A screen never proves or refutes anything."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from random import Random

from derive.kernel.terms import Term
from derive.notes.read.nodes import (
    TWO,
    Add,
    Binder,
    Builtin,
    Call,
    Derivative,
    Div,
    Dot,
    Index,
    Moment,
    Mul,
    Name,
    Neg,
    Node,
    Numeral,
    Pow,
    Unfolded,
)
from derive.refute import Counterexample
from derive.refute.exact import Evaluator
from derive.refute.numbers import Undefined, Unsupported

MAX_OPERATIONS = 50_000
STEP = 1e-3  # Of a central difference, whose error is then about STEP² of the largest value met.
TOLERANCE = 100 * STEP**2
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    name: getattr(math, name) for name in ("sqrt", "log", "exp", "sin", "cos", "tan")
} | {"abs": abs}
Datum = tuple[str, tuple[object, ...]]


class NoValue(Exception):
    """The screen cannot evaluate this, so the kernel must be asked."""


@lru_cache(maxsize=1 << 12)
def _drawn(datum: Datum) -> float:
    return Random(repr(datum)).uniform(0.5, 2)


class Floats:
    """Evaluates a tree of numbers on arbitrary data."""

    def __init__(self, tree: Node) -> None:
        limits = (p for part in tree.walk() if isinstance(part, Binder) for p in part.args[2:4])
        self.sizes = {"n", "N"} | {name.text for limit in limits for name in limit.names}
        self.indexed = {name.text for name in tree.names if name.has(Index)}
        self.shifts: Counter[Datum] = Counter()
        self.known: dict[Node, float] = {}
        self.largest, self.operations = 0.0, 0

    def plainly_differ(self, equation: Node) -> bool:
        """Whether the sides of an equation are far apart on these data."""
        self.operations = 0
        self.shifts.clear()
        try:
            lhs, rhs = (self(side, {}) for side in equation.args)
        except (NoValue, ArithmeticError, ValueError):  # The last is for a negative radicand.
            return False
        return abs(lhs - rhs) > TOLERANCE * self.largest

    def datum(self, name: Node, indices: Mapping[str, int]) -> Datum:
        def subscript(part: Node) -> object:
            is_position = name.text in self.indexed and all(
                n.text in self.sizes for n in part.names
            )
            return round(self(part, indices)) if is_position or part.has(Index) else part.key

        return name.text, tuple(map(subscript, name.args))

    def __call__(self, node: Node, indices: Mapping[str, int]) -> float:
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise NoValue
        if isinstance(node, Unfolded | Binder) and not self.shifts and not _loose(node):
            if node not in self.known:
                self.known[node] = self.value(node, indices)
            return self.known[node]
        value = self.value(node, indices)
        self.largest = max(self.largest, abs(value))
        return value

    def value(self, node: Node, at: Mapping[str, int]) -> float:
        match node:
            case Numeral(digits):
                return float(digits)
            case Index(letter):
                return at.get(letter, 2)
            case Name("π"):
                return math.pi
            case Name(text) if text in self.sizes:
                return 3
            case Name():
                datum = self.datum(node, at)
                return _drawn(datum) + STEP * self.shifts[datum]
            case Call(text):
                return _drawn((text, ())) + math.sin(
                    sum((k + 1) * self(a, at) for k, a in enumerate(node.args))
                )
            case Unfolded(_, body):
                return self(body, at)
            case Add():
                return sum(self(term, at) for term in node.args)
            case Neg(inner):
                return -self(inner, at)
            case Mul() | Dot():
                return math.prod(self(factor, at) for factor in node.args)
            case Div(top, bottom):
                return self(top, at) / self(bottom, at)
            case Pow(base, exponent):
                return math.pow(self(base, at), self(exponent, at))
            case Builtin(function, inner) if function in _FUNCTIONS:
                return _FUNCTIONS[function](self(inner, at))
            case Binder("sum" | "product", body, index):
                low, high = (round(self(limit, at)) for limit in node.args[2:4])
                values = (self(body, {**at, index.text: k}) for k in range(low, high + 1))
                return sum(values) if node.text == "sum" else math.prod(values)
            case Derivative(operand, Name() as variable) if len(node.args) == 2:
                return self.slope(operand, variable, at)
            case Derivative(operand, Pow(Name() as root, exponent)) if (
                len(node.args) == 2 and exponent == TWO
            ):
                return self.slope(operand, root, at) / (2 * self(root, at))
        raise NoValue

    def slope(self, operand: Node, variable: Node, at: Mapping[str, int]) -> float:
        datum, before, values = self.datum(variable, at), self.shifts.copy(), []
        for shift in (1, -1):
            self.shifts[datum] = before[datum] + shift
            values.append(self(operand, at))
        self.shifts = before
        return (values[0] - values[1]) / (2 * STEP)


@lru_cache(maxsize=1 << 12)
def _loose(node: Node) -> frozenset[Node]:
    """The indices on which a tree depends."""
    inner = (
        frozenset([node]) if isinstance(node, Index) else frozenset().union(*map(_loose, node.args))
    )
    return inner - {node.index} if isinstance(node, Binder) else inner


def has_stray_name(equation: Node, *facts: Node) -> bool:
    """Whether a name stands only once in an equation and its facts, so that nothing cancels it."""
    if equation.has(Derivative, Moment):
        return False
    counts = Counter(name.text.lower() for tree in (equation, *facts) for name in tree.names)
    return any(
        counts[name.text.lower()] == 1 and name.text not in "nNpkKdmT" for name in equation.names
    )


def fails_on(example: Counterexample, claim: Term) -> bool:
    """Whether a claim is false on the data that refute another."""

    def cell(variable: Term, indices: tuple[Term, ...]) -> Term:
        if (variable, indices) not in example.cells:
            raise Undefined
        return example.cells[variable, indices]

    try:
        return not example.distribution and not Evaluator(cell).holds(claim)
    except (Undefined, Unsupported):
        return False
