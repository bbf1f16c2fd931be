"""Parse what acts on the factors after it: sums, derivatives and named functions."""

import re
from typing import TYPE_CHECKING

from derive.notes.read.tokens import Token, Unreadable, spell, split
from derive.notes.syntax import BLANK, HOLE, TWO, Tree, is_size, name, node

if TYPE_CHECKING:
    from derive.notes.parser import Parser

FUNCTIONS = {"log": "log", "ln": "log", "exp": "exp", "sin": "sin", "cos": "cos", "det": "det"}
FUNCTIONS |= {"tr": "trace", "Tr": "trace", "trace": "trace"}


def is_letter(text: str) -> bool:
    return len(text) == 1 and text.isalpha()


def word(token: Token) -> str:
    """The operator or word that a token spells, as \\log and \\mathrm{log} both do."""
    is_word = token.text in (r"\mathrm", r"\text")
    return spell(token.args[0]).strip() if is_word else token.text.removeprefix("\\")


def read(parser: "Parser") -> Tree | None:
    """The operator that comes next, with its operand, if one does."""
    token = parser.ahead()
    if token.text in ("∑", "∏"):
        return _big_operator(parser)
    if token.text == "∇" or (token.text, parser.ahead(1).text) == ("∂", "_"):
        return _gradient(parser)
    if token.text == r"\frac" and (derivative := _derivative(parser)):
        return derivative
    if token.text == "∂" and "/" in (texts := [t.text for t in parser.rest[:-12:-1]]):
        return _slashed_derivative(parser, texts.index("/"))
    if word(token) in FUNCTIONS and len(token.text) > 1:
        return _function(parser)
    return None


def _function(parser: "Parser") -> Tree:
    op = FUNCTIONS[word(parser.rest.pop())]
    power = parser.accept("^")
    if parser.ahead().text in ("(", "["):
        tree = parser.scripts(node(op, *parser.bracket()[:1]))
        if op == "log" and tree.op == "pow":
            raise Unreadable("log(…)^k may be a power of the logarithm or of its argument")
    else:
        factors = [parser.scripts(parser.atom())]
        while is_letter(parser.ahead().text):
            factors.append(parser.scripts(parser.atom()))
        tree = Tree("bracketless", tuple(factors), op)
    return node("pow", tree, parser.inner(power.args[0])) if power else tree


def _big_operator(parser: "Parser") -> Tree:
    """A sum reaches to the end of its term; `resolve` extends it if an index is left over."""
    op = "sum" if parser.rest.pop().text == "∑" else "product"
    scripts = {}
    while script := parser.accept("_", "^"):
        scripts[script.text] = script.args[0]
    indices, *start = split(scripts.get("_", ()), "=")
    if not start and spell(indices).isdecimal():
        indices, start = (), [indices]
    if not re.fullmatch(r"([^\W\d],?)*", spell(indices)) or len(start) > 1:
        raise Unreadable(f"cannot read the range {spell(scripts['_'])}")
    low = parser.inner(start[0]) if start else BLANK
    high = parser.inner(scripts["^"]) if "^" in scripts else BLANK
    if not (is_size(low) and is_size(high)):
        raise Unreadable("cannot read the limits of this sum")
    tree = parser.product()
    for index in [name(t.text) for t in reversed(indices) if t.text != ","] or [BLANK]:
        tree = node(op, tree, index, low, high)
    return tree


def _gradient(parser: "Parser") -> Tree:
    parser.rest.pop()
    variable, order = BLANK, 1
    while script := parser.accept("_", "^"):
        if script.text == "_":
            variable = parser.inner(script.args[0])
        elif parser.inner(script.args[0]) == TWO:
            order = 2
        else:
            raise Unreadable("cannot read this power of ∇")
    return node("diff", _operand(parser), *[variable] * order)


def _operand(parser: "Parser") -> Tree:
    tree = parser.product()
    if tree.op == "mul" and any(factor.op == "diff" for factor in tree.args[1:]):
        raise Unreadable("the reach of a derivative is unclear; add brackets")
    return tree


def _derivative(parser: "Parser") -> Tree | None:
    top, bottom = parser.ahead().args
    if not top or len(bottom) < 2 or {word(top[0]), word(bottom[0])} not in ({"d"}, {"∂"}):
        return None
    if top[1:2] and top[1].text == "_":  # d_i / d_j
        return None
    parser.rest.pop()
    is_higher = bool(top[1:]) and top[1].text == "^"
    marks = tuple(Token("∂", 0, 0) if word(t) == word(top[0]) else t for t in bottom)
    variables = [parser.inner(part).bare() for part in split(marks, "∂")[1:]]
    if is_higher and len(variables) == 1:
        if variables[0].op != "pow" or {variables[0].args[1].key, spell(top[1].args[0])} != {"2"}:
            raise Unreadable("cannot read the order of this derivative")
        variables = [variables[0].args[0].bare()] * 2
    body = top[1 + is_higher :]
    operand = parser.inner(body) if body else _operand(parser)
    if body and operand.op == "name" and parser.ahead().text == "(":  # (∂S/∂b)(a, b)
        rest, point = parser.rest.copy(), parser.bracket()
        if point[1:] or (point[0].op == "name" and point[0].text[0] == variables[0].text[:1]):
            return node("diff", node("apply", operand, HOLE, *point), *variables)
        parser.rest = rest
    return node("diff", operand, *variables)


def _slashed_derivative(parser: "Parser", slash: int) -> Tree:
    top = [parser.rest.pop() for _ in range(slash + 1)][1:-1]
    if not parser.accept("∂"):
        raise Unreadable("cannot read ∂ here")
    return node("diff", parser.inner(top), parser.scripts(parser.atom()))
