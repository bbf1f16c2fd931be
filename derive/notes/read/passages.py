"""What reading hands on: the words and the math of some notes, in order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from derive.notes.causes import Cause
from derive.notes.read.faults import working_on
from derive.notes.read.formulas import read_formula
from derive.notes.read.macros import Macros
from derive.notes.read.sources import Source
from derive.notes.read.spans import MarkupSpan
from derive.notes.read.tokens import Tokens, Unreadable

PassageKind = Literal["prose", "chapter", "section", "exercise", "inline", "display", "assume"]
OPENERS = ("chapter", "section", "exercise")


@dataclass(frozen=True)
class Passage:
    """Words, a heading, or the math between one pair of delimiters. `assume` is a directive's."""

    kind: PassageKind
    source: Source = field(repr=False)
    start: int
    end: int
    words: str = ""  # Without markup, and with a blank line between paragraphs.
    tokens: Tokens = ()
    braced: tuple[Tokens, ...] = ()  # What each label of a brace claims.
    error: str = ""  # Why math has no tokens.
    cause: Cause = Cause.NOTATION  # Of the error.

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


@dataclass(frozen=True)
class Document:
    """A run of passages from one file. An included file cuts its includer in two."""

    file: str
    passages: Sequence[Passage]
    is_reported: bool = True  # If not, it only comes earlier in the book than a named file.


def math_passage(kind: PassageKind, source: Source, span: MarkupSpan, macros: Macros) -> Passage:
    passage = Passage(kind, source, span.start, span.end)
    with working_on(source, span.start):
        try:
            formula = read_formula(span.text, span.start, macros)
        except Unreadable as error:
            return replace(passage, error=str(error), cause=error.cause)
    return replace(passage, tokens=formula.tokens, braced=formula.braced)


def joined(passages: Iterable[Passage]) -> Iterator[Passage]:
    """The passages with neighbouring words as one, and with single spaces."""
    for is_prose, run in groupby(passages, key=lambda passage: passage.kind == "prose"):
        if not is_prose:
            yield from run
            continue
        parts = list(run)
        paragraphs = re.split(r"\n\s*\n", "".join(part.words for part in parts))
        words = "\n\n".join(re.sub(r"\s+", " ", paragraph) for paragraph in paragraphs)
        end = max(part.end for part in parts if part.source is parts[0].source)
        yield replace(parts[0], end=end, words=re.sub(r" ?\n\n ?", "\n\n", words))
