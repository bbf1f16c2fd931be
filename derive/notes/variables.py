"""How far a sum or a derivative reaches, and which names it binds."""

from collections.abc import Iterable, Iterator

from derive.notes.scope import Scope, family
from derive.notes.syntax import BLANK, HAT, INDICES, Tree, node


def free_indices(tree: Tree) -> Iterator[str]:
    if tree.op == "index":
        yield tree.text
    elif tree.op == "name":
        yield from (n.text for part in tree.args for n in part.walk() if n.text in INDICES)
    elif tree.op in ("sum", "product", "rows"):
        inner = list(free_indices(tree.args[0]))
        yield from (i for i in inner if i != (tree.args[1].text or inner[0]))
    else:
        for arg in tree.args:
            yield from free_indices(arg)


def with_longer_sum(term: Tree, more: tuple[Tree, ...], is_forced: bool = False) -> Tree | None:
    """The term with `more` added inside the sum that ends it, if one does and `more` needs it."""
    if term.op == "sum":
        body, index, *limits = term.args
        loose = set(free_indices(more[-1]))
        if longer := with_longer_sum(body, more, is_forced):
            return node("sum", longer, index, *limits)
        if is_forced or loose & ({index.text} if index != BLANK else {*free_indices(body)}):
            return node("sum", node("add", body, *more), index, *limits)
    elif term.op in ("mul", "dot", "neg", "diff"):
        at = 0 if term.op == "diff" else len(term.args) - 1
        if longer := with_longer_sum(term.args[at], more, is_forced):
            return term._replace(args=(*term.args[:at], longer, *term.args[at + 1 :]))
    return None


def with_open_sum(tree: Tree) -> Tree | None:
    """Read Σx_i - c as Σ(x_i - c), if the formula has just that sum and no brackets."""
    first, *rest = tree.args if tree.op == "add" else (tree,)
    is_bare = rest and not any(term.has("sum") for term in rest) and not tree.has("group")
    return with_longer_sum(first, tuple(rest), is_forced=True) if is_bare else None


def narrowed(derivative: Tree) -> Tree | None:
    """Read ∂(u) v as (∂u) v."""
    operand, *by = derivative.args
    if operand.op not in ("mul", "dot") or operand.args[0].op not in ("group", "apply"):
        return None
    return node(operand.op, node("diff", operand.args[0], *by), *operand.args[1:])


def widened(terms: tuple[Tree, ...]) -> Tree | None:
    """Read ∂u + v as ∂(u + v)."""
    first, *rest = terms
    if first.op != "diff" or any(term.has("diff") for term in rest):
        return None
    return node("diff", node("add", first.args[0], *rest), *first.args[1:])


def differentiated(variable: Tree, operand: Tree, scope: Scope) -> Tree:
    """The name by which to differentiate. In dL(â)/da it is â, which stands in a's place."""
    head, arguments = (
        (operand.args[0], operand.args[2:]) if operand.op == "apply" else (operand, ())
    )
    definition = scope.definitions.get(head.key)
    parameters = definition.parameters if definition else ()
    if variable == BLANK:
        if len(arguments or parameters) != 1:
            return Tree("unreadable", (), "the gradient does not say by what; write ∇_w")
        return (arguments or parameters)[0]
    pairs = zip(parameters, arguments, strict=False)
    return next(
        (argument for parameter, argument in pairs if parameter.key == variable.key), variable
    )


def held_names(trees: Iterable[Tree], scope: Scope) -> frozenset[str]:
    """The names by which these formulas differentiate, and their fellow parameters."""
    found: list[Tree] = []
    for operand, *by in (part.args for tree in trees for part in tree.walk() if part.op == "diff"):
        found += node("", *(differentiated(v, operand, scope) for v in by)).names()
        function = scope.definitions.get(operand.key)
        called = operand.args[2:] if operand.op == "apply" else function and function.parameters
        found += (leaf for leaf in node("", *called or ()).names() if HAT not in leaf.text)
    return frozenset(map(family, found))
