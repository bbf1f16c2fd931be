"""What notation itself says, though no formula states it."""

from collections.abc import Iterator

from derive.notes.meaning.environment import Fact
from derive.notes.meaning.scope import ROOT
from derive.notes.read.nodes import (
    Binder,
    Name,
    Node,
    Relation,
    Transpose,
    over,
)


def implied_facts(tree: Node) -> Iterator[Fact]:
    """What the notation itself says: V^½ is symmetric, and group sizes n_i add up to n."""
    names = dict.fromkeys(tree.names)
    for root in (name for name in names if name.text.endswith(ROOT)):
        label = f"the meaning of {root.key}"
        yield Fact(Relation("=", Transpose(root), root), None, "assumed", label=label)
    sums = [part for part in tree.walk() if isinstance(part, Binder) and part.text == "sum"]
    for total in {Name("n"), Name("N")} & names.keys() - {part.high for part in sums}:
        for part in sums:
            if (size := Name("n", part.index)) in names:
                relation = Relation("=", total, over("sum", size, *part.args[1:4]))
                yield Fact(
                    relation,
                    None,
                    "assumed",
                    label=f"{total.key} being the total of the group sizes",
                )
