"""Check the derivations in someone's notes: read them, settle their meaning, judge, and report."""

from collections.abc import Callable, Sequence
from pathlib import Path

from derive.errors import DeriveError
from derive.notes.judge.document import check_document
from derive.notes.read.books import Book
from derive.notes.read.faults import Fault, working_on
from derive.notes.read.sources import cells
from derive.notes.read.walk import Contents, read_files, read_page
from derive.notes.report.render import Report
from derive.notes.report.results import Results, Step

__all__ = ["Fault", "Report", "Step", "check", "check_files", "judged"]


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
    report = judged(read_page(text, Book(path.parent, (), [path]), cells(macros, "macros.tex")))
    if report.faults:
        raise report.faults[0]
    return report


def check_files(
    paths: Sequence[Path],
    macros: Sequence[Path] = (),
    advance: Callable[[float], object] = _ignore,
) -> Report:
    """Check files and folders, each file in its book. `advance` is told each share of the work."""
    return judged(read_files(paths, macros), advance)


def judged(contents: Contents, advance: Callable[[float], object] = _ignore) -> Report:
    """The verdicts on what was read. A fault of ours is listed, and the rest is checked."""
    notices = list(dict.fromkeys(contents.shelf.notices))
    report = Report(faults=contents.faults, notices=notices, without_math=contents.without_math)
    total = sum(len(document.passages) for book in contents.books for document in book)
    for book in contents.books:
        environment = None
        for document in book:
            first, weight = document.passages[0], len(document.passages) / total
            try:
                with working_on(first.source, first.start):
                    results, environment = check_document(
                        document, environment, _scaled(advance, weight)
                    )
                    results.put_into_words()
            except Fault as fault:
                report.faults.append(fault)
            else:
                report.extend(results if document.is_reported else Results(faults=results.faults))
    return report


def _scaled(advance: Callable[[float], object], weight: float) -> Callable[[float], object]:
    return lambda share: advance(share * weight)
