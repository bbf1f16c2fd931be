"""A statement about a distribution comes down to equations between its parameters."""

from derive.notes.meaning import chance
from derive.notes.read.nodes import Apply, Node, Relation


def is_like(lhs: Node, rhs: Node) -> bool:
    """Whether two sides name the same family of distributions."""
    are_calls = isinstance(lhs, Apply) and isinstance(rhs, Apply)
    return are_calls and lhs.args[:2] == rhs.args[:2] and len(lhs.args) == len(rhs.args)


def equations(relation: Node) -> list[Relation]:
    """What N(a, b) ∼ N(c, d) says, or what z ∼ N(m, v) says of z's mean and variance."""
    lhs, rhs = relation.args
    moments = chance.parameters(rhs)
    if is_like(lhs, rhs) and (relation.text == "∼" or (relation.text == "=" and moments)):
        return [Relation("=", *pair) for pair in zip(lhs.args[2:], rhs.args[2:], strict=True)]
    if relation.text == "∼" and moments and not any(map(chance.parameters, lhs.walk())):
        return list(chance.moments(lhs, *moments))
    return []
