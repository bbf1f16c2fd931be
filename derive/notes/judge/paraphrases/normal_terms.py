"""N(m, V) as a term of a formula stands for a variable with that distribution."""

from derive.notes.meaning import chance
from derive.notes.meaning.environment import Environment
from derive.notes.read.nodes import ZERO, Add, Bracket, Dot, Mul, Node, Transpose, is_zero, product


def _as_a_distribution(side: Node) -> Node:
    """N(c + A m, A V Aᵀ) for c + A N(m, V)."""
    *constants, term = side.args if isinstance(side, Add) else (side,)
    *factors, last = term.args if isinstance(term, Mul) else (term,)
    if isinstance(last, Dot):
        factors, last = [*factors, last.first], last.second
    moments = chance.parameters(last)
    others = [part for tree in (*constants, *factors) for part in tree.walk()]
    if not (moments and last.first.text in chance.NORMAL) or any(map(chance.parameters, others)):
        return side
    mean, variance = map(Bracket, moments)
    if factors:
        scale = Bracket(product(*factors))
        mean, variance = Bracket(Mul(scale, mean)), Bracket(Mul(scale, variance, Transpose(scale)))
    terms = [*constants, *([] if is_zero(moments[0]) else [mean])] or [ZERO]
    centre = Add(*terms) if terms[1:] else terms[0]
    return last.with_args(*last.args[:2], centre, variance) if others else side


def spelt_out(relation: Node, lead: str, environment: Environment) -> Node | None:
    if relation.text != "∼":
        return None
    return relation.with_args(*map(_as_a_distribution, relation.args))
