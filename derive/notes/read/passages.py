"""Read a book in order, and hand on its words and its math as passages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Literal

from derive.errors import DeriveError
from derive.notes.causes import Cause
from derive.notes.faults import Fault, working_on
from derive.notes.read import markup, settings, tex
from derive.notes.read.books import Book
from derive.notes.read.files import OUTSIDE, SUFFIXES, Shelf, identity
from derive.notes.read.formulas import new_macros, read_formula
from derive.notes.read.macros import DEFINERS, Macro
from derive.notes.read.sources import Source
from derive.notes.read.spans import Span
from derive.notes.read.tokens import Tokens, Unreadable

MAX_INCLUDES = 40  # One within another.
PassageKind = Literal["prose", "chapter", "section", "inline", "display", "assume"]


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


@dataclass
class Assignment:
    """What one check is to report, and what has happened so far in all of its books."""

    shelf: Shelf
    named: set[Path]
    macros: Sequence[Source] = ()
    reported: set[Path] = field(default_factory=set)
    faults: list[Fault] = field(default_factory=list)
    without_math: list[str] = field(default_factory=list)


def read_book(book: Book, assignment: Assignment) -> list[Document]:
    """The documents of a book, up to the last one that is reported."""
    reader = _BookReader(book, assignment)
    for source in assignment.macros:
        reader.learn(source)
    for path in book.settings:
        reader.load(path)
    for path in book.chapters:
        if assignment.named <= assignment.reported:
            break
        reader.read(path, is_wanted=False, starts_chapter=path != book.chapters[0])
    documents = [
        Document(file, list(_joined(passage for passage, _ in run)), is_reported)
        for (file, is_reported), run in groupby(
            reader.passages, key=lambda entry: (entry[0].source.file, entry[1])
        )
    ]
    while documents and not documents[-1].is_reported:
        documents.pop()
    return documents


def _joined(passages: Iterator[Passage]) -> Iterator[Passage]:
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


class _BookReader:
    def __init__(self, book: Book, assignment: Assignment) -> None:
        self.home, self.assignment, self.shelf = book.home, assignment, assignment.shelf
        self.macros = new_macros()
        self.passages: list[tuple[Passage, bool]] = []  # Each with whether it is reported.
        self.depth = 0
        # What each file has defined. A file that is included again is not read again.
        self.loaded: dict[Path, dict[str, Macro]] = {}
        self.spliced: dict[Path, dict[str, Macro]] = {}
        self.formulas = 0

    def read(self, path: Path, is_wanted: bool, starts_chapter: bool = False) -> None:
        """Take in the notes of a file. It is reported if it, or its includer, was named."""
        key, assignment = identity(path), self.assignment
        if key in self.spliced:
            self.macros.defined |= self.spliced[key]
            return
        is_reported = (is_wanted or key in assignment.named) and key not in assignment.reported
        if is_reported:
            assignment.reported.add(key)
        sources, formulas, before = (
            self.shelf.sources(path),
            self.formulas,
            self.enter(key, self.spliced),
        )
        if sources and self.depth == 1:
            self.macros.has_groups = sources[0].is_tex
        if sources and starts_chapter:
            self.passages.append((Passage("chapter", sources[0], 0, 0), is_reported))
        try:
            skipping = ""
            for source in sources:
                with working_on(source, 0):
                    skipping = self.read_source(source, is_reported, skipping)
        except Fault as fault:
            assignment.faults.append(fault)
        else:
            is_bare = self.formulas == formulas and self.macros.defined == before
            if is_bare and is_reported and key in assignment.named:
                assignment.without_math.append(str(path))
        self.leave(key, self.spliced, before)

    def enter(self, key: Path, record: dict[Path, dict[str, Macro]]) -> dict[str, Macro]:
        self.depth += 1
        record[key] = {}
        return dict(self.macros.defined)

    def leave(
        self, key: Path, record: dict[Path, dict[str, Macro]], before: dict[str, Macro]
    ) -> None:
        self.depth -= 1
        defined = self.macros.defined.items()
        record[key] = {name: macro for name, macro in defined if before.get(name) is not macro}

    def read_source(self, source: Source, is_reported: bool, skipping: str) -> str:
        """Take in one cell. `skipping` is the last of the directives skip, off and on."""

        def add(passage: Passage) -> None:
            self.passages.append((passage, is_reported))

        if source.cell:
            add(Passage("prose", source, 0, 0, "\n\n"))
        for span in markup.spans(source, self.macros):
            if not is_reported and self.assignment.named <= self.assignment.reported:
                break
            match span.kind:
                case "prose":
                    add(Passage("prose", source, span.start, span.end, span.text))
                case "chapter" | "section":
                    add(
                        Passage(
                            span.kind, source, span.start, span.end, " ".join(span.text.split())
                        )
                    )
                case "inline" | "display":
                    self.formulas += 1
                    passage = self.math(span.kind, source, span)
                    if skipping == "skip" and span.kind == "display":
                        skipping = ""
                    elif skipping != "off" and (passage.tokens or passage.error):
                        add(passage)
                case "directive":
                    word, rest = _directive(source, span, is_reported)
                    if word in ("skip", "off", "on"):
                        skipping = word
                    elif word:
                        add(self.math("assume", source, rest))
                case "include" if skipping != "off":
                    if path := self.find(source, span):
                        self.read(path, is_wanted=is_reported)
                case _:
                    self.take_macros(source, span)
        return skipping

    def math(self, kind: PassageKind, source: Source, span: Span) -> Passage:
        with working_on(source, span.start):
            try:
                formula = read_formula(span.text, span.start, self.macros)
            except Unreadable as error:
                return Passage(
                    kind, source, span.start, span.end, error=str(error), cause=error.cause
                )
        return Passage(kind, source, span.start, span.end, "", formula.tokens, formula.braced)

    def find(self, source: Source, span: Span) -> Path | None:
        name, folder = span.text.strip(), Path(source.file).parent
        path = markup.included(self.shelf, source, span, self.home)
        if path and self.depth >= MAX_INCLUDES:
            limit = f"files include one another more than {MAX_INCLUDES} deep"
            self.shelf.notice(source, span.start, f"{name} is not read here: {limit}")
            return None
        if not path and self.shelf.is_barred(name, folder, markup.suffixes(source, span)):
            self.shelf.notice(source, span.start, f"{name} {OUTSIDE}")
        return path

    def load(self, path: Path) -> None:
        """Take in only the macros of a file."""
        key = identity(path)
        if key in self.loaded:
            self.macros.defined |= self.loaded[key]
            return
        before = self.enter(key, self.loaded)
        for source in self.shelf.sources(path):
            self.learn(source)
        self.leave(key, self.loaded, before)

    def learn(self, source: Source) -> None:
        """Take in the macros of notes, a preamble, a script or YAML."""
        suffix = Path(source.file).suffix.lower()
        try:
            with working_on(source, 0):
                if suffix in (".yml", ".yaml"):
                    self.take_settings(source, source.text)
                elif suffix in SUFFIXES and not source.is_tex:
                    for span in markup.spans(source, self.macros):
                        self.take_macros(source, span)
                else:
                    self.take_header(source, source.text)
        except Fault as fault:
            self.assignment.faults.append(fault)

    def take_header(self, source: Source, text: str) -> None:
        """TeX, or HTML or code that holds TeX and tables of macros."""
        for part in (settings.script_macros(text), text):
            for span in tex.spans(part, self.macros):
                place = span if part is source.text else span._replace(start=0, end=0)
                self.take_macros(source, place)

    def take_settings(self, source: Source, text: str) -> None:
        if not settings.may_have_headers(text):
            return
        headers = settings.headers(settings.parse_yaml(text))
        for name in headers.files:
            if Path(source.file).name == "mkdocs.yml":
                name = f"docs/{name}"
            self.take_macros(source, Span("package", 0, 0, name))
        for header in headers.texts:
            self.take_header(source, header)

    def take_macros(self, source: Source, span: Span) -> None:
        if span.kind in ("include", "package") and (path := self.find(source, span)):
            self.load(path)
        elif span.kind == "settings":
            self.take_settings(source, span.text)
        elif span.kind == "script":
            self.take_header(source, settings.script_macros(span.text))
        elif span.kind in ("inline", "display") and DEFINERS.search(span.text):
            self.math("display", source, span)


def _directive(source: Source, span: Span, is_reported: bool) -> tuple[str, Span]:
    """The first word of a directive, and the rest."""
    word = next(iter(span.text.split()), "")
    length = span.text.index(word) + len(word)
    if word not in ("define", "assume", "let", "skip", "off", "on"):
        if is_reported:
            raise DeriveError(
                f"{source.place(span.start)}: unknown directive {word!r}; "
                "use define, assume, skip, off or on"
            )
        word = ""
    return word, Span("display", span.start + length, span.end, span.text[length:])
