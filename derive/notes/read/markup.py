"""Choose the reader for a source, and find the files that it names."""

from collections.abc import Iterator
from pathlib import Path

from derive.notes.read import rst, tex
from derive.notes.read.files import Shelf
from derive.notes.read.macros import Macros
from derive.notes.read.sources import Source
from derive.notes.read.spans import MarkupSpan


def spans(source: Source, macros: Macros) -> Iterator[MarkupSpan]:
    suffix = Path(source.file).suffix.lower()
    if source.is_tex:
        return tex.spans(source.text, macros)
    if suffix in (".rst", ".inc"):
        return rst.spans(source.text, macros)
    from derive.notes.read import markdown  # markdown-it takes 40 ms to import.

    return markdown.spans(source.text, macros, suffix)


def suffixes(source: Source, span: MarkupSpan) -> tuple[str, ...]:
    """What may be left off the name of an included file, the likeliest first."""
    if span.kind == "package":
        return ".sty", ".cls", ".tex", ""
    return (".tex", "") if source.is_tex else ("", ".rst", ".md", ".ipynb")


def included(shelf: Shelf, source: Source, span: MarkupSpan, home: Path) -> Path | None:
    """The file that a span names. TeX looks first in the book's folder, `home`."""
    own = Path(source.file).parent
    folders = [home, own, Path()] if source.is_tex else [own, home]
    return shelf.find(span.text.strip().strip('"'), folders, suffixes(source, span))
