"""The `provenfit` command.

Each subcommand is a module here with `add_arguments(parser)` and `run(args) -> exit status`.
It imports heavy packages inside `run`, and raises a ValueError or an OSError for bad input.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

COMMANDS = {
    "fit": "fit a line, a polynomial or several columns to a table",
    "check": "find the wrong line in least-squares notes",
    "prove": "check every theorem, or show one step by step",
    "derive": "derive least squares for your own model, as steps or as code",
    "crosscheck": "test the generated code, or your own solver, against the exact answer",
    "generate": "rewrite numeric/generated/ from the theorems",
}


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="provenfit",
        description="Least squares, proved for every N and solved to the last bit.",
        epilog="Exit status: 0 fine, 1 something was refuted or disagreed, 2 bad input.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            module = import_module(f"derive.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Formulas do not fit in a legacy code page.
    args = _parser(argv).parse_args(argv)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError) as error:
        is_about_file = isinstance(error, OSError) and error.filename
        cause = f"{error.filename}: {error.strerror}" if is_about_file else error  # type: ignore[union-attr]
        print(f"provenfit {args.command}: {cause}", file=sys.stderr)
        return 2
    return status
