"""Find data on which a claim fails, and make them as small as possible."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from random import Random
from typing import Any

import sympy as sp

from derive import display
from derive.kernel.terms import ForAll, Term
from derive.refute.exact import Evaluator, Unsupported
from derive.refute.grid import Grid, Undefined
from derive.refute.sample import Cell, Sample, Variables, allows

SMALL, WIDE, POSITIVE, BINARY, SIGNS = (
    [sp.Integer(k) for k in pool]
    for pool in (range(4), range(-9, 10), range(1, 10), (0, 1), (-1, 0, 1))
)
FRACTIONS = [sp.Rational(k, 7) for k in range(-9, 10)]
POOLS = (WIDE, POSITIVE, FRACTIONS, SIGNS, BINARY, SMALL)
CELLS_TRIED, CELLS_TRIED_PER_SIZE = 160, 30


@dataclass(frozen=True)
class Counterexample:
    """Exact data on which the claim fails, and the values of its two sides there.

    In `values`, a column is a list that starts at index 1 and a matrix is a list of rows. Where
    only some entries matter, each stands alone, under a name such as "x[2]".
    """

    values: Mapping[str, Any]
    lhs: Any
    rhs: Any
    cells: Mapping[Cell, Term]

    def as_json(self) -> dict[str, Any]:
        """Whole numbers stay numbers; other exact values become text such as "1/3"."""
        values = {name: _plain(value) for name, value in self.values.items()}
        return {"values": values, "lhs": _plain(self.lhs), "rhs": _plain(self.rhs)}

    def naming(self, names: Mapping[Term, Term]) -> "Counterexample":
        """The same data, with the values of these variables, which stand for terms in the data."""
        evaluate, cells = Evaluator(lambda *cell: self.cells[cell]), dict(self.cells)
        values = dict(self.values)
        for variable, meaning in names.items():
            with suppress(KeyError, Undefined, Unsupported):  # The claim does not depend on it.
                cells[variable, ()] = value = evaluate(meaning)
                values[str(variable)] = _listed(value)
        return Counterexample(values, self.lhs, self.rhs, cells)

    @property
    def data(self) -> str:
        pairs = self.values.items()
        return ", ".join(f"{display.name_text(name)} = {_shown(value)}" for name, value in pairs)

    def __str__(self) -> str:
        sides = f"the left side is {_shown(self.lhs)} and the right side is {_shown(self.rhs)}"
        return f"with {self.data}, {sides}" if self.values else sides

    __repr__ = __str__


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if value.is_Integer else str(value)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_shown, value))})"
    return display.text(value)


def _listed(value: Term) -> Any:
    return [*map(list, value.rows)] if isinstance(value, Grid) else value


def _nested(entries: dict[tuple[Term, ...], Term]) -> Any:
    """The entries as nested lists. Raises KeyError unless they run from index 1 without gaps."""
    if () in entries:
        return entries[()]
    firsts = {indices[0] for indices in entries}
    if firsts != set(map(sp.Integer, range(1, len(firsts) + 1))):
        raise KeyError
    rows = ({i[1:]: value for i, value in entries.items() if i[0] == k} for k in sorted(firsts))
    return [_nested(row) for row in rows]


def _values(sample: Sample) -> dict[str, Any]:
    values = {}
    variables = {variable for variable, _ in sample.cells}
    for variable in sorted(variables, key=lambda v: (v not in sample.sizes, str(v))):
        entries = {indices: value for (v, indices), value in sample.cells.items() if v == variable}
        is_shared = () not in entries and sum(str(v) == str(variable) for v in variables) > 1
        name = f"{variable}[]" if is_shared else str(variable)
        try:
            values[name] = _nested(entries)
        except KeyError:
            values |= {f"{variable}{list(indices)}": value for indices, value in entries.items()}
    return values


def _is_equation(condition: Term) -> bool:
    return (
        _is_equation(condition.args[0])
        if isinstance(condition, ForAll)
        else isinstance(condition, sp.Eq)
    )


def _admissible(sample: Sample, given: Sequence[Term]) -> bool:
    evaluator = sample.evaluator()
    return all(map(evaluator.holds, given)) and all(
        allows(v, x) for (v, _), x in sample.cells.items()
    )


def _samples(
    claim: Term,
    given: Sequence[Term],
    variables: Variables,
    sizes: dict[Term, int],
    pools: Sequence[Term],
    effort: Iterator[int],
) -> Iterator[Sample]:
    """Data that meet the given conditions and give both sides of the claim a value."""
    equations = [condition for condition in given if _is_equation(condition)]
    random, effort = Random(0), islice(effort, CELLS_TRIED_PER_SIZE)
    for pool in pools:
        with suppress(Undefined):
            sample = Sample(variables, sizes, pool, random, effort)
            for size in sizes:
                if not isinstance(size, sp.IndexedBase):
                    sample(size, ())
            evaluator = sample.evaluator()
            if not all(evaluator.holds(c) for c in given if c.free_symbols <= set(sizes)):
                return
            if equations:
                with suppress(Undefined):
                    evaluator.holds(claim)  # Draws the cells that "for all" must cover.
                    sample.gaps(equations)
                sample = sample.with_unit_columns(equations) if pool is POSITIVE else sample
                sample = sample.solved(equations)
            sample.evaluator().gaps(claim)
            if _admissible(sample, given):
                yield sample
            if not sample.cells:  # Another draw would be the same.
                return


def _shrunk(sample: Sample, fails: Callable[[Sample], bool]) -> Sample:
    for cell in sample.adjustable()[:16]:
        for simpler in SMALL[:3]:
            if sample.cells[cell] == simpler:
                break
            if fails(candidate := sample.with_cells({cell: simpler})):
                sample = candidate
                break
    return sample


def find_counterexample(
    claim: Term, given: Sequence[Term] = (), smallest: bool = True
) -> Counterexample | None:
    """The smallest data found that meet `given` and make the claim false, evaluated exactly."""

    def fails(sample: Sample) -> bool:
        with suppress(Undefined):
            return not sample.evaluator().holds(claim) and _admissible(sample, given)
        return False

    # A false polynomial identity fails on almost any data; an inequality may fail only on few.
    is_equation = isinstance(claim, sp.Eq)
    with suppress(Unsupported, RecursionError):
        variables, effort = Variables(claim, *given), iter(range(CELLS_TRIED))
        pools: tuple[list[Term], ...] = POOLS * (2 if variables.sizes else 40)
        # Past the largest number in the claim, where a bound such as a > 100 is met.
        pools += ([k * max(variables.numbers, default=1) for k in WIDE],) * 4
        enough = len(pools) // (6 if is_equation else 1)
        for sizes in variables.size_choices():
            samples = _samples(claim, given, variables, sizes, pools, effort)
            found = next(
                (s for _, s in zip(range(enough), samples, strict=False) if fails(s)), None
            )
            if found:
                with suppress(Unsupported):  # Out of operations: keep it as it was found.
                    smaller = _samples(claim, given, variables, sizes, [SMALL] * 4, count())
                    found = (
                        _shrunk(next(filter(fails, smaller), found), fails) if smallest else found
                    )
                sides = [_listed(Evaluator(found)(side)) for side in claim.args]
                return Counterexample(_values(found), sides[0], sides[1], found.cells)
    return None
