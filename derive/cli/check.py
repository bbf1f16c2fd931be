"""`provenfit check`: find the wrong line in least-squares notes."""

import argparse
import json
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", type=Path, help="Markdown, TeX, notebooks or folders")
    add("--macros", metavar="FILE", action="append", default=[], type=Path, help="more TeX macros")
    add("--strict", action="store_true", help="also fail on undecided steps")
    style = parser.add_mutually_exclusive_group().add_argument
    style("-v", "--verbose", action="store_true", help="list every step, proved ones too")
    style("--json", action="store_true", help="print every step as JSON")
    style("--github", action="store_true", help="print annotations for GitHub Actions")


def run(args: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import Progress

    from derive.notes import check_files
    from derive.notes.report import render

    errors = Console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("Checking", total=1)
        report = check_files(args.paths, args.macros, lambda share: progress.advance(task, share))
    if args.json:
        print(json.dumps(report.as_json(), ensure_ascii=False, indent=1))
    elif args.github:
        print(render.github(report, args.strict))
    elif (console := Console(soft_wrap=True)).is_terminal:
        console.print(render.terminal(report, args.verbose))
    else:
        print(render.terminal(report, args.verbose).plain)
    return 0 if report.passed(args.strict) else 1
