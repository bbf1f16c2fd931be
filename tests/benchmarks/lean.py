"""What Lean accepts: random claims, the steps of notes, and the built-in theorems made false."""

from concurrent.futures import ThreadPoolExecutor

from hypothesis import HealthCheck, settings

from derive import DeriveError
from derive.lean import declaration
from derive.theorems import THEOREMS
from tests.benchmarks.harness import SHARED, record
from tests.derive.lean.checking import accepted, with_wrong_claim
from tests.derive.lean.claims import fuzzed, true_steps

FUZZED = {"sums": 110, "matrices": 70, "under an equation": 40, "moments": 80}
SEED = 500  # Not one that the exporter was written against.
AT_ONCE = 20


def row(title, theorems, change=str):
    texts = []
    for theorem in theorems:
        try:
            texts.append(change(declaration(theorem)))
        except DeriveError as refusal:
            print(refusal, flush=True)
    with ThreadPoolExecutor(2) as pool:
        batches = pool.map(
            accepted, (texts[k : k + AT_ONCE] for k in range(0, len(texts), AT_ONCE))
        )
    verdicts = [verdict for each, _ in batches for verdict in each]
    for text, is_accepted in zip(texts, verdicts, strict=True):
        if is_accepted != (change is str):
            print("Look into this:", text.partition(":= by")[0], flush=True)
    print(title, sum(verdicts), flush=True)
    return title, len(theorems), len(texts), sum(verdicts)


def main():
    settings.register_profile("untimed", deadline=None, suppress_health_check=list(HealthCheck))
    settings.load_profile("untimed")
    built_in = [prove() for prove in THEOREMS.values()]
    random = [theorem for kind, count in FUZZED.items() for theorem in fuzzed(kind, count, SEED)]
    rows = [
        row("Random claims that the kernel proves", random),
        row("Proved steps of 20 short notes", [*true_steps(SHARED / "cases" / "notes")]),
        row("Built in, with a factor changed", built_in, lambda text: with_wrong_claim(text, 2)),
    ]
    method = (
        "The random claims are about sums, matrices, equations and moments; none has the same two "
        "sides. Lean is version 4.33."
    )
    record("lean", ["Theorems", "Tried", "Exported", "Accepted by Lean"], rows, method, ["sympy"])


if __name__ == "__main__":
    main()
