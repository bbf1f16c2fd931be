"""df is the sum over the parameters of f of the derivative by each, times its differential."""

from derive.notes.meaning.environment import Environment
from derive.notes.read.nodes import (
    HOLE,
    Add,
    Apply,
    Derivative,
    Dot,
    Mul,
    Name,
    Node,
    Prime,
    Transpose,
    product,
)

_MARK = Name("d")


def _function(side: Node) -> Node | None:
    """The f of df."""
    if side == Name("df"):
        return Name("f")
    is_marked = isinstance(side, Mul) and len(side.args) == 2 and side.first == _MARK
    return side.second if is_marked else None


def _changed(factor: Node, changes: dict[Node, Node]) -> Node | None:
    """dx for x, and likewise for xᵀ or x · y."""
    if isinstance(factor, Transpose | Prime | Dot) and (first := _changed(factor.first, changes)):
        return factor.with_args(first, *factor.args[1:])
    return changes.get(factor)


def _joined(tree: Node, changes: dict[Node, Node]) -> Node:
    """The tree with each d x as one name."""
    parts: list[Node] = []
    for part in tree.args:
        is_marked = isinstance(tree, Mul) and parts[-1:] == [_MARK]
        if is_marked and (change := _changed(part, changes)):
            parts[-1] = change
        else:
            parts.append(_joined(part, changes))
    return product(*parts) if isinstance(tree, Mul) else tree.with_args(*parts)


def spelt_out(relation: Node, lead: str, environment: Environment) -> Node | None:
    if relation.text != "=" or not (function := _function(relation.first)):
        return None
    head = function.first if isinstance(function, Apply) else function
    definition = environment.definition(head) if isinstance(head, Name) else None
    if not (definition and definition.parameters):
        return None
    changes = {
        name: name.with_text("d" + name.text).in_bold(environment.symbols.is_array(name))
        for name in definition.parameters
    }
    total = Apply(head, HOLE, *definition.parameters)
    other = _joined(relation.second, changes)
    if function not in (head, total) or _MARK in other.names or other == relation.second:
        return None
    terms = [Dot(Derivative(total, name), change) for name, change in changes.items()]
    return relation.with_args(Add(*terms) if terms[1:] else terms[0], other)
