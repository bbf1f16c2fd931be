"""Go through each book in order, into the files that it includes, and collect its passages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from derive.errors import DeriveError
from derive.notes.read import markup
from derive.notes.read.books import Book, books
from derive.notes.read.faults import Fault, working_on
from derive.notes.read.files import Shelf, identity
from derive.notes.read.passages import Document, Passage, joined, math_passage
from derive.notes.read.preambles import Preambles
from derive.notes.read.sources import Source
from derive.notes.read.spans import MarkupSpan


@dataclass
class Contents:
    """All that one check has read."""

    shelf: Shelf
    awaited: set[Path]  # The named files that no book has reached yet.
    reported: set[Path] = field(default_factory=set)
    books: list[list[Document]] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    without_math: list[str] = field(default_factory=list)


def read_files(paths: Sequence[Path], macros: Sequence[Path] = ()) -> Contents:
    """Read files and folders, each file after those that come before it in its book."""
    shelf = Shelf([*paths, *macros])
    named = shelf.notes_in(paths)
    for path in [*macros, *named]:
        shelf.require(path)
    preamble = [source for path in macros for source in shelf.sources(path)]
    contents = Contents(shelf, set(map(identity, named)))
    for book in books(shelf, named):
        _Walk(book, contents).read_book(preamble)
    for path in named:
        if identity(path) in contents.awaited:  # Its includer stopped short of it.
            _Walk(Book(path.parent, (), [path]), contents).read_book(preamble)
    return contents


def read_page(text: str, book: Book, macros: Sequence[Source] = ()) -> Contents:
    """Read a text that stands for a book's only chapter."""
    (path,) = book.chapters
    contents = Contents(Shelf([book.home, *book.settings]), {identity(path)})
    contents.shelf.put(path, text)
    _Walk(book, contents).read_book(macros)
    return contents


class _Walk:
    def __init__(self, book: Book, contents: Contents) -> None:
        self.book, self.contents = book, contents
        self.preambles = Preambles(contents.shelf, book.home)
        self.macros = self.preambles.macros
        self.passages: list[tuple[Passage, bool]] = []  # Each with whether it is reported.
        self.formulas = 0

    @contextmanager
    def going_on_after_faults(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self.contents.faults.append(fault)

    def read_book(self, preamble: Sequence[Source]) -> None:
        with self.going_on_after_faults():
            for source in preamble:
                self.preambles.learn(source)
            for path in self.book.settings:
                self.preambles.load(path)
        for path in self.book.chapters:
            if self.contents.awaited:
                self.read_file(path, is_wanted=False)
        while self.passages and not self.passages[-1][1]:
            self.passages.pop()
        runs = groupby(self.passages, key=lambda entry: (entry[0].source.file, entry[1]))
        self.contents.books.append(
            [
                Document(file, list(joined(passage for passage, _ in run)), is_reported)
                for (file, is_reported), run in runs
            ]
        )

    def read_file(self, path: Path, is_wanted: bool) -> None:
        """A file is reported, once, if it was named or if its includer is reported."""
        key, contents = identity(path), self.contents
        with self.going_on_after_faults(), self.preambles.visit(path, "notes") as is_new:
            if not is_new:
                return
            is_named = key in contents.awaited
            is_reported = is_named or (is_wanted and key not in contents.reported)
            contents.awaited.discard(key)
            if is_reported:
                contents.reported.add(key)
            sources = contents.shelf.sources(path)
            if sources and self.preambles.depth == 1:
                self.macros.has_groups = sources[0].is_tex
                if self.passages:
                    self.passages.append((Passage("chapter", sources[0], 0, 0), is_reported))
            before, skipping = (self.formulas, self.macros.definitions), ""
            for source in sources:
                with working_on(source, 0):
                    skipping = self.read_source(source, is_reported, skipping)
            if is_named and before == (self.formulas, self.macros.definitions):
                contents.without_math.append(str(path))

    def read_source(self, source: Source, is_reported: bool, skipping: str) -> str:
        """Take in one cell. `skipping` is the last of the directives skip, off and on."""

        def add(passage: Passage) -> None:
            self.passages.append((passage, is_reported))

        if source.cell:
            add(Passage("prose", source, 0, 0, "\n\n"))
        for span in markup.spans(source, self.macros):
            if not (is_reported or self.contents.awaited):
                break
            match span.kind:
                case "prose":
                    add(Passage("prose", source, span.start, span.end, span.text))
                case "chapter" | "section" | "exercise":
                    title = " ".join(span.text.split())
                    add(Passage(span.kind, source, span.start, span.end, title))
                case "inline" | "display":
                    self.formulas += 1
                    passage = math_passage(span.kind, source, span, self.macros)
                    if skipping == "skip" and span.kind == "display":
                        skipping = ""
                    elif skipping != "off" and (passage.tokens or passage.error):
                        add(passage)
                case "directive":
                    word, rest = _directive(source, span, is_reported)
                    if word in ("skip", "off", "on"):
                        skipping = word
                    elif word:
                        add(math_passage("assume", source, rest, self.macros))
                case "include" if skipping != "off":
                    if path := self.preambles.find(source, span):
                        self.read_file(path, is_wanted=is_reported)
                case _:
                    self.preambles.take(source, span)
        return skipping


def _directive(source: Source, span: MarkupSpan, is_reported: bool) -> tuple[str, MarkupSpan]:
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
    return word, MarkupSpan("display", span.start + length, span.end, span.text[length:])
