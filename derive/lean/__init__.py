"""Export a Theorem to Lean 4, which checks it without trusting any of our code.

What is left to trust is what Lean is asked: `statement`, `terms`, `syntax` and the definitions in
the prelude. `replay` only finds the proof.
"""

from derive.errors import ExportError
from derive.kernel import Theorem
from derive.lean.library import DEFINITIONS, LEMMAS, needed
from derive.lean.replay.proof import Script
from derive.lean.replay.steps import Replay
from derive.lean.statement import TheoremHead, variable_type
from derive.lean.syntax import text

__all__ = ["MARK", "declaration", "source", "statement", "with_prelude"]

MARK = "-- Written by provenfit, for Lean 4.33. To check it, run `lean` on this file."
IMPORTS = "Elab.Tactic.Basic", "Meta.AppBuilder", "Meta.Sym.Arith.ToExpr", "Data.RArray"
OPTIONS = {
    "autoImplicit": "false",  # A misspelt name is an error, and not one more variable.
    "linter.all": "false",
    "maxHeartbeats": "0",
    "maxRecDepth": "10000",
}


def statement(theorem: Theorem) -> str:
    """The theorem in Lean, without its proof."""
    return str(TheoremHead(theorem))


def _proof(header: TheoremHead) -> list[str]:
    replay, script, theorem = Replay(header), Script(), header.theorem
    for number, step in enumerate(theorem.steps, 1):
        fact = replay.theorem(step, header.translator)
        script.lines.append(f"-- Step {number}")
        script.add(fact)
    last = script.add(replay.theorem(theorem, header.translator))
    if not header.keeps_signs and any("KeepsSigns" in line for line in script.lines):
        raise ExportError("it needs the sign of an average, over a column of random entries")
    names = [*header.definitions, *(f"h'{k}" for k in range(len(header.hypotheses)))]
    lines = [f"intro {' '.join(names)}"] if names else []
    # What only the steps mention may be anything.
    if "ω₀" not in str(header) and any("ω₀" in line for line in script.lines):
        lines.append("have ω₀ : Ω := Classical.choice (outcomes 𝔽)")
    for name, variable in header.vocabulary.variables.items():
        if name not in header.variables:
            *arguments, value = variable.sorts
            nothing = "fun _ => " * len(arguments) + ("0" if isinstance(value, str) else "zeros ..")
            lines.append(f"have {name} : {variable_type(variable)} := {nothing}")
    for name, body in header.vocabulary.definitions.items():
        if name not in header.definitions:
            lines.append(f"let {name} := {text(body)}")
    return [*lines, *script.lines, f"exact {last}"]


def declaration(theorem: Theorem) -> str:
    """The theorem with its proof, and the command that lists the axioms on which that rests."""
    try:
        header = TheoremHead(theorem)
        proved = "\n  ".join([f"{header} := by", *_proof(header)])
    except ExportError as error:
        name = theorem.name or "this theorem"
        raise ExportError(f"cannot export {name} to Lean: {error}") from None
    return f"{proved}\n\n#print axioms {header.name}\n"


def with_prelude(declarations: str) -> str:
    lemmas = needed(LEMMAS, declarations)
    parts = [
        MARK,
        "\n".join(f"import Lean.{module}" for module in IMPORTS),
        "\n".join(f"set_option {option} {value}" for option, value in OPTIONS.items()),
        "/-! Definitions. They and the theorem's statement are all that there is to read. -/",
        *needed(DEFINITIONS, " ".join([*lemmas, declarations])),
        "/-! Lemmas. -/",
        "\n".join(["section", *lemmas, "end"]),
        "/-! The theorem. -/",
        declarations,
    ]
    return "\n\n".join(parts)


def source(theorem: Theorem) -> str:
    """A whole Lean file."""
    return with_prelude(declaration(theorem))
