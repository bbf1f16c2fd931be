"""Views of what was read that are easy to compare."""

from pathlib import Path

from derive.notes.read.books import Book
from derive.notes.read.tokens import spell
from derive.notes.read.walk import read_files, read_page


def shape(tokens):
    """Tokens as text, with every argument in braces."""
    return " ".join(t.text + "".join(f"{{{shape(arg)}}}" for arg in t.args) for t in tokens)


def passages(text, name="a.md"):
    contents = read_page(text, Book(Path(), (), [Path(name)]))
    if contents.faults:
        raise contents.faults[0]
    return [passage for book in contents.books for part in book for passage in part.passages]


def math(found):
    return [p.error or spell(p.tokens) for p in found if p.kind in ("inline", "display")]


def formulas(text, name="a.md"):
    return math(passages(text, name))


def documents(*paths, macros=()):
    """Each document that has math: its file, in brackets if it is not reported, and its math."""
    contents = read_files([*map(Path, paths)], [*map(Path, macros)])
    assert not contents.faults
    return [
        (part.file if part.is_reported else f"({part.file})", *math(part.passages))
        for book in contents.books
        for part in book
        if math(part.passages)
    ]
