"""A step about minimisers comes down to a relation between objectives."""

from itertools import permutations

from derive.notes.read.nodes import RANGED, TWO, Add, Binder, Bracket, Mul, Neg, Node, Relation


def _is_extremum(node: Node) -> bool:
    return isinstance(node, Binder) and node.text not in RANGED


def objectives(relation: Node) -> Relation | None:
    """f = g for argmin f = argmin g, and f = -g for argmax f = argmin g."""
    lhs, rhs = relation.args
    if relation.text != "=" or not (_is_extremum(lhs) and _is_extremum(rhs)):
        return None
    if (lhs.text, lhs.args[1:]) == (rhs.text, rhs.args[1:]):
        return Relation("=", lhs.first, rhs.first)
    are_opposite = {lhs.text[:6], rhs.text[:6]} == {"argmin", "argmax"}
    is_mirrored = are_opposite and lhs.args[1:] == rhs.args[1:]
    return Relation("=", lhs.first, Neg(Bracket(rhs.first))) if is_mirrored else None


def optimality(relation: Node) -> list[Relation]:
    """What makes c the argmin of f: f is convex, and symmetric about c."""
    for extremum, point in permutations(relation.args):
        sign = {"argmin": "≥", "argmax": "≤"}.get(extremum.text[:6])
        if relation.text != "=" or not (sign and _is_extremum(extremum)) or _is_extremum(point):
            continue
        objective, letters = extremum.first, {name.text for name in extremum.args[1].args}
        variables = {name for name in objective.names if name.text in letters}
        if len(variables) == 1 and letters.isdisjoint(name.text for name in point.names):
            return _curved_and_symmetric(objective, variables.pop(), Bracket(point), sign)
    return []


def _curved_and_symmetric(
    objective: Node, variable: Node, point: Node, sign: str
) -> list[Relation]:
    move = variable.with_text(variable.text + "′")

    def at(*terms: Node) -> Node:
        value = Bracket(Add(*terms))
        return Bracket(objective.rewritten(lambda part: value if part == variable else None))

    around = Add(at(variable, move), at(variable, Neg(move)))
    return [
        Relation(sign, around, Mul(TWO, Bracket(objective))),
        Relation("=", at(point, move), at(point, Neg(move))),
    ]
