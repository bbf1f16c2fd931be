"""Exact data as a reader sees them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from derive import display
from derive.kernel.terms import Term
from derive.refute.averages import Outcome
from derive.refute.exact import Cell, Evaluator
from derive.refute.grid import Grid
from derive.refute.numbers import Undefined, Unsupported


@dataclass(frozen=True)
class Counterexample:
    """Exact data on which the claim fails, and the values of its two sides there.

    In `values`, a column is a list that starts at index 1 and a matrix is a list of rows. Where
    only some entries matter, each stands alone, under a name such as "x[2]". E, Var and Cov are
    averages over the `distribution`: a list of outcomes, each with its chance.
    """

    values: Mapping[str, Any]
    lhs: Any
    rhs: Any
    cells: Mapping[Cell, Term]
    distribution: Sequence[Outcome] = ()

    def as_json(self) -> dict[str, Any]:
        """Whole numbers stay numbers; other exact values become text such as "1/3"."""
        values = {name: _plain(value) for name, value in self.values.items()}
        plain = {"values": values, "lhs": _plain(self.lhs), "rhs": _plain(self.rhs)}
        if self.distribution:
            plain["distribution"] = [
                {
                    "chance": _plain(chance),
                    "values": {name: _plain(x) for name, x in by_name(cells).items()},
                }
                for chance, cells in self.distribution
            ]
        return plain

    def naming(self, names: Mapping[Term, Term]) -> "Counterexample":
        """The same data, with the values of these variables, which stand for terms in the data."""

        def known(*cell: Term) -> Term:
            if cell not in self.cells:
                raise Undefined
            return self.cells[cell]

        evaluate, cells, values = Evaluator(known), dict(self.cells), dict(self.values)
        for variable, meaning in names.items():
            with suppress(Undefined, Unsupported):  # The claim does not depend on it.
                cells[variable, ()] = value = evaluate(meaning)
                values[str(variable)] = listed(value)
        return replace(self, values=values, cells=cells)

    @property
    def data(self) -> str:
        parts = [_stated(self.values)] if self.values else []
        if self.distribution:
            outcomes = (
                f"{_stated(by_name(cells))} with chance {chance}"
                for chance, cells in self.distribution
            )
            parts.append(f"the outcomes [{'; '.join(outcomes)}]")
        return " and ".join(parts)

    def __str__(self) -> str:
        sides = f"the left side is {_shown(self.lhs)} and the right side is {_shown(self.rhs)}"
        return f"with {self.data}, {sides}" if self.data else sides

    __repr__ = __str__


def _stated(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{_named(name)} = {_shown(x)}" for name, x in values.items())


def _named(name: str) -> str:
    if not (moment := re.fullmatch(r"(E|Var|Cov)\((.*)\)(.*)", name)):
        return display.name_text(name)
    return f"{moment[1]}({', '.join(map(display.name_text, moment[2].split(', ')))}){moment[3]}"


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if value.is_Integer else str(value)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_shown, value))})"
    return display.text(value)


def listed(value: Term) -> Any:
    return [*map(list, value.rows)] if isinstance(value, Grid) else value


def _nested(entries: dict[tuple[Term, ...], Term]) -> Any:
    """The entries as nested lists; None unless they run from index 1 without gaps."""
    if () in entries:
        return entries[()]
    firsts = {indices[0] for indices in entries}
    if firsts != set(map(sp.Integer, range(1, len(firsts) + 1))):
        return None
    parts = ({i[1:]: value for i, value in entries.items() if i[0] == k} for k in sorted(firsts))
    rows = [*map(_nested, parts)]
    return None if None in rows else rows


def by_name(cells: Mapping[Cell, Term], first: Sequence[Term] = ()) -> dict[str, Any]:
    values = {}
    variables = {variable for variable, _ in cells}
    for variable in sorted(variables, key=lambda v: (v not in first, str(v))):
        entries = {indices: value for (v, indices), value in cells.items() if v == variable}
        is_shared = () not in entries and [*map(str, variables)].count(str(variable)) > 1
        if (whole := _nested(entries)) is not None:
            values[f"{variable}[]" if is_shared else str(variable)] = whole
        else:
            values |= {f"{variable}{list(indices)}": value for indices, value in entries.items()}
    return values
