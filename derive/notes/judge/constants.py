"""Steps that hold only up to a constant: a proportion, or an equation with "+ const"."""

from dataclasses import replace

from derive.notes.judge.assertion import Assertion
from derive.notes.meaning.variation import Variation
from derive.notes.read.nodes import Apply, Node, is_any_constant, subjects


def _variables(function: Node) -> frozenset[str]:
    """The w of p(w | y), of L(w), or of the logarithm of either."""
    call = next((part for part in function.walk() if isinstance(part, Apply)), None)
    if call is None or call.names != function.names:
        return frozenset()
    return frozenset(
        name.text for item in subjects(call.first, call.args[2:]) for name in item.names
    )


def up_to_a_constant(step: Assertion) -> Assertion | None:
    """The step as one between sides that may differ by a constant, if that is what it says."""
    relation, variables = step.relation, _variables(step.chain[0]) if step.chain else frozenset()
    if relation.text == "∝" and variables:
        variation = Variation("factor", variables)
    elif relation.text == "=" and any(map(is_any_constant, relation.names)):
        variation = Variation("term", variables)
    else:
        return None
    equation = step.about(relation.with_text("="))
    equation = replace(equation, is_up_to_scale=relation.text == "∝", premises=())
    return replace(equation, variation=variation, held=step.held | variables)
