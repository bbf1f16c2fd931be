"""Read a model's text into a Problem. The text is parsed, never evaluated."""

import ast
import operator
import re
from collections.abc import Sequence
from decimal import Decimal

import sympy as sp

from derive.errors import DeriveError
from derive.kernel.terms import Term
from derive.models.independence import require_independent
from derive.models.problem import Problem, hatted
from derive.proofs.symbols import i

MAX_LENGTH = 2_000
MAX_DEPTH = 40
MAX_PARAMETERS = 20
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
OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")
USUAL_VARIABLE = re.compile(r"[tuvxyzTX]_?\d*")
RESERVED = {"N": "the number of points", "i": "the index of a point", "L": "the loss"}


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.names: dict[str, Term] = {}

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
        return value

    def _refusal(self, node: ast.expr, cause: str) -> DeriveError:
        return DeriveError(f"{ast.get_source_segment(self.source, node)!r} in the model {cause}")

    def _read(self, node: ast.expr, depth: int) -> Term:
        match node:
            case ast.Constant() if re.fullmatch(
                r"[\d.]+([eE][-+]?\d{1,3})?",
                digits := ast.get_source_segment(self.source, node) or "",
            ):
                return sp.Rational(*Decimal(digits).as_integer_ratio())
            case ast.Name("pi"):
                return sp.pi
            case ast.Name(name) if name in FUNCTIONS:
                raise self._refusal(node, f"is a function: write {name}(x)")
            case ast.Name(name) if NAME.fullmatch(name):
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
            case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
                return FUNCTIONS[name](self.read(argument, depth))
            case ast.Call():
                raise self._refusal(
                    node, f"is not one of {', '.join(sorted(FUNCTIONS))}, of one argument"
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


def _expression(source: str) -> tuple[Term, dict[str, Term]]:
    try:
        tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        near = source[max((getattr(error, "offset", 0) or len(source)) - 4, 0) :][:16]
        raise DeriveError(
            f"cannot read the model near {near!r}; write it like a + b*x^2 + c*sin(x)"
        ) from None
    reader = _Reader(source)
    return reader.read(tree.body), reader.names


def parse(text: str, variables: Sequence[str] | None, weighted: bool, ridge: bool) -> Problem:
    if len(text) > MAX_LENGTH:
        raise DeriveError(f"the model is longer than {MAX_LENGTH:,} characters")
    left, equals, right = " ".join(text.split()).rpartition("=")
    response = left.strip() if equals else "y"
    if not NAME.fullmatch(response) or "#" in right:
        raise DeriveError("write the model as 'a + b*x' or as 'y = a + b*x'")
    formula, names = _expression(right.strip().replace("^", "**").replace("−", "-"))
    taken = {response: "the response"} | RESERVED | ({"w": "the weights"} if weighted else {})
    if clash := next((n for n in [*names, *RESERVED.keys() & {response}] if n in taken), None):
        raise DeriveError(f"{clash} stands for {taken[clash]}: choose another name in the model")
    if len({*names, *map(hatted, names)}) < 2 * len(names):
        raise DeriveError("two names in the model would be typeset alike, as a1 and a_1 are")
    if missing := [name for name in variables or () if name not in names]:
        raise DeriveError(f"the variable {missing[0]} does not occur in the model")
    chosen = list(
        dict.fromkeys(variables or sorted(filter(USUAL_VARIABLE.fullmatch, names), key=_natural))
    )
    parameters = tuple(symbol for name, symbol in names.items() if name not in chosen)
    hint = (
        ""
        if variables
        else f" (taking {', '.join(chosen) or 'nothing'} as data; or name the variables)"
    )
    if not 0 < len(parameters) <= MAX_PARAMETERS:
        raise DeriveError(
            f"the model has {len(parameters)} parameters, not 1 to {MAX_PARAMETERS}{hint}"
        )

    columns = [formula.diff(parameter) for parameter in parameters]
    if bent := [str(p) for p, c in zip(parameters, columns, strict=True) if c.has(p)] or [
        str(p) for p, c in zip(parameters, columns, strict=True) if c.has(*parameters)
    ]:
        raise DeriveError(f"the model is not linear in {' and '.join(bent)}{hint}")
    offset = formula.xreplace(dict.fromkeys(parameters, sp.S.Zero))
    if not variables and (doubtful := sorted(map(str, offset.free_symbols - {sp.Symbol("x")}))):
        raise DeriveError(f"{doubtful[0]} could be a parameter or data: name the variables")
    for part in (*columns, offset):
        _monomials(part)
    require_independent(parameters, columns, [names[name] for name in chosen])
    bases = tuple(sp.IndexedBase(name) for name in chosen)
    data = {names[base.name]: base[i] for base in bases}
    return Problem(
        f"{response} = {right.strip()}",
        parameters,
        bases,
        tuple(c.xreplace(data) for c in columns),
        sp.IndexedBase(response)[i],
        offset.xreplace(data),
        weighted,
        ridge,
    )


def _natural(name: str) -> tuple[str, int]:
    return name[0], int(name[1:].lstrip("_") or 0)
