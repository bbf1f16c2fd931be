"""Runs in Pyodide, at build. It zips modules as bytecode, which would take a reader 5 s to make."""

import marshal
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.util import MAGIC_NUMBER
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

SOURCES, PACKED = Path("/sources"), Path("/packed")
WARM_UP = r"Let $b = \bar x$. $$\sum_i (x_i - b)^2 = \sum_i x_i^2 - n b^2 = \sqrt{n}$$"
Files = Iterable[tuple[str, bytes]]


def _sources() -> Iterator[tuple[str, bytes]]:
    for path in sorted(SOURCES.rglob("*")):
        if path.is_file():
            yield str(path.relative_to(SOURCES)), path.read_bytes()


def _bytecode(files: Files, optimize: int) -> Iterator[tuple[str, bytes]]:
    for name, source in files:
        code = compile(source, name, "exec", dont_inherit=True, optimize=optimize)
        yield f"{name}c", MAGIC_NUMBER + bytes(12) + marshal.dumps(code)


def _zip(files: Files, compression: int = ZIP_STORED) -> bytes:
    with ZipFile(buffer := BytesIO(), "w", compression) as archive:
        for file in files:
            archive.writestr(*file)
    return buffer.getvalue()


def _unzip(path: str) -> Iterator[tuple[str, bytes]]:
    with ZipFile(path) as archive:
        yield from ((name, archive.read(name)) for name in archive.namelist())


def _write(name: str, files: Files) -> None:
    """Compressed as a whole, which takes a quarter off what zip makes of one file at a time."""
    (PACKED / name).write_bytes(import_module("compression.zstd").compress(_zip(files), 9))


def _compile_loaded(files: Files, home: object) -> Iterator[tuple[str, bytes]]:
    """Bytecode, without docstrings, of the modules that a check has loaded. The rest are as is."""
    loaded = {getattr(module, "__file__", None) for module in sys.modules.values()}
    for file in files:
        yield from _bytecode([file], optimize=2) if f"{home}/{file[0]}" in loaded else [file]


def libraries() -> None:
    standard = next(path for path in sys.path if path.endswith(".zip"))
    wheel = str(SOURCES / "flint.whl")
    with ZipFile(wheel) as archive:
        archive.extractall("/flint")
    sys.dont_write_bytecode = True
    sys.path += [str(SOURCES), "/flint"]
    import_module("marks").marks(WARM_UP, "notes.md")
    _write("flint.pack", (file for file in _unzip(wheel) if "/test/" not in file[0]))
    apart = "derive/", "marks.py", "flint.whl"
    theirs = (file for file in _sources() if not file[0].startswith(apart))
    _write("libraries.pack", _compile_loaded(theirs, SOURCES))
    # Python reads this one before it can run any code of ours.
    modules = _compile_loaded(_unzip(standard), standard)
    (PACKED / "python_stdlib.zip").write_bytes(_zip(modules, ZIP_DEFLATED))


def ours() -> None:
    _write("derive.pack", _bytecode(_sources(), optimize=0))
