"""Read the text of a formula. It is parsed, never evaluated."""

import ast
import operator
import re
from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

import sympy as sp

from derive.errors import DeriveError
from derive.kernel.terms import Term

MAX_LENGTH = 2_000
MAX_DEPTH = 40
MAX_POWER = 30
MAX_TERMS = 100  # in one column, multiplied out
MAX_EXPONENT = 100  # of ten, in a number

FUNCTIONS = {
    f.__name__: f
    for f in (sp.sin, sp.cos, sp.tan, sp.atan, sp.sinh, sp.cosh, sp.tanh, sp.exp, sp.log, sp.sqrt)
}
FUNCTIONS |= {
    "abs": sp.Abs,
    "ln": sp.log,
    "arctan": sp.atan,
    "log10": lambda e: sp.log(e) / sp.log(10),
}
EXTREMES = {"max": sp.Max, "min": sp.Min}
OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_WORD = re.compile(r"`[^`]+`|(?<![\w.])[^\W\d]\w*")
_SIGNS = {"^": "**", "−": "-"}


class ParsedFormula(NamedTuple):
    """An equation in plain symbols."""

    left: Term
    right: Term
    left_text: str
    right_text: str
    left_names: list[str]  # in order of first appearance
    right_names: list[str]
    spellings: dict[Term, str]  # of its names, numbers and calls, as they were typed

    def columns(self, parameters: list[str], hint: str) -> tuple[list[Term], Term]:
        """The term that each parameter multiplies, and the part of the right side that has none."""
        symbols = [*map(sp.Symbol, parameters)]
        columns = [self.right.diff(symbol) for symbol in symbols]
        pairs = [*zip(symbols, columns, strict=True)]
        bent = [str(p) for p, column in pairs if column.has(p)]
        if not bent:
            bent = [str(p) for p, column in pairs if column.has(*symbols)]
        if bent:
            raise DeriveError(f"the model is not linear in {' and '.join(bent)}{hint}")
        offset = self.right.xreplace(dict.fromkeys(symbols, sp.S.Zero))
        for part in (*columns, offset, self.left):
            _monomials(part)
        return columns, offset


def read(text: str, data: Collection[str] = ()) -> ParsedFormula:
    """A name in `data` is that column, even if it is also that of pi or of a function."""
    if len(text) > MAX_LENGTH:
        raise DeriveError(f"the model is longer than {MAX_LENGTH:,} characters")
    text = re.sub(r"(`[^`]+`)|\s+", lambda match: match[1] if match[1] else " ", text)
    masked = _masked(text)
    if "#" in masked or masked.count("=") > 1 or "~" in masked:
        raise DeriveError("write the model as 'a + b*x' or as 'y = a + b*x'")
    split = masked.find("=")
    texts = text[:split].strip() if split >= 0 else "y", text[split + 1 :].strip()
    left, right = (_Reader(side, data) for side in texts)
    sides = left.whole(), right.whole()
    return ParsedFormula(
        *sides, *texts, [*left.names], [*right.names], right.spellings | left.spellings
    )


def _masked(text: str) -> str:
    """Letter for letter, ASCII in which any name is one that Python reads, `lambda` included."""
    text = _WORD.sub(lambda match: "q" * len(match[0]), text)
    return text.encode("ascii", "replace").decode()


