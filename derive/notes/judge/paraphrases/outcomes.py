"""What holds at every outcome holds of the means, and of the limits in probability.

The kernel takes moments of polynomials only, so this is the way to E[log a] + E[log b] = E[log ab].
"""

from derive.notes.meaning.environment import Environment
from derive.notes.read.nodes import (
    ONE,
    SIZES,
    Add,
    Binder,
    Bracket,
    Bracketless,
    Builtin,
    Div,
    Dot,
    MomentOf,
    Mul,
    Neg,
    Node,
    Prime,
    Slash,
    Transpose,
)


def _is_fixed(tree: Node) -> bool:
    return all(name.key in (*SIZES, "π") for name in tree.names) and not tree.has(MomentOf)


def _without_means(tree: Node) -> Node | None:
    """What a fixed linear combination of means is the mean of."""
    if _is_fixed(tree):
        return tree
    if isinstance(tree, MomentOf):
        return Bracket(tree.second) if tree.text == "E" else None
    is_linear = isinstance(tree, Add | Neg | Bracket) or tree.text == "sum"
    if isinstance(tree, Mul | Dot | Div):
        varying = [part for part in tree.args if not _is_fixed(part)]
        is_linear = len(varying) == 1 and (varying[0] == tree.first or not isinstance(tree, Div))
    operands = tree.args[:1] if isinstance(tree, Binder) else tree.args
    parts = [*filter(None, map(_without_means, operands))] if is_linear else []
    is_done = is_linear and len(parts) == len(operands)
    return tree.with_args(*parts, *tree.args[len(parts) :]) if is_done else None


def _is_a_limit(part: Node) -> bool:
    return isinstance(part, Binder) and part.text.startswith("plim")


def _may_converge(operand: Node) -> bool:
    """A sum over the data has no limit unless something divides it, and 1/n alone ends in 0."""
    is_divided = operand.has(Div, Slash) or Neg(ONE) in operand.walk()
    return not _is_fixed(operand) and (is_divided or not operand.has(Binder, Transpose, Prime))


def _without_limits(tree: Node) -> Node:
    return tree.rewritten(lambda p: Bracket(_without_limits(p.first)) if _is_a_limit(p) else None)


def spelt_out(relation: Node, lead: str, environment: Environment) -> Node | None:
    if relation.text != "=":
        return None
    if any(map(_is_a_limit, relation.walk())):
        outside = relation.rewritten(lambda part: ONE if _is_a_limit(part) else None)
        are_parameters = all(
            name.text in tuple("αβθ") and not environment.definition(name) for name in outside.names
        )
        are_finite = all(_may_converge(p.first) for p in relation.walk() if _is_a_limit(p))
        return _without_limits(relation) if are_parameters and are_finite else None
    means = [part for part in relation.walk() if isinstance(part, MomentOf)]
    is_curved = any(mean.has(Builtin, Bracketless, Div, Slash) for mean in means)
    if not is_curved or len({mean.first for mean in means}) != 1:
        return None
    left, right = map(_without_means, relation.args)
    return relation.with_args(left, right) if left and right else None
