"""Ask Lean about many theorems in one file, so that it reads the prelude once."""

import re
import subprocess
from tempfile import NamedTemporaryFile

from derive.lean import with_prelude

STANDARD = {"propext", "Classical.choice", "Quot.sound"}


def run_lean(source):
    with NamedTemporaryFile("w", suffix=".lean", encoding="utf-8") as file:
        file.write(source)
        file.flush()
        command = ["lean", "-DmaxErrors=0", file.name]
        return subprocess.run(command, capture_output=True, text=True, timeout=1500).stdout


def accepted(declarations):
    """For each, whether Lean has it as a theorem that rests on the standard axioms alone."""
    spaced = (f"namespace T{k}\n{each}end T{k}\n" for k, each in enumerate(declarations))
    output = run_lean(with_prelude("\n".join(spaced)))
    found = re.findall(r"'T(\d+)\.\S+' (?:depends on axioms: \[([^]]*)|does not)", output)
    sound = {int(k) for k, axioms in found if {*re.findall(r"[\w.]+", axioms)} <= STANDARD}
    return [k in sound for k in range(len(declarations))], output


def with_wrong_claim(declaration, factor):
    """The same proof, under a statement whose right side has another factor or sign."""
    head, proof = declaration.split(" := by\n", 1)
    *lines, claim = head.split("\n")
    left, sign, right = re.match(r"(.*?) ([=≤≥]) (.*)", claim).groups()
    if right == "0":  # No factor would change it.
        right = f"({factor})" if sign != "≥" else "1"
    elif right.startswith("zeros"):
        right = right.replace("zeros", "ones")
    else:
        right = f"({factor} : 𝔽) • ({right})"
    return "\n".join([*lines, f"{left} {sign} {right} := by", proof])
