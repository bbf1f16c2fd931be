"""A proof in Lean, as facts that cite one another, and its text."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias, final

from derive.lean.syntax import ATOM, PROP, REAL, WHOLE, Tree, substituted, text, type_text

Proof: TypeAlias = "str | Tree | Have | ForEach | tuple[Proof, ...]"  # A tuple is an application.
OMEGA = "(by omega)"
ARITHMETIC = ("+", "-", "*", "neg", "^", "number")
WRITTEN_OUT = (*ARITHMETIC, "•", "ᵀ", "I", "zeros", "name", "local", "fun", "list")


class ForEach(NamedTuple):
    variable: Tree
    proof: Proof


@final
class Have:
    """A fact. It holds for every value of the locals in it."""

    def __init__(self, statement: Tree, *proof: Proof) -> None:
        self.statement, self.proof = statement, proof
        self.locals: frozenset[Tree] = statement.locals | _locals(proof)

    @cached_property
    def key(self) -> object:
        return _closed(self.statement, self.locals)

    @property
    def left(self) -> Tree:
        return self.statement.args[0]

    @property
    def right(self) -> Tree:
        return self.statement.args[1]


def _locals(proof: Proof) -> frozenset[Tree]:
    if isinstance(proof, ForEach):
        return (_locals(proof.proof) | proof.variable.locals) - {proof.variable}
    if isinstance(proof, tuple):
        return frozenset().union(*map(_locals, proof))
    return frozenset() if isinstance(proof, str) else proof.locals


def _cited(proof: Proof) -> Iterator[Have]:
    if isinstance(proof, Have):
        yield proof
    elif isinstance(proof, tuple):
        for part in proof:
            yield from _cited(part)


def _in_order(variables: Iterable[Tree]) -> list[Tree]:
    return sorted(variables, key=lambda variable: variable.number)


def _arguments(variable: Tree) -> str:
    return f"{variable.name} r{variable.name}" if variable.args else variable.name


def _binder(variable: Tree, with_range: bool = True) -> str:
    name, typed = variable.name, f"({variable.name} : {type_text(variable.sort)})"
    if not (with_range and variable.args):
        return typed
    first, last = map(text, variable.args)
    return f"{typed} (r{name} : {first} ≤ {name} ∧ {name} ≤ {last})"


def _closed(tree: Tree, variables: Iterable[Tree]) -> object:
    """The same for two terms that differ only in the names of their locals."""
    names: dict[Tree, Tree] = {}
    for k, variable in enumerate(_in_order(variables)):
        ends = tuple(substituted(end, names) for end in variable.args)
        names[variable] = Tree("local", ends, variable.sort, number=k)
    return substituted(tree, names), *names.values()


class Script:
    """The lines of a proof. Each fact, and each term that algebra leaves whole, stands once."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._terms: dict[object, str] = {}
        self._facts: dict[object, str] = {}
        self._names: dict[Tree, str] = {}

    def _name(self, tree: Tree) -> str:
        key, variables = _closed(tree, tree.locals), _in_order(tree.locals)
        if key not in self._terms:
            body = text(tree, short=lambda part: None if part is tree else self._short(part))
            binders = (_binder(variable, with_range=False) for variable in variables)
            self._terms[key] = f"t'{len(self._terms)}"
            self.lines.append(" ".join(["let", self._terms[key], *binders, ":=", body]))
        return " ".join([self._terms[key], *(variable.name for variable in variables)])

    def _short(self, tree: Tree) -> str | None:
        if tree.reach or tree.sort in (WHOLE, PROP):
            return None
        if tree.op in ARITHMETIC and tree.sort == REAL:
            return f"⟪{text(tree, short=self._atom, is_typed=True)}⟫"
        return self._atom(tree)

    def _atom(self, tree: Tree) -> str | None:
        if tree.op in WRITTEN_OUT or tree.sort == WHOLE:
            return None
        if tree not in self._names:
            self._names[tree] = self._name(tree)
        return self._names[tree]

    def _text(self, proof: Proof) -> str:
        if isinstance(proof, str):
            return proof
        if isinstance(proof, Tree):
            return text(proof, ATOM, self._short)
        if isinstance(proof, Have):
            arguments = " ".join(map(_arguments, _in_order(proof.locals)))
            name = self._facts[proof.key]
            return f"({name} {arguments})" if arguments else name
        if isinstance(proof, ForEach):
            return f"(fun {_arguments(proof.variable)} => {self._text(proof.proof)})"
        return f"({' '.join(map(self._text, proof))})"

    def add(self, goal: Have) -> str:
        """Write a fact, after those that it cites, and give its name."""
        pending = [goal]
        while pending:
            fact = pending[-1]
            cited = [each for each in _cited(fact.proof) if each.key not in self._facts]
            if cited and fact.key not in self._facts:
                pending += reversed(cited)
            elif pending.pop().key not in self._facts:
                name = self._facts[fact.key] = f"f'{len(self._facts)}"
                head = " ".join(["have", name, *map(_binder, _in_order(fact.locals))])
                statement = text(fact.statement, short=self._short)
                self.lines.append(f"{head} : {statement} := {self._text(fact.proof)[1:-1]}")
        return self._facts[goal.key]
