"""Parse one side of a relation. What depends on the rest of the notes is left open in the tree."""

import re
from collections.abc import Sequence
from itertools import pairwise

from derive.notes.causes import Cause
from derive.notes.read.dots import added, folded, stacked
from derive.notes.read.nodes import (
    BLANK,
    DOTS,
    HOLE,
    INDICES,
    ONE,
    TWO,
    ZERO,
    Angles,
    Apply,
    Binder,
    Bracket,
    Bracketless,
    Builtin,
    Call,
    Derivative,
    Div,
    Dot,
    Entry,
    Listed,
    Mean,
    Moment,
    Mul,
    Name,
    Neg,
    Node,
    Numeral,
    Opaque,
    Pow,
    Prime,
    Relation,
    Slash,
    Transpose,
    is_size,
    product,
)
from derive.notes.read.spellings import ACCENTS, is_standard
from derive.notes.read.tokens import MAX_DEPTH, Token, Tokens, Unreadable, spell, split
from derive.notes.read.vocabulary import Vocabulary, touches

MAX_DIGITS = 100
_FUNCTIONS = {name: name for name in ("log", "exp", "sin", "cos", "tan", "det", "trace")}
_FUNCTIONS |= {"ln": "log", "tr": "trace", "Tr": "trace", "Trace": "trace"}
_MOMENTS = {"E": "E", "Var": "Var", "var": "Var", "V": "Var", "Cov": "Cov", "cov": "Cov"}
_EXTREMUM = re.compile(r"(arg)? ?(min|max)(imi[sz]e)?|sup|inf|p?lim")
_CLOSERS = {"(": ")", "[": "]", "⟨": "⟩", "|": "|", "‖": "‖"}
_ENDS_RUN = frozenset([*"+-·×*/,;)]⟩", ""])
_WORDS = (r"\mathrm", r"\text")
_LOSS = re.compile(r"[fghℓφψCEFGJLQRS]|[A-Z]{2,}")  # Names whose prime is a derivative.
_LABEL = re.compile(r"\*+|\+|\\dagger|\(\w+\)|[A-Za-z]{3,}|[A-Z]{2}|c")  # β^*, β^{OLS}, z^{(x)}
_END = Token("", 0, 0)
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"


def parse(tokens: Sequence[Token], vocabulary: Vocabulary) -> Node:
    tree = Parser(tokens, vocabulary, 0).whole()
    level = [tree]
    for _ in range(MAX_DEPTH):  # a/b/c/… nests without brackets.
        level = [arg for part in level for arg in part.args]
    if level:
        raise Unreadable(_TOO_DEEP, Cause.LIMIT)
    return tree


def _is_letter(text: str) -> bool:
    return len(text) == 1 and text.isalpha()


def _word(token: Token) -> str:
    """The operator or word that a token spells, as \\log and \\mathrm{log} both do."""
    is_word = token.text in (*_WORDS, r"\mathbb")
    return spell(token.args[0]).strip() if is_word else token.text.removeprefix("\\")


def _written(tokens: Sequence[Token]) -> str:
    """A spelling that keeps every command and every group, so that equal ones mean the same."""
    return "".join(t.text + "".join(f"{{{_written(a)}}}" for a in t.args) for t in tokens)


def opaque(tokens: Sequence[Token]) -> Node:
    text = _written(tokens).replace(" in brackets", "")
    letters = dict.fromkeys(filter(str.isalpha, re.sub(r"\\[A-Za-z]+", "", text)))
    return Opaque(text, *map(Name, letters))


def _depths(tokens: Sequence[Token]) -> list[int]:
    """How many brackets are open after each token."""
    depths = [0]
    for token in tokens:
        depths.append(depths[-1] + {"(": 1, "[": 1, ")": -1, "]": -1}.get(token.text, 0))
    return depths[1:]


