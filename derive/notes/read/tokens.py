"""Turn TeX into tokens that keep their places: macros expanded, arguments bound, styling gone."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.notes.causes import Cause
from derive.notes.read.spellings import ACCENTS, ARITY, BUILT_IN_MACROS, CANONICAL

MAX_DEPTH = 40
MAX_TOKENS = 20_000


class Unreadable(Exception):
    """Math that cannot be given a meaning. The message says why."""

    def __init__(self, message: str = "", cause: Cause = Cause.NOTATION) -> None:
        super().__init__(message)
        self.cause = cause


class Token(NamedTuple):
    """A character, or a command with its arguments, and where it stands in the source."""

    text: str
    start: int
    end: int
    args: tuple[tuple["Token", ...], ...] = ()


Tokens = tuple[Token, ...]

_LEXEME = re.compile(
    r"(?P<blank>%[^\n]*|\n[ \t]*>(?=[ >\n])|\\(?:left|right)\s*\.|\\?\s|\$(?=\$))"
    r"|(?P<row>\\\\\*?(?:\[[-\d. ]+[a-z]{2}\])?)|\\(?:begin|end)\s*\{[A-Za-z]*\*?\}"
    r"|(?P<command>\\[A-Za-z]+)(?:(?<=name|\\tag|pace|ator|mand)\*)?"
    r"|\\.|\#\d|&(?:lt|gt|amp);|:=|=:|<=|>=|\.\.\.|.[\u0302-\u0304]?",
    re.S,
)


def _lex(text: str, start: int, end: int) -> Iterator[Token]:
    for match in _LEXEME.finditer(text, start, end):
        lexeme = "\\\\" if match["row"] else match["command"] or match[0]
        if match["blank"] and not lexeme.startswith("%"):
            lexeme = " "
        if lexeme.isascii():
            parts = [] if lexeme.startswith("%") else [lexeme]
        else:  # Typed symbols: x², β₁, ŷ.
            letter, *marks = list(unicodedata.normalize("NFKD", lexeme))
            style = unicodedata.decomposition(lexeme[0]).partition(" ")[0]
            parts = [command for command, mark in ACCENTS.items() if mark in marks]
            parts += {"<super>": ["^"], "<sub>": ["_"]}.get(style, [])
            parts += [letter if parts or style == "<noBreak>" else lexeme.replace("Σ", "∑")]
        yield from (Token(part, *match.span()) for part in parts)


def _nest(flat: Iterator[Token]) -> Tokens:
    """Fold each brace group and each environment into one token."""
    opened: list[tuple[Token, list[Token]]] = [(Token("", 0, 0), [])]
    for count, token in enumerate(flat):
        if count > 2 * MAX_TOKENS:
            raise Unreadable(f"longer than the limit of {MAX_TOKENS:,} tokens")
        if token.text == "{" or token.text.startswith(r"\begin"):
            opened.append((token, []))
            if len(opened) > MAX_DEPTH:
                raise Unreadable(f"nested deeper than the limit of {MAX_DEPTH}")
        elif token.text == "}" or token.text.startswith(r"\end"):
            opener, inner = opened.pop()
            if not opened or (opener.text == "{") != (token.text == "}"):
                raise Unreadable(f"{token.text} closes nothing")
            opened[-1][1].append(Token(opener.text, opener.start, token.end, (tuple(inner),)))
        else:
            opened[-1][1].append(token)
    if len(opened) > 1:
        raise Unreadable(f"{opened[-1][0].text} is never closed")
    return tuple(opened[0][1])


def spell(tokens: Sequence[Token]) -> str:
    """The characters of some tokens, without their braces and fonts."""
    return "".join(
        "^" * (t.text == "^") + "".join(map(spell, t.args)) + ACCENTS.get(t.text, "")
        if t.args
        else t.text
        for t in tokens
    )


def split(tokens: Sequence[Token], separator: str) -> list[Tokens]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return [tuple(part) for part in parts]


class Macro(NamedTuple):
    arity: int
    body: Tokens
    default: Tokens | None = None


def _take(rest: list[Token]) -> Tokens:
    """Pop one argument, unexpanded, from a reversed list of tokens."""
    while rest and rest[-1].text == " ":
        rest.pop()
    if not rest:
        raise Unreadable("a command lacks its argument")
    token = rest.pop()
    return token.args[0] if token.text == "{" else (token,)


def _take_option(rest: list[Token], opener: str = "[", closer: str = "]") -> Tokens | None:
    if not rest or rest[-1].text != opener:
        return None
    option = []
    while rest and rest[-1].text != closer:
        option.append(rest.pop())
    del rest[-1:]
    return tuple(option[1:])


def _substitute(body: Tokens, args: Sequence[Tokens], call: Token) -> Iterator[Token]:
    for token in body:
        if token.text[0] == "#" and token.text[1:] and 0 < int(token.text[1]) <= len(args):
            yield from args[int(token.text[1]) - 1]
        else:
            inner = tuple(tuple(_substitute(arg, args, call)) for arg in token.args)
            yield Token(token.text, call.start, call.end, inner)


class Tokenizer:
    """Reads one document's math, and remembers the macros that it defines on the way."""

    def __init__(self) -> None:
        self.macros = dict(_BUILT_IN)
        self.budget = 0
        self.braced: list[Tokens] = []  # What each \underbrace of the last text claims.

    def __call__(self, text: str, start: int = 0, end: int | None = None) -> Tokens:
        self.budget, self.braced = MAX_TOKENS, []
        return self._expand(_nest(_lex(text, start, len(text) if end is None else end)), 0)

    def define_listed(self, entry: str) -> None:
        """Take in a macro as MyST's front matter lists it: `\\name': 'body`."""
        name, body = re.split(r"['\"]?: *['\"]", entry, maxsplit=1)
        arity = max(map(int, re.findall(r"#(\d)", body)), default=0)
        self(rf"\newcommand{{{name}}}[{arity}]{{{body}}}")

    def _expand(self, tokens: Sequence[Token], depth: int) -> Tokens:
        rest, done = list(reversed(tokens)), list[Token]()
        while rest:
            done += self._next(rest, depth)
        return tuple(done)

    def _next(self, rest: list[Token], depth: int) -> Tokens:
        """Pop one token, with whatever arguments it takes, and expand it."""
        if depth > MAX_DEPTH:
            raise Unreadable(f"nested deeper than the limit of {MAX_DEPTH}")
        token = rest.pop()
        self.budget -= 1 + len(token.args[0] if token.args else ())
        if self.budget < 0:
            raise Unreadable(f"longer than the limit of {MAX_TOKENS:,} tokens")
        text = CANONICAL.get(token.text, token.text)

        def argument() -> Tokens:
            while rest and rest[-1].text == " ":
                rest.pop()
            if not rest or rest[-1].text == "{":
                return self._expand(_take(rest), depth + 1)
            return self._next(rest, depth + 1)

        def bound(name: str, *args: Tokens) -> Tokens:
            return (Token(name, token.start, rest[-1].start if rest else token.end, args),)

        if macro := self.macros.get(token.text):
            args = [] if macro.default is None else [_take_option(rest) or macro.default]
            if macro.arity and rest and rest[-1].text == "*":
                rest.pop()
            args += [_take(rest) for _ in range(macro.arity - len(args))]
            body = list(_substitute(macro.body, args, token))
            if not args and body and CANONICAL.get(body[-1].text, body[-1].text) in ARITY:
                rest += reversed(body)  # An alias, such as \def\wh{\widehat}.
                return self._next(rest, depth + 1)
            return self._expand(body, depth + 1)
        if re.fullmatch(r"\\((re)?newcommand|providecommand|Declare\w+|def)", text):
            self._define(text, rest)
            return ()
        if text == "{":
            inner = self._expand(token.args[0], depth + 1)
            names = [t.text for t in inner]
            if r"\over" in names:
                bar = names.index(r"\over")
                return bound(r"\frac", inner[:bar], inner[bar + 1 :])
            if names[:1] == [r"\bf"]:
                return bound(r"\mathbf", inner[1:])
            if any(t.text in (r"\rm", r"\it") for t in token.args[0][:1]):
                return bound(r"\mathrm", inner)
            # Bare braces do not show on the page, so they group nothing but a script's base.
            is_base = inner[1:] and rest and rest[-1].text == "^" and not {"+", "-"} & {*names}
            return bound("{", inner) if is_base and names[-1] == "^" else inner
        if text.startswith(r"\begin"):
            name, content = re.findall(r"\{(\w*)", text)[0], list(reversed(token.args[0]))
            if name in ("array", "alignat", "alignedat", "IEEEeqnarray"):
                _take_option(content)
                _take(content)
            inner = self._expand(content[::-1], depth + 1)
            if name.endswith("matrix") or (name == "array" and "=" not in spell(inner)):
                return bound(r"\vmatrix" if name == "vmatrix" else r"\matrix", inner)
            return bound(r"\cases", inner) if name.endswith("cases") else inner
        if text in (r"\text", r"\intertext"):
            return self._text(_take(rest), token, depth)
        if text == r"\overset":
            label, below = spell(_take(rest)), argument()
            if spell(below) == "=" and re.search(r"def|Delta|triangle|!|set|\?", label):
                return bound("≔" if re.search("def|Delta|triangle", label) else "≟")
            return below
        if text == r"\underbrace":
            inner = argument()
            if rest and rest[-1].text in "_^":
                rest.pop()
                label_tokens = tuple(t for t in argument() if t.text not in "=≔≕")
                self.braced.append((*inner, *bound("="), *label_tokens))
            return inner
        if text == r"\sqrt" and _take_option(rest):
            return bound(r"\root", argument())
        if text in ARITY:
            return bound(text, *(argument() for _ in range(ARITY[text])))
        return () if text in ("", " ", "$") else (Token(text, token.start, token.end),)

    def _text(self, content: Tokens, at: Token, depth: int) -> Tokens:
        """Words stay words; what stands between dollars inside them is math again."""
        parts: list[list[Token]] = [[]]
        for token in content:
            if token.text in ("$", r"\(", r"\)"):
                parts.append([])
            else:
                parts[-1].append(token)
        done: list[Token] = []
        for number, part in enumerate(parts):
            if number % 2:
                done += self._expand(part, depth + 1)
            elif spell(part).strip():
                done.append(Token(r"\text", at.start, part[-1].end + 1, (tuple(part),)))
        return tuple(done)

    def _define(self, command: str, rest: list[Token]) -> None:
        name, arity, default = spell(_take(rest)).strip(), 0, None
        while command == r"\def" and rest and rest[-1].text != "{":
            arity += rest.pop().text.startswith("#")
        if (count := spell(_take_option(rest) or ())).isdecimal():
            arity, default = int(count[0]), _take_option(rest)
        body = _take(rest)
        if command == r"\DeclareMathOperator":
            body = (Token(r"\mathrm", 0, 0), Token("{", 0, 0, (body,)))
        elif command == r"\DeclarePairedDelimiter":
            arity, body = 1, (*body, Token("#1", 0, 0), *_take(rest))
        self.macros[name] = Macro(arity, body, default)


_BUILT_IN = {
    name: Macro(arity, _nest(_lex(body, 0, len(body))))
    for names, arity, body in BUILT_IN_MACROS
    for name in names.split()
}
