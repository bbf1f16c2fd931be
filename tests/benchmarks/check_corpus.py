"""Count the verdicts of `provenfit check` on the reference notes."""

import re

from derive.notes import check_files
from derive.notes.report.results import STATUSES
from tests.benchmarks.harness import SHARED, record

PROBABILITY = re.compile(r"\\sim|\\mathrm\{(E|Var|Cov|Corr)\}|\\mathcal\{M?N\}|p\(\w+\W*\|")


def uses_probability(path):
    """Nearly every page states a model with random errors, so only the proof counts."""
    return bool(PROBABILITY.search(path.read_text(encoding="utf-8").partition("**Proof:**")[2]))


def row(label, paths):
    report = check_files(paths)
    share = f"{report.counts['proved'] / len(report.steps):.0%}"
    return [label, len(paths), len(report.steps), *(report.counts[s] for s in STATUSES), share]


def main():
    pages = sorted(SHARED.glob("corpus/statproofbook/*.md"))
    record(
        "check_corpus",
        ["Notes", "Files", "Steps", "Proved", "Refuted", "Undecided", "Share proved"],
        [
            row("The book, without probability", [p for p in pages if not uses_probability(p)]),
            row("The book, with probability", [p for p in pages if uses_probability(p)]),
            row("The lecture", [SHARED / "lectures" / "one-variable.txt"]),
            row("Short derivations", sorted(SHARED.glob("cases/notes/*.md"))),
        ],
        "The book is The Book of Statistical Proofs (Joram Soch and contributors, commit 721652a): "
        "35 pages, and one as it stood before an erratum. A page uses probability if its proof has "
        "a distribution, a density, an expectation or a variance. The lecture is by Ilias Bilionis "
        "(Purdue ME 297). The short derivations are model-written, with false steps on purpose.",
    )


if __name__ == "__main__":
    main()
