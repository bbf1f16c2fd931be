"""Check the derivations in someone's notes: read them, settle their meaning, judge, and report."""

from collections.abc import Callable, Sequence
from pathlib import Path

from derive.errors import DeriveError
from derive.notes.faults import Fault, working_on
from derive.notes.read.books import Book, books
from derive.notes.read.files import Shelf, identity
from derive.notes.read.passages import Assignment, Document, read_book
from derive.notes.read.sources import Source, cells
from derive.notes.reader import check_document
from derive.notes.report.render import Report
from derive.notes.report.results import Step

__all__ = ["Report", "Step", "check", "check_files", "check_page"]


def _ignore(share: float) -> None:
    pass


def check(text: str, *, name: str = "notes.md", macros: str = "") -> Report:
    r"""Judge every step of the derivations in a text.

    Args:
        text: Markdown, TeX, reStructuredText or a notebook's JSON.
        name: The file name to report. Its suffix says which of those the text is.
        macros: TeX that defines further macros.

    Raises:
        DeriveError: The text is not a notebook though its name says so, or a directive is mistyped.
        Fault: provenfit itself failed. The message names the step.

    >>> report = check(r"$$\sum_i (x_i - c) = \sum_i x_i - c = n \bar{x} - c$$")
    >>> [step.status for step in report.steps]
    ['refuted', 'proved']
    """
    for given in (text, macros):
        if not isinstance(given, str):
            raise DeriveError(f"check takes the text of the notes, not a {type(given).__name__}")
    path = Path(name)
    report = check_page(text, Book(path.parent, (), [path]), cells(macros, "macros.tex"))
    if report.faults:
        raise report.faults[0]
    return report


def check_page(text: str, book: Book, macros: Sequence[Source] = ()) -> Report:
    """Check the text of a book's one chapter. A fault of ours is listed in the report."""
    (path,) = book.chapters
    shelf = Shelf([book.home, *book.settings])
    shelf.put(path, text)
    assignment = Assignment(shelf, {identity(path)}, macros)
    return _judged([read_book(book, assignment)], assignment, _ignore)


def check_files(
    paths: Sequence[Path],
    macros: Sequence[Path] = (),
    advance: Callable[[float], object] = _ignore,
) -> Report:
    """Check files and folders, each file in its book. `advance` is told each share of the work."""
    shelf = Shelf([*paths, *macros])
    named = shelf.notes_in(paths)
    for path in [*macros, *named]:
        shelf.require(path)
    preamble = [source for path in macros for source in shelf.sources(path)]
    assignment = Assignment(shelf, set(map(identity, named)), preamble)
    contents = [read_book(book, assignment) for book in books(shelf, named)]
    for path in named:
        if identity(path) not in assignment.reported:  # Its includer stopped short of it.
            contents.append(read_book(Book(path.parent, (), [path]), assignment))
    return _judged(contents, assignment, advance)


def _judged(
    contents: Sequence[Sequence[Document]],
    assignment: Assignment,
    advance: Callable[[float], object],
) -> Report:
    notices = list(dict.fromkeys(assignment.shelf.notices))
    report = Report(faults=assignment.faults, notices=notices, without_math=assignment.without_math)
    total = sum(len(document.passages) for book in contents for document in book)
    for book in contents:
        environment = None
        for document in book:
            first, weight = document.passages[0], len(document.passages) / total
            try:
                with working_on(first.source, first.start):
                    results, environment = check_document(
                        document, environment, _scaled(advance, weight)
                    )
            except Fault as fault:
                report.faults.append(fault)
            else:
                if document.is_reported:
                    report.extend(results)
    return report


def _scaled(advance: Callable[[float], object], weight: float) -> Callable[[float], object]:
    return lambda share: advance(share * weight)
