"""Timing and recording, shared by the benchmarks."""

import gc
import os
import platform
import subprocess
import time
from importlib.metadata import version
from pathlib import Path
from timeit import repeat

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("PROVENFIT_SHARED", ROOT.parent / "shared"))


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best(call, repeats=7, batch_seconds=0.02):
    """The least time for one call, after a warm-up. Quick calls are timed in batches."""
    call()
    batch = max(1, int(batch_seconds / seconds(call)))
    return min(repeat(call, number=batch, repeat=repeats, setup=gc.enable)) / batch


def best_process(command, repeats=5):
    """The least wall time for a whole process, after a warm-up."""

    def run():
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    run()
    return min(seconds(run) for _ in range(repeats))


def company():
    """A sentence for the method if other work shared the machine, which blurs every time."""
    load = os.getloadavg()[0]
    return f" Other work shared the machine (load {load:.1f})." if load > os.cpu_count() else ""


def record(name, header, rows, method, packages=()):
    """Print a table, and write it with its method to docs/measured/, where pages include it."""
    lines = [
        "| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows]
    ]
    software = [f"Python {platform.python_version()}", *(f"{p} {version(p)}" for p in packages)]
    text = (
        "\n".join(lines) + f"\n\n{method} Recorded by `python -m tests.benchmarks.{name}` on "
        f"{os.cpu_count()} {platform.machine()} cores, with {', '.join(software)}.\n"
    )
    print(text)
    (ROOT / "docs" / "measured").mkdir(exist_ok=True)
    (ROOT / "docs" / "measured" / f"{name}.md").write_text(text, encoding="utf-8")