class _Reader:
    def __init__(self, text: str, data: Collection[str]) -> None:
        self.source = re.sub(r"`[^`]+`|[\^−]", lambda match: _SIGNS.get(match[0], match[0]), text)
        self.data = data
        self.names: dict[str, Term] = {}
        self.spellings: dict[Term, str] = {}

    def whole(self) -> Term:
        source = self.source
        try:
            tree = ast.parse(_masked(source), mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            near = source[max((getattr(error, "offset", 0) or len(source)) - 4, 0) :][:16]
            raise DeriveError(
                f"cannot read the model near {near!r}; write it like a + b*x^2 + c*sin(x)"
            ) from None
        return self.read(tree.body)

    def read(self, node: ast.expr, depth: int = 0) -> Term:
        if depth > MAX_DEPTH:
            raise DeriveError(f"the model is nested more than {MAX_DEPTH} deep")
        value = self._read(node, depth + 1)
        powers, numbers = value.atoms(sp.Pow), value.atoms(sp.Rational)
        if any(p.exp.is_number and abs(p.exp) > MAX_POWER for p in powers):
            raise self._refusal(node, f"has a power above {MAX_POWER}")
        if any(max(abs(n.p), n.q) > 10**MAX_EXPONENT for n in numbers):
            raise self._refusal(node, f"has a number of more than {MAX_EXPONENT} digits")
        if value.has(sp.zoo, sp.nan, sp.I) or (value.is_number and not value.is_real):
            raise self._refusal(node, "has no real value")
        if isinstance(node, ast.Name | ast.Constant) or (
            isinstance(node, ast.Call) and not value.is_Atom
        ):
            self.spellings.setdefault(value, self._text(node).replace("**", "^"))
        return value

    def _text(self, node: ast.expr) -> str:
        return self.source[node.col_offset : node.end_col_offset]

    def _refusal(self, node: ast.expr, cause: str) -> DeriveError:
        return DeriveError(f"{self._text(node)!r} in the model {cause}")

    def _read(self, node: ast.expr, depth: int) -> Term:
        text = self._text(node)
        match node:
            case ast.Constant() if re.fullmatch(r"[\d.]+([eE][-+]?\d{1,3})?", text):
                return sp.Rational(*Decimal(text).as_integer_ratio())
            case ast.Name() if text == "pi" and text not in self.data:
                return sp.pi
            case ast.Name() if text in FUNCTIONS and text not in self.data:
                raise self._refusal(node, f"is a function: write {text}(x)")
            case ast.Name() if _WORD.fullmatch(text):
                name = text.strip("`")
                return self.names.setdefault(name, sp.Symbol(name))
            case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, operand):
                return self.read(operand, depth) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(
                left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow() as op, right
            ):
                a, b = self.read(left, depth), self.read(right, depth)
                if isinstance(op, ast.Pow) and b.is_number and abs(b) > MAX_POWER:
                    raise self._refusal(node, f"has a power above {MAX_POWER}")
                return OPERATIONS[type(op)](a, b)
            case ast.Call(function, [argument], []) if self._text(function) in FUNCTIONS:
                return FUNCTIONS[self._text(function)](self.read(argument, depth))
            case ast.Call(function, [first, second], []) if self._text(function) in EXTREMES:
                parts = self.read(first, depth), self.read(second, depth)
                if any(part.is_extended_real is False for part in parts):
                    raise self._refusal(node, "has no real value")
                return EXTREMES[self._text(function)](*parts)
            case ast.Call():
                listed = ", ".join(sorted(FUNCTIONS))
                raise self._refusal(
                    node, f"is not one of {listed}, of one argument, or max or min of two"
                )
        raise self._refusal(node, "is not a usable number or name, or one of + - * / ^")


def _monomials(e: Term) -> set[Term]:
    """Its terms when multiplied out. Each pair of them is a sum that the kernel must handle."""
    parts = [*map(_monomials, e.args)]
    if e.is_Add:
        return _few(set().union(*parts))
    if e.is_Pow and e.exp.is_Integer:
        parts = [parts[0]] * abs(e.exp)
    elif not e.is_Mul:
        return {sp.S.One if e.is_Rational else e}
    products = {sp.S.One}
    for part in parts:
        products = _few({left * right for left in products for right in part})
    return {e} if e.is_Pow and e.exp < 0 else products


def _few(terms: set[Term]) -> set[Term]:
    if len(terms) > MAX_TERMS:
        raise DeriveError(f"a part of the model multiplies out to more than {MAX_TERMS} terms")
    return terms
