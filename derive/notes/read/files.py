"""Every file of notes is opened here, and none outside the working folder and the named paths."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from derive.errors import DeriveError
from derive.notes.read.sources import TEX_SUFFIXES, Notice, Source, cells

SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd", ".rst", ".tex", ".rnw", ".ipynb", ".txt")
MAX_BYTES = 100_000_000
OUTSIDE = "is not read: it is outside the working folder and the paths that were named"
_INCLUDED = (*SUFFIXES, *TEX_SUFFIXES, ".html", ".js", ".inc")
_BUILT = ("_build", "_book", "_site", "_freeze", "node_modules", "site-packages")


def read_text(path: Path) -> str:
    from bs4 import UnicodeDammit  # It takes 60 ms to import, and `derive.check` has its text.

    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise DeriveError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text or text.startswith("%PDF"):
        raise DeriveError(f"{path}: not a text file; give the Markdown, TeX or notebook source")
    return text


def identity(path: Path) -> Path:
    """One name for a file, however it is reached."""
    return Path(os.path.realpath(path))


class Shelf:
    """The files that a check may read. Each is read once."""

    def __init__(self, named: Sequence[Path]) -> None:
        folders = [path if os.path.isdir(path) else path.parent for path in named]
        self._roots = {identity(path) for path in [Path(), *folders, *named]}
        self._sources: dict[Path, list[Source]] = {}
        self.notices: list[Notice] = []

    def holds(self, path: Path) -> bool:
        real = identity(path)
        return not self._roots.isdisjoint([real, *real.parents])

    def has_file(self, path: Path) -> bool:
        return self.holds(path) and os.path.isfile(path)

    def notice(self, source: Source, offset: int, message: str) -> None:
        self.notices.append(Notice(source, offset, message))

    def put(self, path: Path, text: str) -> None:
        """Take a text for the file of this name."""
        self._sources[identity(path)] = cells(text, str(path))

    def require(self, path: Path) -> None:
        """Read a file that was named, or raise the reason why it is bad input."""
        if identity(path) not in self._sources:
            self.put(path, read_text(path))

    def sources(self, path: Path) -> list[Source]:
        """The cells of a file. One that was not named and cannot be read has none."""
        try:
            self.require(path)
        except (DeriveError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error)
            cause = str(cause).removeprefix(f"{path}: ")
            self.notice(Source(str(path), ""), 0, f"this file is not read: {cause}")
            self._sources[identity(path)] = []
        return self._sources[identity(path)]

    def notes_in(self, paths: Sequence[Path]) -> list[Path]:
        """Each named file, and the notes in each named folder but its hidden and built parts."""
        found: dict[Path, Path] = {}
        for path in paths:
            inside = sorted(self._walk(path)) if path.is_dir() else [path]
            if not inside:
                raise DeriveError(f"{path}: no notes in this folder ({', '.join(SUFFIXES)})")
            for file in inside:
                found.setdefault(identity(file), file)
        return list(found.values())

    def _walk(self, top: Path) -> Iterator[Path]:
        for folder, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name[0] != "." and name not in _BUILT]
            for path in (Path(folder, name) for name in names if name[0] != "."):
                if path.suffix.lower() not in SUFFIXES:
                    continue
                if not self.holds(path):
                    self.notice(Source(str(path), ""), 0, f"this link's target {OUTSIDE}")
                elif path.is_file():
                    yield path

    def folders_above(self, path: Path) -> Iterator[Path]:
        """The folder of a file, and each one above it that may be read."""
        folder = path.parent
        while self.holds(folder):
            yield folder
            above = Path(os.path.normpath(folder / ".."))
            if identity(above) == identity(folder):
                return
            folder = above

    def find(self, name: str, folders: Sequence[Path], suffixes: Sequence[str]) -> Path | None:
        """The file that a name stands for. A leading slash may also mean one of the folders."""
        for folder in folders if name.isprintable() else ():
            for relative in dict.fromkeys([name, name.lstrip("/")]):
                for suffix in suffixes:
                    path = Path(os.path.normpath(folder / (relative + suffix)))
                    if path.suffix.lower() in _INCLUDED and self.has_file(path):
                        return path
        return None

    def is_barred(self, name: str, folder: Path, suffixes: Sequence[str]) -> bool:
        """Whether a name leads outside, which does not depend on what is there."""
        return name.isprintable() and not all(self.holds(folder / (name + s)) for s in suffixes)
