"""Terms and proofs as text and as TeX. The kernel prints with this, so this imports none of it."""

from derive.display.lookalikes import lookalike
from derive.display.proofs import (
    definitions,
    names_in,
    proof_json,
    proof_tex,
    proof_text,
    provided_latex,
    theorem_text,
)
from derive.display.terms import latex, marked, name_text, text, texts

__all__ = [
    "definitions",
    "latex",
    "lookalike",
    "marked",
    "name_text",
    "names_in",
    "proof_json",
    "proof_tex",
    "proof_text",
    "provided_latex",
    "text",
    "texts",
    "theorem_text",
]
