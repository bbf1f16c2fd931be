"""What Lean accepts: the built-in theorems, false versions of them, random claims, and notes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from hypothesis import HealthCheck, settings

from derive import DeriveError
from derive.lean import declaration
from derive.theorems import THEOREMS
from tests.benchmarks.harness import ROOT, SHARED, record, seconds
from tests.derive.lean.checking import accepted, with_wrong_claim
from tests.derive.lean.claims import fuzzed, true_steps

FUZZED = {"sums": 110, "matrices": 70, "under an equation": 40, "moments": 80}
SEED = 500  # Not one that the exporter was written against.
AT_ONCE = 20


def row(title, theorems, change=lambda text: text):
    texts = []
    for theorem in theorems:
        with suppress(DeriveError):
            texts.append(change(declaration(theorem)))
    with ThreadPoolExecutor(2) as pool:
        batches = pool.map(
            accepted, (texts[k : k + AT_ONCE] for k in range(0, len(texts), AT_ONCE))
        )
    return title, len(theorems), len(texts), sum(sum(verdicts) for verdicts, _ in batches)


def main():
    settings.register_profile("untimed", deadline=None, suppress_health_check=list(HealthCheck))
    settings.load_profile("untimed")
    built_in = [prove() for prove in THEOREMS.values()]
    command = [sys.executable, ROOT / "docs" / "sitegen" / "lean.py"]
    time = seconds(lambda: subprocess.run(command, check=True))
    random = [theorem for kind, count in FUZZED.items() for theorem in fuzzed(kind, count, SEED)]
    rows = [
        ("Built in", *[len(built_in)] * 3),
        row("The same, with a factor changed", built_in, lambda text: with_wrong_claim(text, 2)),
        row("Random claims that the kernel proves", random),
        row("Proved steps of 20 short notes", [*true_steps(SHARED / "cases" / "notes")]),
    ]
    method = (
        f"`make lean` takes {time:.0f} s with Lean 4.33. The random claims are about sums, "
        "matrices, equations and moments; none has the same two sides."
    )
    record("lean", ["Theorems", "Tried", "Exported", "Accepted by Lean"], rows, method, ["sympy"])


if __name__ == "__main__":
    main()
