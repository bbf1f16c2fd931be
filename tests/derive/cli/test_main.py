"""Whose fault an error is, and what the exit status says of it."""

import subprocess
import sys

import pytest

import numeric
from derive import DeriveError
from derive.cli import main, prove


def raising(error):
    def run(args):
        raise error

    return run


@pytest.mark.parametrize("kind", [ValueError, TypeError, KeyError, RecursionError, MemoryError])
def test_a_fault_of_ours_is_neither_bad_input_nor_a_refutation(kind, monkeypatch, capsys):
    monkeypatch.setattr(prove, "run", raising(kind("zip() argument 2 is longer")))
    assert main(["prove"]) == 3
    message = capsys.readouterr().err
    assert f"a fault in provenfit, not in your input ({kind.__name__} at test_main.py" in message


@pytest.mark.parametrize(
    "error",
    [DeriveError("\x1b[2J"), numeric.FitError("\x1b[2J"), FileNotFoundError(2, "no", "\x1b[2J")],
)
def test_bad_input_exits_2_with_no_control_character(error, monkeypatch, capsys):
    monkeypatch.setattr(prove, "run", raising(error))
    assert main(["prove"]) == 2
    assert capsys.readouterr().err.startswith(r"provenfit prove: \x1b[2J")


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize(("formula", "status"), [("a*x", 0), ("a*b*x", 2)])
def test_a_closed_stream_does_not_change_the_status(formula, status, closed):
    script = f'"$0" -m derive derive "$1" {closed}'
    done = subprocess.run(["sh", "-c", script, sys.executable, formula], capture_output=True)
    assert done.returncode == status
    assert b"Traceback" not in done.stderr
