"""`provenfit crosscheck`."""

import argparse
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

from derive.errors import DeriveError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "solver",
        nargs="?",
        metavar="FILE.py:FUNC",
        help="your solver: FUNC(x, y) returns the coefficients, constant first",
    )
    parser.add_argument(
        "--degree", type=int, default=1, help="of the polynomial that your solver fits"
    )
    parser.add_argument("--examples", type=int, default=300, help="how many data sets to try")
    parser.add_argument(
        "--seed", type=int, default=0, help="the same seed tries the same data sets"
    )


def _load(target: str) -> Any:
    file, colon, name = target.rpartition(":")
    if not (colon and name.isidentifier()):
        raise DeriveError(f"name the solver as FILE.py:FUNC, not {target!r}")
    if not Path(file).is_file():
        raise DeriveError(f"{file}: no such file")
    sys.path.insert(0, str(Path(file).resolve().parent))  # As if Python had been given the file.
    try:
        names = runpy.run_path(file)
    except (Exception, SystemExit) as error:
        raise DeriveError(
            f"{file} raised {type(error).__name__} as it was loaded: {error}"
        ) from None
    if name not in names:
        own = [
            key for key, value in names.items() if getattr(value, "__module__", "") == "<run_path>"
        ]
        raise DeriveError(f"{file} defines no {name}; it has {', '.join(own) or 'no functions'}")
    return names[name]


def _compare(examples: int, seed: int) -> bool:
    from derive.crosschecking import compare_solvers

    comparison = compare_solvers(examples, seed)
    print(f"{'':8}{'solver or identity':33}{'model':11}{'judged':>6}  worst error / bound")
    for row in comparison.rows:
        worst = "" if row.worst is None else f"{row.worst:.2g}"
        status = "FAILED" if row.failure else "agrees"
        print(f"{status:8}{row.subject:33}{row.model:11}{row.judged:6}  {worst}".rstrip())
        if row.failure:
            print(f"        x = {row.failure[0]}\n        y = {row.failure[1]}")
    print(f"\n{examples} hard data sets for each model, seed {seed}.")
    print("A float method is judged only where its error bound promises some digits.")
    return comparison.passed


def run(args: argparse.Namespace) -> int:
    from hypothesis.configuration import set_hypothesis_home_dir

    from derive.crosschecking import crosscheck

    if args.examples < 1:
        raise DeriveError("--examples must be at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)  # Or it leaves a cache in the user's folder.
        if args.solver is None:
            return int(not _compare(args.examples, args.seed))
        report = crosscheck(_load(args.solver), args.degree, examples=args.examples, seed=args.seed)
    print(report)
    return int(not report.passed)
