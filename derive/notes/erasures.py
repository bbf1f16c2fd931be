"""Tell a step that only leaves data out, as the use of a constraint does, from other rewriting."""

from collections import Counter
from collections.abc import Container, Iterator

from derive.notes.read.tokens import Unreadable
from derive.notes.scope import family
from derive.notes.syntax import SIZES, TWO, Tree, is_constant

MAX_DEGREES = 200
Degree = frozenset[tuple[str, float]]  # How often each column or array is a factor of a term.
_CONSTANT: Degree = frozenset()


def _written(tree: Tree) -> Iterator[Tree]:
    """The parts that the author wrote, without definitions, subscripts and limits."""
    yield tree
    if tree.op not in ("name", "named"):
        for arg in tree.args[:1] if tree.op == "sum" else tree.args:
            yield from _written(arg)


def length(tree: Tree) -> int:
    return sum(part.op in ("name", "named", "transpose") for part in _written(tree))


def _marks(tree: Tree) -> Counter[str]:
    """The names, numbers and minus signs, apart from the sizes and ones that a sum may leave."""
    return Counter(
        "-" if part.op == "neg" else family(part) if part.op == "name" else part.key
        for part in _written(tree)
        if part.op in ("name", "named", "number", "neg") and part.key not in (*SIZES, "1")
    )


def _is_name(mark: str) -> bool:
    return mark != "-" and not mark.isdigit()


def _is_data(part: Tree, arrays: Container[str]) -> bool:
    is_column = part.has("index", "add") and part.text != "n"
    return part.op == "name" and (is_column or family(part) in arrays)


def _factors(tree: Tree, arrays: Container[str]) -> int:
    """How often data are written, with z² as two."""
    bases = (p.args[0] if p.op == "pow" and p.args[1] == TWO else p for p in _written(tree))
    return sum(_is_data(base, arrays) for base in bases)


def _times(first: Degree, second: Degree, power: float) -> Degree:
    total = dict(first)
    for key, count in second:
        total[key] = total.get(key, 0) + power * count
    return frozenset(item for item in total.items() if item[1])


def _degrees(tree: Tree, arrays: Container[str]) -> set[Degree]:
    """The degrees of the terms, once multiplied out. A wrong sign or factor leaves them alone."""
    if not tree.args or tree.op == "name":
        return {frozenset({(family(tree), 1)}) if _is_data(tree, arrays) else _CONSTANT}
    parts = [_degrees(arg, arrays) for arg in (tree.args[:1] if tree.op == "sum" else tree.args)]
    powers: list[float] = [1] * len(parts)
    if tree.op == "pow" and tree.args[1].key in ("2", "3", "4"):
        parts, powers = parts[:1] * int(tree.args[1].key), [1] * int(tree.args[1].key)
    elif tree.op == "div":
        powers = [1, -1]
    elif tree.op == "sqrt" or (tree.op == "pow" and tree.args[1].key == "-1"):
        powers = [0.5 if tree.op == "sqrt" else -1]
    elif tree.op not in ("mul", "dot"):
        return set().union(*parts)
    found = {_CONSTANT}
    for part, power in zip(parts, powers, strict=False):
        found = {_times(a, b, power) for a in found for b in part}
        if len(found) > MAX_DEGREES:
            raise Unreadable(f"it has more than {MAX_DEGREES} kinds of term")
    return found


def _omits_term(start: Tree, end: Tree) -> bool:
    """Whether terms are struck out, other than like terms that were wrongly collected."""
    before, after = (
        {term for term in (side.args if side.op == "add" else [side]) if not is_constant(term)}
        for side in (start, end)
    )
    kept, struck = (
        {frozenset(filter(_is_name, _marks(term))) for term in terms}
        for terms in (after, before - after)
    )
    return after < before and kept.isdisjoint(struck)


def loses_data(start: Tree, end: Tree, arrays: Container[str]) -> bool:
    """Whether a column or an array is gone altogether."""
    before, after = ({n.text for n in t.names() if _is_data(n, arrays)} for t in (start, end))
    return bool(before - after)


def drops_data(start: Tree, end: Tree, arrays: Container[str]) -> bool:
    """Whether a column, a term or a product of data is gone, and nothing stands in its place."""
    before, after = _degrees(start, arrays) - {_CONSTANT}, _degrees(end, arrays)
    is_omission = _omits_term(start, end)
    is_plain = not any(map(_is_name, _marks(end) - _marks(start)))
    is_lighter = is_plain and _factors(end, arrays) < _factors(start, arrays)
    is_gone = is_omission or (is_lighter and before - after) or loses_data(start, end, arrays)
    return bool(before and is_gone)


def only_shifts(start: Tree, end: Tree) -> bool:
    """Whether a step does nothing but subtract named quantities, as in Σxy = Σx(y - ȳ)."""
    named = {part.key for part in _written(end) if part.op == "named"}
    added = _marks(end) - _marks(start)
    return "-" in added and {*added} <= {"-", *named} and not _marks(start) - _marks(end)
