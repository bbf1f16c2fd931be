"""Notation that stands for a formula in moments, exponentials or derivatives. One module each.

A link with a paraphrase is a result to be checked, though it may look like a definition.
"""

from collections.abc import Callable
from typing import NamedTuple

from derive.notes.judge.paraphrases import densities, differentials, standard_errors
from derive.notes.meaning.environment import Environment
from derive.notes.read.nodes import Node

# From a relation and the words that lead up to it, the relation spelt out. None if it has no such
# notation.
Rule = Callable[[Node, str, Environment], Node | None]

RULES: dict[str, Rule] = {
    "a standard error is a standard deviation, with σ for its estimate": standard_errors.spelt_out,
    "a density is that of the stated normal distribution": densities.spelt_out,
    "d marks a differential": differentials.spelt_out,
}


class Paraphrase(NamedTuple):
    relation: Node
    convention: str


def paraphrase(relation: Node, lead: str, environment: Environment) -> Paraphrase | None:
    for convention, rule in RULES.items():
        if (plain := rule(relation, lead, environment)) and plain != relation:
            return Paraphrase(plain, convention)
    return None
