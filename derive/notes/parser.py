"""Parse one side of a relation. What depends on the rest of the notes is left open in the tree."""

import re
from collections.abc import Sequence

from derive.notes import operators
from derive.notes.dots import DOTS, added, stacked
from derive.notes.read.spellings import ACCENTS
from derive.notes.read.tokens import MAX_DEPTH, Token, Tokens, Unreadable, spell, split
from derive.notes.syntax import (
    HOLE,
    INDICES,
    ONE,
    ZERO,
    Tree,
    name,
    node,
    number,
)

MAX_DIGITS = 100
_PROBABILITY = re.compile(r"\\?(E|[Vv]ar|[Cc]ov|[Cc]orr?|Pr?|V|plim|[Bb]ias|[Ss][DdEe])")
_CLOSERS = {"(": ")", "[": "]", "⟨": "⟩", "|": "|", "‖": "‖"}
# Sums of squares are often typed as bare capitals, which TeX would read as a product.
_ACRONYM = re.compile(r"[RTE]SS|SS[RTE]|R?MSE|SS(?![A-Z])|S[XY][XY]")
_LOSS = re.compile(r"[fghℓφψCEFGJLQRS]|[A-Z]{2,}")  # Names whose prime is a derivative.
_END = Token("", 0, 0)


def parse(tokens: Sequence[Token], depth: int = 0) -> Tree:
    parser = Parser(tokens, depth)
    tree = parser.sum()
    if parser.ahead().text:
        raise Unreadable(f"cannot read {parser.ahead().text} here")
    level = [tree]
    for _ in range(0 if depth else 2 * MAX_DEPTH):  # a/b/c/… nests without brackets.
        level = [arg for part in level for arg in part.args]
    if level and not depth:
        raise Unreadable(f"nested deeper than the limit of {MAX_DEPTH}")
    return tree


def _product(factors: Sequence[Tree]) -> Tree:
    return factors[0] if len(factors) == 1 else node("mul", *factors)


