"""The tree that a formula is parsed into."""

from collections.abc import Iterator
from typing import NamedTuple

HAT, BAR = "\u0302", "\u0304"
INDICES = frozenset("ijktlℓ")
SIZES = ("n", "N", "m", "T", "M")


class Tree(NamedTuple):
    """An operation on `args`. A `name` has its letters and accents in `text`, and its subscripts
    in `args`; a `number` has its digits in `text`."""

    op: str
    args: tuple["Tree", ...] = ()
    text: str = ""
    bold: bool = False

    @property
    def key(self) -> str:
        """How a name is written: β̂_1, S_xy, x_i+1. Equal keys are the same name."""
        parts = [arg.key for arg in self.args]
        if self.op == "name":
            return self.text + ("_" + "".join(parts) if parts else "")
        if self.op == "neg":
            return "-" + parts[0]
        return self.text or {"add": "+", "pow": "^"}.get(self.op, "").join(parts).replace("+-", "-")

    def walk(self) -> Iterator["Tree"]:
        pending = [self]
        while pending:
            tree = pending.pop()
            yield tree
            pending += reversed(tree.args)

    def names(self) -> Iterator["Tree"]:
        """The names in the tree, without those that are only subscripts."""
        if self.op == "name":
            yield self
        else:
            for arg in self.args:
                yield from arg.names()

    def has(self, *ops: str) -> bool:
        return any(tree.op in ops for tree in self.walk())

    def bare(self) -> "Tree":
        """The tree without its outer brackets."""
        return self.args[0].bare() if self.op == "group" else self


def node(op: str, *args: Tree) -> Tree:
    return Tree(op, args)


def name(text: str, *subscripts: Tree) -> Tree:
    return Tree("name", subscripts, text)


def number(value: int | str) -> Tree:
    return Tree("number", (), str(value))


def is_constant(tree: Tree) -> bool:
    """Whether a tree is a plain number, a matrix of them, 0 or I."""
    if tree.op == "name":
        return tree.text in ("0", "I")
    is_compound = tree.op in ("neg", "div", "slash", "matrix", "row")
    return tree.op == "number" or (is_compound and all(map(is_constant, tree.args)))


def is_size(tree: Tree) -> bool:
    """Whether a tree is simple enough to be a limit or a dimension, as n_i - 1 is."""
    ops = ("name", "number", "add", "neg", "mul", "group", "blank")
    return all(part.op in ops and "." not in part.text for part in tree.walk())


ZERO, ONE, TWO = number(0), number(1), number(2)
BLANK = Tree("blank")  # A limit or an index that the author left out.
HOLE = Tree("hole")  # In `apply`, the base of the scripts that follow the bracket.
