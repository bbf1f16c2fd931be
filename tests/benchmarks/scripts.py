"""Whole scripts that call numeric.fit, against the same scripts on np.polyfit."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from numeric.solvers.filter.loading import loader
from tests.benchmarks.harness import company, record

SCRIPT = """
import numpy as np
{start}
rng = np.random.default_rng(0)
x = rng.uniform(0, 10, {points})
for _ in range({fits}):
    y = 1 + 2 * x + rng.normal(size={points})
    coef = {call}
{end}
"""
THEIRS = {"start": "", "call": "np.polyfit(x, y, {})", "end": ""}
OURS = {
    "start": "import numeric",
    "call": "numeric.fit(x, y, {}).coef",
    "end": 'print(getattr(numeric.solvers.filter.loading.loader.compiler, "pid", ""))',
}
# Fits, points, degree, and the least ratio that is wanted when just installed and later.
WORK = [
    (150, 50, 1, 0.67, 0.67),
    (4000, 50, 1, None, 0.67),
    (12, 1_200_000, 1, 1, 1.5),
    (1, 20, 1, None, None),
    (400, 80, 1, None, None),
    (90, 333, 2, None, None),
    (900, 17, 3, None, None),
    (35, 270_000, 2, None, None),
]


def run(words, fits, points, degree, environment):
    script = SCRIPT.format(fits=fits, points=points, **words).format(degree)
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    elapsed = time.perf_counter() - start
    if printed.strip():  # its compiler would slow the next run
        os.kill(int(printed), signal.SIGTERM)
    return elapsed


def rows(folder):
    # An installer leaves bytecode, so both sides have it.
    later = os.environ | {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    loader.load()
    for *work, new_target, later_target in WORK:
        times = []
        for _ in range(7):
            new = later | {"NUMBA_CACHE_DIR": mkdtemp(dir=folder)}
            times.append(
                [run(THEIRS, *work, later), run(OURS, *work, new), run(OURS, *work, later)]
            )
        theirs, *ours = map(min, zip(*times, strict=True))
        cells = [
            f"{mine * 1e3:.0f} ({theirs / mine:.2f}x" + (f"; target {target}x)" if target else ")")
            for mine, target in zip(ours, (new_target, later_target), strict=True)
        ]
        yield ["{:,} of {:,} points, degree {}".format(*work), f"{theirs * 1e3:.0f}", *cells]


def main():
    header = ["Fits", "np.polyfit (ms)", "numeric, just installed (ms)", "numeric, later (ms)"]
    with TemporaryDirectory() as folder:
        table = [*rows(Path(folder))]
        method = "Wall time of the whole process, best of seven." + company()
        record("scripts", header, table, method, ["numpy", "llvmlite"])


if __name__ == "__main__":
    main()
