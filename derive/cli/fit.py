"""`provenfit fit`: from a table to its fit, as text, JSON or a picture."""

import argparse
import gc
import os
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

_DECIMALS = {"point": ".", "comma": ","}
_DATES = ("day-first", "month-first", "year-first", "serial", "none")
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'Example: provenfit fit data.xlsx --x t_out --y hvac --where "t_out > 70"'
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE",
        help="CSV, TSV, spaced text, a workbook or Parquet; - or nothing for standard input",
    )  # fmt: skip
    add = parser.add_argument_group("the fit").add_argument
    add(
        "--x",
        action="append",
        default=[],
        metavar="COL",
        help="a predictor: numbers or categories; may repeat",
    )
    add("--y", metavar="COL", help="the response; a table of two columns needs neither")
    add("--degree", type=int, default=1, metavar="D", help="of a polynomial in one x (default: 1)")
    add("--no-intercept", action="store_false", dest="intercept", help="fit through the origin")
    add("--model", metavar="TEXT", help='a formula in their place: "log(y) = a + b*log(x)"')
    add("--weights", metavar="COL", help="weights, which multiply the squared residuals")
    add("--sigma", metavar="COL", help="the known standard deviation of each y, or one number")
    add(
        "--errors",
        default="classical",
        metavar="KIND",
        help="classical (default), or hc1 or hc3 for unequal variances",
    )
    add("--clusters", metavar="COL", help="allow correlated errors among rows that share a value")
    add(
        "--method",
        default="exact",
        metavar="NAME",
        help="exact (default), or in floats: sums, normal, qr or svd",
    )
    add(
        "--where",
        action="append",
        default=[],
        metavar="TEST",
        help='keep rows such as "60 <= t <= 70 and site == A"',
    )
    add("--by", metavar="COL", help="make one fit for each value of this column")
    add = parser.add_argument_group("the output").add_argument
    add(
        "--predict",
        action="extend",
        nargs="+",
        default=[],
        metavar="X",
        help="predict y at these x; write 1,2 for several --x",
    )
    add("--plot", type=Path, metavar="FILE", help="draw the fit as PNG, SVG or PDF")
    add("--diagnostics", type=Path, metavar="FILE", help="draw four checks of the residuals")
    add("--json", action="store_true", help="print JSON, with every digit")
    add = parser.add_argument_group("the file, where it leaves doubt").add_argument
    add("--sheet", metavar="NAME", help="default: the first sheet that has the columns")
    add("--rows", metavar="A:B", help="the lines that hold the data, such as 5:40 or 2:9,12:")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="CELL",
        help="a cell that means missing, such as -99.99 or ND, or none; may repeat",
    )
    add("--decimal", choices=_DECIMALS, help="the decimal mark in 1,234 and 1.234")
    add(
        "--dates",
        choices=_DATES,
        help="the order in 03/04/26; serial: 46115 is a date; none: 20260403 is a number",
    )
    add("--years-from", type=int, metavar="YEAR", help="the earliest year that two digits mean")
    add("--encoding", metavar="NAME", help="if not Unicode or Windows-1252, such as cp1251")
    add("--keep-totals", action="store_true", help="take rows that look like totals as data")


def run(args: argparse.Namespace) -> int:
    # The reader has threads of its own, and its matrices are too small for those of BLAS.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if "numpy" in sys.modules:  # Then the process is some other program's.
        return _fit(args)
    # A fit leaves little garbage. Searching its imports for it, also at exit, takes a fifth longer.
    gc.set_threshold(1_000_000)
    try:
        return _fit(args)
    finally:
        gc.freeze()


def _fit(args: argparse.Namespace) -> int:
    from numeric import FitError
    from numeric.tables import Request, fit_table, reports
    from numeric.text import printable

    request = Request(**{name: getattr(args, name) for name in Request._fields})._replace(
        plot=bool(args.plot),
        diagnostics=bool(args.diagnostics),
        decimal=_DECIMALS.get(args.decimal),
    )
    if args.file == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise FitError("give a FILE, or pipe a table to standard input")
    drawn = {"--plot": args.plot, "--diagnostics": args.diagnostics}
    drawn = {flag: path for flag, path in drawn.items() if path}
    if len({*map(os.path.realpath, drawn.values())}) < len(drawn):
        raise FitError("--plot and --diagnostics need a file each")
    with nullcontext(sys.stdin.buffer) if args.file == "-" else open(args.file, "rb") as file:
        for flag, path in drawn.items():
            if fault := _fault_of_picture(path, os.fstat(file.fileno())):
                raise FitError(f"{flag} {printable(str(path))} {fault}")
        with _progress_bar() as progress:
            table = fit_table(file, request, read_model=_read_model, progress=progress)
    report = reports.as_json(table) if args.json else reports.as_text(table)
    for flag, path in drawn.items():
        from numeric.tables import pictures

        draw = pictures.draw_fits if flag == "--plot" else pictures.draw_diagnostics
        _replace(path, draw(table, path.suffix[1:].lower()))
    print(report)
    return 0


def _read_model(text: str, columns: Collection[str]) -> Any:
    from derive.models.fit import equation  # No other fit needs sympy.

    return equation(text, columns)


def _fault_of_picture(path: Path, table: os.stat_result) -> str | None:
    if path.exists() and os.path.samestat(path.stat(), table):
        return "would overwrite the table itself"
    if path.suffix.lower() not in _PICTURES:
        return f"must end in one of {', '.join(_PICTURES)}"
    if not path.parent.is_dir():
        return "is in a folder that does not exist"
    return None


def _replace(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, so that a full disk leaves the old one as it was."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".provenfit-{os.getpid()}")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float | None], None]]:
    """A bar on a terminal. It appears, and its library loads, only if reading takes a while."""
    due = time.monotonic() + 0.5
    bars: list[Any] = []

    def show(part: float | None) -> None:
        if time.monotonic() < due or sys.stderr is None or not sys.stderr.isatty():
            return
        if not bars:
            from rich.console import Console
            from rich.progress import Progress

            bars.append(stack.enter_context(Progress(console=Console(stderr=True), transient=True)))
            bars[0].add_task("Reading", total=None if part is None else 1)
        bars[0].update(bars[0].task_ids[0], completed=part)

    with ExitStack() as stack:
        yield show
