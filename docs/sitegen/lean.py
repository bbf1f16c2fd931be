"""The theorems in Lean, and the record of the texts that Lean has accepted.

Run as a script, it has Lean check each theorem's file, and rewrites the record.
"""

import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from derive.lean import statement
from derive.theorems import THEOREMS

RECORD = Path(__file__).parents[1] / "measured" / "lean.json"
STANDARD_AXIOMS = {"propext", "Classical.choice", "Quot.sound"}


class LeanFile(NamedTuple):
    name: str
    statement: str
    text: str

    @property
    def path(self) -> str:
        return f"theorems/{self.name}.lean"

    @property
    def digest(self) -> str:
        return sha256(self.text.encode()).hexdigest()

    @property
    def checked_by(self) -> str | None:
        """The version of Lean that accepted this very text, if one did."""
        record = json.loads(RECORD.read_text(encoding="utf-8"))
        return str(record["lean"]) if record["accepted"].get(self.name) == self.digest else None


@cache
def lean_file(name: str) -> LeanFile:
    theorem = THEOREMS[name]()
    return LeanFile(name, statement(theorem), theorem.lean())


def objection(file: LeanFile) -> str | None:
    """What Lean says, unless it has the theorem with none but its standard axioms."""
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{file.name}.lean")
        path.write_text(file.text, encoding="utf-8")
        command = ["lean", "-DElab.async=false", path.name]  # The files keep the cores busy.
        run = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    # With no axiom at all Lean words it otherwise, but every proof here needs one.
    listed = re.fullmatch(rf"'{file.name}' depends on axioms: \[([^]]*)\]\s*", run.stdout)
    if not run.returncode and listed and {*re.findall(r"[\w.]+", listed[1])} <= STANDARD_AXIOMS:
        return None
    return run.stdout + run.stderr


def main() -> int:
    start = time.perf_counter()
    version = subprocess.run(["lean", "--short-version"], capture_output=True, text=True).stdout
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        checks = [(file, pool.submit(objection, file)) for file in map(lean_file, THEOREMS)]
    accepted = {}
    for file, check in checks:
        if check.result() is None:
            accepted[file.name] = file.digest
        else:
            print(f"Lean rejects {file.name}:\n{check.result()}", file=sys.stderr)
    record = {"lean": version.strip(), "accepted": accepted}
    if record != json.loads(RECORD.read_text(encoding="utf-8")):  # A build may be reading it.
        RECORD.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    seconds = time.perf_counter() - start
    print(f"Lean {version.strip()} accepts {len(accepted)} of {len(checks)} in {seconds:.0f} s.")
    return 0 if len(accepted) == len(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
