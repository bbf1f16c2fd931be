"""The `provenfit` command.

Each subcommand is a module here with `add_arguments(parser)` and `run(args) -> exit status`. It
imports heavy packages inside `run`, and raises a DeriveError, a FitError or an OSError for bad
input. Any other error is a fault of our own.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from derive.errors import DeriveError

COMMANDS = {
    "fit": "fit a line, a polynomial or several columns to a table",
    "check": "find the wrong line in least-squares notes",
    "prove": "check every theorem, or show one step by step",
    "derive": "derive least squares for your own model, as steps or as code",
    "crosscheck": "test the generated code, or your own solver, against the exact answer",
    "generate": "rewrite numeric/generated/ from the theorems",
}
BAD_INPUT, OUR_FAULT = 2, 3


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="provenfit",
        description="Least squares, proved for every N and solved to the last bit.",
        epilog="Exit status: 0 fine, 1 something was refuted or disagreed, 2 bad input, "
        "3 a fault in provenfit.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            module = import_module(f"derive.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _prepare_output() -> None:
    """What goes to a closed stream is dropped: the exit status still says how the command ended."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115 (it lasts as the process does)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Formulas do not fit in a legacy code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _report(command: str, error: Exception) -> int:
    """Say what went wrong, and return the exit status for whose fault it is."""
    import traceback

    from numeric import FitError
    from numeric.text import printable

    status, cause = BAD_INPUT, str(error)
    if isinstance(error, OSError) and error.filename:
        cause = f"{error.filename}: {error.strerror}"
    elif not isinstance(error, DeriveError | FitError | OSError):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = ", ".join([f"{os.path.basename(frame.filename)}:{frame.lineno}", frame.name])
        detail = f"{type(error).__name__} at {place}: {error}"
        status, cause = OUR_FAULT, f"a fault in provenfit, not in your input ({detail})"
    print(f"provenfit {command}: {printable(cause)}", file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    _prepare_output()
    args = _parser(argv).parse_args(argv)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # Left alone, it would exit 1, which means "refuted".
        return _report(args.command, error)
    return status
