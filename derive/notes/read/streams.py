"""Take a macro's arguments from the tokens that follow it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from derive.notes.read.tokens import (
    MAX_TOKENS,
    Token,
    Tokens,
    Unreadable,
    too_long,
)

MAX_GROWTH = 200  # How many tokens the macros in a formula may make for each one in it.
ABSENT = (Token("-NoValue-", 0, 0),)
_TRUE = (Token("-True-", 0, 0),)


class Parameter(NamedTuple):
    """How a macro finds one argument. The kinds are those of LaTeX's xparse."""

    kind: str  # m: required; o: in [], s: a star and g: in braces, if there; u: up to `text`.
    text: Tokens = ABSENT  # The default, or the delimiter.


class TokenStream:
    """Tokens that are still to be read."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.rest = list(tokens)[::-1]
        self.budget = min(MAX_GROWTH * (len(self.rest) + 10), 10 * MAX_TOKENS)
        self.end = 0  # Where the last token that was taken ends.

    def pop(self) -> Token:
        token = self.rest.pop()
        self.end = token.end
        return token

    def push(self, tokens: Sequence[Token]) -> None:
        self.budget -= len(tokens) + 1
        if self.budget < 0:
            raise too_long()
        self.rest += reversed(tokens)

    def peek(self) -> str:
        """The next token that is not a space."""
        while self.rest and self.rest[-1].text == " ":
            self.rest.pop()
        return self.rest[-1].text if self.rest else ""

    def accept(self, text: str) -> bool:
        if self.peek() != text:
            return False
        self.pop()
        return True

    def until(self, closer: str) -> Tokens:
        """The tokens before the next `closer` outside braces, which is dropped."""
        taken: list[Token] = []
        depth = 0
        while self.rest:
            token = self.pop()
            if token.text == closer and depth == 0:
                return tuple(taken)
            depth += {"{": 1, "}": -1}.get(token.text, 0)
            taken.append(token)
        raise Unreadable(f"{closer} is missing")

    def argument(self) -> Tokens:
        if self.peek() in ("", "}"):
            raise Unreadable("a command lacks its argument")
        return self.until("}") if self.accept("{") else (self.pop(),)

    def option(self) -> Tokens | None:
        return self.until("]") if self.accept("[") else None

    def take(self, parameter: Parameter) -> Tokens:
        match parameter.kind:
            case "o":
                option = self.option()
                return parameter.text if option is None else option
            case "s":
                return _TRUE if self.accept("*") else ABSENT
            case "g":
                return self.argument() if self.peek() == "{" else parameter.text
            case "u":
                return self.until(parameter.text[0].text)
        return self.argument()
