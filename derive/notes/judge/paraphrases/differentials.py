"""df is the derivative of f(x + t dx) by t, at t = 0, and d²f the second derivative."""

from derive.notes.meaning.environment import Environment
from derive.notes.read.nodes import (
    HOLE,
    TWO,
    ZERO,
    Add,
    Apply,
    AtAPoint,
    Derivative,
    Dot,
    Mul,
    Name,
    Node,
    Pow,
    Prime,
    Transpose,
    product,
)

_MARK, _STEP = Name("d"), Name("τ")
_ORDERS = {_MARK: 1, Pow(_MARK, TWO): 2}


def _function(side: Node) -> tuple[Node, int] | None:
    """The f of df or d²f, and the order."""
    if side == Name("df"):
        return Name("f"), 1
    is_marked = isinstance(side, Mul) and len(side.args) == 2 and side.first in _ORDERS
    return (side.second, _ORDERS[side.first]) if is_marked else None


def _changed(factor: Node, changes: dict[Node, Node]) -> Node | None:
    """dx for x, and likewise for xᵀ, x² or x · y."""
    if isinstance(factor, Transpose | Prime | Dot | Pow) and (
        first := _changed(factor.first, changes)
    ):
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
    if relation.text != "=" or not (found := _function(relation.first)):
        return None
    function, order = found
    head = function.first if isinstance(function, Apply) else function
    definition = environment.definition(head) if isinstance(head, Name) else None
    if not (definition and definition.parameters):
        return None
    changes = {
        name: name.with_text("d" + name.text).in_bold(environment.symbols.is_array(name))
        for name in definition.parameters
    }
    other = _joined(relation.second, changes)
    is_general = function in (head, Apply(head, HOLE, *definition.parameters))
    is_clear = _MARK not in other.names and _STEP not in (*other.names, *definition.body.names)
    if not (is_general and is_clear) or other == relation.second:
        return None
    moved = (Add(name, Mul(_STEP, change)) for name, change in changes.items())
    slope = Derivative(Apply(head, HOLE, *moved), *[_STEP] * order)
    return relation.with_args(AtAPoint(slope, _STEP, ZERO), other)
