"""Take in what a formula states without claiming it: a definition, a model or a shape."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from derive.notes.conventions import convention
from derive.notes.layout import Chain
from derive.notes.parser import parse
from derive.notes.read.tokens import Token, Unreadable, spell, split
from derive.notes.readings import Reading
from derive.notes.resolve import Resolver
from derive.notes.scope import Definition, Fact, Scope, family, letters
from derive.notes.syntax import (
    BAR,
    HAT,
    HOLE,
    INDICES,
    ONE,
    SIZES,
    TWO,
    Tree,
    is_constant,
    is_size,
    node,
)
from derive.notes.variables import free_indices

_NOISE = re.compile("[εeuEUηνξrv]\\W?")


class Target(NamedTuple):
    """A left-hand side that names something: b, e_i, s², J(w)."""

    head: Tree
    power: str = ""
    parameters: tuple[Tree, ...] = ()

    @property
    def key(self) -> str:
        return self.head.key + self.power

    def definition(self, scope: Scope) -> Definition | None:
        return scope.find(self.head) or scope.find(self.head, "^2")

    def is_known(self, scope: Scope) -> bool:
        is_usual = convention(self.head.key) or convention(self.head.key + "^2")
        return bool(self.definition(scope) or (is_usual and not self.head.bold))


def target(lhs: Tree) -> Target | None:
    if lhs.op == "apply" and lhs.args[1] == HOLE and (named := target(lhs.args[0])):
        is_product = named.key in SIZES or convention(named.key)
        is_plain = all((p := target(arg)) and not p.parameters for arg in lhs.args[2:])
        return named._replace(parameters=lhs.args[2:]) if is_plain and not is_product else None
    if lhs.op == "pow" and lhs.args[0].op == "name" and lhs.args[1] == TWO:
        return Target(lhs.args[0], "^2")
    return Target(lhs) if lhs.op == "name" and not is_constant(lhs) else None


def subject(lhs: Tree, rhs: Tree, scope: Scope) -> Target | None:
    """The name that an equation could define. Neither b = 0 nor L(â, b̂) = … defines one."""
    if lhs.op == "prime" and lhs.args[0].op == "name" and not rhs.has("prime", "tuple", "matrix"):
        lhs = lhs.args[0]._replace(text=lhs.args[0].text + "′")
    named = target(lhs)
    if named is None or (is_constant(rhs) and rhs.op not in ("matrix", "name")):
        return None
    known = scope.definitions.get(named.key)
    is_call = known and known.parameters and named.parameters not in ((), known.parameters)
    return None if is_call and known and known.section == scope.section else named


def noise(lhs: Tree, rhs: Tree) -> tuple[Target, Tree] | None:
    """Read the model y = Xβ + ε as the definition of ε, so that y stays data."""
    if lhs.op != "name" or lhs.text[0] not in "yYtzbd" or lhs.text[1:2] in (HAT, BAR):
        return None
    *signal, last = rhs.args if rhs.op == "add" else (rhs,)
    if not signal or last.op != "name" or not _NOISE.fullmatch(last.text):
        return None
    return Target(last), node("add", lhs, *(node("neg", term) for term in signal))


def is_model(lhs: Tree, rhs: Tree, scope: Scope) -> bool:
    """Whether y = a + bx is what is being fitted: the notes look at how far it is from true."""
    data, model = (lhs, rhs) if lhs.op == "name" else (rhs, lhs)
    if data.op != "name" or data.text not in tuple("yYbdtzf") or model.has("sum", "div", "slash"):
        return False
    used = letters(model)
    is_predicted = data.text in "yY" and (data.text, frozenset(data.text)) in scope.residuals
    return len(used) > 1 and (is_predicted or (data.text, used) in scope.residuals)


def define(
    named: Target,
    body: Tree,
    scope: Scope,
    how: Literal["replaced", "restated", "equated"] = "replaced",
) -> bool:
    """Record a definition, unless it is circular. One that cannot be read leaves the name open."""
    head, key, old = named.head, named.key, scope.definitions.get(named.key)
    listed = next((part for part in body.walk() if part.op == "rows"), None)
    if listed and {leaf.text for leaf in listed.args[0].names()} == {head.text}:
        scope.arrays.add(key)  # y = (y_1, …, y_n) says only that y is a vector.
        return True
    if named.power and (scope.find(head) or head.text in "ABHMPQW"):
        return False  # P² = … says something about P.
    parameters = node("", *named.parameters)
    resolver = Resolver(scope, Reading({}), frozenset(map(family, parameters.names())))
    try:
        resolved = resolver(body)
        stray = {*free_indices(resolved)} - {*free_indices(node("", head, parameters))}
        if (resolved.op == "call" and not named.parameters) or stray & {"i", "j"}:
            raise Unreadable
        is_repeated = old and old.section == scope.section and any(free_indices(head))
        if old and is_repeated and not any(free_indices(node("", body, old.body))):
            raise Unreadable  # x_i = a for some points, and x_i = -a for the rest.
    except (Unreadable, RecursionError):
        if "diag" in body.text:
            symmetry = "=", node("transpose", head), head, f"{key} being diagonal"
            scope.facts.append(Fact(*symmetry, True, scope.section))
        if how == "replaced" and "dots" not in body.text:
            scope.forget(key)
            scope.described[family(head)] = scope.section
        return True
    if {head.key, head.key + "^2"} & ({leaf.key for leaf in resolved.names()} | {*resolver.used}):
        return False
    if BAR in head.text and not (body.has("sum", "mean") or head.text[0] in letters(body)):
        return False  # ȳ = a + b x̄ says something about ȳ, which still is the mean.
    if how == "equated" and is_constant(body):
        return False
    earlier = old._replace(earlier=None) if old and how != "replaced" else None
    definition = Definition(head, body, named.parameters, scope.section, earlier, how == "equated")
    scope.define(key, definition)
    for parameter in parameters.names():  # An older section's b is not the b in L(a, b).
        if (stale := scope.definitions.get(parameter.key)) and stale.section < scope.section:
            scope.forget(parameter.key)
    return True


def dimensions(tokens: Sequence[Token]) -> tuple[Tree, Tree] | None:
    """Read `n × p`, or `n` for a column."""
    try:
        rows, cols, *more = [*(parse(part).bare() for part in split(tokens, "×")), ONE]
    except Unreadable:
        return None
    return None if more[1:] or not is_size(node("mul", rows, cols)) else (rows, cols)


def declare(chains: Sequence[Chain], scope: Scope) -> None:
    """Take in each `x, y ∈ ℝ^n`."""
    names: list[Tree] = []
    for chain in chains:
        names.append(chain.sides[0].tree)
        space = chain.sides[-1]
        text = spell(space.tokens) if space.sign.text == "∈" else ""
        shape = dimensions(space.tokens[1].args[0]) if re.match(r"[Rℝ]\^", text) else None
        for name in (n for n in names if n.op == "name" and n.key not in INDICES):
            if shape or text in ("R", "ℝ"):
                scope.shapes[family(name)] = shape or (ONE, ONE)
            elif text in ("(0,1)", "(-1,1)", "(-1,+1)"):
                scope.constraints["binary"] = scope.chapter + 1
        names *= not chain.links
