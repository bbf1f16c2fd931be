"""Check the derivations in someone's notes.

sources → tokens → parser, layout → resolve → shapes → terms → problem → judge → derivations →
reader → report, render
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from derive.errors import DeriveError
from derive.notes.read.sources import cells, files, read
from derive.notes.reader import Reader
from derive.notes.report.render import Report
from derive.notes.report.results import Step

__all__ = ["Report", "Step", "check", "check_files"]


def check(text: str, *, name: str = "notes.md", macros: str = "") -> Report:
    r"""Judge every step of the derivations in a text.

    Args:
        text: Markdown, TeX, plain text or a notebook's JSON.
        name: The file name to report. Its suffix says which of those the text is.
        macros: TeX that defines further macros.

    >>> report = check(r"$$\sum_i (x_i - c) = \sum_i x_i - c = n \bar{x} - c$$")
    >>> [step.status for step in report.steps]
    ['refuted', 'proved']
    """
    if not isinstance(text, str):
        raise DeriveError(f"check takes the text of the notes, not a {type(text).__name__}")
    reader = Reader(cells(text, name), cells(macros, "macros.tex"))
    for _ in reader.read():
        pass
    return Report(reader.report.steps, reader.report.given)


def check_files(
    paths: Sequence[Path],
    macros: Sequence[Path] = (),
    advance: Callable[[float], object] = lambda share: None,
) -> Report:
    """Check files and folders, each file by itself. `advance` is told each share of the work."""
    preamble = [source for path in macros for source in cells(read(path), str(path))]
    documents = [cells(read(path), str(path)) for path in files(paths)]
    sizes = [1 + sum(len(source.text) for source in document) for document in documents]
    whole, total = Report(), sum(sizes)
    for document, size in zip(documents, sizes, strict=True):
        reader = Reader(document, preamble)
        for share in reader.read():
            advance(share * size / total)
        whole.extend(reader.report)
    return whole