def _at_top(tokens: Sequence[Token], *texts: str) -> list[int]:
    pairs = enumerate(zip(tokens, _depths(tokens), strict=True))
    return [at for at, (token, depth) in pairs if depth == 0 and token.text in texts]


def _cut(tokens: Sequence[Token], places: Sequence[int]) -> list[Sequence[Token]]:
    return [tokens[a + 1 : b] for a, b in pairwise([-1, *places, len(tokens)])]


def _letters(tokens: Sequence[Token]) -> list[Node]:
    """The letters and digits of i'j or of 1p."""
    found: list[Node] = []
    for text in (spell([token]).lstrip("^") for token in tokens):
        if text == "'" and found:
            found[-1] = found[-1].with_text(found[-1].text + "′")
        elif text != ",":
            found.append(Numeral(text) if text.isdecimal() else Name(text))
    return found


def _with_double_bars(tokens: Sequence[Token]) -> list[Token]:
    merged: list[Token] = []
    for token in tokens:
        if token.text == "|" and merged and merged[-1].text == "|":
            merged[-1] = token._replace(text="‖")
        else:
            merged.append(token)
    return merged


class Parser:
    def __init__(self, tokens: Sequence[Token], vocabulary: Vocabulary, depth: int) -> None:
        self.rest, self.vocabulary, self.depth = list(reversed(tokens)), vocabulary, depth
        self.closer = ""

    def ahead(self, distance: int = 0) -> Token:
        return self.rest[-1 - distance] if distance < len(self.rest) else _END

    def accept(self, *texts: str) -> Token | None:
        return self.rest.pop() if self.ahead().text in texts else None

    def take(self, count: int) -> list[Token]:
        return [self.rest.pop() for _ in range(count)]

    def inner(self, tokens: Sequence[Token]) -> Node:
        return Parser(tokens, self.vocabulary, self.depth + 1).whole()

    def whole(self) -> Node:
        tree = self.sum()
        if self.rest:
            raise Unreadable(f"cannot read {self.ahead().text} here")
        return tree

    def sum(self) -> Node:
        terms = [self.term()]
        while self.ahead().text in ("+", "-"):
            terms.append(self.term())
        return added(terms)

    def term(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, Cause.LIMIT)
        if sign := self.accept("+", "-"):
            tree = Neg(self.term()) if sign.text == "-" else self.term()
        else:
            factors = self.run()
            for count, operator in enumerate(iter(lambda: self.accept(*"·×*/"), None)):
                if count > 2 * MAX_DEPTH:
                    raise Unreadable(_TOO_DEEP, Cause.LIMIT)
                run = [self.term()] if self.ahead().text == "-" else self.run()
                if operator.text == "/":
                    factors = [Slash(product(*factors), *run)]
                elif operator.text == "·" and DOTS not in (*factors, *run):
                    factors[-1:] = [Dot(factors[-1], run[0]), *run[1:]]
                else:
                    factors += run
            tree = product(*(folded("product", factors) if factors[1:] else factors))
        self.depth -= 1
        return tree

    def run(self) -> list[Node]:
        """Factors that stand side by side."""
        factors = [self.factor()]
        while self.ahead().text not in _ENDS_RUN and self.ahead().text != self.closer:
            factors.append(self.factor())
        return factors

    def factor(self) -> Node:
        self.join_word()
        if tree := self.operator():
            return tree
        start = self.rest[:-9:-1], len(self.rest)
        tree = self.scripts(self.atom())
        head, primes = tree, 0
        while isinstance(head, Prime | Pow):
            if isinstance(head, Prime):
                primes += 1
            head = head.first
        if not isinstance(head, Name) or self.ahead().text not in ("(", "["):
            return tree
        if self.ahead(1).text in {*INDICES, "n"} and self.ahead(2).text == "]":
            return self.scripts(head.with_args(*head.args, *self.bracket()))
        written = start[0][: start[1] - len(self.rest)]
        return self.applied(tree, head, primes, written)

    def join_word(self) -> None:
        """Turn the letters that come next into one token, if they are a word."""
        length = 1
        while length < 40 and touches(self.ahead(length - 1), self.ahead(length)):
            length += 1
        letters = "".join(self.ahead(k).text for k in range(length))
        if length > 1 and (word := self.vocabulary.word_at(letters)):
            tokens = tuple(self.take(len(word)))
            self.rest.append(Token(r"\mathrm", tokens[0].start, tokens[-1].end, (tokens,)))

    def enclosed(self) -> list[Token]:
        """Take the bracket that comes next, and give what is in it."""
        depth = 0
        for at, token in enumerate(reversed(self.rest)):
            depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(token.text, 0)
            if depth == 0:
                return self.take(at + 1)[1:-1]
        raise Unreadable(f"{self.ahead().text} is not closed")

    def applied(self, tree: Node, head: Name, primes: int, written: Sequence[Token]) -> Node:
        """A name before a bracket. The square in J(w)² is the call's, in N(1-ρ)² the bracket's."""
        opener, content = self.ahead(), self.enclosed()
        bars = _at_top(content, "|")
        places = sorted(_at_top(content, ",", ";") + (bars if len(bars) == 1 else []))
        is_event = any(token.text[1:] == " in brackets" for token in content)  # P(X > 1)
        if is_event or (places and _at_top(content, "…")):
            return self.scripts(opaque([*written, opener, *content, Token(")", 0, 0)]))
        items = [self.inner(item) for item in _cut(content, places)]
        if len(bars) == 1:  # p(y|θ) is another function than p(y, θ).
            tree = head.with_text(head.text + "".join(content[at].text for at in places))
        if primes and not head.bold and _LOSS.fullmatch(head.text) and isinstance(items[0], Name):
            return Derivative(Apply(head, HOLE, *items), *[items[0]] * primes)
        return Apply(tree, self.scripts(HOLE), *items)

    def bracket(self) -> list[Node]:
        opener = self.rest.pop().text
        outer, self.closer = self.closer, _CLOSERS[opener]
        items = [self.sum()]
        while self.accept(",", ";"):
            items.append(self.sum())
        if not self.accept(self.closer):
            raise Unreadable(f"{opener} is not closed")
        self.closer = outer
        return items

    def atom(self) -> Node:
        token, text = self.ahead(), self.ahead().text
        if text == "|" == self.ahead(1).text:
            self.rest = _with_double_bars(self.rest[::-1])[::-1]
            return self.atom()
        if text in _CLOSERS:
            return self.bracketed()
        if text.isdecimal() or (text == "." and self.ahead(1).text.isdecimal()):
            return self.number()
        if not text:
            raise Unreadable("a term is missing")
        self.rest.pop()
        if _is_letter(text):
            return Name(text)
        if text in _WORDS and re.fullmatch(r"[^\W\d_][\w .-]*", _word(token)):
            return Name(_word(token))
        match text:
            case "…":
                return DOTS
            case "{" | r"\mathrm":
                return Bracket(self.inner(token.args[0]))
            case r"\code":
                return Name(f"`{spell(token.args[0])}`")
            case r"\root":
                return Pow(self.inner(token.args[0]), Div(ONE, self.inner(token.args[1])))
            case r"\frac":
                return Div(*map(self.inner, token.args))
            case r"\sqrt":
                return Builtin("sqrt", self.inner(token.args[0]))
            case r"\binom":
                return Call("binomial", *map(self.inner, token.args))
            case r"\matrix" | r"\vmatrix":
                rows = (split(row, "&") for row in split(token.args[0], "\\\\"))
                cells = [[c for c in row if c and spell(c) not in ("|", "-")] for row in rows]
                matrix = stacked([[self.inner(cell) for cell in row] for row in cells])
                return Builtin("det", matrix) if text == r"\vmatrix" else matrix
        if text in (r"\mathbf", r"\mathcal", r"\mathbb", *ACCENTS):
            return self.styled(token)
        is_macro = text.startswith("\\") and not token.args and not is_standard(text)
        raise Unreadable(f"cannot read {text}", Cause.MACRO if is_macro else Cause.NOTATION)

    def bracketed(self) -> Node:
        opener = self.ahead().text
        has_semicolons = opener in "([" and bool(_at_top(self.rest[-2::-1], ";"))
        items = self.bracket()
        if opener == "⟨" and len(items) == 2:
            return Bracket(Mul(Transpose(items[0]), items[1]))
        if len(items) > 1 and opener in "([":
            return stacked([[i] for i in items]) if has_semicolons else Listed(stacked([items]))
        if len(items) > 1:
            raise Unreadable(f"cannot read a list in {opener}")
        if opener in "|‖":
            return Builtin("abs" if opener == "|" else "norm", *items)
        return Angles(*items) if opener == "⟨" else Bracket(*items)

    def number(self) -> Node:
        digits = ""
        while self.ahead().text.isdecimal() or (
            self.ahead().text == "." and self.ahead(1).text.isdecimal() and "." not in digits
        ):
            digits += self.rest.pop().text
        if len(digits) > MAX_DIGITS:
            raise Unreadable(
                f"a number is longer than the limit of {MAX_DIGITS} digits", Cause.LIMIT
            )
        if not digits.isascii():
            raise Unreadable(f"cannot read the digits {digits}")
        return Div(Numeral(digits), Numeral("100")) if self.accept("%") else Numeral(digits)

    def styled(self, token: Token) -> Node:
        """A font or an accent. An accent changes the name, and a bar over a formula is a mean."""
        tree = self.inner(token.args[0])
        if tree in (ZERO, ONE):
            return Name(tree.text).in_bold()
        if token.text in ACCENTS:
            return _accented(tree, token.text)
        if token.text == r"\mathcal":
            return tree
        return tree.rewritten(lambda part: part.in_bold() if isinstance(part, Name) else None)

    def scripts(self, tree: Node) -> Node:
        """Subscripts and labels join a name first, so that x^2_i is x_i^2."""
        raised: list[Tokens] = []
        entries: list[Node] = []
        while script := self.accept("^", "_", "'"):
            content = script.args[0] if script.args else (script,)
            text = spell(content)
            if len(raised) > 4:
                raise Unreadable("too many superscripts")
            if not text:
                continue
            if script.text == "_" and isinstance(tree, Bracket):
                entries += self.subscripts(content[1:-1] if text[0] == "(" else content)
            elif script.text == "_":
                tree = self.subscripted(tree, content)
            elif not isinstance(tree, Name):
                raised.append(content)
            elif re.fullmatch(r"\([ijknt]([+-]\d)?\)", text):
                tree = tree.with_args(self.inner(content).bare, *tree.args)
            elif _LABEL.fullmatch(text):
                tree = tree.with_text(f"{tree.text}^{text}")
            elif text[0] == "*":  # X^{*T}
                tree = tree.with_text(f"{tree.text}^*")
                raised.append(content[1:])
            else:
                raised.append(content)
        for content in raised:
            tree = self.raised(tree, content)
        return Entry(tree, *entries) if entries else tree

    def raised(self, tree: Node, content: Tokens) -> Node:
        text = spell(content)
        if text in ("T", "⊤", "t"):
            return Transpose(tree).with_text("t" if text == "t" else "")
        if text in ("-T", "-⊤"):
            return Pow(Transpose(tree), Neg(ONE))
        if text in ("'", "''"):
            return Prime(tree) if text == "'" else Prime(Prime(tree))
        return Pow(tree, self.inner(content))

    def subscripted(self, tree: Node, content: Tokens) -> Node:
        text = spell(content)
        if tree.text == "norm" and isinstance(tree, Builtin):
            return tree if text in ("2", "F") else Call(f"norm_{text}", tree.first)
        if tree in (ZERO, ONE):
            tree = Name(tree.text)
        if not isinstance(tree, Name):
            raise Unreadable(f"cannot read the subscript {text}")
        if re.fullmatch(r"\([ijk1n]\)", text):  # x_(i) comes from another column than x_i.
            return tree.with_text(tree.text + "₍₎").with_args(*_letters(content[1:2]))
        return tree.with_args(*tree.args, *self.subscripts(content))

    def subscripts(self, content: Sequence[Token]) -> list[Node]:
        parts: list[Node] = []
        for piece in filter(None, _cut(content, _at_top(content, ","))):
            label = spell(piece)
            if found := re.fullmatch(r"(\w?)(\w[+-]\w|\(\w[+-]\w\))", label):  # x_{i(p-1)}
                count = len(found[1])
                if len(piece) == len(label):
                    parts += [*_letters(piece[:count]), self.inner(piece[count:]).bare]
                    continue
            if label.isdecimal() and len(label) != 2:
                parts.append(Numeral(label))
            elif re.fullmatch(r"(\w\^?'*){1,2}|[ijklmntxyzXYZ\d]{3}", label) and not any(
                token.args and token.text != "^" for token in piece
            ):
                parts += _letters(piece)
            else:  # A label. Its letters are kept where they may be indices.
                indices = [] if label.isalpha() else re.findall(r"(?<![a-z])[ijk](?![a-z])", label)
                parts += [Name(label), *map(Name, indices)]
        return parts

    def operator(self) -> Node | None:
        """What acts on the factors after it, with its operand, if such a thing comes next."""
        token, word = self.ahead(), _word(self.ahead())
        if token.text in ("∑", "∏"):
            return self.sum_or_product()
        if token.text == "∫":
            return self.integral()
        if token.text == "∇" or (token.text, self.ahead(1).text) == ("∂", "_"):
            return self.gradient()
        if token.text == r"\frac":
            return self.derivative()
        if token.text == "∂" and "/" in (texts := [t.text for t in self.rest[:-12:-1]]):
            return self.slashed_derivative(texts.index("/"))
        if word in _MOMENTS:
            return self.moment()
        if len(token.text) > 1 and word in _FUNCTIONS:
            return self.function()
        if len(token.text) > 1 and (word == "arg" or _EXTREMUM.fullmatch(word)):
            return self.extremum()
        return None

    def function(self) -> Node:
        name = _FUNCTIONS[_word(self.rest.pop())]
        base, power = self.accept("_"), self.accept("^")
        if power and spell(power.args[0]) == "-1":
            raise Unreadable(f"there is no rule for the inverse of {name}")
        if self.ahead().text in ("(", "["):
            tree = self.scripts(Builtin(name, self.inner(self.enclosed())))
            if name == "log" and isinstance(tree, Pow):
                raise Unreadable("log(…)^k may be a power of either", Cause.AMBIGUOUS)
        else:
            self.depth += 1
            if self.depth > MAX_DEPTH:
                raise Unreadable(_TOO_DEEP, Cause.LIMIT)
            factors = [self.argument()]
            while _is_letter(self.ahead().text):
                factors.append(self.argument())
            self.depth -= 1
            tree = Bracketless(name, *factors)
        if base and spell(base.args[0]) != "e":
            tree = Div(tree, Builtin(name, self.inner(base.args[0])))
        return Pow(tree, self.inner(power.args[0])) if power else tree

    def argument(self) -> Node:
        """A factor after log or sin. The bracket belongs to it in log L(…), not in sin t (…)."""
        is_variable = _is_letter(self.ahead().text) and self.ahead().text not in "fghpqℓφLFPCN"
        return self.scripts(self.atom()) if is_variable else self.factor()

    def moment(self) -> Node | None:
        token, skipped = self.ahead(), 2 if self.ahead(1).text == "_" else 1
        name, opener = _MOMENTS[_word(token)], self.ahead(skipped).text
        is_plain = len(token.text) == 1
        if is_plain and opener != "[" and (name != "E" or self.vocabulary.is_e_a_loss):
            return None
        if opener not in ("(", "[") and (is_plain or opener in _ENDS_RUN or opener == "^"):
            return None
        before, (_, *subscript) = self.rest.copy(), self.take(skipped)
        given: list[Node] = [Name("under " + spell(script.args[0])) for script in subscript]
        if opener not in ("(", "["):
            return Moment(name, product(*given or [BLANK]), self.term())
        content = self.enclosed()
        bars = _at_top(content, "|")
        if len(bars) % 2:
            content, conditions = content[: bars[-1]], content[bars[-1] + 1 :]
            given += map(self.condition, _cut(conditions, _at_top(conditions, ",")))
        operands = [self.inner(item) for item in _cut(content, _at_top(content, ","))]
        if len(operands) > (2 if name == "Cov" else 1):
            self.rest = before
            return None
        if name == "Cov" and len(operands) == 1:
            name = "Var"
        condition = product(*(part for part in given if part != DOTS), BLANK)
        if name == "E" and opener == "(" and _at_top(content, "+", "-") and not bars:
            operand = self.scripts(Bracket(*operands))  # E(X - μ)² is E[(X - μ)²].
            while self.ahead().text == "(":
                operand = Mul(operand, self.scripts(self.atom()))
            return Moment(name, condition, operand)
        return self.scripts(Moment(name, condition, *operands))

    def condition(self, tokens: Sequence[Token]) -> Node:
        """X, or X = x, after the bar of a conditional moment."""
        sides = [self.inner(side) for side in split(tokens, "= in brackets")]
        return Relation("=", *sides) if len(sides) == 2 else sides[0]

    def limits(self) -> tuple[Tokens, Tokens]:
        scripts = {}
        while script := self.accept("_", "^"):
            scripts[script.text] = script.args[0]
        return scripts.get("_", ()), scripts.get("^", ())

    def sum_or_product(self) -> Node:
        """A sum reaches to the end of its term. Expansion extends it if an index is left over."""
        kind = "sum" if self.rest.pop().text == "∑" else "product"
        below, above = self.limits()
        if spell(above) == "∞":
            raise Unreadable("there is no rule for an infinite series")
        high = self.inner(above) if above else BLANK
        indices, low, condition = self.range(below)
        if not (is_size(low) and is_size(high)):
            raise Unreadable("cannot read the limits of this sum")
        tree = self.term()
        for index in reversed(indices):
            tree, condition = Binder(kind, tree, index, low, high, condition), BLANK
        return tree

    def range(self, tokens: Sequence[Token]) -> tuple[Sequence[Node], Node, Node]:
        """The indices under a Σ, where they start, and their condition."""
        text, letter = spell(tokens).replace("^", ""), r"[^\W\d]'*"
        if not text or text.isdecimal():
            return [BLANK], Numeral(text) if text else BLANK, BLANK
        if re.fullmatch(rf"({letter},?){{1,3}}", text):
            return _letters(tokens), BLANK, BLANK
        if found := re.fullmatch(rf"(?:({letter})=1,)?({letter})([<>≠≤≥])({letter})", text):
            left, right = (Name(side.replace("'", "′")) for side in (found[2], found[4]))
            index = Name(found[1]) if found[1] else left
            return [index], BLANK, Relation(found[3], left, right)
        if found := re.fullmatch(r"([^\W\d])∈(.+)", text):
            return [Name(found[1])], BLANK, Relation("∈", Name(found[1]), Name(found[2]))
        indices, *start = split(tokens, "=")
        if len(start) != 1 or not re.fullmatch(rf"({letter},?)+=[^,]+", text):
            raise Unreadable(f"cannot read the range {text}")
        return _letters(indices), self.inner(start[0]), BLANK

    def extremum(self) -> Node:
        name = _word(self.rest.pop())
        if name == "arg" and _EXTREMUM.fullmatch(_word(self.ahead())):
            name += _word(self.rest.pop())
        below, _ = self.limits()
        if not below and self.ahead().text == "(" and len(_at_top(self.rest[-2::-1], ",")) == 1:
            return self.scripts(Call(name, *self.bracket()))
        name = re.sub(" |imi[sz]e", "", name) + "_" + spell(below)
        return Binder(name, self.sum(), opaque(split(below, "∈")[0]), BLANK, BLANK, BLANK)

    def integral(self) -> Node:
        """Everything up to the end of the term that has the last differential."""
        tokens = self.rest[::-1]
        depths = _depths(tokens)
        end = next((at for at, depth in enumerate(depths) if depth < 0), len(tokens))
        marks = [at for at in range(end) if _word(tokens[at]) == "d" and depths[at] == 0]
        if not marks:
            raise Unreadable("cannot tell where this integral ends")
        signs = (at for at in _at_top(tokens[:end], "+", "-", self.closer) if at > marks[0])
        return opaque(self.take(next(signs, end)))

    def gradient(self) -> Node:
        self.rest.pop()
        below, above = self.limits()
        if above and spell(above) != "2":
            raise Unreadable("cannot read this power of ∇")
        variable = self.inner(below) if below else BLANK
        return Derivative(self.operand(), *([variable, variable] if above else [variable]))

    def operand(self) -> Node:
        tree = self.term()
        if isinstance(tree, Mul) and any(isinstance(f, Derivative) for f in tree.args[1:]):
            raise Unreadable("the reach of a derivative is unclear; add brackets", Cause.AMBIGUOUS)
        return tree

    def derivative(self) -> Node | None:
        top, bottom = self.ahead().args
        if not top or len(bottom) < 2 or not {_word(top[0]), _word(bottom[0])} <= {"d", "∂"}:
            return None
        if "_" in (token.text for token in (*top[1:2], bottom[1])):  # d_i / d_j
            return None
        self.rest.pop()
        is_higher = bool(top[1:]) and top[1].text == "^"
        marks = [Token("∂", 0, 0) if _word(t) == _word(bottom[0]) else t for t in bottom]
        variables = [self.inner(part).bare for part in split(marks, "∂")[1:]]
        if is_higher and len(variables) == 1:
            if variables[0].args[1:] != (TWO,) or spell(top[1].args[0]) != "2":
                raise Unreadable("cannot read the order of this derivative")
            variables = [variables[0].first.bare] * 2
        body = top[2:] if is_higher else top[1:]
        operand = self.inner(body) if body else self.operand()
        if body and isinstance(operand, Name) and self.ahead().text == "(":  # (∂S/∂b)(a, b)
            rest, point = self.rest.copy(), self.bracket()
            if point[1:] or point[0].text[:1] == variables[0].text[:1]:
                return Derivative(Apply(operand, HOLE, *point), *variables)
            self.rest = rest
        return self.scripts(Derivative(operand, *variables))

    def slashed_derivative(self, slash: int) -> Node:
        top = self.take(slash + 1)[1:-1]
        if not self.accept("∂"):
            raise Unreadable("cannot read ∂ here")
        return Derivative(self.inner(top), self.scripts(self.atom()))


def _accented(tree: Node, accent: str) -> Node:
    if isinstance(tree, Name):
        return tree.with_text(tree.text + ACCENTS[accent])
    if accent == r"\bar":
        return Mean(tree)
    if isinstance(tree, Pow | Transpose | Prime | Apply) and isinstance(tree.first, Name):
        return tree.with_args(_accented(tree.first, accent), *tree.args[1:])
    if isinstance(tree, Moment):
        return Apply(Name(tree.text + ACCENTS[accent]), HOLE, *tree.args[1:])
    raise Unreadable(f"cannot read {accent} over a formula")
