"""`provenfit fit` against a pandas and np.polyfit script, as whole processes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl

from numeric.solvers.filter.loading import loader
from tests.benchmarks.harness import ROOT, SHARED, record, seconds

PEER = """
import sys, warnings, numpy as np, pandas as pd
warnings.simplefilter("ignore")
path, x, y = sys.argv[1:]
table = (pd.read_excel if path.endswith("xlsx") else pd.read_csv)(path)[[x, y]].dropna()
print(np.polyfit(table[x], table[y], 1))
"""
# A small parent, since a child's peak memory starts from that of the process that forked it.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak >> (20 if sys.platform == "darwin" else 10))
"""
UNCOMPILED = ["env", "NUMBA_DISABLE_JIT=1"]  # as in the first seconds of a new install
STRAY = "A sheet with a cell at Z1048576"  # pandas fills in every cell, so it is not waited for.
FORMS = {
    "3 decimals": {"float_precision": 3},
    "17 digits": {},
    "exponents": {"float_precision": 18, "float_scientific": True},
}


def cases(folder):
    yield "10 rows", ROOT / "docs" / "examples" / "femur.csv", "femur", "height", 9
    yield "HVAC workbook", SHARED / "data" / "temperature_raw.xlsx", "t_out", "hvac", 5
    wide = np.random.default_rng(0).normal(size=(300, 2000))
    pl.DataFrame(wide).write_csv(folder / "table.csv", float_precision=3)
    yield "2,000 columns, 300 rows", folder / "table.csv", "column_0", "column_1", 5
    book = openpyxl.Workbook()
    for row in [["x", "y"], *wide[:, :2].tolist()]:
        book.active.append(row)
    book.active["Z1048576"] = "stray"
    book.save(folder / "table.xlsx")
    yield STRAY, folder / "table.xlsx", "x", "y", 3
    for power, repeats in ((6, 7), (7, 3)):
        x, noise = np.random.default_rng(power).normal(50, 20, (2, 10**power))
        table = pl.DataFrame({"x": x, "y": 3 * x - 4 * noise})
        for form, options in FORMS.items():
            table.write_csv(folder / "table.csv", **options)
            yield f"1e{power} rows, {form}", folder / "table.csv", "x", "y", repeats
    for form, (table, options) in other_layouts(10**6).items():
        table.write_csv(folder / "table.csv", **options)
        yield f"1e6 rows, {form}", folder / "table.csv", "x", "y", 5


def other_layouts(rows):
    rng = np.random.default_rng(1)
    x, noise, spare = rng.normal(50, 20, (3, rows))
    site = rng.choice(["north", "south", "Köln, east"], rows)
    table = pl.DataFrame({"site": site, "x": x.round(2), "y": (3 * x - noise).round(3)})
    more = {"id": np.arange(rows), "a": spare, "b": spare.round(), "c": noise.round(4), "d": x > 50}
    spread = pl.DataFrame({"x": rng.lognormal(0, 4, rows), "y": noise * rng.lognormal(0, 3, rows)})
    return {
        "quotes and CRLF": (table, {"quote_style": "always", "line_terminator": "\r\n"}),
        "8 columns, some quoted": (table.with_columns(**more), {}),
        "mixed widths": (spread, {}),
    }


def measure(commands, repeats):
    """Each command's least time and peak memory. They take turns, so that both meet any noise."""
    peaks = [int(subprocess.check_output([sys.executable, "-c", PEAK, *c])) for c in commands]
    rounds = [
        [seconds(lambda c=c: subprocess.check_output(c)) for c in commands] for _ in range(repeats)
    ]
    return np.min(rounds, axis=0), peaks


def main():
    rows = []
    loader.load()
    with tempfile.TemporaryDirectory() as folder:
        # Both sides start from cached bytecode, as they do once installed.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", folder)
        for name, path, x, y, repeats in cases(Path(folder)):
            ours = [Path(sys.executable).with_name("provenfit"), "fit", path, "--x", x, "--y", y]
            if name == STRAY:
                [time], [peak] = measure([ours], repeats)
                rows.append([name, f"{time:.2f}", "not run", "", "", peak, ""])
                continue
            commands = [ours, [sys.executable, "-c", PEER, path, x, y], [*UNCOMPILED, *ours]]
            (time, peer, first), peaks = measure(commands, repeats)
            gains = (f"{peer / own:.1f}x" for own in (time, first))
            rows.append([name, f"{time:.2f}", f"{peer:.2f}", *gains, *peaks[:2]])
    record(
        "table",
        [
            *("Table", "provenfit (s)", "pandas (s)", "Speed-up", "Without the kernels"),
            *("provenfit (MB)", "pandas (MB)"),
        ],
        rows,
        "Least wall time and peak memory of whole processes that fit a line: `provenfit fit`, "
        "and a script of `pandas.read_csv` or `read_excel`, `dropna` and `numpy.polyfit`. "
        "The kernels are a shared library; without them is with `NUMBA_DISABLE_JIT=1`.",
        ["numpy", "pandas"],
    )


if __name__ == "__main__":
    main()
