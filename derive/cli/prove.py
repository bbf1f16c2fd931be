"""`provenfit prove`."""

import argparse
import gc
import json
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from derive.errors import DeriveError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="show this theorem step by step")
    parser.add_argument("--json", action="store_true", help="print JSON, with every step")
    parser.add_argument(
        "--lean", type=Path, metavar="DIR", help="write DIR/NAME.lean, for Lean 4 to check"
    )


def _checked(name: str) -> dict[str, Any]:
    from derive import display
    from derive.proofs.calc import StepError
    from derive.theorems import THEOREMS

    try:
        return display.proof_json(THEOREMS[name]())
    except StepError as error:
        failure = {"statement": error.verdict.reason, "status": error.verdict.status}
        return {"name": name, "hypotheses": [], "steps": [], **failure}


def _all_checked(names: list[str]) -> list[dict[str, Any]]:
    """A second process takes the last two fifths, where forking is safe and so costs nothing."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if sys.platform != "linux":
        return [*map(_checked, names)]
    cut = len(names) * 3 // 5
    with ProcessPoolExecutor(1, get_context("fork")) as other:
        later = other.map(_checked, names[cut:])
        return [*map(_checked, names[:cut]), *later]


def _print_table(results: list[dict[str, Any]]) -> None:
    from rich.text import Text

    from derive.cli.show import console

    out, width = console(), max(len(result["name"]) for result in results)
    for result in results:
        is_proved = result["status"] == "proved"
        row = Text.assemble(
            (result["status"], "green" if is_proved else "bold red"),
            f"  {result['name']:<{width}}  {result['statement']}",
        )
        if result["hypotheses"]:
            row.append(f"  if {', '.join(result['hypotheses'])}", "dim")
        if is_proved:
            row.truncate(min(out.width, 120), overflow="ellipsis")
        out.print(row)
    proved = [result for result in results if result["status"] == "proved"]
    steps = sum(len(result["steps"]) for result in proved)
    out.print(f"\n{len(proved)} of {len(results)} theorems proved for every N, in {steps} steps.")
    out.print("To read one in full: provenfit prove NAME", style="dim")


def _write_lean(names: list[str], folder: Path) -> None:
    from derive.lean import MARK
    from derive.theorems import THEOREMS

    paths = {name: folder / f"{name}.lean" for name in names}
    for path in paths.values():
        if path.is_file() and not path.read_bytes().startswith(MARK.partition(",")[0].encode()):
            raise DeriveError(f"{path} was not written by provenfit, and would be overwritten")
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        path.write_text(THEOREMS[name]().lean(), encoding="utf-8", newline="\n")


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(100_000)  # Most of what a proof allocates is kept, so collecting is wasted.
    from derive import display
    from derive.cli.show import console, show
    from derive.display.escape import printable
    from derive.theorems import THEOREMS

    if args.name is not None and args.name not in THEOREMS:
        near = [name for name in THEOREMS if args.name in name] or get_close_matches(
            args.name, THEOREMS
        )
        advice = (
            f"did you mean {' or '.join(near[:4])}?" if near else "`provenfit prove` lists them"
        )
        raise DeriveError(f"there is no theorem named {args.name!r}; {advice}")
    results = [_checked(args.name)] if args.name else _all_checked([*THEOREMS])
    all_proved = all(result["status"] == "proved" for result in results)
    if args.lean and all_proved:
        _write_lean([result["name"] for result in results], args.lean)
    if args.json:
        print(json.dumps({"theorems": results}, ensure_ascii=False, indent=2))
    elif args.lean and all_proved:
        files = f"{args.name}.lean" if args.name else f"{len(results)} Lean files"
        print(printable(f"Wrote {files} in {args.lean}"))
    elif args.name and all_proved:
        theorem = THEOREMS[args.name]()
        show(console(), theorem, display.names_in(theorem))
    else:
        _print_table(results)
    return 0 if all_proved else 1
