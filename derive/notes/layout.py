"""Cut a display into chains: sides joined by relation signs, whatever the rows and the remarks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from derive.notes.parser import parse
from derive.notes.read.tokens import Token, Tokens, Unreadable, spell
from derive.notes.syntax import Tree

RELATIONS = frozenset("=≔≕≟≤≥<>≠≈∼∝∈")
_OPERATORS = frozenset("+-·×/*")
MAX_CARRIED = 8
_START = Token("start", 0, 0)
_CONNECTIVE = re.compile(
    r"(?i)and|or|where|with|for|if|so|thus|hence|then|since|because|as|by|when|gives|s\.t\.|i\.e\."
)
_IMPLIES = re.compile(r"(?i)\W*(so|so that|thus|hence|therefore|i\.e\.|that is|giving)\W*")


@dataclass
class Side:
    """What stands between two relation signs."""

    sign: Token = _START  # The relation on its left.
    tokens: list[Token] = field(default_factory=list)

    @cached_property
    def tree(self) -> Tree:
        """The parse, or an `unreadable` node that holds the reason."""
        try:
            return parse(self.tokens)
        except Unreadable as error:
            return Tree("unreadable", (), str(error))

    @property
    def extent(self) -> tuple[int, int]:
        tokens = self.tokens or [self.sign]
        return min(token.start for token in tokens), max(token.end for token in tokens)


@dataclass
class Chain:
    sides: list[Side]
    opener: str  # What precedes it: "" at the start, a row break, "⇒", a comma or words.
    is_aside: bool = False  # It stands after another chain on the same row, as `where …` does.
    carried: int = 0  # How many of its links stand in an earlier display.

    @property
    def links(self) -> list[tuple[Side, Side]]:
        return list(pairwise(self.sides))


@dataclass
class _Piece:
    opener: str
    starts_row: bool
    tokens: list[Token] = field(default_factory=list)


def _is_remark(tokens: Tokens, at: int, piece: _Piece) -> bool:
    """Whether \\text holds words about the math, and not a name in it."""
    words = spell(tokens[at].args[0])
    after = next((t.text for t in tokens[at + 1 : at + 3] if t.text != "&"), "")
    if _CONNECTIVE.fullmatch(words.strip()):
        return True
    if piece.tokens and piece.tokens[-1].text in RELATIONS | _OPERATORS:
        return False
    if not piece.tokens and piece.starts_row and after in RELATIONS and ":" not in words:
        return False
    return not words.isalnum() or (not piece.starts_row and after in ("", "\\\\", ")"))


def _pieces(tokens: Tokens, remarks: list[str]) -> Iterator[_Piece]:
    """Split at rows, arrows, punctuation, wide spaces and remarks, outside brackets."""
    piece, depth, in_remark = _Piece("", True), 0, False
    for at, token in enumerate(tokens):
        text, before, after = token.text, tokens[at - 1], tokens[(at + 1) % len(tokens)]
        opener = ""
        if text == "\\\\":
            yield piece
            ends_list = not piece.tokens and piece.opener in (",", ";", "⇒")
            piece, in_remark = _Piece(piece.opener if ends_list else text, True), False
            depth = max(depth, 0)
        elif text == "&":
            depth *= after.text not in RELATIONS
            has_relation = any(t.text in RELATIONS for t in piece.tokens[:-1])
            opener = r"\quad" if has_relation and after.text not in RELATIONS else ""
        elif (
            text in "(["
            and after.text == r"\text"
            and _is_remark(tokens, at + 1, _Piece("", False))
        ):
            in_remark, opener = True, "remark"
        elif text in ")]" and in_remark and depth == 0:
            opener = "remark"
        elif text == r"\text" and depth <= 0 and _is_remark(tokens, at, piece):
            remarks.append(spell(token.args[0]))
            opener = "⇒" if _IMPLIES.fullmatch(remarks[-1]) else "remark"
        elif (
            text in ",."
            and before.text.isdecimal()
            and after.text.isdecimal()
            and (before.end == token.start == after.start - 1)
        ):
            piece.tokens.append(token)
        elif text == "⇒" or (text == "→" and not piece.tokens):
            opener, depth = "⇒", 0
        elif text == r"\quad" or (
            depth <= 0 and text in ",;:." and not _starts_decimal(token, after)
        ):
            opener = text * (depth <= 0)
        else:
            depth += (text in "([⟨") - (text in ")]⟩")
            is_enclosed = text in RELATIONS and depth > 0
            piece.tokens.append(
                token._replace(text=f"{text} in brackets") if is_enclosed else token
            )
        if opener and piece.tokens:
            yield piece
            piece = _Piece(opener, False)
        elif opener not in ("", r"\quad") and piece.opener != "⇒":
            piece.opener = opener
    yield piece


def _starts_decimal(token: Token, after: Token) -> bool:
    return token.text == "." and after.text.isdecimal() and after.start == token.end


def _continues(piece: _Piece, chain: Chain) -> bool:
    """Whether a piece goes on with a chain, and does not start one of its own."""
    texts, last = [t.text for t in piece.tokens], chain.sides[-1].tokens
    if texts[0] in RELATIONS or not last or last[-1].text in _OPERATORS:
        return True
    if piece.opener not in ("\\\\", r"\quad"):
        return False
    if sum((t.text in "([") - (t.text in ")]") for t in last) > 0 and piece.starts_row:
        return not RELATIONS & {*texts} or sum((t in "([") - (t in ")]") for t in texts) < 0
    if texts[0] == "-" and RELATIONS & {*texts}:  # -2Σ… = 0 is an equation of its own.
        return len(chain.sides) == 1
    return texts[0] in _OPERATORS


def chains(tokens: Tokens, previous: Chain | None = None) -> tuple[list[Chain], str]:
    """The chains of a display, and its remarks. One that starts with a sign extends `previous`."""
    while [t.text for t in tokens[:1]] == [r"\cases"]:  # A system of equations.
        tokens = (*tokens[0].args[0], *tokens[1:])
    found: list[Chain] = []
    remarks: list[str] = []
    main: Chain | None = None
    for piece in _pieces(tokens, remarks):
        if not piece.tokens:
            continue
        chain = main if piece.starts_row or not found else found[-1]
        if chain is None and previous and piece.tokens[0].text in RELATIONS:
            sides = previous.sides[:1] + previous.sides[1:][-MAX_CARRIED:]
            chain = main = Chain(sides, "", carried=len(sides) - 1)
            found.append(chain)
        if chain is None or not _continues(piece, chain):
            is_loose = not any(t.text in RELATIONS for t in piece.tokens)
            if chain and is_loose and piece.opener in ("\\\\", r"\quad"):
                if not re.fullmatch(r"[(\[][\w.*]{1,5}[)\]]|…", spell(piece.tokens)):
                    chain.sides[-1].tokens.append(piece.tokens[0]._replace(text="a loose term"))
                continue
            is_aside = chain is not None and not piece.starts_row and piece.opener != "⇒"
            chain = Chain([Side()], piece.opener, is_aside and len(found[-1].sides) > 1)
            found.append(chain)
            main = main if chain.is_aside else chain
        for token in piece.tokens:
            if token.text not in RELATIONS:
                chain.sides[-1].tokens.append(token)
            elif len(chain.sides) > 1 and spell(chain.sides[-1].tokens) in ("", "…"):
                # `= … =`, or a sign repeated across a row break, is one step.
                sign = chain.sides[-1].sign
                chain.sides[-1] = Side(token if sign.text == "=" else sign)
            else:
                chain.sides.append(Side(token))
    for chain in found:
        if len(chain.sides) > 1 and spell(chain.sides[-1].tokens) in ("", "…"):
            chain.sides.pop()
    return found, " ".join(remarks)
