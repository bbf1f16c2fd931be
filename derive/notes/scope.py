"""What the notes have said so far: definitions, shapes, ranges, equations and constraints."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.notes.syntax import BAR, BLANK, INDICES, ONE, SIZES, Tree, node

MAX_FACTS = 12
EACH = "∑"  # Stands for the index that a sum such as Σxy leaves unwritten.


class Definition(NamedTuple):
    head: Tree
    body: Tree
    parameters: tuple[Tree, ...] = ()  # Those in brackets; subscripts are in the head.
    section: int = 0
    earlier: "Definition | None" = None  # One that this may restate rather than replace.
    is_equated: bool = False  # Whether one chain has said that the two are equal.

    def is_slot(self, slot: Tree, part: Tree) -> bool:
        """Whether a subscript is a variable that `part` can fill, as i is in e_i and n in x̄_n."""
        is_value = part.op != "name" or part.key in {*INDICES, *SIZES, EACH, "ι"}
        is_variable = slot.key in INDICES or (slot.key in SIZES and slot in self.body.walk())
        return is_value and is_variable


class Fact(NamedTuple):
    """A relation that is not an identity. A proof may use it only if it `is_assumed`."""

    sign: str
    lhs: Tree
    rhs: Tree
    place: str
    is_assumed: bool = False
    section: int = 0

    @property
    def tree(self) -> Tree:
        return node("", self.lhs, self.rhs)

    def holds_in(self, section: int) -> bool:
        """An equation may set up one section's special case. A sign, such as λ > 0, lasts."""
        return self.sign != "=" or section == self.section


def letters(*trees: Tree) -> frozenset[str]:
    return frozenset(leaf.text[0] for tree in trees for leaf in tree.names())


def family(name: Tree) -> str:
    """One key for x_i and x_j, and another for x_ij."""
    slots = ["•" if part.op == "index" or part.key in INDICES else part.key for part in name.args]
    return name.text + ("_" + "".join(slots) if slots else "")


@dataclass
class Scope:
    definitions: dict[str, Definition] = field(default_factory=dict)  # By name, or by name^2.
    patterns: dict[tuple[str, int], dict[str, Definition]] = field(default_factory=dict)
    shapes: dict[str, tuple[Tree, Tree]] = field(default_factory=dict)  # As declared.
    arrays: set[str] = field(default_factory=set)  # Names seen to be vectors or matrices.
    described: dict[str, int] = field(default_factory=dict)  # In words only, and in which section.
    ranges: dict[str, tuple[Tree, Tree]] = field(default_factory=dict)  # By column, and by index.
    columns: set[str] = field(default_factory=set)
    tables: set[str] = field(default_factory=set)  # Names seen with two indices.
    means: dict[str, Tree] = field(default_factory=dict)  # x̄_1 is the mean of x_i1.
    residuals: set[tuple[str, frozenset[str]]] = field(default_factory=set)
    size: str = "n"
    facts: deque[Fact] = field(default_factory=lambda: deque(maxlen=MAX_FACTS))
    assumptions: list[Fact] = field(default_factory=list)
    constraints: dict[str, float] = field(default_factory=dict)  # The last chapter each covers.
    chapter: int = 0
    section: int = 0

    def define(self, key: str, definition: Definition) -> None:
        self.forget(key)
        self.definitions[key] = definition
        head = definition.head
        if any(slot.key in (*INDICES, *SIZES) for slot in head.args):
            stem = head.text + "^2" * key.endswith("^2")
            self.patterns.setdefault((stem, len(head.args)), {})[key] = definition

    def find(self, name: Tree, power: str = "") -> Definition | None:
        """The definition of this very name, or of one that differs only in its indices."""
        if exact := self.definitions.get(name.key + power):
            return exact
        for definition in reversed(
            self.patterns.get((name.text + power, len(name.args)), {}).values()
        ):
            pairs = zip(definition.head.args, name.args, strict=True)
            if all(slot == part or definition.is_slot(slot, part) for slot, part in pairs):
                return definition
        return None

    def forget(self, key: str) -> None:
        root = key.removesuffix("^2")
        self.described.pop(root, None)
        for form, power in ((root, ""), (root + "^2", "^2")):
            if old := self.definitions.pop(form, None):
                self.patterns.get((old.head.text + power, len(old.head.args)), {}).pop(form, None)

    def open_section(self, is_chapter: bool) -> None:
        self.section += 1
        if is_chapter:
            self.chapter += 1
            self.facts = deque((fact for fact in self.facts if fact.is_assumed), MAX_FACTS)
            self.shapes = {key: shape for key, shape in self.shapes.items() if key[0].isupper()}
            self.ranges = {key: span for key, span in self.ranges.items() if key[0] == EACH}
            for seen in (self.arrays, self.columns, self.tables):
                seen.clear()

    def mentions(self, constraint: str) -> bool:
        return self.constraints.get(constraint, -1) >= self.chapter

    def note_residuals(self, tree: Tree) -> None:
        """For each y - a - bx, note the name that stands alone and the other letters."""
        for terms in (part.args for part in tree.walk() if part.op == "add"):
            for at, term in enumerate(
                terms if len(terms) < 9 and any(t.op == "neg" for t in terms) else ()
            ):
                alone = term.args[0] if term.op == "neg" else term
                if alone.op == "name":
                    self.residuals.add((alone.text, letters(*terms[:at], *terms[at + 1 :])))

    def observe(self, tree: Tree) -> None:
        """Learn ranges, columns and vectors from how a formula uses its names."""
        divisors = [
            p.args[1].key
            for p in tree.walk()
            if p.op in ("div", "slash") and p.args[1].op == "name"
        ]
        counts = [leaf.key for leaf in tree.names() if leaf.key in ("n", "N")]
        self.size = next((key for key in (*divisors, *counts) if key in SIZES), self.size)
        for part in tree.walk():
            if part.op in ("sum", "rows") and part.args[3] != BLANK:
                body, index, low, high = part.args
                limits = (ONE if low == BLANK else low), high
                self.ranges[EACH + index.text] = self.ranges[EACH] = limits
                for column in body.names():
                    if column.args == (index,):
                        self.ranges[column.text] = limits
                        self.columns.add(column.text)
            elif part.op == "name" and any(slot.key in INDICES for slot in part.args):
                labels = tuple(slot for slot in part.args if slot.key not in INDICES)
                if labels:
                    self.means[Tree("name", labels, part.text + BAR).key] = part
                else:
                    (self.tables if part.args[1:] else self.columns).add(part.text)
            elif part.op == "mul" and part.args[-2:-1] == (Tree("name", (), "X"),):
                self.arrays |= {n.key for n in part.args[-1:] if n.text[:1] in ("β", "θ", "w")}
            elif part.op in ("transpose", "prime", "norm") and part.args[0].bare().op == "name":
                self.arrays.add(family(part.args[0].bare()))
