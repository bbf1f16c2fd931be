"""The conditionals with which macros ask whether an argument was given."""

import re

from derive.notes.read.streams import ABSENT, TokenStream
from derive.notes.read.tokens import Token, Tokens, Unreadable, spell

_XPARSE = re.compile(r"\\If(NoValue|Value|Boolean)(TF|T|F)")
_IS_EMPTY = (r"\ifstrempty", r"\ifblank")


def branch(command: str, stream: TokenStream) -> Tokens | None:
    """Take a conditional from the stream, and give the branch that holds. None for no such test."""
    if test := _XPARSE.fullmatch(command):
        is_true = (spell(stream.argument()) == spell(ABSENT)) == (test[1] == "NoValue")
        branches = {letter: stream.argument() for letter in test[2]}
        return branches.get("T" if is_true else "F", ())
    if command == r"\ifx":  # As in \ifx\\#1\\, whose two tokens are alike if #1 is empty.
        first, second = (_next(stream).text for _ in range(2))
        yes, no = _branches(stream)
        return yes if first == second else no
    if command in _IS_EMPTY:
        is_true = not spell(stream.argument()).strip()
    elif command == r"\ifthenelse":
        is_true = _holds(TokenStream(stream.argument()))
    else:
        return None
    yes, no = stream.argument(), stream.argument()
    return yes if is_true else no


def _next(stream: TokenStream) -> Token:
    if not stream.rest:
        raise Unreadable(r"\fi is missing")
    return stream.pop()


def _branches(stream: TokenStream) -> tuple[Tokens, Tokens]:
    r"""What comes before \else, and what between it and the matching \fi."""
    parts: list[list[Token]] = [[]]
    depth = 0
    while (token := _next(stream)).text != r"\fi" or depth:
        depth += {r"\ifx": 1, r"\fi": -1}.get(token.text, 0)
        if token.text == r"\else" and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return tuple(parts[0]), tuple(parts[1] if parts[1:] else ())


def _holds(test: TokenStream) -> bool:
    if test.accept(r"\isempty"):
        return not spell(test.argument()).strip()
    if test.accept(r"\equal"):
        return spell(test.argument()) == spell(test.argument())
    raise Unreadable(r"cannot read this test of \ifthenelse")
