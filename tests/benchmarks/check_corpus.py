"""Count the verdicts of `provenfit check` on real notes.

With --batches it also runs the three large batches, and plants slips in them: half an hour of CPU.
"""

import json
import runpy
import sys

from derive.notes import check_files
from tests.benchmarks.harness import SHARED, record

CORPUS = SHARED / "corpus"
BATCHES = {"tune": "A", "fresh-1": "B", "fresh-2": "C"}
HEADER = ["Notes", "Files", "Steps", "Proved", "Refuted", "Planted slips caught"]
METHOD = (
    "The book is The Book of Statistical Proofs (Joram Soch and contributors, commit 721652a): 35 "
    "pages, and one as it stood before an erratum. The lecture is by Ilias Bilionis (Purdue ME "
    "297). The checker has been improved on both. Every refuted step is a slip, or undoes one."
)


def batch_row(name, tally):
    files = sum(len(s["files"]) for s in json.loads((CORPUS / name / "sources.json").read_text()))
    steps = tally["proved"] + tally["refuted"] + tally["undecided"]
    planted = tally["caught"] + tally["missed"] + tally["still proved"]
    caught = f"{tally['caught']} of {planted}"
    return [
        f"Batch {BATCHES[name]}",
        files,
        f"{steps:,}",
        tally["proved"],
        tally["refuted"],
        caught,
    ]


def row(label, paths):
    report = check_files(paths)
    counts = report.counts
    return [label, len(paths), len(report.steps), counts["proved"], counts["refuted"], "not run"]


def record_with(tallies):
    rows = [batch_row(name, tally) for name, tally in tallies.items()]
    rows.append(row("The book", sorted(CORPUS.glob("statproofbook/*.md"))))
    rows.append(row("The lecture", [SHARED / "lectures" / "one-variable.txt"]))
    record("check_corpus", HEADER, rows, METHOD)


if __name__ == "__main__":
    measure = runpy.run_path(str(CORPUS / "measure.py"))["measure"]
    record_with({name: measure(CORPUS / name) for name in BATCHES if "--batches" in sys.argv})
