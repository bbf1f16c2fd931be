from pathlib import Path

import pytest

from derive.cli import main
from derive.notes.read import passages


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write files into an empty working folder, which has a folder above it."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return write


@pytest.fixture
def run(write, capsys):
    """Write files, run `provenfit check`, and return its status and all that it printed."""

    def run(files, *arguments):
        write(files)
        status = main(["check", *arguments])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def failing(monkeypatch):
    """Plant a fault: reading a formula with Ω in it raises the given error."""
    read = passages.read_formula

    def plant(error):
        def read_or_fail(text, *rest):
            if "Ω" in text:
                raise error("planted")
            return read(text, *rest)

        monkeypatch.setattr(passages, "read_formula", read_or_fail)

    return plant
