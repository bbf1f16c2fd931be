"""Deriving a model and emitting its code, and the speed of the generated line."""

import sys
from functools import partial

import numpy as np

from numeric.generated import line
from tests.benchmarks.harness import best, best_process, record

MODELS = {
    "a polynomial": " + ".join(f"a{k}*x^{k}" for k in range(10)),
    "nine variables": "c + " + " + ".join(f"b{k}*x{k}" for k in range(9)),
    "a trend and four harmonics": "c + d*t + "
    + " + ".join(f"a{k}*sin({k}*t) + b{k}*cos({k}*t)" for k in range(1, 5)),
}
EVERYTHING = """
import derive, sys
model = derive.model(sys.argv[1])
model.theorems, [model.code(language) for language in ("numpy", "c", "js")]
"""


def main():
    importing, rows = best_process([sys.executable, "-c", "import sympy"]), []
    for name, formula in MODELS.items():
        took = best_process([sys.executable, "-c", EVERYTHING, formula], repeats=3)
        against = f"`import sympy`, {importing:.2f} s"
        rows.append(
            [f"10 parameters: {name}", f"{took:.2f} s", against, f"{took / importing:.1f}× as long"]
        )
    random = np.random.default_rng(0)
    for n in (10, 10**3, 10**6):
        x, y = random.normal(size=(2, n))
        ours, theirs = 1e3 * best(partial(line.fit, x, y)), 1e3 * best(partial(np.polyfit, x, y, 1))
        rows.append(
            [
                f"generated line, {n:,} points",
                f"{ours:.3g} ms",
                f"`np.polyfit`, {theirs:.3g} ms",
                f"{theirs / ours:.1f}× faster",
            ]
        )
    method = (
        "A model's time is a whole process that proves all its theorems and emits all three"
        " languages. Each time is the best of several."
    )
    record("model", ["Work", "provenfit", "Against", "Ratio"], rows, method, ["sympy", "numpy"])


if __name__ == "__main__":
    main()