class Parser:
    def __init__(self, tokens: Sequence[Token], depth: int) -> None:
        self.rest, self.depth = list(reversed(tokens)), depth
        self.closer = ""

    def ahead(self, distance: int = 0) -> Token:
        return self.rest[-1 - distance] if distance < len(self.rest) else _END

    def accept(self, *texts: str) -> Token | None:
        return self.rest.pop() if self.ahead().text in texts else None

    def inner(self, tokens: Sequence[Token]) -> Tree:
        return parse(tokens, self.depth + 1)

    def sum(self) -> Tree:
        terms = [self.product()]
        while self.ahead().text in ("+", "-"):
            terms.append(self.product())
        return added(terms)

    def product(self) -> Tree:
        """A signed term. `a/bc` becomes a `slash`, whose reach is for the reader to settle."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable(f"nested deeper than the limit of {MAX_DEPTH}")
        if sign := self.accept("+", "-"):
            tree = node("neg", self.product()) if sign.text == "-" else self.product()
        else:
            factors = self.run()
            while operator := self.accept("·", "×", "*", "/"):
                run = [self.product()] if self.ahead().text == "-" else self.run()
                if operator.text == "/":
                    factors = [node("slash", _product(factors), *run)]
                elif operator.text == "·":
                    factors[-1:] = [node("dot", factors[-1], run[0]), *run[1:]]
                else:
                    factors += run
            tree = _product(factors)
        self.depth -= 1
        return tree

    def run(self) -> list[Tree]:
        """Factors that stand side by side."""
        factors = [self.factor()]
        while self.ahead().text not in {"", self.closer, *"+-·×*/,;)]⟩"}:
            factors.append(self.factor())
        return factors

    def factor(self) -> Tree:
        if tree := operators.read(self):
            return tree
        tree = self.scripts(self.atom())
        head, primes = tree, 0
        while head.op in ("prime", "pow"):
            head, primes = head.args[0], primes + (head.op == "prime")
        if head.op == "name" and self.ahead().text in ("(", "["):
            is_square = self.ahead().text == "["
            if head.text == "E" and is_square:
                raise Unreadable("E[…] is a statement about probability")
            if is_square and self.ahead(1).text in {*INDICES, "n"} and self.ahead(2).text == "]":
                return self.scripts(head._replace(args=(*head.args, *self.bracket()), op="name"))
            # The scripts of J(w)^2 or N(1-ρ)^2 belong to the call or the bracket, not yet known.
            args = self.bracket()
            if primes and not head.bold and _LOSS.fullmatch(head.text) and args[0].op == "name":
                return node("diff", node("apply", head, HOLE, *args), *args[:1] * primes)
            return node("apply", tree, self.scripts(HOLE), *args)
        return tree

    def bracket(self) -> list[Tree]:
        opener = self.rest.pop().text
        outer, self.closer = self.closer, _CLOSERS[opener]
        items = [self.sum()]
        while self.accept(",", ";"):
            items.append(self.sum())
        if self.ahead().text == ")" and opener == "|" and outer == ")":
            raise Unreadable("(…|…) is a statement about probability")
        if not self.accept(self.closer):
            raise Unreadable(f"{opener} is not closed")
        self.closer = outer
        return items

    def atom(self) -> Tree:
        token = self.ahead()
        text, word = token.text, operators.word(token)
        if text == "|" == self.ahead(1).text:
            self.rest = _double_bars(self.rest)
            return self.atom()
        if text in _CLOSERS:
            items = self.bracket()
            if text == "⟨" and len(items) == 2:
                return node("group", node("mul", node("transpose", items[0]), items[1]))
            if len(items) > 1:
                return node("tuple", stacked([node("row", *items)]))
            return node({"|": "abs", "‖": "norm", "⟨": "mean"}.get(text, "group"), *items)
        if text.isdecimal() or (text == "." and self.ahead(1).text.isdecimal()):
            return self.number()
        if text in "RTESM" and (
            acronym := _ACRONYM.match("".join(self.ahead(k).text[:1] for k in range(4)))
        ):
            del self.rest[-acronym.end() :]
            return name(acronym[0])
        if not text:
            raise Unreadable("a term is missing")
        self.rest.pop()
        if operators.is_letter(text) or text == "…":
            return DOTS if text == "…" else name(text)
        if text in (r"\mathbb", r"\mathcal", r"\mathrm", r"\text") or not token.args:
            word = spell(token.args[0]).strip() if token.args else word
            if re.match(r"arg|m(in|ax)$|sup$|inf$|lim$|diag$", word):
                raise Unreadable(f"there is no rule for {word}")
            if _PROBABILITY.fullmatch(word) and self.ahead().text in ("(", "["):
                raise Unreadable(f"{word}(…) is a statement about probability")
        if text in (r"\mathrm", r"\text") and re.fullmatch(r"[^\W\d_][\w .]*", word):
            return name(word)
        if text in (r"\mathrm", "{"):
            return node("group", self.inner(token.args[0])) if text == "{" else self.splice(token)
        if text in (r"\mathbf", r"\mathcal", r"\mathbb", *ACCENTS):
            return self.styled(token)
        if text in (r"\frac", r"\sqrt"):
            return node("div" if text == r"\frac" else "sqrt", *map(self.inner, token.args))
        if text in (r"\matrix", r"\vmatrix"):
            rows = [split(row, "&") for row in split(token.args[0], "\\\\") if row]
            matrix = stacked([node("row", *(self.inner(c) for c in row if c)) for row in rows])
            return node("det", matrix) if text == r"\vmatrix" else matrix
        hint = "; if it is a macro, pass --macros" * (text[0] == "\\")
        raise Unreadable(f"cannot read {text}{hint}")

    def splice(self, token: Token) -> Tree:
        self.rest += reversed(token.args[0])
        return self.atom()

    def number(self) -> Tree:
        digits = ""
        while self.ahead().text.isdecimal() or (
            self.ahead().text == "." and self.ahead(1).text.isdecimal() and "." not in digits
        ):
            digits += self.rest.pop().text
        if len(digits) > MAX_DIGITS:
            raise Unreadable(f"a number is longer than the limit of {MAX_DIGITS} digits")
        return number(digits)

    def styled(self, token: Token) -> Tree:
        """A font or an accent. An accent changes the name, and a bar over a formula is a mean."""
        content = token.args[0]
        if token.text == r"\mathbf" and any(t.text in "+-()^" for t in content):
            self.rest += reversed(content)
            return self.atom()
        tree = self.inner(content)
        if tree in (ZERO, ONE):
            return name(tree.text)._replace(bold=True)
        if token.text == r"\mathbf":
            letters = [part._replace(bold=part.op == "name") for part in tree.args]
            return node("mul", *letters) if tree.op == "mul" else tree._replace(bold=True)
        if tree.op == "name":
            return tree._replace(text=tree.text + ACCENTS.get(token.text, ""))
        if token.text == r"\bar":
            return node("mean", tree)
        if tree.op in ("pow", "transpose") and tree.args[0].op == "name" and token.text in ACCENTS:
            base = tree.args[0]._replace(text=tree.args[0].text + ACCENTS[token.text])
            return tree._replace(args=(base, *tree.args[1:]))
        raise Unreadable(f"cannot read {token.text} over a formula")

    def scripts(self, tree: Tree) -> Tree:
        """Subscripts and labels join the name first, so that x^2_i is x_i^2."""
        raised: list[Tokens] = []
        while script := self.accept("^", "_", "'"):
            content = script.args[0] if script.args else (script,)
            text = spell(content)
            if script.text == "_":
                tree = self.subscript(tree, content)
            elif tree.op == "name" and re.fullmatch(r"\([ijknt]\)", text):
                tree = tree._replace(args=(name(text[1]), *tree.args))
            elif tree.op == "name" and _is_label(content):
                tree = tree._replace(text=f"{tree.text}^{text}")
            elif tree.op == "name" and re.fullmatch(r"\(\w[+-]\d\)", text):
                raise Unreadable(f"^{text} may be a power or the number of an iteration")
            elif tree.op == "name" and text[:1] == "*":  # X^{*T}
                tree = tree._replace(text=f"{tree.text}^*")
                raised.append(content[1:])
            else:
                raised.append(content)
        for content in raised:
            text = spell(content)
            if text in ("T", "⊤", "t", "'", "-T", "-⊤"):
                tree = Tree("prime" if text == "'" else "transpose", (tree,), "t" * (text == "t"))
                tree = node("pow", tree, node("neg", ONE)) if text[0] == "-" else tree
            elif text:
                tree = node("pow", tree, self.inner(content))
        return tree

    def subscript(self, tree: Tree, content: Tokens) -> Tree:
        text = spell(content)
        if tree.op == "norm" and text in ("2", "F"):
            return tree
        if tree in (ZERO, ONE):
            tree = name(tree.text)
        parts: list[Tree] = []
        for piece in split(content, ","):
            if any(t.text in "+-" for t in piece) and piece[0].text != "-":
                parts.append(self.inner(piece))
            elif (label := spell(piece)).isdecimal() and len(label) != 2:
                parts.append(number(label))
            elif re.fullmatch(r".{4,}|(?![ijklmntxyzXYZ]*$)[^\W\d]{3}", label) or any(
                t.args for t in piece
            ):
                parts.append(name(label))
            else:
                parts += [number(t.text) if t.text.isdecimal() else name(t.text) for t in piece]
        if tree.op == "name":
            return tree._replace(args=(*tree.args, *parts))
        if tree.op == "group" and parts and all(part.key in INDICES for part in parts):
            return node("entry", tree, *parts)
        raise Unreadable(f"cannot read the subscript {text}")


def _is_label(content: Tokens) -> bool:
    """Whether a superscript marks a name, as in β^*, β^{OLS} and z^{(x)}."""
    text = spell(content)
    return bool(re.fullmatch(r"\*+|\+|\\dagger|\(\w+\)|[A-Za-z]{3,}|[A-Z]{2}", text))


def _double_bars(rest: list[Token]) -> list[Token]:
    merged: list[Token] = []
    for token in reversed(rest):
        if token.text == "|" and merged and merged[-1].text == "|":
            merged[-1] = token._replace(text="‖")
        else:
            merged.append(token)
    return merged[::-1]
