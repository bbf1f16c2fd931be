"""`provenfit check`: find the wrong line in least-squares notes."""

import argparse
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from derive.cli import OUR_FAULT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", type=Path, help="files of notes, or folders")
    add("--macros", metavar="FILE", action="append", default=[], type=Path, help="more TeX macros")
    add("--strict", action="store_true", help="also fail on undecided steps")
    style = parser.add_mutually_exclusive_group().add_argument
    style("-v", "--verbose", action="store_true", help="list every relation, and what each used")
    style("--json", action="store_true", help="print every relation as JSON")
    style("--github", action="store_true", help="print annotations for GitHub Actions")


@contextmanager
def _progress() -> Iterator[Callable[[float], object]]:
    """A bar, if someone is watching. Otherwise rich is not even imported."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Checking", total=1)
        yield lambda share: progress.advance(task, share)


def run(args: argparse.Namespace) -> int:
    if "sympy" in sys.modules:  # Then the process is some other program's.
        return _check(args)
    gc.set_threshold(1_000_000)  # Most terms are kept, so searching them, also at exit, is wasted.
    try:
        return _check(args)
    finally:
        gc.freeze()


def _check(args: argparse.Namespace) -> int:
    from derive.display.escape import printable
    from derive.notes import check_files
    from derive.notes.report import render

    with _progress() as advance:
        report = check_files(args.paths, args.macros, advance)
    if args.json:
        print(render.as_json(report))
        for fault in report.faults:
            print(f"provenfit check: {printable(str(fault))}", file=sys.stderr)
    elif args.github:
        print(render.github(report, args.strict))
    elif sys.stdout.isatty():
        from rich.console import Console
        from rich.text import Text

        pieces = render.styled(report, args.verbose, args.strict)
        Console(soft_wrap=True).print(Text.assemble(*pieces))
    else:
        print(render.plain(report, args.verbose, args.strict))
    if report.faults:
        return OUR_FAULT
    return 0 if report.passed(args.strict) else 1
