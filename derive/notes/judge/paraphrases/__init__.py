"""Notation that stands for a plainer formula. Each kind has a module, and a row in `RULES`.

A link with a paraphrase is a result to be checked, though it may look like a definition.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from derive.notes.judge.paraphrases import (
    bare_derivatives,
    densities,
    differentials,
    normal_terms,
    outcomes,
    standard_errors,
)
from derive.notes.meaning.environment import Environment
from derive.notes.read.nodes import Node


class Paraphrase(NamedTuple):
    # From a relation and the words that lead up to it, the plainer one, if this rule applies.
    spelt_out: Callable[[Node, str, Environment], Node | None]
    convention: str
    # An `equal` one is tried after the relation as written, and a `stronger` one can only prove it
    # as an identity. The `only` reading stands in for it.
    standing: Literal["equal", "stronger", "only"] = "equal"


RULES = (
    Paraphrase(
        standard_errors.spelt_out,
        "a standard error is a standard deviation, with σ in place of its estimate",
    ),
    Paraphrase(densities.spelt_out, "the density is that of a normal distribution"),
    Paraphrase(normal_terms.spelt_out, "c + A N(m, V) is N(c + A m, A V Aᵀ)"),
    Paraphrase(differentials.spelt_out, "d marks a differential", "only"),
    Paraphrase(bare_derivatives.spelt_out, "the derivative is of the section's one formula"),
    Paraphrase(outcomes.spelt_out, "it holds at each outcome, so also under E or plim", "stronger"),
)


def paraphrase(
    relation: Node, lead: str, environment: Environment
) -> tuple[Node, Paraphrase] | None:
    for rule in RULES:
        if (plain := rule.spelt_out(relation, lead, environment)) and plain != relation:
            return plain, rule
    return None
