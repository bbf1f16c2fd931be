"""In ∂/∂β = …, what is differentiated is the section's one formula in β."""

from derive.notes.meaning.environment import Environment
from derive.notes.read import words
from derive.notes.read.nodes import BLANK, HAT, Bracket, Derivative, Node
from derive.notes.read.sections import INLINE


def spelt_out(relation: Node, lead: str, environment: Environment) -> Node | None:
    side = relation.first
    if not (isinstance(side, Derivative) and side.first == BLANK and side.second.names):
        return None
    variable = side.second.names[0]
    formulas = [
        each
        for each in environment.definitions.values()
        if each.section == environment.section and variable in each.body.names
        if not (each.head.args or each.is_square or HAT in each.key)
    ]
    if len(formulas) != 1 or INLINE in words.BY_A_NAME.sub("", lead):  # The words show another.
        return None
    return relation.with_args(
        side.with_args(Bracket(formulas[0].body), *side.args[1:]), relation.second
    )
